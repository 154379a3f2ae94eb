"""A result's charts: one at a time, side by side in an overview, or as the figures of a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import altair as alt

from polyarm.errors import InputError, suggest
from polyarm.reports import images, theme

_OWN_LEGENDS = alt.Resolve(scale={"color": "independent", "strokeDash": "independent"})


@dataclass(frozen=True)
class Panel:
    """A chart not yet drawn, and a sentence on how to read it."""

    title: str
    reading: str
    draw: Callable[[], alt.LayerChart]

    def titled(self) -> alt.LayerChart:
        return self.draw().properties(title=theme.wrapped(self.title, theme.TITLE_LETTERS))

    def svg(self) -> str:
        """Without its title, which a page sets as text."""
        return images.svg(theme.styled(self.draw()))


def pick(
    kind: str, panels: Mapping[str, Panel], whole: Callable[[], alt.TopLevelMixin]
) -> alt.TopLevelMixin:
    """The panel of this kind, or the `whole` for "overview"."""
    if kind == "overview":
        return whole()
    if kind not in panels:
        raise InputError(f"There is no chart {kind!r}. {suggest(kind, ['overview', *panels])}")
    return theme.styled(panels[kind].titled())


def overview(columns: Sequence[Sequence[Panel]], title: alt.Title) -> alt.TopLevelMixin:
    stacks = [
        alt.VConcatChart(
            vconcat=[panel.titled() for panel in column], spacing=28, resolve=_OWN_LEGENDS
        )
        for column in columns
        if column
    ]
    return theme.styled(
        alt.HConcatChart(hconcat=stacks, title=title, spacing=48, resolve=_OWN_LEGENDS)
    )
