"""A hash table that counts keys of four integers. A row is a key, then its count; 0 is free."""

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.simd.flat import prefetch_row

COUNT = 4
AHEAD = 16  # keys whose rows are on their way from memory


@inline
def _home(keys: np.ndarray, at: int, size: int) -> int:
    mixed = keys[at, 0] * 0x2545F491 + keys[at, 1] * 0x3C6EF373
    mixed += keys[at, 2] * 0x1B873593 + keys[at, 3] * 0x27D4EB2F
    mixed = ((mixed ^ mixed >> 29) & 0xFFFFFFFF) * 0x61C88647 >> 20 & 0x7FFFFFFF
    return mixed * size >> 31


@stage
def _row(table: np.ndarray, keys: np.ndarray, at: int) -> int:
    row = _home(keys, at, len(table))
    while table[row, COUNT] and (
        table[row, 0] != keys[at, 0]
        or table[row, 1] != keys[at, 1]
        or table[row, 2] != keys[at, 2]
        or table[row, 3] != keys[at, 3]
    ):
        row = row + 1 if row + 1 < len(table) else 0
    return row


@Kernel
def tally_keys(table: np.ndarray, keys: np.ndarray, adding: bool) -> int:
    """Add the counts of `keys` to the table, or read them from it. Returns how many are new."""
    new = 0
    for at in range(len(keys)):
        prefetch_row(table, _home(keys, min(at + AHEAD, len(keys) - 1), len(table)))
        if not adding:
            keys[at, COUNT] = table[_row(table, keys, at), COUNT]
        elif keys[at, COUNT]:
            row = _row(table, keys, at)
            new += table[row, COUNT] == 0
            for column in range(COUNT):
                table[row, column] = keys[at, column]
            table[row, COUNT] = min(table[row, COUNT] + keys[at, COUNT], 0x7FFFFFFF)
    return new
