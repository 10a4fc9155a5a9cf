"""Which tuples a batch holds, and how each is corrupted.

A drawn row is a tuple followed by its replacements, slot for slot. An SVO tuple uses the first
three one at a time. An SVOPN tuple uses them together, as another SVO, then the other two singly.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.sampling import Noise, coin, draw, entry, outcome_of, random_bits
from fastajl.kernels.simd.flat import prefetch_row

SUBJECT, VERB, OBJECT, PREPOSITION, NOUN = range(5)
OTHER = 5  # where the replacements start in a drawn row
COINS, COLUMNS = 10, 12  # two columns of scratch end the row
WHOLE_SVO = 5  # the noise table after the five slots'; its outcomes are rows of `tuples`
BORROWED = -1  # as the other verb: the other SVO is the batch's tuple named in the subject slot
REDRAWS = 20  # bounded, since in a tiny corpus every replacement may be an observed tuple


class Source(NamedTuple):
    tuples: np.ndarray  # sorted by verb, object, subject, preposition, noun; -1 where absent
    verb_rows: np.ndarray  # where each verb starts in `tuples`
    noise: Noise
    sieve: np.ndarray  # a bit for each tuple's hash, which spares most searches


@inline
def _sieve_bit(source: Source, s: int, v: int, o: int, p: int, n: int) -> np.int64:
    mixed = random_bits(np.int64(random_bits((v << 32) + o, (s << 20) + p)), n)
    return np.int64(mixed >> np.uint64(1)) & (8 * len(source.sieve) - 1)


@Kernel
def fill_sieve(source: Source) -> None:
    rows = source.tuples
    for row in range(len(rows)):
        bit = _sieve_bit(
            source, rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3], rows[row, 4]
        )
        source.sieve[bit >> 3] |= 1 << (bit & 7)


@inline
def _observed(source: Source, s: int, v: int, o: int, p: int, n: int) -> bool:
    bit = _sieve_bit(source, s, v, o, p, n)
    if not source.sieve[bit >> 3] >> (bit & 7) & 1:
        return False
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


@inline
def _locate(noise: Noise, drawn: np.ndarray, t: int, slot: int, bits: np.uint64) -> None:
    drawn[t, OTHER + slot] = at = entry(noise, slot, bits)
    drawn[t, COINS + (slot == OBJECT)] = coin(bits)
    prefetch_row(noise.entries, at)


@inline
def _resolve(noise: Noise, drawn: np.ndarray, t: int, slot: int) -> None:
    at, toss = drawn[t, OTHER + slot], drawn[t, COINS + (slot == OBJECT)]
    drawn[t, OTHER + slot] = outcome_of(noise, at, toss)


@stage
def corrupt_sharing(
    source: Source, drawn: np.ndarray, count: int, key: int, share: int, members: np.ndarray
) -> None:
    """Replacements that share work, with no redraws.

    About `share` tuples get the same other verb, and half as many the same other preposition, so
    that a matrix is fetched once for them all. Neighbours get the same other object, which in a
    run of one verb is one product for both. The other SVO is one that the batch computes anyway.
    """
    plain, extended = 0, count
    for t in range(count):  # SVO tuples from the front of `members`, SVOPN from the back
        is_svo = drawn[t, PREPOSITION] < 0
        members[plain] = members[extended - 1] = t
        plain += is_svo
        extended -= not is_svo
    noise, verbs, prepositions = source.noise, -(-plain // share), -((plain - count) * 2 // share)
    # Entries of the large tables are first found and fetched, so that their cache misses overlap.
    for k in range(plain):
        _locate(noise, drawn, members[k], SUBJECT, random_bits(key, k))
        _locate(noise, drawn, members[k], OBJECT, random_bits(key, count + (k >> 1)))
    for k in range(plain, count):
        _locate(noise, drawn, members[k], NOUN, random_bits(key, k))
    for slot, start, stop, fresh in (
        (VERB, 0, plain, verbs),
        (PREPOSITION, plain, count, min(prepositions, count - plain)),
    ):
        for k in range(start, start + fresh):
            drawn[members[k], OTHER + slot] = draw(noise, slot, random_bits(key, 2 * count + k))
        for k in range(start + fresh, stop):
            drawn[members[k], OTHER + slot] = drawn[members[k - fresh], OTHER + slot]
    for k in range(plain):
        _resolve(noise, drawn, members[k], SUBJECT)
        _resolve(noise, drawn, members[k], OBJECT)
    for k in range(plain, count):
        _resolve(noise, drawn, members[k], NOUN)
    for k in range(plain, count):
        t, opposite = members[k], k + (count - plain) // 2
        partner = members[opposite if opposite < count else opposite - count + plain]
        if drawn[partner, VERB] != drawn[t, VERB]:
            drawn[t, OTHER + SUBJECT], drawn[t, OTHER + VERB] = partner, BORROWED
        else:
            row = draw(source.noise, WHOLE_SVO, random_bits(key, WHOLE_SVO * count + k))
            for slot in range(3):
                drawn[t, OTHER + slot] = source.tuples[row, slot]
