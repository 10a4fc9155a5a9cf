"""A text about "credit cards" goes on to "the card". One with "red tape" never mentions tape."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels import contexts
from fastajl.lang import grammar as g
from fastajl.models.expression_table import content_words
from fastajl.models.words import Words
from fastajl.support.parallel import in_order
from fastajl.training.expressions.measuring import Measuring, word_mentions
from fastajl.training.expressions.word_vectors import ContentText

REACH = 300  # content words on each side of a sentence, within its document
MENTIONS = 60  # of a word, from which its usual recurrence is measured
IN_PHRASES, PRIOR = 0.7, 2  # a phrase starts from two mentions with this much of its word's rate
COHERENT = 1.5  # times chance; below it the sentences must have been shuffled
NO_PARTNER = -3  # unlike any word of the text, or its END
_PIECE = 1 << 15  # searches in a kernel call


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

    @property
    def in_phrases(self) -> "Recurrence":
        """What is expected of a word in a phrase that has not been seen."""
        return self._replace(rate=IN_PHRASES * self.rate)


class Recurring:
    def __init__(self, measuring: Measuring, text: ContentText) -> None:
        self.measuring, self.text, documents = measuring, text, measuring.observed.documents
        opens, closes = (
            text.starts[documents.searchsorted(documents, s)] for s in ("left", "right")
        )
        starts, stops = text.starts[:-1], text.starts[1:]
        self.places = np.column_stack(
            [np.maximum(starts - REACH, opens), starts, stops, np.minimum(stops + REACH, closes)]
        ).astype(np.int32)
        self.shares = text.counts / max(len(text.words), 1)
        self.words = self._of_words()

    def _totals(
        self, owners: np.ndarray, size: int, sentences: np.ndarray, pairs: np.ndarray
    ) -> np.ndarray:
        """For each owner: its mentions that recur, those expected to, and all. `pairs` are the
        word and its partner."""

        def search(start: int) -> tuple[np.ndarray, np.ndarray]:
            some = slice(start, start + _PIECE)
            searches = np.hstack([self.places.take(sentences[some], axis=0), pairs[some]])
            contexts.find_recurrences(
                self.text.words, searches, found := np.empty(len(searches), np.uint8)
            )
            before, _, after = np.diff(searches[:, : contexts.WORD]).T
            return found, -np.expm1(-(before + after) * self.shares[searches[:, contexts.WORD]])

        firsts = range(0, max(len(owners), 1), _PIECE)
        pieces = in_order(search, firsts, self.measuring.threads.count)
        found, chances = map(np.concatenate, zip(*pieces, strict=True))
        return np.array([np.bincount(owners, one, size) for one in (found, chances, None)], float)

    def _of_words(self) -> Recurrence:
        totals = np.zeros((3, len(self.shares)))
        for words, sentences in word_mentions(self.text, MENTIONS):
            pairs = np.column_stack([words, np.full_like(words, NO_PARTNER)])
            totals += self._totals(words, len(self.shares), sentences, pairs)
        found, chances, seen = totals
        if found.sum() <= COHERENT * chances.sum():
            return Recurrence(*np.full((2, len(seen)), np.nan))
        rates = (found + PRIOR * found.sum() / seen.sum()) / (seen + PRIOR)
        return Recurrence(np.where(seen > 0, rates, np.nan), chances / np.maximum(seen, 1))

    def of_phrases(self) -> tuple[Recurrence, Recurrence]:
        """That of each expression's head, and that of its dependent, outside the expression."""
        measuring, both = self.measuring, []
        rows = measuring.grown.rows[measuring.sampled]
        sentences = measuring.observed.occurrences[measuring.sampled, g.SENTENCE]
        heads, dependents = content_words(measuring.keys)
        for words, partners in (heads, dependents), (dependents, heads):
            rate, chance = (Words.pick(usual, words) for usual in self.words.in_phrases)
            pairs = np.column_stack([words, np.where(partners < 0, NO_PARTNER, partners)])
            known = np.isfinite(rate)[rows]
            found, chances, seen = self._totals(
                rows[known], measuring.size, sentences[known], pairs[rows[known]]
            )
            both.append(
                Recurrence(
                    (found + PRIOR * rate) / (seen + PRIOR),
                    (chances + PRIOR * chance) / (seen + PRIOR),
                )
            )
        return both[0], both[1]
