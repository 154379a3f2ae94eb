"""Compile options and the disk cache, in one place."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial, wraps
from hashlib import sha256
from types import FunctionType
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core.ccallback import CFunc
from numba.core.errors import NumbaError
from numba.extending import intrinsic, register_jitable

from polyarm.errors import SpecError
from polyarm.kernels.fingerprint import fingerprint
from polyarm.kernels.inlining import inline_in_callers
from polyarm.kernels.record_type import RecordType, as_pointer

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math flag is set, so one lane and many round alike. Kernels never allocate or raise.
OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False}

_dispatchers: list[Any] = []  # they own the code that `for_python` hands out
_adopted: dict[tuple[str, Any], Callable[..., Any]] = {}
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


def adopt(function: Callable[..., float], arguments: tuple[type, ...]) -> Callable[..., float]:
    """A user's function of numbers as a kernel, with the globals it names as they are now.

    Where the function would raise, the kernel gives NaN.
    """
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise SpecError(f"{function!r} cannot be compiled. Call it from a def or a lambda.")
    name, takes = function.__name__, function.__code__.co_argcount
    if not takes - len(function.__defaults__ or ()) <= len(arguments) <= takes:
        raise SpecError(f"{name} must take {len(arguments)} arguments, not {takes}.")
    key = fingerprint(function), arguments
    if key not in _adopted:
        copy = _renamed(function, f"{name}_{key[0][:8]}")
        register_jitable(forceinline=True, boundscheck=True, **OPTIONS)(copy)

        def guarded(*numbers: float) -> float:
            try:
                return copy(*numbers) + 0.0
            except Exception:
                return math.nan

        kinds = tuple(types.int64 if kind is int else types.float64 for kind in arguments)
        try:
            njit(guarded, **OPTIONS).compile(types.float64(types.Tuple(kinds)))
        except NumbaError as error:
            raise SpecError(
                f"{name} cannot be compiled. It may use numbers, `math` and `numba.njit` "
                f"functions, and must return a number.\n{error}"
            ) from None
        guarded.users_code = True  # type: ignore[attr-defined]
        _adopted[key] = kernel(guarded)
    return _adopted[key]


@_once
def compiled(step: Callable[..., None], own: RecordType, shared: RecordType) -> Any:
    """`step(own, shared)` as a C function."""
    function = CFunc(_versioned(step, own, shared), ((own, shared), types.void), {}, OPTIONS)
    _use_disk_cache(function, step)
    function.compile()
    return function


@_once
def for_python(function: Callable[..., Any], *takes: RecordType | type) -> Callable[..., Any]:
    """A kernel that Python calls directly, with records' addresses, ints and floats.

    It skips Numba's dispatch on types, which is most of the cost of a call, and keeps the GIL.
    """
    signature = tuple({int: types.int64, float: types.float64}.get(kind, kind) for kind in takes)
    dispatcher = njit(_versioned(function, *signature), **OPTIONS)
    _use_disk_cache(dispatcher, function)
    _dispatchers.append(dispatcher)
    return dispatcher.compile(signature)


def _versioned(function: Callable[..., Any], *signature: Any) -> Any:
    """A copy whose name gives it a cache file of its own, which processes then cannot mix up."""
    key = sha256(f"{fingerprint(function)} {signature}".encode()).hexdigest()[:20]
    return _renamed(function, f"{function.__name__}_{key}")


def _use_disk_cache(compiler: Any, function: Callable[..., Any]) -> None:
    if not _holds_users_code(function):  # which may call compiled code that no digest can see into
        with suppress(RuntimeError):  # no folder is writable
            compiler.enable_caching()


def _holds_users_code(value: object) -> bool:
    cells = getattr(value, "__closure__", None) or ()
    return hasattr(value, "users_code") or any(_holds_users_code(c.cell_contents) for c in cells)


def _renamed(function: Any, name: str) -> Any:
    copy = FunctionType(
        function.__code__, function.__globals__, name, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = name
    return copy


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
