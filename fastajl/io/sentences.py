"""Parsed text as integer arrays, and the lexicon that gives the numbers their meaning."""

import itertools
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fastajl.io.files import normal
from fastajl.io.strings import SPACE, Numbering, Strings
from fastajl.lang import grammar as g
from fastajl.lang import schemes
from fastajl.lang.schemes import roles_of
from fastajl.support.errors import FastajlError
from fastajl.support.parallel import Growing, in_order

MAX_TYPES = 60_000_000  # a lemma's number must fit in 26 bits
MAX_LABELS = 30_000
DESCRIBED = 1 << 15  # types at a time, which stay in the processor's cache
_OPENS_PLACEHOLDER = np.isin(range(256), [ord(f"{one}\0"[0]) for one in schemes.PLACEHOLDERS])
_ID = "\tid = "
_WRITTEN_ID = re.compile(
    _ID + r'("(?:[ !#-[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"|-?(?:0|[1-9]\d*)(?:\.\d+)?)$'
)


@dataclass(frozen=True)
class Sentences:
    """Some whole sentences. Words, labels and sources are numbers in a `Lexicon`."""

    words: np.ndarray  # for each token, its word type: form, lemma, tags and features
    heads: np.ndarray  # from 1 within the sentence; 0 is the root
    labels: np.ndarray
    spaces: np.ndarray  # whether a space follows
    lengths: np.ndarray  # for each sentence
    sources: np.ndarray
    lines: np.ndarray  # in the source; 0 if it has none
    new_documents: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        starts = np.zeros(len(self.lengths) + 1, np.int64)
        np.cumsum(self.lengths, out=starts[1:])
        return starts


TOKEN_COLUMNS = {"words": np.int32, "heads": np.int16, "labels": np.int16, "spaces": np.uint8}
SENTENCE_COLUMNS = {
    "lengths": np.int16,
    "sources": np.int32,
    "lines": np.uint32,
    "new_documents": np.uint8,
}


