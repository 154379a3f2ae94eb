"""Places a row in a space where distance means unlikeness, whatever the units of its columns.

A number's coordinate blends its z-score, which keeps gaps, with its rank, which no outlier can
squash. Each axis is then stretched by how much the reward has depended on it.
"""

import math

from polyarm.kernels.apart import never_inline
from polyarm.kernels.compile import kernel
from polyarm.kernels.record import PER_LANE, Fields, Lanes, Record
from polyarm.kernels.vectors import WIDTH, count_below, load, repeated, whole_vectors
from polyarm.policies.models.algebra.flat import dot
from polyarm.policies.models.encoder import ARM, CONTEXT, SIDES, feature_rows
from polyarm.policies.models.gp.memory import recall, slot_of

SAMPLE = WIDTH * WIDTH  # rows that ranks are taken among
TOGETHER = 4  # axes in a group
FARTHEST_Z = 4.0
RANK_SHARE = 0.5
FLAG = 2.0  # a category is as far from its absence as two even values' z-scores are apart
REACH = 1.3  # the mean squared distance between two rows
EVEN_ROWS = 50.0  # until about so many rows, all axes count alike
LEAST_EVEN = 0.02  # so that an axis thought idle can still prove otherwise


def geometry(room: int) -> Fields:
    """Its fields, which go beside the encoder's and are laid out like its `x`."""
    names = "place", "z_centre", "per_spread", "stretch", "variance", "relevance", "axis_place"
    return {
        **dict.fromkeys(names, Lanes("float64", len(SIDES), room)),
        "sample": Lanes("float64", len(SIDES), (room, SAMPLE)),  # each feature's, in order
        "octile": Lanes("float64", len(SIDES), (room, WIDTH)),  # the last of each eight of those
        "sampled": Lanes("int64", len(SIDES), room),
        # Each side's `axes` on which the row is not at 0. Most categories are not among them.
        "axis": Lanes("int64", len(SIDES), room),
        "axes": Lanes("int64", len(SIDES)),
        "place_square": Lanes(rows=len(SIDES)),
        "new_stretch": PER_LANE,  # that of an axis met since the last survey
        "linear_variance": PER_LANE,  # of all linear terms together
    }


@kernel
def count_sides(s: Record) -> int:
    return 2 if s.shared else 1


@kernel
def locate(s: Record, side: int) -> None:
    """Turn a side's numbers in `s.x` into z-scores, and write its coordinates to `s.place`."""
    never_inline()
    for row in feature_rows(s, side):
        s.x[row, 0], coordinate = _scores(s, row, s.x[row, 0])
        s.place[row, 0] = coordinate * (s.stretch[row, 0] or s.new_stretch[0])
    list_axes(s, side)


@kernel
def list_axes(s: Record, side: int) -> None:
    """List the side's coordinates in `s.place` that are not 0, and fill up to a whole group."""
    first = end = side * s.room
    for row in feature_rows(s, side):
        s.axis[end, 0], s.axis_place[end, 0] = row, s.place[row, 0]
        end += s.place[row, 0] != 0
    for at in range(end, whole_vectors(end)):
        s.axis[at, 0], s.axis_place[at, 0] = first, 0.0
    s.axes[side, 0] = end - first
    s.place_square[side, 0] = dot(s.axis_place, first, s.axis_place, first, end - first)


@kernel
def _scores(s: Record, row: int, x: float) -> tuple[float, float]:
    """A feature's value as a linear term, and as a coordinate before it is stretched."""
    if s.code[row, 0]:
        return FLAG * x, FLAG * x
    if not s.per_spread[row, 0]:
        return 0.0, 0.0
    z = min(max((x - s.z_centre[row, 0]) * s.per_spread[row, 0], -FARTHEST_Z), FARTHEST_Z)
    # Values this close are equal, so that a change of units, which rounds, breaks no tie.
    tie = 1e-9 / s.per_spread[row, 0] + 1e-15 * abs(x)
    below = through = _below(s, row, x - tie)
    if s.sample[row * SAMPLE + min(below, SAMPLE - 1), 0] < x + tie:
        through = _below(s, row, x + tie)
    rank = (below + through) / s.sampled[row, 0] - 1
    return z, (1 - RANK_SHARE) * z + RANK_SHARE * math.sqrt(3) * rank


