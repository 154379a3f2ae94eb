"""Tables, specs, the course, and the start of a command."""

import sys
from collections.abc import Callable
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from subprocess import run
from threading import Thread

import numpy as np
import pandas as pd
import polars as pl

import polyarm as pa
from benchmarks.features import Job, Prepare, command
from polyarm.course.lab.server import LabServer
from polyarm.tables import read_labelled, read_trials, read_wide

Call = Callable[[], object]

# What a short script would do: ε-greedy on resampled rewards, with all runs at once.
COMPARE_BY_HAND = """
import sys, numpy as np, pandas as pd
paid = [part.to_numpy() for _, part in pd.read_csv(sys.argv[1]).groupby("version")["spent"]]
rng, runs, rewards = np.random.default_rng(0), np.arange(200), np.concatenate(paid)
sizes = np.array([*map(len, paid)])
starts = sizes.cumsum() - sizes
value, pulls = np.zeros((2, 200, len(paid)))
for _ in range(len(rewards)):
    arm = np.where(rng.random(200) < 0.1, rng.integers(len(paid), size=200), value.argmax(1))
    reward = rewards[starts[arm] + (rng.random(200) * sizes[arm]).astype(int)]
    pulls[runs, arm] += 1
    value[runs, arm] += (reward - value[runs, arm]) / pulls[runs, arm]
print(pulls.mean(0))
"""


def trials(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    versions = pl.Series(["control", "größer", "blue button"]).gather(rng.integers(3, size=rows))
    spent = (rng.lognormal(3, 1, rows) * (rng.random(rows) < 0.3)).round(2)
    return pl.DataFrame({"visitor": np.arange(rows), "version": versions, "spent": spent})


def wide(arms: int) -> pl.DataFrame:
    return pl.DataFrame(np.random.default_rng(0).normal(size=(300, arms)).round(4))


def labelled(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    cases = pl.DataFrame(rng.normal(size=(rows, 20)).round(4))
    return cases.with_columns(kind=rng.integers(5, size=rows))


def on_file(make: Callable[[int], pl.DataFrame], writer: str, use: Callable[..., Call]) -> Prepare:
    def prepare(size: int, folder: Path) -> Call:
        getattr(make(size), writer)(folder / "table.data")
        return use(folder / "table.data")

    return prepare


def reading(
    what: str,
    unit: str,
    sizes: tuple[int, int],
    make: Callable[[int], pl.DataFrame],
    writer: str,
    ours: Callable[[Path], object],
    bare: Callable[[Path], object],
) -> Job:
    """The rival only loads the file. It looks for no header, totals, blanks or decimal commas."""
    own = on_file(make, writer, lambda path: lambda: ours(path))
    theirs = on_file(make, writer, lambda path: lambda: bare(path))
    return Job(f"Read and check {what}", "Python", unit, sizes, own, ("loading alone", theirs))


def our_trials(path: Path) -> object:
    return read_trials(path, arm="version", reward="spent")


def our_labels(path: Path) -> object:
    return read_labelled(path, label="kind")


def pandas_lines(path: Path) -> object:
    return pd.read_json(path, lines=True)


def compare(path: Path) -> Call:
    columns = "--arm", "version", "--reward", "spent", "--rates", "observed"
    return command("compare", path, *columns, "-p", "epsilon_greedy", "--runs", 200, "--threads", 1)


def compare_by_hand(path: Path) -> Call:
    line = [sys.executable, "-c", COMPARE_BY_HAND, path]
    return lambda: run(line, check=True, capture_output=True)


def spec(arms: int, _: Path) -> Call:
    text = f"arms([{', '.join(f'gaussian({arm}, 2)' for arm in range(arms))}])"
    return lambda: pa.Problem.of(text)


def checks(arms: int, _: Path) -> Call:
    return lambda: pa.check_policy("thompson", arms)


def trace(steps: int, _: Path) -> Call:
    return command("trace", "testbed", "-p", "ucb", "--steps", steps)


def quiz(questions: int, folder: Path) -> Call:
    return command("quiz", "-n", questions, "--out", folder / "exam.tex")


def book(runs: int, folder: Path) -> Call:
    return command("book", "2.2", "--runs", runs, "--threads", 1, "--out", folder)


def drag(runs: int, _: Path) -> Call:
    server, drags = LabServer(0), count()

    def ask() -> bytes:
        Thread(target=server.handle_request).start()
        connection = HTTPConnection("127.0.0.1", server.server_port)
        policies = f"policy=greedy&policy=ucb(2.{next(drags)}1)"  # new, so that it is played
        connection.request("POST", "/answer", f"view=curves&seed=0&runs={runs}&{policies}")
        return connection.getresponse().read()

    return ask


MANY, SOME, FEW = (1000, 1_000_000), (1000, 200_000), (1000, 50_000)
JOBS = [
    reading("CSV", "rows", MANY, trials, "write_csv", our_trials, pd.read_csv),
    reading("JSON Lines", "rows", SOME, trials, "write_ndjson", our_trials, pandas_lines),
    reading("xlsx", "rows", FEW, trials, "write_excel", our_trials, pl.read_excel),
    reading("wide CSV", "arms", (10, 1000), wide, "write_csv", read_wide, pd.read_csv),
    reading("labelled CSV", "rows", SOME, labelled, "write_csv", our_labels, pd.read_csv),
    Job(
        "Compare on a table",
        "Command",
        "rows",
        SOME,
        on_file(trials, "write_csv", compare),
        ("pandas and NumPy", on_file(trials, "write_csv", compare_by_hand)),
    ),
    Job("Parse a spec", "Python", "arms", (10, 10_000), spec),
    Job("Check a policy", "Python", "arms", (5, 50), checks),
    Job("Trace", "Command", "steps", (10, 200), trace),
    Job("Write a quiz", "Command", "questions", (10, 200), quiz),
    Job("Draw Figure 2.2", "Command", "runs", (64, 20_000), book),
    Job("Drag a slider in the lab", "HTTP", "runs", (200, 10_000), drag),
]
