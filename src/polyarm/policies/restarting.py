import math
from dataclasses import KW_ONLY
from typing import Annotated

import numpy as np

from polyarm.kernels.compile import do_nothing, kernel
from polyarm.kernels.elementary import log
from polyarm.kernels.machine import InPython, Step, run, then
from polyarm.kernels.record import PER_ARM, PER_LANE, Array, Fields, Lanes, Offsets, Record
from polyarm.kernels.record_type import copy_bytes
from polyarm.policies.contract import Program, Setting
from polyarm.policies.divergence import entropy
from polyarm.policies.floor import Floor
from polyarm.policies.wrapper import NoiseWrapper
from polyarm.specs.rules import number

LEVELS = 16  # an arm's latest 2, 4, … 65,536 rewards are compared with those before


class Restarting(NoiseWrapper):
    """Another policy, started afresh whenever an arm's mean is seen to have changed.

    A likelihood ratio compares each arm's latest rewards with its earlier ones, and sounds the
    alarm above ln(3K·n^1.5/δ) (after Besson, Kaufmann, Maillard and Seznec, 2022). It need not be
    told how often changes come. A restart forgets every arm; the step count runs on.

    Args:
        explore: The share of choices spread evenly, so that a change in a poor arm is seen too.
        delta: The chance of any false alarm is about this, or less.

    >>> Restarting("ucb", sd=1)
    restarting(ucb(c=2), explore=0.05, sd=1)
    """

    explore: Annotated[float, number(0, 1)] = 0.05
    _: KW_ONLY
    delta: Annotated[float, number(1e-100, 1)] = 0.05

    def program(self, setting: Setting) -> Program:
        inner = Floor(self.policy, self.explore / setting.arms).program(setting)
        state = {name: kind for name, kind in inner.fields.items() if isinstance(kind, Lanes)}
        kinds = state.values()
        own: Fields = {
            "watch_rarity": math.log(3 * setting.arms / self.delta),
            "watch_sd": self.sd or 0.0,
            "watch_count": Lanes("int64", "arms"),
            "watch_total": PER_ARM,
            "watch_marks": Lanes(rows="arms", each=2 * LEVELS),  # earlier totals, two a level
            "alarm": Lanes("int64"),
            "restarts": PER_LANE,
            # `start` acts on all lanes, so one lane restarts from a copy of what it left.
            **{f"fresh_{name}": kind for name, kind in state.items()},
            "watch_fields": len(state),
            "watch_played": Offsets([*state]),
            "watch_fresh": Offsets([f"fresh_{name}" for name in state]),
            "watch_spare": Offsets(["alarm"]),  # which is 0 between steps
            "watch_heights": np.array([each.height(setting.arms) for each in kinds], int),
            "watch_sizes": np.array([np.dtype(each.dtype).itemsize for each in kinds], int),
        }
        remake = [_on_alarm(inner.start)] if isinstance(inner.start, InPython) else []
        regroup = inner.regroup
        if regroup is not do_nothing:  # the fresh copy must suit the new arms too
            regroup = then(regroup, exchange, regroup, exchange)
        return inner._replace(
            fields=self.beside(inner, own),
            start=then(inner.start, keep),
            update=then(inner.update, watch, *remake, restore),
            regroup=regroup,
        )


def _on_alarm(start: Step) -> Step:
    """Objects in Python are made again by `start`. They are always played in a single lane."""
    return InPython(lambda s, turn: run(start, s, turn) if s.alarm[0] else None)


@kernel
def keep(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        _copy_state(s, lane, s.watch_played, s.watch_fresh)


@kernel
def restore(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        if s.alarm[lane]:
            s.alarm[lane] = 0
            _copy_state(s, lane, s.watch_fresh, s.watch_played)
            for arm in range(s.arms):
                s.watch_count[arm, lane], s.watch_total[arm, lane] = 0, 0.0


@kernel
def exchange(s: Record, turn: Record) -> None:
    """Swap the state with its fresh copy, in an agent's single lane."""
    for field in range(s.watch_fields):
        size, spare = s.watch_sizes[field], s.watch_spare[0]
        for at in range(0, s.watch_heights[field] * size, size):
            played, fresh = s.watch_played[field] + at, s.watch_fresh[field] + at
            copy_bytes(s, played, spare, size)
            copy_bytes(s, fresh, played, size)
            copy_bytes(s, spare, fresh, size)
    s.alarm[0] = 0


@kernel
def _copy_state(s: Record, lane: int, sources: Array, targets: Array) -> None:
    for field in range(s.watch_fields):
        size = s.watch_sizes[field]
        for row in range(s.watch_heights[field]):
            at = (row * s.lanes + lane) * size
            copy_bytes(s, sources[field] + at, targets[field] + at, size)


@kernel
def watch(s: Record, turn: Record) -> None:
    """A window is tested each time it has moved by half its length: two tests a reward in all."""
    for lane in range(s.lanes):
        if not turn.due[lane] or turn.fault:
            continue
        at = turn.arm[lane], lane
        s.watch_count[at] += 1
        s.watch_total[at] += turn.reward[lane]
        n, total, strongest = s.watch_count[at], s.watch_total[at], 0.0
        for level in range(LEVELS):
            if n & ((1 << level) - 1):
                break
            window, row = 2 << level, 2 * (LEVELS * turn.arm[lane] + level) + (n >> level & 1)
            if n > window:
                earlier = s.watch_marks[row, lane]
                ratio = log_ratio(n - window, earlier, window, total - earlier, s.watch_sd)
                strongest = max(strongest, ratio)
            s.watch_marks[row, lane] = total
        if strongest > s.watch_rarity and strongest > s.watch_rarity + 1.5 * log(float(n)):
            s.alarm[lane] = 1
            s.restarts[lane] += 1


@kernel
def log_ratio(before: int, earlier: float, since: int, later: float, sd: float) -> float:
    """How much likelier two stretches of rewards, with these sums, are with a mean each."""
    n, first, second = before + since, earlier / before, later / since
    if sd:
        return before / n * since * ((first - second) / sd) ** 2 / 2
    pooled = entropy((earlier + later) / n)
    return n * pooled - before * entropy(first) - since * entropy(second)
