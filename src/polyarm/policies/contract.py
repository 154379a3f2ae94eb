"""What a policy is: parameters, and a program of three steps over a block of lanes."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from polyarm.errors import SpecError, suggest
from polyarm.kernels.apart import link
from polyarm.kernels.compile import do_nothing, kernel
from polyarm.kernels.machine import Machine, Step
from polyarm.kernels.random import Key, fork
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Lanes, Record
from polyarm.policies.actions import turn_fields
from polyarm.policies.beliefs import UNUSED_BELIEFS
from polyarm.specs import Spec
from polyarm.specs.actions import ACTIONS, Action, Box, Space
from polyarm.specs.columns import Column

# What a policy shares with whoever runs it. Each step is called as `step(state, turn)`.
TURN: Fields = {
    "step": 0,  # the number of this choice, from 1
    "stream": Lanes("uint64"),  # the key of each run's random numbers
    "horizon": PER_LANE,  # the steps that the run will last, or 0 if that is unknown
    "fault": 0,  # set to one of `FAULTS` to stop the run
    # `choose` reads these,
    "context": Lanes(rows=0),  # a cell for each column (see `specs.columns` and `Setting.turn`)
    "features": Lanes(rows="arms", each=0),  # those of each arm on offer, as cells too
    "restricted": False,  # only the arms marked in `offered` may be chosen
    "offered": PER_ARM,
    "late": False,  # rewards may come late, and `pending` counts those awaited
    "pending": PER_ARM,
    "explain": False,  # also write every arm's chance of being chosen to `chances`
    "integrate": False,  # and, if the choice rests on random scores, average over them
    "beliefs": UNUSED_BELIEFS,  # where those scores' distributions are set out
    # and writes these.
    "arm": Lanes("uint32"),
    "chance": PER_LANE,  # with which `arm` was chosen; kept only where `update` needs it
    "chances": PER_ARM,
    # `update` is given `arm`, `chance` and `context` back, with a reward in each lane marked `due`.
    # The chosen arm's features, as they were then, follow the context's own cells.
    "reward": PER_LANE,
    "due": Lanes("int64"),
}

BROKEN, NOT_OFFERED, TOO_MANY_STATES, OUTSIDE = 1, 2, 3, 4
FAULTS = {
    BROKEN: "its function raised an error or gave NaN",
    NOT_OFFERED: "it chose an arm that is not on offer",
    TOO_MANY_STATES: "it met more different contexts than its max_states",
    OUTSIDE: "it chose a point outside the box",
}

# The state of a policy that stops by itself. Once it has `finished`, `answer` marks its arms.
FINDING: Fields = {"finished": Lanes("int64"), "answer": PER_ARM}

# A field of a policy that counts its own choices. Evaluation sets it, to ask for choices that may
# never be made. Each is then counted only if its reward comes.
TENTATIVE: Fields = {"tentative": False}

# State of this type holds arms' numbers, which are changed to suit when an arm is removed.
ARM_NUMBER = "uint32"
GONE = 2**32 - 1

# The purposes of a policy's random numbers. Each has numbers of its own at every step.
INITIAL, TIES, UNTRIED, EXPLORE, SAMPLE, FLOOR = range(6)


@kernel
def policy_stream(seed: Key, group: int, run: int) -> Key:
    """The key of a run's random numbers, which are the same for every policy."""
    return fork(fork(fork(seed, 0), group), run)


class Setting(NamedTuple):
    """What a policy is told before it plays.

    Its parameters speak of the arms that it began with: `founders`, if arms have come or gone.

    Attributes:
        columns: Those of the context. None says that there will never be one. An agent starts with
            no columns, and makes the program anew as it meets more of them, or more categories.
        arm_columns: Those of each arm's features.
        states: How many different contexts to make room for, if not as many as there can be.
        space: What a choice is, if not one arm (see `policies.actions`).
    """

    names: Sequence[str]
    founders: Sequence[str] | None = None
    columns: Sequence[Column] | None = None
    arm_columns: Sequence[Column] = ()
    states: int | None = None
    space: Space = None

    @property
    def arms(self) -> int:
        return len(self.names)

    @property
    def cells(self) -> tuple[Column, ...]:
        """The columns that `update` finds in `turn.context`."""
        return *(self.columns or ()), *self.arm_columns

    @property
    def turn(self) -> Fields:
        """`TURN`, with room for the context and the arms' features."""
        features = Lanes(rows="arms", each=len(self.arm_columns))
        cells, space = len(self.cells), self.space
        context = Lanes(rows=cells + (space.kept if space else 0))
        return {**TURN, "context": context, "features": features, **turn_fields(space, cells)}

    def require_context(self, policy: "Policy") -> None:
        if self.columns is None and not self.arm_columns:
            raise SpecError(f"{policy} chooses by the context, and there is none here.")

    def position(self, arm: str | int, policy: "Policy") -> int:
        """The arm with this name, or else the founder at this position."""
        founders, name = self.founders or self.names, str(arm)
        if isinstance(arm, int) and name not in founders and 0 <= arm < len(founders):
            name = founders[arm]
        if name not in self.names:
            hint = suggest(name, self.names)
            raise SpecError(f"{policy}: there is no such arm as {name!r}. {hint}")
        return self.names.index(name)


