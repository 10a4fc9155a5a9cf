"""Section 3: judging how plausible a tuple is."""

import functools
import itertools
import time

import numpy as np

from fastajl.corpus.corpus import DEVELOPMENT, TEST, TRAINING, Corpus
from fastajl.kernels.sampling import noise_tables
from fastajl.kernels.simd.vectors import aligned_zeros, padded
from fastajl.kernels.tuples import planning, step
from fastajl.kernels.tuples.adagrad import Held, Step
from fastajl.kernels.tuples.batch import Gating
from fastajl.kernels.tuples.corruption import COINS, OTHER, Source, fill_sieve
from fastajl.kernels.tuples.stream import Stream, lay_out
from fastajl.model.parameters import GATE_FEATURES, Parameters
from fastajl.reading.table import NOUN, OBJECT, PREPOSITION, SUBJECT, VERB
from fastajl.support.errors import FastajlError
from fastajl.support.machine import require_memory
from fastajl.training.settings import Settings
from fastajl.training.task import Arrays, Task, Worker, weight_bytes
from fastajl.training.threads import Threads

HELD_OUT_KEY = 2016  # fixes the corruptions of development and test tuples
HELD_OUT_CHUNK = 4096
JUDGED = 2048  # tuples in a kernel call: enough that 32 threads do not queue for the GIL
# The default nearly always borrows its other SVO from the batch, so beyond this many it keeps only
# a sample of them to draw from.
MAX_NOISE = 6_000_000
DENSE = len(GATE_FEATURES)


class TupleTask(Task):
    unit = "tuples"

    def __init__(self, corpus: Corpus, settings: Settings, threads: Threads) -> None:
        super().__init__(settings, threads)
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
        self.words = planning.lexicon(self.verbs, phrases)
        indicators = np.column_stack([phrases, np.arange(len(phrases))])
        indicators += DENSE + np.array([0, self.verbs, self.verbs + self.nouns])
        self.gating = Gating(
            indicators.astype(np.uint32),
            corpus.pairs.features(phrases),
            1 + self.nouns,
            -1.0 if settings.fixed_alpha is None else settings.fixed_alpha,
            settings.agreement,
        )
        self.start_weights(vectors, matrices, DENSE + self.verbs + self.nouns + len(phrases))
        self._judges = [planning.tuple_batch(self.weights, JUDGED) for _ in range(threads.count)]

    def _source(self, most: int = 2**31) -> tuple[np.ndarray, Source]:
        """Each slot's word counts, and the noise tables with at most so many whole SVOs."""
        table = self.corpus.table
        slots = np.zeros((1 + max(map(len, table.vocabularies)), OTHER), np.int64)
        wholes = np.zeros(len(table.rows), np.uint32)
        step.count_slots(table.rows, table.counts, slots, wholes)
        distributions = [(np.flatnonzero(counts) - 1, counts[counts > 0]) for counts in slots.T]
        rows = np.flatnonzero(wholes)[:: 1 + np.count_nonzero(wholes) // most].astype(np.int32)
        wholes = wholes[rows]
        noise = noise_tables([*distributions, (rows, wholes)])
        verb_rows = np.searchsorted(table.rows[:, VERB], np.arange(self.verbs + 1, dtype=np.int32))
        source = Source(table.rows, verb_rows, noise, np.full(1, 255, np.uint8))
        if not self.settings.share:  # only the exact algorithm looks up enough to repay a sieve
            source = source._replace(sieve=np.zeros(1 << len(table.rows).bit_length(), np.uint8))
            fill_sieve(source)
        return slots.T, source

    def _stream(self, cuts: np.ndarray) -> Stream:
        rows = self.source.tuples
        counts = np.where(self.corpus.split == TRAINING, self.corpus.table.counts, np.uint32(0))
        shift = len(self.corpus.table.prepositions).bit_length()
        if self.verbs << shift >= 2**31:
            raise FastajlError("verbs times prepositions is over a billion; raise --min-count")
        stream = Stream(aligned_zeros((self.size, 4), np.int32), shift)
        starts = np.cumsum([0] + [int(counts[a:b].sum()) for a, b in itertools.pairwise(cuts)])
        kernel = lay_out.compiled_for(stream, 0, rows, counts, 0, 0)

        def fill(_thread: int, k: int) -> None:
            some = rows[cuts[k] : cuts[k + 1]]
            kernel(stream, int(starts[k]), some, counts, int(cuts[k]), self.settings.seed)

        began = time.perf_counter()
        self.threads.share(fill, range(len(cuts) - 1))
        self.shuffling_seconds = time.perf_counter() - began
        return stream

    def worker(self, held: Held) -> Worker:
        size = self.settings.batch_size
        batch = planning.tuple_batch(self.weights, size)
        drawing = step.new_drawing(size, self.settings.run, self.settings.share)
        bound = (
            self.weights,
            self.gating,
            batch,
            held,
            self.stream,
            self.source,
            self.words,
            drawing,
        )
        kernel = step.train_tuples.compiled_for(*bound, Step(0.0, 0.0, 0.0, False), 0, 0, 0)
        return functools.partial(kernel, *bound)

    def _corrupted(self, part: int) -> np.ndarray:
        rows = np.flatnonzero(self.corpus.split == part)
        drawn = np.zeros((len(rows), COINS), np.int32)
        corrupt = step.corrupt_held_out.compiled_for(self.source, drawn, 0)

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

    def accuracy(self, part: int = DEVELOPMENT) -> float:
        drawn, shared = self.held_out(part), (self.weights, self.gating)
        kernel = step.count_correct.compiled_for(*shared, self._judges[0], self.words, drawn)

        def judge(thread: int, start: int) -> int:
            return kernel(*shared, self._judges[thread], self.words, drawn[start : start + JUDGED])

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
        parameters, pairs = self.parameters(self.live()), self.corpus.pairs
        alphas = np.empty(self.phrases, np.float16)

        def fill(_thread: int, start: int) -> None:
            some = slice(start, start + 4096)
            alphas[some] = parameters.alpha(pairs, pairs.phrases[some], self.settings.fixed_alpha)

        self.threads.share(fill, range(0, self.phrases, 4096))
        return alphas

    def touches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
