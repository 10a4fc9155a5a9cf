"""A mini-batch as a small graph over private copies of the vectors that it touches.

Its *nodes* are nouns, phrases and products M·x, each with a value and a gradient. Shared weights
are read once on the way in and written once on the way out. A product that several tuples need is
computed once, and each matrix serves all its products while it is in the cache.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from fastajl.kernels.jit import inline, stage
from fastajl.kernels.sampling import GOLDEN
from fastajl.kernels.simd.flat import lowest_bit, prefetch_row
from fastajl.kernels.simd.vectors import Table, aligned_zeros, load, prefetch, store, zeros
from fastajl.kernels.tuples.examples import (
    BORROWED,
    NOUN,
    OBJECT,
    OTHER,
    PREPOSITION,
    SUBJECT,
    VERB,
    svo_first,
)

VALUE, GRADIENT = 0, 1  # the parts of a node
SUMS = 1  # a weight's AdaGrad sums follow its value
FROZEN_ROW = 0  # the vector of ones that stands for a missing subject

# Positions in `Batch.used`.
VECTORS, MATRICES, GATE_WEIGHTS, PRODUCTS, GATES, SVO_TUPLES, TUPLES = range(7)


class Weights(NamedTuple):
    """What all threads share."""

    vectors: Table  # the frozen row, the words, then the phrases
    matrices: Table  # d columns, then their d columns of sums
    gate: np.ndarray  # (weight, sums): real-valued features, agreement, then indicators


class Gating(NamedTuple):
    """The features φ of each candidate phrase."""

    indicators: np.ndarray  # rows of `Weights.gate` for its verb, its object and itself
    features: np.ndarray
    first_row: int  # of the phrases in `Weights.vectors`
    fixed_alpha: float  # negative when α is learned
    agreement: bool  # whether cos(c, n) is a feature


class Slots(NamedTuple):
    """Numbers the rows that a batch touches, so that their gradients are summed."""

    slot_of: np.ndarray  # -1 for a row that is not in the batch
    row_of: np.ndarray


class Products(NamedTuple):
    """The distinct products M·x of a batch."""

    first_node: int
    keys: np.ndarray  # matrix << 32 | the row of x
    recent: np.ndarray  # by the top bits of a key's hash: its other bits, then its product
    inputs: np.ndarray  # (matrix slot, node of x)
    grouped: np.ndarray  # (node of x, node of M·x), by matrix slot
    group_ends: np.ndarray
    matrices: Slots
    gradient: Table  # of one matrix at a time


class Gates(NamedTuple):
    """The products that are candidate phrases."""

    first_node: int
    members: np.ndarray  # (node of c, phrase, node of n)
    values: np.ndarray  # (α, cos(c, n), 1/|c|, 1/|n|)
    weights: Slots
    gradients: np.ndarray  # by slot


class Terms(NamedTuple):
    """Four terms of the objective for each tuple: itself, then its corruptions. SVO comes first."""

    order: np.ndarray  # each tuple's place as it was drawn
    factors: np.ndarray  # the nodes that a tuple's scores multiply
    signs: np.ndarray  # +1 for an observed tuple, -1 for a corrupted one
    scores: np.ndarray
    errors: np.ndarray  # ∂J/∂score


class Batch(NamedTuple):
    """One thread's scratch space."""

    used: np.ndarray
    nodes: Table  # vectors by slot, then products, then the c of each gate
    vectors: Slots
    products: Products
    gates: Gates
    terms: Terms


def new_batch(weights: Weights, tuples: int) -> Batch:
    def indices(*shape: int) -> np.ndarray:
        return aligned_zeros(shape, np.uint32)

    def slots(rows: int, touched: int) -> Slots:
        return Slots(np.full(rows, -1, np.int32), indices(touched + 1))

    dim, products, gates = weights.vectors.dim, 5 * tuples, 3 * tuples
    vectors, gate_weights = 6 * tuples + gates, 3 * gates + 16
    return Batch(
        used=aligned_zeros((TUPLES + 1,), np.int64),
        nodes=Table(vectors + products + gates, 2, dim),
        vectors=slots(len(weights.vectors.array), vectors),
        products=Products(
            first_node=vectors,
            keys=aligned_zeros((products + 1,), np.uint64),
            recent=aligned_zeros((1 << products.bit_length(),), np.int64),
            inputs=indices(products, 2),
            grouped=indices(products, 2),
            group_ends=indices(products + 1),
            matrices=slots(len(weights.matrices.array), products),
            gradient=Table(1, dim + 1, dim),
        ),
        gates=Gates(
            first_node=vectors + products,
            members=indices(gates, 3),
            values=aligned_zeros((gates, 4)),
            weights=slots(len(weights.gate), gate_weights),
            gradients=aligned_zeros((gate_weights,)),
        ),
        terms=Terms(
            order=indices(tuples),
            factors=indices(tuples, 8),
            signs=np.tile(np.array([1, -1, -1, -1], np.float32), tuples),
            scores=aligned_zeros((4 * tuples,)),
            errors=aligned_zeros((4 * tuples,)),
        ),
    )


