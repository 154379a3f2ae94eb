"""What other policies would have earned, from a log of the choices that one policy made."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from polyarm.agent.agent import Agent
from polyarm.agent.arms import Arm
from polyarm.agent.base import BaseAgent
from polyarm.agent.recorder import Recorder
from polyarm.errors import InputError
from polyarm.files import is_file
from polyarm.inference.logs.cases import read_cases
from polyarm.inference.logs.layouts import Layout, column_names
from polyarm.inference.logs.opening import open_log
from polyarm.inference.offpolicy import targets
from polyarm.inference.offpolicy.arms import evaluate_arms
from polyarm.inference.offpolicy.evaluation import Evaluation
from polyarm.inference.offpolicy.player import reads_context
from polyarm.inference.offpolicy.points import evaluate_points
from polyarm.policies.contract import Policy
from polyarm.policies.given import PolicyLike, any_policy, one_or_several
from polyarm.specs.rules import FLAG, SEED
from polyarm.tables import Source
from polyarm.tables.blanks import Blank
from polyarm.tables.numerals import DecimalMark

Candidate: TypeAlias = PolicyLike | Agent | Recorder | os.PathLike[str]


def evaluate(
    log: Source,
    policies: Candidate | Iterable[Candidate] | None = None,
    *,
    arm: str | None = None,
    reward: str | None = None,
    probability: str | None = None,
    uniform: bool = False,
    choices: str | Iterable[str] | None = None,
    chances: str | Iterable[str] | None = None,
    context: str | Iterable[str] | None = None,
    position: str | None = None,
    among: str | None = None,
    time: str | None = None,
    arms: Iterable[Arm] | int | None = None,
    between: Sequence[float] | None = None,
    bandwidth: float = 0.05,
    minimize: bool = False,
    seed: int = 0,
    blank: Blank | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> Evaluation:
    """Estimate each policy's mean reward on the cases in a log.

    Args:
        log: A file or a data frame. `arm`, `reward` and `probability` name its columns, unless it
            is an agent's own log, the Open Bandit Dataset or one of Vowpal Wabbit's.
        policies: Specs, agents or their files. An agent is judged as it stands, and a policy that
            learns is replayed from scratch. By default an even split, and each arm by itself.
        uniform: Every logged choice was uniformly random, so no probabilities are needed.
        choices: Columns that each name the arm which some policy would choose.
        chances: Columns that each hold some policy's chance of the logged arm; or a name such as
            "p_{arm}", for a column of chances for every arm.
        context: The columns that were known before the choice, for policies and the reward model.
        position: The column of the place on the page that the arm was shown in.
        among: The column that lists the arms on offer.
        time: The column to sort the rows by. Without it they are taken to be in order.
        arms: Every arm, if the log does not play them all.
        between: The choices are points of this interval, (low, high). `arm` then names their
            column, and `probability` that of their densities.
        bandwidth: For points: a policy's are spread over this share of the interval to each side.
        minimize: Rewards are costs.
        seed: For replay.

    >>> import polars as pl
    >>> log = pl.DataFrame({"ad": ["A", "B"] * 500, "click": [1, 0, 0, 0] * 250})
    >>> found = evaluate(log, "fixed(arm='A')", arm="ad", reward="click", uniform=True)
    >>> found.summary().select("estimator", "value", "effective_size").row(0)
    ('ips', 0.5, 500.0)
    """
    seed, minimize = SEED.check("seed", seed), FLAG.check("minimize", minimize)
    if FLAG.check("uniform", uniform) and probability is not None:
        raise InputError("Give the probabilities or say that the log was uniform, not both.")
    candidates = _named(policies)
    choices = column_names(choices, "choices") or ()
    chances = column_names(chances, "chances") or ()
    if policies is not None and not (candidates or choices or chances):
        raise InputError("Give at least one policy.")
    layout = Layout(
        arm, reward, probability, time, position, among, column_names(context, "context")
    )

    agents = [each._core.layout for _, each in candidates if isinstance(each, BaseAgent)]
    for_points = between is not None or any(each.action == "point" for _, each in candidates)
    for _, each in candidates:
        policy = each.policy if isinstance(each, BaseAgent) else each
        policy.check_action("point" if for_points else "arm", "this evaluation")
    fresh = [each for _, each in candidates if isinstance(each, Policy)]
    readers = [each for each in fresh if for_points or reads_context(each)]
    described = bool(layout.context or readers or any(any(each.widths) for each in agents))
    opened = open_log(
        log,
        layout,
        [name for name in (*choices, *chances) if targets.EACH_ARM not in name],
        described=described or any(targets.EACH_ARM in name for name in chances),
        features=[name for each in agents for name in each.context.names],
        decimal=decimal,
        sheet=sheet,
    )
    if for_points or opened.points:
        if chances or position or among or arms is not None:
            raise InputError("chances, position, among and arms are not for a log of points.")
        return evaluate_points(
            opened, candidates, choices, between, bandwidth, uniform, minimize, seed, blank
        )
    cases = read_cases(opened, described=described, arms=arms, blank=blank)
    if uniform and cases.log.probability is None:
        cases = cases.taken_as_uniform()
    return evaluate_arms(cases, candidates, choices, chances, minimize, seed)


def _named(given: Candidate | Iterable[Candidate] | None) -> list[tuple[str, Policy | Agent]]:
    named: list[tuple[str, Any]] = []
    for each in [] if given is None else one_or_several(given):
        agent: Any = each.agent if isinstance(each, Recorder) else each
        if isinstance(agent, BaseAgent):
            named.append((f"agent with {agent.policy}", agent))
        elif isinstance(each, os.PathLike) or (isinstance(each, str) and _is_path(each)):
            named.append((Path(each).name, Agent.load(each)))
        else:
            named.append((str(policy := any_policy(each)), policy))
    return named


def _is_path(text: str) -> bool:
    return not Policy.knows(text) and (is_file(text) or ("(" not in text and "." in text))
