"""Random numbers that vectorise: pure functions of a 64-bit key.

The generator is SplitMix64 (Steele, Lea and Flood, 2014), read by position. Nothing is consumed,
so a draw depends on its run, step and purpose alone, and never on other lanes or other draws.
"""

import numpy as np

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import from_bits
from polyarm.kernels.record import Record

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MIX = np.uint64(0x94D049BB133111EB)
ONE_BITS = 0x3FF0000000000000
PURPOSES = 64

Key = np.uint64


@kernel
def nth_key(key: Key, index: int) -> Key:
    """The key whose outputs are those of `key` from `index` on."""
    return np.uint64(key) + np.uint64(index) * GOLDEN


@kernel
def fork(key: Key, index: int) -> Key:
    """Output `index` of the generator seeded with `key`: 64 random bits, and a key in turn."""
    z = nth_key(key, index + 1)
    z = (z ^ (z >> np.uint64(30))) * FIRST_MIX
    z = (z ^ (z >> np.uint64(27))) * SECOND_MIX
    return z ^ (z >> np.uint64(31))


@kernel
def key_for(record: Record, purpose: int, lane: int) -> Key:
    """The key of one purpose, below `PURPOSES`, at this step of this lane's stream."""
    key: Key = record.stream[lane] + fork(GOLDEN, record.step * PURPOSES + purpose)
    return key


@kernel
def fraction(bits: Key, skip: int, width: int) -> float:
    """A uniform draw, never 0 or 1, from the `width` ≤ 52 bits after the first `skip`."""
    mantissa = (bits << np.uint64(skip)) >> np.uint64(64 - width) << np.uint64(52 - width)
    half_step = from_bits(ONE_BITS - ((width + 1) << 52))
    return from_bits(np.int64(mantissa) | ONE_BITS) - (1.0 - half_step)


@kernel
def uniform(bits: Key) -> float:
    """A uniform draw, never 0 or 1."""
    return fraction(bits, 0, 52)
