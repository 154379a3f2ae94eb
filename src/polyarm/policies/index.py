import math
from collections.abc import Callable
from functools import cache
from typing import Annotated

from polyarm.kernels.adopting import adopt
from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.record import PER_ARM, Record
from polyarm.policies.contract import BROKEN, Program, Setting
from polyarm.policies.estimators import ActionValuePolicy, start, update
from polyarm.policies.selection import pick_best, pick_untried, tries
from polyarm.specs.rules import FUNCTION

IndexFunction = Callable[[float, float, float], float]


class Index(ActionValuePolicy, name=None):
    """Your own policy at engine speed: the arm with the largest `function(mean, count, t)`.

    The function is compiled, so it may use numbers, `math` and `numba.njit` functions. Untried
    arms go first, so `count` is at least 1; it includes pulls whose rewards are awaited.

    >>> def optimist(mean, count, t):
    ...     return mean + 1 / count
    >>> Index(optimist)
    index(function=optimist)
    """

    function: Annotated[IndexFunction, FUNCTION]

    gives_scores = True

    def program(self, setting: Setting) -> Program:
        choose = chooser(adopt(self.function, (float, float, float)))
        return Program({**self.estimator(setting), "score": PER_ARM}, choose, update, start)


@cache
def chooser(index: IndexFunction) -> Kernel:
    @kernel
    def choose(s: Record, turn: Record) -> None:
        if pick_untried(s.count, turn):
            return
        t, broken = float(turn.step), False
        for arm in range(s.arms):
            for lane in range(s.lanes):
                pulls = tries(s.count, turn, arm, lane)
                score = min(float(index(s.value[arm, lane], max(pulls, 1.0), t)), 1e308)
                s.score[arm, lane] = score if pulls else math.inf
                broken |= math.isnan(s.score[arm, lane])
        if broken:
            turn.fault = BROKEN
        pick_best(s.score, turn, False)

    return choose
