"""An exact Gaussian process over arms that stay where they are, when there is no context.

The general process takes its scales from the rows it has chosen, so it loses sight of the parts
that it has not tried. This one takes them from all the arms. The general one learns alongside, and
takes over for good if an arm that has had a reward moves, or if too many arms have been tried.

With K the tried arms' covariance and N their counts, `precision` is (K + N⁻¹)⁻¹, and a reward
changes it by one outer product (Csató and Opper, 2002). Variances are in units of the noise's.
"""

import math

from polyarm.kernels.apart import with_steps_apart
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Lanes, Record
from polyarm.kernels.vectors import whole_vectors
from polyarm.policies.contract import Setting
from polyarm.policies.models.algebra.flat import add_multiple, clear, dot, trim
from polyarm.policies.models.algebra.roots import extend
from polyarm.policies.models.algebra.triangles import apply, triangle_room
from polyarm.specs.columns import FIRST_CODE, LEFT_OUT

MOST_ARMS = 20_000
MOST_TRIED = 512
OWN_SHARE = 1e-3  # of the curve's variance, which an arm shares with no other
# The length of the curve's hills and its variance start here, and move by whole factors.
FIRST_LENGTH, LENGTH_FACTOR = 0.12, 1.5
FIRST_SIGNAL, SIGNAL_FACTOR = 2.0, 2.0
LENGTH_PULL, SIGNAL_PULL = 0.25, 0.15  # the log prior falls by these times the moves squared
GROWTH = 1.25  # of the rewards, from one fit to the next


def with_positions(fields: Fields, setting: Setting, widens: bool) -> Fields:
    """Put this process before the general one's `forecast` and `learn`, where it applies.

    If it `widens`, its doubt is multiplied by √(1 + ln t), so that no bound stays too low for ever.
    """
    applies = setting.arm_columns and not setting.columns and setting.arms <= MOST_ARMS
    if not applies or fields["row_discount"] < 1:
        return fields
    arms, room = whole_vectors(setting.arms), whole_vectors(min(setting.arms, MOST_TRIED))
    own: Fields = {
        "general_forecast": fields["forecast"],
        "general_learn": fields["learn"],
        "widens": widens,
        "arm_room": arms,
        "tried_room": room,
        **dict.fromkeys(["handed_over", "arms_placed", "tried"], Lanes("int64")),
        **dict.fromkeys(["length_moves", "signal_moves", "rewards_seen", "fit_at"], PER_LANE),
        **dict.fromkeys(["scatter", "surprise", "level", "widening"], PER_LANE),
        "position": Lanes(rows="arms", each=len(setting.arm_columns)),
        "per_span": Lanes(rows=len(setting.arm_columns)),
        **dict.fromkeys(["placed_as", "tried_as"], Lanes("int64", "arms")),  # both from 1
        **dict.fromkeys(["times_paid", "mean_paid"], PER_ARM),
        "tried_arm": Lanes("int64", room),
        "covariance": Lanes(rows=room, each=arms),  # of each tried arm with every arm
        "precision": Lanes(rows=room, each=room),
        "trial_root": Lanes(rows=triangle_room(room)),
        **dict.fromkeys(["belief", "belief_variance", "sway"], Lanes(rows=arms)),
        **dict.fromkeys(["to_tried", "solved", "spare_row"], Lanes(rows=room)),
    }
    steps = {"place_arms": place_arms, "forecast": forecast, "learn": learn}
    return with_steps_apart({**fields, **own}, **steps)


@kernel
def forecast(s: Record, turn: Record) -> None:
    _notice_moves(s, turn)
    if s.handed_over[0]:
        s.widening[0] = 1.0
        call(s.general_forecast, s, turn)
        return
    s.widening[0] = math.sqrt(1 + math.log(1 + s.rewards_seen[0])) if s.widens else 1.0
    misfit = s.scatter[0] + s.surprise[0]  # 0 until rewards differ, and any scale will do then
    noise = misfit / max(s.rewards_seen[0] - 3, 1.0) if misfit else 1.0
    for arm in range(s.arms):
        s.value[arm, 0] = s.level[0] + s.belief[arm, 0]
        s.doubt[arm, 0] = s.widening[0] * math.sqrt(noise * max(s.belief_variance[arm, 0], 0.0))


