"""Normal draws by Box and Muller's method: a radius from 40 random bits, and an angle from 24.

They are worked out in single precision, eight to a vector, and are right to about seven digits.
"""

import math

import numpy as np

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp, log, polynomial
from polyarm.kernels.random import Key, fork, fraction, key_for
from polyarm.kernels.record import Array, Record
from polyarm.kernels.record_type import scratch

Single = np.float32

ZERO, ONE = Single(0), Single(1)
SQRT_HALF_BITS = 0x3F3504F3
# Chebyshev fits in x², lowest power first: sin(πx/2)/x and cos(πx/2) for |x| ≤ 1/2,
SINE = (1.57079632, -0.645963478, 0.0796802176, -0.00460214921)
COSINE = (0.999999972, -1.23369701, 0.253598571, -0.0204081584)
# and 4 atanh(x)/x for |x| ≤ (√2 − 1)/(√2 + 1).
ATANH = (4.0, 1.333336306, 0.79949701, 0.59848781)


@kernel
def normal_pair(bits: Key) -> tuple[float, float]:
    """Two independent standard normal draws. The tails reach 7.5."""
    radius, (x, y) = _radius(_radial(bits)), _direction(np.int32(bits))
    return np.float64(radius * x), np.float64(radius * y)


@kernel
def normal_pairs(x: Array, y: Array, bits: Array, record: Record) -> None:
    """The `normal_pair` of each lane's bits. A processor overlaps the turns only of short loops."""
    angles = scratch(record, np.int32(0))
    for lane in range(record.lanes):
        x[lane], angles[lane] = _radial(bits[lane]), bits[lane]
    for lane in range(record.lanes):
        x[lane] = _radius(x[lane])
    for lane in range(record.lanes):
        east, north = _direction(angles[lane])
        x[lane], y[lane] = x[lane] * east, x[lane] * north


@kernel
def fill_normal(out: Array, record: Record, purpose: int) -> None:
    """A standard normal draw for each arm and lane."""
    bits, x, y = scratch(record, Key(0)), scratch(record, ZERO), scratch(record, ZERO)
    half = (record.arms + 1) // 2
    for arm in range(half):
        for lane in range(record.lanes):
            bits[lane] = fork(key_for(record, purpose, lane), arm)
        normal_pairs(x, y, bits, record)
        for lane in range(record.lanes):
            out[arm, lane] = x[lane]
            if arm + half < record.arms:
                out[arm + half, lane] = y[lane]


@kernel
def student_t(freedom: float, bits: Key) -> float:
    """A draw from Student's t, for `freedom` ≥ 1 (Bailey, 1994). It needs no rejection."""
    stretch = exp(-2.0 / freedom * log(fraction(bits, 0, 40))) - 1.0
    return math.sqrt(freedom * stretch) * direction(bits)[0]


@kernel
def direction(bits: Key) -> tuple[float, float]:
    """A point on the unit circle, from the last 24 bits."""
    x, y = _direction(np.int32(bits))
    return np.float64(x), np.float64(y)


@kernel
def _direction(bits: np.int32) -> tuple[Single, Single]:
    quarter_turns = Single(np.int32(bits & 0xFFFFFC)) * Single(2.0**-24) - Single(0.5 - 2.0**-23)
    square = quarter_turns * quarter_turns
    x, y = polynomial(square, COSINE), quarter_turns * polynomial(square, SINE)
    x = -x if bits & 1 else x
    return (y, x) if bits & 2 else (x, y)


@kernel
def _radial(bits: Key) -> Single:
    return Single(fraction(bits, 0, 40))


@kernel
def _radius(u: Single) -> Single:
    """√(−2 ln u), with the logarithm found as in `log`."""
    k = np.int32(Single(u).view(np.int32) - SQRT_HALF_BITS) >> 23
    m = np.int32(Single(u).view(np.int32) - (k << 23)).view(Single)
    s = (ONE - m) / (ONE + m)
    return np.sqrt(s * polynomial(s * s, ATANH) - Single(np.int32(k)) * Single(2 * math.log(2.0)))
