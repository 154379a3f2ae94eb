"""Checks for the author of a policy: what simulation, the agent and evaluation rely on."""

import math
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from polyarm.agent.agent import Agent
from polyarm.errors import ConformanceError, PolyarmError, SnapshotError
from polyarm.policies.contract import Policy
from polyarm.policies.given import PolicyLike, as_policy
from polyarm.policies.python_policy import PythonPolicy
from polyarm.problems.contract import Problem
from polyarm.simulation.simulate import simulate
from polyarm.specs.rules import whole

STEPS = 200
DRAWS = 2000
SURPRISE = 1e-7  # the p-value below which frequencies are taken not to match
LATE = {"delay": "exponential(4)", "batch": 3}


def check_policy(policy: PolicyLike, arms: int = 5) -> None:
    """Raise `ConformanceError`, naming each promise of the contract that the policy breaks.

    It is seeded, and plays rewards from 0 to 1. Call it from a test of your own.

    >>> check_policy("epsilon_greedy")
    """
    subject = _Subject(as_policy(policy), whole(2, 10_000).check("arms", arms))
    checks = CHECKS if isinstance(subject.policy, PythonPolicy) else CHECKS + KERNEL_CHECKS
    if broken := [str(check.__doc__) for check in checks if not check(subject)]:
        raise ConformanceError("\n- ".join([f"This does not hold for {subject.policy}:", *broken]))


class _Subject:
    def __init__(self, policy: Policy, arms: int) -> None:
        self.policy, self.arms = policy, arms
        self.context = [0.5, -1.0] if policy.needs_context else None
        self.pays = np.linspace(0.2, 0.8, arms).tolist()

    @property
    def problem(self) -> Problem:
        contextual = f"logistic(arms={self.arms}, features=2)"
        return Problem.of(contextual if self.context else f"bernoulli({self.pays})")

    def fresh(self) -> Agent:
        return Agent(self.arms, self.policy, seed=0, horizon=STEPS)

    def trained(self) -> Agent:
        agent = self.fresh()
        self.play(agent, 4 * self.arms)
        return agent

    def play(self, agent: Agent, steps: int, among: list[int] | None = None) -> list[Any]:
        chosen = []
        for _ in range(steps):
            decision = agent.choose(self.context, among)
            agent.update(decision, self.pays[int(decision.arm)])
            chosen.append(decision.arm)
        return chosen


def _survives_text_and_pickle(subject: _Subject) -> bool:
    """Its spec and its pickle give the same policy."""
    policy = subject.policy
    if Policy.members().get(policy.name) is not type(policy):
        return True
    return {Policy.of(str(policy)), pickle.loads(pickle.dumps(policy))} == {policy}


def _lanes_keep_apart(subject: _Subject) -> bool:
    """A run is the same alone and beside others, with rewards prompt or late."""

    def first_runs(runs: int, feedback: dict[str, Any]) -> Any:
        settings = {"steps": STEPS, "seed": 0, "runs": runs, **feedback}
        return simulate(subject.problem, subject.policy, **settings).totals().head(2)

    return all(first_runs(2, when).equals(first_runs(100, when)) for when in ({}, LATE))


def _agent_is_simulator(subject: _Subject) -> bool:
    """An agent makes the simulator's choices."""
    if subject.context:
        return True
    steady = simulate(f"arms({subject.pays})", subject.policy, steps=STEPS, runs=1, seed=0)
    pulls = steady.pulls()["pulls"].to_numpy()
    chosen = subject.play(subject.fresh(), round(pulls.sum()))
    return np.array_equal(np.bincount(chosen, minlength=subject.arms), pulls)


def _keeps_to_the_offer(subject: _Subject) -> bool:
    """It chooses only arms on offer, and their chances add up to 1."""
    agent, among = subject.trained(), [*range(0, max(subject.arms - 1, 1), 2)]
    with suppress(PolyarmError):
        chances = agent.probabilities(subject.context, among)
        total = math.fsum(chances[arm] for arm in among)
        return math.isclose(total, 1) and set(subject.play(agent, 50, among)) <= set(among)
    return False


def _chances_are_true(subject: _Subject) -> bool:
    """Choices come as often as its probabilities say."""
    agent, counts = subject.trained(), np.zeros(subject.arms, int)
    chances = np.array([*agent.probabilities(subject.context).values()])
    moment = agent._core.moment()
    for seed in range(DRAWS):
        agent._core.return_to(moment)
        agent.reseed(seed)
        counts[int(agent.choose(subject.context).arm)] += 1
    chances[np.isclose(chances, 1, rtol=1e-9)] = 1  # any other outside 0 to 1 has tails of NaN
    tails = np.minimum(bdtr(counts, DRAWS, chances), bdtrc(counts - 1, DRAWS, chances))
    return bool((2 * tails > SURPRISE).all())


def _snapshots_are_whole(subject: _Subject) -> bool:
    """A snapshot holds all its state, which must be in `Lanes` fields."""
    agent = subject.trained()
    try:
        restored = Agent.from_bytes(agent.to_bytes(), subject.policy)
    except SnapshotError:  # what keeps its state in Python can only be pickled
        restored = pickle.loads(pickle.dumps(agent))
    return subject.play(restored, STEPS) == subject.play(agent, STEPS)


CHECKS: list[Callable[[_Subject], bool]] = [
    _survives_text_and_pickle,
    _lanes_keep_apart,
    _agent_is_simulator,
    _snapshots_are_whole,
]
# A plain class is not told the offer, and draws from a generator that cannot be wound back.
KERNEL_CHECKS = [_keeps_to_the_offer, _chances_are_true]
