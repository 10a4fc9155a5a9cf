"""From sentences to their marks: the matcher finds each use, and the judge scores it."""

import functools
import logging
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastajl.io.sentences import Lexicon, Sentences
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.lang.identify import language_name
from fastajl.lang.language import Language, language_for, plain
from fastajl.models.expression_model import SentenceModel
from fastajl.support.errors import FastajlError
from fastajl.support.parallel import Growing
from fastajl.tagging.dictionary_files import own_files
from fastajl.tagging.judge import PIECES
from fastajl.tagging.search import ALL_CLASSES, LIMITS, Expression, Search, Sought, sought_for

log = logging.getLogger(__name__)

KIND_NAMES = tuple(dict.fromkeys([*kinds.NAMES, kinds.OTHER]))
COMMON, SAMPLE = 20_000, 500  # a model's words, half of which a sample of its language must be


@dataclass
class Marks:
    """A row for each use. Tokens count from the start of the `Sentences`, and -1 pads them."""

    sentences: np.ndarray
    tokens: np.ndarray  # its own words, in order
    fixed: np.ndarray  # the same as PARSEME marks them: no free article or closing preposition
    expressions: np.ndarray  # an `Expression` each
    kinds: np.ndarray  # places in KIND_NAMES
    classes: np.ndarray  # places in ALL_CLASSES
    evidence: np.ndarray  # for each of the judge's pieces
    scores: np.ndarray  # how literal this use is; NaN if nothing is known
    literal: np.ndarray  # whether it is taken to be meant literally

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, rows: np.ndarray) -> "Marks":
        return Marks(*(column[rows] for column in vars(self).values()))

    def as_json(self) -> list[dict[str, Any]]:
        """What every output says of each use, but for where it stands."""
        columns = self.kinds, self.classes, self.scores.astype(float).round(4), self.literal
        return [
            {
                "phrase": one.phrase,
                "kind": KIND_NAMES[kind],
                "class": ALL_CLASSES[class_],
                "score": None if score != score else score,
                "literal": literal,
                "expression": one.expression,
                "meaning": one.meaning,
                "origin": one.origin,
            }
            for one, kind, class_, score, literal in zip(
                self.expressions, *(column.tolist() for column in columns), strict=True
            )
        ]

    def shown(self) -> "Marks":
        """Without a use whose words all lie in a longer one that is not literal: "under way".

        A dictionary's entry has a meaning to show, so it also hides what the corpus made of it.
        And an unbroken use hides a short one that takes a word of it and skips another, as
        "at least" hides "at once" in "at least once".
        """
        sizes = np.count_nonzero(self.tokens >= 0, axis=1)
        order = np.lexsort([self.scores, -sizes, self.tokens[:, 0]])
        marks, sizes = self[order], sizes[order]
        keep, lasts = np.ones(len(marks), bool), marks.tokens.max(axis=1)
        near, step = np.arange(len(marks)), 1
        learned = np.fromiter((one.origin == "corpus" for one in marks.expressions), bool)
        is_whole = (lasts - marks.tokens[:, 0] + 1 == sizes) & ~learned
        while len(near := near[near + step < len(marks)]):
            near = near[lasts[near] >= marks.tokens[near + step, 0]]
            first, second = marks.tokens[near], marks.tokens[near + step]
            meet = (first[:, :, None] == second[:, None, :]) & (first[:, :, None] >= 0)
            within = (meet.any(axis=1) | (second < 0)).all(axis=1)
            same = within & (meet.any(axis=2) | (first < 0)).all(axis=1)
            rivals = (meet.sum(axis=(1, 2)) > 1) & (learned[near] != learned[near + step])
            keep[np.where(learned[near], near, near + step)[rivals]] = False
            keep[near[within & ~rivals & (same | ~marks.literal[near])] + step] = False
            cross = near[meet.any(axis=(1, 2)) & ~within]
            for one, other in (cross, cross + step), (cross + step, cross):
                own, its = marks.tokens[one], marks.tokens[other]
                skipped = (own > its[:, :1]) & (own < lasts[other, None])
                skipped &= (own[:, :, None] != its[:, None]).all(axis=2)
                keep[other[skipped.any(axis=1) & is_whole[one] & (sizes[other] < 4)]] = False
            step += 1
        return marks[keep]


class Tagger:
    """Marks the sentences of one lexicon. Any number of threads may call it at once."""

    def __init__(self, search: Search, lexicon: Lexicon) -> None:
        self.search, self.lexicon = search, lexicon
        self._markers, self._lock = dict[str | None, _Marker](), threading.Lock()

    def __call__(self, sentences: Sentences) -> Marks:
        """Every use, in the text's order: the literal ones too, and those inside longer ones."""
        if not len(sentences.lengths):
            return _NO_MARKS
        code = self.lexicon.language(sentences.sources[0])
        with self._lock:
            if code not in self._markers:
                sought = sought_for(self.search, *self._suiting(code, sentences))
                self._markers[code] = _Marker(sought, self.lexicon)
        return self._markers[code](sentences)

    def _suiting(
        self, code: str | None, sentences: Sentences
    ) -> tuple[Language, SentenceModel | None]:
        """The language to read a text in, and the model if it is one of that language."""
        search, model = self.search, self.search.model
        own = model.summary.get("language") if model else None
        has_own_words = search.phrases is not None or bool(own_files(search.dictionaries))
        if not model or (has_own_words and not code and not self._is_like(model, sentences)):
            return language_for(code), None
        if not code or not own or code == own:
            return language_for(code or own), model
        problem = (
            f"{self.lexicon.place(sentences.sources[0], 0)} seems to be in {language_name(code)}, "
            f"but {model.name} is a model of {language_name(own)}"
        )
        if has_own_words:
            log.info(f"{problem}; its uses are found, and get no score")
            return language_for(code), None
        if not search.is_model_named:
            raise FastajlError(
                f"{problem}; name a model of {language_name(code)} with -m, or give the "
                "expressions to look up with --phrases or --dictionary"
            )
        log.warning(f"{problem}; train one on text in the same language")
        return language_for(own), model

    def _is_like(self, model: SentenceModel, sentences: Sentences) -> bool:
        """For a text that is too short for its language to be told."""
        forms = self.lexicon.forms(sentences.words[:SAMPLE])
        lemmas = [model.vocabulary.lemmas_of(plain(one)) for one in forms if one.isalpha()]
        return 2 * sum(min(one, default=COMMON) < COMMON for one in lemmas) >= len(lemmas)


