"""Elementary functions as short polynomials, because a call to libm stops a loop vectorising.

The coefficients are Chebyshev fits on the stated ranges, lowest power first.
"""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from polyarm.kernels.compile import kernel

LN2_HIGH = 0.693147180369123816490  # 32 bits, so that its product with an exponent is exact
LN2_LOW = 1.90821492927058770002e-10
ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in a float's low bits
ROUNDER_BITS = 0x4338000000000000
SQRT_HALF_BITS = 0x3FE6A09E667F3BCD

# fmt: off
# (2 atanh(s)/s − 2)/s² in s², for |s| ≤ (√2 − 1)/(√2 + 1)
ATANH = (0.6666666666666208, 0.40000000011206505, 0.2857142413832416, 0.22222862280108716,
         0.18140193802865992, 0.16621817152858928)
# eʳ, for |r| ≤ ln(2)/2
EXP = (1.0, 1.0, 0.5, 0.16666666666648303, 0.041666666666651364, 0.008333333353717156,
       0.0013888888905871347, 0.0001984120875699232, 2.4801536409064087e-05,
       2.7625102005388108e-06, 2.761379555451986e-07)
# fmt: on


def _llvm(builder: Any, name: str, *operands: Any) -> Any:
    kind = operands[0].type
    signature, name = ir.FunctionType(kind, [kind] * len(operands)), f"{name}.{kind.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, operands)


@intrinsic
def multiply_add(_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, in one instruction where the processor has one."""
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda _c, builder, _s, operands: _llvm(builder, "fmuladd", *operands)


@intrinsic
def higher(_context: Any, record: Any, top: Any, x: Any) -> Any:
    """`higher(record, top, x)`: a running maximum over arms, which passes over a NaN in `x`."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        _, top, x = arguments
        if record.lanes == 1:  # the one form that LLVM will reduce along a vector of arms
            return _llvm(builder, "maximumnum", top, x)
        return builder.select(builder.fcmp_ordered(">", x, top), x, top)

    return types.float64(record, types.float64, types.float64), build


@intrinsic
def polynomial(_context: Any, x: Any, coefficients: Any) -> Any:
    """In the precision of `x`, by Estrin's scheme, whose chain of steps is the shortest."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        power, given = arguments[0], cgutils.unpack_tuple(builder, arguments[1])
        terms = [context.cast(builder, each, types.float64, x) for each in given]
        while len(terms) > 1:
            pairs = zip(terms[1::2], terms[::2], strict=False)
            joined = [_llvm(builder, "fmuladd", power, high, low) for high, low in pairs]
            terms, power = joined + terms[2 * len(joined) :], builder.fmul(power, power)
        return terms[0]

    return x(x, coefficients), build


@intrinsic
def to_bits(_context: Any, x: Any) -> Any:
    """A float's 64 bits, as a signed integer."""
    return types.int64(types.float64), lambda _c, b, _s, x: b.bitcast(x[0], ir.IntType(64))


@intrinsic
def from_bits(_context: Any, bits: Any) -> Any:
    """The float that has these 64 bits."""
    return types.float64(types.int64), lambda _c, b, _s, x: b.bitcast(x[0], ir.DoubleType())


@kernel
def log(x: float) -> float:
    """ln x for a positive normal float, to 2e-15 relative."""
    # x = m·2ᵏ with √½ ≤ m < √2, and ln m = 2 atanh((m − 1)/(m + 1))
    k = (to_bits(x) - SQRT_HALF_BITS) >> 52
    m = from_bits(to_bits(x) - (k << 52))
    s = (m - 1.0) / (m + 1.0)
    series = multiply_add(s * s, polynomial(s * s, ATANH), 2.0)
    exponent = from_bits(ROUNDER_BITS + k) - ROUNDER
    return multiply_add(exponent, math.log(2.0), s * series)


@kernel
def exp(x: float) -> float:
    """eˣ for x ≤ 709, to 2e-15 relative. Below −700 it is 0, which spares slow denormals."""
    # x = k ln 2 + r with |r| ≤ ln(2)/2, and eˣ = 2ᵏ eʳ
    rounded = multiply_add(x, 1 / math.log(2.0), ROUNDER)
    k = rounded - ROUNDER
    r = multiply_add(k, -LN2_LOW, multiply_add(k, -LN2_HIGH, x))
    power = from_bits(to_bits(polynomial(r, EXP)) + (to_bits(rounded) << 52))
    return power if x >= -700.0 else 0.0
