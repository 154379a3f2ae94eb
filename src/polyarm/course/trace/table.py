"""A finished trace, and how it is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from polyarm.course.handout import Grid, Handout, Section
from polyarm.course.steps import Choice, Step
from polyarm.course.steps.figures import figure, figures
from polyarm.course.steps.knowledge import Knowledge
from polyarm.policies.contract import Policy

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Run:
    """One policy's steps: with the true `means` if it played, or else its `outlook` at the end."""

    policy: Policy
    start: Knowledge
    steps: Sequence[Step]
    means: Sequence[float] = ()
    outlook: Choice | None = None


@dataclass(frozen=True, repr=False)
class Trace(Handout):
    """Prints as a table, and has `markdown()`, `latex()`, `save(path)` and `table()`."""

    problem: str | None
    arms: Sequence[str]
    runs: Sequence[Run]
    seed: int
    notes: Sequence[str] = ()

    @property
    def is_random(self) -> bool:
        """Whether the seed matters: for given pulls, only to a random start."""
        return bool(self.problem) or any('"random"' in str(run.policy) for run in self.runs)

    def table(self) -> "pl.DataFrame":
        """A row a step. `chances` and `scores` are before the pull, and the other lists after."""
        import polars as pl

        rows = [
            {
                "policy": str(run.policy),
                "step": step.choice.step,
                "arm": self.arms[step.choice.arm],
                "reward": step.reward,
                "greedy": step.choice.greedy,
                "explored": None if step.choice.given else step.choice.explored,
                "why": step.choice.why,
                "update": step.update,
                "chances": step.choice.chances,
                "scores": step.choice.scores or None,
                "values": step.known["Q"],
                "counts": [*map(int, step.known["N"])],
                "preferences": step.known.get("H"),
            }
            for run in self.runs
            for step in run.steps
        ]
        numbers = pl.List(pl.Float64)
        sparse = {"explored": pl.Boolean(), "scores": numbers, "preferences": numbers}
        return pl.DataFrame(rows, schema_overrides=sparse)

    def sections(self) -> list[Section]:
        return [self._section(run) for run in self.runs]

    def _section(self, run: Run) -> Section:
        symbol = "H" if "H" in run.start else "Q"
        rows = [
            [
                str(step.choice.step),
                self.arms[step.choice.arm],
                figure(step.reward),
                f"{_verdict(step.choice)}: {step.choice.why}",
                step.update,
                figures(step.known[symbol]),
            ]
            for step in run.steps
        ]
        grid = Grid(["Step", "Arm", "Reward", "Choice", "Update", symbol], rows, brief=3)
        opening = f"Arms: {', '.join(self.arms)}. {symbol} starts at {figures(run.start[symbol])}."
        heading = f"{run.policy} on {self.problem or 'the given pulls'}"
        if self.is_random:
            heading += f", seed {self.seed}"
        return Section(heading, [opening, grid, self._closing(run)])

    def _closing(self, run: Run) -> str:
        if not (outlook := run.outlook):
            total = figure(sum(step.reward for step in run.steps))
            return f"Total reward {total}. The true means at the start were {figures(run.means)}."
        certain = f", so it pulls {self.arms[outlook.arm]}" if 1 in outlook.chances else ""
        return f"At step {outlook.step}, {outlook.why}{certain}."


def _verdict(choice: Choice) -> str:
    if choice.given:
        return "Greedy" if choice.greedy else "Not greedy"
    return "Explores" if choice.explored else "Exploits"