@kernel
def learn(s: Record, turn: Record) -> None:
    call(s.general_learn, s, turn)
    _notice_moves(s, turn)
    arm, reward = turn.arm[0], turn.reward[0]
    for column in range(s.arm_columns):
        if _differ(turn.context[column, 0], s.position[arm * s.arm_columns + column, 0]):
            s.handed_over[0] = 1
    if s.handed_over[0] or (s.tried[0] == s.tried_room and not s.tried_as[arm, 0]):
        s.handed_over[0] = 1
        return
    first_difference = s.scatter[0] + s.surprise[0] == 0 and reward != s.level[0]
    s.rewards_seen[0] += 1
    s.times_paid[arm, 0] += 1
    error = reward - s.mean_paid[arm, 0]
    s.mean_paid[arm, 0] += error / s.times_paid[arm, 0]
    scatter = error * (reward - s.mean_paid[arm, 0])
    s.scatter[0] += scatter
    if first_difference or s.rewards_seen[0] >= s.fit_at[0]:
        call(s.place_arms, s, turn)
    else:
        _absorb(s, arm, reward, 1.0)
        s.surprise[0] -= scatter


@kernel
def _differ(a: float, b: float) -> bool:
    return a != b and not (math.isnan(a) and math.isnan(b))


@kernel
def _notice_moves(s: Record, turn: Record) -> None:
    """Fit afresh if arms have come, gone or moved."""
    if s.handed_over[0]:
        return
    stale = s.arms_placed[0] != s.arms
    for arm in range(s.arms):
        stale |= s.placed_as[arm, 0] != arm + 1
        for at in range(arm * s.arm_columns, (arm + 1) * s.arm_columns):
            now, before = turn.features[at, 0], s.position[at, 0]
            if _differ(now, before):
                stale = True
                if s.times_paid[arm, 0] and now != LEFT_OUT and before != LEFT_OUT:
                    s.handed_over[0] = 1
    if stale and not s.handed_over[0]:
        call(s.place_arms, s, turn)


@kernel
def place_arms(s: Record, turn: Record) -> None:
    """Take the arms' positions, tune the prior if that is due, and work out the belief anew."""
    _measure(s, turn)
    tried, level = 0, 0.0
    for arm in range(s.arms):
        s.placed_as[arm, 0], s.tried_as[arm, 0] = arm + 1, 0
        if s.times_paid[arm, 0]:
            s.tried_arm[tried, 0], tried = arm, tried + 1
            level += (s.mean_paid[arm, 0] - level) / tried
    s.arms_placed[0], s.level[0] = s.arms, level
    if s.rewards_seen[0] >= s.fit_at[0]:
        s.fit_at[0] = GROWTH * s.rewards_seen[0] + 1
        _tune(s, tried)
    s.tried[0], s.surprise[0] = 0, 0.0
    length, signal = prior(s.length_moves[0], s.signal_moves[0])
    for arm in range(s.arms):
        s.belief[arm, 0], s.belief_variance[arm, 0] = 0.0, signal * _likeness(s, arm, arm, length)
    for at in range(tried):
        arm = s.tried_arm[at, 0]
        _absorb(s, arm, s.mean_paid[arm, 0], s.times_paid[arm, 0])


@kernel
def _measure(s: Record, turn: Record) -> None:
    """Each column of numbers is scaled to run from 0 to 1."""
    for column in range(s.arm_columns):
        low, high = math.inf, -math.inf
        for arm in range(s.arms):
            at = arm * s.arm_columns + column
            cell = s.position[at, 0] = turn.features[at, 0]
            if cell < FIRST_CODE:
                low, high = min(low, cell), max(high, cell)
        s.per_span[column, 0] = 1 / (high - low) if high - low > 1e-300 else 0.0


@kernel
def prior(length_moves: float, signal_moves: float) -> tuple[float, float]:
    return FIRST_LENGTH * LENGTH_FACTOR**length_moves, FIRST_SIGNAL * SIGNAL_FACTOR**signal_moves


