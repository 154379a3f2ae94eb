"""`PointAgent`: an agent whose choices are points in an interval or a box."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import types

from polyarm.agent import growth, point_steps
from polyarm.agent.arms import Arm, as_list
from polyarm.agent.cells import count_rows
from polyarm.agent.core import CELLS, Core, new_rows
from polyarm.agent.decision import PointDecision
from polyarm.agent.one_reward import AgentWithOneReward
from polyarm.agent.rewards import as_reward, as_rewards
from polyarm.errors import InputError
from polyarm.kernels.record import Record
from polyarm.policies.given import PolicyLike, any_policy
from polyarm.policies.points import PointPolicy, in_words
from polyarm.specs.actions import BOX, Box
from polyarm.specs.parser import brief
from polyarm.specs.rules import listed, number

if TYPE_CHECKING:
    import altair as alt

POINT = number() | listed(number())
POINTS = types.Array(types.float64, 2, "C")
PLOTTED = 20_000  # draws

Point = float | Sequence[float]


class PointAgent(AgentWithOneReward[PointDecision]):
    """What `Agent` makes for a policy that chooses a point. Other arguments are as there.

    Args:
        arms: An interval (low, high), or a list of them for a box.

    >>> agent = PointAgent((0, 10), "uniform_point")
    >>> decision = agent.choose()
    >>> 0 <= decision.point <= 10, decision.density
    (True, 0.1)
    """

    action = "point"

    def __init__(
        self, arms: Sequence[float] | Sequence[Sequence[float]], policy: PolicyLike, **options: Any
    ) -> None:
        box, policy = BOX.check("The range", arms), any_policy(policy)
        super().__init__(policy.bins(box), policy, box, **{**options, "probabilities": False})

    @property
    def box(self) -> Box:
        return self._core.layout.space  # type: ignore[return-value]

    def _decide(self, core: Core) -> PointDecision:
        tickets = core.tickets
        arm, number, _ = core.decide(core.address, tickets.address)
        if arm >= 0:
            kept = core.kept
            point: Any = kept[1] if len(kept) == 2 else tuple(kept[1:])
            return PointDecision(tickets.prefix, number, point, kept[0])
        core.make_room_or_fail(arm)
        return self._decide(core)

    def _decide_among(self, core: Core, among: Iterable[Arm]) -> PointDecision:
        raise InputError(f"among is for arms, and {self.policy} chooses a point.")

    def observe(self, point: Point, reward: float, context: Any = None) -> None:
        """Learn the reward of a point that no decision of this agent led to."""
        checked, reward = self._as_points([point]), as_reward(reward, self.policy)
        with self._lock:
            core = growth.showing(self._core, context)
            core.kept[:] = np.append(np.nan, checked).data  # its density is unknown
            if not core.observe(core.address, int(self.bins_of(checked)[0]), reward, 0.0):
                core.fail()
            self._core = core

    def observe_many(
        self, points: Iterable[Point], rewards: Iterable[float], contexts: Any = None
    ) -> None:
        """`observe` for each, in order; or for none, if any is refused."""
        checked = self._as_points(points)
        values = as_rewards(rewards, len(checked), self.policy)
        rows = new_rows(len(values), arm=self.bins_of(checked), reward=values)
        with self._lock:
            core, cells = growth.for_contexts(self._core, contexts, len(values))
            _run(core, point_steps.observe_rows, cells, checked, rows)
            self._core = core

    def _as_points(self, given: Iterable[Point]) -> np.ndarray:
        low, high = self.box
        if isinstance(given, np.ndarray) and given.dtype.kind in "iuf" and given.ndim in (1, 2):
            rows: Any = given[:, None] if given.ndim == 1 else given
            lengths = {rows.shape[1]}
        else:
            rows = [np.ravel(POINT.check("A point", each)) for each in as_list(given, "points")]
            lengths = set(map(len, rows))
        if lengths - {len(low)}:
            raise InputError(f"A point needs one number for each side, and there are {len(low)}.")
        points = np.array(rows, float, order="C").reshape(-1, len(low))
        if not (inside := ((low <= points) & (points <= high)).all(axis=1)).all():
            stray = points[inside.argmin()].squeeze().tolist()
            raise InputError(f"The point {brief(stray)} is not from {in_words(self.box)}.")
        return points

    def bins_of(self, points: np.ndarray) -> np.ndarray:
        """The row of `table` that each row of points counts for."""
        if isinstance(policy := self.policy, PointPolicy):
            return policy.bins_of(self.box, points)
        return np.zeros(len(points), int)

    def preview(self, contexts: Any, seed: int = 0) -> np.ndarray:
        """A draw of its next choice for each of some contexts, or so many with none.

        It changes nothing. The array has a row for each, and a column for each side of the box.
        """
        return self.drawn(*count_rows(contexts), seed)

    def drawn(self, contexts: Any, count: int, seed: int) -> np.ndarray:
        points = np.empty((count, len(self.box.low)))
        with self._lock:
            core, cells = growth.for_contexts(self._core, contexts, count)
            before = core.moment()
            try:
                core.seed(seed % 2**63)
                core.turn.step += 1
                with core.supposing():
                    _run(core, point_steps.preview_rows, cells, points, new_rows(count))
            finally:
                core.return_to(before)
        return points

    def plot(self, context: Any = None) -> "alt.TopLevelMixin":
        """A chart of where its next choice is likely to be, in a `context`."""
        from polyarm.reports.agent_charts import points_chart

        points = self.preview(PLOTTED if context is None else [context] * PLOTTED)
        return points_chart(str(self.policy), self.box, points)

    def __repr__(self) -> str:
        books, pending = self._core.books, self._core.turn.pending.sum()
        return (
            f"Agent with {self.policy}, from {in_words(self.box)}\n"
            f"Decisions: {books.decisions.sum():,.0f}; rewards: {books.all_rewards[0]:,.0f}; "
            f"pending: {pending:,.0f}"
        )


def _run(core: Core, step: Any, cells: np.ndarray, points: np.ndarray, rows: Record) -> None:
    core.in_chunks(core.step(step, CELLS, POINTS, rows.type, int, int), rows, cells, points)
