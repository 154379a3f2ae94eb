"""Symmetric matrices, kept as triangles. The blocks of 8 × 8 on the diagonal are kept whole."""

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Array
from polyarm.kernels.vectors import WIDTH, add_product, load, repeated, store, total
from polyarm.policies.models.algebra.triangles import (
    PANEL,
    add_transposed,
    along,
    apply,
    combined,
    entry,
    four_factors,
    four_rows,
    row_start,
)


@kernel
def multiply(out: Array, m: Array, at: int, x: Array, size: int) -> None:
    """out = Mx"""
    apply(out, m, at, x, size)
    add_transposed(out, m, at, x, size, False)


@kernel
def quadratic(m: Array, at: int, x: Array, x_at: int, size: int) -> float:
    """xᵀMx"""
    below = on = repeated(0.0)
    for row in range(0, size, PANEL):
        first, last, factors = at + row_start(row), row & -WIDTH, four_factors(x, x_at + row, 1)
        for k in range(0, last, WIDTH):
            rows = combined(factors, four_rows(m, first + PANEL * k))
            below = add_product(below, rows, load(x, x_at + k))
        rows = combined(factors, four_rows(m, first + PANEL * last))
        on = add_product(on, rows, load(x, x_at + last))
    return total(below + below + on)


@kernel
def add_quadratic_row(out: Array, m: Array, row: int, factor: float) -> None:
    """Add to `out` a row's part in `quadratic`, where an item also stands for its mirror image."""
    for k in range(0, row + 1, WIDTH):
        times = repeated(factor if row < k + WIDTH else 2 * factor)
        store(out, k, add_product(load(out, k), times, load(m, row_start(row) + PANEL * k)))


@kernel
def add_to_pair(m: Array, i: int, j: int, amount: float) -> None:
    """Add to Mᵢⱼ, and then to Mⱼᵢ."""
    m[entry(max(i, j), min(i, j)), 0] += amount
    if i ^ j < WIDTH:
        m[entry(min(i, j), max(i, j)), 0] += amount


@kernel
def subtract_square(m: Array, at: int, x: Array, size: int) -> None:
    """M −= xxᵀ"""
    for row in range(0, size, PANEL):
        a, b, c, d = four_factors(x, row, 1)
        for k in range(0, row + 1, WIDTH):
            first, part = at + row_start(row) + PANEL * k, repeated(-1.0) * load(x, k)
            rows = four_rows(m, first)
            store(m, first, add_product(rows[0], a, part))
            store(m, first + WIDTH, add_product(rows[1], b, part))
            store(m, first + 2 * WIDTH, add_product(rows[2], c, part))
            store(m, first + 3 * WIDTH, add_product(rows[3], d, part))


@kernel
def add_squares(m: Array, at: int, xs: Array, xs_at: int, size: int) -> None:
    """M += Σxxᵀ over the four rows of a panel, in one pass."""
    for row in range(0, size, PANEL):
        for k in range(0, row + 1, WIDTH):
            parts = four_rows(xs, xs_at + PANEL * k)
            for i in range(PANEL):
                item = at + row_start(row) + PANEL * k + WIDTH * i
                factors = four_factors(xs, xs_at + along(row) + i, WIDTH)
                store(m, item, load(m, item) + combined(factors, parts))
