import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import normal_pair
from polyarm.kernels.random import fork, key_for
from polyarm.kernels.record import PER_ARM, Fields, Lanes, Record
from polyarm.problems.contract import (
    ARM_COUNT,
    CONTEXT,
    MEANS,
    POOL,
    Dynamics,
    Group,
    Numbered,
    Problem,
    Scenario,
)
from polyarm.problems.noise import pay_bernoulli
from polyarm.problems.synthetic import (
    FEATURE_COUNT,
    draw_normals,
    log_odds,
    numbered_columns,
    rate_at,
)
from polyarm.specs.rules import number, whole

USER, ITEM = range(2)


class Recommender(Problem):
    """Visitors and items, each with features, and a catalogue that keeps changing.

    The log-odds of a click are b + u·v/√rank. The tastes u and the traits v are `rank` mixtures of
    the visitor's and the item's standard normal features, and b is the item's own appeal.

    Args:
        offered: The items on offer at a time.
        features: How many a visitor has, and an item too.
        turnover: After every so many steps the oldest item gives way to the next. When all have
            had their turn, the first comes back.
        rate: The chance of a click at which b is centred.
        spread: The standard deviation of b, which no feature shows.
    """

    items: Annotated[int, ARM_COUNT] = 200
    offered: Annotated[int, ARM_COUNT] = 20
    features: Annotated[int, FEATURE_COUNT] = 6
    rank: Annotated[int, FEATURE_COUNT] = 2
    _: KW_ONLY
    turnover: Annotated[int, whole(1, 10**12)] = 25
    rate: Annotated[float, number(1e-9, 1 - 1e-9)] = 0.1
    spread: Annotated[float, number(0, 100)] = 0.3

    def check(self) -> None:
        if self.offered > self.items:
            raise SpecError(f"{self}: more items are offered than there are.")

    def scenario(self) -> Scenario:
        fields: Fields = {
            **{name: getattr(self, name) for name in ("offered", "features", "rank", "turnover")},
            "centre": log_odds(self.rate),
            "spread": self.spread,
            "mixtures": Lanes(rows=2 * self.rank, each=self.features),  # [side, factor, feature]
            "traits": Lanes(rows=self.rank, each=self.items),
            "appeal": PER_ARM,
            "x": Lanes(rows=2 * self.features),
        }
        work = self.items * (self.rank + self.features)
        dynamics = Dynamics(fields, pay_bernoulli, start, visit, one_lane=True, work=work)
        return Scenario(
            str(self),
            [Group(Numbered(self.items), steps=5000)],
            lambda _: dynamics,
            (0.0, 1.0),
            ranked=True,
            columns=numbered_columns("visitor", self.features),
            arm_columns=numbered_columns("item", self.features),
            restricts=True,
        )


@kernel
def _factor(p: Record, side: int, factor: int) -> float:
    """One taste or trait of the features in `p.x`, with a variance of about 1."""
    first, mixed = (side * p.rank + factor) * p.features, 0.0
    for k in range(p.features):
        mixed += p.mixtures[first + k, 0] * p.x[k, 0]
    return mixed / math.sqrt(p.features)


@kernel
def start(p: Record, world: Record) -> None:
    draw_normals(p.mixtures, 2 * p.rank * p.features, world, POOL)
    for item in range(p.arms):
        key = fork(key_for(world, MEANS, 0), item)
        p.appeal[item, 0] = p.centre + p.spread * normal_pair(fork(key, 0))[0]
        for k in range(p.features):
            p.x[k, 0] = world.features[item * p.features + k, 0] = normal_pair(fork(key, k + 1))[0]
        for factor in range(p.rank):
            p.traits[factor * p.arms + item, 0] = _factor(p, ITEM, factor) / math.sqrt(p.rank)


@kernel
def visit(p: Record, world: Record) -> None:
    draw_normals(p.x, 2 * p.features, world, CONTEXT)
    for k in range(p.features):
        world.context[k, 0] = p.x[k, 0]
    oldest = (world.step - 1) // p.turnover % p.arms
    for item in range(p.arms):
        world.mean[item, 0] = p.appeal[item, 0]
        world.offered[item, 0] = item - oldest + (p.arms if item < oldest else 0) < p.offered
    for factor in range(p.rank):
        taste = _factor(p, USER, factor)
        for item in range(p.arms):
            world.mean[item, 0] += taste * p.traits[factor * p.arms + item, 0]
    for item in range(p.arms):
        world.mean[item, 0] = rate_at(world.mean[item, 0])
