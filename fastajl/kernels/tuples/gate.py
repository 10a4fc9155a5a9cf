"""The gate: v = α·c + (1 − α)·n with α = σ(W·φ) (Eqs. 2 to 8).

It works in place. The composed node takes the gated value, and the gate's own node keeps c.
"""

import numpy as np
from numpy import float32

from fastajl.kernels.jit import inline, stage
from fastajl.kernels.simd.flat import columns, prefetch_row
from fastajl.kernels.simd.logistic import sigmoid
from fastajl.kernels.simd.vectors import add_to, load, store, total
from fastajl.kernels.tuples.batch import GATE_WEIGHTS, GATES, GRADIENT, VALUE, Batch, Gating, claim

# Added to squared norms. Below it a vector is still mostly its random start, and its cosine
# would be noise with a steep gradient.
NORM_FLOOR = 0.01


@inline
def prefetch_gate(gate: np.ndarray, gating: Gating, batch: Batch) -> None:
    for k in range(batch.used[GATES]):
        for j in range(3):
            row = gating.indicators[batch.gates[k, 1], j]
            prefetch_row(gate, row)
            prefetch_row(batch.gate_weights.slot_of, row)


@stage
def gate_forward(gate: np.ndarray, gating: Gating, batch: Batch) -> None:
    nodes, gates, values = batch.nodes, batch.gates, batch.gate_values
    dense = columns(gating.features)
    for k in range(batch.used[GATES]):
        phrase = gates[k, 1]
        logit = float32(0)
        for j in range(3):
            logit += gate[gating.indicators[phrase, j], 0]
        for j in range(dense):
            logit += gate[j, 0] * gating.features[phrase, j]
        values[k, 0] = logit
    if gating.agreement:
        for k in range(batch.used[GATES]):
            composed, whole = load(nodes, gates[k, 0], VALUE), load(nodes, gates[k, 2], VALUE)
            values[k, 2] = float32(1) / np.sqrt(total(composed * composed) + float32(NORM_FLOOR))
            values[k, 3] = float32(1) / np.sqrt(total(whole * whole) + float32(NORM_FLOOR))
            values[k, 1] = total(composed * whole) * values[k, 2] * values[k, 3]
            values[k, 0] += gate[dense, 0] * values[k, 1]
    for k in range(batch.used[GATES]):
        alpha = sigmoid(values[k, 0]) if gating.fixed_alpha < 0 else float32(gating.fixed_alpha)
        values[k, 0] = alpha
        composed, whole = load(nodes, gates[k, 0], VALUE), load(nodes, gates[k, 2], VALUE)
        store(nodes, batch.first_gate + k, VALUE, composed)
        store(nodes, gates[k, 0], VALUE, alpha * composed + (float32(1) - alpha) * whole)


@stage
def gate_backward(gate: np.ndarray, gating: Gating, batch: Batch) -> None:
    nodes, gates, values, used = batch.nodes, batch.gates, batch.gate_values, batch.used
    gradients, dense = batch.gate_gradients, columns(gating.features)
    learned = gating.fixed_alpha < 0
    if learned and used[GATES]:
        for j in range(dense + gating.agreement):  # claimed first, so their slots are their rows
            claim(batch.gate_weights, used, GATE_WEIGHTS, j)
    for k in range(used[GATES]):
        node, phrase, own, alpha = gates[k, 0], gates[k, 1], gates[k, 2], values[k, 0]
        delta = load(nodes, node, GRADIENT)
        to_composed = alpha * delta  # Eq. 7
        to_whole = (float32(1) - alpha) * delta  # Eq. 8
        if learned:
            composed, whole = load(nodes, batch.first_gate + k, VALUE), load(nodes, own, VALUE)
            error = alpha * (float32(1) - alpha) * total(delta * (composed - whole))  # Eq. 4
            for j in range(3):  # Eq. 5
                row = gating.indicators[phrase, j]
                gradients[claim(batch.gate_weights, used, GATE_WEIGHTS, row)] += error
            for j in range(dense):
                gradients[j] += error * gating.features[phrase, j]
            if gating.agreement:
                cosine, per_c, per_n = values[k, 1], values[k, 2], values[k, 3]
                gradients[dense] += error * cosine
                to_feature = error * gate[dense, 0]  # Eq. 6
                across, along = to_feature * per_c * per_n, to_feature * cosine
                to_composed = to_composed + across * whole - along * per_c * per_c * composed
                to_whole = to_whole + across * composed - along * per_n * per_n * whole
        store(nodes, node, GRADIENT, to_composed)
        add_to(nodes, own, GRADIENT, to_whole)
