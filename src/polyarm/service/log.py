"""A bandit's closed trials, in the order they were made."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa
from msgspec import json

from polyarm.errors import InputError
from polyarm.inference.analyze import Analysis
from polyarm.inference.logs.log import Log as Trials
from polyarm.reports.text import FORMULA, without_formula
from polyarm.service import actions
from polyarm.service.deciding import feature_values
from polyarm.service.ledger import find
from polyarm.service.model import arm_names
from polyarm.service.schema import OUTCOME, arms, decisions, features
from polyarm.service.store import Store
from polyarm.specs.columns import CONTEXT_PREFIX
from polyarm.tables.recurring import numbered

PAGE = 5000  # rows read at a time, so that no reader holds the store for long
TIME = "%Y-%m-%dT%H:%M:%S%.3f%:z"
DETAILS = ("defaulted", "late_reward")
# Where a column of the export is not the stored one of that name.
SOURCES: dict[str, Any] = {
    "reward": OUTCOME,
    "density": decisions.c.probability,
    "place": decisions.c.place + 1,
    "cost": sa.func.coalesce(decisions.c.cost, decisions.c.reserved),
    "defaulted": decisions.c.reward.is_(None),
}


class Log:
    """It ends with the decisions that were closed when it was opened."""

    def __init__(self, store: Store, name: str) -> None:
        with store.reading() as connection:
            self._store, self.bandit = store, find(connection, name)
            self._action = actions.BY_NAME[self.bandit.action]
            self._arms = arm_names(connection, self.bandit.id)
            names = sa.select(features.c.name).filter_by(bandit=self.bandit.id)
            self._features = [*connection.scalars(names.order_by(features.c.place))]
            late = sa.select(arms.c.late_rewards).filter_by(bandit=self.bandit.id)
            self._late = sum(connection.scalars(late))

    def analysis(self, control: str | None = None) -> Analysis:
        """An arm that was removed and added again is one arm here."""
        if self._action.no_verdict:
            raise InputError(self._action.no_verdict)
        kinds = {"arm": pl.Int64} | dict.fromkeys(["probability", "time", "reward"], pl.Float64)
        pieces = (pl.DataFrame(page, kinds) for page in self._pages([*kinds]))
        rows = pl.concat([pl.DataFrame(schema=kinds), *pieces])
        names, positions = numbered(pl.Series([str(name) for name in self._arms.values()]))
        trials = Trials(
            self.bandit.name,
            names,
            positions.gather(rows["arm"]).to_numpy(),
            rows["reward"].to_numpy(),
            rows["probability"].to_numpy(),
            _moments(rows["time"]),
            self._notes(),
        )
        return Analysis(trials, control=control, minimize=self.bandit.minimize)

    def _notes(self) -> tuple[str, ...]:
        waiting = self.bandit.decided - self.bandit.closed
        notes = {
            "Decisions left out until their windows close": waiting,
            "Rewards that came too late to count": self._late,
        }
        return tuple(f"{note}: {count:,}." for note, count in notes.items() if count)

    def csv(self, details: bool) -> Iterator[str]:
        own = [*self._action.log_columns(self.bandit), *DETAILS * details]
        if self._was_limited():
            own.append("among")
        taken = {*own, *DETAILS, "among"}  # a reader would take these for the log's own
        headings = [
            CONTEXT_PREFIX + name if name.startswith(CONTEXT_PREFIX) or name in taken else name
            for name in self._features
        ]
        yield _as_csv([_safe([*own, *headings])])
        names = dict(zip(self._arms, _safe(self._arms.values()), strict=True))
        shown: dict[str, Callable[[Any], Iterable[Any]]] = {
            "id": _safe,
            "time": lambda times: _moments(pl.Series(times)).dt.to_string(TIME).to_list(),
            "arm": lambda serials: map(names.__getitem__, serials),
            "point": lambda points: map(actions.decoded, points),
        }
        for page in self._pages([*own, "context"]):
            columns = [shown.get(name, iter)(page[name]) for name in own]
            contexts = json.decode(f"[{','.join(text or '{}' for text in page['context'])}]")
            rows = [*map(feature_values, contexts)]
            columns += [_safe([row.get(name) for row in rows]) for name in self._features]
            yield _as_csv(zip(*columns, strict=True))

    def _was_limited(self) -> bool:
        """Whether some decision was among fewer arms, which an evaluation has to know."""
        limited = sa.exists().where(
            decisions.c.bandit == self.bandit.id, decisions.c.among.is_not(None)
        )
        with self._store.reading() as connection:
            return bool(connection.scalar(sa.select(limited)))

    def _pages(self, names: Sequence[str]) -> Iterator[dict[str, Sequence[Any]]]:
        """These columns of the trials, a few thousand rows at a time."""
        number, after = decisions.c.number, 0
        columns = [SOURCES[name] if name in SOURCES else decisions.c[name] for name in names]
        trials = sa.select(number, *columns).where(decisions.c.bandit == self.bandit.id)
        trials = trials.where(number <= self.bandit.closed, decisions.c.trial).order_by(number)
        while True:
            with self._store.reading() as connection:
                page = connection.execute(trials.where(number > after).limit(PAGE)).all()
            if not page:
                return
            numbers, *values = zip(*page, strict=True)
            yield dict(zip(names, values, strict=True))
            after = numbers[-1]


def _moments(seconds: pl.Series) -> pl.Series:
    return (1000 * seconds).cast(pl.Int64).cast(pl.Datetime("ms", "UTC"))


def _safe(cells: Collection[Any]) -> Iterable[Any]:
    """With no text that a spreadsheet would run."""
    risky = filter(FORMULA.match, [cell for cell in set(cells) if type(cell) is str])
    safe = {text: without_formula(text) for text in risky}
    return map(safe.get, cells, cells) if safe else cells


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()
