"""The gate: v = α·c + (1 − α)·n with α = σ(W·φ) (Eqs. 2 to 8).

It works in place. The composed node takes the gated value, and the gate's own node keeps c.
"""

import numpy as np
from numpy import float32

from fastajl.kernels.jit import stage
from fastajl.kernels.simd.flat import columns, prefetch_row
from fastajl.kernels.simd.logistic import sigmoid
from fastajl.kernels.simd.vectors import Table, add_to, load, store, total
from fastajl.kernels.tuples.batch import GATE_WEIGHTS, GATES, GRADIENT, VALUE, Gates, Gating, claim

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
