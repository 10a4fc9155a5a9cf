"""Numbers for byte strings, so that Python sees each word type once and no token.

A string is known by 96 bits of hash. Among a billion strings, the chance that any two share them
is under one in a hundred billion.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.reading.bytewise import load_eight, store_eight
from fastajl.kernels.simd.flat import prefetch_row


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
