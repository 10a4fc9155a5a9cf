"""Composition: c(VO) = M(V)·v(O), and likewise v(PN) (Eq. 15)."""

import numpy as np

from fastajl.kernels.jit import stage
from fastajl.kernels.simd.vectors import Table, dimension, prefetch
from fastajl.kernels.tuples.batch import MATRICES, PRODUCTS, Products
from fastajl.kernels.tuples.tiles import add_transposed_products, multiply, sum_outer_products


@stage
def compose(matrices: Table, nodes: Table, products: Products, used: np.ndarray) -> None:
    inputs, grouped, ends = products.inputs, products.grouped, products.group_ends
    groups, count, matrix_of = used[MATRICES], used[PRODUCTS], products.matrices.row_of

    # A counting sort by matrix. Group g ends up between ends[g] and ends[g + 1].
    for group in range(groups + 1):
        ends[group] = 0
    for k in range(count):
        ends[inputs[k, 0]] += 1
    for group in range(groups):
        ends[group + 1] += ends[group]
    for k in range(count):
        at = ends[inputs[k, 0]] - 1
        ends[inputs[k, 0]] = at
        grouped[at, 0], grouped[at, 1] = inputs[k, 1], products.first_node + k

    for group in range(groups):
        matrix, upcoming = matrix_of[group], matrix_of[min(group + 1, groups - 1)]
        prefetch(matrices, matrix, dimension(matrices))  # its sums
        multiply(nodes, grouped, ends[group], ends[group + 1], matrices, (matrix, upcoming))


@stage
def compose_backward(matrices: Table, nodes: Table, products: Products, group: int) -> None:
    """Pass one matrix's gradients to its nouns, and leave its own in `products.gradient`."""
    start, stop = products.group_ends[group], products.group_ends[group + 1]
    matrix = products.matrices.row_of[group]
    sum_outer_products(nodes, products.grouped, start, stop, products.gradient, (0,))
    add_transposed_products(nodes, products.grouped, start, stop, matrices, (matrix,))
