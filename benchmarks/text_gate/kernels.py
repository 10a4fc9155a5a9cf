"""Skip-gram with negative sampling as a batch, so that the gate and AdaGrad are the tuples' own."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.adagrad import Held, Step, apply_held, update
from fastajl.kernels.batch import (
    ADDITIONS,
    GATES,
    MATRICES,
    PAIRS,
    PRODUCTS,
    VECTORS,
    Batch,
    Gating,
    Weights,
    claim,
    clear,
    take,
)
from fastajl.kernels.jit import Kernel, stage
from fastajl.kernels.passes import backward, forward
from fastajl.kernels.sampling import Noise, below, draw, random_bits
from fastajl.kernels.stream import Stream, locate
from fastajl.kernels.windows import BOUNDARY

CONTEXTS = 3  # drawn for each occurrence, each with three negatives
FIRST, SECOND, PHRASE, TARGETS = range(4)  # the columns of a drawn row


class Source(NamedTuple):
    rows: np.ndarray  # each token's row of the vectors
    contexts: np.ndarray  # each token's context number
    first_context: int  # the row of context 0
    window: int
    noise: Noise
    by_matrix: bool


@stage
def draw_contexts(
    source: Source,
    examples: np.ndarray,
    places: np.ndarray,
    drawn: np.ndarray,
    count: int,
    key: int,
) -> None:
    """An example is (position, position, phrase); a word has one position twice, and phrase -1."""
    for t in range(count):
        first, last = examples[places[t], 0], examples[places[t], 1]
        drawn[t, FIRST], drawn[t, SECOND] = source.rows[first], source.rows[last]
        drawn[t, PHRASE] = examples[places[t], 2]
        start, seen = first, 0
        while start > first - source.window and source.contexts[start - 1] != BOUNDARY:
            start -= 1
        for k in range(CONTEXTS):
            drawn[t, TARGETS + 4 * k] = -1
        for at in range(start, last + source.window + 1):  # a reservoir sample
            if source.contexts[at] == BOUNDARY:
                break
            if source.contexts[at] >= 0 and at != first and at != last:
                k = seen if seen < CONTEXTS else below(seen + 1, random_bits(key, (at << 16) + t))
                if k < CONTEXTS:
                    drawn[t, TARGETS + 4 * k] = source.contexts[at]
                seen += 1
        for k in range(4 * CONTEXTS):
            if k % 4:
                drawn[t, TARGETS + k] = draw(source.noise, 0, random_bits(key, -64 * t - k))


@stage
def plan(batch: Batch, gating: Gating, source: Source, drawn: np.ndarray, count: int) -> None:
    used = batch.used
    for t in range(count):
        node = claim(batch.vectors, used, VECTORS, drawn[t, FIRST])
        if drawn[t, PHRASE] >= 0:
            addition = take(used, ADDITIONS)
            for side in (FIRST, SECOND):
                node = claim(batch.vectors, used, VECTORS, drawn[t, side])
                if source.by_matrix:
                    at = take(used, PRODUCTS)
                    batch.products[at, 0] = claim(batch.matrices, used, MATRICES, side)
                    batch.products[at, 1], node = node, batch.first_product + at
                batch.additions[addition, side] = node
            node, at = batch.first_addition + addition, take(used, GATES)
            batch.gates[at, 0], batch.gates[at, 1] = node, drawn[t, PHRASE]
            row = gating.first_row + drawn[t, PHRASE]
            batch.gates[at, 2] = claim(batch.vectors, used, VECTORS, row)
        for k in range(4 * CONTEXTS):
            if drawn[t, TARGETS + k // 4 * 4] >= 0:
                at, row = take(used, PAIRS), source.first_context + drawn[t, TARGETS + k]
                batch.terms[at, 0], batch.terms[at, 1] = (
                    node,
                    claim(batch.vectors, used, VECTORS, row),
                )


@Kernel
def train_text(
    weights: Weights,
    gating: Gating,
    batch: Batch,
    held: Held,
    stream: Stream,
    source: Source,
    places: np.ndarray,
    drawn: np.ndarray,
    step: Step,
    key: int,
    start: int,
    stop: int,
) -> float:
    loss = 0.0
    for first in range(start, stop, len(drawn)):
        count = min(len(drawn), stop - first)
        locate(stream, places, first, first + count, key, 1)
        draw_contexts(
            source, stream.occurrences, places, drawn, count, np.int64(random_bits(key, -1 - first))
        )
        clear(batch)
        plan(batch, gating, source, drawn, count)
        forward(weights, gating, batch)
        loss += backward(weights, gating, batch)
        update(weights, batch, held, step)
        apply_held(weights, held, step, 1)
    if start == stop:
        apply_held(weights, held, step, held.period)
    return loss / CONTEXTS


@Kernel
def judge_text(
    weights: Weights,
    gating: Gating,
    batch: Batch,
    examples: np.ndarray,
    source: Source,
    places: np.ndarray,
    drawn: np.ndarray,
) -> float:
    """The share of contexts that score above their three negatives."""
    draw_contexts(source, examples, places, drawn, len(drawn), 0)
    clear(batch)
    plan(batch, gating, source, drawn, len(drawn))
    forward(weights, gating, batch)
    scores, correct = batch.scores, 0
    for k in range(0, batch.used[PAIRS], 4):
        correct += scores[k] > max(scores[k + 1], scores[k + 2], scores[k + 3])
    return 4 * correct / batch.used[PAIRS]
