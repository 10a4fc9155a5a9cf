"""NumPy arrays as kernels see them: a pointer, a length and a compile-time row width.

Numba's own arrays pay on every access for negative indices and run-time strides, and hide from
LLVM that arrays of different types never overlap. In bookkeeping code that cost more than the
work. Integers load as int64, so kernels need no casts. NUMBA_BOUNDSCHECK=1 checks every access.
"""

import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

from fastajl.kernels.plain import WIDE

# Its stubs count the typing context as an argument of every call.
intrinsic: Any = numba.extending.intrinsic
I32, I64 = ir.IntType(32), ir.IntType(64)


class FlatType(types.Type):
    def __init__(self, dtype: Any, columns: int) -> None:
        self.dtype, self.columns = dtype, columns
        self.loaded = types.int64 if isinstance(dtype, types.Integer) else dtype
        super().__init__(f"Flat_{dtype}x{columns}")


@register_model(FlatType)
class FlatModel(models.StructModel):
    def __init__(self, manager: Any, kind: FlatType) -> None:
        super().__init__(
            manager, kind, [("data", types.CPointer(kind.dtype)), ("rows", types.intp)]
        )


def type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("kernels take contiguous arrays")
        return FlatType(numba.from_dtype(value.dtype), int(np.prod(value.shape[1:])))
    if isinstance(value, tuple):
        return types.NamedTuple([type_of(member) for member in value], type(value))
    return numba.typeof(value)


@unbox(FlatType)
def unbox_flat(kind: Any, array: Any, c: Any) -> NativeValue:
    flat, buffer = cgutils.create_struct_proxy(kind)(c.context, c.builder), c.pyapi.alloca_buffer()
    failed = cgutils.is_not_null(c.builder, c.pyapi.get_buffer(array, buffer))
    with c.builder.if_then(c.builder.not_(failed)):  # a Py_buffer starts: pointer, owner, bytes
        words = c.builder.bitcast(buffer, I64.as_pointer())
        flat.data = c.builder.inttoptr(c.builder.load(words), flat.data.type)
        size = c.builder.load(c.builder.gep(words, [I64(2)]))
        flat.rows = c.builder.udiv(size, I64(kind.columns * kind.dtype.bitwidth // 8))
        c.pyapi.release_buffer(buffer)
    return NativeValue(flat._getvalue(), is_error=failed)


def mark(builder: Any, access: Any, kind: str) -> Any:
    """Tell LLVM that this load or store overlaps only with others of its kind."""
    add = builder.module.add_metadata
    node = add([kind, add(["fastajl"]), I64(0)])
    access.set_metadata("tbaa", add([node, node, I64(0)]))
    return access


def check_index(context: Any, builder: Any, index: Any, size: Any, kind: Any) -> None:
    """With bounds checks on, raise IndexError unless 0 <= index < size."""
    if context.enable_boundscheck:
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, size)):
            context.call_conv.return_user_exc(builder, IndexError, (f"outside a {kind}",))


def element_pointer(
    context: Any, builder: Any, kind: Any, flat: Any, row: Any, column: Any = None
) -> Any:
    check_index(context, builder, row, builder.extract_value(flat, 1), kind)
    offset = builder.mul(row, I64(kind.columns))
    if column is not None:
        check_index(context, builder, column, I64(kind.columns), kind)
        offset = builder.add(offset, column)
    return builder.gep(builder.extract_value(flat, 0), [offset], inbounds=True)


