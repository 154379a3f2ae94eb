"""The lower half of a square matrix, in a single lane, packed so that it can grow.

A row runs to the end of the eight that holds its diagonal. Four rows make a panel, in which they
take turns, eight floats each. Work goes panel by panel, and so reads memory in order. A matrix is
named by its array and first row. Vectors start at row 0.
"""

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Array
from polyarm.kernels.vectors import WIDTH, Vector, add_product, load, repeated, store, total
from polyarm.policies.models.algebra.flat import clear, trim

PANEL = 4  # rows; column k of the first is PANEL·k along, if k starts an eight

Four = tuple[Vector, Vector, Vector, Vector]


@kernel
def row_start(row: int) -> int:
    eights = row >> 3
    return WIDTH * ((eights + 1) * (PANEL * eights + (row & PANEL)) + (row & (PANEL - 1)))


@kernel
def along(column: int) -> int:
    """How far a column is from the start of its row."""
    return PANEL * (column & -WIDTH) + (column & (WIDTH - 1))


@kernel
def entry(row: int, column: int) -> int:
    return row_start(row) + along(column)


@kernel
def triangle_room(size: int) -> int:
    return row_start((size + PANEL - 1) & -PANEL)


@kernel
def four_rows(m: Array, at: int) -> Four:
    return load(m, at), load(m, at + WIDTH), load(m, at + 2 * WIDTH), load(m, at + 3 * WIDTH)


@kernel
def four_factors(x: Array, at: int, step: int) -> Four:
    a, b = repeated(x[at, 0]), repeated(x[at + step, 0])
    return a, b, repeated(x[at + 2 * step, 0]), repeated(x[at + 3 * step, 0])


@kernel
def combined(a: Four, b: Four) -> Vector:
    return add_product(add_product(add_product(a[0] * b[0], a[1], b[1]), a[2], b[2]), a[3], b[3])


@kernel
def read_row(out: Array, m: Array, first: int, size: int) -> None:
    for k in range(0, size, WIDTH):
        store(out, k, load(m, first + PANEL * k))


@kernel
def write_row(m: Array, first: int, factor: float, x: Array, size: int) -> None:
    for k in range(0, size, WIDTH):
        store(m, first + PANEL * k, load(x, k) * repeated(factor))


@kernel
def apply(out: Array, m: Array, at: int, x: Array, size: int) -> float:
    """out = Mx. Gives |out|². The rows past `size` may hold anything."""
    square = 0.0
    for row in range(0, size, PANEL):
        first = at + row_start(row)
        a = b = c = d = repeated(0.0)
        for k in range(0, row + 1, WIDTH):
            part, rows = load(x, k), four_rows(m, first + PANEL * k)
            a, b = add_product(a, part, rows[0]), add_product(b, part, rows[1])
            c, d = add_product(c, part, rows[2]), add_product(d, part, rows[3])
        out[row, 0] = p = total(a)
        out[row + 1, 0] = q = total(b) if row + 1 < size else 0.0
        out[row + 2, 0] = r = total(c) if row + 2 < size else 0.0
        out[row + 3, 0] = s = total(d) if row + 3 < size else 0.0
        square += (p * p + q * q) + (r * r + s * s)
    trim(out, (size + PANEL - 1) & -PANEL)
    return square


@kernel
def apply_transposed(out: Array, m: Array, at: int, x: Array, size: int) -> None:
    """out = Mᵀx"""
    clear(out, 0, size)
    add_transposed(out, m, at, x, size, True)


@kernel
def add_transposed(out: Array, m: Array, at: int, x: Array, size: int, diagonal: bool) -> None:
    """out += Mᵀx, with or without the eights that hold the `diagonal`."""
    for row in range(0, size, PANEL):
        first, factors = at + row_start(row), four_factors(x, row, 1)
        for k in range(0, (row & -WIDTH) + diagonal, WIDTH):
            store(out, k, load(out, k) + combined(factors, four_rows(m, first + PANEL * k)))
