"""Composition: products M·x (Eq. 15) and sums x + y, forward and backward."""

from fastajl.kernels.batch import (
    ADDITIONS,
    GRADIENT,
    MATRICES,
    PRODUCTS,
    SUMS,
    VALUE,
    VECTORS,
    Batch,
    Weights,
)
from fastajl.kernels.jit import inline, stage
from fastajl.kernels.transposed import add_transposed_product
from fastajl.kernels.vectors import Table, add_to, dimension, lane, load, prefetch, store, zeros


@inline
def _together(matrices: Table) -> int:
    """How many sums to build at once. Two wide vectors would not fit AVX2's 16 registers."""
    return 2 if dimension(matrices) <= 32 else 1


@stage
def compose(matrices: Table, batch: Batch) -> None:
    nodes, grouped, ends, products = batch.nodes, batch.grouped, batch.group_ends, batch.products
    groups, count = batch.used[MATRICES], batch.used[PRODUCTS]

    # A counting sort by matrix. Group g ends up between ends[g] and ends[g + 1].
    for group in range(groups + 1):
        ends[group] = 0
    for k in range(count):
        ends[products[k, 0]] += 1
    for group in range(groups):
        ends[group + 1] += ends[group]
    for k in range(count):
        ends[products[k, 0]] -= 1
        at = ends[products[k, 0]]
        grouped[at, 0] = products[k, 1]
        grouped[at, 1] = batch.first_product + k

    together = _together(matrices)
    for group in range(groups):
        matrix = batch.matrices.row_of[group]
        upcoming = batch.matrices.row_of[min(group + 1, groups - 1)]
        last = ends[group + 1] - 1
        # Two products at once share each column's load and hide the latency of multiply-adds.
        for k in range(ends[group], last + 1, together):
            other = min(k + together - 1, last)
            x, y = grouped[k, 0], grouped[other, 0]
            first = second = zeros(nodes)
            for j in range(dimension(matrices)):
                prefetch(matrices, upcoming, j)
                column = load(matrices, matrix, j)
                first = first + lane(nodes, x, VALUE, j) * column
                second = second + lane(nodes, y, VALUE, j) * column if together > 1 else first
            store(nodes, grouped[k, 1], VALUE, first)
            store(nodes, grouped[k, 1], GRADIENT, zeros(nodes))
            store(nodes, grouped[other, 1], VALUE, second)
            store(nodes, grouped[other, 1], GRADIENT, zeros(nodes))

    for k in range(batch.used[ADDITIONS]):
        x, y = batch.additions[k, 0], batch.additions[k, 1]
        store(nodes, batch.first_addition + k, VALUE, load(nodes, x, VALUE) + load(nodes, y, VALUE))
        store(nodes, batch.first_addition + k, GRADIENT, zeros(nodes))


@inline
def additions_backward(batch: Batch) -> None:
    for k in range(batch.used[ADDITIONS]):
        gradient = load(batch.nodes, batch.first_addition + k, GRADIENT)
        add_to(batch.nodes, batch.additions[k, 0], GRADIENT, gradient)
        add_to(batch.nodes, batch.additions[k, 1], GRADIENT, gradient)


@stage
def products_backward(weights: Weights, batch: Batch, group: int, sums: Table, place: int) -> None:
    """Pass one matrix's gradients to its inputs, and add its own to sums[place]."""
    matrices, last_vector = weights.matrices, batch.used[VECTORS] - 1
    nodes, grouped, dim = batch.nodes, batch.grouped, dimension(matrices)
    start, stop = batch.group_ends[group], batch.group_ends[group + 1]
    matrix = batch.matrices.row_of[group]
    upcoming = batch.matrices.row_of[min(group + 1, batch.used[MATRICES] - 1)]
    together = _together(matrices)
    # A sum of outer products, formed two columns at a time in registers. An odd dimension's last
    # partner is a padding lane, and `sums` has a spare column for it.
    for j in range(0, dim, together):
        prefetch(matrices, upcoming, j)
        prefetch(matrices, upcoming, j + together - 1)
        left, right = load(sums, place, j), load(sums, place, j + 1)
        for k in range(start, stop):
            delta = load(nodes, grouped[k, 1], GRADIENT)
            left = left + lane(nodes, grouped[k, 0], VALUE, j) * delta
            right = right + lane(nodes, grouped[k, 0], VALUE, j + 1) * delta
        store(sums, place, j, left)
        if together > 1:
            store(sums, place, j + 1, right)
    for k in range(start, stop):
        # Memory is idle here, and there are about as many vectors to update as products.
        prefetch(weights.vectors, batch.vectors.row_of[min(k, last_vector)], SUMS)
        delta = load(nodes, grouped[k, 1], GRADIENT)
        add_transposed_product(nodes, grouped[k, 0], GRADIENT, matrices, matrix, delta)
