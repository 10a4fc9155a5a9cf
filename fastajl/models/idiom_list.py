"""The list of `idioms`: its filters, and its order for a model that has only counted pairs."""

import logging
from collections import Counter
from collections.abc import Callable

import numpy as np

from fastajl.lang.kinds import VERB_OBJECT
from fastajl.lang.language import plain
from fastajl.models import verdicts
from fastajl.models.scorer import UNKNOWN, Score, Scorer, Wanted
from fastajl.models.stored import sigmoid

log = logging.getLogger(__name__)

# The weights of a low score, of attraction, of the count and of short words.
BY_COUNTS, BIAS = (0.8, 0.9, 0.3, 0.8), -4.0
SHORTEST, LONGEST = 4, 12  # letters, beyond which a word's length says no more
LIGHT_SHARE = 0.01  # of all phrases, that a light verb has


def filtered(scores: list[Score], wanted: Wanted, scorer: Scorer) -> list[Score]:
    """Those that are wanted, surest first."""
    tests = [_having(word, scorer) for word in wanted.words]
    kept = [
        one
        for one in scores
        if one.kind in (wanted.kinds or [one.kind])
        and one.details["class"] in (wanted.classes or [one.details["class"]])
        and one.count >= wanted.min_count
        and all(test(one) for test in tests)
    ]
    return sorted(kept, key=lambda one: (-one.details["confidence"], -one.count))


def _having(word: str, scorer: Scorer) -> Callable[[Score], bool]:
    meant = set(scorer.lemmas_of(word))

    def has(one: Score) -> bool:
        words = [*" ".join(one.words).split(), *one.words]
        if one.basis == "dictionary":  # whose words are as written
            words += [lemma for own in one.words for lemma in scorer.lemmas_of(own)]
        return not meant.isdisjoint(words) or plain(word) in plain(one.expression).split()

    return has


def surest_pairs(scorer: Scorer, wanted: Wanted, top: int | None, explain: bool) -> list[Score]:
    """`Scorer.surest`, with no sentences to go by."""
    log.warning(
        f"{scorer.name} has only pairs of words and their counts. Trained on a parse, a model "
        "would add the other kinds of phrase, whole wordings, examples and contexts"
    )
    return filtered(_by_counts(scorer.candidates(explain)), wanted, scorer)[:top]


def add_classes(scorer: Scorer, scores: list[Score]) -> None:
    """With no sentences, a phrase's class depends on all the other phrases."""
    lacking = [one for one in scores if "class" not in one.details]
    listed = _by_counts(scorer.candidates()) if any(x.basis == "phrase" for x in lacking) else []
    classes = {one.words: one.details["class"] for one in listed}
    for one in lacking:
        one.details["class"] = classes.get(one.words, UNKNOWN) if one.basis == "phrase" else UNKNOWN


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
