"""Charts as still pictures, made with no browser and no network."""

import altair as alt
import vl_convert


def svg(chart: alt.TopLevelMixin) -> str:
    """The chart as an `<svg>` element, which holds no script and escapes all its text."""
    return vl_convert.vegalite_to_svg(chart.to_dict(validate=False), allowed_base_urls=[])


def image(chart: alt.TopLevelMixin, suffix: str) -> bytes:
    """The content of a .png, .pdf or .svg file of the chart."""
    return converted(svg(chart), suffix)


def converted(drawing: str, suffix: str) -> bytes:
    """`image`, of a chart that is drawn already."""
    if suffix == ".png":
        return vl_convert.svg_to_png(drawing, scale=2)
    if suffix == ".pdf":
        return vl_convert.svg_to_pdf(drawing)
    return drawing.encode()
