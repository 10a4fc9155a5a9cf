"""The logistic objective (Eq. 9) over scores that multiply two or three nodes (Eqs. 13, 14)."""

import math

import numpy as np
from numpy import float32

from fastajl.kernels.batch import GRADIENT, PAIRS, TRIPLES, VALUE, Batch
from fastajl.kernels.jit import inline, stage
from fastajl.kernels.vectors import add_to, load, power_of_two, total

# Beyond this σ is 0 or 1 in float32, and smaller gradients would soon be slow denormals.
SATURATED = 20.0


@inline
def sigmoid(x: float32) -> float32:
    """σ(x) to float32 precision, with no library call, so that a loop over it vectorises."""
    x = x if x > float32(-SATURATED) else float32(-SATURATED)
    x = x if x < float32(SATURATED) else float32(SATURATED)
    whole = np.floor(float32(0.5) - x * float32(1 / math.log(2)))
    rest = -x - whole * float32(math.log(2))
    series = float32(1 / 120) + rest * float32(1 / 720)
    series = float32(1 / 6) + rest * (float32(1 / 24) + rest * series)
    series = float32(1) + rest * (float32(1) + rest * (float32(0.5) + rest * series))
    return float32(1) / (float32(1) + series * power_of_two(np.int32(whole)))


@stage
def score_terms(batch: Batch) -> None:
    nodes, terms, middle = batch.nodes, batch.terms, len(batch.terms) // 2
    for k in range(batch.used[PAIRS]):
        a, b = load(nodes, terms[k, 0], VALUE), load(nodes, terms[k, 1], VALUE)
        batch.scores[k] = total(a * b)
    for k in range(middle, middle + batch.used[TRIPLES]):
        a, b = load(nodes, terms[k, 0], VALUE), load(nodes, terms[k, 1], VALUE)
        batch.scores[k] = total(a * b * load(nodes, terms[k, 2], VALUE))


@stage
def _errors(batch: Batch, start: int, stop: int) -> float:
    scores, signs, errors = batch.scores, batch.signs, batch.errors
    diverged = float32(0)
    for k in range(start, stop):
        errors[k] = -signs[k] * sigmoid(-signs[k] * scores[k])
        diverged += scores[k] * float32(0)  # not a number once any score is not finite
    # One logarithm serves 16 terms: their product cannot underflow a float64.
    loss = float(diverged)
    for first in range(start, stop, 16):
        likelihood = 1.0
        for k in range(first, min(first + 16, stop)):
            likelihood *= 1.0 + 1e-9 - abs(errors[k])
        loss -= math.log(likelihood)
    return loss


@stage
def terms_backward(batch: Batch) -> float:
    """Give each node its gradient from the terms, and return the batch's loss."""
    nodes, terms, middle = batch.nodes, batch.terms, len(batch.terms) // 2
    pairs, triples, loss = batch.used[PAIRS], batch.used[TRIPLES], 0.0
    for start, count in ((0, pairs), (middle, triples)):
        loss += _errors(batch, start, start + count)
    for k in range(pairs):
        a, b, error = terms[k, 0], terms[k, 1], batch.errors[k]
        add_to(nodes, a, GRADIENT, error * load(nodes, b, VALUE))
        add_to(nodes, b, GRADIENT, error * load(nodes, a, VALUE))
    for k in range(middle, middle + triples):
        a, b, c, error = terms[k, 0], terms[k, 1], terms[k, 2], batch.errors[k]
        x, y, z = load(nodes, a, VALUE), load(nodes, b, VALUE), error * load(nodes, c, VALUE)
        add_to(nodes, a, GRADIENT, y * z)
        add_to(nodes, b, GRADIENT, x * z)
        add_to(nodes, c, GRADIENT, error * (x * y))
    return loss
