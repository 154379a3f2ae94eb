"""An agent's arms: their names, and where each stands."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np

from polyarm.errors import InputError, LimitError, suggest
from polyarm.specs.parser import brief

Arm: TypeAlias = str | int | float
MAX_ARMS = 10_000_000


class Arms:
    """Distinct names in order. It never changes: adding or removing makes another."""

    def __init__(self, names: Sequence[Arm], founders: Sequence[str] | None = None) -> None:
        self.names, self.founders = tuple(names), founders
        self.positions = dict(zip(names, range(len(names)), strict=True))
        self.texts = [*map(str, names)]
        if not names:
            raise InputError("An agent needs at least one arm.")
        if len(self.positions) < len(names) or len(set(self.texts)) < len(names):
            (twice, _), (text, most) = (Counter(of).most_common(1)[0] for of in (names, self.texts))
            raise InputError(f"The arm {brief(text if most > 1 else twice)} is there twice.")

    def changed(self, names: Sequence[Arm]) -> "Arms":
        return Arms(names, self.founders or self.texts)

    def position(self, arm: Any) -> int:
        try:
            return self.positions[arm]
        except (KeyError, TypeError):
            hint = suggest(str(arm), self.texts[:10_000])
            if str(arm) in self.texts:
                hint = f"Did you mean {self.names[self.texts.index(str(arm))]!r}?"
            raise InputError(f"There is no arm {brief(arm)}. {hint}") from None

    def positions_of(self, arms: Iterable[Arm], what: str) -> list[int]:
        listed = as_list(arms, what)
        try:
            return [*map(self.positions.__getitem__, listed)]
        except (KeyError, TypeError):
            return [*map(self.position, listed)]

    def position_array(self, arms: list[Arm] | np.ndarray) -> np.ndarray:
        """`positions_of`, with each small whole number in an array looked up only once."""
        whole = isinstance(arms, np.ndarray) and arms.dtype.kind in "iu" and len(arms)
        if whole and np.min(arms) >= 0 and (most := int(np.max(arms))) < len(arms):
            found = np.array([self.positions.get(arm, -1) for arm in range(most + 1)])
            if (found := found[np.asarray(arms)]).min() >= 0:
                return found
        return np.array(self.positions_of(arms, "arms"), int)

    def written_as(self, texts: Iterable[str]) -> np.ndarray:
        """Each text's position, or −1. A price of 10 may have been saved as 10.00."""
        import polars as pl

        by_text, written = dict(zip(self.texts, count())), pl.Series(texts, dtype=pl.String)
        both = zip(written, written.cast(pl.Float64, strict=False), strict=True)
        found = [by_text.get(text, self.positions.get(number, -1)) for text, number in both]
        return np.array(found, int)

    def offer(self, among: Iterable[Arm] | None) -> list[int] | None:
        if among is None:
            return None
        if type(among) is dict:
            raise InputError("among is a list of arms. Give their features to set_features().")
        if not (positions := self.positions_of(among, "among")):
            raise InputError("among is empty, so there is no arm to choose.")
        return positions


def as_names(given: Iterable[Arm] | int) -> list[Arm]:
    """Arms' names as plain texts and numbers. A number n stands for 0, 1, …, n − 1."""
    counted = range(given) if isinstance(given, int | np.integer) else given
    listed = counted if isinstance(counted, range) else as_list(counted, "arms")
    if listed[MAX_ARMS:]:
        raise LimitError(f"An agent may have {MAX_ARMS:,} arms.")
    if set(map(type, listed)) <= {str, int}:
        return list(listed)
    names = [name.item() if isinstance(name, np.generic) else name for name in listed]
    for name in names:
        if not (isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name))):
            raise InputError(f"An arm's name must be a text or a number, not {brief(name)}.")
    return names


def names_and_features(arms: Sequence[Arm | Mapping[Arm, Any]]) -> tuple[list[Arm], dict[Arm, Any]]:
    """Of arms that are each given by name, or in a dict of features."""
    groups = [arm if isinstance(arm, Mapping) else [arm] for arm in arms]
    features = {k: v for arm in arms if isinstance(arm, Mapping) for k, v in arm.items()}
    return as_names([name for group in groups for name in group]), features


def as_list(given: Any, what: str) -> list[Any]:
    if type(given) is list:
        return given[:]
    if isinstance(given, np.ndarray) and given.ndim == 1:
        return given.tolist()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"{what} must be a list, not {brief(given)}.")
    # A set's order changes from one process to the next, and a seed would then mean nothing.
    return sorted(given, key=str) if isinstance(given, set | frozenset) else list(given)
