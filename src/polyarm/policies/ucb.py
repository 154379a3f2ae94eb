import math
from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import cache
from typing import Annotated, Literal

from polyarm.kernels.adopting import adopt
from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.record import PER_ARM, Record
from polyarm.kernels.record_type import scratch
from polyarm.policies import estimators
from polyarm.policies.contract import BROKEN, Program, Setting
from polyarm.policies.estimators import ActionValuePolicy, Ties
from polyarm.policies.selection import pick_best, pick_untried, tries
from polyarm.specs.rules import FUNCTION, number, word

GROWTHS: dict[str, Callable[[float], float]] = {
    "log": kernel(lambda t: math.log(t)),
    "log_log": kernel(lambda t: math.log(1 + math.log(t))),
    "sqrt": kernel(lambda t: math.sqrt(t)),
    "linear": kernel(lambda t: t),
    "constant": kernel(lambda t: 1.0),
}


class UCB(ActionValuePolicy):
    """The arm with the largest upper confidence bound, Q + c·√(ln t / N). Untried arms go first.

    `c` is in the rewards' units: c = √2 on rewards from 0 to 1 is UCB1 (Auer, Cesa-Bianchi and
    Fischer, 2002), whose regret grows as ln t. N includes pulls whose rewards are awaited.

    Args:
        growth: What stands for ln t: "log", "log_log" (ln(1 + ln t)), "sqrt", "linear",
            "constant", or a function of t.
        ties: "first" always takes the first of equal arms.
    """

    c: Annotated[float, number(0)] = 2.0
    _: KW_ONLY
    growth: Annotated[
        Literal["log", "log_log", "sqrt", "linear", "constant"] | Callable[[float], float],
        word(*GROWTHS) | FUNCTION,
    ] = "log"
    ties: Ties = "random"

    gives_scores = True

    def program(self, setting: Setting) -> Program:
        growth = adopt(self.growth, (float,)) if callable(self.growth) else GROWTHS[self.growth]
        fields = {
            **self.estimator(setting),
            "c": self.c,
            "first_of_ties": self.ties == "first",
            "width": PER_ARM,  # 1/√N, kept because only one arm's changes in a step
            "score": PER_ARM,
        }
        return Program(fields, chooser(growth), update, estimators.start)


@cache
def chooser(growth: Callable[[float], float]) -> Kernel:
    @kernel
    def choose(s: Record, turn: Record) -> None:
        if not s.first_of_ties and pick_untried(s.count, turn):
            return
        grown = growth(float(turn.step))
        if not grown < math.inf:
            turn.fault = BROKEN
        reach = s.c * math.sqrt(max(0.0, grown))
        for arm in range(s.arms):
            for lane in range(s.lanes):
                width = _width(tries(s.count, turn, arm, lane)) if turn.late else s.width[arm, lane]
                s.score[arm, lane] = s.value[arm, lane] + (reach * width if width else math.inf)
        pick_best(s.score, turn, s.first_of_ties)

    return choose


@kernel
def update(s: Record, turn: Record) -> None:
    estimators.update(s, turn)
    if turn.late:
        return
    # Three loops, so that the slow square root is done in a vector.
    width = scratch(s, 0.0)
    for lane in range(s.lanes):
        width[lane] = s.count[turn.arm[lane], lane]
    for lane in range(s.lanes):
        width[lane] = _width(width[lane])
    for lane in range(s.lanes):
        s.width[turn.arm[lane], lane] = width[lane]


@kernel
def _width(pulls: float) -> float:
    return 1 / math.sqrt(pulls) if pulls else 0.0
