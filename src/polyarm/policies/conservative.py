import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import log
from polyarm.kernels.machine import then
from polyarm.kernels.record import PER_ARM, PER_LANE, Array, Fields, Record
from polyarm.kernels.record_type import scratch
from polyarm.policies.contract import TENTATIVE, Program, Setting
from polyarm.policies.divergence import within
from polyarm.policies.selection import on_offer
from polyarm.policies.wrapper import NoiseWrapper, renew_chance, weighs_rewards
from polyarm.specs.rules import INTEGER, LARGEST, NOTHING, TEXT, number


class Conservative(NoiseWrapper):
    """Another policy, overruled whenever its choice might lose too much against a default arm.

    With chance 1 − δ, the expected reward of all choices so far is at least 1 − α times the default
    arm's, at every step. A choice stands only if confidence bounds show that this will still hold
    (Wu, Shariff, Lattimore and Szepesvári, 2016). It counts from when it is made, not when it is
    paid. The means must not change, and the default's must not be negative.

    Args:
        default: The arm's name. A whole number that is no arm's name is a position, from 0.
        default_mean: The default arm's mean, if it is known, which frees the policy sooner.
        worst_mean: With `sd`, the lowest that any arm's mean could be.

    >>> Conservative("thompson", default="A")
    conservative(thompson, default="A", alpha=0.1, delta=0.05)
    """

    default: Annotated[str | int, TEXT | INTEGER]
    alpha: Annotated[float, number(above=0, high=1)] = 0.1
    delta: Annotated[float, number(1e-100, 1)] = 0.05
    _: KW_ONLY
    default_mean: Annotated[float | None, number(0) | NOTHING] = None
    worst_mean: Annotated[float, number()] = 0.0

    reads_names = True

    def check(self) -> None:
        if self.sd is None and (self.worst_mean < 0 or (self.default_mean or 0) > 1):
            raise SpecError(f"{self.name}: a mean beyond 0 to 1 needs the rewards' sd=.")

    def program(self, setting: Setting) -> Program:
        inner, known = self.policy.program(setting), self.default_mean
        own: Fields = {
            "safe_arm": setting.position(self.default, self),
            "safe_share": 1 - self.alpha,
            "safe_rarity": math.log(setting.arms / self.delta),
            "safe_sd": self.sd or 0.0,
            "safe_worst": self.worst_mean,
            "safe_least": known or 0.0,  # that the default's mean can be, before any reward
            "safe_most": (LARGEST if self.sd else 1.0) if known is None else known,
            **dict.fromkeys(["safe_plays", "safe_count", "safe_mean", "safe_low"], PER_ARM),
            "safe_high": PER_LANE,  # the default's upper bound
            "safe_steps": PER_LANE,
            "safe_earned": PER_LANE,  # Σ plays·low over the other arms, those now gone included
        }
        return inner._replace(
            fields={**self.beside(inner, own), **TENTATIVE},
            choose=then(inner.choose, overrule),
            update=then(inner.update, tighten),
            start=then(inner.start, start),
            overrules=True,
        )


@kernel
def start(s: Record, turn: Record) -> None:
    for arm in range(s.arms):
        for lane in range(s.lanes):
            s.safe_low[arm, lane] = s.safe_least if arm == s.safe_arm else s.safe_worst
    for lane in range(s.lanes):
        s.safe_high[lane] = s.safe_most


@kernel
def overrule(s: Record, turn: Record) -> None:
    if turn.fault:
        return
    default, needed = s.safe_arm, scratch(s, 0.0)  # the lower bound that a choice must have
    for lane in range(s.lanes):
        owed = s.safe_share * (s.safe_steps[lane] + 1) - s.safe_plays[default, lane]
        mean = s.safe_high[lane] if owed > 0 else s.safe_low[default, lane]
        can_fall_back = on_offer(turn, default, lane)
        needed[lane] = owed * mean - s.safe_earned[lane] if can_fall_back else -math.inf
    for lane in range(s.lanes):
        if s.safe_low[turn.arm[lane], lane] < needed[lane]:
            turn.arm[lane] = default
    for lane in range(0 if s.tentative else s.lanes):
        _charge(s, turn.arm[lane], lane)
    if turn.explain or weighs_rewards(turn):
        _move_chances(needed, s, turn)
    renew_chance(turn)


@kernel
def _charge(s: Record, arm: int, lane: int) -> None:
    s.safe_steps[lane] += 1
    s.safe_plays[arm, lane] += 1
    s.safe_earned[lane] += 0.0 if arm == s.safe_arm else s.safe_low[arm, lane]


@kernel
def _move_chances(needed: Array, s: Record, turn: Record) -> None:
    moved = scratch(s, 0.0)
    for arm in range(s.arms):
        for lane in range(s.lanes):
            if s.safe_low[arm, lane] < needed[lane]:
                moved[lane] += turn.chances[arm, lane]
                turn.chances[arm, lane] = 0.0
    for lane in range(s.lanes):
        turn.chances[s.safe_arm, lane] = min(turn.chances[s.safe_arm, lane] + moved[lane], 1.0)


@kernel
def tighten(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        if turn.due[lane] and not turn.fault:
            if s.tentative:
                _charge(s, turn.arm[lane], lane)
            at = turn.arm[lane], lane
            s.safe_count[at] += 1
            s.safe_mean[at] += (turn.reward[lane] - s.safe_mean[at]) / s.safe_count[at]
            low, high = bounds(s.safe_mean[at], s.safe_count[at], s.safe_sd, s.safe_rarity)
            if turn.arm[lane] == s.safe_arm:
                s.safe_high[lane] = min(max(high, s.safe_least), s.safe_most)
                s.safe_low[at] = min(max(low, s.safe_least), s.safe_most)
            else:
                low = max(low, s.safe_worst)
                s.safe_earned[lane] += s.safe_plays[at] * (low - s.safe_low[at])
                s.safe_low[at] = low


@kernel
def bounds(mean: float, n: float, sd: float, rarity: float) -> tuple[float, float]:
    """An interval that ever misses the true mean, at any n, with chance exp(−rarity) at most."""
    if sd:  # Robbins's normal mixture
        radius = sd * math.sqrt((n + 1) * (2 * rarity + log(n + 1))) / n
        return mean - radius, mean + radius
    return within(mean, (rarity + 0.5 * log(4 * n)) / n)  # the Beta(½, ½) mixture
