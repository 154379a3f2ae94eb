"""Optimistic starts and UCB, and the spike that each makes at step 11."""

import math
from functools import partial

import altair as alt

from polyarm.course.book import drawing
from polyarm.course.book.figure import Curves, Figure, Sampling

SPIKE, CLOSE_UP = 11, 40

OPTIMIST, REALIST = "Greedy from Q = 5", "ε = 0.1 from Q = 0"
STARTS = {
    OPTIMIST: "greedy(initial=5, step_size=0.1)",
    REALIST: "epsilon_greedy(0.1, step_size=0.1)",
}
BOLD, MILD, DITHERING = "UCB, c = 2", "UCB, c = 1", "ε-greedy, ε = 0.1"


def optimism(sampling: Sampling) -> Figure:
    curves = sampling.curves("testbed", STARTS)
    early, late = (
        {name: curves.optimal(name, *steps) for name in STARTS} for steps in [(1, 100), (901, 1000)]
    )
    return Figure(
        "An optimistic start",
        f"Both use the step size α = 0.1 on the testbed; {sampling.describe()}.",
        drawing.learning_curves(curves),
        curves.table,
        [
            "No arm is worth 5, so every pull disappoints, and even a greedy learner moves on to "
            f"another arm. That costs at first: {early[OPTIMIST]:.0%} of its first 100 choices are "
            f"optimal, against {early[REALIST]:.0%} for ε-greedy. But the exploring ends when the "
            f"optimism is used up, and for the last 100 the shares are {late[OPTIMIST]:.0%} and "
            f"{late[REALIST]:.0%}.",
            *_optimists_spike(curves),
        ],
    )


def optimism_close_up(sampling: Sampling) -> Figure:
    curves = sampling.curves("testbed", STARTS, CLOSE_UP)
    reward = partial(curves.reward, OPTIMIST)
    trough, echo = min(range(SPIKE, 21), key=reward), max(range(21, 31), key=reward)
    low = f"{reward(trough):.2f}".replace("-", "−")
    return Figure(
        "Why the optimistic start has spikes",
        f"The beginning of Figure 2.3, step by step; {sampling.describe(CLOSE_UP)}.",
        _close_up(curves, OPTIMIST),
        curves.table,
        [
            *_optimists_spike(curves),
            "The second round thus runs from the best-looking arm to the worst, and the reward "
            f"sinks to {low} at step {trough}. A third round follows, with a lower peak of "
            f"{reward(echo):.2f} at step {echo}. The echoes blur as the runs fall out of step.",
        ],
    )


def _optimists_spike(curves: Curves) -> list[str]:
    return [
        "Why the spike rises: in the first ten steps each arm is pulled once, in random order, and "
        f"{curves.optimal(OPTIMIST, 1, 10):.0%} of choices are optimal. Every estimate is then "
        "4.5 + 0.1r, so at step 11 all runs at once take the arm whose one reward was highest. It "
        f"is the best arm in {curves.optimal(OPTIMIST, SPIKE):.0%} of them.",
        "Why it falls: that pull disappoints too, and lowers the arm's estimate to about 4.4, "
        "below most of the others. So step 12 usually goes to the runner-up, and the share "
        f"drops to {curves.optimal(OPTIMIST, SPIKE + 1):.0%}.",
    ]


def ucb(sampling: Sampling) -> Figure:
    curves = sampling.curves("testbed", {BOLD: "ucb(2)", DITHERING: "epsilon_greedy(0.1)"})
    return Figure(
        "UCB against ε-greedy",
        f"Sample averages on the testbed; {sampling.describe()}.",
        drawing.learning_curves(curves),
        curves.table,
        [
            "UCB explores the arms that might still be the best, where ε-greedy explores them all "
            f"alike. Over the whole run UCB earns {curves.reward(BOLD, 1, 1000):.2f} a step "
            f"against {curves.reward(DITHERING, 1, 1000):.2f}, and over the last 100 steps "
            f"{curves.reward(BOLD, 901, 1000):.2f} against "
            f"{curves.reward(DITHERING, 901, 1000):.2f}.",
            *_ucbs_spike(curves),
        ],
    )


def ucb_close_up(sampling: Sampling) -> Figure:
    curves = sampling.curves("testbed", {BOLD: "ucb(2)", MILD: "ucb(1)"}, CLOSE_UP)
    return Figure(
        "Why UCB has a spike at step 11",
        f"The beginning of Figure 2.4, with c = 1 added; {sampling.describe(CLOSE_UP)}.",
        _close_up(curves, BOLD),
        curves.table,
        [
            *_ucbs_spike(curves),
            f"With c = 1 the rise is the same, to {curves.reward(MILD, SPIKE):.2f}, because equal "
            f"bonuses cancel whatever c is. But the leader loses only {_bonus_lost(1):.2f} of its "
            f"bonus and more often keeps its place: step 12 pays "
            f"{curves.reward(MILD, SPIKE + 1):.2f}, and the spike is less prominent.",
        ],
    )


def _ucbs_spike(curves: Curves) -> list[str]:
    return [
        "Why the spike rises: untried arms go first, so steps 1 to 10 visit each arm once and "
        "earn about nothing. At step 11 every arm has the same bonus, so all runs at once take the "
        "arm whose one reward was highest, and the average leaps to "
        f"{curves.reward(BOLD, SPIKE):.2f}.",
        f"Why it falls: that arm now has N = 2, which at c = 2 takes {_bonus_lost(2):.2f} off its "
        "bonus. This is usually more than its lead, so worse arms get their second turn: step 12 "
        f"pays {curves.reward(BOLD, SPIKE + 1):.2f}, and step 15 pays "
        f"{curves.reward(BOLD, 15):.2f}.",
    ]


def _bonus_lost(c: float) -> float:
    """At step 12, by an arm pulled twice against one pulled once."""
    return c * math.sqrt(math.log(SPIKE + 1)) * (1 - math.sqrt(1 / 2))


def _close_up(curves: Curves, name: str) -> alt.TopLevelMixin:
    label, optimal = f"step {SPIKE}", drawing.optimal_panel(curves, close_up=True)
    return drawing.side_by_side(
        drawing.noted(drawing.reward_panel(curves), SPIKE, curves.reward(name, SPIKE), label),
        drawing.noted(optimal, SPIKE, curves.optimal(name, SPIKE), label),
    )
