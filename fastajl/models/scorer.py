"""What `evaluate`, `score`, `rank`, `neighbors`, `export` and `report` ask of any model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastajl.io.tables import exact
from fastajl.phrases.typed import Typed


@dataclass
class Score:
    words: tuple[str, ...]
    kind: str
    score: float
    basis: str  # "phrase", "words" or "none"
    count: int
    unknown: Sequence[str] = ()
    changed: bool = False  # whether a typed word was replaced by its dictionary form
    details: dict[str, Any] = field(default_factory=dict)
    name: str = ""  # where the words alone would not tell it from another expression

    @property
    def phrase(self) -> str:
        return self.name or " ".join(self.words)

    @property
    def covered(self) -> bool:
        return not self.unknown and self.basis != "none"

    def as_json(self) -> dict[str, Any]:
        head = {"phrase": self.phrase, "words": list(self.words), "kind": self.kind}
        return head | {"score": self.score, "basis": self.basis, "count": self.count} | self.details


class Embedded(NamedTuple):
    vectors: np.ndarray
    unknown: list[list[str]]  # for each phrase


class Space(NamedTuple):
    """Named vectors to search or export."""

    words: list[tuple[str, ...]]
    vectors: np.ndarray


class Scorer(Protocol):
    name: str
    summary: dict[str, Any]

    @property
    def family(self) -> str:
        """Scores of one family share a scale, so they can be averaged."""

    def with_corpora(self, given: Mapping[str, Path] | None) -> "Scorer":
        """The same, with examples from these corpus files, by their hashes; or with none at all."""

    def score(self, phrases: Sequence[str], explain: bool = False) -> list[Score]:
        """Phrases as typed. Tabs between the words leave no doubt where each ends."""

    def listed(self) -> list[tuple[str, ...]]:
        """Every phrase that has a vector of its own."""

    def candidates(self, explain: bool = False, kind: str | None = None) -> list[Score]:
        """Their scores; with a `kind`, other kinds may be left out."""

    def embed(self, phrases: Sequence[str]) -> Embedded:
        """Vectors whose dot products are cosines."""

    def similarity(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        """How alike two phrases are in meaning, pair by pair: the cosine, or something better."""

    def space(self, length: int) -> Space:
        """The stored words (1), phrases (2) or SVO tuples (3); `embed` gives these, normalised."""

    def spell(self, phrase: str) -> tuple[str, ...]:
        """The words that `embed` takes a phrase for."""


def unit(vectors: np.ndarray) -> np.ndarray:
    """Zero vectors stay zero."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(norms > 0, norms, 1)


class Embedder(Protocol):
    def embed(self, phrases: Sequence[str]) -> Embedded: ...


def cosines(scorer: Embedder, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
    vectors = (scorer.embed(side).vectors for side in (left, right))
    return np.einsum("ij,ij->i", *vectors, dtype=float)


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
