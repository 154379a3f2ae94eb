"""The report of a comparison."""

from polyarm.reports import markup, theme
from polyarm.reports.comparison import charts, labels, summary
from polyarm.reports.comparison.findings import Findings


def report(findings: Findings) -> str:
    return markup.render(
        "comparison.html",
        view=summary.view(findings),
        colours=[*map(theme.colour, labels.ranked(findings)["position"])],
        panels=charts.panels(findings).values(),
        findings=findings,
    )
