"""Comparing two arms over the same stretches of time, so that a drift common to both cancels.

A stretch counts for a pair as much as it can tell them apart: ab/(a + b), for traffic a and b.
So an arm that joins late, leaves or is starved is compared only on the time that it had.

Sums come as [stretch, ..., arm], where any axes between are separate logs.
"""

from typing import NamedTuple

import numpy as np

from polyarm.inference.analysis.sums import Sums, ratio

_MISSED_TRIALS = 7  # an arm that was due so many and got none has left
_SHORT_STRETCH = 3.5  # standard errors
_SHORT_PAIR = 12.5  # the log of a likelihood ratio: five standard errors


class Pairs(NamedTuple):
    """For each [rival, arm], the sums of both, and whether they speak of the same trials."""

    rival: Sums
    arm: Sums
    fair: np.ndarray


def by_traffic(sums: Sums, rivals: np.ndarray) -> Pairs:
    """Mantel and Haenszel's weights, for [stretch, arm] sums whose probabilities are not known."""
    rival, arm = _weighted(sums, rivals, sums.trials, ratio(np.ones(1), sums.trials))
    return Pairs(rival, arm, arm.w > 0)


def by_probability(sums: Sums, rivals: np.ndarray) -> Pairs:
    """Weights h/probability, where the pair's h is settled before each stretch begins.

    The weighted difference of two equal arms is then a martingale, however their level moves.
    """
    lengths = sums.trials.sum(axis=-1, keepdims=True)
    chances = _recent_chances(sums, lengths)
    rival, arm = _weighted(sums, rivals, chances, np.ones_like(chances))
    # An arm's 1/probability adds up to the number of trials at which it was on offer.
    due = np.array([(_overlap(chances, at) * lengths).sum(axis=0) for at in rivals])
    return Pairs(rival, arm, _as_due(rival, due) & _as_due(arm, due))


def _overlap(traffic: np.ndarray, rival: int) -> np.ndarray:
    return ratio(traffic * traffic[..., [rival]], traffic + traffic[..., [rival]])


def _weighted(
    sums: Sums, rivals: np.ndarray, traffic: np.ndarray, factor: np.ndarray
) -> tuple[Sums, Sums]:
    theirs, ours = [], []
    for at in rivals:
        overlap = _overlap(traffic, at)
        theirs.append(
            Sums(*(part[..., [at]] for part in sums)).weighted(overlap * factor[..., [at]])
        )
        ours.append(sums.weighted(overlap * factor))
    return Sums(*np.stack(theirs, axis=1)), Sums(*np.stack(ours, axis=1))


def _recent_chances(sums: Sums, lengths: np.ndarray) -> np.ndarray:
    """Each arm's probability when it was last seen, or 0 if it is away for part of a stretch."""
    stretch = np.ones(lengths.shape, int).cumsum(axis=0) - 1
    latest = np.maximum.accumulate(np.where(sums.trials > 0, stretch, -1))
    before = np.concatenate([latest[:1], latest[:-1]])
    before = np.where(before < 0, latest, before)  # a newcomer has only its first stretch to go by
    chances = np.take_along_axis(ratio(sums.trials, sums.w), before.clip(0), axis=0)

    elapsed = lengths.cumsum(axis=0)
    gone = chances * (elapsed - np.take_along_axis(elapsed, latest, axis=0)) > _MISSED_TRIALS
    variance = lengths * ratio(sums.ww.sum(axis=0), sums.w.sum(axis=0))
    short = lengths - sums.w > _SHORT_STRETCH * np.sqrt(variance)
    return np.where((latest < 0) | gone | short, 0, chances)


def _as_due(sums: Sums, due: np.ndarray) -> np.ndarray:
    """Whether the weights add up to what is due, within the luck of a Poisson count."""
    excess = ratio(due, sums.w).clip(1e-300)
    return (sums.w > 0) & (sums.size * (excess - 1 - np.log(excess)) < _SHORT_PAIR)
