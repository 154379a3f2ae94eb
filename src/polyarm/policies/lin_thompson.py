from typing import Annotated

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.normal import fill_normal
from polyarm.kernels.record import PER_ARM, Record
from polyarm.policies.beliefs import NORMAL, believe, integrate
from polyarm.policies.contract import SAMPLE, Program, Setting
from polyarm.policies.models.linear import LinearPolicy, reward_scale
from polyarm.policies.selection import pick_best
from polyarm.specs.rules import number


class LinThompson(LinearPolicy):
    """Thompson sampling on a linear model: the largest draw from N(θᵀx, α²·xᵀA⁻¹x).

    From Agrawal and Goyal (2013). α is in standard deviations of the rewards. Arms that share a
    model still draw apart, which explores a little more than one draw of θ and has exact chances.
    """

    alpha: Annotated[float, number(0, 1e12)] = 0.5

    gives_scores = True

    def program(self, setting: Setting) -> Program:
        program = self.around(choose, {"alpha": self.alpha, "score": PER_ARM}, setting, doubts=True)
        return program._replace(samples=True)


@kernel
def choose(s: Record, turn: Record) -> None:
    call(s.estimate, s, turn)
    pick_by_draw(s, turn, s.alpha * reward_scale(s))


@kernel
def pick_by_draw(s: Record, turn: Record, reach: float) -> None:
    """Pick the largest of normal draws about `value`, each `reach` times its `doubt` wide."""
    fill_normal(s.score, turn, SAMPLE)
    for arm in range(s.arms):
        s.score[arm, 0] = s.value[arm, 0] + reach * s.doubt[arm, 0] * s.score[arm, 0]
    pick_best(s.score, turn, False)
    if turn.integrate:
        for arm in range(s.arms):
            believe(turn, arm, s.value[arm, 0], reach * s.doubt[arm, 0], 0.0)
        integrate(turn, NORMAL)
