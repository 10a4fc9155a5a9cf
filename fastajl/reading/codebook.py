"""Cells of text as spans of bytes, and numbers for them, with no Python step for each cell."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

SHORT = 16  # bytes; a longer cell takes the slow way
_MASKS = np.tril(np.full((SHORT + 2, SHORT), 255, np.uint8), -1).view(np.uint64)
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9], np.uint64)
_SLOT_BITS = 21


class Cells(NamedTuple):
    starts: np.ndarray  # with an empty cell at the end, to stand in for any that a row lacks
    ends: np.ndarray
    firsts: np.ndarray  # each row's first cell
    sizes: np.ndarray  # cells in each row


def cut(data: bytes, separator: bytes, row_end: bytes = b"\n") -> Cells:
    """Spaces and tabs, as the separator b" ", may come in runs."""
    text = np.frombuffer(data, np.uint8)
    marks = (text == separator[0]) | (text == row_end[0])
    if separator == b" " and b"\t" in data:
        marks |= text == 9
    ends = np.flatnonzero(marks)
    starts, limits = np.append(0, ends[:-1] + 1), np.flatnonzero(text.take(ends) == row_end[0]) + 1
    if separator == b" " and not (filled := ends > starts).all():
        starts, ends = starts[filled], ends[filled]
        limits = np.cumsum(filled, dtype=np.intp)[limits - 1]
    firsts = np.append(0, limits[:-1])
    return Cells(np.append(starts, 0), np.append(ends, 0), firsts, limits - firsts)


class Codebook:
    """Converts cells to numbers, calling `convert` once for each distinct cell.

    A dictionary holds the answers. Before it stands a hash table of short cells, which NumPy can
    search; a cell counts as found there only if all its bytes match.
    """

    def __init__(self, convert: Callable[[list[str]], np.ndarray]) -> None:
        self.convert, self.known = convert, dict[bytes, int]()
        self.slots = np.zeros(1 << _SLOT_BITS, np.int32)  # a row of `keys`, or 0
        self.keys = np.full((1, 2), 2**64 - 1, np.uint64)  # row 0 is not UTF-8, so never matches
        self.values = np.zeros(1, np.int32)

    def __call__(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        lengths = np.minimum(ends - starts, SHORT + 1)
        windows = np.ndarray(len(data) + 1, f"V{SHORT}", data + bytes(SHORT), strides=1)
        keys = windows[starts].view(np.uint64).reshape(-1, 2)
        keys &= _MASKS.take(lengths, axis=0)
        hashes = (keys[:, 0] * _MIXERS[0] + keys[:, 1]) * _MIXERS[1]
        slots = (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        values, missed = self._find(slots, keys, lengths)
        free = missed[(self.slots[slots[missed]] == 0) & (lengths[missed] <= SHORT)]
        if len(free):
            self.slots[slots[free]] = free  # one cell of each slot stays
            new = free[self.slots[slots[free]] == free]
            self.slots[slots[new]] = len(self.values) + np.arange(len(new))
            self.keys = np.concatenate([self.keys, keys[new]])
            self.values = np.append(self.values, self._ask(data, starts[new], ends[new]))
            values[missed], still = self._find(slots[missed], keys[missed], lengths[missed])
            missed = missed[still]
        values[missed] = self._ask(data, starts[missed], ends[missed])
        return values

    def _find(
        self, slots: np.ndarray, keys: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = self.slots.take(slots).astype(np.intp)
        differs = (self.keys.take(rows, axis=0) != keys).view(np.uint16)[:, 0]
        return self.values.take(rows), np.flatnonzero(differs | (lengths > SHORT))

    def _ask(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        cells = [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        if fresh := [cell for cell in dict.fromkeys(cells) if cell not in self.known]:
            numbers = self.convert([cell.decode() for cell in fresh])
            self.known.update(zip(fresh, numbers.tolist(), strict=True))
        return np.fromiter(map(self.known.__getitem__, cells), np.int32, len(cells))
