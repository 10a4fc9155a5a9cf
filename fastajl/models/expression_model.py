"""A model that was trained on sentences, and so scores phrases of every kind."""

import functools
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fastajl.io.hdf5 import Stored
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.kinds import PAIR
from fastajl.lang.language import plain
from fastajl.models import evidence, explaining, ranking, verdicts
from fastajl.models.context_space import ContextSpace
from fastajl.models.expression_table import STEP, Expressions, content_words
from fastajl.models.scorer import UNKNOWN, Score, Space, Wanted, unit
from fastajl.models.stored import Contents
from fastajl.models.tuple_model import Model
from fastajl.phrases.pattern import AFTER_OWNER
from fastajl.phrases.resolving import Resolved, Resolver, typed_pattern
from fastajl.phrases.typed import Speller, is_lemmas, kind_of, lemma_options
from fastajl.phrases.vocabulary import CONTENT

# A row in just the typed wording is meant, if it has this share of the count of another reading.
AS_WRITTEN = 0.1
OWN_SHARE = 0.05  # of the count of "wind", from which the lemma "wound" is no parser's slip
CONTEXT_SHARE = 0.5  # of a similarity, beside the tuple model's


class SentenceModel(Model):
    family = "evidence"

    def __init__(self, contents: Contents, expressions: Expressions, name: str) -> None:
        super().__init__(contents, name)
        self.expressions, self.vocabulary = expressions, expressions.words.vocabulary
        self.resolver = Resolver(self.vocabulary, self._counts, self.language)

    @cached_property
    def speller(self) -> Speller:
        contents, forms = self.contents, self.resolver.forms
        return Speller.for_pairs(
            contents.verbs, contents.nouns, self.pairs.count, self.language, forms
        )

    @cached_property
    def contexts(self) -> ContextSpace:
        return ContextSpace(self.expressions, self.resolver, self.find, self.name)

    @property
    def sentence_models(self) -> list["SentenceModel"]:
        return [self]

    def knows(self, lemma: str) -> bool:
        return lemma in self.vocabulary.numbers or super().knows(lemma)

    def lemmas_of(self, word: str) -> list[str]:
        options = lemma_options(word, self.resolver.forms)
        counts = np.append(self.vocabulary.counts, 0)[self.vocabulary.numbered(options)]
        if not counts.any():
            return lemma_options(word, self.language.dictionary_forms)
        return options[:1] if counts[0] >= OWN_SHARE * counts.max() else options

    def _counts(self, words: tuple[str, ...]) -> dict[str, int]:
        table, counts = self.expressions, dict[str, int]()
        for row in table.rows_with(words):
            counts.setdefault(kinds.NAMES[table.kinds[row]], int(table.counts[row]))
        if len(words) == 2 and kinds.VERB_OBJECT not in counts:  # the tuples know rarer pairs too
            ids = self.speller.exactly(words).ids
            if min(ids) >= 0 and (seen := self.pairs.count(*ids)):
                counts[kinds.VERB_OBJECT] = seen
        return counts

    def find(self, phrase: str) -> tuple[Resolved, int]:
        """What a typed phrase is, and its row or -1."""
        table, found = self.expressions, self.resolver.resolve(phrase)
        rows = self._rows_of(found)
        if is_lemmas(phrase):
            named = (row for row in rows if table.phrase(row) == getattr(phrase, "name", ""))
            return found, next(named, self._likest(phrase, found, rows))
        written = self._written(phrase)
        if own := [row for row in written if row in rows]:
            return found._replace(dropped=[]), own[0]
        for row in written:
            kind, words = kinds.NAMES[table.kinds[row]], table.words_of(row)
            is_meant = found.dropped or table.counts[row] >= AS_WRITTEN * found.occurrences
            if is_meant and (kind == found.kind or not kind_of(phrase)):
                changed = found.changed or words != found.words
                return Resolved(words, kind, int(table.counts[row]), changed, [], []), row
        if (row := self._likest(phrase, found, rows)) >= 0:
            shown = plain(f"{table.expression(row)} {table.forms[row]}").split()
            found = found._replace(dropped=[word for word in found.dropped if word not in shown])
        # Only a set expression is still itself with another word in it.
        if found.dropped and (row < 0 or self._verdicts([row]).classes[0] == verdicts.FREE):
            found = self.resolver.resolve(phrase, is_whole=True)
            row = self._likest(phrase, found, self._rows_of(found))
        return found, row

    def _rows_of(self, found: Resolved) -> list[int]:
        rows, table = self.expressions.rows_with(found.words), self.expressions
        return [row for row in rows if kinds.NAMES[table.kinds[row]] == found.kind]

    def _likest(self, phrase: str, found: Resolved, rows: list[int]) -> int:
        """Articles and possessives tell "make way" from "make one's way"."""
        table = self.expressions
        rows = [row for row in rows if table.words_of(row) == found.words] or rows[:1]
        if len(rows) < 2:
            return rows[0] if rows else -1

        def determiners(text: str) -> set[str]:
            words = typed_pattern(text, self.language).wordings[0]
            owned = {"owned" for word in words if word.marks & AFTER_OWNER}
            return owned or {x for word in words if word.article for x in ("some", word.article)}

        typed = set() if is_lemmas(phrase) else determiners(phrase)
        plain_rows = [row for row in rows if table.phrase(row) == " ".join(found.words)]
        if plain_rows and not typed:
            return plain_rows[0]
        return min(rows, key=lambda row: len(typed ^ determiners(table.expression(row))))

    @cached_property
    def _by_rarest(self) -> tuple[np.ndarray, np.ndarray]:
        rarest = functools.reduce(np.maximum, self.expressions.lemmas.T)
        order = np.argsort(rarest)
        return rarest[order], order

    def _written(self, phrase: str) -> list[int]:
        """The rows that are printed just so, commonest first: what is listed can be typed back."""
        table, (rarest, order), resolver = self.expressions, self._by_rarest, self.resolver
        readings = (
            one for words in resolver.wordings(phrase) for one in resolver.lemmatised(words)
        )
        lemmas = self.vocabulary.numbered({lemma for one in readings for lemma in one})
        starts, stops = rarest.searchsorted(np.array([lemmas, lemmas + 1])).tolist()
        rows = np.concatenate([order[a:b] for a, b in zip(starts, stops, strict=True)])
        is_typed = np.zeros(len(self.vocabulary.lemmas) + 1, bool)
        is_typed[lemmas] = is_typed[-1] = True
        own = sorted(rows[is_typed[table.lemmas[rows]].all(axis=1)].tolist())
        typed = " ".join(plain(phrase).split())
        texts = (table.phrase, table.expression, table.forms.__getitem__)
        return [row for text in texts for row in own if plain(text(row)) == typed]

    def score(self, phrases: Sequence[str], explain: bool = False) -> list[Score]:
        found = [self.find(phrase) for phrase in phrases]
        seen = iter(self.scores_of(np.array([row for _, row in found if row >= 0], int), explain))
        unseen = iter(self._by_words([one for one, row in found if row < 0], explain))
        scores = [next(seen if row >= 0 else unseen) for _, row in found]
        for score, (one, _), phrase in zip(scores, found, phrases, strict=True):
            score.changed = one.changed and not is_lemmas(phrase)
            if score.kind == kinds.OTHER and not score.count:
                score.name = " ".join(plain(phrase).split())
            if one.dropped:
                score.details["ignored"] = one.dropped
        return scores

    def listed(self) -> list[tuple[str, ...]]:
        return self._spelled(self.expressions.lemmas)

    def listed_with(self, words: Sequence[str]) -> list[tuple[str, ...]]:
        lemmas, numbers = self.expressions.lemmas, self.vocabulary.numbered(words)
        own = numbers[(numbers >= 0) & (self.vocabulary.main_class[numbers] & CONTENT > 0)]
        return self._spelled(lemmas[np.isin(lemmas, own).any(axis=1)] if len(own) else lemmas)

    def _spelled(self, lemmas: np.ndarray) -> list[tuple[str, ...]]:
        spelled, rows = self.vocabulary.lemmas, lemmas.tolist()
        return list(dict.fromkeys(tuple(spelled[at] for at in row if at >= 0) for row in rows))

    def candidates(self, explain: bool = False, kind: str | None = None) -> list[Score]:
        table = self.expressions
        wanted = np.array([kind in (None, name) for name in kinds.NAMES])
        return self.scores_of(np.flatnonzero(wanted[table.kinds]), explain)

    def ranked_rows(self, wanted: Wanted) -> np.ndarray:
        """The rows that may be wanted, surest first. Their words are only roughly checked."""
        table = self.expressions
        keep = (table.is_fragment == 0) & (table.counts >= wanted.min_count)
        keep &= np.isin(kinds.NAMES, wanted.kinds or kinds.NAMES)[table.kinds]
        keep &= np.isin(verdicts.CLASSES, wanted.classes or verdicts.CLASSES)[
            table.verdicts.classes
        ]
        for word in wanted.words:
            lemmas = self.vocabulary.numbered(lemma_options(word, self.resolver.forms))
            keep &= np.isin(table.lemmas, lemmas[lemmas >= 0]).any(axis=1)
        rows = np.flatnonzero(keep)
        return rows[np.argsort(-table.verdicts.confidences[rows], kind="stable")]

    def surest(self, wanted: Wanted, top: int | None = None, explain: bool = False) -> list[Score]:
        rows = self.ranked_rows(wanted)
        if not wanted.words:
            return self.scores_of(rows[:top], explain)
        return ranking.filtered(self.scores_of(rows, explain), wanted, self)[:top]

    def _verdicts(self, rows: np.ndarray | list[int]) -> verdicts.Verdicts:
        """A query need not judge the whole table."""
        table = self.expressions
        values = table.evidence_of(np.asarray(rows)) * np.float32(STEP)
        return verdicts.judge(table.weights, table.pieces, values, table.keys[rows])

    def scores_of(self, rows: np.ndarray, explain: bool = False) -> list[Score]:
        table, scores = self.expressions, []
        columns = *self._verdicts(rows), table.kinds[rows], table.counts[rows]
        judged = (column.tolist() for column in columns)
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
                one.kind or (PAIR if len(one.words) < 3 else kinds.OTHER),
                0.5,
                "none",
                one.occurrences,
                one.unknown,
                details={"class": UNKNOWN},
            )
            for one in found
        ]
        known = [
            at for at, one in enumerate(found) if one.kind and len(one.unknown) < len(one.words)
        ]
        if not known:
            return scores
        table, (keys, values) = (
            self.expressions,
            self.evidence_by_words([found[at] for at in known]),
        )
        judged = verdicts.judge(table.weights, table.pieces, values, keys)
        for at, score in zip(known, judged.scores.tolist(), strict=True):
            scores[at].score, scores[at].basis = score, "words"
        self._add_details([scores[at] for at in known], keys, values if explain else None)
        return scores

    def _add_details(
        self, scores: list[Score], keys: np.ndarray, values: np.ndarray | None
    ) -> None:
        """The gate, and with `values` what each piece of evidence says."""
        if values is None and kinds.VERB_OBJECT not in (one.kind for one in scores):
            return  # and the tuple model need not be read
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
        spelling, typed = self.speller.any(phrase), self.resolver.wordings(phrase)[0]
        if len(typed) == 1:
            return bool(spelling.unknown or typed[0].word_class & (g.VERB | g.ADJECTIVE | g.ADVERB))
        found, row = self.find(phrase)
        if found.kind == kinds.VERB_OBJECT:
            return row >= 0 and self.expressions.words_of(row) != spelling.words
        return row >= 0 or bool(spelling.unknown) or len(spelling.words) < 3

    def similarity(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        """The tuple model's and the contexts', or the latter alone for other kinds of phrase."""
        by_contexts = self.contexts.cosines(left, right)
        outside = [
            self.needs_contexts(a) or self.needs_contexts(b)
            for a, b in zip(left, right, strict=True)
        ]
        mixed = self._mixed(super().similarity(left, right), by_contexts)
        return np.where(outside, by_contexts, mixed)

    def nearness(self, phrase: str, space: Space) -> np.ndarray:
        """A pair's cosines with the tuple model's pairs are mixed with those of their contexts."""
        by_tuples = super().nearness(phrase, space)
        if len(space.words[0]) != 2:
            return by_tuples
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