@kernel
def _likeness(s: Record, arm: int, other: int, length: float) -> float:
    """Matérn's 5/2 correlation, and 1 for the level of them all. Unlike categories are 1 apart."""
    square = 0.0
    for column in range(s.arm_columns):
        a = s.position[arm * s.arm_columns + column, 0]
        b = s.position[other * s.arm_columns + column, 0]
        numbers = a < FIRST_CODE and b < FIRST_CODE
        square += ((a - b) * s.per_span[column, 0]) ** 2 if numbers else 1.0 * _differ(a, b)
    r = math.sqrt(5 * square) / (length * s.arm_columns)
    return 1 + (1 + r + r * r / 3) * math.exp(-r) + OWN_SHARE * (arm == other)


@kernel
def _tune(s: Record, tried: int) -> None:
    """Move the length or the signal one factor, if the rewards are then likelier."""
    length_moves, signal_moves, top = s.length_moves[0], s.signal_moves[0], -math.inf
    for longer, louder in (0, 0), (1, 0), (-1, 0), (0, 1), (0, -1):
        lengths, signals = length_moves + longer, signal_moves + louder
        fit = _evidence(s, tried, *prior(lengths, signals))
        fit -= LENGTH_PULL * lengths**2 + SIGNAL_PULL * signals**2
        if fit > top + 1e-6 and signals < 24:
            top, s.length_moves[0], s.signal_moves[0] = fit, lengths, signals


@kernel
def _evidence(s: Record, tried: int, length: float, signal: float) -> float:
    """The rewards' log likelihood at the likeliest noise, up to a constant."""
    log_size = 0.0
    for at in range(tried):
        arm = s.tried_arm[at, 0]
        for before in range(at):
            s.to_tried[before, 0] = signal * _likeness(s, arm, s.tried_arm[before, 0], length)
        trim(s.to_tried, at)
        pivot = signal * _likeness(s, arm, arm, length) + 1 / s.times_paid[arm, 0]
        pivot -= apply(s.solved, s.trial_root, 0, s.to_tried, at)
        extend(s.trial_root, 0, at, s.solved, pivot, s.spare_row)
        log_size += math.log(pivot)
    for at in range(tried):
        s.to_tried[at, 0] = s.mean_paid[s.tried_arm[at, 0], 0] - s.level[0]
    trim(s.to_tried, tried)
    misfit = s.scatter[0] + apply(s.solved, s.trial_root, 0, s.to_tried, tried)
    return -(s.rewards_seen[0] * math.log(misfit) + log_size) / 2 if misfit else 0.0


@kernel
def _absorb(s: Record, arm: int, mean: float, count: float) -> None:
    """Learn that so many rewards of an arm had this mean."""
    if not s.tried_as[arm, 0]:
        _add_tried(s, arm)
    tried, own = s.tried[0], s.tried_as[arm, 0] - 1
    for at in range(tried):
        s.to_tried[at, 0] = s.covariance[at * s.arm_room + arm, 0]
    trim(s.to_tried, tried)
    clear(s.sway, 0, s.arms)
    for at in range(tried):
        s.solved[at, 0] = (at == own) - dot(s.precision, at * s.tried_room, s.to_tried, 0, tried)
        add_multiple(s.sway, 0, s.solved[at, 0], s.covariance, at * s.arm_room, s.arms)
    trim(s.solved, tried)
    weight, error = 1 / (max(s.sway[arm, 0], 0.0) + 1 / count), mean - s.level[0] - s.belief[arm, 0]
    s.surprise[0] += weight * error * error
    for at in range(tried):
        add_multiple(s.precision, at * s.tried_room, weight * s.solved[at, 0], s.solved, 0, tried)
    for other in range(s.arms):
        s.belief[other, 0] += weight * error * s.sway[other, 0]
        s.belief_variance[other, 0] -= weight * s.sway[other, 0] ** 2


@kernel
def _add_tried(s: Record, arm: int) -> None:
    at = s.tried[0]
    s.tried[0] = s.tried_as[arm, 0] = at + 1
    clear(s.precision, at * s.tried_room, s.tried_room)
    length, signal = prior(s.length_moves[0], s.signal_moves[0])
    for other in range(s.arms):
        s.covariance[at * s.arm_room + other, 0] = signal * _likeness(s, arm, other, length)
