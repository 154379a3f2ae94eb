"""What the Gaussian processes expect of each arm on offer, and how sure they are."""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Record
from polyarm.policies.models.algebra.flat import clear, copy, dot
from polyarm.policies.models.encoder import ARM, CONTEXT, encode_arm, encode_context, width
from polyarm.policies.models.gp.geometry import locate
from polyarm.policies.models.gp.landmarks import add_distances, fill_curved, liken, start_distances
from polyarm.policies.models.gp.process import (
    CURVED,
    fill_pulls,
    kind_variance,
    model_noise,
    model_of,
    noise_variance,
    offset,
    predict,
)
from polyarm.policies.models.terms import fill_products
from polyarm.policies.selection import on_offer

SHORTLIST = 8  # arms that share a model, whose doubt is worked out in full


@kernel
def forecast(s: Record, turn: Record) -> None:
    """Write each offered arm's mean to `value`, and that mean's standard deviation to `doubt`."""
    encode_context(s, turn)
    locate(s, CONTEXT)
    if s.shared:
        _screen(s, turn)
    for place in range(min(s.arms, SHORTLIST) if s.shared else s.arms):
        arm = _next_on_shortlist(s, turn, place % 2) if s.shared else place
        if arm < 0 or not on_offer(turn, arm, 0):
            continue
        if s.shared:
            encode_arm(s, turn, arm)
            locate(s, ARM)
            fill_products(s)
        model = model_of(s, arm)
        novelty = fill_curved(s, model)
        mean, variance = predict(s, model)
        # No reward can lessen the doubt that landmarks miss, so it must fade by itself.
        share = (s.landmarks[model, 0] + 1) / (s.model_rows[model, 0] + 1)
        _note(s, arm, mean, variance + kind_variance(s, CURVED) * novelty * min(share, 1.0))
    for arm in range(s.arms):
        offered = on_offer(turn, arm, 0)
        s.value[arm, 0] = s.reward_origin[0] + (s.value[arm, 0] if offered else s.prior_mean[0])
        noise = model_noise(s, model_of(s, arm))
        s.doubt[arm, 0] = math.sqrt(noise * s.doubt[arm, 0]) if offered else 0.0


@kernel
def _note(s: Record, arm: int, mean: float, variance: float) -> None:
    own, own_variance = offset(s, arm)
    s.value[arm, 0], s.doubt[arm, 0] = mean + own, variance + own_variance


@kernel
def _screen(s: Record, turn: Record) -> None:
    """Every arm's mean. The context is summed out first, so an arm costs only its own features."""
    count, size = s.landmarks[0, 0], width(s, ARM)
    clear(s.arm_weight, 0, size)
    for term in range(s.model_terms[0, 0]):
        source = s.source[term, 0]
        if source >= 0:
            s.arm_weight[s.right[source, 0], 0] += s.weight[term, 0] * s.x[s.left[source, 0], 0]
    fill_pulls(s, 0)
    start_distances(s, 0)
    add_distances(s, 0, CONTEXT)
    copy(s.context_distance, 0, s.distance, 0, count)
    for arm in range(s.arms):
        s.screened[arm, 0] = on_offer(turn, arm, 0)
        if s.screened[arm, 0]:
            encode_arm(s, turn, arm)
            locate(s, ARM)
            copy(s.distance, 0, s.context_distance, 0, count)
            add_distances(s, 0, ARM)
            liken(s, count)
            linear = dot(s.arm_weight, 0, s.x, s.room, size)
            _note(s, arm, linear + dot(s.pull, 0, s.likeness, 0, count), 0.0)


@kernel
def _next_on_shortlist(s: Record, turn: Record, for_novelty: int) -> int:
    """The best arm left, by its mean or else with a bonus for being little tried, or −1."""
    best, top, noise = -1, -math.inf, for_novelty * noise_variance(s)
    for arm in range(s.arms):
        if s.screened[arm, 0]:
            hope = s.value[arm, 0] + math.sqrt(noise / (1 + s.arm_rows[arm, 0]))
            if hope > top:
                best, top = arm, hope
    if best >= 0:
        s.screened[best, 0] = 0
    return best
