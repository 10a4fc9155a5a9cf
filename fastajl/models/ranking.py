"""Ranked lists from any scorer: `rank`, `neighbors`, and the filters and order of `idioms`."""

import difflib
import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from fastajl.io.files import normal
from fastajl.lang.kinds import VERB_OBJECT
from fastajl.lang.language import plain
from fastajl.models import verdicts
from fastajl.models.scorer import UNKNOWN, Score, Scorer, Wanted
from fastajl.models.stored import sigmoid
from fastajl.support.errors import FastajlError


def ranked(scores: Iterable[Score]) -> list[Score]:
    return sorted(scores, key=lambda score: (score.score, score.words))


def with_words(
    scorer: Scorer, scores: list[Score], words: Sequence[str], place: int
) -> list[Score]:
    """The phrases whose first (0) or last (-1) word is one of these, or has it as a form."""
    model, role = next(iter(scorer.tuple_models), None), ("verb", "object")[place]
    forms = model.speller.forms if model else scorer.language.dictionary_forms
    if any(score.kind != VERB_OBJECT for score in scores):
        role = ("first word", "last word")[place]
    present, wanted = {score.words[place] for score in scores}, set()
    for word in words:
        options = forms(normal(word), ("verb", "noun")[place])
        if found := [option for option in options if option in present]:
            wanted.add(found[0])
            continue
        if model and any(map(model.knows, options)):
            threshold = model.summary["preprocessing"]["phrase_threshold"]
            raise FastajlError(
                f"{scorer.name} knows {word!r}, but no phrase with it as the {role} was seen over "
                f"{threshold} times; lower preprocess's --phrase-threshold, or use --phrases"
            )
        raise FastajlError(f"no phrase has the {role} {word!r}; check its spelling")
    return [score for score in scores if score.words[place] in wanted]


def by_verb(scores: Iterable[Score], min_phrases: int | None = None) -> list[Score]:
    """Each first word's mean score over its phrases (the paper's Table 3).

    The paper asks for over 30 phrases. Where that would leave under 20 verbs, fewer will do.
    """
    groups: dict[str, list[Score]] = defaultdict(list)
    for score in scores:
        groups[score.words[0]].append(score)
    if min_phrases is None:
        min_phrases = min([31, *sorted(map(len, groups.values()))[-20:]])
    return ranked(
        Score(
            (verb,),
            "verb",
            sum(score.score for score in group) / len(group),
            "phrase",
            sum(score.count for score in group),
            details={"phrases": len(group)},
        )
        for verb, group in groups.items()
        if len(group) >= min_phrases
    )


def similar_spellings(phrase: str, known: list[str], is_misspelled: bool = True) -> list[str]:
    """Known phrases that look like this one. If its words are sound, they must be very like it."""
    start, end = phrase[:2], phrase[-2:]
    near = [other for other in known if other.startswith(start) or other.endswith(end)]
    inside = [other for other in near if f" {other} " in f" {phrase} "]
    alike = difflib.get_close_matches(phrase, near, 3, 0.7 if is_misspelled else 0.88)
    return list(dict.fromkeys(inside + alike))[:3]


def nearest(scorer: Scorer, phrase: str, top: int) -> list[dict[str, Any]]:
    embedder = scorer.embedder_for(phrase)
    words, (unknown,) = embedder.spell(phrase), embedder.embed([phrase]).unknown
    space = embedder.space(len(words))
    if unknown:
        guesses = similar_spellings(" ".join(words), [" ".join(other) for other in space.words])
        advice = f"try {', '.join(guesses)}" if guesses else "check its spelling"
        raise FastajlError(f"{scorer.name} does not know {', '.join(map(repr, unknown))}; {advice}")
    if not space.words:
        raise FastajlError(f"{scorer.name} holds no phrases of {len(words)} words to compare with")
    similarities = embedder.nearness(phrase, space)
    # "Carry out a task" would be the nearest to "carry out", and say nothing of its meaning.
    own, is_wider = set(words), embedder.holds_longer and len(words) > 1
    others = (
        at
        for at in np.argsort(-similarities).tolist()
        if space.words[at] != words and not (is_wider and own <= set(space.words[at]))
    )
    order = list(itertools.islice(others, top))
    return [
        {"phrase": " ".join(space.words[at]), "similarity": float(similarities[at])} for at in order
    ]


def nearest_rows(vectors: np.ndarray, among: int, top: int) -> np.ndarray:
    """For every row, its nearest others within the first `among`."""
    top = min(top, len(vectors[:among]) - 1)
    found = np.zeros((len(vectors), max(top, 0)), np.int32)
    for start in range(0, len(vectors), 256):
        similarities = vectors[start : start + 256] @ vectors[:among].T
        rows = np.arange(len(similarities))
        own = rows[rows + start < similarities.shape[1]]
        similarities[own, own + start] = -np.inf
        for place in range(top):
            best = found[start + rows, place] = similarities.argmax(axis=1)
            similarities[rows, best] = -np.inf
    return found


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
