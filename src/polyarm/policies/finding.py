"""What the policies that stop by themselves share.

Each has a `conclude` step, which acts on the lanes that have `news`. It sets each arm's `weight`,
its share of the coming pulls, and in the end the `answer`. From then on rewards are ignored, so
that late ones cannot take the answer back, and the answer is played.
"""

import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import Kernel, then
from polyarm.kernels.normal import fill_normal
from polyarm.kernels.record import PER_ARM, Array, Fields, Lanes, Record
from polyarm.policies.contract import FINDING, INITIAL, Goal, Program
from polyarm.policies.divergence import entropy
from polyarm.policies.noise import KnownNoise
from polyarm.policies.selection import pick_best, tries
from polyarm.specs.rules import number

BEST, WORST = 1, -1


class Confident(KnownNoise, name=None):
    """A policy that stops when it is sure enough of its answer.

    Args:
        delta: The chance of a wrong answer is at most this.
        tolerance: A difference in mean that does not matter. Without one, a tie is never settled.
    """

    _: KW_ONLY
    delta: Annotated[float, number(1e-100, 0.5)] = 0.05
    tolerance: Annotated[float, number(0)] = 0.0

    def confidence(self, claims: float) -> Fields:
        """The fields for an answer that is wrong only if one of so many claims is."""
        rarity = math.log(max(claims, 1) / self.delta)
        return {"rarity": rarity, "tolerance": self.tolerance, "sd": self.sd or 0.0}


@kernel
def share_by_weight(s: Record, turn: Record) -> None:
    for arm in range(s.arms):
        for lane in range(s.lanes):
            s.score[arm, lane] = -(tries(s.count, turn, arm, lane) + 1) / s.weight[arm, lane]


def finder(goal: Goal, own: Fields, conclude: Kernel, score: Kernel = share_by_weight) -> Program:
    per_arm = ["count", "total", "mean", "entropy", "luck", "weight", "score"]
    fields = {**FINDING, **dict.fromkeys(per_arm, PER_ARM), "news": Lanes("int64"), **own}
    review = then(reopen, conclude)
    return Program(
        fields, then(score, pick), then(learn, conclude), review, regroup=review, goal=goal
    )


@kernel
def reopen(s: Record, turn: Record) -> None:
    fill_normal(s.luck, turn, INITIAL)
    for lane in range(s.lanes):
        s.finished[lane], s.news[lane] = 0, 1
        for arm in range(s.arms):
            s.answer[arm, lane], s.weight[arm, lane] = 0.0, 1.0


@kernel
def pick(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        for arm in range(s.arms if s.finished[lane] else 0):
            s.score[arm, lane] = math.inf if s.answer[arm, lane] else s.mean[arm, lane]
    pick_best(s.score, turn, False)


@kernel
def learn(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        s.news[lane] = turn.due[lane] and not s.finished[lane]
        if s.news[lane]:
            at = turn.arm[lane], lane
            s.count[at] += 1
            s.total[at] += turn.reward[lane]  # a sum, so that equal records tie exactly
            s.mean[at] = s.total[at] / s.count[at]
            s.entropy[at] = entropy(min(max(s.mean[at], 0.0), 1.0))


@kernel
def ahead(s: Record, arm: int, rival: int, lane: int) -> bool:
    """Whether an arm's mean is the higher. A lot drawn for each arm settles ties."""
    own, other = s.mean[arm, lane], s.mean[rival, lane]
    leads: bool = own > other or (own == other and s.luck[arm, lane] > s.luck[rival, lane])
    return leads


@kernel
def extreme(s: Record, end: int, marks: Array, mark: float, lane: int) -> int:
    """The `BEST` or `WORST` of the arms with this mark, or −1 if there is none."""
    found = -1
    for arm in range(s.arms):
        if marks[arm, lane] == mark and (found < 0 or ahead(s, arm, found, lane) == (end == BEST)):
            found = arm
    return found
