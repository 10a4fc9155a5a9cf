"""What a model file holds of the tuples."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from fastajl.corpus.corpus import VOCABULARIES
from fastajl.corpus.pairs import FEATURES, Pairs
from fastajl.io import hdf5
from fastajl.io.hdf5 import Lazy, Stored
from fastajl.io.tuples.table import ABSENT, OBJECT, PREPOSITION, SUBJECT, TupleTable

GATE_FEATURES = (*FEATURES, "agreement")
MAX_EXACT = 1 << 20  # weights in one array; a larger one is stored in half precision
NORM_FLOOR = 0.01  # as in the kernel


@dataclass(frozen=True)
class Parameters(Lazy):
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
            elif values.size > MAX_EXACT:
                values = values.astype(np.float16)
            contents[name] = values
        return contents

    @classmethod
    def load(
        cls, stored: Stored, dim: int, nouns: int, verbs: int, prepositions: int, phrases: int
    ) -> "Parameters":
        def part(name: str, shape: tuple[int, ...], _: Parameters) -> np.ndarray:
            if f"{name}_steps" not in stored:
                dtype = np.float16 if stored.root[name].dtype == np.float16 else np.float32
                return stored.array(name, dtype, *shape).astype(np.float32, copy=False)
            steps = stored.array(f"{name}_steps", np.float32, shape[0], *[1] * len(shape[1:]))
            return stored.array(name, np.int8, *shape) * steps

        shapes = [(nouns, dim), (phrases, dim), (verbs, dim, dim), (prepositions, dim, dim)]
        shapes += [(len(GATE_FEATURES),), (verbs,), (nouns,), (phrases,)]  # type: ignore[list-item]
        readers = {
            one.name: partial(part, f"parameters/{one.name}", shape)
            for one, shape in zip(fields(cls), shapes, strict=True)
        }
        return cls.read(stored, **readers)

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


MAX_FREQUENT = 500_000


@dataclass(frozen=True)
class Contents(Lazy):
    nouns: list[str]
    verbs: list[str]
    prepositions: list[str]
    pairs: Pairs
    parameters: Parameters
    overlap: np.ndarray  # the cues as they enter a score's logit: for each phrase,
    directness: np.ndarray  # and for each noun
    subject_counts: np.ndarray  # for each noun
    frequent: np.ndarray  # SVO tuples
    frequent_counts: np.ndarray
    alpha_by_epoch: np.ndarray  # [epoch, phrase]
    evidence: list[dict[str, Any] | None]
    summary: dict[str, Any]  # the corpus's, with settings, history and results

    def contents(self) -> dict[str, Any]:
        contents = {name: getattr(self, name) for name in ("summary", *VOCABULARIES)}
        contents |= {"svo/words": self.frequent, "svo/counts": self.frequent_counts}
        contents |= {"cues/overlap": self.overlap, "cues/directness": self.directness}
        contents |= {"svo/subject_counts": self.subject_counts}
        contents |= {"phrases/alpha_by_epoch": self.alpha_by_epoch}
        contents |= {"phrases/evidence": self.evidence, "parameters/feature_names": GATE_FEATURES}
        return contents | self.pairs.contents() | self.parameters.contents()

    @classmethod
    def load(cls, stored: hdf5.Stored) -> "Contents":
        summary = stored.json("summary")

        def phrases(own: Contents) -> int:
            return len(own.pairs.phrases)

        def evidence(own: Contents) -> list[dict[str, Any] | None]:
            found = stored.json("phrases/evidence")
            stored.require(len(found) in (0, phrases(own)), "phrases/evidence")
            return found

        def parameters(own: Contents) -> Parameters:
            sizes = len(own.nouns), len(own.verbs), len(own.prepositions), phrases(own)
            return Parameters.load(stored, summary["settings"]["dim"], *sizes)

        return cls.read(
            stored,
            summary=lambda _: summary,
            nouns=lambda _: stored.words("nouns"),
            verbs=lambda _: stored.words("verbs"),
            prepositions=lambda _: stored.words("prepositions"),
            pairs=lambda own: Pairs.load(stored, len(own.verbs), len(own.nouns)),
            parameters=parameters,
            overlap=lambda own: stored.array("cues/overlap", np.float32, phrases(own)),
            directness=lambda own: stored.array("cues/directness", np.float32, len(own.nouns)),
            subject_counts=lambda own: stored.array("svo/subject_counts", np.int64, len(own.nouns)),
            frequent=lambda own: stored.ids(
                "svo/words", *((0, len(words)) for words in (own.nouns, own.verbs, own.nouns))
            ),
            frequent_counts=lambda own: stored.array("svo/counts", np.uint32, len(own.frequent)),
            alpha_by_epoch=lambda own: stored.array(
                "phrases/alpha_by_epoch", np.float16, len(summary["history"]), phrases(own)
            ),
            evidence=evidence,
        )


def frequent_svo(table: TupleTable) -> tuple[np.ndarray, np.ndarray]:
    """The SVO tuples above the lowest count that leaves at most MAX_FREQUENT, commonest first."""
    svo = (table.rows[:, PREPOSITION] == ABSENT) & (table.rows[:, SUBJECT] != ABSENT)
    while np.count_nonzero(svo) > MAX_FREQUENT:
        svo &= table.counts > table.counts.min(where=svo, initial=2**32 - 1)
    rows = np.flatnonzero(svo)
    rows = rows[np.argsort(~table.counts[rows], kind="stable")]
    return np.ascontiguousarray(table.rows[rows, : OBJECT + 1]), table.counts[rows]
