"""What the sentences around an expression show: how they suit its words, and whether those recur.

A text about "credit cards" goes on to "the card". One with "red tape" never mentions tape.
"""

import itertools
from typing import NamedTuple

import numpy as np

from fastajl.kernels import contexts
from fastajl.kernels.jit import bound
from fastajl.kernels.plain import WIDE
from fastajl.kernels.simd.vectors import Table
from fastajl.kernels.skipgram import END
from fastajl.models.evidence import mean_of
from fastajl.models.words import Words
from fastajl.support.parallel import Threads, dealt, in_order, in_pieces
from fastajl.training.expressions.word_vectors import ContentText

CONTEXTS = 200  # of a word; more would hardly move their mean
USUAL_COHESION, ALIKE = 0.15, 3  # an expression's contexts start from three of this cohesion
MENTIONS = 30  # of a word or an expression, from which its recurrence is measured
IN_PHRASES, PRIOR = 0.7, 2  # a phrase starts from two mentions with this much of its word's rate
COHERENT = 1.5  # times chance; below it the sentences must have been shuffled
NO_PARTNER = -3  # unlike any word of the text, or its END
_SENTENCES, _ROWS = 1 << 14, 1 << 11  # in one piece of work
_draw_mentions, _find_recurrences = bound(contexts.draw_mentions), bound(contexts.find_recurrences)

Mentions = list[np.ndarray]  # in pieces, each with rows of an owner and a sentence


def _chances(sizes: np.ndarray, most: int) -> np.ndarray:
    """Those that draw about `most` items of each owner."""
    return (np.minimum(most / np.maximum(sizes, 1), 1) * contexts.ALWAYS).astype(np.uint32)


def word_mentions(text: ContentText, most: int, threads: Threads) -> Mentions:
    """About `most` of each word."""
    chances = _chances(text.counts, most)

    def piece(first: int) -> np.ndarray:
        start, stop = text.starts[first : first + _SENTENCES + 1][[0, -1]].tolist()
        room = np.empty((stop - start, 2), np.int32)
        return room[: _draw_mentions(text.words, start, stop, first, chances, room)].copy()

    return [*in_order(piece, range(0, len(text.starts) - 1, _SENTENCES), threads.count)]


class Contexts(NamedTuple):
    """For each word or expression: the mean of its contexts, and their number."""

    means: np.ndarray
    counts: np.ndarray

    def along(self, direction: np.ndarray) -> np.ndarray:
        return np.where(self.counts * direction.any(), self.means @ direction, np.nan)

    def cohesion(self, rows: slice = slice(None)) -> np.ndarray:
        """The mean cosine between two contexts. It does not depend on their number."""
        squares, counts = np.einsum("ij,ij->i", *[self.means[rows]] * 2), self.counts[rows]
        return np.where(counts > 1, (squares * counts - 1) / np.maximum(counts - 1, 1), np.nan)


def contexts_of(
    mentions: Mentions, own: np.ndarray, vectors: np.ndarray, text: ContentText, threads: Threads
) -> Contexts:
    """A context leaves out its owner's three `own` words."""
    table, sums = Table(len(vectors), 1, vectors.shape[1]), Table(len(own), 1, vectors.shape[1])
    means, counts, own = sums.unpadded[:, 0], np.zeros(len(own), np.int32), own.astype(np.int32)
    threads.slices(lambda rows: np.copyto(table.unpadded[rows, 0], vectors[rows]), vectors)

    def add(_thread: int, pieces: tuple[np.ndarray, ...]) -> None:  # no two threads share an owner
        shared = table, text.words, text.starts
        kernel = contexts.add_contexts.compiled_for(*shared, pieces[0], own, sums, counts)
        for some in pieces:
            kernel(*shared, some, own, sums, counts)

    def divide(rows: slice) -> None:
        means[rows] /= np.maximum(counts[rows, None], 1).astype(np.float32)

    for some in in_pieces(mentions, 32 * threads.count):
        parts = in_order(lambda piece: dealt(piece, threads.count), some, threads.count)
        threads.share(add, [*zip(*parts, strict=True)])
    threads.slices(divide, means)
    return Contexts(means, counts)


