"""From sums to each mean's interval, and from two intervals to that of a difference or ratio."""

from typing import NamedTuple

import numpy as np

from polyarm.inference.analysis.scale import Scale
from polyarm.inference.analysis.sequences import bernstein_low, binomial_low
from polyarm.inference.analysis.sums import Sums, ratio

FEWEST_EVENTS = 10  # in the whole log, before rewards with no cap get an interval
_POOLED_EVENTS = 30  # the weight of all arms' dispersion in that of each


class Estimate(NamedTuple):
    """Values with their bounds, which are infinite where nothing can be said."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, index: object) -> "Estimate":
        return Estimate(*(part[index] for part in self))  # type: ignore[call-overload]

    def only(self, known: np.ndarray | bool) -> "Estimate":
        """The same values, with no bounds except where they are `known`."""
        return Estimate(
            self.value, np.where(known, self.low, -np.inf), np.where(known, self.high, np.inf)
        )


def means(sums: Sums, whole: Sums, scale: Scale, alpha: float) -> Estimate:
    """The means of `sums`, in the rewards' units. `whole` has every arm along its last axis."""
    mean, size = sums.mean, sums.size.clip(1)
    sides = np.stack([mean, 1 - mean])  # the upper bound is the lower bound of 1 − x
    known = sums.w > 0
    if scale.kind == "capped":
        low, rest = bernstein_low(sides, sums.variance, size, alpha / 2)
    else:
        # Rewards with d times the variance of clicks tell as much as 1/d clicks each.
        clicks = mean * (1 - mean)
        dispersion = ratio(sums.variance, clicks)
        if scale.kind == "binary":
            dispersion = dispersion.clip(1)
        else:
            dispersion = _steadied(dispersion, sums.events, whole, scale)
            known = known & (whole.events.sum(axis=-1, keepdims=True) >= FEWEST_EVENTS)
        boldness = np.sqrt(dispersion / np.maximum(dispersion, 4 * clicks))
        low, rest = binomial_low(sides, size / dispersion, alpha / 2, boldness)
    value = np.where(sums.w > 0, mean, np.nan)
    return Estimate(*map(scale.from_unit, (value, low, 1 - rest))).only(known)


def _steadied(dispersion: np.ndarray, events: np.ndarray, whole: Sums, scale: Scale) -> np.ndarray:
    """An arm that has yet to meet a large reward looks too steady, so it borrows from the rest."""
    size, mean = whole.size, whole.mean
    # One imagined reward, half the range from its mean, keeps this above 0.
    squares = (size * whole.variance).sum(axis=-1, keepdims=True) + scale.spread**2 / 4
    pooled = squares / ((size * mean * (1 - mean)).sum(axis=-1, keepdims=True) + 1 / 4)
    blend = (events * dispersion + _POOLED_EVENTS * pooled) / (events + _POOLED_EVENTS)
    return np.maximum(dispersion, blend)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """first − second. The margins that face each other add as squares (Zou and Donner, 2008)."""
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above).only(~np.isnan(value))


def lift(first: Estimate, second: Estimate) -> Estimate:
    """first/second − 1, for means that are not negative: each r for which the `difference` of
    first and r·second may be 0 (Fieller)."""
    usable = (first.low >= 0) & (second.low >= 0) & (second.value > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = np.where(
            (first.value >= 0) & (second.value > 0), first.value / second.value, np.nan
        )
        low, high = _least_ratio(first, second), 1 / _least_ratio(second, first)
        if_zero = first.high / np.sqrt(second.low * (2 * second.value - second.low))
    low, high = np.where(value > 0, low, 0), np.where(value > 0, high, if_zero)
    return Estimate(value - 1, low - 1, high - 1).only(usable)


def _least_ratio(above: Estimate, below: Estimate) -> np.ndarray:
    product = above.value * below.value
    floor = above.low * (2 * above.value - above.low)
    ceiling = below.high * (2 * below.value - below.high)
    return floor / (product + np.sqrt(product**2 - floor * ceiling))
