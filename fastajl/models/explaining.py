"""A phrase's evidence, and how fixed it is, in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.models import evidence, verdicts
from fastajl.models.expression_table import OTHER, SHARE, Expressions

USUAL = 0.3  # standard deviations, within which a piece says nothing


def pieces(
    table: Expressions, values: np.ndarray, kind_numbers: np.ndarray
) -> Iterator[dict[str, Any]]:
    """`parts` sum to the score's logit. `evidence` has the telling pieces, strongest first."""
    weights, sureness = (
        verdicts.matrix_of(table.weights[name], table.pieces) for name in ("score", "confidence")
    )
    for own, kind in zip(values, kind_numbers.tolist(), strict=True):
        parts, sure = (
            (own * weights[kind, :-1]).round(4).tolist(),
            (own * sureness[kind, :-1]).round(4).tolist(),
        )
        said = [
            {
                "piece": name,
                "says": piece.high if value > 0 else piece.low,
                "value": round(value, 2),
                "score": part,
                "confidence": more,
            }
            for name, value, part, more in zip(table.pieces, own.tolist(), parts, sure, strict=True)
            if (piece := evidence.PIECES.get(name))
            and abs(value) >= (USUAL if piece.is_relative else 1)
            and (part or more)
        ]
        yield {
            "parts": {name: part for name, part in zip(table.pieces, parts, strict=True) if part}
            | {"kind": round(float(weights[kind, -1]), 4)},
            "evidence": sorted(said, key=lambda one: -abs(one["score"]) - abs(one["confidence"])),
        }


def fixedness(table: Expressions, row: int) -> dict[str, Any]:
    """The shares of an expression's occurrences that have each wording."""
    shares, kind = (table.fixedness[row] / SHARE).tolist(), table.kinds[row]
    found: dict[str, Any] = {}
    if kind != OTHER and kinds.TABLE[kind].has_noun:
        vocabulary = table.words.vocabulary
        articles = [vocabulary.lemmas[at] for at in evidence.commonest_articles(vocabulary)] + [
            "",
            "",
        ]
        names = ("none", "possessive", *articles[:2], "other")
        by_article = {
            name: round(sum(shares[2 * at : 2 * at + 2]), 2) for at, name in enumerate(names)
        }
        found["article"] = {
            name: share
            for name, share in sorted(by_article.items(), key=lambda one: -one[1])
            if share
        }
        found["plural"] = round(min(sum(shares[1 : evidence.FRAMES : 2]), 1), 2)
        found["modified"] = shares[evidence.MODIFIED]
    if kind != OTHER and kinds.TABLE[kind].heads == g.VERB:
        found["passive"] = shares[evidence.PASSIVE]
    return found | {"gap": shares[evidence.GAPPED]}
