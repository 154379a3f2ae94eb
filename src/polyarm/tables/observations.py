"""What the three shapes of bandit data are read into, and the labels that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from polyarm.errors import TableError
from polyarm.specs.rules import LARGEST
from polyarm.tables.table import Table


@dataclass(frozen=True)
class Observations:
    """Clean data on arms, with plain sentences for the user on anything that was skipped."""

    name: str
    frame: pl.DataFrame
    notes: tuple[str, ...]

    def by_arm(self) -> pl.DataFrame:
        """A row an arm, with each group's arms together.

        It has the `count`, `mean`, `low`, `high` and squared deviations of the arm's rewards and,
        unless they were given as counts, those `rewards` in rising order.
        """
        if "reward" in self.frame:
            if self.frame["reward"].abs().gt(LARGEST).any():
                raise TableError(f"A reward is larger than {LARGEST:g}, which is the limit.")
            reward = pl.col("reward")
            arms = self.frame.group_by("group", "arm", maintain_order=True).agg(
                count=pl.len().cast(pl.Int64),
                mean=reward.mean().clip(reward.min(), reward.max()),
                low=reward.min(),
                high=reward.max(),
                squares=reward.var(ddof=0) * pl.len(),
                rewards=reward.sort(),
            )
        else:
            trials, wins = pl.col("trials"), pl.col("successes")
            arms = self.frame.select(
                "group",
                "arm",
                count=trials,
                mean=wins / trials,
                low=(wins == trials).cast(float),
                high=(wins > 0).cast(float),
                squares=wins * (1 - wins / trials),
            )
        return arms.with_row_index().sort(pl.col("index").min().over("group"), "index")


def label_rows(table: Table, *, group: str | None, arm: str | None = None) -> pl.DataFrame:
    """Each row's `row` number, `group` ("" if there are none) and, if given, `arm` as an Enum."""
    labels = table.rows.to_frame("row").with_columns(group=pl.lit(""))
    for role, name in (("group", group), ("arm", arm)):
        if name is not None:
            text = table.labels(name) if role == "arm" else table.text(name)
            table.refuse(text.is_null(), name, f"leaves this row with no {role}. Fill it in.")
            labels = labels.with_columns(text.alias(role))
    return labels


def observe(table: Table, frame: pl.DataFrame, notes: Sequence[str]) -> Observations:
    """The result, with a warning of arms that may be one arm typed in two ways."""
    arms = frame.lazy().select("group", "arm").unique().cast(pl.String).collect()
    folded = pl.col("arm").str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    twins = arms.filter(pl.len().over("group", folded) > 1).sort("group", folded, "arm")["arm"]
    if len(twins):
        slight = "differ only in letter case, width or a full stop"
        notes = [*notes, f"{twins[0]!r} and {twins[1]!r} {slight}, and are two arms."]
    return Observations(table.name, frame, (*table.notes, *notes))
