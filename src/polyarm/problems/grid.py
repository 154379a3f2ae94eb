from dataclasses import KW_ONLY
from typing import Annotated

import numpy as np

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.random import fork, key_for, uniform
from polyarm.kernels.record import Record
from polyarm.problems.contract import CONTEXT, Dynamics, Group, Problem, Scenario
from polyarm.problems.noise import pay_bernoulli
from polyarm.specs.columns import Column, category
from polyarm.specs.rules import NOTHING, listed, number, whole

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}  # in rows and columns


class Grid(Problem):
    """Each step starts on a random square, and pays 1 for a move that goes towards the goal.

    The context is the square's row and column. "up" is good only where the goal is up, so a policy
    needs a value for each square and move, as `per_state` keeps.

    Args:
        goal: Its row and column, from 0 at the top left. By default it is in the middle.
        noise: The chance that a move is paid the wrong way round.
    """

    size: Annotated[int, whole(2, 100)] = 5
    _: KW_ONLY
    goal: Annotated[tuple[int, int] | None, listed(whole(0, 99), 2) | NOTHING] = None
    noise: Annotated[float, number(0, 0.5)] = 0.1

    def check(self) -> None:
        if max(self.target) >= self.size:
            raise SpecError(f"{self}: the rows and columns run from 0 to {self.size - 1}.")

    @property
    def target(self) -> tuple[int, int]:
        return self.goal or (self.size // 2, self.size // 2)

    def means(self) -> dict[tuple[int, int], np.ndarray]:
        """Each move's mean reward, on every square but the goal."""
        moves = np.array([*MOVES.values()])
        return {
            (row, column): np.where(
                moves @ np.subtract(self.target, (row, column)) > 0, 1 - self.noise, self.noise
            )
            for row, column in np.ndindex(self.size, self.size)
            if (row, column) != self.target
        }

    def cells(self) -> dict[tuple[int, int], tuple[float, ...]]:
        """Each square's context, as a policy is shown it."""
        return {square: tuple(category(str(place)) for place in square) for square in self.means()}

    def scenario(self) -> Scenario:
        means = self.means()
        fields = {
            "squares": len(means),
            "places": np.concatenate([*self.cells().values()]),
            "means": np.concatenate([*means.values()]),
        }
        return Scenario(
            str(self),
            [Group([*MOVES])],
            lambda _: Dynamics(fields, pay_bernoulli, move=move),
            (0.0, 1.0),
            columns=[Column(name, self.size, numeric=False) for name in ("row", "column")],
        )


@kernel
def move(p: Record, world: Record) -> None:
    for lane in range(p.lanes):
        square = int(uniform(fork(key_for(world, CONTEXT, lane), 0)) * p.squares)
        for column in range(2):
            world.context[column, lane] = p.places[2 * square + column]
        for arm in range(p.arms):
            world.mean[arm, lane] = p.means[square * p.arms + arm]
