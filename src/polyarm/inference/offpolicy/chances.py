"""A number for each arm in each of some rows, kept small where rows are alike.

As chances they answer three questions: each row's chance `of` its own arm, each row's `average`
of some values, and the mean `share` that falls on some arms.
"""

from typing import NamedTuple, Self

import numpy as np


class ByArm(NamedTuple):
    """Row i has the numbers `table[line[i]]`."""

    table: np.ndarray
    line: np.ndarray

    @classmethod
    def in_full(cls, table: np.ndarray) -> Self:
        return cls(table, np.arange(len(table)))

    def of(self, arm: np.ndarray) -> np.ndarray:
        return self.table.take(self.line * self.table.shape[1] + arm)

    def average(self, values: "ByArm") -> np.ndarray:
        return np.einsum("ij,ij->i", self.table[self.line], values.table[values.line])

    def share(self, arms: np.ndarray) -> float:
        return float(self.table.sum(axis=1, where=arms)[self.line].mean())


class Alike(NamedTuple):
    """The same chances in every row."""

    chances: np.ndarray

    def of(self, arm: np.ndarray) -> np.ndarray:
        return self.chances.take(arm)

    def average(self, values: ByArm) -> np.ndarray:
        return np.einsum("ij,j->i", values.table, self.chances).take(values.line)

    def share(self, arms: np.ndarray) -> float:
        return float(self.chances.sum(where=arms))


class Certain(NamedTuple):
    """One arm for certain in each row, or −1 for one that the log does not know."""

    choice: np.ndarray

    def of(self, arm: np.ndarray) -> np.ndarray:
        return self.choice == arm

    def average(self, values: ByArm) -> np.ndarray:
        return values.of(self.choice) * (self.choice >= 0)

    def share(self, arms: np.ndarray) -> float:
        return float((arms[self.choice] & (self.choice >= 0)).mean())


class LoggedOnly(NamedTuple):
    """Each row's chance of the logged arm, with nothing known of the others."""

    chance: np.ndarray

    def of(self, _arm: np.ndarray) -> np.ndarray:
        return self.chance

    def average(self, _values: ByArm) -> None:
        return None

    def share(self, _arms: np.ndarray) -> float:
        return 1.0


Chances = ByArm | Alike | Certain | LoggedOnly
