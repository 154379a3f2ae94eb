"""Each feature through each interface, on a small input and a large one.

`python -m benchmarks.interfaces [MODULE]...` times only those modules of `features`.
"""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from tempfile import TemporaryDirectory

from benchmarks import features
from benchmarks.timing import fastest, print_table


def measure(job: features.Job, size: int) -> list[float]:
    """Our seconds, and the rival's if there is one."""
    with TemporaryDirectory() as own, TemporaryDirectory() as theirs:
        calls = [job.prepare(size, Path(own))]
        if job.rival:
            calls.append(job.rival[1](size, Path(theirs)))
        return fastest(*calls, rounds=2)


def rows(names: tuple[str, ...]) -> Iterator[list[str]]:
    for name in names or [module.name for module in iter_modules(features.__path__)]:
        for job in import_module(f"{features.__name__}.{name}").JOBS:
            times = [measure(job, size) for size in job.sizes]
            ratios = ", ".join(f"{each[-1] / each[0]:.1f}×" for each in times)
            yield [
                job.feature,
                job.interface,
                f"{job.sizes[0]:,} and {job.sizes[1]:,} {job.unit}",
                ", ".join(f"{each[0]:.3f}" for each in times),
                f"{ratios} {job.rival[0]}" if job.rival else "",
            ]


def main(*names: str) -> None:
    header = ["Feature", "Through", "Sizes", "Seconds", "Faster by"]
    print_table("Every feature, small and large", header, rows(names))


if __name__ == "__main__":
    main(*sys.argv[1:])
