"""The learned parameters, and the paper's equations over word numbers. -1 is an unknown word."""

from dataclasses import dataclass, fields

import numpy as np

from fastajl.corpus.pairs import FEATURES, Pairs
from fastajl.support.hdf5 import Stored

GATE_FEATURES = (*FEATURES, "agreement")
NORM_FLOOR = 0.01  # as in the kernel


@dataclass(frozen=True)
class Parameters:
    noun_vectors: np.ndarray
    phrase_vectors: np.ndarray  # the non-compositional n(p)
    verb_matrices: np.ndarray  # [verb, row, column]
    preposition_matrices: np.ndarray
    feature_weights: np.ndarray  # the gate's, for GATE_FEATURES
    verb_weights: np.ndarray
    object_weights: np.ndarray
    phrase_weights: np.ndarray

    def contents(self, levels: int | None = None) -> dict[str, np.ndarray]:
        """With `levels`, each vector or matrix is whole numbers up to that, and one step."""
        contents = {}
        for part in fields(self):
            name, values = f"parameters/{part.name}", getattr(self, part.name)
            if levels and values.ndim > 1:
                within = tuple(range(1, values.ndim))
                steps = np.abs(values).max(within, keepdims=True, initial=1e-9) / levels
                contents[f"{name}_steps"], values = steps, np.rint(values / steps).astype(np.int8)
            contents[name] = values
        return contents

    @classmethod
    def load(
        cls, stored: Stored, dim: int, nouns: int, verbs: int, prepositions: int, phrases: int
    ) -> "Parameters":
        def part(name: str, rows: int, *rest: int) -> np.ndarray:
            if f"{name}_steps" not in stored:
                return stored.array(name, np.float32, rows, *rest)
            steps = stored.array(f"{name}_steps", np.float32, rows, *[1] * len(rest))
            return stored.array(name, np.int8, rows, *rest) * steps

        shapes = [(nouns, dim), (phrases, dim), (verbs, dim, dim), (prepositions, dim, dim)]
        shapes += [(len(GATE_FEATURES),), (verbs,), (nouns,), (phrases,)]  # type: ignore[list-item]
        parts = zip(fields(cls), shapes, strict=True)
        return cls(*(part(f"parameters/{one.name}", *shape) for one, shape in parts))

    def composed(self, pairs: np.ndarray) -> np.ndarray:
        """c(VO), Eq. 15. Where one word is unknown the other stands alone."""
        verbs, objects = pairs.T
        vectors = np.where(objects[:, None] < 0, np.float32(1), self.noun_vectors[objects])
        return products(self.verb_matrices, verbs, vectors)

    def whole(self, phrases: np.ndarray) -> np.ndarray:
        """n(VO); zero outside the candidates."""
        return pick(self.phrase_vectors, phrases)

    def logit_parts(self, known: Pairs, pairs: np.ndarray) -> dict[str, np.ndarray]:
        """What each feature adds to W·φ (Eq. 17)."""
        phrases = known.phrase_of(pairs)
        agreement = np.zeros(len(pairs), np.float32)
        if self.feature_weights[-1]:
            composed, whole = self.composed(pairs), self.whole(phrases)
            norms = [np.einsum("ij,ij->i", one, one) + NORM_FLOOR for one in (composed, whole)]
            agreement = np.einsum("ij,ij->i", composed, whole) / np.sqrt(norms[0] * norms[1])
        dense = np.column_stack([known.features(pairs), agreement]) * self.feature_weights
        return {
            "verb": pick(self.verb_weights, pairs[:, 0]),
            "object": pick(self.object_weights, pairs[:, 1]),
            "phrase": pick(self.phrase_weights, phrases),
            **dict(zip(GATE_FEATURES, dense.T, strict=True)),
        }

    def alpha(self, known: Pairs, pairs: np.ndarray, fixed: float | None) -> np.ndarray:
        if fixed is not None:
            return np.full(len(pairs), fixed)
        return sigmoid(np.sum(list(self.logit_parts(known, pairs).values()), axis=0, dtype=float))

    def gated(self, known: Pairs, pairs: np.ndarray, fixed: float | None) -> np.ndarray:
        """v(VO), Eq. 16; outside the candidates it is c(VO)."""
        phrases = known.phrase_of(pairs)
        alpha = np.where(phrases < 0, 1, self.alpha(known, pairs, fixed)).astype(np.float32)[
            :, None
        ]
        return alpha * self.composed(pairs) + (1 - alpha) * self.whole(phrases)

    def subjects(self, nouns: np.ndarray) -> np.ndarray:
        """A missing or unknown subject is a vector of ones."""
        return np.where(nouns[:, None] < 0, np.float32(1), self.noun_vectors[nouns])


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits.astype(float) / 2)


def products(matrices: np.ndarray, which: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """matrices[which] · vectors, row by row; a vector with no matrix passes unchanged."""
    result, step = vectors.copy(), 1 + (1 << 18) // matrices.shape[-1] ** 2
    rows = np.flatnonzero(which >= 0)
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        result[some] = np.matmul(matrices[which[some]], vectors[some, :, None])[..., 0]
    return result


def pick(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    picked = np.zeros((len(rows), *values.shape[1:]), values.dtype)
    picked[rows >= 0] = values[rows[rows >= 0]]
    return picked
