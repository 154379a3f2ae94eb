import math
from typing import Annotated

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.elementary import exp, log
from polyarm.kernels.record import PER_ARM, Array, Record
from polyarm.policies.contract import Program, Setting
from polyarm.policies.lin_thompson import pick_by_draw
from polyarm.policies.models.algebra.flat import dot
from polyarm.policies.models.algebra.symmetric import quadratic
from polyarm.policies.models.linear import LinearPolicy, learn, take_in
from polyarm.policies.models.ridge import consult
from polyarm.policies.models.terms import count_terms
from polyarm.specs.rules import number

SUREST = 30.0  # log-odds, past which a chance would round to 1


class LogisticThompson(LinearPolicy):
    """Thompson sampling for clicks, whose log-odds are linear in the features.

    The belief about the weights is normal. Each reward moves it to the mean and variance of the
    true posterior, by assumed-density filtering with MacKay's (1992) approximation, so no row is
    kept. The prior is centred on the overall rate. α scales the spread of the draws.
    """

    alpha: Annotated[float, number(0, 1e12)] = 0.5

    unit_rewards = True

    def program(self, setting: Setting) -> Program:
        program = self.around(choose, {"alpha": self.alpha, "score": PER_ARM}, setting, doubts=True)
        return program._replace(update=update, samples=True)


@kernel
def choose(s: Record, turn: Record) -> None:
    call(s.estimate, s, turn)
    pick_by_draw(s, turn, s.alpha)
    for arm in range(s.arms):
        s.value[arm, 0] = _logistic(s.value[arm, 0] * _moderation(s.doubt[arm, 0] ** 2))


@kernel
def update(s: Record, turn: Record) -> None:
    if not turn.due[0]:
        return
    if take_in(s, turn, turn.reward[0]) and s.standardise:
        wins = s.reward_sum[0]
        s.prior_mean[0] = log((wins + 1) / (s.rows_learned[0] - wins + 1))
    mean, variance = _belief(s, turn, 0, s.phi) if s.shared else _belief(s, turn, turn.arm[0], s.x)
    # The slope and curvature, in the mean, of the reward's log-likelihood under this belief.
    kappa = _moderation(variance)
    chance = _logistic(kappa * mean)
    slope, curve = kappa * (turn.reward[0] - chance), kappa * kappa * chance * (1 - chance)
    # A normal observation with this target and weight moves the belief by as much.
    learn(s, turn, mean + slope / curve, curve / (1 - variance * curve))


@kernel
def _belief(s: Record, turn: Record, model: int, phi: Array) -> tuple[float, float]:
    """The mean and variance of the log-odds."""
    consult(s, turn, model)
    size = count_terms(s)
    variance = quadratic(s.inverse, model * s.triangle_room, phi, 0, size)
    return dot(s.weight, model * s.term_room, phi, 0, size), max(variance, 0.0)


@kernel
def _moderation(variance: float) -> float:
    """κ, for which the mean of σ(z) is close to σ(κ·mean)."""
    return 1 / math.sqrt(1 + variance * (math.pi / 8))


@kernel
def _logistic(log_odds: float) -> float:
    return 1 / (1 + exp(-min(max(log_odds, -SUREST), SUREST)))
