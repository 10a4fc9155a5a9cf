"""The interface of every model. The commands ask nothing else of one.

    Embedder     has vectors          ContextSpace, in context_space.py
    └ Scorer     also scores phrases  Model (tuple_model.py), SentenceModel (expression_model.py),
                                      LatentSpace (lsa.py) and Ensemble (ensemble.py)

A new model implements the abstract methods. The others have defaults that suit a model of pairs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fastajl.io.tables import exact
from fastajl.lang.language import Language
from fastajl.phrases.typed import Typed, language_of, lemma_options

if TYPE_CHECKING:
    from fastajl.models.expression_model import SentenceModel
    from fastajl.models.tuple_model import Model

UNKNOWN = "unknown"  # the class of a phrase with no evidence of its own


@dataclass
class Score:
    """What is said of one phrase."""

    words: tuple[str, ...]
    kind: str
    score: float  # where the basis is "none", a neutral value for the measures, which is not shown
    basis: str  # "phrase", "dictionary", "words" or "none"
    count: int
    unknown: Sequence[str] = ()
    changed: bool = False  # whether a typed word was replaced by its dictionary form
    details: dict[str, Any] = field(default_factory=dict)
    name: str = ""  # where the words alone would not tell it from another expression

    @property
    def phrase(self) -> str:
        return self.name or " ".join(self.words)

    @property
    def expression(self) -> str:
        return self.details.get("expression", self.phrase)

    @property
    def covered(self) -> bool:
        return not self.unknown and self.basis != "none"

    def as_json(self) -> dict[str, Any]:
        head = {"phrase": self.phrase, "words": list(self.words), "kind": self.kind}
        score = None if self.basis == "none" else self.score
        return head | {"score": score, "basis": self.basis, "count": self.count} | self.details


@dataclass(frozen=True)
class Wanted:
    """Which expressions to list. An empty filter lets everything through."""

    kinds: Sequence[str] = ()
    classes: Sequence[str] = ()
    words: Sequence[str] = ()  # each must be in the expression, in some form
    min_count: int = 0


class Embedded(NamedTuple):
    vectors: np.ndarray
    unknown: list[list[str]]  # for each phrase


class Space(NamedTuple):
    """Named vectors to search or export."""

    words: list[tuple[str, ...]]
    vectors: np.ndarray


class Embedder(ABC):
    """Words and phrases as vectors. Phrases come as typed, or from `as_lemmas`."""

    name: str
    holds_longer = False  # whether a phrase's space has longer phrases with the same words too

    @abstractmethod
    def embed(self, phrases: Sequence[str]) -> Embedded:
        """Vectors whose dot products are cosines."""

    @abstractmethod
    def space(self, length: int) -> Space:
        """The stored words (1), phrases (2) or SVO tuples (3); `embed` gives these, normalised."""

    @abstractmethod
    def spell(self, phrase: str) -> tuple[str, ...]:
        """The words that `embed` takes a phrase for."""

    def cosines(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        """Of the two lists' vectors, pair by pair."""
        vectors = (self.embed(side).vectors for side in (left, right))
        return np.einsum("ij,ij->i", *vectors, dtype=float)

    def similarity(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        """How alike two phrases are in meaning, pair by pair: the cosine, or something better."""
        return self.cosines(left, right)

    def nearness(self, phrase: str, space: Space) -> np.ndarray:
        """How alike a phrase is to each entry of the space of its length."""
        return unit(space.vectors) @ self.embed([phrase]).vectors[0]


class Scorer(Embedder):
    """Says how literal phrases are."""

    summary: dict[str, Any]  # what `info` shows

    @property
    @abstractmethod
    def family(self) -> str:
        """Scores of one family share a scale, so they can be averaged."""

    @abstractmethod
    def score(self, phrases: Sequence[str], explain: bool = False) -> list[Score]:
        """One for each phrase. `explain` adds the evidence and the examples to its details."""

    @abstractmethod
    def listed(self) -> list[tuple[str, ...]]:
        """The words of every phrase that has evidence of its own."""

    def listed_with(self, words: Sequence[str]) -> list[tuple[str, ...]]:
        """Those among which to seek what was meant by these words: all, if that is quick."""
        return self.listed()

    @abstractmethod
    def candidates(self, explain: bool = False, kind: str | None = None) -> list[Score]:
        """Their scores; with a `kind`, other kinds may be left out."""

    @abstractmethod
    def surest(self, wanted: Wanted, top: int | None = None, explain: bool = False) -> list[Score]:
        """The list of `idioms`. Each has `form`, `class` and `confidence` among its details."""

    def explained(self, scores: list[Score]) -> list[Score]:
        """Some of its own scores again, with what `explain` adds."""
        again = self.score([as_lemmas(one.words, one.kind, one.name) for one in scores], True)
        for one, other in zip(scores, again, strict=True):
            one.details = other.details | one.details
        return scores

    @property
    def language(self) -> Language:
        """By whose rules typed phrases are read."""
        return language_of(self.summary.get("language"))

    def lemmas_of(self, word: str) -> list[str]:
        """What someone means by one typed word: itself if it is a lemma, else also its lemmas."""
        options = lemma_options(word, self.language.dictionary_forms)
        return options[:1] if self.knows(options[0]) else options

    @abstractmethod
    def knows(self, lemma: str) -> bool:
        """Whether it has this word at all."""

    @property
    def members(self) -> list["Scorer"]:
        """The single models that it is made of."""
        return [self]

    @property
    def tuple_models(self) -> list["Model"]:
        """Those of its members that have a gate."""
        return []

    @property
    def sentence_models(self) -> list["SentenceModel"]:
        """Those that were trained on sentences, and so can read a text."""
        return []

    @property
    def contexts(self) -> Embedder | None:
        """Its words and phrases of every kind, by their contexts; None if it saw no sentences."""
        return None

    def embedder_for(self, phrase: str) -> Embedder:
        """Where the neighbours of this phrase are sought."""
        outside = any(model.needs_contexts(phrase) for model in self.sentence_models)
        return (self.contexts or self) if outside else self

    def composing(self, composition: str | None) -> "Scorer":
        """The same, combining two words in this way, if it has a choice."""
        return self

    def with_corpora(self, given: Mapping[str, Path] | None) -> "Scorer":
        """The same, with examples from these corpus files, by their hashes; or with none at all."""
        return self


def unit(vectors: np.ndarray) -> np.ndarray:
    """Zero vectors stay zero."""
    norms = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / np.where(norms > 0, norms, 1)


def as_lemmas(words: Sequence[str], kind: str | None = None, name: str = "") -> Typed:
    """A phrase that is already resolved, so that no scorer reads it in another way."""
    return Typed(exact(words), kind, True, name)


ENOUGH = 50  # phrases to draw a trend through


def count_trend(values: np.ndarray, counts: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """How far above the mean a value lies for its count alone: a parabola in the log count."""
    logs = np.log1p(counts)
    if len(values) < ENOUGH or len(np.unique(logs)) < 3:
        return lambda other: np.zeros(len(other))
    # Frequent phrases are few, and would otherwise hardly bend the curve.
    curve = np.polynomial.Polynomial.fit(logs, values - values.mean(), 2, w=(counts + 1) ** 0.25)
    return lambda other: curve(np.clip(np.log1p(other), logs.min(), logs.max()))
