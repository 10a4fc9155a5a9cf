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
from fastajl.kernels.simd.flat import intrinsic, prefetch_row

PADDING = 16  # bytes after a buffer's contents, which are read and written eight at a time


class Strings(NamedTuple):
    """Strings end to end, each followed by a newline."""

    text: np.ndarray
    ends: np.ndarray  # from a first entry of 0
    hashes: np.ndarray  # two for each string


def _eight_bytes(context: Any, builder: Any, flat: Any, at: Any) -> Any:
    if context.enable_boundscheck:
        last = builder.sub(builder.extract_value(flat, 1), at.type(8))
        with builder.if_then(builder.icmp_unsigned(">", at, last), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("outside the bytes",))
    pointer = builder.gep(builder.extract_value(flat, 0), [at])
    return builder.bitcast(pointer, ir.IntType(64).as_pointer())


@intrinsic
def _load(_typing: Any, flat: Any, _at: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> Any:
        return builder.load(_eight_bytes(context, builder, *values), align=1)

    return types.uint64(flat, types.int64), emit


@intrinsic
def _store(_typing: Any, flat: Any, _at: Any, _value: Any) -> Any:
    def emit(context: Any, builder: Any, _call: Any, values: Any) -> None:
        builder.store(values[2], _eight_bytes(context, builder, *values[:2]), align=1)

    return types.void(flat, types.int64, types.uint64), emit


@inline
def append(data: np.ndarray, start: int, stop: int, text: np.ndarray, at: int) -> int:
    """Copy data[start:stop] and a tab to text[at:], and return where they end."""
    _store(text, at, _load(data, start))
    for offset in range(8, stop - start, 8):
        _store(text, at + offset, _load(data, start + offset))
    text[at + stop - start] = 9
    return at + stop - start + 1


@stage
def finish(strings: Strings, number: int, end: int) -> None:
    """End string `number`, whose last tab stands before `end`, and hash it."""
    _store(strings.text, end - 1, uint64(10))
    one, other = uint64(0x243F6A8885A308D3), uint64(0x13198A2E03707344)
    for at in range(strings.ends[number], end, 8):
        word = _load(strings.text, at)
        one = (one ^ word) * uint64(0x9E3779B97F4A7C15)
        other = (other + (word << uint64(29) | word >> uint64(35))) * uint64(0xBF58476D1CE4E5B9)
        one, other = one ^ one >> uint64(32), other ^ other >> uint64(27)
    strings.ends[number + 1] = end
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
