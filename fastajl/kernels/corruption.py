"""Which tuples a batch holds, and how each is corrupted.

A drawn row is a tuple followed by its replacements, slot for slot. An SVO tuple uses the first
three one at a time. An SVOPN tuple uses them together, as another SVO, then the other two singly.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.flat import prefetch_row
from fastajl.kernels.jit import inline, stage
from fastajl.kernels.sampling import Noise, draw, entry, random_bits

SUBJECT, VERB, OBJECT, PREPOSITION, NOUN = range(5)
OTHER = 5  # where the replacements start in a drawn row
WHOLE_SVO = 5  # the noise table after the five slots'; its outcomes are rows of `tuples`
BORROWED = -1  # as the other verb: the other SVO is the batch's tuple named in the subject slot
REDRAWS = 20  # bounded, since in a tiny corpus every replacement may be an observed tuple


class Source(NamedTuple):
    tuples: np.ndarray  # sorted by verb, object, subject, preposition, noun; -1 where absent
    verb_rows: np.ndarray  # where each verb starts in `tuples`
    noise: Noise


@inline
def _observed(source: Source, s: int, v: int, o: int, p: int, n: int) -> bool:
    rows, low, high = source.tuples, source.verb_rows[v], source.verb_rows[v + 1]
    head, tail = (o << 32) + s, (p << 32) + n
    while low < high:
        middle = (low + high) >> 1
        ahead = (rows[middle, OBJECT] << 32) + rows[middle, SUBJECT] - head
        if ahead == 0:
            ahead = (rows[middle, PREPOSITION] << 32) + rows[middle, NOUN] - tail
            if ahead == 0:
                return True
        low, high = (middle + 1, high) if ahead < 0 else (low, middle)
    return False


@stage
def corrupt_exactly(source: Source, drawn: np.ndarray, count: int, key: int) -> None:
    """Fresh replacements for every tuple, redrawn where they make an observed tuple."""
    counter = 0
    for t in range(count):
        is_svo = drawn[t, PREPOSITION] < 0
        for which in range(3):
            table = which if is_svo else PREPOSITION + which
            for _ in range(REDRAWS):
                counter += 1
                outcome = draw(source.noise, table, random_bits(key, counter))
                s, v, o = drawn[t, SUBJECT], drawn[t, VERB], drawn[t, OBJECT]
                if table == WHOLE_SVO:
                    for slot in range(3):
                        drawn[t, OTHER + slot] = source.tuples[outcome, slot]
                    s, v, o = drawn[t, OTHER], drawn[t, OTHER + VERB], drawn[t, OTHER + OBJECT]
                else:
                    drawn[t, OTHER + table] = outcome
                if not _observed(
                    source,
                    outcome if table == SUBJECT else s,
                    outcome if table == VERB else v,
                    outcome if table == OBJECT else o,
                    outcome if table == PREPOSITION else drawn[t, PREPOSITION],
                    outcome if table == NOUN else drawn[t, NOUN],
                ):
                    break


@stage
def corrupt_sharing(
    source: Source, drawn: np.ndarray, count: int, key: int, share: int, members: np.ndarray
) -> None:
    """Replacements that share work, with no redraws.

    About `share` tuples get the same other verb, and half as many the same other preposition, so
    that a matrix is fetched once for them all. The other SVO is one that the batch computes anyway.
    """
    plain, extended = 0, count
    for t in range(count):  # SVO tuples from the front of `members`, SVOPN from the back
        is_svo = drawn[t, PREPOSITION] < 0
        members[plain] = members[extended - 1] = t
        plain += is_svo
        extended -= not is_svo
    # The first pass only starts to fetch the entries of the noise tables.
    for fetched in (False, True):
        for slot in range(OTHER):
            start, stop = (0, plain) if slot < PREPOSITION else (plain, count)
            every = share if slot == VERB else (share + 1) // 2 if slot == PREPOSITION else 1
            fresh = (stop - start + every - 1) // every
            for k in range(start, start + fresh):
                bits = random_bits(key, slot * count + k)
                if fetched:
                    drawn[members[k], OTHER + slot] = draw(source.noise, slot, bits)
                else:
                    prefetch_row(source.noise.entries, entry(source.noise, slot, bits))
            for k in range(start + fresh, stop * fetched):
                drawn[members[k], OTHER + slot] = drawn[members[k - fresh], OTHER + slot]
    for k in range(plain, count):
        t, opposite = members[k], k + (count - plain) // 2
        partner = members[opposite if opposite < count else opposite - count + plain]
        if drawn[partner, VERB] != drawn[t, VERB]:
            drawn[t, OTHER + SUBJECT], drawn[t, OTHER + VERB] = partner, BORROWED
        else:
            row = draw(source.noise, WHOLE_SVO, random_bits(key, WHOLE_SVO * count + k))
            for slot in range(3):
                drawn[t, OTHER + slot] = source.tuples[row, slot]