class Goal(NamedTuple):
    """What a policy that stops by itself is to find, so that its answers can be judged.

    That is the `number` best arms, those above `number`, or those over `number` standard deviations
    above the mean of all the arms' means.

    Attributes:
        tolerance: An answer that is off by no more than this, in any mean, is right.
        budget: The rewards that it takes, if it knows beforehand.
    """

    kind: Literal["best", "above", "outliers"]
    number: float
    tolerance: float = 0.0
    budget: int = 0


class Program(NamedTuple):
    """A policy's parameters and state, and the steps that work on them.

    Only `Lanes` fields may change as it plays. They are what a snapshot holds.

    Attributes:
        admit: Adjusts the state of `turn.arm`, just added after a `start` of its own.
        regroup: Adjusts the state after that, and after arms are removed.
        goal: If it stops by itself. It then has the fields of `FINDING`, and can still choose.
        samples: Its chances are true only under `turn.integrate`.
        overrules: Its choice may not be the one it drew, so `update` must treat rewards as late.
        objects: The state of steps in Python.
        reads: What it takes a context for. If anything, `choose` leaves its estimates for that
            context in a field `value`, and changes nothing that it has learned.
        most_states: How many different contexts it can tell apart, if it reads them as states.
        one_lane: Its steps are written for a single lane.
        work: About how many nanoseconds a step takes, if far more than one for each arm.
    """

    fields: Fields
    choose: Step
    update: Step = do_nothing
    start: Step = do_nothing
    admit: Step = do_nothing
    regroup: Step = do_nothing
    goal: Goal | None = None
    samples: bool = False
    overrules: bool = False
    objects: list[Any] | None = None
    reads: Literal["nothing", "features", "state"] = "nothing"
    most_states: int = 0
    one_lane: bool = False
    work: float = 0.0

    @property
    def steps(self) -> dict[str, Step]:
        return {"start": self.start, "choose": self.choose, "update": self.update}

    def load(self, turn: Record) -> Machine:
        machine = Machine(self.fields, self.steps, turn)
        link(self.fields, machine.record, turn, TURN)
        return machine


class Policy(Spec):
    """A way of choosing among arms."""

    action: ClassVar[Action] = "arm"  # what it chooses
    # `choose` leaves in a field `score` an estimate of each arm's reward that also explores.
    gives_scores: ClassVar[bool] = False

    @property
    def unit_rewards(self) -> bool:
        """Whether it takes rewards from 0 to 1 only."""
        return False

    @property
    def needs_context(self) -> bool:
        """Whether its program is refused without one (see `Setting.require_context`)."""
        return False

    @property
    def reads_names(self) -> bool:
        """Whether its program depends on the arms' names, and not just on their number."""
        return False

    def program(self, setting: Setting) -> Program:
        raise NotImplementedError

    def bins(self, box: Box) -> int:
        """If it chooses a point, how many arms its program has, for parts of the box."""
        return 1

    def check_action(self, wanted: Action, where: str) -> None:
        """Refuse to choose anything but what it does."""
        if self.action != wanted:
            hint = f" Try top({self})." if (self.action, wanted) == ("arm", "set") else ""
            raise SpecError(
                f"{self} chooses {ACTIONS[self.action]}, and {where} takes {ACTIONS[wanted]}.{hint}"
            )

    def check_rewards(self, low: float, high: float) -> None:
        """Refuse rewards in a range that this policy cannot learn from."""
        if self.unit_rewards and not 0 <= low <= high <= 1:
            given = f"not {low:g}" if low == high else f"and these run from {low:g} to {high:g}"
            raise SpecError(
                f"{self} takes rewards from 0 to 1, {given}. gaussian_thompson and ucb take any."
            )
