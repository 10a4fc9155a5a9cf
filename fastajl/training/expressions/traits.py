"""What the word vectors and the expressions say of each word."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models.expression_table import content_words
from fastajl.models.words import LONGEST, SHORTEST, Words, quantised
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.training.expressions.contexts import Contexts, Recurrence
from fastajl.training.expressions.spelling import Spelling

COMMONEST = 20_000  # lemmas from which the direction of learned words is drawn
NOUNS = 4000  # and that of eventive nouns
STEM, RELATED = 4, 0.4  # the letters that a noun shares with its verb, and their least cosine
SPREAD = 4  # brings a trait's spread near 1
PRIOR = 6  # the weight, against a word's own phrases, of having no habit


def words_of(
    spelling: Spelling,
    vectors: np.ndarray,
    usual: Contexts,
    recurrence: Recurrence,
    keys: np.ndarray,
    measured: dict[str, np.ndarray],
) -> Words:
    """All that is known of each word. The `measured` facts gain their nouns' habits."""
    vocabulary, (heads, dependents) = spelling.vocabulary, content_words(keys)
    oddness, typical = np.log(0.05 + measured["divergence"]), measured["named"] < 0.5
    weights = typical * np.isfinite(oddness) * np.log1p(measured["documents"])
    oddness = np.nan_to_num(oddness)
    for kind in np.unique(keys[weights > 0, 0]):
        own = keys[:, 0] == kind
        oddness[own] -= np.average(oddness[own], weights=weights[own])
    size = max(len(vocabulary.lemmas), len(vectors))  # an empty vocabulary still has one vector
    habit, measured["habit"] = habits(heads, dependents, oddness, weights, size)
    verbal = typical & (keys[:, 0] == kinds.NAMES.index(kinds.VERB_OBJECT))
    words = Words(
        vocabulary,
        quantised(vectors),
        np.where(usual.counts > 0, 10 * np.einsum("ij,ij->i", usual.means, vectors), np.nan),
        learnedness(vocabulary, vectors),
        habit[: len(vectors)],
        eventive(vocabulary, vectors),
        lightness(heads[verbal], measured["gate"][verbal], len(vectors)),
        recurrence.log_rate,
        recurrence.burstiness,
        np.zeros(0),
    )
    return replace(words, concrete=words.concreteness(spelling.language).clip(-3, 3))


def direction_of(vectors: np.ndarray, trait: np.ndarray) -> np.ndarray:
    """The direction in which a trait of the commonest words grows, or zero if none has it."""
    known = np.flatnonzero(np.isfinite(trait))[:COMMONEST]
    return _direction(vectors[known], trait[known]) if len(known) else 0 * vectors[0]


def _direction(vectors: np.ndarray, values: np.ndarray) -> np.ndarray:
    x = vectors - vectors.mean(axis=0)
    found = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ (values - values.mean()))
    return found.astype(np.float32)


def _predicted(vectors: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For every word, how far above the mean of the `known` words' values its vector puts it."""
    if not len(known):
        return np.full(len(vectors), np.nan)
    predicted = vectors @ _direction(vectors[known], values)
    return np.where(vectors.any(axis=1), SPREAD * (predicted - predicted[known].mean()), np.nan)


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
