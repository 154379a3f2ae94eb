"""Rows that name only the features they have, as a frame of the commonest."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from polyarm.tables import limits

MOST_FEATURES = 100  # of the context, and of the arms
_BATCH = 2**17  # features that are read together

Raw = TypeVar("Raw")


class Sparse(Generic[Raw]):
    """An absent number is 0. A number that is named twice in a row is added up.

    Args:
        name: The log's.
        read: Gives the features of some rows, in order: `row` (from 0), `name`, and either a
            `number` or a `text`.
    """

    def __init__(self, name: str, read: Callable[[list[Raw]], pl.DataFrame]) -> None:
        self._name, self._read, self._words = name, read, pl.Categorical(pl.Categories.random())
        self._waiting: list[Raw] = []
        self._numbers: list[pl.DataFrame] = []
        self._texts: list[pl.DataFrame] = []
        self._rows = self._features = self._features_waiting = 0

    def add(self, row: Raw, features: int) -> None:
        """Take a row that has about so many features."""
        self._waiting.append(row)
        self._features_waiting += features + 1
        if self._features_waiting > _BATCH:
            self._read_waiting()

    def _read_waiting(self) -> None:
        found = self._read(self._waiting).with_columns(pl.col("row").cast(pl.UInt32) + self._rows)
        self._rows, self._features = self._rows + len(self._waiting), self._features + len(found)
        self._waiting, self._features_waiting = [], 0
        limits.check_limit(self._name, self._features, limits.CELLS, "or more values of features")

        name, text = pl.col("name"), pl.col("text")
        texts = found.drop_nulls("text").with_columns(first=text == text.first().over("row", name))
        # A second value of one category is a feature of its own.
        others = texts.filter(~pl.col("first")).select("row", name + "=" + text, number=1.0)
        numbers = pl.concat([found.filter(text.is_null()).select("row", name, "number"), others])
        self._numbers.append(numbers.cast({"name": self._words}))
        self._texts.append(
            texts.filter("first").select("row", pl.col("name", "text").cast(self._words))
        )

    def frame(self, whose: str, wanted: Sequence[str] = ()) -> tuple[pl.DataFrame, list[str]]:
        """The commonest features and those `wanted`, and a note if others were left out."""
        self._read_waiting()
        entries = {True: pl.concat(self._numbers), False: pl.concat(self._texts)}
        uses = pl.concat(
            each.group_by("name", maintain_order=True).len().with_columns(numeric=numeric)
            for numeric, each in entries.items()
        ).sort("len", descending=True, maintain_order=True)
        worded = set(uses.filter(numeric=False)["name"])
        kept = uses.head(MOST_FEATURES).select("name", "numeric").rows()
        kept = [*dict.fromkeys([*kept, *((name, name not in worded) for name in wanted)])]
        limits.check_limit(self._name, len(kept) * self._rows, limits.CELLS, "cells of features")

        is_kept = pl.col("name").is_in([name for name, _ in kept])
        parts = {
            (name, numeric): own
            for numeric, each in entries.items()
            for (name,), own in each.filter(is_kept).group_by("name")
        }
        columns = []
        for name, numeric in kept:
            own = parts.get((name, numeric), entries[numeric].clear())
            if numeric:
                totals = np.bincount(own["row"].to_numpy(), own["number"].to_numpy(), self._rows)
                columns.append(pl.Series(name, totals, pl.Float64))
            else:
                blank = pl.repeat(None, self._rows, dtype=self._words, eager=True)
                texts = blank.scatter(own["row"], own["text"]).cast(pl.String)
                columns.append(texts.alias(name + "=" * ((name, True) in parts)))
        note = f"Kept the {MOST_FEATURES} commonest of the {len(uses):,} features of {whose}."
        return pl.DataFrame(columns), [note] * (len(uses) > len(kept))
