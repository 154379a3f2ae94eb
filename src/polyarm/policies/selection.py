"""The ways of picking an arm, from which every `choose` is made.

Each honours `turn.offered` and fills `turn.chances` on request, so a policy need not.
"""

import math

import numpy as np

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp, higher
from polyarm.kernels.random import fork, key_for, uniform
from polyarm.kernels.record import Array, Record
from polyarm.kernels.record_type import scratch
from polyarm.policies.contract import SAMPLE, TIES, UNTRIED

FEW_ARMS = 32
PART = 32  # lanes whose running values fit in the registers
STRETCH = 256  # arms that one lane looks at together


@kernel
def on_offer(turn: Record, arm: int, lane: int) -> bool:
    return not turn.restricted or turn.offered[arm, lane] != 0


@kernel
def find_top(top: Array, scores: Array, turn: Record) -> None:
    """Raise `top` to each lane's highest score on offer."""
    _raise_top(top, scores, turn, 0, turn.arms)


@kernel
def _raise_top(top: Array, scores: Array, turn: Record, first: int, end: int) -> None:
    for part in range(0, turn.lanes, PART):
        for arm in range(first, end):
            for lane in range(part, part + min(turn.lanes, PART)):
                score = scores[arm, lane] if on_offer(turn, arm, lane) else -math.inf
                top[lane] = higher(turn, top[lane], score)


@kernel
def pick_best(scores: Array, turn: Record, first_of_ties: bool) -> None:
    """Pick the highest score: at random among equals, or else the first of them."""
    top, leaders = scratch(turn, -math.inf), scratch(turn, 0)
    stretch = STRETCH if turn.lanes == 1 else turn.arms
    for first in range(0, turn.arms, stretch):
        end, before = min(first + stretch, turn.arms), top[0]
        if first and leaders[0]:  # most stretches bring no leader, or only more of a tie
            count = _reaching(scores, before, turn, first, end)
            if not (count and _exceeded(scores, before, first, end)):
                leaders[0] += count
                continue
        _raise_top(top, scores, turn, first, end)
        leaders[0] = leaders[0] if top[0] == before else 0
        # One sum counts the leaders in its low half and, if there is one, names it in its high.
        for part in range(0, turn.lanes, PART):
            for arm in range(first, end):
                for lane in range(part, part + min(turn.lanes, PART)):
                    leaders[lane] += (arm << 32) + 1 if _leads(scores, top, turn, arm, lane) else 0
    tied = 0
    for lane in range(turn.lanes):
        turn.arm[lane] = leaders[lane] >> 32
        leaders[lane] &= 0xFFFFFFFF
        tied |= leaders[lane] >> 1
    if tied:
        _break_ties(scores, top, leaders, turn, first_of_ties)

    if turn.explain:
        for arm in range(turn.arms):
            for lane in range(turn.lanes):
                if first_of_ties:
                    turn.chances[arm, lane] = arm == turn.arm[lane]
                else:
                    share = 1 / leaders[lane]
                    turn.chances[arm, lane] = share if _leads(scores, top, turn, arm, lane) else 0.0


@kernel
def _leads(scores: Array, top: Array, turn: Record, arm: int, lane: int) -> bool:
    leads: bool = (scores[arm, lane] == top[lane]) & on_offer(turn, arm, lane)
    return leads


@kernel
def _reaching(scores: Array, top: float, turn: Record, first: int, end: int) -> int:
    """With one lane, how many arms in a stretch reach `top`."""
    count = 0
    for arm in range(first, end):
        count += (scores[arm, 0] >= top) & on_offer(turn, arm, 0)
    return count


@kernel
def _exceeded(scores: Array, top: float, first: int, end: int) -> bool:
    """Whether a stretch has a higher score, on offer or not."""
    # Apart from `_reaching`, whose look at the offer makes this pass slower.
    count = 0
    for arm in range(first, end):
        count += scores[arm, 0] > top
    return count > 0


@kernel
def _break_ties(scores: Array, top: Array, leaders: Array, turn: Record, first: bool) -> None:
    to_pass = scratch(turn, 0)
    for lane in range(turn.lanes):
        u = 0.0 if first else uniform(fork(key_for(turn, TIES, lane), 0))
        to_pass[lane] = int(u * leaders[lane])
    start, end = 0, turn.arms
    while turn.lanes == 1 and end - start > STRETCH:
        ahead = _reaching(scores, top[0], turn, start, start + STRETCH)
        if ahead > to_pass[0]:
            end = start + STRETCH
        else:
            start, to_pass[0] = start + STRETCH, to_pass[0] - ahead
    passed = scratch(turn, start)
    for arm in range(start, end):
        for lane in range(turn.lanes):
            to_pass[lane] -= _leads(scores, top, turn, arm, lane)
            passed[lane] += to_pass[lane] >= 0
    for lane in range(turn.lanes):
        turn.arm[lane] = passed[lane]


