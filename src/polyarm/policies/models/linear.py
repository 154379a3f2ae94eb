"""What the linear policies share: a model of the reward. Each adds its way of choosing."""

import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.apart import with_steps_apart
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Lanes, Record
from polyarm.policies.contract import Policy, Program, Setting
from polyarm.policies.models.algebra.flat import clear, dot
from polyarm.policies.models.algebra.symmetric import add_quadratic_row, add_to_pair, quadratic
from polyarm.policies.models.algebra.triangles import triangle_room
from polyarm.policies.models.encoder import (
    ARM,
    encode_arm,
    encode_context,
    encoder,
    learn_row,
    width,
)
from polyarm.policies.models.ridge import add_row, change_prior, consult, fade, ridges, solve
from polyarm.policies.models.terms import count_terms, fill_products, terms
from polyarm.policies.selection import on_offer
from polyarm.specs.rules import FLAG, number


class LinearPolicy(Policy, name=None):
    """A policy that fits a ridge regression for each arm, or one for all if they have features.

    Args:
        ridge: The penalty on the weight of each feature, the constant included.
        discount: Each reward multiplies the weight of all earlier ones by this, so that it
            remembers about 1/(1 − discount) rewards.
        standardise: Numbers are z-scores, and rewards are measured from their mean in standard
            deviations, so that no scale or offset matters. False takes both as they are.
    """

    _: KW_ONLY
    ridge: Annotated[float, number(1e-6, 1e12)] = 1.0
    discount: Annotated[float, number(above=0, high=1)] = 1.0
    standardise: Annotated[bool, FLAG] = True

    needs_context = True

    def around(self, choose: Kernel, own: Fields, setting: Setting, doubts: bool) -> Program:
        """The program of a way of choosing, which begins by calling `s.estimate`."""
        setting.require_context(self)
        encoding = with_steps_apart(encoder(setting, self.standardise), learn_row=learn_row)
        fields = {**encoding, **terms(setting)}
        room, size, shared = fields["room"], fields["linear_room"], bool(setting.arm_columns)
        fields |= {
            **ridges(shared, setting.arms, size, self.ridge, self.discount),
            **dict.fromkeys(["value", "doubt", "count"], PER_ARM),
            **dict.fromkeys(["first_reward", "reward_sum", "reward_squares"], PER_LANE),
            "doubts": doubts,
            "novel": PER_LANE,  # values in the context that have no feature yet
            "fitted_edition": Lanes("int64"),
            # The shared model in this context, as one of the arms' features alone.
            **dict.fromkeys(["arm_weight", "arm_row"], Lanes(rows=room)),
            "arm_inverse": Lanes(rows=shared * triangle_room(room)),
        }
        work = 300 + size**2 / 2 + setting.arms * (20 + room**2 / 20)
        steps = with_steps_apart(fields, solve=solve, estimate=estimate, learn_reward=learn_reward)
        return Program({**steps, **own}, choose, update, reads="features", one_lane=True, work=work)


@kernel
def reward_scale(s: Record) -> float:
    """The standard deviation of the rewards so far."""
    if not s.standardise:
        return 1.0
    count = max(s.rows_learned[0], 1.0)
    return math.sqrt(max(s.reward_squares[0] / count - (s.reward_sum[0] / count) ** 2, 0.0))


@kernel
def estimate(s: Record, turn: Record) -> None:
    """Write each offered arm's prediction to `value` and, if asked, √(φᵀA⁻¹φ) to `doubt`."""
    s.novel[0] = encode_context(s, turn)
    if s.shared:
        _estimate_by_features(s, turn)
        return
    size = count_terms(s)
    for arm in range(s.arms):
        if on_offer(turn, arm, 0):
            consult(s, turn, arm)
            s.value[arm, 0] = s.first_reward[0] + dot(s.weight, arm * s.term_room, s.x, 0, size)
            if s.doubts:
                s.doubt[arm, 0] = own_doubt(s, arm)


@kernel
def own_doubt(s: Record, arm: int) -> float:
    """The doubt of an arm that has a model of its own, after `estimate`."""
    known = quadratic(s.inverse, arm * s.triangle_room, s.x, 0, count_terms(s))
    return math.sqrt(max(known + s.novel[0] / s.ridge, 0.0))


@kernel
def _estimate_by_features(s: Record, turn: Record) -> None:
    consult(s, turn, 0)
    _fix_context(s)
    size, per_ridge = width(s, ARM), 1 / s.ridge
    for arm in range(s.arms):
        if on_offer(turn, arm, 0):
            variance = (s.novel[0] + encode_arm(s, turn, arm)) * per_ridge
            s.value[arm, 0] = s.first_reward[0] + dot(s.arm_weight, 0, s.x, s.room, size)
            if s.doubts:
                variance += quadratic(s.arm_inverse, 0, s.x, s.room, size)
                s.doubt[arm, 0] = math.sqrt(max(variance, 0.0))


@kernel
def _fix_context(s: Record) -> None:
    """Sum the context out of the shared model once, so that an arm costs only its own features."""
    size, arm_size = count_terms(s), width(s, ARM)
    clear(s.arm_weight, 0, arm_size)
    for term in range(size):
        s.phi[term, 0] = s.x[s.left[term, 0], 0]
        s.arm_weight[s.right[term, 0], 0] += s.weight[term, 0] * s.phi[term, 0]
    if not s.doubts:
        return
    clear(s.arm_inverse, 0, triangle_room(arm_size))
    for feature in range(arm_size):
        clear(s.gain, 0, size)
        clear(s.arm_row, 0, arm_size)
        for term in range(size):
            if s.right[term, 0] == feature and s.phi[term, 0]:
                add_quadratic_row(s.gain, s.inverse, term, s.phi[term, 0])
        for term in range(size):
            s.arm_row[s.right[term, 0], 0] += s.gain[term, 0] * s.phi[term, 0]
        for other in range(arm_size):
            add_to_pair(s.arm_inverse, feature, other, s.arm_row[other, 0] / 2)


@kernel
def take_in(s: Record, turn: Record, reward: float) -> bool:
    """Encode the row, fade the past and count the reward. Says whether the prior has changed."""
    call(s.learn_row, s, turn)
    s.count[turn.arm[0], 0] += 1
    s.reward_sum[0] += reward
    s.reward_squares[0] += reward * reward
    if s.discount < 1:
        fade(s)
    changed = s.fitted_edition[0] != s.edition[0]
    if s.shared:
        changed |= fill_products(s)
    if changed:
        s.fitted_edition[0] = s.edition[0]
        change_prior(s)
    return changed


@kernel
def learn(s: Record, turn: Record, target: float, w: float) -> None:
    if s.shared:
        add_row(s, turn, 0, s.phi, target, w)
    else:
        add_row(s, turn, turn.arm[0] + 0, s.x, target, w)


@kernel
def update(s: Record, turn: Record) -> None:
    if turn.due[0]:
        call(s.learn_reward, s, turn)


@kernel
def learn_reward(s: Record, turn: Record) -> None:
    if s.standardise and not s.rows_learned[0]:
        s.first_reward[0] = turn.reward[0]
    reward = turn.reward[0] - s.first_reward[0]
    if take_in(s, turn, reward) and s.standardise:
        s.prior_mean[0] = s.reward_sum[0] / s.rows_learned[0]
    learn(s, turn, reward, 1.0)
