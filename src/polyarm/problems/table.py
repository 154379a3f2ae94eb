import math
from collections.abc import Sequence
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl

from polyarm import tables
from polyarm.errors import SpecError
from polyarm.kernels.record import Record
from polyarm.problems.contract import Group, Problem, Scenario
from polyarm.problems.labelled_rows import labelled_scenario
from polyarm.problems.observed_arms import ObservedArms
from polyarm.problems.pooling import Evidence, pool
from polyarm.specs.rules import FLAG, NOTHING, TEXT, listed, word

Column = Annotated[str | None, TEXT | NOTHING]
Columns = Annotated[Sequence[str] | None, listed(TEXT) | NOTHING]

SHAPES = (
    "Say how the table is laid out: --arm, --trials and --successes for counts; --arm and --reward "
    "for one row a trial; --wide for one column an arm; or --label for labelled rows. In Python "
    "these are Table's arguments."
)
FOR_LABELS = "features", "ignore", "payoffs"
FOR_REWARDS = "group", "rates", "blank"


class Table(Problem):
    """Your own data, from a file or a data frame.

    Give `arm`, `trials` and `successes` for counts; `arm` and `reward` for one row a trial;
    `wide=True` for one column an arm; or `label` for labelled rows. A run is as long as the data.

    Args:
        label: The column of right answers. Each is an arm, which pays 1 on its own rows and 0 on
            others. The other columns are the context, and each run shuffles the rows.
        features: The columns of the context, if they are not all the others.
        ignore: Columns to keep out of the context.
        payoffs: Other arms, and what each pays for each label: a table with a row a label and a
            column an arm, or `{label: {arm: payoff}}`. A payoff is a number or a distribution.
        group: A column whose every value is a problem of its own.
        rates: "pooled" draws the arms' true means in each run from a posterior that pools the
            arms, so that noise is not taken for a gap. "observed" takes them as they stand.
        columns: The arms of a wide table, if they are not all of its columns.
        blank: What a blank reward means: "skip" the row, or "zero".
        decimal: The decimal mark, where the file does not show it.
        sheet: The sheet of a workbook.
    """

    source: Any
    _: KW_ONLY
    arm: Column = None
    trials: Column = None
    successes: Column = None
    reward: Column = None
    wide: Annotated[bool, FLAG] = False
    label: Column = None
    features: Columns = None
    ignore: Columns = None
    payoffs: Any = None
    group: Column = None
    rates: Annotated[Literal["pooled", "observed"], word("pooled", "observed")] = "pooled"
    columns: Columns = None
    blank: Annotated[Literal["skip", "zero"] | None, word("skip", "zero") | NOTHING] = None
    decimal: Annotated[Literal[".", ","] | None, word(".", ",") | NOTHING] = None
    sheet: Column = None

    def check(self) -> None:
        for name in ("source", "payoffs"):
            if isinstance(getattr(self, name), Path):
                object.__setattr__(self, name, str(getattr(self, name)))
        given = set(self._given("arm", "trials", "successes", "reward", "wide", "columns", "label"))
        shapes = [{"arm", "trials", "successes"}, {"arm", "reward"}, {"wide"}, {"wide", "columns"}]
        if given not in [*shapes, {"label"}]:
            raise SpecError(SHAPES)
        for name in self._given(*FOR_REWARDS if "label" in given else FOR_LABELS):
            goes = "does not go" if "label" in given else "goes only"
            raise SpecError(f"{name} (--{name}) {goes} with label (--label).")

    def _given(self, *names: str) -> list[str]:
        values = {name: (getattr(self, name), getattr(Table, name)) for name in names}
        return [
            name
            for name, (value, default) in values.items()
            if value is not None and (default is None or value != default)
        ]

    def scenario(self) -> Scenario:
        if self.label is not None:
            options = self._options("label", "features", "ignore", "decimal", "sheet")
            return labelled_scenario(tables.read_labelled(self.source, **options), self.payoffs)
        observations = self._read()
        arms = observations.by_arm()
        groups = arms.group_by("group", maintain_order=True).agg(
            "arm",
            steps=pl.col("count").max() if self.wide else pl.col("count").sum(),
            variance=_variance_of_one_reward(),
        )
        evidence = Evidence(
            first_arm=_starts(groups["arm"].list.len()),
            trials=arms["count"].to_numpy().astype(float),
            mean=arms["mean"].to_numpy(),
            variance=groups["variance"].to_numpy(),
        )
        observed = self._observed(arms, evidence)
        return Scenario(
            observations.name,
            [
                Group(names, steps, name if self.group else None)
                for name, names, steps, _ in groups.iter_rows()
            ],
            observed.dynamics,
            observed.reward_range,
            ranked=len(groups) > 1,
            notes=(*observations.notes, NOTES[self.rates]),
            typical_reward=float(np.median(evidence.mean)),
        )

    def _options(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _read(self) -> tables.Observations:
        options = self._options("group", "blank", "decimal", "sheet")
        if self.arm is None:
            return tables.read_wide(self.source, columns=self.columns, **options)
        if self.reward is not None:
            return tables.read_trials(self.source, arm=self.arm, reward=self.reward, **options)
        options |= {"arm": self.arm, "trials": self.trials, "successes": self.successes}
        return tables.read_counts(self.source, **options)

    def _observed(self, arms: pl.DataFrame, evidence: Evidence) -> ObservedArms:
        rewards = arms["rewards"].explode().to_numpy() if "rewards" in arms else np.zeros(1)
        binary = bool(np.all((rewards == 0) | (rewards == 1)))
        low = 0.0 if rewards.min() >= 0 else -math.inf
        high = 1.0 if low == 0 and rewards.max() <= 1 else math.inf
        if not binary:
            own = arms["squares"].to_numpy() / evidence.trials / evidence.per_arm(evidence.variance)
            evidence = evidence._replace(trials=evidence.trials / np.maximum(own, 1))
        return ObservedArms(
            evidence,
            pool(evidence, binary) if self.rates == "pooled" else None,
            None if binary else Record({"rewards": rewards}, arms=0, lanes=1),
            _starts(arms["count"]),
            (low, high),
        )


NOTES = {
    "pooled": "Each run draws the arms' true means from a posterior that pools the arms, so that "
    "noise in the table is not taken for a gap.",
    "observed": "The observed means are taken as true, which overstates the gaps in a small table.",
}


def _starts(sizes: pl.Series) -> np.ndarray:
    """Where each part starts, and then where the last ends."""
    return np.concatenate([[0], sizes.to_numpy().cumsum(dtype=np.int64)])


def _variance_of_one_reward() -> pl.Expr:
    """Within arms; where each arm has a single reward, between them. Never quite zero."""
    freedom = (pl.col("count") - 1).sum()
    between = pl.col("mean").var().fill_null(0)
    within = pl.when(freedom > 0).then(pl.col("squares").sum() / freedom).otherwise(between)
    return pl.max_horizontal(within, 1e-24 * between, 1e-200)
