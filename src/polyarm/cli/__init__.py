"""The command line. A command imports the library only when it runs, so that help is instant."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from polyarm.cli import (
    analyze,
    book,
    compare,
    evaluate,
    lab,
    listings,
    quiz,
    serve,
    sweep,
    trace,
    train,
)
from polyarm.cli.interrupts import hearing_ctrl_c
from polyarm.errors import PolyarmError

BAD_INPUT = 2


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Help would show `--wide <bool>`, though a flag takes no value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


app = typer.Typer(
    cls=_Group,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS = {
    "Simulate": [compare.compare, sweep.sweep, listings.policies, listings.problems],
    "Answer from a log": [analyze.analyze, evaluate.evaluate, train.train],
    "Deploy": [serve.serve, serve.backup],
    "Learn and teach": [trace.trace, book.book, quiz.quiz, lab.lab],
}
for _panel, _commands in COMMANDS.items():
    for _command in _commands:
        app.command(cls=_Command, rich_help_panel=_panel)(_command)  # type: ignore[type-var]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"polyarm {version('polyarm')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Multi-armed bandits: find the way of choosing that earns the most."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # formulas must not crash a pipe that is not UTF-8
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        with hearing_ctrl_c():
            app(prog_name="polyarm")
    except PolyarmError as error:
        from polyarm.cli.output import tell

        tell(f"Error: {error}")
        sys.exit(BAD_INPUT)
