"""From a phrase's evidence to its score, its confidence and its class."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastajl.lang import kinds
from fastajl.lang.language import Language
from fastajl.models.stored import sigmoid

CLASSES = ("idiom", "light verb", "phrasal verb", "collocation", "free")
IDIOM, LIGHT_VERB, PHRASAL_VERB, COLLOCATION, FREE = range(5)
EXPLAINED = {
    "idiom": "The meaning does not follow from the words.",
    "light verb": "The noun carries the meaning, and the verb adds little.",
    "phrasal verb": "A verb and a particle, or its reflexive pronoun, act as one verb.",
    "collocation": "The words habitually go together, and mostly keep their meanings.",
    "free": "The words combine in the ordinary way.",
}
SURE, LIKELY = 0.6, 0.2  # the confidence of an idiom, and of any other expression
LIGHT = 0.2  # the chance, by the weights for light verbs, from which a phrase counts as one
PRONOMINAL = 0.8  # a fifth of a verb's uses, from which its reflexive makes another verb

# By "score", "confidence", "light" or "support"; then by kind or "any"; then by piece or "bias".
Weights = dict[str, dict[str, dict[str, float]]]
NEVER = {"any": {"bias": -20.0}}


def fitted_weights() -> Weights:
    """From tools/fit_weights.py. A model keeps the weights that it was made with."""
    return json.loads((Path(__file__).parent.parent / "data" / "weights.json").read_text())


def weights_for(language: Language) -> Weights:
    """The weights for light verbs were fitted on English, which has a dictionary for the rest.

    In other languages any verb with a noun or an adjective that is likely to be an expression, and
    is no idiom, counts as one: "zur Verfügung stellen", "geltend machen".
    """
    if language.code in ("en", None):
        return fitted_weights()
    names = kinds.VERB_OBJECT, "verb-preposition-noun", "verb-adjective"
    support = {name: {"bias": 1.0, "pronoun": -1.0} for name in names}
    return fitted_weights() | {"support": NEVER | support}


def matrix_of(weights: dict[str, dict[str, float]], pieces: list[str]) -> np.ndarray:
    """[kind, piece], with the bias in a last column."""
    columns = [*pieces, "bias"]
    rows = [[weights.get(kind, weights["any"]).get(x, 0) for x in columns] for kind in kinds.NAMES]
    return np.array(rows, np.float32)


def logits(matrix: np.ndarray, evidence: np.ndarray, kind_numbers: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", evidence, matrix[kind_numbers, :-1]) + matrix[kind_numbers, -1]


class Verdicts(NamedTuple):
    scores: np.ndarray
    confidences: np.ndarray
    classes: np.ndarray


def judge(weights: Weights, pieces: list[str], evidence: np.ndarray, keys: np.ndarray) -> Verdicts:
    """`evidence` has a row for each key, and a column for each of `pieces`."""
    kind_numbers = keys[:, kinds.KEY_KIND]
    scores, confidences, lightness, support = (
        sigmoid(logits(matrix_of(weights.get(name, NEVER), pieces), evidence, kind_numbers))
        for name in ("score", "confidence", "light", "support")
    )
    of = dict(zip(pieces, evidence.T, strict=True))
    ordinary, sure = of["name"] < 1, (confidences >= SURE) & (scores < 0.5)
    sure &= of.get("gesture", 0) < 1.5  # fixed, and yet meant literally: "shrug one's shoulders"
    # A light verb's noun names an action, and is worded freely. "Take place" has neither sign.
    frozen = (of["modifiers"] < 0) & (of["odd_wording"] > 0.5) | (of.get("action_noun", 0) < -0.5)
    frozen |= of.get("fixedness", 0) > 0.7
    light = (lightness >= LIGHT) & ordinary & (keys[:, kinds.PARTICLE] < 0) & ~(sure & frozen)
    supports = (support > 0.5) & ordinary & (of.get("pronominal", 0) == 0)
    light |= supports & (confidences >= LIKELY) & (confidences < SURE)
    light &= of.get("gesture", 0) < 0.5
    phrasal = (kind_numbers == kinds.NAMES.index("verb-particle")) & (confidences >= LIKELY)
    phrasal |= of.get("pronominal", 0) >= PRONOMINAL
    bound = (of["attraction"] > 1) & (of["stand_ins"] < -0.5) & (of["thin_evidence"] < 1)
    # Short, everyday words raise the confidence, and alone they make no collocation: "buy a car".
    likely = (confidences >= LIKELY) & (of["attraction"] - of["stand_ins"] > 0.5)
    classes = np.select(
        [phrasal, light, sure, likely | (confidences >= SURE) | (bound & ordinary)],
        [PHRASAL_VERB, LIGHT_VERB, IDIOM, COLLOCATION],
        FREE,
    )
    return Verdicts(scores, confidences, classes)
