"""The driver's step where a choice is a set of arms or a point. Runs are played one at a time."""

import numpy as np

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.random import fork
from polyarm.kernels.record import Fields, Record
from polyarm.policies.actions import open_set, point, take
from polyarm.policies.allocation import ALLOCATION, allocate
from polyarm.policies.contract import NOT_OFFERED, OUTSIDE
from polyarm.simulation import driver, ledger, mailbox
from polyarm.specs.actions import Box, Sets, Space

# A row of the mailbox holds a set's size and then, for each of its arms, these and its cells.
ARM, CHANCE, REWARD, COST, CELLS = range(5)
# In `set_sums`: the best total, what the first places earn, and each bin's share of the budget.
OPTIMUM, BY_PLACE, SPENDING = 0, 1, 11


def parcel_size(space: Space, cells: int) -> int:
    """The numbers that wait in the mailbox with each choice."""
    if isinstance(space, Sets):
        return 1 + space.size * (CELLS + cells)
    return cells + (space.kept if space else 0)


def job_fields(space: Space, arms: int, bins: int) -> Fields:
    if space is None:
        return {}
    if isinstance(space, Box):
        low, high = np.array(space, float)
        return {"dimensions": len(low), "low": low, "high": high}
    return {
        "slots": space.size,
        "budgeted": space.costs is not None,
        "optimum": Record(ALLOCATION, arms, 1),
        "set_sums": np.zeros(SPENDING + bins),
    }


@kernel
def step_to_point(job: Record, turn: Record, step: int, last_step: int) -> None:
    world = job.world
    turn.step = step
    _move(job, turn, step)
    call(job.policy_choose, job.policy, turn)
    for dimension in range(job.dimensions):
        world.point[dimension, 0] = coordinate = point(turn, dimension)
        if not (turn.fault or job.low[dimension] <= coordinate <= job.high[dimension]):
            turn.fault = OUTSIDE
    if turn.fault or world.fault:
        return
    call(job.problem_pay, job.problem, world)
    if world.fault:
        return
    job.ledger.pulls[world.arm[0], 0] += 1
    short = world.best[0] - world.expected[0] > ledger.TOLERANCE * abs(world.best[0])
    job.ledger.hits[0] += short and world.arm[0] == 0  # the ledger counts only an exact hit
    _enter(job)
    turn.reward[0] = world.reward[0]
    driver.give_feedback(job, turn, last_step)


@kernel
def step_to_set(job: Record, turn: Record, step: int, last_step: int) -> None:
    world, box = job.world, job.mailbox
    _move(job, turn, step)
    if step == 1 and job.budgeted:
        _open_purse(job, turn, last_step)
    for arm in range(job.arms):
        turn.offered[arm, 0] = world.offered[arm, 0] if job.restricts else 1.0
    now = step % box.rows
    first = now * box.cells
    reward = expected = world.above = 0.0
    more = open_set(turn)
    while more and _pick(job, turn):
        _pay(job, turn)
        _pack(job, turn, first + 1 + turn.place * (CELLS + turn.kept))
        world.above = reward = reward + world.reward[0]
        expected += world.expected[0]
        more = take(turn) and turn.place < job.slots
    if turn.fault or world.fault:
        return
    box.contexts[first, 0], world.reward[0], world.expected[0] = turn.place, reward, expected
    job.set_sums[OPTIMUM] += world.best[0]
    _enter(job)
    wait = mailbox.wait(box, world, 0)
    if wait < last_step - step:
        mailbox.chain(box, now, int(wait), 0)
    driver.offer_all(turn)
    while box.first[now, 0] and not turn.fault:
        row = box.first[now, 0] - 1
        box.first[now, 0] = box.next[row, 0]
        _learn_set(job, turn, row * box.cells)


@kernel
def _move(job: Record, turn: Record, step: int) -> None:
    world, book = job.world, job.ledger
    world.step = step
    call(job.problem_move, job.problem, world)
    world.moved = False
    if job.contextual:
        driver.show(job, turn)
        for arm in range(job.arms):
            book.summed_means[arm, 0] += world.mean[arm, 0]


@kernel
def _enter(job: Record) -> None:
    """Count this step. One that spends faster than the optimum may earn more, for a while."""
    world, book = job.world, job.ledger
    book.best[0] = world.best[0]
    ahead = world.expected[0] - world.best[0]
    if ahead > ledger.TOLERANCE * abs(world.best[0]):
        book.regret[0] -= ahead
    ledger.enter(book, world, 1.0)


@kernel
def _open_purse(job: Record, turn: Record, last_step: int) -> None:
    """Tell the policy its budget, and find what a step of the best use of it earns."""
    world = job.world
    turn.left[0] = world.budget[0]
    for arm in range(job.arms):
        turn.price[arm, 0] = world.price[arm, 0]
    pace = world.budget[0] / last_step
    world.best[0] = allocate(job.optimum, world.mean, world.mean_cost, job.slots, pace)


@kernel
def _pick(job: Record, turn: Record) -> bool:
    turn.step += 1
    turn.chance[0] = 0.0
    call(job.policy_choose, job.policy, turn)
    if turn.size and not (turn.fault or turn.offered[turn.arm[0], 0]):
        turn.fault = NOT_OFFERED
    return turn.size > 0 and not (turn.fault or job.world.fault)


@kernel
def _pay(job: Record, turn: Record) -> None:
    """Each arm has luck of its own, wherever it is placed and whichever policy picked it."""
    world, arm = job.world, turn.arm[0]
    stream, step = world.stream[0], world.step
    world.stream[0] = fork(fork(stream, step), arm)
    world.step = step | 1  # at an even step, normal noise would be the spare from the one before
    world.arm[0], world.place, world.expected[0] = arm, turn.place, world.mean[arm, 0]
    call(job.problem_pay, job.problem, world)
    world.stream[0], world.step = stream, step
    job.ledger.pulls[arm, 0] += 1
    if BY_PLACE + turn.place < SPENDING:
        job.set_sums[BY_PLACE + turn.place] += world.expected[0]
    if world.cost:
        job.set_sums[SPENDING + job.ledger.bin[0]] += world.cost / world.budget[0]


@kernel
def _pack(job: Record, turn: Record, at: int) -> None:
    parcel, world = job.mailbox.contexts, job.world
    parcel[at + ARM, 0], parcel[at + CHANCE, 0] = turn.arm[0], turn.chance[0]
    parcel[at + REWARD, 0], parcel[at + COST, 0] = world.reward[0], world.cost
    driver.note_choice(job, turn)
    for cell in range(turn.kept):
        parcel[at + CELLS + cell, 0] = turn.context[cell, 0]


@kernel
def _learn_set(job: Record, turn: Record, first: int) -> None:
    parcel = job.mailbox.contexts
    turn.above = 0.0
    for place in range(int(parcel[first, 0])):
        at = first + 1 + place * (CELLS + turn.kept)
        turn.arm[0] = arm = int(parcel[at + ARM, 0])
        turn.chance[0], turn.reward[0] = parcel[at + CHANCE, 0], parcel[at + REWARD, 0]
        turn.place, turn.cost, turn.due[0] = place, parcel[at + COST, 0], 1
        for cell in range(turn.kept):
            turn.context[cell, 0] = parcel[at + CELLS + cell, 0]
        turn.pending[arm, 0] -= 1
        turn.left[0] += turn.price[arm, 0] - turn.cost
        call(job.policy_update, job.policy, turn)
        turn.above += parcel[at + REWARD, 0]


PLAY = {
    "arm": driver.play,
    "set": driver.player(step_to_set),
    "point": driver.player(step_to_point),
}
