"""How often `analyze` is wrong on logs that a bandit made and that are looked at every 100 rows.

`python -m benchmarks.coverage 100` uses 100 logs a case in place of 1,000.
"""

import sys
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.logs import Rewards, learning_at_once, learning_in_batches
from benchmarks.looks import ever_decides, ever_misses, without_probabilities
from benchmarks.timing import print_table
from polyarm.inference.analyze import Analysis
from polyarm.inference.logs.log import Log

ROWS = 10_000
POLICIES = ["thompson", "epsilon_greedy", "auto"]
CASES = {
    "Clicks, 1% each": Rewards([0.01] * 3),
    "Clicks, 1%, 1% and 2%": Rewards([0.01, 0.01, 0.02]),
    "3% buyers, σ = 1": Rewards([0.03] * 3, sigma=1),
    "3%, 3% and 4.5% buyers, σ = 1": Rewards([0.03, 0.03, 0.045], sigma=1),
    "3% buyers, σ = 2": Rewards([0.03] * 3, sigma=2),
}
ELAPSED = np.arange(ROWS) / ROWS
DRIFTS = {
    "Falls to a tenth": 1 - 0.9 * ELAPSED,
    "Jumps tenfold": np.where(ELAPSED < 0.1, 0.1, 1),
    "Three waves": 0.55 + 0.45 * np.sin(6 * np.pi * ELAPSED),
}


def error_rows(make_logs, logs: int) -> Iterator[list[str]]:
    for (name, rewards), policy in product(CASES.items(), POLICIES):
        if policy == "thompson" and rewards.sigma:
            policy = "gaussian_thompson"
        equal, missed, decided = len(set(rewards.rates)) == 1, 0, 0
        for log in make_logs(policy, rewards, ROWS, logs):
            missed += ever_misses(log, rewards.means)
            decided += equal and ever_decides(log)
        winners = f"{decided / logs:.1%}" if equal else ""
        yield [name, f"`{policy}`", f"{np.max(missed) / logs:.1%}", winners]


def drift_rows(logs: int) -> Iterator[list[str]]:
    for (name, level), policy in product(DRIFTS.items(), POLICIES):
        made = learning_in_batches(policy, Rewards([0.3] * 3), ROWS, logs, level)
        decided = [(ever_decides(log), ever_decides(without_probabilities(log))) for log in made]
        yield [name, f"`{policy}`", *(f"{share:.1%}" for share in np.mean(decided, axis=0))]


def median_width(rewards: Rewards, rows: int, logs: int) -> float:
    """As a multiple of the ordinary interval's, on evenly split logs."""
    rng, ratios = np.random.default_rng(0), []
    for _ in range(logs):
        arms = rng.integers(len(rewards.rates), size=rows)
        paid = rewards.draw(rng, arms)
        summary = Analysis(Log("even", rewards.names, arms, paid)).summary()
        for arm, (count, low, high) in enumerate(summary.select("count", "low", "high").rows()):
            ratios.append((high - low) / (2 * 1.96 * paid[arms == arm].std() / np.sqrt(count)))
    return float(np.median(ratios))


def width_rows() -> Iterator[list[object]]:
    kinds = {"Clicks, 1%": (0.01, None), "Clicks, 50%": (0.5, None), "3% buyers, σ = 1": (0.03, 1)}
    for (name, (rate, sigma)), arms in product(kinds.items(), [2, 3, 4]):
        rewards = Rewards([rate] * arms, sigma)
        widths = (median_width(rewards, rows, 3 * 10**6 // rows) for rows in (10**4, 10**5, 10**6))
        yield [name, arms, *(f"{width:.2f}" for width in widths)]


def main(logs: int = 1000) -> None:
    header = ["Rewards", "Policy", "Interval ever misses (worst arm)", "Equal arms ever parted"]
    size = f"{logs:,} logs of {ROWS:,} rows"
    print_table(f"Analysis: {size}", header, error_rows(learning_at_once, logs))
    print_table(
        f"Analysis with probabilities: {size}", header, error_rows(learning_in_batches, logs)
    )
    print_table(
        f"Analysis: equal arms ever parted under a common drift, {logs // 10:,} logs",
        ["Drift", "Policy", "With probabilities", "Without"],
        drift_rows(logs // 10),
    )
    header = ["Rewards", "Arms", "10⁴ rows", "10⁵", "10⁶"]
    print_table("Analysis: median width against the ordinary interval", header, width_rows())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
