"""Tallies over a stream of uses, in memory that does not grow with their number."""

import numpy as np

from fastajl.kernels.jit import Kernel
from fastajl.kernels.simd.flat import columns, prefetch_row

# A ballot is a cell, a choice, and anything that describes that choice. A cell holds its number
# of ballots, the leading choice with its description, and in a last column the lead.
CELL, CHOICE, DESCRIPTION = range(3)
BALLOTS, LEAD = 0, -1
AHEAD = 12  # rows that are on their way from memory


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
def note_changes(
    latest: np.ndarray, rows: np.ndarray, values: np.ndarray, changed: np.ndarray
) -> None:
    """Whether each value differs from the one that its row had before."""
    for at in range(len(rows)):
        changed[at], latest[rows[at]] = latest[rows[at]] != values[at], values[at]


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
