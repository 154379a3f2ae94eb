"""`auto` with a context: Gaussian processes choose, unless the context seems to tell nothing.

Both learn from every reward. A score test asks whether the processes' departures from each arm's
plain mean have pointed the same way as the rewards'. It is lenient at first, since a context
usually does tell, and once it has been passed beyond doubt it is not asked again.
"""

import math
from functools import cache

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.record import PER_ARM, PER_LANE, Record
from polyarm.policies.auto_index import keep_floor
from polyarm.policies.contract import Program, Setting
from polyarm.policies.gp_ucb import GPUCB, fill_bounds
from polyarm.policies.models.gp.process import noise_variance, plain_mean
from polyarm.policies.selection import on_offer, pick_best, tries

TRIAL_ROWS = 150
LENIENT = -2.0  # the z-score that the context must reach at first,
STRICT = 2.0  # long after its trial,
PROVEN = 3.5  # and for good
LEAST_TRIES = 1.5  # of each arm until then, times ln(1 + rows/arms)


def with_context(plain: Program, setting: Setting) -> Program:
    """The program that falls back on `plain`, and keeps its fields so as to go on from them."""
    curved = GPUCB().program(setting)
    own = {
        "plain_value": PER_ARM,  # what `plain` has learned, since `value` is lent to the processes
        **dict.fromkeys(["agreement", "agreement_squares", "context_proven"], PER_LANE),
    }
    choose, update = _steps(plain.choose, plain.update)
    fields = {**curved.fields, **plain.fields, **own}
    return curved._replace(
        fields=fields,
        choose=choose,
        update=update,
        start=plain.start,
        admit=plain.admit,
        samples=plain.samples,
    )


@cache
def _steps(plain_choose: Kernel, plain_update: Kernel) -> tuple[Kernel, Kernel]:
    @kernel
    def choose(s: Record, turn: Record) -> None:
        tells = _context_tells(s)
        if tells:
            fill_bounds(s, turn, 0.9 + 0.1 * math.log(1 + s.rows_kept[0] / 1000))
        else:
            _take_back_value(s)
        if _favour_neglected(s, turn) or tells:
            pick_best(s.bound, turn, False)
            keep_floor(turn)
        else:
            plain_choose(s, turn)

    @kernel
    def update(s: Record, turn: Record) -> None:
        if turn.due[0]:
            _take_back_value(s)
            plain_update(s, turn)
            for arm in range(s.arms):
                s.plain_value[arm, 0] = s.value[arm, 0]
            _learn_and_test(s, turn)

    return choose, update


@kernel
def _favour_neglected(s: Record, turn: Record) -> bool:
    """If any arm has had too few tries to meet the contexts that suit it, bound only those."""
    due, found = LEAST_TRIES * math.log(1 + s.rows_kept[0] / s.arms), False
    for arm in range(0 if s.shared or s.context_proven[0] else s.arms):
        found |= on_offer(turn, arm, 0) and tries(s.arm_rows, turn, arm, 0) + 1 < due
    for arm in range(s.arms if found else 0):
        s.bound[arm, 0] = tries(s.arm_rows, turn, arm, 0) + 1 < due
    return found


@kernel
def _take_back_value(s: Record) -> None:
    for arm in range(s.arms if s.rows_kept[0] else 0):
        s.value[arm, 0] = s.plain_value[arm, 0]


@kernel
def _context_tells(s: Record) -> bool:
    needed = STRICT + (LENIENT - STRICT) * TRIAL_ROWS / (TRIAL_ROWS + s.rows_kept[0])
    passed = s.agreement[0] >= needed * math.sqrt(s.agreement_squares[0])
    return s.misfit[0] > 0 and (passed or s.context_proven[0] > 0)


@kernel
def _learn_and_test(s: Record, turn: Record) -> None:
    arm, noise = turn.arm[0], noise_variance(s)
    rows, total, expected = s.arm_rows[arm, 0], s.arm_total[arm, 0], plain_mean(s, arm)
    call(s.learn, s, turn)
    if rows and noise:
        # The surprise is from the bare average, or a prior that is merely wrong would pass.
        surprise = turn.reward[0] - s.reward_origin[0] - total / rows
        agreement = (s.predicted[0] - expected) * surprise / noise_variance(s)
        agreement *= s.rows_kept[0] + 30  # the first predictions say little about the latest
        s.agreement[0] += agreement
        s.agreement_squares[0] += agreement * agreement
        if s.agreement[0] > PROVEN * math.sqrt(s.agreement_squares[0]):
            s.context_proven[0] = 1.0