@inline
def claim(slots: Slots, free: int, row: int) -> tuple[int, int]:
    """A row's slot, and the next free one. It has no branch, since none could be predicted."""
    slot = slots.slot_of[row]
    fresh = slot < 0
    slot += fresh * (free + 1)
    slots.slot_of[row] = slot
    slots.row_of[free] = row
    return slot, free + fresh


@stage
def release(slots: Slots, used: np.ndarray, kind: int) -> None:
    for slot in range(used[kind]):
        slots.slot_of[slots.row_of[slot]] = -1
    used[kind] = 0


@stage
def gather(vectors: Table, nodes: Table, rows: np.ndarray, count: int) -> None:
    for slot in range(count):
        prefetch(vectors, rows[min(slot + 16, count - 1)], VALUE)
        store(nodes, slot, VALUE, load(vectors, rows[slot], VALUE))
        store(nodes, slot, GRADIENT, zeros(nodes))


# From drawn tuples to a batch: which nodes each score needs, and which products are phrases.

# Columns of `Terms.factors`. A 2 marks a replacement, so V2O is the other verb with the object.
S, S2, VO = range(3)
V2O, VO2 = range(3, 5)  # of an SVO tuple
V2O2, PN, P2N, PN2 = range(3, 7)  # of an SVOPN tuple


class Lexicon(NamedTuple):
    """Finds the phrase of a (verb, object) pair. Most pairs have none, so a bitmap comes first."""

    verbs: int  # prepositions' matrices follow the verbs'
    bitmap: np.ndarray  # a byte for each bucket, a bit for each of its eighths
    bucket_starts: np.ndarray
    buckets: np.ndarray  # (key of the product, phrase)
    shift: int


def new_lexicon(verbs: int, phrases: np.ndarray) -> Lexicon:
    keys = (phrases[:, 0].astype(int64) << 32) + phrases[:, 1] + 1
    bits = (2 * len(phrases) + 1).bit_length()
    hashes = (keys.astype(uint64) * GOLDEN >> uint64(61 - bits)).astype(int64)
    bitmap = np.zeros(8 << bits, bool)
    bitmap[hashes] = True
    order = np.argsort(hashes, kind="stable")
    starts = np.searchsorted(hashes[order] >> 3, np.arange(2**bits + 1)).astype(np.uint32)
    buckets = np.column_stack([keys[order], order])
    return Lexicon(verbs, np.packbits(bitmap, bitorder="little"), starts, buckets, 61 - bits)


@inline
def _product(products: Products, free: int, matrix: int, noun: int) -> tuple[int, Any]:
    """The node of M·v(noun), and the next free product. A clash only means computing it twice."""
    key, size = (matrix << 32) + noun + 1, len(products.recent)
    hashed = int64(uint64(key) * GOLDEN)  # which no two keys share
    place, rest = hashed >> 64 - lowest_bit(size) & size - 1, hashed * size
    at = products.recent[place] ^ rest
    fresh = uint64(at) >= uint64(size)
    at += fresh * (free - at)
    products.keys[free], products.recent[place] = key, rest | at
    return products.first_node + at, free + fresh


