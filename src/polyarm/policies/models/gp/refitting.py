"""Fits the Gaussian processes afresh, each time the rows have grown or faded by a share.

While the memory holds every row that matters, it also takes new scales and landmarks. After that
those stay, and it only tunes the prior to the sums, which go on growing.
"""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.random import GOLDEN, fork, uniform
from polyarm.kernels.record import Record
from polyarm.policies.contract import GONE
from polyarm.policies.models.algebra.flat import clear
from polyarm.policies.models.encoder import feature_rows
from polyarm.policies.models.gp.geometry import SAMPLE, count_sides, list_axes, survey
from polyarm.policies.models.gp.landmarks import (
    LEAST_NOVELTY,
    add_landmark,
    compare,
    coordinate_at,
    fill_curved,
    weigh_coordinates,
)
from polyarm.policies.models.gp.memory import MOST_ROWS, recall, slot_of
from polyarm.policies.models.gp.process import (
    add_terms,
    fill_basis,
    fill_pulls,
    landmarks_wanted,
    model_of,
    noise_variance,
    offset,
    prepare,
)
from polyarm.policies.models.gp.rivalry import measure_rivalry
from polyarm.policies.models.gp.tuning import solve, tune
from polyarm.policies.models.sums import LEAST_WEIGHT, add_to_sums, fade_sums

GROWTH = 0.4  # of the rows, from one fresh fit to the next
LONGEST_WAIT = 2048  # in rows, once the memory is full
FADE = 0.3  # and the most, as a logarithm, that the past is discounted by between them
FAINTEST = 4.0  # a row discounted by this logarithm no longer matters
CHOSEN_SHARE = 0.8  # of the landmarks; the rest are for surprises before the next fit
CALM = 0.1  # the claim to be a landmark of a row that was no surprise


@kernel
def refit(s: Record, turn: Record) -> None:
    seen, rate = s.rows_kept[0], -math.log(s.row_discount)
    mattering = min(seen, math.ceil(FAINTEST / max(rate, 1e-12)))
    rows, afresh = min(mattering, MOST_ROWS), mattering <= MOST_ROWS
    tune(s)
    _fade(s, math.exp(-rate * (seen - s.last_fit[0])))
    wait = min(GROWTH * seen, FADE / max(rate, 1e-12))
    if seen >= MOST_ROWS:
        wait = min(wait, LONGEST_WAIT)
    elif seen + 1.5 * wait > MOST_ROWS:
        wait = MOST_ROWS - seen  # the last landmarks are chosen from a full memory
    s.last_fit[0], s.next_fit[0] = seen, seen + max(int(wait), 1)

    for model in range(s.models if afresh and s.misfit[0] else 0):
        _add_slopes(s, model)
    survey(s, rows if afresh else SAMPLE, afresh)
    if afresh:
        _choose_landmarks(s, rows)
        _replay(s, rows)
    solve(s)
    if not s.shared:
        measure_rivalry(s, rows)


@kernel
def _fade(s: Record, kept: float) -> None:
    """Discount the sums, and centre the prior on the mean reward, a safe optimism."""
    rows = total = 0.0
    for arm in range(s.arms):
        factor = kept if s.arm_rows[arm, 0] > LEAST_WEIGHT else 0.0
        s.arm_rows[arm, 0] *= factor
        s.arm_total[arm, 0] *= factor
        s.arm_residual[arm, 0] *= factor
        rows, total = rows + s.arm_rows[arm, 0], total + s.arm_total[arm, 0]
    s.prior_mean[0] = total / rows
    for model in range(s.models if kept < 1 else 0):
        fade_sums(s, model, s.model_terms[model, 0], kept)


@kernel
def _add_slopes(s: Record, model: int) -> None:
    """Add the model's squared slope along each axis, at each of its landmarks, to `relevance`."""
    first, count, per_noise = model * s.term_room, s.landmarks[model, 0], 1 / noise_variance(s)
    fill_pulls(s, model)
    clear(s.x, 0, 2 * s.room)  # the slopes of the linear part
    for term in range(s.model_terms[model, 0]):
        source, weight = s.source[first + term, 0], s.weight[first + term, 0]
        if source > 0 and s.shared:
            own, arms = s.left[source, 0], s.room + s.right[source, 0]
            s.relevance[own, 0] += count * weight * weight * per_noise
            s.relevance[arms, 0] += count * weight * weight * per_noise
        elif source > 0:
            s.x[source, 0] = weight
    for landmark in range(count):
        for side in range(count_sides(s)):
            for row in feature_rows(s, side):
                s.place[row, 0] = s.landmark[coordinate_at(s, model, landmark, row), 0]
            list_axes(s, side)
        compare(s, model)
        steepness = 0.0
        for other in range(count):
            s.likeness[other, 0] *= s.pull[other, 0] / s.distance[other, 0]
            steepness += s.likeness[other, 0]
        for side in range(count_sides(s)):
            for row in feature_rows(s, side):
                slope = weigh_coordinates(s, model, row) - steepness * s.place[row, 0]
                slope *= s.stretch[row, 0] or s.new_stretch[0]
                s.relevance[row, 0] += (slope + s.x[row, 0]) ** 2 * per_noise


@kernel
def _choose_landmarks(s: Record, rows: int) -> None:
    """Draw rows in proportion to how much they surprised, in bands of falling priority."""
    for model in range(s.models):
        fade_sums(s, model, s.model_terms[model, 0], 0.0)
        s.landmarks[model, 0] = s.model_terms[model, 0] = s.model_linear_terms[model, 0] = 0
    high, low = math.inf, 1024.0
    while high:
        for age in range(rows):
            slot = slot_of(s, age)
            priority = (CALM + s.kept_surprise[slot, 0] ** 2) / uniform(fork(GOLDEN, slot))
            if not low <= priority < high or not (s.shared or s.kept_arm[slot, 0] != GONE):
                continue
            model = model_of(s, s.kept_arm[slot, 0])
            if s.landmarks[model, 0] < CHOSEN_SHARE * landmarks_wanted(s, model):
                recall(s, slot)
                prepare(s)
                novelty = fill_curved(s, model)
                if novelty > LEAST_NOVELTY:
                    add_landmark(s, model, novelty)
        high, low = low, low / 2 if low > CALM else 0.0


@kernel
def _replay(s: Record, rows: int) -> None:
    w = 1.0
    for age in range(rows):
        slot = slot_of(s, age)
        arm = s.kept_arm[slot, 0]
        if s.shared or arm != GONE:
            model, own = model_of(s, arm), 0.0 if arm == GONE else offset(s, arm)[0]
            recall(s, slot)
            prepare(s)
            fill_curved(s, model)
            add_terms(s, model)
            fill_basis(s, model)
            add_to_sums(s, model, s.basis, s.model_terms[model, 0], s.kept_reward[slot, 0] - own, w)
        w *= s.row_discount
