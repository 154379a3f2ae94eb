"""A chart of lines with bands, one for each series."""

from collections.abc import Collection, Mapping, Sequence

import altair as alt
import polars as pl

from polyarm.reports import theme

_COLUMNS = ("x", "y", "low", "high")


def lines_with_bands(
    series: Mapping[str, pl.DataFrame],
    x: alt.X,
    y: alt.Y,
    yardstick: bool = False,
    positions: Sequence[int] = (),
    dotted: Collection[str] = (),
) -> alt.LayerChart:
    """Draw tables of `x`, `y`, `low` and `high`, coloured by their order and named in a legend.

    `x` and `y` encode the fields of those names, and bring the titles, scales and axes.

    Args:
        yardstick: The last series is one to measure the others by, and is grey and dashed.
        positions: Each series' place in the order of colours, where other charts have other series.
        dotted: The series that have a dot at each point.
    """
    labels = ["\n".join(theme.wrapped(name, theme.LINE_LETTERS - 4)) for name in series]
    # A record a series, unpacked when drawn: small, and under Altair's limit on rows. Altair
    # copies every list at each step of building a chart, but leaves tuples alone.
    records = [
        {"series": label, "position": position, **{c: tuple(points[c].to_list()) for c in _COLUMNS}}
        for position, (label, points) in enumerate(zip(labels, series.values(), strict=True))
    ]
    styles = [(theme.colour(i), theme.dash(i)) for i in positions or range(len(labels) - yardstick)]
    styles += [theme.YARDSTICK] * yardstick
    colours, dashes = (alt.Scale(domain=labels, range=part) for part in zip(*styles, strict=True))
    legend = alt.Legend(title=None, labelExpr=r"split(datum.label, '\n')")

    base = alt.Chart().encode(x, alt.Color("series:N", scale=colours, legend=legend))
    interval = base.encode(alt.Y("low:Q"), alt.Y2("high:Q"))
    if all(len(points) == 1 for points in series.values()):  # no line to draw: dots side by side
        aside = alt.ExprRef(f"12 * (datum.position - {(len(labels) - 1) / 2})")
        dots = base.mark_circle(size=70, opacity=1, xOffset=aside)
        layers = [dots.encode(y), interval.mark_rule(strokeWidth=2, xOffset=aside)]
    else:
        line = base.mark_line(strokeWidth=1.75, strokeJoin="round")
        layers = [
            interval.mark_area(fillOpacity=min(0.18, 0.8 / len(labels))),
            line.encode(y, alt.StrokeDash("series:N", scale=dashes, legend=legend)),
        ]
        if marked := [at for at, name in enumerate(series) if name in dotted]:
            dots = base.transform_filter(alt.FieldOneOfPredicate("position", marked))
            layers.append(dots.mark_circle(size=30, opacity=1).encode(y))
    return alt.LayerChart(
        data={"values": records}, layer=layers, width=theme.WIDTH, height=theme.HEIGHT
    ).transform_flatten(list(_COLUMNS))
