"""Vowpal Wabbit's text logs: a line a decision (--cb, --cats), or a line an action (--cb_adf)."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from polyarm.inference.logs.events import UNLABELLED, Events, arm_names
from polyarm.inference.logs.opened import Opened
from polyarm.inference.logs.vowpal_features import Written, read_features
from polyarm.tables.cells import quote

_LABEL = r"[^\s:|]+:[^\s:|]+:[^\s:|]+"
_OPENING = re.compile(rf"\s*(shared\s*\||((ca\s+)?{_LABEL}|\d+\s|'|\|)[^|\n]*\|?)")
_LABELLED = re.compile(rf"^[ \t]*(ca[ \t]+|(\d+[ \t]+)*){_LABEL}(\s[^|\n]*)?\|", re.MULTILINE)
_POINT = re.compile(r"^[ \t]*ca[ \t]", re.MULTILINE)
_LETTERS_A_FEATURE = 8


class _Label(NamedTuple):
    """What stands before a line's first bar. `outcomes` are its `words` that have a cost."""

    words: list[str]
    outcomes: list[str]
    tag: str
    shared: bool


_Line = tuple[int, _Label, str]  # its number, its label and its features


def is_vowpal(head: str) -> bool:
    """Whether a file that starts so is such a log, and not a table parted by bars."""
    first = head.lstrip().partition("\n")[0]
    return "|" in first and bool(_OPENING.match(first) and _LABELLED.search(head))


def read_vowpal(
    name: str, head: str, lines: Iterable[str], described: bool, wanted: Sequence[str]
) -> Opened:
    """`head` is the start of the same text."""
    reader, points = _Reader(name, described), bool(_POINT.search(head))
    if in_blocks := not points and _in_blocks(head):
        for block in reader.blocks(lines):
            reader.add_block(block)
    else:
        add = reader.add_point if points else reader.add_line
        for parsed in filter(None, reader.parsed(lines)):
            add(*parsed)
    option = "--cats" if points else "--cb_adf" if in_blocks else "--cb"
    return reader.events.opened(f"Vowpal Wabbit's {option}", wanted)._replace(points=points)


def _in_blocks(head: str) -> bool:
    """With --cb_adf, lines come in blocks of which each has one label at most."""
    blocks = [block.splitlines() for block in re.split(r"\n\s*\n", head.strip())]
    if any(line.lstrip().startswith("shared") for block in blocks for line in block):
        return True
    fit = [block[1:] and len([*filter(_LABELLED.match, block)]) < 2 for block in blocks]
    from_zero = any(line.startswith("0:") for line in blocks[0])  # as --cb's actions are not
    return sum(map(bool, fit)) > len(blocks) / 2 and (len(blocks) > 1 or from_zero)


@lru_cache(2**12)
def _label(text: str) -> _Label:
    words, tag = text.split(), ""
    touching = words and not text[-1].isspace() and ":" not in words[-1]
    if words and words != ["shared"] and (touching or words[-1][0] == "'"):
        tag = words.pop().removeprefix("'")
    return _Label(words, [word for word in words if ":" in word], tag, words[:1] == ["shared"])


class _Reader:
    def __init__(self, name: str, described: bool) -> None:
        self.events: Events[Written] = Events(name, partial(read_features, name))
        self._described, self._fault = described, self.events.fault

    def parsed(self, lines: Iterable[str]) -> Iterator[_Line | None]:
        """None stands for an empty line."""
        for line, text in enumerate(lines, 1):
            label, bar, features = text.partition("|")
            if not (bar or text.isspace()):
                raise self._fault(
                    line, f"{quote(text.strip())} has no bar (|) before its features."
                )
            yield (line, _label(label), features) if bar else None

    def blocks(self, lines: Iterable[str]) -> Iterator[list[_Line]]:
        runs = groupby(self.parsed(lines), bool)
        return ([*filter(None, block)] for filled, block in runs if filled)

    def add_point(self, line: int, label: _Label, features: str) -> None:
        if label.words in ([], ["ca"]):
            return self.events.skip(line, UNLABELLED)
        if label.words[0] != "ca" or len(label.words) != 2:
            raise self._fault(line, "its label is not `ca point:cost:density`, as others are.")
        point, cost, density = self._outcome(line, label.words[1])
        self.events.add(line, repr(self._number(line, point)), cost, density)
        return self._describe(line, features)

    def add_line(self, line: int, label: _Label, features: str) -> None:
        if label.words[:1] == ["ca"]:
            raise self._fault(line, "its action is a point (CATS), and earlier ones are arms.")
        if not label.outcomes:
            return self.events.skip(line, UNLABELLED)
        if len(label.outcomes) > 1:
            raise self._fault(line, "more than one action has a cost.")
        among = [word.partition(":")[0] for word in label.words] if len(label.words) > 1 else ()
        self.events.add(line, *self._outcome(line, label.outcomes[0]), among)
        return self._describe(line, features)

    def add_block(self, block: list[_Line]) -> None:
        shared = [(line, features) for line, label, features in block if label.shared]
        actions = [each for each in block if not each[1].shared]
        chosen = [at for at, (_, label, _) in enumerate(actions) if label.outcomes]
        if not chosen:
            return self.events.skip(block[0][0], UNLABELLED)
        line, label, _ = actions[chosen[-1]]
        if len(chosen) > 1 or len(shared) > 1:
            second = line if len(chosen) > 1 else shared[1][0]
            raise self._fault(second, "a second decision starts with no empty line before it.")
        among = arm_names([label.tag for _, label, _ in actions], 0)
        _, cost, probability = self._outcome(line, label.words[0])
        self.events.add(line, among[chosen[0]], cost, probability, among)
        return self._describe(*(shared[0] if shared else (line, "")), actions)

    def _describe(self, line: int, context: str, actions: Sequence[_Line] = ()) -> None:
        if self._described:
            self.events.context.add((line, context), len(context) // _LETTERS_A_FEATURE)
            for own, _, text in actions:
                self.events.arm_features.add((own, text), len(text) // _LETTERS_A_FEATURE)

    def _outcome(self, line: int, word: str) -> tuple[str, float, float]:
        action, *rest = word.split(":")
        if len(rest) != 2 or not action:
            raise self._fault(line, f"{quote(word)} is not action:cost:probability.")
        return action, self._number(line, rest[0]), self._number(line, rest[1])

    def _number(self, line: int, text: str) -> float:
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        raise self._fault(line, f"{quote(text)} is not a number.")
