"""How the Gaussian processes learn from one reward."""

import math

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.record import Record
from polyarm.policies.models.algebra.flat import dot
from polyarm.policies.models.encoder import learn_row
from polyarm.policies.models.gp.landmarks import (
    LEAST_NOVELTY,
    add_landmark,
    fill_curved,
)
from polyarm.policies.models.gp.memory import keep_row
from polyarm.policies.models.gp.process import (
    add_terms,
    correct,
    fill_basis,
    landmarks_wanted,
    model_of,
    noise_variance,
    offset,
    predict,
    prepare,
)
from polyarm.policies.models.gp.refitting import CHOSEN_SHARE
from polyarm.policies.models.sums import add_to_sums

SURPRISING = 1.5  # standard deviations of the noise


@kernel
def learn(s: Record, turn: Record) -> None:
    """Learn from the reward that `update` was given, and note what was `predicted` for it."""
    if not s.rows_kept[0]:
        s.reward_origin[0] = turn.reward[0]
    arm, reward = turn.arm[0], turn.reward[0] - s.reward_origin[0]
    model, own = model_of(s, arm), offset(s, arm)[0]
    learn_row(s, turn)
    prepare(s)
    novelty, count = fill_curved(s, model), s.landmarks[model, 0]
    wanted = landmarks_wanted(s, model)
    if novelty > LEAST_NOVELTY and count < wanted:
        surprising = (reward - own - _mean(s, model)) ** 2 > SURPRISING**2 * noise_variance(s)
        if surprising or count < CHOSEN_SHARE * wanted:
            add_landmark(s, model, novelty)
    add_terms(s, model)
    mean, variance = predict(s, model)
    error = reward - own - mean
    s.predicted[0] = own + mean
    correct(s, model, error, variance)
    add_to_sums(s, model, s.basis, s.model_terms[model, 0], reward - own, 1.0)
    s.arm_rows[arm, 0] += 1
    s.arm_total[arm, 0] += reward
    s.arm_residual[arm, 0] += own + error / (1 + variance)
    keep_row(s, turn, reward, abs(error) / math.sqrt(noise_variance(s)) if s.misfit[0] else 0.0)
    if s.rows_kept[0] >= s.next_fit[0]:
        call(s.refit, s, turn)


@kernel
def _mean(s: Record, model: int) -> float:
    fill_basis(s, model)
    return dot(s.weight, model * s.term_room, s.basis, 0, s.model_terms[model, 0])
