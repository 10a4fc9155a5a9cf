"""Composition: c(VO) = M(V)·v(O), and likewise v(PN) (Eq. 15)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from fastajl.kernels.jit import stage
from fastajl.kernels.simd.flat import I64, element_pointer, emit_prefetch, intrinsic
from fastajl.kernels.simd.instructions import (
    LANES,
    LINE,
    PIECE,
    REGISTERS,
    broadcast,
    lane_pointer,
    multiply_add,
    piece_pointer,
    read,
    totals,
    write,
)
from fastajl.kernels.simd.vectors import Table, dimension, prefetch
from fastajl.kernels.tuples.batch import GRADIENT, MATRICES, PRODUCTS, VALUE, Products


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
        matrix, upcoming = matrix_of[group], matrix_of[min(group + 3, groups - 1)]
        prefetch(matrices, matrix, dimension(matrices))  # its sums
        multiply(nodes, grouped, ends[group], ends[group + 1], matrices, (matrix, upcoming))


@stage
def compose_backward(matrices: Table, nodes: Table, products: Products, group: int) -> None:
    """Pass one matrix's gradients to its nouns, and leave its own in `products.gradient`."""
    start, stop = products.group_ends[group], products.group_ends[group + 1]
    matrix = products.matrices.row_of[group]
    sum_outer_products(nodes, products.grouped, start, stop, products.gradient, (0,))
    add_transposed_products(nodes, products.grouped, start, stop, matrices, (matrix,))


# The three matrix products of training, for all the nodes of one matrix at once.
#
# Each keeps a *tile* of sums in registers, so that a load serves several multiply-adds and their
# latencies overlap. Matrices are stored by column. All three take the same arguments: the nodes;
# `pairs`, with a row of (input node, output node) for each product; the start and stop of the rows
# to use; a table of matrices; and a tuple of its entries, of which the first is M.

INPUT, OUTPUT = 0, 1
WIDEST, TALLEST = 4, 8  # of a tile, in pieces and in factors
FEWEST = 4  # products in a tile, where the last is repeated: fewer would take as long


