"""A bandit's agent, as its checkpoint and the log after that make it.

The log fixes the order of everything: decisions are numbered, rewards are learned in that order
as windows close, and each decision notes how far learning had come. So every worker, and every
restart, arrives at the same agent.
"""

import logging
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, starmap
from typing import Any, Self

import sqlalchemy as sa
from msgspec import json

from polyarm.agent.agent import Agent
from polyarm.agent.arms import Arm
from polyarm.errors import PolyarmError, SnapshotError
from polyarm.service import actions
from polyarm.service.actions import Pick, decoded
from polyarm.service.errors import UnavailableError
from polyarm.service.schema import ENTRY, NO_ARM, Entry, arms, checkpoints, decisions

OVERHEAD = 60_000  # bytes that a model takes beyond its arrays
BYTES_AN_ARM = 500

_SPAN = sa.select(*ENTRY).order_by(decisions.c.number)
_SPAN = _SPAN.where(
    decisions.c.bandit == sa.bindparam("bandit"),
    decisions.c.number > sa.bindparam("after"),
    decisions.c.number <= sa.bindparam("through"),
)


class Model:
    """`decided` and `closed` are the numbers of the last decisions that it has made and learned.

    The store holds the decisions that are still open, so the agent keeps only their counts.
    """

    def __init__(self, bandit: Any, agent: Any, pending: dict[int, int]) -> None:
        self.bandit, self.edition, self.minimize = bandit.id, bandit.edition, bandit.minimize
        self.agent, self.pending = agent, pending  # by serial number, in the agent's order of arms
        self.action = actions.BY_NAME[bandit.action]
        self.decided = self.closed = 0
        self.features: set[str] = set()  # names in contexts that the store is known to have
        self.stream = secrets.randbits(63)
        self._stream_in_use: int | None = None
        self.names: dict[int, Arm] = dict(zip(pending, agent.arms, strict=True))
        self.serials = {name: serial for serial, name in self.names.items()}
        prices = {} if bandit.budget is None else agent.prices
        self.prices: dict[int, float] = {self.serials[arm]: price for arm, price in prices.items()}

    @property
    def size(self) -> int:
        return OVERHEAD + BYTES_AN_ARM * len(self.names) + int(self.agent.nbytes)

    @classmethod
    def load(cls, connection: sa.Connection, bandit: Any) -> Self:
        saved = connection.execute(checkpoints.select().filter_by(bandit=bandit.id)).one()
        try:
            agent = Agent.from_bytes(saved.agent, source=f"The checkpoint of {bandit.name}")
        except SnapshotError as error:  # no fault of the request
            raise UnavailableError(str(error)) from None
        model = cls(bandit, agent, json.decode(saved.pending, type=dict[int, int]))
        model.decided, model.closed = saved.decided, saved.closed
        return model

    def save(self, connection: sa.Connection) -> None:
        self._resume()
        values = {"decided": self.decided, "closed": self.closed, "agent": self.agent.to_bytes()}
        values |= {"bandit": self.bandit, "pending": json.encode(self.pending).decode()}
        connection.execute(checkpoints.delete().filter_by(bandit=self.bandit))
        connection.execute(checkpoints.insert(), values)

    def catch_up(self, connection: sa.Connection, bandit: Any) -> None:
        """Go through what other workers, or an earlier run, have added to the log."""
        closed = self._read(connection, self.closed, bandit.closed)
        self._resume()
        for entries in self._read(connection, self.decided, bandit.decided):
            first = entries[0]
            if self.closed < first.knew:
                self._learn(closed, first.knew)
            # A choice can leave its mark on a policy, as on the budget of `conservative`.
            with suppress(PolyarmError):
                self._choose(
                    decoded(first.context), decoded(first.among), first.stream, first.budget_left
                )
            self._count(entries)
        if self.closed < bandit.closed:
            self._learn(closed, bandit.closed)

    def choose(self, context: Any, among: Sequence[Arm] | None, left: float | None) -> list[Pick]:
        """The store keeps the budget, of which so much is `left`."""
        made = self._choose(context, among, self.stream, left)
        picks = self.action.picks(self.agent, made, self.serials)
        self._count(picks)
        return picks

    def _choose(self, context: Any, among: Any, stream: int, left: float | None) -> Any:
        if left is not None:
            self._resume(left)
        if stream != self._stream_in_use:
            self.agent.reseed(stream)
            self._stream_in_use = stream
        return self.agent.choose(context, among)

    def _count(self, made: Sequence[Pick | Entry]) -> None:
        self.decided += len(made)
        for each in made:
            if each.arm != NO_ARM:
                self.pending[each.arm] += 1

    def _resume(self, *budget_left: float) -> None:
        self.agent.resume(self.decided, list(self.pending.values()), *budget_left)

    def _learn(self, closed: Iterator[list[Entry]], through: int) -> None:
        while self.closed < through:
            entries = next(closed)
            self.closed = entries[-1].number
            for entry in entries:
                if entry.arm in self.pending:
                    self.pending[entry.arm] -= 1
            if entries[0].trial:
                self._observe(entries)
        self._resume()

    def _observe(self, entries: list[Entry]) -> None:
        first, rewards = entries[0], [entry.outcome for entry in entries]
        if self.minimize:
            top = 1.0 if self.agent.policy.unit_rewards else 0.0
            rewards = [top - reward for reward in rewards]
        try:
            self.action.learn(self.agent, entries, rewards, decoded(first.context), self.names)
        except PolyarmError as error:  # one decision must not stop all that follow
            logging.getLogger("polyarm").warning("%r was not learned: %s", first.id, error)

    def _read(self, connection: sa.Connection, after: int, through: int) -> Iterator[list[Entry]]:
        """The decisions in a span of the log."""
        if after < through:
            span = {"bandit": self.bandit, "after": after, "through": through}
            entries = starmap(Entry, connection.execute(_SPAN, span).all())
            for first in entries:
                yield [first, *islice(entries, first.size - 1)] if first.size else [first]


def arm_names(connection: sa.Connection, bandit: int) -> dict[int, Arm]:
    """By serial number, those since removed included."""
    names = sa.select(arms.c.serial, arms.c.name).filter_by(bandit=bandit)
    rows = connection.execute(names.order_by(arms.c.serial))
    return {serial: json.decode(name) for serial, name in rows}
