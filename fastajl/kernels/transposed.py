"""Mᵀ·y for a matrix stored by column: the one product that needs sums across lanes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastajl.kernels.flat import I64, intrinsic
from fastajl.kernels.instructions import (
    F32,
    as_vector,
    folded,
    lane_pointer,
    piecewise,
    read,
    read_vector,
    shuffle,
    write,
)

BLOCK = 8

# Three rounds of pairwise sums take eight vectors to the vector of their eight totals.
# The first two stay inside 128-bit halves, where shuffles are cheapest.
_NEIGHBOURS = ((0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15))
_HALVES = ((0, 1, 2, 3, 12, 13, 14, 15), (4, 5, 6, 7, 8, 9, 10, 11))


def _totals(builder: Any, vectors: list[Any]) -> Any:
    for picks in (_NEIGHBOURS, _NEIGHBOURS, _HALVES):
        vectors = [
            builder.fadd(*(shuffle(builder, left, right, pick) for pick in picks))
            for left, right in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]


@intrinsic
def add_transposed_product(
    _typing: Any, table: Any, _entry: Any, _part: Any, matrices: Any, _matrix: Any, vector: Any
) -> Any:
    """table[entry, part] += matrices[matrix]ᵀ · vector"""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        target = lane_pointer(builder, table, *arguments[:3])
        base, matrix, factor = arguments[3:]

        def add_block(first: Any, columns: int) -> None:
            dots = [ir.VectorType(F32, BLOCK)(None)] * BLOCK
            for k in range(columns):
                pointer = lane_pointer(builder, matrices, base, matrix, builder.add(first, I64(k)))
                column = read_vector(builder, pointer, vector.lanes)
                dots[k] = folded(builder, piecewise(builder, "fmul", column, factor))
            out = as_vector(builder, builder.gep(target, [first]), BLOCK)
            write(builder, builder.fadd(read(builder, out, 32), _totals(builder, dots)), out, 32)

        blocks, rest = divmod(matrices.dim, BLOCK)
        with cgutils.for_range(builder, I64(blocks)) as loop:
            add_block(builder.mul(loop.index, I64(BLOCK)), BLOCK)
        if rest:
            add_block(I64(blocks * BLOCK), rest)

    index = types.int64
    return types.void(table, index, index, matrices, index, vector), emit
