"""Arithmetic on vectors in a single lane, eight floats at a time.

A vector is named by its array and first row, and is 0 from its `size` to the end of its last eight.
"""

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Array
from polyarm.kernels.vectors import WIDTH, add_product, load, repeated, store, total, whole_vectors


@kernel
def dot(a: Array, a_at: int, b: Array, b_at: int, size: int) -> float:
    sums = repeated(0.0)
    for k in range(0, size, WIDTH):
        sums = add_product(sums, load(a, a_at + k), load(b, b_at + k))
    return total(sums)


@kernel
def clear(a: Array, at: int, size: int) -> None:
    for k in range(0, size, WIDTH):
        store(a, at + k, repeated(0.0))


@kernel
def trim(x: Array, size: int) -> None:
    """Zero what follows a vector that starts at row 0, to the end of its last eight."""
    for k in range(size, whole_vectors(size)):
        x[k, 0] = 0.0


@kernel
def copy(a: Array, a_at: int, b: Array, b_at: int, size: int) -> None:
    """a = b"""
    for k in range(0, size, WIDTH):
        store(a, a_at + k, load(b, b_at + k))


@kernel
def rescale(a: Array, at: int, size: int, factor: float) -> None:
    for k in range(0, size, WIDTH):
        store(a, at + k, load(a, at + k) * repeated(factor))


@kernel
def add_multiple(a: Array, a_at: int, factor: float, b: Array, b_at: int, size: int) -> None:
    """a += factor·b"""
    for k in range(0, size, WIDTH):
        store(a, a_at + k, add_product(load(a, a_at + k), repeated(factor), load(b, b_at + k)))


@kernel
def square_each(a: Array, b: Array, b_at: int, size: int) -> None:
    """a = b², item by item. `a` starts at row 0."""
    for k in range(0, size, WIDTH):
        store(a, k, load(b, b_at + k) * load(b, b_at + k))
