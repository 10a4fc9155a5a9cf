"""LLVM instructions on vectors, from which the intrinsics are built."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from fastajl.kernels.simd.flat import I32, I64, mark

LINE = 64  # bytes in a cache line
LINE_LANES = LINE // 4
F32 = ir.FloatType()
# A vector is an array of these. LLVM takes one wide vector apart lane by lane unless its width is
# a power of two.
PIECE = ir.VectorType(F32, LINE_LANES)
FUSED = ("contract",)


def vector_of(lanes: int) -> Any:
    return ir.ArrayType(PIECE, lanes // LINE_LANES)


def lane_pointer(builder: Any, kind: Any, base: Any, entry: Any, part: Any) -> Any:
    vector = builder.add(builder.mul(entry, I64(kind.parts)), part)
    return builder.gep(base, [builder.mul(vector, I64(kind.lanes))], inbounds=True)


def as_piece(builder: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, PIECE.as_pointer())


def shuffle(builder: Any, left: Any, right: Any, lanes: Iterable[int]) -> Any:
    picks = list(lanes)
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(I32, len(picks)), picks))


def splat(builder: Any, scalar: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.Constant(ir.VectorType(F32, 1), None), scalar, I32(0))
    piece = shuffle(builder, one, one, [0] * LINE_LANES)
    return cgutils.pack_array(builder, [piece] * (lanes // LINE_LANES))


def pieces(builder: Any, vector: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, vector, vector.type.count)


def halves(builder: Any, piece: Any) -> list[Any]:
    half = piece.type.count // 2
    return [shuffle(builder, piece, piece, range(start, start + half)) for start in (0, half)]


def piecewise(builder: Any, instruction: str, left: Any, right: Any, flags: Any = FUSED) -> Any:
    pairs = zip(pieces(builder, left), pieces(builder, right), strict=True)
    return cgutils.pack_array(
        builder, [getattr(builder, instruction)(*p, flags=flags) for p in pairs]
    )


def folded(builder: Any, vector: Any) -> Any:
    """One piece with the same total as the vector."""
    total, *rest = pieces(builder, vector)
    for piece in rest:
        total = builder.fadd(total, piece, flags=FUSED)
    return total


def read(builder: Any, pointer: Any, align: int = LINE) -> Any:
    return mark(builder, builder.load(pointer, align=align), "table")


def write(builder: Any, value: Any, pointer: Any) -> None:
    mark(builder, builder.store(value, pointer, align=LINE), "table")


def _piece_pointers(builder: Any, pointer: Any, count: int) -> list[Any]:
    first = as_piece(builder, pointer)
    return [builder.gep(first, [I64(at)], inbounds=True) for at in range(count)]


def read_vector(builder: Any, pointer: Any, lanes: int) -> Any:
    places = _piece_pointers(builder, pointer, lanes // LINE_LANES)
    return cgutils.pack_array(builder, [read(builder, place) for place in places])


def write_vector(builder: Any, vector: Any, pointer: Any) -> None:
    places = _piece_pointers(builder, pointer, vector.type.count)
    for piece, place in zip(pieces(builder, vector), places, strict=True):
        write(builder, piece, place)
