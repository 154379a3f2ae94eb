"""The JSON logs of Vowpal Wabbit's decision service (--dsjson): an object a decision."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from polyarm.inference.logs.events import LONGEST_NAMESPACE, UNLABELLED, Events, arm_names
from polyarm.inference.logs.opened import Opened
from polyarm.inference.logs.sparse import Sparse

_OTHER_KINDS = "it fills several slots or has a continuous action, and is not one choice of an arm."
_UNDESCRIBED = [msgspec.Raw(b"{}")]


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


class _Parts(msgspec.Struct):
    """The features, still as text."""

    c: dict[str, msgspec.Raw] = {}


_decode_parts = msgspec.json.Decoder(_Parts).decode
_decode_actions = msgspec.json.Decoder(list[msgspec.Raw] | None).decode


def is_dsjson(head: str) -> bool:
    telling = re.search(r'"(_label_cost|_label_ca|_outcomes)"\s*:', head)
    return head.lstrip().startswith("{") and bool(telling)


def read_dsjson(
    name: str, batches: Iterable[pl.DataFrame], described: bool, wanted: Sequence[str]
) -> Opened:
    events, decode = Events(name), msgspec.json.Decoder(_Event).decode
    known: dict[bytes, int] = {}  # an action is most often described just as it was before
    offered: list[int] = []
    for batch in batches:
        contexts, actions = _Features(), _Features()
        for line, text in batch.iter_rows():
            try:
                arms = 0 if text.isspace() else _add(line, decode(text), events)
                if arms and described:
                    parts = _decode_parts(text).c
                    offers = _decode_actions(parts.pop("_multi", b"null")) or _UNDESCRIBED * arms
                    contexts.read({key: msgspec.json.decode(raw) for key, raw in parts.items()})
                    for action in map(bytes, offers):
                        if action not in known:
                            known[action] = len(known)
                            actions.read(msgspec.json.decode(action))
                        offered.append(known[action])
            except (msgspec.DecodeError, RecursionError, OverflowError) as error:
                raise events.fault(line, f"not a decision in dsjson ({error}).") from None
        contexts.add_to(events.context)
        actions.add_to(events.arm_features)
    events.arm_features.repeated = offered
    return events.opened("Vowpal Wabbit's --dsjson", wanted)


def _add(line: int, event: _Event, events: Events) -> int:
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


class _Features:
    """Those of many rows, end to end. Nested names are joined by dots, and _ hides a name."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._numbers: list[float | None] = []
        self._texts: dict[int, str] = {}
        self._ends: list[int] = []

    def read(self, row: dict[str, Any]) -> None:
        self._flatten(row, "")
        self._ends.append(len(self._names))

    def _flatten(self, inner: dict[str, Any], prefix: str) -> None:
        if len(prefix) > LONGEST_NAMESPACE + 1:
            raise OverflowError(f"a namespace has over {LONGEST_NAMESPACE} characters")
        for key, value in inner.items():
            if value is None or (key and key[0] == "_"):
                continue
            if (kind := type(value)) is dict:
                self._flatten(value, f"{prefix}{key}.")
            elif kind is list:  # its objects are namespaces, and other values are named by place
                for at, item in enumerate(value):
                    named = item if type(item) is dict else {str(at): item}
                    self._flatten(named, f"{prefix}{key}.")
            else:
                if kind is str:
                    self._texts[len(self._names)] = value
                self._names.append(prefix + key)
                self._numbers.append(None if kind is str else value + 0.0)

    def add_to(self, sparse: Sparse) -> None:
        rows = np.arange(len(self._ends)).repeat(np.diff([0, *self._ends]))
        found = pl.DataFrame(
            {"row": rows, "name": self._names, "number": self._numbers, "text": None},
            {"row": int, "name": str, "number": float, "text": str},
        )
        texts = found["text"].scatter([*self._texts], [*self._texts.values()])
        sparse.add(len(self._ends), found.with_columns(texts))
