"""Arms from the best down, in a single lane. Only as many are sorted as are asked for.

It is incremental quicksort (Paredes and Navarro, 2006). The arms not yet given out lie in runs,
each worse than the one before, and only the first run is split.
"""

from polyarm.kernels.compile import kernel
from polyarm.kernels.random import Key, fork, uniform
from polyarm.kernels.record import PER_ARM, Array, Fields, Lanes, Record

RANKING: Fields = {
    "ranked_value": PER_ARM,
    "ranked_arm": Lanes("int64", "arms"),
    "run_end": Lanes("int64", "arms"),  # at a run's first place; negative if its values are equal
}


@kernel
def start_ranking(s: Record, values: Array, above: float) -> int:
    """Take the arms whose values are `above`, and say how many there are."""
    count = 0
    for arm in range(s.arms):
        s.ranked_value[count, 0], s.ranked_arm[count, 0] = values[arm, 0], arm
        count += values[arm, 0] > above
    s.run_end[0, 0] = count
    return count


@kernel
def next_best(s: Record, place: int, wanted: int, luck: Key) -> int:
    """The arm in this place, to be asked for from 0 up. Equal arms come in a random order.

    `wanted`, which only saves time, is about how many places will be asked for.
    """
    while s.run_end[place, 0] > place + 1:
        end = s.run_end[place, 0]
        # The best of a sample should leave about as many above it as are still wanted.
        stride, luck = min(2 * abs(wanted - 1 - place) + 1, end - place), fork(luck, place)
        first = place + int(uniform(luck) * stride)
        pivot = s.ranked_value[first, 0]
        for at in range(first + stride, end, stride):
            pivot = max(pivot, s.ranked_value[at, 0])
        split = _bring_forward(s, place, end, pivot, False) if stride > 1 else place
        s.run_end[place, 0] = split
        if split == place:
            split = _bring_forward(s, place, end, pivot, True)
            s.run_end[place, 0] = -split
        if split < end:
            s.run_end[split, 0] = end
    equals = -s.run_end[place, 0] - place
    if equals > 1:
        _swap(s, place, place + int(uniform(fork(luck, place)) * equals))
        s.run_end[place + 1, 0] = s.run_end[place, 0]
    arm: int = s.ranked_arm[place, 0]
    return arm


@kernel
def _bring_forward(s: Record, first: int, end: int, pivot: float, or_equal: bool) -> int:
    """Put first the values above the pivot, with no branch to guess, and say where they end."""
    for at in range(first, end):
        value = s.ranked_value[at, 0]
        _swap(s, first, at)
        first += value >= pivot if or_equal else value > pivot
    return first


@kernel
def _swap(s: Record, a: int, b: int) -> None:
    s.ranked_value[a, 0], s.ranked_value[b, 0] = s.ranked_value[b, 0], s.ranked_value[a, 0]
    s.ranked_arm[a, 0], s.ranked_arm[b, 0] = s.ranked_arm[b, 0], s.ranked_arm[a, 0]
