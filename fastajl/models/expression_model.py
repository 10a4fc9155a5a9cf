"""A model that was trained on sentences, and so scores phrases of every kind."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fastajl.io.hdf5 import Stored
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.kinds import PAIR
from fastajl.models import evidence, explaining, verdicts
from fastajl.models.expression_table import STEP, Expressions, content_words
from fastajl.models.scorer import Embedded, Score, Space, cosines, unit
from fastajl.models.stored import Contents
from fastajl.models.tuple_model import Model
from fastajl.phrases import wording as w
from fastajl.phrases.resolving import Resolved, Resolver
from fastajl.phrases.typed import FILLERS, Speller, is_lemmas, kind_of, own_forms, wording_of
from fastajl.phrases.vocabulary import CONTENT


class ContextSpace:
    """The part of the scorer protocol that is about vectors."""

    family = "contexts"

    def __init__(
        self, table: Expressions, find: Callable[[str], tuple[Resolved, int]], name: str
    ) -> None:
        self.table, self.find, self.name, self.summary = table, find, name, dict[str, Any]()
        self.vocabulary = table.words.vocabulary
        self.resolver = Resolver(self.vocabulary, lambda _: {})

    def _parts(self, phrase: str) -> tuple[int, list[str]]:
        """The phrase's row or -1, and the lemmas of the content words that the row leaves out."""
        typed = self.resolver.words(phrase)
        row, left = -1, [word for word in typed if word.word_class & CONTENT or len(typed) == 1]
        if len(typed) > 1 and (found := self.find(phrase))[1] >= 0:
            row, left = found[1], [word for word in left if word.text in found[0].dropped]
        return row, [word.lemmas[0] for word in left]

    def listed(self) -> list[tuple[str, ...]]:
        return []

    def spell(self, phrase: str) -> tuple[str, ...]:
        row, words = self._parts(phrase)
        return (*words, *(self.table.words_of(row) if row >= 0 else ()))

    def embed(self, phrases: Sequence[str]) -> Embedded:
        table, unknown = self.table, []
        vectors = np.zeros((len(phrases), table.words.vectors.shape[1]), np.float32)
        for vector, (row, words) in zip(vectors, map(self._parts, phrases), strict=True):
            own = table.words.vectors_of(self.vocabulary.numbered(words))
            vector += own.sum(axis=0) + (
                np.sqrt(2) * table.vectors_of(np.array([row]))[0] if row >= 0 else 0
            )
            unknown.append([word for word, one in zip(words, own, strict=True) if not one.any()])
        return Embedded(unit(vectors), unknown)

    def space(self, length: int) -> Space:
        """The words (1), or the expressions that are neither names nor fragments."""
        table = self.table
        if length == 1:
            lemmas = np.flatnonzero(table.words.vectors.any(axis=1))
            return Space(
                [(self.vocabulary.lemmas[at],) for at in lemmas], table.words.vectors_of(lemmas)
            )
        firsts = {
            table.words_of(row): row for row in np.flatnonzero(table.is_ordinary)[::-1].tolist()
        }
        rows = np.sort(np.array(list(firsts.values()), int))
        return Space([table.words_of(row) for row in rows.tolist()], table.vectors_of(rows))


# A row in just the typed wording is meant, if it has this share of the count of another reading.
AS_WRITTEN = 0.1
VERBAL = {kind.name for kind in kinds.TABLE if kind.is_verbal}
CONTEXT_SHARE = 0.5  # of a similarity, beside the tuple model's


