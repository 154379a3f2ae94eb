"""What a Gaussian process expects of each arm, and how sure it is."""

import numpy as np
import polars as pl

from polyarm.agent.core import Core
from polyarm.errors import InputError
from polyarm.policies.models.gp.forecast import SHORTLIST
from polyarm.specs.columns import FIRST_CODE

REACH = 1.96  # standard deviations, for 95%


def belief(core: Core) -> pl.DataFrame:
    """A row an arm, for the context that is in the core. Features that are numbers come last."""
    if "landmarks" not in core.program.fields:
        raise InputError(f"{core.policy} keeps no such belief. gp_ucb and gp_thompson do.")
    arms, state = core.turn.arms, core.state
    mean, sd = np.empty(arms), np.empty(arms)
    placed = "widening" in core.program.fields
    # The general process works out its doubt in full for only a few arms at a time.
    size = arms if placed and not state.handed_over[0] else SHORTLIST
    for first in range(0, arms, size):
        some = slice(first, first + size)
        with core.offering(core.named.names[some]), core.rehearsing():
            mean[some] = state.value[some, 0]
            sd[some] = state.doubt[some, 0] / (state.widening[0] if placed else 1.0)
    rewards = core.books.rewards[:, 0].astype(int)
    columns = {
        "arm": core.named.texts,
        "rewards": rewards,
        "average": np.where(rewards > 0, core.books.mean[:, 0], np.nan),
        "mean": mean,
        "low": mean - REACH * sd,
        "high": mean + REACH * sd,
    }
    for name, cells in zip(core.layout.arm.names, core.features.T, strict=True):
        if (cells < FIRST_CODE).all():
            columns[f"feature.{name}"] = cells.copy()
    return pl.DataFrame(columns, nan_to_null=True)
