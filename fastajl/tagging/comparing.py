"""Which phrases are typical of one corpus against another."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastajl.model import verdicts
from fastajl.model.model import Model
from fastajl.model.sentence_model import SentenceModel
from fastajl.phrases import kinds
from fastajl.tagging.inventory import Inventory

ABSENT = 0.5  # stands in for a count of zero in a ratio (Hardie 2014)


class Counted(NamedTuple):
    times: int
    score: float | None = None
    verdict: str | None = None
    expression: str | None = None


@dataclass
class Side:
    phrases: dict[tuple[str, str], Counted]  # by phrase and kind
    tokens: int | None  # None for tuples alone
    floor: int = 0  # a phrase that it lacks may have been seen this often


def side_of_model(model: Model) -> Side:
    floor = model.summary["preprocessing"]["phrase_threshold"]
    if not isinstance(model, SentenceModel):
        scores = model.candidates()
        return Side(
            {(one.phrase, one.kind): Counted(one.count, one.score) for one in scores}, None, floor
        )
    scores = model.scores_of(np.flatnonzero(model.expressions.is_ordinary))
    phrases = {
        (one.phrase, one.kind): Counted(
            one.count, one.score, one.details["class"], one.details["expression"]
        )
        for one in scores[::-1]
    }
    return Side(phrases, model.summary["tokens"], floor)


def side_of_text(inventory: Inventory, model: SentenceModel) -> Side:
    """By the expressions of a model, with the mean score of each one's uses."""
    table = model.expressions
    phrases = {
        key: Counted(
            one.uses,
            one.scores / one.uses,
            verdicts.CLASSES[one.verdict],
            table.expression(one.row) if one.row >= 0 else None,
        )
        for key, one in inventory.entries.items()
    }
    return Side(phrases, inventory.tokens)


def side_of_counts(counts: Counter[tuple[str, str]], tokens: int | None) -> Side:
    return Side({key: Counted(count) for key, count in counts.items()}, tokens)


def _log_likelihood(counts: list[float], sizes: list[int]) -> float:
    """G², as Rayson and Garside (2000) compute it."""
    expected = (size * sum(counts) / sum(sizes) for size in sizes)
    return max(
        2 * sum(n * math.log(n / e) for n, e in zip(counts, expected, strict=True) if n), 0.0
    )


def compared(sides: list[Side], min_count: int) -> list[dict[str, Any]]:
    """From the greatest log-likelihood. A positive log ratio means typical of the first."""
    keys, sizes = (
        {key for side in sides for key in side.phrases},
        [side.tokens or 0 for side in sides],
    )
    if not all(sizes):  # tuples show only verbs and objects, so those are the measure of both
        keys = {key for key in keys if key[1] == kinds.VERB_OBJECT}
        sizes = [
            max(sum(side.phrases[key].times for key in keys & side.phrases.keys()), 1)
            for side in sides
        ]
    rows = []
    for key in keys:
        own = [side.phrases.get(key, Counted(0)) for side in sides]
        if max(one.times for one in own) < min_count:
            continue
        # A model lacks what was under its threshold: take the count there that differs least.
        rate = max(one.times / size for one, size in zip(own, sizes, strict=True))
        counts = [
            one.times or min(side.floor, rate * size)
            for one, side, size in zip(own, sides, sizes, strict=True)
        ]
        first, second = (
            (count or ABSENT) / size for count, size in zip(counts, sizes, strict=True)
        )
        both = all(one.score is not None and one.times >= min_count for one in own)
        rows.append(
            {
                "phrase": key[0],
                "kind": key[1],
                "expression": own[0].expression or own[1].expression or key[0],
                "class": next(
                    (one.verdict for one in own if one.verdict not in (None, "free")),
                    own[0].verdict or own[1].verdict,
                ),
                "counts": [one.times for one in own],
                "log_ratio": math.log2(first / second),
                "log_likelihood": _log_likelihood(counts, sizes),
                "scores": [one.score for one in own],
                "score_difference": (own[0].score or 0) - (own[1].score or 0) if both else None,
            }
        )
    return sorted(rows, key=lambda row: (-row["log_likelihood"], row["phrase"], row["kind"]))
