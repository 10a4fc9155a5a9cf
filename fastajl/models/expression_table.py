"""A model's expressions of every kind, a row for each, and their HDF5 form."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastajl.io.hdf5 import Stored
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models import verdicts
from fastajl.models.evidence import FOLLOWED
from fastajl.models.examples import Examples
from fastajl.models.scorer import unit
from fastajl.models.words import Words
from fastajl.phrases import wording as w
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.vocabulary import CONTENT

STEP = 1 / 30  # of stored evidence, in standard deviations
SHARE = 100  # a stored share is a percentage
ARRAYS = """keys conditions next_words counts documents is_fragment evidence fixedness
contexts""".split()


def content_words(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The head and the dependent of each key, or -1 for a particle."""
    is_particle = np.array([kind.relations == g.PARTICLE_OF for kind in kinds.TABLE])
    return keys[:, kinds.HEAD], np.where(is_particle[keys[:, 0]], -1, keys[:, kinds.DEPENDENT])


@dataclass(frozen=True)
class Expressions:
    """Rows run from the most frequent. Lemmas are numbers in `words.vocabulary`."""

    words: Words
    keys: np.ndarray  # the pair: its kind, head, particle, marker and dependent
    conditions: np.ndarray  # what sets the row apart from others of its pair, and two values
    next_words: np.ndarray  # a preposition that nearly always follows, or -1
    counts: np.ndarray
    documents: np.ndarray
    is_fragment: np.ndarray  # mostly part of a longer expression
    evidence: np.ndarray  # int8, [row, piece]
    fixedness: np.ndarray  # uint8, with the columns that `evidence` names
    contexts: np.ndarray  # int8: the direction of the mean context; zero if it is not kept
    forms: list[str]  # the commonest wording
    cited: list[str]  # as a dictionary would have it; empty where that is the form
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
        evidence = self.evidence * np.float32(STEP)
        return verdicts.judge(self.weights, self.pieces, evidence, self.keys)

    @cached_property
    def lemmas(self) -> np.ndarray:
        """Each row's lemmas in order, without its articles, padded with -1."""
        return w.lemmas_of(self.keys, self.conditions)

    @cached_property
    def is_ordinary(self) -> np.ndarray:
        """Neither a name nor a fragment."""
        return (self.evidence[:, self.pieces.index("name")] * STEP < 1) & (self.is_fragment == 0)

    @cached_property
    def pairs(self) -> KeyIndex:
        return KeyIndex(self.keys)

    @cached_property
    def variants(self) -> KeyIndex:
        """Finds a row by its pair's first row and its condition."""
        return KeyIndex(np.column_stack([self.pairs.find(self.keys), self.conditions]))

    @cached_property
    def _by_lemmas(self) -> tuple[KeyIndex, np.ndarray]:
        grown = np.flatnonzero(np.isin(self.conditions[:, 0], (w.WITH_MODIFIER, w.WITH_COMPLEMENT)))
        bare = w.lemmas_of(self.keys[grown], self.conditions[grown] * 0)
        return KeyIndex(np.vstack([self.lemmas, bare])), np.append(np.arange(len(self)), grown)

    def rows_with(self, words: tuple[str, ...]) -> list[int]:
        """The rows that have just these lemmas, and then those that have grown from them."""
        numbers = [self.words.vocabulary.numbers.get(word, -2) for word in words]
        if -2 in numbers or len(numbers) > w.LONGEST:
            return []
        index, rows = self._by_lemmas
        return rows[index.find_all(numbers + [-1] * (w.LONGEST - len(numbers)))].tolist()

    def words_of(self, row: int) -> tuple[str, ...]:
        spelled = self.words.vocabulary.lemmas
        return tuple(spelled[lemma] for lemma in self.lemmas[row].tolist() if lemma >= 0)

    def expression(self, row: int) -> str:
        return self.cited[row] or self.forms[row]

    @cached_property
    def _named_in_full(self) -> np.ndarray:
        condition, frame = self.conditions[:, 0], self.conditions[:, 1]
        bare = (condition == w.WITH_ARTICLE) & (frame == w.BARE)
        beside_bare = KeyIndex(self.keys[bare]).find(self.keys) >= 0
        return ((condition != w.PLAIN) | beside_bare) & ~bare

    def phrase(self, row: int) -> str:
        """A row's name: its lemmas, unless it takes more to tell it from the others of its pair."""
        return self.expression(row) if self._named_in_full[row] else " ".join(self.words_of(row))

    def vectors_of(self, rows: np.ndarray) -> np.ndarray:
        """As with the gate: the words' sum as far as a phrase is literal, else its contexts."""
        lemmas = self.lemmas[rows]
        lemmas = np.where(self.words.vocabulary.main_class[lemmas] & CONTENT, lemmas, -1)
        composed = unit(sum(self.words.vectors_of(column) for column in lemmas.T))  # type: ignore[arg-type]
        share = self.verdicts.scores[rows, None].astype(np.float32)
        return unit(share * composed + (1 - share) * unit(self.contexts[rows].astype(np.float32)))

    def selected(self, rows: np.ndarray) -> "Expressions":
        """Some rows, without examples."""
        arrays = {name: getattr(self, name)[rows] for name in ARRAYS}
        texts = {
            name: [getattr(self, name)[row] for row in rows.tolist()] for name in ("forms", "cited")
        }
        return replace(self, **arrays, **texts, examples=Examples())  # type: ignore[arg-type]

    def contents(self) -> dict[str, Any]:
        names = (*ARRAYS, "forms", "cited", "pieces", "scales", "weights")
        contents = {f"expressions/{name}": getattr(self, name) for name in names}
        return (
            contents
            | {"expressions/kinds": kinds.NAMES}
            | self.words.contents()
            | self.examples.contents()
        )

    @classmethod
    def load(cls, stored: Stored) -> "Expressions":
        words, pieces = Words.load(stored), stored.words("expressions/pieces")
        lemma = (-1, max(len(words.vocabulary.lemmas), w.FRAMES))
        keys = stored.ids("expressions/keys", (0, len(kinds.NAMES)), *[lemma] * 4)
        size, texts = (
            len(keys),
            [stored.words(f"expressions/{name}") for name in ("forms", "cited")],
        )
        stored.require({len(one) for one in texts} == {size}, "expressions/forms")
        scales = stored.array("expressions/scales", np.float32, 2, None, len(pieces))
        newer = len(kinds.NAMES) - scales.shape[1]  # kinds that were added after it was made
        return cls(
            words,
            keys,
            stored.ids("expressions/conditions", (0, 4), lemma, lemma),
            stored.array("expressions/next_words", np.int32, size),
            stored.array("expressions/counts", np.int32, size),
            stored.array("expressions/documents", np.int32, size),
            stored.array("expressions/is_fragment", np.uint8, size),
            stored.array("expressions/evidence", np.int8, size, len(pieces)),
            stored.array("expressions/fixedness", np.uint8, size, FOLLOWED + 1),
            stored.array("expressions/contexts", np.int8, size, words.vectors.shape[1]),
            texts[0],
            texts[1],
            Examples.load(stored, size),
            pieces,
            np.pad(scales, ((0, 0), (0, newer), (0, 0)), "median"),
            stored.json("expressions/weights"),
        )
