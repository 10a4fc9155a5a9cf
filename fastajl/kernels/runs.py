"""Finds every run of symbols that a text repeats, each from its rarest symbol: its anchor.

An anchor's uses are sorted into groups by the symbols to their right, and then to their left.
Anchors are independent, so threads share them, and memory is that of one anchor's uses.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.simd.flat import prefetch_row

SKIPPED, BREAK = -1, -2  # in place of a symbol: no part of a run, and the end of any
# A token's shape is these two bits, and above them how far off its head is, plus ROOT_DISTANCE.
SPACED, LAST, ROOT_DISTANCE = 1, 2, 32
# A symbol's flags. No run starts or ends in a WEAK one, and a LOOSE last one need not be attached.
NO_FIRST, NO_LAST, WEAK, LOOSE, UNATTACHED = 1, 2, 4, 8, 16
LONGEST, SAMPLES = 8, 8  # symbols of a run, and uses that stand for it
MIDDLE = LONGEST + 1  # the anchor's column in a window
APART = 1000  # tokens, from which two uses are two occasions
RUNS_ON = 0.8  # the share of its uses with one neighbour, from which a run is part of another
# The columns of a run: its uses and occasions, and the uses without its first or last symbol, or
# 0 if that is the anchor. Then its symbols, and some uses' first and last tokens.
COUNT, OCCASIONS, WITHOUT_FIRST, WITHOUT_LAST, SYMBOLS = range(5)
FIRSTS, LASTS = SYMBOLS + LONGEST, SYMBOLS + LONGEST + SAMPLES
COLUMNS = LASTS + SAMPLES


class Text(NamedTuple):
    words: np.ndarray
    shapes: np.ndarray
    symbols: np.ndarray  # for each word; the commoner, the lower
    flags: np.ndarray  # for each symbol


class Scratch(NamedTuple):
    """But for `tally`, each has a row for each use of an anchor."""

    windows: np.ndarray  # the symbols around it
    offsets: np.ndarray  # and how far off their tokens are
    heads: np.ndarray  # and those tokens' heads
    sizes: np.ndarray  # by the reach to the left: the uses of the run that ended one symbol sooner
    groups: np.ndarray  # uses in four arrangements, and each group's end beside its first use
    tally: np.ndarray  # for each symbol; all zeros between uses

    @classmethod
    def sized(cls, uses: int, symbols: int) -> "Scratch":
        return cls(
            np.empty((uses, 2 * MIDDLE + 1), np.int32),
            np.empty((uses, 2 * MIDDLE + 1), np.int8),
            np.empty((uses, 2 * MIDDLE + 1), np.int8),
            np.empty((uses, LONGEST), np.int32),
            np.empty((8 * uses,), np.int32),
            np.zeros(symbols, np.int32),
        )


@Kernel
def list_anchors(
    text: Text, start: int, stop: int, shares: np.ndarray, cursors: np.ndarray, places: np.ndarray
) -> None:
    """Draw each symbol's share, of 65,536, of its tokens. With no `places`, only count them.

    A first entry of `places` takes all others, which spares a branch.
    """
    for token in range(start, stop):
        prefetch_row(text.symbols, text.words[min(token + 32, stop - 1)])
        symbol = text.symbols[text.words[token]]
        own = max(symbol, 0)
        is_drawn = (symbol >= 0) & ((token * 0x9E3779B1 >> 16) & 0xFFFF < shares[own])
        if len(places):
            places[(cursors[own] + 1) * is_drawn] = token
        cursors[own] += is_drawn


@inline
def _fill_window(text: Text, token: int, anchor: int, own: Scratch, use: int) -> None:
    for column in range(2 * MIDDLE + 1):
        own.windows[use, column] = BREAK
    own.windows[use, MIDDLE], own.offsets[use, MIDDLE] = anchor, 0
    own.heads[use, MIDDLE] = (text.shapes[token] >> 2) - ROOT_DISTANCE
    for step in (-1, 1):
        at, column = token, MIDDLE
        while 0 < column < 2 * MIDDLE and abs(at - token) < 3 * LONGEST:
            if at + step < 0 or text.shapes[min(at, at + step)] & LAST:
                break
            at += step
            symbol = text.symbols[text.words[at]]
            if symbol != SKIPPED:
                column += step
                own.windows[use, column], own.offsets[use, column] = symbol, at - token
                own.heads[use, column] = at - token + (text.shapes[at] >> 2) - ROOT_DISTANCE
                if symbol == BREAK or symbol > anchor:
                    break


@stage
def _refine(own: Scratch, source: int, size: int, target: int, column: int, least: int) -> int:
    """Split one arrangement's groups by a column, into another. Returns the uses that are left."""
    groups, tally, room = own.groups, own.tally, len(own.windows)
    # A run with its anchor twice is found from the first.
    rarest, start, end = own.windows[0, MIDDLE] - (column < MIDDLE), source, target
    while start < source + size:
        stop = groups[room + start]
        for at in range(start, stop):
            symbol = own.windows[groups[at], column]
            if 0 <= symbol <= rarest:
                tally[symbol] += 1
        for at in range(start, stop):
            symbol = own.windows[groups[at], column]
            if 0 <= symbol <= rarest:
                if tally[symbol] >= least:  # from now on it is a cursor, and negative
                    groups[room + end] = end + tally[symbol]
                    tally[symbol], end = -1 - end, end + tally[symbol]
                if tally[symbol] < 0:
                    groups[-1 - tally[symbol]] = groups[at]
                    tally[symbol] -= 1
        for at in range(start, stop):
            symbol = own.windows[groups[at], column]
            tally[symbol * (symbol > 0)] = 0
        start = stop
    return end - target


