"""Drawn tuples as a batch: the scores of Eqs. 13 and 14, gated wherever a pair is a phrase."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from fastajl.kernels.jit import stage
from fastajl.kernels.sampling import GOLDEN
from fastajl.kernels.simd.flat import prefetch_row
from fastajl.kernels.simd.vectors import Table, prefetch
from fastajl.kernels.tuples.batch import (
    GATES,
    MATRICES,
    PAIRS,
    PRODUCTS,
    TRIPLES,
    VALUE,
    VECTORS,
    Batch,
    Capacity,
    Gating,
    Weights,
    claim,
    new_batch,
    take,
)
from fastajl.kernels.tuples.corruption import (
    BORROWED,
    NOUN,
    OBJECT,
    OTHER,
    PREPOSITION,
    SUBJECT,
    VERB,
)


class Lexicon(NamedTuple):
    """Finds the phrase of a (verb, object) pair. Most pairs have none, so a bitmap comes first."""

    verbs: int  # prepositions' matrices follow the verbs'
    bitmap: np.ndarray  # a byte for each bucket, a bit for each of its eighths
    bucket_starts: np.ndarray
    buckets: np.ndarray  # (verb, object's row, phrase)
    shift: int


def tuple_batch(weights: Weights, tuples: int) -> Batch:
    batch = new_batch(weights, Capacity(6 * tuples, 5 * tuples, 0, 3 * tuples, 4 * tuples))
    batch.signs[:] = np.tile([1, -1, -1, -1], 2 * tuples)
    return batch


def lexicon(verbs: int, phrases: np.ndarray) -> Lexicon:
    verb, row = phrases[:, 0].astype(uint64), phrases[:, 1].astype(uint64) + uint64(1)
    bits = (2 * len(phrases) + 1).bit_length()
    hashes = (((verb << uint64(32)) + row) * GOLDEN >> uint64(61 - bits)).astype(np.int64)
    bitmap = np.zeros(8 << bits, bool)
    bitmap[hashes] = True
    order = np.argsort(hashes, kind="stable")
    starts = np.searchsorted(hashes[order] >> 3, np.arange(2**bits + 1)).astype(np.uint32)
    buckets = np.column_stack([verb[order], row[order], order.astype(uint64)]).astype(np.uint32)
    return Lexicon(verbs, np.packbits(bitmap, bitorder="little"), starts, buckets, 61 - bits)


@stage
def plan(
    vectors: Table, batch: Batch, gating: Gating, words: Lexicon, drawn: np.ndarray, count: int
) -> None:
    """Each tuple gets four terms in a row, the observed one first."""
    used, terms, products, middle = batch.used, batch.terms, batch.products, len(batch.terms) // 2

    def noun(word: int) -> int:
        prefetch(vectors, word + 1, VALUE)
        return claim(batch.vectors, used, VECTORS, word + 1)

    def product(matrix: int, node: int) -> int:
        at = take(used, PRODUCTS)
        products[at, 0] = claim(batch.matrices, used, MATRICES, matrix)
        products[at, 1] = node
        return batch.first_product + at

    def term(at: int, a: int, b: int, c: int) -> None:
        terms[at, 0], terms[at, 1], terms[at, 2] = a, b, c

    for t in range(count):
        for column in (SUBJECT, OBJECT, NOUN, OTHER + SUBJECT, OTHER + OBJECT, OTHER + NOUN):
            prefetch_row(batch.vectors.slot_of, drawn[t, column] + 1)
    for t in range(count):  # first, so that tuple t's own VO is product t
        product(drawn[t, VERB], noun(drawn[t, OBJECT]))
    last_pair = last_product = -1
    for t in range(count):
        verb, subject, vo = drawn[t, VERB], noun(drawn[t, SUBJECT]), batch.first_product + t
        if drawn[t, PREPOSITION] < 0:
            at = used[PAIRS]
            used[PAIRS] = at + 4
            term(at, subject, vo, 0)
            term(at + 1, noun(drawn[t, OTHER + SUBJECT]), vo, 0)
            term(at + 2, subject, product(drawn[t, OTHER + VERB], products[t, 1]), 0)
            if (verb << 32) + drawn[t, OTHER + OBJECT] != last_pair:
                last_pair = (verb << 32) + drawn[t, OTHER + OBJECT]
                last_product = product(verb, noun(drawn[t, OTHER + OBJECT]))
            term(at + 3, subject, last_product, 0)
        else:
            at = middle + used[TRIPLES]
            used[TRIPLES] += 4
            other = drawn[t, OTHER + SUBJECT]
            if drawn[t, OTHER + VERB] == BORROWED:
                other, other_vo = drawn[other, SUBJECT], batch.first_product + other
            else:
                other_vo = product(drawn[t, OTHER + VERB], noun(drawn[t, OTHER + OBJECT]))
            preposition, last = words.verbs + drawn[t, PREPOSITION], noun(drawn[t, NOUN])
            pn = product(preposition, last)
            term(at, subject, vo, pn)
            term(at + 1, noun(other), other_vo, pn)
            term(at + 2, subject, vo, product(words.verbs + drawn[t, OTHER + PREPOSITION], last))
            term(at + 3, subject, vo, product(preposition, noun(drawn[t, OTHER + NOUN])))
    if gating.fixed_alpha != 1:
        _add_gates(batch, gating, words)


@stage
def _add_gates(batch: Batch, gating: Gating, words: Lexicon) -> None:
    used, products, starts, buckets = batch.used, batch.products, words.bucket_starts, words.buckets
    matrix_of, row_of = batch.matrices.row_of, batch.vectors.row_of
    # Products that pass the bitmap, found without a branch so that the lookups overlap.
    hopeful, count = batch.grouped, 0
    for k in range(used[PRODUCTS]):
        key = (matrix_of[products[k, 0]] << 32) + row_of[products[k, 1]]
        hashed = np.int64(uint64(key) * GOLDEN >> uint64(words.shift))
        hopeful[count, 0], hopeful[count, 1] = k, hashed >> 3
        count += words.bitmap[hashed >> 3] >> (hashed & 7) & 1
    for h in range(count):
        prefetch_row(buckets, starts[hopeful[h, 1]])
    for h in range(count):
        k, bucket = hopeful[h, 0], hopeful[h, 1]
        verb, row = matrix_of[products[k, 0]], row_of[products[k, 1]]
        for entry in range(starts[bucket], starts[bucket + 1]):
            if buckets[entry, 0] == verb and buckets[entry, 1] == row:
                at = take(used, GATES)
                batch.gates[at, 0], batch.gates[at, 1] = batch.first_product + k, buckets[entry, 2]
                prefetch_row(gating.indicators, buckets[entry, 2])
                prefetch_row(gating.features, buckets[entry, 2])
                prefetch_row(batch.vectors.slot_of, gating.first_row + buckets[entry, 2])
                break
    for at in range(used[GATES]):
        row = gating.first_row + batch.gates[at, 1]
        batch.gates[at, 2] = claim(batch.vectors, used, VECTORS, row)
