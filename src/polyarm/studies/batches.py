"""A piece is one policy on one problem. A batch of them is what a worker is sent."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import polars as pl

from polyarm.errors import InputError
from polyarm.policies.contract import Policy
from polyarm.problems.contract import Problem
from polyarm.simulation.simulate import simulate
from polyarm.studies.keys import data_key, engine_key
from polyarm.studies.study import Conditions

BATCH_WORK = 1e9  # arms × steps: under a second, so that little is lost with a worker
MOST_IN_A_BATCH = 50
MEASURES = ("mean_reward", "regret", "regret_low", "regret_high", "optimal_share")


class Piece(NamedTuple):
    key: str
    policy: Policy
    work: float


class Batch(NamedTuple):
    """`engine` and `data` are the digests that the pieces' keys were made from."""

    label: str
    problem: Problem
    pieces: Sequence[Piece]
    conditions: Conditions
    engine: str
    data: str


def cut(whole: Batch) -> Iterator[Batch]:
    pieces: list[Piece] = []
    for piece in whole.pieces:
        pieces.append(piece)
        if len(pieces) == MOST_IN_A_BATCH or sum(each.work for each in pieces) >= BATCH_WORK:
            yield whole._replace(pieces=pieces)
            pieces = []
    if pieces:
        yield whole._replace(pieces=pieces)


def play(batch: Batch, threads: int | None = 1) -> pl.DataFrame:
    """A row a piece. It does not depend on the others in the batch, or on where it is played."""
    if engine_key() != batch.engine:
        raise InputError("A worker has another version of polyarm, NumPy or SciPy.")
    conditions, policies = batch.conditions, [piece.policy for piece in batch.pieces]
    result = simulate(
        batch.problem,
        policies,
        **conditions._asdict(),
        threads=threads,
        play_on=True,
        progress=False,
    )
    if data_key(batch.problem) != batch.data:
        raise InputError(f"The file of {batch.label} has changed, or differs on a worker.")
    return result.summary().select(
        pl.Series("key", [piece.key for piece in batch.pieces]),
        pl.lit(batch.label).alias("problem"),
        pl.Series("policy", [*map(str, policies)]),
        *MEASURES,
        steps=pl.lit(result.steps, pl.Int64),
        runs=pl.lit(result.runs, pl.Int64),
        seed=pl.lit(result.seed, pl.Int64),
        delay=pl.lit(str(conditions.delay)),
        batch=pl.lit(conditions.batch, pl.Int64),
        minimize=pl.lit(conditions.minimize),
        version=pl.lit(version("polyarm")),
    )
