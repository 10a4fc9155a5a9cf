"""Puts a model's table of expressions together: proposed, counted, measured and weighed."""

import logging
import operator
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import chain, repeat

import numpy as np

from fastajl.kernels.jit import no_garbage_collection
from fastajl.lang import kinds
from fastajl.lang.language import SELF
from fastajl.models import evidence, verdicts
from fastajl.models.expression_table import OTHER, SHARE, STEP, Expressions
from fastajl.models.tuple_model import Model
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.matcher import Matcher
from fastajl.phrases.pattern import MAX_WORDS
from fastajl.support.parallel import Threads, in_order, in_pieces, side_by_side, slices_of
from fastajl.support.progress import begin_phase
from fastajl.training.expressions import counting, headwords, joined_rows, runs
from fastajl.training.expressions.counting import Counted
from fastajl.training.expressions.headwords import Headwords
from fastajl.training.expressions.measuring import Measuring
from fastajl.training.expressions.observing import Observed
from fastajl.training.expressions.word_vectors import ContentText

log = logging.getLogger(__name__)

_WORDLIKE = *kinds.COMPOUNDS, "verb-particle"

RUNS = 4096  # that are cited at a time
FEWEST = 3  # uses that the matcher must find, unless fewer were ever expected
MISTAKEN = 8  # times as many as were proposed, from which it is finding something else
FRAGMENT, COMPOUND_FRAGMENT = 0.6, 0.8  # of its uses inside one longer expression
PART = 0.15  # of them inside a longer one, from which that counts toward the second share too
RUNS_ON = 0.45  # of an expression's uses, below which a longer one is only that with a word more


def counted_rows(
    observed: Observed,
    threshold: int,
    listed: list[str],
    threads: int,
    base: Expressions | None,
    meanwhile: AbstractContextManager[None],
) -> tuple[Headwords, Counted]:
    """Every candidate that the matcher finds, from the most frequent.

    `meanwhile` gives the other threads work, around the steps that only one can do.
    """
    begin_phase("runs of words")
    symbols, language = runs.Symbols(observed.spelling), observed.spelling.language
    repeated = runs.repeated_runs(observed, symbols, threshold, threads)
    begin_phase("headwords")
    parts = [] if base is None else [joined_rows.rows_to_count(base, observed)]
    parts += [
        *headwords.of_pairs(observed, threshold, threads),
        headwords.of_list(observed, listed),
    ]
    del observed.pairs.cells
    parts += in_order(
        partial(headwords.of_runs, observed, symbols), in_pieces(repeated, RUNS), threads
    )
    del observed.shapes
    begin_phase("patterns")
    with meanwhile, no_garbage_collection():
        rows, patterns = counting.with_patterns(observed, headwords.merged(observed, parts))
        log.info(f"counting the uses of {len(rows):,} phrases")
        matcher = Matcher(patterns, language, observed.text.lexicon, observed.vocabulary)
        del parts, repeated, patterns
    begin_phase("counting uses")
    matcher.learn_words(threads)
    counted = counting.count_uses(observed, rows, matcher, threads)
    del matcher
    observed.forget_tokens()
    proposed = _proposed(observed, rows)
    if language.separable_verbs:  # "umsetzen" is mostly one word, and those uses propose no pair
        verbs = np.flatnonzero(rows.keys[:, kinds.KEY_KIND] == kinds.NAMES.index("verb-particle"))
        numbers = observed.vocabulary.numbered(map(rows.texts.__getitem__, verbs))
        proposed[verbs] += observed.vocabulary.counts[numbers] * (numbers >= 0)
    is_mistaken = (counted.counts > MISTAKEN * (proposed + threshold)) & (proposed > 1)
    kept = np.flatnonzero((counted.counts >= rows.counts.clip(1, FEWEST)) & ~is_mistaken)
    kept = kept[np.argsort(-counted.counts[kept], kind="stable")]
    return rows[kept], counted.selected(kept, threads)


def _proposed(observed: Observed, rows: Headwords) -> np.ndarray:
    """How often whoever proposed each row saw it, in any wording."""
    return np.where(rows.pairs < 0, rows.counts, np.append(observed.pairs.totals, 0)[rows.pairs])


def _has_word(texts: list[str], word: str | None) -> np.ndarray:
    found = np.fromiter(map(operator.contains, texts, repeat(word or "\0")), bool)
    found[found] = [word in texts[at].split() for at in np.flatnonzero(found).tolist()]
    return found


