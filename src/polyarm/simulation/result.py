"""What `simulate` returns."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from polyarm.reports.comparison.findings import Findings
from polyarm.reports.comparison.summary import view
from polyarm.reports.view import Shown, View
from polyarm.simulation import frames, search_frames
from polyarm.simulation.plan import Plan
from polyarm.simulation.set_frames import SetFrames
from polyarm.simulation.tally import Tally
from polyarm.specs.actions import Sets

if TYPE_CHECKING:
    import altair as alt

PLAYED_ON = (
    "Here a policy that finishes plays its answer for the remaining steps. For its pulls and error "
    "rate, compare only policies that finish, on a problem with no context."
)


class Result(Shown):
    """A finished comparison. Its tables are Polars frames, in the order the policies were given.

    Attributes:
        searches: Every policy stops by itself, and each run ended there. The tables then also tell
            of pulls and errors, policies are ranked by pulls, and `steps` was only a limit.
    """

    def __init__(self, plan: Plan, tallies: list[Tally], lai_robbins: float | None = None) -> None:
        scenario = plan.scenario
        self.problem, self.notes = scenario.label, scenario.notes
        self.searches = plan.searches
        if any(plan.goals) and not (plan.searches or plan.play_on):
            self.notes += (PLAYED_ON,)
        self.policies = _labels(plan)
        self.steps, self.runs, self.seed = round(plan.lengths.mean()), plan.runs, plan.seed
        self.lai_robbins = lai_robbins
        self._minimize, self._feedback = plan.minimize, str(plan.feedback)
        self._groups, self._ranked, self._tallies = scenario.groups, scenario.ranked, tallies
        self._points = plan.action == "point"
        self._sets = scenario.space if isinstance(scenario.space, Sets) else Sets()

    def summary(self) -> pl.DataFrame:
        """A row a policy: its reward, its regret, and its paired difference from the best."""
        summary = search_frames.summary if self.searches else frames.summary
        table = summary(self.policies, self._tallies)
        return self._set_frames.with_budget(table) if self._sets.costs else table

    def curves(self) -> pl.DataFrame:
        """Reward, cumulative regret and the share of optimal choices by step, with intervals."""
        if self.searches:
            return search_frames.curves(self.policies, self._tallies)
        table = frames.curves(self.policies, self._tallies, self.steps)
        return self._set_frames.with_spending(table) if self._sets.costs else table

    @cached_property
    def _set_frames(self) -> SetFrames:
        return SetFrames.of(self.policies, self._tallies)

    def pulls(self) -> pl.DataFrame:
        """How often each policy pulled each arm in a run."""
        names = None if self._ranked else self._groups[0].arms
        return frames.pulls(self.policies, self._tallies, names)

    def totals(self) -> pl.DataFrame:
        """A row a run."""
        totals = search_frames.totals if self.searches else frames.totals
        return totals(self.policies, self._tallies, [group.name for group in self._groups])

    @cached_property
    def findings(self) -> Findings:
        """All the tables and settings: what charts and reports are drawn from."""
        ordered, size = self._sets.ordered, self._sets.size
        return Findings(
            problem=self.problem,
            steps=self.steps,
            runs=self.runs,
            groups=len(self._groups),
            seed=self.seed,
            minimize=self._minimize,
            feedback=self._feedback,
            ranked_arms=self._ranked,
            notes=self.notes,
            summary=self.summary(),
            curves=self.curves(),
            pulls=self.pulls(),
            totals=self.totals(),
            lai_robbins=self.lai_robbins,
            searches=self.searches,
            points=self._points,
            budgeted=self._sets.costs is not None,
            places=self._set_frames.places(size, self.steps) if ordered else None,
        )

    def plot(self, kind: str = "overview") -> "alt.TopLevelMixin":
        """A chart: overview, reward, regret, optimal_share, pulls, spread or difference.

        Where runs ended by themselves: overview, finished, spread or pulls. A ranked list also has
        places, and a budget has spending in place of optimal_share.
        """
        from polyarm.reports.comparison.charts import chart

        return chart(self.findings, kind)

    def html(self) -> str:
        """The report: one page with no script, which asks nothing of the network."""
        from polyarm.reports.comparison.page import report

        return report(self.findings)

    def save(self, path: str | os.PathLike[str], table: str = "summary") -> None:
        """Write a report (.html), the charts (.png, .svg, .pdf) or one table (.csv, .parquet)."""
        from polyarm.reports.comparison.export import save

        save(self.findings, path, table)

    def _view(self) -> View:
        return view(self.findings)


def _labels(plan: Plan) -> list[str]:
    """Canonical specs, numbered where different functions or classes share a name."""
    seen: dict[str, list[object]] = {}
    labels = []
    for policy in plan.policies:
        namesakes = seen.setdefault(str(policy), [])
        if policy not in namesakes:
            namesakes.append(policy)
        number = namesakes.index(policy) + 1
        labels.append(f"{policy} #{number}" if number > 1 else str(policy))
    return labels
