"""Vowpal Wabbit's text logs: a line a decision (--cb, --cats), or a line an action (--cb_adf)."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from polyarm.inference.logs.events import UNLABELLED, Events, arm_names
from polyarm.inference.logs.opened import Opened
from polyarm.inference.logs.vowpal_features import read_features, split_at
from polyarm.tables.cells import quote
from polyarm.tables.recurring import factorised

_LABEL = r"[^\s:|]+:[^\s:|]+:[^\s:|]+"
_OPENING = re.compile(rf"\s*(shared\s*\||((ca\s+)?{_LABEL}|\d+\s|'|\|)[^|\n]*\|?)")
_LABELLED = re.compile(rf"^[ \t]*(ca[ \t]+|(\d+[ \t]+)*){_LABEL}(\s[^|\n]*)?\|", re.MULTILINE)
_POINT = re.compile(r"^[ \t]*ca[ \t]", re.MULTILINE)
_BATCH = 2**21  # bytes of features that are read together


class _Label(NamedTuple):
    """What stands before a line's first bar. `outcomes` are its `words` that have a cost."""

    words: list[str]
    outcomes: list[str]
    tag: str
    shared: bool


class _Decision(NamedTuple):
    """Its `labelled` line, and that of its `context`, are counted from its first."""

    arm: str
    cost: float
    probability: float
    among: Sequence[str] = ()
    labelled: int = 0
    context: int | None = 0


class _LabelError(Exception):
    """A fault that lies `at` so many lines below a decision's first."""

    def __init__(self, reason: str, at: int = 0) -> None:
        self.reason, self.at = reason, at


def is_vowpal(head: str) -> bool:
    """Whether a file that starts so is such a log, and not a table parted by bars."""
    first = head.lstrip().partition("\n")[0]
    return "|" in first and bool(_OPENING.match(first) and _LABELLED.search(head))


def read_vowpal(
    name: str, head: str, batches: Iterable[pl.DataFrame], described: bool, wanted: Sequence[str]
) -> Opened:
    """`head` is the start of the same text."""
    events, points = Events(name), bool(_POINT.search(head))
    in_blocks = not points and _in_blocks(head)
    lines = pl.concat(_parted(batch, described) for batch in batches)
    starts = pl.col("line").diff().ne_missing(1) | (not in_blocks)
    lines = lines.with_columns(first=pl.when(starts).then("line").forward_fill().set_sorted())
    contexts = _add_decisions(events, lines, _point if points else _block if in_blocks else _line)
    if described:
        kept = lines.filter(pl.col("first").is_in([*contexts]))
        shared = pl.Series("line", [*contexts.values()], pl.UInt32)
        context = shared.to_frame().join(kept, "line", "left", maintain_order="left").fill_null("")
        actions = kept.filter(~pl.col("line").is_in(shared.implode()))
        for sparse, own in (events.context, context), (events.arm_features, actions):
            _, sparse.repeated = factorised(own["features"])
            own = own.filter(sparse.repeated.is_first_distinct())
            sizes = own["features"].str.len_bytes().cast(pl.Int64) + 1
            for batch in own.with_columns(batch=sizes.cum_sum() // _BATCH).partition_by("batch"):
                sparse.add(len(batch), read_features(name, batch))
    option = "--cats" if points else "--cb_adf" if in_blocks else "--cb"
    return events.opened(f"Vowpal Wabbit's {option}", wanted)._replace(points=points)


def _parted(lines: pl.DataFrame, described: bool) -> pl.DataFrame:
    """Those that are not empty. A line with no bar is all `label`, and has a line end."""
    label, has_bar = pl.col("label"), pl.col("features").is_not_null()
    lines = lines.select("line", split_at(pl.col("text"), "|", "label", "features"))
    lines = lines.filter(has_bar | label.str.contains(r"[^\s\x1c-\x1f]"))
    lines = lines.with_columns(pl.when(has_bar).then(label).otherwise(label + "\n"))
    return lines if described else lines.drop("features")


def _add_decisions(
    events: Events, lines: pl.DataFrame, read: Callable[[list[_Label]], _Decision | None]
) -> dict[int, int | None]:
    """Gives the first line of each that was kept, with the line of its context."""

    @lru_cache(2**12)
    def decide(labels: str) -> _Decision | None:
        texts = labels.split("|")
        if "\n" in labels:
            at = next(at for at, text in enumerate(texts) if "\n" in text)
            raise _LabelError(f"{quote(texts[at].strip())} has no bar (|) before its features.", at)
        return read([*map(_label, texts)])

    decisions = lines.group_by("first", maintain_order=True).agg("label")
    contexts: dict[int, int | None] = {}
    for first, labels in decisions.with_columns(pl.col("label").list.join("|")).iter_rows():
        try:
            found = decide(labels)
        except _LabelError as error:
            raise events.fault(first + error.at, error.reason) from None
        if found is None:
            events.skip(first, UNLABELLED)
        else:
            events.add(first + found.labelled, *found[:4])
            contexts[first] = None if found.context is None else first + found.context
    return contexts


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


def _point(labels: list[_Label]) -> _Decision | None:
    if (words := labels[0].words) in ([], ["ca"]):
        return None
    if words[0] != "ca" or len(words) != 2:
        raise _LabelError("its label is not `ca point:cost:density`, as others are.")
    point, cost, density = _outcome(words[1])
    return _Decision(repr(_number(point)), cost, density)


def _line(labels: list[_Label]) -> _Decision | None:
    words, outcomes, *_ = labels[0]
    if words[:1] == ["ca"]:
        raise _LabelError("its action is a point (CATS), and earlier ones are arms.")
    if len(outcomes) > 1:
        raise _LabelError("more than one action has a cost.")
    among = [word.partition(":")[0] for word in words] if len(words) > 1 else ()
    return _Decision(*_outcome(outcomes[0]), among) if outcomes else None


def _block(labels: list[_Label]) -> _Decision | None:
    shared = [at for at, label in enumerate(labels) if label.shared]
    chosen = [at for at, label in enumerate(labels) if label.outcomes and not label.shared]
    if not chosen:
        return None
    at = chosen[-1]
    if len(chosen) > 1 or len(shared) > 1:
        second = at if len(chosen) > 1 else shared[1]
        raise _LabelError("a second decision starts with no empty line before it.", second)
    among = arm_names([label.tag for label in labels if not label.shared], 0)
    _, cost, probability = _outcome(labels[at].words[0], at)
    context = shared[0] if shared else None
    arm = among[at - (context is not None and context < at)]
    return _Decision(arm, cost, probability, among, at, context)


def _outcome(word: str, at: int = 0) -> tuple[str, float, float]:
    action, *rest = word.split(":")
    if len(rest) != 2 or not action:
        raise _LabelError(f"{quote(word)} is not action:cost:probability.", at)
    return action, _number(rest[0], at), _number(rest[1], at)


def _number(text: str, at: int = 0) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise _LabelError(f"{quote(text)} is not a number.", at)
