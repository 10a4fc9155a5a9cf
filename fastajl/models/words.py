"""What a model knows of single words, from their contexts."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from fastajl.io.hdf5 import Lazy, Stored
from fastajl.lang.language import Language
from fastajl.models.scorer import unit
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.parallel import in_pieces

TRAITS = "usual_fit learnedness habit eventive lightness recurrence burstiness concrete".split()
SHORTEST, LONGEST = 4, 12  # letters, beyond which a word's length says no more
COMMONEST = 10_000  # words, over which concreteness has a mean of 0 and a spread of 1
_STEP = 1 / 40  # of a stored trait
_UNKNOWN = -128


def quantised(vectors: np.ndarray, levels: int = 127) -> np.ndarray:
    """Only a vector's direction is used, and a byte for each dimension keeps that."""
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
    return np.rint(vectors * (levels / largest)).astype(np.int8)


@dataclass(frozen=True)
class Words(Lazy):
    """Each array is for the commonest lemmas, and may end before the vocabulary does."""

    vocabulary: Vocabulary
    vectors: np.ndarray  # int8; zero for a word that is never a content word
    usual_fit: np.ndarray  # ten times the mean cosine between the word and its contexts
    learnedness: np.ndarray  # the log length of the words that are like it, less their mean's
    habit: np.ndarray  # how oddly the noun is worded in the phrases that it is in
    eventive: np.ndarray  # how like it is to nouns that name an action, such as "decision"
    lightness: np.ndarray  # of a verb: how low the gate is over its phrases
    recurrence: np.ndarray  # how often a text goes on to use it again, on a log scale
    burstiness: np.ndarray  # and how far above chance that is
    concrete: np.ndarray  # its `concreteness`, as it was when the model was trained

    @cached_property
    def lengths(self) -> np.ndarray:
        letters = np.fromiter(map(len, self.vocabulary.lemmas), np.int32)
        return np.log(letters.clip(SHORTEST, LONGEST))

    @cached_property
    def log_shares(self) -> np.ndarray:
        counts = self.vocabulary.counts
        return np.log((counts + 1) / (counts.sum() + 1))

    def concreteness(self, language: Language) -> np.ndarray:
        """How far each word lies from the language's abstract seeds toward its concrete ones.

        In standard deviations; NaN for a word with no vector, and for all if a side has no seed.
        """
        sides = (
            self.vocabulary.numbered(sorted(x)) for x in (language.concrete, language.abstract)
        )
        concrete, abstract = (unit(self.vectors_of(seeds).sum(axis=0)) for seeds in sides)
        known = np.asarray(self.vectors.any(axis=1)) & concrete.any() & abstract.any()
        if known.sum() < 2:
            return np.full(len(known), np.nan, np.float32)
        pieces = in_pieces(np.arange(len(known)), 2048)
        values = np.concatenate([self.vectors_of(x) @ (concrete - abstract) for x in pieces])
        common = values[known][:COMMONEST]
        return np.where(known, (values - common.mean()) / (common.std() + 1e-6), np.nan)

    @staticmethod
    def pick(values: np.ndarray, lemmas: np.ndarray) -> np.ndarray:
        known = (lemmas >= 0) & (lemmas < len(values))
        return np.where(known, values[lemmas * known] if len(values) else 0, np.nan)

    def vectors_of(self, lemmas: np.ndarray) -> np.ndarray:
        """Of unit length, or zero."""
        known = (lemmas >= 0) & (lemmas < len(self.vectors))
        return unit(self.vectors[lemmas * known] * known[..., None].astype(np.float32))

    def contents(self) -> dict[str, Any]:
        traits = np.stack([getattr(self, name) for name in TRAITS])
        stored = np.where(np.isnan(traits), _UNKNOWN, np.rint(traits / _STEP).clip(-127, 127))
        contents = {"words/vectors": self.vectors, "words/traits": stored.astype(np.int8)}
        return contents | {"words/trait_names": TRAITS} | self.vocabulary.contents()

    @classmethod
    def load(cls, stored: Stored) -> "Words":
        size = len(stored.root["words/vectors"])
        names = stored.words("words/trait_names")  # a model may be older than a trait
        traits = cache(lambda: stored.array("words/traits", np.int8, len(names), size))

        def trait(name: str, _: Words) -> np.ndarray:
            own = traits()[names.index(name)] if name in names else np.full(size, _UNKNOWN)
            return np.where(own == _UNKNOWN, np.nan, own * _STEP).astype(np.float32)

        return cls.read(
            stored,
            vocabulary=lambda _: Vocabulary.load(stored),
            vectors=lambda _: stored.array("words/vectors", np.int8, size, None),
            **{name: partial(trait, name) for name in TRAITS},
        )
