"""Makes a kernel of a user's own function."""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba import njit, types
from numba.core.errors import NumbaError
from numba.extending import register_jitable

from polyarm.errors import SpecError
from polyarm.kernels.compile import OPTIONS, kernel
from polyarm.kernels.disk_cache import renamed
from polyarm.kernels.fingerprint import fingerprint

_adopted: dict[tuple[str, Any], Callable[..., Any]] = {}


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
        copy = renamed(function, f"{name}_{key[0][:8]}")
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
