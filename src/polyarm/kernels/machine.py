"""A record joined to the steps that work on it, ready for compiled code to call."""

import ctypes
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from polyarm.kernels.compile import compiled, kernel
from polyarm.kernels.record import Fields, Record

Kernel = Callable[[Record, Record], None]
C_STEP = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


class InPython(NamedTuple):
    """A step that stays in Python. It is given the same two records as a kernel."""

    function: Kernel


Step = Kernel | InPython


@cache
def _chain(first: Kernel, second: Kernel) -> Kernel:
    @kernel
    def both(own: Record, shared: Record) -> None:
        first(own, shared)
        second(own, shared)

    return both


def then(*steps: Step) -> Step:
    """One step after another, on the same records."""
    if len(steps) == 1:
        return steps[0]
    # In halves, since the compiler goes many calls deeper for each level.
    first, second = then(*steps[: len(steps) // 2]), then(*steps[len(steps) // 2 :])
    if not (isinstance(first, InPython) or isinstance(second, InPython)):
        return _chain(first, second)

    def both(own: Record, shared: Record) -> None:
        run(first, own, shared)
        run(second, own, shared)

    return InPython(both)


def run(step: Step, own: Record, shared: Record) -> None:
    """Call a step from Python."""
    if isinstance(step, InPython):
        step.function(own, shared)
    else:
        C_STEP(compiled(step, own.type, shared.type).address)(own.address, shared.address)


class Machine:
    """Its own record, and the address of each step, called as `step(own, shared)`.

    An exception cannot cross compiled code, so a Python step's is kept in `errors`, and
    `shared.fault` is set for the caller to stop on.
    """

    def __init__(self, fields: Fields, steps: Mapping[str, Step], shared: Record) -> None:
        self.record = Record(fields, shared.arms, shared.lanes)
        self.errors: list[BaseException] = []
        self._callbacks: list[Any] = []
        self.addresses = {name: self._address(step, shared) for name, step in steps.items()}

    def _address(self, step: Step, shared: Record) -> int:
        if not isinstance(step, InPython):
            return int(compiled(step, self.record.type, shared.type).address)
        function, own, errors = step.function, self.record, self.errors

        def guarded(_own: int, _shared: int) -> None:
            try:
                function(own, shared)
            except BaseException as error:
                errors.append(error)
                shared.fault = 1

        self._callbacks.append(C_STEP(guarded))
        return ctypes.cast(self._callbacks[-1], ctypes.c_void_p).value or 0
