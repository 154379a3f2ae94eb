"""Turns raw cells into features, in a single lane. It learns only from rows that were rewarded.

The context and an arm's features are two sides, encoded apart. On each, feature 0 is the constant
1, and the rest are numbered as they are first met: one for a column's numbers, and one for each of
its categories. Being missing is a category, and the column's number then stands at its mean.

A feature never changes its meaning, so sums over past rows stay true. A number is measured from its
column's first value, in units of the first difference. Its z-score is (x − centre)/spread, and
those two are published anew, as an `edition`, when the rows grow by half or an outlier comes.
"""

import math
from collections.abc import Sequence

import numpy as np

from polyarm.errors import LimitError
from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import to_bits
from polyarm.kernels.random import fork
from polyarm.kernels.record import PER_LANE, Array, Fields, Lanes, Record
from polyarm.kernels.vectors import WIDTH, add_product, load, repeated, total, whole_vectors
from polyarm.policies.contract import Setting
from polyarm.policies.models.algebra.flat import clear
from polyarm.specs.columns import ABSENT, FIRST_CODE, LEFT_OUT, MISSING, Column

CONTEXT, ARM = SIDES = range(2)

MOST_COLUMNS = 1000
MOST_FEATURES = 2048  # on a side
MOST_LEVELS = 100  # of a column; later categories share its baseline
EAGER_LEVELS = 16  # past these a category must be met twice, which an id never is
STRANGERS = 1024  # categories met once that are remembered
FARTHEST = 1e60  # so that a product of two features can still be squared


def most_features(columns: Sequence[Column]) -> int:
    """How many features these columns can come to, the constant included."""
    if len(columns) > MOST_COLUMNS:
        raise LimitError(f"The limit is {MOST_COLUMNS:,} columns, and there are {len(columns):,}.")
    wanted = sum(column.numeric + min(column.levels, MOST_LEVELS) for column in columns)
    return min(1 + wanted, MOST_FEATURES)


def encoder(setting: Setting, standardise: bool = True) -> Fields:
    """Its fields. Feature k of a side is in row `side*room + k`; `room` is whole vectors."""
    sides = setting.columns or (), setting.arm_columns
    room, column_room = whole_vectors(max(map(most_features, sides))), max(map(len, sides))
    per_feature = Lanes("float64", len(SIDES), room)
    return {
        "standardise": standardise,  # or else numbers are taken as they are
        "columns": len(sides[CONTEXT]),
        "arm_columns": len(sides[ARM]),
        "room": room,
        "column_room": column_room,
        "rows_learned": PER_LANE,
        "next_edition": PER_LANE,
        "edition": Lanes("int64"),
        "last_feature": Lanes("int64", len(SIDES)),
        "in_line": Lanes("int64", len(SIDES)),  # first columns with units, and features 1, 2, …
        "strangers": Lanes(rows=STRANGERS),
        # A column's categories form a chain of features, from `first_level` by `next_level`.
        **dict.fromkeys(["own_feature", "first_level"], Lanes("int64", len(SIDES), column_room)),
        **dict.fromkeys(
            ["origin", "per_unit", "numbers", "x_sum", "x_squares", "many_valued"],
            Lanes("float64", len(SIDES), column_room),
        ),
        "next_level": Lanes("int64", len(SIDES), room),
        **dict.fromkeys(["x", "code", "times", "centre", "spread", "inverse_spread"], per_feature),
    }


@kernel
def width(s: Record, side: int) -> int:
    """How many features are in use. Those beyond are 0."""
    return s.last_feature[side, 0] + 1


@kernel
def feature_rows(s: Record, side: int) -> range:
    """The rows of `s.x` that hold a side's features, but for the constant."""
    return range(side * s.room + 1, side * s.room + width(s, side))


@kernel
def encode_context(s: Record, turn: Record) -> float:
    """Write the context's features to `s.x`, and count the values that have none yet."""
    return encode(s, CONTEXT, turn.context, 0)


