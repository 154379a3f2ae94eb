"""The inverse root W of a positive definite A: a triangle with WᵀW = A⁻¹, 0 past its diagonal.

Then xᵀA⁻¹x = |Wx|², which no rounding can make negative.
"""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Array
from polyarm.kernels.vectors import WIDTH, add_product, load, repeated, store
from polyarm.policies.models.algebra.flat import clear
from polyarm.policies.models.algebra.triangles import (
    PANEL,
    add_transposed,
    entry,
    row_start,
    write_row,
)


@kernel
def extend(w: Array, at: int, size: int, p: Array, pivot: float, spare: Array) -> None:
    """Give A one more row (a, d), where p = Wa and the pivot is d − |p|²."""
    scale = 1 / math.sqrt(pivot)
    clear(spare, 0, size + 1)
    add_transposed(spare, w, at, p, size, True)
    write_row(w, at + row_start(size), -scale, spare, size + 1)
    w[at + entry(size, size), 0] = scale


@kernel
def absorb(w: Array, at: int, size: int, p: Array, gain: Array) -> None:
    """Add xxᵀ to A, where p = Wx. It leaves the former A⁻¹x in `gain`.

    I + ppᵀ has a root in closed form (Gill, Golub, Murray and Saunders, 1974).
    """
    clear(gain, 0, size)
    before = 1.0
    for row in range(size):
        first, after = at + row_start(row), before + p[row, 0] ** 2
        keep = math.sqrt(before / after)
        share, taken = repeated(p[row, 0]), repeated(-keep * p[row, 0] / before)
        for k in range(0, row + 1, WIDTH):
            old, sums = load(w, first + PANEL * k), load(gain, k)
            store(w, first + PANEL * k, add_product(old * repeated(keep), taken, sums))
            store(gain, k, add_product(sums, share, old))
        before = after


@kernel
def inverse_diagonal(out: Array, w: Array, at: int, size: int) -> None:
    """out = the diagonal of A⁻¹"""
    clear(out, 0, size)
    for row in range(size):
        for k in range(0, row + 1, WIDTH):
            part = load(w, at + row_start(row) + PANEL * k)
            store(out, k, add_product(load(out, k), part, part))
