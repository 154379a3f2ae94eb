"""A log in any format as a table with a layout. A file's content tells its format."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import polars as pl

from polyarm.errors import InputError, LimitError
from polyarm.files import is_file
from polyarm.inference.logs.dsjson import is_dsjson, read_dsjson
from polyarm.inference.logs.layouts import POINT_LOG, Layout, recognise
from polyarm.inference.logs.opened import Opened
from polyarm.inference.logs.vowpal import is_vowpal, read_vowpal
from polyarm.tables import Source, limits, read_table
from polyarm.tables.numerals import DecimalMark

LONGEST_LINE = 20_000_000
_HEAD = 2**20  # characters, enough for the first decisions of a log with many features
_BATCH = 2**21  # characters that are read together


def open_log(
    source: Source,
    given: Layout,
    others: Sequence[str] = (),
    *,
    described: bool = False,
    features: Sequence[str] = (),
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> Opened:
    """The table has the layout's columns and `others` and, if `described`, every other too.

    Of a log that names only the features it has, these `features` are sure to be columns.
    """
    if isinstance(source, str | os.PathLike) and sheet is None:
        path = Path(os.path.expanduser(source))  # noqa: PTH111
        if opened := _open_events(path, described, features):
            return opened._replace(layout=given.over(opened.layout))
    if given.arm is not None and given.reward is None:
        given = given.over(Layout(reward="reward"))
    if len(set(given.roles)) < len(given.roles):
        raise InputError(f"The column {max(given.roles, key=given.roles.count)!r} is given twice.")
    names = [*dict.fromkeys([*given.roles, *others])]
    every_column = described or given.arm is None
    table = read_table(source, names, every_column=every_column, decimal=decimal, sheet=sheet)
    if given.arm is not None:
        return Opened(table, given)
    return Opened(*recognise(table, given), points=table.columns[:5] == POINT_LOG)


def _open_events(path: Path, described: bool, features: Sequence[str]) -> Opened | None:
    head = ""
    with suppress(OSError):  # which the reader of tables explains
        if is_file(path):  # a pipe can be read only once
            with _as_text(path) as file:
                head = file.read(_HEAD)
    if not (is_dsjson(head) or is_vowpal(head)):
        return None
    limits.check_limit(path.name, path.stat().st_size, limits.FILE_BYTES, "bytes")
    with _as_text(path) as file:
        batches = _batches(path.name, file)
        if is_dsjson(head):
            return read_dsjson(path.name, batches, described, features)
        return read_vowpal(path.name, head, batches, described, features)


def _batches(name: str, file: TextIO) -> Iterator[pl.DataFrame]:
    """Many lines at a time: each one's number as `line`, and its `text` with its end."""
    first = 1
    while text := file.read(_BATCH) + file.readline(LONGEST_LINE + 1):
        texts = pl.Series("text", [text]).str.split("\n", inclusive=True).explode()
        for at in (texts.str.len_chars() > LONGEST_LINE).arg_true():
            raise LimitError(
                f"{name}, line {first + at}: is over {LONGEST_LINE:,} characters long."
            )
        yield texts.to_frame().with_row_index("line", first)
        first += len(texts)


def _as_text(path: Path) -> TextIO:
    with path.open("rb") as file:  # PowerShell's > writes UTF-16
        encoding = json.detect_encoding(file.read(4))
    return path.open(encoding=encoding, errors="replace")
