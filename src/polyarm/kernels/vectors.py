"""Eight floats as one value, for linear algebra along the rows of a single lane.

LLVM will not vectorise a sum without leave to reorder it. Here the order is written out, so it is
the same on every processor, and short rows pay for no set-up and no remainder.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from polyarm.kernels.compile import kernel
from polyarm.kernels.record_type import WORD, ArrayType, tagged

WIDTH = 8
_PACKED = ir.VectorType(ir.DoubleType(), WIDTH)
_PLACE = ir.IntType(32)

Vector = Any  # as a kernel sees it; it has +, − and *


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, _PACKED)


@kernel
def whole_vectors(count: int) -> int:
    """The room for so many floats."""
    return (count + WIDTH - 1) & -WIDTH


def _address(builder: Any, base: Any, row: Any) -> Any:
    floats = builder.bitcast(base, ir.DoubleType().as_pointer())
    return builder.bitcast(builder.gep(floats, [row], inbounds=True), _PACKED.as_pointer())


def _keep_rolled(builder: Any) -> None:
    """Stop LLVM unrolling the loop that this is in, unless it knows the length. It emits no code.

    Most loops over vectors go round a few times, so unrolling slows both them and the compiler.
    """
    kind = ir.FunctionType(ir.VoidType(), [])
    marker = cgutils.get_or_insert_function(builder.module, kind, "llvm.sideeffect")
    builder.call(marker, [], attrs=("convergent",))


def _llvm(builder: Any, name: str, *vectors: Any) -> Any:
    kind, name = ir.FunctionType(_PACKED, [_PACKED] * len(vectors)), f"llvm.{name}.v{WIDTH}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)


def _holds_floats_in_line(array: Any) -> bool:
    if not isinstance(array, ArrayType) or array.dtype != types.float64:
        return False
    return array.slot.dimensions == 1 or array.lanes == 1


@intrinsic
def load(_context: Any, array: Any, row: Any) -> Any:
    """`load(array, row)`: the floats from `row` on, in a table or a single lane's state."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        _keep_rolled(builder)
        return tagged(builder.load(_address(builder, *arguments), align=8), array)

    return (_VECTOR(array, types.int64), build) if _holds_floats_in_line(array) else None


@intrinsic
def store(_context: Any, array: Any, row: Any, vector: Any) -> Any:
    """`store(array, row, vector)`: the reverse of `load`."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        base, row, vector = arguments
        _keep_rolled(builder)
        # Hidden from LLVM, which would turn a short loop that stores zeros into a call to memset.
        vector = _llvm(builder, "arithmetic.fence", vector)
        tagged(builder.store(vector, _address(builder, base, row), align=8), array)
        return context.get_dummy_value()

    signature = types.void(array, types.int64, _VECTOR)
    return (signature, build) if _holds_floats_in_line(array) else None


def _shuffled(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_PLACE, WIDTH), places))


@intrinsic
def repeated(_context: Any, x: Any) -> Any:
    """A vector with `x` in every place."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_PACKED(ir.Undefined), arguments[0], _PLACE(0))
        return _shuffled(builder, first, [0] * WIDTH)

    return _VECTOR(types.float64), build


@intrinsic
def total(_context: Any, vector: Any) -> Any:
    """The sum of a vector's floats, half added to half."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for half in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [at ^ half for at in range(WIDTH)]))
        return builder.extract_element(sums, _PLACE(0))

    return types.float64(_VECTOR), build


@intrinsic
def count_below(_context: Any, vector: Any, x: Any) -> Any:
    """`count_below(vector, bounds)`: in how many places the first is less than the second."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(WIDTH))
        return builder.ctpop(builder.zext(bits, WORD))

    return types.int64(_VECTOR, _VECTOR), build


@intrinsic
def add_product(_context: Any, sums: Any, a: Any, b: Any) -> Any:
    """sums + a·b, in one instruction where the processor has one."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, a, b = arguments
        return _llvm(builder, "fmuladd", a, b, sums)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), build


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_context: Any, a: Any, b: Any) -> Any:
        return _VECTOR(a, b), lambda _c, builder, _s, both: getattr(builder, instruction)(*both)

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def on_vectors(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if a == b == _VECTOR else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
