"""Teaches Numba to read and write a `Record`.

A record is one pointer, so every kernel has the same C signature and one driver can call them
all. Each access is tagged with its field's name, which tells LLVM that different fields never
overlap: loops then vectorise with no run-time checks. Indices are not checked, and do not wrap.
"""

import operator
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_cast, lower_getattr_generic, lower_setattr_generic
from numba.core.typeconv import Conversion
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import NativeValue, intrinsic, lower_builtin, models, register_model, unbox

HEADER = 2  # words before the slots: where the state starts, and where it ends
WORD = ir.IntType(64)


class Slot(NamedTuple):
    """One word of a record's header: a number, an array's offset or a linked record's address."""

    name: str
    holds: Any  # a dtype's name, a RecordType, or a flag's value where that is compiled in
    dimensions: int


class ArrayType(types.Type):  # type: ignore[misc]
    """An array in a record. With two dimensions, the second is the lane."""

    def __init__(self, owner: str, slot: Slot, lanes: int) -> None:
        self.slot, self.lanes, self.dtype = slot, lanes, getattr(types, slot.holds)
        super().__init__(f"{owner}_{slot.name}_{slot.holds}_{lanes}")

    def can_convert_to(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if other == as_argument(self) else None


def as_argument(kind: Any) -> Any:
    """A type as a kernel receives it. One translation serves all of a single lane's arrays."""
    if isinstance(kind, ArrayType) and kind.lanes == 1:
        return ArrayType("any", kind.slot._replace(name=f"{kind.slot.dimensions}d"), 1)
    return types.unliteral(kind)


@lower_cast(ArrayType, ArrayType)
def _same_pointer(_context: Any, _builder: Any, _source: Any, _target: Any, array: Any) -> Any:
    return array


class RecordType(types.Type):  # type: ignore[misc]
    """The names and types of a record's fields, and its number of lanes."""

    def __init__(self, slots: tuple[Slot, ...], lanes: int) -> None:
        self.slots, self.lanes = slots, lanes
        self.positions = {slot.name: at for at, slot in enumerate(slots, HEADER)}
        super().__init__(f"Record{lanes}_{sha256(repr(slots).encode()).hexdigest()[:16]}")

    def type_of(self, name: str) -> Any:
        if name == "lanes":
            return types.int64
        if name not in self.positions:
            return None
        slot = self.slots[self.positions[name] - HEADER]
        if isinstance(slot.holds, bool):
            return types.boolean
        if slot.dimensions:
            return ArrayType(self.name, slot, self.lanes)
        return slot.holds if isinstance(slot.holds, RecordType) else getattr(types, slot.holds)


record_type = cache(RecordType)
register_model(ArrayType)(models.OpaqueModel)


@register_model(RecordType)
class _RecordModel(models.OpaqueModel):  # type: ignore[misc]
    def from_argument(self, builder: Any, value: Any) -> Any:
        # A header can always be read, so LLVM may lift a read out of a branch inside a loop.
        if isinstance(value, ir.Argument):
            value.attributes.dereferenceable = 8 * (HEADER + len(self.fe_type.slots))
            value.attributes.align = 8
        return value


@unbox(RecordType)
def _from_address(_record: RecordType, address: Any, unboxer: Any) -> Any:
    return NativeValue(unboxer.pyapi.long_as_voidptr(address))


def tagged(access: Any, field: str | ArrayType) -> Any:
    """Mark a load or store as touching `field` alone (LLVM's type-based alias analysis).

    An array that came as an argument may be any of its kind, so its tag is the parent of theirs.
    """
    node = access.module.add_metadata
    kind = node(["polyarm"])
    for name in [field] if isinstance(field, str) else dict.fromkeys([as_argument(field), field]):
        kind = node([str(name), kind, WORD(0)])
    access.set_metadata("tbaa", node([kind, kind, WORD(0)]))
    return access


def _pointer(builder: Any, base: Any, element: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(base, element.as_pointer()), [index], inbounds=True)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        return record.type_of(name)


def _lane_count(builder: Any, record: RecordType, base: Any) -> Any:
    """The number of lanes, as a constant that LLVM learns only just before it vectorises.

    Told sooner, it would unroll short loops into scalar code.
    """
    if record.lanes == 1:
        return WORD(1)
    unknown = builder.ptrtoint(base, WORD)
    signature = ir.FunctionType(ir.IntType(1), [WORD])
    is_known = cgutils.get_or_insert_function(builder.module, signature, "llvm.is.constant.i64")
    return builder.select(builder.call(is_known, [unknown]), unknown, WORD(record.lanes))


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, record: RecordType, base: Any, name: str) -> Any:
    if name == "lanes":
        return _lane_count(builder, record, base)
    field = record.type_of(name)
    if field == types.boolean:
        return ir.IntType(1)(record.slots[record.positions[name] - HEADER].holds)
    word = context.get_value_type(field) if isinstance(field, types.Number) else WORD
    pointer = _pointer(builder, base, word, WORD(record.positions[name]))
    value = tagged(builder.load(pointer), f"{record} {name}")
    if isinstance(field, ArrayType):
        return builder.gep(base, [value], inbounds=True)
    return builder.inttoptr(value, base.type) if isinstance(field, RecordType) else value


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (record, given), (base, value) = signature.args, arguments
    value = context.cast(builder, value, given, record.type_of(name))
    pointer = _pointer(builder, base, value.type, WORD(record.positions[name]))
    tagged(builder.store(value, pointer), f"{record} {name}")


