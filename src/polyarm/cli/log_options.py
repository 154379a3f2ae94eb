"""The options of the commands that read a log with its contexts."""

from typing import Annotated

from typer import Argument, Option

from polyarm.cli.options import DATA, column

File = Annotated[
    str, Argument(help="A table, an agent's own log, or one in a format of Vowpal Wabbit's.")
]
Context = Annotated[
    list[str] | None, column("Known before the choice; give one for each, or a pattern like 'x_*'.")
]
Position = Annotated[str | None, column("Where on the page the arm was shown.")]
Among = Annotated[str | None, column("The arms that were on offer, as a JSON list.")]
Arms = Annotated[
    list[str] | None,
    Option(metavar="A,B,…", help="Every arm, if the log lacks some.", rich_help_panel=DATA),
]
