"""Finding stored decisions by their ids and units."""

import re
import secrets
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any

import sqlalchemy as sa

from polyarm.service.ledger import Bandit
from polyarm.service.schema import ENTRY, Entry, decisions, handles

ID, UNIT = "i", "u"  # how a handle starts
MOST_PARAMETERS = 10_000  # SQLite allows 32,766 in a statement

_OWN_ID = re.compile(ID + r"[0-9a-f]{16}-([0-9]{1,18})")
_BY_HANDLE = sa.select(handles.c.handle, handles.c.number).where(
    handles.c.bandit == sa.bindparam("bandit"),
    handles.c.handle.in_(sa.bindparam("keys", expanding=True)),
)
_BY_NUMBER = (
    sa.select(*[*ENTRY][: ENTRY.keys().index("bandit")])
    .where(
        decisions.c.bandit == sa.bindparam("bandit"),
        decisions.c.number.in_(sa.bindparam("keys", expanding=True)),
    )
    .order_by(decisions.c.number)
)


def id_prefixes(count: int) -> Iterator[str]:
    """With its number after one of these, an id needs no index, and cannot be guessed."""
    digits = secrets.token_hex(8 * count)  # at once, since each draw gives up the GIL
    return (f"{digits[at : at + 16]}-" for at in range(0, len(digits), 16))


def look_up(bandit: Bandit, wanted: Iterable[str]) -> dict[str, list[Entry]]:
    """The decision for each handle that has one. Handles of one decision share its entries."""
    wanted = set(wanted)
    numbers = dict(_select(bandit, _BY_HANDLE, list(wanted)))
    guesses = {int(own[1]) for own in map(_OWN_ID.fullmatch, wanted - numbers.keys()) if own}
    firsts = [entry for entry in _entries(bandit, {*numbers.values(), *guesses}) if not entry.place]
    by_number = {first.number: [first] for first in firsts}
    rest = [first.number + place for first in firsts for place in range(1, first.size or 1)]
    for entry in _entries(bandit, rest):
        by_number[entry.number - entry.place].append(entry)
    found = {handle: by_number[number] for handle, number in numbers.items()}
    return {ID + first.id: by_number[first.number] for first in firsts} | found


def _entries(bandit: Bandit, numbers: Iterable[int]) -> Iterator[Entry]:
    """In order."""
    return starmap(Entry, _select(bandit, _BY_NUMBER, sorted(numbers)))


def _select(bandit: Bandit, statement: sa.Executable, keys: list[Any]) -> list[Any]:
    rows: list[Any] = []
    for first in range(0, len(keys), MOST_PARAMETERS):
        some = {"bandit": bandit.row.id, "keys": keys[first : first + MOST_PARAMETERS]}
        rows += bandit.connection.execute(statement, some).all()
    return rows
