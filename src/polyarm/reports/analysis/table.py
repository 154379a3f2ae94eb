"""The arms as a ranked table of text, for a terminal, a notebook and the page."""

from collections.abc import Callable

import polars as pl

from polyarm.reports.analysis.standings import Standings
from polyarm.reports.text import decimals_for, number
from polyarm.reports.view import Columns, TextTable, View

MOST_ROWS = 30


def view(standings: Standings) -> View:
    cells = _columns(standings)
    table = TextTable(cells, has_winner="best" in cells["Verdict"])
    return View(standings.name, _settings(standings), [table], standings.verdict, standings.notes)


def _settings(standings: Standings) -> dict[str, str]:
    arms = len(standings.summary)
    return {
        "trials": f"{standings.summary['count'].sum():,}",
        "arms": f"{arms:,}" + (f" (the best {MOST_ROWS} are shown)" if arms > MOST_ROWS else ""),
        "confidence": f"{standings.level}, at every look",
        "better": "lower" if standings.minimize else "higher",
    } | ({"weights": "1/probability"} if standings.weighted else {})


def _columns(standings: Standings) -> Columns:
    rows = standings.leaders(MOST_ROWS)
    written = mean_format(standings, rows)
    table = {
        "#": [str(rank) for rank in rows["rank"]],
        "Arm": rows["label"].to_list(),
        "Trials": [f"{count:,}" for count in rows["count"]],
        standings.measure.capitalize(): [written(mean) for mean in rows["mean"]],
        "Interval": [_span(written, *ends) for ends in rows.select("low", "high").iter_rows()],
    }
    if standings.control is not None:
        table[gain_kind(rows).capitalize()] = gains(standings, rows)
    return table | {"Verdict": rows["verdict"].to_list()}


def mean_format(standings: Standings, rows: pl.DataFrame) -> Callable[[float | None], str]:
    factor, unit = (100, "%") if standings.rates else (1, "")
    # Three digits of a rate are plenty, but the rewards' own units may have an offset.
    decimals = decimals_for(rows["mean"].drop_nulls() * factor * (10 if standings.rates else 1))
    return lambda mean: "-" if mean is None else number(mean * factor, decimals) + unit


def gain_kind(rows: pl.DataFrame) -> str:
    """Lift, unless the control's mean is 0 or a mean may be negative: no ratio helps then."""
    return "difference" if (rows["low"] < 0).any() or not rows["lift"].count() else "lift"


def gains(standings: Standings, rows: pl.DataFrame) -> list[str]:
    """Each arm's gain over the control, with its interval."""
    kind = gain_kind(rows)
    written = _percentage if kind == "lift" else mean_format(standings, rows)
    cells = []
    for arm, gain, low, high in rows.select("position", kind, f"{kind}_low", f"{kind}_high").rows():
        span = "" if low is None else f" ({_span(written, low, high)})"
        cells.append("control" if arm == standings.control else written(gain) + span)
    return cells


def _percentage(share: float | None) -> str:
    return "-" if share is None else f"{share:+z,.1%}"


def _span(written: Callable[[float | None], str], low: float | None, high: float | None) -> str:
    if low is None:
        return "-"
    return f"{written(low)} or more" if high is None else f"{written(low)} to {written(high)}"
