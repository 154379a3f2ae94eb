"""The agent's side of a choice and of a reward. It is compiled once, for all policies."""

import math

import numpy as np

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.record import PER_ARM, PER_LANE, Array, Fields, Lanes, Record
from polyarm.policies.contract import NOT_OFFERED, policy_stream
from polyarm.policies.selection import on_offer
from polyarm.specs.columns import ABSENT, FIRST_CODE
from polyarm.specs.rules import LARGEST

# What an agent keeps, whatever its policy.
BOOKS: Fields = {
    "serials": 0,  # given out so far
    "serial": Lanes("int64", "arms"),  # rises with position, and stays when positions shift
    "decisions": PER_ARM,
    "rewards": PER_ARM,
    "mean": PER_ARM,
    "all_rewards": PER_LANE,
}

FAILED, NO_ROOM = -1, -2  # in place of an arm
IGNORED, LEARNED = 0, 1


@kernel
def set_stream(turn: Record, seed: int) -> None:
    turn.stream[0] = policy_stream(np.uint64(seed), 0, 0)


@kernel
def vet(live: Record) -> bool:
    """Whether the context that `Columns.writer` wrote is sound. It finishes the writing."""
    sound = True
    for column in range(live.columns):
        cell = live.turn.context[column, 0]
        sound &= (abs(cell) <= LARGEST) | ((cell >= FIRST_CODE) & (cell <= ABSENT))
        live.turn.context[column, 0] = math.nan if cell == ABSENT else cell
    return sound


@kernel
def decide(live: Record, tickets: Record) -> tuple[int, int, float]:
    """Choose, and return the arm, the decision's number and its probability."""
    turn = live.turn
    if tickets.number[(tickets.issued + 1) % tickets.size, 0] and tickets.size < tickets.most:
        return NO_ROOM, 0, 0.0
    if tickets.width and not tickets.vacant:
        return NO_ROOM, 0, 0.0
    if not _draw(live):
        return FAILED, 0, 0.0
    arm = turn.arm[0] + 0  # as a signed number
    issue(live, tickets, arm, turn.chance[0])
    return arm, tickets.issued, _probability(turn)


@kernel
def rehearse(live: Record) -> float:
    """Choose with every chance worked out, for a caller who will put the state back."""
    live.turn.explain, live.turn.integrate = True, live.samples
    _draw(live)
    return _probability(live.turn)


@kernel
def draw_rows(live: Record, cells: Array, rows: Record, first: int, end: int) -> None:
    turn = live.turn
    for row in range(first, end):
        show_row(live, cells, row)
        if not _draw(live):
            return
        rows.arm[row, 0], rows.chance[row, 0] = turn.arm[0], turn.chance[0]
        rows.probability[row, 0] = _probability(turn)


@kernel
def issue_rows(live: Record, tickets: Record, cells: Array, rows: Record) -> None:
    for row in range(rows.count):
        show_row(live, cells, row)
        issue(live, tickets, rows.arm[row, 0], rows.chance[row, 0])


@kernel
def settle(live: Record, tickets: Record, number: int, reward: float) -> int:
    """Learn a decision's reward, unless it has had one or its arm has gone."""
    slot = number % tickets.size
    if tickets.number[slot, 0] != number:
        return IGNORED
    arm = position(live, tickets.serial[slot, 0])
    if arm >= 0:
        if tickets.width:
            first = tickets.place[slot, 0] * tickets.width
            _copy(live.turn.context, 0, tickets.cells, first, tickets.width)
        live.turn.pending[arm, 0] -= 1
        if not _learn(live, arm, reward, tickets.chance[slot, 0]):
            live.turn.pending[arm, 0] += 1
            return FAILED
    _release(tickets, slot)
    return LEARNED if arm >= 0 else IGNORED


@kernel
def settle_rows(live: Record, tickets: Record, rows: Record, first: int, end: int) -> int:
    learned = 0
    for row in range(first, end):
        if not live.turn.fault:
            learned += settle(live, tickets, rows.number[row, 0], rows.reward[row, 0])
    return learned


