"""A corpus's expressions beside those of a base, whose lemmas have the same numbers."""

from dataclasses import replace

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models import evidence
from fastajl.models.examples import joined_examples
from fastajl.models.expression_table import ARRAYS, SHARE, STEP, Expressions, content_words
from fastajl.phrases import wording as w
from fastajl.phrases.keys import KeyIndex
from fastajl.training.expressions.growing import Grown, fragments, nouns_of
from fastajl.training.expressions.observing import Observed


def _base_rows(base: Expressions, keys: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """The base's row for each expression, or -1."""
    return base.variants.find(np.column_stack([base.pairs.find(keys), conditions]))


def grown_along(base: Expressions, observed: Observed, grown: Grown, threshold: int) -> Grown:
    """The base's expressions that occur at all, and those of `grown` that are new."""
    theirs = np.column_stack([KeyIndex(observed.keys).find(base.keys), base.conditions])
    own = grown.conditions[KeyIndex(theirs).find(grown.conditions) < 0]
    known = base.pairs.find(observed.keys[own[:, 0]]) >= 0
    wanted = ~known | (own[:, 1] != w.WITH_ARTICLE)  # the base knows better which article is odd
    table = np.vstack([theirs, own[wanted]])
    least = np.append(np.zeros(len(theirs)), threshold * known[wanted])
    while True:
        rows = w.expression_of(KeyIndex(table), observed.pairs, observed.wording)
        counts = np.bincount(rows + 1, minlength=len(table) + 1)[1:]
        if (kept := counts > least).all():
            break
        table, least = table[kept], least[kept]
    order = np.argsort(-counts, kind="stable")
    rows = np.append(np.argsort(order), -1).astype(np.int32)[rows]
    usual = 2 * grown.usual_frames
    frames = base.fixedness[:, : w.FRAMES] / SHARE * np.sqrt(base.counts)[:, None]
    np.add.at(usual, nouns_of(base.keys), frames)
    return Grown(table[order], rows, usual / usual.sum(axis=1, keepdims=True))


def counts_in(
    base: Expressions, keys: np.ndarray, conditions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How often the base saw each expression, and at least how often it saw its last part."""
    marked = np.array([kind.relations == g.PREPOSITIONAL for kind in kinds.TABLE])

    def last_parts(some: np.ndarray) -> np.ndarray:
        parts = some[:, [kinds.KEY_KIND, kinds.MARKER, kinds.DEPENDENT]]
        parts[~marked[some[:, kinds.KEY_KIND]], 1] = -1
        return parts

    index, alone = KeyIndex(last_parts(base.keys)), keys.copy()
    totals = np.bincount(index.find(index.keys), base.counts, len(base) + 1)
    alone[:, : kinds.MARKER] = kinds.NAMES.index("preposition-noun"), -1, -1
    counts = np.append(base.counts, 0)
    rest = counts[base.pairs.find(alone)] * marked[keys[:, kinds.KEY_KIND]]
    rest = np.maximum(rest, totals[index.find(last_parts(keys))])
    return counts[_base_rows(base, keys, conditions)], rest


def with_rows_of(base: Expressions, own: Expressions, threshold: int) -> Expressions:
    """One table. Where both have a row, each counts by its occurrences.

    A row that the corpus has too seldom to measure keeps the base's evidence, and gains examples.
    """
    places = _base_rows(base, own.keys, own.conditions)
    new, shared = np.flatnonzero(places < 0), np.flatnonzero(places >= 0)
    places[new] = len(base) + np.arange(len(new))
    arrays = {
        name: np.concatenate([getattr(base, name), getattr(own, name)[new]]) for name in ARRAYS
    }
    texts = {name: getattr(base, name) + [""] * len(new) for name in ("forms", "cited")}
    measured = shared[own.counts[shared] > threshold]
    rows = places[measured]
    share = (own.counts[measured] / (own.counts[measured] + base.counts[rows]))[:, None]
    for name in ("evidence", "fixedness"):
        mean = share * getattr(own, name)[measured] + (1 - share) * arrays[name][rows]
        arrays[name][rows] = np.rint(mean)
    leading = measured[share[:, 0] > 0.5]
    for name in ("next_words", "contexts"):
        arrays[name][places[leading]] = getattr(own, name)[leading]
    for name, column in texts.items():
        for row in np.append(new, leading).tolist():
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
    theirs = np.where(np.isin(np.arange(len(base)), places), -1, numbers[: len(base)])
    table = replace(own, **arrays, **texts).selected(order)  # type: ignore[arg-type]
    inside = fragments(table.lemmas, table.kinds, table.counts)
    return replace(
        table,
        is_fragment=(inside | (order < len(base)) & (table.is_fragment > 0)).astype(np.uint8),
        examples=joined_examples((own.examples, numbers[places]), (base.examples, theirs)),
        weights=base.weights,
    )
