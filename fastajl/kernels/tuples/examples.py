"""The examples that training sees: how each tuple is corrupted, and in what order they come.

A drawn row is a tuple followed by its replacements, slot for slot. An SVO tuple uses the first
three one at a time. An SVOPN tuple uses them together, as another SVO, then the other two singly.
"""

from typing import Any, NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.sampling import Noise, below, bits_for, draw, entry, random_bits, shuffled
from fastajl.kernels.simd.flat import prefetch_row

SUBJECT, VERB, OBJECT, PREPOSITION, NOUN = range(5)
OTHER = 5  # where the replacements start in a drawn row
COLUMNS = 10
WHOLE_SVO = 5  # the noise table after the five slots'; its outcomes are rows of `tuples`
BORROWED = -1  # as the other verb: the other SVO is the batch's tuple named in the subject slot
REDRAWS = 20  # bounded, since in a tiny corpus every replacement may be an observed tuple


class Source(NamedTuple):
    tuples: np.ndarray  # sorted by verb, object, subject, preposition, noun; -1 where absent
    verb_rows: np.ndarray  # where each verb starts in `tuples`
    noise: Noise
    bloom_filter: np.ndarray  # a bit for each tuple's hash, which spares most searches


class Sharing(NamedTuple):
    """About how many tuples of a batch get the same replacement."""

    verb: int  # half as many for a preposition
    noun: int  # as a subject, or after a preposition; an object always serves two
    by_phrase: bool  # whether neighbours with one verb and object get the same other verb


@inline
def _filter_bit(source: Source, s: int, v: int, o: int, p: int, n: int) -> np.int64:
    mixed = random_bits(np.int64(random_bits((v << 32) + o, (s << 20) + p)), n)
    return np.int64(mixed >> np.uint64(1)) & (8 * len(source.bloom_filter) - 1)


@Kernel
def fill_bloom_filter(source: Source) -> None:
    rows = source.tuples
    for row in range(len(rows)):
        bit = _filter_bit(
            source, rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3], rows[row, 4]
        )
        source.bloom_filter[bit >> 3] |= 1 << (bit & 7)


@inline
def _observed(source: Source, s: int, v: int, o: int, p: int, n: int) -> bool:
    bit = _filter_bit(source, s, v, o, p, n)
    if not source.bloom_filter[bit >> 3] >> (bit & 7) & 1:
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


@stage
def svo_first(drawn: np.ndarray, count: int, order: np.ndarray) -> int:
    """List the SVO tuples from the front of `order` and the rest from the back; count the first."""
    plain, extended = 0, count
    for t in range(count):
        is_svo = drawn[t, PREPOSITION] < 0
        order[plain] = order[extended - 1] = t
        plain += is_svo
        extended -= not is_svo
    return plain


@stage
def _deal(noise: Noise, drawn: np.ndarray, order: np.ndarray, deals: Any, key: int) -> None:
    """For each slot, deal `distinct` replacements round order[start:stop], `together` at a time."""
    for slot in range(5):  # the tables are large, so first let their cache misses overlap
        _, _, distinct, _, counter = deals[slot]
        for k in range(distinct):
            prefetch_row(noise.entries, entry(noise, slot, random_bits(key, counter + k)))
    for slot in range(5):
        start, stop, distinct, together, counter = deals[slot]
        repeats = min(stop, start + distinct * together)
        for k in range(distinct):
            outcome = draw(noise, slot, random_bits(key, counter + k))
            drawn[order[start + k * together], OTHER + slot] = outcome
        for step in range(1, together):
            for at in range(start + step, repeats, together):
                drawn[order[at], OTHER + slot] = drawn[order[at - 1], OTHER + slot]
        for at in range(repeats, stop):
            drawn[order[at], OTHER + slot] = drawn[order[at - repeats + start], OTHER + slot]


@stage
def corrupt_sharing(
    source: Source, sharing: Sharing, drawn: np.ndarray, count: int, key: int, order: np.ndarray
) -> None:
    """Replacements that share work, with no redraws. `order` is scratch space.

    Tuples with the same other verb or preposition share its matrix. Neighbours in a run of one
    verb that get the same other object share a product. The other SVO is one of the batch's own.
    """
    plain = svo_first(drawn, count, order)
    extended = count - plain
    nouns, verbs = sharing.noun, sharing.verb
    deals = (  # (start, stop, distinct, together, the generator's counter); -(-a // b) = ⌈a/b⌉
        (0, plain, -(-plain // nouns), 1, 0),
        (0, plain, -(-plain // verbs), 1, 2 * count),
        (0, plain, -(-plain // 2), 2, count),
        (plain, count, -(-2 * extended // verbs), 1, 2 * count + plain),
        (plain, count, -(-extended // nouns), nouns, plain),
    )
    _deal(source.noise, drawn, order, deals, key)
    for k in range(1, plain if sharing.by_phrase else 0):
        t, before = order[k], order[k - 1]
        same = (drawn[t, OBJECT] == drawn[before, OBJECT]) & (drawn[t, VERB] == drawn[before, VERB])
        drawn[t, OTHER + VERB] = drawn[order[k - same], OTHER + VERB]
    for k in range(plain, count):
        t, opposite = order[k], k + extended // 2
        lender = order[opposite if opposite < count else opposite - extended]
        if drawn[lender, VERB] != drawn[t, VERB]:
            drawn[t, OTHER + SUBJECT], drawn[t, OTHER + VERB] = lender, BORROWED
        else:
            row = draw(source.noise, WHOLE_SVO, random_bits(key, WHOLE_SVO * count + k))
            for slot in range(3):
                drawn[t, OTHER + slot] = source.tuples[row, slot]


@inline
def corrupt(
    source: Source,
    sharing: Sharing | None,
    drawn: np.ndarray,
    count: int,
    epoch_key: int,
    position: int,
    scratch: np.ndarray,
) -> None:
    """Corrupt the batch at this position of an epoch. Only the way that is used gets compiled."""
    key = np.int64(random_bits(epoch_key, -1 - position))
    if sharing is None:
        corrupt_exactly(source, drawn, count, key)
    else:
        corrupt_sharing(source, sharing, drawn, count, key, scratch)


@Kernel
def corrupt_held_out(source: Source, drawn: np.ndarray, key: int) -> None:
    corrupt_exactly(source, drawn, len(drawn), key)


@Kernel
def count_slots(
    tuples: np.ndarray, counts: np.ndarray, slots: np.ndarray, svo_counts: np.ndarray
) -> None:
    """The counts behind each noise table.

    `slots` counts each word, after one place for a missing subject. `svo_counts` counts each SVO
    of the SVOPN tuples, at the first row that has it.
    """
    leader = -1
    for row in range(len(tuples)):
        is_svo = tuples[row, PREPOSITION] < 0
        for slot in range(0 if is_svo else 3, 3 if is_svo else 5):
            slots[tuples[row, slot] + 1, slot] += counts[row]
        if not is_svo:
            same = leader >= 0
            for slot in range(3):
                same = same and tuples[row, slot] == tuples[leader, slot]
            leader = leader if same else row
            svo_counts[leader] += counts[row]


# The order in which an epoch visits the training occurrences.
#
# Occurrences are laid out once, verb by verb, in shuffled *bunches* that mostly have one object and
# so share their products. An epoch is then a keyed permutation of short *runs* of bunches. A run
# shares one matrix, and no thread ever waits for a shuffle. With runs of 1 it is a full shuffle.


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
