"""A point for each context: a window that moves uphill, and narrows as it learns.

Points are measured from the middle of the interval, in its lengths. The best point is taken to be
w·φ, where φ has a straight and a bent term for each feature. Near it the reward is taken to be
b·φ − κ(a − w·φ)². With m the window's centre and u = a − m, what that gains over the centre is
u·(2κw·φ) − κ(u² + 2um), so one linear regression finds b, κ and 2κw.

A parabola cannot see a narrow or a second peak. So rewards are also averaged by their distance
from the centre, in bands, and the window leaps to a band that is clearly better.
"""

import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.errors import LimitError, SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.random import fork, key_for, uniform
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Lanes, Record
from polyarm.policies.actions import set_density
from polyarm.policies.contract import FLOOR, Program, Setting
from polyarm.policies.models.algebra.flat import add_multiple, copy, dot, rescale, trim
from polyarm.policies.models.algebra.roots import inverse_diagonal
from polyarm.policies.models.algebra.triangles import triangle_room
from polyarm.policies.models.encoder import (
    CONTEXT,
    encode_context,
    encoder,
    learn_row,
    width,
    z_score,
)
from polyarm.policies.models.sums import (
    add_to_sums,
    copy_gram,
    factorise,
    fade_sums,
    solve_basis,
    sums,
)
from polyarm.policies.points import PointPolicy, box_fields, draw_share, place_point, share_of
from polyarm.specs.rules import NOTHING, number

MOST_FEATURES = 512
CURVATURE = 2  # κ's place among the regressors
FARTHEST_Z = 4.0
NARROWEST = 0.002
NARROWING = 0.85  # the most in one fit
GROWTH = 0.06  # of the rows, from one fit to the next
FADING = 2.0  # the n-th row weighs n to this power, as early ones were far from the peak
BALANCE = 6.0  # of the loss from a wide window against that from a vague centre
STRAIGHT_SD, BENT_SD = 0.15, 0.03  # of a weight in w, beforehand
TRUST = 0.5  # the longest move of the centre in one fit, in bandwidths
BANDS, PER_LENGTH = 64, 32
LEAP_BANDWIDTH = 0.08
LEAP_SURPRISE = 4.0  # standard errors


class Smoothed(PointPolicy):
    """A point near the best one for the context, drawn with a density that it reports exactly.

    It draws evenly from a window, and now and then from the whole interval. A local quadratic model
    of the reward moves the window's centre, which may follow a curve in each column. It climbs one
    peak, and leaps to another that is clearly higher in all contexts. No scale or offset matters.

    Args:
        bandwidth: How far the window reaches to each side, as a share of the interval. By default
            it starts at a half, and narrows as fast as the noise allows.
        floor: The least chance of drawing from the whole interval, which otherwise fades as 1/√t.
            About 0.1 makes logs on which any other policy can be evaluated.
    """

    _: KW_ONLY
    bandwidth: Annotated[float | None, number(NARROWEST, 0.5) | NOTHING] = None
    floor: Annotated[float, number(0, 1)] = 0.0

    def program(self, setting: Setting) -> Program:
        box, encoding = box_fields(setting), encoder(setting._replace(arm_columns=()))
        if box["dimensions"] > 1:
            raise SpecError(f"{self} chooses on an interval. For a box, try hoo or grid.")
        if encoding["room"] > MOST_FEATURES:
            raise LimitError(f"{self} takes up to {MOST_FEATURES} numbers and categories in all.")
        terms = 2 * encoding["room"]
        size = 2 * terms  # term k gives regressors 2k and 2k + 1; the constant's bend gives κ's
        fields: Fields = {
            **encoding,
            **box,
            **sums(Lanes(rows=1), size),
            "fixed_bandwidth": self.bandwidth or 0.0,
            "floor": self.floor,
            **dict.fromkeys(["phi", "aim", "slope"], Lanes(rows=terms)),
            "fit": Lanes(rows=size),
            "root": Lanes(rows=triangle_room(size)),
            **dict.fromkeys(["bandwidth", "steepness", "first_reward"], PER_LANE),
            **dict.fromkeys(["rows_used", "last_fit"], PER_LANE),
            **dict.fromkeys(["band_rows", "band_sum", "band_squares"], Lanes(rows=BANDS)),
            "value": PER_ARM,  # the reward expected at the centre
        }
        work = 200 + size**2 / 4
        return Program(fields, choose, update, start, reads="features", one_lane=True, work=work)


