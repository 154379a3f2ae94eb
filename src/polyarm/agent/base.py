"""What every agent does, whether it chooses an arm, a set or a point."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from polyarm.agent import growth, saving, snapshot
from polyarm.agent.arms import Arm, Arms, as_names
from polyarm.agent.core import Core
from polyarm.agent.layout import Layout, what_it_reads
from polyarm.agent.rewards import reward_range
from polyarm.agent.tickets import MAX_OUTSTANDING, Tickets
from polyarm.files import replacing
from polyarm.policies.contract import Policy
from polyarm.policies.given import PolicyLike, any_policy
from polyarm.specs.actions import Action, Space
from polyarm.specs.rules import FLAG, SEED, whole

if TYPE_CHECKING:
    import polars as pl

Made = TypeVar("Made")  # the kind of decision


class BaseAgent(Generic[Made]):
    """A core behind a lock.

    A call that needs more room works on a larger core, which replaces `_core` only if it succeeds.
    """

    action: ClassVar[Action]

    def __init__(
        self,
        arms: Iterable[Arm] | Mapping[Arm, Any] | int,
        policy: PolicyLike,
        space: Space,
        *,
        seed: int | None = None,
        horizon: int | None = None,
        probabilities: bool = True,
        max_outstanding: int = 1_000_000,
    ) -> None:
        policy = any_policy(policy)
        policy.check_action(self.action, type(self).__name__)
        named = Arms(as_names(arms))
        given = arms if isinstance(arms, Mapping) else {}
        heeded = given if given and what_it_reads(policy, named, space) == "features" else {}
        layout, features = Layout(space=space).with_features(named, np.empty((0, 0)), heeded)
        tickets = Tickets(MAX_OUTSTANDING.check("max_outstanding", max_outstanding), layout.width)
        core = Core(policy, named, layout, FLAG.check("probabilities", probabilities), tickets)
        core.features[:] = features
        core.turn.horizon[0] = 0 if horizon is None else whole(1, 10**12).check("horizon", horizon)
        self._take(core)
        self.reseed(seed)
        core.start()
        core.number_arms(0)

    def _take(self, core: Core) -> None:
        self._lock, self._core = Lock(), core
        self._low, self._high = reward_range(core.policy)

    @classmethod
    def _class_for(cls, policy: Policy) -> Any:
        policy.check_action(cls.action, cls.__name__)
        return cls

    @property
    def arms(self) -> list[Arm]:
        return list(self._core.named.names)

    @property
    def policy(self) -> Policy:
        return self._core.policy

    @property
    def nbytes(self) -> int:
        """The size of its arrays, which grow with the arms, the columns and the decisions open."""
        core = self._core
        records = core.state, core.turn, core.books, core.tickets.table
        return sum(record.buffer.size for record in records)

    @property
    def stops(self) -> bool:
        """Whether its policy is one that stops by itself, once it has an answer."""
        return self._core.program.goal is not None

    def choose(self, context: Any = None, among: Iterable[Arm] | None = None) -> Made:
        """Make a choice for a `context`: of any arms, or only `among` those given.

        A context is a dict, a sequence or a data frame's row, of numbers, texts and truth values.
        """
        with self._lock:
            core = self._core
            if not (core.blind if context is None else core.show(context)):
                core = growth.to_fit(core, context)
            made = self._decide(core) if among is None else self._decide_among(core, among)
            self._core = core
            return made

    def _decide(self, core: Core) -> Made:
        raise NotImplementedError

    def _decide_among(self, core: Core, among: Iterable[Arm]) -> Made:
        with core.offering(among):
            return self._decide(core)

    def table(self) -> "pl.DataFrame":
        """A row an arm: decisions, rewards learned, rewards pending, value and probability."""
        import polars as pl

        with self._lock:
            return pl.DataFrame(self._core.columns(), nan_to_null=True)

    def reseed(self, seed: int | None = None) -> None:
        """Draw from another random stream, as each worker that loads one snapshot should."""
        seed = secrets.randbits(63) if seed is None else SEED.check("seed", seed)
        with self._lock:
            self._core.seed(seed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a snapshot atomically, with the random state and the decisions still waiting."""
        data = self.to_bytes()
        with replacing(path) as draft:
            draft.write_bytes(data)

    def to_bytes(self) -> bytes:
        """What `save` writes, for keeping in a database."""
        with self._lock:
            return saving.to_bytes(self._core)

    @classmethod
    def load(cls, path: str | os.PathLike[str], policy: PolicyLike | None = None) -> Self:
        """The agent that `save` wrote. A policy with a function of yours must be given again."""
        return cls.from_bytes(snapshot.read(path), policy, source=str(path))

    @classmethod
    def from_bytes(
        cls, data: bytes, policy: PolicyLike | None = None, source: str = "The snapshot"
    ) -> Self:
        """The agent that `to_bytes` gave. Errors call the bytes `source`."""
        core = saving.from_bytes(data, None if policy is None else any_policy(policy), source)
        agent: Self = object.__new__(cls._class_for(core.policy))
        agent._take(core)
        return agent

    def resume(self, decisions: int, pending: Sequence[int]) -> None:
        """For a caller that keeps the decisions itself, and gives their rewards to `observe`.

        The agent forgets its own, and goes on as if it had made so many, with so many of each
        arm's still awaiting a reward.
        """
        with self._lock:
            self._core.tickets.forget()
            self._core.turn.step, self._core.turn.pending[:, 0] = decisions, pending

    def __getstate__(self) -> tuple[Any, ...]:
        with self._lock:
            return saving.capture(self._core), self.policy, self._core.program.objects

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        saved, policy, objects = state
        self._take(saving.restore(saved, policy))
        if (own := self._core.program.objects) is not None:
            own[:] = objects
