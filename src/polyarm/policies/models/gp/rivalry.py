"""Lets arms with a model each inform one another, where one's gain has been another's loss.

If the arms' means add up to much the same in every context, as when just one arm is right, then a
context that suits one arm tells against those that are less well known there.
"""

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Record
from polyarm.policies.models.gp.landmarks import fill_curved
from polyarm.policies.models.gp.memory import recall, slot_of
from polyarm.policies.models.gp.process import noise_variance, predict, prepare
from polyarm.policies.selection import on_offer

PROBES = 48
TRUST = 50.0  # most of the sum's variance is the models' own error, and not the truth's


@kernel
def measure_rivalry(s: Record, rows: int) -> None:
    """Compare the variance of the means' sum, over some rows, with the sum of their variances."""
    count, sums, sum_squares, squares, doubts = min(rows, PROBES), 0.0, 0.0, 0.0, 0.0
    for arm in range(s.arms):
        s.usual[arm, 0], s.probed[arm, 0] = 0.0, 1.0
    for probe in range(count):
        recall(s, slot_of(s, probe * rows // count))
        prepare(s)
        total = 0.0
        for arm in range(s.arms):
            fill_curved(s, arm)
            mean, variance = predict(s, arm)
            s.usual[arm, 0] += mean / count
            total, squares, doubts = total + mean, squares + mean * mean, doubts + variance
        sums, sum_squares = sums + total, sum_squares + total * total
    together, apart = sum_squares / count - (sums / count) ** 2, squares / count
    for arm in range(s.arms):
        apart -= s.usual[arm, 0] ** 2
    s.rivalry[0], s.rivals[0] = 0.0, s.arms
    if 1e-9 * noise_variance(s) < together < apart:
        excess = apart / together - 1
        s.rivalry[0] = TRUST * excess / (apart / noise_variance(s) + doubts / count)


@kernel
def weigh_rivals(s: Record, turn: Record) -> tuple[float, float]:
    """How far the forecast's sum is above the usual, and the gain for conditioning on the usual.

    An arm with the variance v then loses gain·v·surplus of its mean, and gain·v² of its variance.
    """
    if not s.rivalry[0] or s.rivals[0] != s.arms:
        return 0.0, 0.0
    surplus = variance = 0.0
    for arm in range(s.arms):
        if not (s.probed[arm, 0] and on_offer(turn, arm, 0)):
            return 0.0, 0.0
        surplus += s.value[arm, 0] - s.reward_origin[0] - s.usual[arm, 0]
        variance += s.doubt[arm, 0] ** 2
    return surplus, 1 / (noise_variance(s) / s.rivalry[0] + variance)
