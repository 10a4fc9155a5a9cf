"""The expressions of any scorer, surest first."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fastajl.lang import kinds
from fastajl.lang.en import dictionary_forms
from fastajl.lang.kinds import VERB_OBJECT
from fastajl.models import verdicts
from fastajl.models.ensemble import members_of
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Score, Scorer, as_lemmas
from fastajl.models.stored import sigmoid
from fastajl.models.words import LONGEST, SHORTEST
from fastajl.phrases.typed import Forms, lemma_options

log = logging.getLogger(__name__)

# Without sentences: the weights of a low score, of attraction, of the count and of short words.
BY_COUNTS, BIAS = (0.8, 0.9, 0.3, 0.8), -4.0
LIGHT_SHARE = 0.01  # of all phrases, that a light verb has


@dataclasses.dataclass(frozen=True)
class Wanted:
    """An empty filter lets everything through."""

    kinds: Sequence[str] = ()
    classes: Sequence[str] = ()
    words: Sequence[str] = ()  # each must be in the expression, in some form
    min_count: int = 0


def wanted_rows(model: SentenceModel, wanted: Wanted) -> np.ndarray:
    table = model.expressions
    keep = (table.is_fragment == 0) & (table.counts >= wanted.min_count)
    keep &= np.array([name in (wanted.kinds or kinds.NAMES) for name in kinds.NAMES])[table.kinds]
    classes = np.array([name in (wanted.classes or verdicts.CLASSES) for name in verdicts.CLASSES])
    keep &= classes[table.verdicts.classes]
    for word in wanted.words:
        lemmas = [
            at
            for at in model.vocabulary.numbered(lemma_options(word, model.resolver.forms))
            if at >= 0
        ]
        keep &= np.isin(table.lemmas, lemmas).any(axis=1) | np.isin(table.next_words, lemmas)
    rows = np.flatnonzero(keep)
    return rows[np.argsort(-table.verdicts.confidences[rows], kind="stable")]


def surest(scorer: Scorer, wanted: Wanted, top: int | None, explain: bool) -> list[Score]:
    """Each has `form`, `class` and `confidence` among its details."""
    if isinstance(scorer, SentenceModel):
        return scorer.scores_of(wanted_rows(scorer, wanted)[:top], explain)
    if models := [one for one in members_of(scorer) if isinstance(one, SentenceModel)]:
        scores = _averaged(scorer, models, dataclasses.replace(wanted, classes=()), top, explain)
    else:
        log.warning(
            f"{scorer.name} has only pairs of words and their counts. Trained on a parse, a model "
            "would add the other kinds of phrase, whole wordings, examples and contexts"
        )
        scores = _by_counts(scorer.candidates(explain))
    return filtered(scores, dataclasses.replace(wanted, words=()) if models else wanted)[:top]


def filtered(scores: list[Score], wanted: Wanted, forms: Forms = dictionary_forms) -> list[Score]:
    options = [set(lemma_options(word, forms)) for word in wanted.words]
    kept = [
        one
        for one in scores
        if one.kind in (wanted.kinds or [one.kind])
        and one.details["class"] in (wanted.classes or verdicts.CLASSES)
        and one.count >= wanted.min_count
        and all(
            own.intersection(" ".join([*one.words, one.details["form"]]).split()) for own in options
        )
    ]
    return sorted(kept, key=lambda one: (-one.details["confidence"], -one.count))


def _averaged(
    scorer: Scorer, models: list[SentenceModel], wanted: Wanted, top: int | None, explain: bool
) -> list[Score]:
    """Each expression's mean confidence among the models that have it, and the ensemble's score."""
    opinions: dict[tuple[str, str], list[Score]] = {}
    for model in models:
        for one in model.scores_of(wanted_rows(model, wanted)):
            opinions.setdefault((one.phrase, one.kind), []).append(one)
    scores = []
    for own in opinions.values():
        best, values = max(own, key=lambda one: one.count), [one.score for one in own]
        best.details |= {"confidence": sum(one.details["confidence"] for one in own) / len(own)}
        scores.append(dataclasses.replace(best, score=sum(values) / len(own)))
    if explain or len(models) < len(members_of(scorer)):
        asked = [as_lemmas(one.words, one.kind, one.name) for one in scores]
        for one, joint in zip(scores, scorer.score(asked, explain), strict=True):
            one.score, one.details = joint.score, joint.details | one.details
    return scores


def _by_counts(scores: list[Score]) -> list[Score]:
    """A low score alone would list the light verbs with every noun, so attraction counts too."""
    if not scores:
        return []
    lasts, firsts = Counter[str](), Counter(one.words[0] for one in scores)
    for one in scores:
        lasts[one.words[-1]] += one.count
    # Ten more uses of the noun keep a rare one from seeming bound to its only verb.
    table = np.array(
        [
            (
                -one.score,
                np.log((one.count + 1) / (lasts[one.words[-1]] + 100)),
                np.log1p(one.count),
                -np.log(np.clip([*map(len, one.words)], SHORTEST, LONGEST)).mean(),
            )
            for one in scores
        ]
    )
    values = ((table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-6)).clip(-3, 3)
    for one, confidence, (low, bound, *_) in zip(
        scores, sigmoid(values @ BY_COUNTS + BIAS).tolist(), values.tolist(), strict=True
    ):
        is_light = one.kind == VERB_OBJECT and firsts[one.words[0]] > max(
            LIGHT_SHARE * len(scores), 30
        )
        verdict = verdicts.COLLOCATION if confidence >= verdicts.LIKELY else verdicts.FREE
        if low > 0.5 and confidence >= verdicts.SURE:
            verdict = verdicts.IDIOM
        elif low > 0.5 and bound > 0 and is_light:
            verdict = verdicts.LIGHT_VERB
        one.details.setdefault("form", one.phrase)
        one.details |= {"class": verdicts.CLASSES[verdict], "confidence": confidence}
    return scores


def classes_of(scorer: Scorer) -> dict[tuple[str, ...], str]:
    """For a scorer that has no sentences, whose classes depend on all its phrases."""
    return {one.words: one.details["class"] for one in _by_counts(scorer.candidates())}
