"""All that is shown of policies evaluated on a log."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from polyarm.reports.multiplicity import widening
from polyarm.reports.text import decimals_for, listed, number

_TRUSTED = ("dr", "snips", "replay")  # the first of these that a policy has speaks for it
_MOST_NAMED = 3


@dataclass(frozen=True)
class Appraisal:
    """The `summary` also has each policy's `position` and printable `label`.

    Attributes:
        logged: The log's own mean reward, and its interval.
    """

    name: str
    rows: int
    arms: int
    logged: tuple[float, float, float]
    minimize: bool
    summary: pl.DataFrame
    notes: Sequence[str]

    @property
    def outcome(self) -> str:
        return "cost" if self.minimize else "reward"

    @cached_property
    def ranked(self) -> pl.DataFrame:
        """A row a policy, by its most trusted estimator, from best to worst."""
        trust = pl.col("estimator").cast(pl.Enum(_TRUSTED), strict=False)
        rows = self.summary.filter(trust.is_not_null()).sort("position", trust)
        rows = rows.unique("position", keep="first", maintain_order=True)
        return rows.sort(
            "value", descending=not self.minimize, nulls_last=True, maintain_order=True
        )

    @cached_property
    def _decimals(self) -> int:
        return decimals_for([self.logged[0], *self.ranked["value"].drop_nulls()])

    def written(self, value: float) -> str:
        return number(value, self._decimals)

    def span(self, low: float | None, high: float | None) -> str:
        return (
            "-" if low is None or high is None else f"{self.written(low)} to {self.written(high)}"
        )

    @property
    def verdict(self) -> str:
        told = self.ranked.drop_nulls("low")
        if told.is_empty():
            which = self.ranked["label"][0] if len(self.ranked) == 1 else "these policies"
            return f"The log cannot tell with any confidence what {which} would earn."
        label, value, low, high = told.select("label", "value", "low", "high").row(0)
        rivals = told[1:].filter(pl.col("high") >= low, pl.col("low") <= high)["label"].to_list()
        has = "looks best, with" if len(told) > 1 else "would have"
        return (
            f"{label} {has} a mean {self.outcome} of {self.written(value)} "
            f"({self.span(low, high)}), {self._against_log(value, low, high, len(told))}."
        ) + (f" It is not clearly ahead of {listed(rivals, _MOST_NAMED)}." if rivals else "")

    def _against_log(self, value: float, low: float, high: float, policies: int) -> str:
        """The best of many estimates owes something to luck, so more is asked of it."""
        logged, logged_low, logged_high = self.logged
        own = f"the log's own {self.written(logged)}"
        better = (value > logged) != self.minimize
        if low <= logged_high and high >= logged_low:
            return f"which cannot be told from {own}"
        if not better:
            return f"worse than {own}"
        margin, lead = (
            (high - value, logged_low - value)
            if self.minimize
            else (value - low, value - logged_high)
        )
        if lead > widening(policies) * margin:
            return f"better than {own}"
        return f"but the best of {policies:,} policies could beat {own} by as much through luck"
