"""The calls of an agent that has named arms, whether it chooses one of them or a set."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from polyarm.agent import growth
from polyarm.agent.arms import Arm, as_list, names_and_features
from polyarm.agent.base import BaseAgent, Made
from polyarm.agent.core import new_rows
from polyarm.agent.decision import Decision
from polyarm.agent.rewards import PLAIN, PROBABILITY, as_chances, as_reward, as_rewards
from polyarm.errors import InputError
from polyarm.reports.view import Shown, View
from polyarm.specs.parser import brief

if TYPE_CHECKING:
    import altair as alt
    import polars as pl

    from polyarm.tables import Source


class AgentWithArms(BaseAgent[Made], Shown):
    @property
    def finished(self) -> bool:
        """Whether a policy that stops by itself has its `answer`, which it then keeps choosing."""
        return self.answer is not None

    @property
    def answer(self) -> list[Arm] | None:
        """The arms that such a policy has found, once it has finished."""
        with self._lock:
            state, names = self._core.state, self._core.named.names
            if not (self.stops and state.finished[0]):
                return None
            return [names[arm] for arm in np.flatnonzero(state.answer).tolist()]

    def observe(
        self, arm: Arm, reward: float, context: Any = None, *, probability: float | None = None
    ) -> None:
        """Learn a reward that no decision of this agent led to.

        `exp3` and `gradient` weight it by the `probability` that its arm was chosen with.
        """
        chance = 0.0 if probability is None else PROBABILITY.check("probability", probability)
        if type(reward) not in PLAIN or not self._low <= reward <= self._high:
            reward = as_reward(reward, self.policy)
        with self._lock:
            core = self._core
            if not (core.blind if context is None else core.show(context)):
                core = growth.to_fit(core, context)
            if not core.observe(core.address, core.named.position(arm), reward, chance):
                core.fail()
            self._core = core

    def observe_many(
        self,
        arms: Iterable[Arm],
        rewards: Iterable[float],
        contexts: Any = None,
        *,
        probabilities: Iterable[float] | None = None,
    ) -> None:
        """`observe` for each, in order; or for none, if any is refused."""
        listed = arms if isinstance(arms, np.ndarray) and arms.ndim == 1 else as_list(arms, "arms")
        values = as_rewards(rewards, len(listed), self.policy)
        chances = as_chances(probabilities, len(listed))
        with self._lock:
            positions = self._core.named.position_array(listed)
            self._observe_rows(contexts, arm=positions, reward=values, chance=chances)

    def _observe_rows(self, contexts: Any, **columns: np.ndarray) -> None:
        count = len(columns["arm"])
        core, cells = growth.for_contexts(self._core, contexts, count)
        core.observe_rows(cells, new_rows(count, **columns))
        self._core = core

    def warm_start(
        self,
        table: "Source",
        *,
        arm: str,
        reward: str | None = None,
        trials: str | None = None,
        successes: str | None = None,
        context: Sequence[str] = (),
        blank: str | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
    ) -> tuple[str, ...]:
        """Observe a file or data frame of history, and return notes on anything that was skipped.

        Name its columns: `arm` and `reward` for one row a trial, or `arm`, `trials` and
        `successes` for counts. It is read as `polyarm compare` would read it. With one row a
        trial, `context` names the columns that make up each row's context.
        """
        from polyarm.agent.history import History

        columns = arm, reward, trials, successes, context
        history = History(table, *columns, blank=blank, decimal=decimal, sheet=sheet)
        self.policy.check_rewards(*history.reward_range)
        with self._lock:
            for positions, values in history.batches(self._core.named):
                self._observe_rows(history.contexts, arm=positions, reward=values)
        return history.notes

    def values(self, context: Any = None) -> dict[Arm, float]:
        """Each arm's estimated mean reward: the policy's own estimate, or else the average.

        An agent that reads contexts has an estimate only for a given `context`.
        """
        with self._lock:
            if context is None:
                return self._by_arm(self._core.plain_values())
            return self._by_arm(growth.showing(self._core, context).values())

    def _by_arm(self, numbers: np.ndarray) -> dict[Arm, float]:
        return dict(zip(self._core.named.names, numbers.tolist(), strict=True))

    def probabilities(
        self, context: Any = None, among: Iterable[Arm] | None = None
    ) -> dict[Arm, float]:
        """Each arm's chance of being chosen next."""
        with self._lock:
            core = growth.showing(self._core, context)
            with core.offering(among):
                return self._by_arm(core.chances())

    def explain(
        self, arm: Arm | Decision, context: Any = None, among: Iterable[Arm] | None = None
    ) -> "pl.DataFrame":
        """Which features speak for an arm in a context, by what the agent knows now.

        A row a `feature`, `of` the context or of the arms. Its `effect` is what it adds to the
        arm's estimate, against an average value of it. Its `lead` is that less the mean effect on
        the other arms, which is what sways a choice. The largest leads come first.
        """
        from polyarm.agent.influence import influence

        with self._lock:
            core = growth.showing(self._core, context)
            position = core.named.position(arm.arm if isinstance(arm, Decision) else arm)
            return influence(core, position, core.named.offer(among))

    def belief(self, context: Any = None) -> "pl.DataFrame":
        """What a Gaussian process expects of each arm: its `mean`, and a 95% `low` and `high`."""
        from polyarm.agent.belief import belief

        with self._lock:
            return belief(growth.showing(self._core, context))

    def plot(self, context: Any = None) -> "alt.TopLevelMixin":
        """A chart of `belief`, over the arms' positions."""
        from polyarm.reports.agent_charts import belief_chart

        return belief_chart(str(self.policy), self.belief(context))

    def add_arm(self, *arms: Arm | Mapping[Arm, Any]) -> None:
        """Add arms, by name or as a dict of their features. The others keep what they know."""
        added, features = names_and_features(arms)
        with self._lock:
            self._core = growth.adding_arms(self._core, added, features)

    def set_features(self, features: Mapping[Arm, Any]) -> None:
        """Replace some arms' features. Decisions already made keep those that they were made on."""
        if not isinstance(features, Mapping):
            raise InputError(f"Give a dict of each arm's features, not {brief(features)}.")
        with self._lock:
            self._core = growth.with_features(self._core, features)

    def remove_arm(self, *arms: Arm) -> None:
        """Forget one arm or several. Rewards still to come for them are ignored."""
        with self._lock:
            self._core = growth.removing_arms(self._core, arms)

    def _view(self) -> View:
        from polyarm.reports.agent_table import agent_view

        return agent_view(str(self.policy), self.table(), self.answer)
