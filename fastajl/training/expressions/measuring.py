"""What the corpus shows of each expression: its contexts, its wording and its counts."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastajl.kernels import contexts
from fastajl.kernels.simd.vectors import Table
from fastajl.kernels.skipgram import END
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.phrases import wording as w
from fastajl.training.expressions.growing import Grown, histogram, nouns_of
from fastajl.training.expressions.observing import Observed
from fastajl.training.expressions.word_vectors import ContentText
from fastajl.training.threads import Threads

CONTEXTS = 300  # of an expression or a word; more would hardly move their mean
NEIGHBOURS, AMONG = 10, 8000  # a word's stand-ins are sought among the commonest of its class
_PIECE = 1 << 16  # sentences


def sample(owners: np.ndarray, sizes: np.ndarray, most: int, first: int = 0) -> np.ndarray:
    """About `most` of each owner's items, as a mask that depends on their places alone."""
    draws = np.arange(first, first + len(owners), dtype=np.uint32) * np.uint32(0x9E3779B9)
    limits = np.append(np.minimum(most / np.maximum(sizes, 1), 1) * (2**32 - 1), 0).astype(
        np.uint32
    )
    return (draws <= limits[owners]) & (owners >= 0)


def context_sums(
    vectors: np.ndarray,
    text: ContentText,
    pieces: Iterable[np.ndarray],
    size: int,
    threads: Threads,
) -> tuple[np.ndarray, np.ndarray]:
    """For each owner, the sum of its contexts and their number. Each piece is some mentions."""
    table, sums = Table(len(vectors), 1, vectors.shape[1]), Table(size, 1, vectors.shape[1])
    table.unpadded[:, 0], counts = vectors, np.zeros(size, np.int32)

    def work(_thread: int, job: tuple[np.ndarray, int]) -> None:  # no two threads share an owner
        mentions, part = job
        own = mentions.compress(mentions[:, contexts.OWNER] // 16 % threads.count == part, axis=0)
        contexts.add_contexts(table, text.words, own, sums, counts)

    for mentions in pieces:
        threads.share(work, [(mentions, part) for part in range(threads.count)])
    return sums.unpadded[:, 0], counts


def word_mentions(text: ContentText, most: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """About `most` mentions of each word, a piece at a time: their words and their sentences."""
    for first in range(0, len(text.starts) - 1, _PIECE):
        start, stop = text.starts[first : first + _PIECE + 1][[0, -1]].tolist()
        words = text.words[start:stop]
        places = np.flatnonzero(sample(words, text.counts, most, start))
        yield words[places], first + np.cumsum(words == END, dtype=np.int32)[places]


def word_contexts(
    vectors: np.ndarray, text: ContentText, threads: Threads
) -> tuple[np.ndarray, np.ndarray]:
    def pieces() -> Iterator[np.ndarray]:
        for words, sentences in word_mentions(text, CONTEXTS):
            mentions = np.empty((len(words), 6), np.int32)
            mentions[:] = words[:, None]
            mentions[:, contexts.START] = text.starts[sentences]
            mentions[:, contexts.STOP] = text.starts[sentences + 1] - 1
            yield mentions

    return context_sums(vectors, text, pieces(), len(vectors), threads)


def _nearest(
    vectors: np.ndarray, asked: np.ndarray, among: np.ndarray, threads: Threads
) -> np.ndarray:
    """For each word of `asked`, its nearest others of `among`, which is sorted."""
    nearest, others = np.empty((len(asked), NEIGHBOURS), np.int32), vectors[among].T

    def search(_thread: int, start: int) -> None:
        some = asked[start : start + 256]
        alike, rows = vectors[some] @ others, np.arange(len(some))
        places = among.searchsorted(some) % len(among)
        alike[rows[among[places] == some], places[among[places] == some]] = -2
        for rank in range(NEIGHBOURS):
            best = alike.argmax(axis=1)
            nearest[start + rows, rank], alike[rows, best] = among[best], -2

    threads.share(search, range(0, len(asked), 256))
    return nearest


@dataclass
class Measuring:
    observed: Observed
    grown: Grown
    threads: Threads

    def __post_init__(self) -> None:
        self.size, self.keys = (
            len(self.grown.conditions),
            self.observed.keys[self.grown.conditions[:, 0]],
        )
        self.counts = self.total(np.ones(1))

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over each expression's occurrences."""
        rows = self.grown.rows
        return np.bincount(rows + 1, np.broadcast_to(values, rows.shape), self.size + 1)[1:]

    @cached_property
    def first_in_document(self) -> np.ndarray:
        """The occurrences that are their expression's first in a document, in the text's order."""
        documents = self.observed.documents[self.observed.occurrences[:, g.SENTENCE]]
        rows, firsts = self.grown.rows, []
        # Pieces of whole documents keep each sort in the cache.
        cuts = np.unique(np.append(documents.searchsorted(documents[:: 1 << 15]), len(rows)))
        for start, stop in itertools.pairwise(cuts):
            both = documents[start:stop].astype(np.int64) * (self.size + 1) + rows[start:stop]
            firsts.append(np.sort(np.unique(both, return_index=True)[1]) + start)
        found = np.concatenate([np.zeros(0, int), *firsts])
        return found[rows[found] >= 0]

    @cached_property
    def documents(self) -> np.ndarray:
        return np.bincount(self.grown.rows[self.first_in_document], minlength=self.size)

    @cached_property
    def sampled(self) -> np.ndarray:
        """One occurrence from each document, so that no single text speaks for an expression."""
        some = self.first_in_document
        return some[sample(self.grown.rows[some], self.documents, CONTEXTS)]

    def contexts(self, vectors: np.ndarray, text: ContentText) -> tuple[np.ndarray, np.ndarray]:
        some = self.sampled
        rows, sentences = self.grown.rows[some], self.observed.occurrences[some, g.SENTENCE]
        added = np.where(
            self.grown.conditions[:, 1] == w.WITH_MODIFIER, *self.grown.conditions[:, 2:].T
        )
        own = np.column_stack([self.keys[:, kinds.HEAD], self.keys[:, kinds.DEPENDENT], added])
        mentions = np.empty((len(some), 6), np.int32)
        mentions[:, contexts.OWNER], mentions[:, contexts.FIRST_WORD :] = rows, own[rows]
        mentions[:, contexts.START], mentions[:, contexts.STOP] = (
            text.starts[sentences],
            text.starts[sentences + 1] - 1,
        )
        return context_sums(vectors, text, [mentions], self.size, self.threads)

    def frames(self) -> np.ndarray:
        rows, frames = self.grown.rows + 1, self.observed.wording[:, w.FRAME]
        return histogram(rows, frames, self.size + 1, w.FRAMES)[1:]

    def usual_frames(self) -> np.ndarray:
        return self.grown.usual_frames[nouns_of(self.keys)]

    def commonest(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """Each expression's commonest lemma in a column of its wording, and its count there."""
        values, rows = self.observed.wording[:, column], self.grown.rows
        some = (values >= 0) & (rows >= 0)
        both, counts = np.unique(
            rows[some].astype(np.int64) << 32 | values[some], return_counts=True
        )
        order = np.argsort(counts, kind="stable")  # so that the commonest is written last
        lemmas, most = np.full(self.size, -1, np.int32), np.zeros(self.size)
        lemmas[both[order] >> 32], most[both[order] >> 32] = both[order] & 0xFFFFFFFF, counts[order]
        return lemmas, most

    def rest_counts(self) -> np.ndarray:
        """How often the dependent, with any preposition before it, is in a phrase of this kind."""
        observed = self.observed
        totals = observed.dependent_counts[self.grown.conditions[:, 0]]
        marked = np.array([kind.relations == g.PREPOSITIONAL for kind in kinds.TABLE])[
            self.keys[:, 0]
        ]
        rest = self.keys[marked]
        rest[:, : kinds.MARKER] = kinds.NAMES.index("preposition-noun"), -1, -1
        totals[marked] = observed.count_of(rest)
        return np.maximum(totals, self.counts)

    def stand_ins(self, vectors: np.ndarray, slot: int) -> np.ndarray:
        """How often the phrase occurs with a near neighbour of one word in that word's place,
        and how common those neighbours are against the word."""
        vocabulary, words = self.observed.vocabulary, self.keys[:, slot]
        nearest = np.full((len(vectors), NEIGHBOURS), -1, np.int32)
        classes = vocabulary.classes[: len(vectors)]
        result = np.full((self.size, 2), np.nan)
        for word_class in (g.NOUN, g.VERB, g.ADJECTIVE):
            allowed = np.array(
                [kind.classes(slot) & (g.NOUN | g.VERB | g.ADJECTIVE) for kind in kinds.TABLE]
            )
            allowed = allowed[self.keys[:, kinds.KEY_KIND]]
            own = np.where(
                np.bitwise_count(allowed) == 1, allowed, vocabulary.main_class[words] & allowed
            )
            rows = np.flatnonzero((own == word_class) & (words >= 0) & (words < len(vectors)))
            among = np.flatnonzero(classes & word_class)[:AMONG]
            if len(among) <= NEIGHBOURS:
                continue
            asked = np.unique(words[rows])
            nearest[asked] = _nearest(vectors, asked, among, self.threads)
            keys = np.repeat(self.keys[rows], NEIGHBOURS, axis=0)
            keys[:, slot] = nearest[words[rows]].ravel()
            result[rows, 0] = self.observed.count_of(keys).reshape(-1, NEIGHBOURS).sum(axis=1)
            result[rows, 1] = (
                vocabulary.counts[nearest[words[rows]]].sum(axis=1) / vocabulary.counts[words[rows]]
            )
        return result
