"""`Agent`: what a program calls to choose an arm and to learn."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from polyarm.agent import growth
from polyarm.agent.arms import Arm
from polyarm.agent.cells import count_rows
from polyarm.agent.core import Core, Moment
from polyarm.agent.decision import Decision, Decisions
from polyarm.agent.one_reward import AgentWithOneReward
from polyarm.agent.points import PointAgent
from polyarm.agent.sets import SetAgent
from polyarm.agent.with_arms import AgentWithArms
from polyarm.policies.contract import Policy
from polyarm.policies.given import PolicyLike, any_policy
from polyarm.specs.rules import whole


class Agent(AgentWithOneReward[Decision], AgentWithArms[Decision]):
    """A policy that makes real choices, with the very code that `simulate` runs.

    Rewards may come late and in any order. It is safe to share between threads. For a policy
    that chooses a set or a point, the call gives a `SetAgent` or a `PointAgent`.

    Args:
        arms: Their names, as texts or numbers; or how many there are, to number them from 0; or a
            dict that gives each one's features.
        policy: A policy or its spec, an index function or a class of your own.
        seed: Fixes the choices: they are those of the first run of `simulate` with this seed.
        horizon: The number of choices that it will make, for a policy that plans on it.
        probabilities: False spares the work of finding each decision's probability.
        max_outstanding: A reward is taken for any of the latest so many decisions.

    >>> agent = Agent(["A", "B"], "epsilon_greedy(epsilon=0.1)", seed=0)
    >>> decision = agent.choose()
    >>> agent.update(decision, 1.0)
    True
    >>> round(agent.probabilities()[decision.arm], 2)
    0.95
    """

    action = "arm"

    def __new__(cls, arms: Any = None, policy: PolicyLike = "auto", **options: Any) -> "Agent":
        policy = any_policy(policy)
        if "budget" in options:
            policy.check_action("set", "a budget")
        kind = cls._class_for(policy)
        return object.__new__(cls) if kind is cls else kind(arms, policy, **options)

    @classmethod
    def _class_for(cls, policy: Policy) -> Any:
        if cls is Agent and policy.action != "arm":
            return SetAgent if policy.action == "set" else PointAgent
        return super()._class_for(policy)

    def __init__(
        self,
        arms: Iterable[Arm] | Mapping[Arm, Any] | int,
        policy: PolicyLike = "auto",
        *,
        seed: int | None = None,
        horizon: int | None = None,
        probabilities: bool = True,
        max_outstanding: int = 1_000_000,
    ) -> None:
        super().__init__(
            arms,
            policy,
            None,
            seed=seed,
            horizon=horizon,
            probabilities=probabilities,
            max_outstanding=max_outstanding,
        )

    def _decide(self, core: Core) -> Decision:
        tickets = core.tickets
        deferred = core.defers and (self._recall, core, core.moment(), None)
        arm, number, probability = core.decide(core.address, tickets.address)
        if arm >= 0:
            return Decision(tickets.prefix, number, core.named.names[arm], deferred or probability)
        core.make_room_or_fail(arm)
        return self._decide(core)

    def _recall(self, core: Core, moment: Moment, cells: np.ndarray | None) -> Sequence[float]:
        with self._lock:
            return core.recall(moment, cells)

    def choose_many(self, contexts: Any, among: Iterable[Arm] | None = None) -> Decisions:
        """What a call of `choose` for each of these contexts would give, far faster.

        They are a data frame, an array or a list of rows; or, with no context, just how many.
        """
        given, count = count_rows(contexts)
        count = whole(0, self._core.tickets.most).check("count (at most max_outstanding)", count)
        with self._lock:
            core, cells = growth.for_contexts(self._core, given, count)
            with core.offering(among):
                made = self._decide_rows(core, cells)
            self._core = core
            return made

    def _decide_rows(self, core: Core, cells: np.ndarray) -> Decisions:
        tickets, count = core.tickets, len(cells)
        tickets.make_room(count)
        before, defers = core.moment(), core.explains and core.can_defer(count)
        try:
            rows = core.draw(cells, explain=core.explains and not defers)
        except BaseException:
            core.return_to(before)
            raise
        first = tickets.table.issued + 1
        core.issue(cells, rows)
        known = (self._recall, core, before, cells.copy()) if defers else rows.probability[:, 0]
        numbers = range(first, first + count)
        return Decisions(tickets.prefix, numbers, core.named.names, rows.arm[:, 0], known)
