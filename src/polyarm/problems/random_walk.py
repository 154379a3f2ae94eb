from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import fill_normal
from polyarm.kernels.record import PER_ARM, Record
from polyarm.problems.contract import ARM_COUNT, MEANS, Dynamics, Group, Numbered, Problem, Scenario
from polyarm.problems.noise import gaussian_noise, pay_gaussian
from polyarm.specs.rules import number


class RandomWalk(Problem):
    """Means that start at 0 and each move by N(0, drift²) every step; noise is N(0, sd²)."""

    arms: Annotated[int, ARM_COUNT] = 10
    drift: Annotated[float, number(0)] = 0.01
    sd: Annotated[float, number(0)] = 1.0

    def scenario(self) -> Scenario:
        fields = {"drift": self.drift, "stride": PER_ARM, **gaussian_noise(self.sd)}
        dynamics = Dynamics(fields, pay_gaussian, move=move)
        return Scenario(str(self), [Group(Numbered(self.arms))], lambda _: dynamics, drifts=True)


@kernel
def move(p: Record, world: Record) -> None:
    if world.step == 1:
        return
    fill_normal(p.stride, world, MEANS)
    for arm in range(p.arms):
        for lane in range(p.lanes):
            world.mean[arm, lane] += p.drift * p.stride[arm, lane]
    world.moved = True
