"""A policy loaded in one lane for one set of arms, with the agent's books beside it."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numba import types

from polyarm.agent import integrator, steps
from polyarm.agent.arms import Arm, Arms
from polyarm.agent.layout import Layout, what_it_reads
from polyarm.agent.tickets import Tickets
from polyarm.errors import InputError, LimitError
from polyarm.kernels.compile import compiled, for_python
from polyarm.kernels.machine import run
from polyarm.kernels.record import PER_ARM, Fields, Lanes, Record
from polyarm.policies.actions import PURSE
from polyarm.policies.beliefs import BELIEFS, UNUSED_BELIEFS
from polyarm.policies.contract import (
    ARM_NUMBER,
    BROKEN,
    FAULTS,
    GONE,
    TOO_MANY_STATES,
    TURN,
    Policy,
)
from polyarm.policies.models.states import states_met

CHEAP_COPY = 16_384  # bytes of state that a decision may keep, to find its probability on demand
CHUNK_WORK = 5_000_000  # arms × rows, or nanoseconds, between chances for Ctrl-C
LASTING = {name: TURN[name] for name in ("stream", "horizon", "pending")}
ROWS = {"arm": "int64", "number": "int64"} | dict.fromkeys(
    ["chance", "probability", "reward"], "float64"
)

CELLS = types.Array(types.float64, 2, "A", readonly=True)  # contexts are read where they lie

Moment = tuple[bytes, bytes]  # the policy's state and the turn


class Held(NamedTuple):
    """A piece of lasting state: how it was declared, and the array itself."""

    declared: Lanes
    array: np.ndarray

    @property
    def shaped(self) -> np.ndarray:
        """The array by row, and then by each dimension of a row."""
        block = self.declared.block
        return self.array.reshape(self.array.size // max(math.prod(block), 1), *block)


class _Offer:
    """A class, since `contextmanager` would cost more than the choice."""

    def __init__(self, turn: Record, positions: list[int] | None) -> None:
        self._turn, self._positions = turn, positions

    def __enter__(self) -> None:
        if self._positions is not None:
            self._turn.offered.fill(0)
            self._turn.offered.put(self._positions, 1)
            self._turn.restricted = True

    def __exit__(self, *_error: object) -> None:
        self._turn.restricted = False


class Core:
    """The records that the steps work on. It is not safe between threads by itself."""

    def __init__(
        self, policy: Policy, named: Arms, layout: Layout, explains: bool, tickets: Tickets
    ) -> None:
        self.named, self.layout, self.tickets = named, layout, tickets
        setting = layout.setting(named)
        self.policy, self.program, self.explains = policy, policy.program(setting), explains
        arms, samples = setting.arms, self.program.samples
        beliefs = Record(BELIEFS, arms, 1) if samples else UNUSED_BELIEFS
        self.turn = turn = Record({**setting.turn, "beliefs": beliefs, "late": True}, arms, 1)
        if samples:
            self._workspace = workspace = Record(integrator.WORKSPACE, arms, 1)
            beliefs.workspace = workspace.address
            beliefs.integrator = compiled(
                integrator.write_chances, workspace.type, turn.type
            ).address
        self.machine = self.program.load(turn)
        self.state = self.machine.record
        links = {"turn": turn, "policy": self.state.address, **self.machine.addresses}
        columns, arm_columns = layout.widths
        sizes = {"samples": samples, "columns": columns, "arm_columns": arm_columns}
        self.books = Record({**links, **sizes, **steps.BOOKS}, arms, 1)
        self.address = self.books.address
        self.blind = not columns
        self.kept: Any = turn.context[columns + arm_columns :, 0].data  # see `policies.actions`
        self.context, self.features = turn.context[:columns, 0], turn.features.reshape(arms, -1)

        self.defers = explains and self.can_defer(1)
        self._explain(explains and not self.defers)
        self._steps: dict[Callable[..., Any], Callable[..., Any]] = {}
        self.decide = self.step(steps.decide, tickets.table.type)
        self.settle = self.step(steps.settle, tickets.table.type, int, float)

    @cached_property
    def observe(self) -> Callable[..., bool]:
        return self.step(steps.observe, int, float, float)

    @cached_property
    def reads(self) -> str:
        """What the policy takes a context for, which it may not show until it has had one."""
        own = self.program.reads
        if own != "nothing":
            return own
        return what_it_reads(self.policy, self.named, self.layout.space)

    @cached_property
    def show(self) -> Callable[[Any], bool]:
        """Puts a context in the turn, or says False if it needs a closer look or more room."""
        if self.reads == "nothing":
            return lambda _: True
        write, vet = self.layout.context.writer(self.context), self.step(steps.vet)
        address, state, room = self.address, self.state, self.layout.states
        if self.reads == "state" and room < self.program.most_states:
            return lambda row: states_met(state) < room and write(row) and vet(address)
        return lambda row: write(row) and vet(address)

    def laid_out(self, layout: Layout, apart: bool = False) -> "Core":
        """This core with another layout. They share their state if they can, unless `apart`."""
        if apart or layout.setting(self.named) != self.layout.setting(self.named):
            return self.remade(self.named, layout, np.arange(self.turn.arms))
        if layout == self.layout:
            return self
        other = copy.copy(self)
        other.layout = layout
        vars(other).pop("show", None)
        return other

    def remade(
        self, named: Arms, layout: Layout, kept: np.ndarray, features: np.ndarray | None = None
    ) -> "Core":
        """A core that takes over from this one, whose arms at `kept` are its first."""
        tickets = self.tickets
        if layout.width != self.layout.width:
            tickets = tickets.with_cells(lambda cells: layout.widened(cells, self.layout))
        other = Core(self.policy, named, layout, self.explains, tickets)
        other.features[:] = self.features if features is None else features
        other._inherit(self, kept)
        return other

    @cached_property
    def _rehearse(self) -> Callable[..., float]:
        return self.step(steps.rehearse)

    def step(self, step: Callable[..., Any], *takes: Any) -> Callable[..., Any]:
        """A kernel that takes the books first, for Python to call."""
        if step not in self._steps:  # Numba's types are slow to hash
            self._steps[step] = for_python(step, self.books.type, *takes)
        return self._steps[step]

    def _explain(self, wanted: bool) -> None:
        self.turn.explain, self.turn.integrate = wanted, wanted and self.program.samples

    def start(self) -> None:
        run(self.program.start, self.state, self.turn)

    def number_arms(self, first: int) -> None:
        """Give the arms from `first` on their serial numbers."""
        books, count = self.books, self.books.arms - first
        books.serial[first:, 0] = books.serials + np.arange(count)
        books.serials += count

    def seed(self, seed: int) -> None:
        for_python(steps.set_stream, self.turn.type, int)(self.turn.address, seed)

    def fail(self) -> NoReturn:
        """Raise what stopped a step."""
        fault, self.turn.fault = self.turn.fault, 0
        if self.machine.errors:
            raise self.machine.errors.pop()
        kind = LimitError if fault == TOO_MANY_STATES else InputError
        raise kind(f"{self.policy}: {FAULTS.get(fault, FAULTS[BROKEN])}.")

    def make_room_or_fail(self, outcome: int) -> None:
        """Act on what `decide` gave in place of an arm."""
        if outcome == steps.FAILED:
            self.fail()
        self.tickets.make_room(1)

    def offering(self, among: Iterable[Arm] | None) -> "_Offer":
        """Within a `with` block, limit choices to these arms, if any are given."""
        return _Offer(self.turn, self.named.offer(among))

    def draw(self, cells: np.ndarray, explain: bool) -> Record:
        """Make a choice for each row of contexts, which is pending from then on."""
        rows = new_rows(len(cells))
        self._explain(explain)
        try:
            self.in_chunks(self.step(steps.draw_rows, CELLS, rows.type, int, int), rows, cells)
        finally:
            self._explain(self.explains and not self.defers)
        return rows

    def issue(self, cells: np.ndarray, rows: Record) -> None:
        issue_rows = self.step(steps.issue_rows, self.tickets.table.type, CELLS, rows.type)
        issue_rows(self.address, self.tickets.address, cells, rows.address)

    def settle_rows(self, rows: Record) -> int:
        step = self.step(steps.settle_rows, self.tickets.table.type, rows.type, int, int)
        return self.in_chunks(step, rows, self.tickets.address)

    def observe_rows(self, cells: np.ndarray, rows: Record) -> None:
        self.in_chunks(self.step(steps.observe_rows, CELLS, rows.type, int, int), rows, cells)

    def in_chunks(self, step: Callable[..., int | None], rows: Record, *more: Any) -> int:
        """Run a step over all rows, a few at a time, and add up what it returns."""
        total, count, chunk = 0, rows.count, 1 + CHUNK_WORK // self.turn.arms
        chunk = min(chunk, 1 + int(CHUNK_WORK // (1 + self.program.work / 10)))
        for first in range(0, count, chunk):
            total += step(self.address, *more, rows.address, first, min(first + chunk, count)) or 0
            if self.turn.fault:
                self.fail()
        return total

    def can_defer(self, count: int) -> bool:
        """Whether a copy of the state is the cheaper way to the probabilities of some choices."""
        cheap = self.state.state.size + self.turn.buffer.size <= CHEAP_COPY * count
        return self.program.samples and cheap and self.program.objects is None

    def moment(self) -> Moment:
        return self.state.state.tobytes(), self.turn.buffer.tobytes()

    def return_to(self, moment: Moment) -> None:
        self.state.state.data[:], self.turn.buffer.data[:] = moment

    def recall(self, moment: Moment, cells: np.ndarray | None) -> Sequence[float]:
        """The probabilities of the choice, or of the rows of choices, that followed a moment."""
        now = self.moment()
        try:
            self.return_to(moment)
            if cells is None:
                return [self._rehearse(self.address)]
            return self.draw(cells, explain=True).probability[:, 0]
        finally:
            self.return_to(now)

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Make the next choice, and afterwards take it back."""
        now, objects = self.moment(), self.program.objects or []
        originals = objects[:]
        try:
            objects[:] = copy.deepcopy(originals)
            self._rehearse(self.address)
            if self.turn.fault:
                self.fail()
            yield
        finally:
            objects[:] = originals
            self.return_to(now)

    @contextmanager
    def supposing(self) -> Iterator[None]:
        """Choices made meanwhile count only once they are rewarded (see `TENTATIVE`)."""
        if "tentative" not in self.program.fields:
            yield
            return
        self.state.tentative = True
        try:
            yield
        finally:
            self.state.tentative = False

    def chances(self) -> np.ndarray:
        """Every arm's chance in the next choice."""
        with self.rehearsing():
            return self.turn.chances[:, 0].copy()

    def estimate(self) -> np.ndarray:
        """While rehearsing, the values for whatever cells are now in the turn."""
        self._rehearse(self.address)
        return self.state.value[:, 0].copy()

    def values(self) -> np.ndarray:
        """The policy's own estimates if it keeps them in `value`, or else the sample averages."""
        if self.program.reads != "nothing":
            with self.rehearsing():
                return self.state.value[:, 0].copy()
        own = self.program.fields.get("value") == PER_ARM
        return (self.state.value if own else self.books.mean)[:, 0]

    def plain_values(self) -> np.ndarray:
        """With no context in hand, an agent that reads one has only the averages."""
        return self.values() if self.blind else self.books.mean[:, 0]

    def columns(self) -> dict[str, Any]:
        """What is shown of each arm."""
        counts = {"decisions": self.books.decisions, "rewards": self.books.rewards}
        counts["pending"] = self.turn.pending
        return {
            "arm": self.named.texts,
            **{name: column[:, 0].astype(int) for name, column in counts.items()},
            "value": self.plain_values().copy(),
            "probability": self.chances() if self.blind else np.full(self.turn.arms, np.nan),
        }

    def held(self) -> dict[str, Held]:
        """All state that lasts from one call to the next, but for the step."""
        parts: dict[str, tuple[Fields, Record]] = {
            "policy": (self.program.fields, self.state),
            "books": (steps.BOOKS, self.books),
            "turn": (LASTING | (dict(PURSE) if self.policy.action == "set" else {}), self.turn),
        }
        return {
            f"{part}.{name}": Held(declared, getattr(record, name))
            for part, (fields, record) in parts.items()
            for name, declared in fields.items()
            if isinstance(declared, Lanes)
        }

    def _inherit(self, old: "Core", kept: np.ndarray) -> None:
        """Copy each field that both have into its corner here. Arms past `kept` are new."""
        self.turn.step, self.turn.stream[:] = old.turn.step, old.turn.stream
        self.turn.horizon[:] = old.turn.horizon
        self.start()
        renumbered = np.full(old.turn.arms + 1, GONE)
        renumbered[kept] = np.arange(len(kept))
        before: Mapping[str, Held] = old.held()
        for name, held in self.held().items():
            if name not in before:
                continue
            values, room = before[name].shaped, held.shaped
            if held.declared.dtype == ARM_NUMBER:
                values = renumbered[np.minimum(values, old.turn.arms)]
            if before[name].declared.rows == "arms" and len(kept) < old.turn.arms:
                values = values[kept]
            corner = tuple(slice(min(both)) for both in zip(values.shape, room.shape, strict=True))
            room[corner] = values[corner]
        self.books.serials = old.books.serials
        self.number_arms(len(kept))
        for newcomer in range(len(kept), self.turn.arms):
            self.turn.arm[0] = newcomer
            run(self.program.admit, self.state, self.turn)
        if self.named is not old.named:
            run(self.program.regroup, self.state, self.turn)


def new_rows(count: int, **columns: np.ndarray) -> Record:
    """What a step in bulk reads and writes."""
    declared = {name: Lanes(dtype, count) for name, dtype in ROWS.items()}
    rows = Record({"count": count, **declared}, 0, 1)
    for name, values in columns.items():
        getattr(rows, name)[:, 0] = values
    return rows