def word_contexts(vectors: np.ndarray, text: ContentText, threads: Threads) -> Contexts:
    own = np.arange(len(vectors), dtype=np.int32)[:, None].repeat(3, axis=1)
    return contexts_of(word_mentions(text, CONTEXTS, threads), own, vectors, text, threads)


def context_facts(
    found: Contexts, own: np.ndarray, usual: Contexts, vectors: np.ndarray, least: int, threads: int
) -> dict[str, np.ndarray]:
    """`usual` is for words. One with fewer than `least` contexts has no usual company."""
    lengths = np.sqrt(np.maximum(np.nan_to_num(usual.cohesion(), nan=1), 0.01))
    scales = ((usual.counts >= least) / lengths).astype(np.float32)

    def measure(start: int) -> np.ndarray:
        words, means = own[rows := slice(start, start + _ROWS)].T, found.means[rows]
        words = words * (known := (words >= 0) & (words < len(vectors)))
        fits, companies = (np.einsum("ij,kij->ki", means, x[words]) for x in (vectors, usual.means))
        both = (np.where(known & (x != 0), x, np.nan) for x in (fits, companies * scales[words]))
        return np.array([found.cohesion(rows), *(mean_of(*one) for one in both)])

    pieces = in_order(measure, range(0, max(len(own), 1), _ROWS), threads)
    (cohesion, fit, company), seen = np.hstack([*pieces]), np.maximum(found.counts - 1, 0)
    steady = (np.nan_to_num(cohesion) * seen + USUAL_COHESION * ALIKE) / (seen + ALIKE)
    company /= np.sqrt(np.maximum(steady, 0.01))
    return {"contexts": found.counts, "cohesion": cohesion, "fit": fit, "company": company}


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
        opens = text.starts[documents.searchsorted(np.arange(documents[-1] + 2, dtype=np.int32))]
        words, size = text.words, len(text.counts)
        if len(words) < WIDE:
            words = np.pad(words, (0, WIDE), constant_values=END)
        shares = (text.counts / max(len(text.words), 1)).astype(np.float32)
        self.text = contexts.Documents(words, text.starts, documents, opens, shares)
        self.threads, mentions = threads, word_mentions(text, MENTIONS, threads)
        found, chances, seen = self._totals(mentions, np.arange(size), NO_PARTNER, contexts.ALWAYS)
        self.words = Recurrence(*np.full((2, size), np.nan))
        if found.sum() > COHERENT * chances.sum():
            rates = IN_PHRASES * (found + PRIOR * found.sum() / seen.sum()) / (seen + PRIOR)
            self.words = Recurrence(np.where(seen, rates, np.nan), chances / np.maximum(seen, 1))

    def _totals(self, mentions: Mentions, *columns: np.ndarray | int) -> tuple[np.ndarray, ...]:
        """For each owner: its mentions that recur, those expected to, and all that were drawn."""
        owners = np.column_stack(np.broadcast_arrays(*columns)).astype(np.int32)
        tallies, places = (
            np.zeros(len(owners), np.int64),
            itertools.accumulate(map(len, mentions), initial=0),
        )

        def search(piece: tuple[np.ndarray, int]) -> None:
            _find_recurrences(self.text, *piece, owners, tallies)

        list(in_order(search, zip(mentions, places, strict=False), self.threads.count))
        seen, rest = np.divmod(tallies, 1 << contexts.SEARCHED)
        return rest >> contexts.FOUND, rest % (1 << contexts.FOUND) / contexts.UNIT, seen

    def of_phrases(
        self, mentions: Mentions, sizes: np.ndarray, words: np.ndarray, others: np.ndarray
    ) -> Recurrence:
        """That of one word of each expression, outside it. `sizes` counts each one's mentions."""
        rate, chance = (Words.pick(usual, words) for usual in self.words)
        partners, drawn = np.where(others < 0, NO_PARTNER, others), _chances(sizes, MENTIONS)
        found, chances, seen = self._totals(mentions, words, partners, drawn * np.isfinite(rate))
        return Recurrence(
            (found + PRIOR * rate) / (seen + PRIOR), (chances + PRIOR * chance) / (seen + PRIOR)
        )
