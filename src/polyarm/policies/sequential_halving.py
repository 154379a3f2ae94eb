import math
from typing import Annotated

import numpy as np

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.random import GOLDEN, fork, uniform
from polyarm.kernels.record import Record
from polyarm.policies.contract import Goal, Policy, Program, Setting
from polyarm.policies.finding import BEST, ahead, extreme, finder
from polyarm.specs.rules import whole


class SequentialHalving(Policy):
    """Finds the best arm as well as it can with a `budget` of rewards, of any size.

    The budget is split evenly over ⌈log₂ K⌉ rounds, and the worse half of the arms leave after each
    (Karnin, Koren and Somekh, 2013). Here arms are judged on the rewards of all rounds so far. It
    promises no confidence: simulate it to see how often it errs.
    """

    budget: Annotated[int, whole(1, 10**12)]

    def program(self, setting: Setting) -> Program:
        rounds = (setting.arms - 1).bit_length()
        if self.budget < (least := rounds * setting.arms):
            raise SpecError(f"{self}: {setting.arms:,} arms need a budget of at least {least:,}.")
        sizes = [math.ceil(setting.arms / 2**done) for done in range(rounds + 1)]
        left, pulls = self.budget, []
        for done, size in enumerate(sizes[:-1]):
            pulls.append(left // (rounds - done) // size)
            left -= pulls[-1] * size
        fields = {"sizes": np.array(sizes), "quotas": np.cumsum([*pulls, 0])}
        return finder(Goal("best", 1, budget=self.budget), fields, conclude)


@kernel
def conclude(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        while s.news[lane] and not s.finished[lane]:
            alive, fewest, now = 0, math.inf, 0
            for arm in range(s.arms):
                alive += s.weight[arm, lane] != 0
                fewest = min(fewest, s.count[arm, lane] if s.weight[arm, lane] else math.inf)
            while s.sizes[now] > alive:
                now += 1
            if fewest < s.quotas[now]:
                break
            _drop_worst(s, alive // 2, lane)
            if alive <= 2:
                s.finished[lane], s.answer[extreme(s, BEST, s.weight, 1.0, lane), lane] = 1, 1.0


@kernel
def _drop_worst(s: Record, count: int, lane: int) -> None:
    """By quickselect. An arm whose fate is open has a lot in `score`, and the highest is pivot."""
    for arm in range(s.arms):
        s.score[arm, lane] = s.weight[arm, lane] * uniform(fork(GOLDEN, arm))
    while count:
        pivot = worse = 0
        for arm in range(s.arms):
            pivot = arm if s.score[arm, lane] > s.score[pivot, lane] else pivot
        for arm in range(s.arms):
            worse += s.score[arm, lane] > 0 and ahead(s, pivot, arm, lane)
        drops = worse < count  # the pivot and all that are worse; or else the others stay
        count -= (worse + 1) * drops
        for arm in range(s.arms):
            if s.score[arm, lane] and (arm == pivot or ahead(s, pivot, arm, lane) == drops):
                s.score[arm, lane], s.weight[arm, lane] = 0.0, not drops
