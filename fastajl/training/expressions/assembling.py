"""Puts a model's table of expressions together."""

import logging
from collections.abc import Callable

import numpy as np

from fastajl.lang import kinds
from fastajl.models import evidence
from fastajl.models.evidence import Facts, mean_of
from fastajl.models.expression_table import SHARE, STEP, Expressions, content_words
from fastajl.models.tuple_model import Model
from fastajl.models.verdicts import fitted_weights
from fastajl.models.words import Words, quantised
from fastajl.phrases import wording as w
from fastajl.training.continuing import joined_rows
from fastajl.training.continuing.joined_words import with_words_of
from fastajl.training.expressions import growing, traits
from fastajl.training.expressions.measuring import Measuring, word_contexts
from fastajl.training.expressions.observing import Observed
from fastajl.training.expressions.recurring import Recurrence, Recurring
from fastajl.training.expressions.spelling import Spelling
from fastajl.training.expressions.word_vectors import ContentText
from fastajl.training.threads import Threads

log = logging.getLogger(__name__)

NEARLY_ALWAYS = 0.6  # the share from which a following preposition belongs to an expression
USUAL_COHESION, ALIKE = 0.15, 3  # an expression's contexts start from three of this cohesion
ELSEWHERE = 100  # contexts of a word, below which a small corpus cannot show its usual company


