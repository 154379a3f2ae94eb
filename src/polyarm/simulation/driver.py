"""The one loop that plays every policy on every problem: choose, pay, count, update."""

from collections.abc import Callable

from polyarm.kernels.compile import call, kernel
from polyarm.kernels.machine import Kernel
from polyarm.kernels.random import fork
from polyarm.kernels.record import Record
from polyarm.kernels.record_type import clear
from polyarm.policies.contract import NOT_OFFERED, policy_stream
from polyarm.policies.selection import on_offer
from polyarm.simulation import ledger, mailbox

PROBLEM_LUCK = 1  # the branch of the seed that problems draw from


def player(take_step: Callable[[Record, Record, int, int], None]) -> Kernel:
    """The loop, around the step for one kind of choice."""

    @kernel
    def play(job: Record, turn: Record) -> None:
        """Play a task's runs, a block at a time, until they end, fail or are told to stop."""
        world, book = job.world, job.ledger
        played = job.control.played
        for first in range(0, job.runs, job.lanes):
            filled = min(job.lanes, job.runs - first)
            last_step = seat(job, turn, first, filled)
            call(job.problem_start, job.problem, world)
            call(job.policy_start, job.policy, turn)
            for step in range(1, last_step + 1):
                if not (turn.fault or world.fault):
                    take_step(job, turn, step, last_step)
                if job.control.stop or turn.fault or world.fault:
                    return
                played[job.counter] += filled
            if job.contextual:
                ledger.average_means(book, world)
            ledger.count_pulls(book, world, job.sign, filled)

    return play


@kernel
def seat(job: Record, turn: Record, first: int, filled: int) -> int:
    """Give each lane its run, and return the longest. Spare lanes repeat the last, uncounted."""
    world, book = job.world, job.ledger
    clear(job.policy), clear(job.problem), clear(job.mailbox)
    clear(turn), clear(world), clear(book)
    last_step = 0
    for lane in range(job.lanes):
        place, run = divmod(job.first_run + first + min(lane, filled - 1), job.runs_a_group)
        group = job.groups[place]
        world.group[lane], book.length[lane], turn.due[lane] = place, job.lengths[place], 1
        world.stream[lane] = fork(fork(fork(job.seed, PROBLEM_LUCK), group), run)
        turn.stream[lane] = policy_stream(job.seed, group, run)
        turn.horizon[lane] = book.length[lane]
        last_step = max(last_step, book.length[lane])
    turn.step, world.step, world.moved, book.first_run = 0, 0, True, first
    ledger.open_segments(book, world, filled)
    return last_step


@kernel
def take_step(job: Record, turn: Record, step: int, last_step: int) -> None:
    world, book, sign, offset = job.world, job.ledger, job.sign, job.offset
    turn.step = world.step = step
    call(job.problem_move, job.problem, world)
    if job.contextual:
        show(job, turn)
        ledger.find_best_offered(book, world, turn, sign)
    elif world.moved:
        ledger.find_best(book, world, sign)
        world.moved = False

    call(job.policy_choose, job.policy, turn)
    if job.contextual and not turn.fault:
        note_choice(job, turn)
    if turn.fault or world.fault:
        return
    for lane in range(job.lanes):
        world.arm[lane] = turn.arm[lane]
    for lane in range(job.lanes):
        world.expected[lane] = world.mean[turn.arm[lane], lane]
        book.pulls[turn.arm[lane], lane] += book.playing[lane]

    call(job.problem_pay, job.problem, world)
    if world.fault:
        return
    ledger.enter(book, world, sign)
    for lane in range(job.lanes):  # a policy always maximises
        turn.reward[lane] = offset + sign * world.reward[lane]
    give_feedback(job, turn, last_step)


@kernel
def give_feedback(job: Record, turn: Record, last_step: int) -> None:
    if not turn.late:
        call(job.policy_update, job.policy, turn)
        return
    mailbox.post(job.mailbox, turn, job.world, last_step)
    if job.restricts:
        offer_all(turn)
    while not turn.fault and mailbox.collect(job.mailbox, turn):
        call(job.policy_update, job.policy, turn)


@kernel
def offer_all(turn: Record) -> None:
    """A late reward has nothing to do with the latest offer, and an agent learns it with none."""
    for arm in range(turn.arms):
        for lane in range(turn.lanes):
            turn.offered[arm, lane] = 1.0


@kernel
def show(job: Record, turn: Record) -> None:
    """Let the policy see the context, the offer and the arms' features."""
    world = job.world
    for column in range(job.columns):
        for lane in range(job.lanes):
            turn.context[column, lane] = world.context[column, lane]
    for row in range(job.arms * job.arm_columns):
        for lane in range(job.lanes):
            turn.features[row, lane] = world.features[row, lane]
    if job.restricts:
        for arm in range(job.arms):
            for lane in range(job.lanes):
                turn.offered[arm, lane] = world.offered[arm, lane]


@kernel
def note_choice(job: Record, turn: Record) -> None:
    """Put the chosen arm's features after the context, for `update`."""
    for lane in range(job.lanes):
        if not on_offer(turn, turn.arm[lane], lane):
            turn.fault = NOT_OFFERED
        first = turn.arm[lane] * job.arm_columns
        for column in range(job.arm_columns):
            turn.context[job.columns + column, lane] = turn.features[first + column, lane]


play = player(take_step)