def fragments(observed: Observed, rows: Headwords, counted: Counted) -> np.ndarray:
    """Which mostly occur inside one longer expression, as "into account" does.

    Of two with the same uses, that is the one which fewer occurrences proposed.
    """
    inner, outer, times = counted.nested.T
    self, proposed = observed.spelling.language.cited_slots.get(SELF), _proposed(observed, rows)
    sizes = (rows.lemmas >= 0).sum(axis=1) + _has_word(rows.texts, self)
    merits = np.argsort(np.lexsort([-np.arange(len(rows)), proposed, sizes]))
    # A compound stays a word of its own in "below the poverty line".
    is_compound = evidence.is_among(rows.keys[:, 0], lambda kind: kind.name in _WORDLIKE)
    # The matcher takes many a verb for "to face", which as a noun's phrase is in "face to face".
    is_marked = rows.keys[:, kinds.KEY_KIND] == kinds.NAMES.index("preposition-noun")
    own = np.where(is_marked, np.minimum(counted.counts, proposed), counted.counts)
    least = np.where(is_compound, COMPOUND_FRAGMENT, FRAGMENT) * own
    held = inner[(times >= least[inner]) & (merits[outer] > merits[inner])]
    # "Get one's foot" is nearly always in one of two longer ones. Two of one size seldom overlap.
    is_part = (times >= PART * counted.counts[inner]) & (sizes[outer] > sizes[inner])
    cells, which = np.unique(
        inner[is_part] * np.int64(MAX_WORDS) + sizes[outer[is_part]], return_inverse=True
    )
    shared = np.zeros(len(rows))
    np.maximum.at(shared, cells // MAX_WORDS, np.bincount(which, times[is_part]))
    is_shared = (shared >= COMPOUND_FRAGMENT * counted.counts) & ~is_compound
    return is_shared | (np.bincount(held, minlength=len(rows)) > 0)


def run_ons(table: Expressions, counted: Counted) -> np.ndarray:
    """Which only add a chance word to an expression, as "finally bite the bullet" does."""
    inner, outer, times = counted.nested.T
    confidences, counts = table.verdicts.confidences, table.counts
    is_core = (confidences >= verdicts.LIKELY) & (table.is_fragment == 0)
    is_core &= (table.keys[:, [kinds.HEAD, kinds.DEPENDENT]] >= 0).all(axis=1)
    is_core &= table.kinds != kinds.NAMES.index("verb-particle")
    adds = is_core[inner] & (times >= FRAGMENT * counts[outer]) & (times < RUNS_ON * counts[inner])
    adds &= (confidences[outer] >= verdicts.LIKELY) & (confidences[outer] < confidences[inner])
    return np.bincount(outer[adds], minlength=len(table)) > 0


def assemble(
    observed: Observed,
    rows: Headwords,
    counted: Counted,
    text: ContentText,
    vectors: np.ndarray,
    tuples: Model,
    threads: Threads,
    pause: Callable[[], None],
    base: Expressions | None = None,
) -> Expressions:
    """`pause` is called between the steps. A `base` gives the scales, and its rows are kept."""
    threshold = tuples.summary["preprocessing"]["phrase_threshold"]
    begin_phase("evidence")
    log.info(f"weighing the evidence for {len(rows):,} phrases")
    facts, contexts = Measuring(observed, rows, counted, threads, base).facts(text, vectors, tuples)
    del counted.drawn, observed.count_of
    pause()
    begin_phase("the table")
    table = tabulated(observed, rows, counted, facts, contexts, base, threads.count)
    return table if base is None else joined_rows.with_rows_of(base, table, threshold)


def tabulated(
    observed: Observed,
    rows: Headwords,
    counted: Counted,
    facts: evidence.Facts,
    contexts: np.ndarray,
    base: Expressions | None,
    threads: int,
) -> Expressions:
    pieces = evidence.CURRENT if base is None else base.pieces
    slices = slices_of(len(rows))

    def measured() -> np.ndarray:
        values = np.empty((len(pieces), len(rows)), np.float32).T

        def measure(some: slice) -> None:
            values[some] = evidence.measure(facts.of(some), pieces)

        list(in_order(measure, slices, threads))
        return values

    def as_bytes(some: slice) -> tuple[np.ndarray, np.ndarray]:
        steps = evidence.standardised(values[some], facts.of(some), scales, pieces) / STEP
        shares = counted.signs[some, : evidence.FOLLOWED + 1] / counted.counts[some, None]
        return np.rint(steps).astype(np.int8), np.rint(shares * SHARE).astype(np.uint8)

    def written(some: slice) -> tuple[list[str], list[str]]:
        """Its headwords, empty where they are the form, and its forms."""
        texts = rows.texts[some]
        forms = [
            x or text for x, text in zip(counted.forms(observed.spelling, some), texts, strict=True)
        ]
        return [
            text if text != form else "" for text, form in zip(texts, forms, strict=True)
        ], forms

    values, is_fragment, examples, named, *both = side_by_side(
        threads,
        measured,
        partial(fragments, observed, rows, counted),
        counted.examples,
        partial(_named_in_full, rows),
        *(partial(written, some) for some in slices),
    )
    typical = (facts["named"] < 0.5) & ~is_fragment
    scales = (
        evidence.scales_of(values, facts.kinds, typical, pieces, threads)
        if base is None
        else base.scales
    )
    steps, fixedness = map(np.vstack, zip(*in_order(as_bytes, slices, threads), strict=True))
    table = Expressions(
        facts.words,
        rows.keys,
        rows.lemmas,
        counted.counts.copy(),
        counted.documents.copy(),
        is_fragment.astype(np.uint8),
        named.astype(np.uint8),
        steps,
        fixedness,
        contexts,
        [*chain.from_iterable(own for own, _ in both)],
        [*chain.from_iterable(forms for _, forms in both)],
        examples,
        pieces,
        scales,
        verdicts.weights_for(observed.spelling.language) if base is None else base.weights,
    )
    return replace(table, is_fragment=(is_fragment | run_ons(table, counted)).astype(np.uint8))


def _named_in_full(rows: Headwords) -> np.ndarray:
    """All but the plain pairs. Of several wordings of one, only the barest goes by its lemmas."""
    sizes = (rows.lemmas >= 0).sum(axis=1)
    is_grown = sizes != (rows.keys[:, kinds.HEAD :] >= 0).sum(axis=1)
    firsts = KeyIndex(rows.lemmas).find(rows.lemmas)
    is_shared = np.bincount(firsts, minlength=len(rows))[firsts] > 1
    is_bare = np.fromiter(map(str.count, rows.texts, repeat(" ")), int) < sizes
    return is_grown | (rows.keys[:, kinds.KEY_KIND] == OTHER) | (is_shared & ~is_bare)
