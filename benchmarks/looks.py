"""What `analyze` would have said at every look at a log, worked out for all looks at once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from polyarm.inference.analysis.contest import paired
from polyarm.inference.analysis.intervals import difference, means
from polyarm.inference.analysis.scale import Scale, scale_of
from polyarm.inference.analysis.sums import Sums, stretch_ends, tally
from polyarm.inference.analyze import Analysis
from polyarm.inference.logs.log import Log

EVERY = 100
ALPHA = 0.05


def head(log: Log, rows: int) -> Log:
    chances = None if log.probability is None else log.probability[:rows]
    return replace(log, arm=log.arm[:rows], reward=log.reward[:rows], probability=chances)


def without_probabilities(log: Log) -> Log:
    return replace(log, probability=None)


def bounds(log: Log) -> np.ndarray:
    """The intervals, as [low or high, look, arm]."""
    found = []
    for looks, scale in _by_scale(log):
        sums = _until(log, scale, looks)
        found.append(np.array(means(sums, sums, scale, ALPHA)[1:]))
    return np.concatenate(found, axis=1)


def ever_misses(log: Log, truth: np.ndarray) -> np.ndarray:
    """For each arm, whether its interval leaves out its true mean at any look."""
    low, high = bounds(log)
    return ((truth < low) | (truth > high)).any(axis=0)


def parted(log: Log) -> Iterator[int]:
    """The looks at which one arm beats another, in any way of comparing them that may be used."""
    ends, arms = stretch_ends(log), np.arange(len(log.arms))
    for looks, scale in _by_scale(log):
        cuts = np.minimum(ends[: ends.searchsorted(looks[-1]) + 1, None], looks)
        stretches = _until(log, scale, cuts).each(lambda sums: np.diff(sums, axis=0, prepend=0))
        for matching in ("nothing", "time") if log.probability is None else ("probability",):
            rival, arm, fair = paired(stretches, arms, scale, ALPHA, matching)
            yield from looks[(fair & (difference(rival, arm).low > 0)).any(axis=(0, 2))]


def ever_decides(log: Log) -> bool:
    """Whether any arm is called best or worse at any look."""
    verdicts = (Analysis(head(log, rows)).summary()["verdict"] for rows in parted(log))
    return any((verdict != "undecided").any() for verdict in verdicts)


def _by_scale(log: Log) -> Iterator[tuple[np.ndarray, Scale]]:
    """Where most rewards are 0 and none is less, the scale changes only with the largest."""
    looks = np.arange(EVERY, len(log) + 1, EVERY)
    largest = np.maximum.accumulate(log.reward)[looks - 1]
    for alike in np.split(looks, np.flatnonzero(np.diff(largest)) + 1):
        yield alike, scale_of(head(log, alike[0]), None)


def _until(log: Log, scale: Scale, rows: np.ndarray) -> Sums:
    """The sums by arm over the first so many rows, for an array of such numbers."""
    ends, positions = np.unique(rows, return_inverse=True)
    sums = tally(head(log, ends[-1]), scale, ends)
    return sums.each(lambda part: part.cumsum(axis=0)[positions.reshape(rows.shape)])
