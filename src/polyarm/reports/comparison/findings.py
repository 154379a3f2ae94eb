"""What a comparison found, as plain tables: all that a report is drawn from."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Findings:
    """The tables of one comparison, and the settings that made them.

    Every `_low` and `_high` column is an end of a 95% interval, null where there is one run.

    Attributes:
        problem: The problem's spec, or a table's name.
        steps: The length of a run; with groups, the mean length.
        runs: Runs of each policy; with groups, on each group.
        groups: How many problems were averaged over; 1 for a single problem.
        minimize: Rewards are costs, so a lower `reward` is better. Regret is never negative.
        feedback: How rewards arrive, such as "delay 10, batch 50"; empty if at once.
        ranked_arms: Arms are named by the rank of their true mean ("best", "2nd", ...).
        notes: Sentences that the reader should see, such as how many rows were skipped.
        summary: A row a policy, in the order given: policy, mean_reward, regret, regret_low,
            regret_high, optimal_share, rank (1 has the least regret), and the paired difference
            in regret from the best: behind_best, behind_best_low, behind_best_high.
        curves: policy, step, then reward, regret (cumulative) and optimal_share, then the `_low`
            and `_high` of each. Up to 10,000 rows a policy. With groups, `step` is the
            percentage of each group's length, 1 to 100.
        pulls: policy, arm, mean (the arm's true mean, averaged over runs), pulls (a run), share.
        totals: A row a run: policy, group (null without groups), run, mean_reward, regret,
            optimal_share.
        lai_robbins: The C of the rate C·ln t, if it is to be drawn.
        searches: Runs ended when their policy had an answer, or else at `steps`. `summary` then
            also has pulls and error_rate (with `_low` and `_high`), pulls_median, pulls_90 and
            finished, and its rank and behind_best are by pulls. `curves` has only policy, step and
            finished (with `_low` and `_high`). `totals` also has pulls, finished and wrong.
        budgeted: `summary` also has of_optimum, the share of the best total that was earned, and
            it and `curves` have spent, a share of the budget. Regret may then fall below 0 for a
            while, and a step is optimal if it keeps up with the optimum.
        places: For a ranked list: policy, place (up to 10) and the reward that it earns a step.
        points: The choices were points, and the arms in `pulls` are distances from the best one.
    """

    problem: str
    steps: int
    runs: int
    groups: int
    seed: int
    minimize: bool
    feedback: str
    ranked_arms: bool
    notes: tuple[str, ...]
    summary: pl.DataFrame
    curves: pl.DataFrame
    pulls: pl.DataFrame
    totals: pl.DataFrame
    lai_robbins: float | None = None
    searches: bool = False
    budgeted: bool = False
    places: pl.DataFrame | None = None
    points: bool = False
