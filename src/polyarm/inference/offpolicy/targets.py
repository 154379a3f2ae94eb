"""A policy that does not learn, as its chances in each row of a log."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from polyarm.agent.arms import Arms
from polyarm.errors import TableError, suggest
from polyarm.inference.logs.cases import Cases
from polyarm.inference.offpolicy.chances import Alike, ByArm, Certain, Chances, LoggedOnly
from polyarm.inference.offpolicy.player import Player
from polyarm.tables import Table
from polyarm.tables.recurring import numbered

EACH_ARM = "{arm}"  # in the name of the columns that hold every arm's chance
_ROUNDING = 0.01  # how far from 1 a row's chances may add up to


class Target(NamedTuple):
    """`width` is how many numbers its chances take for a row."""

    name: str
    chances: Callable[[slice], Chances]
    width: float = 1
    notes: tuple[str, ...] = ()


def as_it_stands(name: str, player: Player) -> Target:
    """An agent that learns nothing more."""
    known = set(player.places.tolist())
    strays = [text for at, text in enumerate(player.core.named.texts) if at not in known]
    notes = _strays(name, strays, player.cases.log.arms)
    if player.varies:
        width = player.width + len(player.places)
        return Target(name, lambda rows: ByArm.in_full(player.chances(rows)), width, notes)
    alike = Alike(player.chances(slice(1))[0])
    return Target(name, lambda _: alike, notes=notes)


def always_unknown(name: str, arm: str, cases: Cases) -> Target:
    """A policy that plays an arm of which the log knows nothing."""
    nothing = Alike(np.zeros(len(cases.log.arms)))
    return Target(name, lambda _: nothing, notes=_strays(name, [arm], cases.log.arms))


def from_choices(cases: Cases, column: str) -> Target:
    """A column that names the arm chosen for each row."""
    name, written = f"choices in {column}", cases.table.text(column)
    cases.table.refuse(written.is_null(), column, "leaves this row with no choice.")
    texts, positions = numbered(written)
    places = Arms(cases.log.arms).written_as(texts)
    choice = places[positions.to_numpy()]
    strays = [text for text, place in zip(texts, places, strict=True) if place < 0]
    return Target(
        name, lambda rows: Certain(choice[rows]), 1, _strays(name, strays, cases.log.arms)
    )


def from_chances(cases: Cases, column: str) -> Target:
    """A column of the logged arm's chance or, with `EACH_ARM` in its name, a column an arm."""
    name, table, arms = f"chances in {column}", cases.table, cases.log.arms
    if EACH_ARM not in column:
        chance = _chances(table, column).to_numpy()
        return Target(name, lambda rows: LoggedOnly(chance[rows]))
    frame = pl.DataFrame([_chances(table, column.replace(EACH_ARM, arm)) for arm in arms])
    total = frame.sum_horizontal()
    if (wrong := (total - 1).abs() > _ROUNDING).any():
        raise TableError(
            f"{table.name}, {table.where(wrong)}: the {name} add up to {total.filter(wrong)[0]:g}, "
            "not 1. If some arms are never played, list them all in arms= (--arms)."
        )
    return Target(name, lambda rows: ByArm.in_full(frame[rows].to_numpy()), len(arms))


def _chances(table: Table, column: str) -> pl.Series:
    chances = table.numbers(column)
    table.refuse(~chances.is_between(0, 1).fill_null(False), column, "is not a chance from 0 to 1.")
    return chances


def _strays(name: str, strays: Sequence[str], arms: Sequence[str]) -> tuple[str, ...]:
    if not strays:
        return ()
    more = f" (and {len(strays) - 1:,} more)" if strays[1:] else ""
    hint = suggest(strays[0], arms[:10_000], most=10)
    return (f"{name}: the log has no arm {strays[0]!r}{more}. {hint}",)
