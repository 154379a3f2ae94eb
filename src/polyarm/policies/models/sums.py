"""All that a regression needs of its rows: Σw, Σwφφᵀ, Σwyφ and Σwy², for each of some models."""

import math

from polyarm.errors import LimitError
from polyarm.kernels.apart import never_inline
from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Array, Fields, Lanes, Record
from polyarm.kernels.vectors import whole_vectors
from polyarm.policies.models.algebra.flat import add_multiple, clear, copy, rescale
from polyarm.policies.models.algebra.roots import extend
from polyarm.policies.models.algebra.symmetric import add_squares
from polyarm.policies.models.algebra.triangles import (
    PANEL,
    apply,
    apply_transposed,
    entry,
    read_row,
    row_start,
    triangle_room,
    write_row,
)

MOST_BYTES = 2**31
LEAST_PIVOT = 1e-14  # of its diagonal; anything less is rounding
LEAST_WEIGHT = 1e-100  # sums that fade below this are dropped, which spares slow denormals


def sums(models: Lanes, terms: int) -> Fields:
    """Their fields, with room for so many terms. The model adds a field of triangles, `root`."""
    return {
        "term_room": terms,
        "triangle_room": triangle_room(terms),
        **dict.fromkeys(["model_rows", "model_squares"], models),
        "gram": models._replace(each=triangle_room(terms)),
        "moment": models._replace(each=terms),
        # The latest rows, as a panel. They go into `gram` together.
        "queued": models._replace(dtype="int64"),
        "queue": models._replace(each=PANEL * terms),
        **dict.fromkeys(["basis", "whitened", "gain", "penalty"], Lanes(rows=terms)),
    }


def check_memory(arms: int, floats: int) -> None:
    """Refuse more models of so many floats than there is room for."""
    if (needed := 8 * floats * arms) > MOST_BYTES:
        raise LimitError(
            f"{arms:,} arms with a model each need {needed / 2**30:,.1f} GB, and the limit is "
            f"{MOST_BYTES >> 30} GB. Give the arms features, so that they share one model."
        )


@kernel
def add_to_sums(s: Record, model: int, phi: Array, size: int, target: float, w: float) -> None:
    s.model_rows[model, 0] += w
    s.model_squares[model, 0] += w * target * target
    add_multiple(s.moment, model * s.term_room, w * target, phi, 0, size)
    place = PANEL * model * s.term_room + row_start(s.queued[model, 0])
    write_row(s.queue, place, math.sqrt(w), phi, size)
    s.queued[model, 0] += 1
    if s.queued[model, 0] == PANEL:
        _empty_queue(s, model, size)


@kernel
def _empty_queue(s: Record, model: int, size: int) -> None:
    if s.queued[model, 0]:
        first = PANEL * model * s.term_room
        add_squares(s.gram, model * s.triangle_room, s.queue, first, size)
        clear(s.queue, first, PANEL * whole_vectors(size))
        s.queued[model, 0] = 0


@kernel
def fade_sums(s: Record, model: int, size: int, kept: float) -> None:
    never_inline()
    kept = kept if s.model_rows[model, 0] > LEAST_WEIGHT else 0.0
    s.model_rows[model, 0] *= kept
    s.model_squares[model, 0] *= kept
    rescale(s.moment, model * s.term_room, size, kept)
    rescale(s.gram, model * s.triangle_room, triangle_room(size), kept)
    rescale(s.queue, PANEL * model * s.term_room, PANEL * whole_vectors(size), math.sqrt(kept))


@kernel
def copy_gram(s: Record, model: int, at: int, size: int) -> None:
    """Write Σwφφᵀ to the triangle at `at` in `s.root`."""
    _empty_queue(s, model, size)
    copy(s.root, at, s.gram, model * s.triangle_room, triangle_room(size))


@kernel
def factorise(s: Record, at: int, size: int) -> None:
    """Replace that triangle, with `s.penalty` added to its diagonal, by its inverse root."""
    for term in range(size):
        read_row(s.basis, s.root, at + row_start(term), term)
        diagonal = s.root[at + entry(term, term), 0]
        pivot = max(diagonal - apply(s.whitened, s.root, at, s.basis, term), LEAST_PIVOT * diagonal)
        extend(s.root, at, term, s.whitened, pivot + s.penalty[term, 0], s.gain)


@kernel
def solve_basis(s: Record, at: int, size: int) -> float:
    """With b in `s.basis`, write A⁻¹b to `s.gain`, and give bᵀA⁻¹b."""
    explained = apply(s.whitened, s.root, at, s.basis, size)
    apply_transposed(s.gain, s.root, at, s.whitened, size)
    return explained
