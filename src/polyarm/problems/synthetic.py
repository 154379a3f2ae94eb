"""What the problems with random features share."""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp
from polyarm.kernels.normal import normal_pair
from polyarm.kernels.random import fork, key_for
from polyarm.kernels.record import Array, Record
from polyarm.specs.columns import Column
from polyarm.specs.rules import number, whole

FEATURE_COUNT = whole(1, 1000)
SIZE = number(0, 1e50)


def numbered_columns(prefix: str, count: int) -> list[Column]:
    return [Column(f"{prefix}{at + 1}") for at in range(count)]


def log_odds(rate: float) -> float:
    return math.log(rate / (1 - rate))


@kernel
def rate_at(log_odds: float) -> float:
    return 1 / (1 + exp(min(-log_odds, 700.0)))


@kernel
def draw_normals(out: Array, count: int, world: Record, purpose: int) -> None:
    """Fill a single lane's first rows, an even number of them, with standard normal draws."""
    key, half = key_for(world, purpose, 0), count // 2
    for at in range(half):
        out[at, 0], out[half + at, 0] = normal_pair(fork(key, at))
