"""An LSA space as a scorer, and its HDF5 form."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np

from fastajl.io import hdf5
from fastajl.lang.kinds import KINDS, VERB_OBJECT
from fastajl.models import ranking
from fastajl.models.scorer import Embedded, Score, Scorer, Space, Wanted, count_trend, unit
from fastajl.phrases.typed import Speller, Spelling, index_of
from fastajl.support.errors import FastajlError, check_choice

FIRST, SECOND, KIND, COUNT = range(4)
KEEPS = ("neither", "first", "second", "both")
CLOSE = 90  # a word keeps its meaning above half this percentile of word-to-phrase cosines
RAREST = 50  # cosines fall with the count, so these are the best guide to a still rarer phrase


@dataclass
class LatentSpace(Scorer):
    words: list[str]
    word_vectors: np.ndarray
    phrases: np.ndarray  # (first word, second word, kind, count), from the most frequent
    phrase_vectors: np.ndarray  # zero for a phrase that is too rare
    summary: dict[str, Any]
    name: str = ""
    composition: str = "auto"

    @property
    def family(self) -> str:
        return f"lsa {self.composition}"

    def save(self, file: BinaryIO) -> None:
        contents = {
            "summary": self.summary | {"composition": self.composition},
            "words": self.words,
        }
        contents |= {"word_vectors": self.word_vectors, "phrases/table": self.phrases}
        hdf5.write(
            file, "lsa", contents | {"phrases/vectors": self.phrase_vectors, "phrases/kinds": KINDS}
        )

    @classmethod
    def load(cls, stored: hdf5.Stored, name: str) -> "LatentSpace":
        words, summary = stored.words("words"), stored.json("summary")
        word = (0, len(words))
        table = stored.ids("phrases/table", word, word, (0, len(KINDS)), (0, 2**31))
        word_vectors = stored.array("word_vectors", np.float32, len(words), summary["dim"])
        phrase_vectors = stored.array("phrases/vectors", np.float32, len(table), summary["dim"])
        return cls(
            words, word_vectors, table, phrase_vectors, summary, name, summary["composition"]
        )

    def composing(self, composition: str | None) -> "LatentSpace":
        if composition is None:
            return self
        check_choice("composition", composition, ("auto", *UNFITTED, *FITTED))
        if composition in FITTED and "weights" not in self.summary:
            raise FastajlError(
                f"{self.name} has no fitted weights for {composition}; "
                "make them with `fastajl evaluate RATINGS --fit --save FILE`"
            )
        summary = self.summary | {"supervised": composition in FITTED}
        return dataclasses.replace(self, composition=composition, summary=summary)

    @cached_property
    def _row_of(self) -> dict[tuple[int, ...], int]:
        return {(a, b): row for row, (a, b) in enumerate(self.phrases[:, :KIND].tolist())}

    @cached_property
    def _scored(self) -> np.ndarray:
        return np.flatnonzero(self.phrase_vectors.any(axis=1))

    @cached_property
    def speller(self) -> Speller:
        def count(*ids: int) -> int:
            return self.phrases[self._row_of[ids], COUNT] if ids in self._row_of else 0

        index = index_of(self.words)
        return Speller(index, index, count, ("verb", "noun"))

    def rows(self, spellings: Sequence[Spelling]) -> np.ndarray:
        """Each phrase's row if it has a vector, or -1."""
        rows = np.array([self._row_of.get(one.ids[-2:], -1) for one in spellings], int)
        return np.where(np.isin(rows, self._scored), rows, -1)

    def triples(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        first, second = self.word_vectors[self.phrases[rows, :KIND].T]
        return self.phrase_vectors[rows], first, second

    def _values(self, rows: np.ndarray) -> np.ndarray:
        vectors, weights = self.triples(rows), self.summary.get("weights", {})
        if self.composition != "auto":
            return similarity(self.composition, *vectors, weights)
        # In a verb-object idiom it is the verb that loses its meaning.
        verbal = self.phrases[rows, KIND] == KINDS.index(VERB_OBJECT)
        first = similarity("first", *vectors, {}) - self._trend(self.phrases[rows, COUNT])
        return np.where(verbal, first, similarity("additive", *vectors, {}))

    @cached_property
    def _trend(self) -> Callable[[np.ndarray], np.ndarray]:
        rows = self._scored[self.phrases[self._scored, KIND] == KINDS.index(VERB_OBJECT)]
        rows = rows[:: 1 + len(rows) // 10_000]
        return count_trend(cosine(*self.triples(rows)[:2]), self.phrases[rows, COUNT])

    @cached_property
    def _typical(self) -> tuple[float, float]:
        """The rarest phrases' median score, and the cosine at which a word keeps its meaning."""
        if not len(rows := self._scored[:: 1 + len(self._scored) // 2000]):
            return 0.0, 0.0
        phrase, *words = self.triples(rows)
        alike = [cosine(phrase, word) for word in words]
        rarest = self._values(self._scored[-RAREST:])
        return float(np.median(rarest)), float(np.percentile(alike, CLOSE) / 2)

    def score(self, phrases: Sequence[str], explain: bool = False) -> list[Score]:
        return self._scores([self.speller.pair(phrase) for phrase in phrases], explain)

    def listed(self) -> list[tuple[str, ...]]:
        pairs = self.phrases[self._scored, :KIND].tolist()
        return [(self.words[first], self.words[second]) for first, second in pairs]

    def candidates(self, explain: bool = False, kind: str | None = None) -> list[Score]:
        ids = map(tuple, self.phrases[self._scored, :KIND].tolist())
        return self._scores(list(map(Spelling, self.listed(), ids)), explain)

    def surest(self, wanted: Wanted, top: int | None = None, explain: bool = False) -> list[Score]:
        return ranking.surest_pairs(self, wanted, top, explain)

    def knows(self, lemma: str) -> bool:
        return lemma in self.speller.first

    def _scores(self, spellings: list[Spelling], explain: bool) -> list[Score]:
        """A phrase with no vector gets the rarest phrases' median, and the basis "none"."""
        fallback, kept = self._typical
        scores, unseen = [], (KINDS.index("pair"), 0)
        for one in spellings:
            row = self._row_of.get(one.ids)
            kind, count = unseen if row is None else self.phrases[row, KIND:].tolist()
            scores.append(
                Score(one.words, KINDS[kind], fallback, "none", count, one.unknown, one.changed)
            )
        rows = self.rows(spellings)
        for some in np.array_split(np.flatnonzero(rows >= 0), 1 + len(rows) // 5000):
            phrase, *words = self.triples(rows[some])
            values = np.transpose([self._values(rows[some]), *(cosine(phrase, w) for w in words)])
            for at, (value, first, second) in zip(some, values.tolist(), strict=True):
                score = scores[at]
                score.score, score.basis = value, "phrase"
                score.details["keeps"] = KEEPS[(first >= kept) + 2 * (second >= kept)]
                if self.summary["supervised"]:
                    score.details["supervised"] = True
                if explain:
                    score.details["cosines"] = {"first": first, "second": second}
        return scores

    def spell(self, phrase: str) -> tuple[str, ...]:
        return self.speller.any(phrase).words

    def embed(self, phrases: Sequence[str]) -> Embedded:
        """The sum of the words' vectors, with a phrase's own in place of its two."""
        spellings = [self.speller.any(phrase) for phrase in phrases]
        vectors = np.zeros((len(spellings), self.word_vectors.shape[1]), np.float32)
        for vector, one, row in zip(vectors, spellings, self.rows(spellings), strict=True):
            words = one.ids if row < 0 else one.ids[:-2]
            vector += self.word_vectors[[word for word in words if word >= 0]].sum(axis=0)
            vector += self.phrase_vectors[row] if row >= 0 else 0
        return Embedded(unit(vectors), [one.unknown for one in spellings])

    def space(self, length: int) -> Space:
        if length == 1:
            return Space([(word,) for word in self.words], self.word_vectors)
        return Space(self.listed(), self.phrase_vectors[self._scored])


UNFITTED = ("multiplicative", "additive", "dynamic", "first", "second")
FITTED = ("weighted", "linear")
LINEAR_TERMS = ("additive", "multiplicative", "first", "second")


def cosine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", unit(first), unit(second), dtype=float)


def similarity(
    name: str, phrase: np.ndarray, x: np.ndarray, y: np.ndarray, weights: dict[str, Any]
) -> np.ndarray:
    if name == "linear":
        terms = [similarity(term, phrase, x, y, weights) for term in LINEAR_TERMS]
        return weights["linear"][0] + np.dot(weights["linear"][1:], terms)
    if name == "multiplicative":
        return cosine(phrase, x * y)
    if name == "dynamic":
        # The paper's α assumes positive cosines. A word that points away gets no weight.
        first, second = (np.maximum(cosine(phrase, word), 1e-9)[:, None] for word in (x, y))
        share = first / (first + second)
    else:
        share = {"additive": 0.5, "first": 1.0, "second": 0.0, **weights}[name]
    return cosine(phrase, share * x + (1 - share) * y)
