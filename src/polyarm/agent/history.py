"""A table of past trials or counts as batches of rewards for an agent to observe."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from polyarm.agent.arms import Arms, as_list
from polyarm.agent.cells import Block, by_column
from polyarm.errors import InputError, LimitError, TableError, suggest
from polyarm.tables import Observations, Source, Table, read_counts, read_table
from polyarm.tables.features import read_feature
from polyarm.tables.recurring import numbered
from polyarm.tables.trials import trials_in

BATCH = 1_000_000
MAX_TRIALS = 2 * 10**9  # each is learned by itself, so these take about a minute


class History:
    """A table that has been read and checked whole, so that learning from it cannot fail."""

    def __init__(
        self,
        source: Source,
        arm: str,
        reward: str | None,
        trials: str | None,
        successes: str | None,
        context: Sequence[str],
        blank: Any,
        **options: Any,
    ) -> None:
        self._read: Observations
        self.contexts: Block | None = None
        names = [context] if isinstance(context, str) else as_list(context, "context")
        doubts: list[str] = []
        if reward is not None and trials is None and successes is None:
            table = read_table(source, [arm, reward, *names], **options)
            self._read, table = trials_in(table, arm=arm, reward=reward, blank=blank)
            if names:
                self.contexts, doubts = read_contexts(table, names)
            rewards = self._read.frame["reward"].to_numpy()
            self.reward_range = float(rewards.min()), float(rewards.max())
        elif names:
            raise InputError("A context belongs to one trial, so it needs reward= and no counts.")
        elif reward is None and trials is not None and successes is not None:
            options |= {"trials": trials, "successes": successes}
            self._read = read_counts(source, arm=arm, blank=blank, **options)
            self.reward_range = 0.0, 1.0
            if (total := self._read.frame["trials"].sum()) > MAX_TRIALS:
                raise LimitError(f"A warm start takes {MAX_TRIALS:,} trials, not {total:,}.")
        else:
            raise InputError("Name the column reward=, or else both trials= and successes=.")
        self.notes = (*self._read.notes, *doubts)

    def batches(self, arms: Arms) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Arms' positions and their rewards. Counts have no order, so theirs are evenly mixed."""
        frame, positions = self._read.frame, self._positions(arms)
        if "reward" in frame.columns:
            yield positions, frame["reward"].to_numpy()
            return
        wins = frame["successes"].to_numpy()
        counts = np.concatenate([frame["trials"].to_numpy() - wins, wins])
        pieces, rng = -(-int(counts.sum()) // BATCH), np.random.default_rng(0)
        for piece in range(pieces):
            share = counts * (piece + 1) // pieces - counts * piece // pieces
            won, row = np.divmod(rng.permutation(np.repeat(range(len(counts)), share)), len(wins))
            yield positions[row], won

    def _positions(self, arms: Arms) -> np.ndarray:
        texts, positions = numbered(self._read.frame["arm"])
        found = arms.written_as(texts)
        if found.min() < 0:
            text = texts[int(found.argmin())]
            hint = suggest(text, arms.texts[:10_000])
            raise TableError(f"{self._read.name} has an arm {text!r}; the agent has not. {hint}")
        return found[positions.to_numpy()]


def read_contexts(table: Table, names: Sequence[str]) -> tuple[Block, list[str]]:
    """Each row's cells, under the names as they were given, and any doubts about them."""
    columns: list[Any] = []
    doubts = []
    for name in names:
        feature = read_feature(table, table.column(name).name)
        doubts += [feature.doubt] if feature.doubt else []
        if feature.categories.count() and feature.numbers.count():
            both = zip(feature.numbers, feature.categories, strict=True)
            columns.append([text if number is None else number for number, text in both])
        elif feature.numbers.count() and _in_words(table, feature.name):
            columns.append(table.text(feature.name))
        else:
            columns.append(feature.categories if feature.categories.count() else feature.numbers)
    rows = table.rows
    return by_column(names, columns, len(table), lambda at: f"{table.name}, row {rows[at]}"), doubts


def _in_words(table: Table, name: str) -> bool:
    """Whether truth values are written as, say, "yes" and "no", as live contexts will then be."""
    column = table.column(name)
    plain = (part.str.contains(r"(?i)\d|true|false").any() for part in (column.head(), column))
    return column.dtype == pl.String and not any(plain)
