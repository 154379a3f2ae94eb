"""A study's tables: what its charts and report are drawn from."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

MOST_PROBLEMS = 24  # that are shown one by one


@dataclass(frozen=True)
class Scores:
    """`results` has a row for each setting on each problem, and `best` one for each family."""

    name: str
    results: pl.DataFrame
    best: pl.DataFrame
    notes: tuple[str, ...]

    @cached_property
    def problems(self) -> list[str]:
        return self.best["problem"].unique(maintain_order=True).to_list()

    @property
    def shown_problems(self) -> list[str]:
        return self.problems[:MOST_PROBLEMS]

    def best_on(self, problem: str) -> pl.DataFrame:
        """Each family's best setting, from the least regret to the most."""
        return self.best.filter(problem=problem).sort("regret", maintain_order=True)

    @cached_property
    def families(self) -> list[str]:
        return self.best["family"].unique(maintain_order=True).to_list()

    @cached_property
    def ranking(self) -> pl.DataFrame:
        """`regret_ratio` is the geometric mean of regret over the least on the same problem.

        It leaves out problems where that is 0. A family that some problems do not suit comes last.
        """
        regret, least = pl.col("regret"), pl.col("regret").min().over("problem")
        return (
            self.best.with_columns(
                rank=regret.rank().over("problem"),
                wins=regret == least,
                ratio=pl.when(least > 0).then(regret / least),
            )
            .group_by("family", maintain_order=True)
            .agg(
                problems=pl.len().cast(pl.Int64),
                wins=pl.col("wins").sum().cast(pl.Int64),
                mean_rank=pl.col("rank").mean(),
                regret_ratio=pl.col("ratio").log().mean().exp(),
            )
            .sort(-pl.col("problems"), "mean_rank", "regret_ratio", maintain_order=True)
        )
