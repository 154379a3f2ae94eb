"""Saving a comparison's findings."""

import os
from typing import TYPE_CHECKING

from polyarm.errors import InputError, suggest
from polyarm.reports.comparison.findings import Findings
from polyarm.reports.saving import check_path, write

if TYPE_CHECKING:
    import altair as alt

TABLES = ("summary", "curves", "pulls", "totals")


def check_target(path: str | os.PathLike[str], table: str = "summary") -> None:
    """Refuse what `save` would refuse, so that a long run is not made in vain."""
    if table not in TABLES:
        raise InputError(f"There is no table {table!r}. {suggest(table, TABLES)}")
    check_path(path)


def save(findings: Findings, path: str | os.PathLike[str], table: str = "summary") -> None:
    """Write the report (.html), the overview (.png, .svg, .pdf) or a table (.csv, .parquet)."""
    check_target(path, table)

    # Only pictures wait for Altair's import.
    def page() -> str:
        from polyarm.reports.comparison.page import report

        return report(findings)

    def overview() -> "alt.TopLevelMixin":
        from polyarm.reports.comparison.charts import chart

        return chart(findings)

    write(path, lambda: getattr(findings, table), page, overview)
