"""Ranked lists and nearest neighbours, from any scorer."""

import difflib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastajl.io.files import normal
from fastajl.lang.kinds import VERB_OBJECT
from fastajl.models.scorer import Score, Scorer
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
