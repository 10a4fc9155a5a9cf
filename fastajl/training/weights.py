"""The weights of a training run, as the kernels keep them and as plain arrays."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.simd.vectors import Table, aligned_zeros, padded
from fastajl.kernels.tuples.batch import FROZEN_ROW, SUMS, VALUE, Weights
from fastajl.training.settings import Settings
from fastajl.training.threads import Threads

DRAWN_AT_ONCE = 8192  # vectors and sums for each generator, whatever the threads and the CPU


class Arrays(NamedTuple):
    """The weights without their padding and sums. Matrices are by column."""

    vectors: np.ndarray
    matrices: np.ndarray
    gate: np.ndarray


def zero_weights(dim: int, vectors: int, matrices: int, gate: int) -> Weights:
    return Weights(Table(vectors, 2, dim), Table(matrices, 2 * dim, dim), aligned_zeros((gate, 2)))


def initialise(weights: Weights, settings: Settings, threads: Threads) -> None:
    """Section 4.2, with 1/d and 1/d² as standard deviations, as in the authors' code."""
    dim, sums = settings.dim, settings.initial_sums
    spreads = (settings.initial_scale / dim, 1 / dim**2)

    def fill(_thread: int, piece: tuple[int, int, int]) -> None:
        which, start, stop = piece
        values, own_sums = np.split(weights[:2][which].array[start:stop], 2, axis=1)
        random = np.random.default_rng([settings.seed, which, start])
        shape = (*values.shape[:2], dim)
        values[..., :dim] = random.standard_normal(shape, np.float32) * spreads[which]
        own_sums[...] = sums

    for which, table in enumerate(weights[:2]):
        rows, step = len(table.array), DRAWN_AT_ONCE // table.array.shape[1]
        threads.share(fill, [(which, start, start + step) for start in range(0, rows, step)])
    weights.vectors.unpadded[FROZEN_ROW, VALUE] = 1
    weights.gate[:, SUMS] = sums


def views(weights: Weights, part: int) -> Arrays:
    """Views of the values, or of their sums."""
    vectors, matrices, gate = weights
    columns = slice(part * matrices.dim, (part + 1) * matrices.dim)
    return Arrays(vectors.unpadded[:, part], matrices.unpadded[:, columns], gate[:, part])


def weight_bytes(dim: int, vectors: int, matrices: int) -> int:
    """Weights and sums, padded, and one unpadded copy of the best epoch."""
    return 4 * (vectors + matrices * dim) * (2 * padded(dim) + dim)
