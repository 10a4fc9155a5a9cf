"""Products and outer products for the nodes of one matrix, several sums at a time in registers.

Each load then serves several multiply-adds, and their latencies overlap. `pairs` has a row of
(input node, output node) for each product.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils

from fastajl.kernels.simd.flat import I64, intrinsic
from fastajl.kernels.simd.instructions import (
    lane_pointer,
    piecewise,
    read,
    read_vector,
    splat,
    vector_of,
    write_vector,
)
from fastajl.kernels.tuples.batch import GRADIENT, VALUE

Step = Callable[[Any], tuple[Any, list[Any]]]  # index -> (vector, pointers to its factors)


def _spare_registers(context: Any, lanes: int) -> int:
    """How many vectors fit in the CPU's registers, beside the two that a multiply-add reads."""
    floats = 32 * 16 if "+avx512f" in context.codegen().magic_tuple()[2] else 16 * 8
    return max(1, floats // lanes - 2)


def _sums(builder: Any, count: int, lanes: int, start: Any, stop: Any, step: Step) -> list[Any]:
    """For each of `count` factors, the sum of factor times vector over a range of steps."""
    sums = [cgutils.alloca_once_value(builder, vector_of(lanes)(None)) for _ in range(count)]
    with cgutils.for_range(builder, stop, start) as loop:
        vector, factors = step(loop.index)
        for total, factor in zip(sums, factors, strict=True):
            term = piecewise(
                builder, "fmul", splat(builder, read(builder, factor, 4), lanes), vector
            )
            builder.store(piecewise(builder, "fadd", builder.load(total), term), total)
    return [builder.load(total) for total in sums]


def _node_finder(builder: Any, kind: Any, nodes: Any, pairs: Any) -> Callable[[Any, int, int], Any]:
    def node(row: Any, column: int, part: int) -> Any:
        at = builder.add(builder.mul(row, I64(2)), I64(column))
        number = builder.load(builder.gep(builder.extract_value(pairs, 0), [at]))
        return lane_pointer(builder, kind, nodes, builder.zext(number, I64), I64(part))

    return node


@intrinsic
def multiply(
    _typing: Any, nodes: Any, pairs: Any, _start: Any, _stop: Any, matrices: Any, _matrix: Any
) -> Any:
    """For pairs[start:stop], output = matrices[matrix] · input, with a gradient of zero."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        node, lanes = _node_finder(builder, nodes, *arguments[:2]), nodes.lanes
        start, stop, base, matrix = arguments[2:]

        def tile(rows: list[Any]) -> None:
            inputs = [node(row, 0, VALUE) for row in rows]

            def step(j: Any) -> tuple[Any, list[Any]]:
                column = read_vector(
                    builder, lane_pointer(builder, matrices, base, matrix, j), lanes
                )
                return column, [builder.gep(x, [j]) for x in inputs]

            sums = _sums(builder, len(rows), lanes, I64(0), I64(matrices.dim), step)
            for row, total in zip(rows, sums, strict=True):
                write_vector(builder, total, node(row, 1, VALUE))
                write_vector(builder, vector_of(lanes)(None), node(row, 1, GRADIENT))

        for size in (size for size in (8, 4, 2, 1) if size <= _spare_registers(context, lanes)):
            tiles = builder.udiv(builder.sub(stop, start), I64(size))
            with cgutils.for_range(builder, tiles) as loop:
                first = builder.add(start, builder.mul(loop.index, I64(size)))
                tile([builder.add(first, I64(k)) for k in range(size)])
            start = builder.add(start, builder.mul(tiles, I64(size)))

    index = types.int64
    return types.void(nodes, pairs, index, index, matrices, index), emit


@intrinsic
def sum_outer_products(
    _typing: Any, nodes: Any, pairs: Any, _start: Any, _stop: Any, table: Any, _entry: Any
) -> Any:
    """table[entry] = the sum over pairs[start:stop] of the output's gradient times inputᵀ."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        node, lanes, dim = _node_finder(builder, nodes, *arguments[:2]), nodes.lanes, nodes.dim
        start, stop, base, entry = arguments[2:]

        def tile(first: Any, size: int) -> None:
            columns = [builder.add(first, I64(j)) for j in range(size)]

            def step(row: Any) -> tuple[Any, list[Any]]:
                x, delta = node(row, 0, VALUE), read_vector(builder, node(row, 1, GRADIENT), lanes)
                return delta, [builder.gep(x, [j]) for j in columns]

            for j, total in zip(
                columns, _sums(builder, size, lanes, start, stop, step), strict=True
            ):
                write_vector(builder, total, lane_pointer(builder, table, base, entry, j))

        size = _spare_registers(context, lanes)
        with cgutils.for_range(builder, I64(dim // size)) as loop:
            tile(builder.mul(loop.index, I64(size)), size)
        if dim % size:
            tile(I64(dim - dim % size), dim % size)

    index = types.int64
    return types.void(nodes, pairs, index, index, table, index), emit