@kernel
def _below(s: Record, row: int, x: float) -> int:
    """How many of the feature's sample are less than x."""
    eights = min(count_below(load(s.octile, row * WIDTH), repeated(x)), WIDTH - 1)
    return eights * WIDTH + count_below(load(s.sample, row * SAMPLE + eights * WIDTH), repeated(x))


@kernel
def survey(s: Record, rows: int, afresh: bool) -> None:
    """Take scales from the latest rows: all `afresh`, or else those of features that have none."""
    size = min(rows, SAMPLE)
    for taken in range(size):
        recall(s, slot_of(s, taken * rows // size))
        for side in range(count_sides(s)):
            for row in feature_rows(s, side):
                if afresh or not s.per_spread[row, 0]:
                    _insert(s, row, taken)
    for side in range(count_sides(s)):
        for row in feature_rows(s, side):
            if afresh or not s.per_spread[row, 0]:
                _scale(s, row, size, afresh)
    if afresh:
        _stretch(s, rows)


@kernel
def _insert(s: Record, row: int, taken: int) -> None:
    at = row * SAMPLE + taken
    while at > row * SAMPLE and s.sample[at - 1, 0] > s.x[row, 0]:
        s.sample[at, 0] = s.sample[at - 1, 0]
        at -= 1
    s.sample[at, 0] = s.x[row, 0]


@kernel
def _scale(s: Record, row: int, size: int, afresh: bool) -> None:
    """The encoder's mean and spread, unless outliers have blown them up or the column is new."""
    first, cut = row * SAMPLE, size // 16
    low, high = s.sample[first + cut, 0], s.sample[first + size - 1 - cut, 0]
    centre, spread = s.centre[row, 0], s.spread[row, 0]
    if high > low and (high - low < spread or not afresh):
        centre, spread = s.sample[first + size // 2, 0], high - low
    varies = centre != 0 or high > low
    s.z_centre[row, 0], s.per_spread[row, 0] = centre, varies / spread
    s.sampled[row, 0] = size
    for at in range(first + size, first + SAMPLE):
        s.sample[at, 0] = math.inf
    for eight in range(WIDTH):
        s.octile[row * WIDTH + eight, 0] = s.sample[first + (eight + 1) * WIDTH - 1, 0]
    sums = squares = 0.0
    for at in range(first, first + size):
        coordinate = _scores(s, row, s.sample[at, 0])[1]
        sums, squares = sums + coordinate, squares + coordinate**2
    s.variance[row, 0] = max(squares / size - (sums / size) ** 2, 0.0)


@kernel
def _stretch(s: Record, rows: int) -> None:
    """Weigh each axis by the model's mean squared slope along it."""
    own = arms = relevant = 0.0
    for side in range(count_sides(s)):
        for row in feature_rows(s, side):
            own += s.variance[row, 0] if side == CONTEXT else 0.0
            arms += s.variance[row, 0] if side == ARM else 0.0
            relevant += s.relevance[row, 0] * s.variance[row, 0]
    s.linear_variance[0] = own + arms + own * arms
    unit = REACH / (2 * max(own + arms, 1.0))
    even = max(EVEN_ROWS / (EVEN_ROWS + rows), LEAST_EVEN) if relevant > 1e-9 else 1.0
    boost = (1 - even) * (own + arms) / max(relevant, 1e-9)
    for side in range(count_sides(s)):
        for row in feature_rows(s, side):
            s.stretch[row, 0] = math.sqrt(unit * (even + boost * s.relevance[row, 0]))
            s.relevance[row, 0] = 0.0
    s.new_stretch[0] = math.sqrt(unit)