@infer_global(operator.getitem)
@infer_global(operator.setitem)
class _Items(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, _keywords: Any) -> Any:
        array, index, *value = arguments
        if not isinstance(array, ArrayType):
            return None
        parts = index if isinstance(index, types.BaseTuple) else [index]
        whole = all(isinstance(part, types.Integer) for part in parts)
        if not whole or len(parts) != array.slot.dimensions:
            return None
        return types.void(array, index, array.dtype) if value else array.dtype(array, index)


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, bool]:
    """An item's address, and whether its row is an arm that was picked lane by lane.

    Picked arms are the only uint32 values. Their accesses are marked as unordered atomics, which
    are plain moves that LLVM leaves scalar: its vector gathers and scatters are slower.
    """
    (array, kinds), (base, index) = signature.args[:2], arguments[:2]
    picked = array.slot.dimensions == 2 and kinds[0] == types.uint32 and array.lanes > 1
    if array.slot.dimensions == 2:
        both = context.cast(builder, index, kinds, types.UniTuple(types.int64, 2))
        row, lane = cgutils.unpack_tuple(builder, both)
        index = builder.add(builder.mul(row, WORD(array.lanes), flags=["nsw"]), lane, flags=["nsw"])
    else:
        index = context.cast(builder, index, kinds, types.int64)
    return _pointer(builder, base, context.get_value_type(array.dtype), index), picked


@lower_builtin(operator.getitem, ArrayType, types.Any)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    item, picked = _item(context, builder, signature, arguments)
    size = array.dtype.bitwidth // 8
    load = builder.load_atomic(item, "unordered", size) if picked else builder.load(item)
    return tagged(load, array)


@lower_builtin(operator.setitem, ArrayType, types.Any, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, value = signature.args[0], arguments[2]
    item, picked = _item(context, builder, signature, arguments)
    size = array.dtype.bitwidth // 8
    store = (
        builder.store_atomic(value, item, "unordered", size)
        if picked
        else builder.store(value, item)
    )
    tagged(store, array)
    return context.get_dummy_value()


def _on_stack(builder: Any, element: Any, size: int) -> Any:
    room = cgutils.alloca_once(builder, element, size)
    room.align = 64
    return room


def _stack_type(dtype: Any) -> ArrayType:
    return ArrayType("stack", Slot("array", dtype.name, 1), 0)


@intrinsic(prefer_literal=True)
def stack(_context: Any, dtype: Any, size: Any) -> Any:
    """`stack(dtype, size)`: an uninitialised array of a constant size, until the kernel returns."""
    array = _stack_type(dtype.instance_type)

    def build(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        room = _on_stack(builder, context.get_value_type(array.dtype), size.literal_value)
        return builder.bitcast(room, cgutils.voidptr_t)

    return array(dtype, size), build


@intrinsic
def scratch(_context: Any, record: RecordType, fill: Any) -> Any:
    """`scratch(record, fill)`: a number for each lane, until the kernel returns."""
    array = _stack_type(types.unliteral(fill))

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        base, value = arguments
        room = _on_stack(builder, value.type, record.lanes)
        with cgutils.for_range(builder, _lane_count(builder, record, base)) as loop:
            builder.store(value, builder.gep(room, [loop.index], inbounds=True))
        return builder.bitcast(room, cgutils.voidptr_t)

    return array(record, array.dtype), build


def as_pointer(builder: Any, record_or_address: Any) -> Any:
    """The pointer to a record, which a kernel may know only by its address."""
    if record_or_address.type == WORD:
        return builder.inttoptr(record_or_address, cgutils.voidptr_t)
    return record_or_address


@intrinsic
def clear(_context: Any, record: Any) -> Any:
    """`clear(record)`: zero the `Lanes` state of a record, or of the record at an address."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        base = as_pointer(builder, arguments[0])
        start, end = (builder.load(_pointer(builder, base, WORD, WORD(at))) for at in (0, 1))
        cgutils.memset(builder, builder.gep(base, [start]), builder.sub(end, start), 0)
        return context.get_dummy_value()

    return types.void(record), build


@intrinsic
def copy_bytes(_context: Any, record: Any, source: Any, target: Any, count: Any) -> Any:
    """`copy_bytes(record, source, target, count)`: from one offset in a record to another."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        base, source, target, count = arguments
        places = builder.gep(base, [target]), builder.gep(base, [source])
        cgutils.raw_memcpy(builder, *places, count, 1)
        return context.get_dummy_value()

    return types.void(record, types.int64, types.int64, types.int64), build
