"""Problems in which a choice is a set or a ranked list of another problem's arms."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import InPython, Step, then
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Record, Switch
from polyarm.problems.contract import ARM_COUNT, Dynamics, Problem, Scenario
from polyarm.problems.noise import pay_bernoulli
from polyarm.specs import nested
from polyarm.specs.actions import Sets
from polyarm.specs.constraints import SET_RULE, Constraint, SetRule, best_allowed
from polyarm.specs.rules import listed, number


class SetProblem(Problem, name=None):
    """The arms, their means and any context are those of `problem`."""

    problem: Annotated[Problem, nested(Problem)]

    def inner(self, size: int = 1) -> Scenario:
        scenario = self.problem.scenario()
        if scenario.space:
            raise SpecError(f"{self.name} needs a problem for one arm, unlike {scenario.label}.")
        if isinstance(scenario.dynamics([0]).pay, InPython):
            raise SpecError(f"{self.name} cannot take {scenario.label}, which pays in Python.")
        if size > (arms := min(len(group.arms) for group in scenario.groups)):
            raise SpecError(f"{self.name}: there cannot be {size:,} different arms of {arms:,}.")
        return scenario

    def around(
        self,
        inner: Scenario,
        terms: Sets,
        policies: Sequence[str],
        own: Fields,
        move: Step,
        pay: Step | None = None,
    ) -> Scenario:
        """`move` follows the inner problem's, and `pay` takes the place of its."""

        def dynamics(groups: Sequence[int]) -> Dynamics:
            plain = inner.dynamics(groups)
            if shared := own.keys() & plain.fields.keys():
                raise SpecError(f"{self.name} and {inner.label} both have the fields {shared}.")
            return plain._replace(
                fields={**plain.fields, **own},
                move=then(plain.move, move),
                pay=pay or plain.pay,
                work=plain.work + 20 * terms.size * (20 + len(inner.groups[0].arms)),
            )

        label = str(self).replace(str(self.problem), inner.label)
        return inner._replace(label=label, dynamics=dynamics, space=terms, policies=policies)

    def ranking(
        self,
        inner: Scenario,
        attention: Sequence[float],
        policies: Sequence[str],
        pay: Step | None = None,
    ) -> Scenario:
        """For a problem whose best choice is the best arms in order."""
        own = {
            "set_size": len(attention),
            "attention": np.array(attention, float),
            "cascades": Switch(pay is pay_cascade),
            "restricts": Switch(inner.restricts),
            "changes": inner.contextual,
            "unplaced": PER_ARM,
            "reach": PER_LANE,
        }
        terms = Sets(len(attention), ordered=pay is not None)
        return self.around(inner, terms, policies, own, rank, pay)

    def clicked(self, size: int) -> Scenario:
        scenario = self.inner(size)
        if not scenario.unit_rewards:
            raise SpecError(f"{self.name} needs click rates, which {scenario.label} does not have.")
        return scenario._replace(reward_range=(0.0, 1.0))


def learner_for(scenario: Scenario) -> str:
    """The policy that gives scores for these rewards and contexts."""
    return "lin_thompson" if scenario.has_features else scenario.sampler


class Slots(SetProblem):
    """Choose `size` of a problem's arms. Each pays as it would alone, and the rewards add up.

    >>> Slots("testbed", 3)
    slots(testbed(arms=10, mean=0), size=3)
    """

    size: Annotated[int, ARM_COUNT] = 3

    def scenario(self) -> Scenario:
        inner = self.inner(self.size)
        learner = learner_for(inner)
        bounds = {"thompson": "kl_ucb", "lin_thompson": "lin_ucb"}.get(learner, "ucb")
        policies = [f"top({each})" for each in ("uniform", "epsilon_greedy", bounds, learner)]
        policies += [f"best_set({learner})", "top(auto)"]
        return self.ranking(inner, [1.0] * self.size, policies)


class CascadeClicks(SetProblem):
    """A list of `size` arms is read from the top, down to the first click. That pays 1.

    The problem's means are the chances of a click on an arm that is read.
    """

    size: Annotated[int, ARM_COUNT] = 3

    def scenario(self) -> Scenario:
        inner = self.clicked(self.size)
        learner = learner_for(inner)
        policies = ["top(uniform)", f"top({learner})", "cascade(kl_ucb)", f"cascade({learner})"]
        return self.ranking(inner, [1.0] * self.size, policies, pay_cascade)


class PositionClicks(SetProblem):
    """A list in which each place is looked at with a chance of its own, its `attention`.

    The problem's means are the chances of a click on an arm that is looked at.
    """

    attention: Annotated[Sequence[float], listed(number(above=0, high=1))] = (1.0, 0.5, 0.25)

    def scenario(self) -> Scenario:
        inner, attention = self.clicked(len(self.attention)), list(self.attention)
        if attention != sorted(attention, reverse=True):
            raise SpecError(f"{self.name}: list the places from the most seen to the least.")
        learner = learner_for(inner)
        policies = ["top(uniform)", f"top({learner})"]
        policies += [f"position_based({each}, {attention})" for each in ("kl_ucb", learner)]
        return self.ranking(inner, attention, policies, pay_by_position)


class Constrained(SetProblem):
    """Choose any set of a problem's arms that a `rule` allows. Their rewards add up.

    Args:
        rule: matching(rows), knapsack(weights, capacity), or your own function from an array of
            scores to the positions of the best allowed set.
    """

    rule: Annotated[SetRule, SET_RULE]

    def scenario(self) -> Scenario:
        inner, rule = self.inner(), self.rule
        sizes = {len(group.arms) for group in inner.groups}
        if isinstance(rule, Constraint):
            for arms in sizes:
                rule.check_arms(arms)

        def find_best(p: Record, world: Record) -> None:
            if world.moved or inner.contextual:
                means = world.mean[:, 0]
                offered = world.offered[:, 0] != 0 if inner.restricts else np.ones(p.arms, bool)
                world.best[0] = means[best_allowed(rule, means, offered)].sum()

        learner = learner_for(inner)
        bounds = {"thompson": "ucb(c=0.5)", "lin_thompson": "lin_ucb"}.get(learner, "ucb")
        policies = [f"best_set({bounds})", f"best_set({learner})"]
        return self.around(inner, Sets(max(sizes), rule=rule), policies, {}, InPython(find_best))


@kernel
def rank(p: Record, world: Record) -> None:
    p.reach[0] = 1.0
    if not (world.moved or p.changes):
        return
    for arm in range(p.arms):
        away = p.restricts and not world.offered[arm, 0]
        p.unplaced[arm, 0] = -math.inf if away else world.mean[arm, 0]
    best = 0.0
    for place in range(p.set_size):
        leader = 0
        for arm in range(p.arms):
            leader = arm if p.unplaced[arm, 0] > p.unplaced[leader, 0] else leader
        mean, p.unplaced[leader, 0] = p.unplaced[leader, 0], -math.inf
        if mean > -math.inf:
            best += mean * (1 - best if p.cascades else p.attention[place])
    world.best[0] = best


@kernel
def pay_cascade(p: Record, world: Record) -> None:
    """`reach` is the chance that the reader gets this far."""
    pay_bernoulli(p, world)
    world.reward[0] *= world.above == 0
    world.expected[0] *= p.reach[0]
    p.reach[0] -= world.expected[0]


@kernel
def pay_by_position(p: Record, world: Record) -> None:
    world.expected[0] *= p.attention[world.place]
    pay_bernoulli(p, world)
