"""The one judge: how literal a single use is, from its own tokens and its sentence.

It reads no tree and no tag, only the words as they are written. So a use gets one score, whichever
command asks, with a parser or without. Each piece of evidence is a named function.
"""

import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang.language import Language, plain
from fastajl.models.scorer import unit
from fastajl.models.stored import sigmoid
from fastajl.models.words import Words
from fastajl.phrases.match_index import PAUSES
from fastajl.phrases.matcher import Uses
from fastajl.phrases.vocabulary import CONTENT

REACH = 10  # content words on each side of a use that are its context
TELLING = 0.15  # of a logit, below which a piece is not worth a sentence
WEIGHTS_FILE = Path(__file__).parent.parent / "data" / "use_weights.json"
Weights = dict[str, dict[str, float]]  # by class, then by piece or "bias"

# A written word as the judge sees it: its row of the vectors or -1, and what sort of word it is.
ROW, SORT = range(2)
NOUN, ADVERB, CAPITALISED, GENITIVE, COPULA, PAUSE = (1 << n for n in range(6))


class Prior(NamedTuple):
    """What is known of an expression, whatever its sentence."""

    literal: int = -1  # its entry's: 0 for never, 1 for sometimes and 2 for often; or no entry
    is_expression: bool = False  # by its entry, or by the corpus
    usual: float = 0.5  # the model's score
    confidence: float = 0.5
    is_unlisted: bool = False  # whether a large dictionary lacks it
    of_entry: float = 0.5  # the model's score, where an entry has a row


