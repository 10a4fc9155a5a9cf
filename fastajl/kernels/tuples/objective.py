"""How plausible each tuple is (Eqs. 13 and 14), the loss (Eq. 9), and the gate (Eqs. 2 to 8)."""

import math

import numpy as np
from numpy import float32

from fastajl.kernels.jit import stage
from fastajl.kernels.simd.flat import columns, prefetch_row
from fastajl.kernels.simd.vectors import Table, add_to, load, sigmoid, store, total
from fastajl.kernels.tuples.batch import (
    GATE_WEIGHTS,
    GATES,
    GRADIENT,
    P2N,
    PN,
    PN2,
    S2,
    SVO_TUPLES,
    TUPLES,
    V2O,
    V2O2,
    VALUE,
    VO,
    VO2,
    Gates,
    Gating,
    S,
    Terms,
    claim,
)


@stage
def score(nodes: Table, terms: Terms, used: np.ndarray) -> None:
    factors, scores = terms.factors, terms.scores
    for k in range(used[SVO_TUPLES]):  # Eq. 13: v(S)·v(VO)
        s, vo = load(nodes, factors[k, S], VALUE), load(nodes, factors[k, VO], VALUE)
        scores[4 * k] = total(s * vo)
        scores[4 * k + 1] = total(load(nodes, factors[k, S2], VALUE) * vo)
        scores[4 * k + 2] = total(s * load(nodes, factors[k, V2O], VALUE))
        scores[4 * k + 3] = total(s * load(nodes, factors[k, VO2], VALUE))
    for k in range(used[SVO_TUPLES], used[TUPLES]):  # Eq. 14: v(PN)·(v(S) ⊙ v(VO))
        svo = load(nodes, factors[k, S], VALUE) * load(nodes, factors[k, VO], VALUE)
        other = load(nodes, factors[k, S2], VALUE) * load(nodes, factors[k, V2O2], VALUE)
        pn = load(nodes, factors[k, PN], VALUE)
        scores[4 * k] = total(svo * pn)
        scores[4 * k + 1] = total(other * pn)
        scores[4 * k + 2] = total(svo * load(nodes, factors[k, P2N], VALUE))
        scores[4 * k + 3] = total(svo * load(nodes, factors[k, PN2], VALUE))


@stage
def logistic_loss(terms: Terms, count: int) -> float:
    """Return the loss of so many terms, and leave its gradient in `terms.errors`."""
    scores, signs, errors = terms.scores, terms.signs, terms.errors
    diverged = float32(0)
    for k in range(count):
        errors[k] = -signs[k] * sigmoid(-signs[k] * scores[k])
        diverged += scores[k] * float32(0)  # not a number once any score is not finite
    # One logarithm serves 32 terms: their product cannot underflow a float64.
    loss = float(diverged)
    for first in range(0, count, 32):
        likelihood = 1.0
        for k in range(first, min(first + 32, count)):
            likelihood *= 1.0 + 1e-9 - abs(errors[k])
        loss -= math.log(likelihood)
    return loss


@stage
def score_backward(nodes: Table, terms: Terms, used: np.ndarray) -> None:
    """Give each factor of a score its gradient."""
    factors, errors = terms.factors, terms.errors
    for k in range(used[SVO_TUPLES]):
        e0, e1, e2, e3 = errors[4 * k], errors[4 * k + 1], errors[4 * k + 2], errors[4 * k + 3]
        s, vo = load(nodes, factors[k, S], VALUE), load(nodes, factors[k, VO], VALUE)
        add_to(nodes, factors[k, VO], GRADIENT, e0 * s + e1 * load(nodes, factors[k, S2], VALUE))
        add_to(nodes, factors[k, S2], GRADIENT, e1 * vo)
        add_to(nodes, factors[k, V2O], GRADIENT, e2 * s)
        add_to(nodes, factors[k, VO2], GRADIENT, e3 * s)
        v2o, vo2 = load(nodes, factors[k, V2O], VALUE), load(nodes, factors[k, VO2], VALUE)
        add_to(nodes, factors[k, S], GRADIENT, e0 * vo + e2 * v2o + e3 * vo2)
    for k in range(used[SVO_TUPLES], used[TUPLES]):
        e0, e1, e2, e3 = errors[4 * k], errors[4 * k + 1], errors[4 * k + 2], errors[4 * k + 3]
        s, vo = load(nodes, factors[k, S], VALUE), load(nodes, factors[k, VO], VALUE)
        pn = load(nodes, factors[k, PN], VALUE)
        p2n, pn2 = load(nodes, factors[k, P2N], VALUE), load(nodes, factors[k, PN2], VALUE)
        svo, to_svo = s * vo, e0 * pn + e2 * p2n + e3 * pn2
        add_to(nodes, factors[k, S], GRADIENT, to_svo * vo)
        add_to(nodes, factors[k, VO], GRADIENT, to_svo * s)
        add_to(nodes, factors[k, P2N], GRADIENT, e2 * svo)
        add_to(nodes, factors[k, PN2], GRADIENT, e3 * svo)
        s2, v2o2 = load(nodes, factors[k, S2], VALUE), load(nodes, factors[k, V2O2], VALUE)
        add_to(nodes, factors[k, PN], GRADIENT, e0 * svo + e1 * (s2 * v2o2))
        add_to(nodes, factors[k, S2], GRADIENT, e1 * pn * v2o2)
        add_to(nodes, factors[k, V2O2], GRADIENT, e1 * pn * s2)


