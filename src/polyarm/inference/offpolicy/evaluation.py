"""What `evaluate` returns."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from polyarm.inference.logs.log import Log
from polyarm.inference.offpolicy.estimates import Assessment, Estimate, Rewards
from polyarm.reports.evaluation.appraisal import Appraisal
from polyarm.reports.evaluation.table import view
from polyarm.reports.saving import write
from polyarm.reports.text import distinct
from polyarm.reports.view import Shown, View

if TYPE_CHECKING:
    import altair as alt

_FIGURES = ("value", "low", "high", "effective_size", "overlap")
_SCHEMA = {"policy": pl.String, "estimator": pl.String} | dict.fromkeys(_FIGURES, pl.Float64)


class Evaluation(Shown):
    """What each policy would have earned a decision, as far as a log can tell."""

    def __init__(
        self,
        log: Log,
        rewards: Rewards,
        found: Sequence[Assessment],
        doubts: Sequence[str],
        minimize: bool,
    ) -> None:
        self._name, self._arms, self._read = log.name, len(log.arms), (*log.notes, *doubts)
        self._rewards, self._found, self._minimize = rewards, found, minimize

    @property
    def logged_value(self) -> float:
        """The mean reward in the log itself."""
        return self._rewards.moments.mean

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped, and where and why the log cannot tell."""
        notes = [*self._read]
        if self._arms == 1:
            notes.append("The log has one arm. If there are others, list them in arms= (--arms).")
        for policy, support, _, own in self._found:
            if support.objection:
                notes.append(f"The log cannot tell what {policy} would earn: {support.objection}.")
            elif support.caution:
                notes.append(f"{policy}: {support.caution}.")
            notes += own
        return tuple(notes)

    def summary(self, *, raw: bool = False) -> pl.DataFrame:
        """A row for each policy and estimator: value, low, high, effective_size and overlap.

        The interval is 95%. What the log cannot tell is null, unless `raw` asks what the formulas
        give regardless.
        """
        rows = [
            (
                each.policy,
                estimator,
                *(estimate if raw else self._told(each, estimate)),
                each.support.effective_size,
                each.support.overlap,
            )
            for each in self._found
            for estimator, estimate in each.estimates.items()
        ]
        return pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)

    def _told(self, assessment: Assessment, estimate: Estimate) -> Estimate:
        support = assessment.support
        if support.objection:
            return Estimate(math.nan, math.nan, math.nan)
        if support.excess or (support.thin and not self._rewards.bounded):
            return Estimate(estimate.value, math.nan, math.nan)
        return estimate

    @cached_property
    def appraisal(self) -> Appraisal:
        """The tables and sentences that charts and reports are drawn from."""
        labels = distinct(each.policy for each in self._found)
        places = [(at, labels[at]) for at, each in enumerate(self._found) for _ in each.estimates]
        rewards = self._rewards
        return Appraisal(
            name=self._name,
            rows=int(rewards.moments.size),
            arms=self._arms,
            logged=Estimate(
                self.logged_value, *rewards.moments.interval(rewards.lowest, rewards.highest)
            ),
            minimize=self._minimize,
            summary=self.summary().hstack(
                pl.DataFrame(places, ["position", "label"], orient="row")
            ),
            notes=self.notes,
        )

    @property
    def verdict(self) -> str:
        """Which policy looks best, and how it stands against the log, in plain words."""
        return self.appraisal.verdict

    def plot(self) -> "alt.TopLevelMixin":
        """Each policy's estimate and interval, beside what the log earned."""
        from polyarm.reports.evaluation.charts import chart

        return chart(self.appraisal)

    def html(self) -> str:
        """The report: one page with no script, which asks nothing of the network."""
        from polyarm.reports.evaluation.page import report

        return report(self.appraisal)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report (.html), the chart (.png, .svg, .pdf) or summary (.csv, .parquet)."""
        write(path, self.summary, self.html, self.plot)

    def _view(self) -> View:
        return view(self.appraisal)
