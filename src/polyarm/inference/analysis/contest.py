"""Every arm's mean, its differences from the others, and the verdicts that those support."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from polyarm.inference.analysis import doubts
from polyarm.inference.analysis.intervals import Estimate, difference, lift, means
from polyarm.inference.analysis.matching import by_probability, by_traffic
from polyarm.inference.analysis.scale import Scale, scale_of
from polyarm.inference.analysis.sums import Sums, stretch_ends, tally
from polyarm.inference.logs.log import Log

_MOST_PAIRS = 40_000  # past 200 arms, each is compared with the leaders only
_MOMENTS = 60

Matching = Literal["probability", "time", "nothing"]


def paired(
    stretches: Sums, rivals: np.ndarray, scale: Scale, alpha: float, matching: Matching
) -> tuple[Estimate, Estimate, np.ndarray]:
    """For each [rival, arm]: the rival's mean, the arm's, and whether they can be compared.

    `alpha` is shared among all pairs of arms.
    """
    totals = stretches.each(lambda sums: sums.sum(axis=0))
    if matching == "probability":
        rival, arm, fair = by_probability(stretches, rivals)
    else:
        periods = stretches if matching == "time" else totals.each(lambda sums: sums[None])
        rival, arm, fair = by_traffic(periods, rivals)
    share = alpha / max(1, math.comb(fair.shape[-1], 2))
    return means(rival, totals, scale, share), means(arm, totals, scale, share), fair


class Contest:
    """The statistics of a log, as arrays by arm. Each is worked out when first needed.

    Attributes:
        alpha: The chance that an arm's interval ever misses, and that any verdict is ever wrong.
        control: The position of an arm that every other must be compared with.
    """

    def __init__(
        self,
        log: Log,
        *,
        alpha: float = 0.05,
        minimize: bool = False,
        cap: float | None = None,
        control: int | None = None,
    ) -> None:
        self.log, self.alpha, self.minimize, self.control = log, alpha, minimize, control
        self.scale = scale_of(log, cap)
        self.ends = stretch_ends(log)
        self.stretches = tally(log, self.scale, self.ends)
        self.totals = self.stretches.each(lambda sums: sums.sum(axis=0))
        self.sorted_by = None
        if log.time is None:
            self.sorted_by = doubts.sorted_by(log, self.stretches.trials)
            if self.sorted_by or log.repeats is not None:
                self.ends, self.stretches = self.ends[-1:], self.totals.each(lambda s: s[None])
        self.means = means(self.totals, self.totals, self.scale, alpha)

    @cached_property
    def matching(self) -> Matching:
        """What keeps a drift in time out of the comparisons."""
        if self.log.probability is not None:
            return "probability"
        moves = self.log.time is not None or doubts.split_moves(self.stretches.trials)
        return "time" if moves else "nothing"

    @cached_property
    def heavy_tailed(self) -> bool:
        return doubts.heavy_tailed(self.log, self.scale)

    @cached_property
    def misallocated(self) -> tuple[int, bool] | None:
        return doubts.misallocated(self.log)

    @property
    def withheld(self) -> bool:
        return self.heavy_tailed or self.misallocated is not None

    @cached_property
    def rivals(self) -> np.ndarray:
        """The arms that all are compared with: the control, and those surest to be good."""
        assured = self.means.high if self.minimize else -self.means.low
        leaders = np.argsort(assured, kind="stable")[: max(2, _MOST_PAIRS // len(assured))]
        return np.unique(leaders if self.control is None else np.append(leaders, self.control))

    @cached_property
    def pairs(self) -> tuple[Estimate, Estimate, np.ndarray]:
        return paired(self.stretches, self.rivals, self.scale, self.alpha, self.matching)

    @cached_property
    def verdicts(self) -> np.ndarray:
        """Each arm's "best", "worse" or "undecided"."""
        rival, arm, fair = self.pairs
        lead = difference(arm, rival) if self.minimize else difference(rival, arm)
        beats = fair & (lead.low > 0)
        verdicts = np.full(len(self.log.arms), "undecided")
        if beats.any() and not self.withheld:
            verdicts[beats.any(axis=0)] = "worse"
            verdicts[self.rivals[beats.sum(axis=1) == len(verdicts) - 1]] = "best"
        return verdicts

    def against(self, rival: int) -> tuple[Estimate, Estimate]:
        """Each arm's difference from one of the `rivals`, and its lift over it."""
        row = np.searchsorted(self.rivals, rival)
        theirs, ours, fair = self.pairs
        theirs, ours = theirs.at(row), ours.at(row)
        known = fair[row] & (np.arange(len(self.log.arms)) != rival) & (not self.withheld)
        return difference(ours, theirs).only(known), lift(ours, theirs).only(known)

    @cached_property
    def ranking(self) -> np.ndarray:
        """The arms from best to worst: by verdict, and then by mean."""
        means = self.means.value if self.minimize else -self.means.value
        return np.lexsort((means, self.verdicts == "worse", self.verdicts != "best"))

    def history(self, arms: Sequence[int]) -> tuple[np.ndarray, np.ndarray, Estimate]:
        """Some evenly spread `ends`, and until each: every arm's trials, and these arms' means."""
        elapsed = self.stretches.trials.sum(axis=1).cumsum()
        marks = np.linspace(0, elapsed[-1], _MOMENTS + 1)[1:]
        chosen = np.unique(np.searchsorted(elapsed, marks[marks > 0]))
        sums = self.stretches.each(lambda part: part.cumsum(axis=0)[chosen])
        own = sums.each(lambda part: part[:, arms])
        return self.ends[chosen], sums.trials, means(own, sums, self.scale, self.alpha)
