"""The report of a study."""

from polyarm.reports import markup, theme
from polyarm.reports.study import charts, table
from polyarm.reports.study.scores import Scores


def report(scores: Scores) -> str:
    colour_of = {family: theme.colour(at) for at, family in enumerate(scores.families)}
    rows = [*map(scores.best_on, scores.shown_problems), scores.ranking]
    return markup.render(
        "study.html",
        view=table.view(scores),
        colours=[[colour_of[family] for family in each["family"]] for each in rows],
        panels=charts.panels(scores),
    )
