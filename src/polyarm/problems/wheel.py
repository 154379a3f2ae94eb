import math
from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import direction
from polyarm.kernels.random import fork, fraction, key_for
from polyarm.kernels.record import Record
from polyarm.problems.contract import CONTEXT, Dynamics, Group, Problem, Scenario
from polyarm.problems.noise import gaussian_noise, pay_gaussian
from polyarm.specs.columns import Column
from polyarm.specs.rules import number

ARMS = "steady", "north-east", "north-west", "south-east", "south-west"
STEADY, ORDINARY, PRIZE = 1.2, 1.0, 50.0


class Wheel(Problem):
    """A test of exploration (Riquelme, Tucker and Snoek, 2018). The context is a point in a disc.

    One arm always pays 1.2. Four pay 1, but each pays 50 in its own quarter of the rim, which
    is where the radius is over `delta`. The thinner the rim, the harder the prizes are to find.
    """

    delta: Annotated[float, number(0, 1)] = 0.5
    sd: Annotated[float, number(0)] = 0.01

    def scenario(self) -> Scenario:
        dynamics = Dynamics(
            {"delta": self.delta, **gaussian_noise(self.sd)}, pay_gaussian, move=spin
        )
        columns = Column("east"), Column("north")
        return Scenario(str(self), [Group(ARMS)], lambda _: dynamics, columns=columns)


@kernel
def spin(p: Record, world: Record) -> None:
    for lane in range(p.lanes):
        bits = fork(key_for(world, CONTEXT, lane), 0)
        radius, (east, north) = math.sqrt(fraction(bits, 0, 40)), direction(bits)
        world.context[0, lane], world.context[1, lane] = radius * east, radius * north
        lucky = 1 + (east < 0) + 2 * (north < 0) if radius > p.delta else 0
        world.mean[0, lane] = STEADY
        for arm in range(1, len(ARMS)):
            world.mean[arm, lane] = PRIZE if arm == lucky else ORDINARY
