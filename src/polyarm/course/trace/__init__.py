"""`trace`: the step-by-step table of some pulls, or of a policy left to play."""

from collections.abc import Iterable, Sequence
from typing import Any

from polyarm.agent.arms import Arm
from polyarm.course.steps import Learner, Machines
from polyarm.course.trace.pulls import LECTURE, MAX_ARMS, MAX_STEPS, Pull, name_arms, read_pulls
from polyarm.course.trace.table import Run, Trace
from polyarm.errors import InputError, LimitError
from polyarm.files import is_file
from polyarm.policies.contract import Policy
from polyarm.policies.given import PolicyLike, as_policy
from polyarm.problems.contract import Problem, Scenario
from polyarm.specs.rules import seed_or_drawn, whole

__all__ = ["Trace", "trace"]

DEFAULT_STEPS = 10
MAX_POLICIES = 20


def trace(
    source: Any = None,
    policies: PolicyLike | Iterable[PolicyLike] | None = None,
    *,
    steps: int | None = None,
    seed: int | None = None,
    after: Any = None,
    arms: Iterable[Arm] | int | str | None = None,
    **layout: str | None,
) -> Trace:
    """Show each step: why that arm, what it paid, and the arithmetic of the update.

    Args:
        source: Pulls, as text such as "1:5 2:-20", as (arm, reward) pairs, or in a file or data
            frame; or a problem for the policy to play. By default the lecture's eight pulls of
            the four machines, or with `steps` or `after` the machines themselves.
        policies: One or several. By default `greedy` for pulls and `epsilon_greedy` for a problem.
        steps: How many choices the policy makes in a problem: 10 by default.
        seed: The arms and the luck are those of the first run of `simulate` with this seed.
        after: Pulls that are made before the policy takes over.
        arms: For pulls, the arms' names or how many there are, if the pulls do not show it.
        layout: For a table: `arm` and `reward` name its columns; `blank`, `decimal` and `sheet`.

    >>> trace("1:5 2:-20 1:5", "greedy(step_size=0.5)").table()["values"].to_list()
    [[2.5, 0.0], [2.5, -10.0], [3.75, -10.0]]
    """
    seed = seed_or_drawn(seed)
    plays = steps is not None or after is not None
    if source is None and plays:
        source = "four_machines"
    elif source is None:
        source = LECTURE
        policies = ["greedy", "greedy(step_size=0.5)"] if policies is None else policies

    scenario = Problem.of(source).scenario() if _is_problem(source) else None
    if scenario is None and plays:
        raise InputError("steps and after are for a problem to play, and these are pulls.")
    if scenario is not None and arms is not None:
        raise InputError(f"arms is for pulls: {scenario.label} has arms of its own.")
    pulls, notes = read_pulls(source if scenario is None else after, **layout)
    if scenario is not None:
        arms = _arms_of(scenario)
        steps = DEFAULT_STEPS if steps is None else whole(1, MAX_STEPS).check("steps", steps)
    names, made = name_arms(pulls, arms)

    chosen = _as_policies(policies, "greedy" if scenario is None else "epsilon_greedy")
    if scenario is not None:
        for policy in chosen:
            policy.check_rewards(*scenario.reward_range)
    runs = [_run(policy, names, made, scenario, steps or 0, seed) for policy in chosen]
    return Trace(scenario and scenario.label, names, runs, seed, notes)


def _run(
    policy: Policy,
    names: Sequence[str],
    pulls: Sequence[Pull[int]],
    scenario: Scenario | None,
    steps: int,
    seed: int,
) -> Run:
    learner = Learner(names, policy, seed, horizon=len(pulls) + steps)
    start, taken = learner.known, [learner.told(*pull) for pull in pulls]
    if scenario is None:
        return Run(policy, start, taken, outlook=learner.outlook())
    machines = Machines(scenario, seed)
    for arm, _ in pulls:  # so that the problem's clock keeps up
        machines.pull(arm)
    means = machines.means
    return Run(policy, start, taken + [learner.play(machines) for _ in range(steps)], means)


def _is_problem(source: Any) -> bool:
    if not isinstance(source, str):
        return isinstance(source, Problem | type)
    may_be_misspelt = source.partition("(")[0].strip().isidentifier() and not is_file(source)
    return may_be_misspelt or Problem.knows(source)


def _arms_of(scenario: Scenario) -> Sequence[str]:
    if scenario.space:
        raise InputError(f"A trace follows a choice of one arm, unlike that in {scenario.label}.")
    if scenario.contextual:
        raise InputError(f"A trace follows arms without a context, and {scenario.label} has one.")
    if len(scenario.groups) > 1:
        raise InputError(f"A trace follows one set of arms, and {scenario.label} has several.")
    if len(names := scenario.groups[0].arms) > MAX_ARMS:
        raise LimitError(f"A trace shows up to {MAX_ARMS} arms, not {len(names):,}.")
    return names


def _as_policies(given: Any, default: str) -> list[Policy]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    listed = list(given) if several else [default if given is None else given]
    if not 1 <= len(listed) <= MAX_POLICIES:
        raise InputError(f"Give from 1 to {MAX_POLICIES} policies, not {len(listed):,}.")
    return [as_policy(each) for each in listed]
