import math
from typing import Annotated

import numpy as np

from polyarm.errors import LimitError, SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import then
from polyarm.kernels.record import Record
from polyarm.policies.actions import set_density
from polyarm.policies.auto import Auto
from polyarm.policies.contract import Policy, Program, Setting
from polyarm.policies.given import as_policy
from polyarm.policies.points import PointPolicy, box_fields, place_point
from polyarm.policies.wrapper import Wrapper
from polyarm.specs.actions import Box
from polyarm.specs.rules import Rule, whole

MOST_POINTS = 1_000_000


class EvenGrid(Wrapper, PointPolicy, name="grid"):
    """Any policy, on points at the centres of equal cells of an interval or a box.

    It is the yardstick: few points miss the peak, and many take long to try.

    Args:
        points: How many there are along each side.
    """

    policy: Annotated[Policy, Rule("a policy", as_policy)] = Auto()
    points: Annotated[int, whole(1, MOST_POINTS)] = 10

    def bins(self, box: Box) -> int:
        count: int = self.points ** len(box.low)
        if count > MOST_POINTS:
            raise LimitError(
                f"{self} has {count:,} points in {len(box.low)} dimensions, and the limit is "
                f"{MOST_POINTS:,}. hoo needs no grid."
            )
        return count

    def bins_of(self, box: Box, points: np.ndarray) -> np.ndarray:
        shares = (points - box.low) / np.subtract(box.high, box.low)
        cells = np.minimum((shares * self.points).astype(int), self.points - 1)
        return np.asarray(cells @ self.points ** np.arange(len(box.low)))

    def program(self, setting: Setting) -> Program:
        inner = self.policy.program(setting._replace(space=None))
        if inner.goal or inner.objects is not None:
            raise SpecError(f"{self} takes a compiled policy that does not stop by itself.")
        fields = self.beside(inner, {**box_fields(setting), "points_a_side": self.points})
        return inner._replace(fields=fields, choose=then(inner.choose, place), one_lane=True)


@kernel
def place(s: Record, turn: Record) -> None:
    rest = turn.arm[0] + 0
    for dimension in range(s.dimensions):
        rest, cell = divmod(rest, s.points_a_side)
        place_point(s, turn, dimension, (cell + 0.5) / s.points_a_side)
    set_density(turn, math.nan)
