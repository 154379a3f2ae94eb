"""The arm with the highest worth/(interest·outlay + rent) while interest rises, in a single lane.

It is a kinetic tournament (Basch, Guibas and Hershberger, 1997). Match m is between the winners of
2m and 2m + 1, and arm a enters at `arms` + a. A match is played again only when its loser has
caught up, or when one of its arms has changed.
"""

import math

import numpy as np

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Fields, Record


def tournament(arms: int) -> Fields:
    """Tables and not state, since nothing in them outlasts a round."""
    return {
        "winner": np.tile(np.arange(arms), 2),
        "holds_until": np.full(2 * arms, math.inf),  # the interest at which a match below turns
    }


@kernel
def start_tournament(s: Record, interest: float) -> None:
    for match in range(s.arms - 1, 0, -1):
        _play(s, match, interest)


@kernel
def champion(s: Record, interest: float) -> int:
    """The best arm, or the first of equals, at an interest no lower than the last."""
    while s.holds_until[1] < interest:
        match = 1
        while min(s.holds_until[2 * match], s.holds_until[2 * match + 1]) < interest:
            match = 2 * match + (s.holds_until[2 * match + 1] < interest)
        _play_upward(s, match, interest)
    arm: int = s.winner[1]
    return arm


@kernel
def enter_again(s: Record, arm: int, interest: float) -> None:
    """After the arm's worth or rent has changed."""
    _play_upward(s, (s.arms + arm) // 2, interest)


@kernel
def _play_upward(s: Record, match: int, interest: float) -> None:
    while match:
        _play(s, match, interest)
        match //= 2


@kernel
def _play(s: Record, match: int, interest: float) -> None:
    left, right = s.winner[2 * match], s.winner[2 * match + 1]
    winner, loser = min(left, right), max(left, right)
    if _bang(s, loser, interest) > _bang(s, winner, interest):
        winner, loser = loser, winner
    own, other = s.worth[winner, 0], s.worth[loser, 0]
    lead = own * s.rent[loser, 0] - other * s.rent[winner, 0]  # were money free
    closing = other * s.outlay[winner, 0] - own * s.outlay[loser, 0]
    caught = max(lead / closing, interest) if closing > 0 and other > 0 else math.inf
    s.winner[match] = winner
    s.holds_until[match] = min(s.holds_until[2 * match], s.holds_until[2 * match + 1], caught)


@kernel
def _bang(s: Record, arm: int, interest: float) -> float:
    bang: float = s.worth[arm, 0] / (interest * s.outlay[arm, 0] + s.rent[arm, 0])
    return bang
