"""Ways to compile a long kernel once, and not into each of its callers."""

from collections.abc import Collection
from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic

from polyarm.kernels.compile import compiled
from polyarm.kernels.machine import Kernel
from polyarm.kernels.record import Fields, Record
from polyarm.kernels.record_type import RecordType, record_type


class _StepApart(NamedTuple):
    """A field for a step's address, which is 0 until `link`, so that planning compiles nothing."""

    step: Kernel
    reads: Collection[str]

    def __index__(self) -> int:
        return 0


def with_steps_apart(fields: Fields, **steps: Kernel) -> Fields:
    """The fields, and one with each step's address: `call(s.name, s, turn)` runs that step.

    A step may use these fields only. Programs that add their own after them share its code.
    """
    reads = {*fields, *steps}
    return {**fields, **{name: _StepApart(step, reads) for name, step in steps.items()}}


def link(fields: Fields, own: Record, turn: Record, turn_reads: Collection[str]) -> None:
    """Compile the steps apart among a record's fields, and write their addresses to it."""
    for name, value in fields.items():
        if isinstance(value, _StepApart):
            step = compiled(value.step, _opening(own, value.reads), _opening(turn, turn_reads))
            setattr(own, name, step.address)


def _opening(record: Record, names: Collection[str]) -> RecordType:
    """The record's type as far as the last of these fields. Each keeps its place in the header."""
    slots = record.type.slots
    last = max(at for at, slot in enumerate(slots) if slot.name in names)
    return record_type(slots[: last + 1], record.lanes)


@intrinsic
def never_inline(_context: Any) -> Any:
    """A step holds one copy of a kernel that calls this, however often it uses that kernel."""

    def build(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.void(), build
