"""The bodies of requests and answers, and their limits."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_BODY = 2**20  # bytes
MAX_ARMS = 10_000
MAX_FEATURES = 1000  # different names in all of a bandit's contexts
MAX_BULK = 1000
MAX_WINDOW_S = 90 * 86_400
MAX_SNAPSHOT = 64 * 2**20  # bytes, when a bandit is made
NAME = r"\w[\w.-]{0,99}"

# PostgreSQL's text cannot hold a NUL.
Key = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Number = Annotated[float, Meta(ge=-1e100, le=1e100)]
Whole = Annotated[int, Meta(ge=-(2**53), le=2**53)]
Arm = Annotated[str, Meta(min_length=1, max_length=1000)] | Whole | Number
ArmList = Annotated[list[Arm], Meta(min_length=1, max_length=MAX_ARMS)]
Money = Annotated[float, Meta(ge=0, le=1e100)]
Costs = Annotated[list[Money], Meta(max_length=MAX_ARMS)]
Side = Annotated[list[Number], Meta(min_length=2, max_length=2)]
Window = Annotated[float, Meta(gt=0, le=MAX_WINDOW_S)]
Context = (
    Annotated[dict[Key, str | bool | Whole | Number | None], Meta(max_length=MAX_FEATURES)]
    | Annotated[list[Number], Meta(max_length=MAX_FEATURES)]
)
Features = Annotated[list[Context], Meta(max_length=MAX_ARMS, description="One for each of arms")]


class Request(Struct, forbid_unknown_fields=True):
    """A misspelt field is refused, since ignoring it would change the answer."""


class Definition(Request):
    """A bandit. `default_reward` is 0 unless given, and must be given for costs or losses.

    A `budget` needs each arm's `costs`, or their `max_costs`, in the order of `arms`. `horizon` is
    the number of decisions to plan for. A policy that chooses a point has no `arms`, but the
    interval or the sides of the box that it chooses `between`.
    """

    arms: ArmList | None = None
    features: Features | None = None
    between: Annotated[list[Number | Side], Meta(max_length=100)] | None = None
    policy: Annotated[str, Meta(max_length=100_000)] = "auto"
    reward_window_s: Window = 600.0
    default_reward: Number | None = None
    minimize: bool = False
    horizon: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    budget: Money | None = None
    costs: Costs | None = None
    max_costs: Costs | None = None


class Change(Request):
    """What to change. `arms` is the whole new list, and `costs` are those of its newcomers."""

    arms: ArmList | None = None
    features: Features | None = None
    costs: Costs | None = None
    budget: Money | None = None
    paused: bool | None = None
    reward_window_s: Window | None = None
    default_reward: Number | None = None


class Question(Request):
    """An `id` makes the request safe to repeat. A `unit`, such as a visitor, keeps its arm."""

    id: Key | None = None
    unit: Key | None = None
    context: Context | None = None
    among: ArmList | None = None


class Report(Request):
    """A decision's reward. True and false are 1 and 0. A set has lists, in its arms' order."""

    id: Key
    reward: Number | bool | Annotated[list[Number | bool], Meta(max_length=MAX_ARMS)]
    cost: Costs | None = None


class Questions(Request):
    decisions: Annotated[list[Question], Meta(max_length=MAX_BULK)]


class Reports(Request):
    rewards: Annotated[list[Report], Meta(max_length=MAX_BULK)]


class Answer(Struct):
    id: str
    arm: str | int | float
    probability: float | None


class SetAnswer(Struct):
    """Each probability is that of an arm for its place, given those before it."""

    id: str
    arms: list[str | int | float]
    probabilities: list[float] | None


class PointAnswer(Struct):
    """A number in an interval, or a list in a box. A grid's points have no density."""

    id: str
    point: float | list[float]
    density: float | None


AnyAnswer = Answer | SetAnswer | PointAnswer


class Receipt(Struct):
    status: Literal["recorded", "repeated", "late"]


class Refusal(Struct):
    status_code: int
    detail: str


# Not Structs, since msgspec cannot describe a union of Structs that have no tags.
@dataclass
class Answers:
    decisions: list[AnyAnswer | Refusal]


@dataclass
class Receipts:
    rewards: list[Receipt | Refusal]


class ArmStatus(Struct):
    """`mean` is over the `closed` decisions, defaults included, so early clicks do not skew it."""

    arm: str | int | float
    decisions: int
    rewards: int
    late_rewards: int
    closed: int
    mean: float | None


class Status(Struct):
    name: str
    policy: str
    reward_window_s: float
    default_reward: float
    minimize: bool
    paused: bool
    budget: float | None
    budget_left: float | None
    arms: list[ArmStatus]
    answer: list[str | int | float] | None = None  # of a policy that stops by itself, once it has


class Verdict(Struct):
    """`arms` has the rows of `polyarm.analyze`'s summary."""

    verdict: str
    notes: list[str]
    arms: list[dict[str, str | int | float | None]]


class Listed(Struct):
    name: str
    policy: str
    action: str
    paused: bool
    decisions: int
    rewards: int
    late_rewards: int


class Listing(Struct):
    bandits: list[Listed]


class Pruned(Struct):
    deleted: int
