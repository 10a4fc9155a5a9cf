"""Copying, hashing and numbering byte strings, so that Python need not see each of them.

A string is text[start:stop], less a last byte that only parts it from the next. It is known by 96
bits of hash. Among a billion strings, the chance that any two share them is under one in a hundred
billion. A row of a table is a hash, whose last 32 bits are the string's number plus one.
"""

import numpy as np
from numpy import uint64

from fastajl.kernels.plain import WIDE, PlainKernel, copy_wide, load_eight, prefetch_row

JOINED = -1  # in place of a byte after a string
_ONE, _OTHER = uint64(0x9E3779B97F4A7C15), uint64(0xBF58476D1CE4E5B9)
_TURN, _REST, _HALF = uint64(29), uint64(35), uint64(32)


@PlainKernel
def gather(
    text: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    endings: np.ndarray,
    out: np.ndarray,
    new_starts: np.ndarray,
    new_stops: np.ndarray,
) -> int:
    """Copy the strings end to end, each with its ending. Returns how many bytes that makes."""
    end = 0
    for k in range(len(starts)):
        prefetch_row(text, starts[min(k + 16, len(starts) - 1)])
        start, size = starts[k], stops[k] - starts[k] - 1
        copy_wide(text, start, out, end)
        for at in range(WIDE, size, WIDE):
            copy_wide(text, start + at, out, end + at)
        out[end + size] = endings[k] & 255
        new_starts[k], new_stops[k] = end, end + size + 1
        end += size + (endings[k] != JOINED)
    return end


@PlainKernel
def add_hashes(
    text: np.ndarray, starts: np.ndarray, stops: np.ndarray, usual: int, hashes: np.ndarray
) -> None:
    """Each is read from its end, and zeros there change nothing. So that few strings cost a branch,
    at least `usual` bytes are read, which is a multiple of 8."""
    for k in range(len(starts)):
        start, size = starts[k], stops[k] - starts[k] - 1
        one = other = uint64(0)
        for at in range(max(size + 7 & -8, usual) - 8, -8, -8):
            half = uint64(4 * min(max(at + 8 - size, 0), 8))  # one shift could not drop 64 bits
            word = load_eight(text, start + at) << half << half
            one, other = (one ^ word) * _ONE, (other + (word << _TURN | word >> _REST)) * _OTHER
            one, other = one ^ one >> _HALF, other ^ other >> _TURN
        hashes[k, 0], hashes[k, 1] = (one + uint64(size)) * _OTHER, other >> _HALF << _HALF


def _row_of(table: np.ndarray, hashes: np.ndarray, k: int) -> int:
    """Where string k is, or else a free row."""
    mask = len(table) - 1
    prefetch_row(table, hashes[min(k + 24, len(hashes) - 1), 0] >> 32 & mask)
    row = hashes[k, 0] >> 32 & mask
    while table[row, 1] and table[row, 0] ^ hashes[k, 0] | (table[row, 1] ^ hashes[k, 1]) >> 32:
        row = row + 1 & mask
    return row


@PlainKernel
def look_up(table: np.ndarray, known: int, hashes: np.ndarray, numbers: np.ndarray) -> None:
    """Each string's number if it is below `known`, or -1; even while `intern` is at work."""
    for k in range(len(hashes)):
        row = _row_of(table, hashes, k)
        entry = table[row, 1] ^ hashes[k, 1]  # the row may have been filled meanwhile
        is_there = (entry > 0) & (entry <= known) & (table[row, 0] == hashes[k, 0])
        numbers[k] = entry * is_there - 1


@PlainKernel
def intern(
    table: np.ndarray, known: int, hashes: np.ndarray, numbers: np.ndarray, firsts: np.ndarray
) -> int:
    """New strings count on from `known`. Returns how many they are, and notes where each is."""
    count = 0
    for k in range(len(hashes)):
        row = _row_of(table, hashes, k)
        if not table[row, 1]:
            firsts[count], count = k, count + 1
            table[row, 0], table[row, 1] = hashes[k, 0], hashes[k, 1] | known + count
        numbers[k] = (table[row, 1] & 0xFFFFFFFF) - 1
    return count


@PlainKernel
def rehash(old: np.ndarray, new: np.ndarray) -> None:
    mask = len(new) - 1
    for k in range(len(old)):
        if old[k, 1]:
            row = old[k, 0] >> 32 & mask
            while new[row, 1]:
                row = row + 1 & mask
            new[row, 0], new[row, 1] = old[k, 0], old[k, 1]
