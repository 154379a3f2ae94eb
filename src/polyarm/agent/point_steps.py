"""The agent's steps for many points at once. Each is a row of `points`."""

import math

from polyarm.agent import steps
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.random import fork
from polyarm.kernels.record import Array, Record
from polyarm.policies.actions import point, set_density, set_point


@kernel
def observe_rows(
    live: Record, cells: Array, points: Array, rows: Record, first: int, end: int
) -> None:
    set_density(live.turn, math.nan)
    for row in range(first, end):
        for dimension in range(points.shape[1]):
            set_point(live.turn, dimension, points[row, dimension])
        steps.observe_rows(live, cells, rows, row, row + 1)
        if live.turn.fault:
            return


@kernel
def preview_rows(
    live: Record, cells: Array, points: Array, _: Record, first: int, end: int
) -> None:
    """Draw the next choice for each row, with luck of its own. The caller puts the state back."""
    turn, stream = live.turn, live.turn.stream[0]
    for row in range(first, end):
        turn.stream[0] = fork(stream, row)
        steps.show_row(live, cells, row)
        call(live.choose, live.policy, turn)
        for dimension in range(points.shape[1]):
            points[row, dimension] = point(turn, dimension)
    turn.stream[0] = stream
