"""The JSON logs of Vowpal Wabbit's decision service (--dsjson): an object a decision."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import polars as pl

from polyarm.inference.logs.events import LONGEST_NAMESPACE, UNLABELLED, Events, arm_names
from polyarm.inference.logs.opened import Opened

_OTHER_KINDS = "it fills several slots or has a continuous action, and is not one choice of an arm."

_Features = tuple[Any, ...]  # for each in turn: its name, its number or None, and its text or None


class _Action(msgspec.Struct):
    tag: Any = msgspec.field(default="", name="_tag")


class _Context(msgspec.Struct):
    actions: list[_Action] | None = msgspec.field(default=None, name="_multi")


class _Event(msgspec.Struct):
    """All but the features, which most commands never read."""

    cost: float | None = msgspec.field(default=None, name="_label_cost")
    probability: float | None = msgspec.field(default=None, name="_label_probability")
    action: int | None = msgspec.field(default=None, name="_label_Action")  # from 1
    index: int | None = msgspec.field(default=None, name="_labelIndex")  # from 0
    inactive: bool = msgspec.field(default=False, name="_skipLearn")
    slots: Any = msgspec.field(default=None, name="_outcomes")
    amount: Any = msgspec.field(default=None, name="_label_ca")
    time: str | None = msgspec.field(default=None, name="Timestamp")
    ranking: list[int] = msgspec.field(default_factory=list, name="a")
    context: _Context = msgspec.field(default_factory=_Context, name="c")
    pdrop: float = 0.0


def is_dsjson(head: str) -> bool:
    telling = re.search(r'"(_label_cost|_label_ca|_outcomes)"\s*:', head)
    return head.lstrip().startswith("{") and bool(telling)


def read_dsjson(name: str, lines: Iterable[str], described: bool, wanted: Sequence[str]) -> Opened:
    events, decode = Events(name, _as_frame), msgspec.json.Decoder(_Event).decode
    for line, text in enumerate(lines, 1):
        try:
            arms = 0 if text.isspace() else _add(line, decode(text), events)
            if arms and described:
                _describe(msgspec.json.decode(text).get("c", {}), arms, events)
        except (msgspec.DecodeError, RecursionError, OverflowError) as error:
            raise events.fault(line, f"not a decision in dsjson ({error}).") from None
    return events.opened("Vowpal Wabbit's --dsjson", wanted)


def _add(line: int, event: _Event, events: Events[_Features]) -> int:
    """Says how many arms were on offer, or 0 if the decision is skipped."""
    if event.slots is not None or event.amount is not None:
        raise events.fault(line, _OTHER_KINDS)
    if event.pdrop:
        raise events.fault(line, "rows were dropped at random (pdrop). Use the whole log.")
    if event.inactive or event.cost is None or event.probability is None:
        events.skip(line, "never shown (_skipLearn)" if event.inactive else UNLABELLED)
        return 0

    tags = [str(action.tag) for action in event.context.actions or ()]
    among, chosen = arm_names(tags or [""] * len(event.ranking), 1), event.index
    if chosen is None:
        chosen = (event.action or next(iter(event.ranking), 0)) - 1
    if not 0 <= chosen < len(among):
        raise events.fault(line, f"the chosen action is not one of its {len(among)}.")
    events.add(line, among[chosen], event.cost, event.probability, among, event.time)
    return len(among)


def _describe(context: dict[str, Any], arms: int, events: Events[_Features]) -> None:
    for at, described in enumerate([context, *(context.get("_multi") or [{}] * arms)]):
        features: list[Any] = []
        _flatten(described, "", features)
        # A tuple of plain values, unlike a list, gives the garbage collector nothing to do.
        (events.arm_features if at else events.context).add(tuple(features), len(features) // 3)


def _flatten(inner: dict[str, Any], prefix: str, features: list[Any]) -> None:
    """Nested names are joined by dots. Those that start with _ are not features."""
    if len(prefix) > LONGEST_NAMESPACE + 1:
        raise OverflowError(f"a namespace has over {LONGEST_NAMESPACE} characters")
    for key, value in inner.items():
        if value is None or (key and key[0] == "_"):
            continue
        if (kind := type(value)) is str:
            features += prefix + key, None, value
        elif kind is dict:
            _flatten(value, f"{prefix}{key}.", features)
        elif kind is list:  # its objects are namespaces, and its other values are named by place
            for at, item in enumerate(value):
                _flatten(
                    item if type(item) is dict else {str(at): item}, f"{prefix}{key}.", features
                )
        else:
            features += prefix + key, float(value), None


def _as_frame(rows: list[_Features]) -> pl.DataFrame:
    cells = [*chain.from_iterable(rows)]
    return pl.DataFrame(
        [
            pl.Series("row", np.arange(len(rows)).repeat([len(row) // 3 for row in rows])),
            pl.Series("name", cells[::3], pl.String),
            pl.Series("number", cells[1::3], pl.Float64),
            pl.Series("text", cells[2::3], pl.String),
        ]
    )
