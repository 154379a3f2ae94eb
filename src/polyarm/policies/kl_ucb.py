import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp, log
from polyarm.kernels.record import PER_ARM, Array, Record
from polyarm.kernels.record_type import scratch
from polyarm.policies.contract import Policy, Program, Setting
from polyarm.policies.divergence import entropy, within
from polyarm.policies.selection import find_top, pick_best, pick_untried, tries

NEARLY_ONE = 1 - 1e-13
CERTAIN = 1e300  # the score of an arm that has only ever paid 1: the highest after the untried
TOLERANCE = 1e-5  # on the last move in log-odds, whose own error is about its square
MOST_ITERATIONS = 30


class KLUCB(Policy, name="kl_ucb"):
    """The arm with the highest mean q that its rewards leave plausible: N·kl(Q, q) ≤ ln t.

    kl is the divergence between Bernoulli distributions, so the bound is tight near 0 and 1, where
    UCB's is loose. Its regret meets the Lai–Robbins lower bound (Garivier and Cappé, 2011, whose
    proof adds 3 ln ln t and whose advice is to leave that out). Untried arms go first.
    """

    unit_rewards = True

    def program(self, setting: Setting) -> Program:
        names = ["count", "wins", "value", "entropy", "level", "score"]
        return Program(dict.fromkeys(names, PER_ARM), choose, update, work=7 * setting.arms)


@kernel
def choose(s: Record, turn: Record) -> None:
    """Only the highest bound matters, so one Newton iteration for each lane finds it.

    In log-odds x, an arm's bound is the root of ln(1 + eˣ) − Qx − level, which is convex. Each
    arm's tangent at a common x lands at or above its root, and the highest landing is the next x.
    """
    if pick_untried(s.count, turn):
        return
    x = scratch(s, 0.0)
    _guess(x, s, turn)
    for _ in range(MOST_ITERATIONS):
        if not _improve(x, s, turn):
            break
    for arm in range(s.arms):
        for lane in range(s.lanes):
            score = CERTAIN if s.value[arm, lane] >= NEARLY_ONE else s.score[arm, lane]
            s.score[arm, lane] = score if tries(s.count, turn, arm, lane) else math.inf
    pick_best(s.score, turn, False)


@kernel
def _guess(x: Array, s: Record, turn: Record) -> None:
    budget = math.log(max(turn.step, 2))
    for arm in range(s.arms):
        for lane in range(s.lanes):
            p, allowed = s.value[arm, lane], budget / max(tries(s.count, turn, arm, lane), 1.0)
            s.level[arm, lane] = s.entropy[arm, lane] + allowed
            s.score[arm, lane] = within(p, allowed)[1] if p < NEARLY_ONE else 0.0
    find_top(x, s.score, turn)
    for lane in range(s.lanes):
        q = min(max(x[lane], 1e-15), 1 - 1e-15)
        x[lane] = log(q / (1 - q))


@kernel
def _improve(x: Array, s: Record, turn: Record) -> bool:
    """Score each arm by its tangent, and say whether any lane's x had still to move."""
    q, softplus, top = scratch(s, 0.0), scratch(s, 0.0), scratch(s, -math.inf)
    for lane in range(s.lanes):
        total = 1 + exp(-x[lane])
        q[lane], softplus[lane] = 1 / total, x[lane] + log(total)
    for arm in range(s.arms):
        for lane in range(s.lanes):
            p = s.value[arm, lane]
            landing = x[lane] - (softplus[lane] - p * x[lane] - s.level[arm, lane]) / (q[lane] - p)
            s.score[arm, lane] = landing if p < q[lane] else -math.inf
    find_top(top, s.score, turn)
    moved = False
    for lane in range(s.lanes):
        moves = TOLERANCE < abs(top[lane] - x[lane]) < math.inf
        x[lane] = top[lane] if moves else x[lane]
        moved |= moves
    return moved


@kernel
def update(s: Record, turn: Record) -> None:
    # Three loops, so that the logarithms are done in a vector.
    picked = scratch(s, 0.0)
    for lane in range(s.lanes):
        at = turn.arm[lane], lane
        if turn.due[lane]:
            s.count[at] += 1
            s.wins[at] += turn.reward[lane]
            s.value[at] = s.wins[at] / s.count[at]
        picked[lane] = s.value[at]
    for lane in range(s.lanes):
        picked[lane] = entropy(picked[lane])
    for lane in range(s.lanes):
        s.entropy[turn.arm[lane], lane] = picked[lane]
