"""`sweep`, and what it returns."""

import os
from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from polyarm.reports.saving import write, write_table
from polyarm.reports.study.scores import Scores
from polyarm.reports.study.table import view
from polyarm.reports.view import Shown, View
from polyarm.simulation.progress import progress_bar
from polyarm.studies.running import Runner
from polyarm.studies.shelf import Shelf
from polyarm.studies.study import read_study

if TYPE_CHECKING:
    import altair as alt


def sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> "Sweep":
    """Play every setting of every policy on every problem, and the best ones again on fresh luck.

    Args:
        study: A TOML file, or the same as a dict.
        out: A folder for the results and the report. Pieces are kept there as they finish, and
            are not played again while nothing that they depend on has changed.
        executor: Where to play, such as a Dask client's. The results are the same anywhere.
        threads: With no executor; by default one for each core.

    >>> grid = {"spec": "epsilon_greedy", "epsilon": [0, 0.1, 1]}
    >>> sweep({"problems": ["testbed"], "policies": [grid], "runs": 50}).best()["policy"][0]
    'epsilon_greedy(epsilon=0.1)'
    """
    read, folder = read_study(study), None if out is None else Path(out)
    runner, conditions = Runner(read, executor, threads), read.conditions
    shelf = Shelf(folder)
    with progress_bar(progress) as report:
        results = runner.score(runner.pairs, conditions, shelf, report)
        # The least of many noisy scores flatters, so each family's winner is scored again.
        winners = results.with_row_index().filter(
            pl.int_range(pl.len()).over("problem", "family")
            == pl.col("regret").arg_min().over("problem", "family")
        )
        fresh = conditions._replace(seed=conditions.seed ^ 1)
        best = runner.score([runner.pairs[at] for at in winners["index"]], fresh, shelf, report)
    best = best.with_columns(tuned_regret=winners["regret"])
    finished = Sweep(Scores(read.name, results, best, tuple(runner.notes)))
    if folder:
        write_table(folder / "results.parquet", results)
        write_table(folder / "best.parquet", best)
        finished.save(folder / "report.html")
    return finished


class Sweep(Shown):
    """A finished study. Its tables are Polars frames. A family is a policy with its grid."""

    def __init__(self, scores: Scores) -> None:
        self._scores, self.notes = scores, scores.notes

    def results(self) -> pl.DataFrame:
        """A row for each setting on each problem, with all that is needed to play it again."""
        return self._scores.results

    def best(self) -> pl.DataFrame:
        """Each family's best setting on each problem, scored again on a fresh seed.

        `tuned_regret` is the score that it was picked by.
        """
        return self._scores.best

    def summary(self) -> pl.DataFrame:
        """The families ranked across problems, by their fresh scores."""
        return self._scores.ranking

    def plot(self) -> "alt.TopLevelMixin":
        """The parameter study of each problem."""
        from polyarm.reports.study.charts import chart

        return chart(self._scores)

    def html(self) -> str:
        """The report: one page with no script, which asks nothing of the network."""
        from polyarm.reports.study.page import report

        return report(self._scores)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report (.html), the charts (.png, .svg, .pdf) or results (.csv, .parquet)."""
        write(path, self.results, self.html, self.plot)

    def _view(self) -> View:
        return view(self._scores)
