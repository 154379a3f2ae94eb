"""The contract for a choice that is not one arm. Such a program has a single lane.

A set is chosen an arm at a time, and learned from an arm at a time. `choose` is called for each
place in turn, with the earlier picks off offer and pending, and `turn.step` counts those calls. So
a set is so many choices of one arm, each with a probability given the picks before it.

A point is chosen in one call. It and its density are kept after the context's cells, so they come
back to `update` as those do. `turn.arm` comes back too, and is the policy's own to use.
"""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import higher
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Record
from polyarm.specs.actions import Sets, Space

# What whoever runs a policy keeps of a budget. With none, nothing has a price.
PURSE: Fields = {
    "left": PER_LANE,  # neither spent nor reserved
    "price": PER_ARM,  # the most that an arm can cost, which is reserved when it is picked
}
SET_TURN: Fields = {
    **PURSE,
    "place": 0,  # in the set, from 0
    "size": 0,  # `choose` writes it at place 0; if 0, `arm` is not played
    "offers": 0,  # arms that are still on offer,
    "dearest": 0.0,  # and at least the highest of their prices
    # `update` is also given the arm's `place`, and these.
    "cost": math.nan,  # unknown for an arm that was only observed
    "above": 0.0,  # the sum of the rewards at earlier places
}


def turn_fields(space: Space, cells: int) -> Fields:
    """What the turn has besides. `kept` is the first row of `context` after its cells."""
    if space is None:
        return {}
    return {"kept": cells, **(SET_TURN if isinstance(space, Sets) else {})}


@kernel
def point(turn: Record, dimension: int) -> float:
    coordinate: float = turn.context[turn.kept + 1 + dimension, 0]
    return coordinate


@kernel
def set_point(turn: Record, dimension: int, coordinate: float) -> None:
    turn.context[turn.kept + 1 + dimension, 0] = coordinate


@kernel
def density(turn: Record) -> float:
    """That of the point, by volume. NaN if it has none, or is not known."""
    value: float = turn.context[turn.kept, 0]
    return value


@kernel
def set_density(turn: Record, value: float) -> None:
    turn.context[turn.kept, 0] = value


@kernel
def open_set(turn: Record) -> bool:
    """Start on a set from `turn.offered`, and say whether any arm can be afforded."""
    turn.place = turn.size = 0
    _withdraw_unaffordable(turn)
    any_left: bool = turn.offers > 0
    return any_left


@kernel
def take(turn: Record) -> bool:
    """Put `turn.arm` in the set and reserve its price. Say whether another is to be picked."""
    arm = turn.arm[0]
    turn.offered[arm, 0] = 0.0
    turn.pending[arm, 0] += 1
    turn.left[0] -= turn.price[arm, 0]
    turn.place += 1
    turn.offers -= 1
    if turn.left[0] < turn.dearest:
        _withdraw_unaffordable(turn)
    more: bool = turn.place < turn.size and turn.offers > 0
    return more


@kernel
def _withdraw_unaffordable(turn: Record) -> None:
    offers, dearest = 0, 0.0
    for arm in range(turn.arms):
        stays = (turn.offered[arm, 0] != 0) & (turn.price[arm, 0] <= turn.left[0])
        turn.offered[arm, 0] = stays
        offers, dearest = offers + stays, higher(turn, dearest, turn.price[arm, 0] * stays)
    turn.offers, turn.dearest = offers, dearest
