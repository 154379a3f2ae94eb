"""The report of policies evaluated on a log."""

from polyarm.reports import markup, theme
from polyarm.reports.evaluation import charts, table
from polyarm.reports.evaluation.appraisal import Appraisal


def report(appraisal: Appraisal) -> str:
    return markup.render(
        "evaluation.html",
        view=table.view(appraisal),
        ranking=table.ranking(appraisal),
        estimates=table.by_estimator(appraisal, with_support=False),
        colours=[*map(theme.colour, appraisal.ranked["position"])],
        panel=charts.panel(appraisal),
    )