class _Marker:
    """A tagger's work in one language."""

    def __init__(self, sought: Sought, lexicon: Lexicon) -> None:
        self.sought, self.lexicon, self.meanings = sought, lexicon, sought.meanings
        self.matcher = sought.matcher.for_lexicon(lexicon)
        self.limits = np.array([LIMITS.get(one, sought.search.threshold) for one in ALL_CLASSES])
        if sought.language.reflexive_citation:  # "sich freuen" is one verb in any context
            self.limits[ALL_CLASSES.index("phrasal verb")] = 1
        self._words, self._lock = Growing(2), threading.Lock()

    def __call__(self, sentences: Sentences) -> Marks:
        uses = self.matcher(sentences)
        patterns, which = np.unique(uses.patterns, return_inverse=True)
        own = self.sought.expressions(patterns.tolist())
        if not (expressions := [*filter(None, own)]):
            return _NO_MARKS
        is_wanted = np.array([one is not None for one in own], bool)
        order = np.lexsort([uses.patterns >= len(self.sought.entries), uses.tokens[:, 0]])
        uses = replace(uses, patterns=np.cumsum(is_wanted)[which] - 1)
        uses = uses[order[is_wanted[which[order]]]]
        which, objects = uses.patterns, np.fromiter(expressions, object, len(expressions))
        words = self._read().take(sentences.words, 0) if self.meanings else sentences.words
        evidence, scores = self.sought.judged(expressions, which, words, sentences.starts, uses)
        classes = np.array([ALL_CLASSES.index(one.verdict) for one in expressions])[which]
        word_classes = self.lexicon.traits[sentences.words[uses.tokens], g.CLASS]
        word_classes[uses.tokens < 0] = 0
        is_listed = self.sought.search.phrases is not None
        return Marks(
            uses.sentences,
            uses.tokens,
            uses.tokens if is_listed else _fixed(uses.tokens, word_classes, classes),
            objects[which],
            _kinds(expressions, which, word_classes),
            classes,
            evidence,
            scores,
            scores > self.limits[classes],
        )

    def _read(self) -> np.ndarray:
        """Each word type, as the judge sees it."""
        assert self.meanings
        with self._lock:
            forms = self.lexicon.forms(slice(len(self._words.array), None)).tolist()
            self._words.extend(self.meanings.read(forms))
            return self._words.array


def _fixed(tokens: np.ndarray, word_classes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    rows, sizes = np.arange(len(tokens)), np.count_nonzero(tokens >= 0, axis=1)
    is_light = classes == ALL_CLASSES.index("light verb")
    free = is_light[:, None] & (word_classes & (g.DETERMINER | g.PRONOUN | g.ADJECTIVE) > 0)
    free[rows, sizes - 1] |= (word_classes[rows, sizes - 1] == g.ADPOSITION) & (sizes > 2)
    free &= (sizes - free.sum(axis=1) > 1)[:, None]
    return np.sort(np.where(free, -1, tokens).astype(np.uint32), axis=1).view(np.int32)


def _kinds(
    expressions: list[Expression], which: np.ndarray, word_classes: np.ndarray
) -> np.ndarray:
    """Where the model has no row to say, a use's own words show its kind."""
    named = [KIND_NAMES.index(x.kind) if x.kind in KIND_NAMES else -1 for x in expressions]
    found = np.array(named)[which]
    untold = np.flatnonzero(found < 0)
    found[untold] = [*map(_kind_of, map(tuple, word_classes[untold].tolist()))]
    return found


@functools.lru_cache(1 << 14)
def _kind_of(word_classes: tuple[int, ...]) -> int:
    own = [one for one in word_classes if one and one != g.DETERMINER]
    for order in (own, sorted(own, key=lambda one: one != g.VERB)):  # a verb may stand anywhere
        for number, kind in enumerate(kinds.TABLE):
            slots = [slot for slot in kind.slots if slot != kinds.PARTICLE]
            is_particle = kind.relations == g.PARTICLE_OF
            allowed = [
                kind.classes(kinds.PARTICLE if is_particle and x == kinds.DEPENDENT else x)
                for x in slots
            ]
            is_clause = kind.relations == g.SUBJECT_OF
            if len(order) == len(slots) and not is_clause and all(map(int.__and__, order, allowed)):
                return number
    return KIND_NAMES.index(kinds.OTHER)


_NOTHING = np.zeros(0, np.int32)
_NO_MARKS = Marks(
    _NOTHING,
    _NOTHING.reshape(0, 1),
    _NOTHING.reshape(0, 1),
    np.zeros(0, object),
    _NOTHING,
    _NOTHING,
    np.zeros((0, len(PIECES)), np.float32),
    np.zeros(0),
    np.zeros(0, bool),
)
