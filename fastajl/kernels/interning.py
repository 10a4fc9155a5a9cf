"""Numbers for byte strings, so that Python sees each word type once and no token.

A string is known by 96 bits of hash. Among a billion strings, the chance that any two share them
is under one in a hundred billion.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy import int64, uint64

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.simd.flat import I64, intrinsic, prefetch_row


class Strings(NamedTuple):
    """Strings end to end, each followed by a newline."""

    text: np.ndarray
    ends: np.ndarray  # from a first entry of 0
    hashes: np.ndarray  # two for each string


@inline
def append(data: np.ndarray, start: int, stop: int, text: np.ndarray, at: int) -> int:
    """Copy data[start:stop] and a tab to text[at:], and return where they end."""
    store_eight(text, at, load_eight(data, start))
    for offset in range(8, stop - start, 8):
        store_eight(text, at + offset, load_eight(data, start + offset))
    text[at + stop - start] = 9
    return at + stop - start + 1


@inline
def finish(strings: Strings, number: int, end: int) -> None:
    """End string `number`, whose last tab stands before `end`."""
    strings.text[end - 1], strings.ends[number + 1] = 10, end


@stage
def add_hashes(strings: Strings, count: int) -> None:
    """Reading a string just after it was written would stall, so this is a pass of its own."""
    for number in range(count):
        one, other = uint64(0x243F6A8885A308D3), uint64(0x13198A2E03707344)
        end = strings.ends[number + 1]
        for at in range(strings.ends[number], end, 8):
            word = load_eight(strings.text, at) << uint64(8 * max(at + 8 - end, 0))
            one = (one ^ word) * uint64(0x9E3779B97F4A7C15)
            turned = word << uint64(29) | word >> uint64(35)
            other = (other + turned) * uint64(0xBF58476D1CE4E5B9)
            one, other = one ^ one >> uint64(32), other ^ other >> uint64(27)
        strings.hashes[number, 0] = int64(one * uint64(0x94D049BB133111EB))
        strings.hashes[number, 1] = int64(other >> uint64(32) << uint64(32))


@Kernel
def intern(
    table: np.ndarray, known: int, strings: Strings, numbers: np.ndarray, fresh: np.ndarray
) -> int:
    """Number the strings. New ones count on from `known`, and are copied to `fresh`.

    A row of `table` is a hash, with the number plus one in its last 32 bits. Returns how many
    bytes were copied.
    """
    mask, hashes, size = len(table) - 1, strings.hashes, 0
    for k in range(len(numbers)):
        prefetch_row(table, hashes[min(k + 16, len(numbers) - 1), 0] >> 32 & mask)
        row = hashes[k, 0] >> 32 & mask
        while table[row, 1] and (
            table[row, 0] != hashes[k, 0] or (table[row, 1] ^ hashes[k, 1]) >> 32
        ):
            row = row + 1 & mask
        if not table[row, 1]:
            known += 1
            table[row, 0], table[row, 1] = hashes[k, 0], hashes[k, 1] | known
            for at in range(strings.ends[k], strings.ends[k + 1]):
                fresh[size] = strings.text[at]
                size += 1
        numbers[k] = (table[row, 1] & 0xFFFFFFFF) - 1
    return size


@Kernel
def rehash(old: np.ndarray, new: np.ndarray) -> None:
    mask = len(new) - 1
    for k in range(len(old)):
        if old[k, 1]:
            row = old[k, 0] >> 32 & mask
            while new[row, 1]:
                row = row + 1 & mask
            new[row, 0], new[row, 1] = old[k, 0], old[k, 1]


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
