"""Section 3: judging how plausible a tuple is, and the weights that a run learns for it."""

import functools
import itertools
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastajl.corpus.corpus import DEVELOPMENT, TEST, TRAINING, Corpus
from fastajl.io.tuples.table import NOUN, OBJECT, PREPOSITION, SUBJECT, VERB
from fastajl.kernels.sampling import noise_tables
from fastajl.kernels.simd.vectors import Table, aligned_zeros, padded
from fastajl.kernels.tuples.adagrad import Held, Step, hot_rows, new_held
from fastajl.kernels.tuples.batch import (
    FROZEN_ROW,
    SUMS,
    VALUE,
    Gating,
    Weights,
    new_batch,
    new_lexicon,
)
from fastajl.kernels.tuples.examples import (
    COLUMNS,
    OTHER,
    Sharing,
    Source,
    Stream,
    corrupt_held_out,
    count_slots,
    fill_bloom_filter,
    lay_out,
)
from fastajl.kernels.tuples.step import count_correct, train_tuples
from fastajl.models.stored import GATE_FEATURES, Parameters
from fastajl.support.errors import FastajlError
from fastajl.support.machine import require_memory
from fastajl.support.parallel import Threads
from fastajl.training.settings import Settings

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


HELD_OUT_KEY = 2016  # fixes the corruptions of development and test tuples
HELD_OUT_CHUNK = 4096
JUDGED = 2048  # tuples in a kernel call: enough that 32 threads do not queue for the GIL
# The default nearly always borrows its other SVO from the batch, so beyond this many it keeps only
# a sample of them to draw from.
MAX_NOISE = 6_000_000
DENSE = len(GATE_FEATURES)
HOLD_FROM = 8  # threads; with two, holding costs more than it saves
HOLD_FOR = 768  # tuples for which a hot weight's gradient is held; 4,096 cost 0.013 in accuracy

Worker = Callable[[Step, int, int, int], float]  # (step, key, start, stop) -> loss


def step_of(settings: Settings) -> Step:
    rate = float(settings.learning_rate)
    return Step(rate, rate * settings.gate_rate, float(settings.l2), settings.row_sums)


def sharing_of(settings: Settings) -> Sharing | None:
    if not settings.share:
        return None
    return Sharing(settings.share, settings.noun_share, settings.bunch > 1)


