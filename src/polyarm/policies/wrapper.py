"""What the policies that are built around another policy share."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Array, Fields, Record
from polyarm.policies.contract import Policy, Program
from polyarm.policies.given import as_policy
from polyarm.policies.noise import KnownNoise
from polyarm.specs.rules import Rule


class Wrapper(Policy, name=None):
    """A policy that adds fields and steps to another's program, and needs whatever that needs."""

    policy: Annotated[Policy, Rule("a policy", as_policy)]

    @property
    def unit_rewards(self) -> bool:
        return self.policy.unit_rewards

    @property
    def needs_context(self) -> bool:
        return self.policy.needs_context

    @property
    def reads_names(self) -> bool:
        return self.policy.reads_names

    def check_rewards(self, low: float, high: float) -> None:
        self.policy.check_rewards(low, high)

    def beside(self, inner: Program, own: Fields) -> Fields:
        """The fields of both, in one record."""
        if own.keys() & inner.fields.keys():
            raise SpecError(f"{self}: {self.name} cannot be put around itself.")
        return {**inner.fields, **own}


class NoiseWrapper(Wrapper, KnownNoise, name=None):
    """A wrapper that judges the rewards itself."""

    @property
    def unit_rewards(self) -> bool:
        return self.sd is None or self.policy.unit_rewards

    def check_rewards(self, low: float, high: float) -> None:
        Wrapper.check_rewards(self, low, high)
        KnownNoise.check_rewards(self, low, high)


@cache
def reader(name: str) -> Callable[[Record], Array]:
    """A kernel for `getattr(record, name)`, which Numba cannot compile without allocating."""

    def read(record: Record) -> Array:
        return record.field

    read.__code__ = read.__code__.replace(co_names=(name,))
    return kernel(read)


@kernel
def weighs_rewards(turn: Record) -> bool:
    """Whether the inner policy has noted its chance, and so has filled `turn.chances` unasked."""
    return turn.chance[0] != 0


@kernel
def renew_chance(turn: Record) -> None:
    """Let such a policy weigh its reward by the chance of the choice that was really made."""
    if weighs_rewards(turn):
        for lane in range(turn.lanes):
            turn.chance[lane] = turn.chances[turn.arm[lane], lane]
