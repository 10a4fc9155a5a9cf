"""Cells of text as spans of bytes, and numbers for them, with no Python step for each cell."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

SHORT = 16  # bytes; a longer cell takes the slow way
_MASKS = np.tril(np.full((SHORT + 1, SHORT), 255, np.uint8), -1).view(np.uint64)
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9], np.uint64)
_SLOT_BITS, _PROBES = 20, 3
_NEWLINE, _COMMA = b"\n,"


class Cells(NamedTuple):
    starts: np.ndarray  # with an empty cell at the end, so that a last, empty row has a first one
    ends: np.ndarray
    firsts: np.ndarray  # each row's first cell
    sizes: np.ndarray  # cells in each row

    def columns(self, rows: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The starts and the ends in rows of one size, as [column, row]."""
        if len(rows) == len(self.sizes):
            return self.starts[:-1].reshape(-1, size).T, self.ends[:-1].reshape(-1, size).T
        cells = self.firsts[rows] + np.arange(size)[:, None]
        return self.starts.take(cells), self.ends.take(cells)


def cut(data: bytes, separators: bytes) -> Cells:
    """Cuts lines at each of the separators. A space stands for any run of spaces and tabs."""
    text, spaced = np.frombuffer(data, np.uint8), b" " in separators
    marks = text == _NEWLINE
    for separator in separators + b"\t" * (spaced and b"\t" in data):
        marks |= text == separator
    edges = np.concatenate([[-1], np.flatnonzero(marks), [0]])
    starts, ends = edges[:-1] + 1, edges[1:]
    starts[-1] = 0
    limits = np.flatnonzero(text.take(ends[:-1]) == _NEWLINE) + 1
    if spaced and not (filled := ends > starts)[:-1].all():
        if _COMMA in separators:
            filled |= (text.take(ends) == _COMMA) | (text.take(starts - 1) == _COMMA)
        filled[-1] = True
        starts, ends = starts[filled], ends[filled]
        limits = np.cumsum(filled, dtype=np.intp)[limits - 1]
    firsts = np.append(0, limits[:-1])
    return Cells(starts, ends, firsts, limits - firsts)


class Codebook:
    """Converts cells to numbers, calling `convert` once for each distinct cell.

    The answers for short cells are in a hash table that NumPy can search, where a cell counts as
    found only if all its bytes match. A dictionary holds the long ones, and any that find no room.
    A dictionary alone takes five times the CPU time, by benchmarks/tables.py.
    """

    def __init__(self, convert: Callable[[list[str]], np.ndarray]) -> None:
        self.convert, self.others = convert, dict[bytes, int]()
        room = (1 << _SLOT_BITS) + _PROBES
        self.slots = np.zeros(room, np.int32)  # a row of `keys`, or 0
        self.keys, self.values = np.empty((room, 2), np.uint64), np.empty(room, np.int32)
        self.keys[0], self.size = 2**64 - 1, 1  # row 0 is not UTF-8, so never matches

    def __call__(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        lengths = ends - starts
        windows = np.ndarray(len(data) + 1, f"V{SHORT}", data + bytes(SHORT), strides=1)
        keys = windows[starts].view(np.uint64).reshape(-1, 2)
        keys &= _MASKS.take(lengths, axis=0, mode="clip")
        hashes = keys[:, 0] * _MIXERS[0]
        hashes += keys[:, 1]
        hashes *= _MIXERS[1]
        hashes >>= np.uint64(64 - _SLOT_BITS)
        slots = hashes.view(np.int64)
        values, missed = self._find(slots, keys)
        missed = missed[lengths[missed] <= SHORT]
        for probe in range(_PROBES):
            if len(missed):
                self._insert(tried := slots[missed] + probe, wanted := keys.take(missed, axis=0))
                values[missed], still = self._find(tried, wanted)
                missed = missed[still]
        if len(missed := np.append(missed, np.flatnonzero(lengths > SHORT))):
            spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
            values[missed] = self._look_up([data[start:end] for start, end in spans])
        return values

    def _find(self, slots: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = self.slots.take(slots).astype(np.intp)
        differs = (self.keys.take(rows, axis=0) != keys).view(np.uint16)[:, 0]
        return self.values.take(rows), np.flatnonzero(differs != 0)

    def _insert(self, slots: np.ndarray, keys: np.ndarray) -> None:
        if len(free := np.flatnonzero(self.slots[slots] == 0)):
            self.slots[slots[free]] = free  # one cell of each slot stays
            new = free[self.slots[slots[free]] == free]
            rows = np.arange(self.size, self.size + len(new))
            self.slots[slots[new]], self.keys[rows] = rows, keys[new]
            cells = self.keys[rows].view(f"S{SHORT}")[:, 0].tolist()
            self.values[rows] = self.convert(b"\n".join(cells).decode().split("\n"))
            self.size += len(new)

    def _look_up(self, cells: list[bytes]) -> list[int]:
        if fresh := [cell for cell in dict.fromkeys(cells) if cell not in self.others]:
            numbers = self.convert([cell.decode() for cell in fresh])
            self.others.update(zip(fresh, numbers.tolist(), strict=True))
        return [*map(self.others.__getitem__, cells)]
