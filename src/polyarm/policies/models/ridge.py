"""Ridge regressions, one for each arm or one for all: weights A⁻¹b, with A = prior + Σwφφᵀ.

The sums are the truth. The weights and A⁻¹ follow each reward (Sherman and Morrison), and are
solved afresh when the prior changes, when the sums fade, or after a run of rewards that no choice
looked at. So rounding never builds up, and learning in bulk only adds to the sums.
"""

import math

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.record import PER_LANE, Array, Fields, Lanes, Record
from polyarm.policies.models.algebra.flat import (
    add_multiple,
    clear,
    copy,
    dot,
    rescale,
    square_each,
)
from polyarm.policies.models.algebra.symmetric import (
    add_squares,
    multiply,
    quadratic,
    subtract_square,
)
from polyarm.policies.models.algebra.triangles import PANEL, entry, row_start, triangle_room
from polyarm.policies.models.sums import (
    add_to_sums,
    check_memory,
    copy_gram,
    factorise,
    fade_sums,
    solve_basis,
    sums,
)
from polyarm.policies.models.terms import count_terms, prior

FADE_AT = 0.95  # discounts are saved up until they come to this


def ridges(shared: bool, arms: int, terms: int, ridge: float, discount: float) -> Fields:
    """The fields of one model that is `shared`, or else of one for each arm."""
    count, models = (1, Lanes(rows=1)) if shared else (arms, Lanes(rows="arms"))
    check_memory(count, 2 * triangle_room(terms))
    return {
        **sums(models, terms),
        "models": count,
        "ridge": ridge,
        "discount": discount,
        "faded": PER_LANE,  # 1 − the discount saved up
        "prior_mean": PER_LANE,  # of every prediction
        "prior_terms": Lanes("int64"),  # those that `prior` covers; 0 if it is stale
        "prior_column": Lanes(rows=terms),  # its first
        **dict.fromkeys(["prior", "root"], Lanes(rows=triangle_room(terms))),
        "solving": Lanes("int64"),  # the model that `solve` works on
        "solved": models._replace(dtype="int64"),  # the terms that A⁻¹ covers; 0 if it is stale
        "unread": models._replace(dtype="int64"),  # rewards since it was last asked
        "inverse": models._replace(each=triangle_room(terms)),
        "weight": models._replace(each=terms),
        # √(φᵀA⁻¹φ) is at most the first plus the second times the length of a row's z-scores.
        **dict.fromkeys(["central_doubt", "doubt_slope"], models),
    }


@kernel
def change_prior(s: Record) -> None:
    s.prior_terms[0] = 0
    for model in range(s.models):
        s.solved[model, 0] = 0


@kernel
def consult(s: Record, turn: Record, model: int) -> None:
    """Bring a model's `weight` and `inverse` up to date, before reading them."""
    s.unread[model, 0] = 0
    _keep_up(s, turn, model)


@kernel
def _keep_up(s: Record, turn: Record, model: int) -> None:
    if s.solved[model, 0] < count_terms(s):
        s.solving[0] = model
        call(s.solve, s, turn)


@kernel
def solve(s: Record, turn: Record) -> None:
    """A step that is compiled apart, and is in `s.solve`."""
    model, size = s.solving[0], count_terms(s)
    if s.solved[model, 0]:  # new features have no data yet, and no tie to the others
        for term in range(s.solved[model, 0], size):
            s.inverse[model * s.triangle_room + entry(term, term), 0] = 1 / s.ridge
        s.doubt_slope[model, 0] = math.sqrt(1 / s.ridge)
    else:
        _solve_afresh(s, model, size)
        if not s.shared:
            _bound_doubt(s, model, size)
    s.solved[model, 0] = size


@kernel
def _solve_afresh(s: Record, model: int, size: int) -> None:
    at, first = model * s.triangle_room, model * s.term_room
    for i in range(s.prior_terms[0], size):
        s.prior_column[i, 0] = prior(s, i, 0)
        for j in range(i + 1):
            s.prior[entry(i, j), 0] = prior(s, i, j)
    s.prior_terms[0] = size
    copy_gram(s, model, 0, size)
    add_multiple(s.root, 0, 1.0, s.prior, 0, triangle_room(size))
    factorise(s, 0, size)

    copy(s.basis, 0, s.moment, first, size)
    add_multiple(s.basis, 0, s.prior_mean[0], s.prior_column, 0, size)
    solve_basis(s, 0, size)
    copy(s.weight, first, s.gain, 0, size)
    clear(s.inverse, at, triangle_room(size))
    for row in range(0, size, PANEL):
        add_squares(s.inverse, at, s.root, row_start(row), row + 1)


@kernel
def _bound_doubt(s: Record, model: int, size: int) -> None:
    """Set `central_doubt` and `doubt_slope`. More rows only lower the doubt, so they stay true.

    In z-scores, no eigenvalue of A⁻¹ is further from their mean than the root of their sum of
    squared deviations, which the entries give.
    """
    at, features, trace = model * s.triangle_room, max(size - 1, 1), 0.0
    copy(s.basis, 0, s.centre, 0, size)
    s.basis[0, 0] = 1.0
    s.central_doubt[model, 0] = math.sqrt(max(quadratic(s.inverse, at, s.basis, 0, size), 0.0))
    square_each(s.basis, s.spread, 0, size)
    square_each(s.root, s.inverse, at, triangle_room(size))
    for term in range(size):
        trace += s.basis[term, 0] * s.inverse[at + entry(term, term), 0]
    deviations = max(quadratic(s.root, 0, s.basis, 0, size) - trace * trace / features, 0.0)
    s.doubt_slope[model, 0] = math.sqrt(min(trace / features + math.sqrt(deviations), 1 / s.ridge))


@kernel
def add_row(s: Record, turn: Record, model: int, phi: Array, target: float, w: float) -> None:
    """Learn that the terms `phi` gave `target`, in a row that weighs `w`."""
    size, at, first = count_terms(s), model * s.triangle_room, model * s.term_room
    s.unread[model, 0] += 1
    if s.unread[model, 0] > size:
        s.solved[model, 0] = 0
    if s.solved[model, 0]:
        _keep_up(s, turn, model)
        multiply(s.gain, s.inverse, at, phi, size)
        root = math.sqrt(w / (1 + w * max(dot(s.gain, 0, phi, 0, size), 0.0)))
        error = target - dot(s.weight, first, phi, 0, size)
        rescale(s.gain, 0, size, root)
        add_multiple(s.weight, first, error * root, s.gain, 0, size)
        subtract_square(s.inverse, at, s.gain, size)
    add_to_sums(s, model, phi, size, target, w)


@kernel
def fade(s: Record) -> None:
    """Discount every model's sums, but not the prior: an idle arm goes back to knowing nothing."""
    kept = (1 - s.faded[0]) * s.discount
    s.faded[0] = 1 - kept
    if kept <= FADE_AT:
        s.faded[0] = 0.0
        for model in range(s.models):
            fade_sums(s, model, count_terms(s), kept)
            s.solved[model, 0] = 0
