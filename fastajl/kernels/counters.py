"""Counting: a hash table for keys of four integers, and plain counts of small numbers.

A row of the table is a key and then its count; a count of 0 marks a free row.
"""

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.simd.flat import prefetch_row

COUNT = 4
KIND_BITS = 5  # a phrase's kind shares an integer with its particle
SHARDS = 16  # tables, so that several threads can count at once
AHEAD = 16  # keys whose rows are on their way from memory


@inline
def _hash(keys: np.ndarray, at: int) -> int:
    mixed = keys[at, 0] * 0x2545F491 + keys[at, 1] * 0x3C6EF373
    mixed += keys[at, 2] * 0x1B873593 + keys[at, 3] * 0x27D4EB2F
    return ((mixed ^ mixed >> 29) & 0xFFFFFFFF) * 0x61C88647 >> 16


@inline
def _home(keys: np.ndarray, at: int, size: int) -> int:
    return (_hash(keys, at) // SHARDS & 0x7FFFFFFF) * size >> 31


@stage
def _row(table: np.ndarray, keys: np.ndarray, at: int) -> int:
    row = _home(keys, at, len(table))
    while (table[row, COUNT] != 0) & (
        (table[row, 0] ^ keys[at, 0])
        | (table[row, 1] ^ keys[at, 1])
        | (table[row, 2] ^ keys[at, 2])
        | (table[row, 3] ^ keys[at, 3])
        != 0
    ):
        row = row + 1 if row + 1 < len(table) else 0
    return row


@inline
def _pack(keys: np.ndarray, at: int, rows: np.ndarray, row: int) -> None:
    rows[row, 0], rows[row, 1] = keys[at, 1], keys[at, 2] << KIND_BITS | keys[at, 0]
    rows[row, 2], rows[row, 3], rows[row, COUNT] = keys[at, 3], keys[at, 4], 1


@Kernel
def shard_keys(keys: np.ndarray, rows: np.ndarray, places: np.ndarray, ends: np.ndarray) -> None:
    """Pack keys of a kind and four words into `rows`, sorted by shard. Each goes to its `places`.

    `ends` comes as zeros. Shard n is then rows[ends[n]:ends[n + 1]].
    """
    for at in range(len(keys)):
        _pack(keys, at, rows, at)
        places[at] = _hash(rows, at) % SHARDS
        ends[places[at]] += 1
    for shard in range(SHARDS):
        ends[shard + 1] += ends[shard]
    for at in range(len(keys)):
        ends[places[at]] -= 1
        places[at] = ends[places[at]]
        _pack(keys, at, rows, places[at])


@Kernel
def tally_keys(table: np.ndarray, keys: np.ndarray, adding: bool) -> int:
    """Add the counts of `keys` to the table, or read them from it. Returns how many are new."""
    new = 0
    for at in range(len(keys)):
        ahead = _home(keys, min(at + AHEAD, len(keys) - 1), len(table))
        prefetch_row(table, ahead)
        prefetch_row(table, ahead + 3)
        if not adding:
            keys[at, COUNT] = table[_row(table, keys, at), COUNT]
        elif keys[at, COUNT]:
            row = _row(table, keys, at)
            new += table[row, COUNT] == 0
            for column in range(COUNT):
                table[row, column] = keys[at, column]
            table[row, COUNT] = min(table[row, COUNT] + keys[at, COUNT], 0x7FFFFFFF)
    return new


@Kernel
def tally_values(counts: np.ndarray, values: np.ndarray) -> None:
    for at in range(len(values)):
        counts[values[at]] += 1
