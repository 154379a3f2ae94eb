"""A log of decisions, from a file or a data frame to checked arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from polyarm.specs.rules import LARGEST
from polyarm.tables import Source, Table, read_table
from polyarm.tables.blanks import Blank, check_blank
from polyarm.tables.cells import categories
from polyarm.tables.counts import counts_in
from polyarm.tables.numerals import DecimalMark
from polyarm.tables.observations import observe
from polyarm.tables.recurring import numbered
from polyarm.tables.times import read_times
from polyarm.tables.trials import trials_in

SMALLEST_PROBABILITY = 1e-30  # its inverse is safe to square and multiply by a squared reward


@dataclass(frozen=True)
class Log:
    """One entry a decision, in order of time if the times are known and else as given.

    Attributes:
        arms: The arms' names.
        arm: Each decision's arm, as a position in `arms`.
        probability: The chance with which that arm was chosen.
        time: Numbers or datetimes.
        notes: Plain sentences on anything that was skipped.
        repeats: How many trials each entry stands for, in a log made from counts.
    """

    name: str
    arms: Sequence[str]
    arm: np.ndarray
    reward: np.ndarray
    probability: np.ndarray | None = None
    time: pl.Series | None = None
    notes: tuple[str, ...] = ()
    repeats: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.arm)


def log_in(
    table: Table,
    *,
    arm: str,
    reward: str,
    probability: str | None = None,
    time: str | None = None,
    blank: Blank | None = None,
    parsed: bool = False,
) -> tuple[Log, Table]:
    """A table's log, and the table with the same rows in the same order.

    Arms come in order of first appearance. A table `parsed` from events has nothing but trials.

    >>> rows = pl.DataFrame({"ad": ["B", "A", "B"], "click": [1, 0, 0], "at": [3, 1, 2]})
    >>> log, _ = log_in(read_table(rows), arm="ad", reward="click", time="at")
    >>> log.arms, log.arm.tolist(), log.reward.tolist()
    (['B', 'A'], [1, 0, 0], [0.0, 0.0, 1.0])
    """
    check_blank(blank)
    if parsed:
        rewards, notes = table.numbers(reward), table.notes
    else:
        trials, table = trials_in(table, arm=arm, reward=reward, blank=blank)
        rewards, notes = trials.frame["reward"], trials.notes
    table.refuse(~rewards.is_between(-LARGEST, LARGEST), reward, "is too large a reward.")

    arms = table.labels(arm)
    rows = pl.DataFrame({"arm": arms.to_physical().to_numpy().astype(np.int32), "reward": rewards})
    if probability is not None:
        rows = rows.with_columns(probability=read_probabilities(table, probability))
    if time is not None:
        rows = rows.with_columns(time=read_times(table, time))
        if not rows["time"].is_sorted():
            order = rows.select(pl.arg_sort_by("time", maintain_order=True)).to_series()
            rows, table = rows[order], table.reordered(order)
    log = Log(
        table.name,
        categories(arms).to_list(),
        rows["arm"].to_numpy(),
        rows["reward"].to_numpy(),
        None if probability is None else rows["probability"].to_numpy(),
        rows.get_column("time", default=None),
        notes,
    )
    return log, table


def read_counted_log(
    source: Source,
    *,
    arm: str,
    trials: str,
    successes: str,
    time: str | None = None,
    blank: Blank | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> Log:
    """Counts as a log in which each row has two entries: its successes and its failures.

    >>> ads = pl.DataFrame({"ad": ["A", "B"], "views": [90, 50], "clicks": [4, 3]})
    >>> read_counted_log(ads, arm="ad", trials="views", successes="clicks").repeats.tolist()
    [4.0, 86.0, 3.0, 47.0]
    """
    check_blank(blank)
    names = [arm, trials, successes] if time is None else [arm, trials, successes, time]
    table = read_table(source, names, decimal=decimal, sheet=sheet)
    rows, named, table = counts_in(
        table, arm=arm, trials=trials, successes=successes, group=time, blank=blank
    )
    if time is not None:
        rows = rows.with_columns(time=read_times(table, time)).sort("time", maintain_order=True)
    arms, _ = numbered(named["arm"])
    counts = rows.select("reward", failures=pl.col("trials") - pl.col("reward"))
    twice = rows[np.arange(len(rows)).repeat(2)]
    return Log(
        table.name,
        arms,
        twice["arm"].cast(pl.Enum(arms)).to_physical().cast(pl.Int32).to_numpy(),
        np.tile([1.0, 0.0], len(rows)),
        time=twice.get_column("time", default=None),
        notes=observe(table, named.with_columns(group=pl.lit("")), ()).notes,
        repeats=counts.to_numpy().ravel(),
    )


def read_probabilities(table: Table, name: str) -> pl.Series:
    """A column of the chances with which the logged arms were chosen, refused by row."""
    chances = table.numbers(name)
    wrong = ~chances.is_between(0, 1, closed="right").fill_null(False)
    table.refuse(wrong, name, "is not a probability above 0 and at most 1.")
    table.refuse(chances < SMALLEST_PROBABILITY, name, "is too small for an arm that was chosen.")
    return chances
