"""Problems whose choices are points. A report counts those by how near the best they were."""

import math
from dataclasses import KW_ONLY
from typing import Annotated

import numpy as np

from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.random import fork, key_for, uniform
from polyarm.kernels.record import PER_LANE, Fields, Lanes, Record
from polyarm.problems.contract import CONTEXT, MEANS, Dynamics, Group, Problem, Scenario
from polyarm.problems.noise import gaussian_noise, luck, pay_gaussian
from polyarm.problems.synthetic import SIZE, draw_normals, numbered_columns, rate_at
from polyarm.specs.actions import Box
from polyarm.specs.rules import number, whole

DISTANCES = 0.01, 0.02, 0.05, 0.1, 0.2  # from the best point, as shares of a side
PARTS = "0-1%", "1-2%", "2-5%", "5-10%", "10-20%", "more"
STEPS = 10_000
WIDTH = number(1e-9, 1e9)
MOST_DOSE = MOST_PRICE = 100.0
HESITATION = 5.0  # a rise in price that takes 1 from the log-odds of a sale


@kernel
def _note_distance(p: Record, world: Record, distance: float) -> None:
    part = 0
    for at in range(len(DISTANCES)):
        part += distance > p.distances[at]
    world.arm[0] = part


@kernel
def _order_parts(world: Record) -> None:
    for part in range(world.arms):
        world.mean[part, 0] = -part


class Peak(Problem):
    """One sharp peak in a box of side 1, on the flank of a lower hill. Each run places both anew.

    At a distance d from the peak the mean is exp(−d/width), or else the hill's, if that is more.
    The hill is 0.4 high.

    Args:
        sd: That of the noise.
    """

    dimensions: Annotated[int, whole(1, 100)] = 1
    width: Annotated[float, WIDTH] = 0.05
    _: KW_ONLY
    sd: Annotated[float, SIZE] = 0.1

    def scenario(self) -> Scenario:
        fields: Fields = {
            "distances": np.array(DISTANCES),
            "dimensions": self.dimensions,
            "width": self.width,
            **dict.fromkeys(["summit", "hill"], Lanes(rows=self.dimensions)),
            **gaussian_noise(self.sd),
        }
        dynamics = Dynamics(fields, pay_peak, place_peak, one_lane=True, work=40)
        return Scenario(
            str(self),
            [Group(PARTS, STEPS)],
            lambda _: dynamics,
            space=Box((0.0,) * self.dimensions, (1.0,) * self.dimensions),
            policies=["uniform_point", *_grids(self.dimensions), "hoo"],
        )


def _grids(dimensions: int) -> list[str]:
    sides = {round(points ** (1 / dimensions)) for points in (10, 1000)}
    return [
        f"grid(gaussian_thompson, points={side})"
        for side in sorted(sides)
        if 1 < side**dimensions < 2000
    ]


@kernel
def place_peak(p: Record, world: Record) -> None:
    key = key_for(world, MEANS, 0)
    for dimension in range(p.dimensions):
        p.summit[dimension, 0] = uniform(fork(key, 2 * dimension))
        p.hill[dimension, 0] = uniform(fork(key, 2 * dimension + 1))
    world.best[0] = 1.0
    _order_parts(world)


@kernel
def pay_peak(p: Record, world: Record) -> None:
    to_summit = to_hill = 0.0
    for dimension in range(p.dimensions):
        to_summit += (world.point[dimension, 0] - p.summit[dimension, 0]) ** 2
        to_hill += (world.point[dimension, 0] - p.hill[dimension, 0]) ** 2
    distance = math.sqrt(to_summit)
    world.expected[0] = max(math.exp(-distance / p.width), 0.4 * math.exp(-4 * to_hill))
    _note_distance(p, world, distance)
    pay_gaussian(p, world)


