"""Puts a model's table of expressions together."""

from collections.abc import Callable

import numpy as np

from fastajl.model import evidence
from fastajl.model.evidence import Facts, mean_of
from fastajl.model.expression_table import SHARE, STEP, Expressions, content_words
from fastajl.model.verdicts import fitted_weights
from fastajl.model.words import Words, quantised
from fastajl.phrases import kinds
from fastajl.phrases import wording as w
from fastajl.training.expressions import growing, traits
from fastajl.training.expressions.measuring import Measuring, word_contexts
from fastajl.training.expressions.observing import Observed
from fastajl.training.expressions.spelling import Spelling
from fastajl.training.expressions.word_vectors import ContentText
from fastajl.training.threads import Threads

NEARLY_ALWAYS = 0.6  # the share from which a following preposition belongs to an expression
USUAL_COHESION, ALIKE = 0.15, 3  # an expression's contexts start from three of this cohesion
Gate = Callable[[list[str], np.ndarray], dict[str, np.ndarray]]  # from lemmas and keys


def _cohesion(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean cosine between two contexts. Unlike their mean's length, it ignores the count."""
    pairs = counts * (counts - 1.0)
    return np.where(
        pairs > 0, (np.einsum("ij,ij->i", sums, sums) - counts) / np.maximum(pairs, 1), np.nan
    )


def _context_facts(
    measuring: Measuring, vectors: np.ndarray, text: ContentText
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """The facts, each expression's mean context, and each word's usual fit."""
    sums, counts = measuring.contexts(vectors, text)
    word_sums, word_counts = word_contexts(vectors, text, measuring.threads)
    cohesion, means = (
        _cohesion(sums, counts),
        sums / np.maximum(counts, 1).astype(np.float32)[:, None],
    )
    lengths = np.sqrt(np.maximum(np.nan_to_num(_cohesion(word_sums, word_counts), nan=1), 0.01))
    word_means = word_sums / np.maximum(word_counts, 1).astype(np.float32)[:, None]
    usual_fit = np.where(word_counts > 0, 10 * np.einsum("ij,ij->i", word_means, vectors), np.nan)
    word_means /= lengths[:, None]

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
    measuring: Measuring, vectors: np.ndarray, lemmas: np.ndarray
) -> dict[str, np.ndarray]:
    counts, spelled = measuring.counts, measuring.observed.vocabulary.lemmas
    found, chances = zip(
        *(measuring.stand_ins(vectors, slot).T for slot in (kinds.HEAD, kinds.DEPENDENT)),
        strict=True,
    )
    ratios = np.log((np.array(found) + 1) / (counts * np.minimum(chances, 30) + 1))
    odd = np.array([not _is_word(lemma) for lemma in spelled] + [False])[lemmas].any(axis=1)
    capitalised = measuring.total(measuring.observed.wording[:, w.CAPITALISED]) / counts
    return {
        "count": counts,
        "documents": measuring.documents,
        "named": np.maximum(capitalised, odd),
        "stand_ins": mean_of(*ratios),
        "attraction": np.log(counts / measuring.rest_counts()),
    }


def _is_word(lemma: str) -> bool:
    return not any(c.isdigit() or (c.isascii() and not c.isalpha()) for c in (lemma[0], lemma[-1]))


def assemble(
    observed: Observed,
    text: ContentText,
    vectors: np.ndarray,
    gate: Gate,
    summary: dict,
    threads: Threads,
    pause: Callable[[], None],
) -> Expressions:
    """`gate` gives the tuple model's facts. `pause` is called between the steps."""
    vocabulary, threshold = observed.vocabulary, summary["preprocessing"]["phrase_threshold"]
    measuring = Measuring(observed, growing.grow(observed, threshold), threads)
    keys, conditions = measuring.keys, np.ascontiguousarray(measuring.grown.conditions[:, 1:])
    lemmas, (heads, dependents) = w.lemmas_of(keys, conditions), content_words(keys)
    pause()
    measured, contexts, usual_fit = _context_facts(measuring, vectors, text)
    worded, shares = _wording_facts(measuring)
    measured |= worded | _count_facts(measuring, vectors, lemmas) | gate(vocabulary.lemmas, keys)
    pause()
    typical = (measured["named"] < 0.5) & (measuring.counts > threshold)
    oddness = np.log(0.05 + measured["divergence"])
    weights = typical * np.isfinite(oddness) * np.log1p(measuring.documents)
    oddness = np.nan_to_num(oddness)
    for kind in np.unique(keys[weights > 0, 0]):
        own = keys[:, 0] == kind
        oddness[own] -= np.average(oddness[own], weights=weights[own])
    habit, measured["habit"] = traits.habits(
        heads, dependents, oddness, weights, len(vocabulary.lemmas)
    )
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
    )
    facts = Facts(words, keys[:, 0], heads, dependents, measured)
    values = evidence.measure(facts)
    scales = evidence.scales_of(values, facts.kinds, typical, len(kinds.TABLE))
    following, times = measuring.commonest(w.NEXT)
    following = np.where(times >= NEARLY_ALWAYS * measuring.counts, following, -1)
    spelling = Spelling(measuring, following, summary["language"])
    examples = threads.submit(spelling.examples)
    forms, cited = spelling.wordings(measured["named"] > 0.5)
    return Expressions(
        words,
        keys,
        conditions,
        following.astype(np.int32),
        measuring.counts.astype(np.int32),
        measuring.documents.astype(np.int32),
        growing.fragments(lemmas, keys[:, 0], measuring.counts).astype(np.uint8),
        np.rint(evidence.standardised(values, facts, scales) / STEP).astype(np.int8),
        np.rint(shares * SHARE).astype(np.uint8),
        quantised(contexts),
        forms,
        [one if one != form else "" for one, form in zip(cited, forms, strict=True)],
        examples.result(),
        list(evidence.PIECES),
        scales,
        fitted_weights(),
    )