def _pointer(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    indices: Any = zip(kinds[1:2], values[1:2], strict=True)
    if hasattr(kinds[1], "types"):  # a row and a column
        indices = zip(kinds[1].types, cgutils.unpack_tuple(builder, values[1], 2), strict=True)
    place = (context.cast(builder, at, of, types.int64) for of, at in indices)
    return element_pointer(context, builder, kinds[0], values[0], *place)


@type_callable(operator.getitem)
def _type_getitem(_context: Any) -> Any:
    return lambda flat, _index: flat.loaded if isinstance(flat, FlatType) else None


@type_callable(operator.setitem)
def _type_setitem(_context: Any) -> Any:
    return lambda flat, _index, _value: types.none if isinstance(flat, FlatType) else None


@lower_builtin(operator.getitem, FlatType, types.Any)
def _getitem(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind = call.args[0]
    value = builder.load(_pointer(context, builder, call.args, values))
    return context.cast(builder, mark(builder, value, kind.name), kind.dtype, kind.loaded)


@lower_builtin(operator.setitem, FlatType, types.Any, types.Any)
def _setitem(context: Any, builder: Any, call: Any, values: Any) -> Any:
    value = context.cast(builder, values[2], call.args[2], call.args[0].dtype)
    pointer = _pointer(context, builder, call.args, values)
    mark(builder, builder.store(value, pointer), call.args[0].name)
    return context.get_dummy_value()


@type_callable(len)
def _type_len(_context: Any) -> Any:
    return lambda flat: types.intp if isinstance(flat, FlatType) else None


@lower_builtin(len, FlatType)
def _len(_context: Any, builder: Any, _call: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


@intrinsic
def columns(_typing: Any, flat: Any) -> Any:
    return types.int64(flat), lambda *_: I64(flat.columns)


def emit_prefetch(builder: Any, pointer: Any) -> None:
    byte = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [byte.type, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [byte, I32(0), I32(2), I32(1)])


@intrinsic
def prefetch_row(_typing: Any, flat: Any, _row: Any) -> Any:
    def emit(_context: Any, builder: Any, _call: Any, values: Any) -> None:
        offset = builder.mul(values[1], I64(flat.columns))
        emit_prefetch(builder, builder.gep(builder.extract_value(values[0], 0), [offset]))

    return types.void(flat, types.int64), emit


@intrinsic
def lowest_bit(_typing: Any, _bits: Any) -> Any:
    """Its place, or 64 if there is none."""
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


@intrinsic
def bit_count(_typing: Any, _bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.ctpop(values[0])


@intrinsic
def add_atomically(_typing: Any, flat: Any, _at: Any, _value: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> None:
        pointer = element_pointer(context, builder, flat, *values[:2])
        builder.atomic_rmw("add", pointer, values[2], "monotonic")

    return types.void(flat, types.int64, types.int64), emit


_BYTES = ir.VectorType(ir.IntType(8), WIDE)


def _pointer_to(context: Any, builder: Any, place: Any, kind: Any, size: int) -> Any:
    flat, at = place
    if context.enable_boundscheck:
        last = builder.sub(builder.extract_value(flat, 1), at.type(size))
        with builder.if_then(builder.icmp_unsigned(">", at, last), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("outside the bytes",))
    return builder.bitcast(builder.gep(builder.extract_value(flat, 0), [at]), kind.as_pointer())


@intrinsic
def load_eight(_typing: Any, flat: Any, _at: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> Any:
        return builder.load(_pointer_to(context, builder, values[:2], I64, 8), align=1)

    return types.uint64(flat, types.int64), emit


@intrinsic
def copy_wide(_typing: Any, source: Any, _start: Any, target: Any, _at: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> None:
        some = builder.load(_pointer_to(context, builder, values[:2], _BYTES, WIDE), align=1)
        builder.store(some, _pointer_to(context, builder, values[2:], _BYTES, WIDE), align=1)

    return types.void(source, types.int64, target, types.int64), emit


def _comparing(sign: str) -> Any:
    """Gives f(flat, at, value), whose bit n compares flat[at + n], as signed, with `value`."""

    def compare(_typing: Any, flat: Any, _at: Any, _value: Any) -> Any:
        def emit(context: Any, builder: Any, _call: Any, values: Any) -> Any:
            kind = ir.VectorType(values[2].type, WIDE)
            some = builder.load(_pointer_to(context, builder, values[:2], kind, WIDE), align=1)
            one = builder.insert_element(kind(None), values[2], I64(0))
            wanted = builder.shuffle_vector(one, one, ir.VectorType(I32, WIDE)(None))
            return builder.bitcast(builder.icmp_signed(sign, some, wanted), I64)

        return types.int64(flat, types.int64, flat.dtype), emit

    return intrinsic(compare)


matching, less_than = _comparing("=="), _comparing("<")
