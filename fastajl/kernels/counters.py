"""Counting: a hash table for keys of four integers, and tallies over a stream of uses.

A row of the table is a key and then its count; a count of 0 marks a free row. The tallies take
memory that does not grow with the number of uses.
"""

import numpy as np
from numpy import int64, uint64

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.simd.flat import columns, prefetch_row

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
def hash_keys(keys: np.ndarray, numbers: np.ndarray, hashes: np.ndarray) -> None:
    """63 bits for each key, by its words' `numbers`, or -1 if one has none or is beyond them."""
    for at in range(len(keys)):
        prefetch_row(numbers, keys[min(at + AHEAD, len(keys) - 1), 1])
        prefetch_row(numbers, keys[min(at + AHEAD, len(keys) - 1), 4])
        mixed, lacking = uint64(keys[at, 0] + 1), 0
        for slot in range(1, 5):
            word = keys[at, slot]
            number = (numbers[min(max(word, 0), len(numbers) - 1)] + 1) * (word >= 0)
            lacking |= (word >= 0) & (number == 0)
            mixed = (mixed ^ mixed >> uint64(32)) * uint64(0x9E3779B97F4A7C15) + uint64(number)
        mixed = (mixed ^ mixed >> uint64(32)) * uint64(0xBF58476D1CE4E5B9)
        hashes[at] = int64(mixed >> uint64(1)) | -lacking


@Kernel
def find_hashes(
    known: np.ndarray, starts: np.ndarray, shifts: np.ndarray, hashes: np.ndarray, found: np.ndarray
) -> None:
    """Where each first is among the `known`, which are sorted, and how many times.

    Those with the same top bits, from shifts[0] on, run from starts[bits] to starts[bits + 1]. They
    are known by their other bits, down to shifts[1].
    """
    shift = shifts[0]
    for at in range(len(hashes)):
        prefetch_row(starts, hashes[min(at + 2 * AHEAD, len(hashes) - 1)] >> shift)
        ahead = max(hashes[min(at + AHEAD, len(hashes) - 1)], 0) >> shift
        prefetch_row(known, starts[ahead])
        prefetch_row(known, starts[ahead + 1] - 1)
        bucket = max(hashes[at], 0) >> shift
        first, count, own = starts[bucket], 0, hashes[at] - (bucket << shift) >> shifts[1]
        for place in range(first, starts[bucket + 1]):
            first += known[place] < own
            count += known[place] == own
        found[at, 0], found[at, 1] = first, count


@Kernel
def tally_values(counts: np.ndarray, values: np.ndarray) -> None:
    for at in range(len(values)):
        prefetch_row(counts, values[min(at + 2 * AHEAD, len(values) - 1)])
        counts[values[at]] += 1


# A ballot is a cell, a choice, and anything that describes that choice. A cell holds its number
# of ballots, the leading choice with its description, and in a last column the lead.
CELL, CHOICE, DESCRIPTION = range(3)
BALLOTS, LEAD = 0, -1


@Kernel
def vote(cells: np.ndarray, ballots: np.ndarray, ways: int) -> None:
    """Follow `ways` choices for each cell, in as many rows (Misra and Gries 1982).

    A choice with more than one in ways + 1 of the ballots is sure to be among them.
    """
    lead = columns(ballots)
    for at in range(len(ballots)):
        prefetch_row(cells, ballots[min(at + AHEAD, len(ballots) - 1), CELL] * ways)
        first, own = ballots[at, CELL] * ways, -1
        cells[first, BALLOTS] += 1
        for row in range(first, first + ways):
            if cells[row, CHOICE] == ballots[at, CHOICE] or (own < 0 and cells[row, lead] == 0):
                own = row
        if own < 0:
            for row in range(first, first + ways):
                cells[row, lead] -= 1
            continue
        for column in range(CHOICE, lead * (cells[own, lead] == 0)):
            cells[own, column] = ballots[at, column]
        cells[own, lead] += 1


@Kernel
def tally_bits(tallies: np.ndarray, rows: np.ndarray, bits: np.ndarray) -> None:
    """Column n of a row counts the times that bit n was set."""
    for at in range(len(rows)):
        prefetch_row(tallies, rows[min(at + AHEAD, len(rows) - 1)])
        for column in range(columns(tallies)):
            tallies[rows[at], column] += bits[at] >> column & 1


@Kernel
def keep_cheapest(kept: np.ndarray, offers: np.ndarray, most: int) -> None:
    """An offer is an owner, a cost, an identity and a description. Each owner has `most` rows."""
    for at in range(len(offers)):
        prefetch_row(kept, offers[min(at + AHEAD, len(offers) - 1), 0] * most)
        first, cost = offers[at, 0] * most, offers[at, 1]
        dearest, is_new = first, True
        for row in range(first, first + most):
            dearest = row if kept[row, 1] > kept[dearest, 1] else dearest
            is_new &= kept[row, 2] != offers[at, 2]
        if is_new and cost < kept[dearest, 1]:
            for column in range(columns(offers)):
                kept[dearest, column] = offers[at, column]


@Kernel
def find_holders(sentences: np.ndarray, spans: np.ndarray, found: np.ndarray) -> int:
    """Each use, and another of its sentence that has all its tokens. Returns how many there are.

    A span is a first token, and a bit for each token from there on. `found` holds those that fit.
    """
    count = start = 0
    for one in range(len(sentences)):
        start = start if sentences[start] == sentences[one] else one
        other = start
        while other < len(sentences) and sentences[other] == sentences[one]:
            shift = spans[one, 0] - spans[other, 0]
            if other != one and 0 <= shift < 31 and spans[one, 1] << shift & ~spans[other, 1] == 0:
                if count < len(found):
                    found[count, 0], found[count, 1] = one, other
                count += 1
            other += 1
    return count
