"""Vowpal Wabbit's text logs: a line a decision (--cb, --cats), or a line an action (--cb_adf)."""

import math
import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from polyarm.inference.logs.events import Events, Features
from polyarm.inference.logs.opened import Opened
from polyarm.tables.cells import quote

_LABEL = r"[^\s:|]+:[^\s:|]+:[^\s:|]+"
_OPENING = re.compile(rf"\s*(shared\s*\||((ca\s+)?{_LABEL}|\d+\s|'|\|)[^|\n]*\|?)")
_LABELLED = re.compile(rf"^[ \t]*(ca[ \t]+|(\d+[ \t]+)*){_LABEL}(\s[^|\n]*)?\|", re.MULTILINE)
_POINT = re.compile(r"^[ \t]*ca[ \t]", re.MULTILINE)
_UNLABELLED = "no cost and probability"


class Line(NamedTuple):
    """Its `labels` are the words before the first bar, less the tag."""

    number: int
    labels: list[str]
    tag: str
    features: str


def is_vowpal(head: str) -> bool:
    """Whether a file that starts so is such a log, and not a table parted by bars."""
    first = head.lstrip().partition("\n")[0]
    return "|" in first and bool(_OPENING.match(first) and _LABELLED.search(head))


def read_vowpal(lines: Iterable[str], head: str, events: Events) -> Opened:
    parsed = (_parse(number, text, events) for number, text in enumerate(lines, 1))
    if _POINT.search(head):
        for line in filter(None, parsed):
            _add_point(line, events)
        return events.opened("Vowpal Wabbit's --cats")._replace(points=True)
    if not _in_blocks(head):
        for line in filter(None, parsed):
            _add_line(line, events)
        return events.opened("Vowpal Wabbit's --cb")
    for filled, block in groupby(parsed, bool):
        if filled:
            _add_block([*filter(None, block)], events)
    return events.opened("Vowpal Wabbit's --cb_adf")


def _in_blocks(head: str) -> bool:
    """With --cb_adf, lines come in blocks of which each has one label at most."""
    blocks = [block.splitlines() for block in re.split(r"\n\s*\n", head.strip())]
    if any(line.lstrip().startswith("shared") for block in blocks for line in block):
        return True
    fit = [block[1:] and len([*filter(_LABELLED.match, block)]) < 2 for block in blocks]
    from_zero = any(line.startswith("0:") for line in blocks[0])  # as --cb's actions are not
    return sum(map(bool, fit)) > len(blocks) / 2 and (len(blocks) > 1 or from_zero)


def _parse(number: int, text: str, events: Events) -> Line | None:
    if not text.strip():
        return None
    before, bar, features = text.partition("|")
    if not bar:
        raise events.fault(number, f"{quote(text.strip())} has no bar (|) before its features.")
    labels, tag = before.split(), ""
    touching = labels and not before[-1].isspace() and ":" not in labels[-1]
    if labels and labels != ["shared"] and (touching or labels[-1][0] == "'"):
        tag = labels.pop().removeprefix("'")
    return Line(number, labels, tag, features)


def _add_point(line: Line, events: Events) -> None:
    """Its label is `ca point:cost:density`."""
    if line.labels in ([], ["ca"]):
        return events.skip(line.number, _UNLABELLED)
    if line.labels[0] != "ca" or len(line.labels) != 2:
        raise events.fault(line.number, "its label is not `ca point:cost:density`, as others are.")
    point, cost, density = _outcome(line.labels[1], line, events)
    events.add(line.number, repr(_number(point, line, events)), cost, density)
    if events.described:
        events.context.add(_features(line, events))
    return None


def _add_line(line: Line, events: Events) -> None:
    if line.labels[:1] == ["ca"]:
        raise events.fault(line.number, "its action is a point (CATS), and earlier ones are arms.")
    if not (labels := [label for label in line.labels if ":" in label]):
        return events.skip(line.number, _UNLABELLED)
    if labels[1:]:
        raise events.fault(line.number, "more than one action has a cost.")
    among = [label.partition(":")[0] for label in line.labels] if line.labels[1:] else ()
    events.add(line.number, *_outcome(labels[0], line, events), among)
    if events.described:
        events.context.add(_features(line, events))
    return None


def _add_block(block: list[Line], events: Events) -> None:
    shared = [line for line in block if line.labels[:1] == ["shared"]]
    actions = [line for line in block if line.labels[:1] != ["shared"]]
    chosen = [at for at, line in enumerate(actions) if any(":" in word for word in line.labels)]
    if not chosen:
        return events.skip(block[0].number, _UNLABELLED)
    line = actions[chosen[-1]]
    if chosen[1:] or shared[1:]:
        second = line if chosen[1:] else shared[1]
        raise events.fault(second.number, "a second decision starts with no empty line before it.")
    among = [action.tag for action in actions]
    if not all(among) or len(set(among)) < len(among):
        among = [*map(str, range(len(actions)))]
    _, cost, probability = _outcome(line.labels[0], line, events)
    events.add(line.number, among[chosen[0]], cost, probability, among)
    if events.described:
        events.context.add(_features(shared[0], events) if shared else ())
        for action in actions:
            events.arm_features.add(_features(action, events))
    return None


def _outcome(label: str, line: Line, events: Events) -> tuple[str, float, float]:
    action, *numbers = label.split(":")
    if len(numbers) != 2 or not action:
        raise events.fault(line.number, f"{quote(label)} is not action:cost:probability.")
    cost, probability = (_number(text, line, events) for text in numbers)
    return action, cost, probability


def _number(text: str, line: Line, events: Events) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise events.fault(line.number, f"{quote(text)} is not a number.")


def _features(line: Line, events: Events) -> Features:
    """`|user age:30 plan=free new` is user.age = 30, user.plan = "free" and user.new = 1."""
    for section in line.features.split("|"):
        words, prefix, scale = section.split(), "", 1.0
        if words and not section[0].isspace():
            space, _, given = words.pop(0).partition(":")
            prefix, scale = f"{space}.", _number(given, line, events) if given else 1.0
        for at, word in enumerate(words):
            name, colon, given = word.partition(":")
            if colon and given[:1].isalpha():
                yield prefix + name, given
            elif colon:
                yield prefix + (name or str(at)), scale * _number(given, line, events)
            elif "=" in name.strip("="):
                name, _, level = name.partition("=")
                yield prefix + name, level
            else:
                yield prefix + name, scale
