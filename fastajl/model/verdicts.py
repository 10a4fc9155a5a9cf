"""From a phrase's evidence to its score, its confidence and its class."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastajl.model.parameters import sigmoid
from fastajl.phrases import kinds

CLASSES = ("idiom", "light verb", "phrasal verb", "collocation", "free")
IDIOM, LIGHT_VERB, PHRASAL_VERB, COLLOCATION, FREE = range(5)
SURE, LIKELY = 0.5, 0.12  # the confidence of an idiom, and of any other expression
LIGHT, EVENTIVE = -0.6, 0.3  # `Words.lightness` of a light verb, and `Words.eventive` of its noun

Weights = dict[str, dict[str, dict[str, float]]]  # "score" or "confidence", kind, piece or "bias"


def fitted_weights() -> Weights:
    """From tools/fit_weights.py. A model keeps the weights that it was made with."""
    return json.loads((Path(__file__).parent.parent / "data" / "weights.json").read_text())


def matrix_of(weights: dict[str, dict[str, float]], pieces: list[str]) -> np.ndarray:
    """[kind, piece], with the bias in a last column."""
    columns = [*pieces, "bias"]
    rows = [[weights.get(kind, weights["any"]).get(x, 0) for x in columns] for kind in kinds.NAMES]
    return np.array(rows, np.float32)


def logits(matrix: np.ndarray, evidence: np.ndarray, kind_numbers: np.ndarray) -> np.ndarray:
    return (evidence @ matrix[:, :-1].T + matrix[:, -1])[np.arange(len(evidence)), kind_numbers]


class Verdicts(NamedTuple):
    scores: np.ndarray
    confidences: np.ndarray
    classes: np.ndarray


def judge(
    weights: Weights,
    pieces: list[str],
    evidence: np.ndarray,
    kind_numbers: np.ndarray,
    may_be_light: np.ndarray,
) -> Verdicts:
    """`may_be_light` marks a light verb with a noun that names an action."""
    scores, confidences = (
        sigmoid(logits(matrix_of(weights[name], pieces), evidence, kind_numbers))
        for name in ("score", "confidence")
    )
    of = dict(zip(pieces, evidence.T, strict=True))
    ordinary, frozen = of["name"] < 1, (of["modifiers"] < -1) & (of["odd_wording"] > 1)
    phrasal = kind_numbers == kinds.NAMES.index("verb-particle")
    attracted = (of["attraction"] > 1) & (of["thin_evidence"] < 1.2) & (of["thin_evidence"] > 0)
    classes = np.select(
        [
            phrasal & (confidences >= LIKELY / 4),
            may_be_light & ordinary & ~(frozen & (confidences >= SURE)),
            (confidences >= SURE) & (scores < 0.5),
            (confidences >= LIKELY) | (attracted & ordinary & (of["stand_ins"] < 0)),
        ],
        [PHRASAL_VERB, LIGHT_VERB, IDIOM, COLLOCATION],
        FREE,
    )
    return Verdicts(scores, confidences, classes)
