"""`Recorder`: an agent that keeps a log of its decisions."""

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from polyarm.agent.agent import Agent
from polyarm.agent.arms import Arm, as_list
from polyarm.agent.base import BaseAgent
from polyarm.agent.cells import as_block, as_row, count_rows
from polyarm.agent.decision import Decision, Decisions
from polyarm.errors import InputError
from polyarm.reports.saving import write_table
from polyarm.specs.columns import CONTEXT_PREFIX
from polyarm.specs.parser import brief
from polyarm.specs.rules import NOTHING, number

_SCHEMA = {
    "id": pl.String,
    "time": pl.Int64,
    "arm": pl.String,
    "probability": pl.Float64,
    "reward": pl.Float64,
    "among": pl.String,
}
_REWARD = [*_SCHEMA].index("reward")
_PLAIN = frozenset([str, int, float, bool, type(None)])


class Recorder:
    """Stands in for an agent, and keeps in memory a log that `analyze` and `evaluate` can read.

    Choose and update through it. Anything else is passed on to the `agent`.

    >>> agent = Recorder(Agent(["A", "B"], "uniform", seed=0))
    >>> agent.update(agent.choose({"age": 30}), 1.0)
    True
    >>> agent.log().drop("id", "time", "arm").to_dicts()
    [{'probability': 0.5, 'reward': 1.0, 'age': 30}]
    """

    def __init__(self, agent: Agent) -> None:
        if not isinstance(agent, BaseAgent):
            raise InputError(f"A Recorder takes an Agent, not {brief(agent)}.")
        agent.policy.check_action("arm", "a Recorder")
        self.agent, self._lock = agent, Lock()
        self._rows: dict[str, list[Any]] = {}  # by id: the cells of `_SCHEMA`, then the context

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "agent":
            raise AttributeError(name)
        return getattr(self.agent, name)

    def __getstate__(self) -> tuple[Agent, dict[str, list[Any]]]:
        with self._lock:
            return self.agent, dict(self._rows)

    def __setstate__(self, state: tuple[Agent, dict[str, list[Any]]]) -> None:
        (self.agent, self._rows), self._lock = state, Lock()

    def __repr__(self) -> str:
        return f"{self.agent!r}\n{len(self._rows):,} decisions recorded."

    def choose(self, context: Any = None, among: Iterable[Arm] | None = None) -> Decision:
        kept, among = _kept(context), None if among is None else as_list(among, "among")
        with self._lock:
            decision = self.agent.choose(context, among)
            self._note([(decision.id, decision.arm, decision.probability, kept)], among)
        return decision

    def choose_many(self, contexts: Any, among: Iterable[Arm] | None = None) -> Decisions:
        given, count = count_rows(contexts)
        kept = [*map(_kept, _rows_of(given))] if given is not None else None
        among = None if among is None else as_list(among, "among")
        with self._lock:
            made = self.agent.choose_many(contexts if given is None else given, among)
            chances = made.probabilities.tolist()
            self._note(zip(made.ids, made.arms, chances, kept or [{}] * count, strict=True), among)
        return made

    def _note(self, made: Iterable[tuple[Any, ...]], among: Sequence[Arm] | None) -> None:
        now = time.time_ns() // 1_000_000
        offered = among and json.dumps([*map(self._text, among)], ensure_ascii=False)
        for name, arm, probability, context in made:
            self._rows[name] = [name, now, str(arm), probability, None, offered, context]

    def _text(self, arm: Arm) -> str:
        arms = self.agent._core.named
        return arms.texts[arms.position(arm)]

    def update(self, decision: Decision | str, reward: float) -> bool:
        with self._lock:
            learned = self.agent.update(decision, reward)
            self._answer(decision, reward)
        return learned

    def update_many(self, decisions: Iterable[Decision | str], rewards: Iterable[float]) -> int:
        listed = decisions if isinstance(decisions, Decisions) else as_list(decisions, "decisions")
        values = as_list(rewards, "rewards")
        with self._lock:
            learned = self.agent.update_many(listed, values)
            named = listed.ids if isinstance(listed, Decisions) else listed
            for decision, reward in zip(named, values, strict=True):
                self._answer(decision, reward)
        return learned

    def _answer(self, decision: Decision | str, reward: float) -> None:
        """The first reward counts, even for an arm that has since been removed."""
        row = self._rows.get(decision.id if isinstance(decision, Decision) else decision)
        if row and row[_REWARD] is None:
            row[_REWARD] = float(reward)

    def log(self, *, default_reward: float | None = None, clear: bool = False) -> pl.DataFrame:
        """A row a decision: id, time, arm, probability, reward, any `among`, and the context.

        Args:
            default_reward: For a decision that has had none, which is otherwise left blank.
            clear: Forget these rows, so that the next log starts after them.
        """
        default_reward = (number() | NOTHING).check("default_reward", default_reward)
        with self._lock:
            log = _as_frame([*self._rows.values()])
            if clear:
                self._rows.clear()
        return log.with_columns(pl.coalesce("reward", pl.lit(default_reward, pl.Float64)))

    def save_log(
        self, path: str | os.PathLike[str], *, default_reward: float | None = None
    ) -> None:
        """Write the log atomically, as .csv or .parquet."""
        if Path(path).suffix.lower() not in (".csv", ".parquet"):
            raise InputError(f"A log is saved as .csv or .parquet, and {path} is neither.")
        write_table(path, self.log(default_reward=default_reward))


def _rows_of(contexts: Any) -> Iterable[Any]:
    if isinstance(contexts, pl.DataFrame):
        return contexts.iter_rows(named=True)
    return contexts.to_dict("records") if hasattr(contexts, "iloc") else contexts


def _kept(context: Any) -> dict[str, Any]:
    """A copy in plain values. A sequence's columns are named "0", "1" and so on."""
    row = {} if context is None else as_row(context, "The context")
    named = row.items() if isinstance(row, Mapping) else enumerate(row)
    return {str(name): _plain(name, value) for name, value in named}


def _plain(name: Any, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if type(value) not in _PLAIN or (type(value) is int and value.bit_length() > 63):
        cell = as_block([{name: value}], lambda _: "The context").cells.item()
        value = str.__str__(value) if isinstance(value, str) else cell
    return None if value != value else value


def _as_frame(rows: Sequence[list[Any]]) -> pl.DataFrame:
    own = (pl.Series(k, [row[at] for row in rows], v) for at, (k, v) in enumerate(_SCHEMA.items()))
    log = pl.DataFrame([*own]).with_columns(
        pl.col("time").cast(pl.Datetime("ms", "UTC")), pl.col("probability").fill_nan(None)
    )
    columns = log.get_columns()[: None if log["among"].count() else -1]
    for name in dict.fromkeys(name for row in rows for name in row[-1]):
        values = [row[-1].get(name) for row in rows]
        if len(kinds := set(map(type, values)) - {type(None)}) > 1:
            values = [int(value) if type(value) is bool else value for value in values]
            kind = str if str in kinds else float
            values = [None if value is None else kind(value) for value in values]
        clashes = name in _SCHEMA or name.startswith((CONTEXT_PREFIX, "^")) or not name.strip()
        columns.append(pl.Series(CONTEXT_PREFIX * clashes + name, values))
    return pl.DataFrame(columns)
