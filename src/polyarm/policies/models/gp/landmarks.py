"""Curved terms: a row's likeness to some past rows, made independent (Nyström's method).

With K the landmarks' likeness to each other and k a row's to them, its terms are K^(−½)k. A new
landmark adds a term and leaves the others as they were.
"""

import math

from polyarm.kernels.apart import never_inline
from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp
from polyarm.kernels.record import Fields, Lanes, Record
from polyarm.kernels.vectors import (
    WIDTH,
    Vector,
    add_product,
    load,
    repeated,
    store,
    total,
    whole_vectors,
)
from polyarm.policies.models.algebra.flat import copy, trim
from polyarm.policies.models.algebra.roots import extend
from polyarm.policies.models.algebra.triangles import apply, triangle_room
from polyarm.policies.models.encoder import feature_rows
from polyarm.policies.models.gp.geometry import TOGETHER, count_sides

ROUNDING = 0.3  # of the likeness's peak; less is sharper
LEAST_NOVELTY = 1e-3


def landmarks(models: Lanes, sides: int, room: int, most: int) -> Fields:
    """Their fields, for `most` in each model. Eight landmarks lie side by side on each axis."""
    return {
        "most_landmarks": most,
        "landmark_room": triangle_room(most),
        "landmarks": models._replace(dtype="int64"),
        "landmark": models._replace(each=(most // WIDTH, sides, room, WIDTH)),
        "landmark_square": models._replace(each=most),
        "landmark_root": models._replace(each=triangle_room(most)),
        **dict.fromkeys(["distance", "likeness", "curved", "pull"], Lanes(rows=most)),
    }


@kernel
def coordinate_at(s: Record, model: int, landmark: int, axis: int) -> int:
    """Where a landmark has its coordinate on an axis, which is a row of `s.x`."""
    eight = model * s.most_landmarks + (landmark & -WIDTH)
    return eight * count_sides(s) * s.room + axis * WIDTH + (landmark & (WIDTH - 1))


@kernel
def weigh_coordinates(s: Record, model: int, axis: int) -> float:
    """The sum of the landmarks' coordinates on an axis, each times its `s.likeness`."""
    sums = repeated(0.0)
    for k in range(0, s.landmarks[model, 0], WIDTH):
        coordinates = load(s.landmark, coordinate_at(s, model, k, axis))
        sums = add_product(sums, load(s.likeness, k), coordinates)
    return total(sums)


@kernel
def start_distances(s: Record, model: int) -> None:
    copy(s.distance, 0, s.landmark_square, model * s.most_landmarks, s.landmarks[model, 0])


@kernel
def add_distances(s: Record, model: int, side: int) -> None:
    """Add a side's |u|² − 2u·z to `s.distance`, where u is the row and z each landmark."""
    first = side * s.room
    for k in range(0, s.landmarks[model, 0], WIDTH):
        eight = coordinate_at(s, model, k, 0)
        a = b = c = d = repeated(0.0)
        for at in range(first, first + s.axes[side, 0], TOGETHER):
            a, b = _add_axis(s, a, eight, at), _add_axis(s, b, eight, at + 1)
            c, d = _add_axis(s, c, eight, at + 2), _add_axis(s, d, eight, at + 3)
        squares = load(s.distance, k) + repeated(s.place_square[side, 0])
        store(s.distance, k, add_product(squares, repeated(-2.0), (a + b) + (c + d)))


@kernel
def _add_axis(s: Record, sums: Vector, eight: int, at: int) -> Vector:
    coordinates = load(s.landmark, eight + WIDTH * s.axis[at, 0])
    return add_product(sums, repeated(s.axis_place[at, 0]), coordinates)


@kernel
def liken(s: Record, count: int) -> None:
    """Take the distances' roots, and write the likeness exp(√c − √(c + d²)) to each landmark."""
    for at in range(whole_vectors(count)):
        s.distance[at, 0] = math.sqrt(ROUNDING + max(s.distance[at, 0], 0.0))
        s.likeness[at, 0] = exp(math.sqrt(ROUNDING) - s.distance[at, 0])
    trim(s.likeness, count)


@kernel
def compare(s: Record, model: int) -> None:
    """Write the likeness of the row last located to a model's landmarks."""
    never_inline()
    start_distances(s, model)
    for side in range(count_sides(s)):
        add_distances(s, model, side)
    liken(s, s.landmarks[model, 0])


@kernel
def fill_curved(s: Record, model: int) -> float:
    """Write the row's terms to `s.curved`, and give its novelty: the share that they miss."""
    never_inline()
    compare(s, model)
    at, count = model * s.landmark_room, s.landmarks[model, 0]
    return max(1 - apply(s.curved, s.landmark_root, at, s.likeness, count), 0.0)


@kernel
def add_landmark(s: Record, model: int, novelty: float) -> None:
    """Make a landmark of the row just given to `fill_curved`, and give that row the new term."""
    count, square = s.landmarks[model, 0], 0.0
    for side in range(count_sides(s)):
        square += s.place_square[side, 0]
        for axis in feature_rows(s, side):
            s.landmark[coordinate_at(s, model, count, axis), 0] = s.place[axis, 0]
    s.landmark_square[model * s.most_landmarks + count, 0] = square
    extend(s.landmark_root, model * s.landmark_room, count, s.curved, novelty, s.pull)
    s.curved[count, 0] = math.sqrt(novelty)
    s.landmarks[model, 0] += 1
