"""Training on tuples and judging them: the kernels that threads call."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, stage
from fastajl.kernels.sampling import random_bits
from fastajl.kernels.tuples.adagrad import Held, Step, apply_held, update
from fastajl.kernels.tuples.batch import PAIRS, TRIPLES, Batch, Gating, Weights, clear
from fastajl.kernels.tuples.corruption import (
    COLUMNS,
    PREPOSITION,
    Source,
    corrupt_exactly,
    corrupt_sharing,
)
from fastajl.kernels.tuples.passes import backward, forward
from fastajl.kernels.tuples.planning import Lexicon, plan
from fastajl.kernels.tuples.stream import Stream, fetch, locate


class Drawing(NamedTuple):
    """How one thread draws its batches, and its space for them."""

    run: int  # tuples of one verb that stay together
    share: int  # tuples with one other verb; 0 for the exact corruptions
    drawn: np.ndarray
    places: np.ndarray


def new_drawing(batch_size: int, run: int, share: int) -> Drawing:
    drawn = np.zeros((batch_size, COLUMNS), np.int32)
    return Drawing(run, share, drawn, np.zeros(batch_size, np.uint32))


@stage
def draw_batch(
    stream: Stream, source: Source, drawing: Drawing, start: int, stop: int, key: int
) -> None:
    """Draw the batch that was located last, and locate the next while this one is worked on."""
    drawn, count = drawing.drawn, stop - start
    fetch(stream, drawing.places, drawn, count)
    batch_key = np.int64(random_bits(key, -1 - start))
    if drawing.share:
        corrupt_sharing(source, drawn, count, batch_key, drawing.share, drawing.places)
    else:
        corrupt_exactly(source, drawn, count, batch_key)
    upcoming = min(stop + len(drawn), len(stream.occurrences))
    locate(stream, drawing.places, stop, upcoming, key, drawing.run)


@Kernel
def train_tuples(
    weights: Weights,
    gating: Gating,
    batch: Batch,
    held: Held,
    stream: Stream,
    source: Source,
    words: Lexicon,
    drawing: Drawing,
    step: Step,
    key: int,
    start: int,
    stop: int,
) -> float:
    """Train on positions start to stop of the epoch with this key, and return the loss.

    An empty range applies all held gradients.
    """
    loss, size = 0.0, len(drawing.drawn)
    locate(stream, drawing.places, start, min(start + size, stop), key, drawing.run)
    for first in range(start, stop, size):
        last = min(first + size, stop)
        draw_batch(stream, source, drawing, first, last, key)
        clear(batch)
        plan(weights.vectors, batch, gating, words, drawing.drawn, last - first)
        forward(weights, gating, batch)
        loss += backward(weights, gating, batch)
        update(weights, batch, held, step)
        apply_held(weights, held, step, 1)
    if start == stop:
        apply_held(weights, held, step, held.period)
    return loss


@Kernel
def count_correct(
    weights: Weights, gating: Gating, batch: Batch, words: Lexicon, drawn: np.ndarray
) -> int:
    """How many of a batch of drawn tuples score above all three of their corruptions."""
    correct, scores, middle = 0, batch.scores, len(batch.scores) // 2
    clear(batch)
    plan(weights.vectors, batch, gating, words, drawn, len(drawn))
    forward(weights, gating, batch)
    for start, terms in ((0, batch.used[PAIRS]), (middle, batch.used[TRIPLES])):
        for k in range(start, start + terms, 4):
            own = scores[k]
            correct += (own > scores[k + 1]) & (own > scores[k + 2]) & (own > scores[k + 3])
    return correct


@Kernel
def corrupt_held_out(source: Source, drawn: np.ndarray, key: int) -> None:
    corrupt_exactly(source, drawn, len(drawn), key)


@Kernel
def count_slots(
    tuples: np.ndarray, counts: np.ndarray, slots: np.ndarray, wholes: np.ndarray
) -> None:
    """The counts behind each noise table.

    `slots` counts each word, after one place for a missing subject. `wholes` counts each SVO of
    the SVOPN tuples, at the first row that has it.
    """
    leader = -1
    for row in range(len(tuples)):
        is_svo = tuples[row, PREPOSITION] < 0
        for slot in range(0 if is_svo else 3, 3 if is_svo else 5):
            slots[tuples[row, slot] + 1, slot] += counts[row]
        if not is_svo:
            same = leader >= 0
            for slot in range(3):
                same = same and tuples[row, slot] == tuples[leader, slot]
            leader = leader if same else row
            wholes[leader] += counts[row]
