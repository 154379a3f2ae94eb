"""The charts of a comparison: what each is called, how to read it, and the overview."""

from dataclasses import replace
from functools import partial

import altair as alt

from polyarm.reports import theme
from polyarm.reports.comparison import by_policy, by_step, summary
from polyarm.reports.comparison.findings import Findings
from polyarm.reports.panels import Panel, overview, pick

_MOST_STACKED = 8  # with more policies, each chart of rows is tall enough to be a column
_BY_REWARD = "The arms that pay most are on the left, and may not be the best for their cost."
_LAI_ROBBINS = (
    " The Lai–Robbins rate is the slowest that regret can grow in the long run. Compare slopes: a "
    "run of any given length may lie below it."
)


def chart(findings: Findings, kind: str = "overview") -> alt.TopLevelMixin:
    return pick(kind, panels(findings), partial(_overview, findings))


def _overview(findings: Findings) -> alt.TopLevelMixin:
    by_kind, view = panels(findings), summary.view(findings)
    curves = ["regret", "reward", "spending" if findings.budgeted else "optimal_share"]
    rows = ["difference", "places" if "places" in by_kind else "spread", "pulls"]
    if findings.searches:
        curves, rows = ["finished"], ["spread", "pulls"]
    stacked = len(findings.summary) <= _MOST_STACKED
    layout = [curves, rows] if stacked else [curves, *([name] for name in rows)]
    return overview(
        [[by_kind[name] for name in column] for column in layout],
        theme.page_title(view.title, view.settings_line, view.verdict),
    )


def panels(findings: Findings) -> dict[str, Panel]:
    """The single charts by kind, in the order of the report."""
    if findings.searches:
        return _search_panels(findings)
    outcome = summary.outcome(findings)
    yardstick = "" if findings.lai_robbins is None else _LAI_ROBBINS
    shown = {
        "regret": Panel(
            "Cumulative regret",
            "What has been lost so far by not always choosing the best arm, with a 95% band. "
            "Lower is better, and a line that levels off has stopped losing." + yardstick,
            partial(by_step.regret, findings),
        ),
        "difference": Panel(
            "Difference from the best policy",
            "Each policy's extra regret on the same problems and the same luck. Where its 95% "
            "interval reaches zero, these runs cannot tell it from the best.",
            partial(by_policy.difference, findings),
        ),
        "reward": Panel(
            f"Mean {outcome}",
            f"The {outcome} at each step, averaged over runs, with a 95% band for a single step. "
            f"{'Lower' if findings.minimize else 'Higher'} is better.",
            partial(by_step.reward, findings),
        ),
        "optimal_share": Panel(
            "Optimal choices",
            "The share of runs that chose a best arm at each step, with a 95% band for a single "
            "step. A line that stalls is still exploring, or has settled on a worse arm.",
            partial(by_step.optimal_share, findings),
        ),
        "spread": _spread(findings, "regret"),
        "pulls": _pulls(
            findings,
            _BY_REWARD
            if findings.budgeted
            else "The better arms are on the left, so a good policy leans that way.",
        ),
    }
    if findings.places is not None:
        shown["places"] = Panel(
            "Clicks at each place",
            "What each place in the list earns in a step, on average.",
            partial(by_policy.places, findings, findings.places),
        )
    return _with_budget(shown, findings) if findings.budgeted else shown


def _with_budget(shown: dict[str, Panel], findings: Findings) -> dict[str, Panel]:
    regret = (
        "How far each policy is behind the best use of the budget, spread evenly over the run. One "
        "that spends too fast is ahead at first, and falls behind once its money is gone."
    )
    spending = Panel(
        "Spending",
        "The share of the budget spent so far. A line that reaches the top early has run out.",
        partial(by_step.spending, findings),
    )
    del shown["optimal_share"]
    return {"regret": replace(shown.pop("regret"), reading=regret), "spending": spending, **shown}


def _search_panels(findings: Findings) -> dict[str, Panel]:
    return {
        "finished": Panel(
            "How long it takes",
            "The share of runs that had an answer after so many pulls, with a 95% band.",
            partial(by_step.finished, findings),
        ),
        "spread": _spread(findings, "pulls"),
        "pulls": _pulls(findings, "The arms that are hardest to place need the most."),
    }


def _spread(findings: Findings, measure: str) -> Panel:
    return Panel(
        f"Spread of {measure} over runs",
        "How much luck matters. The box holds the middle half of the runs and the line 90% "
        "of them; the black mark is the median and the ring is the worst run.",
        partial(by_policy.spread, findings),
    )


def _pulls(findings: Findings, remark: str) -> Panel:
    if findings.points:
        reading = "How near each policy's points were to the best. The nearest count as optimal."
        return Panel("Nearness to the best point", reading, partial(by_policy.pulls, findings))
    reading = f"Where each policy spent its pulls. {remark}"
    return Panel("Pulls of each arm", reading, partial(by_policy.pulls, findings))
