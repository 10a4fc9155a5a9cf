"""A base's words stay as they are, and a corpus's new words are placed among them."""

from dataclasses import replace

import numpy as np

from fastajl.models.scorer import unit
from fastajl.models.words import TRAITS, Words
from fastajl.phrases.vocabulary import Vocabulary

PULL = 5.0  # of the map from contexts to vectors, toward leaving a context as it is


def joined_vocabulary(base: Vocabulary, own: Vocabulary) -> Vocabulary:
    """The base's lemmas first, all of which `own` must have. Who saw more of one sets its class."""
    lemmas = list(dict.fromkeys(base.lemmas + own.lemmas))
    places, size = own.numbered(lemmas), len(base.lemmas)
    counts, main_class, classes = own.counts[places], own.main_class[places], own.classes[places]
    theirs = np.flatnonzero(base.counts >= counts[:size])
    main_class[theirs], classes[theirs] = base.main_class[theirs], base.classes[theirs]
    counts[:size] += base.counts
    forms = dict.fromkeys(zip(base.forms, base.form_lemmas.tolist(), strict=True))
    forms |= dict.fromkeys(
        zip(own.forms, np.argsort(places)[own.form_lemmas].tolist(), strict=True)
    )
    owners = np.array([lemma for _, lemma in forms], np.int32)
    return Vocabulary(lemmas, counts, main_class, classes, [form for form, _ in forms], owners)


def placed_by_contexts(known: np.ndarray, sums: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """`known`, with a vector for each word that lacks one and is `seen`. `sums` are their contexts.

    It is the word's mean context, under the linear map that best turns the mean contexts of known
    words into their vectors (Khodak and others 2018, "A la carte embedding").
    """
    has = known.any(axis=1)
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
