"""A comparison in words and figures, shared by the terminal, the notebook and the page."""

import polars as pl

from polyarm.reports.comparison import searches
from polyarm.reports.comparison.findings import Findings
from polyarm.reports.comparison.labels import ranked
from polyarm.reports.multiplicity import widening
from polyarm.reports.text import decimals_for, listed, number, printable
from polyarm.reports.view import Columns, TextTable, View

_MOST_NAMED = 4  # in a verdict; more are given by their ranks
_MOST_RANKS = 20


def view(findings: Findings) -> View:
    """What was run, the policies from best to worst, and the verdict."""
    table = TextTable(columns(findings), has_winner=True)
    return View(findings.problem, settings(findings), [table], verdict(findings), findings.notes)


def outcome(findings: Findings) -> str:
    """What a pull returns."""
    return "cost" if findings.minimize else "reward"


def settings(findings: Findings) -> dict[str, str]:
    """What was run on the problem, leaving out what does not apply."""
    grouped = findings.groups > 1
    values = {
        "groups": f"{findings.groups:,}" if grouped else "",
        "steps": f"{'at most ' * findings.searches}{findings.steps:,}"
        + (" on average" if grouped else ""),
        "runs": f"{findings.runs:,}" + (" a group" if grouped else ""),
        "seed": str(findings.seed),
        "feedback": printable(findings.feedback),
        "Lai-Robbins rate": lai_robbins(findings),
    }
    return {name: value for name, value in values.items() if value}


def lai_robbins(findings: Findings) -> str:
    """The rate as a formula, if it was asked for."""
    rate = findings.lai_robbins
    return "" if rate is None else f"{number(rate, decimals_for([rate]))} ln t"


def columns(findings: Findings) -> Columns:
    """The ranked table as text, by heading."""
    if findings.searches:
        return searches.columns(findings)
    rows = ranked(findings)
    reward_decimals = decimals_for(rows["mean_reward"])
    shares = {"Optimal": "optimal_share"}
    if findings.budgeted:
        shares = {"Of optimum": "of_optimum", "Spent": "spent"}
    return {
        "#": [str(rank) for rank in rows["rank"]],
        "Policy": rows["label"].to_list(),
        "Regret": _estimates(rows, "regret"),
        "Behind best": ["best", *_estimates(rows, "behind_best")[1:]],
        f"Mean {outcome(findings)}": [number(v, reward_decimals) for v in rows["mean_reward"]],
        **{
            heading: ["" if share is None else f"{share:.1%}" for share in rows[name]]
            for heading, name in shares.items()
        },
    }


def verdict(findings: Findings) -> str:
    """One sentence that names the best policy and claims no more than the intervals show."""
    if findings.searches:
        return searches.verdict(findings)
    rows = ranked(findings)
    best, others = rows["label"][0], rows[1:]
    if others.is_empty():
        caveat = ", and one run gives no interval" if rows["regret_low"].has_nulls() else ""
        return f"{best} is the only policy, so there is nothing to compare{caveat}."
    if others["behind_best_low"].has_nulls():
        return f"{best} has the least regret, but one run gives no interval, so this may be luck."
    # Only a close runner-up can belie this claim, so it holds for any number of policies (Gutmann
    # and Maymin, 1987). Ruling some out is a claim for each, and the 5% is then shared.
    if (others["behind_best_low"] > 0).all():
        return f"{best} has the least regret, and beats every other policy at 95% confidence."
    factor = widening(len(others), findings.groups * (findings.runs - 1))
    behind = pl.col("behind_best")
    close = others.filter(behind <= factor * (behind - pl.col("behind_best_low")))
    if len(close) <= _MOST_NAMED:
        rivals = listed(close["label"].to_list())
    elif len(close) == len(others):
        rivals = "any other policy"
    else:
        ranks = [str(rank) for rank in sorted(set(close["rank"]))]
        rivals = f"those ranked {listed(ranks, _MOST_RANKS)}"
    corrected = ", allowing for the number of policies" * (close["behind_best_low"] > 0).any()
    return (
        f"{best} has the least regret, but is not distinguishable from {rivals} at 95% "
        f"confidence{corrected}."
    )


def _estimates(rows: pl.DataFrame, name: str) -> list[str]:
    """Each value ± the longer side of its interval, to the places that suit the regrets."""
    decimals = decimals_for(rows["regret"])
    cells = []
    for value, low, high in rows.select(name, f"{name}_low", f"{name}_high").iter_rows():
        cell = number(value, decimals)
        if low is not None:
            # Runs that all agree leave a margin of rounding error, which is not worth printing.
            margin = round(max(value - low, high - value), decimals + 3)
            cell += f" ± {number(margin, decimals)}"
        cells.append(cell)
    return cells
