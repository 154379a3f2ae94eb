"""What kind of rewards a log holds, and a range that puts them between 0 and 1."""

from typing import Literal, NamedTuple

import numpy as np

from polyarm.inference.logs.log import Log


class Scale(NamedTuple):
    """Every arm's true mean is taken to lie from `low` to `high`.

    Attributes:
        typical: The median reward, which for revenue is the 0 of those who buy nothing.
        spread: The range of the rewards seen, as a share of this one.
    """

    kind: Literal["binary", "capped", "open"]
    low: float
    high: float
    typical: float = 0.0
    spread: float = 1.0

    def to_unit(self, rewards: np.ndarray) -> np.ndarray:
        return (rewards.clip(self.low, self.high) - self.low) / (self.high - self.low)

    def from_unit(self, shares: np.ndarray) -> np.ndarray:
        return self.low + shares * (self.high - self.low)


def scale_of(log: Log, cap: float | None) -> Scale:
    """Rewards are taken for clicks once there is a 1: nothing but zeros may yet be revenue."""
    rewards = log.reward if len(log) else np.zeros(1)
    least, most = float(rewards.min()), float(rewards.max())
    clicks = least >= 0 and most == 1 and ((rewards == 0) | (rewards == 1)).all()
    if clicks and (cap is None or cap >= 1):
        return Scale("binary", 0.0, 1.0)
    if cap is not None:
        return Scale("capped", -cap if least < 0 else 0.0, cap)

    typical, spread = float(np.median(rewards)), most - least
    if not spread:
        return Scale("open", least, least + max(1, abs(least)), typical)
    # An end that is 0, or where most rewards lie, is a real limit. Past any other, there is more.
    low = least if least in (0, typical) else least - spread
    high = most if most in (0, typical) else most + spread
    return Scale("open", low, high, typical, spread / (high - low))
