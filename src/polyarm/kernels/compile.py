"""Declares kernels, and compiles them for the driver or for Python to call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial, wraps
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from polyarm.kernels.disk_cache import cache_for, versioned
from polyarm.kernels.inlining import inline_in_callers
from polyarm.kernels.record_type import RecordType, as_pointer

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math flag is set, so one lane and many round alike. Kernels never allocate or raise.
OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False}

_dispatchers: list[Any] = []  # they own the code that `for_python` hands out
_may_compile = ContextVar("may_compile", default=True)


class NotCompiledError(Exception):
    """Raised under `without_compiling`. Call `compile` on a thread that can wait, and try again."""

    def __init__(self, compile: Callable[[], object]) -> None:
        self.compile = compile


@contextmanager
def without_compiling() -> Iterator[None]:
    """For a thread that must not stop for seconds."""
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


def _once(compiler: Function) -> Function:
    """What it makes is never dropped, since running drivers hold its address."""

    @cache
    @wraps(compiler)
    def remembered(*arguments: Any) -> Any:
        if not _may_compile.get():
            raise NotCompiledError(partial(remembered, *arguments))
        return compiler(*arguments)

    return cast(Function, remembered)


def kernel(function: Function) -> Function:
    """Let compiled code call this function. It is compiled when first needed, and inlined."""
    inline_in_callers(function, OPTIONS)
    return function


def reordering_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered to vectorise: only sums that decide no choice."""
    inline_in_callers(function, {**OPTIONS, "fastmath": {"reassoc", "nsz"}})
    return function


@kernel
def do_nothing(_own: Any, _shared: Any) -> None:
    """The step that a program leaves out."""


@_once
def compiled(step: Callable[..., None], own: RecordType, shared: RecordType) -> Any:
    """`step(own, shared)` as a C function."""
    step = versioned(step, own, shared)
    function = CFunc(step, ((own, shared), types.void), {}, OPTIONS)
    function._cache = cache_for(step)
    function.compile()
    return function


@_once
def for_python(function: Callable[..., Any], *takes: RecordType | type) -> Callable[..., Any]:
    """A kernel that Python calls directly, with records' addresses, ints and floats.

    It skips Numba's dispatch on types, which is most of the cost of a call, and keeps the GIL.
    """
    signature = tuple({int: types.int64, float: types.float64}.get(kind, kind) for kind in takes)
    function = versioned(function, *signature)
    dispatcher = njit(function, **OPTIONS)
    dispatcher._cache = cache_for(function)
    _dispatchers.append(dispatcher)
    return dispatcher.compile(signature)


@intrinsic
def call(_context: Any, step: Any, own: Any, shared: Any) -> Any:
    """`call(step, own, shared)`: run the step at an address, on two records or their addresses."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address, *records = arguments
        pointers = [as_pointer(builder, record) for record in records]
        function = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(address, function.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.void(types.int64, own, shared), build
