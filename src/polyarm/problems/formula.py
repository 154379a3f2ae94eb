import math
from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import cache
from typing import Annotated

from polyarm.errors import SpecError
from polyarm.kernels.adopting import adopt
from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.normal import normal_pair
from polyarm.kernels.random import fork, uniform
from polyarm.kernels.record import Record
from polyarm.problems.contract import (
    ARM_COUNT,
    REWARD_RANGE,
    Dynamics,
    Group,
    Numbered,
    Problem,
    Scenario,
)
from polyarm.problems.noise import luck
from polyarm.specs.rules import FUNCTION, LARGEST, NOTHING

MeanFunction = Callable[[int, int], float]
RewardFunction = Callable[[float, float, float], float]


class Formula(Problem, name=None):
    """Your own problem at engine speed, from compiled functions of numbers.

    Args:
        mean: `mean(arm, t)` is the expected reward of an arm, from 0, at a step, from 1.
        reward: `reward(mean, u, z)` pays one, given a uniform and a standard normal draw.
            Without it the reward is `mean + z`.
        reward_range: The lowest and highest reward, which Beta-type policies need to be told.
    """

    arms: Annotated[int, ARM_COUNT]
    mean: Annotated[MeanFunction, FUNCTION]
    _: KW_ONLY
    reward: Annotated[RewardFunction | None, FUNCTION | NOTHING] = None
    reward_range: Annotated[tuple[float, float], REWARD_RANGE] = (-math.inf, math.inf)

    def check(self) -> None:
        if self.reward_range[0] > self.reward_range[1]:
            raise SpecError(f"{self}: reward_range must give the lowest reward first.")

    def scenario(self) -> Scenario:
        reward = adopt(self.reward, (float, float, float)) if self.reward else unit_noise
        low, high = self.reward_range
        fields = {"low": max(low, -LARGEST), "high": min(high, LARGEST)}
        dynamics = Dynamics(fields, payer(reward), move=mover(adopt(self.mean, (int, int))))
        groups = [Group(Numbered(self.arms))]
        return Scenario(str(self), groups, lambda _: dynamics, self.reward_range, drifts=True)


@kernel
def unit_noise(mean: float, u: float, z: float) -> float:
    return mean + z


@cache
def mover(mean_of: MeanFunction) -> Kernel:
    @kernel
    def move(p: Record, world: Record) -> None:
        world.moved = True
        for arm in range(p.arms):
            mean = mean_of(arm, world.step)
            if not p.low <= mean <= p.high:
                world.fault = 1
            for lane in range(p.lanes):
                world.mean[arm, lane] = mean

    return move


@cache
def payer(reward_of: RewardFunction) -> Kernel:
    @kernel
    def pay(p: Record, world: Record) -> None:
        in_range = True
        for lane in range(p.lanes):
            bits = luck(world, lane)
            reward = reward_of(world.expected[lane], uniform(fork(bits, 0)), normal_pair(bits)[0])
            world.reward[lane] = reward
            in_range &= (p.low <= reward) & (reward <= p.high)
        if not in_range:
            world.fault = 1

    return pay
