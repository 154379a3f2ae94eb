"""The columns that an agent has met, and the categories in each."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter
from struct import Struct
from struct import error as StructError  # noqa: N812
from typing import Any

import numpy as np

from polyarm.agent.cells import Block, Where, as_block, as_row, check_width
from polyarm.errors import InputError
from polyarm.policies.models.encoder import MOST_LEVELS
from polyarm.specs.columns import ABSENT, FIRST_CODE, LEFT_OUT, MISSING, Column, category
from polyarm.specs.parser import brief

LONGEST_KEPT = 200  # characters of a text whose code is worth remembering


class Columns:
    """Names in the order met, each with the codes of its first categories. It never changes.

    The columns of a sequence are named "0", "1" and so on.

    >>> columns, cells = Columns().read([{"age": 30, "plan": "free"}, {"age": 41}])
    >>> columns.names, cells[:, 0].tolist()
    (('age', 'plan'), [30.0, 41.0])
    """

    def __init__(self, names: Sequence[str] = (), codes: Sequence[frozenset[float]] = ()) -> None:
        self.names, self.codes = tuple(names), tuple(codes)
        self.positions = _places(names)
        self.numbered = _are_numbers(self.names)

    @cached_property
    def declared(self) -> tuple[Column, ...]:
        """Room for categories doubles, so that a program is seldom made anew."""
        levels = (len(codes) and 1 << (len(codes) - 1).bit_length() for codes in self.codes)
        return tuple(map(Column, self.names, levels))

    def read(self, rows: Any, where: Where = "contexts[{}]".format) -> tuple["Columns", np.ndarray]:
        """These columns with all that the rows add, and the rows' cells in that order."""
        block = rows if isinstance(rows, Block) else as_block(rows, where)
        if not len(block.cells):
            return self, np.empty((0, len(self.names)))
        self._check_kind(block, where(0))
        names = tuple(dict.fromkeys([*self.names, *block.names]))
        check_width(len(names))
        if names == tuple(block.names):
            cells = block.cells  # perhaps the caller's own, but then no column starts late
        else:
            cells, positions = np.full((len(block.cells), len(names)), MISSING), _places(names)
            cells[:, [positions[name] for name in block.names]] = block.cells
        # One by one, the rows before a new column's first would not have been missing it.
        for name, first in zip(block.names, block.firsts, strict=False):
            if first and name not in self.positions:
                cells[:first, names.index(name)] = LEFT_OUT
        plain = block.plain and len(names) == len(block.names)
        return self.including(names, cells[:0] if plain else cells), cells

    def _check_kind(self, block: Block, what: str) -> None:
        if not self.names:
            return
        if block.numbered and not self.numbered:
            raise InputError(f"{what} must be a dict, like those before: {brief(self.names)}.")
        if self.numbered and (block.numbered or block.names):
            if not _are_numbers(block.names):
                raise InputError(f"{what} must be a list of values, like those before.")
            if len(block.names) != len(self.names):
                raise InputError(
                    f"{what} has length {len(block.names):,}, and those before had "
                    f"length {len(self.names):,}."
                )

    def including(self, names: Sequence[str], cells: np.ndarray) -> "Columns":
        """With these names, which begin with its own, and the categories among their cells."""
        codes = [*self.codes, *[frozenset[float]()] * (len(names) - len(self.names))]
        for at in np.flatnonzero(~(cells.max(axis=0, initial=0) < FIRST_CODE)).tolist():
            if room := MOST_LEVELS - len(codes[at]):
                own = cells[:, at]
                own = own[~(own < FIRST_CODE) & (own != LEFT_OUT)]
                if len(distinct := np.unique(own)) <= room:  # else the first to come are kept
                    own = distinct
                met = dict.fromkeys(np.nan_to_num(own, nan=ABSENT).tolist())
                codes[at] = codes[at].union([code for code in met if code not in codes[at]][:room])
        return self if tuple(codes) == self.codes else Columns(names, codes)

    def writer(self, cells: np.ndarray) -> Callable[[Any], bool]:
        """A quick way to put a row into `cells`, which says False unless it brings nothing new.

        It leaves the size of numbers unchecked, and writes `ABSENT` for a missing value.
        """
        names, positions, numbered, count = self.names, self.positions, self.numbered, len(cells)
        pack, memory, shape = Struct(f"{count}d").pack_into, cells.data, cells.shape
        pick = itemgetter(*names) if count > 1 else lambda row: [row[name] for name in names]
        worded = [(at, _Codes(codes)) for at, codes in enumerate(self.codes) if codes]

        def write(row: Any) -> bool:
            if type(row) is np.ndarray and row.shape == shape and row.dtype.kind == "f":
                cells[:] = row
                return numbered
            row = as_row(row, "The context")
            try:
                if type(row) is not dict:
                    if not numbered:
                        return False
                    values = row
                elif len(row) == count:
                    values = pick(row)
                elif not numbered and row.keys() <= positions.keys():
                    values = [*map(row.get, names)]
                else:
                    return False
                if worded:
                    values = list(values)
                    for at, known in worded:
                        value = values[at]
                        if type(value) is str or value is None:
                            values[at] = known[value]
                        elif not numbered and value != value:
                            values[at] = known[None]
                pack(memory, 0, *values)
            except (LookupError, StructError, TypeError, ValueError, ArithmeticError):
                return False
            return True

        return write


class _Codes(dict[str | None, float]):
    """The code of each text that a column needs no more room for."""

    def __init__(self, met: frozenset[float]) -> None:
        self._met = met

    def __missing__(self, text: str | None) -> float:
        code = ABSENT if text is None else category(text)
        if code not in self._met:
            if len(self._met) < MOST_LEVELS:
                raise KeyError(text)
        elif len(text or "") <= LONGEST_KEPT:
            self[text] = code
        return code


def _places(names: Sequence[str]) -> dict[str, int]:
    return {name: at for at, name in enumerate(names)}


def _are_numbers(names: Sequence[str]) -> bool:
    return all(name == str(at) for at, name in enumerate(names))
