"""The tables as they stand. `migrations/` makes them, and a test checks that the two agree."""

from typing import Any

import sqlalchemy as sa
from msgspec import Struct

TABLES = sa.MetaData()


def _required(name: str, kind: Any, *, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, primary_key=key, autoincrement=False)


# Its row is locked by whoever adds to a bandit's log, so decisions are numbered with no gaps.
bandits = sa.Table(
    "bandits",
    TABLES,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    _required("origin", sa.Text),  # a digest of the request that made it
    _required("policy", sa.Text),
    _required("reward_window_s", sa.Double),
    sa.Column("default_reward", sa.Double),
    _required("minimize", sa.Boolean),
    _required("paused", sa.Boolean),
    _required("action", sa.Text),  # what the policy chooses: "arm", "set" or "point"
    _required("stops", sa.Boolean),  # the policy stops by itself, with an answer
    sa.Column("horizon", sa.BigInteger),
    sa.Column("budget", sa.Double),
    sa.Column("budget_left", sa.Double),  # neither spent nor reserved
    _required("edition", sa.BigInteger),  # random, and drawn again when the arms change
    _required("decided", sa.BigInteger),  # the latest decision's number
    _required("closed", sa.BigInteger),  # that of the latest whose window has closed
    _required("checkpointed", sa.BigInteger),  # decided + closed, at the checkpoint
    _required("latest_time", sa.Double),
    sa.Column("next_close", sa.Double, index=True),
    sqlite_autoincrement=True,
)

# An arm that is removed keeps its row, and one added under the same name gets another.
arms = sa.Table(
    "arms",
    TABLES,
    _required("bandit", sa.Integer, key=True),
    _required("serial", sa.Integer, key=True),
    _required("name", sa.Text),  # as JSON, so that 7 and "7" stay as they were given
    _required("removed", sa.Boolean),
    *(
        _required(name, sa.BigInteger)
        for name in ("decisions", "rewards", "late_rewards", "closed")
    ),
    _required("closed_total", sa.Double),
    sqlite_with_rowid=False,
)

# A set has a row for each of its arms, numbered in order. An empty one has a row with `NO_ARM`.
NO_ARM = -1
decisions = sa.Table(
    "decisions",
    TABLES,
    _required("bandit", sa.Integer, key=True),
    _required("number", sa.BigInteger, key=True),
    _required("id", sa.Text),
    _required("time", sa.Double),
    _required("arm", sa.Integer),
    sa.Column("probability", sa.Double),  # or a point's density
    sa.Column("point", sa.Text),  # as JSON; `arm` is then the part of the box that it lies in
    _required("place", sa.Integer),  # in its set, from 0
    sa.Column("size", sa.Integer),  # of its set
    sa.Column("budget_left", sa.Double),  # just before it was made
    sa.Column("reserved", sa.Double),
    sa.Column("cost", sa.Double),  # as reported
    _required("trial", sa.Boolean),  # not so for a unit's second arm
    _required("knew", sa.BigInteger),  # `closed`, when it was made
    _required("stream", sa.BigInteger),  # the seed of the worker's random numbers
    sa.Column("context", sa.Text),
    sa.Column("among", sa.Text),
    _required("default_reward", sa.Double),
    sa.Column("reward", sa.Double),
    sa.Column("late_reward", sa.Double),
    sqlite_with_rowid=False,
)


class Entry(Struct, gc=False):
    """A row of `decisions`. A decision is a list of these, which is longer than one for a set."""

    number: int
    id: str
    time: float
    trial: bool
    arm: int
    probability: float | None
    point: str | None
    reserved: float | None
    place: int
    size: int | None
    default_reward: float
    reward: float | None = None
    late_reward: float | None = None
    cost: float | None = None
    # Only a replay reads the rest.
    bandit: int = 0
    knew: int = 0
    stream: int = 0
    budget_left: float | None = None
    context: str | None = None
    among: str | None = None

    @property
    def outcome(self) -> float:
        return self.default_reward if self.reward is None else self.reward


ENTRY = decisions.c[Entry.__struct_fields__]
OUTCOME = sa.func.coalesce(decisions.c.reward, decisions.c.default_reward)

# The ids that callers chose, and their units. The service's own ids hold their numbers.
handles = sa.Table(
    "handles",
    TABLES,
    _required("bandit", sa.Integer, key=True),
    _required("handle", sa.Text, key=True),  # "i" and an id, or "u" and a unit
    _required("number", sa.BigInteger),
    sqlite_with_rowid=False,
)

# The names of the features in a bandit's contexts: the columns of its exported log.
features = sa.Table(
    "features",
    TABLES,
    _required("bandit", sa.Integer, key=True),
    _required("name", sa.Text, key=True),
    _required("place", sa.Integer),
    sqlite_with_rowid=False,
)

checkpoints = sa.Table(
    "checkpoints",
    TABLES,
    _required("bandit", sa.Integer, key=True),
    _required("decided", sa.BigInteger),
    _required("closed", sa.BigInteger),
    _required("pending", sa.Text),  # JSON: each arm's serial number, and its open decisions
    _required("agent", sa.LargeBinary),
)
