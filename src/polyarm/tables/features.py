"""A column that describes a case, as numbers, categories or some of each."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from polyarm.tables import numerals
from polyarm.tables.cells import quote
from polyarm.tables.table import Table


class Feature(NamedTuple):
    """A cell is in `numbers` or in `categories`. A missing one is null in both."""

    name: str
    numbers: pl.Series
    categories: pl.Series
    doubt: str | None = None


def read_feature(table: Table, name: str, least_numeric: float = 0.5) -> Feature:
    """Numbers, if over this share of the cells are, and otherwise categories. True is 1."""
    stored = table.column(name)
    nothing = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    if stored.dtype.is_numeric() or stored.dtype == pl.Boolean or _plain_numbers(stored):
        return Feature(name, table.numbers(name), nothing)

    text = table.text(name)
    distinct = text.drop_nulls().unique()
    distinct = distinct.filter(~numerals.is_missing(distinct) & (distinct != "?"))
    # Single letters are more often codes than truth values, and "no" among amounts is a word.
    is_truth = numerals.is_numeral(distinct) & (distinct.str.len_chars() > 1)
    is_number = numerals.is_numeral(distinct) & distinct.str.contains("[0-9]")
    all_truths = (is_truth | distinct.is_in(["0", "1"])).all() and not is_number.all()
    readable = distinct if all_truths and distinct.len() <= 4 else distinct.filter(is_number)
    numeric, filled = text.is_in(readable.implode()), text.is_in(distinct.implode())
    if numeric.sum() <= least_numeric * int(filled.sum()):
        return Feature(name, nothing.cast(pl.Float64), text)

    numbers = replace(table, cells=text.zip_with(numeric, nothing).to_frame(name)).numbers(name)
    stray = (filled & ~numeric).fill_null(False)
    doubt = None
    if stray.any():
        example = quote(text.filter(stray)[0])
        doubt = (
            f"The column {name!r} has text among its numbers, such as {example}, in "
            f"{table.where(stray)}. Each such text is taken as a category."
        )
    return Feature(name, numbers, text.zip_with(stray, nothing), doubt)


def _plain_numbers(cells: pl.Series) -> bool:
    values = numerals.plain(cells) if cells.dtype == pl.String else None
    return values is not None and values.count() > 0
