"""From a source to a `Table`: find the header, and clear away what is not a row of data."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl
import polars.selectors as cs

from polyarm.errors import PolyarmError, TableError
from polyarm.tables import limits
from polyarm.tables.cells import quote, trim, trimmed
from polyarm.tables.grid import ROW, SURPLUS
from polyarm.tables.header import Header, find_column, find_header
from polyarm.tables.numerals import DecimalMark, is_numeral
from polyarm.tables.sources import Source, open_grids, source_name
from polyarm.tables.table import Table

_FOOTNOTE_ROWS = 30
_READER_ERRORS = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    KeyError,  # a part that a workbook lacks
    OSError,
    RuntimeError,  # an encrypted zip
)


def read_table(
    source: Source,
    names: Sequence[str] = (),
    *,
    every_column: bool = False,
    empty_rows: bool = False,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> Table:
    """Read the table whose header holds `names`, from a file or a data frame.

    The result has those columns and the first one, where rows are labelled. With
    `every_column`, or with no names, it has all that are named or filled; one with no name is
    called "unnamed 3" after its position. `empty_rows` keeps the rows with nothing in them.

    >>> table = read_table(pl.DataFrame({"Price ": ["1 200,50 €", "n/a"]}), ["price"])
    >>> table.numbers("price").to_list()
    [1200.5, None]
    """
    if decimal not in (None, ".", ","):
        raise TableError(f'decimal (--decimal) must be "." or ",", not {decimal!r}.')
    if unusable := [given for given in names if not (isinstance(given, str) and given.strip())]:
        raise TableError(f"A column is given by its name as text, not as {unusable[0]!r}.")
    name = source_name(source)
    try:
        grids, notes = open_grids(source, sheet)
        header = find_header(name, grids, names)
        columns = _choose_columns(name, header, names, every_column or not names)
        limits.check_limit(name, header.grid.height * len(columns), limits.CELLS, "cells")
        body = header.grid.below(header.index, list(columns))
    except PolyarmError:
        raise
    except _READER_ERRORS as error:
        cause = str(error).partition("\n")[0]
        raise TableError(f"{name} is damaged, or is not a table ({cause}).") from None

    cells = body.drop(ROW, SURPLUS, strict=False)
    cells = cells.with_columns(*map(trimmed, cells.select(cs.string())), cs.float().fill_nan(None))
    # Polars would take a name such as ^a.*$ for a pattern. Spaces do not count in a name.
    cells.columns = [f"{c} " if c[0] + c[-1] == "^$" else c for c in columns.values()]
    titles = header.names
    vacant = [c.name for at, c in zip(columns, cells, strict=True) if not (titles[at] or c.count())]
    table = Table(name, cells.drop(vacant), body[ROW], tuple(notes), decimal, header.grid.dialect)

    if any(cell.strip() for row in header.grid.top[: header.index] for cell in row):
        table = table.noting(f"Skipped what stands above the header in row {header.index + 1}.")
    table = _without_footnotes(_without_repeated_header(table))
    if SURPLUS in body.columns:
        _refuse_surplus(table, body)
    empty = _is_empty(table)
    if empty.all():
        raise TableError(f"{name} has a header but no rows of data under it.")
    return table if empty_rows else table.without(empty)


def _choose_columns(
    name: str, header: Header, wanted: Sequence[str], every_column: bool
) -> dict[int, str]:
    """The positions to load, each with its name."""
    titles = [title or f"unnamed {at + 1}" for at, title in enumerate(header.names)]
    positions = [find_column(name, titles, column) for column in wanted]
    for at, uses in Counter(positions).items():
        if uses > 1:
            raise TableError(f"{name}: the column {titles[at]!r} is given twice.")
    if every_column:
        for title, uses in Counter(titles).items():
            if uses > 1:
                find_column(name, titles, title)  # refuses, and says which two
        return dict(enumerate(titles))
    first = next(at for at, title in enumerate(header.names) if title)
    return {at: titles[at] for at in sorted({first, *positions})}


def _is_empty(table: Table) -> pl.Series:
    return table.cells.select(pl.all_horizontal(pl.all().is_null())).to_series()


def _without_repeated_header(table: Table) -> Table:
    repeated = pl.repeat(True, len(table), eager=True)
    for column in table.cells:
        if column.dtype != pl.String or not repeated.any():
            return table
        if not column.name.startswith("unnamed "):
            repeated &= column.eq_missing(column.name)
    return table.without(repeated, "the header again")


def _without_footnotes(table: Table) -> Table:
    """Drop the last rows while they hold no number and no value that their column has above.

    Such a row must also be a single cell, or be set apart by an empty row.
    """
    if table.cells.width < 2 or any(dtype != pl.String for dtype in table.cells.dtypes):
        return table
    empty = _is_empty(table)
    start = len(table)
    for at in reversed(range(max(1, len(table) - _FOOTNOTE_ROWS), len(table))):
        row = {column: cell for column, cell in table.cells.row(at, named=True).items() if cell}
        if is_numeral(pl.Series(list(row.values()), dtype=pl.String)).any():
            break
        if any((table.cells[column].head(at) == cell).any() for column, cell in row.items()):
            break
        if not row or (len(row) == 1 and start == at + 1):
            start = at
    below = pl.int_range(len(table), eager=True) >= start
    if not (written := below & ~empty).any():
        return table
    first = next(cell for cell in table.cells.row(written.arg_true()[0]) if cell)
    note = f"Skipped {table.where(written)}: text under the table, {quote(first)}."
    return table.without(below).noting(note)


def _refuse_surplus(table: Table, body: pl.DataFrame) -> None:
    long = body.select(ROW, SURPLUS).drop_nulls().with_columns(trim(pl.col(SURPLUS))).drop_nulls()
    if len(long) and len(long := long.filter(pl.col(ROW).is_in(table.rows.implode()))):
        row, field = long.row(0)
        raise TableError(
            f"{table.name}, row {row}: has more fields than the header, and {quote(field)} is "
            "left over. Put quotes round any cell that holds the separator."
        )
