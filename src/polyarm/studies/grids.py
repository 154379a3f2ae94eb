"""A spec with lists of values for its parameters, spelt out as every combination."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from polyarm.errors import InputError, LimitError
from polyarm.specs import Spec
from polyarm.specs.parser import Call, brief, parse
from polyarm.specs.rules import FLAG, TEXT, number, whole

MAX_PIECES = 100_000  # settings × problems
MAX_PARAMETERS = 30  # of one grid


class Grid(NamedTuple):
    """`points` are what `Policy.of` or `Problem.of` takes. `varied` names the parameters."""

    label: str | None
    points: Sequence[Any]
    varied: Sequence[str] = ()


def read_grid(entry: object) -> Grid:
    """Anything but a mapping is a grid of one point.

    >>> grid = read_grid({"spec": "ucb(initial=1)", "c": [1, 2]})
    >>> grid.label, [point.keywords for point in grid.points]
    ('ucb(initial=1)', [{'initial': 1, 'c': 1}, {'initial': 1, 'c': 2}])
    """
    if not isinstance(entry, Mapping):
        return Grid(None, [entry])
    if "spec" not in entry:
        raise InputError(f'{brief(dict(entry))} needs a spec, such as spec = "ucb".')
    given = entry["spec"]
    is_class = isinstance(given, type) and issubclass(given, Spec)
    text = TEXT.check("spec", given.name if is_class else given)
    base = parse(text)
    if len(entry) - 1 + len(base.keywords) > MAX_PARAMETERS:
        raise LimitError(f"{brief(text)} is given more than {MAX_PARAMETERS} parameters.")
    values = {name: _values(name, given) for name, given in entry.items() if name != "spec"}
    for name in values.keys() & base.keywords.keys():
        raise InputError(f"{text} is given {name} twice.")
    if (count := math.prod(map(len, values.values()))) > MAX_PIECES:
        raise LimitError(f"{text} has {count:,} settings, and a study may have {MAX_PIECES:,}.")
    points = [
        Call(base.name, base.arguments, base.keywords | dict(zip(values, point, strict=True)))
        for point in itertools.product(*values.values())
    ]
    varied = [name for name in values if len(values[name]) > 1]
    fixed = ", ".join(f"{name}={values[name][0]}" for name in values if name not in varied)
    return Grid(" with ".join(filter(None, [text.strip(), fixed])), points, varied)


def _values(name: str, given: Any) -> Sequence[Any]:
    if isinstance(given, Mapping):
        return _spaced(name, given)
    if not isinstance(given, list | tuple | range | np.ndarray):
        return [given]
    if isinstance(given, np.ndarray):
        given = np.atleast_1d(given)
    if len(given[MAX_PIECES : MAX_PIECES + 1]):  # a range may be too long for `len`
        raise LimitError(f"{name} has more than {MAX_PIECES:,} values.")
    if not len(given):
        raise InputError(f"The list of values for {name} is empty.")
    return list(given)


def _spaced(name: str, span: Mapping[str, Any]) -> list[float]:
    if span.keys() - {"log"} != {"from", "to", "count"}:
        raise InputError(f"A range for {name} has from, to, count and perhaps log = true.")
    log = FLAG.check(f"{name}: log", span.get("log", False))
    rule = number(above=0) if log else number()
    first, last = (rule.check(name, span[end]) for end in ("from", "to"))
    count = whole(2, MAX_PIECES).check(f"{name}: count", span["count"])
    return [float(f"{x:.12g}") for x in (np.geomspace if log else np.linspace)(first, last, count)]
