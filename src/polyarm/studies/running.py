"""Plays the pieces of a study that are not on the shelf."""

import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import closing
from typing import NamedTuple

import numpy as np
import polars as pl

from polyarm.errors import SpecError
from polyarm.problems.contract import Problem
from polyarm.reports.text import listed
from polyarm.simulation.mailbox import Feedback
from polyarm.simulation.plan import Plan
from polyarm.studies.batches import Batch, Piece, cut, play
from polyarm.studies.keys import data_key, digest, engine_key, spec_key
from polyarm.studies.shelf import Shelf
from polyarm.studies.study import Conditions, Setting, Study


class Pair(NamedTuple):
    """A setting that suits a problem. The `piece`'s key is as yet a digest of those two alone."""

    problem: str
    setting: Setting
    piece: Piece


class Runner:
    """Pairs each setting with each problem up front, so that mistakes are found before any run."""

    def __init__(self, study: Study, executor: Executor | None, threads: int | None) -> None:
        self._study, self._executor, self._threads = study, executor, threads
        self.pairs: list[Pair] = []
        self.notes: list[str] = []
        self._data: dict[str, str] = {}
        self._stopping: dict[str, None] = {}  # families, in order
        keys = [spec_key(each.policy) or secrets.token_hex() for each in study.settings]
        unsuited: dict[tuple[str, str], str] = {}
        for label, problem in study.problems.items():
            self.pairs += self._pairs(label, problem, keys, unsuited)
        played = {pair.setting.family for pair in self.pairs}
        for (label, family), cause in unsuited.items():
            if family not in played:
                raise SpecError(cause)
            self.notes.append(f"Left out on {label}: {cause}")
        if self._stopping:
            self.notes.append(
                f"Here a policy that finishes ({listed([*self._stopping])}) plays its answer for "
                "the remaining steps, and is ranked by regret. For its pulls, use compare."
            )

    def _pairs(
        self, label: str, problem: Problem, keys: list[str], unsuited: dict[tuple[str, str], str]
    ) -> Iterator[Pair]:
        scenario, conditions = problem.scenario(), self._study.conditions
        self.notes += [f"{scenario.label}: {note}" for note in scenario.notes]
        self._data[label] = data_key(problem)
        own = spec_key(problem) or secrets.token_hex(), self._data[label]
        lengths = np.array([conditions.steps or group.steps for group in scenario.groups])
        feedback = Feedback.of(conditions.delay, conditions.batch)
        for setting, key in zip(self._study.settings, keys, strict=True):
            policy = setting.policy
            plan = Plan(
                scenario, [policy], lengths, 1, 0, feedback, conditions.minimize, play_on=True
            )
            try:
                policy.check_action(plan.action, scenario.label)
                policy.check_rewards(*scenario.reward_range)
                work = conditions.runs * plan.work()
            except SpecError as error:
                unsuited.setdefault((label, setting.family), str(error))
                continue
            if plan.goals[0]:
                self._stopping[setting.family] = None
            piece = Piece(digest(engine_key(), own, key), policy, work)
            yield Pair(label, setting, piece)

    def score(
        self,
        pairs: Sequence[Pair],
        conditions: Conditions,
        shelf: Shelf,
        report: Callable[[float], None],
    ) -> pl.DataFrame:
        """A row a pair, in their order."""
        keys = [digest(pair.piece.key, conditions) for pair in pairs]
        missing: dict[str, dict[str, Piece]] = {}
        for pair, key in zip(pairs, keys, strict=True):
            if key not in shelf.keys:
                missing.setdefault(pair.problem, {})[key] = pair.piece._replace(key=key)
        problems, engine = self._study.problems, engine_key()
        wholes = (
            Batch(label, problems[label], [*own.values()], conditions, engine, self._data[label])
            for label, own in missing.items()
        )
        done, total = 0, sum(map(len, missing.values()))
        with closing(self._played(batch for whole in wholes for batch in cut(whole))) as results:
            for rows in results:
                shelf.put(rows)
                report((done := done + len(rows)) / total)

        described = {
            "key": keys,
            "problem": [pair.problem for pair in pairs],
            "family": [pair.setting.family for pair in pairs],
            "parameter": pl.Series([pair.setting.parameter for pair in pairs], dtype=pl.String),
            "value": pl.Series([pair.setting.value for pair in pairs], dtype=pl.Float64),
        }
        scores = shelf.rows().drop("problem")
        return pl.DataFrame(described).join(scores, "key", maintain_order="left").drop("key")

    def _played(self, batches: Iterable[Batch]) -> Generator[pl.DataFrame, None, None]:
        if self._executor is None:
            yield from (play(batch, self._threads) for batch in batches)
            return
        futures = [self._executor.submit(play, batch) for batch in batches]
        try:
            yield from (future.result() for future in as_completed(futures))
        finally:
            for future in futures:
                future.cancel()
