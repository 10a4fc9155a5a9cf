"""The logistic objective (Eq. 9) over scores that multiply two or three nodes (Eqs. 13, 14)."""

import math

from numpy import float32

from fastajl.kernels.jit import stage
from fastajl.kernels.simd.logistic import sigmoid
from fastajl.kernels.simd.vectors import add_to, load, total
from fastajl.kernels.tuples.batch import GRADIENT, PAIRS, TRIPLES, VALUE, Batch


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
