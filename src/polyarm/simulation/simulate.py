"""`simulate`: checks what was asked for, fills in the defaults, and plays it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from polyarm.errors import InputError
from polyarm.policies.contract import Policy
from polyarm.policies.given import PolicyLike, any_policy, one_or_several
from polyarm.problems.contract import Problem
from polyarm.problems.distributions import Distribution
from polyarm.problems.python_problem import PythonProblem
from polyarm.simulation.defaults import default_policies
from polyarm.simulation.lai_robbins import lai_robbins_rate
from polyarm.simulation.mailbox import MAX_STEPS, Feedback
from polyarm.simulation.plan import Plan
from polyarm.simulation.progress import progress_bar
from polyarm.simulation.result import Result
from polyarm.simulation.search import PULLS
from polyarm.simulation.tally import Tally
from polyarm.simulation.threads import play_plan, usable_cores
from polyarm.specs import Spec
from polyarm.specs.actions import action_in
from polyarm.specs.rules import FLAG, THREADS, seed_or_drawn, whole

DEFAULT_RUNS = 2000
WORK_BUDGET = 3e10  # (arms + 10) × steps × runs × policies: some ten seconds on two cores
LONGEST_SEARCH = 10**6  # by default
MAX_RUNS = 10**9
MAX_POLICIES = 10_000


def simulate(
    problem: Problem | str | Callable[..., Any] = "testbed",
    policies: PolicyLike | Iterable[PolicyLike] | None = None,
    *,
    steps: int | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    delay: int | str | Distribution = 0,
    batch: int = 1,
    minimize: bool = False,
    play_on: bool = False,
    lai_robbins: bool = False,
    progress: bool = True,
) -> Result:
    """Play each policy many times on a problem. All meet the same arms and the same luck.

    Args:
        problem: A problem, its spec, or a class of your own (see `PythonProblem`).
        policies: Policies, specs, index functions (see `Index`) or classes of your own (see
            `PythonPolicy`). By default, a set that suits the problem.
        steps: Choices in a run. By default 1,000, or a table's own length. If every policy stops
            by itself, this is only a limit, and by default up to a million.
        runs: By default 2,000, or fewer where that would take more than some ten seconds.
        seed: Fixes the result, whatever the threads. By default one is drawn, and kept in it.
        threads: By default one for each core.
        delay: The steps that a reward takes to arrive: a whole number, or a distribution such as
            "exponential(20)", whose draws are rounded.
        batch: Rewards are learned together, after every `batch` steps.
        minimize: Rewards are costs.
        play_on: Even if every policy stops by itself, each plays its answer to the last step.
        lai_robbins: Draw the Lai–Robbins rate on the chart of regret.
        progress: Show a bar, in a terminal or notebook, if the work takes over a second.

    >>> result = simulate("bernoulli([0.1, 0.9])", ["fixed(arm=0)"], steps=100, runs=2, seed=0)
    >>> round(result.summary()["regret"][0], 6)
    80.0
    """
    steps = None if steps is None else whole(1, MAX_STEPS).check("steps", steps)
    runs = None if runs is None else whole(1, MAX_RUNS).check("runs", runs)
    seed = seed_or_drawn(seed)
    threads = usable_cores() if threads is None else THREADS.check("threads", threads)
    feedback, minimize = Feedback.of(delay, batch), FLAG.check("minimize", minimize)
    play_on = FLAG.check("play_on", play_on)
    chosen = None if policies is None else _as_policies(policies)

    problem = as_problem(problem)
    rate = lai_robbins_rate(problem, minimize) if FLAG.check("lai_robbins", lai_robbins) else None
    scenario = problem.scenario()
    chosen = chosen or _as_policies(default_policies(scenario))
    for policy in chosen:
        policy.check_action(action_in(scenario.space), scenario.label)
        policy.check_rewards(*scenario.reward_range)
    lengths = np.array([steps or group.steps for group in scenario.groups])
    whole(1, MAX_STEPS).check("The length of a run", int(lengths.max()))

    plan = Plan(scenario, chosen, lengths, runs or 1, seed, feedback, minimize, play_on)
    _check_goals(plan, lai_robbins)
    if plan.searches and steps is None and len(lengths) == 1:
        plan = replace(plan, lengths=np.maximum(lengths, _search_limit(plan)))
    with progress_bar(progress) as report:
        play = partial(play_plan, threads=threads, report=report)
        if runs is None and plan.searches:
            return Result(*_search_within_budget(plan, play))
        if runs is None:
            plan = replace(plan, runs=_affordable_runs(plan))
        return Result(plan, play(plan), rate)


def as_problem(given: Any) -> Problem:
    if callable(given) and not (isinstance(given, type) and issubclass(given, Spec)):
        return PythonProblem(given)
    return Problem.of(given)


def _as_policies(given: object) -> list[Policy]:
    policies = [any_policy(each) for each in one_or_several(given)]
    if not 1 <= len(policies) <= MAX_POLICIES:
        raise InputError(f"Give from 1 to {MAX_POLICIES:,} policies, not {len(policies):,}.")
    return policies


def _check_goals(plan: Plan, lai_robbins: bool) -> None:
    if lai_robbins and plan.searches:
        raise InputError("The Lai–Robbins rate is for policies that play on, and these all stop.")
    for policy, goal in zip(plan.policies, plan.goals, strict=True):
        if plan.minimize and goal and goal.kind == "above":
            raise InputError(
                f"{policy} cannot minimize. Run it on the costs as they are: the arms below the "
                "threshold are those left out of its answer."
            )


def _search_limit(plan: Plan) -> int:
    affordable = int(plan.lengths[0] * WORK_BUDGET / plan.work())
    budgets = (2 * goal.budget for goal in plan.goals if goal)  # with room for late rewards
    return max(min(LONGEST_SEARCH, affordable), *budgets)


def _search_within_budget(
    plan: Plan, play: Callable[[Plan], list[Tally]]
) -> tuple[Plan, list[Tally]]:
    """How long runs take is known only by playing some, so ever more are played."""
    runs = 2
    while True:
        plan = replace(plan, runs=runs)
        tallies = play(plan)
        taken = np.mean([tally.totals[..., PULLS] for tally in tallies], axis=(0, 2))
        runs = min(_affordable_runs(replace(plan, lengths=taken)), 10 * runs)
        if runs < 2 * plan.runs:
            return plan, tallies


def _affordable_runs(plan: Plan) -> int:
    return int(np.clip(WORK_BUDGET / plan.work(), 2, DEFAULT_RUNS))
