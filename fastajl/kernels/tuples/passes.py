"""The forward and backward passes over a planned batch, whatever its task."""

from fastajl.kernels.jit import stage
from fastajl.kernels.tuples.batch import VECTORS, Batch, Gating, Weights, gather
from fastajl.kernels.tuples.gate import gate_backward, gate_forward, prefetch_gate
from fastajl.kernels.tuples.objective import score_terms, terms_backward
from fastajl.kernels.tuples.products import additions_backward, compose


@stage
def forward(weights: Weights, gating: Gating, batch: Batch) -> None:
    prefetch_gate(weights.gate, gating, batch)
    gather(weights.vectors, batch.nodes, batch.vectors.row_of, batch.used[VECTORS])
    compose(weights.matrices, batch)
    gate_forward(weights.gate, gating, batch)
    score_terms(batch)


@stage
def backward(weights: Weights, gating: Gating, batch: Batch) -> float:
    """As far as the products. `update` takes those matrix by matrix, while each is in the cache."""
    loss = terms_backward(batch)
    gate_backward(weights.gate, gating, batch)
    additions_backward(batch)
    return loss