@kernel
def observe(live: Record, arm: int, reward: float, chance: float) -> bool:
    """Learn a reward that no decision led to. It is a pull, so the step keeps up with it."""
    step = live.turn.step
    live.turn.step = max(step, int(live.all_rewards[0]) + 1)
    _append_features(live, arm)
    if _learn(live, arm, reward, chance):
        return True
    live.turn.step = step
    return False


@kernel
def observe_rows(live: Record, cells: Array, rows: Record, first: int, end: int) -> None:
    for row in range(first, end):
        show_row(live, cells, row)
        if not observe(live, rows.arm[row, 0], rows.reward[row, 0], rows.chance[row, 0]):
            return


@kernel
def _copy(out: Array, at: int, source: Array, first: int, count: int) -> None:
    for item in range(count):
        out[at + item, 0] = source[first + item, 0]


@kernel
def show_row(live: Record, cells: Array, row: int) -> None:
    for column in range(live.columns):
        live.turn.context[column, 0] = cells[row, column]


@kernel
def _append_features(live: Record, arm: int) -> None:
    """Put an arm's features after the context, where `update` looks for them."""
    turn = live.turn
    _copy(turn.context, live.columns, turn.features, arm * live.arm_columns, live.arm_columns)


@kernel
def _draw(live: Record) -> bool:
    turn = live.turn
    turn.step += 1
    turn.chance[0] = 0.0  # not that of the last reward, which a wrapper would take for news
    call(live.choose, live.policy, turn)
    if not (turn.fault or on_offer(turn, turn.arm[0], 0)):
        turn.fault = NOT_OFFERED
    if turn.fault:
        turn.step -= 1
        return False
    turn.pending[turn.arm[0], 0] += 1
    return True


@kernel
def _probability(turn: Record) -> float:
    return turn.chances[turn.arm[0], 0] if turn.explain else math.nan


@kernel
def take_number(live: Record, tickets: Record) -> int:
    """Count a decision, and return its row, which is empty."""
    tickets.issued += 1
    slot: int = tickets.issued % tickets.size
    if tickets.number[slot, 0]:  # the oldest decision that could still be answered expires
        given_up = position(live, tickets.serial[slot, 0])
        if given_up >= 0:
            live.turn.pending[given_up, 0] -= 1
        _release(tickets, slot)
    return slot


@kernel
def issue(live: Record, tickets: Record, arm: int, chance: float) -> None:
    slot = take_number(live, tickets)
    tickets.number[slot, 0], tickets.chance[slot, 0] = tickets.issued, chance
    tickets.serial[slot, 0] = live.serial[arm, 0]
    live.decisions[arm, 0] += 1
    if tickets.width:
        tickets.vacant -= 1
        tickets.place[slot, 0] = place = tickets.free[tickets.vacant, 0]
        _append_features(live, arm)
        _copy(tickets.cells, place * tickets.width, live.turn.context, 0, tickets.width)


@kernel
def _release(tickets: Record, slot: int) -> None:
    tickets.number[slot, 0] = 0
    if tickets.width:
        tickets.free[tickets.vacant, 0] = tickets.place[slot, 0]
        tickets.vacant += 1


@kernel
def position(live: Record, serial: int) -> int:
    """The arm with this serial number, or −1."""
    if serial < live.arms and live.serial[serial, 0] == serial:
        return serial
    low, high = 0, live.arms - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if live.serial[middle, 0] < serial else (low, middle)
    return low if live.serial[low, 0] == serial else -1


@kernel
def _learn(live: Record, arm: int, reward: float, chance: float) -> bool:
    turn = live.turn
    turn.arm[0], turn.reward[0], turn.chance[0], turn.due[0] = arm, reward, chance, 1
    call(live.update, live.policy, turn)
    if turn.fault:
        return False
    live.all_rewards[0] += 1
    live.rewards[arm, 0] += 1
    live.mean[arm, 0] += (reward - live.mean[arm, 0]) / live.rewards[arm, 0]
    return True
