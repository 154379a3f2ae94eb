"""The ten-armed testbed: one of its problems, ε-greedy, and the gradient bandit."""

from dataclasses import replace

import altair as alt
import numpy as np
import polars as pl

from polyarm.course.book.drawing import learning_curves
from polyarm.course.book.figure import Figure, Sampling
from polyarm.reports import theme

ARMS, SAMPLES = 10, 10_000
SMOOTHING = 0.2  # the width of the bell that stands for each reward in a density


def one_problem(sampling: Sampling) -> Figure:
    policies = [f"fixed(arm={arm})" for arm in range(ARMS)]
    result = replace(sampling, runs=1).play("testbed", policies, SAMPLES)
    means = result.pulls().filter(pl.col("pulls") > 0)["mean"].to_numpy()
    rewards = result.curves()["reward"].to_numpy().reshape(ARMS, SAMPLES)
    data = pl.concat(_density(arm, means[arm], rewards[arm]) for arm in range(ARMS))
    second, best = np.argsort(means)[-2:]
    # Both arms were played on the same luck, so independent pulls are a step apart.
    upsets = np.mean(rewards[second, 1:] > rewards[best, :-1])
    return Figure(
        "One problem from the ten-armed testbed",
        f"The true means are drawn from N(0, 1). Each shape is {SAMPLES:,} rewards of one arm, "
        "which scatter around its mean with a standard deviation of 1.",
        _violins(data),
        data,
        [
            f"Arm {best + 1} is the best, with a mean of {means[best]:.2f}, and arm {second + 1} "
            f"comes next with {means[second]:.2f}. The learner sees neither number, only rewards.",
            f"Pull each of those two once, and {upsets:.0%} of the time the worse one pays more. "
            "That overlap is why one try of each arm is not enough. The other figures average "
            "over many problems like this one.",
        ],
    )


def _density(arm: int, mean: float, rewards: np.ndarray) -> pl.DataFrame:
    grid = mean + np.linspace(-3, 3, 61)
    bells = np.exp(-(((grid[:, None] - rewards) / SMOOTHING) ** 2) / 2)
    density = bells.mean(axis=1) / (SMOOTHING * np.sqrt(2 * np.pi))
    return pl.DataFrame({"arm": arm + 1, "true_mean": mean, "reward": grid, "density": density})


def _violins(data: pl.DataFrame) -> alt.TopLevelMixin:
    arm, mean = pl.col("arm"), pl.col("true_mean")
    shapes = data.with_columns(
        left=arm - 0.8 * pl.col("density"), right=arm + 0.8 * pl.col("density")
    ).with_columns(kind=pl.when(mean == mean.max()).then(pl.lit("Best")).otherwise(pl.lit("Other")))
    across = alt.X("left:Q", title="Arm").scale(domain=[0.5, ARMS + 0.5], nice=False)
    across = across.axis(values=list(range(1, ARMS + 1)), format="d", tickCount=ARMS)
    colours = alt.Scale(domain=["Best", "Other"], range=[theme.colour(1), theme.colour(4)])
    bodies = (
        alt.Chart({"values": shapes.to_dicts()})
        .mark_area(orient="horizontal", opacity=0.6)
        .encode(across, x2="right:Q", y=alt.Y("reward:Q", title="Reward"), detail="arm:N")
        .encode(alt.Color("kind:N", scale=colours, legend=None))
    )
    centres = data.unique("arm", maintain_order=True).with_columns(
        left=arm - 0.36, right=arm + 0.36
    )
    marks = alt.Chart({"values": centres.to_dicts()}).encode(y="true_mean:Q")
    rules = marks.mark_rule(color=theme.INK, strokeWidth=1.5).encode(across, x2="right:Q")
    labels = marks.mark_text(dy=-9).encode(x="arm:Q", text=alt.Text("true_mean:Q", format=".2f"))
    return theme.styled(
        alt.LayerChart(layer=[bodies, rules, labels], width=2 * theme.WIDTH, height=320)
    )


def epsilon_greedy(sampling: Sampling) -> Figure:
    greedy, seldom, often = "Greedy (ε = 0)", "ε = 0.01", "ε = 0.1"
    policies = {often: "epsilon_greedy(0.1)", seldom: "epsilon_greedy(0.01)", greedy: "greedy"}
    curves = sampling.curves("testbed", policies)
    reward = {name: curves.reward(name, 901, 1000) for name in policies}
    optimal = {name: curves.optimal(name, 901, 1000) for name in policies}
    return Figure(
        "Greedy against ε-greedy",
        f"Sample averages from Q = 0 on the testbed; {sampling.describe()}.",
        learning_curves(curves),
        curves.table,
        [
            f"Greedy settles on the first arm that looks good, and stops learning. Over the last "
            f"100 steps it earns {reward[greedy]:.2f} a step, and {optimal[greedy]:.0%} of its "
            "choices are the best arm.",
            f"Exploring corrects unlucky first impressions. Over the same steps ε = 0.1 earns "
            f"{reward[often]:.2f} with {optimal[often]:.0%} optimal choices, and ε = 0.01 earns "
            f"{reward[seldom]:.2f} with {optimal[seldom]:.0%}. The larger ε learns sooner but can "
            "never pass 91%, since it never stops exploring. The smaller one is heading for 99.1%.",
        ],
    )


def gradient(sampling: Sampling) -> Figure:
    policies = {
        f"α = {alpha}, {word} baseline": f"gradient({alpha}, baseline={word == 'with'})"
        for word in ("with", "no")
        for alpha in (0.1, 0.4)
    }
    curves = sampling.curves("testbed(mean=4)", policies)
    slow, fast, slow_bare, fast_bare = (curves.optimal(name, 901, 1000) for name in policies)
    slow_early, fast_early, *_ = (curves.optimal(name, 1, 100) for name in policies)
    return Figure(
        "The gradient bandit and its baseline",
        f"The testbed with its means drawn from N(4, 1); {sampling.describe()}.",
        learning_curves(curves),
        curves.table,
        [
            f"With the baseline, a reward counts only by how far it is from the average so far, so "
            f"raising every mean by 4 changes nothing. Of the last 100 choices, {slow:.0%} are "
            f"optimal at α = 0.1 and {fast:.0%} at α = 0.4. Of the first 100, {slow_early:.0%} and "
            f"{fast_early:.0%} are: large steps commit sooner, and more often to the wrong arm.",
            "Without it, nearly every reward is positive, so whichever arm is pulled becomes more "
            f"likely to be pulled again. Early luck hardens into habit, and those last choices are "
            f"optimal {slow_bare:.0%} of the time at α = 0.1 and {fast_bare:.0%} at α = 0.4.",
        ],
    )
