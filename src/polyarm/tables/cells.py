"""Cells and column names as text."""

import re
import unicodedata
from typing import cast

import polars as pl

from polyarm.tables.recurring import LONG, by_value, recurring

# Spaces, and the invisible characters that exports and web pages leave beside a value.
PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


def trim(cells: pl.Expr) -> pl.Expr:
    """Text without its padding, and null where nothing is left."""
    return cells.str.strip_chars(PADDING).replace("", None)


def trimmed(cells: pl.Series) -> pl.Series | pl.Expr:
    """`trim` for a column. Where values recur, a look at each mostly shows that none needs it."""
    found = len(cells) > LONG and recurring(cells)
    if found and pl.select(trim(pl.lit(found[0]))).to_series().equals(found[0]):
        return cells
    return trim(pl.col(cells.name))


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any plain type as they would be typed."""
    text = cells.cast(pl.String)
    if cells.dtype.is_float():  # pandas turns whole numbers into floats as soon as one is missing
        return text.str.strip_suffix(".0")
    is_ascii = text.str.len_bytes().sum() == text.str.len_chars().sum()
    # macOS stores an accent apart from its letter, which would make one name into two.
    return text if is_ascii else by_value(text, lambda values: values.str.normalize("NFC"))


def categories(labels: pl.Series) -> pl.Series:
    """Those of an Enum."""
    return cast(pl.Enum, labels.dtype).categories


def fold(name: str) -> str:
    """A name without the differences that people do not mean.

    >>> fold(" Test ID") == fold("test_id")
    True
    """
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def quote(cell: str, most: int = 60) -> str:
    """A cell as a message shows it."""
    return repr(cell if len(cell) <= most else cell[:most] + "…")
