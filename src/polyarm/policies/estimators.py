"""How an arm's value is stored and updated. Every selector works with every estimator."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal

import numpy as np

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp
from polyarm.kernels.normal import fill_normal
from polyarm.kernels.record import PER_ARM, Fields, Lanes, Record, Switch
from polyarm.policies.contract import INITIAL, Policy, Setting
from polyarm.policies.schedules import Decay, or_decay, schedule_table, scheduled
from polyarm.specs.rules import FLAG, listed, number, word

Ties = Annotated[Literal["random", "first"], word("random", "first")]

# An adaptive step size's three rows of `trace`, and its constants.
ALPHA, SLOPE, ERROR = range(3)
FIRST_ALPHA = 0.01
TUNING_RATE = 0.3


class ActionValuePolicy(Policy, name=None):
    """A policy that keeps an estimate Q of each arm's value: Q ← Q + α(reward − Q).

    Args:
        initial: Q before any reward: a number, "random" (standard normal), or one for each
            arm, of which an arm added later gets the highest.
        step_size: α. "average" is 1/n at an arm's nth reward, which makes Q the sample average.
            A constant follows rewards that change. A decay runs on the arm's own n.
            "adaptive" tunes each arm's α to its rate of change, and is never below 1/n.
        unbiased: Divide α by oₙ = oₙ₋₁ + α(1 − oₙ₋₁), o₀ = 0, so that `initial` leaves no trace.
    """

    _: KW_ONLY
    initial: Annotated[
        float | Literal["random"] | tuple[float, ...] | list[float],
        number() | word("random") | listed(number()),
    ] = 0.0
    step_size: Annotated[
        Literal["average", "adaptive"] | float | Decay,
        word("average", "adaptive") | or_decay(number(above=0, high=1)),
    ] = "average"
    unbiased: Annotated[bool, FLAG] = False

    def check(self) -> None:
        if self.unbiased and isinstance(self.step_size, str):
            raise SpecError(f"{self.name}: unbiased=True needs a step_size, such as 0.1.")

    def estimator(self, setting: Setting) -> Fields:
        """The fields that `start` and `update` work on."""
        size, adapts = self.step_size, self.step_size == "adaptive"
        return {
            "random_start": self.initial == "random",
            "initial": self._initial_values(setting),
            "averages": size == "average",
            "adapts": Switch(adapts),
            "step_size": schedule_table(1.0 if isinstance(size, str) else size),
            "unbiased": self.unbiased,
            "value": PER_ARM,
            "count": PER_ARM,
            "trace": Lanes(rows="arms", each=3 if adapts else 1),
        }

    def _initial_values(self, setting: Setting) -> np.ndarray:
        if not isinstance(self.initial, tuple):
            return np.full(setting.arms, 0.0 if self.initial == "random" else self.initial)
        founders = setting.founders or setting.names
        if len(self.initial) != len(founders):
            raise SpecError(
                f"{self.name}: initial has {len(self.initial)} values for {len(founders)} arms."
            )
        given, highest = dict(zip(founders, self.initial, strict=True)), max(self.initial)
        return np.array([given.get(name, highest) for name in setting.names])


@kernel
def start(s: Record, turn: Record) -> None:
    if s.random_start:
        fill_normal(s.value, turn, INITIAL)
        return
    for arm in range(s.arms):
        for lane in range(s.lanes):
            s.value[arm, lane] = s.initial[arm]


@kernel
def update(s: Record, turn: Record) -> None:
    if s.averages:
        average(s, turn)
        return
    if s.adapts:
        adapt(s, turn)
        return
    for lane in range(s.lanes):
        if turn.due[lane]:
            arm = turn.arm[lane]
            s.count[arm, lane] += 1
            alpha = scheduled(s.step_size, s.count[arm, lane])
            if s.unbiased:
                s.trace[arm, lane] += alpha * (1 - s.trace[arm, lane])
                alpha /= s.trace[arm, lane]
            s.value[arm, lane] += alpha * (turn.reward[lane] - s.value[arm, lane])


@kernel
def average(s: Record, turn: Record) -> None:
    """Keep `count` and, in `value`, the sample average."""
    for lane in range(s.lanes):
        if turn.due[lane]:
            arm = turn.arm[lane]
            s.count[arm, lane] += 1
            s.value[arm, lane] += (turn.reward[lane] - s.value[arm, lane]) / s.count[arm, lane]


@kernel
def adapt(s: Record, turn: Record) -> None:
    """Gradient descent of the squared error on ln α, as in Sutton's IDBD (1992).

    The slope is dQ/d ln α. Errors that keep its sign mean that Q lags, and α rises. Dividing by the
    mean squared error makes this the same at any scale of reward.
    """
    for lane in range(s.lanes):
        if turn.due[lane]:
            at, row = (turn.arm[lane], lane), 3 * turn.arm[lane]
            error, seen = turn.reward[lane] - s.value[at], s.count[at]
            s.count[at] += 1
            if seen == 0:
                s.value[at], s.trace[row + ALPHA, lane] = turn.reward[lane], FIRST_ALPHA
                continue
            tuned, slope = s.trace[row + ALPHA, lane], s.trace[row + SLOPE, lane]
            squared = s.trace[row + ERROR, lane]
            squared += max(1 / seen, tuned / 10) * (error * error - squared)
            lag = min(max(error * slope / squared, -1.0), 1.0) if squared else 0.0
            tuned = min(tuned * exp(TUNING_RATE * lag), 1.0)
            alpha = max(tuned, 1 / s.count[at])
            s.value[at] += alpha * error
            s.trace[row + ALPHA, lane], s.trace[row + ERROR, lane] = tuned, squared
            s.trace[row + SLOPE, lane] = (1 - alpha) * slope + alpha * error
