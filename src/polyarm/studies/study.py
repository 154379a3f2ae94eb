"""A study as it is written, checked and spelt out before anything runs."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from polyarm.errors import FileError, InputError, LimitError, SpecError, suggest
from polyarm.policies.contract import Policy
from polyarm.policies.given import any_policy
from polyarm.problems.contract import Problem
from polyarm.problems.table import Table
from polyarm.reports.text import distinct
from polyarm.simulation.mailbox import MAX_STEPS, Feedback
from polyarm.simulation.simulate import DEFAULT_RUNS, MAX_RUNS, as_problem
from polyarm.specs.rules import FLAG, SEED, whole
from polyarm.studies.grids import MAX_PIECES, Grid, read_grid
from polyarm.tables.sources import read_text

MAX_FILE = 2**22  # bytes
KEYS = ("problems", "policies", "steps", "runs", "seed", "delay", "batch", "minimize")


class Conditions(NamedTuple):
    """The arguments of `simulate` that all of a study shares."""

    steps: int | None
    runs: int
    seed: int
    delay: Any
    batch: int
    minimize: bool


class Setting(NamedTuple):
    """One point of a family's grid. `value` is that of the parameter it is charted against."""

    family: str
    policy: Policy
    parameter: str | None
    value: float | None


@dataclass(frozen=True)
class Study:
    name: str
    problems: dict[str, Problem]  # by spec, as written
    settings: list[Setting]
    conditions: Conditions


def read_study(source: str | os.PathLike[str] | Mapping[str, Any]) -> Study:
    if isinstance(source, Mapping):
        return _study("Study", source, Path())
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A study is a path or a dict, not a {type(source).__name__}.")
    path = Path(source)
    text = read_text(path, MAX_FILE)
    try:
        written = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not TOML: {error}.") from None
    return _study(path.stem, written, path.parent)


def _study(name: str, written: Mapping[str, Any], folder: Path) -> Study:
    for key in written.keys() - set(KEYS):
        raise InputError(f"A study has no {key!r}. {suggest(str(key), KEYS)}")
    steps, delay, batch = written.get("steps"), written.get("delay", 0), written.get("batch", 1)
    Feedback.of(delay, batch)
    conditions = Conditions(
        None if steps is None else whole(1, MAX_STEPS).check("steps", steps),
        whole(2, MAX_RUNS).check("runs", written.get("runs", DEFAULT_RUNS)),
        SEED.check("seed", written.get("seed", 0)),
        delay,
        int(batch),
        FLAG.check("minimize", written.get("minimize", False)),
    )
    places, families = _grids(written, "problems"), _grids(written, "policies")
    _check_size(_points(places) * _points(families))
    problems = [as_problem(point) for grid in places for point in grid.points]
    labels = distinct(map(str, problems))
    anchored = [_anchored(problem, folder) for problem in problems]
    return Study(name, dict(zip(labels, anchored, strict=True)), _settings(families), conditions)


def _grids(written: Mapping[str, Any], key: str) -> list[Grid]:
    given = written.get(key)
    entries = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if not entries:
        raise InputError(f"A study needs a list of {key}.")
    grids, count = [], 0
    for entry in entries:
        grids.append(read_grid(entry))
        _check_size(count := count + len(grids[-1].points))
    return grids


def _points(grids: list[Grid]) -> int:
    return sum(len(grid.points) for grid in grids)


def _check_size(count: int) -> None:
    if count > MAX_PIECES:
        raise LimitError(f"A study may have {MAX_PIECES:,} settings × problems, not {count:,}.")


def _anchored(problem: Problem, folder: Path) -> Problem:
    """With its files found from the study's folder, wherever a worker runs."""
    files = {}
    for name, path in files_of(problem).items():
        try:
            files[name] = str((folder / Path(path).expanduser()).resolve())
        except (ValueError, RuntimeError):  # a null byte, an unknown ~user or a loop of links
            raise FileError(f"{path!r} is not the name of a file.") from None
    return replace(problem, **files) if files else problem


def files_of(problem: Problem) -> dict[str, str]:
    """The paths that a problem reads, by parameter."""
    names = ("source", "payoffs") if isinstance(problem, Table) else ()
    return {name: path for name in names if isinstance(path := getattr(problem, name), str)}


def _settings(grids: list[Grid]) -> list[Setting]:
    policies = [[any_policy(point) for point in grid.points] for grid in grids]
    labels = distinct(grid.label or str(own[0]) for grid, own in zip(grids, policies, strict=True))
    settings = []
    for label, grid, own in zip(labels, grids, policies, strict=True):
        if len(set(map(str, own))) < len(own):
            raise SpecError(f"{label} lists one of its settings twice.")
        numeric = (name for name in grid.varied if all(_is_number(each, name) for each in own))
        charted = next(numeric, None)
        for policy in own:
            value = None if charted is None else float(getattr(policy, charted))
            settings.append(Setting(label, policy, charted, value))
    return settings


def _is_number(policy: Policy, parameter: str) -> bool:
    return type(getattr(policy, parameter)) in (int, float)
