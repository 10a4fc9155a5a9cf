"""Explicit SIMD for Numba: a padded float32 vector, and aligned tables of them.

The vectors are LLVM's generic ones, so the same source compiles for AVX-512, AVX2 and NEON.
A table's shape is part of its type, which specialises each kernel on the dimension.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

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
    typeof_impl,
    unbox,
)
from numpy import float32

from fastajl.kernels.jit import inline
from fastajl.kernels.simd.flat import (
    I32,
    I64,
    FlatModel,
    check_index,
    element_pointer,
    emit_prefetch,
    intrinsic,
    unbox_flat,
)
from fastajl.kernels.simd.instructions import (
    F32,
    LANES,
    LINE,
    PIECE,
    folded,
    halves,
    lane_pointer,
    pieces,
    piecewise,
    read_vector,
    shuffle,
    splat,
    totals,
    unchecked_pointer,
    vector_of,
    write_vector,
)


def padded(dim: int) -> int:
    return -(-dim // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """An array that starts a cache line and shares none with another array."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 2 * LINE, np.uint8)
    start = -raw.ctypes.data % LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class Table:
    """`length` entries, each of `parts` vectors. The padding lanes are zero and stay zero."""

    def __init__(self, length: int, parts: int, dim: int) -> None:
        self.dim = dim
        self.array = aligned_zeros((length, parts, padded(dim)))

    @property
    def unpadded(self) -> np.ndarray:
        return self.array[:, :, : self.dim]


class TableType(types.Type):
    def __init__(self, parts: int, dim: int) -> None:
        self.parts, self.dim, self.lanes = parts, dim, padded(dim)
        self.dtype, self.columns = types.float32, parts * self.lanes  # stored like a flat array
        super().__init__(f"Table{parts}x{dim}")


class VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector{lanes}")


register_model(TableType)(FlatModel)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, vector_of(kind.lanes))


@typeof_impl.register(Table)
def _typeof_table(table: Table, _context: Any) -> TableType:
    return TableType(table.array.shape[1], table.dim)


@unbox(TableType)
def _unbox_table(kind: TableType, table: Any, c: Any) -> NativeValue:
    array = c.pyapi.object_getattr_string(table, "array")
    native = unbox_flat(kind, array, c)
    c.pyapi.decref(array)
    return native


@intrinsic
def dimension(_typing: Any, table: Any) -> Any:
    """The unpadded dimension, as a compile-time constant."""
    return types.int64(table), lambda *_: I64(table.dim)


@intrinsic
def zeros(_typing: Any, table: Any) -> Any:
    return VectorType(table.lanes)(table), lambda *_: vector_of(table.lanes)(None)


@intrinsic
def spread(_typing: Any, table: Any, _number: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return splat(builder, arguments[1], table.lanes)

    return VectorType(table.lanes)(table, types.float32), emit


@intrinsic
def load(_typing: Any, table: Any, _entry: Any, _part: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer = lane_pointer(context, builder, table, *arguments)
        return read_vector(builder, pointer, table.lanes)

    return VectorType(table.lanes)(table, types.int64, types.int64), emit


@intrinsic
def store(_typing: Any, table: Any, _entry: Any, _part: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer = lane_pointer(context, builder, table, *arguments[:3])
        write_vector(builder, arguments[3], pointer)

    return types.void(table, types.int64, types.int64, vector), emit


@intrinsic
def add_to(_typing: Any, table: Any, _entry: Any, _part: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer = lane_pointer(context, builder, table, *arguments[:3])
        before = read_vector(builder, pointer, table.lanes)
        write_vector(builder, piecewise(builder, "fadd", before, arguments[3]), pointer)

    return types.void(table, types.int64, types.int64, vector), emit


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        value = folded(builder, arguments[0])
        while value.type.count > 1:
            value = builder.fadd(*halves(builder, value))
        return builder.extract_element(value, I32(0))

    return types.float32(vector), emit


@intrinsic
def store_totals(_typing: Any, flat: Any, _at: Any, vectors: Any) -> Any:
    """flat[at + k] = total(vectors[k]), for up to eight at once. Zeros fill the rest of eight."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, at, some = arguments
        sums = totals(builder, [folded(builder, one) for one in pieces(builder, some)])
        eight = shuffle(builder, sums, sums, range(8))
        check_index(
            context, builder, builder.add(at, I64(7)), builder.extract_value(array, 1), flat
        )
        pointer = element_pointer(context, builder, flat, array, at)
        builder.store(eight, builder.bitcast(pointer, eight.type.as_pointer()), align=4)

    return types.void(flat, types.int64, vectors), emit


@intrinsic
def over_root(_typing: Any, vector: Any, _divisor: Any) -> Any:
    """vector / √divisor, for a positive divisor; LLVM may refine a hardware estimate."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind, fast = ir.FunctionType(PIECE, [PIECE]), ("fast",)
        sqrt = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
        roots = [builder.call(sqrt, [one], fastmath=fast) for one in pieces(builder, arguments[1])]
        return piecewise(builder, "fdiv", arguments[0], cgutils.pack_array(builder, roots), fast)

    return vector(vector, vector), emit


@intrinsic
def prefetch(_typing: Any, table: Any, _entry: Any, _part: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer = unchecked_pointer(builder, table, *arguments)
        for at in range(0, table.lanes, LINE // 4):
            emit_prefetch(builder, builder.gep(pointer, [I64(at)]))

    return types.void(table, types.int64, types.int64), emit


@intrinsic
def power_of_two(_typing: Any, _exponent: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.shl(builder.add(arguments[0], I32(127)), I32(23)), F32)

    return types.float32(types.int32), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Give vectors an operator; a number on the left is spread over the lanes."""

    @type_callable(operation)
    def _type(_context: Any) -> Any:
        return lambda _left, right: right if isinstance(right, VectorType) else None

    @lower_builtin(operation, VectorType, VectorType)
    @lower_builtin(operation, types.Float, VectorType)
    def _lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if isinstance(signature.args[0], types.Float):
            number = context.cast(builder, left, signature.args[0], types.float32)
            left = splat(builder, number, signature.args[1].lanes)
        return piecewise(builder, instruction, left, right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


# Beyond this σ is 0 or 1 in float32, and smaller gradients would soon be slow denormals.
SATURATED = 20.0


@inline
def sigmoid(x: float32) -> float32:
    """σ(x) to float32 precision, with no library call, so that a loop over it vectorises."""
    x = x if x > float32(-SATURATED) else float32(-SATURATED)
    x = x if x < float32(SATURATED) else float32(SATURATED)
    whole = np.floor(float32(0.5) - x * float32(1 / math.log(2)))
    rest = -x - whole * float32(math.log(2))
    series = float32(1 / 120) + rest * float32(1 / 720)
    series = float32(1 / 6) + rest * (float32(1 / 24) + rest * series)
    series = float32(1) + rest * (float32(1) + rest * (float32(0.5) + rest * series))
    return float32(1) / (float32(1) + series * power_of_two(np.int32(whole)))
