"""Numbers for byte strings, so that Python sees each word type once and no token.

A string is known by 96 bits of hash. Among a billion strings, the chance that any two share them
is under one in a hundred billion.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy import int64, uint64

from fastajl.kernels.jit import Kernel, inline
from fastajl.kernels.simd.flat import I64, intrinsic, prefetch_row


class Strings(NamedTuple):
    """Strings end to end, each followed by a newline."""

    text: np.ndarray
    ends: np.ndarray  # from a first entry of 0
    hashes: np.ndarray  # two for each string


@inline
def append(data: np.ndarray, start: int, stop: int, text: np.ndarray, at: int) -> int:
    """Copy data[start:stop] and a tab to text[at:], and return where they end."""
    copy_wide(data, start, text, at)
    for offset in range(WIDE, stop - start, WIDE):
        copy_wide(data, start + offset, text, at + offset)
    text[at + stop - start] = 9
    return at + stop - start + 1


@inline
def finish(strings: Strings, number: int, end: int) -> None:
    """End string `number`, whose last tab stands before `end`."""
    strings.text[end - 1], strings.ends[number + 1] = 10, end


@inline
def add_hashes(strings: Strings, count: int, usual: int) -> None:
    """At least `usual` bytes are hashed, zeros after the end, so that few strings cost a branch.

    Reading a string just after it was written would stall, so this is a pass of its own.
    """
    for number in range(count):
        one, other = uint64(0x243F6A8885A308D3), uint64(0x13198A2E03707344)
        start, end = strings.ends[number], strings.ends[number + 1]
        for at in range(0, usual, 8):
            one, other = _mixed(one, other, strings.text, start + at, end)
        for at in range(start + usual, end, 8):
            one, other = _mixed(one, other, strings.text, at, end)
        strings.hashes[number, 0] = int64(one * uint64(0x94D049BB133111EB))
        strings.hashes[number, 1] = int64(other >> uint64(32) << uint64(32))


@inline
def _mixed(one: uint64, other: uint64, text: np.ndarray, at: int, end: int) -> tuple[Any, Any]:
    half = uint64(4 * min(max(at + 8 - end, 0), 8))  # one shift could not drop all 64 bits
    word = load_eight(text, at) << half << half
    one = (one ^ word) * uint64(0x9E3779B97F4A7C15)
    other = (other + (word << uint64(29) | word >> uint64(35))) * uint64(0xBF58476D1CE4E5B9)
    return one ^ one >> uint64(32), other ^ other >> uint64(27)


@inline
def _row_of(table: np.ndarray, hashes: np.ndarray, k: int, count: int) -> int:
    """Where string k is, or else a free row. A row is a hash, ending in a number plus one."""
    mask = len(table) - 1
    prefetch_row(table, hashes[min(k + 24, count - 1), 0] >> 32 & mask)
    row = hashes[k, 0] >> 32 & mask
    while table[row, 1] and table[row, 0] ^ hashes[k, 0] | (table[row, 1] ^ hashes[k, 1]) >> 32:
        row = row + 1 & mask
    return row


@Kernel
def look_up(
    table: np.ndarray, values: np.ndarray, strings: Strings, found: np.ndarray, missed: np.ndarray
) -> int:
    """Find each string's value, even while another thread is in `intern`.

    The strings that have none yet are moved to the front, with their places in `missed`. Returns
    how many they are.
    """
    text, ends, hashes, count = strings.text, strings.ends, strings.hashes, 0
    for k in range(len(found)):
        row = _row_of(table, hashes, k, len(found))
        entry = table[row, 1] ^ hashes[k, 1]  # the row may have been filled meanwhile
        if 0 < entry <= len(values) and table[row, 0] == hashes[k, 0]:
            found[k] = values[entry - 1]
            continue
        start, size = ends[k], ends[k + 1] - ends[k]
        for at in range(size):
            text[ends[count] + at] = text[start + at]
        hashes[count, 0], hashes[count, 1], missed[count] = hashes[k, 0], hashes[k, 1], k
        ends[count + 1] = ends[count] + size
        count += 1
    return count


@Kernel
def intern(
    table: np.ndarray, known: int, strings: Strings, numbers: np.ndarray, fresh: np.ndarray
) -> int:
    """Number the strings. New ones count on from `known`, and are copied to `fresh`.

    Returns how many bytes were copied.
    """
    hashes, size = strings.hashes, 0
    for k in range(len(numbers)):
        row = _row_of(table, hashes, k, len(numbers))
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


def _pointer(context: Any, builder: Any, place: Any, kind: Any, size: int) -> Any:
    flat, at = place
    if context.enable_boundscheck:
        last = builder.sub(builder.extract_value(flat, 1), at.type(size))
        with builder.if_then(builder.icmp_unsigned(">", at, last), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("outside the bytes",))
    return builder.bitcast(builder.gep(builder.extract_value(flat, 0), [at]), kind.as_pointer())


@intrinsic
def load_eight(_typing: Any, flat: Any, _at: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, values[:2], I64, 8), align=1)

    return types.uint64(flat, types.int64), emit


@intrinsic
def copy_wide(_typing: Any, source: Any, _start: Any, target: Any, _at: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> None:
        some = builder.load(_pointer(context, builder, values[:2], _BYTES, WIDE), align=1)
        builder.store(some, _pointer(context, builder, values[2:], _BYTES, WIDE), align=1)

    return types.void(source, types.int64, target, types.int64), emit


def _comparing(sign: str) -> Any:
    """Gives f(flat, at, byte), whose bit n compares flat[at + n], as a signed byte, with `byte`."""

    def compare(_typing: Any, flat: Any, _at: Any, _byte: Any) -> Any:
        def emit(context: Any, builder: Any, _call: Any, values: Any) -> Any:
            some = builder.load(_pointer(context, builder, values[:2], _BYTES, WIDE), align=1)
            one = builder.insert_element(_BYTES(None), values[2], I64(0))
            wanted = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), WIDE)(None))
            return builder.bitcast(builder.icmp_signed(sign, some, wanted), I64)

        return types.int64(flat, types.int64, types.uint8), emit

    return intrinsic(compare)


matching, less_than = _comparing("=="), _comparing("<")
