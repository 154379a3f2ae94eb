"""Plays arms that were observed: their true means as they stand, or drawn from a `Pool`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polyarm.kernels.beta import beta
from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import normal_pair
from polyarm.kernels.random import fork, key_for, uniform
from polyarm.kernels.record import PER_ARM, Fields, Record
from polyarm.problems.contract import MEANS, POOL, Dynamics
from polyarm.problems.noise import luck, pay_bernoulli
from polyarm.problems.pooling import GRID, Evidence, Pool


class ObservedArms(NamedTuple):
    """`table.rewards` holds each arm's rewards in rising order. Rewards of 0 or 1 need none."""

    evidence: Evidence
    pool: Pool | None
    table: Record | None
    first_reward: np.ndarray
    reward_range: tuple[float, float]

    def dynamics(self, groups: Sequence[int]) -> Dynamics:
        chosen, first = np.asarray(groups), self.evidence.first_arm
        arms = (first[chosen, None] + np.arange(first[chosen[0] + 1] - first[chosen[0]])).ravel()
        pool, unused = self.pool, np.zeros(0)
        fields: Fields = {
            "counts": self.evidence.trials[arms],
            "means": self.evidence.mean[arms],
            "variances": self.evidence.variance[chosen],
            "pooled": pool is not None,
            "ratios": pool.ratio if pool else unused,
            "chances": pool.chance[chosen].ravel() if pool else unused,
            "centres": pool.centre[chosen].ravel() if pool else unused,
            "weights": pool.weight[chosen].ravel() if pool else unused,
        }
        if self.table is None:
            return Dynamics(fields, pay_bernoulli, start_rates)
        fields = {
            **fields,
            "table": self.table,
            "first_reward": self.first_reward[arms],
            "end_reward": self.first_reward[arms + 1],
            "low": self.reward_range[0],
            "high": self.reward_range[1],
            "squeeze": PER_ARM,
        }
        return Dynamics(fields, pay_resampled, start_amounts)


@kernel
def _draw_ratio(p: Record, world: Record, lane: int) -> tuple[float, float, float]:
    """A run's ratio of variances, with the centre and its weight at that ratio."""
    u, first, at = uniform(fork(key_for(world, POOL, lane), 2)), world.group[lane] * GRID, 0
    while at < GRID - 1 and u >= p.chances[first + at]:
        u -= p.chances[first + at]
        at += 1
    return p.ratios[at], p.centres[first + at], p.weights[first + at]


@kernel
def _as_observed(p: Record, world: Record) -> None:
    for arm in range(p.arms):
        for lane in range(p.lanes):
            world.mean[arm, lane] = p.means[world.group[lane] * p.arms + arm]


@kernel
def start_rates(p: Record, world: Record) -> None:
    _as_observed(p, world)
    for lane in range(p.lanes if p.pooled else 0):
        ratio, centre, weight = _draw_ratio(p, world, lane)
        a, b = centre * (weight + 1), (1 - centre) * (weight + 1)
        centre = min(max(beta(a, b, key_for(world, POOL, lane)), 1e-15), 1 - 1e-15)
        for arm in range(p.arms):
            count, rate = p.counts[world.group[lane] * p.arms + arm], world.mean[arm, lane]
            a, b = centre / ratio + count * rate, (1 - centre) / ratio + count * (1 - rate)
            world.mean[arm, lane] = beta(a, b, fork(key_for(world, MEANS, lane), arm))


@kernel
def start_amounts(p: Record, world: Record) -> None:
    _as_observed(p, world)
    for lane in range(p.lanes if p.pooled else 0):
        variance = p.variances[world.group[lane]]
        ratio, centre, weight = _draw_ratio(p, world, lane)
        centre += math.sqrt(variance / weight) * normal_pair(fork(key_for(world, POOL, lane), 0))[0]
        for arm in range(p.arms):
            count, seen = p.counts[world.group[lane] * p.arms + arm], world.mean[arm, lane]
            trust = count * ratio / (1 + count * ratio)
            z = normal_pair(fork(key_for(world, MEANS, lane), arm))[0]
            mean = centre + trust * (seen - centre) + math.sqrt(variance * trust / count) * z
            mean = min(max(mean, p.low), p.high)
            world.mean[arm, lane] = mean
            # Rewards move with their mean, and close in on it as far as keeps them in range.
            if mean < seen and p.low > -math.inf:
                p.squeeze[arm, lane] = (seen - mean) / (seen - p.low)
            elif mean > seen and p.high < math.inf:
                p.squeeze[arm, lane] = (mean - seen) / (p.high - seen)


@kernel
def pay_resampled(p: Record, world: Record) -> None:
    for lane in range(p.lanes):
        at = world.group[lane] * p.arms + world.arm[lane]
        rows = p.end_reward[at] - p.first_reward[at]
        row = p.first_reward[at] + int(uniform(luck(world, lane)) * rows)
        reward, seen = p.table.rewards[row], p.means[at]
        reward += world.expected[lane] - seen - p.squeeze[world.arm[lane], lane] * (reward - seen)
        world.reward[lane] = min(max(reward, p.low), p.high)
