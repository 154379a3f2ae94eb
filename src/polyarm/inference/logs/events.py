"""Gathers the decisions of a log that is not a table, and makes a table of them."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from polyarm.errors import TableError
from polyarm.inference.logs.layouts import Layout
from polyarm.inference.logs.opened import FIRST_OFFER, Opened
from polyarm.specs.columns import CONTEXT_PREFIX
from polyarm.tables import Table, limits

MOST_FEATURES = 100  # of the context, and of the arms

Features = Iterable[tuple[str, float | str]]


class Sparse:
    """Rows that name only the features they have. An absent number is 0."""

    def __init__(self) -> None:
        self.rows = 0
        self._numbers: dict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("q"), array("d"))
        )
        self._texts: dict[str, dict[int, str]] = defaultdict(dict)

    def add(self, features: Features) -> None:
        for name, value in features:
            if not isinstance(value, str):
                rows, values = self._numbers[name]
                rows.append(self.rows)
                values.append(value)
            elif self._texts[name].setdefault(self.rows, value) != value:
                rows, values = self._numbers[f"{name}={value}"]  # a second value of one category
                rows.append(self.rows)
                values.append(1.0)
        self.rows += 1

    def frame(
        self, name: str, whose: str, wanted: Sequence[str] = ()
    ) -> tuple[pl.DataFrame, list[str]]:
        """The commonest features and those `wanted`, and a note if others were left out."""
        uses = Counter({(key, True): len(rows) for key, (rows, _) in self._numbers.items()})
        uses.update({(key, False): len(rows) for key, rows in self._texts.items()})
        kept = [key for key, _ in uses.most_common(MOST_FEATURES)]
        kept = [*dict.fromkeys([*kept, *((key, key not in self._texts) for key in wanted)])]
        limits.check_limit(name, len(kept) * self.rows, limits.CELLS, "cells of features")
        columns = []
        for key, numeric in kept:
            if numeric:
                rows, values = self._numbers[key]
                columns.append(
                    pl.Series(key, np.bincount(np.asarray(rows), values, self.rows), pl.Float64)
                )
            else:
                texts = [*map(self._texts[key].get, range(self.rows))]
                columns.append(pl.Series(key + "=" * (key in self._numbers), texts, pl.String))
        note = f"Kept the {MOST_FEATURES} commonest of the {len(uses):,} features of {whose}."
        return pl.DataFrame(columns), [note] * (len(uses) > len(kept))


class Events:
    """Decisions with costs. Features are gathered only if the log is `described`.

    Those of the context that are `wanted` get a column, however rare they are.
    """

    def __init__(self, name: str, described: bool, wanted: Sequence[str]) -> None:
        self.name, self.described, self._wanted = name, described, wanted
        self.context, self.arm_features = Sparse(), Sparse()
        self._rows: list[tuple[int, str, float, float, int, str | None]] = []
        self._offers: dict[tuple[str, ...], int] = {}
        self._skipped: dict[str, list[int]] = defaultdict(list)

    def add(
        self,
        line: int,
        arm: str,
        cost: float,
        probability: float,
        among: Sequence[str] = (),
        time: str | None = None,
    ) -> None:
        offer = self._offers.setdefault(tuple(among), len(self._offers))
        self._rows.append((line, arm, 0.0 - cost, probability, offer, time))

    def skip(self, line: int, why: str) -> None:
        self._skipped[why].append(line)

    def fault(self, line: int, reason: str) -> TableError:
        return TableError(f"{self.name}, line {line}: {reason}")

    def opened(self, kind: str) -> Opened:
        if not self._rows:
            raise TableError(f"{self.name} has no decision with a cost and a probability.")
        schema = {"line": int, "arm": str, "reward": float, "probability": float, "among": int}
        cells = pl.DataFrame(self._rows, schema | {"time": str}, orient="row")
        offers = pl.Series([[*offer] or None for offer in self._offers], dtype=pl.List(pl.String))
        cells = cells.with_columns(among=offers.gather(cells["among"]))
        cells = cells.drop(name for name in ["time"] if cells[name].has_nulls())
        optional = {
            name: name for name in ("time", "among") if name in cells and cells[name].count()
        }

        notes = [f"Read as {kind}. Each reward is minus the logged cost."]
        for why, lines in self._skipped.items():
            many = f"{len(lines):,} decisions (first: line" if lines[1:] else "1 decision (line"
            notes.append(f"Skipped {many} {lines[0]}): {why}.")
        context, left_out = self.context.frame(self.name, "the context", self._wanted)
        features, more = self.arm_features.frame(self.name, "the arms")
        if features.width:
            sizes = pl.col("among").list.len().cast(pl.Int64)
            cells = cells.with_columns((sizes.cum_sum() - sizes).alias(FIRST_OFFER))
        # A prefix also keeps Polars from taking a name such as ^a$ for a pattern.
        context.columns = [
            CONTEXT_PREFIX * (name in cells or name.startswith(("^", CONTEXT_PREFIX))) + name
            for name in context.columns
        ]
        table = Table(
            self.name,
            cells.drop("line").hstack(context.get_columns()),
            cells["line"],
            (*notes, *left_out, *more),
        )
        layout = Layout("arm", "reward", "probability", **optional, context=(*context.columns,))
        return Opened(table, layout, True, features if features.width else None)