@kernel
def encode_arm(s: Record, turn: Record, arm: int) -> float:
    """`encode_context` for the features of an arm on offer."""
    return encode(s, ARM, turn.features, arm * s.arm_columns)


@kernel
def encode(s: Record, side: int, cells: Array, first: int) -> float:
    """Encode the cells from row `first` on."""
    base, novel = side * s.room, 0.0
    plain = _plain_numbers(s, side, cells, first)
    _blank(s, side)
    for column in range(plain):
        at = side * s.column_room + column
        s.x[base + 1 + column, 0] = _measured(s, at, cells[first + column, 0])
    for column in range(plain, s.arm_columns if side else s.columns):
        at, cell = side * s.column_room + column, cells[first + column, 0]
        own = s.own_feature[at, 0]
        if cell < FIRST_CODE:
            if s.per_unit[at, 0]:
                s.x[base + own, 0] = _measured(s, at, cell)
            else:
                novel += own == 0 or cell != s.origin[at, 0]
            continue
        if own:
            s.x[base + own, 0] = s.centre[base + own, 0]
        if cell != LEFT_OUT:
            feature = _level(s, base, at, _code(cell))[0]
            s.x[base + feature, 0] = 1.0
            novel += feature == 0
    return novel


def shares(s: Record, side: int, column: int) -> dict[float, float]:
    """The share of rows that had each category in a column. `LEFT_OUT` stands for all others."""
    found, feature = {}, s.first_level[side * s.column_room + column, 0]
    while feature:
        row = side * s.room + feature
        code, feature = s.code[row, 0], s.next_level[row, 0]
        found[MISSING if code == ABSENT else code] = s.times[row, 0] / s.rows_learned[0]
    return found | {LEFT_OUT: 1 - sum(found.values())}


@kernel
def learn_row(s: Record, turn: Record) -> None:
    """Learn from the row that `update` was given, and write both sides' features to `s.x`."""
    s.rows_learned[0] += 1
    startled = _learn_side(s, turn, CONTEXT, 0)
    if s.arm_columns:
        startled |= _learn_side(s, turn, ARM, s.columns)
    if startled or s.rows_learned[0] >= s.next_edition[0]:
        _publish(s)


@kernel
def _learn_side(s: Record, turn: Record, side: int, first: int) -> bool:
    """Says whether a number was so far out that it alone doubles its column's variance."""
    base, cells, startled = side * s.room, turn.context, False
    plain = _plain_numbers(s, side, cells, first)
    _blank(s, side)
    for column in range(plain):
        at = side * s.column_room + column
        startled |= _learn_number(s, at, base + 1 + column, cells[first + column, 0])
    for column in range(plain, s.arm_columns if side else s.columns):
        at, cell = side * s.column_room + column, cells[first + column, 0]
        if not cell < FIRST_CODE:
            if s.own_feature[at, 0]:
                s.x[base + s.own_feature[at, 0], 0] = s.centre[base + s.own_feature[at, 0], 0]
            if cell != LEFT_OUT:
                row = base + _admitted_level(s, side, column, _code(cell))
                s.x[row, 0] = 1.0
                s.times[row, 0] += 1
        elif s.per_unit[at, 0] or _calibrate(s, side, at, cell):
            startled |= _learn_number(s, at, base + s.own_feature[at, 0], cell)
            s.in_line[side, 0] += s.in_line[side, 0] == column == s.own_feature[at, 0] - 1
    return startled and s.standardise != 0


@kernel
def _plain_numbers(s: Record, side: int, cells: Array, first: int) -> int:
    """How many of the first cells can go straight to their features, in a loop that vectorises."""
    others = 0
    for column in range(s.in_line[side, 0]):
        others += not cells[first + column, 0] < FIRST_CODE
    return 0 if others else s.in_line[side, 0]


@kernel
def _learn_number(s: Record, at: int, row: int, number: float) -> bool:
    s.x[row, 0] = x = _measured(s, at, number)
    s.numbers[at, 0] += 1
    s.x_sum[at, 0] += x
    s.x_squares[at, 0] += x * x
    s.many_valued[at, 0] += abs(x * (x - 1))
    return (x - s.centre[row, 0]) ** 2 > s.rows_learned[0] * s.spread[row, 0] ** 2


