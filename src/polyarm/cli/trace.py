from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from polyarm.cli import options
from polyarm.cli.options import OUTPUT, RUN, column
from polyarm.errors import InputError


def trace(
    source: Annotated[
        list[str] | None,
        Argument(
            metavar="PULLS|FILE|PROBLEM",
            help="Pulls as arm:reward, such as 1:5 2:-20; a file of them; or a problem to play. "
            "By default the lecture's eight pulls of the four machines.",
        ),
    ] = None,
    policy: Annotated[
        list[str] | None,
        options.policy(
            "Such as 'greedy(step_size=0.5)'; give one for each. By default greedy for "
            "pulls, and epsilon_greedy for a problem.",
        ),
    ] = None,
    steps: Annotated[
        int | None,
        Option(help="The policy's choices in a problem. By default 10.", rich_help_panel=RUN),
    ] = None,
    seed: options.Seed = None,
    after: Annotated[
        str | None, Option(metavar="PULLS", help="Pulls made before the policy takes over.")
    ] = None,
    arms: Annotated[
        str | None,
        Option(metavar="N|A,B,…", help="For pulls: all the arms, if some are never pulled."),
    ] = None,
    arm: Annotated[str | None, column("By default arm, machine or action.")] = None,
    reward: Annotated[str | None, column("By default reward.")] = None,
    blank: options.Blank = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    markdown: Annotated[
        bool, Option("--markdown", help="Print Markdown.", rich_help_panel=OUTPUT)
    ] = False,
    latex: Annotated[
        bool, Option("--latex", help="Print LaTeX, to put in a slide.", rich_help_panel=OUTPUT)
    ] = False,
    json: Annotated[
        bool, Option("--json", help="Print the steps as JSON.", rich_help_panel=OUTPUT)
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write .md, .tex, .html or .txt.", rich_help_panel=OUTPUT),
    ] = None,
) -> None:
    """Show each step: why that arm, what it paid, and the arithmetic of the update."""
    from polyarm.cli.output import show, show_json, tell
    from polyarm.course.handout import format_of
    from polyarm.course.trace import trace as follow

    text = " ".join(source) if source else None
    if markdown + latex + json > 1:
        raise InputError("Give only one of --markdown, --latex and --json.")
    if out:
        format_of(out)
        options.check_output(out, [text or "", after or ""])
    layout = {"arm": arm, "reward": reward, "blank": blank, "decimal": decimal, "sheet": sheet}
    traced = follow(text, policy, steps=steps, seed=seed, after=after, arms=arms, **layout)
    if json:
        show_json(traced.table().write_json())
        tell(f"Arms: {', '.join(traced.arms)}." + f" Seed {traced.seed}." * traced.is_random)
    elif markdown or latex:
        print(traced.markdown() if markdown else traced.latex())
    else:
        show(traced)
    for note in traced.notes:
        tell(note)
    if out:
        traced.save(out)
        tell(f"Wrote {out}")