@kernel
def start(s: Record, turn: Record) -> None:
    s.bandwidth[0] = 0.5


@kernel
def _centre(s: Record) -> float:
    """That of the window, for the context just encoded. The window stays within the interval."""
    s.phi[0, 0] = 1.0
    for feature in range(1, width(s, CONTEXT)):
        z = min(max(z_score(s, feature), -FARTHEST_Z), FARTHEST_Z)
        s.phi[2 * feature, 0] = z
        s.phi[2 * feature + 1, 0] = 0.0 if s.code[feature, 0] else 2 * math.sqrt(1 + z * z) - 2.7
    return _within(s, dot(s.aim, 0, s.phi, 0, 2 * width(s, CONTEXT)))


@kernel
def _within(s: Record, aim: float) -> float:
    room: float = 0.5 - s.bandwidth[0]
    return min(max(aim, -room), room)


@kernel
def _swing(s: Record) -> float:
    """About how far the context moves the aim."""
    square = dot(s.aim, 0, s.aim, 0, 2 * width(s, CONTEXT))
    return math.sqrt(max(square - s.aim[0, 0] ** 2, 0.0))


@kernel
def choose(s: Record, turn: Record) -> None:
    encode_context(s, turn)
    centre, bandwidth = 0.5 + _centre(s), s.bandwidth[0]
    anywhere = max(s.floor, 1 / math.sqrt(1 + s.rows_learned[0]))
    share, inside = draw_share(turn, 0), True
    if uniform(fork(key_for(turn, FLOOR, 0), 0)) < anywhere:
        inside = abs(share - centre) <= bandwidth
    else:
        share = centre + bandwidth * (2 * share - 1)
    place_point(s, turn, 0, share)
    set_density(turn, (anywhere + inside * (1 - anywhere) / (2 * bandwidth)) / s.box_volume)
    s.value[0, 0] = s.first_reward[0]
    for term in range(2 * width(s, CONTEXT)):
        s.value[0, 0] += s.fit[2 * term, 0] * s.phi[term, 0]


