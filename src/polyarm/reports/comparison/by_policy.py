"""The charts that give each policy a row, best first."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal

import altair as alt
import polars as pl

from polyarm.reports import rows, theme
from polyarm.reports.comparison import labels, summary
from polyarm.reports.comparison.findings import Findings
from polyarm.reports.text import decimals_for, distinct, number, shortened

_MOST_ARMS = 10
_QUANTILES = {"q05": 0.05, "q25": 0.25, "x": 0.5, "q75": 0.75, "q95": 0.95, "worst": 1.0}


def difference(findings: Findings) -> alt.LayerChart:
    gaps = _policy_rows(findings).select(
        "label",
        "colour",
        x="behind_best",
        low="behind_best_low",
        high="behind_best_high",
        detail=pl.Series(summary.columns(findings)["Behind best"]),
    )
    title = "Extra regret" + ("" if gaps["low"].has_nulls() else ", with its 95% interval")
    return rows.intervals(gaps, alt.X("x:Q", title=title, scale=theme.from_zero(gaps["x"])))


def spread(findings: Findings) -> alt.LayerChart:
    measure = "pulls" if findings.searches else "regret"
    method: Literal["equiprobable", "linear"] = "equiprobable" if findings.searches else "linear"
    runs = labels.split(findings, findings.totals.select("policy", measure))
    policies = _policy_rows(findings)
    wanted = [pl.col(measure).quantile(q, method).alias(name) for name, q in _QUANTILES.items()]
    quantiles = pl.concat(runs[label].select(wanted) for label in policies["label"])
    decimals = 0 if findings.searches else decimals_for(quantiles["x"])
    details = pl.Series([f"median {number(median, decimals)}" for median in quantiles["x"]])
    boxes = policies.select("label", "colour", *quantiles, detail=details)
    return rows.boxes(boxes, _spread_axis(quantiles, f"{measure.capitalize()} of a run"))


def pulls(findings: Findings) -> alt.LayerChart:
    arms, has_rest = _shown_arms(findings)
    shares = {}
    for label, table in labels.split(findings, findings.pulls).items():
        by_arm = dict(table.select("arm", "share").iter_rows())
        shares[label] = [by_arm.pop(arm, 0.0) for arm in arms]
        if has_rest:
            shares[label].append(sum(by_arm.values()))

    ticks, key = _arm_ticks(distinct(arms.cast(pl.String)), has_rest)
    title = "Arm, by the rank of its true mean" if findings.ranked_arms else "Arm, best first"
    title = "Distance from the best point, as a share of a side" if findings.points else title
    return _bars(findings, shares, _percentage, ticks, [title, *key])


def _percentage(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def places(findings: Findings, table: pl.DataFrame) -> alt.LayerChart:
    earned = {name: own["reward"].to_list() for name, own in labels.split(findings, table).items()}
    written = partial(number, decimals=decimals_for([max(table["reward"]) or 1.0]) - 1)
    ticks = [str(place) for place in table["place"].unique(maintain_order=True)]
    return _bars(findings, earned, written, ticks, ["Place in the list"])


def _bars(
    findings: Findings,
    values: dict[str, list[float]],
    written: Callable[[float], str],
    ticks: list[str],
    title: list[str],
) -> alt.LayerChart:
    """For each policy's label, a bar at each tick."""
    largest = max(map(max, values.values())) or 1.0
    bars = pl.DataFrame(
        {
            "label": label,
            "colour": colour,
            "detail": "",
            "x": ticks,
            "size": [value / largest for value in values[label]],
            "caption": [*map(written, values[label])],
        }
        for label, colour in _policy_rows(findings).select("label", "colour").iter_rows()
    )
    x = alt.X("x:N", title=title).scale(domain=ticks, paddingInner=0.15)
    return rows.bars(bars, x.axis(labelAngle=0, ticks=False, titleAnchor="start", labelPadding=4))


def _spread_axis(quantiles: pl.DataFrame, title: str) -> alt.X:
    """Linear, unless the worst run would shrink a box to a sliver."""
    worst = max(quantiles["worst"])
    smallest_box = min((end for end in quantiles["q75"] if end > 0), default=worst)
    if worst <= 30 * smallest_box:
        return alt.X("x:Q", title=title, scale=theme.from_zero(quantiles["worst"]))
    last = math.floor(math.log10(worst))
    first = max(math.floor(math.log10(smallest_box)) - 1, last - 6)
    ticks = [0, *(10.0**power for power in range(first, last + 1))]
    return (
        alt.X("x:Q", title=f"{title} (logarithmic scale)")
        .scale(type="symlog", constant=ticks[1], domain=[0, worst], nice=False)
        .axis(values=ticks, tickCount=len(ticks), labelExpr="format(datum.value, ',~r')")
    )


def _shown_arms(findings: Findings) -> tuple[pl.Series, bool]:
    """The most pulled arms, or the top ranks, best first; and whether there are others."""
    arms = findings.pulls.group_by("arm", maintain_order=True).agg(pl.mean("mean", "share"))
    room = _MOST_ARMS if len(arms) <= _MOST_ARMS else _MOST_ARMS - 1
    if findings.ranked_arms:  # already in order, and the last row may stand for many arms
        return arms["arm"].head(room), len(arms) > room
    shown = arms.filter(pl.col("share").rank("ordinal", descending=True) <= room)
    best_first = shown.sort("mean", descending=not findings.minimize, maintain_order=True)
    return best_first["arm"], len(arms) > room


def _arm_ticks(names: list[str], has_rest: bool) -> tuple[list[str], list[str]]:
    """The arms' names where they fit under the bars, or else letters; and the lines of a key."""
    rest = ["rest"] if has_rest else []
    rest_key = ["rest: all other arms together"] if has_rest else []
    ticks = distinct(names + rest)
    if max(map(len, ticks)) < theme.LINE_LETTERS // len(ticks):
        return [theme.wrapped(tick)[0] for tick in ticks], rest_key
    letters = [chr(ord("A") + place) for place in range(len(names))]
    key = []
    for letter, name in zip(letters, names, strict=True):
        key += theme.wrapped(f"{letter}: {shortened(name)}")
    return letters + rest, key + rest_key


def _policy_rows(findings: Findings) -> pl.DataFrame:
    ranked = labels.ranked(findings)
    return ranked.with_columns(colour=pl.Series(map(theme.colour, ranked["position"])))
