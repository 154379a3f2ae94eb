"""An agent that chooses or learns on many rows of a log in one call."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from polyarm.agent import growth
from polyarm.agent.agent import Agent
from polyarm.agent.arms import Arms
from polyarm.agent.cells import Block
from polyarm.agent.layout import what_it_reads
from polyarm.errors import InputError
from polyarm.inference.offpolicy import row_loops
from polyarm.inference.offpolicy.contexts import Contexts
from polyarm.kernels.compile import for_python
from polyarm.kernels.record import Lanes, Record
from polyarm.policies.contract import Policy
from polyarm.policies.wrapper import Wrapper

Rows = slice | np.ndarray
_NO_NUMBERS, _NO_POSITIONS = np.empty(0), np.empty(0, int)


def reads_context(policy: Policy) -> bool:
    try:
        return what_it_reads(policy, Arms(["0", "1"])) != "nothing"
    except InputError:  # its parameters speak of the real arms
        inner_reads = isinstance(policy, Wrapper) and reads_context(policy.policy)
        return policy.needs_context or inner_reads


class Player:
    """An agent with room for every context in a log, and the loops that show it those rows.

    Attributes:
        places: Where each of the log's arms stands among the agent's, or −1.
        width: About how many numbers a row brings or gives.
    """

    def __init__(self, agent: Agent, contexts: Contexts, block: Block | None) -> None:
        self.agent, self.cases = agent, contexts.cases
        core, count = agent._core, len(self.cases.log)
        core, self._cells = growth.for_contexts(core, block, count, "row {}".format)
        self._features = None
        if described := contexts.arm_features(core.layout.arm.names):
            columns, self._features = core.layout.arm.read(described)
            core = core.laid_out(core.layout._replace(arm=columns))
        agent._core = self.core = core
        self.places = core.named.written_as(self.cases.log.arms)
        self.varies = not core.blind or self.cases.offers is not None
        self.width = sum(core.layout.widths) + core.turn.arms * (1 + core.layout.widths[1])
        self.width += core.program.work / 100  # so that Ctrl-C is heard

    @classmethod
    def fresh(cls, policy: Policy, contexts: Contexts, **options: Any) -> Self:
        """A new agent for the log's arms."""
        cases = contexts.cases
        if policy.needs_context and not cases.context and cases.arm_features is None:
            raise InputError(
                f"{policy} chooses by the context. Name its columns with context= (--context)."
            )
        agent = Agent(contexts.arms, policy, **options)
        reads = cases.context and agent._core.reads != "nothing"
        return cls(agent, contexts, contexts.own if reads else None)

    @classmethod
    def like(cls, agent: Agent, contexts: Contexts, name: str) -> Self:
        """A copy of an agent, which is shown the columns that it knows."""
        twin = copy.deepcopy(agent)
        known = twin._core.layout.context
        return cls(twin, contexts, contexts.like(known, name) if known.names else None)

    def learn(self, rewards: np.ndarray) -> None:
        """Observe every row, and be ready to choose."""
        features = self.core.features.copy()
        for rows in self.cases.stretches(self.width):
            self.learn_rows(rows, rewards)
        self.core.features[:], self.core.turn.restricted = features, False

    def learn_rows(self, rows: Rows, rewards: np.ndarray | None = None) -> None:
        self._run(row_loops.learn_rows, self._record(rows, 0, rewards))

    def chances(self, rows: Rows) -> np.ndarray:
        """The chance of each of the log's arms in each row."""
        turn, record = self.core.turn, self._record(rows, self.core.turn.arms)
        turn.explain, turn.integrate = True, self.core.program.samples
        turn.step += 1
        with self.core.supposing():
            self._run(row_loops.write_chances, record)
        turn.step -= 1
        chances = record.out.reshape(-1, turn.arms)
        if np.isnan(chances).any():
            raise InputError(f"{self.core.policy} has no chances(), so it cannot be weighed.")
        return chances[:, self.places] * (self.places >= 0)

    def values(self, rows: Rows) -> np.ndarray:
        """Each arm's estimate in each row."""
        record = self._record(rows, self.core.turn.arms)
        self._run(row_loops.write_values, record, self.core.state)
        return record.out.reshape(record.count, self.core.turn.arms)

    def replay(self, rewards: np.ndarray, floor: float, first: int) -> np.ndarray:
        """The rows, from `first` on, that became its steps."""
        undecided, kept = 1, []
        for rows in self.cases.stretches(self.width if self.varies else 1):
            if (start := max(rows.start, first)) < rows.stop:
                record = self._record(slice(start, rows.stop), 1, rewards)
                with self.core.supposing():
                    undecided = self._run(row_loops.replay_rows, record, start, floor, undecided)
                kept.append(start + np.flatnonzero(record.out[:, 0] > 0))
        return np.concatenate(kept)

    def _run(self, step: Callable[..., Any], *given: Record | int | float) -> Any:
        arguments = self.core.books, *given
        kinds: list[Any] = [getattr(each, "type", type(each)) for each in arguments]
        answer = for_python(step, *kinds)(*(getattr(each, "address", each) for each in arguments))
        if self.core.turn.fault:
            self.core.fail()
        return answer

    def _record(self, rows: Rows, answers: int, rewards: np.ndarray | None = None) -> Record:
        log, offers = self.cases.log, self.cases.offers
        arm = self.places[log.arm[rows]]
        fields = {
            "count": len(arm),
            "arm": arm,
            "reward": (log.reward if rewards is None else rewards)[rows],
            "probability": np.zeros(len(arm)) if log.probability is None else log.probability[rows],
            "cells": self._cells[rows].ravel(),
            "has_offers": offers is not None,
            "offers": _NO_POSITIONS,
            "offered": _NO_POSITIONS,
            "arm_columns": 0 if self._features is None else self._features.shape[1],
            "features": _NO_NUMBERS,
            "out": Lanes(rows=len(arm) * answers),
        }
        if offers is not None:
            sizes, entries = offers.of_rows(rows)
            fields["offers"] = np.append(0, sizes.cumsum())
            fields["offered"] = self.places[offers.arm[entries]]
            if self._features is not None:
                fields["features"] = self._features[entries].ravel()
        return Record(fields, 0, 1)
