"""Headings, paragraphs and tables, for a terminal, a notebook, Markdown or LaTeX."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, JustifyMethod, RenderResult
from rich.table import Table
from rich.text import Text

from polyarm.errors import InputError
from polyarm.files import replacing
from polyarm.reports.terminal import as_literal, bare_table, plain_text
from polyarm.reports.text import printable

FORMATS = {".txt": "text", ".md": "markdown", ".tex": "latex", ".html": "html"}
LATEX_ROWS = 10  # a tabular cannot break across pages, so a long table is several

_MATHS = {
    **{"−": "-", "·": r"\cdot", "←": r"\leftarrow", "≥": r"\geq", "∞": r"\infty", "√": r"\surd"},
    **{
        "α": r"\alpha",
        "ε": r"\varepsilon",
        "π": r"\pi",
        "τ": r"\tau",
        "<": "<",
        ">": ">",
        "|": "|",
    },
}
_LATEX = str.maketrans(
    {sign: f"${command}$" for sign, command in _MATHS.items()}
    | {sign: rf"\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", '"': r'\texttt{"}'}
)
_ASCII = str.maketrans(
    {"−": "-", "·": "*", "←": "<-", "≥": ">=", "∞": "inf", "√": "sqrt"}
    | {"α": "alpha", "ε": "epsilon", "π": "pi", "τ": "tau"}
)
_AFTER_A_SUM = re.compile(r"(?<=[0-9)][:;]) ")
_LATEX_PAGE = r"""\documentclass[11pt]{article}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\begin{document}
%s
\end{document}"""


@dataclass(frozen=True)
class Grid:
    """A table. The first `brief` columns are followed by working, which may wrap, and a result."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    brief: int

    def widths(self) -> list[int]:
        return [max(map(cell_len, cells)) for cells in zip(self.headings, *self.rows, strict=True)]


@dataclass(frozen=True)
class Section:
    """`room` leaves space on paper for an answer."""

    heading: str
    parts: Sequence[str | Grid]
    room: bool = False

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield _literal(options, self.heading, "bold")
        for part in self.parts:
            if isinstance(part, Grid):
                yield Group("", _table(part, options), "")
            else:
                yield _literal(options, part)
        yield from [""] * (3 * self.room)


class Handout:
    """Sections that print themselves. Their text stays text in every format."""

    def sections(self) -> Sequence[Section]:
        raise NotImplementedError

    def markdown(self) -> str:
        """With tables as GitHub, Pandoc and Marp read them."""
        return "\n\n".join(block for section in self.sections() for block in _markdown(section))

    def latex(self) -> str:
        """A fragment for a slide or a page. It needs no package."""
        return "\n\n".join("\n\n".join(_latex(section)) for section in self.sections())

    def written(self, form: str) -> str:
        """As "text", "markdown", "latex" (a whole document) or "html" (a whole page)."""
        if form == "latex":
            return _LATEX_PAGE % self.latex()
        if form == "html":
            return self._html("handout_page.html")
        return self.markdown() if form == "markdown" else repr(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .txt, .md, .tex or .html file."""
        text = self.written(format_of(path))
        with replacing(path) as draft:
            draft.write_text(text + "\n", encoding="utf-8")

    def _html(self, template: str) -> str:
        from polyarm.reports.markup import render

        return render(template, sections=self.sections())

    def _repr_html_(self) -> str:
        return self._html("handout.html")

    def __repr__(self) -> str:
        return "\n".join(line.rstrip() for line in plain_text(self).splitlines())

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for place, section in enumerate(self.sections()):
            yield from [""] * bool(place)
            yield section


def format_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"Cannot write {path}: its name must end in {', '.join(FORMATS)}.")
    return FORMATS[suffix]


def _literal(options: ConsoleOptions, words: str, style: str = "") -> Text:
    words = printable(words)
    return as_literal(options, words.translate(_ASCII) if options.ascii_only else words, style)


def _table(grid: Grid, options: ConsoleOptions) -> Table:
    """Where the working is too wide to stand side by side, its parts go under one another."""
    literal, table, widths = partial(_literal, options), bare_table(), grid.widths()
    stacked = range(0)
    if sum(widths) + 2 * (len(widths) - 1) > options.max_width:
        keeps_result = widths[-1] <= options.max_width // 4
        stacked = range(grid.brief, len(widths) - keeps_result)
    beside = [place for place in range(len(widths)) if place not in stacked]
    for place in beside:
        side: JustifyMethod = "right" if place < grid.brief else "left"
        table.add_column(literal(grid.headings[place]), justify=side)

    def sum_by_sum(cell: str) -> Text:
        return Text("\n", overflow="fold").join(map(literal, _AFTER_A_SUM.split(cell)))

    if stacked:
        table.add_column(style="dim", no_wrap=True)
        table.add_column()
    for row in grid.rows:
        cells = [literal(row[place]) for place in beside]
        working = [[literal(grid.headings[place]), sum_by_sum(row[place])] for place in stacked]
        for more in working or [[]]:
            table.add_row(*cells, *more)
            cells = [Text()] * len(beside)
        if stacked:
            table.add_section()
    return table


def _markdown(section: Section) -> Iterator[str]:
    def escaped(text: str) -> str:
        signs = r"[\\`*\[\]|&$~#]|<(?! )|(?<![^\W_])_|_(?![^\W_])"
        return re.sub(signs, r"\\\g<0>", printable(text))

    yield f"### {escaped(section.heading)}"
    for part in section.parts:
        if isinstance(part, str):
            yield escaped(part)
            continue
        rule = ["--:" if place < part.brief else ":--" for place in range(len(part.headings))]
        yield "\n".join(
            f"| {' | '.join(map(escaped, row))} |" for row in [part.headings, rule, *part.rows]
        )
    if section.room:
        yield "Answer:"


def _latex(section: Section) -> Iterator[str]:
    def escaped(text: str) -> str:
        # Braces keep two formulas in a row from opening a display with their dollar signs.
        return re.sub(r"(?<!\\)\$\$", "${}$", printable(text).translate(_LATEX))

    yield rf"\medskip\noindent\textbf{{{escaped(section.heading)}}}\nopagebreak"
    for part in section.parts:
        if isinstance(part, str):
            yield rf"\noindent {escaped(part)}\nopagebreak"
            continue
        head, *body = (" & ".join(map(escaped, row)) for row in [part.headings, *part.rows])
        opening = rf"\noindent{{\footnotesize\begin{{tabular}}{{{_latex_columns(part)}}}"
        for first in range(0, len(body), LATEX_ROWS):
            rows = (rf"{row} \\" for row in body[first : first + LATEX_ROWS])
            yield "\n".join([opening, rf"\hline {head} \\ \hline", *rows, r"\hline\end{tabular}}"])
        yield r"\nopagebreak"
    yield r"\vspace{3cm}\pagebreak[2]" if section.room else r"\pagebreak[1]"


def _latex_columns(grid: Grid) -> str:
    """The working shares what the brief columns leave of the line, by the length of its text."""
    widths = grid.widths()
    working = [min(width, 50) + 5 for width in widths[grid.brief :]]
    taken = sum(widths[: grid.brief]) * 0.6
    left = rf"\dimexpr(\linewidth-{taken:.1f}em-{2 * len(widths)}\tabcolsep)"
    return "r" * grid.brief + "".join(rf"p{{{left}*{own}/{sum(working)}\relax}}" for own in working)