# The gate: v = α·c + (1 − α)·n with α = σ(W·φ) (Eqs. 2 to 8).
#
# It works in place. The composed node takes the gated value, and the gate's own node keeps c.

# Added to squared norms. Below it a vector is still mostly its random start, and its cosine
# would be noise with a steep gradient.
NORM_FLOOR = 0.01


@stage
def gate_forward(
    gate: np.ndarray, gating: Gating, nodes: Table, gates: Gates, used: np.ndarray
) -> None:
    members, values, dense = gates.members, gates.values, columns(gating.features)
    for k in range(used[GATES]):
        phrase = members[k, 1]
        logit = float32(0)
        for j in range(3):
            logit += gate[gating.indicators[phrase, j], 0]
            prefetch_row(gates.weights.slot_of, gating.indicators[phrase, j])
        for j in range(dense):
            logit += gate[j, 0] * gating.features[phrase, j]
        values[k, 0] = logit
    if gating.agreement:
        for k in range(used[GATES]):
            c, n = load(nodes, members[k, 0], VALUE), load(nodes, members[k, 2], VALUE)
            values[k, 2] = float32(1) / np.sqrt(total(c * c) + float32(NORM_FLOOR))
            values[k, 3] = float32(1) / np.sqrt(total(n * n) + float32(NORM_FLOOR))
            values[k, 1] = total(c * n) * values[k, 2] * values[k, 3]
            values[k, 0] += gate[dense, 0] * values[k, 1]
    for k in range(used[GATES]):
        alpha = sigmoid(values[k, 0]) if gating.fixed_alpha < 0 else float32(gating.fixed_alpha)
        values[k, 0] = alpha
        c, n = load(nodes, members[k, 0], VALUE), load(nodes, members[k, 2], VALUE)
        store(nodes, gates.first_node + k, VALUE, c)
        store(nodes, members[k, 0], VALUE, alpha * c + (float32(1) - alpha) * n)


@stage
def gate_backward(
    gate: np.ndarray, gating: Gating, nodes: Table, gates: Gates, used: np.ndarray
) -> None:
    members, values, gradients = gates.members, gates.values, gates.gradients
    dense, learned = columns(gating.features), gating.fixed_alpha < 0
    free = 0
    if learned and used[GATES]:
        for j in range(dense + gating.agreement):  # claimed first, so their slots are their rows
            _, free = claim(gates.weights, free, j)
    for k in range(used[GATES]):
        node, phrase, own, alpha = members[k, 0], members[k, 1], members[k, 2], values[k, 0]
        delta = load(nodes, node, GRADIENT)
        to_c = alpha * delta  # Eq. 7
        to_n = (float32(1) - alpha) * delta  # Eq. 8
        if learned:
            c, n = load(nodes, gates.first_node + k, VALUE), load(nodes, own, VALUE)
            error = alpha * (float32(1) - alpha) * total(delta * (c - n))  # Eq. 4
            for j in range(3):  # Eq. 5
                slot, free = claim(gates.weights, free, gating.indicators[phrase, j])
                gradients[slot] += error
            for j in range(dense):
                gradients[j] += error * gating.features[phrase, j]
            if gating.agreement:
                cosine, per_c, per_n = values[k, 1], values[k, 2], values[k, 3]
                gradients[dense] += error * cosine
                to_feature = error * gate[dense, 0]  # Eq. 6
                across, along = to_feature * per_c * per_n, to_feature * cosine
                to_c = to_c + across * n - along * per_c * per_c * c
                to_n = to_n + across * c - along * per_n * per_n * n
        store(nodes, node, GRADIENT, to_c)
        add_to(nodes, own, GRADIENT, to_n)
    used[GATE_WEIGHTS] = free
