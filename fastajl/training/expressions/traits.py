"""What the word vectors and the expressions say of each word."""

from collections import defaultdict

import numpy as np

from fastajl.lang import grammar as g
from fastajl.models.words import LONGEST, SHORTEST
from fastajl.phrases.vocabulary import Vocabulary

COMMONEST = 20_000  # lemmas from which the direction of learned words is drawn
NOUNS = 4000  # and that of eventive nouns
STEM, RELATED = 4, 0.4  # the letters that a noun shares with its verb, and their least cosine
SPREAD = 4  # brings a trait's spread near 1
PRIOR = 6  # the weight, against a word's own phrases, of having no habit


def _predicted(vectors: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For every word, how far above the mean of the `known` words' values its vector puts it."""
    if not len(known):
        return np.full(len(vectors), np.nan)
    centre = vectors[known].mean(axis=0)
    x = vectors[known] - centre
    direction = np.linalg.solve(x.T @ x + np.eye(len(centre)), x.T @ (values - values.mean()))
    predicted = (vectors - centre) @ direction.astype(np.float32)
    return np.where(vectors.any(axis=1), SPREAD * predicted, np.nan)


def _commonest(vocabulary: Vocabulary, vectors: np.ndarray, classes: int, most: int) -> np.ndarray:
    chosen = vectors.any(axis=1) & (vocabulary.main_class[: len(vectors)] & classes > 0)
    return np.flatnonzero(chosen)[:most]


def learnedness(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    """A word's length as its vector predicts it, since everyday words have short neighbours."""
    some = _commonest(vocabulary, vectors, g.NOUN | g.VERB | g.ADJECTIVE, COMMONEST)
    letters = np.array([len(vocabulary.lemmas[at]) for at in some])
    return _predicted(vectors, some, np.log(letters.clip(SHORTEST - 1, LONGEST)))


def eventive(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    """How like a word is to the nouns that are made from a verb, as "decision" is from "decide"."""
    nouns, verbs = _commonest(vocabulary, vectors, g.NOUN, NOUNS), defaultdict(list)
    for verb in _commonest(vocabulary, vectors, g.VERB, NOUNS).tolist():
        verbs[vocabulary.lemmas[verb][:STEM]].append(verb)
    derived = [
        (vectors[verbs[vocabulary.lemmas[noun][:STEM]]] @ vectors[noun]).max(initial=0) > RELATED
        for noun in nouns.tolist()
    ]
    return _predicted(vectors, nouns, np.array(derived, float))


def lightness(verbs: np.ndarray, gates: np.ndarray, size: int) -> np.ndarray:
    """How low the gate is over each verb's phrases, as in the paper's Table 3. In deviations."""
    known = (verbs < size) & np.isfinite(gates)
    verbs, gates = verbs[known], gates[known]
    values = (gates.mean() - gates) / (gates.std() + 1e-6) if len(gates) else gates
    return np.bincount(verbs, values, size) / (np.bincount(verbs, minlength=size) + PRIOR)


def habits(
    heads: np.ndarray, dependents: np.ndarray, oddness: np.ndarray, weights: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean oddness of each lemma's phrases, and of each phrase's dependent's others."""
    words = np.concatenate([heads, dependents]) + 1
    sums, totals = (
        np.bincount(words, np.tile(one, 2), size + 1) for one in (oddness * weights, weights)
    )
    others = (sums[dependents + 1] - oddness * weights) / (totals[dependents + 1] - weights + PRIOR)
    return (sums / (totals + PRIOR))[1 : size + 1], np.where(dependents < 0, np.nan, others)
