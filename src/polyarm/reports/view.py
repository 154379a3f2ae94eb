"""A result as text, which a terminal, a notebook and a page each lay out in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from polyarm.reports.text import printable

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

RANK = "#"
Columns = dict[str, list[str]]


@dataclass(frozen=True)
class TextTable:
    """Printable cells by heading: perhaps a `RANK`, then the rows' names, then their figures.

    Attributes:
        has_winner: The first row stands out.
    """

    columns: Columns
    title: str = ""
    has_winner: bool = False

    @property
    def name_column(self) -> int:
        return int(RANK in self.columns)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return [*zip(*self.columns.values(), strict=True)]

    @property
    def widths(self) -> list[int]:
        """The letters that each column needs if its heading has a line for each word."""
        return [max(map(len, [*name.split(), *cells])) for name, cells in self.columns.items()]


@dataclass(frozen=True)
class View:
    """Rich prints it without its `notes`, which a command sends to standard error."""

    title: str
    settings: dict[str, str]
    tables: Sequence[TextTable]
    verdict: str = ""
    notes: Sequence[str] = ()

    @property
    def settings_line(self) -> str:
        return "; ".join(f"{name}: {value}" for name, value in self.settings.items())

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        from polyarm.reports.terminal import laid_out

        return laid_out(self, options)

    def __str__(self) -> str:
        from polyarm.reports.terminal import plain_text

        return "\n".join([plain_text(self), *map(printable, self.notes)])

    def html(self) -> str:
        """For a notebook to show in its own style."""
        from polyarm.reports.markup import render

        return render("notebook.html", view=self)


class Shown:
    """A result that shows itself in a terminal and in a notebook."""

    def _view(self) -> View:
        raise NotImplementedError

    def __rich__(self) -> View:
        return self._view()

    def __repr__(self) -> str:
        return str(self._view())

    def _repr_html_(self) -> str:
        return self._view().html()
