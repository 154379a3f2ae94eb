"""A live agent's arms, for a terminal or a notebook."""

from collections.abc import Sequence

import polars as pl

from polyarm.reports.text import decimals_for, listed, number, printable
from polyarm.reports.view import TextTable, View

MOST_ROWS = 30


def agent_view(policy: str, arms: pl.DataFrame, answer: Sequence[object] | None = None) -> View:
    """The table of `Agent.table`; of many arms, those likeliest to be chosen."""
    title = f"Agent with {policy}"
    if answer is not None:
        title += f": finished, and found {listed([*map(str, answer)] or ['no arm'], MOST_ROWS)}"
    shown = f" (the likeliest {MOST_ROWS} are shown)" * (len(arms) > MOST_ROWS)
    counts = {name: f"{arms[name].sum():,}" for name in ("decisions", "pending")}
    settings = {"arms": f"{len(arms):,}{shown}", **counts}
    if shown:
        arms = arms.sort("probability", "value", descending=True).head(MOST_ROWS)
    decimals = decimals_for(arms["value"])
    columns = {
        "Arm": [*map(printable, arms["arm"])],
        **{
            name.title(): [f"{count:,}" for count in arms[name]]
            for name in ("decisions", "rewards", "pending")
        },
        "Value": [number(value, decimals) for value in arms["value"]],
        "Next": ["" if chance is None else f"{chance:.1%}" for chance in arms["probability"]],
    }
    return View(title, settings, [TextTable(columns)])
