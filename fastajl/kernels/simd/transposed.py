"""Mᵀ·y for a matrix stored by column: the one product that needs sums across lanes."""

from typing import Any

from numba import types
from numba.core import cgutils

from fastajl.kernels.simd.flat import I64, intrinsic
from fastajl.kernels.simd.instructions import (
    LINE_LANES,
    PIECE,
    as_piece,
    folded,
    lane_pointer,
    piecewise,
    read,
    read_vector,
    shuffle,
    write,
)

# Four rounds of pairwise sums take 16 vectors to the vector of their 16 totals. The first pairs
# 256-bit halves, which AVX2 holds apart anyway. The next two stay inside 128-bit quarters, where
# shuffles are cheapest.
_HALVES = ((*range(8), *range(16, 24)), (*range(8, 16), *range(24, 32)))
_NEIGHBOURS = [[q + odd + k for q in (0, 4, 8, 12) for k in (0, 2, 16, 18)] for odd in (0, 1)]
_QUARTERS = [[q + k for q in qs for k in range(4)] for qs in ((0, 16, 8, 24), (4, 20, 12, 28))]


def _totals(builder: Any, vectors: list[Any]) -> Any:
    vectors = [vectors[k + half] for k in range(8) for half in (0, 8)]
    for picks in (_HALVES, _NEIGHBOURS, _NEIGHBOURS, _QUARTERS):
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
            dots = [PIECE(None)] * LINE_LANES
            for k in range(columns):
                pointer = lane_pointer(builder, matrices, base, matrix, builder.add(first, I64(k)))
                column = read_vector(builder, pointer, vector.lanes)
                dots[k] = folded(builder, piecewise(builder, "fmul", column, factor))
            out = as_piece(builder, builder.gep(target, [first]))
            write(builder, builder.fadd(read(builder, out), _totals(builder, dots)), out)

        blocks, rest = divmod(matrices.dim, LINE_LANES)
        with cgutils.for_range(builder, I64(blocks)) as loop:
            add_block(builder.mul(loop.index, I64(LINE_LANES)), LINE_LANES)
        if rest:
            add_block(I64(blocks * LINE_LANES), rest)

    index = types.int64
    return types.void(table, index, index, matrices, index, vector), emit
