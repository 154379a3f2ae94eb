"""The way to and from Gymnasium, which is imported only when it is needed."""

from contextlib import closing
from copy import deepcopy
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from polyarm.errors import SpecError, needing_extra
from polyarm.kernels.machine import InPython
from polyarm.kernels.record import Record
from polyarm.problems.contract import REWARD_RANGE, Dynamics, Group, Problem, Scenario
from polyarm.problems.synthetic import numbered_columns
from polyarm.specs.rules import LARGEST, NOTHING, listed, number

if TYPE_CHECKING:
    from gymnasium import Env

HINDSIGHT = (
    'The environment gives no info["means"], so every action was tried on a copy, and regret is '
    "against the best reward in hindsight. Luck adds the same to every policy's."
)


def as_environment(problem: Problem | str = "testbed", steps: int = 1) -> "Env[Any, Any]":
    """A problem as a Gymnasium environment, in which an episode is `steps` choices.

    `reset(seed=…)` begins a run and draws its arms, and `reset()` goes on with the same run.
    `info["means"]` has each arm's expected reward at the next choice.
    """
    with needing_extra("gymnasium"):
        import gymnasium

        from polyarm.problems.gym.environment import ID
    return gymnasium.make(ID, problem=problem, steps=steps)


class GymProblem(Problem, name=None):
    """A Gymnasium environment with discrete actions, whose every episode is one step.

    Its flattened observation is the context. `reset` may give `info["means"]`, each action's
    expected reward, and `info["action_mask"]`, those on offer.

    Args:
        environment: An environment, its registered id, or a function that makes one.
        reward_range: The lowest and highest reward, which `thompson` and its like need to know.
    """

    environment: Any
    reward_range: Annotated[tuple[float, float] | None, REWARD_RANGE | NOTHING] = None

    def __repr__(self) -> str:
        given = self.environment
        if isinstance(given, str):
            return given
        return getattr(given, "__name__", None) or type(getattr(given, "unwrapped", given)).__name__

    def _make(self) -> Any:
        with needing_extra("gymnasium"):
            gymnasium = import_module("gymnasium")
        given = self.environment
        if isinstance(given, str):
            try:
                return gymnasium.make(given)
            except gymnasium.error.Error as error:
                raise SpecError(f"Gymnasium cannot make {given!r}: {error}") from None
        made = given() if callable(given) else deepcopy(given)
        if not isinstance(made, gymnasium.Env):
            raise SpecError(f"{self} is not a Gymnasium environment.")
        return made

    def scenario(self) -> Scenario:
        with closing(self._make()) as sample:
            from gymnasium import spaces

            actions, seen = sample.action_space, sample.observation_space
            if not isinstance(actions, spaces.Discrete):
                raise SpecError(f"{self}: actions must be Discrete, to be arms, not {actions}.")
            if not seen.is_np_flattenable:
                raise SpecError(f"{self}: observations from {seen} do not flatten to a vector.")
            info = sample.reset(seed=0)[1]
        width = 0 if seen == spaces.Discrete(1) else spaces.flatdim(seen)
        first, restricts = int(actions.start), "action_mask" in info
        return Scenario(
            str(self),
            [Group([str(first + arm) for arm in range(actions.n)])],
            lambda _: self._dynamics(first, width, restricts),
            self.reward_range or (-np.inf, np.inf),
            drifts=not width,
            notes=() if "means" in info else (HINDSIGHT,),
            columns=numbered_columns("x", width),
            restricts=restricts,
        )

    def _dynamics(self, first: int, width: int, restricts: bool) -> Dynamics:
        from gymnasium.spaces import flatten

        low, high = self.reward_range or (-LARGEST, LARGEST)
        reward_rule, env = number(max(low, -LARGEST), min(high, LARGEST)), self._make()

        def reward(played: Any, arm: int) -> float:
            _, paid, terminated, truncated, _ = played.step(first + arm)
            if not (terminated or truncated):
                raise SpecError(f"{self}: an episode goes on after one step, so it is no bandit.")
            return float(reward_rule.check(f"{self}: a reward", float(paid)))

        def move(p: Record, world: Record) -> None:
            seen, info = env.reset(seed=world.stream.item(0) if world.step == 1 else None)
            world.moved, arms = True, range(world.arms)
            if width:
                cells = np.asarray(flatten(env.observation_space, seen), float)
                if (np.abs(cells) > LARGEST).any():
                    raise SpecError(f"{self}: an observation has a number beyond {LARGEST:g}.")
                world.context[:, 0] = cells
            offered = info.get("action_mask", [1] * world.arms)
            if len(offered) != world.arms or not any(offered):
                raise SpecError(f"{self}: action_mask needs a flag for each action, and one set.")
            if restricts:
                world.offered[:, 0] = offered
            if "means" in info:
                means = listed(number(), world.arms).check(f"{self}: means", info["means"])
            else:
                means = [reward(deepcopy(env), arm) if offered[arm] else 0.0 for arm in arms]
            world.mean[:, 0] = means

        def pay(p: Record, world: Record) -> None:
            world.reward[0] = reward(env, world.arm.item(0))

        return Dynamics({}, InPython(pay), move=InPython(move), one_lane=True)