@kernel
def pick_untried(count: Array, turn: Record) -> bool:
    """Pick an untried arm by probing at random, and say whether every lane found one.

    This spares a pass over many arms while some are sure to be untried. It is a short cut: where
    it gives up, the caller's own scores must put untried arms first.
    """
    untried = turn.arms - turn.step + 1
    if turn.arms <= FEW_ARMS or untried < 1:
        return False
    for lane in range(turn.lanes):
        key = key_for(turn, UNTRIED, lane)
        for probe in range(64 * turn.arms // untried):
            arm = int(uniform(fork(key, probe)) * turn.arms)
            if tries(count, turn, arm, lane) == 0 and on_offer(turn, arm, lane):
                turn.arm[lane] = arm
                break
        else:
            return False
    if turn.explain:
        _spread_over_untried(count, turn)
    return True


@kernel
def _spread_over_untried(count: Array, turn: Record) -> None:
    for arm in range(turn.arms):
        for lane in range(turn.lanes):
            untried = tries(count, turn, arm, lane) == 0
            turn.chances[arm, lane] = untried & on_offer(turn, arm, lane)
    normalise(turn.chances, turn)


@kernel
def tries(count: Array, turn: Record, arm: int, lane: int) -> float:
    """An arm's pulls, with those whose rewards are awaited, so that choices do not pile on it."""
    pulls: float = count[arm, lane] + (turn.pending[arm, lane] if turn.late else 0.0)
    return pulls


@kernel
def explore(epsilon: Array, turn: Record, purpose: int) -> None:
    """With each lane's chance `epsilon`, replace its pick by any arm on offer."""
    offers, draw = scratch(turn, 0.0), scratch(turn, 0.0)
    count_offers(offers, turn)
    for lane in range(turn.lanes):
        draw[lane] = uniform(fork(key_for(turn, purpose, lane), 0))
    for lane in range(turn.lanes):
        u, pick = draw[lane] / epsilon[lane], turn.arm[lane]
        if u < 1:  # and then u is uniform again
            place = np.int32(u * offers[lane])  # AVX2 has no vector conversion to 64 bits
            pick = np.uint32(_nth_offered(int(place), turn, lane) if turn.restricted else place)
        turn.arm[lane] = pick
    if turn.explain:
        mix_in_uniform(epsilon, turn)


@kernel
def mix_in_uniform(epsilon: Array, turn: Record) -> None:
    """Spread a share `epsilon` of `turn.chances` evenly over the arms on offer."""
    even = scratch(turn, 0.0)
    count_offers(even, turn)
    for lane in range(turn.lanes):
        even[lane] = epsilon[lane] / even[lane]
    for arm in range(turn.arms):
        for lane in range(turn.lanes):
            share = even[lane] if on_offer(turn, arm, lane) else 0.0
            turn.chances[arm, lane] = (1 - epsilon[lane]) * turn.chances[arm, lane] + share


@kernel
def count_offers(offers: Array, turn: Record) -> None:
    for lane in range(turn.lanes):
        offers[lane] = turn.arms
    if turn.restricted:
        for arm in range(turn.arms):
            for lane in range(turn.lanes):
                offers[lane] -= turn.offered[arm, lane] == 0


@kernel
def _nth_offered(place: int, turn: Record, lane: int) -> int:
    arm = -1
    while place >= 0:
        arm += 1
        place -= turn.offered[arm, lane] != 0
    return arm


@kernel
def fill_softmax(chances: Array, values: Array, sharpness: float, turn: Record) -> None:
    """Chances in proportion to exp(sharpness·value), over the arms on offer."""
    top = scratch(turn, -math.inf)
    find_top(top, values, turn)
    for arm in range(turn.arms):
        for lane in range(turn.lanes):
            weight = exp((values[arm, lane] - top[lane]) * sharpness)
            chances[arm, lane] = weight if on_offer(turn, arm, lane) else 0.0
    normalise(chances, turn)


@kernel
def normalise(weights: Array, turn: Record) -> None:
    scale = scratch(turn, 0.0)
    for arm in range(turn.arms):
        for lane in range(turn.lanes):
            scale[lane] += weights[arm, lane]
    for lane in range(turn.lanes):
        scale[lane] = 1 / scale[lane]
    for arm in range(turn.arms):
        for lane in range(turn.lanes):
            weights[arm, lane] *= scale[lane]


@kernel
def raise_to_top(values: Array, turn: Record) -> None:
    """Give `turn.arm` the highest of the other arms' values, so that a newcomer gets its chance."""
    for lane in range(turn.lanes):
        top = -math.inf
        for arm in range(turn.arms):
            top = max(top, values[arm, lane]) if arm != turn.arm[lane] else top
        values[turn.arm[lane], lane] = top


@kernel
def pick_by_chance(turn: Record) -> None:
    """Draw an arm from `turn.chances`, and note its chance."""
    left, passed = scratch(turn, 0.0), scratch(turn, 0)
    for lane in range(turn.lanes):
        left[lane] = uniform(fork(key_for(turn, SAMPLE, lane), 0))
    for arm in range(turn.arms - 1):
        for lane in range(turn.lanes):
            left[lane] -= turn.chances[arm, lane]
            passed[lane] += 1 if left[lane] > 0 else 0
    for lane in range(turn.lanes):
        turn.arm[lane] = passed[lane]
    for lane in range(turn.lanes):
        while turn.chances[turn.arm[lane], lane] == 0:  # rounding ran past the last possible arm
            turn.arm[lane] -= 1
        turn.chance[lane] = turn.chances[turn.arm[lane], lane]
