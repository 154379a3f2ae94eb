"""Keeps compiled code on disk, under a name that changes with all that it was made from."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from types import FunctionType
from typing import Any

from numba.core.caching import FunctionCache, NullCache

from polyarm.kernels.fingerprint import fingerprint


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports its whole library, which takes a third of a second.

        That sets up its allocator, and no kernel allocates.
        """
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def cache_for(function: Callable[..., Any]) -> Any:
    if not _holds_users_code(function):  # which may call compiled code that no digest can see into
        with suppress(RuntimeError):  # no folder is writable
            return _KernelCache(function)
    return NullCache()


def versioned(function: Callable[..., Any], *signature: Any) -> Any:
    """A copy whose name gives it a cache file of its own, which processes then cannot mix up."""
    key = sha256(f"{fingerprint(function)} {signature}".encode()).hexdigest()[:20]
    return renamed(function, f"{function.__name__}_{key}")


def _holds_users_code(value: object) -> bool:
    cells = getattr(value, "__closure__", None) or ()
    return hasattr(value, "users_code") or any(_holds_users_code(c.cell_contents) for c in cells)


def renamed(function: Any, name: str) -> Any:
    copy = FunctionType(
        function.__code__, function.__globals__, name, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = name
    return copy
