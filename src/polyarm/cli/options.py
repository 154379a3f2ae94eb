"""The options that several commands share."""

import re
from collections.abc import Sequence
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from polyarm.errors import InputError
from polyarm.files import check_writable, is_file

DATA, RUN, OUTPUT = "A table's columns", "The runs", "Output"


def column(meaning: str) -> Any:
    return Option(metavar="COLUMN", help=meaning, rich_help_panel=DATA)


def policy(meaning: str) -> Any:
    return Option("--policy", "-p", metavar="SPEC", help=meaning)


Arm = Annotated[str | None, column("The arm's name.")]
Trials = Annotated[str | None, column("For counts: how often it was tried.")]
Successes = Annotated[str | None, column("For counts: how often it paid.")]
Reward = Annotated[str | None, column("For one row a trial: what it paid.")]
Probability = Annotated[str | None, column("The chance with which that arm was chosen.")]
Time = Annotated[str | None, column("When it was chosen: dates, or numbers.")]
Blank = Annotated[
    str | None, Option(metavar="skip|zero", help="What a blank reward means.", rich_help_panel=DATA)
]
Decimal = Annotated[
    str | None, Option(metavar=".|,", help="The decimal mark.", rich_help_panel=DATA)
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="A workbook's sheet.", rich_help_panel=DATA)
]
Minimize = Annotated[bool, Option("--minimize", help="Rewards are costs.")]
Seed = Annotated[
    int | None,
    Option(help="Fixes the luck. By default one is drawn and printed.", rich_help_panel=RUN),
]
Threads = Annotated[int | None, Option(help="By default one for each core.", rich_help_panel=RUN)]
Out = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="Write .html, .png, .svg, .pdf, .csv or .parquet; may be given again.",
        rich_help_panel=OUTPUT,
    ),
]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON.", rich_help_panel=OUTPUT)]


def split_commas(given: list[str] | None) -> list[str] | None:
    """Commas part the names, unless the option is given once for each."""
    if given and len(given) == 1:
        return [name.strip() for name in given[0].split(",")]
    return given or None


def check_outputs(out: list[Path] | None, inputs: Sequence[str], table: str = "summary") -> None:
    """Refuse a bad `--out` for a result before any work is done."""
    from polyarm.reports.comparison.export import check_target

    for path in out or []:
        check_target(path, table)
        check_output(path, inputs)


def check_output(path: Path, inputs: Sequence[str]) -> None:
    """Refuse a file that cannot be written, or that an input names: by itself, or in a spec."""
    check_writable(path)
    quoted = [name for text in inputs for _, name in re.findall(r"""(["'])(.*?)\1""", text)]
    for read in map(expanduser, [*inputs, *quoted]):  # as the readers do
        if is_file(path) and is_file(read) and path.samefile(read):
            raise InputError(f"--out would overwrite {read}, which is being read.")
