"""Findings from a small NumPy bandit loop, so that reports are tested without the engine."""

import numpy as np
import polars as pl

from polyarm.reports.comparison.findings import Findings

POLICIES = {"greedy": 0.0, "epsilon_greedy(epsilon=0.1)": 0.1, "ucb(c=2)": "ucb", "uniform": 1.0}


def play(rule, means, steps, clicks, seed):
    """Each step's arm and reward in each run, under UCB or else ε-greedy with ε = `rule`."""
    rng = np.random.default_rng(seed)
    runs, arms = means.shape
    run = np.arange(runs)
    counts, sums = np.zeros((2, runs, arms))
    chosen, rewards = np.zeros((steps, runs), int), np.zeros((steps, runs))
    for t in range(steps):
        scores = sums / np.maximum(counts, 1) + 1e-9 * rng.random((runs, arms))
        if rule == "ucb":
            scores += 2 * np.sqrt(np.log(t + 2) / (counts + 1e-9))
        explores = rng.random(runs) < (0 if rule == "ucb" else rule)
        arm = chosen[t] = np.where(explores, rng.integers(arms, size=runs), scores.argmax(axis=1))
        mean = means[run, arm]
        rewards[t] = rng.random(runs) < mean if clicks else rng.normal(mean)
        counts[run, arm] += 1
        sums[run, arm] += rewards[t]
    return chosen, rewards


def estimate(name, samples):
    """Columns of the mean over the last axis and of its interval."""
    samples = np.atleast_2d(samples)
    mean, runs = samples.mean(axis=1), samples.shape[1]
    half = 1.96 * samples.std(axis=1, ddof=1) / runs**0.5 if runs > 1 else np.nan
    ends = {name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}
    return pl.DataFrame(ends).fill_nan(None)


def compare(policies=POLICIES, rates=None, steps=200, runs=50, **fields):
    """Play the testbed, or arms with the click `rates` given by name."""
    if rates:
        arms, means = list(rates), np.tile(list(rates.values()), (runs, 1))
    else:
        arms = ["best", "2nd", "3rd", *(f"{rank}th" for rank in range(4, 11))]
        means = -np.sort(np.random.default_rng(0).normal(size=(runs, 10)))
    summary, curves, pulls, totals = [], [], [], []
    for policy, rule in policies.items() if isinstance(policies, dict) else policies:
        chosen, rewards = play(rule, means, steps, bool(rates), seed=1)
        gaps = means.max(axis=1) - means[np.arange(runs), chosen]
        counts = np.bincount(chosen.ravel(), minlength=len(arms)) / runs
        overall = {"mean_reward": rewards, "regret": gaps * steps, "optimal_share": gaps == 0}
        by_run = {name: values.mean(axis=0) for name, values in overall.items()}
        totals.append(pl.DataFrame({"policy": policy, "group": None, "run": range(runs)} | by_run))
        by_arm = {"arm": arms, "mean": means.mean(axis=0), "pulls": counts, "share": counts / steps}
        pulls.append(pl.DataFrame({"policy": policy} | by_arm))
        curves.append(
            pl.DataFrame({"policy": policy, "step": range(1, steps + 1)}).with_columns(
                *estimate("reward", rewards),
                *estimate("regret", gaps.cumsum(axis=0)),
                *estimate("optimal_share", gaps == 0),
            )
        )
    best = min((runs["regret"] for runs in totals), key=pl.Series.mean)
    for table in totals:
        summary.append(
            table.select(pl.first("policy"), pl.mean("mean_reward", "optimal_share")).with_columns(
                *estimate("regret", table["regret"].to_numpy()),
                *estimate("behind_best", (table["regret"] - best).to_numpy()),
            )
        )
    defaults = {
        "problem": "clicks.csv" if rates else "testbed(arms=10)",
        "steps": steps,
        "runs": runs,
        "groups": 1,
        "seed": 0,
        "minimize": False,
        "feedback": "",
        "ranked_arms": not rates,
        "notes": (),
        "summary": pl.concat(summary).with_columns(rank=pl.col("regret").rank("ordinal")),
        "curves": pl.concat(curves),
        "pulls": pl.concat(pulls),
        "totals": pl.concat(totals),
    }
    return Findings(**defaults | fields)
