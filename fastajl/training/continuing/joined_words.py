"""A base's words stay as they are, and a corpus's new words are placed among them."""

from dataclasses import replace

import numpy as np

from fastajl.models.scorer import unit
from fastajl.models.words import TRAITS, Words
from fastajl.training.expressions.measuring import word_contexts
from fastajl.training.expressions.observing import MIN_COUNT
from fastajl.training.expressions.word_vectors import ContentText
from fastajl.training.threads import Threads

PULL = 5.0  # of the map from contexts to vectors, toward leaving a context as it is


def placed_by_contexts(known: np.ndarray, text: ContentText, threads: Threads) -> np.ndarray:
    """`known`, with a vector for each word that lacks one and is seen often enough.

    It is the word's mean context, under the linear map that best turns the mean contexts of known
    words into their vectors (Khodak and others 2018, "A la carte embedding").
    """
    sums, counts = word_contexts(known, text, threads)
    seen, has = counts >= MIN_COUNT, known.any(axis=1)
    if not (seen & has).any():
        return known
    means = unit(sums)
    means -= means[seen].mean(axis=0)
    x, y, pull = means[seen & has], known[seen & has], PULL * np.eye(known.shape[1])
    mapping = np.linalg.solve(x.T @ x + pull, x.T @ y + pull).astype(np.float32)
    vectors = known.copy()
    vectors[seen & ~has] = unit(means[seen & ~has] @ mapping)
    return vectors


def with_words_of(base: Words, own: Words) -> Words:
    """Wherever the base has a vector, that and its traits."""
    known, arrays = np.flatnonzero(base.vectors.any(axis=1)), {}
    for name in ("vectors", *TRAITS):
        arrays[name] = getattr(own, name).copy()
        arrays[name][known] = getattr(base, name)[known]
    return replace(own, **arrays)
