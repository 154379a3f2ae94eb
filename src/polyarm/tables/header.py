"""Finding the header: which grid holds the table, and which row names its columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from polyarm.errors import TableError, suggest
from polyarm.tables import limits
from polyarm.tables.cells import PADDING, fold
from polyarm.tables.grid import Grid
from polyarm.tables.numerals import is_missing, is_numeral

_TELLING_COLUMNS = 200  # enough to tell a row of names from a row of numbers


@dataclass(frozen=True)
class Header:
    """A row of a grid, taken as the names of its columns."""

    grid: Grid
    index: int

    @property
    def names(self) -> list[str]:
        return [cell.strip(PADDING) for cell in self.grid.top[self.index]]


def find_header(name: str, grids: list[Grid], wanted: Sequence[str]) -> Header:
    """The row that holds the wanted names or, with none given, the one above the numbers."""
    rows = [Header(grid, index) for grid in grids for index in range(len(grid.top))]
    widest = max((len(row.grid.top[row.index]) for row in rows), default=0)
    limits.check_limit(name, widest, limits.COLUMNS, "columns")
    if not any(any(row.names) for row in rows):
        raise TableError(f"{name} is empty.")

    found = [_holding(grid, wanted) if wanted else _above_numbers(grid) for grid in grids]
    fits = [fit for fit in found if fit]
    if not fits:
        raise _missing_column(name, rows, wanted) if wanted else _no_header(name)
    if len(sheets := [repr(header.grid.sheet) for _, header in fits if header.grid.sheet]) > 1:
        raise TableError(
            f"{name} has such a table on the sheets {' and '.join(sheets)}. "
            "Choose one with sheet= (--sheet)."
        )
    return max(fits, key=lambda fit: fit[0])[1]


def find_column(name: str, columns: Sequence[str], wanted: str) -> int:
    """The position of the column called `wanted`. An exact match beats a loose one."""
    matches = [at for at, column in enumerate(columns) if column == wanted]
    matches = matches or [at for at, column in enumerate(columns) if fold(column) == fold(wanted)]
    if not matches:
        raise TableError(f"{name} has no column {wanted!r}. {suggest(wanted, columns)}")
    if len(matches) > 1:
        raise TableError(
            f"{name}: columns {matches[0] + 1} and {matches[1] + 1} are both called "
            f"{wanted!r}. Rename or delete one."
        )
    return matches[0]


def _holding(grid: Grid, wanted: Sequence[str]) -> tuple[float, Header] | None:
    """The first row with every wanted name, and its width: the right separator gives most."""
    folded = set(map(fold, wanted))
    for index in range(len(grid.top)):
        header = Header(grid, index)
        if folded <= set(map(fold, header.names)):
            return len(header.names), header
    return None


def _above_numbers(grid: Grid) -> tuple[float, Header] | None:
    """The wordiest row above the first full row of numbers, and the numbers' share below."""
    if grid.has_schema:
        return 1, Header(grid, 0)
    rows = [[cell.strip(PADDING) for cell in row[:_TELLING_COLUMNS]] for row in grid.top]
    cells = pl.Series(list({cell for row in rows for cell in row if cell}), dtype=pl.String)
    numerals = set(cells.filter(is_numeral(cells)))
    words = set(cells.filter(~is_missing(cells))) - numerals
    numbers = [sum(cell in numerals for cell in row) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]

    start = numbers.index(max(numbers)) if any(numbers) else len(rows)
    titles = [at for at in range(start) if filled[at] > 1 and words.intersection(rows[at])]
    if not titles or (grid.sheet and not any(numbers)):  # a sheet of remarks is no rival
        return None
    # Of equals, take the first in the block of rows that touches the numbers.
    gaps = [at for at in range(titles[-1]) if not filled[at]]
    block = gaps[-1] if gaps else -1
    index = max(titles, key=lambda at: (len(words.intersection(rows[at])), at > block, -at))
    share = sum(numbers[index + 1 :]) / max(1, sum(filled[index + 1 :]))
    return share, Header(grid, index)


def _missing_column(name: str, rows: list[Header], wanted: Sequence[str]) -> TableError:
    folded = set(map(fold, wanted))

    def likeness(row: Header) -> tuple[int, int]:
        names = [cell for cell in row.names if cell]
        return len(folded & set(map(fold, names))), sum(any(map(str.isalpha, n)) for n in names)

    names = [cell for cell in max(rows, key=likeness).names if cell]
    present = set(map(fold, names))
    absent = next(column for column in wanted if fold(column) not in present)
    return TableError(f"{name} has no column {absent!r}. {suggest(absent, names)}")


def _no_header(name: str) -> TableError:
    return TableError(
        f"{name} has no row that names two or more columns above rows of numbers. Add a header "
        "or, if the names are themselves numbers, give them with columns= (--columns)."
    )
