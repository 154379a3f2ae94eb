"""A log boiled down to a few sums for each stretch of time and each arm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from polyarm.inference.analysis.scale import Scale
from polyarm.inference.logs.log import Log


class Sums(NamedTuple):
    """Sums over trials with weight w and reward x, on a `Scale`. All have the same shape."""

    trials: np.ndarray
    events: np.ndarray  # trials whose reward is not the typical one, such as purchases
    w: np.ndarray
    wx: np.ndarray
    ww: np.ndarray
    wwx: np.ndarray
    wwxx: np.ndarray

    def each(self, change: Callable[[np.ndarray], np.ndarray]) -> "Sums":
        return Sums(*map(change, self))

    def weighted(self, factor: np.ndarray) -> "Sums":
        """Add up the first axis, after multiplying the weights by `factor`."""
        used, squared = factor > 0, factor**2
        factors = used, used, factor, factor, squared, squared, squared
        return Sums(*((sums * by).sum(axis=0) for sums, by in zip(self, factors, strict=True)))

    @property
    def mean(self) -> np.ndarray:
        return ratio(self.wx, self.w).clip(0, 1)

    @property
    def variance(self) -> np.ndarray:
        """That of one reward, with each counted as it counts in the variance of `mean`."""
        mean = self.mean
        return (ratio(self.wwxx - 2 * mean * self.wwx, self.ww) + mean**2).clip(0)

    @property
    def size(self) -> np.ndarray:
        """How many trials of equal weight would tell as much (Kish)."""
        return ratio(self.w**2, self.ww)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """A quotient that is 0 where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.inf)


def stretch_ends(log: Log) -> np.ndarray:
    """The entries at which stretches of the log end. Entries of the same time stay together.

    A stretch after t trials has about √(2t·arms) of them: enough to hold every arm, and so few
    that what changes within one is lost in the noise of the whole.
    """
    unit = len(log.arms) / 2
    if log.repeats is None:
        ends = (unit * np.arange(2, np.sqrt(len(log) / unit)) ** 2).astype(np.int64)
    else:
        ends = np.flatnonzero(np.diff(np.sqrt(log.repeats.cumsum() / unit) // 1, prepend=0)) + 1
    if log.time is not None and len(log):
        times = log.time.to_physical().to_numpy()
        ends = np.searchsorted(times, times[ends - 1], side="right")
    return np.unique(np.append(ends, len(log)))


def tally(log: Log, scale: Scale, ends: np.ndarray) -> Sums:
    """The sums as [stretch, arm], with each trial weighted by 1/probability if that is known."""
    shape = len(ends), len(log.arms)
    cell = np.repeat(np.arange(len(ends)) * len(log.arms), np.diff(ends, prepend=0)) + log.arm

    def add(values: np.ndarray | float) -> np.ndarray:
        each = values if log.repeats is None else values * log.repeats
        weights = None if np.isscalar(each) else each
        return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape).astype(float)

    x = scale.to_unit(log.reward)
    count, events = add(1.0), add(log.reward != scale.typical)
    if log.probability is None:
        total = add(x)
        return Sums(count, events, count, total, count, total, add(x * x))
    w = 1 / log.probability
    wx = np.multiply(w, x, out=x)
    return Sums(count, events, add(w), add(wx), add(w * w), add(w * wx), add(wx * wx))
