"""Synthetic problems in which each arm has weights of its own on a random context."""

import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.normal import normal_pair
from polyarm.kernels.random import fork, key_for
from polyarm.kernels.record import Fields, Lanes, Record
from polyarm.kernels.vectors import WIDTH, add_product, load, repeated, total, whole_vectors
from polyarm.problems.contract import (
    ARM_COUNT,
    CONTEXT,
    MEANS,
    Dynamics,
    Group,
    Numbered,
    Problem,
    Scenario,
)
from polyarm.problems.noise import gaussian_noise, pay_bernoulli, pay_gaussian
from polyarm.problems.synthetic import (
    FEATURE_COUNT,
    SIZE,
    draw_normals,
    log_odds,
    numbered_columns,
    rate_at,
)
from polyarm.specs.rules import number


class Weighted(Problem, name=None):
    """Arms scored by b + w·x, where x is standard normal and each run draws its own b and w."""

    arms: Annotated[int, ARM_COUNT] = 10
    features: Annotated[int, FEATURE_COUNT] = 20
    _: KW_ONLY
    signal: Annotated[float, SIZE] = 1.0
    spread: Annotated[float, SIZE] = 0.0

    def _scenario(self, centre: float, own: Fields, pay: Kernel, move: Kernel) -> Scenario:
        room = whole_vectors(self.features)
        draws = 2 * whole_vectors(room // 2)  # they come in pairs, and whole vectors are quickest
        fields: Fields = {
            **own,
            "features": self.features,
            "room": room,
            "centre": centre,
            "spread": self.spread,
            "weight_sd": self.signal / math.sqrt(self.features),
            "offset": Lanes(rows="arms"),
            "weights": Lanes(rows="arms", each=room),
            "draws": draws,
            "x": Lanes(rows=draws),
        }
        dynamics = Dynamics(fields, pay, start, move, one_lane=True, work=self.arms * room / 4 + 60)
        groups = [Group(Numbered(self.arms))]
        columns = numbered_columns("x", self.features)
        return Scenario(str(self), groups, lambda _: dynamics, ranked=True, columns=columns)


class Linear(Weighted):
    """Each arm pays b + w·x and normal noise. The context x is standard normal.

    Each run draws every arm's b and w anew.

    Args:
        sd: That of the noise.
        signal: The typical size of w·x. At 0 the context tells nothing.
        spread: The standard deviation of b.
    """

    sd: Annotated[float, SIZE] = 1.0

    def scenario(self) -> Scenario:
        return self._scenario(0.0, gaussian_noise(self.sd), pay_gaussian, show_scores)


class Logistic(Weighted):
    """Each arm is clicked with log-odds b + w·x. The context x is standard normal.

    Each run draws every arm's b and w anew.

    Args:
        rate: The chance of a click at which b is centred.
        signal: The typical size of w·x. At 0 the context tells nothing.
        spread: The standard deviation of b.
    """

    rate: Annotated[float, number(1e-9, 1 - 1e-9)] = 0.1

    def scenario(self) -> Scenario:
        scenario = self._scenario(log_odds(self.rate), {}, pay_bernoulli, show_rates)
        return scenario._replace(reward_range=(0.0, 1.0))


@kernel
def start(p: Record, world: Record) -> None:
    key = key_for(world, MEANS, 0)
    for arm in range(p.arms):
        own = fork(key, arm)
        p.offset[arm, 0] = p.centre + p.spread * normal_pair(fork(own, 0))[0]
        for k in range(p.features):
            p.weights[arm * p.room + k, 0] = p.weight_sd * normal_pair(fork(own, k + 1))[0]


@kernel
def show_scores(p: Record, world: Record) -> None:
    draw_normals(p.x, p.draws, world, CONTEXT)
    for k in range(p.features):
        world.context[k, 0] = p.x[k, 0]
    for arm in range(p.arms):
        sums = repeated(0.0)
        for k in range(0, p.room, WIDTH):
            sums = add_product(sums, load(p.weights, arm * p.room + k), load(p.x, k))
        world.mean[arm, 0] = p.offset[arm, 0] + total(sums)


@kernel
def show_rates(p: Record, world: Record) -> None:
    show_scores(p, world)
    for arm in range(p.arms):
        world.mean[arm, 0] = rate_at(world.mean[arm, 0])