def _cohesion(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean cosine between two contexts. Unlike their mean's length, it ignores the count."""
    pairs = counts * (counts - 1.0)
    return np.where(
        pairs > 0, (np.einsum("ij,ij->i", sums, sums) - counts) / np.maximum(pairs, 1), np.nan
    )


def _context_facts(
    measuring: Measuring, vectors: np.ndarray, text: ContentText, least: int
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """The facts, each expression's mean context, and each word's usual fit.

    A word with fewer than `least` contexts has no usual company.
    """
    sums, counts = measuring.contexts(vectors, text)
    word_sums, word_counts = word_contexts(vectors, text, measuring.threads)
    cohesion, means = (
        _cohesion(sums, counts),
        sums / np.maximum(counts, 1).astype(np.float32)[:, None],
    )
    lengths = np.sqrt(np.maximum(np.nan_to_num(_cohesion(word_sums, word_counts), nan=1), 0.01))
    word_means = word_sums / np.maximum(word_counts, 1).astype(np.float32)[:, None]
    usual_fit = np.where(word_counts > 0, 10 * np.einsum("ij,ij->i", word_means, vectors), np.nan)
    word_means *= ((word_counts >= least) / lengths)[:, None]

    def with_words(table: np.ndarray) -> np.ndarray:
        cosines = []
        for words in content_words(measuring.keys):
            known = (words >= 0) & (words < len(table))
            found = np.einsum("ij,ij->i", means, table[words * known])
            cosines.append(np.where(known & (found != 0), found, np.nan))
        return mean_of(*cosines)

    seen = np.maximum(counts - 1, 0)
    steady = (np.nan_to_num(cohesion) * seen + USUAL_COHESION * ALIKE) / (seen + ALIKE)
    facts = {"contexts": counts, "cohesion": cohesion, "fit": with_words(vectors)}
    facts["company"] = with_words(word_means) / np.sqrt(np.maximum(steady, 0.01))
    return (
        facts,
        means - np.average(means, 0, counts + 1e-9).astype(np.float32) if len(means) else means,
        usual_fit,
    )


def _recurrence_facts(
    measuring: Measuring, text: ContentText
) -> tuple[dict[str, np.ndarray], Recurrence]:
    """The facts, and what is usual for each word."""
    recurring = Recurring(measuring, text)
    heads, dependents = recurring.of_phrases()
    rates = mean_of(heads.log_rate, dependents.log_rate)
    return {"recurrence": rates, "burstiness": heads.burstiness}, recurring.words.in_phrases


def _wording_facts(measuring: Measuring) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The facts, and the table of shares that says how fixed each expression is."""
    wording, counts = measuring.observed.wording, measuring.counts
    frames, usual = measuring.frames(), measuring.usual_frames()
    own_modifier = measuring.grown.conditions[:, 1] == w.WITH_MODIFIER
    modified = measuring.total(wording[:, w.MODIFIER] >= 0) * ~own_modifier
    others = wording[:, w.PASSIVE], wording[:, w.GAP] > 0, wording[:, w.NEXT] >= 0
    shares = np.column_stack([frames, modified, *map(measuring.total, others)]) / counts[:, None]
    smoothed = (frames + usual) / (counts + 1)[:, None]
    divergence = np.maximum((smoothed * np.log(smoothed / usual)).sum(axis=1) - 2 / counts, 0)
    has_noun = np.array([kind.has_noun for kind in kinds.TABLE])[measuring.keys[:, 0]]
    facts = {
        "divergence": np.where(has_noun, divergence, np.nan),
        "modified": np.where(has_noun, shares[:, evidence.MODIFIED], np.nan),
        "gapped": shares[:, evidence.GAPPED],
        "followed": shares[:, evidence.FOLLOWED],
    }
    return facts, shares


def _count_facts(
    measuring: Measuring, vectors: np.ndarray, lemmas: np.ndarray, base: Expressions | None
) -> dict[str, np.ndarray]:
    counts, spelled = measuring.counts, measuring.observed.vocabulary.lemmas
    found, chances = zip(
        *(measuring.stand_ins(vectors, slot).T for slot in (kinds.HEAD, kinds.DEPENDENT)),
        strict=True,
    )
    ratios = np.log((np.array(found) + 1) / (counts * np.minimum(chances, 30) + 1))
    odd = np.array([not _is_word(lemma) for lemma in spelled] + [False])[lemmas].any(axis=1)
    capitalised = measuring.total(measuring.observed.wording[:, w.CAPITALISED]) / counts
    together, rest = counts, measuring.rest_counts()
    if base is not None:  # in a small corpus alone, any word seems bound to its few phrases
        more = joined_rows.counts_in(base, measuring.keys, measuring.grown.conditions[:, 1:])
        together, rest = together + more[0], rest + more[1]
    return {
        "count": counts,
        "documents": measuring.documents,
        "named": np.maximum(capitalised, odd),
        "stand_ins": mean_of(*ratios),
        "attraction": np.log(together / rest),
    }


def _is_word(lemma: str) -> bool:
    return not any(c.isdigit() or (c.isascii() and not c.isalpha()) for c in (lemma[0], lemma[-1]))


def _words(
    measuring: Measuring,
    vectors: np.ndarray,
    usual_fit: np.ndarray,
    recurrence: Recurrence,
    measured: dict[str, np.ndarray],
    typical: np.ndarray,
) -> tuple[Words, np.ndarray]:
    """What is known of each word, and the habit of each expression's noun in its other phrases."""
    vocabulary, keys = measuring.observed.vocabulary, measuring.keys
    heads, dependents = content_words(keys)
    oddness = np.log(0.05 + measured["divergence"])
    weights = typical * np.isfinite(oddness) * np.log1p(measuring.documents)
    oddness = np.nan_to_num(oddness)
    for kind in np.unique(keys[weights > 0, 0]):
        own = keys[:, 0] == kind
        oddness[own] -= np.average(oddness[own], weights=weights[own])
    size = max(len(vocabulary.lemmas), len(vectors))  # an empty vocabulary still has one vector
    habit, elsewhere = traits.habits(heads, dependents, oddness, weights, size)
    verbal = typical & (keys[:, 0] == kinds.NAMES.index(kinds.VERB_OBJECT))
    eventive = traits.eventive(vocabulary, vectors)
    words = Words(
        vocabulary,
        quantised(vectors),
        usual_fit,
        traits.learnedness(vocabulary, vectors),
        habit[: len(vectors)],
        eventive,
        traits.lightness(heads[verbal], measured["gate"][verbal], len(vectors)),
        recurrence.log_rate,
        recurrence.burstiness,
    )
    return words, elsewhere


def assemble(
    observed: Observed,
    text: ContentText,
    vectors: np.ndarray,
    tuples: Model,
    threads: Threads,
    pause: Callable[[], None],
    base: Expressions | None = None,
) -> Expressions:
    """`pause` is called between the steps. A `base` gives the scales, and its rows are kept."""
    summary, vocabulary = tuples.summary, observed.vocabulary
    threshold = summary["preprocessing"]["phrase_threshold"]
    grown = growing.grow(observed, threshold)
    if base is not None:
        grown = joined_rows.grown_along(base, observed, grown, threshold)
    measuring = Measuring(observed, grown, threads)
    log.info(f"weighing the evidence for {measuring.size:,} phrases")
    keys, conditions = measuring.keys, np.ascontiguousarray(grown.conditions[:, 1:])
    lemmas, (heads, dependents) = w.lemmas_of(keys, conditions), content_words(keys)
    pause()
    least = 0 if base is None else ELSEWHERE
    measured, contexts, usual_fit = _context_facts(measuring, vectors, text, least)
    worded, shares = _wording_facts(measuring)
    recurring, recurrence = _recurrence_facts(measuring, text)
    measured |= worded | recurring | _count_facts(measuring, vectors, lemmas, base)
    del observed.counts  # the largest table, and the examples need its room
    measured |= tuples.gate_facts(vocabulary.lemmas, keys)
    pause()
    typical = (measured["named"] < 0.5) & (measuring.counts > threshold)
    words, habits = _words(measuring, vectors, usual_fit, recurrence, measured, typical)
    if base is None:
        measured["habit"] = habits
    else:
        words = with_words_of(base.words, words)
    facts = Facts(words, keys[:, 0], heads, dependents, measured)
    pieces = list(evidence.PIECES) if base is None else base.pieces
    values = evidence.measure(facts, pieces)
    if base is None:
        scales = evidence.scales_of(values, facts.kinds, typical, len(kinds.TABLE))
    else:
        scales = base.scales
    following, times = measuring.commonest(w.NEXT)
    following = np.where(times >= NEARLY_ALWAYS * measuring.counts, following, -1)
    spelling = Spelling(measuring, following, summary["language"])
    forms, cited = spelling.wordings(measured["named"] > 0.5)
    table = Expressions(
        words,
        keys,
        conditions,
        following.astype(np.int32),
        measuring.counts.astype(np.int32),
        measuring.documents.astype(np.int32),
        growing.fragments(lemmas, keys[:, 0], measuring.counts).astype(np.uint8),
        np.rint(evidence.standardised(values, facts, scales, pieces) / STEP).astype(np.int8),
        np.rint(shares * SHARE).astype(np.uint8),
        quantised(contexts),
        forms,
        [one if one != form else "" for one, form in zip(cited, forms, strict=True)],
        spelling.examples(),
        pieces,
        scales,
        fitted_weights(),
    )
    return table if base is None else joined_rows.with_rows_of(base, table, threshold)