@kernel
def _blank(s: Record, side: int) -> None:
    clear(s.x, side * s.room, width(s, side))
    s.x[side * s.room, 0] = 1.0


@kernel
def _measured(s: Record, at: int, number: float) -> float:
    x = (number - s.origin[at, 0]) * s.per_unit[at, 0]
    x = x if x < FARTHEST else FARTHEST
    return x if x > -FARTHEST else -FARTHEST


@kernel
def _calibrate(s: Record, side: int, at: int, number: float) -> bool:
    """Give a column its feature and origin, and then its unit. Says whether it has both."""
    if not s.own_feature[at, 0]:
        s.own_feature[at, 0] = _new_feature(s, side)
        s.origin[at, 0] = number if s.standardise else 0.0
    step = number - s.origin[at, 0] if s.standardise else 1.0
    if abs(step) < 1e-200 or not s.own_feature[at, 0]:
        s.numbers[at, 0] += 1
        return False
    s.per_unit[at, 0] = 1 / step
    return True


@kernel
def _new_feature(s: Record, side: int) -> int:
    """The next feature's number, or 0 if there is no room."""
    if width(s, side) == s.room:
        return 0
    s.last_feature[side, 0] += 1
    row = side * s.room + s.last_feature[side, 0]
    s.spread[row, 0] = s.inverse_spread[row, 0] = 1.0
    return s.last_feature[side, 0]


@kernel
def _code(cell: float) -> float:
    return ABSENT if math.isnan(cell) else cell


@kernel
def _level(s: Record, base: int, at: int, code: float) -> tuple[int, int, int]:
    """A category's feature or 0, the feature before it in the chain, and how many are before."""
    feature, before, passed = s.first_level[at, 0], 0, 0
    while feature and s.code[base + feature, 0] != code:
        feature, before, passed = s.next_level[base + feature, 0], feature, passed + 1
    return feature, before, passed


@kernel
def _admitted_level(s: Record, side: int, column: int, code: float) -> int:
    base, at = side * s.room, side * s.column_room + column
    feature, last, levels = _level(s, base, at, code)
    if feature or levels == MOST_LEVELS:
        return feature
    slot = fork(np.uint64(to_bits(code)), 2 * column + side) % np.uint64(STRANGERS)
    if levels >= EAGER_LEVELS and s.strangers[slot, 0] != code:
        s.strangers[slot, 0] = code
        return 0
    feature = _new_feature(s, side)
    s.code[base + feature, 0] = code
    if last:
        s.next_level[base + last, 0] = feature
    else:
        s.first_level[at, 0] = feature
    return feature


@kernel
def _publish(s: Record) -> None:
    """A column with only two values keeps a spread of 1, as a category has."""
    s.edition[0] += 1
    s.next_edition[0] = 1.5 * s.rows_learned[0]
    for at in range(2 * s.column_room if s.standardise else 0):
        if s.per_unit[at, 0]:
            row, count = at // s.column_room * s.room + s.own_feature[at, 0], s.numbers[at, 0]
            s.centre[row, 0] = mean = s.x_sum[at, 0] / count
            if s.many_valued[at, 0] > 1e-9 * count:
                s.spread[row, 0] = math.sqrt(s.x_squares[at, 0] / count - mean * mean)
                s.inverse_spread[row, 0] = 1 / s.spread[row, 0]


@kernel
def z_score(s: Record, row: int) -> float:
    """The feature in this row of `s.x`, other than the constant, on the scale last published."""
    return (s.x[row, 0] - s.centre[row, 0]) * s.inverse_spread[row, 0]


@kernel
def z_length(s: Record) -> float:
    """The length of the vector of the context's z-scores."""
    squares = repeated(0.0)
    for k in range(0, width(s, CONTEXT), WIDTH):
        z = (load(s.x, k) - load(s.centre, k)) * load(s.inverse_spread, k)
        squares = add_product(squares, z, z)
    return math.sqrt(total(squares))
