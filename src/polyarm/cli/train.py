from pathlib import Path
from typing import Annotated, Any

from typer import Option

from polyarm.cli import log_options, options


def train(
    file: log_options.File,
    out: Annotated[Path, Option(metavar="FILE", help="Where to save it, such as agent.polyarm.")],
    policy: Annotated[str, options.policy("Its policy.")] = "auto",
    arm: options.Arm = None,
    reward: options.Reward = None,
    probability: options.Probability = None,
    context: log_options.Context = None,
    position: log_options.Position = None,
    among: log_options.Among = None,
    time: options.Time = None,
    arms: log_options.Arms = None,
    blank: options.Blank = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    seed: Annotated[int | None, Option(help="Fixes the agent's later choices.")] = None,
) -> None:
    """Teach a new agent every row of a log, and save it."""
    from polyarm.cli.output import show, tell
    from polyarm.inference.train import train

    options.check_output(out, [file, policy])
    reading: dict[str, Any] = {"blank": blank, "decimal": decimal, "sheet": sheet}
    agent = train(
        file,
        policy,
        arm=arm,
        reward=reward,
        probability=probability,
        context=context or None,
        position=position,
        among=among,
        time=time,
        arms=options.split_commas(arms),
        seed=seed,
        tell=tell,
        **reading,
    )
    agent.save(out)
    show(agent)
    tell(f"Wrote {out}")
