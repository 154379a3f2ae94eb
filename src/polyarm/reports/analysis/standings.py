"""What the analysis of a log found: all that its report is drawn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from polyarm.reports.text import distinct, shortened

_MOST_FOLLOWED = 6  # with the control, as many as there are colours


@dataclass(frozen=True)
class Standings:
    """The tables and sentences of one analysis.

    Attributes:
        rates: Rewards are 0 or 1, so means are shown as percentages.
        weighted: Trials are weighted by 1/probability.
        control: Its row in `summary`.
        summary: A row an arm: arm, count, mean, low, high and verdict; with a control, also
            difference and lift, each with a `_low` and a `_high`.
        ranking: The rows of `summary`, from the best arm to the worst.
        history: Gives the arms in these rows of `summary` at each moment: trials, time (if known),
            arm, share, mean, low and high.
    """

    name: str
    confidence: float
    minimize: bool
    rates: bool
    weighted: bool
    control: int | None
    verdict: str
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]
    summary: pl.DataFrame
    ranking: Sequence[int]
    history: Callable[[Sequence[int]], pl.DataFrame]

    @property
    def level(self) -> str:
        return f"{100 * self.confidence:g}%"

    @property
    def measure(self) -> str:
        return "rate" if self.rates else "mean cost" if self.minimize else "mean"

    def leaders(self, most: int) -> pl.DataFrame:
        """So many of the best arms, and the control, with their `position`, `rank` and `label`."""
        ranked = self.summary.with_row_index("position")[self.ranking].with_row_index("rank", 1)
        shown = ranked.filter(
            (pl.col("rank") <= most) | pl.col("position").eq_missing(self.control)
        )
        return shown.with_columns(label=pl.Series(distinct(map(shortened, shown["arm"]))))

    @cached_property
    def followed(self) -> pl.DataFrame:
        """The leaders that are drawn over time, in the log's order."""
        return self.leaders(_MOST_FOLLOWED).sort("position")

    @cached_property
    def curves(self) -> pl.DataFrame:
        return self.history(self.followed["position"].to_list())
