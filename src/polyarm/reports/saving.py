"""Saving a result in the format that a file's suffix names."""

import os
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
import polars.selectors as cs

from polyarm.errors import InputError, suggest
from polyarm.files import check_writable, replacing
from polyarm.reports.text import FORMULA

if TYPE_CHECKING:
    import altair as alt

SUFFIXES = (".html", ".png", ".svg", ".pdf", ".csv", ".parquet")


def check_path(path: str | os.PathLike[str]) -> None:
    """Refuse what `write` would refuse."""
    check_writable(path)
    if (suffix := Path(path).suffix).lower() not in SUFFIXES:
        raise InputError(
            f"Cannot tell a format from the suffix of {path}. {suggest(suffix, SUFFIXES)}"
        )


def write(
    path: str | os.PathLike[str],
    table: Callable[[], pl.DataFrame],
    page: Callable[[], str],
    chart: Callable[[], "alt.TopLevelMixin"],
) -> None:
    """Write the page (.html), the chart (.png, .svg, .pdf) or the table (.csv, .parquet)."""
    check_path(path)
    suffix = Path(path).suffix.lower()
    if suffix in (".csv", ".parquet"):
        write_table(path, table())
        return
    if suffix == ".html":
        content = page().encode()
    else:
        from polyarm.reports.images import image  # only pictures wait for Altair's import

        content = image(chart(), suffix)
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_table(path: str | os.PathLike[str], table: pl.DataFrame) -> None:
    """As Parquet if the suffix says so, and otherwise as CSV."""
    buffer = BytesIO()
    if Path(path).suffix.lower() == ".parquet":
        table.write_parquet(buffer)
    else:
        without_formulas(table).write_csv(buffer)
    with replacing(path) as draft:
        draft.write_bytes(buffer.getvalue())


def without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run."""
    text = cs.string(include_categorical=True) | cs.enum()
    return table.with_columns(text.cast(pl.String).str.replace(FORMULA.pattern, "'$1"))
