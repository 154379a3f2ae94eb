import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import student_t
from polyarm.kernels.random import fork, key_for
from polyarm.kernels.record import PER_ARM, Record
from polyarm.policies.beliefs import STUDENT, believe, integrate
from polyarm.policies.contract import SAMPLE, Policy, Program, Setting
from polyarm.policies.moments import MOMENTS, update_moments
from polyarm.policies.selection import pick_best, pick_untried, tries

PRIOR_WEIGHT = 2.0


class GaussianThompson(Policy):
    """Thompson sampling for rewards of unknown mean and variance. Untried arms go first.

    An arm with n rewards, mean m and summed squared deviations SS draws
    m + T·√((SS + 2V)/(n(n + 1))), with T from Student's t on n + 1 degrees of freedom. That is the
    posterior under a flat prior on the mean and a prior on the variance worth two rewards, centred
    on V, the variance of all rewards so far. So scale and offset do not matter, and an arm whose
    first rewards agree is not written off. It assumes bell-shaped rewards: it explores too little
    where rewards are rare, and `thompson` suits clicks better.
    """

    gives_scores = True

    def program(self, setting: Setting) -> Program:
        fields = {**MOMENTS, "score": PER_ARM}
        return Program(fields, choose, update_moments, samples=True, work=9 * setting.arms)


@kernel
def choose(s: Record, turn: Record) -> None:
    if pick_untried(s.count, turn):
        return
    for arm in range(s.arms):
        for lane in range(s.lanes):
            centre, scale, freedom = posterior(s, arm, lane)
            draw = centre + scale * student_t(freedom, fork(key_for(turn, SAMPLE, lane), arm))
            s.score[arm, lane] = draw if tries(s.count, turn, arm, lane) else math.inf
    pick_best(s.score, turn, False)
    if turn.integrate and s.score[turn.arm[0], 0] < math.inf:
        for arm in range(s.arms):
            believe(turn, arm, *posterior(s, arm, 0))
        integrate(turn, STUDENT)


@kernel
def posterior(s: Record, arm: int, lane: int) -> tuple[float, float, float]:
    """The centre, scale and degrees of freedom of the belief about an arm's mean."""
    variance = s.all_squares[lane] / max(s.all_count[lane] - 1, 1.0)
    # While its first reward is awaited, an arm passes for one with a single average reward.
    own, overall = s.value[arm, lane], s.all_value[lane]
    centre = own if s.count[arm, lane] else overall
    n = max(s.count[arm, lane], 1.0)
    freedom = n - 1 + PRIOR_WEIGHT
    return (
        centre,
        math.sqrt((s.squares[arm, lane] + PRIOR_WEIGHT * variance) / (n * freedom)),
        freedom,
    )
