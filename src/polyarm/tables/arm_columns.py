"""Which columns of a wide table are arms, when the user has not said."""

import re

import numpy as np
import polars as pl

from polyarm.errors import TableError
from polyarm.tables.table import Table
from polyarm.tables.totals import mentions_total, says_total

_ID = re.compile(r"(?i:(.*[\W_])?(id|uid|uuid|userid|index|date|timestamp))|.*[a-z]I[dD]")
# These often count rows, but might name an arm, as in "day" against "night".
_COUNTER = re.compile(
    r"(row|step|round|trial|run|obs|observation|sample|user|visitor|customer|subject|patient"
    r"|session|time|hour|day|week|month|year|period)s?([ _]?(number|num|no|nr)\.?)?"
    r"|no\.?|nr\.?|#|unnamed:? \d+",
    re.IGNORECASE,
)
_NAME_THEM = "Name the columns that are arms with columns= (--columns)."


def numeric_columns(table: Table, group: str | None) -> tuple[pl.DataFrame, list[str]]:
    """The columns that hold numbers and do not plainly label rows, and notes on the rest."""
    grouping = table.column(group).name if group else None
    kept, notes = [], []
    for name in table.columns:
        if name == grouping:
            continue
        if _ID.fullmatch(name):
            notes.append(f"Skipped the column {name!r}: an id or a date, not an arm.")
        elif not table.holds_numbers(name):
            notes.append(f"Skipped the column {name!r}: it holds no numbers.")
        elif not _COUNTER.fullmatch(name):
            kept.append(name)
        elif _numbers_rows(table, name, group):
            notes.append(f"Skipped the column {name!r}: it numbers the rows.")
        else:
            raise _doubt(table, name, "may label the rows")
    if not kept:
        raise TableError(f"{table.name} has no column of numbers to take as an arm. {_NAME_THEM}")
    try:
        return table.numbers_together(kept), notes
    except TableError as error:
        raise TableError(
            f"{error} If that column is not an arm, use columns= (--columns)."
        ) from None


def query_counters(table: Table, values: pl.DataFrame) -> list[str]:
    """Refuse a column whose values look like ids. If it is too short to tell, note it."""
    notes = []
    filled = dict(zip(values.columns, (c[~np.isnan(c)] for c in _by_column(values)), strict=True))
    amounts = {name: cells for name, cells in filled.items() if ((cells != 0) & (cells != 1)).any()}
    for name, cells in amounts.items():
        if len(cells) < 3 or (cells % 1).any():
            continue
        steps = np.diff(cells)
        counting = (steps == 1).all()
        if (counting and len(cells) >= 5) or ((steps > 0).all() and len(cells) >= 8):
            raise _doubt(table, name, "rises from row to row, like an id or a date")
        among_binary = len(amounts) == 1 < values.width
        if among_binary and len(np.unique(cells)) == len(cells) >= 5:
            raise _doubt(table, name, "never repeats a value, like an id")
        if counting:
            notes.append(f"Kept the column {name!r} as an arm, though it may number rows.")
    return notes


def without_total_columns(table: Table, values: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The columns less one that adds up the others. A "Total" that does not is refused."""
    names = pl.Series(values.columns)
    cells = np.nan_to_num(_by_column(values))
    half = values.sum_horizontal().to_numpy() / 2
    # With one other column, or a handful of rows, a sum is as likely to be a coincidence.
    telling = len(values) >= 5 and cells.any(axis=1).sum() > 2
    notes = []
    for name, column, labelled in zip(names, cells, mentions_total(names), strict=True):
        if (labelled or telling) and np.allclose(column, half, rtol=1e-6, atol=0):
            values = values.drop(name)
            notes.append(f"Skipped the column {name!r}: the total of the other columns.")
            break
    for name in names.filter(says_total(names)):
        if name in values.columns:
            raise _doubt(table, name, "may summarise the others")
    return values, notes


def _by_column(values: pl.DataFrame) -> np.ndarray:
    """With NaN for a blank. There may be thousands of columns, and NumPy's calls cost less."""
    return values.to_numpy(order="fortran").T


def _numbers_rows(table: Table, name: str, group: str | None) -> bool:
    """Whether a column holds whole numbers that rise within each group."""
    rows = table.column(name).cast(pl.Float64, strict=False).to_frame("number")
    rows = rows.with_columns(group=table.text(group) if group else 0).drop_nulls()
    number = pl.col("number")
    rising = (number.diff().over("group") > 0).all() & (number == number.floor()).all()
    return bool(rows.select(rising).item())


def _doubt(table: Table, name: str, why: str) -> TableError:
    return TableError(f"{table.name}: the column {name!r} {why}. {_NAME_THEM}")
