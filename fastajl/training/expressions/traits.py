"""What the word vectors and the expressions say of each word."""

from collections import defaultdict

import numpy as np

from fastajl.kernels.reading import grammar as g
from fastajl.model.words import LONGEST, SHORTEST
from fastajl.phrases.vocabulary import Vocabulary

COMMONEST = 20_000  # lemmas from which the direction of learned words is drawn
STEM = 3  # letters that a noun shares with its verb
PRIOR = 6  # the weight, against a word's own phrases, of having no habit


def learnedness(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    """A word's length as its vector predicts it, since everyday words have short neighbours."""
    has = vectors.any(axis=1)
    plain = vocabulary.main_class[: len(vectors)] & (g.NOUN | g.VERB | g.ADJECTIVE) > 0
    some = np.flatnonzero(has & plain)[:COMMONEST]
    if not len(some):
        return np.full(len(vectors), np.nan)
    lengths = np.log(np.clip([len(vocabulary.lemmas[at]) for at in some], SHORTEST - 1, LONGEST))
    centre = vectors[some].mean(axis=0)
    known = vectors[some] - centre
    direction = np.linalg.solve(
        known.T @ known + np.eye(len(centre)), known.T @ (lengths - lengths.mean())
    )
    return np.where(has, 4 * (vectors - centre) @ direction.astype(np.float32), np.nan)


def eventive(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    """For a noun, the highest cosine with a verb that starts as it does; 1 if it is a verb too."""
    classes, groups = vocabulary.classes[: len(vectors)], defaultdict(list)
    for lemma in np.flatnonzero(classes & (g.NOUN | g.VERB)).tolist():
        groups[vocabulary.lemmas[lemma][:STEM]].append(lemma)
    result = np.zeros(len(vectors))
    for members in map(np.array, groups.values()):
        nouns, verbs = (members[classes[members] & one > 0] for one in (g.NOUN, g.VERB))
        result[nouns] = (vectors[nouns] @ vectors[verbs[:200]].T).max(axis=1, initial=0)
    return result


def lightness(verbs: np.ndarray, size: int) -> np.ndarray:
    """From the verb of each distinct verb-object phrase."""
    phrases = np.bincount(verbs, minlength=size)[:size]
    return np.log((phrases + 0.01) / (len(verbs) + 100)) + 4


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
