from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import fill_normal
from polyarm.kernels.record import Record
from polyarm.problems.contract import ARM_COUNT, MEANS, Dynamics, Group, Numbered, Problem, Scenario
from polyarm.problems.noise import gaussian_noise, pay_gaussian
from polyarm.specs.rules import number


class Testbed(Problem):
    """Sutton and Barto's testbed: each run draws the means from N(mean, 1); noise is N(0, 1)."""

    arms: Annotated[int, ARM_COUNT] = 10
    mean: Annotated[float, number()] = 0.0

    __test__ = False  # or pytest would take it for a class of tests

    def scenario(self) -> Scenario:
        dynamics = Dynamics({"centre": self.mean, **gaussian_noise(1.0)}, pay_gaussian, start)
        groups = [Group(Numbered(self.arms))]
        return Scenario(
            str(self), groups, lambda _: dynamics, ranked=True, typical_reward=self.mean
        )


@kernel
def start(p: Record, world: Record) -> None:
    fill_normal(world.mean, world, MEANS)
    for arm in range(p.arms):
        for lane in range(p.lanes):
            world.mean[arm, lane] += p.centre
