"""The JSON logs of Vowpal Wabbit's decision service (--dsjson): an object a decision."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from polyarm.inference.logs.events import Events, Features
from polyarm.inference.logs.opened import Opened

_OTHER_KINDS = "it fills several slots or has a continuous action, and is not one choice of an arm."


class _Event(msgspec.Struct):
    cost: float | None = msgspec.field(default=None, name="_label_cost")
    probability: float | None = msgspec.field(default=None, name="_label_probability")
    action: int | None = msgspec.field(default=None, name="_label_Action")  # from 1
    index: int | None = msgspec.field(default=None, name="_labelIndex")  # from 0
    inactive: bool = msgspec.field(default=False, name="_skipLearn")
    slots: Any = msgspec.field(default=None, name="_outcomes")
    amount: Any = msgspec.field(default=None, name="_label_ca")
    time: str | None = msgspec.field(default=None, name="Timestamp")
    ranking: list[int] = msgspec.field(default_factory=list, name="a")
    context: dict[str, Any] = msgspec.field(default_factory=dict, name="c")
    pdrop: float = 0.0


def is_dsjson(head: str) -> bool:
    telling = re.search(r'"(_label_cost|_label_ca|_outcomes)"\s*:', head)
    return head.lstrip().startswith("{") and bool(telling)


def read_dsjson(lines: Iterable[str], events: Events) -> Opened:
    decoder = msgspec.json.Decoder(_Event)
    for line, text in enumerate(lines, 1):
        try:
            if text.strip():
                _add(line, decoder.decode(text), events)
        except (msgspec.DecodeError, RecursionError, OverflowError) as error:
            raise events.fault(line, f"not a decision in dsjson ({error}).") from None
    return events.opened("Vowpal Wabbit's --dsjson")


def _add(line: int, event: _Event, events: Events) -> None:
    if event.slots is not None or event.amount is not None:
        raise events.fault(line, _OTHER_KINDS)
    if event.pdrop:
        raise events.fault(line, "rows were dropped at random (pdrop). Use the whole log.")
    if event.inactive:
        return events.skip(line, "never shown (_skipLearn)")
    if event.cost is None or event.probability is None:
        return events.skip(line, "no cost and probability")

    actions = event.context.get("_multi") or [{}] * len(event.ranking)
    if not (isinstance(actions, list) and all(isinstance(each, dict) for each in actions)):
        raise events.fault(line, "_multi is not a list of actions.")
    among = [str(action.get("_tag", "")) for action in actions]
    if not all(among) or len(set(among)) < len(among):
        among = [str(at + 1) for at in range(len(actions))]
    chosen = event.index
    if chosen is None:
        chosen = (event.action or next(iter(event.ranking), 0)) - 1
    if not 0 <= chosen < len(actions):
        raise events.fault(line, f"the chosen action is not one of its {len(actions)}.")
    events.add(line, among[chosen], event.cost, event.probability, among, event.time)
    if events.described:
        events.context.add(_features(event.context))
        for action in actions:
            events.arm_features.add(_features(action))
    return None


def _features(value: Any, name: str = "") -> Features:
    """Nested names are joined by dots. Those that start with _ are not features."""
    dot = "." * bool(name)
    if isinstance(value, dict):
        for key, inner in value.items():
            if not key.startswith("_"):
                yield from _features(inner, f"{name}{dot}{key}")
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield from _features(inner, name if isinstance(inner, dict) else f"{name}{dot}{at}")
    elif value is not None:
        yield name, value if isinstance(value, str) else float(value)
