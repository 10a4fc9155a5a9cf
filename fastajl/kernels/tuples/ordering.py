"""The order in which an epoch visits the training occurrences.

Occurrences are laid out once, verb by verb, in shuffled *bunches* that mostly have one object and
so share their products. An epoch is then a keyed permutation of short *runs* of bunches. A run
shares one matrix, and no thread ever waits for a shuffle. With runs of 1 it is a full shuffle.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.sampling import below, bits_for, random_bits, shuffled
from fastajl.kernels.simd.flat import prefetch_row
from fastajl.kernels.tuples.corruption import NOUN, OBJECT, PREPOSITION, SUBJECT, VERB


class Stream(NamedTuple):
    occurrences: np.ndarray  # (subject, object, noun, verb << shift | preposition + 1)
    shift: int
    run: int
    bunch: int


@Kernel
def lay_out(
    stream: Stream, at: int, tuples: np.ndarray, counts: np.ndarray, first_row: int, key: int
) -> None:
    """Expand the tuples of whole verbs from position `at`, and shuffle each verb's bunches."""
    out, bunch, row = stream.occurrences, stream.bunch, 0
    while row < len(tuples):
        verb, start = tuples[row, VERB], at
        while row < len(tuples) and tuples[row, VERB] == verb:
            first = row
            while row < len(tuples) and tuples[row, VERB] == verb:
                if bunch > 1 and tuples[row, OBJECT] != tuples[first, OBJECT]:
                    break
                row += 1
            # Copies of one tuple are spread among the rest, and in a bunch SVO is kept from SVOPN.
            for kind in range(2 if bunch > 1 else 1):
                pool = at
                for k in range(first, row):
                    if bunch > 1 and (tuples[k, PREPOSITION] >= 0) != kind:
                        continue
                    for _ in range(counts[first_row + k]):
                        out[at, 0], out[at, 1] = tuples[k, SUBJECT], tuples[k, OBJECT]
                        out[at, 2] = tuples[k, NOUN]
                        out[at, 3] = (verb << stream.shift) + tuples[k, PREPOSITION] + 1
                        _swap(out, at, pool + below(at + 1 - pool, random_bits(key, at)))
                        at += 1
        lowest = -(-start // bunch)
        for one in range(lowest, at // bunch if bunch > 1 else 0):
            other = lowest + below(one + 1 - lowest, random_bits(key, -1 - one))
            for k in range(bunch):
                _swap(out, one * bunch + k, other * bunch + k)


@inline
def _swap(rows: np.ndarray, one: int, other: int) -> None:
    for column in range(4):
        rows[one, column], rows[other, column] = rows[other, column], rows[one, column]


@stage
def locate(stream: Stream, places: np.ndarray, start: int, stop: int, key: int) -> None:
    """Find, and start to fetch, the occurrences at positions start to stop of an epoch."""
    size, run = len(stream.occurrences), stream.run
    runs, offset = size // run, below(size // stream.bunch, random_bits(key, 1)) * stream.bunch
    bits, run_key = bits_for(runs), random_bits(key, 0)
    for block in range(start // run, (stop + run - 1) // run):
        at = (shuffled(block, runs, bits, run_key) if block < runs else block) * run + offset
        for position in range(max(start, block * run), min(stop, block * run + run)):
            place = at + position - block * run
            place -= size * (place >= size)
            places[position - start] = place
            prefetch_row(stream.occurrences, place)


@stage
def fetch(stream: Stream, places: np.ndarray, drawn: np.ndarray, count: int) -> None:
    rows, mask = stream.occurrences, (1 << stream.shift) - 1
    for t in range(count):
        at = places[t]
        drawn[t, SUBJECT], drawn[t, OBJECT], drawn[t, NOUN] = rows[at, 0], rows[at, 1], rows[at, 2]
        drawn[t, VERB], drawn[t, PREPOSITION] = (
            rows[at, 3] >> stream.shift,
            (rows[at, 3] & mask) - 1,
        )
