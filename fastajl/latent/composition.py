"""The paper's models: cosines between a phrase's vector and one composed from its words."""

from typing import Any

import numpy as np

from fastajl.model.scorer import unit

UNFITTED = ("multiplicative", "additive", "dynamic", "first", "second")
FITTED = ("weighted", "linear")
LINEAR_TERMS = ("additive", "multiplicative", "first", "second")


def cosine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", unit(first), unit(second), dtype=float)


def similarity(
    name: str, phrase: np.ndarray, x: np.ndarray, y: np.ndarray, weights: dict[str, Any]
) -> np.ndarray:
    if name == "linear":
        terms = [similarity(term, phrase, x, y, weights) for term in LINEAR_TERMS]
        return weights["linear"][0] + np.dot(weights["linear"][1:], terms)
    if name == "multiplicative":
        return cosine(phrase, x * y)
    if name == "dynamic":
        # The paper's α assumes positive cosines. A word that points away gets no weight.
        first, second = (np.maximum(cosine(phrase, word), 1e-9)[:, None] for word in (x, y))
        share = first / (first + second)
    else:
        share = {"additive": 0.5, "first": 1.0, "second": 0.0, **weights}[name]
    return cosine(phrase, share * x + (1 - share) * y)
