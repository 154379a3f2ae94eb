import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Protocol

import numpy as np

from polyarm.errors import SpecError
from polyarm.kernels.machine import InPython
from polyarm.kernels.record import Record
from polyarm.problems.contract import REWARD_RANGE, Dynamics, Group, Numbered, Problem, Scenario
from polyarm.specs.rules import FUNCTION, LARGEST, listed, number


class Environment(Protocol):
    """One run of a problem in plain Python. Arms are numbered from 0 and steps from 1."""

    def means(self, t: int) -> Sequence[float]: ...

    def reward(self, arm: int, t: int) -> float: ...


class PythonProblem(Problem, name=None):
    """Your own problem as a plain class, for anything at all.

    Each run makes a new `make(rng)`, where `rng` is a NumPy generator seeded for that run. It needs
    `means(t)`, every arm's expected reward, and `reward(arm, t)`. It may have a `reward_range`.
    """

    make: Annotated[Callable[[np.random.Generator], Environment], FUNCTION]

    def __repr__(self) -> str:
        return str(getattr(getattr(self.make, "func", self.make), "__name__", self.make))

    def scenario(self) -> Scenario:
        sample = self.make(np.random.default_rng(0))
        if not all(hasattr(sample, method) for method in ("means", "reward")):
            raise SpecError(f"{self} needs the methods means(t) and reward(arm, t).")
        arms = len(listed(number()).check(f"{self}.means(1)", sample.means(1)))
        declared = getattr(sample, "reward_range", (-math.inf, math.inf))
        low, high = REWARD_RANGE.check(f"{self}.reward_range", declared)
        groups = [Group(Numbered(arms))]
        return Scenario(
            str(self), groups, lambda _: self._dynamics(arms, low, high), (low, high), drifts=True
        )

    def _dynamics(self, arms: int, low: float, high: float) -> Dynamics:
        environments: list[Any] = []
        reward_rule = number(max(low, -LARGEST), min(high, LARGEST))
        means_rule = listed(reward_rule, arms)
        means_name, reward_name = f"{self}.means(t)", f"{self}.reward(arm, t)"

        def start(p: Record, world: Record) -> None:
            environments[:] = [self.make(np.random.default_rng(key)) for key in world.stream]

        def move(p: Record, world: Record) -> None:
            world.moved = True
            for lane, environment in enumerate(environments):
                world.mean[:, lane] = means_rule.check(means_name, environment.means(world.step))

        def pay(p: Record, world: Record) -> None:
            for lane, environment in enumerate(environments):
                reward = environment.reward(world.arm.item(lane), world.step)
                as_number = int(reward) if isinstance(reward, bool | np.bool_) else reward
                world.reward[lane] = reward_rule.check(reward_name, as_number)

        return Dynamics({}, InPython(pay), InPython(start), InPython(move))
