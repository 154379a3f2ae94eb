"""All that differs between bandits that choose an arm, a set and a point."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from msgspec import json

from polyarm.agent.arms import Arm, Arms
from polyarm.errors import InputError, LimitError
from polyarm.inference.logs.layouts import POINT_LOG
from polyarm.policies.contract import Policy, Setting
from polyarm.service.messages import (
    MAX_ARMS,
    Answer,
    AnyAnswer,
    Change,
    Context,
    Definition,
    PointAnswer,
    Question,
    Report,
    SetAnswer,
)
from polyarm.service.schema import NO_ARM, Entry
from polyarm.specs.actions import ACTIONS, BOX, Sets
from polyarm.specs.parser import brief

PURSE = ("budget", "costs", "max_costs")
Names = Mapping[int, Arm]  # by serial number


class Pick(NamedTuple):
    """An arm that was chosen, by its serial number."""

    arm: int
    probability: float | None
    point: str | None = None  # as JSON
    size: int | None = None  # of its set


class ArmAction:
    """A bandit that chooses one arm. The others are written as their differences from it."""

    no_verdict: str | None = None  # why its log cannot be analysed

    def plan(self, definition: Definition, policy: Policy) -> tuple[Setting, dict[str, Any]]:
        """What its policy will be told, and the arguments of its agent."""
        _refuse_budget(definition, policy)
        return _plan_for_arms(definition, policy)

    def terms(self, agent: Any) -> dict[str, object]:
        """The parts of a definition that only the agent keeps, to compare with another's."""
        return {"arms": set(agent.arms)}

    def rehearse(self, agent: Any, reward: float) -> None:
        """Make the calls that requests will, so that they are compiled by then."""
        agent.observe(agent.choose().arm, reward)
        agent.probabilities()

    def check_change(self, change: Change) -> None:
        pass

    def check_question(self, question: Question) -> None:
        pass

    def picks(self, agent: Any, made: Any, serials: Mapping[Arm, int]) -> list[Pick]:
        """The rows of the log for a decision of the agent."""
        return [Pick(serials[made.arm], made.probability)]

    def answer(self, name: str, entries: Sequence[Entry], names: Names) -> AnyAnswer:
        return Answer(name, names[entries[0].arm], entries[0].probability)

    def rewards(self, report: Report, count: int) -> list[float]:
        """One for each of a decision's `count` arms."""
        if isinstance(report.reward, list):
            raise InputError(f"The reward of {brief(report.id)} must be one number.")
        return [float(report.reward)]

    def learn(
        self, agent: Any, entries: Sequence[Entry], rewards: list[float], context: Any, names: Names
    ) -> None:
        """`names` lacks the arms that have been removed."""
        if (entry := entries[0]).arm in names:
            agent.observe(names[entry.arm], rewards[0], context, probability=entry.probability)

    def log_columns(self, bandit: Any) -> Sequence[str]:
        return ["id", "time", "arm", "probability", "reward"]


class SetAction(ArmAction):
    no_verdict = "The arms of a set are not separate trials, so there is no verdict."

    def plan(self, definition: Definition, policy: Policy) -> tuple[Setting, dict[str, Any]]:
        if definition.minimize:
            raise InputError("A set of arms is chosen to maximize.")
        setting, arguments = _plan_for_arms(definition, policy)
        purse = {name: getattr(definition, name) for name in PURSE}
        return setting._replace(space=Sets(costs="known")), arguments | purse

    def terms(self, agent: Any) -> dict[str, object]:
        return super().terms(agent) | {"costs": agent.budget_left is None or agent.prices}

    def rehearse(self, agent: Any, reward: float) -> None:
        made = agent.choose()
        agent.observe_set(made.arms, [reward] * len(made.arms), probabilities=made.probabilities)

    def check_question(self, question: Question) -> None:
        if question.unit:
            raise InputError("A unit keeps one arm, and this bandit chooses sets. Send an id.")

    def picks(self, agent: Any, made: Any, serials: Mapping[Arm, int]) -> list[Pick]:
        chances = zip_longest(made.arms, made.probabilities or ())
        return [Pick(serials[arm], chance, size=len(made.arms)) for arm, chance in chances] or [
            Pick(NO_ARM, None, size=0)
        ]

    def answer(self, name: str, entries: Sequence[Entry], names: Names) -> AnyAnswer:
        arms = [names[entry.arm] for entry in entries if entry.size]
        return SetAnswer(name, arms, _probabilities(entries))

    def rewards(self, report: Report, count: int) -> list[float]:
        if not isinstance(report.reward, list) or len(report.reward) != count:
            wanted = f"a list of {count:,}, one for each arm"
            raise InputError(f"The reward of {brief(report.id)} must be {wanted}.")
        return [*map(float, report.reward)]

    def learn(
        self, agent: Any, entries: Sequence[Entry], rewards: list[float], context: Any, names: Names
    ) -> None:
        """A late cost is not learned, since some workers will have got there before it came."""
        costs = [entry.reserved if entry.reward is None else entry.cost for entry in entries]
        agent.observe_set(
            [names.get(entry.arm) for entry in entries],
            rewards,
            context,
            costs=None if None in costs else costs,
            probabilities=_probabilities(entries),
        )

    def log_columns(self, bandit: Any) -> Sequence[str]:
        return [*super().log_columns(bandit), "place", *["cost"] * (bandit.budget is not None)]


