"""Takes a policy's own compiled steps through rows of a log. It is compiled once, for all."""

import numpy as np

from polyarm.agent.steps import observe
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.random import fork, uniform
from polyarm.kernels.record import Record
from polyarm.policies.contract import NOT_OFFERED
from polyarm.policies.selection import on_offer


@kernel
def learn_rows(live: Record, rows: Record) -> None:
    for row in range(rows.count):
        _show(live, rows, row)
        if not observe(live, rows.arm[row], rows.reward[row], rows.probability[row]):
            return


@kernel
def write_chances(live: Record, rows: Record) -> None:
    """Each arm's chance in each row, with nothing learned."""
    for row in range(rows.count):
        if _show(live, rows, row) and _choose(live):
            for arm in range(live.arms):
                rows.out[row * live.arms + arm, 0] = live.turn.chances[arm, 0]


@kernel
def write_values(live: Record, rows: Record, model: Record) -> None:
    """Each arm's estimate in each row, with nothing learned."""
    for row in range(rows.count):
        _show(live, rows, row)
        _choose(live)
        for arm in range(live.arms):
            rows.out[row * live.arms + arm, 0] = model.value[arm, 0]


@kernel
def replay_rows(live: Record, rows: Record, first: int, floor: float, undecided: int) -> int:
    """Learn from a row if it has the policy's choice, and then with chance floor/probability.

    Every choice thus meets a row at the same rate. A choice stands until it does, unless the
    context or the offers change. Marks those rows in `out`, and says whether a choice is due.
    """
    turn = live.turn
    varies = live.columns or rows.has_offers
    luck = fork(turn.stream[0] ^ np.uint64(0x5EED), 0)  # apart from the policy's own numbers
    for row in range(rows.count):
        if undecided or varies:
            _show(live, rows, row)
            turn.step = int(live.all_rewards[0]) + 1
            if not _choose(live):
                break
            undecided = 0
        if turn.arm[0] == rows.arm[row] and (
            uniform(fork(luck, first + row)) * rows.probability[row] < floor
        ):
            if not observe(live, rows.arm[row], rows.reward[row], turn.chance[0]):
                break
            rows.out[row, 0], undecided = 1.0, 1
    return undecided


@kernel
def _choose(live: Record) -> bool:
    turn = live.turn
    if not turn.fault:
        call(live.choose, live.policy, turn)
    if not (turn.fault or on_offer(turn, turn.arm[0], 0)):
        turn.fault = NOT_OFFERED
    return not turn.fault


@kernel
def _show(live: Record, rows: Record, row: int) -> bool:
    """Put a row's context and offers in the turn, and say whether any arm it knows is offered."""
    turn, width = live.turn, rows.arm_columns
    for column in range(live.columns):
        turn.context[column, 0] = rows.cells[row * live.columns + column]
    turn.restricted = rows.has_offers and rows.offers[row] < rows.offers[row + 1]
    if not turn.restricted:
        return True
    for arm in range(live.arms):
        turn.offered[arm, 0] = 0
    known = False
    for entry in range(rows.offers[row], rows.offers[row + 1]):
        arm = rows.offered[entry]
        if arm >= 0:
            turn.offered[arm, 0], known = 1, True
            for column in range(width):
                turn.features[arm * width + column, 0] = rows.features[entry * width + column]
    return known
