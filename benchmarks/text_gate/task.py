"""The task for the shared training loop, and its result as a scorer."""

import functools

import numpy as np

from benchmarks.text_gate import kernels
from fastajl.kernels.adagrad import Held, Step
from fastajl.kernels.batch import Batch, Capacity, Gating, new_batch
from fastajl.kernels.sampling import noise_tables
from fastajl.kernels.stream import Stream
from fastajl.latent.counting import Windows
from fastajl.latent.finding import Phrases
from fastajl.latent.space import LatentSpace
from fastajl.latent.tokens import Text
from fastajl.model.parameters import sigmoid
from fastajl.model.scorer import unit
from fastajl.training.settings import Settings
from fastajl.training.task import Task, Worker
from fastajl.training.threads import Threads

WORDS, WINDOW = 20_000, 5
COMMON = 200  # occurrences, above which a word is thinned as in word2vec
DENSE = 3


class GateSpace(LatentSpace):
    """Scores by α, and embeds by the gated vectors."""

    alphas: np.ndarray
    family = "text gate"

    def _values(self, rows: np.ndarray) -> np.ndarray:
        return self.alphas[rows]


class TextTask(Task):
    unit = "occurrences"

    def __init__(
        self, text: Text, phrases: Phrases, by_matrix: bool, settings: Settings, threads: Threads
    ) -> None:
        super().__init__(settings, threads)
        self.text, self.found, random = text, phrases, np.random.default_rng(0)
        self.words = np.union1d(np.arange(min(WORDS, len(text.words))), phrases.words)
        rows, kept = np.zeros(len(text.words) + 1, np.int32), np.zeros(len(text.words) + 1, "f4")
        rows[self.words] = 1 + np.arange(len(self.words))
        kept[self.words] = np.sqrt(COMMON / text.counts[self.words])
        alone = np.flatnonzero(random.random(len(text.tokens), "f4") < kept[text.tokens])
        numbers = np.repeat(np.arange(len(phrases.counts)), phrases.counts)
        examples = np.vstack(
            [
                np.column_stack([alone, alone, 0 * alone - 1]),
                np.column_stack([phrases.spans, numbers]),
            ],
            dtype=np.int32,
        )
        held_out = np.arange(len(examples)) % max(10, len(examples) // 50_000) == 0
        self.stream, self.development = Stream(examples[~held_out], 0), examples[held_out]
        self.size = len(self.stream.occurrences)
        windows = Windows(text, WORDS, WINDOW, threads)
        counts = text.counts[~text.is_stop][: windows.width]
        noise = noise_tables([(np.arange(windows.width), counts)])
        first_context = 1 + len(self.words)
        self.source = kernels.Source(
            rows[text.tokens], windows.contexts, first_context, WINDOW, noise, by_matrix
        )
        self.pairs, own = rows[phrases.words], np.arange(len(phrases.counts))
        expected = text.counts[phrases.words].prod(axis=1) / text.counts.sum()
        features = np.log(np.column_stack([phrases.counts, phrases.counts / expected]))
        offsets = DENSE + first_context * np.arange(3)
        self.gating = Gating(
            (np.column_stack([self.pairs, own]) + offsets).astype(np.uint32),
            (features / np.abs(features).max(axis=0)).astype(np.float32),
            first_context + windows.width,
            -1.0,
            False,
        )
        self.start_weights(self.gating.first_row + len(own), 2, offsets[2] + len(own))
        self.live().matrices[:] = np.eye(settings.dim)

    def scratch(self, size: int) -> tuple[Batch, np.ndarray]:
        terms = 4 * kernels.CONTEXTS * size
        batch = new_batch(self.weights, Capacity(2 * size + terms, 2 * size, size, size, terms))
        batch.signs[:] = np.tile([1, -1, -1, -1], terms // 2)
        return batch, np.zeros((size, kernels.TARGETS + 4 * kernels.CONTEXTS), np.int32)

    def worker(self, held: Held) -> Worker:
        batch, drawn = self.scratch(self.settings.batch_size)
        places = np.zeros(len(drawn), np.uint32)
        bound = (self.weights, self.gating, batch, held, self.stream, self.source, places, drawn)
        kernel = kernels.train_text.compiled_for(*bound, Step(0.0, 0.0, 0.0, False), 0, 0, 0)
        return functools.partial(kernel, *bound)

    def accuracy(self) -> float:
        batch, drawn = self.scratch(len(self.development))
        places = np.arange(len(drawn), dtype=np.uint32)
        shared = self.weights, self.gating, batch
        return kernels.judge_text(*shared, self.development, self.source, places, drawn)

    def alphas(self) -> np.ndarray:
        gate, (indicators, features, *_) = self.live().gate, self.gating
        return sigmoid(gate[indicators].sum(axis=1) + features @ gate[: features.shape[1]])

    def touches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Only the matrices and the gate's dense weights are hot."""
        vectors, matrices, gate = (np.arange(len(array)) for array in self.live())
        return 0.0 * vectors, 1.0 + matrices, 1.0 * (gate < DENSE)

    def scorer(self, min_count: int = 5) -> GateSpace:
        vectors, matrices, _ = self.live()
        alphas = self.alphas()
        composed = sum(vectors[self.pairs[:, side]] @ matrices[side] for side in range(2))
        gated = (
            alphas[:, None] * composed + (1 - alphas[:, None]) * vectors[self.gating.first_row :]
        )
        space = GateSpace(
            [self.text.words[word] for word in self.words],
            unit(vectors[1 : 1 + len(self.words)]),
            np.column_stack([self.pairs - 1, self.found.kinds, self.found.counts]),
            unit(gated) * (self.found.counts >= min_count)[:, None],
            {"supervised": False},
            "text gate",
        )
        space.alphas = alphas
        return space
