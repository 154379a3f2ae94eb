import math
from dataclasses import KW_ONLY
from functools import cache
from typing import Annotated, Any

from polyarm.errors import SpecError
from polyarm.kernels.compile import do_nothing, kernel
from polyarm.kernels.machine import InPython, Kernel
from polyarm.kernels.random import fork
from polyarm.kernels.record import PER_ARM, PER_LANE, Record, Switch
from polyarm.policies.contract import TENTATIVE, TOO_MANY_STATES, Program, Setting
from polyarm.policies.models.states import BLANK, PUT, TAKE, Swap, find_slot, shelves
from polyarm.policies.wrapper import Wrapper
from polyarm.specs.rules import whole

BOOKS = {
    **dict.fromkeys(["state_steps", "state_rewards"], PER_LANE),
    **dict.fromkeys(["state_count", "state_pending"], PER_ARM),
}


class PerState(Wrapper):
    """Q(s, a): a policy that ignores context, started afresh for each different context.

    Each state has its own values and its own t, and learns nothing from the others.

    Args:
        max_states: One more is refused.

    >>> PerState("ucb(c=1)")
    per_state(ucb(c=1))
    """

    _: KW_ONLY
    max_states: Annotated[int, whole(1, 10**8)] = 100_000

    needs_context = True

    def check(self) -> None:
        if self.policy.needs_context:
            raise SpecError(f"{self.name} takes a policy that needs no context, not {self.policy}.")

    def program(self, setting: Setting) -> Program:
        setting._replace(arm_columns=()).require_context(self)
        blind = setting._replace(columns=None, arm_columns=())
        inner, columns = self.policy.program(blind), setting.columns or ()
        steps: Any = inner.start, inner.choose, inner.update, inner.admit
        if any(isinstance(step, InPython) for step in steps):
            raise SpecError(f"{self.name} cannot copy the state of {self.policy}, a Python class.")
        possible = math.prod(self.max_states if c.numeric else c.levels for c in columns)
        states = min(setting.states or possible, self.max_states)
        working = {"value": PER_ARM, **self.beside(inner, BOOKS)}
        averages = "value" not in inner.fields
        kept, swap = shelves(working, states, len(columns))
        choose, update, admit = _steps(swap, *steps)
        own = {"state_averages": Switch(averages), "all_pending": PER_ARM, **TENTATIVE}
        return Program(
            {**working, **kept, **own},
            choose,
            update,
            admit=admit,
            regroup=_regroup_everywhere(swap, inner.regroup),
            samples=inner.samples,
            overrules=inner.overrules,
            reads="state",
            most_states=self.max_states,
            one_lane=True,
            work=inner.work + 100 + 15 * setting.arms,
        )


@cache
def _steps(
    swap: Swap, start: Kernel, choose: Kernel, update: Kernel, admit: Kernel
) -> tuple[Kernel, Kernel, Kernel]:
    def in_state(step: Kernel, learns: bool) -> Kernel:
        @kernel
        def visit(s: Record, turn: Record) -> None:
            if learns and not turn.due[0]:
                return
            slot, new = find_slot(s, turn)
            if not slot:
                turn.fault = TOO_MANY_STATES
                return
            whole_run = turn.step, turn.stream[0], turn.horizon[0]
            turn.stream[0], turn.horizon[0] = fork(turn.stream[0], turn.step), 0.0
            swap(s, BLANK if new else TAKE, slot, 0)
            if new:
                turn.step = 0
                start(s, turn)
            _enter(s, turn, learns)
            step(s, turn)
            _leave(s, turn, learns)
            turn.step, turn.stream[0], turn.horizon[0] = whole_run
            swap(s, PUT, slot, 0)

        return visit

    @kernel
    def admit_everywhere(s: Record, turn: Record) -> None:
        whole_run, newcomer = (turn.step, turn.stream[0]), turn.arm[0] + 0
        for slot in range(1, s.states_met[0] + 1):
            turn.step, turn.stream[0] = 0, fork(~whole_run[1], slot)
            swap(s, BLANK, slot, 0)
            start(s, turn)
            swap(s, PUT, slot, newcomer)
            swap(s, TAKE, slot, 0)
            turn.step = int(s.state_steps[0])
            admit(s, turn)
            swap(s, PUT, slot, 0)
        turn.step, turn.stream[0] = whole_run

    return in_state(choose, False), in_state(update, True), admit_everywhere


@cache
def _regroup_everywhere(swap: Swap, regroup: Kernel) -> Kernel:
    @kernel
    def everywhere(s: Record, turn: Record) -> None:
        stream = turn.stream[0]
        for slot in range(1, s.states_met[0] + 1):
            turn.stream[0] = fork(~stream, slot)
            swap(s, TAKE, slot, 0)
            regroup(s, turn)
            swap(s, PUT, slot, 0)
        turn.stream[0] = stream

    return regroup if regroup is do_nothing else everywhere


@kernel
def _enter(s: Record, turn: Record, learns: bool) -> None:
    """Make the turn's step and pending choices those of this state."""
    if learns:
        at = turn.arm[0], 0
        s.state_rewards[0] += 1
        s.state_count[at] += 1
        s.state_pending[at] = max(s.state_pending[at] - 1, 0.0)
        if s.state_averages:
            s.value[at] += (turn.reward[0] - s.value[at]) / s.state_count[at]
    turn.step = int(max(s.state_steps[0] + (not learns), s.state_rewards[0]))
    if learns or not s.tentative:
        s.state_steps[0] = turn.step
    for arm in range(s.arms if turn.late else 0):
        s.all_pending[arm, 0] = turn.pending[arm, 0]
        # A choice that expired, or was overruled, is no longer awaited.
        s.state_pending[arm, 0] = min(s.state_pending[arm, 0], turn.pending[arm, 0])
        turn.pending[arm, 0] = s.state_pending[arm, 0]


@kernel
def _leave(s: Record, turn: Record, learns: bool) -> None:
    for arm in range(s.arms if turn.late else 0):
        turn.pending[arm, 0] = s.all_pending[arm, 0]
    if not (learns or turn.fault or s.tentative):
        s.state_pending[turn.arm[0], 0] += 1
