"""Text and tables for a terminal."""

import re
from functools import partial

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from polyarm.reports.text import printable
from polyarm.reports.view import TextTable, View

_BEFORE_MARGIN = re.compile(" (?=[±(])")
_COLUMN_GAP = 2


def laid_out(view: View, options: ConsoleOptions) -> RenderResult:
    """It waits for `options`, since only then are the output's width and encoding known."""
    literal = partial(as_literal, options)
    yield literal(printable(view.title), "bold")
    yield literal(view.settings_line, "dim")
    for table in view.tables:
        yield ""
        if table.title:
            yield literal(table.title, "bold")
        yield _fitted(table, options)
    if view.verdict:
        yield from ("", literal(view.verdict))


def _fitted(table: TextTable, options: ConsoleOptions) -> Table:
    """Where room is short, headings are stacked, and then margins go under their figures."""
    widths, figures = table.widths, table.name_column + 1
    room = options.max_width - _COLUMN_GAP * (len(widths) - 1)
    stack_headings = sum(map(max, widths, map(len, table.columns))) > room
    drawn = bare_table()
    for at, heading in enumerate(table.columns):
        drawn.add_column(
            heading.replace(" ", "\n") if stack_headings and len(heading) > widths[at] else heading,
            justify="left" if at == table.name_column else "right",
        )
    for at, row in enumerate(table.rows):
        if sum(widths) > room:
            row = (*row[:figures], *(_BEFORE_MARGIN.sub("\n", cell) for cell in row[figures:]))
        style = "bold" if at == 0 and table.has_winner else None
        drawn.add_row(*(as_literal(options, cell) for cell in row), style=style)
    return drawn


def bare_table() -> Table:
    """An empty table in the style that every command prints."""
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def as_literal(options: ConsoleOptions, words: str, style: str = "") -> Text:
    """Rich reads no markup in a `Text`, so brackets in a name stay as they are."""
    if options.ascii_only:
        words = words.replace("±", "+/-")
    encoded = words.encode(options.encoding, "backslashreplace")
    return Text(encoded.decode(options.encoding), style, overflow="fold")


def plain_text(renderable: object) -> str:
    """What a terminal would show, without its styles: for a `repr`."""
    console = Console(color_system=None, force_jupyter=False, width=100)
    with console.capture() as capture:
        console.print(renderable)
    return capture.get().rstrip()