class PointAction(ArmAction):
    no_verdict = "Points have no verdict. Give the log to `polyarm evaluate`."

    def plan(self, definition: Definition, policy: Policy) -> tuple[Setting, dict[str, Any]]:
        _refuse_budget(definition, policy)
        box = BOX.check("between", _given(definition, policy, "between", "arms"))
        if (bins := policy.bins(box)) > MAX_ARMS:
            raise LimitError(f"A bandit's grid may have {MAX_ARMS:,} points.")
        described(None, definition.features)
        return Setting([*map(str, range(bins))], columns=(), space=box), {"arms": box}

    def terms(self, agent: Any) -> dict[str, object]:
        return {"between": agent.box}

    def rehearse(self, agent: Any, reward: float) -> None:
        agent.observe(agent.choose().point, reward)

    def check_change(self, change: Change) -> None:
        if change.arms is not None:
            raise InputError("This bandit chooses points, so it has no arms to change.")

    def check_question(self, question: Question) -> None:
        if question.among:
            raise InputError("among is for arms, and this bandit chooses points.")

    def picks(self, agent: Any, made: Any, serials: Mapping[Arm, int]) -> list[Pick]:
        part = int(agent.bins_of(np.array(made.point, ndmin=2))[0])
        return [Pick(part, made.density, json.encode(made.point).decode())]

    def answer(self, name: str, entries: Sequence[Entry], names: Names) -> AnyAnswer:
        return PointAnswer(name, decoded(entries[0].point), entries[0].probability)

    def learn(
        self, agent: Any, entries: Sequence[Entry], rewards: list[float], context: Any, names: Names
    ) -> None:
        agent.observe(decoded(entries[0].point), rewards[0], context)

    def log_columns(self, bandit: Any) -> Sequence[str]:
        return POINT_LOG


BY_NAME = {"arm": ArmAction(), "set": SetAction(), "point": PointAction()}


def decoded(text: str | None) -> Any:
    return text and json.decode(text)


def described(names: list[Arm] | None, features: list[Context] | None) -> dict[Arm, Context]:
    """Each arm's features, if any are given."""
    if features is None:
        return {}
    if names is None or len(names) != len(features):
        raise InputError("features goes with arms, and has one entry for each.")
    return dict(zip(Arms(names).names, features, strict=True))


def _plan_for_arms(definition: Definition, policy: Policy) -> tuple[Setting, dict[str, Any]]:
    names = _given(definition, policy, "arms", "between")
    arms = described(names, definition.features) or names
    return Setting(Arms(names).texts, columns=()), {"arms": arms}


def _given(definition: Definition, policy: Policy, wanted: str, unwanted: str) -> Any:
    misplaced = getattr(definition, unwanted) is not None
    if misplaced or getattr(definition, wanted) is None:
        advice = f"Give {wanted}{f', not {unwanted}' * misplaced}."
        raise InputError(f"{policy} chooses {ACTIONS[policy.action]}. {advice}")
    return getattr(definition, wanted)


def _refuse_budget(definition: Definition, policy: Policy) -> None:
    if any(getattr(definition, name) is not None for name in PURSE):
        raise InputError(f"A budget is for a policy that chooses a set, as top({policy}, size=1).")


def _probabilities(entries: Sequence[Entry]) -> list[Any] | None:
    chances = [entry.probability for entry in entries]
    return None if None in chances else chances