@kernel
def update(s: Record, turn: Record) -> None:
    if not turn.due[0]:
        return
    if not s.rows_learned[0]:
        s.first_reward[0] = turn.reward[0]
    learn_row(s, turn)
    centre, reward = _centre(s), turn.reward[0] - s.first_reward[0]
    u, size = share_of(s, turn, 0) - 0.5 - centre, 4 * width(s, CONTEXT)
    _note_band(s, u + _within(s, s.aim[0, 0]), reward, size // 2)
    if abs(u) > 1.25 * s.bandwidth[0]:
        return
    for term in range(size // 2):
        s.basis[2 * term, 0], s.basis[2 * term + 1, 0] = s.phi[term, 0], u * s.phi[term, 0]
    s.basis[CURVATURE, 0] = -u * (u + 2 * centre)
    trim(s.basis, size)
    add_to_sums(s, 0, s.basis, size, reward, 1.0)
    s.rows_used[0] += 1
    if s.rows_used[0] >= s.last_fit[0] * (1 + GROWTH) + 4 + size / 2:
        _refit(s, size)


@kernel
def _note_band(s: Record, point: float, reward: float, terms: int) -> None:
    """Count a row, less what its context adds to the window's centre and to the reward."""
    for term in range(2, terms):
        reward -= s.fit[2 * term, 0] * s.phi[term, 0]
    band = math.floor(point * PER_LENGTH) + BANDS // 2
    if 0 <= band < BANDS:
        s.band_rows[band, 0] += 1
        s.band_sum[band, 0] += reward
        s.band_squares[band, 0] += reward * reward


@kernel
def _leap(s: Record, noise: float) -> bool:
    """Go to the best two neighbouring bands, if they surely beat the window and its middle."""
    half, rows, total = s.bandwidth[0], 0.0, 0.0
    aim = _within(s, s.aim[0, 0])
    near, far, best = -math.inf, -math.inf, 0.0
    for band in range(1, BANDS):
        count = s.band_rows[band - 1, 0] + s.band_rows[band, 0]
        if count < 2:
            continue
        mean = (s.band_sum[band - 1, 0] + s.band_sum[band, 0]) / count
        variance = (s.band_squares[band - 1, 0] + s.band_squares[band, 0]) / count - mean * mean
        sure = mean - LEAP_SURPRISE * math.sqrt(max(variance, noise) / count)
        place = (band - BANDS // 2) / PER_LENGTH
        if abs(place - aim) <= max(half / 2, LEAP_BANDWIDTH) + 1 / PER_LENGTH:
            near, rows, total = max(near, sure), rows + count, total + count * mean
        elif sure > far:
            far, best = sure, place
    if not rows or far <= max(near, total / rows):
        return False
    if _swing(s) > 0.5 - half:  # the window had no room to show what those weights are worth
        rescale(s.aim, 0, 2 * width(s, CONTEXT), (0.5 - half) / _swing(s))
    s.aim[0, 0], s.bandwidth[0] = best, min(half, max(LEAP_BANDWIDTH, s.fixed_bandwidth))
    return True


@kernel
def _refit(s: Record, size: int) -> None:
    noise, rows = _solve(s, size), s.model_rows[0, 0]
    if noise > 0:
        _climb(s, size // 2, noise, rows)
    kept = ((s.last_fit[0] + size) / (s.rows_used[0] + size)) ** FADING
    for band in range(BANDS):  # few rows come to distant bands, so they fade slowly
        s.band_rows[band, 0] *= math.sqrt(kept)
        s.band_sum[band, 0] *= math.sqrt(kept)
        s.band_squares[band, 0] *= math.sqrt(kept)
    if _leap(s, noise):
        kept = s.rows_used[0] = 0.0
    s.last_fit[0] = s.rows_used[0]
    fade_sums(s, 0, size, kept)


@kernel
def _solve(s: Record, size: int) -> float:
    """Write the regression's weights to `s.fit`, and give the variance of the noise."""
    for row in range(size):
        s.penalty[row, 0] = _ridge(s, row)
    copy_gram(s, 0, 0, size)
    factorise(s, 0, size)
    copy(s.basis, 0, s.moment, 0, size)
    squares: float = s.model_squares[0, 0]
    misfit = max(squares - solve_basis(s, 0, size), 1e-9 * squares)
    copy(s.fit, 0, s.gain, 0, size)
    return misfit / max(s.model_rows[0, 0] - 3, 1.0)


@kernel
def _ridge(s: Record, row: int) -> float:
    if row <= CURVATURE:
        return 1e-12
    if row % 2 == 0:
        return 1.0
    spread = STRAIGHT_SD if row % 4 == 1 else BENT_SD
    return 1 / (2 * max(s.steepness[0], 1.0) * spread) ** 2


@kernel
def _climb(s: Record, terms: int, noise: float, rows: float) -> None:
    """Take Newton's step, held back by doubt of the curvature, and suit the window to it."""
    curvature, bandwidth, square = s.fit[CURVATURE, 0], s.bandwidth[0], 0.0
    for term in range(terms):
        s.slope[term, 0] = s.fit[2 * term + 1, 0] - 2 * curvature * s.aim[term, 0]
        square += s.slope[term, 0] ** 2
    inverse_diagonal(s.gain, s.root, 0, 2 * terms)
    doubt = math.sqrt(noise * s.gain[CURVATURE, 0])
    steepness = max(max(curvature, 0.0) + doubt, math.sqrt(square) / (2 * TRUST * bandwidth))
    trim(s.slope, terms)
    add_multiple(s.aim, 0, 1 / (2 * steepness), s.slope, 0, terms)
    s.steepness[0] = steepness / math.sqrt(noise)
    sure = max(curvature, math.sqrt(square) / (2 * bandwidth)) / math.sqrt(noise)
    wanted = s.fixed_bandwidth or (BALANCE * (terms / 2 + 2) / rows) ** 0.25 / math.sqrt(sure)
    wanted = min(max(wanted, NARROWING * bandwidth), bandwidth / NARROWING)
    s.bandwidth[0] = min(max(wanted, NARROWEST), 0.5)
    # An aim far beyond an end would move no window, and could not find its way back.
    farthest = 0.5 - s.bandwidth[0] / 2 + _swing(s)
    s.aim[0, 0] = min(max(s.aim[0, 0], -farthest), farthest)
