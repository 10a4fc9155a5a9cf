"""A model's expressions of every kind, a row for each, and their HDF5 form."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fastajl.io.hdf5 import Lazy, Stored, damage
from fastajl.lang import kinds
from fastajl.models import verdicts
from fastajl.models.evidence import FOLLOWED, FRAMES
from fastajl.models.examples import Examples
from fastajl.models.scorer import unit
from fastajl.models.words import Words, quantised
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.parallel import slices_of

STEP = 1 / 30  # of stored evidence, in standard deviations
SHARE = 100  # a stored share is a percentage
OTHER = kinds.NAMES.index(kinds.OTHER)
LONGEST = 8  # lemmas of a row
ARRAYS = (
    "keys lemmas counts documents is_fragment named_in_full evidence fixedness contexts".split()
)
TEXTS = "headwords", "forms"


def content_words(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The head and the dependent of each key, or -1 for a particle."""
    is_particle = keys[:, kinds.KEY_KIND] == kinds.NAMES.index("verb-particle")
    return keys[:, kinds.HEAD], np.where(is_particle, -1, keys[:, kinds.DEPENDENT])


def packed(lemmas: np.ndarray) -> np.ndarray:
    """Each row's lemmas with no -1 between them, in LONGEST columns."""
    found, known = np.full((len(lemmas), LONGEST + 1), -1, np.int32), lemmas >= 0
    places = np.minimum(np.cumsum(known, axis=1, dtype=np.int8) - 1, LONGEST)
    found[np.nonzero(known)[0], places[known]] = lemmas[known]
    return np.ascontiguousarray(found[:, :LONGEST])


def lemmas_of(keys: np.ndarray, added: np.ndarray) -> np.ndarray:
    """The lemmas of pairs, in order. Two columns are `added` before the noun, and any more last."""
    table, places = np.column_stack([keys, keys[:, 0] * 0 - 1, added]), []
    for kind in kinds.TABLE:
        at = 0 if kind.noun == kinds.HEAD else kind.slots.index(kind.noun)
        unused = [5] * (4 - len(kind.slots))
        places.append(
            [*kind.slots[:at], 6, 7, *kind.slots[at:], *unused, *range(8, table.shape[1])]
        )
    return packed(np.take_along_axis(table, np.array(places)[keys[:, kinds.KEY_KIND]], axis=1))


def in_half_bytes(vectors: np.ndarray, levels: int = 7) -> np.ndarray:
    """Directions, with two dimensions in a byte."""
    values = quantised(vectors, levels).view(np.uint8)
    return values[:, ::2] << 4 | values[:, 1::2] & 15


class _Texts(Sequence[str]):
    """A stored list of strings, of which a short query decodes only those that it shows."""

    def __init__(self, stored: Stored, name: str) -> None:
        self.text, self.name, self.asked = stored.array(name, np.uint8, None), stored.file.name, 0
        is_quote, escaped = self.text == ord('"'), -1
        for at in np.flatnonzero(self.text == ord("\\")).tolist():
            if at != escaped:
                is_quote[escaped := at + 1] = False
        self.quotes = np.flatnonzero(is_quote).reshape(-1, 2)

    def __len__(self) -> int:
        return len(self.quotes)

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole)

    def __getitem__(self, row: Any) -> Any:
        self.asked += 1
        if self.asked > len(self.quotes) // 20:
            return self._whole[row]
        start, end = self.quotes[row].tolist()
        return self._decoded(self.text[start : end + 1])

    @cached_property
    def _whole(self) -> list[str]:
        return self._decoded(self.text)

    def _decoded(self, text: np.ndarray) -> Any:
        try:
            return json.loads(text.tobytes())
        except ValueError as error:
            raise damage(self.name, error) from None


