"""Rows that name only the features they have, as a frame of the commonest."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from polyarm.tables import limits

MOST_FEATURES = 100  # of the context, and of the arms


class Sparse:
    """An absent number is 0. A number that is named twice in a row is added up.

    A row that recurs need be added only once, if `repeated` is then set to each row's place.
    """

    def __init__(self, log: str) -> None:
        self._name, self._words = log, pl.Categorical(pl.Categories.random())
        kinds = pl.UInt32(), self._words, pl.Float64(), self._words
        self._kinds = pl.Schema(zip(("row", "name", "number", "text"), kinds, strict=True))
        self._found = [self._kinds.to_frame()]
        self._rows = self._features = 0
        self.repeated: Sequence[int] | pl.Series | None = None

    def add(self, rows: int, found: pl.DataFrame) -> None:
        """Take some rows' features, in order: `row` (from 0), `name`, and `number` or `text`."""
        self._found.append(found.with_columns(pl.col("row") + self._rows).cast(self._kinds))
        self._rows, self._features = self._rows + rows, self._features + len(found)
        limits.check_limit(self._name, self._features, limits.CELLS, "or more values of features")

    def frame(self, whose: str, wanted: Sequence[str] = ()) -> tuple[pl.DataFrame, list[str]]:
        """The commonest features and those `wanted`, and a note if others were left out."""
        found, text = pl.concat(self._found), pl.col("text")
        is_first = text == text.first().over("row", "name")
        texts = found.drop_nulls("text").with_columns(first=is_first)
        # A second value of one category is a feature of its own.
        joined = pl.format("{}={}", "name", "text").cast(self._words)
        others = texts.filter(first=False).select("row", name=joined, number=1.0)
        numbers = pl.concat([found.filter(text.is_null()).drop("text"), others])
        entries = {True: numbers, False: texts.filter("first")}
        rows = np.asarray(range(self._rows) if self.repeated is None else self.repeated, int)
        copies = pl.lit(pl.Series(np.bincount(rows))).gather("row")
        uses = pl.concat(
            each.with_columns(len=copies)
            .group_by("name", maintain_order=True)
            .agg(pl.sum("len"), numeric=numeric)
            for numeric, each in entries.items()
        ).sort("len", descending=True, maintain_order=True)
        worded = set(uses.filter(numeric=False)["name"])
        kept = uses.head(MOST_FEATURES).select("name", "numeric").rows()
        kept = [*dict.fromkeys([*kept, *((name, name not in worded) for name in wanted)])]
        limits.check_limit(self._name, len(kept) * len(rows), limits.CELLS, "cells of features")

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
                cells = blank.scatter(own["row"], own["text"]).cast(pl.String)
                columns.append(cells.alias(name + "=" * ((name, True) in parts)))
        note = f"Kept the {MOST_FEATURES} commonest of the {len(uses):,} features of {whose}."
        return pl.DataFrame([column[rows] for column in columns]), [note] * (len(uses) > len(kept))
