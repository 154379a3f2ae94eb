"""What a problem is: groups of arms, and a program that sets their means and pays rewards."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, overload

from polyarm.kernels.compile import do_nothing
from polyarm.kernels.machine import Machine, Step
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Lanes, Record
from polyarm.specs import Spec
from polyarm.specs.actions import Box, Sets, Space
from polyarm.specs.columns import Column
from polyarm.specs.rules import listed, number, whole

MAX_ARMS = 10_000_000
ARM_COUNT = whole(1, MAX_ARMS)
REWARD_RANGE = listed(number(-math.inf, math.inf), 2)

# What a problem shares with the driver, out of the policy's sight. Steps are `step(state, world)`.
WORLD: Fields = {
    "step": 0,  # from 1
    "stream": Lanes("uint64"),  # the key of each run's random numbers, the same for every policy
    "fault": 0,  # set to stop the run
    "group": Lanes("int64"),  # each lane's place among the groups that the program was made for
    # `start` writes each arm's true mean. `move` may change them before a choice, and says so.
    "mean": PER_ARM,
    "moved": False,
    # `move` also writes what the policy is shown, if the scenario declares it. `mean` is then
    # each arm's mean in this context.
    "context": Lanes(rows=0),  # a cell for each column (see `specs.columns` and `Scenario.world`)
    "features": Lanes(rows="arms", each=0),
    "offered": Lanes(rows="arms", each=0),  # not 0 for an arm on offer; there must be one
    # `pay` is given the chosen arm and its mean, and writes the reward.
    "arm": Lanes("uint32"),
    "expected": PER_LANE,
    "reward": PER_LANE,
}

# Where a choice is not one arm there is a single lane, and `start` or `move` writes what the best
# choice earns. For a set, `pay` is called for each arm in turn, and may change `expected` to what
# that arm adds to the set's mean.
SET_WORLD: Fields = {
    "best": PER_LANE,  # with a budget, the driver finds it
    "place": 0,  # of the arm in the set, from 0
    "above": 0.0,  # the sum of the rewards at earlier places
    "cost": 0.0,  # `pay` writes it, if there is a budget. `start` then writes these.
    "budget": PER_LANE,
    "price": PER_ARM,  # the most that an arm can cost
    "mean_cost": PER_ARM,
}
# For a `point`, `pay` writes `expected` as well. The arms are then only the parts of the box that
# a report tells of, and `pay` names the point's part in `arm`. Part 0 counts as optimal.

# The purposes of a problem's random numbers.
MEANS, NOISE, DELAY, POOL, CONTEXT, COST = range(6)


class Dynamics(NamedTuple):
    """A problem's parameters and state, and the steps that work on them.

    Attributes:
        one_lane: Its steps are written for a single lane, or its state is too large for many.
        work: About how many nanoseconds a step takes, if far more than one for each arm.
    """

    fields: Fields
    pay: Step
    start: Step = do_nothing
    move: Step = do_nothing
    one_lane: bool = False
    work: float = 0.0

    @property
    def steps(self) -> dict[str, Step]:
        return {"start": self.start, "move": self.move, "pay": self.pay}

    def load(self, world: Record) -> Machine:
        return Machine(self.fields, self.steps, world)


class Group(NamedTuple):
    """One set of arms to choose among. A table may hold thousands."""

    arms: Sequence[str]
    steps: int = 1000
    name: str | None = None


class Scenario(NamedTuple):
    """A problem made ready to play.

    `dynamics` makes the program for some of the groups, which have equally many arms. `ranked`
    says that an arm's name means nothing from one run or group to the next. `columns` describes
    the context and `arm_columns` each arm's features. `restricts` says that the offer changes.
    `categories` lists those of each column, with None for being missing, if any column has some.
    `space` is what a choice is, if not one arm, and `policies` are then those compared by default.
    """

    label: str
    groups: Sequence[Group]
    dynamics: Callable[[Sequence[int]], Dynamics]
    reward_range: tuple[float, float] = (-math.inf, math.inf)
    ranked: bool = False
    drifts: bool = False
    notes: tuple[str, ...] = ()
    typical_reward: float = 0.0
    columns: Sequence[Column] = ()
    arm_columns: Sequence[Column] = ()
    restricts: bool = False
    categories: Sequence[Sequence[str | None]] = ()
    space: Space = None
    policies: Sequence[str] = ()

    @property
    def has_features(self) -> bool:
        return bool(self.columns or self.arm_columns)

    @property
    def contextual(self) -> bool:
        return self.has_features or self.restricts

    @property
    def unit_rewards(self) -> bool:
        """Whether all rewards are from 0 to 1."""
        return self.reward_range[0] >= 0 and self.reward_range[1] <= 1

    @property
    def sampler(self) -> str:
        """The Thompson sampler for these rewards."""
        return "thompson" if self.unit_rewards else "gaussian_thompson"

    @property
    def world(self) -> Fields:
        """`WORLD`, with room for what the policy is shown."""
        own = SET_WORLD if isinstance(self.space, Sets) else {}
        if isinstance(self.space, Box):
            own = {"best": PER_LANE, "point": Lanes(rows=len(self.space.low))}
        return {
            **WORLD,
            **own,
            "context": Lanes(rows=len(self.columns)),
            "features": Lanes(rows="arms", each=len(self.arm_columns)),
            "offered": Lanes(rows="arms", each=int(self.restricts)),
        }


class Problem(Spec):
    """Arms to choose among, and what they pay."""

    def scenario(self) -> Scenario:
        raise NotImplementedError


class Numbered(Sequence[str]):
    """The names "0", "1", …, without storing millions of them."""

    def __init__(self, count: int) -> None:
        self._numbers = range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> str | list[str]:
        numbers = self._numbers[at]
        return str(numbers) if isinstance(numbers, int) else list(map(str, numbers))
