"""Transactions on bandits, and the models that a worker keeps between them."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa
from cachetools import LRUCache

from polyarm.kernels.compile import NotCompiledError, without_compiling
from polyarm.service.errors import NotFoundError, UnavailableError
from polyarm.service.model import Model
from polyarm.service.schema import arms, bandits
from polyarm.service.store import Store
from polyarm.specs.parser import brief

MODEL_MEMORY = 400 * 2**20  # bytes; the least used are dropped, and loaded again when needed
CHECKPOINT_EVERY = 5000  # decisions made or closed: about the most that a restart goes through
COUNTS = ("decisions", "rewards", "late_rewards", "closed", "closed_total")

_FIND = bandits.select().where(bandits.c.name == sa.bindparam("name"))
_LOCK = _FIND.with_for_update()
_SAVE = bandits.update().where(bandits.c.id == sa.bindparam("which"))
_COUNT = (
    arms.update()
    .where(arms.c.bandit == sa.bindparam("which"), arms.c.serial == sa.bindparam("arm"))
    .values({name: arms.c[name] + sa.bindparam(f"more_{name}") for name in COUNTS})
)


class ColdError(Exception):
    """A transaction was undone, since a bandit's policy has something to `compile` first."""

    def __init__(self, name: str, compile: Callable[[], object]) -> None:
        self.name, self.compile = name, compile


def find(connection: sa.Connection, name: str, lock: bool = False) -> Any:
    """A bandit's row."""
    row = connection.execute(_LOCK if lock else _FIND, {"name": name}).first()
    if row is None:
        raise NotFoundError(f"There is no bandit {brief(name)}.")
    return row


class Ledger:
    """For one thread at a time."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self.store, self.clock = store, clock
        self.models: LRUCache[int, Model] = LRUCache(MODEL_MEMORY, attrgetter("size"))

    @contextmanager
    def transaction(self) -> Iterator["Transaction"]:
        """Models are taken out for its length, and put back only once it is on disk."""
        try:
            with self.store.writing() as connection, without_compiling():
                transaction = Transaction(self, connection)
                yield transaction
                for name in transaction.bandits:
                    transaction.open(name).flush()
        except NotCompiledError as missing:
            raise ColdError(transaction.latest, missing.compile) from None
        except UnavailableError:
            self.models.clear()  # the store may come back from a backup
            raise
        for bandit in transaction.bandits.values():
            if bandit.loaded and bandit.loaded.size <= MODEL_MEMORY:
                self.models[bandit.row.id] = bandit.loaded


class Transaction:
    def __init__(self, ledger: Ledger, connection: sa.Connection) -> None:
        self.ledger, self.connection = ledger, connection
        self.bandits: dict[str, Bandit] = {}
        self.latest = ""  # the name of the one being worked on

    def open(self, name: str) -> "Bandit":
        """Lock a bandit. Open several in the order of their names, or workers could deadlock."""
        self.latest = name
        if name not in self.bandits:
            self.bandits[name] = Bandit(self, find(self.connection, name, lock=True))
        return self.bandits[name]


class Bandit:
    """A locked bandit. Changes to `row` and `counts` are written when the transaction ends."""

    def __init__(self, transaction: Transaction, row: Any) -> None:
        self.connection, self._ledger = transaction.connection, transaction.ledger
        self._stored = row._asdict()
        self.row = SimpleNamespace(**self._stored)
        self.counts: defaultdict[int, Counter[str]] = defaultdict(Counter)  # by arm, to be added
        self.loaded: Model | None = None

    @cached_property
    def now(self) -> float:
        """Never before the latest decision, whatever the workers' clocks say."""
        return float(max(self._ledger.clock(), self.row.latest_time))

    def model(self) -> Model:
        """The agent, up to date with the log."""
        row, model = self.row, self.loaded or self._ledger.models.pop(self.row.id, None)
        if not (
            model
            and model.edition == row.edition
            and model.decided <= row.decided
            and model.decided + model.closed >= row.checkpointed
        ):
            model = Model.load(self.connection, row)
        model.catch_up(self.connection, row)
        self.loaded = model
        return model

    def checkpoint(self) -> None:
        self.model().save(self.connection)
        self.row.checkpointed = self.row.decided + self.row.closed

    def flush(self) -> None:
        row = self.row
        if row.decided + row.closed - row.checkpointed >= CHECKPOINT_EVERY:
            self.checkpoint()
        if changed := {name: to for name, to in vars(row).items() if to != self._stored[name]}:
            self.connection.execute(_SAVE, {"which": row.id, **changed})
        if self.counts:
            additions = [
                {"which": row.id, "arm": arm, **{f"more_{name}": more[name] for name in COUNTS}}
                for arm, more in self.counts.items()
            ]
            self.connection.execute(_COUNT, additions)
