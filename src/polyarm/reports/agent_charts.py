"""Charts of a live agent: its belief over arms that have positions, or where it picks points."""

import altair as alt
import numpy as np
import polars as pl

from polyarm.reports import theme
from polyarm.reports.text import printable
from polyarm.specs.actions import Box

FEATURE = "feature."
PARTS = 50  # of a side of the box


def belief_chart(policy: str, belief: pl.DataFrame) -> alt.TopLevelMixin:
    """A curve over one feature, a map over the first two, or else a curve over the arms' order."""
    names = [name for name in belief.columns if name.startswith(FEATURE)]
    names = [name for name in names if belief[name].n_unique() > 1][:2]
    titles = [_axis_title(name.removeprefix(FEATURE)) for name in names] or ["Arm, from 0"]
    places = [belief[name] for name in names] or [pl.int_range(len(belief), eager=True)]
    rows = belief.select("rewards", "average", "mean", "low", "high")
    rows = rows.with_columns(**dict(zip("xy", places, strict=False)))
    scale = alt.Scale(zero=False, nice=False, padding=8)
    base = alt.Chart(alt.InlineData(rows.to_dicts())).encode(
        x=alt.X("x:Q", title=theme.wrapped(titles[0]), scale=scale)
    )
    tried = base.transform_filter("datum.rewards > 0").encode(
        size=alt.Size("rewards:Q", legend=None, scale=alt.Scale(type="sqrt", range=[10, 220]))
    )
    if len(places) == 1:
        y = alt.Y("mean:Q", title="Mean reward", scale=alt.Scale(zero=False))
        layers = [
            base.mark_area(color=theme.colour(0), opacity=0.2).encode(y="low:Q", y2="high:Q"),
            base.mark_line(color=theme.colour(0)).encode(y=y),
            tried.mark_circle(color=theme.colour(5), opacity=0.6).encode(y="average:Q"),
        ]
        reading = "The band is 95%. A dot is an arm's average, sized by its rewards."
    else:
        y = alt.Y("y:Q", title=theme.wrapped(titles[1]), scale=scale)
        legend = alt.Legend(title="Mean reward", direction="horizontal")
        shade = alt.Color("mean:Q", scale=alt.Scale(scheme="blues"), legend=legend)
        area = min(theme.WIDTH * theme.HEIGHT / len(rows), 400)
        layers = [
            base.mark_square(size=area, opacity=1).encode(y=y, color=shade),
            tried.mark_point(color=theme.colour(5)).encode(y=y),
        ]
        reading = "A ring is an arm that was tried, sized by its rewards."
    return _finished(layers, f"What {policy} believes", reading)


def _axis_title(feature: str) -> str:
    """The features of a list are named by their places in it."""
    return f"Feature {feature}" if feature.isdigit() else printable(feature)


def points_chart(policy: str, box: Box, points: np.ndarray) -> alt.TopLevelMixin:
    """How a sample of points is spread along each side of the box."""
    rows = []
    for side, (low, high) in enumerate(zip(box.low, box.high, strict=True)):
        counts, edges = np.histogram(points[:, side], PARTS, (low, high))
        edges = np.linspace(0, 1, PARTS + 1) if len(box.low) > 1 else edges
        shares = np.append(counts, counts[-1]) / len(points)
        rows += [
            {"side": f"Side {side + 1}", "x": x, "share": share}
            for x, share in zip(edges.tolist(), shares.tolist(), strict=True)
        ]
    several = len(box.low) > 1
    chart = alt.Chart(alt.InlineData(rows)).encode(
        x=alt.X(
            "x:Q",
            title="Share of the way along the side" if several else "Point",
            scale=alt.Scale(zero=False, nice=False),
        ),
        y=alt.Y("share:Q", title="Share of choices", axis=alt.Axis(format="%")),
    )
    if several:
        chart = chart.mark_line(interpolate="step-after").encode(alt.Color("side:N", title=None))
    else:
        chart = chart.mark_area(interpolate="step-after", color=theme.colour(0))
    reading = f"{len(points):,} draws of its next choice, in {PARTS} equal parts."
    return _finished([chart], f"Where {policy} chooses", reading)


def _finished(layers: list[alt.Chart], title: str, reading: str) -> alt.TopLevelMixin:
    heading = alt.Title(theme.wrapped(printable(title)), subtitle=reading)
    chart = alt.LayerChart(layer=layers, width=theme.WIDTH, height=theme.HEIGHT, title=heading)
    return theme.styled(chart)
