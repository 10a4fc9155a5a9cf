"""A mini-batch as a small graph over private copies of the vectors that it touches.

A task (tuples, or text) describes its batch with four kinds of step, run in this order:
products M·x, sums x + y, gates (Eq. 2), and terms of the objective (Eq. 9). Each reads and
writes *nodes*: a value and its gradient. Shared weights are read once on the way in and written
once on the way out, and each matrix serves all its products while it is in the cache.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import inline, stage
from fastajl.kernels.simd.vectors import Table, aligned_zeros, load, prefetch, store, zeros

VALUE, GRADIENT = 0, 1  # the parts of a node
SUMS = 1  # a weight's AdaGrad sums follow its value
FROZEN_ROW = 0  # the vector of ones that stands for a missing subject

# Positions in `Batch.used`.
VECTORS, MATRICES, GATE_WEIGHTS, PRODUCTS, ADDITIONS, GATES, PAIRS, TRIPLES = range(8)


class Weights(NamedTuple):
    """What all threads share."""

    vectors: Table  # the frozen row, the words, then the phrases
    matrices: Table  # d columns, then their d columns of sums
    gate: np.ndarray  # (weight, sums): real-valued features, agreement, then indicators


class Gating(NamedTuple):
    """The features φ of each candidate phrase."""

    indicators: np.ndarray  # rows of `Weights.gate` for its first word, second word and itself
    features: np.ndarray
    first_row: int  # of the phrases in `Weights.vectors`
    fixed_alpha: float  # negative when α is learned
    agreement: bool  # whether cos(c, n) is a feature


class Slots(NamedTuple):
    """Numbers the rows that a batch touches, so that their gradients are summed."""

    slot_of: np.ndarray  # -1 for a row that is not in the batch
    row_of: np.ndarray


class Batch(NamedTuple):
    """One thread's scratch space."""

    used: np.ndarray
    nodes: Table  # vectors by slot, then the results of products, sums and gates
    first_product: int
    first_addition: int
    first_gate: int
    vectors: Slots
    matrices: Slots
    gate_weights: Slots
    products: np.ndarray  # (matrix slot, input node)
    grouped: np.ndarray  # (input node, output node), by matrix slot
    group_ends: np.ndarray
    additions: np.ndarray  # (node, node)
    gates: np.ndarray  # (composed node, phrase, phrase's node)
    gate_values: np.ndarray  # (α, cos(c, n), 1/|c|, 1/|n|)
    gate_gradients: np.ndarray
    terms: np.ndarray  # nodes whose product is a score: pairs from the top, triples from the middle
    signs: np.ndarray  # +1 for an observed term, -1 for a corrupted one
    scores: np.ndarray
    errors: np.ndarray  # ∂J/∂score


class Capacity(NamedTuple):
    """The most steps of each kind that a task puts in one batch."""

    vectors: int
    products: int
    additions: int
    gates: int
    terms: int


def new_batch(weights: Weights, most: Capacity) -> Batch:
    def indices(*shape: int) -> np.ndarray:
        return aligned_zeros(shape, np.uint32)

    def slots(rows: int, touched: int) -> Slots:
        return Slots(np.full(rows, -1, np.int32), indices(touched + 1))

    first_product = most.vectors + most.gates
    first_addition = first_product + most.products
    first_gate = first_addition + most.additions
    gate_weights = 3 * most.gates + 16
    return Batch(
        used=aligned_zeros((8,), np.int64),
        nodes=Table(first_gate + most.gates, 2, weights.vectors.dim),
        first_product=first_product,
        first_addition=first_addition,
        first_gate=first_gate,
        vectors=slots(len(weights.vectors.array), first_product),
        matrices=slots(len(weights.matrices.array), most.products),
        gate_weights=slots(len(weights.gate), gate_weights),
        products=indices(most.products, 2),
        grouped=indices(most.products, 2),
        group_ends=indices(most.products + 1),
        additions=indices(most.additions, 2),
        gates=indices(most.gates, 3),
        gate_values=aligned_zeros((most.gates, 4)),
        gate_gradients=aligned_zeros((gate_weights,)),
        terms=indices(2 * most.terms, 3),
        signs=aligned_zeros((2 * most.terms,)),
        scores=aligned_zeros((2 * most.terms,)),
        errors=aligned_zeros((2 * most.terms,)),
    )


@inline
def take(used: np.ndarray, kind: int) -> int:
    at = used[kind]
    used[kind] = at + 1
    return at


@inline
def claim(slots: Slots, used: np.ndarray, kind: int, row: int) -> int:
    """The slot of a row. It has no branch, since no CPU could predict which rows are new."""
    free, slot = used[kind], slots.slot_of[row]
    fresh = slot < 0
    slot += fresh * (free + 1)
    slots.slot_of[row] = slot
    slots.row_of[free] = row
    used[kind] = free + fresh
    return slot


@inline
def release(slots: Slots, count: int) -> None:
    for slot in range(count):
        slots.slot_of[slots.row_of[slot]] = -1


@stage
def clear(batch: Batch) -> None:
    release(batch.vectors, batch.used[VECTORS])
    release(batch.matrices, batch.used[MATRICES])
    release(batch.gate_weights, batch.used[GATE_WEIGHTS])
    for kind in range(len(batch.used)):
        batch.used[kind] = 0


@stage
def gather(vectors: Table, nodes: Table, rows: np.ndarray, count: int) -> None:
    for slot in range(count):
        prefetch(vectors, rows[min(slot + 16, count - 1)], VALUE)
        store(nodes, slot, VALUE, load(vectors, rows[slot], VALUE))
        store(nodes, slot, GRADIENT, zeros(nodes))
