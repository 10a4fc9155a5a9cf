"""Lock-free AdaGrad on a batch's summed gradients.

Nearly every batch touches a few weights (prepositions, light verbs, pronouns, the gate's dense
features), and with many threads their cache lines would bounce between cores. Each thread then
*holds* their gradients privately, and applies each sum once every few batches. Where `held` is
None, none of that is compiled.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from fastajl.kernels.jit import inline, stage
from fastajl.kernels.simd.vectors import (
    Table,
    add_to,
    aligned_zeros,
    dimension,
    load,
    over_root,
    prefetch,
    spread,
    store,
    total,
    zeros,
)
from fastajl.kernels.tuples.batch import (
    FROZEN_ROW,
    GATE_WEIGHTS,
    GRADIENT,
    SUMS,
    VALUE,
    VECTORS,
    Batch,
    Gates,
    Weights,
)


class Step(NamedTuple):
    rate: float
    gate_rate: float
    l2: float
    row_sums: bool  # one sum for each row of a matrix, which halves its traffic to memory


class Hot(NamedTuple):
    """The rows of one kind of weight whose gradients are held."""

    place_of: np.ndarray  # -1 for a row that is written at once
    row_of: np.ndarray


class Held(NamedTuple):
    """One thread's held gradients."""

    period: int  # in batches
    turn: np.ndarray  # counts them; threads start apart, so that their writes do not meet
    hot_vectors: Hot
    hot_matrices: Hot
    hot_gate: Hot
    vectors: Table
    matrices: Table
    gate: np.ndarray


def hot_rows(is_hot: np.ndarray) -> Hot:
    rows = np.flatnonzero(is_hot).astype(np.int32)
    places = np.full(len(is_hot), -1, np.int32)
    places[rows] = np.arange(len(rows))
    return Hot(places, rows)


def new_held(dim: int, period: int, turn: int, vectors: Hot, matrices: Hot, gate: Hot) -> Held:
    gradients = Table(len(vectors.row_of), 1, dim), Table(len(matrices.row_of), dim + 1, dim)
    clock = aligned_zeros((1,), np.int64)
    clock[0] = turn
    return Held(
        period, clock, vectors, matrices, gate, *gradients, aligned_zeros(gate.row_of.shape)
    )


@inline
def _descend(table: Table, row: int, part: int, sums_part: int, gradient: Any, rate: float) -> None:
    sums = load(table, row, sums_part) + gradient * gradient
    store(table, row, sums_part, sums)
    add_to(table, row, part, -float32(rate) * over_root(gradient, sums))


@inline
def _touched(gradients: Table, at: int) -> bool:
    first = load(gradients, at, 0)
    return total(first * first) != 0


@inline
def _descend_gate(gate: np.ndarray, row: int, gradient: float, step: Step) -> None:
    gradient += float32(step.l2) * gate[row, 0]
    sums = gate[row, 1] + gradient * gradient
    gate[row, 1] = sums
    gate[row, 0] -= float32(step.gate_rate) * gradient / np.sqrt(sums)


@stage
def _descend_matrix(matrices: Table, matrix: int, gradients: Table, at: int, step: Step) -> None:
    dim = dimension(matrices)
    if step.row_sums:
        even = odd = zeros(matrices)
        for j in range(0, dim, 2):  # an odd dimension's last partner is a spare column of zeros
            left, right = load(gradients, at, j), load(gradients, at, j + 1)
            even, odd = even + left * left, odd + right * right
        sums = load(matrices, matrix, dim) + float32(1 / dim) * (even + odd)
        store(matrices, matrix, dim, sums)
        rates = over_root(spread(matrices, -step.rate), sums)
        for j in range(dim):
            add_to(matrices, matrix, j, rates * load(gradients, at, j))
    else:
        for j in range(dim):
            _descend(matrices, matrix, j, dim + j, load(gradients, at, j), step.rate)


@inline
def update_matrix(
    weights: Weights, batch: Batch, group: int, held: Held | None, step: Step
) -> None:
    matrices, products = weights.matrices, batch.products
    # Memory is idle here, and there are about as many vectors to update next as products.
    for k in range(products.group_ends[group], products.group_ends[group + 1]):
        prefetch(weights.vectors, batch.vectors.row_of[min(k, batch.used[VECTORS] - 1)], SUMS)
    matrix = products.matrices.row_of[group]
    if held is not None and held.hot_matrices.place_of[matrix] >= 0:
        place = held.hot_matrices.place_of[matrix]
        for j in range(dimension(matrices)):
            add_to(held.matrices, place, j, load(products.gradient, 0, j))
    else:
        _descend_matrix(matrices, matrix, products.gradient, np.int64(0), step)


@stage
def update_vectors(
    vectors: Table, nodes: Table, rows: np.ndarray, count: int, held: Held | None, step: Step
) -> None:
    for slot in range(count):
        ahead = rows[min(slot + 12, count - 1)]
        prefetch(vectors, ahead, SUMS)
        prefetch(vectors, ahead, VALUE)
        row, gradient = rows[slot], load(nodes, slot, GRADIENT)
        if held is not None and held.hot_vectors.place_of[row] >= 0:
            add_to(held.vectors, held.hot_vectors.place_of[row], 0, gradient)
        elif row != FROZEN_ROW:
            _descend(vectors, row, VALUE, SUMS, gradient, step.rate)


@stage
def update_gate(
    gate: np.ndarray, gates: Gates, used: np.ndarray, held: Held | None, step: Step
) -> None:
    for slot in range(used[GATE_WEIGHTS]):
        row = gates.weights.row_of[slot]
        if held is not None and held.hot_gate.place_of[row] >= 0:
            held.gate[held.hot_gate.place_of[row]] += gates.gradients[slot]
        else:
            _descend_gate(gate, row, gates.gradients[slot], step)
        gates.gradients[slot] = 0


@stage
def apply_held(weights: Weights, held: Held, step: Step, turns: int) -> None:
    """Apply the next `turns` slices of the held gradients; `period` slices make the whole."""
    nothing = zeros(weights.vectors)
    turn = held.turn[0] % held.period if turns < held.period else 0
    held.turn[0] += turns

    def due(rows: np.ndarray) -> range:
        return range(len(rows) * turn // held.period, len(rows) * (turn + turns) // held.period)

    rows = held.hot_vectors.row_of
    for at in due(rows):
        if _touched(held.vectors, at):
            _descend(weights.vectors, rows[at], VALUE, SUMS, load(held.vectors, at, 0), step.rate)
            store(held.vectors, at, 0, nothing)
    rows = held.hot_matrices.row_of
    for at in due(rows):
        if _touched(held.matrices, at):
            _descend_matrix(weights.matrices, rows[at], held.matrices, at, step)
            for j in range(dimension(held.matrices)):
                store(held.matrices, at, j, nothing)
    rows = held.hot_gate.row_of
    for at in due(rows):
        if held.gate[at] != 0:
            _descend_gate(weights.gate, rows[at], held.gate[at], step)
            held.gate[at] = 0
