"""The parameter study: each family's mean reward against its parameter, as in Figure 2.6."""

import math
from dataclasses import replace
from functools import partial

import altair as alt
import polars as pl

from polyarm.reports import theme
from polyarm.reports.lines import lines_with_bands
from polyarm.reports.panels import Panel, overview
from polyarm.reports.study import table
from polyarm.reports.study.scores import Scores

_MOST_FAMILIES = 14  # with the least regret, in one chart
_MOST_DOTS = 30  # on one line
_WIDE_RANGE = 10  # the ratio of ends past which the axis is logarithmic
_READING = (
    "Each policy against its parameter, with any others at their best. A level line has none to "
    "vary."
)


def chart(scores: Scores) -> alt.TopLevelMixin:
    named = zip(scores.shown_problems, panels(scores), strict=True)
    shown, view = [replace(panel, title=problem) for problem, panel in named], table.view(scores)
    return overview([shown[::2], shown[1::2]], theme.page_title(view.title, view.verdict))


def panels(scores: Scores) -> list[Panel]:
    return [
        Panel("Parameter study", _READING, partial(_parameter_study, scores, problem))
        for problem in scores.shown_problems
    ]


def _parameter_study(scores: Scores, problem: str) -> alt.LayerChart:
    shown = scores.best_on(problem)["family"].head(_MOST_FAMILIES)
    rows = scores.results.filter(pl.col("family").is_in(shown.implode()), problem=problem)
    values = rows["value"].drop_nulls().unique().sort()
    ends = pl.DataFrame({"x": [values[0], values[-1]] if len(values) else [0.0, 1.0]})
    series, positions, dotted = {}, [], []
    for (family, parameter), own in rows.group_by("family", "parameter", maintain_order=True):
        points = _points(own)
        if parameter is None:
            series[family] = ends.join(points.drop("x"), how="cross")
        else:
            series[label := f"{family}, by {parameter}"] = points
            dotted += [label] if len(points) <= _MOST_DOTS else []
        positions.append(scores.families.index(family))

    names = ", ".join(rows["parameter"].drop_nulls().unique(maintain_order=True))
    outcome = "cost" if rows["minimize"][0] else "reward"
    title = f"Mean {outcome} over {rows['steps'][0]:,} steps"
    y = alt.Y("y:Q", title=title, scale=alt.Scale(zero=False))
    return lines_with_bands(series, _axis(values, names), y, positions=positions, dotted=dotted)


def _axis(values: pl.Series, names: str) -> alt.X:
    if values.is_empty():
        return alt.X("x:Q", axis=None)
    x, positive = alt.X("x:Q", title=theme.wrapped(names)), values.filter(values > 0)
    if values[0] < 0 or len(positive) < 2 or positive[-1] < _WIDE_RANGE * positive[0]:
        return x.scale(zero=False, nice=False).axis(format="~g")
    first, last = math.log10(positive[0]), math.log10(positive[-1])
    if values[0] > 0:
        return x.scale(type="log", nice=False).axis(format="~g")
    ticks = [0, *(10.0**power for power in range(math.ceil(first), math.floor(last) + 1))]
    return x.scale(type="symlog", constant=positive[0], nice=False).axis(
        values=ticks, tickCount=len(ticks), labelExpr="format(datum.value, '~g')"
    )


def _points(rows: pl.DataFrame) -> pl.DataFrame:
    """Bands are the regret's interval, which leaves out the luck that all settings share."""
    margin = (pl.col("regret_high") - pl.col("regret")) / pl.col("steps")
    reward = pl.col("mean_reward")
    best = rows.sort("regret").unique("value", keep="first").sort("value")
    return best.select(x="value", y=reward, low=reward - margin, high=reward + margin)
