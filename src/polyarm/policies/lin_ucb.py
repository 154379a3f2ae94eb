import math
from typing import Annotated

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.record import PER_ARM, Array, Lanes, Record
from polyarm.policies.contract import Program, Setting
from polyarm.policies.models.encoder import z_length
from polyarm.policies.models.linear import LinearPolicy, own_doubt, reward_scale
from polyarm.policies.selection import on_offer, pick_best
from polyarm.specs.rules import number


class LinUCB(LinearPolicy):
    """The arm with the largest upper bound on a linear model's prediction, θᵀx + α·√(xᵀA⁻¹x).

    From Li, Chu, Langford and Schapire (2010). α is in standard deviations of the rewards. An arm
    with n rewards and p more awaited has its bound narrowed by √((n + 1)/(n + 1 + p)).
    """

    alpha: Annotated[float, number(0, 1e12)] = 1.0

    gives_scores = True

    def program(self, setting: Setting) -> Program:
        own = {
            "alpha": self.alpha,
            "ranks_all": False,  # see `SetPolicy.planned`
            "contender": Lanes("int64", "arms"),
            **dict.fromkeys(["reach", "score"], PER_ARM),
        }
        return self.around(choose, own, setting, doubts=bool(setting.arm_columns))


@kernel
def choose(s: Record, turn: Record) -> None:
    call(s.estimate, s, turn)
    reach = s.alpha * reward_scale(s)
    for arm in range(s.arms):
        s.reach[arm, 0] = reach * narrowing(s.count, turn, arm)
    if not s.shared:
        _doubt_contenders(s, turn)
    for arm in range(s.arms):
        s.score[arm, 0] = s.value[arm, 0] + s.reach[arm, 0] * s.doubt[arm, 0]
    pick_best(s.score, turn, False)


@kernel
def narrowing(count: Array, turn: Record, arm: int) -> float:
    """What awaited rewards leave of an arm's bonus, so that choices do not pile on it."""
    tried = count[arm, 0] + 1
    return math.sqrt(tried / (tried + turn.pending[arm, 0])) if turn.late else 1.0


@kernel
def _doubt_contenders(s: Record, turn: Record) -> None:
    """The doubt is most of the work, so it is left at 0 where even its ceiling could not win."""
    leader, top = 0, -math.inf
    for arm in range(s.arms):
        value = s.value[arm, 0] if on_offer(turn, arm, 0) else -math.inf
        leader, top = arm if value > top else leader, max(top, value)
        s.doubt[arm, 0] = 0.0
    s.doubt[leader, 0] = own_doubt(s, leader)
    top = -math.inf if s.ranks_all else top + s.reach[leader, 0] * s.doubt[leader, 0]
    length, novelty, count = z_length(s), math.sqrt(s.novel[0] / s.ridge), 0
    for arm in range(s.arms):
        ceiling = 1.01 * (s.central_doubt[arm, 0] + s.doubt_slope[arm, 0] * length + novelty)
        contends = s.value[arm, 0] + s.reach[arm, 0] * ceiling >= top
        s.contender[count, 0] = arm
        count += contends & on_offer(turn, arm, 0) & (arm != leader)
    for place in range(count):
        s.doubt[s.contender[place, 0], 0] = own_doubt(s, s.contender[place, 0])
