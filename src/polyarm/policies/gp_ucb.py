import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.apart import with_steps_apart
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.machine import Step
from polyarm.kernels.record import PER_ARM, Record
from polyarm.kernels.vectors import whole_vectors
from polyarm.policies.contract import Policy, Program, Setting
from polyarm.policies.lin_ucb import narrowing
from polyarm.policies.models.gp.forecast import forecast
from polyarm.policies.models.gp.positions import with_positions
from polyarm.policies.models.gp.process import processes
from polyarm.policies.models.gp.refitting import refit
from polyarm.policies.models.gp.rivalry import weigh_rivals
from polyarm.policies.models.gp.training import learn
from polyarm.policies.selection import pick_best
from polyarm.specs.rules import NOTHING, number, whole


class GPUCB(Policy, name="gp_ucb"):
    """The largest upper bound of a Gaussian process, which finds curves and interactions itself.

    After Srinivas, Krause, Kakade and Seeger (2010). It learns the noise, how far from linear the
    rewards are, and which columns matter. Its cost and memory do not grow with the rows. With
    no context, arms' features are their positions, and the bound widens as √(1 + ln t).

    Args:
        alpha: How many standard deviations of its estimate are added to an arm's mean.
        landmarks: At most how many past rows each model measures likeness to. It takes as many as
            it has use for. By default 192, or fewer where many arms have a model each.
        discount: Each reward multiplies the weight of all earlier ones by this, so that it
            remembers about 1/(1 − discount) rewards.
    """

    alpha: Annotated[float, number(0, 1e12)] = 1.0
    _: KW_ONLY
    landmarks: Annotated[int | None, whole(8, 2048) | NOTHING] = None
    discount: Annotated[float, number(0.5, 1)] = 1.0

    needs_context = True

    def program(self, setting: Setting) -> Program:
        return self._around(choose, setting, widens=True)

    def _around(self, choose: Step, setting: Setting, widens: bool) -> Program:
        setting.require_context(self)
        models = 1 if setting.arm_columns else len(setting.founders or setting.names)
        most = whole_vectors(self.landmarks or min(max(int(400 / math.sqrt(models)), 16), 192))
        fields = processes(setting, most, self.discount)
        fields = with_steps_apart(fields, forecast=forecast, learn=learn, refit=refit)
        fields = with_positions(fields, setting, widens)
        fields = {**fields, "alpha": self.alpha, "bound": PER_ARM}
        size = fields["term_room"] ** 2 / 8
        work = size * (14 if setting.arm_columns else setting.arms + 6) + 3 * most * setting.arms
        return Program(fields, choose, update, reads="features", one_lane=True, work=work)


@kernel
def choose(s: Record, turn: Record) -> None:
    fill_bounds(s, turn, s.alpha)
    pick_best(s.bound, turn, False)


@kernel
def fill_bounds(s: Record, turn: Record, alpha: float) -> None:
    """Write to `bound` each arm's mean plus `alpha` standard deviations."""
    call(s.forecast, s, turn)
    surplus, gain = weigh_rivals(s, turn)
    for arm in range(s.arms):
        share = gain * s.doubt[arm, 0] ** 2
        bonus = alpha * s.doubt[arm, 0] * math.sqrt(max(1 - share, 0.0))
        bonus *= narrowing(s.arm_rows, turn, arm)
        s.bound[arm, 0] = s.value[arm, 0] - share * surplus + bonus


@kernel
def update(s: Record, turn: Record) -> None:
    if turn.due[0]:
        call(s.learn, s, turn)
