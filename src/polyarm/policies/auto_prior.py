"""How far arms differed in earlier tests, beyond what their noise explains.

A test with K arms, N rewards and variance V within arms has squares B = Σn(m − M)² between them.
If the true means have variance τ², B averages (K − 1)V + τ²(N − Σn²/N). So each test gives an
estimate of τ², and these are averaged by their precision (DerSimonian and Laird, 1986).
"""

from typing import TYPE_CHECKING

import numpy as np

from polyarm.errors import TableError

if TYPE_CHECKING:
    import polars as pl

    from polyarm.tables import Observations

ROUNDS = 50


def spread_in(tests: "Observations") -> float:
    """τ as a share of the way from a test's mean to its nearer extreme reward."""
    freedom, seen, noise = _by_test(tests.by_arm()).to_numpy().T
    if not len(freedom):
        raise TableError(
            f"{tests.name} has no test to learn from. One needs two arms or more, an arm with "
            "several trials, and rewards that differ."
        )
    square = 1.0
    for _ in range(ROUNDS):
        precision = freedom / (2 * (square + noise) ** 2)
        # Tests too small to show a difference must not pass for proof that there is none.
        square = max(np.average(seen - noise, weights=precision), precision.sum() ** -0.5, 1e-12)
    return float(np.sqrt(square))


def _by_test(arms: "pl.DataFrame") -> "pl.DataFrame":
    """K − 1, the squared spread seen, and the part of it that noise would give."""
    import polars as pl

    n = pl.col("count").cast(float)
    total, freedom = n.sum(), pl.len() - 1
    mean = (n * pl.col("mean")).sum() / total
    margin = pl.min_horizontal(mean - pl.col("low").min(), pl.col("high").max() - mean)
    unit = (total - (n * n).sum() / total) * margin**2
    tests = arms.group_by("group").agg(
        freedom=freedom,
        seen=(n * (pl.col("mean") - mean) ** 2).sum() / unit,
        noise=freedom * pl.col("squares").sum() / (total - pl.len()) / unit,
        differ=pl.col("low").min() < pl.col("high").max(),
    )
    telling = (pl.col("freedom") > 0) & (pl.col("seen") + pl.col("noise")).is_finite()
    return tests.filter(telling, "differ").select("freedom", "seen", "noise")
