"""Parsed text as integer arrays, and the lexicon that gives the numbers their meaning."""

import functools
import itertools
import json
import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fastajl.io.files import normal
from fastajl.lang import grammar as g
from fastajl.lang import schemes
from fastajl.lang.schemes import roles_of
from fastajl.support.errors import FastajlError

MAX_TYPES = 60_000_000  # a lemma's number must fit in 26 bits
MAX_LABELS = 30_000
DESCRIBED = 4096  # types at a time, which stay in the processor's cache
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


class Numbering:
    """Strings, numbered in the order of their first appearance."""

    def __init__(self) -> None:
        self.strings: list[str] = []
        self._numbers: dict[str, int] = {}
        self._adding, self._is_behind = threading.Lock(), False

    @property
    def numbers(self) -> dict[str, int]:
        if self._is_behind:
            self._numbers, self._is_behind = dict(zip(self.strings, itertools.count())), False
        return self._numbers

    def __len__(self) -> int:
        return len(self.strings)

    def add(self, strings: Sequence[str]) -> np.ndarray:
        with self._adding:
            numbers, known = self.numbers, len(self.strings)
            following = map(len, itertools.repeat(numbers))
            found = np.fromiter(map(numbers.setdefault, strings, following), np.int32, len(strings))
            self.strings += list(itertools.islice(reversed(numbers), len(numbers) - known))[::-1]
        return found

    def add_new(self, strings: Sequence[str]) -> np.ndarray:
        """`add` for distinct strings that are not here yet, which needs no look-up."""
        self.strings += strings
        self._is_behind = True
        return np.arange(len(self.strings) - len(strings), len(self.strings), dtype=np.int32)


class Growing:
    """An array with room to spare. A view that was taken earlier stays valid."""

    def __init__(self, *shape: int) -> None:
        self._rows, self._size = np.zeros((16, *shape), np.int32), 0

    @property
    def array(self) -> np.ndarray:
        size = self._size  # before the rows, which another thread may be replacing
        return self._rows[:size]

    def extend(self, rows: np.ndarray) -> None:
        end = self._size + len(rows)
        if end > len(self._rows):
            larger = np.zeros((2 * end, *self._rows.shape[1:]), np.int32)
            larger[: self._size] = self.array
            self._rows = larger
        self._rows[self._size : end] = rows
        self._size = end


class Lexicon:
    """One thread adds to it, while others read what was there when their sentences were."""

    def __init__(self) -> None:
        self.types, self.lemmas = Numbering(), Numbering()  # a type is five columns, with tabs
        self.labels, self.sources = Numbering(), Numbering()  # scheme and label; language and name
        self._traits, self._roles = Growing(4), Growing(g.CLASSES)

    @property
    def traits(self) -> np.ndarray:
        """For each word type: a row with the columns that `grammar` names."""
        return self._traits.array

    def add_types(self, types: Sequence[str], are_new: bool = False) -> np.ndarray:
        known, numbers = len(self.types), (self.types.add_new if are_new else self.types.add)(types)
        if len(self.types) > MAX_TYPES:
            raise FastajlError(f"the text has over {MAX_TYPES:,} different words; use a part of it")
        for start in range(known, len(self.types), DESCRIBED):
            self._describe(self.types.strings[start : start + DESCRIBED])
        return numbers

    def _describe(self, types: list[str]) -> None:
        """No thread can help with this, so Python steps through the unusual types alone."""
        joined = bytearray("\t".join([*types, ""]), "utf-8", "surrogatepass")
        text = np.frombuffer(joined, np.uint8)
        if len(tabs := np.flatnonzero(text == 9)) != 5 * len(types):
            raise ValueError("a word type has not five columns")
        text[tabs[2::5]] = text[tabs[3::5]] = 0  # which leaves form, lemma and tags
        cells = str(text[:-1].data, "utf-8", "surrogatepass").split("\t")
        forms, lemmas = cells[::3], "\t".join(cells[1::3]).lower().split("\t")
        is_letter = (text | 32) - 97 < 26
        spans = tabs.reshape(-1, 5)[:, :2].ravel() + np.tile([1, 0], len(types))
        is_simple = np.logical_and.reduceat(is_letter, spans)[::2]  # a lemma of ASCII letters
        for at in np.flatnonzero(~is_simple).tolist():
            lemmas[at] = _lemma(forms[at], lemmas[at])
        traits = np.empty((len(types), 4), np.int32)
        tagged = np.fromiter(map(_class_and_flags, cells[2::3]), np.int64, len(types))
        traits[:, g.CLASS], flags = tagged >> 32, tagged & 0xFFFFFFFF
        traits[:, g.CLASS_NUMBER] = np.bitwise_count(traits[:, g.CLASS] - 1)
        traits[:, g.LEMMA] = self.lemmas.add(lemmas)
        initials = text[np.append(0, tabs[4:-1:5] + 1)]
        is_capital = initials - 65 < 26
        for at in np.flatnonzero(initials > 127).tolist():
            is_capital[at] = forms[at][0].isupper()
        for at in np.flatnonzero(flags & g.UNNUMBERED).tolist():
            flags[at] |= g.PLURAL * (forms[at].lower() != lemmas[at])  # or inflected in some way
        traits[:, g.FLAGS] = flags | is_capital * g.CAPITALISED
        self._traits.extend(traits)

    def add_labels(self, labels: Sequence[str]) -> np.ndarray:
        known, numbers = len(self.labels), self.labels.add(labels)
        if len(self.labels) > MAX_LABELS:
            raise FastajlError(f"the parse has over {MAX_LABELS:,} labels; check its DEPREL column")
        for label in self.labels.strings[known:]:
            self._roles.extend(np.array([roles_of(*label.split("\t")) or [0] * g.CLASSES]))
        return numbers

    def roles(self, labels: np.ndarray, traits: np.ndarray) -> np.ndarray:
        """The role of each token, from its label and its row of `traits`."""
        return self._roles.array.take(labels * np.intp(g.CLASSES) + traits[:, g.CLASS_NUMBER])

    def form(self, word: int) -> str:
        return self.types.strings[word].partition("\t")[0]

    def forms(self, first: int, end: int | None = None) -> list[str]:
        """Those of a run of word types."""
        return [one.partition("\t")[0] for one in self.types.strings[first:end]]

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


def _lemma(form: str, lemma: str) -> str:
    if (lemma := normal(lemma)) in schemes.PLACEHOLDERS:
        lemma = normal(form) or lemma or "_"
    # Where UD has two words, spaCy has one token with two lemmas: "irse" is "ir él".
    return lemma.partition(" ")[0] if " " in lemma and form.isalpha() else lemma


@functools.lru_cache(1 << 16)
def _class_and_flags(tags: str) -> int:
    """The two in one number."""
    word_class, flags = schemes.class_and_flags(*tags.split("\0", 2))
    return word_class << 32 | flags
