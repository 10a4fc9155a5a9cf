"""A mini-batch as a small graph over private copies of the vectors that it touches.

Its *nodes* are nouns, phrases and products M·x, each with a value and a gradient. Shared weights
are read once on the way in and written once on the way out. A product that several tuples need is
computed once, and each matrix serves all its products while it is in the cache.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import inline, stage
from fastajl.kernels.simd.vectors import Table, aligned_zeros, load, prefetch, store, zeros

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
