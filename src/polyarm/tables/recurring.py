"""A long column of few values, as those values and each cell's position among them."""

from collections.abc import Callable

import numpy as np
import polars as pl

LONG = 100_000  # cells, below which a look for recurring values saves nothing
_GLANCE = 20_000  # cells, which most often hold every value
_FEW = 500
_SLOTS = 2**20
_STRETCH = 2**15


def recurring(cells: pl.Series) -> tuple[pl.Series, np.ndarray] | None:
    """The values in order of first appearance, if a glance finds them all.

    Looking cells up by their 64-bit hashes is several times as fast as comparing them.

    >>> values, positions = recurring(pl.Series(["B", "A", "B"]))
    >>> values.to_list(), positions.tolist()
    (['B', 'A'], [0, 1, 0])
    """
    values = cells.head(_GLANCE).unique(maintain_order=True)
    if len(values) > _FEW:
        return None
    known, hashes = (each.hash().to_numpy().view(np.int64) for each in (values, cells))
    slots, positions = np.zeros(_SLOTS, np.int32), np.empty(len(cells), np.int32)
    slots[known & (_SLOTS - 1)] = np.arange(len(values))
    for first in range(0, len(cells), _STRETCH):
        own = hashes[first : first + _STRETCH]
        found = positions[first : first + _STRETCH] = slots.take(own & (_SLOTS - 1))
        if (known.take(found) != own).any():
            return None
    return values, positions


def by_value(cells: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`change(cells)`, for a change that is made cell by cell, and so once for each value."""
    found = len(cells) > LONG and recurring(cells)
    return change(found[0]).gather(found[1]) if found else change(cells)


def factorised(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The values in order of first appearance, however many, and each cell's position in them."""
    if found := recurring(cells):
        return found[0], pl.Series(found[1])
    values = cells.unique(maintain_order=True)
    return values, cells.replace_strict(
        values, pl.int_range(len(values), dtype=pl.Int32, eager=True)
    )


def numbered(names: pl.Series) -> tuple[list[str], pl.Series]:
    """`factorised`, with the names as a list."""
    distinct, positions = factorised(names)
    return distinct.to_list(), positions
