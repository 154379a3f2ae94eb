"""Named state in one buffer, which Python and kernels both read as `record.name`."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from polyarm.kernels.record_type import HEADER, RecordType, Slot, record_type

ALIGNMENT = 64  # a cache line, and the widest vector


class Lanes(NamedTuple):
    """Declares state with a column for each run. It is zero when a run starts.

    With `each`, every one of `rows` has that many: item `j` of an arm is in row `arm*each + j`.
    It may be a shape, laid out row by row. State that is given more room keeps to its corner.
    """

    dtype: str = "float64"
    rows: int | Literal["arms"] | None = None
    each: int | tuple[int, ...] = 1

    @property
    def block(self) -> tuple[int, ...]:
        return self.each if isinstance(self.each, tuple) else (self.each,)

    def height(self, arms: int) -> int:
        """The numbers in one lane."""
        rows = arms if self.rows == "arms" else self.rows
        return 1 if rows is None else rows * math.prod(self.block)


class Switch(NamedTuple):
    """Declares a flag that is compiled in: free in a loop, but each value is compiled apart."""

    on: bool


class Offsets(NamedTuple):
    """Declares a table of where these arrays start in the record, in bytes."""

    names: Sequence[str]


PER_LANE = Lanes()
PER_ARM = Lanes(rows="arms")

Array = Any  # one of a record's arrays, as a kernel sees it
Fields = Mapping[str, Any]  # see `Record`


class Record:
    """Parameters and state for a block of runs that are played side by side, one to a lane.

    A field is a number, a table shared by the lanes (a flat array), `Lanes` state indexed
    `[lane]` or `[row, lane]`, a `Switch`, `Offsets`, or a link to another record. Every record also
    has `arms` and `lanes`. In a kernel `lanes` is a constant, so loops over it vanish at 1.

    >>> record = Record({"epsilon": 0.1, "value": PER_ARM}, arms=3, lanes=2)
    >>> record.epsilon, record.value.shape
    (0.1, (3, 2))
    """

    type: RecordType
    address: int
    buffer: np.ndarray
    state: np.ndarray  # the bytes of all its `Lanes` fields

    def __init__(self, fields: Fields, arms: int, lanes: int) -> None:
        fields = {"arms": arms, **fields}
        kind, extents, state_start, size = _layout(fields, arms, lanes)
        memory = np.zeros(size + ALIGNMENT, np.uint8)
        unaligned = memory.ctypes.data
        padding = -unaligned % ALIGNMENT
        buffer = memory[padding : padding + size]
        integers, floats = buffer.data.cast("q"), buffer.data.cast("d")
        integers[0], integers[1] = state_start, size

        numbers: dict[str, tuple[Any, int]] = {}
        named: dict[str, Any] = {}
        for at, (slot, value) in enumerate(zip(kind.slots, fields.values(), strict=True), HEADER):
            if isinstance(value, Record):
                integers[at], named[slot.name] = value.address, value
            elif slot.name in extents:
                integers[at], shape = extents[slot.name]
                named[slot.name] = np.ndarray(shape, slot.holds, buffer, integers[at])
                if isinstance(value, np.ndarray):
                    named[slot.name][:] = value
                elif isinstance(value, Offsets):
                    named[slot.name][:] = [extents[name][0] for name in value.names]
            else:
                view: Any = floats if slot.holds == "float64" else integers
                view[at] = value.on if isinstance(value, Switch) else value
                numbers[slot.name] = view, at
        vars(self).update(
            named,
            _numbers=numbers,
            type=kind,
            address=unaligned + padding,
            buffer=buffer,
            state=buffer[state_start:],
            lanes=lanes,
        )

    def __getattr__(self, name: str) -> Any:
        try:
            view, at = vars(self)["_numbers"][name]
        except KeyError:
            raise AttributeError(f"The record has no field {name!r}.") from None
        return view[at]

    def __setattr__(self, name: str, value: float) -> None:
        view, at = self._numbers[name]
        view[at] = value


def record_size(fields: Fields, arms: int, lanes: int) -> int:
    """The bytes that a record would take."""
    return _layout(fields, arms, lanes).size


class _Table(NamedTuple):
    dtype: str
    size: int


class _Layout(NamedTuple):
    """A header of one word a field comes first, then tables, then the state that `clear` zeroes."""

    type: RecordType
    extents: dict[str, tuple[int, tuple[int, ...]]]  # each array's offset and shape
    state_start: int
    size: int


def _layout(fields: Fields, arms: int, lanes: int) -> _Layout:
    return _lay_out(tuple(fields), tuple(map(_kind, fields.values())), arms, lanes)


def _kind(value: Any) -> Any:
    """All that the layout needs to know of a field."""
    if isinstance(value, Lanes):
        return value
    if isinstance(value, np.ndarray):
        return _Table("float64" if value.dtype.kind == "f" else "int64", value.size)
    if isinstance(value, Offsets):
        return _Table("int64", len(value.names))
    if isinstance(value, Record):
        return value.type
    if isinstance(value, Switch):
        return value.on
    return "float64" if isinstance(value, float) else "int64"


@lru_cache(maxsize=256)
def _lay_out(names: tuple[str, ...], kinds: tuple[Any, ...], arms: int, lanes: int) -> _Layout:
    slots: list[Slot] = []
    tables: dict[str, tuple[int, ...]] = {}
    state: dict[str, tuple[int, ...]] = {}
    for name, kind in zip(names, kinds, strict=True):
        if isinstance(kind, Lanes):
            state[name] = (lanes,) if kind.rows is None else (kind.height(arms), lanes)
            slots.append(Slot(name, kind.dtype, len(state[name])))
        elif isinstance(kind, _Table):
            tables[name] = (kind.size,)
            slots.append(Slot(name, kind.dtype, 1))
        else:
            slots.append(Slot(name, kind, 0))

    extents, ends = {}, []
    end = 8 * (HEADER + len(slots))
    for shapes in (tables, state):
        for name, shape in shapes.items():
            end += -end % ALIGNMENT
            extents[name] = end, shape
            end += 8 * math.prod(shape)
        ends.append(end)
    return _Layout(record_type(tuple(slots), lanes), extents, *ends)
