"""An agent that says what it does."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from polyarm.agent.agent import Agent
from polyarm.agent.arms import Arm
from polyarm.course.steps.knowledge import Knowledge, baseline, knowledge
from polyarm.course.steps.machines import Machines
from polyarm.course.steps.reasons import Choice, explain_choice
from polyarm.course.steps.updates import explain_update
from polyarm.policies.given import PolicyLike


@dataclass(frozen=True)
class Step:
    """One turn of the loop: choose, observe, update. `known` is as the update left it."""

    choice: Choice
    reward: float
    update: str
    known: Knowledge


class Learner:
    """A policy that plays, or is told what was pulled, one step at a time.

    >>> Learner(["A", "B"], "greedy(step_size=0.5)", seed=0).told(1, -20).update
    'Q ← 0 + 0.5·(−20 − 0) = −10'
    """

    def __init__(
        self, arms: Iterable[Arm], policy: PolicyLike, seed: int, horizon: int | None = None
    ) -> None:
        self.agent = Agent(arms, policy, seed=seed, horizon=horizon)

    @property
    def known(self) -> Knowledge:
        return knowledge(self.agent)

    def consider(self, arm: int | None = None) -> Choice:
        """The next choice, or how the policy sees the arm at this position. Nothing changes."""
        twin, chances = copy.deepcopy(self.agent), self._chances()
        own = twin.arms.index(twin.choose().arm)
        given = arm is not None
        return explain_choice(twin, self.known, chances, own if arm is None else arm, given)

    def outlook(self) -> Choice:
        """How the policy sees its likeliest next choice, with nothing drawn."""
        chances = self._chances()
        return self.consider(chances.index(max(chances)))

    def play(self, machines: Machines) -> Step:
        """Choose, pull and learn."""
        agent, before, chances = self.agent, self.known, self._chances()
        decision = agent.choose()
        choice = explain_choice(agent, before, chances, agent.arms.index(decision.arm), False)
        return self._learn(choice, machines.pull(choice.arm), partial(agent.update, decision))

    def told(self, arm: int, reward: float) -> Step:
        """Learn that the arm at this position was pulled and paid so much."""
        agent, choice = self.agent, self.consider(arm)
        chance = choice.chances[arm]  # NaN from a class that states none
        observe = partial(
            agent.observe, agent.arms[arm], probability=chance if chance > 0 else None
        )
        return self._learn(choice, reward, observe)

    def _chances(self) -> list[float]:
        return list(self.agent.probabilities().values())

    def _learn(self, choice: Choice, reward: float, update: Callable[[float], object]) -> Step:
        before, mean = self.known, baseline(self.agent)
        update(reward)
        reward, after = float(reward), self.known
        arithmetic = explain_update(self.agent.policy, choice, reward, before, after, mean)
        return Step(choice, reward, arithmetic, after)
