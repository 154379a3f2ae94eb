"""A user's table, which gives its columns as text or numbers and says where a fault lies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from polyarm.errors import TableError
from polyarm.tables import numerals
from polyarm.tables.cells import as_text, quote
from polyarm.tables.header import find_column
from polyarm.tables.recurring import factorised


@dataclass(frozen=True)
class Table:
    """The rows under a header. Letter case and spaces do not matter in a column's name."""

    name: str
    cells: pl.DataFrame
    """Trimmed text, or the source's own types. An empty cell is null."""
    rows: pl.Series
    """Each row's number as the user sees it."""
    notes: tuple[str, ...] = ()
    decimal: numerals.DecimalMark | None = None
    dialect: numerals.Dialect = numerals.Dialect.PLAIN

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> list[str]:
        """The names as the header spells them, from left to right."""
        return self.cells.columns

    def column(self, name: str) -> pl.Series:
        """A column as it is stored, under the header's spelling of its name."""
        found: pl.Series | None = self.cells.get_column(name, default=None)
        if found is None:
            found = self.cells.to_series(find_column(self.name, self.columns, name))
        return found

    def text(self, name: str) -> pl.Series:
        """A column as text, with null for an empty cell. `007` and `NA` stay as they are."""
        cells = self.column(name)
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise TableError(
                f"{self.name}, column {cells.name!r}: holds {cells.dtype}, not text or numbers."
            )
        return as_text(cells)

    def labels(self, name: str) -> pl.Series:
        """`text` as an Enum, whose categories are in order of first appearance."""
        if name not in self._labels:
            cells = self.column(name)
            exact = cells.dtype == pl.String or cells.dtype.is_integer()
            values, positions = factorised(cells if exact else self.text(name))
            texts = as_text(values)
            kind = pl.Enum(texts.drop_nulls().unique(maintain_order=True))
            self._labels[name] = texts.cast(kind).gather(positions)
        return self._labels[name]

    @cached_property
    def _labels(self) -> dict[str, pl.Series]:
        return {}

    def numbers(self, name: str, *, whole: bool = False) -> pl.Series:
        """A column as finite floats, with null for a blank. `whole` refuses fractions."""
        return self.numbers_together([name], whole=whole).to_series()

    def numbers_together(self, names: Sequence[str], *, whole: bool = False) -> pl.DataFrame:
        """Columns of one kind of quantity, which share a decimal mark and a unit."""
        columns = [self.column(name) for name in names]
        values = {c.name: c.cast(pl.Float64) for c in columns if _is_numeric(c)}
        for name, stored in values.items():
            self.refuse(stored.is_infinite(), name, "is not a number.")
        written = [
            c if c.dtype == pl.String else self.text(c.name) for c in columns if not _is_numeric(c)
        ]
        if written:
            values |= self._parse(written, whole)
        for name, parsed in values.items() if whole else ():
            self.refuse(parsed != parsed.floor(), name, "is not a whole number.")
        return pl.DataFrame({column.name: values[column.name] for column in columns})

    def holds_numbers(self, name: str) -> bool:
        """Whether any of a column's values looks like a number."""
        cells = self.column(name)
        if cells.dtype != pl.String:
            return _is_numeric(cells)
        starts_so = cells.head(100).cast(pl.Float64, strict=False).count()
        return bool(starts_so) or numerals.is_numeral(cells.unique()).any()

    def refuse(self, wrong: pl.Series, name: str, reason: str) -> None:
        """Raise `TableError` at the first wrong row, with its number, the column and the cell."""
        if wrong.any():
            raise self._fault(wrong.arg_true()[0], name, reason)

    def without(self, unwanted: pl.Series, what: str | None = None) -> Self:
        """The table less some rows, with a note that calls them `what`, if that is given."""
        if not unwanted.any():
            return self
        keep = ~unwanted.fill_null(False)
        rest = replace(self, cells=self.cells.filter(keep), rows=self.rows.filter(keep))
        return rest.noting(f"Skipped {self.where(unwanted)}: {what}.") if what else rest

    def reordered(self, order: pl.Series) -> Self:
        """The rows at these positions, each with its number as before."""
        return replace(self, cells=self.cells[order], rows=self.rows.gather(order))

    def noting(self, *notes: str) -> Self:
        """The table with more notes for the user."""
        return replace(self, notes=self.notes + notes)

    def where(self, chosen: pl.Series) -> str:
        """Some rows as a message names them: "row 6", or "5 rows (2, 3, 8, …)"."""
        rows = self.rows.filter(chosen)
        if len(rows) == 1:
            return f"row {rows[0]}"
        first = ", ".join(map(str, rows.head(3)))
        return f"{len(rows):,} rows ({first}{', …' if len(rows) > 3 else ''})"

    def _parse(self, columns: list[pl.Series], whole: bool) -> dict[str, pl.Series]:
        cells = pl.concat(columns)
        try:
            values = numerals.parse(cells, whole=whole, decimal=self.decimal, dialect=self.dialect)
        except numerals.NumeralError as error:
            column, index = divmod((cells == error.cell).arg_true()[0], len(self))
            raise self._fault(index, columns[column].name, error.reason) from None
        return {c.name: values.slice(at * len(self), len(self)) for at, c in enumerate(columns)}

    def _fault(self, index: int, name: str, reason: str) -> TableError:
        cells = self.text(name)
        cell = "the empty cell" if cells[index] is None else quote(cells[index])
        place = f"{self.name}, row {self.rows[index]}, column {cells.name!r}"
        return TableError(f"{place}: {cell} {reason}")


def _is_numeric(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() or cells.dtype == pl.Boolean
