"""What the training loop needs from a task, and the part that all tasks have in common."""

import abc
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastajl.kernels.simd.vectors import Table, aligned_zeros, padded
from fastajl.kernels.tuples.adagrad import Held, Step, hot_rows, new_held
from fastajl.kernels.tuples.batch import FROZEN_ROW, SUMS, VALUE, Gating, Weights
from fastajl.training.settings import Settings
from fastajl.training.threads import Threads

HOLD_FROM = 8  # threads; with two, holding costs more than it saves
PERIOD = 6  # batches for which a hot weight's gradient is held; 32 cost 0.013 in accuracy

Worker = Callable[[Step, int, int, int], float]  # (step, key, start, stop) -> loss


class Arrays(NamedTuple):
    """The weights without their padding and sums. Matrices are by column."""

    vectors: np.ndarray
    matrices: np.ndarray
    gate: np.ndarray


class Task(abc.ABC):
    unit: str  # what an example is called
    size: int  # training examples in an epoch
    weights: Weights
    gating: Gating

    def __init__(self, settings: Settings, threads: Threads) -> None:
        self.settings, self.threads = settings, threads
        self.shuffling_seconds = 0.0  # spent once on the order of examples; part of epoch 1
        self.holds = False

    @property
    def phrases(self) -> int:
        return len(self.gating.indicators)

    @abc.abstractmethod
    def worker(self, held: Held) -> Worker:
        """A kernel call with scratch space of its own."""

    @abc.abstractmethod
    def accuracy(self) -> float:
        """On the development split, with the weights as they are."""

    @abc.abstractmethod
    def alphas(self) -> np.ndarray:
        """α for each candidate phrase, with the weights as they are."""

    @abc.abstractmethod
    def touches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How often an example touches each vector, matrix and gate weight, on average."""

    def start_weights(self, vectors: int, matrices: int, gate: int) -> None:
        """Section 4.2, with 1/d and 1/d² as standard deviations, as in the authors' code."""
        dim, sums = self.settings.dim, self.settings.initial_sums
        self.weights = Weights(
            Table(vectors, 2, dim), Table(matrices, 2 * dim, dim), aligned_zeros((gate, 2))
        )
        spreads = (self.settings.initial_scale / dim, 1 / dim**2)

        def fill(which: int, rows: slice) -> None:
            table = self.weights[:2][which]
            values, own_sums = np.split(table.array[rows], 2, axis=1)
            random = np.random.default_rng([self.settings.seed, which, rows.start])
            shape = (*values.shape[:2], dim)
            values[..., :dim] = random.standard_normal(shape, np.float32) * spreads[which]
            own_sums[...] = sums

        for which, table in enumerate(self.weights[:2]):
            self.threads.slices(functools.partial(fill, which), table.array)
        self.weights.vectors.unpadded[FROZEN_ROW, VALUE] = 1
        self.weights.gate[:, SUMS] = sums

    def live(self, part: int = VALUE) -> Arrays:
        """Views of the weights, or of their sums."""
        vectors, matrices, gate = self.weights
        columns = slice(part * matrices.dim, (part + 1) * matrices.dim)
        return Arrays(vectors.unpadded[:, part], matrices.unpadded[:, columns], gate[:, part])

    def copy(self, source: Arrays, target: Arrays) -> None:
        for one, other in zip(source, target, strict=True):
            self.threads.slices(lambda rows: np.copyto(other[rows], one[rows]), one)  # noqa: B023

    def workers(self, count: int) -> list[Worker]:
        return [self.worker(held) for held in self.holdings(count)]

    def holdings(self, count: int) -> list[Held]:
        """Hold the weights that a thread touches more than once in a period."""
        period = PERIOD if self.settings.share and count >= HOLD_FROM else 1
        self.holds = period > 1
        least = 1 / (period * self.settings.batch_size) if self.holds else np.inf
        touches = self.touches()
        touches[0][FROZEN_ROW] = 0
        hot = [hot_rows(rate > least) for rate in touches]
        return [new_held(self.settings.dim, period, turn, *hot) for turn in range(count)]


def weight_bytes(dim: int, vectors: int, matrices: int) -> int:
    """Weights and sums, padded, and one unpadded copy of the best epoch."""
    return 4 * (vectors + matrices * dim) * (2 * padded(dim) + dim)
