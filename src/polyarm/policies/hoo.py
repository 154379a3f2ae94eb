import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.compile import kernel
from polyarm.kernels.random import fork, key_for, uniform
from polyarm.kernels.record import PER_LANE, Fields, Lanes, Record
from polyarm.policies.actions import set_density
from polyarm.policies.contract import TIES, Program, Setting
from polyarm.policies.points import PointPolicy, box_fields, draw_share, place_point, share_of
from polyarm.specs.rules import number, whole

DEEPEST = 30  # halvings of a side
GROWTH = 1.1  # of the rewards, from one reckoning of all the bounds to the next


class HOO(PointPolicy, name="hoo"):
    """Hierarchical optimistic optimisation: halves the cells of the box where rewards look best.

    After Bubeck, Munos, Stoltz and Szepesvári (2011). A cell with n rewards, halved h times along
    each side, has the bound mean + c·σ·√(2 ln t / n) + ν·s·ρʰ, or that of its better half if that
    is lower. It follows the higher bounds down to a leaf, and draws a point there evenly. σ is the
    noise within leaves and s the gap between the highest and lowest reward, so no scale matters.

    Args:
        c: Weighs the doubt that comes of noise.
        nu: With `rho`, how much better than its mean a cell's best point may be.
        cells: The most that it keeps, which bounds its memory and its time for a step.
    """

    c: Annotated[float, number(0, 1e12)] = 0.7
    nu: Annotated[float, number(0, 1e12)] = 1.0
    rho: Annotated[float, number(0, 1)] = 0.65
    _: KW_ONLY
    cells: Annotated[int, whole(1, 10**7)] = 4095

    def program(self, setting: Setting) -> Program:
        per_cell, box = Lanes(rows=self.cells), box_fields(setting)
        fields: Fields = {
            **box,
            **{name: getattr(self, name) for name in ("c", "nu", "rho", "cells")},
            # Cell 0 is the box. A cell's halves are `lower` and the next, or else it is a leaf.
            **dict.fromkeys(["lower", "parent"], per_cell._replace(dtype="int64")),
            **dict.fromkeys(["count", "mean", "fineness", "bound"], per_cell),
            "last_cell": Lanes("int64"),
            **dict.fromkeys(["lowest", "highest", "scatter", "repeats"], PER_LANE),
            **dict.fromkeys(["reach", "slack", "reckon_at"], PER_LANE),
            **dict.fromkeys(["corner", "side"], Lanes(rows=box["dimensions"])),
        }
        return Program(fields, choose, update, start, one_lane=True, work=150)


@kernel
def start(s: Record, turn: Record) -> None:
    s.fineness[0, 0], s.lowest[0], s.highest[0] = 1.0, math.inf, -math.inf


@kernel
def choose(s: Record, turn: Record) -> None:
    _enter_box(s)
    cell, dimension, density, key = 0, 0, 1.0, key_for(turn, TIES, 0)
    while s.lower[cell, 0]:
        lower, upper = s.bound[s.lower[cell, 0], 0], s.bound[s.lower[cell, 0] + 1, 0]
        up = uniform(fork(key, cell)) < 0.5 if lower == upper else upper > lower
        density *= 1.0 if lower == upper else 2.0  # half the volume, and on a tie half the chance
        cell, dimension = _enter_half(s, cell, dimension, up)
    for dimension in range(s.dimensions):
        share = s.corner[dimension, 0] + s.side[dimension, 0] * draw_share(turn, dimension)
        place_point(s, turn, dimension, share)
    set_density(turn, density / s.box_volume)


@kernel
def _enter_box(s: Record) -> None:
    for dimension in range(s.dimensions):
        s.corner[dimension, 0], s.side[dimension, 0] = 0.0, 1.0


@kernel
def _enter_half(s: Record, cell: int, dimension: int, up: bool) -> tuple[int, int]:
    """Gives that half, and the dimension along which it is halved in turn."""
    s.side[dimension, 0] /= 2
    s.corner[dimension, 0] += up * s.side[dimension, 0]
    return s.lower[cell, 0] + up, dimension + 1 if dimension + 1 < s.dimensions else 0


@kernel
def update(s: Record, turn: Record) -> None:
    if not turn.due[0]:
        return
    reward = turn.reward[0]
    s.lowest[0], s.highest[0] = min(s.lowest[0], reward), max(s.highest[0], reward)
    _enter_box(s)
    cell = along = depth = 0
    while s.lower[cell, 0]:
        _count(s, cell, reward)
        up = share_of(s, turn, along) >= s.corner[along, 0] + s.side[along, 0] / 2
        cell, along = _enter_half(s, cell, along, up)
        depth += 1
    s.repeats[0] += s.count[cell, 0] > 0
    s.scatter[0] += _count(s, cell, reward)

    if s.count[0, 0] >= s.reckon_at[0] or not s.reach[0]:
        _reckon(s)
    if _is_ripe(s, cell) and depth < DEEPEST * s.dimensions and s.last_cell[0] + 2 < s.cells:
        s.lower[cell, 0] = s.last_cell[0] + 1
        s.last_cell[0] += 2
        for half in range(s.lower[cell, 0], s.last_cell[0] + 1):
            s.parent[half, 0], s.bound[half, 0] = cell, math.inf
            s.fineness[half, 0] = s.fineness[cell, 0] * s.rho ** (1 / s.dimensions)
    while cell:
        _set_bound(s, cell)
        cell = s.parent[cell, 0]


@kernel
def _count(s: Record, cell: int, reward: float) -> float:
    """Gives what the reward adds to the cell's sum of squared deviations."""
    s.count[cell, 0] += 1
    error: float = reward - s.mean[cell, 0]
    s.mean[cell, 0] += error / s.count[cell, 0]
    return error * (reward - s.mean[cell, 0])


@kernel
def _is_ripe(s: Record, leaf: int) -> bool:
    """Whether its size hides more than the noise does (Azar, Lazaric and Brunskill, 2014)."""
    count = s.count[leaf, 0]
    ripe: bool = count > 1 and s.reach[0] ** 2 < count * (s.slack[0] * s.fineness[leaf, 0]) ** 2
    return ripe


@kernel
def _reckon(s: Record) -> None:
    """Take ln t and the scales anew. Between reckonings a reward changes only one path."""
    s.reckon_at[0] = GROWTH * s.count[0, 0]
    gap = s.highest[0] - s.lowest[0]
    noise = (s.scatter[0] + gap * gap / 4) / (s.repeats[0] + 1)
    s.reach[0], s.slack[0] = s.c * math.sqrt(2 * noise * math.log(s.count[0, 0])), s.nu * gap
    if s.last_cell[0] + 2 >= s.cells:  # a leaf that can never be halved is worth only its mean
        s.slack[0] = 0.0
    for cell in range(s.last_cell[0], 0, -1):
        _set_bound(s, cell)


@kernel
def _set_bound(s: Record, cell: int) -> None:
    bound, lower = math.inf, s.lower[cell, 0]
    if s.count[cell, 0]:
        doubt = s.reach[0] / math.sqrt(s.count[cell, 0])
        bound = s.mean[cell, 0] + doubt + s.slack[0] * s.fineness[cell, 0]
    s.bound[cell, 0] = min(bound, max(s.bound[lower, 0], s.bound[lower + 1, 0])) if lower else bound
