"""Which arm of a test is winning, and whether it can stop."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from polyarm.errors import InputError, suggest
from polyarm.inference.analysis import wording
from polyarm.inference.analysis.contest import Contest
from polyarm.inference.analysis.intervals import Estimate
from polyarm.inference.logs.layouts import Layout
from polyarm.inference.logs.log import Log, read_counted_log
from polyarm.inference.logs.opening import open_log
from polyarm.reports.analysis.standings import Standings
from polyarm.reports.analysis.table import view
from polyarm.reports.saving import write
from polyarm.reports.view import Shown, View
from polyarm.specs.rules import FLAG, NOTHING, number
from polyarm.tables import Source
from polyarm.tables.blanks import Blank
from polyarm.tables.numerals import DecimalMark

if TYPE_CHECKING:
    import altair as alt


def analyze(
    log: Source,
    *,
    arm: str | None = None,
    reward: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    probability: str | None = None,
    time: str | None = None,
    control: str | int | None = None,
    minimize: bool = False,
    cap: float | None = None,
    confidence: float = 0.95,
    blank: Blank | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> "Analysis":
    """Each arm's mean and verdict, which hold however often you look and whoever split the traffic.

    Args:
        log: A file or a data frame, with a `reward` for each trial or with counts of `trials` and
            `successes`. These, `arm`, `probability` and `time` name its columns, unless it is an
            agent's own log, the Open Bandit Dataset or one of Vowpal Wabbit's.
        probability: The chance with which each arm was chosen. With it, a drift that all arms
            share cannot make a winner, and the traffic is checked.
        time: When each was chosen. Without it, the rows are taken to be in order of time.
        control: The arm that lift is measured from.
        minimize: Rewards are costs.
        cap: Count any larger reward as this much, which makes the intervals exact for revenue.

    >>> ads = pl.DataFrame({"ad": ["A", "B"], "views": [9000, 9000], "clicks": [300, 450]})
    >>> analyze(ads, arm="ad", trials="views", successes="clicks").summary()["verdict"].to_list()
    ['worse', 'best']
    """
    if trials is None and successes is None:
        opened = open_log(log, Layout(arm, reward, probability, time), decimal=decimal, sheet=sheet)
        if opened.points:
            raise InputError(f"{opened.table.name} has continuous actions, and no arms to compare.")
        read, _ = opened.log(blank)
    elif trials is None or successes is None or reward is not None:
        raise InputError("Name the column of rewards, or else both the trials and the successes.")
    elif probability is not None:
        raise InputError("Probabilities need one row a trial. With counts, name the time instead.")
    else:
        read = read_counted_log(
            log,
            arm="arm" if arm is None else arm,
            trials=trials,
            successes=successes,
            time=time,
            blank=blank,
            decimal=decimal,
            sheet=sheet,
        )
    return Analysis(read, control=control, minimize=minimize, cap=cap, confidence=confidence)


class Analysis(Shown):
    """What a log shows. Its tables are Polars frames, with the arms in the log's order."""

    def __init__(
        self,
        log: Log,
        *,
        control: str | int | None = None,
        minimize: bool = False,
        cap: float | None = None,
        confidence: float = 0.95,
    ) -> None:
        if not log.arms:
            raise InputError(f"{log.name} has no arms.")
        if cap is not None and log.repeats is not None:
            raise InputError("A cap is for the rewards of single trials, and these are counts.")
        self._log, self._arms = log, pl.Series("arm", log.arms, pl.String)
        self._contest = Contest(
            log,
            alpha=1 - number(0.5, 0.999999).check("confidence", confidence),
            minimize=FLAG.check("minimize", minimize),
            cap=(number(above=0) | NOTHING).check("cap", cap),
            control=None if control is None else _position(log, str(control)),
        )

    @property
    def verdict(self) -> str:
        """Who is winning and whether the test can stop, in plain words."""
        return wording.verdict(self._contest)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped, and any sign that the log is not what the intervals assume."""
        return *self._log.notes, *wording.cautions(self._contest)

    def summary(self) -> pl.DataFrame:
        """A row an arm: arm, count, mean, low, high and verdict. What is not known is null.

        With a control there are also `difference` and `lift`, each with a `_low` and a `_high`.
        """
        contest = self._contest
        columns = [
            self._arms,
            pl.Series("count", contest.totals.trials).cast(pl.Int64),
            *_columns(contest.means, "mean", ""),
            pl.Series("verdict", contest.verdicts),
        ]
        if contest.control is not None:
            difference, lift = contest.against(contest.control)
            columns += _columns(difference, "difference", "difference_")
            columns += _columns(lift, "lift", "lift_")
        return pl.DataFrame(columns)

    def curves(self) -> pl.DataFrame:
        """A row an arm at up to 60 moments: the `trials` so far of all arms, the `time` if it is
        known, the arm's `share` of those since the last moment, and its mean and interval so far.
        """
        return self._history(range(len(self._arms)))

    def _history(self, arms: Sequence[int]) -> pl.DataFrame:
        ends, trials, means = self._contest.history(arms)
        moments = pl.DataFrame({"trials": trials.sum(axis=1).astype(np.int64)})
        if self._log.time is not None:
            moments = moments.with_columns(time=self._log.time.gather(ends - 1))
        recent, names = np.diff(trials, axis=0, prepend=0), self._arms.gather([*arms]).to_frame()
        return moments.join(names, how="cross", maintain_order="left_right").with_columns(
            pl.Series("share", (recent[:, arms] / recent.sum(axis=1, keepdims=True)).ravel()),
            *_columns(means, "mean", ""),
        )

    @cached_property
    def standings(self) -> Standings:
        """All the tables and sentences: what charts and reports are drawn from."""
        contest = self._contest
        return Standings(
            name=self._log.name,
            confidence=1 - contest.alpha,
            minimize=contest.minimize,
            rates=contest.scale.kind == "binary",
            weighted=contest.matching == "probability",
            control=contest.control,
            verdict=self.verdict,
            assumptions=wording.assumptions(contest),
            notes=self.notes,
            summary=self.summary(),
            ranking=contest.ranking.tolist(),
            history=self._history,
        )

    def plot(self, kind: str = "overview") -> "alt.TopLevelMixin":
        """A chart: overview, means, lift (with a control), history or traffic."""
        from polyarm.reports.analysis.charts import chart

        return chart(self.standings, kind)

    def html(self) -> str:
        """The report: one page with no script, which asks nothing of the network."""
        from polyarm.reports.analysis.page import report

        return report(self.standings)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report (.html), the charts (.png, .svg, .pdf) or summary (.csv, .parquet)."""
        write(path, self.summary, self.html, self.plot)

    def _view(self) -> View:
        return view(self.standings)


def _position(log: Log, control: str) -> int:
    if control not in log.arms:
        hint = suggest(control, log.arms[:10_000])
        raise InputError(f"{log.name} has no arm {control!r} to be the control. {hint}")
    return log.arms.index(control)


def _columns(estimate: Estimate, name: str, prefix: str) -> list[pl.Series]:
    names = name, f"{prefix}low", f"{prefix}high"
    return [
        pl.Series(title, np.where(np.isfinite(part), part, np.nan).ravel(), nan_to_null=True)
        for title, part in zip(names, estimate, strict=True)
    ]
