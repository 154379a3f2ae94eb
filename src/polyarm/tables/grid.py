"""What every format is read into: rows of cells, with the header not yet found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from polyarm.tables.numerals import Dialect

TOP_ROWS = 200
ROW = "row"
SURPLUS = "surplus"


@dataclass(frozen=True)
class Grid:
    """One way to see a source: a sheet of a workbook, or text split at one separator."""

    top: list[list[str]]
    """The first rows, among which the header is sought."""

    height: int
    """At most how many rows there are."""

    below: Callable[[int, Sequence[int]], pl.DataFrame]
    """Given the header's index in `top` and some column positions, the cells under it.

    Columns are named by position. `ROW` is each row's number as the user sees it, and
    `SURPLUS`, where a format allows it, is a field past the end of the header.
    """

    dialect: Dialect = Dialect.PLAIN
    sheet: str | None = None
    has_schema: bool = False
    """Whether the format itself names the columns, so that `top` is the header alone."""
