"""What the policies that choose a set share. Each is built around a policy for one arm."""

import math
from collections.abc import Callable
from functools import cache, reduce
from typing import Annotated, Any, ClassVar

from polyarm.errors import LimitError, SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import InPython, Kernel, Step, run, then
from polyarm.kernels.record import PER_LANE, Fields, Lanes, Record
from polyarm.policies.contract import Policy, Program, Setting
from polyarm.policies.selection import on_offer
from polyarm.policies.wrapper import Wrapper
from polyarm.specs.actions import Action, Sets
from polyarm.specs.rules import NOTHING, whole

MOST_WORK = 10**8  # a set's size times the arms

Size = Annotated[int | None, whole(1, 10**6) | NOTHING]
Test = Callable[[Record], bool]

# A set that is planned whole, and then dealt out an arm at a time.
LINEUP: Fields = {"lineup": Lanes("int64", "arms"), "unreserved": PER_LANE}


class SetPolicy(Wrapper, name=None):
    """A policy that chooses a set, and leaves the learning to its inner `policy`."""

    action: ClassVar[Action] = "set"
    paces: ClassVar[bool] = False  # it spreads a budget over a known number of rounds

    def inner(self, setting: Setting) -> Program:
        program = self.policy.program(setting._replace(space=None))
        if program.goal or program.objects is not None:
            why = "stops by itself" if program.goal else "keeps its state in Python"
            raise SpecError(f"{self}: {self.policy} {why}, so it cannot fill a set.")
        return program

    def terms(self, setting: Setting, rule: Any = None) -> Sets:
        """Those of the setting, if it can keep to them."""
        terms = setting.space if isinstance(setting.space, Sets) else Sets()
        if terms.rule is not None and terms.rule != rule:
            raise SpecError(f"{self} would break the problem's rule. best_set(thompson) keeps it.")
        if self.paces and not terms.costs:
            raise SpecError(f"{self} spends a budget, and there is none here.")
        return terms

    def size_in(self, setting: Setting, size: int | None) -> int:
        """The number of arms in a set: its own, or else the problem's."""
        terms = self.terms(setting)
        if not (size := size or terms.size):
            raise SpecError(f"{self} needs a size: how many arms to choose.")
        if size > setting.arms:
            raise SpecError(f"{self} cannot choose {size:,} different arms of {setting.arms:,}.")
        if terms.size and (size > terms.size or (size < terms.size and not terms.costs)):
            raise SpecError(f"{self} does not fit the problem, whose sets have {terms.size:,}.")
        if size * setting.arms > MOST_WORK:
            raise LimitError(f"{self}: a set's size times the arms may be {MOST_WORK:,} at most.")
        return size

    def planned(self, setting: Setting, own: Fields, plan: Step) -> Program:
        """A program whose `plan` fills the lineup, given the inner policy's `score` of each arm."""
        inner = self.inner(setting)
        whole_set = in_turn(_begin, inner.choose, _scored, plan)
        # A policy that would skip the scores that cannot be the highest declares `ranks_all`.
        fields = {**self.beside(inner, {**LINEUP, **own}), "ranks_all": True}
        choose = then(when(_at_first_place, whole_set), _deal)
        return inner._replace(fields=fields, choose=choose, samples=False)

    def require_scores(self) -> None:
        if not self.policy.gives_scores:
            able = [name for name, kind in Policy.members().items() if kind.gives_scores]
            raise SpecError(
                f"{self.name} needs an estimate of each arm's reward that also explores, and "
                f"{self.policy} has none. These have: {', '.join(able)}."
            )


def in_turn(*steps: Step) -> Step:
    return reduce(then, steps)


def when(test: Test, step: Step) -> Step:
    """A step that is taken only if `test(turn)` holds."""
    if isinstance(step, InPython):
        return InPython(lambda s, turn: run(step, s, turn) if test(turn) else None)
    return _gated(test, step)


@cache
def _gated(test: Test, step: Kernel) -> Kernel:
    @kernel
    def gated(s: Record, turn: Record) -> None:
        if test(turn):
            step(s, turn)

    return gated


@kernel
def _at_first_place(turn: Record) -> bool:
    first: bool = turn.place == 0
    return first


@kernel
def _begin(s: Record, turn: Record) -> None:
    turn.step += s.arms  # past the steps at which `pick_untried` may leave the scores unwritten
    turn.size, s.unreserved[0] = 0, turn.left[0]


@kernel
def _scored(s: Record, turn: Record) -> None:
    turn.step -= s.arms


@kernel
def line_up(s: Record, turn: Record, arm: int) -> bool:
    """Add an arm to the set, if it is on offer and can still be afforded."""
    fits: bool = on_offer(turn, arm, 0) and turn.price[arm, 0] <= s.unreserved[0]
    if fits:
        s.lineup[turn.size, 0] = arm
        s.unreserved[0] -= turn.price[arm, 0]
        turn.size += 1
    return fits


@kernel
def _deal(s: Record, turn: Record) -> None:
    if turn.size:
        turn.arm[0] = s.lineup[turn.place, 0]
    if turn.explain and not turn.place:  # the chance of a whole plan is not known
        for arm in range(s.arms):
            turn.chances[arm, 0] = math.nan
