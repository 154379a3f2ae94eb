"""What one arm pays, or how long a reward takes to arrive."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp, log
from polyarm.kernels.normal import normal_pair
from polyarm.kernels.random import Key, fork, uniform
from polyarm.kernels.record import Array
from polyarm.specs import Spec, nested
from polyarm.specs.rules import Rule, listed, number

CHOICE, UNIFORM, GAUSSIAN, BERNOULLI, EXPONENTIAL, REVENUE = range(6)


class Law(NamedTuple):
    """A distribution as `draw` needs it, with its mean and its range."""

    kind: int
    numbers: Sequence[float]
    mean: float
    low: float
    high: float

    @property
    def farthest(self) -> float:
        """A bound on what `draw` can return, since its random bits are finitely many."""
        if self.kind == GAUSSIAN:
            return self.mean + 8 * self.numbers[1]
        return 37 * self.mean if self.kind == EXPONENTIAL else self.high


class Distribution(Spec):
    """A random number."""

    def law(self) -> Law:
        raise NotImplementedError


class Constant(Distribution):
    """Always the same."""

    value: Annotated[float, number()]

    def law(self) -> Law:
        return Choice([self.value]).law()


class Choice(Distribution):
    """One of the values, each as likely. Repeat a value to make it likelier."""

    values: Annotated[Sequence[float], listed(number())]

    def law(self) -> Law:
        mean = math.fsum(self.values) / len(self.values)
        return Law(CHOICE, self.values, mean, min(self.values), max(self.values))


class Uniform(Distribution):
    """Anything from low to high."""

    low: Annotated[float, number()] = 0.0
    high: Annotated[float, number()] = 1.0

    def check(self) -> None:
        if self.low > self.high:
            raise SpecError(f"{self}: low is above high.")

    def law(self) -> Law:
        ends = self.low, self.high
        return Law(UNIFORM, ends, sum(ends) / 2, *ends)


class Gaussian(Distribution):
    """The normal distribution."""

    mean: Annotated[float, number()] = 0.0
    sd: Annotated[float, number(0)] = 1.0

    def law(self) -> Law:
        reach = math.inf if self.sd else 0.0
        return Law(GAUSSIAN, (self.mean, self.sd), self.mean, self.mean - reach, self.mean + reach)


class Bernoulli(Distribution):
    """1 with chance `rate`, and otherwise 0."""

    rate: Annotated[float, number(0, 1)] = 0.5

    def law(self) -> Law:
        return Law(BERNOULLI, (self.rate,), self.rate, 0.0, 1.0)


class Exponential(Distribution):
    """A wait that is as likely to end at any moment."""

    mean: Annotated[float, number(above=0)] = 1.0

    def law(self) -> Law:
        return Law(EXPONENTIAL, (self.mean,), self.mean, 0.0, math.inf)


class Revenue(Distribution):
    """Mostly 0; with chance `rate`, a lognormal amount that averages `spend`."""

    rate: Annotated[float, number(0, 1)] = 0.03
    spend: Annotated[float, number(above=0)] = 1.0
    sigma: Annotated[float, number(0, 5)] = 1.0

    def law(self) -> Law:
        numbers = self.rate, math.log(self.spend) - self.sigma**2 / 2, self.sigma
        return Law(REVENUE, numbers, self.rate * self.spend, 0.0, math.inf)


# A plain number stands for a constant.
DISTRIBUTION = nested(Distribution) | Rule(
    "a number", lambda value: Constant(number().convert(value))
)


def law_table(laws: Sequence[Law]) -> np.ndarray:
    """The field that `draw` reads: each law's kind, first number and count, then the numbers."""
    directory: list[float] = []
    numbers: list[float] = []
    for law in laws:
        directory += law.kind, 3 * len(laws) + len(numbers), len(law.numbers)
        numbers += law.numbers
    return np.array(directory + numbers, float)


@kernel
def draw(table: Array, law: int, bits: Key) -> float:
    """A draw from one law of a `law_table`."""
    kind, at, count = table[3 * law], int(table[3 * law + 1]), table[3 * law + 2]
    u = uniform(bits)
    value: float
    if kind == CHOICE:
        value = table[at + int(u * count)]
    elif kind == UNIFORM:
        value = table[at] + u * (table[at + 1] - table[at])
    elif kind == GAUSSIAN:
        value = table[at] + table[at + 1] * normal_pair(bits)[0]
    elif kind == EXPONENTIAL:
        value = -table[at] * log(u)
    elif u >= table[at]:
        value = 0.0
    elif kind == BERNOULLI:
        value = 1.0
    else:
        value = exp(table[at + 1] + table[at + 2] * normal_pair(fork(bits, 0))[0])
    return value