@stage
def _runs_on(flags: np.ndarray, own: Scratch, start: int, stop: int, edge: int, step: int) -> bool:
    """Whether nearly all uses have the same next symbol that is not weak. A majority vote."""
    leader = votes = 0
    for counting in (False, True):
        votes = 0
        for at in range(start, stop):
            symbol = own.windows[own.groups[at], edge + step]
            if symbol >= 0 and flags[symbol] & WEAK:
                symbol = own.windows[own.groups[at], edge + 2 * step]
            if counting:
                votes += symbol == leader
            else:
                leader = leader if votes else symbol
                votes += 1 if symbol == leader else -1
    return leader >= 0 and votes >= RUNS_ON * (stop - start)


@inline
def _is_connected(flags: np.ndarray, own: Scratch, use: int, left: int, right: int) -> bool:
    """Whether the tokens of these columns are one piece of their tree."""
    tops, first, last = 0, own.offsets[use, left], own.offsets[use, right]
    for column in range(left, right + 1):
        counts = flags[own.windows[use, column]] & (UNATTACHED | LOOSE * (column == right)) == 0
        tops += counts & ((own.heads[use, column] < first) | (own.heads[use, column] > last))
    return tops == 1


@stage
def _describe(
    text: Text,
    places: np.ndarray,
    own: Scratch,
    group: tuple[int, int],
    span: tuple[int, int],
    runs: np.ndarray,
    row: int,
) -> bool:
    """Fill a row for a group, if it is a whole phrase. `span` is its first and last column."""
    (start, stop), (left, right), use = group, span, own.groups[group[0]]
    flags, windows, connected = text.flags, own.windows, 0
    if flags[windows[use, left]] & NO_FIRST or flags[windows[use, right]] & NO_LAST:
        return False
    for sample in range(SAMPLES):
        one = own.groups[start + (stop - start) * sample // SAMPLES]
        first, last = places[one] + own.offsets[one, left], places[one] + own.offsets[one, right]
        runs[row, FIRSTS + sample], runs[row, LASTS + sample] = first, last
        connected += _is_connected(flags, own, one, left, right)
    if 2 * connected < SAMPLES or _runs_on(flags, own, start, stop, left, -1):
        return False
    runs[row, COUNT], runs[row, OCCASIONS] = stop - start, 1
    for at in range(start + 1, stop):
        runs[row, OCCASIONS] += places[own.groups[at]] - places[own.groups[at - 1]] > APART
    for at in range(LONGEST):
        runs[row, SYMBOLS + at] = windows[use, left + at] if left + at <= right else -1
    runs[row, WITHOUT_FIRST] = own.sizes[use, MIDDLE - left - 1] if left < MIDDLE else 0
    runs[row, WITHOUT_LAST] = own.sizes[use, MIDDLE - left] if right > MIDDLE else 0
    return not _runs_on(flags, own, start, stop, right, 1)


@Kernel
def find_runs(
    text: Text, places: np.ndarray, least: int, own: Scratch, runs: np.ndarray, row: int
) -> int:
    """Add the runs that `least` of one anchor's `places` have, from `row` on. Returns the end."""
    room, size = len(own.windows), len(places)
    for use in range(size):
        far, near = places[min(use + 16, size - 1)], places[min(use + 6, size - 1)]
        prefetch_row(text.words, far - 2)
        prefetch_row(text.words, far + 2)
        prefetch_row(text.shapes, far)
        for step in (-2, -1, 1, 2):
            prefetch_row(text.symbols, text.words[min(max(near + step, 0), len(text.words) - 1)])
        _fill_window(text, places[use], text.symbols[text.words[places[0]]], own, use)
        own.groups[use] = use
    own.groups[room] = size
    for right in range(LONGEST):
        source, left_size = right % 2 * 2 * room, size
        for left in range(LONGEST - right):
            start, span = source, (MIDDLE - left, MIDDLE + right)
            while start < source + left_size:
                stop = own.groups[room + start]
                if left + right and row < len(runs):
                    row += _describe(text, places, own, (start, stop), span, runs, row)
                for at in range(start, stop):
                    own.sizes[own.groups[at], left] = stop - start
                start = stop
            target = (4 + left % 2 * 2) * room
            left_size = _refine(own, source, left_size, target, MIDDLE - left - 1, least)
            source = target
        source, target = right % 2 * 2 * room, (right + 1) % 2 * 2 * room
        size = _refine(own, source, size, target, MIDDLE + right + 1, least)
    return row