class _Emitter:
    """Writes the instructions for one call."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.builder, self.kinds = context, builder, signature.args
        self.nodes, self.pairs, self.start, self.stop, self.matrices, entries = arguments
        self.entries = cgutils.unpack_tuple(builder, entries)
        self.dim, self.pieces = self.kinds[0].dim, self.kinds[0].lanes // LANES

    def node(self, row: Any, side: int, part: int) -> Any:
        context, builder = self.context, self.builder
        at = element_pointer(context, builder, self.kinds[1], self.pairs, row, I64(side))
        number = builder.zext(builder.load(at), I64)
        return lane_pointer(context, builder, self.kinds[0], self.nodes, number, I64(part))

    def column(self, j: Any, which: int = 0) -> Any:
        place = self.matrices, self.entries[which], j
        return lane_pointer(self.context, self.builder, self.kinds[4], *place)

    def run(self, first: Any, count: int) -> list[Any]:
        return [self.builder.add(first, I64(k)) for k in range(count)]

    @contextmanager
    def loop(self, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
        with cgutils.for_range_slice(self.builder, start, stop, I64(step)) as (index, _):
            yield index

    def blocks(self, count: int, size: int) -> Iterator[list[Any]]:
        """range(count) in blocks: one loop over the whole ones, and then the rest."""
        whole = count - count % size
        if whole:
            with self.loop(I64(0), I64(whole), size) as first:
                yield self.run(first, size)
        if count % size:
            yield self.run(I64(whole), count % size)

    def strips(self) -> Iterator[tuple[list[Any], int]]:
        """Some pieces of a vector, and by how many factors the registers can multiply them."""
        for strip in self.blocks(self.pieces, WIDEST):
            yield strip, min(TALLEST, (REGISTERS - 4) // len(strip))

    def tile(
        self, strip: list[Any], height: int, start: Any, stop: Any, step: Callable[[Any], Any]
    ) -> list[list[Any]]:
        """Sums of factor times strip. step(index) points to a vector and to `height` factors."""
        builder, zero = self.builder, PIECE(None)
        sums = [[cgutils.alloca_once_value(builder, zero) for _ in strip] for _ in range(height)]
        with self.loop(start, stop) as index:
            vector, factors = step(index)
            factors = [broadcast(builder, read(builder, factor, 4)) for factor in factors]
            for at, piece in enumerate(strip):
                value = read(builder, piece_pointer(builder, vector, piece))
                for factor, row in zip(factors, sums, strict=True):
                    total = multiply_add(builder, factor, value, builder.load(row[at]))
                    builder.store(total, row[at])
        return [[builder.load(total) for total in row] for row in sums]

    def write(self, vector: Any, strip: list[Any], values: list[Any]) -> None:
        for piece, value in zip(strip, values, strict=True):
            write(self.builder, value, piece_pointer(self.builder, vector, piece))


def _matrix_product(emit: Callable[[_Emitter, Any], None]) -> Any:
    def typed(
        _typing: Any, nodes: Any, pairs: Any, _start: Any, _stop: Any, matrices: Any, entries: Any
    ) -> Any:
        index, entries = types.int64, types.UniTuple(types.int64, len(entries))
        signature = types.void(nodes, pairs, index, index, matrices, entries)
        return signature, lambda context, builder, *call: emit(
            _Emitter(context, builder, *call), builder
        )

    return intrinsic(typed)


@_matrix_product
def multiply(code: _Emitter, builder: Any) -> None:
    """output = M · input, with a gradient of zero. The second entry is prefetched meanwhile."""

    def tile(strip: list[Any], rows: list[Any]) -> None:
        inputs = [code.node(row, INPUT, VALUE) for row in rows]

        def step(j: Any) -> tuple[Any, list[Any]]:
            for piece in strip[:: LINE // 4 // LANES]:
                emit_prefetch(builder, piece_pointer(builder, code.column(j, 1), piece))
            return code.column(j), [builder.gep(x, [j]) for x in inputs]

        sums = code.tile(strip, len(rows), I64(0), I64(code.dim), step)
        for row, values in zip(rows, sums, strict=True):
            code.write(code.node(row, OUTPUT, VALUE), strip, values)
            code.write(code.node(row, OUTPUT, GRADIENT), strip, [PIECE(None)] * len(strip))

    last = builder.sub(code.stop, I64(1))
    for strip, height in code.strips():
        rest = builder.sub(code.stop, builder.urem(builder.sub(code.stop, code.start), I64(height)))
        with code.loop(code.start, rest, height) as row:
            tile(strip, code.run(row, height))
        with code.loop(rest, code.stop, few := min(height, FEWEST)) as row:
            rows = code.run(row, few)
            tile(strip, [builder.select(builder.icmp_signed("<", r, last), r, last) for r in rows])


@_matrix_product
def sum_outer_products(code: _Emitter, builder: Any) -> None:
    """M = the sum of the output's gradient times inputᵀ."""

    def tile(strip: list[Any], columns: list[Any]) -> None:
        def step(row: Any) -> tuple[Any, list[Any]]:
            x = code.node(row, INPUT, VALUE)
            return code.node(row, OUTPUT, GRADIENT), [builder.gep(x, [j]) for j in columns]

        sums = code.tile(strip, len(columns), code.start, code.stop, step)
        for j, values in zip(columns, sums, strict=True):
            code.write(code.column(j), strip, values)

    for strip, height in code.strips():
        for columns in code.blocks(code.dim, height):
            tile(strip, columns)


@_matrix_product
def add_transposed_products(code: _Emitter, builder: Any) -> None:
    """The input's gradient += Mᵀ · the output's gradient."""
    for block in code.blocks(code.dim, LANES):
        columns = [code.column(j) for j in block]
        with code.loop(code.start, code.stop) as row:
            delta, dots = code.node(row, OUTPUT, GRADIENT), [None] * len(block)
            for piece in range(code.pieces):
                factor = read(builder, piece_pointer(builder, delta, piece))
                for k, column in enumerate(columns):
                    value = read(builder, piece_pointer(builder, column, piece))
                    dots[k] = multiply_add(builder, factor, value, dots[k])
            out = piece_pointer(builder, builder.gep(code.node(row, INPUT, GRADIENT), block[:1]), 0)
            write(builder, builder.fadd(read(builder, out), totals(builder, dots)), out)
