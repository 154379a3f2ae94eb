"""The errors that polyarm raises on purpose. Each message names its cause."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class PolyarmError(Exception):
    """The base of every error that polyarm raises on purpose."""


class InputError(PolyarmError, ValueError):
    """A value that the user gave is wrong."""


class SpecError(InputError):
    """A policy or problem cannot be read, or one of its parameters is wrong."""


class TableError(InputError):
    """A table cannot be read, or holds something wrong or ambiguous."""


class SnapshotError(InputError):
    """A saved agent is damaged, or is not one that this release can read."""


class LimitError(InputError):
    """A job is past a stated limit, or would not fit in memory."""


class FileError(PolyarmError, OSError):
    """A file cannot be opened or written."""


class ConformanceError(PolyarmError, AssertionError):
    """A policy breaks the contract."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around an import, turns a missing library into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PolyarmError(
            f"{error.name} is missing. To install the extra {extra!r}, run:\n{_installing(extra)}"
        ) from None


def _installing(extra: str) -> str:
    """It names the extra's libraries, and so works wherever polyarm itself came from."""
    from importlib.metadata import distributions

    installed = next(iter(distributions(name="polyarm")), None)
    listed = (line.partition(";") for line in (installed and installed.requires) or ())
    needs = [need.strip() for need, _, marker in listed if extra in re.split("['\"]", marker)]
    python = f'"{sys.executable}"' if os.name == "nt" else shlex.quote(sys.executable)
    by_uv = installed and (installed.read_text("INSTALLER") or "").strip() == "uv"  # so, no pip
    start = f"uv pip install --python {python}" if by_uv else f"{python} -m pip install"
    if not needs:  # it runs from a checkout
        return f'{start} -e "{Path(__file__).parents[2]}[{extra}]"'
    return " ".join([start, *(f'"{need}"' for need in needs)])


def suggest(name: str, known: Iterable[str], most: int = 30) -> str:
    """A sentence that offers the nearest known name, or else lists them.

    >>> suggest("gredy", ["greedy", "ucb"])
    "Did you mean 'greedy'?"
    """
    by_folded = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    listed = [repr(option) for option in by_folded.values()]
    if not listed:
        return "There are none."
    return f"Choose from {', '.join(listed[:most])}{', …' if len(listed) > most else '.'}"
