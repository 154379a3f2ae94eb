"""A log with all that was known at each decision: the context, the position and the offers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import chdtrc

from polyarm.agent.arms import Arm, Arms, as_names
from polyarm.errors import InputError, LimitError, TableError, suggest
from polyarm.inference.logs.log import Log
from polyarm.inference.logs.offers import Offers, read_offers, spans
from polyarm.inference.logs.opened import FIRST_OFFER, Opened
from polyarm.tables import Table
from polyarm.tables.blanks import Blank
from polyarm.tables.recurring import numbered

MOST_POSITIONS = 1000
_STRETCH, _STRETCH_CELLS = 2**15, 2**21
_UNEVEN = 1e-6  # the chance of a split so uneven, below which it was not uniform


@dataclass(frozen=True)
class Cases:
    """The `table` has the same rows as the `log`, whose arms include any that it never plays.

    Attributes:
        context: The names of its columns, the position's among them.
        position: Each row's place on the page, numbered from 0.
    """

    log: Log
    table: Table
    context: Sequence[str] = ()
    position: np.ndarray | None = None
    offers: Offers | None = None

    @property
    def probability(self) -> np.ndarray:
        if self.log.probability is None:
            raise InputError(
                f"{self.log.name}: name the column that holds each choice's probability, with "
                "probability= (--probability). If every choice was uniformly random, say "
                "uniform=True (--uniform). Nothing can be told without one or the other."
            )
        return self.log.probability

    @cached_property
    def plays(self) -> np.ndarray:
        """How often each arm is in the log: 0, 1, or 2 for more."""
        count = np.zeros(len(self.log.arms), int)
        for rows in self.stretches():
            np.add.at(count, self.log.arm[rows], 1)
            if count.min() > 1:
                break
        return count.clip(max=2)

    @property
    def arm_features(self) -> pl.DataFrame | None:
        return None if self.offers is None else self.offers.features

    def stretches(self, width: float = 1) -> Iterator[slice]:
        """The rows, so many at a time that `width` numbers for each take little memory."""
        size = int(np.clip(_STRETCH_CELLS // width, 1, _STRETCH))
        return (slice(at, min(at + size, len(self.log))) for at in range(0, len(self.log), size))

    def taken_as_uniform(self) -> "Cases":
        """With equal probabilities for the arms on offer, unless the log belies that."""
        log, offers, arms = self.log, self.offers, len(self.log.arms)
        if offers is None:
            chance, due = np.full(len(log), 1 / arms), np.full(arms, len(log) / arms)
        else:
            chance, due = offers.even_split(arms)
        count = np.bincount(log.arm, minlength=arms)
        if (odd := most_uneven(count, due)) is not None:
            raise TableError(
                f"{log.name} was not uniformly random: {log.arms[odd]!r} has {count[odd]:,} rows "
                f"where about {due[odd]:,.0f} are due. Give the probabilities it was made with."
            )
        return replace(self, log=replace(log, probability=chance))


def most_uneven(count: np.ndarray, due: np.ndarray) -> int | None:
    """The count that is furthest from its due, if luck cannot explain them (Pearson's χ²)."""
    surprise = (count - due) ** 2 / np.maximum(due, 1)
    uneven = len(count) > 1 and chdtrc(len(count) - 1, surprise.sum()) < _UNEVEN
    return int(surprise.argmax()) if uneven else None


def read_cases(
    opened: Opened, *, described: bool, arms: Iterable[Arm] | int | None, blank: Blank | None
) -> Cases:
    """Check a log's rows. Its context is left out unless it is to be `described`."""
    if opened.points:
        raise TableError(f"{opened.table.name} is a log of points, not of some arms.")
    layout, (log, table) = opened.layout, opened.log(blank)
    offered, offers = ([], None) if layout.among is None else read_offers(table, layout.among)
    log = _with_arms(log, [*dict.fromkeys([*log.arms, *offered])], arms)
    if offers is not None:
        places = {name: at for at, name in enumerate(log.arms)}
        offers = offers._replace(arm=np.array([places[name] for name in offered])[offers.arm])
        table.refuse(offers.lack(log.arm), layout.arm or "", "was not on offer.")
        if opened.features is not None:
            entries = spans(table.cells[FIRST_OFFER].to_numpy(), offers.size)
            offers = offers._replace(features=opened.features[entries])
    context = layout.context_in(table) if described else []
    if layout.position is None:
        return Cases(log, table, context, None, offers)
    context += [table.column(layout.position).name] * described
    return Cases(log, table, context, _positions(table, layout.position), offers)


def _with_arms(log: Log, met: list[str], given: Iterable[Arm] | int | None) -> Log:
    if given is None:
        return replace(log, arms=met)
    arms = Arms(as_names(given))
    if (found := arms.written_as(met)).min() < 0:
        stray = met[found.argmin()]
        hint = suggest(stray, arms.texts[:10_000])
        raise TableError(f"{log.name} has an arm {stray!r} that arms= (--arms) lacks. {hint}")
    names = dict(enumerate(arms.texts)) | dict(zip(found.tolist(), met, strict=True))
    return replace(log, arms=[*names.values()], arm=found[log.arm])


def _positions(table: Table, name: str) -> np.ndarray:
    places = table.text(name)
    table.refuse(places.is_null(), name, "leaves this row with no position.")
    distinct, positions = numbered(places)
    if len(distinct) > MOST_POSITIONS:
        raise LimitError(
            f"{table.name}, column {name!r}: has {len(distinct):,} positions, "
            f"and the limit is {MOST_POSITIONS:,}."
        )
    return positions.to_numpy()
