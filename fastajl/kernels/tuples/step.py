"""One step of training, and the kernels that threads call to train and to judge."""

import numpy as np

from fastajl.kernels.jit import Kernel, stage
from fastajl.kernels.tuples.adagrad import (
    Held,
    Step,
    apply_held,
    update_gate,
    update_matrix,
    update_vectors,
)
from fastajl.kernels.tuples.batch import (
    MATRICES,
    TUPLES,
    VECTORS,
    Batch,
    Gating,
    Lexicon,
    Weights,
    add_gates,
    gather,
    plan,
)
from fastajl.kernels.tuples.examples import Sharing, Source, Stream, corrupt, fetch, locate
from fastajl.kernels.tuples.objective import (
    gate_backward,
    gate_forward,
    logistic_loss,
    score,
    score_backward,
)
from fastajl.kernels.tuples.products import compose, compose_backward


@stage
def training_step(
    weights: Weights, gating: Gating, batch: Batch, held: Held | None, step: Step
) -> float:
    """Learn from a planned batch, and return its loss. The equations are the paper's."""
    used, nodes, vectors, products, gates, terms = batch

    # Score each tuple and its three corruptions.
    gather(weights.vectors, nodes, vectors.row_of, used[VECTORS])
    compose(weights.matrices, nodes, products, used)  # Eq. 15: c(VO) = M(V)·v(O)
    gate_forward(weights.gate, gating, nodes, gates, used)  # Eqs. 16, 17: v = α·c + (1 − α)·n
    score(nodes, terms, used)  # Eq. 13: v(S)·v(VO); Eq. 14: v(SVO)·M(P)·v(N)

    # The loss, Eq. 9: −log σ(observed score) − Σ log σ(−corrupted score).
    loss = logistic_loss(terms, 4 * used[TUPLES])
    score_backward(nodes, terms, used)  # δ = ∂J/∂v(VO), and the like for S and PN

    # The gate learns from δ·(c − n) (Eqs. 4 to 6), and parts δ between c and n (Eqs. 7, 8).
    gate_backward(weights.gate, gating, nodes, gates, used)

    # The gradients of Eq. 15. Each matrix takes its AdaGrad step while it is in the cache.
    for group in range(used[MATRICES]):
        compose_backward(weights.matrices, nodes, products, group)  # δ·v(O)ᵀ and M(V)ᵀ·δ
        update_matrix(weights, batch, group, held, step)

    # Update the nouns, each phrase's n, and the gate's W.
    update_vectors(weights.vectors, nodes, vectors.row_of, used[VECTORS], held, step)
    update_gate(weights.gate, gates, used, held, step)
    return loss


@Kernel
def train_tuples(
    weights: Weights,
    gating: Gating,
    lexicon: Lexicon,
    stream: Stream,
    source: Source,
    sharing: Sharing | None,
    batch: Batch,
    held: Held | None,
    places: np.ndarray,
    drawn: np.ndarray,
    step: Step,
    key: int,
    start: int,
    stop: int,
) -> float:
    """Train on positions start to stop of the epoch with this key, and return the loss.

    `places` and `drawn` are space for one batch. An empty range applies all held gradients.
    """
    if start == stop:
        if held is not None:
            apply_held(weights, held, step, held.period)
        return 0.0
    loss, size = 0.0, len(drawn)
    locate(stream, places, start, min(start + size, stop), key)
    for first in range(start, stop, size):
        count = min(size, stop - first)
        fetch(stream, places, drawn, count)
        corrupt(source, sharing, drawn, count, key, first, places)
        # The next batch is on its way from memory while this one is worked on.
        locate(stream, places, first + count, min(first + count + size, stop), key)
        plan(weights.vectors, batch, lexicon.verbs, drawn, count)
        add_gates(batch, gating, lexicon)
        loss += training_step(weights, gating, batch, held, step)
        if held is not None:
            apply_held(weights, held, step, 1)
    return loss


@Kernel
def count_correct(
    weights: Weights, gating: Gating, lexicon: Lexicon, batch: Batch, drawn: np.ndarray
) -> int:
    """How many of a batch of drawn tuples score above all three of their corruptions."""
    used, nodes, vectors, products, gates, terms = batch
    plan(weights.vectors, batch, lexicon.verbs, drawn, len(drawn))
    add_gates(batch, gating, lexicon)
    gather(weights.vectors, nodes, vectors.row_of, used[VECTORS])
    compose(weights.matrices, nodes, products, used)
    gate_forward(weights.gate, gating, nodes, gates, used)
    score(nodes, terms, used)
    correct, scores = 0, terms.scores
    for k in range(0, 4 * len(drawn), 4):
        own = scores[k]
        correct += (own > scores[k + 1]) & (own > scores[k + 2]) & (own > scores[k + 3])
    return correct
