"""`SetAgent`: an agent whose choices are sets or ranked lists, perhaps under a budget."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from polyarm.agent import growth, set_steps, steps
from polyarm.agent.arms import Arm, as_list, names_and_features
from polyarm.agent.core import Core, Moment
from polyarm.agent.decision import SetDecision
from polyarm.agent.rewards import as_chances, as_rewards
from polyarm.agent.set_steps import Picks
from polyarm.agent.with_arms import AgentWithArms
from polyarm.errors import InputError
from polyarm.policies.given import PolicyLike, any_policy
from polyarm.specs.actions import Sets
from polyarm.specs.rules import number

MONEY = number(0)
Amounts = Mapping[Arm, float] | Iterable[float]


class SetAgent(AgentWithArms[SetDecision]):
    """What `Agent` makes for a policy that chooses a set. Other arguments are as there.

    A set has fewer arms, or none, if fewer are on offer or can be afforded. Choosing an arm
    reserves the most that it can cost, so the budget holds however many decisions are outstanding.
    `horizon` counts sets, and `max_outstanding` the arms in them.

    Args:
        budget: The most that all its decisions may cost together.
        costs: Each arm's cost, as a dict or in the arms' order.
        max_costs: Or else each arm's limit, where the cost is known only afterwards.

    >>> agent = SetAgent(["A", "B", "C"], "top(thompson, size=2)", budget=5, costs=[2, 2, 2])
    >>> [len(agent.choose().arms) for _ in range(2)], agent.budget_left
    ([2, 0], 1.0)
    """

    action = "set"

    def __init__(
        self,
        arms: Iterable[Arm] | Mapping[Arm, Any] | int,
        policy: PolicyLike,
        *,
        budget: float | None = None,
        costs: Amounts | None = None,
        max_costs: Amounts | None = None,
        **options: Any,
    ) -> None:
        limits, policy = max_costs if costs is None else costs, any_policy(policy)
        if (budget is None) != (limits is None) or not (costs is None or max_costs is None):
            raise InputError("A budget goes with either costs or max_costs, and they with it.")
        kind: Any = None if budget is None else "limited" if costs is None else "known"
        super().__init__(arms, policy, Sets(costs=kind), **options)
        if getattr(policy, "paces", False) and not self._core.turn.horizon[0]:
            raise InputError(f"{policy} needs a horizon: the rounds that the budget is to last.")
        if limits is not None:
            self._core.turn.left[0] = MONEY.check("budget", budget)
            self._core.turn.price[:, 0] = _money(limits, self.arms)

    def _take(self, core: Core) -> None:
        super()._take(core)
        self._picks = Picks(core.turn.arms)

    def _room_for(self, size: int) -> Picks:
        if size > self._picks.room:
            self._picks = Picks(size)
        return self._picks

    @property
    def _budgeted(self) -> bool:
        return getattr(self._core.layout.space, "costs", None) is not None

    @property
    def budget_left(self) -> float | None:
        """What is neither spent nor reserved, or None with no budget."""
        with self._lock:
            return float(self._core.turn.left[0]) if self._budgeted else None

    @property
    def prices(self) -> dict[Arm, float]:
        """What choosing each arm reserves."""
        with self._lock:
            return self._by_arm(self._core.turn.price[:, 0])

    def _decide(self, core: Core) -> SetDecision:
        tickets = core.tickets
        deferred = core.defers and (self._recall_set, core, core.moment())
        size = self._draw(core)
        picks = self._picks
        issue = core.step(set_steps.issue, tickets.table.type, picks.type, int)
        while not (first := issue(core.address, tickets.address, picks.address, size)):
            tickets.make_room(max(size, 1))
        names = [*map(core.named.names.__getitem__, picks.arm[:size].tolist())]
        known = deferred or picks.probability[:size].tolist()
        return SetDecision(f"{tickets.prefix}-{first}", names, known)

    def _draw(self, core: Core) -> int:
        picks = self._room_for(len(core.named.names))
        draw = core.step(set_steps.draw, picks.type)
        size: int = draw(core.address, picks.address)
        if size == steps.FAILED:
            core.fail()
        return size

    def _recall_set(self, core: Core, moment: Moment) -> list[float]:
        with self._lock:
            now = core.moment()
            try:
                core.return_to(moment)
                core.turn.explain = core.turn.integrate = True
                size = self._draw(core)
                return self._picks.probability[:size].tolist()
            finally:
                core.return_to(now)

    def update(
        self, decision: SetDecision | str, rewards: Amounts, costs: Amounts | None = None
    ) -> bool:
        """Learn a decision's rewards: one for each arm in order, or a dict that may omit the 0s.

        `costs` are given in the same way. Without them each arm is charged what was reserved.
        Returns False, and learns nothing, if it has had its rewards or has no arms.
        """
        with self._lock:
            core = self._core
            tickets = core.tickets
            first = tickets.number(decision)
            look_up = core.step(set_steps.look_up, tickets.table.type, self._picks.type, int)
            size = look_up(core.address, tickets.address, self._picks.address, first)
            if size > self._picks.room:  # it had arms that are gone
                look_up(core.address, tickets.address, self._room_for(size).address, first)
            if size:
                self._learn(core, self._picks.arm[:size].tolist(), rewards, costs, first)
            return bool(size)

    def observe_set(
        self,
        arms: Iterable[Arm | None],
        rewards: Amounts,
        context: Any = None,
        *,
        costs: Amounts | None = None,
        probabilities: Iterable[float] | None = None,
    ) -> None:
        """Learn a set that no decision of this agent led to. The budget is not touched.

        None stands for a place whose arm the agent does not have.
        """
        listed = as_list(arms, "arms")
        chances = as_chances(probabilities, len(listed))
        with self._lock:
            core = growth.showing(self._core, context)
            positions = [-1 if arm is None else core.named.position(arm) for arm in listed]
            picks = self._room_for(len(listed))
            picks.arm[: len(listed)], picks.chance[: len(listed)] = positions, chances
            self._learn(core, positions, rewards, costs, 0)
            self._core = core

    def _learn(
        self, core: Core, arms: list[int], rewards: Amounts, costs: Amounts | None, first: int
    ) -> None:
        tickets, picks, size = core.tickets, self._picks, len(arms)
        names = [core.named.names[arm] if arm >= 0 else None for arm in arms]
        picks.reward[:size] = as_rewards(_in_order(rewards, names, 0.0), size, self.policy)
        if costs is not None:
            if not self._budgeted:
                raise InputError("This agent has no budget, so it takes no costs.")
            picks.cost[:size] = charged = _money(costs, names, 0.0)
            for name, cost, limit in zip(names, charged, core.turn.price[arms, 0], strict=True):
                if name is not None and cost > limit:
                    raise InputError(f"{name!r} can cost at most {limit:g}, not {cost:g}.")
        learn = core.step(set_steps.learn, tickets.table.type, picks.type, int, int, int)
        if not learn(core.address, tickets.address, picks.address, size, first, costs is not None):
            core.fail()

    def add_arm(self, *arms: Arm | Mapping[Arm, Any], costs: Amounts | None = None) -> None:
        """Add arms. With a budget, `costs` gives each one's cost or limit."""
        added, features = names_and_features(arms)
        if added and (costs is not None) != self._budgeted:
            raise InputError("New arms need costs if the agent has a budget, and only then.")
        prices = _money(costs, added) if costs is not None else [0.0] * len(added)
        with self._lock:
            before = self._core.turn.arms
            self._core = growth.adding_arms(self._core, added, features)
            self._core.turn.price[before:, 0] = prices

    def resume(self, decisions: int, pending: Sequence[int], budget_left: float = 0.0) -> None:
        """As for `Agent`, with rewards given to `observe_set`. The caller keeps the budget too."""
        super().resume(self._core.turn.step, pending)
        self._core.turn.left[0] = budget_left


def _in_order(given: Amounts, names: Sequence[Arm | None], blank: float | None) -> list[Any]:
    """A list as it is, or a dict's amounts for these arms. None is an arm that has been removed."""
    if type(given) is list or not isinstance(given, Mapping):
        return as_list(given, "What is given for a set's arms")
    strangers = [name for name in given if name not in names]
    if len(strangers) > names.count(None):
        raise InputError(f"{strangers[0]!r} is not one of these arms.")
    amounts = iter([given[name] for name in strangers])
    return [next(amounts, blank) if name is None else given.get(name, blank) for name in names]


def _money(given: Amounts, names: Sequence[Arm | None], blank: float | None = None) -> np.ndarray:
    listed = _in_order(given, names, blank)
    if len(listed) != len(names):
        raise InputError(f"Give a cost for each of the {len(names):,} arms, not {len(listed):,}.")
    pairs = zip(names, listed, strict=True)
    return np.array([MONEY.check(f"The cost of {name!r}", cost) for name, cost in pairs], float)
