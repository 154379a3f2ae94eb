"""Q(s, a) on the grid, as a map of values and arrows."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import polars as pl

from polyarm.agent.agent import Agent
from polyarm.course.steps import Machines
from polyarm.errors import InputError, LimitError
from polyarm.policies.given import PolicyLike
from polyarm.problems.contract import Problem
from polyarm.problems.grid import MOVES, Grid
from polyarm.reports import theme
from polyarm.specs.rules import seed_or_drawn, whole

PER_STATE = "per_state(epsilon_greedy(0.2))"
VISITS = 200  # to each square, on average, by default
MAX_STEPS = 10**7
MAX_SIZE = 30

SMALLEST_SQUARE, NUMBERED_SQUARE = 32, 64  # in pixels
# Shapes in a square from −1 to 1. Each points up, and is turned for the other moves.
QUARTER = "M0,0L-1,-1L1,-1Z"
ARROW = "M0,-0.27L0.19,0L0.06,0L0.06,0.25L-0.06,0.25L-0.06,0L-0.19,0Z"
SHADES = alt.Scale(range=["#ffffff", "#56b4e9"], interpolate="rgb")  # light enough to write on


@dataclass(frozen=True, repr=False)
class GridMap:
    """What an agent knows of a grid. A notebook shows its chart, and `print` its arrows."""

    grid: Grid
    agent: Agent

    def table(self) -> pl.DataFrame:
        """A row for each square and move: `value` is Q, and `greedy` marks the square's largest."""
        rows = [
            (row, column, move, values[move], true_mean)
            for (row, column), means in self.grid.means().items()
            for values in [self.agent.values(_context((row, column)))]
            for move, true_mean in zip(MOVES, means.tolist(), strict=True)
        ]
        table = pl.DataFrame(rows, ["row", "column", "move", "value", "true_mean"], orient="row")
        return table.with_columns(greedy=pl.col("value") == pl.max("value").over("row", "column"))

    def plot(self) -> alt.TopLevelMixin:
        """An Altair chart, whose `save(path)` writes a .png, .svg, .pdf or .html file."""
        return theme.styled(self.panel(str(self.agent.policy)))

    def panel(self, title: str) -> alt.LayerChart:
        """The chart, to be put beside others. Numbers are left out where they would not fit."""
        size = self.grid.size
        side = max(theme.WIDTH // size, SMALLEST_SQUARE)
        moves = [
            {**row, "angle": 90 * [*MOVES].index(row["move"]), "y": row["row"] + 0.35 * down}
            | {
                "x": row["column"] + 0.32 * across,
                "label": f"{row['value']:z.2f}".replace("-", "−"),
            }
            for row in self.table().to_dicts()
            for down, across in [MOVES[row["move"]]]
        ]
        scale = alt.Scale(domain=[-0.5, size - 0.5], nice=False, zero=False)
        axis: dict[str, Any] = {"values": [*range(size)], "tickCount": size, "format": "d"}
        axis |= {"grid": False, "domain": False, "ticks": False, "labelPadding": 6}
        x = alt.X("column:Q", title="Column", scale=scale).axis(**axis)
        y = alt.Y("row:Q", title="Row").scale(**scale.to_dict(), reverse=True).axis(**axis)
        square = alt.Chart({"values": moves}).encode(x, y)
        turned = square.encode(alt.Angle("angle:Q", scale=None))
        shape: dict[str, Any] = {"size": side**2, "filled": True, "opacity": 1}
        key = alt.Legend(direction="horizontal", gradientLength=160, titleOrient="left")
        numbered = side >= NUMBERED_SQUARE
        shade = alt.Fill("value:Q", title="Q", scale=SHADES, legend=None if numbered else key)
        goal = alt.Chart({"values": [dict(zip(("row", "column"), self.grid.target, strict=True))]})
        greedy, arrow = turned.transform_filter("datum.greedy"), side if numbered else 2 * side
        layers = [
            turned.mark_point(shape=QUARTER, stroke=theme.FAINT, strokeWidth=1, **shape).encode(
                shade
            ),
            square.transform_filter("datum.move == 'up'").mark_point(
                shape="square", size=side**2, stroke=theme.MUTED, strokeWidth=1, opacity=1
            ),
            greedy.mark_point(shape=ARROW, color=theme.INK, size=arrow**2, filled=True, opacity=1),
            goal.encode(x, y).mark_point(shape="square", color=theme.colour(1), **shape),
            goal.encode(x, y).mark_text(
                text="Goal", fontWeight="bold", fontSize=min(side // 3, 15)
            ),
        ]
        if numbered:
            beside = square.transform_calculate(column="datum.x", row="datum.y")
            numbers = beside.mark_text(fontSize=min(side // 7, 16))
            layers.append(numbers.encode(text="label:N"))
        return alt.LayerChart(
            layer=layers, title=theme.wrapped(title), width=side * size, height=side * size
        )

    def __repr__(self) -> str:
        greedy = self.table().filter("greedy")
        signs, squares = dict(zip(MOVES, "↑→↓←", strict=True)), {self.grid.target: "G"}
        for row, column, move in greedy.select("row", "column", "move").rows():
            squares[row, column] = "?" if (row, column) in squares else signs[move]
        lines = range(self.grid.size)
        return "\n".join(" ".join(squares[row, column] for column in lines) for row in lines)

    def _repr_svg_(self) -> str:
        from polyarm.reports.images import svg

        return svg(self.plot())


def grid_map(
    grid: Grid | str = "grid",
    policy: PolicyLike = PER_STATE,
    *,
    steps: int | None = None,
    seed: int | None = None,
) -> GridMap:
    """Let an agent play a grid, by default for 200 steps a square, and map what it has learned."""
    if not isinstance(problem := Problem.of(grid), Grid):
        raise InputError(f"Only a grid can be mapped, not {problem}.")
    if problem.size > MAX_SIZE:
        raise LimitError(f"A map shows a grid up to size {MAX_SIZE}, not {problem.size}.")
    steps = VISITS * len(problem.means()) if steps is None else steps
    steps = whole(1, MAX_STEPS).check("steps", steps)
    seed = seed_or_drawn(seed)
    agent = Agent([*MOVES], policy, seed=seed, horizon=steps, probabilities=False)
    machines, positions = Machines(problem.scenario(), seed), {m: i for i, m in enumerate(MOVES)}
    contexts = {cells: _context(square) for square, cells in problem.cells().items()}
    for _ in range(steps):
        decision = agent.choose(contexts[machines.context])
        agent.update(decision, machines.pull(positions[str(decision.arm)]))
    return GridMap(problem, agent)


def _context(square: tuple[int, int]) -> dict[str, str]:
    """As texts, since the grid's rows and columns are categories."""
    return {"row": str(square[0]), "column": str(square[1])}
