"""The words and figures for policies that stop by themselves: how long they take, and how right."""

from typing import Any

from polyarm.reports.comparison.findings import Findings
from polyarm.reports.comparison.labels import ranked
from polyarm.reports.view import Columns


def columns(findings: Findings) -> Columns:
    """The ranked table as text, by heading."""
    rows = ranked(findings).to_dicts()
    return {
        "#": [str(row["rank"]) for row in rows],
        "Policy": [row["label"] for row in rows],
        "Mean pulls": [_mean_pulls(row) for row in rows],
        "Half within": [_within(row, "pulls_median", 0.5) for row in rows],
        "90% within": [_within(row, "pulls_90", 0.9) for row in rows],
        "Wrong": [_percent(row["error_rate"]) for row in rows],
        "Finished": [_percent(row["finished"]) for row in rows],
    }


def verdict(findings: Findings) -> str:
    """How long the quickest takes and how often it errs, and what to do about unfinished runs."""
    first, *others = rows = ranked(findings).to_dicts()
    if not any(row["finished"] for row in rows):
        return "No run finished. Allow more steps, or set a tolerance, so that near ties can end."
    lead = ""
    if others and first["finished"] == 1:
        clear = all((row["behind_best_low"] or 0) > 0 for row in others)
        lead = f" takes the fewest pulls{'' if clear else ', though not at 95% confidence'}. It"
    if first["finished"] >= 0.9:
        length = f"within {first['pulls_90']:,} pulls in 90% of runs"
    else:
        length = f"in {_percent(first['finished'])} of runs"
    wrong, most = _percent(first["error_rate"]), _percent(first["error_rate_high"])
    words = f"{first['label']}{lead} finishes {length}, and is wrong in {wrong} (at most {most})."
    if any(row["finished"] < 1 for row in rows):
        words += " Some runs were cut off: allow more steps, or set a tolerance."
    return words


def _mean_pulls(row: dict[str, Any]) -> str:
    if row["finished"] < 1:
        return f"over {row['pulls']:,.0f}"
    margin = "" if row["pulls_high"] is None else f" ± {row['pulls_high'] - row['pulls']:,.0f}"
    return f"{row['pulls']:,.0f}{margin}"


def _within(row: dict[str, Any], name: str, share: float) -> str:
    return f"{'over ' if row['finished'] < share else ''}{row[name]:,}"


def _percent(share: float) -> str:
    """With places enough that a few runs never pass for none, nor nearly all for all."""
    places = 1
    while 0 < min(share, 1 - share) < 10.0 ** -(places + 2):
        places += 1
    return f"{share:.{places}%}"