@dataclass(frozen=True)
class Expressions(Lazy):
    """Rows run from the most frequent. Lemmas are numbers in `words.vocabulary`."""

    words: Words
    keys: np.ndarray  # its kind, and its pair's head, particle, marker and dependent
    lemmas: np.ndarray  # of its words in order, without articles and slots, padded with -1
    counts: np.ndarray  # of the uses that the matcher finds
    documents: np.ndarray
    is_fragment: np.ndarray  # mostly part of a longer expression, or a shorter one that runs on
    named_in_full: np.ndarray  # whether its lemmas would not tell which it is
    evidence: np.ndarray  # int8, [row, piece]
    fixedness: np.ndarray  # uint8, with the columns that `evidence` names
    contexts: np.ndarray  # the direction of the mean context: int8, or as `in_half_bytes` gives it
    headwords: Sequence[str]  # as a dictionary would have it; empty where that is the form
    forms: Sequence[str]  # the commonest wording
    examples: Examples
    pieces: list[str]
    scales: np.ndarray
    weights: verdicts.Weights

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def kinds(self) -> np.ndarray:
        return self.keys[:, kinds.KEY_KIND]

    @cached_property
    def verdicts(self) -> verdicts.Verdicts:
        pieces = (
            verdicts.judge(
                self.weights, self.pieces, self.evidence[x] * np.float32(STEP), self.keys[x]
            )
            for x in slices_of(len(self), 1 << 16)
        )
        return verdicts.Verdicts(*map(np.concatenate, zip(*pieces, strict=True)))

    @cached_property
    def is_ordinary(self) -> np.ndarray:
        """Neither a name nor a fragment."""
        return (self.evidence[:, self.pieces.index("name")] * STEP < 1) & (self.is_fragment == 0)

    @cached_property
    def pairs(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def rows_with(self, words: tuple[str, ...]) -> list[int]:
        """The rows that have just these lemmas, and then those that have grown from them."""
        numbers = [self.words.vocabulary.numbers.get(word, -2) for word in words]
        if not 0 < len(numbers) <= LONGEST or -2 in numbers:
            return []
        (ends, owners), last = self._by_ends, numbers[-1] if len(numbers) > 1 else -1
        wanted = (numbers[0] << 32) + last
        rows = owners[ends.searchsorted(wanted) : ends.searchsorted(wanted + 1)]
        if not len(rows):  # as for most phrases that are tried
            return []
        padded, keys = numbers + [-1] * (LONGEST - len(numbers)), self.keys.take(rows, axis=0)
        lemmas = self.lemmas.take(rows, axis=0).tolist()
        same, grown, own = set[int](), set[int](), set(numbers)
        for row, its, key in zip(rows.tolist(), lemmas, keys.tolist(), strict=True):
            if its == padded:
                same.add(row)
            elif own.issubset(key) and key[kinds.KEY_KIND] != OTHER:
                grown.update([row] * (kinds.words_of(key) == tuple(numbers)))
        return sorted(same) + sorted(sorted(grown), key=self.is_fragment.item)

    @cached_property
    def _by_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row under its first lemma with each later one, or with -1 if it has no other."""
        is_later = self.lemmas >= 0
        is_later[:, :2] = False, True
        rows = (places := np.flatnonzero(is_later)) // LONGEST
        ends = (self.lemmas[:, 0].astype(np.int64) << 32).take(rows) + self.lemmas.take(places)
        return ends[order := np.argsort(ends)], rows[order]

    def evidence_of(self, rows: np.ndarray) -> np.ndarray:
        """A query for a few reads only their part of the file."""
        if not (stored := self.file_to_read("evidence")):
            return self.evidence[rows]
        with stored.checking():
            return stored.array(
                "expressions/evidence", np.int8, len(self), len(self.pieces), rows=rows
            )

    def words_of(self, row: int) -> tuple[str, ...]:
        spelled = self.words.vocabulary.lemmas
        return tuple(spelled[lemma] for lemma in self.lemmas[row].tolist() if lemma >= 0)

    def expression(self, row: int) -> str:
        return self.headwords[row] or self.forms[row]

    def phrase(self, row: int) -> str:
        """A row's name: its lemmas, unless it takes more to tell which it is."""
        return self.expression(row) if self.named_in_full[row] else " ".join(self.words_of(row))

    def contexts_of(self, rows: np.ndarray) -> np.ndarray:
        values = self.contexts[rows]
        if values.dtype == np.uint8:
            halves = np.stack([values, values << 4], axis=2).view(np.int8) >> 4
            values = halves.reshape(len(values), 2 * values.shape[1])
        return unit(values.astype(np.float32))

    def vectors_of(self, rows: np.ndarray) -> np.ndarray:
        """As with the gate: the words' sum as far as a phrase is literal, else its contexts."""
        lemmas = self.lemmas[rows]
        lemmas = np.where(self.words.vocabulary.main_class[lemmas] & CONTENT, lemmas, -1)
        composed = unit(sum(self.words.vectors_of(column) for column in lemmas.T))  # type: ignore[arg-type]
        share = self.verdicts.scores[rows, None].astype(np.float32)
        return unit(share * composed + (1 - share) * self.contexts_of(rows))

    def selected(self, rows: np.ndarray) -> "Expressions":
        """Some rows, without examples."""
        arrays = {name: getattr(self, name)[rows] for name in ARRAYS}
        texts = {name: [getattr(self, name)[row] for row in rows.tolist()] for name in TEXTS}
        return replace(self, **arrays, **texts, examples=Examples())  # type: ignore[arg-type]

    def contents(self) -> dict[str, Any]:
        names = (*ARRAYS, "pieces", "scales", "weights")
        contents = {f"expressions/{name}": getattr(self, name) for name in names}
        return (
            contents
            | {f"expressions/{name}": [*getattr(self, name)] for name in TEXTS}
            | {"expressions/kinds": kinds.NAMES}
            | self.words.contents()
            | self.examples.contents()
        )

    @classmethod
    def load(cls, stored: Stored) -> "Expressions":
        words, pieces = Words.load(stored), stored.words("expressions/pieces")
        size, dim = len(stored.root["expressions/keys"]), stored.root["words/vectors"].shape[1]
        lemma = -1, max(len(stored.root["vocabulary/counts"]), FRAMES)

        def array(name: str, dtype: Any, *shape: int) -> Callable[[Expressions], np.ndarray]:
            return lambda _: stored.array(f"expressions/{name}", dtype, size, *shape)

        def ids(name: str, *ranges: tuple[int, int]) -> np.ndarray:
            stored.require(len(stored.root[name]) == size, name)
            return stored.ids(name, *ranges)

        def texts(name: str) -> Sequence[str]:
            stored.require(len(found := _Texts(stored, name)) == size, name)
            return found

        def scales(_: Expressions) -> np.ndarray:
            """A kind that is newer than the model is measured as the others are on average."""
            own = stored.array("expressions/scales", np.float32, 2, None, len(pieces))
            return np.hstack(
                [own, *[own.mean(1, keepdims=True)] * (len(kinds.NAMES) - len(own[0]))]
            )

        readers: dict[str, Callable[[Expressions], Any]] = {
            "words": lambda _: words,
            "keys": lambda _: ids("expressions/keys", (0, len(kinds.NAMES)), *[lemma] * 4),
            "lemmas": lambda _: ids("expressions/lemmas", *[lemma] * LONGEST),
            "counts": array("counts", np.int32),
            "documents": array("documents", np.int32),
            "is_fragment": array("is_fragment", np.uint8),
            "named_in_full": array("named_in_full", np.uint8),
            "evidence": array("evidence", np.int8, len(pieces)),
            "fixedness": array("fixedness", np.uint8, FOLLOWED + 1),
            "contexts": array("contexts", np.uint8, dim // 2),
            "headwords": lambda _: texts("expressions/headwords"),
            "forms": lambda _: texts("expressions/forms"),
            "examples": lambda _: Examples.load(stored, size),
            "pieces": lambda _: pieces,
            "scales": scales,
            "weights": lambda _: stored.json("expressions/weights"),
        }
        if "expressions/conditions" in stored:
            conditions = partial(ids, "expressions/conditions", (0, 4), lemma, lemma)
            readers |= {
                "lemmas": lambda own: _grown(own.keys, conditions()),
                "named_in_full": lambda own: _set_apart(own.keys, conditions()),
                "contexts": array("contexts", np.int8, dim),
                "headwords": lambda _: texts("expressions/cited"),
            }
        return cls.read(stored, **readers)


# In format 2 a row was a pair and a condition with two values: none (0), a modifier (1), a
# preposition with its noun (2), or a frame (3).


def _grown(keys: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    condition, values = conditions[:, :1], conditions[:, 1:]
    return lemmas_of(keys, np.hstack([np.where(condition == x, values, -1) for x in (1, 2)]))


def _set_apart(keys: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    bare = (conditions[:, :2] == (3, 0)).all(axis=1)
    beside_bare = KeyIndex(keys[bare]).find(keys) >= 0
    return (((conditions[:, 0] > 0) | beside_bare) & ~bare).astype(np.uint8)