class SentenceModel(Model):
    family = "evidence"

    def __init__(self, contents: Contents, expressions: Expressions, name: str) -> None:
        super().__init__(contents, name)
        self.expressions, self.vocabulary = expressions, expressions.words.vocabulary
        self.resolver = Resolver(self.vocabulary, self._counts)

    @cached_property
    def speller(self) -> Speller:
        contents, forms = self.contents, own_forms(self.vocabulary)
        return Speller.for_pairs(contents.verbs, contents.nouns, self.pairs.count, forms)

    @cached_property
    def contexts(self) -> ContextSpace:
        return ContextSpace(self.expressions, self.find, self.name)

    def _counts(self, words: tuple[str, ...]) -> dict[str, int]:
        table, counts = self.expressions, dict[str, int]()
        for row in table.rows_with(words):
            counts.setdefault(kinds.NAMES[table.kinds[row]], int(table.counts[row]))
        if len(words) == 2 and (seen := self.pairs.count(*self.speller.exactly(words).ids)):
            counts.setdefault(kinds.VERB_OBJECT, seen)  # the tuples know rarer pairs too
        return counts

    def find(self, phrase: str) -> tuple[Resolved, int]:
        """What a typed phrase is, and its row or -1."""
        table, found = self.expressions, self.resolver.resolve(phrase)
        rows = [
            row
            for row in table.rows_with(found.words)
            if kinds.NAMES[table.kinds[row]] == found.kind
        ]
        wording = wording_of(phrase)
        for row in rows:
            if wording in (table.phrase(row), table.expression(row)):
                return found._replace(dropped=[]), row
        row = self._by_wording.get(wording, -1)
        if row >= 0 and table.counts[row] >= AS_WRITTEN * found.occurrences:
            kind, words = kinds.NAMES[table.kinds[row]], table.words_of(row)
            if kind == found.kind or not kind_of(phrase):
                changed = found.changed or words != found.words
                return Resolved(words, kind, int(table.counts[row]), changed, [], []), row
        if same := [row for row in rows if table.words_of(row) == found.words]:
            dropped = [word for word in found.dropped if word not in ("'s", "’s")]
            owned = any(word in FILLERS - {"a", "an", "the"} for word in dropped)
            article = w.POSSESSIVE if owned else w.FIRST if set(dropped) & FILLERS else w.BARE
            frames = {table.conditions[row, 1] // 2: row for row in same}  # -1 for the plain row
            return found, frames.get(article, frames.get(-1, same[0]))
        return found, rows[0] if rows else -1

    @cached_property
    def _by_wording(self) -> dict[str, int]:
        """So that whatever `idioms` prints can be typed back. The commonest row wins."""
        table, rows = self.expressions, np.arange(len(self.expressions)).repeat(2).tolist()
        wordings = itertools.chain.from_iterable(zip(table.forms, table.cited, strict=True))
        found = dict(zip(map(str.lower, reversed([*wordings])), reversed(rows), strict=True))
        found.pop("", None)  # which stands for a wording that is cited as it is
        return found

    def _ignored(self, found: Resolved) -> list[str]:
        """Typed words that may make it another phrase, as "first" does in "take first place"."""
        if found.kind != kinds.VERB_OBJECT and found.kind in VERBAL:  # they are its object
            return []
        classes = ((word, self.resolver.word(word).word_class) for word in found.dropped)
        return [word for word, own in classes if own & (CONTENT | g.NUMERAL)]

    def score(self, phrases: Sequence[str], explain: bool = False) -> list[Score]:
        found = [self.find(phrase) for phrase in phrases]
        seen = iter(self.scores_of(np.array([row for _, row in found if row >= 0], int), explain))
        unseen = iter(self._by_words([one for one, row in found if row < 0], explain))
        scores = [next(seen if row >= 0 else unseen) for _, row in found]
        for score, (one, _), phrase in zip(scores, found, phrases, strict=True):
            score.changed = one.changed and not is_lemmas(phrase)
            if ignored := self._ignored(one):
                score.details["ignored"] = ignored
        return scores

    def listed(self) -> list[tuple[str, ...]]:
        table, spelled = self.expressions, self.vocabulary.lemmas
        rows = table.lemmas.tolist()
        return list(dict.fromkeys(tuple(spelled[at] for at in row if at >= 0) for row in rows))

    def candidates(self, explain: bool = False, kind: str | None = None) -> list[Score]:
        table = self.expressions
        wanted = np.array([kind in (None, name) for name in kinds.NAMES])
        return self.scores_of(np.flatnonzero(wanted[table.kinds]), explain)

    def scores_of(self, rows: np.ndarray, explain: bool = False) -> list[Score]:
        table, scores = self.expressions, []
        judged = (column[rows].tolist() for column in (*table.verdicts, table.kinds, table.counts))
        for row, score, confidence, verdict, kind, count in zip(
            rows.tolist(), *judged, strict=True
        ):
            details = {"form": table.forms[row], "expression": table.expression(row)}
            details |= {"class": verdicts.CLASSES[verdict], "confidence": confidence}
            one = Score(
                table.words_of(row), kinds.NAMES[kind], score, "phrase", count, details=details
            )
            one.name = table.phrase(row)
            scores.append(one)
        self._add_details(
            scores, table.keys[rows], table.evidence[rows] * STEP if explain else None
        )
        for row, one in zip(rows.tolist(), scores, strict=True) if explain else ():
            one.details["fixedness"] = explaining.fixedness(table, row)
        if explain and self.corpora:
            for one, examples in zip(scores, table.examples.of(rows, self.corpora), strict=True):
                one.details["examples"] = examples
        return scores

    def evidence_by_words(self, found: list[Resolved]) -> tuple[np.ndarray, np.ndarray]:
        """The keys and the evidence of phrases that have no row, each of some kind."""
        keys, numbers = np.zeros((len(found), 5), np.int32), self.vocabulary.numbered
        for key, one in zip(keys, found, strict=True):
            options = kinds.keys_for(numbers(one.words).tolist())
            key[:] = next(own for own in options if kinds.NAMES[own[0]] == one.kind)
        table, measured = self.expressions, self.gate_facts(self.vocabulary.lemmas, keys)
        facts = evidence.Facts(table.words, keys[:, 0], *content_words(keys), measured)
        values = evidence.measure(facts, table.pieces)
        return keys, evidence.standardised(values, facts, table.scales, table.pieces)

    def _by_words(self, found: list[Resolved], explain: bool) -> list[Score]:
        scores = [
            Score(
                one.words,
                one.kind or PAIR,
                0.5,
                "none",
                one.occurrences,
                one.unknown,
                details={"class": "free"},
            )
            for one in found
        ]
        known = [
            at for at, one in enumerate(found) if one.kind and len(one.unknown) < len(one.words)
        ]
        table, (keys, values) = (
            self.expressions,
            self.evidence_by_words([found[at] for at in known]),
        )
        judged = verdicts.judge(table.weights, table.pieces, values, keys)
        for at, score in zip(known, judged.scores.tolist(), strict=True):
            scores[at].score, scores[at].basis = score, "words"
            if scores[at].kind == "verb-particle":
                scores[at].details["class"] = verdicts.CLASSES[verdicts.PHRASAL_VERB]
        self._add_details([scores[at] for at in known], keys, values if explain else None)
        return scores

    def _add_details(
        self, scores: list[Score], keys: np.ndarray, values: np.ndarray | None
    ) -> None:
        """The gate, and with `values` what each piece of evidence says."""
        pairs = self.pairs_of(self.vocabulary.lemmas, keys)
        gated = np.flatnonzero(self.pairs.phrase_of(pairs) >= 0)
        alphas = self.parameters.alpha(self.pairs, pairs[gated], self.fixed_alpha)
        for at, alpha in zip(gated.tolist(), alphas.tolist(), strict=True):
            scores[at].details["alpha"] = alpha
        if values is not None:
            explained = explaining.pieces(self.expressions, values, keys[:, 0])
            for one, pair, details in zip(scores, pairs.tolist(), explained, strict=True):
                one.details |= details | {"subjects": self.typical_subjects.get(tuple(pair), [])}

    def needs_contexts(self, phrase: str) -> bool:
        """Whether a word or phrase lies outside the tuple model's nouns, pairs and clauses."""
        spelling, typed = self.speller.any(phrase), self.resolver.words(phrase)
        if len(typed) == 1:
            return bool(spelling.unknown or typed[0].word_class & (g.VERB | g.ADJECTIVE | g.ADVERB))
        found, row = self.find(phrase)
        if found.kind == kinds.VERB_OBJECT:
            return row >= 0 and self.expressions.words_of(row) != spelling.words
        return row >= 0 or bool(spelling.unknown) or len(spelling.words) < 3

    def similarity(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        """The tuple model's and the contexts', or the latter alone for other kinds of phrase."""
        by_contexts = cosines(self.contexts, left, right)
        outside = [
            self.needs_contexts(a) or self.needs_contexts(b)
            for a, b in zip(left, right, strict=True)
        ]
        mixed = self._mixed(super().similarity(left, right), by_contexts)
        return np.where(outside, by_contexts, mixed)

    def with_contexts(self, phrase: str, by_tuples: np.ndarray) -> np.ndarray:
        """A phrase's cosines with the tuple model's phrases, mixed with those of their contexts."""
        table, numbered = self.expressions, self.vocabulary.numbered
        keys = np.full((len(by_tuples), 5), -1, np.int32)
        keys[:, kinds.KEY_KIND] = kinds.NAMES.index(kinds.VERB_OBJECT)
        verbs, nouns = zip(*Model.listed(self), strict=True)
        keys[:, kinds.HEAD], keys[:, kinds.DEPENDENT] = numbered(verbs), numbered(nouns)
        vectors = unit(table.words.vectors_of(keys[:, [kinds.HEAD, kinds.DEPENDENT]]).sum(axis=1))
        rows = table.pairs.find(keys)
        vectors[rows >= 0] = table.vectors_of(rows[rows >= 0])
        return self._mixed(by_tuples, vectors @ self.contexts.embed([phrase]).vectors[0])

    def _mixed(self, by_tuples: np.ndarray, by_contexts: np.ndarray) -> np.ndarray:
        share = 0 if self.summary["settings"]["preset"] == "paper" else CONTEXT_SHARE
        return share * by_contexts + (1 - share) * by_tuples


def open_model(stored: Stored, name: str) -> Model:
    contents = Contents.load(stored)
    if "expressions" in stored:
        return SentenceModel(contents, Expressions.load(stored), name)
    return Model(contents, name)
