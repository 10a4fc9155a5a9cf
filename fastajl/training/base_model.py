"""Continuing from a model: whether it suits, and how a corpus's words and tuples join its own."""

import dataclasses
import hashlib
import itertools
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.corpus.corpus import VOCABULARIES, Corpus
from fastajl.corpus.pairs import Pairs
from fastajl.io import hdf5
from fastajl.io.outputs import Location
from fastajl.io.tuples.table import ABSENT, SORT_ORDER, VERB, TupleTable, sort_rows
from fastajl.kernels.tuples.batch import SUMS, VALUE
from fastajl.lang.identify import language_name
from fastajl.models import ready
from fastajl.models.expression_table import Expressions
from fastajl.models.scorer import unit
from fastajl.models.stored import MAX_FREQUENT, Contents, pick
from fastajl.models.words import TRAITS, Words
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.errors import FastajlError, SettingError
from fastajl.training.settings import Settings
from fastajl.training.tuple_task import TupleTask

log = logging.getLogger(__name__)

INHERITED = ("dim", "alpha", "agreement")  # the weights mean nothing under other values
FAMILIAR = 0.2  # the least share of a corpus's tuples whose verb the base must know


@dataclass(frozen=True)
class Base:
    name: str
    path: Path
    checksum: str
    contents: Contents
    expressions: Expressions | None

    def settings_for(self, settings: Settings) -> Settings:
        own, given = self.contents.summary["settings"], settings.given or frozenset()
        for name in given.intersection(INHERITED):
            if getattr(settings, name) != own[name]:
                raise SettingError(
                    f"{self.name} was trained with {name} {own[name]}, and --from keeps that; "
                    f"leave out --{name}, or --from"
                )
        inherited = dataclasses.replace(settings, **{name: own[name] for name in INHERITED})
        object.__setattr__(inherited, "given", settings.given and given.union(INHERITED))
        return inherited

    def suited_to(self, corpus: Corpus, source: Location) -> "Base":
        """The part of the base that this corpus can add to. Another language is refused."""
        theirs, ours = self.contents.summary, corpus.summary
        languages = [summary.get("language") for summary in (theirs, ours)]
        if all(languages) and len(set(languages)) > 1:
            first, second = map(language_name, map(str, languages))
            raise FastajlError(
                f"{self.name} is a model of {first}, and {source} is in {second}; leave out --from"
            )
        verbs, table = set(self.contents.verbs), corpus.table
        known = np.array([verb in verbs for verb in table.verbs])[table.rows[:, VERB]]
        if (share := np.average(known, weights=table.counts)) < FAMILIAR:
            raise FastajlError(
                f"{self.name} knows the verb of only {share:.0%} of the tuples in {source}, which "
                "may be in another language or not in lemmas; leave out --from"
            )
        if not corpus.candidates:
            if self.expressions is not None:
                log.warning(
                    f"{source} holds tuples and no sentences, so the new model will score only "
                    f"verb-object phrases; a parse would keep the other kinds of {self.name}"
                )
            return dataclasses.replace(self, expressions=None)
        if self.expressions is None:
            log.warning(
                f"{self.name} was trained on tuples alone, so the new model will score only "
                "verb-object phrases; for the other kinds, leave out --from or name another model"
            )
        elif ours["tokens"] > theirs["tokens"] + theirs.get("base", {}).get("tokens", 0):
            log.warning(
                f"{source} is larger than all that {self.name} has read, whose word vectors are "
                "kept as they are; it may do better without --from"
            )
        return self

    def facts(self) -> dict[str, Any]:
        """For the new model's summary."""
        own = self.contents.summary
        tokens = own.get("tokens", 0) + own.get("base", {}).get("tokens", 0)
        base = {"name": Path(self.name).name, "tokens": tokens}
        return {name: own[name] for name in ("credit", "language", "trimmed") if own.get(name)} | {
            "base": base
        }


def open_base(model: Location) -> Base:
    with hdf5.read(path := Path(ready.path_of(model)), "model") as stored:
        contents = Contents.load(stored)
        expressions = Expressions.load(stored) if "expressions" in stored else None
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return Base(str(model), path, checksum, contents, expressions)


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
