"""Which column of a log holds what: as the user says, or as a known layout has it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatchcase
from typing import Self

import polars.selectors as cs

from polyarm.errors import InputError, TableError
from polyarm.reports.text import FORMULA
from polyarm.tables import Table
from polyarm.tables.cells import fold, quote

POINT_LOG = ["id", "time", "point", "density", "reward"]  # how the service's log of points starts
_NOT_CONTEXT = ("id", "defaulted", "late_reward")  # in an agent's or a service's own log


@dataclass(frozen=True)
class Layout:
    """The columns' names.

    Attributes:
        position: Where on a page the arm was shown.
        among: The arms that were on offer, as a list or its JSON. A blank means all.
        context: What was known before the choice. A name may be a pattern, such as "user_*".
    """

    arm: str | None = None
    reward: str | None = None
    probability: str | None = None
    time: str | None = None
    position: str | None = None
    among: str | None = None
    context: tuple[str, ...] | None = None

    @property
    def roles(self) -> list[str]:
        """Every column that is named, but for the context."""
        named = (getattr(self, field.name) for field in fields(self) if field.name != "context")
        return [name for name in named if name is not None]

    def over(self, known: "Layout") -> Self:
        """With the `known` layout's columns wherever this names none."""
        return replace(self, **{k: v for k, v in vars(known).items() if getattr(self, k) is None})

    def context_in(self, table: Table) -> list[str]:
        """The context's columns as the header spells them. Commas may part names."""
        taken = {table.column(name).name for name in self.roles}
        free = [name for name in table.columns if name not in taken]
        known, found = set(map(fold, table.columns)), []
        for text in self.context or ():
            for name in [text] if fold(text) in known else text.split(","):
                matches = [c for c in free if fnmatchcase(c.casefold(), name.casefold())]
                matches = [] if fold(name) in known else matches
                found += matches or [table.column(name).name]
        if clash := taken.intersection(found):
            raise TableError(
                f"{table.name}: {min(clash)!r} is named for another use, so it cannot be context."
            )
        return [*dict.fromkeys(found)]


def column_names(given: str | Iterable[str] | None, what: str) -> tuple[str, ...] | None:
    """One column's name or several."""
    if given is None:
        return None
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{what} takes the names of columns, as text.")
    return names


def recognise(table: Table, given: Layout) -> tuple[Table, Layout]:
    """Complete a layout that names no arm, from the table's header."""
    has = set(table.columns)
    if {"item_id", "position", "click", "propensity_score"} <= has:
        context = tuple(c for c in table.columns if c.startswith(("user_feature", "user-item")))
        time = "timestamp" if "timestamp" in has else None
        known = Layout("item_id", "click", "propensity_score", time, "position", None, context)
        return table, given.over(known)

    if table.columns[:5] == POINT_LOG:
        context = tuple(c for c in table.columns[5:] if c not in (*_NOT_CONTEXT, "among"))
        return table, given.over(Layout("point", "reward", "density", "time", context=context))

    has = set(map(fold, has))
    if "arm" not in has:
        listed = ", ".join(map(quote, table.columns[:20]))
        raise TableError(
            f"{table.name}: name the column of arms, with arm= (--arm). It has {listed}."
        )
    layout = given.over(Layout("arm", "reward", "probability" if "probability" in has else None))
    if table.columns[:5] != ["id", "time", "arm", "probability", "reward"]:
        return table, layout

    # An agent's or a service's own log, where an apostrophe marks a text that looks like a formula.
    layout = layout.over(Layout(time="time", among="among" if "among" in table.columns else None))
    marked = [c.name for c in table.cells.select(cs.string()) if c.str.starts_with("'").any()]
    unmarked = cs.by_name(marked).str.replace(f"^'{FORMULA.pattern.lstrip('^')}", "$1")
    table = replace(table, cells=table.cells.with_columns(unmarked))
    if table.cells["probability"].null_count() == len(table) and not given.probability:
        layout = replace(layout, probability=None)
    taken = {*_NOT_CONTEXT, "probability", *(table.column(name).name for name in layout.roles)}
    return table, layout.over(Layout(context=tuple(c for c in table.columns if c not in taken)))
