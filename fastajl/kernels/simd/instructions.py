"""The processor, and its instructions on vectors, from which the intrinsics are built.

A vector is an array of *pieces*, each as wide as one of this CPU's registers. LLVM would take a
single wide vector apart lane by lane unless its width were a power of two.
"""

from collections.abc import Iterable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils

from fastajl.kernels.simd.flat import I32, I64, check_index, mark

_config: Any = numba.config
NAME: str = _config.CPU_NAME or binding.get_host_cpu_name()
FEATURES: str = _config.CPU_FEATURES
if FEATURES is None:
    try:
        FEATURES = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform
        FEATURES = ""

LINE = 64  # bytes in a cache line
# Floats in a vector register, and how many registers there are. Two of NEON's count as one.
LANES, REGISTERS = (16, 32) if "+avx512f" in FEATURES else (8, 16)

F32 = ir.FloatType()
PIECE = ir.VectorType(F32, LANES)
FUSED = ("contract",)


def vector_of(lanes: int) -> Any:
    return ir.ArrayType(PIECE, lanes // LANES)


def unchecked_pointer(builder: Any, kind: Any, table: Any, entry: Any, part: Any) -> Any:
    vector = builder.add(builder.mul(entry, I64(kind.parts)), part)
    return builder.gep(builder.extract_value(table, 0), [builder.mul(vector, I64(kind.lanes))])


def lane_pointer(context: Any, builder: Any, kind: Any, table: Any, entry: Any, part: Any) -> Any:
    """Where table[entry, part] starts."""
    check_index(context, builder, entry, builder.extract_value(table, 1), kind)
    check_index(context, builder, part, I64(kind.parts), kind)
    return unchecked_pointer(builder, kind, table, entry, part)


def piece_pointer(builder: Any, pointer: Any, piece: Any) -> Any:
    first = builder.bitcast(pointer, PIECE.as_pointer())
    return builder.gep(first, [I64(piece) if isinstance(piece, int) else piece], inbounds=True)


def shuffle(builder: Any, left: Any, right: Any, lanes: Iterable[int]) -> Any:
    picks = list(lanes)
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(I32, len(picks)), picks))


def broadcast(builder: Any, scalar: Any) -> Any:
    one = builder.insert_element(PIECE(None), scalar, I32(0))
    return builder.shuffle_vector(one, one, ir.VectorType(I32, LANES)(None))


def splat(builder: Any, scalar: Any, lanes: int) -> Any:
    return cgutils.pack_array(builder, [broadcast(builder, scalar)] * (lanes // LANES))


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


def multiply_add(builder: Any, left: Any, right: Any, total: Any) -> Any:
    product = builder.fmul(left, right, flags=FUSED)
    return product if total is None else builder.fadd(total, product, flags=FUSED)


def folded(builder: Any, vector: Any) -> Any:
    """One piece with the same total as the vector."""
    total, *rest = pieces(builder, vector)
    for piece in rest:
        total = builder.fadd(total, piece, flags=FUSED)
    return total


def totals(builder: Any, some: list[Any]) -> Any:
    """One piece that holds the total of each of up to LANES pieces, and then zeros.

    Each round halves their number. The first two stay inside groups of four lanes, where shuffles
    are cheapest, and interleave because x86's own pairwise addition is slow.
    """
    fours = range(0, LANES, 4)
    rounds = [
        [[four + half + k for four in fours for k in pattern] for half in (0, 2)]
        for pattern in ((0, LANES, 1, LANES + 1), (0, 1, LANES, LANES + 1))
    ]
    across = [[four + k for four in range(odd, 2 * LANES, 8) for k in range(4)] for odd in (0, 4)]
    for picks in rounds + [across] * (LANES.bit_length() - 3):
        some = some + [PIECE(None)] * (len(some) % 2)
        some = [
            builder.fadd(*(shuffle(builder, left, right, pick) for pick in picks))
            for left, right in zip(some[::2], some[1::2], strict=True)
        ]
    return some[0]


def read(builder: Any, pointer: Any, align: int = 4 * LANES) -> Any:
    return mark(builder, builder.load(pointer, align=align), "table")


def write(builder: Any, value: Any, pointer: Any) -> None:
    mark(builder, builder.store(value, pointer, align=4 * LANES), "table")


def read_vector(builder: Any, pointer: Any, lanes: int) -> Any:
    places = [piece_pointer(builder, pointer, at) for at in range(lanes // LANES)]
    return cgutils.pack_array(builder, [read(builder, place) for place in places])


def write_vector(builder: Any, vector: Any, pointer: Any) -> None:
    for at, piece in enumerate(pieces(builder, vector)):
        write(builder, piece, piece_pointer(builder, pointer, at))
