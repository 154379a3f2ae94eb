"""What an agent's choices are handed back as."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from polyarm.agent.arms import Arm

# A probability that is costly to find is given as a call and its arguments, and found on demand.
Deferred = tuple[Callable[..., Any], *tuple[Any, ...]]


class Decision:
    """One choice. Give it, or its `id`, to `Agent.update` with its reward."""

    __slots__ = ("_number", "_prefix", "_probability", "arm")

    def __init__(self, prefix: str, number: int, arm: Arm, probability: float | Deferred) -> None:
        self._prefix = prefix
        self._number = number
        self.arm = arm
        self._probability = probability

    @property
    def id(self) -> str:
        """A text that no other decision has. It stays good across `save` and `load`."""
        return f"{self._prefix}-{self._number}"

    @property
    def probability(self) -> float | None:
        """The chance with which `arm` was chosen, or None if the agent does not report it."""
        known = self._probability
        if isinstance(known, tuple):
            find, *arguments = known
            known = self._probability = float(find(*arguments)[0])
        return None if math.isnan(known) else known

    def __repr__(self) -> str:
        return f"Decision(id={self.id!r}, arm={self.arm!r}, probability={self.probability!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decision) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        known = math.nan if self.probability is None else self.probability
        return type(self), (self._prefix, self._number, self.arm, known)


class Decisions(Sequence[Decision]):
    """Choices made in bulk: a sequence of `Decision`, which can also be read by column."""

    def __init__(
        self,
        prefix: str,
        numbers: range,
        names: Sequence[Arm],
        positions: np.ndarray,
        probabilities: np.ndarray | Deferred,
    ) -> None:
        self._prefix, self._numbers, self._names = prefix, numbers, names
        self._positions, self._probabilities = positions, probabilities

    @cached_property
    def ids(self) -> list[str]:
        return [f"{self._prefix}-{number}" for number in self._numbers]

    @cached_property
    def arms(self) -> list[Arm]:
        return [*map(self._names.__getitem__, self._positions.tolist())]

    @property
    def probabilities(self) -> np.ndarray:
        """NaN where the agent does not report them."""
        known = self._probabilities
        if isinstance(known, tuple):
            find, *arguments = known
            known = self._probabilities = np.asarray(find(*arguments))
        return known

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, at: int) -> Decision: ...
    @overload
    def __getitem__(self, at: slice) -> list[Decision]: ...
    def __getitem__(self, at: int | slice) -> Decision | list[Decision]:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        arm = self._names[self._positions[at]]
        return Decision(self._prefix, self._numbers[at], arm, (self._from, at))

    def __iter__(self) -> Iterator[Decision]:
        prefix, find = self._prefix, self._from
        for at, (number, arm) in enumerate(zip(self._numbers, self.arms, strict=True)):
            yield Decision(prefix, number, arm, (find, at))

    def _from(self, at: int) -> np.ndarray:
        return self.probabilities[at:]

    def __repr__(self) -> str:
        return f"<{len(self):,} decisions>"

    def __reduce__(self) -> tuple[Any, ...]:
        columns = self._positions, self.probabilities
        return Decisions, (self._prefix, self._numbers, self._names, *columns)


class SetDecision:
    """A set or a ranked list. Give it, or its `id`, to `update` with a reward for each arm."""

    __slots__ = ("_probabilities", "arms", "id")

    def __init__(self, id: str, arms: list[Arm], probabilities: list[float] | Deferred) -> None:
        self.id, self.arms, self._probabilities = id, arms, probabilities

    @property
    def probabilities(self) -> list[float] | None:
        """Each arm's chance for its place, given those before it; or None if they are not known."""
        known = self._probabilities
        if isinstance(known, tuple):
            find, *arguments = known
            known = self._probabilities = list(find(*arguments))
        return None if any(map(math.isnan, known)) or not known else known

    @property
    def probability(self) -> float | None:
        """The chance of these arms in this order."""
        return None if self.probabilities is None else math.prod(self.probabilities)

    def __repr__(self) -> str:
        return f"SetDecision(id={self.id!r}, arms={self.arms!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return SetDecision, (self.id, self.arms, self.probabilities or [])


class PointDecision(Decision):
    """A `point`, and the `density` that it was drawn with, or None if it has none.

    The point is a number in an interval, or a tuple in a box.
    """

    __slots__ = ()
    point: Any = vars(Decision)["arm"]
    density: Any = Decision.probability

    def __repr__(self) -> str:
        return f"PointDecision(id={self.id!r}, point={self.point!r}, density={self.density!r})"
