"""The report of an analysed log."""

from polyarm.reports import markup
from polyarm.reports.analysis import charts, table
from polyarm.reports.analysis.standings import Standings


def report(standings: Standings) -> str:
    return markup.render(
        "analysis.html",
        view=table.view(standings),
        colours=charts.coloured(standings, table.MOST_ROWS)["colour"].to_list(),
        panels=charts.panels(standings).values() if standings.summary["count"].sum() else [],
        assumptions=standings.assumptions,
    )
