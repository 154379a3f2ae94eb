"""What a figure is, and the runs that it is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import altair as alt
import polars as pl

from polyarm.simulation.result import Result
from polyarm.simulation.simulate import simulate
from polyarm.specs.rules import THREADS, seed_or_drawn, whole

BOOK_RUNS = 2000
MAX_RUNS = 100_000


class Figure(NamedTuple):
    """A chart with the table behind it. The caption's paragraphs quote that table."""

    title: str
    setup: str
    chart: alt.TopLevelMixin
    data: pl.DataFrame
    caption: Sequence[str]


@dataclass(frozen=True)
class Curves:
    """Reward and the share of optimal choices by step, for policies named as in a legend."""

    table: pl.DataFrame

    def reward(self, name: str, first: int, last: int | None = None) -> float:
        """The mean reward at one step, or over the steps from `first` to `last`."""
        return self._mean("reward", name, first, last)

    def optimal(self, name: str, first: int, last: int | None = None) -> float:
        return self._mean("optimal_share", name, first, last)

    def _mean(self, column: str, name: str, first: int, last: int | None) -> float:
        rows = self.table.filter(pl.col("step").is_between(first, last or first), name=name)
        return float(rows.select(pl.mean(column)).item())


@dataclass(frozen=True)
class Sampling:
    """How many runs a figure averages, and on what luck."""

    runs: int
    seed: int
    threads: int | None = None

    @classmethod
    def of(cls, runs: int | None, seed: int | None, threads: int | None) -> Self:
        """Check what the user gave, and fill in the rest."""
        return cls(
            BOOK_RUNS if runs is None else whole(2, MAX_RUNS).check("runs", runs),
            seed_or_drawn(seed),
            None if threads is None else THREADS.check("threads", threads),
        )

    def play(self, problem: str, policies: Sequence[str], steps: int = 1000) -> Result:
        return simulate(
            problem, policies, steps=steps, runs=self.runs, seed=self.seed, threads=self.threads
        )

    def curves(self, problem: str, policies: Mapping[str, str], steps: int = 1000) -> Curves:
        """Play policies given as {name in the legend: spec}."""
        result = self.play(problem, list(policies.values()), steps)
        name = pl.col("policy").replace_strict(result.policies, list(policies))
        return Curves(result.curves().select(name.alias("name"), pl.all()))

    def describe(self, steps: int = 1000) -> str:
        return f"{self.runs:,} runs of {steps:,} steps"
