"""A study's tables as text, for a terminal, a notebook and the page."""

import polars as pl

from polyarm.reports.study.scores import MOST_PROBLEMS, Scores
from polyarm.reports.text import decimals_for, listed, number, printable
from polyarm.reports.view import TextTable, View

_MOST_NAMED = 3


def view(scores: Scores) -> View:
    """A table for each problem and then, if there are several, one across them."""
    tables = [_best_settings(scores, problem) for problem in scores.shown_problems]
    tables += [_ranking(scores)] if len(tables) > 1 else []
    return View(scores.name, _settings(scores), tables, _verdict(scores), scores.notes)


def _settings(scores: Scores) -> dict[str, str]:
    first, shown = scores.results.row(0, named=True), f" (the first {MOST_PROBLEMS} are shown)"
    least, most = scores.results.select(least=pl.min("steps"), most=pl.max("steps")).row(0)
    return {
        "problems": f"{len(scores.problems):,}" + shown * (len(scores.problems) > MOST_PROBLEMS),
        "settings": f"{scores.results.n_unique(['family', 'policy']):,}",
        "steps": f"{least:,}" if least == most else f"{least:,} to {most:,}",
        "runs": f"{first['runs']:,}",
        "seed": f"{first['seed']}, and {scores.best['seed'][0]} for fresh scores",
        "version": first["version"],
    }


def _verdict(scores: Scores) -> str:
    if len(scores.problems) > 1:
        family, problems, wins = scores.ranking.select("family", "problems", "wins").row(0)
        if len(scores.ranking) == 1:
            return f"{family} is the only policy, so there is nothing to rank."
        partly = scores.ranking["problems"].n_unique() > 1
        return (
            f"{family} ranks first, with the least regret on {wins:,} of {problems:,} problems."
            + " Policies that suit fewer of the problems are ranked after the rest." * partly
        )
    rows = scores.best_on(scores.problems[0])
    close = rows[1:].filter(pl.col("regret_low") <= rows["regret_high"][0])["policy"].to_list()
    caveat = f", but is not clearly ahead of {listed(close, _MOST_NAMED)}" if close else ""
    return printable(f"{rows['policy'][0]} has the least regret{caveat}.")


def _ranking(scores: Scores) -> TextTable:
    rows = scores.ranking
    columns = {
        "#": _places(rows),
        "Policy": rows["family"].to_list(),
        "Mean rank": [f"{rank:.2f}" for rank in rows["mean_rank"]],
        "Wins": [f"{wins} of {count}" for wins, count in rows.select("wins", "problems").rows()],
        "Regret ratio": ["-" if x is None else f"{x:,.2f}×" for x in rows["regret_ratio"]],
    }
    return TextTable(columns, "Across problems", has_winner=True)


def _best_settings(scores: Scores, problem: str) -> TextTable:
    rows = scores.best_on(problem)
    decimals = decimals_for(rows["regret"])
    columns = {
        "#": _places(rows),
        "Best setting": [*map(printable, rows["policy"])],
        "Fresh regret": [
            f"{number(regret, decimals)} ± {number(round(high - regret, decimals + 3), decimals)}"
            for regret, high in rows.select("regret", "regret_high").rows()
        ],
        "When tuned": [number(regret, decimals) for regret in rows["tuned_regret"]],
        "Optimal": ["" if share is None else f"{share:.1%}" for share in rows["optimal_share"]],
    }
    return TextTable(columns, problem, has_winner=True)


def _places(rows: pl.DataFrame) -> list[str]:
    return [str(place + 1) for place in range(len(rows))]
