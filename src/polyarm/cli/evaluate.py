from typing import Annotated, Any

from typer import Option

from polyarm.cli import log_options, options


def evaluate(
    file: log_options.File,
    policy: Annotated[
        list[str] | None,
        options.policy(
            "A spec or a saved agent; give one for each. By default, uniform and each arm.",
        ),
    ] = None,
    choices: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A policy, as the arm it would choose.")
    ] = None,
    chances: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="A policy, as its chance of the logged arm; or 'p_{arm}' for a column an arm.",
        ),
    ] = None,
    arm: options.Arm = None,
    reward: options.Reward = None,
    probability: options.Probability = None,
    uniform: Annotated[
        bool,
        Option(
            "--uniform", help="Every choice was uniformly random.", rich_help_panel=options.DATA
        ),
    ] = False,
    context: log_options.Context = None,
    position: log_options.Position = None,
    among: log_options.Among = None,
    time: options.Time = None,
    arms: log_options.Arms = None,
    between: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="LOW HIGH",
            help="The choices are points of this interval, and --probability is their density.",
            rich_help_panel=options.DATA,
        ),
    ] = None,
    bandwidth: Annotated[
        float, Option(help="For points: the share of the interval that they are spread over.")
    ] = 0.05,
    blank: options.Blank = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    minimize: options.Minimize = False,
    seed: Annotated[int, Option(help="For the replay of policies that learn.")] = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Estimate from a log what other policies would have earned."""
    from polyarm.cli.output import present
    from polyarm.inference.evaluate import evaluate

    options.check_outputs(out, [file, *(policy or [])])
    reading: dict[str, Any] = {"blank": blank, "decimal": decimal, "sheet": sheet}
    evaluation = evaluate(
        file,
        policy or None,
        arm=arm,
        reward=reward,
        probability=probability,
        uniform=uniform,
        choices=choices,
        chances=chances,
        context=context or None,
        position=position,
        among=among,
        time=time,
        arms=options.split_commas(arms),
        between=between,
        bandwidth=bandwidth,
        minimize=minimize,
        seed=seed,
        **reading,
    )
    present(evaluation, json, out)
