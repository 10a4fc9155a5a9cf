"""A corpus's own lemmas, with their written forms and word classes."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastajl.io.files import normal
from fastajl.io.hdf5 import Stored
from fastajl.io.sentences import Lexicon
from fastajl.io.strings import Numbering, Strings
from fastajl.lang import grammar as g

USUAL = 0.05  # the share from which a class or a form is a lemma's own, and no parser's slip
CONTENT = g.NOUN | g.NAME | g.VERB | g.ADJECTIVE | g.ADVERB


@dataclass(frozen=True)
class Vocabulary:
    lemmas: list[str]  # from the most frequent
    counts: np.ndarray
    main_class: np.ndarray
    classes: np.ndarray  # all its usual ones
    forms: list[str]  # those that differ from their lemma, from the most frequent
    form_lemmas: np.ndarray

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.lemmas, itertools.count()))

    @cached_property
    def _inflected(self) -> tuple[dict[str, int], dict[str, list[int]]]:
        """Each form's first place, and the later ones of the few that have several lemmas."""
        size, later = len(self.forms), dict[str, list[int]]()
        first = dict(zip(reversed(self.forms), range(size - 1, -1, -1), strict=True))
        repeats = np.ones(size, bool)
        repeats[np.fromiter(first.values(), int, len(first))] = False
        for at in np.flatnonzero(repeats).tolist():
            later.setdefault(self.forms[at], []).append(at)
        return first, later

    def lemmas_of(self, word: str) -> list[int]:
        """What a word in lower case can be: itself first, then the lemmas that it is a form of."""
        own, (first, later) = [self.numbers[word]] if word in self.numbers else [], self._inflected
        if word in first:
            own += map(self.form_lemmas.item, (first[word], *later.get(word, ())))
        return own

    def numbered(self, lemmas: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.numbers.get, lemmas, itertools.repeat(-1)), np.int32)

    def contents(self) -> dict[str, Any]:
        return {f"vocabulary/{name}": getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def load(cls, stored: Stored) -> "Vocabulary":
        lemmas, forms = stored.words("vocabulary/lemmas"), stored.words("vocabulary/forms")
        form_lemmas = stored.array("vocabulary/form_lemmas", np.int32, len(forms))
        stored.require(((form_lemmas >= 0) & (form_lemmas < len(lemmas))).all(), "vocabulary")
        return cls(
            lemmas,
            stored.array("vocabulary/counts", np.int64, len(lemmas)),
            stored.array("vocabulary/main_class", np.int16, len(lemmas)),
            stored.array("vocabulary/classes", np.int16, len(lemmas)),
            forms,
            form_lemmas,
        )


def vocabulary_of(
    lexicon: Lexicon, type_counts: np.ndarray, least: int, needed: np.ndarray
) -> Vocabulary:
    """The lemmas seen at least `least` times, and those whose numbers are `needed`."""
    traits, spelled = lexicon.traits[: len(type_counts)], lexicon.lemmas.strings
    counts = np.bincount(traits[:, g.LEMMA], type_counts, len(spelled)).astype(np.int64)
    is_kept = np.append(counts >= least, False)
    is_kept[needed] = True
    kept = np.flatnonzero(is_kept[:-1])
    kept = kept[spelled[kept].alphabetical()]
    kept = kept[np.argsort(-counts[kept], kind="stable")]
    places = np.full(len(spelled), -1, np.int32)
    places[kept] = np.arange(len(kept))
    types = np.flatnonzero(places[traits[:, g.LEMMA]] >= 0)
    owners, counts = places[traits[types, g.LEMMA]], counts[kept]
    cells = owners * g.CLASSES + traits[types, g.CLASS_NUMBER]
    by_class = np.bincount(cells, type_counts[types], len(kept) * g.CLASSES).reshape(-1, g.CLASSES)
    bits = 1 << np.arange(g.CLASSES, dtype=np.int16)
    # A lemma of several words, such as "out of", has no token of its own.
    main = np.where(counts > 0, bits[by_class.argmax(axis=1)], g.ADPOSITION | g.VERB)
    classes = (by_class > USUAL * counts[:, None]) @ bits | main
    forms, lemmas = lexicon.forms(types).lowered(normal), spelled[kept]
    differs = (forms.hashes(16) != lemmas.hashes(16)[owners]).any(axis=1) & (forms.sizes > 0)
    forms, owners = _usual_forms(forms[differs], owners[differs], type_counts[types[differs]])
    main, classes = main.astype(np.int16), classes.astype(np.int16)
    return Vocabulary(lemmas.tolist(), counts, main, classes, forms.tolist(), owners)


def _usual_forms(
    forms: Strings, lemmas: np.ndarray, counts: np.ndarray
) -> tuple[Strings, np.ndarray]:
    """The distinct pairs of a form and a lemma, from the most frequent, less a parser's slips."""
    numbers = (distinct := Numbering()).add(forms)
    ranks = np.argsort(order := distinct.strings.alphabetical())
    pairs, which = np.unique(ranks[numbers] << 32 | lemmas, return_inverse=True)
    totals, most = np.bincount(which, counts), np.zeros(len(order))
    np.maximum.at(most, pairs >> 32, totals)
    usual = np.flatnonzero(totals >= USUAL * most[pairs >> 32])
    pairs = pairs[usual[np.argsort(-totals[usual], kind="stable")]]
    return distinct.strings[order[pairs >> 32]], (pairs & 0xFFFFFFFF).astype(np.int32)
