import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import normal_pair
from polyarm.kernels.random import fork, key_for
from polyarm.kernels.record import Fields, Record
from polyarm.problems.contract import MEANS, Dynamics, Group, Numbered, Problem, Scenario
from polyarm.problems.noise import gaussian_noise, pay_gaussian
from polyarm.specs.columns import Column
from polyarm.specs.rules import number, whole

WAVES = 64


class Smooth(Problem):
    """Arms evenly placed from 0 to 1, whose means lie on a smooth curve that each run draws anew.

    An arm's one feature is its `position`. The means have variance 1, and two arms a distance d
    apart have the correlation exp(−d²/2·length²).

    Args:
        length: About how far a hill of the curve reaches to each side.
        sd: That of the noise.
    """

    arms: Annotated[int, whole(1, 100_000)] = 100
    length: Annotated[float, number(1e-6, 1e6)] = 0.1
    _: KW_ONLY
    sd: Annotated[float, number(0, 1e50)] = 1.0

    def scenario(self) -> Scenario:
        fields: Fields = {"length": self.length, **gaussian_noise(self.sd)}
        dynamics = Dynamics(fields, pay_gaussian, start)
        groups, columns = [Group(Numbered(self.arms))], [Column("position")]
        return Scenario(str(self), groups, lambda _: dynamics, ranked=True, arm_columns=columns)


@kernel
def start(p: Record, world: Record) -> None:
    """Sum random waves (Rahimi and Recht, 2007), which needs no matrix of the arms."""
    for lane in range(p.lanes):
        for arm in range(p.arms):
            world.features[arm, lane] = arm / max(p.arms - 1, 1)
        for wave in range(WAVES):
            key = fork(key_for(world, MEANS, lane), wave)
            frequency, (a, b) = normal_pair(fork(key, 0))[0] / p.length, normal_pair(fork(key, 1))
            angle = frequency / max(p.arms - 1, 1)
            height, turn = complex(a, -b) / WAVES**0.5, complex(math.cos(angle), math.sin(angle))
            for arm in range(p.arms):
                world.mean[arm, lane] += height.real
                height *= turn
