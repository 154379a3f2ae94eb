from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from polyarm.files import check_writable


def quiz(
    kinds: Annotated[
        list[str] | None,
        Argument(
            metavar="KIND",
            help="average, incremental, step-size, greedy, explore, epsilon, raise-epsilon, "
            "softmax, ucb or loop. By default all, in turn.",
        ),
    ] = None,
    questions: Annotated[
        int | None, Option("--questions", "-n", help="How many to ask. By default 10.")
    ] = None,
    seed: Annotated[
        int | None, Option(help="Fixes the questions. By default one is drawn and printed.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Ask nothing, and write a sheet (.md, .tex, .html or .txt) and its key.",
        ),
    ] = None,
    key: Annotated[
        bool, Option("--key", help="Ask nothing, and print the questions with worked answers.")
    ] = False,
) -> None:
    """Practise exam questions with worked answers, or write a sheet and its key."""
    from rich.console import Console

    from polyarm.cli.output import show, tell
    from polyarm.course.handout import format_of
    from polyarm.course.quiz import quiz as make
    from polyarm.course.quiz.sitting import sit

    if out:
        format_of(out)
        check_writable(out)
    made = make(kinds or (), questions=questions, seed=seed)
    if out:
        tell(f"Wrote {out} and {made.save_with_key(out)}, from seed {made.seed}.")
    if key:
        show(made.key)
    if not (out or key):
        sit(made, Console(highlight=False))
