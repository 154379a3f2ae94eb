"""The kernels of `auto` without a context. docs/auto.md sets out the formulas."""

import math
from typing import NamedTuple

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import log
from polyarm.kernels.normal import fill_normal
from polyarm.kernels.record import PER_ARM, PER_LANE, Array, Fields, Record
from polyarm.kernels.record_type import scratch
from polyarm.policies.beliefs import NORMAL, believe, integrate
from polyarm.policies.contract import EXPLORE, SAMPLE, Program
from polyarm.policies.moments import MOMENTS, update_moments
from polyarm.policies.selection import count_offers, explore, pick_best, tries

FLOOR = 0.1
JITTER = 0.3  # the random part of a score, in standard errors
USUAL_SPREAD = 0.45
TRUST = 10.0  # in the spread assumed, against the spread seen
LEAST_WORTH = 0.06
RUN_LENGTH = -1.0  # as a horizon: the one that the turn holds


class Outlook(NamedTuple):
    """What all arms share at one step, for each lane."""

    centre: Array  # the prior mean of an arm
    worth: Array  # how many rewards that prior is worth
    freedom: Array  # and how many the prior on an arm's variance is worth
    squares: Array  # that prior's squared deviations
    reach: Array  # an arm with far fewer pulls than this is neglected
    boldness: Array  # 2c²


def index_program(horizon: float, spread: float | None) -> Program:
    """A `horizon` of 0 is an unknown one."""
    fields: Fields = {
        "planned_steps": horizon,
        "informed": spread is not None,
        "assumed_worth": (spread or USUAL_SPREAD) ** -2,
        **MOMENTS,
        **dict.fromkeys(["lowest", "highest", "within", "repeats", "count_squares"], PER_LANE),
        "score": PER_ARM,
    }
    return Program(fields, choose, update, samples=True)