class Meanings:
    """A model's words as the judge needs them. The last row stands for an unknown word."""

    def __init__(self, words: Words, language: Language) -> None:
        self.vocabulary, self.language, size = words.vocabulary, language, len(words.vectors)
        self.vectors = words.vectors_of(np.arange(size + 1))

        def trait(values: np.ndarray) -> np.ndarray:
            return np.nan_to_num(np.append(values[:size], 0)).astype(np.float32)

        self.concreteness = trait(words.concreteness(language))
        # A word with a definite meaning says more of a context than "get" or "way" does.
        self.definiteness, self.log_shares = trait(words.usual_fit) ** 2, trait(words.log_shares)
        classes = self.vocabulary.main_class
        self._rows = np.full(len(classes) + 1, -1, np.int32)
        content = np.flatnonzero((classes[:size] & CONTENT > 0) & words.vectors.any(axis=1))
        self._rows[content] = content
        self._sorts = np.append(NOUN * (classes == g.NOUN) | ADVERB * (classes == g.ADVERB), 0)
        self._sorts[np.flatnonzero(classes == g.ADPOSITION)[:1]] |= GENITIVE
        copulas = self.vocabulary.numbered(language.copulas)
        self._sorts[copulas[copulas >= 0]] |= COPULA
        self._lemmas = self.vocabulary.numbers.copy()
        for form, lemma in zip(
            self.vocabulary.forms, self.vocabulary.form_lemmas.tolist(), strict=True
        ):
            self._lemmas[form] = min(self._lemmas.get(form, lemma), lemma)
        self._grammatical = np.array(
            [self._lemmas.get(one, -1) for one in language.grammatical], int
        )
        self._rows[self._grammatical] = -1

    def read(self, forms: Sequence[str]) -> np.ndarray:
        """[form, ROW or SORT]. A form stands for the commonest lemma that it can have."""
        found = map(self._lemmas.get, map(plain, forms), itertools.repeat(-1))
        lemmas = np.fromiter(found, np.int32, len(forms))
        sorts = self._sorts[lemmas] | PAUSE * np.fromiter(
            map(set(PAUSES).__contains__, forms), bool
        )
        if not self.language.capital_nouns:
            sorts |= CAPITALISED * np.fromiter(map(str.istitle, forms), bool)
        return np.column_stack([self._rows[lemmas], sorts]).astype(np.int32)

    def directions(self, texts: Sequence[tuple[Iterable[str], Iterable[str]]]) -> np.ndarray:
        """That of some words without some others, such as an entry's meaning without its own."""
        sides = ([{self._lemmas.get(x, -1) for x in side} for side in text] for text in texts)
        lemmas = [sorted(own - others) for own, others in sides]
        rows = self._rows[[*itertools.chain(*lemmas)]]
        return unit(self.sums(np.array([*map(len, lemmas)]), rows, self.definiteness[rows] ** 0.5))

    def sums(self, sizes: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of the weighted vectors in groups of these sizes, added a word of each at a time."""
        order = np.argsort(-sizes)
        sums = np.zeros((len(sizes), self.vectors.shape[1]), np.float32)
        firsts = (np.cumsum(sizes) - sizes)[order]
        for step in range(sizes.max(initial=0)):
            places = firsts[: np.count_nonzero(sizes > step)] + step
            some = self.vectors.take(rows[places], axis=0)
            sums[: len(places)] += np.multiply(some, weights[places, None], out=some)
        return sums.take(np.argsort(order), axis=0)


@dataclass
class Case:
    """Some uses, in one run of tokens."""

    meanings: Meanings
    words: np.ndarray  # for each token, as `Meanings.read` gives it
    starts: np.ndarray  # of each sentence, and of one more
    uses: Uses
    priors: np.ndarray  # for each use, the fields of its `Prior`
    senses: np.ndarray  # and the vectors of its entry's meaning and scene, or zero

    def prior(self, name: str) -> np.ndarray:
        return self.priors[:, Prior._fields.index(name)]

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.uses.tokens[:, 0], self.uses.tokens.max(axis=1)

    @cached_property
    def own(self) -> np.ndarray:
        """The rows of each use's content words, and -1 for its others."""
        return np.where(self.uses.tokens < 0, -1, self.words[self.uses.tokens, ROW])

    def sort_at(self, places: np.ndarray) -> np.ndarray:
        """Of a token of each use's sentence. Its start and its end are pauses."""
        sentences = self.uses.sentences
        inside = (places >= self.starts[sentences]) & (places < self.starts[sentences + 1])
        return np.where(inside, self.words[places * inside, SORT], PAUSE)

    @cached_property
    def nearby(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each content word near a use: that use, its token, and how many words away it is."""
        content = np.flatnonzero(self.words[:, ROW] >= 0)
        (first, last), sentences = self.ends, self.uses.sentences
        opens, closes = content.searchsorted(first), content.searchsorted(last, "right")
        low = np.maximum(opens - REACH, content.searchsorted(self.starts[sentences]))
        high = np.minimum(closes + REACH, content.searchsorted(self.starts[sentences + 1]))
        owners = np.arange(len(first)).repeat(high - low)
        places = np.arange(len(owners)) + (high - np.cumsum(high - low))[owners]
        away = np.maximum(opens[owners] - places, places - closes[owners] + 1).clip(0)
        tokens, other = content[places], np.ones(len(owners), bool)
        inner = np.flatnonzero(away == 0)
        other[inner] = (tokens[inner, None] != self.uses.tokens[owners[inner]]).all(axis=1)
        return owners[other], tokens[other], away[other]

    @cached_property
    def repeats(self) -> np.ndarray:
        """Which of the words nearby are the use's own words again."""
        owners, tokens, _ = self.nearby
        rows, found = self.words[tokens, ROW], np.zeros(len(owners), bool)
        for column in self.own.T:
            found |= column[owners] == rows
        return found

    @cached_property
    def context(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each other word nearby: its use, its row, and its share by nearness."""
        owners, tokens, away = (one[~self.repeats] for one in self.nearby)
        nearness = np.maximum(away, 1).astype(np.float32) ** -0.5
        totals = np.bincount(owners, nearness, len(self.uses)) + 0.5
        return owners, self.words[tokens, ROW], (nearness / totals[owners]).astype(np.float32)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Over each use's context, from a value for each row of the vectors."""
        owners, rows, shares = self.context
        return np.bincount(owners, shares * values[rows], len(self.uses))

    @cached_property
    def direction(self) -> np.ndarray:
        """The mean vector of each use's context."""
        owners, rows, shares = self.context
        return self.meanings.sums(np.bincount(owners, minlength=len(self.uses)), rows, shares)

    @cached_property
    def content_words(self) -> np.ndarray:
        return np.count_nonzero(self.own >= 0, axis=1)


class Piece(NamedTuple):
    measure: Callable[[Case], np.ndarray]
    low: str  # what a number below zero means
    high: str


PIECES: dict[str, Piece] = {}


def _piece(low: str, high: str = "") -> Callable[[Callable[[Case], np.ndarray]], Piece]:
    """With one sentence, the piece is never below zero."""
    return lambda measure: PIECES.setdefault(measure.__name__, Piece(measure, low, high or low))


def _logit(values: np.ndarray) -> np.ndarray:
    return np.log((clipped := values.clip(0.02, 0.98)) / (1 - clipped))


@_piece("the dictionary says that its words are never meant literally")
def never_literal(case: Case) -> np.ndarray:
    return case.prior("literal") == 0


@_piece("the dictionary says that its words are often meant literally")
def often_literal(case: Case) -> np.ndarray:
    return case.prior("literal") == 2


@_piece("nothing shows that it is an expression")
def no_expression(case: Case) -> np.ndarray:
    return case.prior("is_expression") == 0


@_piece("the model takes its words for an idiom", "the model takes its words for a literal phrase")
def usual_score(case: Case) -> np.ndarray:
    """Of a phrase that is not known as an expression. An average one has a logit near 1."""
    return (_logit(case.prior("usual")) - 1) * no_expression.measure(case)


@_piece("the corpus mostly has it as an idiom", "the corpus mostly has its words meant literally")
def corpus_score(case: Case) -> np.ndarray:
    """A very low score adds little to what the entry says."""
    return _logit(case.prior("of_entry")).clip(-0.5)


@_piece("only the corpus says that it is an expression")
def corpus_alone(case: Case) -> np.ndarray:
    return (case.prior("literal") < 0) * case.prior("is_expression")


@_piece("the corpus leaves some doubt that it is an expression", "the corpus shows it clearly")
def confidence(case: Case) -> np.ndarray:
    return (_logit(case.prior("confidence")) - 1) * corpus_alone.measure(case)


@_piece("the dictionary does not have it")
def unlisted(case: Case) -> np.ndarray:
    return case.prior("is_unlisted") * corpus_alone.measure(case)


@_piece("it has too many words for them to meet by chance")
def length(case: Case) -> np.ndarray:
    size = np.count_nonzero(case.uses.tokens >= 0, axis=1)
    return np.log(size.clip(2, 8) / 2) * case.prior("is_expression")


@_piece("it has several content words")
def content_words(case: Case) -> np.ndarray:
    return np.log(case.content_words.clip(1, 4)) * case.prior("is_expression")


@_piece("one of its words is rare", "all its words are common")
def frequency(case: Case) -> np.ndarray:
    shares = case.meanings.log_shares[case.own].min(axis=1)
    return np.where(shares < 0, shares + 9, 0).clip(-5, 3) * case.prior("is_expression")


@_piece("the words around it are abstract", "the words around it are concrete")
def concreteness(case: Case) -> np.ndarray:
    return case.mean(case.meanings.concreteness)


@_piece(
    "its context is not concrete as its own words are",
    "its context is as concrete as its own words",
)
def shared_concreteness(case: Case) -> np.ndarray:
    own = case.meanings.concreteness[case.own].sum(axis=1) / np.maximum(case.content_words, 1)
    return own * concreteness.measure(case)


@_piece("what stands between its words is abstract", "what stands between its words is concrete")
def concrete_filler(case: Case) -> np.ndarray:
    owners, tokens = (one[case.nearby[2] == 0] for one in case.nearby[:2])
    sums = np.bincount(owners, case.meanings.concreteness[case.words[tokens, ROW]], len(case.uses))
    return sums / np.maximum(np.bincount(owners, minlength=len(sums)), 1)


@_piece("the words around it do not suit its own", "the words around it suit its own")
def context_fit(case: Case) -> np.ndarray:
    uses, columns = np.nonzero(case.own >= 0)
    rows, meanings = case.own[uses, columns], case.meanings
    fits = np.einsum("ij,ij->i", meanings.vectors[rows], case.direction[uses])
    weights, size = meanings.definiteness[rows], len(case.uses)
    return 10 * np.bincount(uses, fits * weights, size) / (np.bincount(uses, weights, size) + 1e-6)


@_piece("the words around it do not suit its meaning", "the words around it suit its meaning")
def meaning_fit(case: Case) -> np.ndarray:
    return 10 * np.einsum("ij,ij->i", case.senses[:, 0], case.direction)


@_piece(
    "the words around it are unlike those of a literal use",
    "the words around it are like those of a literal use",
)
def scene_fit(case: Case) -> np.ndarray:
    return 10 * np.einsum("ij,ij->i", case.senses[:, 1], case.direction)


@_piece("its noun comes up again in the sentence")
def repeated_noun(case: Case) -> np.ndarray:
    owners, tokens, _ = (one[case.repeats] for one in case.nearby)
    return np.bincount(owners, case.words[tokens, SORT] & NOUN, len(case.uses)) > 0


@_piece("a modifier has been put into it")
def modifiers(case: Case) -> np.ndarray:
    return np.log1p(case.uses.modifiers)


@_piece("other words stand between its own")
def gaps(case: Case) -> np.ndarray:
    """Where the order is free, a verb often stands far from its noun."""
    return np.log1p(case.uses.gaps) * case.meanings.language.fixed_order


@_piece("its article is not the usual one")
def other_article(case: Case) -> np.ndarray:
    return case.uses.reworded > 0


@_piece("its noun is not in the usual form")
def other_form(case: Case) -> np.ndarray:
    return case.uses.inflected > 0


@_piece("its words are not in the usual order")
def other_order(case: Case) -> np.ndarray:
    return case.uses.moved * case.meanings.language.fixed_order


@_piece("it is too short to stay itself with such a change")
def short_and_changed(case: Case) -> np.ndarray:
    uses = case.uses
    return (uses.reworded + uses.inflected + uses.modifiers > 0) & (case.content_words < 2)


@_piece("it goes on to say which thing is meant, or whose")
def before_genitive(case: Case) -> np.ndarray:
    return case.sort_at(case.ends[1] + 1) & GENITIVE > 0


@_piece("it runs on into a noun")
def before_noun(case: Case) -> np.ndarray:
    return case.sort_at(case.ends[1] + 1) & NOUN > 0


@_piece("it ends its clause")
def before_pause(case: Case) -> np.ndarray:
    return case.sort_at(case.ends[1] + 1) & PAUSE > 0


@_piece("it says what something is")
def after_copula(case: Case) -> np.ndarray:
    return case.sort_at(case.ends[0] - 1) & COPULA > 0


@_piece("it ends in an adverb, which tends to keep its meaning")
def adverb(case: Case) -> np.ndarray:
    return (case.sort_at(case.ends[1]) & ADVERB > 0) & (case.content_words < 2)


@_piece("it is written as a name")
def name(case: Case) -> np.ndarray:
    """In a headline the words around it have capitals too."""
    owners, tokens, _ = case.nearby
    plain_words = np.bincount(owners, case.words[tokens, SORT] & CAPITALISED == 0, len(case.uses))
    inner = (case.own >= 0) & (case.uses.tokens > case.starts[case.uses.sentences, None])
    inner &= case.words[case.uses.tokens - 1, SORT] & PAUSE == 0
    return (inner & (case.words[case.uses.tokens, SORT] & CAPITALISED > 0)).any(axis=1) & (
        plain_words > 0
    )


def measure(case: Case) -> np.ndarray:
    """[use, piece]"""
    if not len(case.uses):
        return np.zeros((0, len(PIECES)), np.float32)
    return np.column_stack([piece.measure(case) for piece in PIECES.values()]).astype(np.float32)


def shipped_weights() -> Weights:
    """From tools/fit_judge.py."""
    return json.loads(WEIGHTS_FILE.read_text())


def parts_of(evidence: np.ndarray, classes: Sequence[str], weights: Weights) -> np.ndarray:
    """What each piece, and then the bias, adds to each use's logit.

    A class with no weights of its own is judged as an idiom is.
    """
    names = list(weights)
    table = np.array([[own.get(x, 0) for x in (*PIECES, "bias")] for own in weights.values()])
    places = {one: names.index(one if one in weights else "idiom") for one in set(classes)}
    own = table[np.fromiter(map(places.__getitem__, classes), int, len(classes))]
    return own * np.column_stack([evidence, np.ones(len(evidence))])


def literalness(evidence: np.ndarray, classes: Sequence[str], weights: Weights) -> np.ndarray:
    return sigmoid(parts_of(evidence, classes, weights).sum(axis=1))


def explained(parts: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    """One use's `parts`, which sum to its logit, and the telling ones in words, strongest first."""
    named = dict(zip([*PIECES, "bias"], parts.round(4).tolist(), strict=True))
    said = [
        {"piece": name, "says": piece.high if value > 0 else piece.low, "score": named[name]}
        for (name, piece), value in zip(PIECES.items(), values.tolist(), strict=True)
        if abs(named[name]) >= TELLING
    ]
    return {"parts": named, "evidence": sorted(said, key=lambda one: -abs(one["score"]))}
