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
from polyarm.service.ledger import Bandit, ColdError, Ledger, Transaction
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
    """All of a worker's writing, on one thread. Nothing is answered before it is on disk.

    Policies are compiled on another thread, and only their own bandits' requests wait for that.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.backlog = ledger, 0
        self._thread = ThreadPoolExecutor(1, "polyarm-writer")
        self._waiting: defaultdict[str, deque[_Job]] = defaultdict(deque)  # by bandit
        self._compiler = ThreadPoolExecutor(1, "polyarm-compiler")
        self._compiling: dict[str, asyncio.Future[object]] = {}  # by bandit
        self._draining: asyncio.Task[None] | None = None

    def submit(self, name: str, action: Action, items: Sequence[Any]) -> "asyncio.Future[Any]":
        if self.backlog > MAX_BACKLOG // 2 and name in self._cold():  # the rest is for the others
            raise UnavailableError(f"The policy of {name} is being compiled.")
        if self.backlog + len(items) > MAX_BACKLOG:
            raise UnavailableError(f"Overloaded: {self.backlog:,} requests are waiting.")
        self.backlog += len(items)
        done = asyncio.get_running_loop().create_future()
        self._waiting[name].append(_Job(name, action, items, done))
        self._wake()
        return done

    def _wake(self, *_: object) -> None:
        self._draining = self._draining or asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        while queues := self._ready():
            taken: list[_Job] = []
            try:
                await self._attempt(partial(_together, queues, taken))
            except ColdError:
                for job in reversed(taken):
                    queues[job.name].appendleft(job)
            except Exception as error:
                taken += [job for queue in queues.values() for job in _take(queue)]
                self._finish(taken, error)
            else:
                self._finish(taken)
        self._draining = None

    def _ready(self) -> dict[str, deque[_Job]]:
        """The queues that have jobs, and nothing to wait for."""
        for name in self._compiling.keys() - self._cold():
            compiled = self._compiling.pop(name)
            if not compiled.cancelled() and (error := compiled.exception()):
                self._finish(_take(self._waiting[name]), error)
        for name in [name for name, queue in self._waiting.items() if not queue]:
            del self._waiting[name]
        return {name: queue for name, queue in self._waiting.items() if name not in self._compiling}

    def _cold(self) -> list[str]:
        return [name for name, compiling in self._compiling.items() if not compiling.done()]

    def _finish(self, jobs: Iterable[_Job], error: BaseException | None = None) -> None:
        for job in jobs:
            self.backlog -= len(job.items)
            if job.done.cancelled():
                continue
            if isinstance(outcome := error or job.outcome, BaseException):
                job.done.set_exception(outcome)
            else:
                job.done.set_result(outcome)

    async def alone(self, work: Callable[[Transaction], Outcome]) -> Outcome:
        """Do some work in a transaction of its own."""
        while True:
            try:
                return await self._attempt(work)
            except ColdError as cold:
                await asyncio.shield(self._compiling[cold.name])

    async def _attempt(self, work: Callable[[Transaction], Outcome]) -> Outcome:
        def committed() -> Outcome:
            with self.ledger.transaction() as transaction:
                return work(transaction)

        try:
            return await self._on_thread(committed)
        except ColdError as cold:
            compiling = asyncio.wrap_future(self._compiler.submit(cold.compile))
            self._compiling[cold.name] = compiling
            compiling.add_done_callback(self._wake)
            raise

    def _on_thread(self, work: Callable[[], Outcome]) -> "asyncio.Future[Outcome]":
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def close_windows(self, name: str) -> None:
        """Close all of one bandit's that are due, letting other work in between."""
        while await self.alone(lambda transaction: close_windows(transaction.open(name))):
            pass

    async def keep_closing_windows(self) -> None:
        while True:
            try:
                names = await self._on_thread(partial(self._due, self._cold()))
                more = bool(names) and await self._attempt(partial(_close, names))
            except ColdError:
                pass
            except Exception as error:
                logging.getLogger("polyarm").warning("Windows could not be closed: %s", error)
                await asyncio.sleep(1)
            else:
                await asyncio.sleep(0 if more or len(names) == CLOSED_TOGETHER else TICK_S)

    def _due(self, skipped: list[str]) -> list[str]:
        due = sa.select(bandits.c.name).where(bandits.c.next_close <= self.ledger.clock())
        due = due.where(bandits.c.name.not_in(skipped))
        with self.ledger.store.reading() as connection:
            return [*connection.scalars(due.order_by(bandits.c.next_close).limit(CLOSED_TOGETHER))]

    async def stop(self) -> None:
        for compiling in self._compiling.values():
            compiling.remove_done_callback(self._wake)
        self._compiler.shutdown(wait=False, cancel_futures=True)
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
