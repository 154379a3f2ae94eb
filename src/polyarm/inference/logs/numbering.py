"""Arms' names as positions, quickly enough for logs of many millions of rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from polyarm.tables import Table
from polyarm.tables.observations import observe
from polyarm.tables.recurring import recurring
from polyarm.tables.totals import mentions_total

_GLANCE = 20_000  # rows, which most often hold every arm twice


class Tidy(NamedTuple):
    arms: list[str]
    positions: pl.Series
    rewards: pl.Series
    notes: tuple[str, ...]


def numbered(names: pl.Series) -> tuple[list[str], pl.Series]:
    """The distinct names in order of first appearance, and each entry's position among them."""
    distinct, positions = _factorised(names)
    return distinct.to_list(), positions


def tidy_trials(table: Table, arm: str, reward: str) -> Tidy | None:
    """What `trials_in` would find, if a glance shows that no row can be a blank or a total.

    Such a row has an empty cell, a telling label, or an arm that no other row has.
    """
    names, first = table.column(arm), table.cells.to_series()
    if not (names.dtype == pl.String or names.dtype.is_integer()) or names.has_nulls():
        return None
    if first.dtype == pl.String and first.name != names.name and mentions_total(first).any():
        return None
    distinct, positions = _factorised(names)
    texts = replace(table, cells=distinct.to_frame()).text(names.name)
    if mentions_total(texts).any() or not texts.is_unique().all() or _has_single(positions):
        return None
    if (rewards := table.numbers(reward)).has_nulls() or rewards.is_empty():
        return None
    notes = observe(table, pl.DataFrame({"group": "", "arm": texts}), ()).notes
    return Tidy(texts.to_list(), positions, rewards, notes)


def _has_single(positions: pl.Series) -> bool:
    values = positions.to_numpy()
    early = np.bincount(values[:_GLANCE], minlength=values.max(initial=0) + 1)
    return bool(early.min() < 2 and np.bincount(values).min() < 2)


def _factorised(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    if found := recurring(values):
        return found[0], pl.Series(found[1])
    distinct = values.unique(maintain_order=True)
    places = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    return distinct, values.replace_strict(distinct, places)
