"""The charts that follow each policy from step to step."""

import math

import altair as alt
import numpy as np
import polars as pl

from polyarm.reports import binning, theme
from polyarm.reports.comparison import labels, summary
from polyarm.reports.comparison.findings import Findings
from polyarm.reports.lines import lines_with_bands

_HEADROOM = 2  # times the highest regret, where a yardstick is cut off
_LINEAR_SPAN = 100


def regret(findings: Findings) -> alt.LayerChart:
    curves = {name: binning.thinned(curve) for name, curve in _curves(findings, "regret").items()}
    scale = theme.from_zero(findings.summary["regret"])
    y, rate = alt.Y("y:Q", title="Regret", scale=scale), findings.lai_robbins
    if rate is not None:
        curves[f"Lai–Robbins rate, {summary.lai_robbins(findings)}"] = _logarithm(findings, rate)
    return lines_with_bands(curves, _steps_axis(findings), y, yardstick=rate is not None)


def _logarithm(findings: Findings, rate: float) -> pl.DataFrame:
    """rate·ln t, as far as it does not dwarf the policies' curves."""
    room = _HEADROOM * max(findings.summary["regret"]) / rate if rate else math.inf
    logs = np.linspace(0, min(math.log(findings.steps), room), min(findings.steps, 100))
    return pl.DataFrame({"x": np.exp(logs), "y": rate * logs}).with_columns(low=None, high=None)


def reward(findings: Findings) -> alt.LayerChart:
    y = alt.Y("y:Q", title=f"{summary.outcome(findings).capitalize()} per step")
    return _averaged(findings, _curves(findings, "reward"), y.scale(zero=False).axis(format=",~f"))


def optimal_share(findings: Findings) -> alt.LayerChart:
    curves = {
        name: curve.with_columns(pl.col("low", "high").clip(0, 1))
        for name, curve in _curves(findings, "optimal_share").items()
    }
    scale = theme.from_zero(findings.summary["optimal_share"])
    y = alt.Y("y:Q", title="Share of choices", scale=scale).axis(format="%")
    return _averaged(findings, curves, y)


def spending(findings: Findings) -> alt.LayerChart:
    points = findings.curves.select("policy", x="step", y="spent")
    curves = {name: binning.thinned(own) for name, own in labels.split(findings, points).items()}
    bare = {name: curve.with_columns(low=None, high=None) for name, curve in curves.items()}
    y = alt.Y("y:Q", title="Share of the budget").scale(domain=[0, 1]).axis(format="%")
    return lines_with_bands(bare, _steps_axis(findings), y)


def finished(findings: Findings) -> alt.LayerChart:
    curves = _curves(findings, "finished")
    # From just before the first run ends to when the last does, on a scale that suits that span.
    steps = findings.curves["step"]
    last = max(max(steps), 2)
    first = min(steps.filter(findings.curves["finished"] > 0), default=1) // 2 or 1
    x = alt.X("x:Q", title="Pulls").scale(domain=[0, last], nice=False).axis(format=",d")
    if last > _LINEAR_SPAN * first:
        ticks = [10**power for power in range(len(str(last))) if 10**power >= first]
        x = x.title("Pulls (logarithmic scale)").scale(type="log", domain=[first, last], nice=False)
        x = x.axis(format=",d", values=ticks)
    shown = {name: curve.filter(pl.col("x") >= first) for name, curve in curves.items()}
    y = alt.Y("y:Q", title="Share of runs").scale(domain=[0, 1]).axis(format="%")
    return lines_with_bands(shown, x, y)


def _averaged(findings: Findings, curves: dict[str, pl.DataFrame], y: alt.Y) -> alt.LayerChart:
    width = binning.steady_width([curve["y"] for curve in curves.values()])
    binned = {name: binning.averaged(curve, width) for name, curve in curves.items()}
    if width == 1:
        return lines_with_bands(binned, _steps_axis(findings), y)

    # The bands are still those of one step. With rare rewards they would dwarf the averages.
    band, span = pl.col("high") - pl.col("low"), pl.max("y") - pl.min("y")
    if pl.concat(binned.values()).select(band.median() > 2 * span).item():
        bare = {name: curve.with_columns(low=None, high=None) for name, curve in binned.items()}
        x = _steps_axis(findings, " (smoothed; bands too wide to draw)")
        return lines_with_bands(bare, x, y.scale(zero=True))
    return lines_with_bands(binned, _steps_axis(findings, " (smoothed)"), y)


def _steps_axis(findings: Findings, remark: str = "") -> alt.X:
    title = "% of each group's length" if findings.groups > 1 else "Step"
    last = findings.curves.select(pl.max("step")).item()
    return (
        alt.X("x:Q", title=title + remark)
        .scale(domain=[0, max(last, 2)], nice=False)
        .axis(format=",d", tickCount=min(max(last, 2), 5))
    )


def _curves(findings: Findings, name: str) -> dict[str, pl.DataFrame]:
    points = findings.curves.select(
        "policy", x="step", y=name, low=f"{name}_low", high=f"{name}_high"
    )
    return labels.split(findings, points)
