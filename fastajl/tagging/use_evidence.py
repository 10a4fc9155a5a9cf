"""The evidence that one use of a phrase is meant literally. Each piece is a named function."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from fastajl.models.stored import sigmoid
from fastajl.models.words import Words

REACH = 12  # tokens on each side of a use that are its context
WEIGHTS_FILE = Path(__file__).parent.parent / "data" / "use_weights.json"
Weights = dict[str, float]  # for each piece, and "bias"


class Meanings:
    """A model's words as the evidence needs them. The last row stands for an unknown word."""

    def __init__(self, words: Words) -> None:
        self.vectors = words.vectors_of(np.arange(len(words.vectors) + 1))
        self.learnedness = np.nan_to_num(np.append(words.learnedness, 0)).astype(np.float32)
        # A word with a definite meaning says more of a context than "get" or "way" does.
        self.definiteness = np.nan_to_num(np.append(words.usual_fit, 0)).astype(np.float32) ** 2
        self.known = np.count_nonzero(self.vectors, axis=1) > 0

    def rows(self, lemmas: np.ndarray) -> np.ndarray:
        last = len(self.known) - 1
        return np.where(self.known[np.clip(lemmas, -1, last)], np.minimum(lemmas, last), last)


@dataclass
class Uses:
    """Some uses of phrases, in one run of tokens."""

    meanings: Meanings
    content: np.ndarray  # for each token, its lemma if it is a content word, else -1
    bounds: np.ndarray  # for each use, where its sentence starts and stops
    tokens: np.ndarray  # the phrase's, padded with -1
    usual: np.ndarray  # the phrase's usual score, or NaN if the model has too little of it
    inserted: np.ndarray  # words among its own that its usual wording lacks
    reworded: np.ndarray  # from 0 to 1: how far its article or number departs from the usual
    leads_on: np.ndarray  # whether a preposition follows that is not its own

    @cached_property
    def own(self) -> np.ndarray:
        return self.meanings.rows(np.where(self.tokens < 0, -1, self.content[self.tokens]))

    @cached_property
    def context(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each word of a context: its use, its row of `meanings`, and its share by nearness."""
        first = np.where(self.tokens < 0, len(self.content), self.tokens).min(axis=1, keepdims=True)
        last, steps = self.tokens.max(axis=1, keepdims=True), np.arange(1, REACH + 1)
        gap = np.where(first + steps[:4] < last, first + steps[:4], -1)
        places = np.hstack([first - steps, gap, last + steps])
        nearness = np.concatenate([steps, np.ones(4), steps]).astype(np.float32) ** -0.5
        inside = (places >= self.bounds[:, :1]) & (places < self.bounds[:, 1:])
        words = self.meanings.rows(np.where(inside, self.content[places * inside], -1))
        uses, columns = np.nonzero(self.meanings.known[words])
        other = (words[uses, columns, None] != self.own[uses]).all(axis=1)
        uses, columns = uses[other], columns[other]
        totals = np.bincount(uses, nearness[columns], len(places)) + 0.5
        return uses, words[uses, columns], nearness[columns] / totals[uses]

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Over each use's context, from a value for each of its words."""
        uses, _, shares = self.context
        return np.bincount(uses, shares * values, len(self.tokens))


PIECES: dict[str, Callable[[Uses], np.ndarray]] = {}


def _piece(measure: Callable[[Uses], np.ndarray]) -> Callable[[Uses], np.ndarray]:
    PIECES[measure.__name__] = measure
    return measure


@_piece
def usual_score(uses: Uses) -> np.ndarray:
    """The logit of the phrase's score, whatever its sentence."""
    usual = np.nan_to_num(uses.usual, nan=0.5).clip(0.01, 0.99)
    return np.log(usual / (1 - usual))


@_piece
def rarity(uses: Uses) -> np.ndarray:
    """Words that seldom meet in the corpus seldom meet by chance."""
    return np.isnan(uses.usual)


@_piece
def context_fit(uses: Uses) -> np.ndarray:
    """In a literal use, the words nearby suit the phrase's own."""
    weights, vectors = uses.meanings.definiteness[uses.own], uses.meanings.vectors
    weights /= weights.sum(axis=1, keepdims=True) + 1e-6
    phrases = np.einsum("ij,ijk->ik", weights, vectors[uses.own])
    owners, words, _ = uses.context
    return 10 * uses.mean(np.einsum("ij,ij->i", vectors[words], phrases[owners]))


@_piece
def context_register(uses: Uses) -> np.ndarray:
    """Everyday words among learned ones are seldom meant literally."""
    return uses.mean(uses.meanings.learnedness[uses.context[1]])


@_piece
def inserted_words(uses: Uses) -> np.ndarray:
    """An idiom keeps its words together."""
    return np.log1p(uses.inserted)


@_piece
def other_wording(uses: Uses) -> np.ndarray:
    """An idiom keeps its article and its number."""
    return uses.reworded


@_piece
def following_preposition(uses: Uses) -> np.ndarray:
    """A literal noun may go on to say which one it is: "the bucket of water"."""
    return uses.leads_on


@_piece
def length(uses: Uses) -> np.ndarray:
    """The more words match, the less likely it is that they met by chance."""
    return np.log((uses.tokens >= 0).sum(axis=1).clip(2) / 2)


def measure(uses: Uses) -> np.ndarray:
    """[use, piece]"""
    return np.column_stack([piece(uses) for piece in PIECES.values()]).astype(np.float32)


def default_weights() -> Weights:
    """From tools/fit_weights.py."""
    return json.loads(WEIGHTS_FILE.read_text())


def literalness(evidence: np.ndarray, weights: Weights) -> np.ndarray:
    return sigmoid(evidence @ np.array([weights[name] for name in PIECES]) + weights["bias"])
