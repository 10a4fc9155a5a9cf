"""Several models as one (sections 5.1 and 6.1)."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.lang.kinds import PAIR
from fastajl.models import ranking
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Embedded, Embedder, Score, Scorer, Space, Wanted, as_lemmas, unit
from fastajl.models.tuple_model import Model
from fastajl.phrases.typed import is_lemmas
from fastajl.support.errors import FastajlError

_STRENGTH = {"none": 0, "words": 1, "phrase": 2}


def _authority(score: Score) -> tuple[int, int, bool, int]:
    return _STRENGTH[score.basis], -len(score.unknown), score.kind != PAIR, score.count


def _has_a_say(own: Score, best: Score) -> bool:
    """Not if the member took the phrase for another, or only guesses at its kind."""
    same_kind = own.kind == best.kind or (PAIR in (own.kind, best.kind) and own.count > 0)
    return own.basis != "none" and same_kind and len(own.words) == len(best.words)


class JointSpace(Embedder):
    """The vectors of several models, side by side."""

    def __init__(self, parts: Sequence[Embedder]) -> None:
        self.parts, self.name = parts, " + ".join(part.name for part in parts)
        self.holds_longer = parts[0].holds_longer

    def spell(self, phrase: str) -> tuple[str, ...]:
        best = min(self.parts, key=lambda member: len(member.embed([phrase]).unknown[0]))
        return best.spell(phrase)

    def embed(self, phrases: Sequence[str]) -> Embedded:
        """Unit vectors side by side: their dot product is the mean of the cosines."""
        parts = [member.embed(phrases) for member in self.parts]
        unknown = [
            min(lists, key=len) for lists in zip(*(part.unknown for part in parts), strict=True)
        ]
        return Embedded(np.hstack([part.vectors for part in parts]) / len(parts) ** 0.5, unknown)

    def similarity(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        return np.mean([member.similarity(left, right) for member in self.parts], axis=0)

    def space(self, length: int) -> Space:
        """What all members hold."""
        spaces = [member.space(length) for member in self.parts]
        places = [dict(zip(words, range(len(words)), strict=True)) for words, _ in spaces]
        shared = [words for words in places[0] if all(words in place for place in places)]
        columns = [
            unit(space.vectors[[place[words] for words in shared]])
            for space, place in zip(spaces, places, strict=True)
        ]
        return Space(shared, np.hstack(columns) / len(spaces) ** 0.5)


class Ensemble(JointSpace, Scorer):
    """Averages the members' scores, or their ranks if they are of several families.

    A rank is the score's percentile among the phrases that all members have, so it does not depend
    on what else is asked. Similarity is the mean of the members'.
    """

    family = "ensemble"

    def __init__(self, members: Sequence[Scorer]) -> None:
        super().__init__(members)
        self._members = list(members)
        self.summary: dict[str, Any] = {
            "supervised": any(member.summary.get("supervised") for member in members),
            "language": next(filter(None, (one.summary.get("language") for one in members)), None),
        }
        self.families = list(dict.fromkeys(member.family for member in members))
        first, *others = (set(member.listed()) for member in members)
        for member, phrases in zip(members[1:], others, strict=True):
            if first and phrases and first.isdisjoint(phrases):
                raise FastajlError(
                    f"{members[0].name} and {member.name} have no phrase in common, so they "
                    "cannot be combined; use models of one language and kind of phrase"
                )

    @property
    def members(self) -> list[Scorer]:
        return self._members

    @property
    def tuple_models(self) -> list[Model]:
        return [model for member in self.members for model in member.tuple_models]

    @property
    def sentence_models(self) -> list[SentenceModel]:
        return [model for member in self.members for model in member.sentence_models]

    @property
    def contexts(self) -> Embedder | None:
        spaces = [model.contexts for model in self.sentence_models]
        return JointSpace(spaces) if spaces else None

    def knows(self, lemma: str) -> bool:
        return any(member.knows(lemma) for member in self.members)

    def lemmas_of(self, word: str) -> list[str]:
        return (self.sentence_models or self.members)[0].lemmas_of(word)

    def with_corpora(self, given: Mapping[str, Path] | None) -> "Ensemble":
        return Ensemble([member.with_corpora(given) for member in self.members])

    def listed(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(words for member in self.members for words in member.listed()))

    @cached_property
    def _reference(self) -> list[np.ndarray]:
        """For each member, the sorted scores of the phrases that all members have."""
        shared = set.intersection(*(set(member.listed()) for member in self.members))
        return [
            np.sort([one.score for one in member.candidates() if not shared or one.words in shared])
            for member in self.members
        ]

    def score(self, phrases: Sequence[str], explain: bool = False) -> list[Score]:
        answers = [_asked(member, phrases, explain) for member in self.members]
        bests = [max(opinions, key=_authority) for opinions in zip(*answers, strict=True)]
        values = np.array([[score.score for score in scores] for scores in answers])
        informed = np.array([[*map(_has_a_say, scores, bests)] for scores in answers], bool)
        weights = np.where(informed.any(axis=0), informed, True).astype(float)
        if len(self.families) > 1:
            for row, reference in zip(values, self._reference, strict=True):
                row[:] = np.searchsorted(reference, row) / max(1, len(reference))
        means = (values * weights).sum(axis=0) / weights.sum(axis=0)
        spreads = np.sqrt((weights * (values - means) ** 2).sum(axis=0) / weights.sum(axis=0))
        combined = []
        for at, opinions in enumerate(zip(*answers, strict=True)):
            best = bests[at]
            opinions = tuple(one for one in opinions if _has_a_say(one, best))
            details: dict[str, Any] = {}
            for opinion in (*opinions, best):
                details |= opinion.details
            if parts := [
                opinion.details["parts"] for opinion in opinions if "parts" in opinion.details
            ]:
                details["parts"] = {
                    name: sum(p.get(name, 0) for p in parts) / len(parts) for name in parts[0]
                }
            details |= {"spread": float(spreads[at]), "members": values[:, at].tolist()}
            combined.append(dataclasses.replace(best, score=float(means[at]), details=details))
        return combined

    def candidates(self, explain: bool = False, kind: str | None = None) -> list[Score]:
        # "Take note" and "take notes" stay two, as the member with most rows has them.
        names: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(dict)
        for member in self.members:
            rows = defaultdict(list)
            for one in member.candidates(kind=kind):
                rows[one.words, one.kind].append(one.name)
            for (words, own), found in rows.items():
                names[words][own] = max(names[words].get(own, []), found, key=len)
        asked = [
            as_lemmas(words, None if own == PAIR else own, name)
            for words, by_kind in names.items()
            for own in sorted(by_kind.keys() - {PAIR} or by_kind)
            for name in by_kind[own]
        ]
        return self.score(asked, explain)

    def surest(self, wanted: Wanted, top: int | None = None, explain: bool = False) -> list[Score]:
        """By each expression's mean confidence among the models that have it."""
        if not (models := self.sentence_models):
            return ranking.surest_pairs(self, wanted, top, explain)
        opinions: dict[tuple[str, str], list[Score]] = defaultdict(list)
        for model in models:
            for one in model.surest(dataclasses.replace(wanted, classes=())):
                opinions[one.phrase, one.kind].append(one)
        scores = []
        for own in opinions.values():
            best, values = max(own, key=lambda one: one.count), [one.score for one in own]
            best.details["confidence"] = sum(one.details["confidence"] for one in own) / len(own)
            scores.append(dataclasses.replace(best, score=sum(values) / len(own)))
        scores = ranking.filtered(scores, dataclasses.replace(wanted, words=()), self)[:top]
        if explain or len(models) < len(self.members):
            asked = [as_lemmas(one.words, one.kind, one.name) for one in scores]
            for one, joint in zip(scores, self.score(asked, explain), strict=True):
                one.score, one.details = joint.score, joint.details | one.details
        return scores


def _asked(member: Scorer, phrases: Sequence[str], explain: bool) -> list[Score]:
    """A model of pairs cannot read a longer phrase, and says nothing of it."""
    if member.sentence_models:
        return member.score(phrases, explain)
    fits = [not (is_lemmas(phrase) and phrase.count("\t") != 1) for phrase in phrases]
    scores = iter(
        member.score(list(itertools.compress(phrases, fits)), explain) if any(fits) else ()
    )
    return [next(scores) if fit else Score((), PAIR, 0.5, "none", 0) for fit in fits]
