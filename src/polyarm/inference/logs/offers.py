"""The arms that were on offer in each row."""

from typing import NamedTuple

import numpy as np
import polars as pl

from polyarm.errors import TableError
from polyarm.tables import Table
from polyarm.tables.recurring import numbered

_ITEM = r'\s*("([^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"|-?(0|[1-9]\d*)(\.\d+)?)\s*'
_JSON_LIST = rf"^\[{_ITEM}(,{_ITEM})*\]$"


class Offers(NamedTuple):
    """Lists of arms, which rows may share. An empty list stands for every arm.

    Attributes:
        listing: Each row's list.
        first: For each list, where its `size` entries start in `arm`.
        features: A row for each entry, if the arms are described.
    """

    listing: np.ndarray
    first: np.ndarray
    size: np.ndarray
    arm: np.ndarray
    features: pl.DataFrame | None = None

    def of_rows(self, rows: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many entries each of these rows has, and all their entries in order."""
        size = self.size[self.listing[rows]]
        return size, spans(self.first[self.listing[rows]], size)

    def lack(self, arm: np.ndarray) -> pl.Series:
        """Which rows do not offer their own `arm`."""
        lists = len(self.size)
        offered = pl.Series(self.arm * lists + np.arange(lists).repeat(self.size))
        chosen = pl.Series(arm.astype(int) * lists + self.listing)
        return ~chosen.is_in(offered.implode()) & pl.Series(self.size[self.listing] > 0)

    def even_split(self, arms: int) -> tuple[np.ndarray, np.ndarray]:
        """If choices were uniform: each row's probability, and the rows that each arm is due."""
        chance = 1 / np.where(self.size > 0, self.size, arms)
        share = chance * np.bincount(self.listing, minlength=len(chance))
        due = np.bincount(self.arm, share.repeat(self.size), arms) + share[self.size == 0].sum()
        return chance[self.listing], due


def read_offers(table: Table, name: str) -> tuple[list[str], Offers | None]:
    """The arms that a column of lists names, and the offers as positions among those."""
    listing, lists = _lists(table, name)
    size = lists.list.len().fill_null(0).cast(pl.Int64).to_numpy()
    if not size.any():
        return [], None
    names, entries = numbered(lists.filter(size > 0).explode())
    return names, Offers(listing, size.cumsum() - size, size, entries.to_numpy())


def _lists(table: Table, name: str) -> tuple[np.ndarray, pl.Series]:
    """Each row's place among the lists, and the lists. JSON that recurs is decoded once."""
    cells, listing = table.column(name), np.arange(len(table))
    if not cells.dtype.is_nested():
        distinct, places = numbered(table.text(name).fill_null(""))
        texts, listing = pl.Series(distinct, dtype=pl.String).replace("", None), places.to_numpy()
        wrong = ~texts.str.contains(_JSON_LIST)
        table.refuse(wrong.gather(places), name, 'is not a list of arms such as ["A", "B"].')
        cells = texts.str.json_decode(pl.List(pl.String))
    try:
        return listing, cells.cast(pl.List(pl.String)).list.drop_nulls()
    except pl.exceptions.PolarsError:
        raise TableError(f"{table.name}, column {name!r}: does not hold lists of arms.") from None


def spans(first: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Ranges, end to end.

    >>> spans(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    return np.arange(size.sum()) + (first - size.cumsum() + size).repeat(size)
