"""Verb-object pairs: their counts, their features (Eqs. 18, 19), and which are candidates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastajl.io.hdf5 import Lazy, Stored
from fastajl.io.tuples.table import ABSENT, OBJECT, PREPOSITION, VERB, TupleTable

FEATURES = ("frequency", "pmi")


@dataclass(frozen=True)
class Pairs(Lazy):
    """Every pair of the SVO tuples, in all splits, sorted; and the candidate phrases."""

    words: np.ndarray  # (verb, object)
    counts: np.ndarray
    phrases: np.ndarray  # (verb, object), from the most frequent

    @cached_property
    def _keys(self) -> np.ndarray:
        return _key(self.words)

    @cached_property
    def _phrase_order(self) -> tuple[np.ndarray, np.ndarray]:
        keys = _key(self.phrases)
        order = np.argsort(keys)
        return keys[order], order

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """How often each verb, and each object, is in an SVO tuple."""
        verbs, objects = (np.bincount(column, self.counts) for column in self.words.T)
        return verbs, objects

    def count_of(self, words: np.ndarray) -> np.ndarray:
        return _lookup(self._keys, self.counts, words, 0)

    def count(self, verb: int, noun: int) -> int:
        """`count_of` for one pair, several times faster."""
        at = self._keys.searchsorted(key := (verb << 32) + noun)
        return int(self.counts[at]) if at < len(self._keys) and self._keys[at] == key else 0

    def phrase_of(self, words: np.ndarray) -> np.ndarray:
        """Each pair's number among the candidates, or -1."""
        return _lookup(*self._phrase_order, words, ABSENT)

    def raw_features(self, words: np.ndarray) -> np.ndarray:
        """Log frequency and PMI; zero for a pair never seen, where neither fires."""
        counts, features = self.count_of(words), np.zeros((len(words), len(FEATURES)))
        seen = counts > 0
        (verbs, objects), (verb, noun) = self.totals, words[seen].T
        features[seen, 0] = np.log(counts[seen])
        features[seen, 1] = np.log(counts[seen] * verbs.sum() / (verbs[verb] * objects[noun]))
        return features

    @cached_property
    def _scale(self) -> np.ndarray:
        largest = np.abs(self.raw_features(self.phrases)).max(axis=0, initial=0)
        return np.where(largest > 0, largest, 1)

    def features(self, words: np.ndarray) -> np.ndarray:
        """Scaled so that the candidates' largest magnitude is 1; other pairs are held to that."""
        stored = getattr(self, "_stored_features", None)  # which spare a query all the counts
        if stored is not None and ((phrases := self.phrase_of(words)) >= 0).all():
            return stored[phrases]
        return np.clip(self.raw_features(words) / self._scale, -1, 1).astype(np.float32)

    def contents(self) -> dict[str, Any]:
        return {
            "pairs/words": self.words,
            "pairs/counts": self.counts,
            "phrases/words": self.phrases,
            "phrases/kind": "verb-object",
            "phrases/features": self.features(self.phrases),
            "phrases/feature_names": FEATURES,
        }

    @classmethod
    def load(cls, stored: Stored, verbs: int, nouns: int) -> "Pairs":
        def counts(own: Pairs) -> np.ndarray:
            found = stored.array("pairs/counts", np.int64, len(own.words))
            stored.require((found > 0).all(), "pairs/counts")
            return found

        return cls.read(
            stored,
            words=lambda _: stored.ids("pairs/words", (0, verbs), (0, nouns)),
            counts=counts,
            phrases=lambda _: stored.ids("phrases/words", (0, verbs), (0, nouns)),
            _stored_features=lambda own: stored.array(
                "phrases/features", np.float32, len(own.phrases), len(FEATURES)
            ),
        )


def _key(words: np.ndarray) -> np.ndarray:
    """An unknown word, -1, makes a key that no pair has."""
    return (words[:, 0].astype(np.int64) << 32) + words[:, 1]


def _lookup(keys: np.ndarray, values: np.ndarray, words: np.ndarray, default: int) -> np.ndarray:
    if not len(keys):
        return np.full(len(words), default)
    wanted = _key(words)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], default)


def count_pairs(table: TupleTable, threshold: int, listed: np.ndarray) -> Pairs:
    """The candidates are the pairs seen more than `threshold` times, and the listed ones."""
    verbs, objects = table.rows[:, VERB], table.rows[:, OBJECT]
    starts = np.flatnonzero(
        np.append(True, (verbs[1:] != verbs[:-1]) | (objects[1:] != objects[:-1]))
    )
    svo_counts = table.counts * (table.rows[:, PREPOSITION] == ABSENT)
    counts = np.add.reduceat(svo_counts, starts, dtype=np.uint32).astype(np.int64)
    words = np.column_stack([verbs[starts], objects[starts]])
    chosen = np.flatnonzero((counts > threshold) | np.isin(_key(words), _key(listed)))
    phrases = words[chosen[np.argsort(-counts[chosen], kind="stable")]]
    return Pairs(words[counts > 0], counts[counts > 0], phrases)
