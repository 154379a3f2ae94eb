from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from polyarm.cli import options


def book(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write; made if need be.")],
    figures: Annotated[
        list[str] | None,
        Argument(
            metavar="FIGURE",
            help="2.1 to 2.6, ex2.5 to ex2.8, ex2.11, softmax, jump or grid. By default all: "
            "ex2.11 takes minutes, and the rest seconds.",
        ),
    ] = None,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="png|svg|pdf", help="By default png; may be given again."),
    ] = None,
    runs: Annotated[
        int | None,
        Option(
            help="By default the book's 2,000. Fewer give a quick look.",
            rich_help_panel=options.RUN,
        ),
    ] = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
) -> None:
    """Draw the figures of Sutton and Barto's chapter 2: a page, and each image with its data."""
    from polyarm.cli.output import tell
    from polyarm.course.book import write

    page = write(
        out,
        figures or (),
        formats=formats or "png",
        runs=runs,
        seed=seed,
        threads=threads,
        tell=tell,
    )
    tell(f"Wrote {page}")
