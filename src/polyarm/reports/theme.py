"""How every chart looks. The style is set on each chart, so Altair's own theme is left alone."""

import re
import textwrap
from collections.abc import Iterable

import altair as alt

from polyarm.reports.text import printable

# A panel is small enough to be read on a phone, and two fit across a page or a notebook.
WIDTH = 400
HEIGHT = 240
LINE_HEIGHT = 16
LINE_LETTERS = 62
TITLE_LETTERS = 50

INK = "#1f2933"
MUTED = "#56616d"
FAINT = "#e9ecef"

# Okabe and Ito's colours for the colour-blind, less the yellow, which is lost on white.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333")
_DASHES = ([1, 0], [7, 3], [2, 2], [9, 3, 2, 3])
YARDSTICK = MUTED, [2, 3]


def colour(position: int) -> str:
    """The colour of the series at this position."""
    return _COLOURS[position % len(_COLOURS)]


def dash(position: int) -> list[int]:
    """Solid until the colours run out, then a new pattern for each round of them."""
    return _DASHES[position // len(_COLOURS) % len(_DASHES)]


def from_zero(values: Iterable[float]) -> alt.Scale:
    """A scale that includes zero, and has some length even if every value is zero."""
    return alt.Scale(zero=True) if any(values) else alt.Scale(domain=[0, 1])


def wrapped(text: str, letters: int = LINE_LETTERS) -> list[str]:
    """Printable text as the lines of a label, with nothing cut off."""
    # A notebook gets the chart inside a <script>, which "</" or "<!" could end. A space of no
    # width keeps them apart.
    return [re.sub("<(?=[/!])", "<\u200b", line) for line in textwrap.wrap(text, letters) or [""]]


def page_title(name: str, *sentences: str) -> alt.Title:
    """The title over several panels, with each sentence starting a line beneath it."""
    subtitle = [line for sentence in sentences for line in wrapped(sentence, 140)]
    return alt.Title(
        wrapped(printable(name), 85), subtitle=subtitle, fontSize=20, frame="bounds", offset=24
    )


def styled(chart: alt.LayerChart | alt.HConcatChart | alt.VConcatChart) -> alt.TopLevelMixin:
    """Give a finished chart the house style. It can then no longer be put inside another."""
    chart["config"] = {
        "font": "Helvetica, Arial, Liberation Sans, sans-serif",
        "background": "white",
        "padding": 8,
        "view": {"stroke": None},
        "mark": {"aria": False},  # or each of thousands of marks is described to a screen reader
        "text": {"color": INK, "fontSize": 13, "lineHeight": LINE_HEIGHT},
        "title": {
            "anchor": "start",
            "color": INK,
            "fontSize": 15,
            "frame": "group",
            "offset": 12,
            "subtitleColor": MUTED,
            "subtitleFontSize": 13,
            "subtitlePadding": 6,
        },
        "axis": {
            "domainColor": MUTED,
            "gridColor": FAINT,
            "labelColor": MUTED,
            "labelFontSize": 12,
            "labelLimit": 0,
            "labelSeparation": 8,
            "tickColor": MUTED,
            "tickCount": 5,
            "titleColor": INK,
            "titleFontSize": 13,
            "titleFontWeight": "normal",
            "titlePadding": 8,
        },
        "axisX": {"grid": False},
        "axisY": {"domain": False, "ticks": False, "labelPadding": 6},
        "legend": {
            "direction": "vertical",
            "labelColor": INK,
            "labelFontSize": 13,
            "labelLimit": 0,
            "orient": "bottom",
            "rowPadding": 0,
            "symbolLimit": 0,
            "symbolSize": 400,
            "symbolStrokeWidth": 2.5,
            "symbolType": "stroke",
        },
    }
    return chart