@stage
def plan(vectors: Table, batch: Batch, verbs: int, drawn: np.ndarray, count: int) -> None:
    """Empty the batch, and fill it with the first `count` drawn tuples."""
    used, products, slots = batch.used, batch.products, batch.vectors
    order, factors = batch.terms.order, batch.terms.factors
    release(slots, used, VECTORS)
    release(products.matrices, used, MATRICES)
    release(batch.gates.weights, used, GATE_WEIGHTS)
    for place in range(len(products.recent)):
        products.recent[place] = 0
    plain, made, matrices, rows = svo_first(drawn, count, order), 0, 0, 0
    for k in range(count):
        t = order[k]
        factors[k, S], factors[k, S2] = drawn[t, SUBJECT] + 1, drawn[t, OTHER + SUBJECT] + 1
        factors[k, VO], made = _product(products, made, drawn[t, VERB], drawn[t, OBJECT])
        prefetch_row(slots.slot_of, factors[k, S])
        prefetch_row(slots.slot_of, factors[k, S2])
    for k in range(plain):
        t = order[k]
        factors[k, V2O], made = _product(products, made, drawn[t, OTHER + VERB], drawn[t, OBJECT])
        factors[k, VO2], made = _product(products, made, drawn[t, VERB], drawn[t, OTHER + OBJECT])
        prefetch_row(slots.slot_of, drawn[t, OTHER + OBJECT] + 1)
    for k in range(plain, count):
        t = order[k]
        other_verb, other_object = drawn[t, OTHER + VERB], drawn[t, OTHER + OBJECT]
        if other_verb == BORROWED:
            lender = drawn[t, OTHER + SUBJECT]
            factors[k, S2] = drawn[lender, SUBJECT] + 1
            other_verb, other_object = drawn[lender, VERB], drawn[lender, OBJECT]
        own, other = verbs + drawn[t, PREPOSITION], verbs + drawn[t, OTHER + PREPOSITION]
        factors[k, V2O2], made = _product(products, made, other_verb, other_object)
        factors[k, PN], made = _product(products, made, own, drawn[t, NOUN])
        factors[k, P2N], made = _product(products, made, other, drawn[t, NOUN])
        factors[k, PN2], made = _product(products, made, own, drawn[t, OTHER + NOUN])
        prefetch_row(slots.slot_of, drawn[t, NOUN] + 1)
        prefetch_row(slots.slot_of, drawn[t, OTHER + NOUN] + 1)
    for k in range(made):
        matrix, row = products.keys[k] >> 32, products.keys[k] & 0xFFFFFFFF
        prefetch(vectors, row, VALUE)
        products.inputs[k, 0], matrices = claim(products.matrices, matrices, matrix)
        products.inputs[k, 1], rows = claim(slots, rows, row)
    for k in range(count):  # the subjects, from rows of the weights to nodes
        for column in range(S, S2 + 1):
            prefetch(vectors, factors[k, column], VALUE)
            factors[k, column], rows = claim(slots, rows, factors[k, column])
    used[PRODUCTS], used[MATRICES], used[VECTORS] = made, matrices, rows
    used[GATES], used[SVO_TUPLES], used[TUPLES] = 0, plain, count


@stage
def add_gates(batch: Batch, gating: Gating, lexicon: Lexicon) -> None:
    """Give a gate to each product that is a candidate phrase."""
    if gating.fixed_alpha == 1:
        return
    used, keys, members = batch.used, batch.products.keys, batch.gates.members
    starts, buckets = lexicon.bucket_starts, lexicon.buckets
    # Products that pass the bitmap, found without a branch so that the lookups overlap.
    passed, count, gates = batch.products.grouped, 0, 0
    for k in range(used[PRODUCTS]):
        hashed = int64(uint64(keys[k]) * GOLDEN >> uint64(lexicon.shift))
        passed[count, 0], passed[count, 1] = k, hashed >> 3
        count += lexicon.bitmap[hashed >> 3] >> (hashed & 7) & 1
    for at in range(count):
        prefetch_row(buckets, starts[passed[at, 1]])
    for at in range(count):
        k, bucket = passed[at, 0], passed[at, 1]
        for entry in range(starts[bucket], starts[bucket + 1]):
            if buckets[entry, 0] == keys[k]:
                phrase = buckets[entry, 1]
                members[gates, 0], members[gates, 1] = batch.products.first_node + k, phrase
                gates += 1
                prefetch_row(gating.indicators, phrase)
                prefetch_row(gating.features, phrase)
                prefetch_row(batch.vectors.slot_of, gating.first_row + phrase)
                break
    used[GATES] = gates
    for at in range(gates):
        row = gating.first_row + members[at, 1]
        members[at, 2], used[VECTORS] = claim(batch.vectors, used[VECTORS], row)
