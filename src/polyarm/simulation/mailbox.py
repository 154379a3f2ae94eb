"""Holds rewards back until they are due.

A choice waits in the row of its step, in a ring as long as the longest wait. Those due at one step
are chained in the order they were made. A link is a row plus 1, so that 0 ends a chain.
"""

import math
from typing import NamedTuple

import numpy as np

from polyarm.errors import InputError
from polyarm.kernels.compile import kernel
from polyarm.kernels.random import fork, key_for
from polyarm.kernels.record import Fields, Lanes, Record, Switch
from polyarm.kernels.record_type import scratch
from polyarm.problems.contract import DELAY
from polyarm.problems.distributions import DISTRIBUTION, Constant, Distribution, draw, law_table
from polyarm.specs.rules import whole

MAX_STEPS = 10**12


class Feedback(NamedTuple):
    """When rewards arrive: `delay` steps late, and then at the next multiple of `batch`."""

    delay: Distribution
    batch: int

    @classmethod
    def of(cls, delay: object, batch: object) -> "Feedback":
        if isinstance(delay, str) and delay.strip().removeprefix("-").isdecimal():
            delay = int(delay)
        distribution = DISTRIBUTION.check("delay", delay)
        if isinstance(distribution, Constant):
            whole(0, MAX_STEPS).check("delay", distribution.value)
        elif distribution.law().mean < 0 or -math.inf < distribution.law().low < 0:
            raise InputError(f"A delay cannot be negative, as {distribution} would be.")
        return cls(distribution, whole(1, MAX_STEPS).check("batch", batch))

    @property
    def late(self) -> bool:
        return self.batch > 1 or self.delay.law().high > 0

    def __str__(self) -> str:
        delay = f"{self.delay.value:.0f}" if isinstance(self.delay, Constant) else self.delay
        parts = [f"delay {delay}"] * (delay != "0") + [f"batch {self.batch}"] * (self.batch > 1)
        return ", ".join(parts)

    def mailbox(self, steps: int, cells: int = 0) -> Fields:
        law = self.delay.law()
        rows = int(min(law.farthest + 0.5 + self.batch, steps + 1))
        links, numbers = Lanes("uint32", rows), Lanes(rows=rows)
        return {
            "delay": law_table([law]),
            "batch": self.batch,
            "rows": rows,
            **dict.fromkeys(["first", "last", "next", "arms_chosen"], links),
            **dict.fromkeys(["rewards", "chances_taken"], numbers),
            "contextual": Switch(cells > 0),
            "cells": cells,
            "contexts": Lanes(rows=rows, each=cells),
        }


@kernel
def post(box: Record, turn: Record, world: Record, last_step: int) -> None:
    """File this step's choices and rewards under the steps when they are due."""
    row, waits = turn.step % box.rows, scratch(box, 0.0)
    for lane in range(box.lanes):
        waits[lane] = wait(box, world, lane)
    for lane in range(box.lanes):
        box.arms_chosen[row, lane] = turn.arm[lane]
        box.rewards[row, lane], box.chances_taken[row, lane] = turn.reward[lane], turn.chance[lane]
    for cell in range(box.cells if box.contextual else 0):
        for lane in range(box.lanes):
            box.contexts[row * box.cells + cell, lane] = turn.context[cell, lane]
    for lane in range(box.lanes):
        turn.pending[turn.arm[lane], lane] += 1
        if waits[lane] < last_step - turn.step:
            chain(box, row, int(waits[lane]), lane)


@kernel
def wait(box: Record, world: Record, lane: int) -> float:
    """The whole number of steps until this step's reward is learned."""
    delay = draw(box.delay, 0, fork(key_for(world, DELAY, lane), 0))
    arrival = world.step + np.floor(max(delay, 0.0) + 0.5)
    steps: float = np.ceil(arrival / box.batch) * box.batch - world.step
    return steps


@kernel
def chain(box: Record, row: int, wait: int, lane: int) -> None:
    """Put a row last among those that are due so many steps on."""
    box.next[row, lane], due_row = 0, row + wait
    due_row -= box.rows if due_row >= box.rows else 0
    if box.first[due_row, lane]:
        box.next[box.last[due_row, lane], lane] = row + 1
    else:
        box.first[due_row, lane] = row + 1
    box.last[due_row, lane] = row


@kernel
def collect(box: Record, turn: Record) -> bool:
    """Put each lane's oldest reward that is due into `turn`, and say whether there was any."""
    now, any_due = turn.step % box.rows, False
    for lane in range(box.lanes):
        row = box.first[now, lane] - 1
        turn.due[lane] = row >= 0
        if row >= 0:
            any_due, box.first[now, lane] = True, box.next[row, lane]
            turn.arm[lane] = box.arms_chosen[row, lane]
            turn.reward[lane] = box.rewards[row, lane]
            turn.chance[lane] = box.chances_taken[row, lane]
            turn.pending[turn.arm[lane], lane] -= 1
            for cell in range(box.cells if box.contextual else 0):
                turn.context[cell, lane] = box.contexts[row * box.cells + cell, lane]
    return any_due
