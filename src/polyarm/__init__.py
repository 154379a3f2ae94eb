"""Multi-armed bandits: write a policy once, then simulate, deploy and evaluate it."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

from polyarm.errors import ConformanceError as ConformanceError
from polyarm.errors import FileError as FileError
from polyarm.errors import InputError as InputError
from polyarm.errors import LimitError as LimitError
from polyarm.errors import PolyarmError as PolyarmError
from polyarm.errors import SnapshotError as SnapshotError
from polyarm.errors import SpecError as SpecError
from polyarm.errors import TableError as TableError

if TYPE_CHECKING:
    from polyarm._typed import *  # noqa: F403

# The rest is imported on first use, since Numba and Polars are slow to load.
_HOMES = {
    "simulate": "simulation.simulate",
    "Agent": "agent.agent",
    "Decision": "agent.decision",
    "PointAgent": "agent.points",
    "PointDecision": "agent.decision",
    "SetAgent": "agent.sets",
    "SetDecision": "agent.decision",
    "analyze": "inference.analyze",
    "evaluate": "inference.evaluate",
    "train": "inference.train",
    "Recorder": "agent.recorder",
    "sweep": "studies.sweep",
    "check_policy": "conformance",
    "as_environment": "problems.gym_problem",
    "GymProblem": "problems.gym_problem",
    "trace": "course.trace",
    "Client": "service.client",
    "Result": "simulation.result",
    "Policy": "policies.contract",
    "Index": "policies.index",
    "Regressor": "policies.regressor",
    "PythonPolicy": "policies.python_policy",
    "Decay": "policies.schedules",
    "Problem": "problems.contract",
    "Formula": "problems.formula",
    "PythonProblem": "problems.python_problem",
}


def _listed() -> Iterator[type]:
    """Every policy and problem that has a spec. They are found, so a new file needs no entry."""
    for family in ("Policy", "Problem"):
        yield from __getattr__(family).members().values()


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"polyarm.{_HOMES[name]}"), name)
    elif name[:1].isupper() and (kind := next((k for k in _listed() if k.__name__ == name), None)):
        globals()[name] = kind
    else:
        raise AttributeError(f"module 'polyarm' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *(kind.__name__ for kind in _listed())})
