"""How strongly a finder's rewards speak against a claim about the true means.

Evidence is the logarithm of a likelihood ratio, mixed over alternatives. Against a true claim it
ever reaches r with chance exp(−r) at most, however arms are chosen and however often one looks
(Ville's inequality). For rewards from 0 to 1 the mixture is Beta(½, ½), which costs at most
½ ln 4n against the best fit; for normal rewards it is Robbins's.
"""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import log
from polyarm.kernels.record import Record
from polyarm.policies.divergence import cross_entropy

ROUGHLY, EXACTLY = 7, 50  # halvings of an interval; too few can only overstate a separation


@kernel
def against_mean(s: Record, arm: int, mean: float, lane: int) -> float:
    """The evidence that an arm's true mean is not this one."""
    weight, price = _terms(s, s.count[arm, lane])
    return weight * _divergence(s, arm, mean, lane) - price


@kernel
def beats(s: Record, arm: int, rival: int, slack: float, lane: int) -> bool:
    """Whether an arm, whose mean is the higher so far, is shown to be no `slack` below a rival."""
    own, other = s.count[arm, lane], s.count[rival, lane]
    if not (own and other):
        return False
    (own, own_price), (other, other_price) = _terms(s, own), _terms(s, other)
    needed = s.rarity + own_price + other_price
    for halvings in (ROUGHLY, EXACTLY):
        if separation(s, (arm, rival), (own, other), slack, lane, halvings) < needed:
            return False
    return True


@kernel
def separation(
    s: Record,
    pair: tuple[int, int],
    pulls: tuple[float, float],
    slack: float,
    lane: int,
    halvings: int,
) -> float:
    """The log likelihood ratio against the likeliest means that put the second `slack` ahead."""
    (arm, rival), (n, m) = pair, pulls
    p, q = s.mean[arm, lane], s.mean[rival, lane]
    x = (n * p + m * (q - slack)) / (n + m)
    if slack and not s.sd:  # the two variances then differ, and there is no formula
        low, high = max(q - slack, 0.0), min(p, 1 - slack)
        x, stride = (low + high) / 2, (high - low) / 4
        for _ in range(halvings):
            y = x + slack
            slope = n * (x - p) * (y * (1 - y)) + m * (y - q) * (x * (1 - x))
            x, stride = x - math.copysign(stride, slope), stride / 2
    return n * _divergence(s, arm, x, lane) + m * _divergence(s, rival, x + slack, lane)


@kernel
def _terms(s: Record, n: float) -> tuple[float, float]:
    """What n rewards multiply the divergence by, and the price of the mixture."""
    return (n * n / (n + 1), 0.5 * log(n + 1)) if s.sd else (n, 0.5 * log(max(4 * n, 1.0)))


@kernel
def _divergence(s: Record, arm: int, mean: float, lane: int) -> float:
    seen: float = s.mean[arm, lane]
    if s.sd:
        z: float = (seen - mean) / s.sd
        return z * z / 2
    divergence: float = cross_entropy(seen, mean) - s.entropy[arm, lane]
    return divergence