class Personal(Problem, name=None):
    """Each case has standard normal features x and a score w·x, with w of length 1 drawn anew."""

    features: Annotated[int, whole(1, 500)] = 5

    def _scenario(self, most: float, own: Fields, pay: Kernel, move: Kernel) -> Scenario:
        draws = self.features + self.features % 2
        fields: Fields = {
            **own,
            "distances": np.array(DISTANCES),
            "features": self.features,
            "draws": draws,
            **dict.fromkeys(["x", "weights"], Lanes(rows=draws)),
            "best_point": PER_LANE,
        }
        dynamics = Dynamics(fields, pay, draw_weights, move, one_lane=True, work=100 + 5 * draws)
        return Scenario(
            str(self),
            [Group(PARTS, STEPS)],
            lambda _: dynamics,
            columns=numbered_columns("x", self.features),
            space=Box((0.0,), (most,)),
            policies=["uniform_point", "hoo", "grid(lin_ucb)", "smoothed"],
        )


@kernel
def draw_weights(p: Record, world: Record) -> None:
    draw_normals(p.weights, p.draws, world, MEANS)
    square = 0.0
    for k in range(p.features):
        square += p.weights[k, 0] ** 2
    for k in range(p.features):
        p.weights[k, 0] /= math.sqrt(square)
    _order_parts(world)


@kernel
def _next_score(p: Record, world: Record) -> float:
    draw_normals(p.x, p.draws, world, CONTEXT)
    score = 0.0
    for k in range(p.features):
        world.context[k, 0] = p.x[k, 0]
        score += p.weights[k, 0] * p.x[k, 0]
    return score


class Dosing(Personal):
    """A dose from 0 to 100 for each patient, whose right dose is 100/(1 + exp(0.4 − 0.7·w·x)).

    The features x are standard normal, and each run draws w, of length 1. A dose that is off by d
    earns exp(−d²/2·width²) and normal noise.

    Args:
        sd: That of the noise.
    """

    width: Annotated[float, WIDTH] = 10.0
    _: KW_ONLY
    sd: Annotated[float, SIZE] = 0.2

    def scenario(self) -> Scenario:
        own = {"width": self.width, **gaussian_noise(self.sd)}
        return self._scenario(MOST_DOSE, own, pay_dose, admit_patient)


@kernel
def admit_patient(p: Record, world: Record) -> None:
    p.best_point[0] = MOST_DOSE * rate_at(0.7 * _next_score(p, world) - 0.4)
    world.best[0] = 1.0


@kernel
def pay_dose(p: Record, world: Record) -> None:
    off = abs(world.point[0, 0] - p.best_point[0])
    world.expected[0] = math.exp(-((off / p.width) ** 2) / 2)
    _note_distance(p, world, off / MOST_DOSE)
    pay_gaussian(p, world)


class Pricing(Personal):
    """A price from 0 to 100 for each customer, who pays it or leaves.

    The log-odds of a sale are (worth − price)/5, and the worth is 100/(1 + exp(−0.6·w·x)). The
    features x are standard normal, and each run draws w, of length 1.
    """

    def scenario(self) -> Scenario:
        scenario = self._scenario(MOST_PRICE, {"worth": PER_LANE}, pay_price, admit_customer)
        return scenario._replace(reward_range=(0.0, MOST_PRICE))


@kernel
def admit_customer(p: Record, world: Record) -> None:
    """The best price is 5(1 + y), where y + ln y = worth/5 − 1, and it earns 5y."""
    p.worth[0] = MOST_PRICE * rate_at(0.6 * _next_score(p, world))
    wanted = p.worth[0] / HESITATION - 1
    y = max(wanted, 0.3)
    for _ in range(6):
        y *= (1 + wanted - math.log(y)) / (1 + y)
    p.best_point[0], world.best[0] = HESITATION * (1 + y), HESITATION * y


@kernel
def pay_price(p: Record, world: Record) -> None:
    price = world.point[0, 0]
    sale = rate_at((p.worth[0] - price) / HESITATION)
    world.expected[0], world.reward[0] = price * sale, price * (uniform(luck(world, 0)) < sale)
    _note_distance(p, world, abs(price - p.best_point[0]) / MOST_PRICE)
