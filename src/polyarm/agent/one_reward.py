"""The calls of an agent whose every decision earns one reward: that of an arm or of a point."""

from collections.abc import Iterable

import numpy as np

from polyarm.agent import steps
from polyarm.agent.arms import as_list
from polyarm.agent.base import BaseAgent, Made
from polyarm.agent.core import new_rows
from polyarm.agent.decision import Decision, Decisions
from polyarm.agent.rewards import PLAIN, as_reward, as_rewards


class AgentWithOneReward(BaseAgent[Made]):
    def update(self, decision: Decision | str, reward: float) -> bool:
        """Learn the reward of a decision, given as itself or by its id.

        Returns False, and learns nothing, if it has had a reward already or its arm is gone.
        """
        if type(reward) not in PLAIN or not self._low <= reward <= self._high:
            reward = as_reward(reward, self.policy)
        with self._lock:
            core = self._core
            tickets = core.tickets
            if isinstance(decision, Decision) and decision._prefix == tickets.prefix:
                outcome = core.settle(core.address, tickets.address, decision._number, reward)
                if outcome == steps.LEARNED:
                    return True
                tickets.number(decision)  # refuses one that has expired
            else:
                outcome = core.settle(
                    core.address, tickets.address, tickets.number(decision), reward
                )
            if outcome == steps.FAILED:
                core.fail()
            return outcome == steps.LEARNED

    def update_many(self, decisions: Iterable[Decision | str], rewards: Iterable[float]) -> int:
        """`update` for each, in order; or for none, if any is refused. Returns how many counted."""
        listed = decisions if isinstance(decisions, Decisions) else as_list(decisions, "decisions")
        values = as_rewards(rewards, len(listed), self.policy)
        with self._lock:
            tickets = self._core.tickets
            if isinstance(listed, Decisions) and listed:
                numbers = np.arange(tickets.number(listed[0]), tickets.number(listed[-1]) + 1)
            else:
                numbers = tickets.numbers(listed)
            rows = new_rows(len(values), number=numbers, reward=values)
            return self._core.settle_rows(rows)
