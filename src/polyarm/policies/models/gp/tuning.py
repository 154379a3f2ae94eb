"""Solves the Gaussian processes from their sums, and moves their prior towards the likeliest.

A variance is likeliest where its weights' squared size equals the degrees of freedom that they use
(MacKay, 1992). All models share the prior, so an arm with few rows borrows it from the others.
"""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Record
from polyarm.policies.models.algebra.flat import clear, copy
from polyarm.policies.models.algebra.roots import inverse_diagonal
from polyarm.policies.models.gp.process import (
    CURVED,
    KINDS,
    LINEAR,
    OFFSET,
    kind_of,
    kind_variance,
    noise_variance,
    offset,
    prior_variance,
)
from polyarm.policies.models.sums import copy_gram, factorise, solve_basis
from polyarm.policies.models.terms import count_terms

INERTIA = 3.0  # degrees of freedom that speak for leaving a kind's variance as it is
KINSHIP = 1.5  # and for a linear term's being like the others'
MOST_BOOST = 3.0  # as a logarithm
LEAST_BOOST = 0.3  # over the number of rows


@kernel
def solve(s: Record) -> None:
    s.misfit[0] = s.fitted_rows[0] = 0.0
    for model in range(s.models):
        s.model_misfit[model, 0] = 0.0
        if s.model_terms[model, 0]:
            _solve(s, model)


@kernel
def _solve(s: Record, model: int) -> None:
    size, at, first = s.model_terms[model, 0], model * s.triangle_room, model * s.term_room
    for term in range(size):
        s.penalty[term, 0] = 1 / prior_variance(s, s.source[first + term, 0])
    copy_gram(s, model, at, size)
    factorise(s, at, size)

    pull = s.prior_mean[0] * s.penalty[0, 0]
    copy(s.basis, 0, s.moment, first, size)
    s.basis[0, 0] += pull
    squares = s.model_squares[model, 0] + pull * s.prior_mean[0]
    s.model_misfit[model, 0] = max(squares - solve_basis(s, at, size), 1e-12 * squares)
    s.misfit[0] += s.model_misfit[model, 0]
    s.fitted_rows[0] += s.model_rows[model, 0]
    copy(s.weight, first, s.gain, 0, size)


@kernel
def tune(s: Record) -> None:
    """One step towards the likeliest prior. The models must then be solved again."""
    if not s.misfit[0]:
        return
    for kind in range(len(KINDS)):
        s.kind_size[kind, 0] = s.kind_freedom[kind, 0] = 0.0
    clear(s.term_size, 0, count_terms(s))
    clear(s.term_freedom, 0, count_terms(s))
    for model in range(s.models):
        before = s.kind_freedom[CURVED, 0]
        _weigh(s, model)
        s.curved_freedom[model, 0] = s.kind_freedom[CURVED, 0] - before
    for arm in range(s.arms if s.shared else 0):
        (mean, variance), prior = offset(s, arm), kind_variance(s, OFFSET)
        s.kind_size[OFFSET, 0] += mean * mean / (prior * noise_variance(s))
        s.kind_freedom[OFFSET, 0] += 1 - variance / prior

    typical = (s.kind_size[LINEAR, 0] + INERTIA) / (s.kind_freedom[LINEAR, 0] + INERTIA)
    for term in range(1, count_terms(s)):
        size = s.term_size[term, 0] * (1 + s.term_boost[term, 0]) / typical
        s.term_boost[term, 0] = (size + KINSHIP) / (s.term_freedom[term, 0] + KINSHIP) - 1
    least = math.log(LEAST_BOOST / max(s.fitted_rows[0], 1.0))
    for kind in range(len(KINDS)):
        step = math.log((s.kind_size[kind, 0] + INERTIA) / (s.kind_freedom[kind, 0] + INERTIA))
        s.kind_boost[kind, 0] = min(max(s.kind_boost[kind, 0] + step, least), MOST_BOOST)


@kernel
def _weigh(s: Record, model: int) -> None:
    size, first = s.model_terms[model, 0], model * s.term_room
    inverse_diagonal(s.gain, s.root, model * s.triangle_room, size)
    for term in range(size):
        source = s.source[first + term, 0]
        prior = prior_variance(s, source)
        weight = s.weight[first + term, 0] - (0.0 if term else s.prior_mean[0])
        used = max(1 - s.gain[term, 0] / prior, 0.0)
        squared = weight * weight / (prior * noise_variance(s))
        s.kind_size[kind_of(source), 0] += squared
        s.kind_freedom[kind_of(source), 0] += used
        if source > 0:
            s.term_size[source, 0] += squared
            s.term_freedom[source, 0] += used
