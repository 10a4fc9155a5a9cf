"""Word vectors, learned from the content words around each content word."""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastajl.kernels import contexts, skipgram
from fastajl.kernels.jit import bound
from fastajl.kernels.sampling import noise_tables
from fastajl.kernels.simd.vectors import Table
from fastajl.kernels.skipgram import CERTAIN, Embedding, Window
from fastajl.models.scorer import unit
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.parallel import Threads, in_order
from fastajl.support.progress import Meter
from fastajl.training.expressions.observing import MIN_COUNT, Observed
from fastajl.training.loop import epoch_key

log = logging.getLogger(__name__)

DIM, RATE, SAMPLE = 96, 0.05, 1e-4
MAX_WORDS = 500_000
CHUNK = 1 << 14  # tokens in a kernel call
# A small corpus is read more often, up to about this many content words in all.
EPOCHS, MOST_EPOCHS, ENOUGH = 4, 20, 40_000_000
# A word's own rate falls with its turns, as AdaGrad's would: by this power, and is RATE at so many.
# Each word is taken to have some more in an epoch, or a small corpus would be learned by heart.
SLOWING, FULL_RATE, MORE_TURNS = 0.3, 700, 20
# A word with more turns than this misses some, until only this share of the training is left.
AMPLE, SETTLING = 4000, 0.3
_keep_words = bound(contexts.keep_words)


class ContentText(NamedTuple):
    """The corpus's content words that have a vector, with END after each sentence."""

    words: np.ndarray
    starts: np.ndarray  # of each sentence, and of one more
    counts: np.ndarray  # for each lemma that may have a vector


def content_text(observed: Observed, size: int | None = None, threads: int = 1) -> ContentText:
    """Of the first `size` lemmas; by default those that are seen often enough to learn from."""
    if size is None:
        size = min(MAX_WORDS, int(np.count_nonzero(observed.vocabulary.counts >= MIN_COUNT)))
    spelling, starts = observed.spelling, observed.text.starts
    usual = np.append(observed.vocabulary.classes & CONTENT > 0, False)[spelling.lemmas]
    kept = (spelling.classes & CONTENT > 0) & usual & (spelling.lemmas < size)
    numbers = np.where(kept, spelling.lemmas, -1).astype(np.int32)
    counts = np.bincount(numbers[kept], spelling.counts[kept], max(size, 1)).astype(np.int64)
    words, ends = (
        np.empty(counts.sum() + len(starts) - 1, np.int32),
        np.zeros(len(starts), np.int64),
    )

    def piece(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        tokens, own = observed.text.words(rows), ends[rows.start + 1 : rows.stop + 1]
        some = np.empty(len(tokens) + len(own), np.int32)
        _keep_words(tokens, starts[rows.start :], numbers, some, own)
        return some[: own[-1]], own

    done = 0
    for some, own in in_order(piece, observed.text.blocks, threads):
        own += done
        words[done : (done := done + len(some))] = some
    return ContentText(words, ends, counts)


def embedding_for(counts: np.ndarray, seed: int, epochs: int = EPOCHS) -> Embedding:
    inputs, outputs = Table(len(counts), 1, DIM), Table(len(counts), 1, DIM)
    random = np.random.default_rng([seed, len(counts)])
    for start in range(0, len(counts), 1024):  # in pieces that stay in the cache
        some = inputs.unpadded[start : start + 1024, 0]
        some[:] = (random.random(some.shape, np.float32) - 0.5) / DIM
    ratios = max(SAMPLE * counts.sum(), MORE_TURNS / 2) / np.maximum(counts, 1)
    keep = np.minimum(np.sqrt(ratios) + ratios, 1)
    turns = (counts * keep + MORE_TURNS) * epochs
    chances = np.column_stack([keep, keep * np.minimum(np.sqrt(AMPLE / turns), 1)])
    seen = np.flatnonzero(counts) if counts.any() else np.zeros(1, int)
    return Embedding(
        inputs,
        outputs,
        np.ceil(chances * CERTAIN).astype(np.uint16),
        ((FULL_RATE / turns) ** SLOWING).astype(np.float32),
        noise_tables([(seen, np.maximum(counts[seen], 1))]),
    )


def new_window() -> Window:
    return skipgram.window_for(DIM, CHUNK)


class ContextTraining:
    """`position` and the embedding's two tables are all that a checkpoint needs."""

    def __init__(
        self, text: ContentText, seed: int, threads: Threads, epochs: int | None = None
    ) -> None:
        self.text, self.seed, self.threads, self.position = text, seed, threads, 0
        self.epochs = epochs or int(np.clip(ENOUGH // len(text.words), EPOCHS, MOST_EPOCHS))
        self.embedding = embedding_for(text.counts, seed, self.epochs)
        self.chunks = -(-len(text.words) // CHUNK)
        self.size = self.epochs * self.chunks

    def arrays(self) -> dict[str, np.ndarray]:
        tables = self.embedding.inputs, self.embedding.outputs
        return {
            name: table.unpadded[:, 0]
            for name, table in zip(("inputs", "outputs"), tables, strict=True)
        }

    def advance(self, must_pause: Callable[[], bool], spare: int = 0) -> None:
        """Train to the end, or until a pause is due. So many threads are left `spare`."""
        words, first, began = self.text.words, self.position, time.perf_counter()
        windows = [new_window() for _ in range(self.threads.count)]
        kernel = skipgram.train_contexts.compiled_for(self.embedding, windows[0], words, 0, 0.0, 0)
        keys = [epoch_key(self.seed, -~epoch << 16) >> 1 for epoch in range(self.epochs)]
        # Chunks come in a random order, or the last documents would have the last word.
        order = (
            np.concatenate([np.random.default_rng(key).permutation(self.chunks) for key in keys])
            * CHUNK
        )
        meter = Meter("word vectors", self.size, first)

        def work(thread: int, at: int) -> None:
            start, left = int(order[at]), max(1 - at / self.size, 1e-3)
            key, some = keys[at // self.chunks] + start * 7919, words[start : start + CHUNK]
            kernel(self.embedding, windows[thread], some, key, RATE * left, int(left > SETTLING))

        def watch(done: list[None]) -> bool:
            speed = len(done) * CHUNK / (time.perf_counter() - began)
            meter.update(first + len(done), f"{speed:,.0f} words/s")
            return must_pause()

        self.position += len(self.threads.share(work, range(first, self.size), watch, spare))

    def vectors(self) -> np.ndarray:
        """Centred and of unit length; zero for a word that is never a content word."""
        counts, learned = self.text.counts, self.arrays()["inputs"]
        vectors, weights = np.empty_like(learned), np.sqrt(counts, dtype=np.float32)

        def scale(rows: slice) -> tuple[int, np.ndarray]:
            vectors[rows] = unit(learned[rows])
            return rows.start, np.einsum("i,ij->j", weights[rows], vectors[rows], dtype=float)

        def centre(rows: slice) -> None:
            vectors[rows] = unit((vectors[rows] - mean) * (counts[rows, None] > 0))

        sums = [own for _, own in sorted(self.threads.slices(scale, vectors))]
        mean = (np.sum(sums, axis=0) / max(weights.sum(dtype=float), 1)).astype(np.float32)
        self.threads.slices(centre, vectors)
        return vectors
