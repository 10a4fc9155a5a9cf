"""The tuple model goes on from a base's weights. The base's words keep their numbers."""

import dataclasses
import itertools

import numpy as np

from fastajl.corpus.corpus import VOCABULARIES, Corpus
from fastajl.corpus.pairs import Pairs
from fastajl.io.tuples.table import ABSENT, SORT_ORDER, TupleTable, sort_rows
from fastajl.kernels.tuples.batch import SUMS, VALUE
from fastajl.models.stored import MAX_FREQUENT, Contents, pick
from fastajl.training.tuple_task import TupleTask

# A model file has no AdaGrad sums, so each of its words is given this much for every use.
SUM_PER_USE, LEAST_USES = 1.0, 100


def _joined_words(known: list[str], own: list[str]) -> tuple[list[str], np.ndarray]:
    """Both vocabularies as one, and the number there of each own word and of ABSENT."""
    words = list(dict.fromkeys(known + own))
    numbers = dict(zip(words, itertools.count()))
    return words, np.array([*map(numbers.get, own), ABSENT], np.int32)


def _summed(words: list[np.ndarray], counts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of some counted tables, sorted."""
    rows = np.vstack(words)
    order, differs = sort_rows(list(rows.T))
    totals = np.bincount(np.cumsum(differs) - 1, np.concatenate(counts)[order])
    return rows[order[differs]], totals.astype(np.int64)


def joined_corpus(base: Contents, corpus: Corpus) -> Corpus:
    """The corpus's own tuples, with the words, pairs and candidates of both."""
    (nouns, noun), (verbs, verb), (prepositions, preposition) = (
        _joined_words(getattr(base, name), getattr(corpus.table, name)) for name in VOCABULARIES
    )

    def renumbered(table: np.ndarray, *numbers: np.ndarray) -> np.ndarray:
        return np.column_stack([new[ids] for new, ids in zip(numbers, table.T, strict=True)])

    rows = renumbered(corpus.table.rows, noun, verb, noun, preposition, noun)
    order, _ = sort_rows([rows[:, slot] for slot in SORT_ORDER])
    table = TupleTable(nouns, verbs, prepositions, rows[order], corpus.table.counts[order])
    words, counts = _summed(
        [base.pairs.words, renumbered(corpus.pairs.words, verb, noun)],
        [base.pairs.counts, corpus.pairs.counts],
    )
    own = renumbered(corpus.pairs.phrases, verb, noun)
    phrases = np.vstack([base.pairs.phrases, own[base.pairs.phrase_of(own) < 0]])
    seen = Pairs(words, counts, phrases).count_of(phrases)
    pairs = Pairs(words, counts, phrases[np.argsort(-seen, kind="stable")])
    sizes = {name: len(getattr(table, name)) for name in VOCABULARIES} | {"phrases": len(phrases)}
    evidence = []
    if corpus.evidence:
        places = Pairs(words, counts, own).phrase_of(pairs.phrases).tolist()
        evidence = [corpus.evidence[at] if at >= 0 else None for at in places]
    summary = corpus.summary | sizes
    return Corpus(table, corpus.split[order], pairs, evidence, summary, corpus.candidates)


def start_from(base: Contents, task: TupleTask) -> None:
    """Set the base's weights, each as hard to move as the base's own counts would have made it."""
    verbs, objects = (
        np.bincount(column, base.pairs.counts, len(words))
        for column, words in zip(base.pairs.words.T, (base.verbs, base.nouns), strict=True)
    )
    phrases, everything = base.pairs.count_of(base.pairs.phrases), verbs.sum()
    uses = {
        "noun_vectors": objects + base.subject_counts,
        "phrase_vectors": phrases,
        "verb_matrices": verbs,
        "preposition_matrices": everything / (10 + np.arange(len(base.prepositions)) ** 2),
        "feature_weights": np.full(len(base.parameters.feature_weights), everything),
        "verb_weights": verbs,
        "object_weights": objects,
        "phrase_weights": phrases,
    }
    values, sums = (task.parameters(task.live(part)) for part in (VALUE, SUMS))
    places = task.corpus.pairs.phrase_of(base.pairs.phrases)
    for name, counts in uses.items():
        rows = places if name.startswith("phrase") else slice(len(counts))
        getattr(values, name)[rows] = weights = getattr(base.parameters, name)
        counts = counts.reshape(-1, *[1] * (weights.ndim - 1))
        getattr(sums, name)[rows] = SUM_PER_USE * (counts + LEAST_USES)


def cues_from(base: Contents, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """They need the base's tuples, which are gone. A new phrase or noun gets the mean, zero."""
    overlap = pick(base.overlap, base.pairs.phrase_of(corpus.pairs.phrases))
    return overlap, np.pad(base.directness, (0, len(corpus.table.nouns) - len(base.nouns)))


def with_counts_of(base: Contents, own: Contents) -> Contents:
    """Add the base's subjects and frequent clauses."""
    clauses, counts = _summed(
        [base.frequent, own.frequent], [base.frequent_counts, own.frequent_counts]
    )
    order = np.argsort(-counts, kind="stable")[:MAX_FREQUENT]
    subjects = np.pad(base.subject_counts, (0, len(own.nouns) - len(base.nouns)))
    return dataclasses.replace(
        own,
        subject_counts=own.subject_counts + subjects,
        frequent=clauses[order],
        frequent_counts=np.minimum(counts[order], 2**32 - 1).astype(np.uint32),
    )