class Lexicon:
    """One thread adds to it, while others read what was there when their sentences were."""

    def __init__(self) -> None:
        self.types, self.lemmas = Numbering(), Numbering()  # a type is five columns, with tabs
        self.labels, self.sources = Numbering(), Numbering()  # scheme and label; language and name
        self._traits, self._roles = Growing(4), Growing(g.CLASSES)
        self._classes = Growing(dtype=np.uint8)  # their numbers again, which so stay in the cache
        self._tags, self._tag_traits, self._form_sizes = Numbering(), Growing(4), Growing()

    @property
    def traits(self) -> np.ndarray:
        """For each word type: a row with the columns that `grammar` names."""
        return self._traits.array

    def add_types(
        self, types: Iterable[str] | Strings, are_new: bool = False, threads: int = 1
    ) -> np.ndarray:
        known, add = len(self.types), self.types.add_new if are_new else self.types.add
        numbers, new = add(Strings.of(types)), self.types.strings[known:]
        if len(self.types) > MAX_TYPES:
            raise FastajlError(f"the text has over {MAX_TYPES:,} different words; use a part of it")
        pieces = (new[start : start + DESCRIBED] for start in range(0, len(new), DESCRIBED))
        for cells in in_order(_cells, pieces, threads):
            self._describe(*cells)
        return numbers

    def _describe(self, forms: Strings, lemmas: Strings, tags: Strings) -> None:
        known, numbers = len(self._tags), self._tags.add(tags)
        if known < len(self._tags):
            tagged = [schemes.class_and_flags(*x.split("\t")) for x in self._tags.strings[known:]]
            rows = [(0, own, flags, own.bit_length() - 1) for own, flags in tagged]
            self._tag_traits.extend(np.array(rows))
        traits, initials = self._tag_traits.array.take(numbers, axis=0), forms.text[forms.starts]
        traits[:, g.LEMMA], is_capital = self.lemmas.add(lemmas), initials - ord("A") < 26
        if len(odd := np.flatnonzero(initials > 127)):
            is_capital[odd] = [form[0].isupper() for form in forms[odd]]
        if len(odd := np.flatnonzero(traits[:, g.FLAGS] & g.UNNUMBERED)):  # or inflected somehow
            differs = (forms[odd].lowered(str.lower).hashes() != lemmas.hashes()[odd]).any(axis=1)
            traits[odd, g.FLAGS] |= g.PLURAL * differs
        traits[:, g.FLAGS] |= is_capital * g.CAPITALISED
        self._form_sizes.extend(forms.sizes)
        self._classes.extend(traits[:, g.CLASS_NUMBER])
        self._traits.extend(traits)

    def add_labels(self, labels: Sequence[str]) -> np.ndarray:
        known, numbers = len(self.labels), self.labels.add(labels)
        if len(self.labels) > MAX_LABELS:
            raise FastajlError(f"the parse has over {MAX_LABELS:,} labels; check its DEPREL column")
        for label in self.labels.strings[known:]:
            self._roles.extend(np.array([roles_of(*label.split("\t")) or [0] * g.CLASSES]))
        return numbers

    @property
    def label_roles(self) -> np.ndarray:
        """[label, class number]"""
        return self._roles.array

    def roles(self, labels: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The role of each token, from its label and its word type."""
        return self.label_roles.take(labels * np.intp(g.CLASSES) + self._classes.array.take(words))

    def form(self, word: int) -> str:
        return self.types.strings[word].partition("\t")[0]

    def forms(self, words: slice | np.ndarray) -> Strings:
        """Those of some word types."""
        sizes = self._form_sizes.array[: len(self.traits)]
        types = self.types.strings[: len(sizes)][words]
        return Strings(types.text, types.starts, types.starts + sizes[words] + 1)

    def language(self, source: int) -> str | None:
        return self.sources.strings[source].partition("\t")[0] or None

    def place(self, source: int, line: int) -> str:
        """Where a sentence comes from, such as "novel.txt:12"."""
        name = self.sources.strings[source].partition("\t")[2].partition(_ID)[0]
        return name + (f":{line}" if line else "")

    def identifier(self, source: int) -> str | float | None:
        """The id of the record that a sentence comes from, if it has one."""
        found = _WRITTEN_ID.search(self.sources.strings[source])
        return json.loads(found[1]) if found else None


def source_name(language: str | None, place: str, identifier: str | float | None = None) -> str:
    """As a lexicon's `sources` hold it. An id thus goes with its sentences into any stored file."""
    own = "" if identifier is None else _ID + json.dumps(identifier)
    return f"{language or ''}\t{place}{own}"


def spell(forms: Iterable[str], spaces: Iterable[int]) -> tuple[str, list[list[int]]]:
    """Some tokens as their source had them, and where each starts and ends in that text."""
    text, spans, spaced = "", list[list[int]](), False
    for form, space in zip(forms, spaces, strict=True):
        if form:
            text += " " * spaced + form
            spans.append([len(text) - len(form), len(text)])
            spaced = False
        else:  # a later word of a multiword token
            spans.append(spans[-1] if spans else [0, 0])
        spaced |= bool(space)
    return text, spans


def _cells(types: Strings) -> tuple[Strings, Strings, Strings]:
    """The forms, lemmas and tags of types that stand end to end. Any thread can find these."""
    first, text = types.starts[0], types.text
    tabs = np.flatnonzero(text[first : types.stops[-1]] == 9) + first + 1
    if len(tabs) != 4 * len(types):
        raise ValueError("a word type has not five columns")
    bounds = types.starts, tabs[::4], tabs[1::4], types.stops
    forms, written, tags = (Strings(text, *pair) for pair in itertools.pairwise(bounds))
    lemmas = written.lowered(normal)
    may_lack = _OPENS_PLACEHOLDER[lemmas.text[lemmas.starts]]
    if len(odd := np.flatnonzero(may_lack | lemmas.holding(lambda own: own == SPACE))):
        lemmas = lemmas.replaced(odd, map(_lemma, forms[odd], lemmas[odd]))
    lemmas.hashes(16), tags.hashes(32)
    return forms, lemmas, tags


def _lemma(form: str, lemma: str) -> str:
    if lemma in schemes.PLACEHOLDERS:
        lemma = normal(form) or lemma or "_"
    # Where UD has two words, spaCy has one token with two lemmas: "irse" is "ir él".
    return lemma.partition(" ")[0] if " " in lemma and form.isalpha() else lemma
