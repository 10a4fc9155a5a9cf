"""Many bytes of a text in one instruction."""

from typing import Any

from llvmlite import ir
from numba import types

from fastajl.kernels.simd.flat import I64, intrinsic

WIDE = 64  # bytes that `matching` looks at, and so the padding that a text needs after its end
_BYTES = ir.VectorType(ir.IntType(8), WIDE)


def _pointer(context: Any, builder: Any, flat: Any, at: Any, kind: Any, size: int) -> Any:
    if context.enable_boundscheck:
        last = builder.sub(builder.extract_value(flat, 1), at.type(size))
        with builder.if_then(builder.icmp_unsigned(">", at, last), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("outside the bytes",))
    return builder.bitcast(builder.gep(builder.extract_value(flat, 0), [at]), kind.as_pointer())


@intrinsic
def load_eight(_typing: Any, flat: Any, _at: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, values[0], values[1], I64, 8), align=1)

    return types.uint64(flat, types.int64), emit


@intrinsic
def store_eight(_typing: Any, flat: Any, _at: Any, _value: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, values[0], values[1], I64, 8), align=1)

    return types.void(flat, types.int64, types.uint64), emit


@intrinsic
def matching(_typing: Any, flat: Any, _at: Any, _byte: Any) -> Any:
    """Bit n is set if flat[at + n] is this byte."""

    def emit(context: Any, builder: Any, _call: Any, values: Any) -> Any:
        some = builder.load(_pointer(context, builder, values[0], values[1], _BYTES, WIDE), align=1)
        one = builder.insert_element(_BYTES(None), values[2], I64(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), WIDE)(None))
        return builder.bitcast(builder.icmp_unsigned("==", some, wanted), I64)

    return types.int64(flat, types.int64, types.uint8), emit


@intrinsic
def lowest_bit(_typing: Any, _bits: Any) -> Any:
    """Its place, or 64 if there is none."""
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


@intrinsic
def bit_count(_typing: Any, _bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.ctpop(values[0])
