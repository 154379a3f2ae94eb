"""The chart of policies evaluated on a log."""

from functools import partial

import altair as alt
import polars as pl

from polyarm.reports import rows, theme
from polyarm.reports.evaluation.appraisal import Appraisal
from polyarm.reports.panels import Panel
from polyarm.reports.text import printable

MOST_DRAWN = 30


def panel(appraisal: Appraisal) -> Panel:
    reading = "A long line means that few rows bear on that policy."
    return Panel("Each policy beside the log", reading, partial(_intervals, appraisal))


def _intervals(appraisal: Appraisal) -> alt.LayerChart:
    """A row for the log itself, and one for each policy from best to worst."""
    best = appraisal.ranked.head(MOST_DRAWN).select("label", "value", "low", "high", "position")
    lines: list[tuple[object, ...]] = [("The log itself", *appraisal.logged, theme.MUTED)]
    lines += [(*line, theme.colour(position)) for *line, position in best.rows()]
    drawn = pl.DataFrame(lines, ["label", "x", "low", "high", "colour"], orient="row")
    details = ["cannot tell" if x is None else appraisal.written(x) for x in drawn["x"]]
    x = alt.X("x:Q", title=f"Mean {appraisal.outcome}, with its 95% interval").scale(zero=False)
    return rows.intervals(drawn.with_columns(detail=pl.Series(details)), x, zero=False)


def chart(appraisal: Appraisal) -> alt.TopLevelMixin:
    title = alt.Title(
        theme.wrapped(printable(appraisal.name), theme.TITLE_LETTERS),
        subtitle=theme.wrapped(appraisal.verdict),
    )
    return theme.styled(_intervals(appraisal).properties(title=title))
