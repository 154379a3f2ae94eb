from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Record
from polyarm.kernels.record_type import scratch
from polyarm.policies.contract import Policy, Program, Setting
from polyarm.policies.schedules import Decay, or_decay, schedule_table, scheduled
from polyarm.policies.selection import fill_softmax, pick_by_chance, raise_to_top
from polyarm.specs.rules import FLAG, number


class Gradient(Policy):
    """Softmax over preferences H, which climb the gradient of the expected reward.

    The chosen arm gains α(r − r̄)(1 − π) and each other arm loses α(r − r̄)π (Sutton and Barto,
    section 2.8). A late reward is weighted by the arm's chance now over its chance then, so that
    the step still follows the gradient.

    Args:
        step_size: α, in units of 1/reward.
        baseline: r̄ is the mean of the earlier rewards. Without it r̄ is 0.
    """

    step_size: Annotated[float | Decay, or_decay(number(above=0))] = 0.1
    _: KW_ONLY
    baseline: Annotated[bool, FLAG] = True

    def program(self, setting: Setting) -> Program:
        fields: Fields = {
            "step_size": schedule_table(self.step_size),
            "baseline": self.baseline,
            "preference": PER_ARM,
            "average": PER_LANE,
            "rewards": PER_LANE,
        }
        return Program(fields, choose, update, admit=admit)


@kernel
def choose(s: Record, turn: Record) -> None:
    fill_softmax(turn.chances, s.preference, 1.0, turn)
    pick_by_chance(turn)


@kernel
def admit(s: Record, turn: Record) -> None:
    raise_to_top(s.preference, turn)


@kernel
def update(s: Record, turn: Record) -> None:
    push = scratch(s, 0.0)
    alpha = scheduled(s.step_size, turn.step)
    for lane in range(s.lanes):
        reward, earlier, due = turn.reward[lane], s.rewards[lane], turn.due[lane] != 0
        average = s.average[lane]
        surprise = reward - average
        gain = (surprise if earlier else 0.0) if s.baseline else reward
        push[lane] = alpha * gain if due else 0.0
        s.average[lane] = average + (surprise / (earlier + 1) if due else 0.0)
        s.rewards[lane] = earlier + due
    if turn.late:
        fill_softmax(turn.chances, s.preference, 1.0, turn)
        for lane in range(s.lanes):
            if turn.due[lane] and turn.chance[lane]:
                push[lane] *= turn.chances[turn.arm[lane], lane] / turn.chance[lane]
    for arm in range(s.arms):
        for lane in range(s.lanes):
            s.preference[arm, lane] -= push[lane] * turn.chances[arm, lane]
    for lane in range(s.lanes):
        s.preference[turn.arm[lane], lane] += push[lane]
