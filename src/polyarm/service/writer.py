"""Group commit: the requests that come in while one transaction is written share the next."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import sqlalchemy as sa

from polyarm.errors import PolyarmError
from polyarm.service.errors import NotFoundError, UnavailableError
from polyarm.service.ledger import Bandit, Ledger, Transaction
from polyarm.service.rewarding import close_windows
from polyarm.service.schema import bandits

MAX_BACKLOG = 10_000  # decisions and rewards waiting to be written
TICK_S = 0.25  # between looks for windows to close
CLOSED_TOGETHER = 20  # bandits

Action = Callable[[Bandit, Sequence[Any]], Sequence[Any]]  # a result or an error for each item
Outcome = TypeVar("Outcome")


@dataclass(slots=True)
class _Job:
    name: str
    action: Action
    items: Sequence[Any]
    done: "asyncio.Future[Sequence[Any]]"
    outcome: Sequence[Any] | Exception = ()


class Writer:
    """All of a worker's writing, on one thread. Nothing is answered before it is on disk."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.backlog = ledger, 0
        self._thread = ThreadPoolExecutor(1, "polyarm-writer")
        self._waiting: defaultdict[str, deque[_Job]] = defaultdict(deque)  # by bandit
        self._draining: asyncio.Task[None] | None = None

    def submit(self, name: str, action: Action, items: Sequence[Any]) -> "asyncio.Future[Any]":
        if self.backlog + len(items) > MAX_BACKLOG:
            raise UnavailableError(f"Overloaded: {self.backlog:,} requests are waiting.")
        self.backlog += len(items)
        done = asyncio.get_running_loop().create_future()
        self._waiting[name].append(_Job(name, action, items, done))
        self._draining = self._draining or asyncio.create_task(self._drain())
        return done

    async def _drain(self) -> None:
        while queues := dict(self._waiting):
            taken: list[_Job] = []
            try:
                await self.alone(partial(_together, queues, taken))
            except Exception as error:
                self._finish(
                    [*taken, *(job for queue in queues.values() for job in _take(queue))], error
                )
            else:
                self._finish(taken)
            for name, queue in queues.items():
                if not queue:
                    del self._waiting[name]
        self._draining = None

    def _finish(self, jobs: Iterable[_Job], error: Exception | None = None) -> None:
        for job in jobs:
            self.backlog -= len(job.items)
            if job.done.cancelled():
                continue
            if isinstance(outcome := error or job.outcome, Exception):
                job.done.set_exception(outcome)
            else:
                job.done.set_result(outcome)

    async def alone(self, work: Callable[[Transaction], Outcome]) -> Outcome:
        """Do some work in a transaction of its own."""

        def committed() -> Outcome:
            with self.ledger.transaction() as transaction:
                return work(transaction)

        return await self._on_thread(committed)

    def _on_thread(self, work: Callable[[], Outcome]) -> "asyncio.Future[Outcome]":
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def close_windows(self, name: str) -> None:
        """Close all of one bandit's that are due, letting other work in between."""
        while await self.alone(lambda transaction: close_windows(transaction.open(name))):
            pass

    async def keep_closing_windows(self) -> None:
        while True:
            try:
                names = await self._on_thread(self._due)
                more = bool(names) and await self.alone(partial(_close, names))
            except Exception as error:
                logging.getLogger("polyarm").warning("Windows could not be closed: %s", error)
                await asyncio.sleep(1)
            else:
                await asyncio.sleep(0 if more or len(names) == CLOSED_TOGETHER else TICK_S)

    def _due(self) -> list[str]:
        due = sa.select(bandits.c.name).where(bandits.c.next_close <= self.ledger.clock())
        with self.ledger.store.reading() as connection:
            return [*connection.scalars(due.order_by(bandits.c.next_close).limit(CLOSED_TOGETHER))]

    async def stop(self) -> None:
        if self._draining:
            await self._draining
        self._thread.shutdown()


def _together(
    queues: Mapping[str, deque[_Job]], taken: list[_Job], transaction: Transaction
) -> None:
    """Move jobs to `taken`, and give each its results or the error that met its whole bandit."""
    for name in sorted(queues):
        with suppress(NotFoundError):
            transaction.open(name)  # first, so that jobs gather while the lock is awaited
        taken += (jobs := _take(queues[name]))
        for action in dict.fromkeys(job.action for job in jobs):
            alike = [job for job in jobs if job.action is action]
            try:
                items = [item for job in alike for item in job.items]
                results = iter(action(transaction.open(name), items))
                for job in alike:
                    job.outcome = [*islice(results, len(job.items))]
            except PolyarmError as error:
                for job in alike:
                    job.outcome = error


def _take(queue: deque[_Job]) -> list[_Job]:
    """Safe while another thread appends."""
    return [queue.popleft() for _ in range(len(queue))]


def _close(names: Sequence[str], transaction: Transaction) -> bool:
    """Say whether any of these bandits has more to close."""
    return any([close_windows(transaction.open(name)) for name in sorted(names)])  # noqa: C419
