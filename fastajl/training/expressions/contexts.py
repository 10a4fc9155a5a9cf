"""What the sentences around an expression show: how they suit its words, and whether those recur.

A text about "credit cards" goes on to "the card". One with "red tape" never mentions tape.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastajl.kernels import contexts
from fastajl.kernels.simd.vectors import Table
from fastajl.kernels.skipgram import END
from fastajl.models.evidence import mean_of
from fastajl.models.words import Words
from fastajl.support.parallel import Threads, in_order
from fastajl.training.expressions.word_vectors import ContentText

CONTEXTS = 200  # of a word; more would hardly move their mean
USUAL_COHESION, ALIKE = 0.15, 3  # an expression's contexts start from three of this cohesion
REACH = 300  # content words on each side of a sentence, within its document
MENTIONS = 30  # of a word or an expression, from which its recurrence is measured
IN_PHRASES, PRIOR = 0.7, 2  # a phrase starts from two mentions with this much of its word's rate
COHERENT = 1.5  # times chance; below it the sentences must have been shuffled
NO_PARTNER = -3  # unlike any word of the text, or its END
_SENTENCES, _MENTIONS, _ROWS = 1 << 16, 1 << 19, 1 << 12  # in one piece of work


def sample(owners: np.ndarray, sizes: np.ndarray, most: int, first: int = 0) -> np.ndarray:
    """About `most` of each owner's items, as a mask that depends on their places alone."""
    draws = np.arange(first, first + len(owners), dtype=np.uint32) * np.uint32(0x9E3779B9)
    shares = np.append(np.minimum(most / np.maximum(sizes, 1), 1), 0)
    return (draws <= (shares * (2**32 - 1)).astype(np.uint32)[owners]) & (owners >= 0)


def word_mentions(text: ContentText, most: int, threads: Threads) -> np.ndarray:
    """About `most` mentions of each word: the word and its sentence."""

    def piece(first: int) -> np.ndarray:
        start, stop = text.starts[first : first + _SENTENCES + 1][[0, -1]].tolist()
        words = text.words[start:stop]
        places = np.flatnonzero(sample(words, text.counts, most, start))
        sentences = np.cumsum(words == END, dtype=np.int32)[places] + np.int32(first)
        return np.column_stack([words[places], sentences])

    return np.vstack([*in_order(piece, range(0, len(text.starts) - 1, _SENTENCES), threads.count)])