@kernel
def update(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        if turn.due[lane]:
            reward, at = turn.reward[lane], (turn.arm[lane], lane)
            first, n = s.all_count[lane] == 0, s.count[at]
            s.lowest[lane] = reward if first else min(s.lowest[lane], reward)
            s.highest[lane] = reward if first else max(s.highest[lane], reward)
            s.within[lane] += (reward - s.value[at]) ** 2 * n / (n + 1)
            s.repeats[lane] += n > 0
            s.count_squares[lane] += 2 * n + 1
    update_moments(s, turn)


@kernel
def choose(s: Record, turn: Record) -> None:
    outlook = Outlook(
        scratch(turn, 0.0),
        scratch(turn, 0.0),
        scratch(turn, 0.0),
        scratch(turn, 0.0),
        scratch(turn, 0.0),
        scratch(turn, 0.0),
    )
    _survey(outlook, s, turn)
    fill_normal(s.score, turn, SAMPLE)
    for arm in range(s.arms):
        for lane in range(s.lanes):
            mean, sd = _belief(s, turn, outlook, arm, lane)
            s.score[arm, lane] = mean + sd * s.score[arm, lane]
    pick_best(s.score, turn, False)
    if turn.integrate:
        for arm in range(s.arms):
            mean, sd = _belief(s, turn, outlook, arm, 0)
            believe(turn, arm, mean, sd, 0.0)
        integrate(turn, NORMAL)
    keep_floor(turn)


@kernel
def keep_floor(turn: Record) -> None:
    """Give each of the K arms on offer a chance of at least `FLOOR`/(t + 2K) at step t."""
    share = scratch(turn, 0.0)
    count_offers(share, turn)
    for lane in range(turn.lanes):
        share[lane] *= FLOOR / (turn.step + 2 * share[lane])
    explore(share, turn, EXPLORE)


@kernel
def _survey(outlook: Outlook, s: Record, turn: Record) -> None:
    centre, worth, freedom, squares, reach, boldness = outlook
    reliance = scratch(turn, 0.0)  # on a given spread, which fades as the arms' own rewards pile up
    for lane in range(s.lanes):
        variance, rarity = _noise(s, lane)
        centre[lane], worth[lane] = s.all_value[lane], _worth(s, lane, variance, rarity)
        freedom[lane] = 2 + 4 * rarity
        squares[lane] = freedom[lane] * variance
        share, lasts = _steps_ahead(s, turn, lane) / s.arms, 5 * rarity * s.assumed_worth
        reliance[lane] = lasts / (lasts + share) if s.informed else 0.0
        reach[lane] = share * (0.5 + 4.5 * reliance[lane])
        boldness[lane] = 2 * (0.45 + 0.25 * share / (share + 3e5 * (1 + rarity))) ** 2
    if s.informed:
        _centre_on_arms(outlook, reliance, s, turn)


@kernel
def _noise(s: Record, lane: int) -> tuple[float, float]:
    """The variance within arms, and about how many rewards it takes to see a telling one."""
    count, mean = s.all_count[lane], s.all_value[lane]
    overall = s.all_squares[lane] / max(count - 1, 1.0)
    variance = (s.within[lane] + overall) / (s.repeats[lane] + 1)
    margin = min(mean - s.lowest[lane], s.highest[lane] - mean)
    return variance, min(variance / (margin * margin), count) if variance > 0 else 1.0


@kernel
def _worth(s: Record, lane: int, variance: float, rarity: float) -> float:
    """The variance within arms over that between them: as assumed at first, and then as seen."""
    count, assumed = s.all_count[lane], rarity * s.assumed_worth
    by_chance = count - s.repeats[lane] - 1
    excess = max((s.all_squares[lane] - s.within[lane]) / variance - by_chance, 0.0)
    seen = (TRUST * assumed + count - s.count_squares[lane] / count) / (TRUST + excess)
    return max(seen, LEAST_WORTH * rarity) if variance > 0 else assumed


@kernel
def _steps_ahead(s: Record, turn: Record, lane: int) -> float:
    """Those left before the horizon. With none ahead, as many again as have passed."""
    horizon = turn.horizon[lane] if s.planned_steps == RUN_LENGTH else s.planned_steps
    ahead: float = horizon - turn.step + 1 if turn.step <= horizon else turn.step
    return ahead


@kernel
def _centre_on_arms(o: Outlook, reliance: Array, s: Record, turn: Record) -> None:
    """Move from the mean of all rewards, which flatters an untried arm, toward that of the arms."""
    shift, total = scratch(turn, 0.0), scratch(turn, 0.0)
    for arm in range(s.arms):
        for lane in range(s.lanes):
            weight = s.count[arm, lane] / (s.count[arm, lane] + o.worth[lane])
            shift[lane] += weight * (s.value[arm, lane] - o.centre[lane])
            total[lane] += weight
    for lane in range(s.lanes):
        o.centre[lane] += reliance[lane] * shift[lane] / total[lane] if total[lane] else 0.0


@kernel
def _belief(s: Record, turn: Record, o: Outlook, arm: int, lane: int) -> tuple[float, float]:
    """The mean, measured from the centre, and the standard deviation of an arm's score."""
    n = s.count[arm, lane]
    gap = s.value[arm, lane] - o.centre[lane] if n else 0.0
    per_reward, per_freedom = 1 / (n + o.worth[lane]), 1 / (n - 1 + o.freedom[lane])
    per_pull = 1 / (tries(s.count, turn, arm, lane) + o.worth[lane]) if turn.late else per_reward
    z_squared = o.boldness[lane] * log(1 + o.reach[lane] * per_pull)
    # An arm far from the rest may be a noisier one, and a variance from few rewards may be too low.
    variance = (s.squares[arm, lane] + o.squares[lane] + gap * gap) * per_freedom
    error = math.sqrt(variance * per_reward) * (1 + 2 * z_squared * per_freedom)
    return n * per_reward * gap + error * math.sqrt(z_squared), JITTER * error
