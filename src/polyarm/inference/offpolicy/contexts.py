"""A log's contexts and arms' features as the cells that a policy reads."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from polyarm.agent.arms import Arm
from polyarm.agent.cells import Block, as_block
from polyarm.agent.columns import Columns
from polyarm.agent.history import read_contexts
from polyarm.errors import TableError
from polyarm.inference.logs.cases import Cases
from polyarm.specs.columns import CONTEXT_PREFIX, category


class Contexts:
    """Read once, however many policies ask. `names` are what new agents call the log's arms."""

    def __init__(self, cases: Cases, names: Sequence[Arm] | None = None) -> None:
        self.cases, self._names = cases, [*(names or cases.log.arms)]
        self.doubts: dict[str, None] = {}

    @cached_property
    def own(self) -> Block:
        """The log's own context."""
        block, table = self._read(self.cases.context), self.cases.table
        # A table's "yes" is read as 1, but an agent that is trained on it will be given "yes".
        for cells, name in zip(block.cells.T, block.names, strict=True):
            if table.column(name).dtype == pl.String:
                text = table.text(name)
                words = text.filter((cells == 0) | (cells == 1)).unique()
                _code(cells, text, words.filter(~words.str.contains("(?i)[0-9]|^(true|false)$")))
        names = [name.removeprefix(CONTEXT_PREFIX) for name in block.names]
        return block._replace(names=names, plain=False)

    def like(self, columns: Columns, whose: str) -> Block:
        """The context in the columns that an agent has met, and with the categories it has met."""
        table = self.cases.table
        names = [
            CONTEXT_PREFIX * (CONTEXT_PREFIX + name in table.cells) + name for name in columns.names
        ]
        if columns.numbered and "x0" in table.cells:  # as the service names a list's values
            names = [f"x{name}" for name in columns.names]
        try:
            block = self._read(names)
        except TableError as error:
            raise TableError(f"{whose} chooses by the context. {error}") from None
        # A table's "007" is read as a number, but the agent may know it as a text.
        for cells, name, known in zip(block.cells.T, names, columns.codes, strict=True):
            if known and table.column(name).dtype == pl.String:
                text = table.text(name)
                _code(cells, text, [w for w in text.drop_nulls().unique() if category(w) in known])
        return block._replace(names=columns.names, plain=False)

    def _read(self, names: Sequence[str]) -> Block:
        block, doubts = read_contexts(self.cases.table, names)
        self.doubts |= dict.fromkeys(doubts)
        return block

    def arm_features(self, names: Sequence[str]) -> Block | None:
        """These features of each offer. One that the log never mentions is 0."""
        if (features := self.cases.arm_features) is None or not names:
            return None
        absent = pl.zeros(len(features), eager=True)
        chosen = [features.get_column(name, default=absent).alias(name) for name in names]
        return as_block(pl.DataFrame(chosen), lambda _: f"{self.cases.log.name}: an arm")

    @cached_property
    def arms(self) -> list[Arm] | dict[Arm, dict[str, Any]]:
        """The arms as an `Agent` takes them: with their latest features, if they have any."""
        offers, names = self.cases.offers, self._names
        if offers is None or offers.features is None:
            return names
        latest = np.zeros(len(names), int)
        np.maximum.at(latest, offers.arm, np.arange(len(offers.arm)))
        return dict(zip(names, offers.features[latest].to_dicts(), strict=True))


def _code(cells: np.ndarray, text: pl.Series, words: Iterable[str]) -> None:
    """Make categories of the cells whose text is one of these words."""
    if codes := {word: category(word) for word in words}:
        coded = text.replace_strict(codes, default=None, return_dtype=pl.Float64)
        cells[:] = coded.fill_null(pl.Series(cells))
