"""Composition: products M·x (Eq. 15) and sums x + y, forward and backward."""

from fastajl.kernels.jit import inline, stage
from fastajl.kernels.simd.transposed import add_transposed_product
from fastajl.kernels.simd.vectors import Table, add_to, dimension, load, prefetch, store, zeros
from fastajl.kernels.tuples.batch import (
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
from fastajl.kernels.tuples.tiles import multiply, sum_outer_products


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

    for group in range(groups):
        matrix, upcoming = batch.matrices.row_of[group], min(group + 2, groups - 1)
        for j in range(dimension(matrices) + 1):  # the columns, and the sums that follow them
            prefetch(matrices, batch.matrices.row_of[upcoming], j)
        multiply(nodes, grouped, ends[group], ends[group + 1], matrices, matrix)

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
def products_backward(weights: Weights, batch: Batch, group: int, out: Table, place: int) -> None:
    """Pass one matrix's gradients to its inputs, and write its own to out[place]."""
    matrices, last_vector = weights.matrices, batch.used[VECTORS] - 1
    nodes, grouped, matrix = batch.nodes, batch.grouped, batch.matrices.row_of[group]
    start, stop = batch.group_ends[group], batch.group_ends[group + 1]
    sum_outer_products(nodes, grouped, start, stop, out, place)
    for k in range(start, stop):
        # Memory is idle here, and there are about as many vectors to update as products.
        prefetch(weights.vectors, batch.vectors.row_of[min(k, last_vector)], SUMS)
        delta = load(nodes, grouped[k, 1], GRADIENT)
        add_transposed_product(nodes, grouped[k, 0], GRADIENT, matrices, matrix, delta)