def holding_period(settings: Settings, threads: int) -> int:
    """In batches; 1 where nothing is held."""
    if not settings.share or threads < HOLD_FROM:
        return 1
    return max(2, HOLD_FOR // settings.batch_size)


class TupleTask:
    """A corpus laid out for training, with the weights that learn from it."""

    def __init__(self, corpus: Corpus, settings: Settings, threads: Threads) -> None:
        self.settings, self.threads, self.phrases = settings, threads, len(corpus.pairs.phrases)
        self.corpus, table, phrases = corpus, corpus.table, corpus.pairs.phrases
        self.nouns, self.verbs = len(table.nouns), len(table.verbs)
        vectors, matrices = 1 + self.nouns + len(phrases), self.verbs + len(table.prepositions)
        if len(table.rows) >= 2**31:
            raise FastajlError("the corpus has over 2.1 billion distinct tuples; split it")
        self.size = int(table.counts.sum(where=corpus.split == TRAINING))
        scratch = threads.count * (136 * settings.batch_size * padded(settings.dim) + 8 * vectors)
        examples = 16 * self.size + 16 * len(table.rows)
        require_memory(
            weight_bytes(settings.dim, vectors, matrices) + examples + scratch,
            "lower --dim, raise preprocess's --min-count",
        )
        self.slot_counts, self.source = self._source()
        self._held_out = {DEVELOPMENT: self._corrupted(DEVELOPMENT)}
        self._thinned = settings.share and len(self.source.noise.entries) > MAX_NOISE
        if self._thinned:
            del self.source
            self.source = self._source(MAX_NOISE // 4)[1]
        verb_rows = self.source.verb_rows
        cuts = np.searchsorted(verb_rows, np.linspace(0, len(table.rows), 256))
        self.cuts = np.unique(verb_rows[cuts])  # pieces of whole verbs, for the threads
        self.stream = self._stream(self.cuts)
        self.lexicon = new_lexicon(self.verbs, phrases)
        indicators = np.column_stack([phrases, np.arange(len(phrases))])
        indicators += DENSE + np.array([0, self.verbs, self.verbs + self.nouns])
        self.gating = Gating(
            indicators.astype(np.uint32),
            corpus.pairs.features(phrases),
            1 + self.nouns,
            -1.0 if settings.fixed_alpha is None else settings.fixed_alpha,
            settings.agreement,
        )
        gate = DENSE + self.verbs + self.nouns + len(phrases)
        self.weights = zero_weights(settings.dim, vectors, matrices, gate)
        initialise(self.weights, settings, threads)
        self._judges = [new_batch(self.weights, JUDGED) for _ in range(threads.count)]

    def _source(self, most: int = 2**31) -> tuple[np.ndarray, Source]:
        """Each slot's word counts, and the noise tables with at most so many whole SVOs."""
        table = self.corpus.table
        slots = np.zeros((1 + max(map(len, table.vocabularies)), OTHER), np.int64)
        svo_counts = np.zeros(len(table.rows), np.uint32)
        count_slots(table.rows, table.counts, slots, svo_counts)
        distributions = [(np.flatnonzero(counts) - 1, counts[counts > 0]) for counts in slots.T]
        rows = np.flatnonzero(svo_counts)[:: 1 + np.count_nonzero(svo_counts) // most].astype(
            np.int32
        )
        svo_counts = svo_counts[rows]
        noise = noise_tables([*distributions, (rows, svo_counts)])
        verb_rows = np.searchsorted(table.rows[:, VERB], np.arange(self.verbs + 1, dtype=np.int32))
        source = Source(table.rows, verb_rows, noise, np.full(1, 255, np.uint8))
        if not self.settings.share:  # only the exact algorithm looks up enough to repay a filter
            bits = np.zeros(1 << len(table.rows).bit_length(), np.uint8)
            source = source._replace(bloom_filter=bits)
            fill_bloom_filter(source)
        return slots.T, source

    def _stream(self, cuts: np.ndarray) -> Stream:
        rows = self.source.tuples
        counts = np.where(self.corpus.split == TRAINING, self.corpus.table.counts, np.uint32(0))
        shift = len(self.corpus.table.prepositions).bit_length()
        if self.verbs << shift >= 2**31:
            raise FastajlError("verbs times prepositions is over a billion; raise --min-count")
        occurrences = aligned_zeros((self.size, 4), np.int32)
        stream = Stream(occurrences, shift, self.settings.run, self.settings.bunch)
        starts = np.cumsum([0] + [int(counts[a:b].sum()) for a, b in itertools.pairwise(cuts)])
        kernel = lay_out.compiled_for(stream, 0, rows, counts, 0, 0)

        def fill(_thread: int, k: int) -> None:
            some = rows[cuts[k] : cuts[k + 1]]
            kernel(stream, int(starts[k]), some, counts, int(cuts[k]), self.settings.seed)

        began = time.perf_counter()
        self.threads.share(fill, range(len(cuts) - 1))
        self.shuffling_seconds = time.perf_counter() - began  # counts as part of epoch 1
        return stream

    def live(self, part: int = VALUE) -> Arrays:
        """Views of the weights, or of their sums."""
        return views(self.weights, part)

    def copy(self, source: Arrays, target: Arrays) -> None:
        for one, other in zip(source, target, strict=True):
            self.threads.slices(lambda rows: np.copyto(other[rows], one[rows]), one)  # noqa: B023

    def workers(self, count: int) -> list[Worker]:
        return [self.worker(held) for held in self.holdings(count)]

    def worker(self, held: Held | None) -> Worker:
        """A kernel call with scratch space of its own."""
        size, sharing = self.settings.batch_size, sharing_of(self.settings)
        shared = self.weights, self.gating, self.lexicon, self.stream, self.source, sharing
        places, drawn = np.zeros(size, np.uint32), np.zeros((size, COLUMNS), np.int32)
        bound = *shared, new_batch(self.weights, size), held, places, drawn
        kernel = train_tuples.compiled_for(*bound, step_of(self.settings), 0, 0, 0)
        return functools.partial(kernel, *bound)

    def holdings(self, count: int) -> list[Held | None]:
        """Hold the weights that a thread touches more than once in a period."""
        period = holding_period(self.settings, count)
        if period == 1:
            return [None] * count
        touches = self._touches()
        touches[0][FROZEN_ROW] = 0
        hot = [hot_rows(rate * period * self.settings.batch_size > 1) for rate in touches]
        return [new_held(self.settings.dim, period, turn, *hot) for turn in range(count)]

    def _corrupted(self, part: int) -> np.ndarray:
        rows = np.flatnonzero(self.corpus.split == part)
        drawn = np.zeros((len(rows), COLUMNS), np.int32)
        corrupt = corrupt_held_out.compiled_for(self.source, drawn, 0)

        def fill(_thread: int, start: int) -> None:
            some = slice(start, start + HELD_OUT_CHUNK)
            drawn[some, :OTHER] = self.source.tuples[rows[some]]
            corrupt(self.source, drawn[some], (HELD_OUT_KEY << 32) + start)

        self.threads.share(fill, range(0, len(rows), HELD_OUT_CHUNK))
        return drawn

    def held_out(self, part: int) -> np.ndarray:
        """The distinct tuples of one part of the split, each with its fixed corruptions."""
        return self._held_out[part]

    def end_training(self) -> None:
        """Trade the memory that training needed for the test tuples."""
        del self.stream, self._held_out
        if self._thinned:
            self.source = self._source()[1]
        self._held_out = {TEST: self._corrupted(TEST)}

    def forget_tuples(self) -> None:
        """Keep only the weights and the test tuples."""
        table, split = self.corpus.table, self.corpus.split[:0].copy()
        table = replace(table, rows=table.rows[:0].copy(), counts=table.counts[:0].copy())
        self.corpus = replace(self.corpus, table=table, split=split)
        del self.source, self.slot_counts

    def accuracy(self, part: int = DEVELOPMENT) -> float:
        drawn, shared = self.held_out(part), (self.weights, self.gating, self.lexicon)
        kernel = count_correct.compiled_for(*shared, self._judges[0], drawn)

        def judge(thread: int, start: int) -> int:
            return kernel(*shared, self._judges[thread], drawn[start : start + JUDGED])

        return sum(self.threads.share(judge, range(0, len(drawn), JUDGED))) / len(drawn)

    def parameters(self, arrays: Arrays) -> Parameters:
        """The same weights, named as the model names them."""
        first_phrase, matrices = 1 + self.nouns, arrays.matrices.transpose(0, 2, 1)
        return Parameters(
            arrays.vectors[1:first_phrase],
            arrays.vectors[first_phrase:],
            matrices[: self.verbs],
            matrices[self.verbs :],
            *np.split(arrays.gate, np.cumsum([DENSE, self.verbs, self.nouns])),
        )

    def alphas(self) -> np.ndarray:
        """α for each candidate phrase, with the weights as they are."""
        parameters, pairs = self.parameters(self.live()), self.corpus.pairs
        alphas = np.empty(self.phrases, np.float16)

        def fill(_thread: int, start: int) -> None:
            some = slice(start, start + 4096)
            alphas[some] = parameters.alpha(pairs, pairs.phrases[some], self.settings.fixed_alpha)

        self.threads.share(fill, range(0, self.phrases, 4096))
        return alphas

    def _touches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How often a tuple touches each vector, matrix and gate weight, on average."""
        counts, pairs = self.slot_counts.astype(float), self.corpus.pairs
        svo, svopn = counts[VERB].sum(), counts[PREPOSITION].sum()
        noise = counts**0.75
        noise *= np.array([[svo]] * 3 + [[svopn]] * 2) / np.maximum(noise.sum(1, keepdims=True), 1)
        # An SVOPN tuple's own SVO is taken to be spread like the SVO tuples.
        counts[: OBJECT + 1] *= (svo + svopn) / max(svo, 1)
        noise[VERB] /= max(self.settings.share, 1)
        counts[VERB] /= self.settings.run
        rates = (counts + noise) / (svo + svopn)
        phrases = pairs.count_of(pairs.phrases) / max(svo, 1)
        nouns = rates[[SUBJECT, OBJECT, NOUN], : self.nouns + 1].sum(axis=0)
        prepositions = rates[PREPOSITION, 1 : len(self.corpus.table.prepositions) + 1]
        gate = np.bincount(
            self.gating.indicators.ravel(), np.repeat(2 * phrases, 3), len(self.weights.gate)
        ).astype(float)
        gate[:DENSE] = 1
        # Eight gate weights share a cache line.
        gate = np.repeat(np.add.reduceat(gate, np.arange(0, len(gate), 8)), 8)[: len(gate)]
        return (
            np.append(nouns, phrases),
            np.append(rates[VERB, 1 : self.verbs + 1], prepositions),
            gate,
        )
