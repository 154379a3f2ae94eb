"""The agent's side of a set. Each of its arms waits for a reward as a decision of its own does."""

import math

from polyarm.agent import steps
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.record import PER_ARM, Lanes, Record
from polyarm.policies.actions import open_set, take
from polyarm.policies.contract import NOT_OFFERED

PLACE, SIZE = range(2)  # among the cells that are kept after the context's


class Picks:
    """One set, a row a place. An arm that has been removed is −1."""

    def __init__(self, room: int) -> None:
        amounts = dict.fromkeys(["chance", "probability", "reward", "cost"], PER_ARM)
        record = Record({"arm": Lanes("int64", "arms"), **amounts}, room, 1)
        self.room, self.type, self.address = room, record.type, record.address
        self.arm, self.chance, self.probability, self.reward, self.cost = (
            getattr(record, name)[:, 0] for name in ("arm", *amounts)
        )


@kernel
def draw(live: Record, picks: Record) -> int:
    """Choose a set and return its size. Its arms are pending, and their prices reserved."""
    turn = live.turn
    step, left, restricted = turn.step, turn.left[0], turn.restricted
    for arm in range(0 if restricted else turn.arms):
        turn.offered[arm, 0] = 1.0
    turn.restricted = True
    more = open_set(turn)
    while more:
        turn.step, turn.chance[0] = turn.step + 1, 0.0
        call(live.choose, live.policy, turn)
        arm = turn.arm[0]
        if turn.size and not (turn.fault or turn.offered[arm, 0]):
            turn.fault = NOT_OFFERED
        if turn.fault or not turn.size:
            break
        at = turn.place, 0
        picks.arm[at], picks.chance[at] = arm, turn.chance[0]
        picks.probability[at] = turn.chances[arm, 0] if turn.explain else math.nan
        more = take(turn)
    size: int = turn.place
    turn.place, turn.restricted = 0, restricted
    if turn.fault:
        turn.step, turn.left[0] = step, left
        for place in range(size):
            turn.pending[picks.arm[place, 0], 0] -= 1
        return steps.FAILED
    return size


@kernel
def issue(live: Record, tickets: Record, picks: Record, size: int) -> int:
    """Number the set's arms in a row, and return the first number, or 0 if there is no room."""
    turn, first = live.turn, tickets.issued + 1
    for number in range(first, first + max(size, 1)):
        taken = tickets.number[number % tickets.size, 0] or size > tickets.size
        if taken and tickets.size < tickets.most:
            return 0
    if tickets.vacant < size and tickets.places <= tickets.most:
        return 0
    if not size:
        steps.take_number(live, tickets)
    for place in range(size):
        turn.context[turn.kept + PLACE, 0], turn.context[turn.kept + SIZE, 0] = place, size
        steps.issue(live, tickets, picks.arm[place, 0], picks.chance[place, 0])
    return int(first)


@kernel
def look_up(live: Record, tickets: Record, picks: Record, first: int) -> int:
    """Write out a waiting set's arms and return its size, which is 0 for any other number."""
    slot = first % tickets.size
    if tickets.number[slot, 0] != first:
        return 0
    kept = tickets.place[slot, 0] * tickets.width + live.turn.kept
    size = 0 if tickets.cells[kept + PLACE, 0] else int(tickets.cells[kept + SIZE, 0])
    for place in range(min(size, picks.arms)):
        serial = tickets.serial[(first + place) % tickets.size, 0]
        picks.arm[place, 0] = steps.position(live, serial)
    return size


@kernel
def learn(
    live: Record, tickets: Record, picks: Record, size: int, first: int, has_costs: int
) -> bool:
    """Settle the set numbered from `first` and free what it did not cost; with 0, observe one."""
    turn = live.turn
    for place in range(size):
        arm, reward = picks.arm[place, 0], picks.reward[place, 0]
        turn.place = place
        turn.cost = picks.cost[place, 0] if has_costs else turn.price[max(arm, 0), 0]
        if first and steps.settle(live, tickets, first + place, reward) == steps.LEARNED:
            turn.left[0] += turn.price[arm, 0] - turn.cost
        elif not first and arm >= 0:
            steps.observe(live, arm, reward, picks.chance[place, 0])
        if turn.fault:
            break
        turn.above += reward
    turn.place, turn.above, turn.cost = 0, 0.0, math.nan
    return not turn.fault
