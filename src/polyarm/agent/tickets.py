"""The decisions that await a reward, and the ids that name them."""

import copy
import secrets
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat

import numpy as np

from polyarm.agent.decision import Decision, SetDecision
from polyarm.errors import InputError, LimitError
from polyarm.kernels.record import Lanes, Record
from polyarm.specs.parser import brief
from polyarm.specs.rules import whole

MAX_OUTSTANDING = whole(1, 10**9)
FIRST_SIZE = 8
KEPT_PREFIXES = 100  # of earlier loads, beyond those with decisions still waiting
COLUMNS = {"number": "int64", "serial": "int64", "chance": "float64"}


class Tickets:
    """Decision n waits in row n mod size of a table, which grows to `most` rows if it must.

    An id is a prefix and n. Each load takes a new prefix, so two copies never issue the same id.

    A decision's context is kept apart, at a `place` that is free again once it has its reward. So
    a few rewards that never come cost only a few contexts.
    """

    def __init__(
        self, most: int, width: int, issued: int = 0, earlier: Mapping[str, range] = {}
    ) -> None:
        self.most, self.prefix = most, secrets.token_hex(6)
        self._first, self._earlier = issued + 1, dict(earlier)
        self._allot(min(FIRST_SIZE, most), issued, width, 0)

    def _allot(self, size: int, issued: int, width: int, places: int) -> None:
        fields = {
            **{"issued": issued, "size": size, "most": self.most, "width": width, "vacant": 0},
            **{name: Lanes(dtype, size) for name, dtype in COLUMNS.items()},
            "places": places,
            "place": Lanes("int64", size if width else 0),
            "free": Lanes("int64", places),  # the first `vacant` of these
            "cells": Lanes(rows=places, each=width),
        }
        self.table = Record(fields, 0, 1)
        self.address = self.table.address

    def waiting(self) -> dict[str, np.ndarray]:
        """Their `COLUMNS` and, if they have any, their `cells`."""
        table, rows = self.table, np.flatnonzero(self.table.number)
        found = {name: getattr(table, name)[rows, 0] for name in COLUMNS}
        if table.width:
            found["cells"] = table.cells.reshape(-1, table.width)[table.place[rows, 0]]
        return found

    def hold(self, waiting: Mapping[str, np.ndarray], room: int = 0) -> None:
        """Replace the table by one with these decisions, and with room for more."""
        issued, count = self.table.issued, len(waiting["number"])
        cells = waiting.get("cells", np.empty((count, 0)))
        span = issued + room - int(waiting["number"].min(initial=issued + 1)) + 1
        size = min(max(2 * span, self.table.size), self.most)
        # Each new table costs a pass over the old, so there are places in proportion.
        places = (
            min(2 * count + room + FIRST_SIZE + size // 64, self.most + 1) if cells.shape[1] else 0
        )
        self._allot(size, issued, cells.shape[1], places)
        table, rows = self.table, waiting["number"] % size
        for name in COLUMNS:
            getattr(table, name)[rows, 0] = waiting[name]
        if places:
            table.place[rows, 0], table.cells[: cells.size, 0] = np.arange(count), cells.ravel()
            table.free[:, 0], table.vacant = np.arange(places)[::-1], places - count

    def with_cells(self, change: Callable[[np.ndarray], np.ndarray]) -> "Tickets":
        """A copy, in which the waiting decisions' cells are changed."""
        other, waiting = copy.copy(self), self.waiting()
        cells = waiting.get("cells", np.empty((len(waiting["number"]), 0)))
        other.hold(waiting | {"cells": change(cells)})
        return other

    def forget(self) -> None:
        self.table.number.fill(0)
        self.table.vacant = places = len(self.table.free)
        self.table.free[:, 0] = np.arange(places)

    def make_room(self, count: int) -> None:
        """Grow, short of `most`, so that `count` more decisions push none out."""
        table = self.table
        rows = (table.issued + 1 + np.arange(count)) % table.size
        crowded = table.size < self.most and (count > table.size or table.number[rows].any())
        if crowded or (table.width and table.vacant < count and len(table.free) <= self.most):
            self.hold(self.waiting(), count)

    def number(self, decision: object) -> int:
        """That of one of this agent's decisions, or of its id, if its reward can still be taken."""
        return self._number(decision, self._own())

    def numbers(self, decisions: Iterable[object]) -> np.ndarray:
        return np.fromiter(map(self._number, decisions, repeat(self._own())), int)

    def _number(self, decision: object, own: range) -> int:
        name = decision.id if isinstance(decision, (Decision, SetDecision)) else decision
        if not isinstance(name, str):
            raise InputError(f"Give a decision from choose(), or its id, not {brief(name)}.")
        prefix, _, digits = name.partition("-")
        number = int(digits) if digits.isdecimal() and len(digits) < 19 else 0
        if number not in (own if prefix == self.prefix else self._earlier.get(prefix, ())):
            raise InputError(
                f"This agent has no decision {brief(name)}. If it was made by another, or "
                "after this one was saved, give its reward to observe(arm, reward)."
            )
        if number < own.stop - self.most:
            raise LimitError(
                f"Decision {name} has expired: it is not among the latest {self.most:,} "
                "(max_outstanding). If its reward is new, give it to observe(arm, reward)."
            )
        return number

    def prefixes(self) -> dict[str, range]:
        """The numbers issued under each prefix that is worth remembering, oldest first."""
        every = [*self._earlier.items(), (self.prefix, self._own())]
        used = [(prefix, numbers) for prefix, numbers in every if numbers]
        waiting = np.sort(self.waiting()["number"])
        return {
            prefix: numbers
            for place, (prefix, numbers) in enumerate(used)
            if len(used) - place <= KEPT_PREFIXES
            or waiting.searchsorted(numbers.start) < waiting.searchsorted(numbers.stop)
        }

    def _own(self) -> range:
        return range(self._first, self.table.issued + 1)
