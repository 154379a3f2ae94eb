"""The estimates as tables of text, for a terminal, a notebook and the page."""

import polars as pl

from polyarm.reports.evaluation.appraisal import Appraisal
from polyarm.reports.view import Columns, TextTable, View

_ESTIMATORS = {"ips": "IPS", "snips": "SNIPS", "direct": "direct", "dr": "DR", "replay": "replay"}


def view(appraisal: Appraisal) -> View:
    table = by_estimator(appraisal, with_support=True)
    return View(appraisal.name, _settings(appraisal), [table], appraisal.verdict, appraisal.notes)


def _settings(appraisal: Appraisal) -> dict[str, str]:
    return {
        "rows": f"{appraisal.rows:,}",
        **({"arms": f"{appraisal.arms:,}"} if appraisal.arms else {}),  # a log of points has none
        f"logged {appraisal.outcome}": appraisal.written(appraisal.logged[0]),
    }


def ranking(appraisal: Appraisal) -> TextTable:
    rows = appraisal.ranked
    columns = {
        "#": ["-" if value is None else str(at) for at, value in enumerate(rows["value"], 1)],
        "Policy": rows["label"].to_list(),
        **_estimates(appraisal, rows),
        **_support(rows),
    }
    return TextTable(columns, has_winner=rows["value"][0] is not None)


def by_estimator(appraisal: Appraisal, *, with_support: bool) -> TextTable:
    """A row for each estimator of each policy. A policy is named in its first."""
    first = pl.col("position").is_first_distinct()
    rows = appraisal.summary.filter(first | pl.col("value").is_not_null())
    leads = rows.select(first).to_series()

    def once(cells: list[str]) -> list[str]:
        return [cell * lead for cell, lead in zip(cells, leads, strict=True)]

    named = rows.select("estimator", "value").rows()
    columns = {
        "Policy": once(rows["label"].to_list()),
        "Estimator": ["" if value is None else _ESTIMATORS[name] for name, value in named],
        **_estimates(appraisal, rows),
    }
    if with_support:
        columns |= {heading: once(cells) for heading, cells in _support(rows).items()}
    return TextTable(columns)


def _estimates(appraisal: Appraisal, rows: pl.DataFrame) -> Columns:
    values = ["cannot tell" if x is None else appraisal.written(x) for x in rows["value"]]
    spans = [appraisal.span(*ends) for ends in rows.select("low", "high").rows()]
    return {f"Mean {appraisal.outcome}": values, "95% interval": spans}


def _support(rows: pl.DataFrame) -> Columns:
    return {
        "Effective rows": [f"{size:,.0f}" for size in rows["effective_size"]],
        "Overlap": [f"{share:.0%}" for share in rows["overlap"]],
    }
