"""Puts a model's table of expressions together: proposed, counted, measured and weighed."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

import numpy as np

from fastajl.kernels.jit import no_garbage_collection
from fastajl.lang import kinds
from fastajl.lang.language import SELF
from fastajl.models import evidence, verdicts
from fastajl.models.expression_table import LONGEST, OTHER, SHARE, STEP, Expressions, in_half_bytes
from fastajl.models.tuple_model import Model
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.matcher import Matcher
from fastajl.support.parallel import Threads, side_by_side
from fastajl.support.progress import begin_phase
from fastajl.training.expressions import counting, headwords, joined_rows, runs
from fastajl.training.expressions.counting import Counted
from fastajl.training.expressions.headwords import Headwords
from fastajl.training.expressions.measuring import Measuring
from fastajl.training.expressions.observing import Observed
from fastajl.training.expressions.word_vectors import ContentText

log = logging.getLogger(__name__)

_WORDLIKE = *kinds.COMPOUNDS, "verb-particle"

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
    begin_phase("headwords and patterns")
    with meanwhile, no_garbage_collection():
        parts = [] if base is None else [joined_rows.rows_to_count(base, observed)]
        parts += [
            headwords.of_pairs(observed, threshold),
            headwords.of_list(observed, listed),
            headwords.of_runs(observed, symbols, repeated),
        ]
        rows, patterns = counting.with_patterns(observed, headwords.merged(observed, parts))
        log.info(f"counting the uses of {len(rows):,} phrases")
        matcher = Matcher(patterns, language, observed.text.lexicon, observed.vocabulary)
        del patterns
        matcher.learn_words(threads)
    begin_phase("counting uses")
    counted = counting.count_uses(observed, rows, matcher, threads)
    proposed = _proposed(observed, rows)
    is_mistaken = (counted.counts > MISTAKEN * (proposed + threshold)) & (proposed > 1)
    kept = np.flatnonzero((counted.counts >= rows.counts.clip(1, FEWEST)) & ~is_mistaken)
    kept = kept[np.argsort(-counted.counts[kept], kind="stable")]
    return rows[kept], counted.selected(kept, threads)


def _proposed(observed: Observed, rows: Headwords) -> np.ndarray:
    """How often whoever proposed each row saw it, in any wording."""
    return np.where(rows.pairs < 0, rows.counts, np.append(observed.pairs.totals, 0)[rows.pairs])


def fragments(observed: Observed, rows: Headwords, counted: Counted) -> np.ndarray:
    """Which mostly occur inside one longer expression, as "into account" does.

    Of two with the same uses, that is the one which fewer occurrences proposed.
    """
    inner, outer, times = counted.nested.T
    self, proposed = observed.spelling.language.cited_slots.get(SELF), _proposed(observed, rows)
    sizes = (rows.lemmas >= 0).sum(axis=1) + [self in text.split() for text in rows.texts]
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
    cells = (inner[is_part] * (LONGEST + 2) + sizes[outer[is_part]]).astype(np.int64)
    shared = np.bincount(cells, times[is_part], len(rows) * (LONGEST + 2)).reshape(
        len(rows), LONGEST + 2
    )
    is_shared = (shared.max(axis=1) >= COMPOUND_FRAGMENT * counted.counts) & ~is_compound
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
    is_fragment = fragments(observed, rows, counted)

    def weighed() -> tuple[np.ndarray, np.ndarray]:
        values, typical = evidence.measure(facts, pieces), (facts["named"] < 0.5) & ~is_fragment
        scales = (
            evidence.scales_of(values, facts.kinds, typical, pieces)
            if base is None
            else base.scales
        )
        steps = evidence.standardised(values, facts, scales, pieces) / STEP
        return scales, np.rint(steps).astype(np.int8)

    (scales, steps), forms, examples, named, *directions = side_by_side(
        threads,
        weighed,
        partial(counted.forms, observed, rows.texts),
        counted.examples,
        partial(_named_in_full, rows),
        *(partial(in_half_bytes, some) for some in np.array_split(contexts, 32)),
    )
    shares = counted.signs[:, : evidence.FOLLOWED + 1] / counted.counts[:, None]
    table = Expressions(
        facts.words,
        rows.keys,
        rows.lemmas,
        counted.counts.copy(),
        counted.documents.copy(),
        is_fragment.astype(np.uint8),
        named.astype(np.uint8),
        steps,
        np.rint(shares * SHARE).astype(np.uint8),
        np.vstack(directions),
        [text if text != form else "" for text, form in zip(rows.texts, forms, strict=True)],
        forms,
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
    is_bare = np.array([text.count(" ") for text in rows.texts], int) < sizes
    return is_grown | (rows.keys[:, kinds.KEY_KIND] == OTHER) | (is_shared & ~is_bare)
