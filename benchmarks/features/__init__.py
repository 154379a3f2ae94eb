"""What `interfaces` times. Each module here lists its `JOBS`."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# Given a size and an empty folder, it makes the input and returns the call to time.
Prepare = Callable[[int, Path], Callable[[], object]]


class Job(NamedTuple):
    feature: str
    interface: str  # Python, Command or HTTP
    unit: str  # what the sizes count
    sizes: tuple[int, int]  # a small one, and ten times what is usual
    prepare: Prepare
    rival: tuple[str, Prepare] | None = None  # a peer, or the same work done by hand


def command(*arguments: object) -> Callable[[], object]:
    """A call of `polyarm` in a new process, so that its start-up is timed too."""
    line = [sys.executable, "-m", "polyarm", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)
