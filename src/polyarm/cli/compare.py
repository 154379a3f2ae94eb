from typing import Annotated, Any

from typer import Argument, Option

from polyarm.cli import options
from polyarm.cli.options import DATA, OUTPUT, RUN, column
from polyarm.errors import InputError
from polyarm.files import is_file


def compare(
    problem: Annotated[
        str, Argument(help="A problem's spec (see `polyarm problems`), or a table's file.")
    ] = "testbed",
    policy: Annotated[
        list[str] | None,
        options.policy(
            "Such as 'ucb(c=2)'; give one for each. By default, a set that suits the problem.",
        ),
    ] = None,
    minimize: options.Minimize = False,
    arm: options.Arm = None,
    trials: options.Trials = None,
    successes: options.Successes = None,
    reward: options.Reward = None,
    wide: Annotated[
        bool, Option("--wide", help="Each column is an arm.", rich_help_panel=DATA)
    ] = False,
    columns: Annotated[
        list[str] | None, column("With --wide, the columns that are arms, such as A,B.")
    ] = None,
    label: Annotated[str | None, column("For labelled rows: the right answer.")] = None,
    features: Annotated[
        list[str] | None, column("With --label, the columns of the context; by default all.")
    ] = None,
    ignore: Annotated[list[str] | None, column("With --label, the columns to leave out.")] = None,
    payoffs: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="With --label, what each arm (a column) pays for each label (a row).",
            rich_help_panel=DATA,
        ),
    ] = None,
    group: Annotated[str | None, column("Each of its values is a problem of its own.")] = None,
    rates: Annotated[
        str | None,
        Option(
            metavar="pooled|observed",
            help="Draw the true means from a pooled posterior (the default), or take them as seen.",
            rich_help_panel=DATA,
        ),
    ] = None,
    blank: options.Blank = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    steps: Annotated[
        int | None,
        Option(
            help="Choices in a run. By default 1,000, or a table's own; or up to a million, as a "
            "limit on policies that stop by themselves.",
            rich_help_panel=RUN,
        ),
    ] = None,
    runs: Annotated[
        int | None,
        Option(help="By default 2,000, or fewer for a large problem.", rich_help_panel=RUN),
    ] = None,
    seed: options.Seed = None,
    delay: Annotated[
        str,
        Option(
            metavar="STEPS",
            help="How late rewards are: a number, or such as 'exponential(20)'.",
            rich_help_panel=RUN,
        ),
    ] = "0",
    batch: Annotated[int, Option(help="Learn after every so many steps.", rich_help_panel=RUN)] = 1,
    play_on: Annotated[
        bool,
        Option(
            "--play-on",
            help="Policies that stop by themselves play their answer to the last step.",
            rich_help_panel=RUN,
        ),
    ] = False,
    threads: options.Threads = None,
    out: options.Out = None,
    table: Annotated[
        str,
        Option(
            metavar="NAME",
            help="What .csv and .parquet hold: summary, curves, pulls or totals.",
            rich_help_panel=OUTPUT,
        ),
    ] = "summary",
    lai_robbins: Annotated[
        bool,
        Option(
            "--lai-robbins",
            help="Draw the Lai-Robbins rate on the chart of regret.",
            rich_help_panel=OUTPUT,
        ),
    ] = False,
    json: options.Json = False,
) -> None:
    """Play policies on a textbook problem or on your own table, and rank them."""
    from polyarm.cli.output import present
    from polyarm.simulation.simulate import simulate

    options.check_outputs(out, [problem, payoffs or "", *(policy or [])], table)
    if table != "summary" and not out:
        raise InputError("--table says what to write, and needs --out.")
    layout = {
        "arm": arm,
        "trials": trials,
        "successes": successes,
        "reward": reward,
        "wide": wide or None,
        "columns": options.split_commas(columns),
        "label": label,
        "features": features,
        "ignore": ignore,
        "payoffs": payoffs,
        "group": group,
        "rates": rates,
        "blank": blank,
        "decimal": decimal,
        "sheet": sheet,
    }
    result = simulate(
        _problem(problem, {name: value for name, value in layout.items() if value is not None}),
        policy,
        steps=steps,
        runs=runs,
        seed=seed,
        threads=threads,
        delay=delay,
        batch=batch,
        minimize=minimize,
        play_on=play_on,
        lai_robbins=lai_robbins,
    )
    sizes = f"{result.steps:,} steps, {result.runs:,} runs, seed {result.seed}."
    present(result, json, out, aside=sizes, table=table)


def _problem(text: str, layout: dict[str, Any]) -> Any:
    from polyarm.problems.contract import Problem

    if Problem.knows(text) and not (layout and is_file(text)):
        if layout:
            raise InputError(
                f"--{next(iter(layout))} is for a table's file, and {text} is not one."
            )
        return text
    looks_like_file = is_file(text) or ("(" not in text and not text.isidentifier())
    if not (layout or looks_like_file):
        return text
    if not (layout or is_file(text)):
        raise InputError(
            f"{text} is neither a file nor a problem's spec, such as 'bernoulli([0.1, 0.2])'."
        )
    from polyarm.problems.table import Table

    return Table(text, **layout)
