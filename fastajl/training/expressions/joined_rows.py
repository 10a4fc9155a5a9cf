"""A corpus's expressions beside those of a base, whose lemmas have the same numbers."""

from dataclasses import replace

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models import evidence
from fastajl.models.examples import joined_examples
from fastajl.models.expression_table import (
    ARRAYS,
    SHARE,
    STEP,
    TEXTS,
    Expressions,
    content_words,
    in_half_bytes,
)
from fastajl.phrases.keys import KeyIndex
from fastajl.training.expressions.headwords import Headwords
from fastajl.training.expressions.observing import TAKES_ARTICLE, Observed


def rows_to_count(base: Expressions, observed: Observed) -> Headwords:
    """Those whose words the corpus has. One use of each is enough."""
    is_seen = np.append(observed.vocabulary.counts[: len(base.words.vocabulary.lemmas)], 1)
    is_seen[:-1] -= base.words.vocabulary.counts
    is_seen[:-1] += base.words.vocabulary.counts == 0  # a lemma of two words has no token
    rows = np.flatnonzero(is_seen[base.lemmas].all(axis=1))
    texts, ones = [*map(base.expression, rows.tolist())], np.ones(len(rows), np.int32)
    return Headwords(texts, base.keys[rows], base.lemmas[rows], ones, -ones)


def add_frames(base: Expressions, usual: np.ndarray) -> np.ndarray:
    """Each noun's shares of the frames, by a corpus's `usual` ones and the base's together."""
    own, usual = np.append(TAKES_ARTICLE, False)[base.kinds], 2 * usual
    frames = base.fixedness[own, : evidence.FRAMES] / SHARE * np.sqrt(base.counts[own])[:, None]
    np.add.at(usual, base.keys[own, kinds.DEPENDENT], frames)
    return usual / usual.sum(axis=1, keepdims=True)


def rest_counts(base: Expressions, keys: np.ndarray) -> np.ndarray:
    """At least how often the base saw each expression's last part."""

    def is_marked(some: np.ndarray) -> np.ndarray:
        return evidence.is_among(some[:, 0], lambda kind: kind.relations == g.PREPOSITIONAL)

    def last_parts(some: np.ndarray) -> np.ndarray:
        parts = some[:, [kinds.KEY_KIND, kinds.MARKER, kinds.DEPENDENT]]
        parts[~is_marked(some), 1] = -1
        return parts

    index, alone = KeyIndex(last_parts(base.keys)), keys.copy()
    totals = np.bincount(index.find(index.keys), base.counts, len(base) + 1)
    alone[:, : kinds.MARKER] = kinds.NAMES.index("preposition-noun"), -1, -1
    rest = np.append(base.counts, 0)[base.pairs.find(alone)] * is_marked(keys)
    return np.maximum(rest, totals[index.find(last_parts(keys))])


def with_rows_of(base: Expressions, own: Expressions, threshold: int) -> Expressions:
    """One table. Where both have a row, each counts by its occurrences.

    A row that the corpus has too seldom to measure keeps the base's evidence, and gains examples.
    """
    theirs = {base.expression(row): row for row in reversed(range(len(base)))}
    places = np.array([theirs.get(own.expression(row), -1) for row in range(len(own))], int)
    new, shared = np.flatnonzero(places < 0), np.flatnonzero(places >= 0)
    places[new] = len(base) + np.arange(len(new))
    if base.contexts.dtype != own.contexts.dtype:
        base = replace(base, contexts=in_half_bytes(base.contexts.astype(np.float32)))
    arrays = {
        name: np.concatenate([getattr(base, name), getattr(own, name)[new]]) for name in ARRAYS
    }
    texts = {name: [*getattr(base, name), *(getattr(own, name)[x] for x in new)] for name in TEXTS}
    measured = shared[own.counts[shared] > threshold]
    rows = places[measured]
    share = (own.counts[measured] / (own.counts[measured] + base.counts[rows]))[:, None]
    for name in ("evidence", "fixedness"):
        mean = share * getattr(own, name)[measured] + (1 - share) * arrays[name][rows]
        arrays[name][rows] = np.rint(mean)
    leading = measured[share[:, 0] > 0.5]
    arrays["contexts"][places[leading]] = own.contexts[leading]
    for name, column in texts.items():
        for row in leading.tolist():
            column[places[row]] = getattr(own, name)[row]
    for name in ("counts", "documents"):
        arrays[name][places[shared]] += getattr(own, name)[shared]
    keys, both = own.keys[shared], {"documents": arrays["documents"][places[shared]]}
    thinness = evidence.thin_evidence(
        evidence.Facts(own.words, keys[:, 0], *content_words(keys), both)
    )
    arrays["evidence"][places[shared], own.pieces.index("thin_evidence")] = np.rint(thinness / STEP)

    order = np.argsort(-arrays["counts"], kind="stable")
    numbers = np.argsort(order)
    kept = np.where(np.isin(np.arange(len(base)), places), -1, numbers[: len(base)])
    table = replace(own, **arrays, **texts).selected(order)  # type: ignore[arg-type]
    examples = joined_examples((own.examples, numbers[places]), (base.examples, kept))
    return replace(table, examples=examples)
