"""Beta draws as a ratio of two gamma draws, by Marsaglia and Tsang's method (2000).

For a shape of at least 1, let d = shape − 1/3. A normal x proposes d(1 + t)³, with t = x/3√d. It is
kept with chance exp(−3d·R), where R = ∫₀ᵗ s³/(1 + s) ds ≤ t⁴/(4·min(1, 1 + t)). That bound keeps
nearly every proposal without a logarithm. A pair is kept, or proposed again, together.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp, log
from polyarm.kernels.normal import ONE, ZERO, Single, normal_pair, normal_pairs
from polyarm.kernels.random import Key, fork, key_for, uniform
from polyarm.kernels.record import Array, Record
from polyarm.kernels.record_type import scratch, stack

REFUSED = -1.0
VECTOR = 4
WORD = 64  # cells that are looked over together, a bit for each
ROOM = 256  # for refused draws, which are done again together
SPREADER = np.uint32(0x9E3779B9)  # 2³²/φ: its multiples fill an interval most evenly


@kernel
def beta(a: float, b: float, key: Key) -> float:
    """A draw from Beta(a, b), for any positive shapes."""
    share = REFUSED
    while share == REFUSED:
        key = fork(key, 0)
        share = _attempt(a + (a < 1), b + (b < 1), key)
    if a >= 1 and b >= 1:
        return share
    return _share(share * _lowering(a, fork(key, 0)), (1 - share) * _lowering(b, fork(key, 1)))


@kernel
def fill_beta(out: Array, a: Array, b: Array, record: Record, purpose: int) -> None:
    """A `beta` draw for each arm and lane, in vectors, with shapes from `a` and `b`."""
    for arm in range(record.arms):
        _first_attempt(out, a, b, record, purpose, arm)
    # Rows lie end to end, so `[0, cell]` reaches every cell.
    cells, count, size = stack(np.int64, ROOM), 0, record.arms * record.lanes
    for first in range(0, size, WORD):
        refused = 0
        for at in range(min(WORD, size - first)):
            refused |= int(out[0, first + at] == REFUSED) << at
        while refused:
            cells[count] = first + trailing_zeros(refused)
            count, refused = count + 1, refused & (refused - 1)
        if count > ROOM - VECTOR - WORD or first + WORD >= size:
            _finish(out, a, b, record, purpose, cells, count)
            count = 0


@kernel
def _first_attempt(out: Array, a: Array, b: Array, record: Record, purpose: int, arm: int) -> None:
    """What `_attempt` gives in each lane, but for a few draws that the bound alone cannot keep."""
    bits, low = scratch(record, Key(0)), scratch(record, np.uint32(0))
    x, y = scratch(record, ZERO), scratch(record, ZERO)
    rough_a, rough_b = scratch(record, ZERO), scratch(record, ZERO)
    for lane in range(record.lanes):
        bits[lane] = low[lane] = fork(key_for(record, purpose, lane), arm)
        rough_a[lane], rough_b[lane] = a[arm, lane], b[arm, lane]
    normal_pairs(x, y, bits, record)
    for lane in range(record.lanes):
        s, t = _stretch(rough_a[lane], x[lane]), _stretch(rough_b[lane], y[lane])
        x[lane], y[lane] = s if _surely_kept(x[lane], s, y[lane], t, _test(low[lane])) else -ONE, t
    for lane in range(record.lanes):
        share = _share(_gamma(a[arm, lane], x[lane]), _gamma(b[arm, lane], y[lane]))
        kept = (x[lane] > -ONE) & (min(a[arm, lane], b[arm, lane]) >= 1)
        out[arm, lane] = share if kept else REFUSED


@kernel
def _finish(
    out: Array, a: Array, b: Array, record: Record, purpose: int, cells: Array, listed: int
) -> None:
    """Attempt the listed cells in full, until each is kept."""
    shape_a, shape_b = stack(np.float64, ROOM), stack(np.float64, ROOM)
    keys, shares, count = stack(np.uint64, ROOM), stack(np.float64, ROOM), 0
    for at in range(listed):
        arm, lane = divmod(cells[at], record.lanes)
        key = fork(key_for(record, purpose, lane), arm)
        if min(a[arm, lane], b[arm, lane]) < 1:
            out[arm, lane] = beta(a[arm, lane], b[arm, lane], key)
        else:
            cells[count], keys[count] = cells[at], key
            shape_a[count], shape_b[count] = a[arm, lane], b[arm, lane]
            count += 1
    while count:
        for spare in range(VECTOR):  # to round up to whole vectors
            shape_a[count + spare], shape_b[count + spare], keys[count + spare] = 1.0, 1.0, 0
        for at in range((count + VECTOR - 1) // VECTOR * VECTOR):
            shares[at] = _attempt(shape_a[at], shape_b[at], keys[at])
        listed, count = count, 0
        for at in range(listed):
            out[0, cells[at]] = shares[at]
            cells[count], keys[count] = cells[at], fork(keys[at], 0)
            shape_a[count], shape_b[count] = shape_a[at], shape_b[at]
            count += shares[at] == REFUSED


@kernel
def _attempt(a: float, b: float, bits: Key) -> float:
    first, second = normal_pair(bits)
    x, y, u = Single(first), Single(second), _test(np.uint32(bits))
    s, t = _stretch(Single(a), x), _stretch(Single(b), y)
    chance = exp(_log_chance(a, s) + _log_chance(b, t))
    kept = _surely_kept(x, s, y, t, u) | ((min(s, t) > -ONE) & (1.0 - u < chance))
    return _share(_gamma(a, s), _gamma(b, t)) if kept else REFUSED


@kernel
def _test(bits: np.uint32) -> Single:
    """The uniform draw that tests a pair. With their angle it makes a lattice of 2³² points."""
    return Single(np.int32(np.uint32(bits * SPREADER) >> 1)) * Single(2.0**-31)


@kernel
def _stretch(shape: Single, x: Single) -> Single:
    """t. It is small where the shape is large, so single precision is enough at any shape."""
    return x / np.sqrt(Single(9) * shape - Single(3))


@kernel
def _gamma(shape: float, t: Single) -> float:
    side = 1.0 + np.float64(t)
    return (shape - 1 / 3) * side * (side * side)


@kernel
def _share(a: float, b: float) -> float:
    return a / (a + b)


@kernel
def _surely_kept(x: Single, s: Single, y: Single, t: Single, u: Single) -> bool:
    """Whether `u` exceeds both bounds together, with their divisors multiplied out."""
    first, second = _divisor(s), _divisor(t)
    bounds = (x * s) * (x * s) * second + (y * t) * (y * t) * first
    return bool(Single(12) * u * first * second > bounds)


@kernel
def _divisor(t: Single) -> Single:
    below = t if t < ZERO else ZERO
    return ONE + (below if below > -ONE else -ONE)


@kernel
def _log_chance(shape: float, stretch: Single) -> float:
    """−3d·R."""
    t = np.float64(stretch)
    return (3 * shape - 1) * (log(1 + t) - t + t * t * (1 / 2 - t * (1 / 3)))


@kernel
def _lowering(shape: float, bits: Key) -> float:
    """Gamma(shape) = Gamma(shape + 1)·U^(1/shape). The floor keeps a ratio of two from 0/0."""
    return exp(max(log(uniform(bits)) / shape, -600.0)) if shape < 1 else 1.0
