"""A trained model, asked in words."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from fastajl.corpus.pairs import Pairs
from fastajl.io.files import normal
from fastajl.io.tables import exact
from fastajl.io.tuples.table import ABSENT
from fastajl.lang import kinds
from fastajl.lang.kinds import PAIR, VERB_OBJECT
from fastajl.models import ranking
from fastajl.models.examples import Corpora
from fastajl.models.scorer import Embedded, Score, Scorer, Space, Wanted, unit
from fastajl.models.stored import Contents, Parameters, pick, products, sigmoid
from fastajl.phrases.typed import Speller, Spelling, index_of, kind_of
from fastajl.support.errors import FastajlError, check_choice

Phrase = str | tuple[str, ...]  # as typed, or word by word
FORMS = ("gated", "composed", "noncompositional")
TYPICAL = 3  # subjects


class Model(Scorer):
    """Get one from `fastajl.load`. `alpha`, `vector` and `plausibility` are its public methods.

    Each takes one phrase or a list of them, and returns a value or an array to match.
    """

    family = "gate"

    def __init__(self, contents: Contents, name: str) -> None:
        self.contents, self.name, self.summary = contents, name, contents.summary
        self.corpora: Corpora | None = Corpora(self.summary.get("corpora", ()), name)
        alpha = contents.summary["settings"]["alpha"]
        self.fixed_alpha = None if alpha == "learned" else float(alpha)

    @property
    def pairs(self) -> Pairs:
        return self.contents.pairs

    @property
    def parameters(self) -> Parameters:
        return self.contents.parameters

    def alpha(self, phrases: Phrase | Sequence[Phrase]) -> Any:
        """The gate of each verb-object phrase (Eq. 17): `fastajl.score` without its two cues.

        Outside the candidates it rests on the features that fire, and is 0.5 if none does.
        """
        pairs = _ids([self.speller.pair(text) for text in _texts(phrases)], 2)
        return _matched(phrases, self.parameters.alpha(self.pairs, pairs, self.fixed_alpha))

    def vector(self, phrases: Phrase | Sequence[Phrase], form: str = "gated") -> np.ndarray:
        """The embedding of a noun, a VO phrase (Eq. 16) or an SVO phrase (Eq. 12).

        `form` is "gated", "composed" or "noncompositional". An unknown word is an error.
        """
        check_choice("form", form, FORMS)
        spellings = [self.speller.any(text) for text in _texts(phrases)]
        for spelling in spellings:
            self._require_known(spelling.unknown)
            if form == "noncompositional" and self.pairs.phrase_of(_ids([spelling], 2))[0] < 0:
                phrase = " ".join(spelling.words)
                raise FastajlError(f"{phrase!r} is not a candidate, so it has no vector of its own")
        return _matched(phrases, self._vectors(_ids(spellings, 3), form))

    def plausibility(self, tuples: Phrase | Sequence[Phrase]) -> Any:
        """σ of the score of an SVO or SVOPN tuple (Eqs. 13, 14). An empty subject is missing."""
        first, second = self.speller.first, self.speller.second
        indexes = (second, first, second, index_of(self.contents.prepositions), second)
        ids = np.full((len(texts := _texts(tuples)), 5), ABSENT)
        for row, text in zip(ids, texts, strict=True):
            words = [normal(word) for word in text.split("\t" if "\t" in text else None)]
            if len(words) not in (3, 5) or not all(words[1:]):
                raise FastajlError(f"{text!r} is not: subject verb object [preposition noun]")
            found = list(zip(words, indexes, strict=False))
            self._require_known([word for word, index in found if word and word not in index])
            row[: len(words)] = [index.get(word, ABSENT) for word, index in found]
        svo = self._vectors(ids[:, :3], "gated")
        last = self.parameters.subjects(ids[:, 4])  # ones for an SVO tuple, which sums Eq. 12
        scores = (svo * products(self.parameters.preposition_matrices, ids[:, 3], last)).sum(axis=1)
        return _matched(tuples, sigmoid(scores))

    # The interface of every model.

    @property
    def tuple_models(self) -> list["Model"]:
        return [self]

    def knows(self, lemma: str) -> bool:
        return lemma in self.speller.first or lemma in self.speller.second

    def surest(self, wanted: Wanted, top: int | None = None, explain: bool = False) -> list[Score]:
        return ranking.surest_pairs(self, wanted, top, explain)

    def with_corpora(self, given: Mapping[str, Path] | None) -> Self:
        other = copy.copy(self)
        other.corpora = None if given is None else replace(self.corpora or Corpora(), given=given)
        return other

    def score(self, phrases: Sequence[str], explain: bool = False) -> list[Score]:
        """A phrase that is said to be of another kind, or is no verb and noun, gets no score."""
        scores = self._scores([self.speller.pair(phrase) for phrase in phrases], explain)
        for phrase, one in zip(phrases, scores, strict=True):
            kind = kind_of(phrase) or (VERB_OBJECT if self._may_be_pair(one) else PAIR)
            if kind != VERB_OBJECT and not (kind == PAIR and one.count):
                kept = {"parts": dict.fromkeys(one.details["parts"], 0.0)} if explain else {}
                one.kind, one.score, one.basis, one.count, one.details = kind, 0.5, "none", 0, kept
        return scores

    def _may_be_pair(self, one: Score) -> bool:
        """An unknown object may be a rare noun, but "into account" and "up" are none."""
        return one.words[0] in self.speller.first and not any(
            " " in word or word in self.language.directions for word in one.unknown
        )

    def listed(self) -> list[tuple[str, ...]]:
        return self._words(self.pairs.phrases)

    def candidates(self, explain: bool = False, kind: str | None = None) -> list[Score]:
        spellings = map(Spelling, self.listed(), map(tuple, self.pairs.phrases.tolist()))
        return self._scores(list(spellings), explain)

    def spell(self, phrase: str) -> tuple[str, ...]:
        return self.speller.any(phrase).words

    def embed(self, phrases: Sequence[str]) -> Embedded:
        spellings = [self.speller.any(phrase) for phrase in phrases]
        vectors = self._vectors(_ids(spellings, 3), "gated")
        return Embedded(unit(vectors), [spelling.unknown for spelling in spellings])

    def similarity(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        """The paper's cosine, averaged with how alike the two predicates rank all subjects."""
        plain = self.cosines(left, right)
        if self.summary["settings"]["preset"] == "paper":
            return plain
        sides = (_ids([self.speller.any(phrase) for phrase in side], 2) for side in (left, right))
        predicates = (self.parameters.gated(self.pairs, pairs, self.fixed_alpha) for pairs in sides)
        one, other = (unit(vectors @ self._subject_axes) for vectors in predicates)
        return (plain + (one * other).sum(axis=1)) / 2

    @cached_property
    def _subject_axes(self) -> np.ndarray:
        """Along these, a cosine is the correlation of two phrases' scores over all subjects."""
        weights, vectors = self.contents.subject_counts**0.75 + 1e-9, self.parameters.noun_vectors
        covariance = np.cov(vectors.T, aweights=weights, ddof=0)
        variances, axes = np.linalg.eigh(np.atleast_2d(covariance))
        return axes * np.sqrt(np.maximum(variances, 0))

    def space(self, length: int) -> Space:
        ids = (
            np.arange(len(self.contents.nouns))[:, None],
            self.pairs.phrases,
            self.contents.frequent,
        )[length - 1]
        padded = np.pad(ids, ((0, 0), (3 - length, 0)), constant_values=ABSENT)
        vectors = self._vectors(padded, "gated")
        return Space(self._words(ids), vectors)

    @cached_property
    def speller(self) -> Speller:
        return Speller.for_pairs(
            self.contents.verbs, self.contents.nouns, self.pairs.count, self.language
        )

    def _words(self, ids: np.ndarray) -> list[tuple[str, ...]]:
        vocabularies = (self.contents.nouns, self.contents.verbs, self.contents.nouns)
        columns = zip(vocabularies[-ids.shape[1] :], ids.T.tolist(), strict=True)
        return list(zip(*([words[at] for at in column] for words, column in columns), strict=True))

    def _require_known(self, unknown: list[str]) -> None:
        if unknown:
            raise FastajlError(f"{self.name} does not know the word {unknown[0]!r} in that place")

    def _vectors(self, svo: np.ndarray, form: str) -> np.ndarray:
        pairs = svo[:, 1:]
        if form == "gated":
            vectors = self.parameters.gated(self.pairs, pairs, self.fixed_alpha)
        elif form == "composed":
            vectors = self.parameters.composed(pairs)
        else:
            vectors = self.parameters.whole(self.pairs.phrase_of(pairs))
        return vectors * self.parameters.subjects(svo[:, 0])

    def _cues(self, pairs: np.ndarray) -> dict[str, np.ndarray]:
        overlap = pick(self.contents.overlap, self.pairs.phrase_of(pairs))
        return {"overlap": overlap, "directness": pick(self.contents.directness, pairs[:, 1])}

    def pairs_of(self, lemmas: list[str], keys: np.ndarray) -> np.ndarray:
        """The verb and object of each key, as this model numbers them; -1 for any other kind."""
        pairs = np.full((len(keys), 2), ABSENT)
        rows = (keys[:, 0] == kinds.NAMES.index(VERB_OBJECT)) & (keys[:, kinds.PARTICLE] < 0)
        words = keys[rows][:, [kinds.HEAD, kinds.DEPENDENT]].T.tolist()
        for column, index in enumerate((self.speller.first, self.speller.second)):
            pairs[rows, column] = [
                index.get(lemmas[at], ABSENT) if at >= 0 else ABSENT for at in words[column]
            ]
        return pairs

    def gate_facts(self, lemmas: list[str], keys: np.ndarray) -> dict[str, np.ndarray]:
        """The gate's logit and the two cues, as evidence; NaN where they know neither word."""
        pairs = self.pairs_of(lemmas, keys)
        rows = np.flatnonzero((pairs >= 0).any(axis=1) & (self.fixed_alpha is None))
        facts = {name: np.full(len(keys), np.nan) for name in ("gate", "cues")}
        facts["gate"][rows] = sum(self.parameters.logit_parts(self.pairs, pairs[rows]).values())
        facts["cues"][rows] = sum(self._cues(pairs[rows]).values())
        return facts

    def _scores(self, spellings: list[Spelling], explain: bool) -> list[Score]:
        pairs = _ids(spellings, 2)
        phrases, counts = self.pairs.phrase_of(pairs), self.pairs.count_of(pairs).tolist()
        parts = self.parameters.logit_parts(self.pairs, pairs) | self._cues(pairs)
        fires = np.any(list(parts.values()), axis=0)
        alphas = sigmoid(np.sum(list(parts.values()), axis=0, dtype=float)).tolist()
        if self.fixed_alpha is not None:
            alphas, fires = [self.fixed_alpha] * len(pairs), (pairs >= 0).any(axis=1)
        gates = self.parameters.alpha(self.pairs, pairs, self.fixed_alpha).tolist()
        bases = np.where(phrases >= 0, "phrase", np.where(fires, "words", "none")).tolist()
        scores = [
            Score(
                spelling.words, VERB_OBJECT, alpha, basis, count, spelling.unknown, spelling.changed
            )
            for spelling, alpha, basis, count in zip(spellings, alphas, bases, counts, strict=True)
        ]
        for at in np.flatnonzero(phrases >= 0).tolist():
            scores[at].details["alpha"] = gates[at]
        if explain:
            shares = np.column_stack(list(parts.values())).astype(float).round(4).tolist()
            for at, (score, phrase) in enumerate(zip(scores, phrases.tolist(), strict=True)):
                score.details["parts"] = dict(zip(parts, shares[at], strict=True))
                score.details["subjects"] = self.typical_subjects.get(spellings[at].ids, [])
                if phrase >= 0 and self.contents.evidence:
                    score.details |= self._in_first_format(score.words, phrase)
        return scores

    def _in_first_format(self, words: tuple[str, ...], phrase: int) -> dict[str, Any]:
        """The wording and examples of a pair, if the corpus had format 1."""
        found = dict(self.contents.evidence[phrase] or {})
        if self.corpora is None:
            found.pop("examples", None)
        elif found:
            found.setdefault("examples", self.corpora.of_pairs.get(words, []))
        return found

    @cached_property
    def typical_subjects(self) -> dict[tuple[int, ...], list[str]]:
        typical: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for subject, verb, noun in zip(*self.contents.frequent.T.tolist(), strict=True):
            if len(subjects := typical[verb, noun]) < TYPICAL:
                subjects.append(self.contents.nouns[subject])
        return typical


def _texts(phrases: Phrase | Sequence[Phrase]) -> list[str]:
    many = [phrases] if isinstance(phrases, str | tuple) else phrases
    for phrase in many if isinstance(many, Iterable) else [many]:
        if not all(
            isinstance(word, str)
            for word in (phrase if isinstance(phrase, tuple | list) else [phrase])
        ):
            raise FastajlError(f"{phrase!r} is not a phrase; pass text, or a tuple of words")
    return [phrase if isinstance(phrase, str) else exact(phrase) for phrase in many]


def _matched(phrases: Phrase | Sequence[Phrase], results: np.ndarray) -> Any:
    return results[0] if isinstance(phrases, str | tuple) else results


def _ids(spellings: list[Spelling], width: int) -> np.ndarray:
    rows = [((ABSENT,) * width + spelling.ids)[-width:] for spelling in spellings]
    return np.array(rows, np.int64).reshape(-1, width)
