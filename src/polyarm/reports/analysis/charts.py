"""The charts of an analysed log."""

from functools import partial

import altair as alt
import polars as pl

from polyarm.reports import rows, theme
from polyarm.reports.analysis import table
from polyarm.reports.analysis.standings import Standings
from polyarm.reports.lines import lines_with_bands
from polyarm.reports.panels import Panel, overview, pick

_MOST_INTERVALS = 12
_GREY = "#9aa5b1"


def chart(standings: Standings, kind: str = "overview") -> alt.TopLevelMixin:
    by_kind, title = panels(standings), theme.page_title(standings.name, standings.verdict)
    shown = [*by_kind.values()]
    return pick(kind, by_kind, partial(overview, [shown[::2], shown[1::2]], title))


def panels(standings: Standings) -> dict[str, Panel]:
    """The charts that this log has the data for, in the order of the report."""
    found = {
        "means": Panel(
            f"Each arm's {standings.measure}",
            f"The true value is on the line, at {standings.level} confidence. Two arms can differ "
            "though their lines overlap: the verdict rests on the difference itself.",
            partial(_means, standings),
        )
    }
    if standings.control is not None:
        found["lift"] = Panel(
            "Against the control",
            "Where an arm's line reaches zero, it cannot yet be told from the control.",
            partial(_lift, standings),
        )
    if standings.curves["trials"].n_unique() > 1:
        found["history"] = Panel(
            "The intervals over time",
            "What you would have seen at each moment. A band narrows as its arm gets traffic.",
            partial(_history, standings),
        )
        found["traffic"] = Panel(
            "The traffic over time",
            "Each arm's share of the trials. A fixed split is level, and a bandit leans to its "
            "leader.",
            partial(_traffic, standings),
        )
    return found


def coloured(standings: Standings, most: int) -> pl.DataFrame:
    """The leaders, with a colour for those that are followed over time and grey for the rest."""
    drawn = standings.followed["position"]
    colours = {position: theme.colour(place) for place, position in enumerate(drawn)}
    colour = pl.col("position").replace_strict(colours, default=_GREY)
    return standings.leaders(most).with_columns(colour=colour)


def _means(standings: Standings) -> alt.LayerChart:
    arms = coloured(standings, _MOST_INTERVALS)
    details = pl.Series(map(table.mean_format(standings, arms), arms["mean"]))
    lines = arms.select("label", "colour", "low", "high", x="mean", detail=details)
    x = alt.X("x:Q", title=f"{standings.measure.capitalize()}, with its {standings.level} interval")
    return rows.intervals(lines, x.scale(zero=False).axis(format=_format(standings)), zero=False)


def _lift(standings: Standings) -> alt.LayerChart:
    arms = coloured(standings, _MOST_INTERVALS)
    kind, details = table.gain_kind(arms), pl.Series(table.gains(standings, arms))
    high = pl.col(f"{kind}_high").fill_null(pl.max_horizontal(pl.max(f"{kind}_high", kind)) + 1)
    lines = arms.select("label", "colour", x=kind, low=f"{kind}_low", high=high, detail=details)
    x = alt.X("x:Q", title=f"{kind.capitalize()}, with its interval")
    return rows.intervals(lines, x.axis(format="~%" if kind == "lift" else _format(standings)))


def _history(standings: Standings) -> alt.LayerChart:
    curves = _curves(standings, "mean")
    # The first intervals are so wide that they would flatten the rest.
    later = pl.concat(curve.tail(-(len(curve) // 8) or len(curve)) for curve in curves.values())
    low, high = later.select(
        low=pl.min_horizontal("low", "y").min(), high=pl.max_horizontal("high", "y").max()
    ).row(0)
    within = pl.col("y", "low", "high").clip(low, high)
    curves = {label: curve.with_columns(within) for label, curve in curves.items()}
    y = alt.Y("y:Q", title=f"{standings.measure.capitalize()} so far")
    y = y.scale(zero=False, nice=False).axis(format=_format(standings))
    return lines_with_bands(curves, _moments(standings), y)


def _traffic(standings: Standings) -> alt.LayerChart:
    curves = {
        label: curve.with_columns(low=None, high=None)
        for label, curve in _curves(standings, "share").items()
    }
    y = alt.Y("y:Q", title="Share of the trials").scale(zero=True).axis(format="~%")
    return lines_with_bands(curves, _moments(standings), y)


def _curves(standings: Standings, name: str) -> dict[str, pl.DataFrame]:
    curves = standings.curves
    x = pl.col("time" if "time" in curves.columns else "trials")
    points = curves.select("low", "high", x=x.dt.epoch("ms") if _dated(standings) else x, y=name)
    drawn = standings.followed["label"]
    return {label: points.gather_every(len(drawn), at) for at, label in enumerate(drawn)}


def _moments(standings: Standings) -> alt.X:
    if _dated(standings):
        return alt.X("x:T", title="Time (UTC)").scale(type="utc")
    title = "Time" if "time" in standings.curves.columns else "Trials, in the order of the rows"
    return alt.X("x:Q", title=title).scale(zero=False, nice=False).axis(format=",~f")


def _dated(standings: Standings) -> bool:
    return standings.curves.schema.get("time", pl.Null).is_temporal()


def _format(standings: Standings) -> str:
    return "~%" if standings.rates else ",~f"