def _pieces(mentions: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (mentions[start : start + size] for start in range(0, max(len(mentions), 1), size))


class Contexts(NamedTuple):
    """For each word or expression: the mean of its contexts, and their number."""

    means: np.ndarray
    counts: np.ndarray

    def along(self, direction: np.ndarray) -> np.ndarray:
        return np.where(self.counts * direction.any(), self.means @ direction, np.nan)

    @property
    def cohesion(self) -> np.ndarray:
        """The mean cosine between two contexts. It does not depend on their number."""
        squares, counts = np.einsum("ij,ij->i", self.means, self.means), self.counts
        return np.where(counts > 1, (squares * counts - 1) / np.maximum(counts - 1, 1), np.nan)


def contexts_of(
    mentions: np.ndarray, own: np.ndarray, vectors: np.ndarray, text: ContentText, threads: Threads
) -> Contexts:
    """A mention is an owner and a sentence. A context leaves out its owner's three `own` words."""
    table, sums = Table(len(vectors), 1, vectors.shape[1]), Table(len(own), 1, vectors.shape[1])
    table.unpadded[:, 0], counts = vectors, np.zeros(len(own), np.int32)

    def add(_thread: int, job: tuple[np.ndarray, int]) -> None:  # no two threads share an owner
        some, part = job
        owners, sentences = some.compress(some[:, 0] // 16 % threads.count == part, axis=0).T
        spans = text.starts[sentences], text.starts[sentences + 1] - 1
        rows = np.column_stack([owners, *spans, own.take(owners, axis=0)]).astype(np.int32)
        contexts.add_contexts(table, text.words, rows, sums, counts)

    for some in _pieces(mentions, _MENTIONS):
        threads.share(add, [(some, part) for part in range(threads.count)])
    means = sums.unpadded[:, 0]
    means /= np.maximum(counts, 1)[:, None]
    return Contexts(means, counts)


def word_contexts(vectors: np.ndarray, text: ContentText, threads: Threads) -> Contexts:
    own = np.arange(len(vectors), dtype=np.int32)[:, None].repeat(3, axis=1)
    return contexts_of(word_mentions(text, CONTEXTS, threads), own, vectors, text, threads)


def context_facts(
    found: Contexts, own: np.ndarray, usual: Contexts, vectors: np.ndarray, least: int
) -> dict[str, np.ndarray]:
    """`usual` is for words. One with fewer than `least` contexts has no usual company."""
    lengths = np.sqrt(np.maximum(np.nan_to_num(usual.cohesion, nan=1), 0.01))
    companies = usual.means * ((usual.counts >= least) / lengths)[:, None].astype(np.float32)

    def with_words(table: np.ndarray) -> Iterable[np.ndarray]:
        for words in own.T:
            known = (words >= 0) & (words < len(table))
            pieces = (_pieces(one, _ROWS) for one in (found.means, words * known))
            cosines = np.concatenate(
                [
                    np.einsum("ij,ij->i", means, table[own])
                    for means, own in zip(*pieces, strict=True)
                ]
            )
            yield np.where(known & (cosines != 0), cosines, np.nan)

    cohesion, seen = found.cohesion, np.maximum(found.counts - 1, 0)
    steady = (np.nan_to_num(cohesion) * seen + USUAL_COHESION * ALIKE) / (seen + ALIKE)
    return {
        "contexts": found.counts,
        "cohesion": cohesion,
        "fit": mean_of(*with_words(vectors)),
        "company": mean_of(*with_words(companies)) / np.sqrt(np.maximum(steady, 0.01)),
    }


class Recurrence(NamedTuple):
    """For each word or phrase: the share of its mentions that recur, and the share by chance."""

    rate: np.ndarray
    chance: np.ndarray

    # Both are shifted and scaled to lie within 3 of zero, as a stored trait must.

    @property
    def log_rate(self) -> np.ndarray:
        return np.log(self.rate + 0.03) + 1

    @property
    def burstiness(self) -> np.ndarray:
        return np.log((self.rate + 0.01) / (self.chance + 0.01)) / 2


class Recurring:
    """`words` is what to expect of each word in a phrase that has not been seen."""

    def __init__(self, text: ContentText, documents: np.ndarray, threads: Threads) -> None:
        self.text, self.documents, self.threads = text, documents, threads
        self.opens = text.starts[documents.searchsorted(np.arange(documents[-1] + 2))]
        self.shares, size = text.counts / max(len(text.words), 1), len(text.counts)
        pairs = np.column_stack([np.arange(size), np.full(size, NO_PARTNER)])
        found, chances, seen = self._totals(word_mentions(text, MENTIONS, threads), pairs)
        self.words = Recurrence(*np.full((2, size), np.nan))
        if found.sum() > COHERENT * chances.sum():
            rates = IN_PHRASES * (found + PRIOR * found.sum() / seen.sum()) / (seen + PRIOR)
            self.words = Recurrence(np.where(seen, rates, np.nan), chances / np.maximum(seen, 1))

    def _totals(self, mentions: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """For each owner: its mentions that recur, those expected to, and all. Its pair is the
        word to look for, and a partner that must not be beside it."""

        def search(some: np.ndarray) -> tuple[np.ndarray, ...]:
            (owners, sentences), starts = some.T, self.text.starts
            start, stop, document = (
                starts[sentences],
                starts[sentences + 1],
                self.documents[sentences],
            )
            first = np.maximum(start - REACH, self.opens[document])
            end = np.minimum(stop + REACH, self.opens[document + 1])
            searches = np.column_stack([first, start, stop, end, pairs[owners]]).astype(np.int32)
            found = np.empty(len(searches), np.uint8)
            contexts.find_recurrences(self.text.words, searches, found)
            chances = -np.expm1((first - start + stop - end) * self.shares[pairs[owners, 0]])
            return owners.astype(np.intp), found.astype(float), chances

        totals, pieces = np.zeros((3, len(pairs))), _pieces(mentions, _MENTIONS // 8)
        for owners, *values in in_order(search, pieces, self.threads.count):
            for total, own in zip(totals, [*values, np.ones(len(owners))], strict=True):
                np.add.at(total, owners, own)
        return totals

    def of_phrases(self, mentions: np.ndarray, words: np.ndarray, others: np.ndarray) -> Recurrence:
        """That of one word of each expression, outside the expression."""
        rate, chance = (Words.pick(usual, words) for usual in self.words)
        sizes = np.bincount(mentions[:, 0], minlength=len(words))
        kept = sample(mentions[:, 0], sizes, MENTIONS) & np.isfinite(rate)[mentions[:, 0]]
        pairs = np.column_stack([words, np.where(others < 0, NO_PARTNER, others)])
        found, chances, seen = self._totals(mentions.compress(kept, axis=0), pairs)
        return Recurrence(
            (found + PRIOR * rate) / (seen + PRIOR), (chances + PRIOR * chance) / (seen + PRIOR)
        )
