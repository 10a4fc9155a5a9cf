"""The order in which an epoch visits the training occurrences.

Occurrences are laid out once, verb by verb and shuffled within each verb. An epoch is then a
keyed permutation of short runs of them. A run costs one cache miss and shares one matrix, and no
thread ever waits for a shuffle. With runs of 1 it is a full shuffle.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, stage
from fastajl.kernels.sampling import below, bits_for, random_bits, shuffled
from fastajl.kernels.simd.flat import prefetch_row
from fastajl.kernels.tuples.corruption import NOUN, OBJECT, PREPOSITION, SUBJECT, VERB


class Stream(NamedTuple):
    occurrences: np.ndarray  # (subject, object, noun, verb << shift | preposition + 1)
    shift: int


@Kernel
def lay_out(
    stream: Stream, at: int, tuples: np.ndarray, counts: np.ndarray, first_row: int, key: int
) -> None:
    """Expand the tuples of whole verbs from position `at`, shuffling as they arrive."""
    out, verb, start = stream.occurrences, -1, at
    for row in range(len(tuples)):
        if tuples[row, VERB] != verb:
            verb, start = tuples[row, VERB], at
        for _ in range(counts[first_row + row]):
            place = start + below(at + 1 - start, random_bits(key, at))
            for column in range(4):
                out[at, column] = out[place, column]
            out[place, 0], out[place, 1] = tuples[row, SUBJECT], tuples[row, OBJECT]
            out[place, 2] = tuples[row, NOUN]
            out[place, 3] = (verb << stream.shift) + tuples[row, PREPOSITION] + 1
            at += 1


@stage
def locate(stream: Stream, places: np.ndarray, start: int, stop: int, key: int, run: int) -> None:
    """Find, and start to fetch, the occurrences at positions start to stop of an epoch."""
    size = len(stream.occurrences)
    runs, offset = size // run, below(size, random_bits(key, 1))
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
