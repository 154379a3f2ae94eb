"""What an estimator says of a policy, and what is known of the rewards."""

from typing import NamedTuple, Self

import numpy as np

from polyarm.errors import LimitError
from polyarm.inference.offpolicy.bounds import Moments
from polyarm.inference.offpolicy.support import Support

_LARGEST_TERM = 1e90  # so that cubes can be summed


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Assessment(NamedTuple):
    """A policy's estimates by estimator, before any is withheld."""

    policy: str
    support: Support
    estimates: dict[str, Estimate]
    notes: tuple[str, ...] = ()


class Rewards(NamedTuple):
    """The logged rewards' moments and range.

    Attributes:
        bounded: They are clicks, or clicks as costs, so none can lie outside that range.
    """

    moments: Moments
    lowest: float
    highest: float
    bounded: bool

    @classmethod
    def of(cls, rewards: np.ndarray) -> Self:
        moments, lowest, highest = Moments.of(rewards), float(rewards.min()), float(rewards.max())
        for low, high in (0.0, 1.0), (-1.0, 0.0):
            if {lowest, highest} <= {low, high} and ((rewards == low) | (rewards == high)).all():
                return cls(moments, low, high, True)
        if lowest == highest:
            lowest, highest = min(lowest, 0.0), max(highest, 0.0)
        return cls(moments, lowest, highest, False)

    def check_weight(self, largest: float) -> None:
        if max(-self.lowest, self.highest) * largest > _LARGEST_TERM:
            raise LimitError(f"A reward over its probability may be {_LARGEST_TERM:g} at most.")

    def settled(self, value: float, low: float, high: float, gap: float) -> Estimate:
        """An estimate whose interval allows any reward for the `gap`, and none that cannot be."""
        low -= gap * (max(value, 0) - min(self.lowest, 0))
        high += gap * (max(self.highest, 0) - min(value, 0))
        if self.bounded:
            low, high = max(low, self.lowest), min(high, self.highest)
        return Estimate(value, min(low, value), max(high, value))
