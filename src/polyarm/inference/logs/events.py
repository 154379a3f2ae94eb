"""Gathers the decisions of a log that is not a table, and makes a table of them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from polyarm.errors import TableError
from polyarm.inference.logs.layouts import Layout
from polyarm.inference.logs.opened import FIRST_OFFER, Opened
from polyarm.inference.logs.sparse import Sparse
from polyarm.specs.columns import CONTEXT_PREFIX
from polyarm.tables import Table

LONGEST_NAMESPACE = 200  # characters, which each of its features repeats
UNLABELLED = "no cost and probability"  # why a decision is skipped


def arm_names(tags: list[str], first: int) -> list[str]:
    """The actions' tags if those tell them apart, and otherwise their places."""
    return tags if all(tags) and len(set(tags)) == len(tags) else _places(first, len(tags))


@lru_cache
def _places(first: int, count: int) -> list[str]:
    return [*map(str, range(first, first + count))]


def fault_in(name: str, line: int, reason: str) -> TableError:
    return TableError(f"{name}, line {line}: {reason}")


class Events:
    """Decisions with costs, and their features."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.context, self.arm_features = Sparse(name), Sparse(name)
        self._cells: list[object] = []  # row after row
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
        self._cells += line, arm, 0.0 - cost, probability, offer, time

    def skip(self, line: int, why: str) -> None:
        self._skipped[why].append(line)

    def fault(self, line: int, reason: str) -> TableError:
        return fault_in(self.name, line, reason)

    def opened(self, kind: str, wanted: Sequence[str]) -> Opened:
        """The context's features that are `wanted` get a column, however rare they are."""
        if not self._cells:
            raise TableError(f"{self.name} has no decision with a cost and a probability.")
        schema = {"line": int, "arm": str, "reward": float, "probability": float, "among": int}
        cells = pl.DataFrame(
            [self._cells[at::6] for at in range(6)], schema | {"time": str}, orient="col"
        )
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
        context, left_out = self.context.frame("the context", wanted)
        features, more = self.arm_features.frame("the arms")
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
