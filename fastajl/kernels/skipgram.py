"""Skip-gram with negative sampling (Mikolov and others 2013), lock-free.

All the words of a window share one set of negatives (Ji and others 2016). A step is then three
small matrix products over vectors that are fetched from memory once.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64

from fastajl.kernels.jit import Kernel, inline
from fastajl.kernels.sampling import Noise, below, coin, draw, random_bits
from fastajl.kernels.simd.vectors import (
    Table,
    aligned_zeros,
    load,
    prefetch,
    sigmoid,
    store,
    store_totals,
)

WINDOW, NEGATIVES = 5, 5
TARGETS = 1 + NEGATIVES  # the word in the middle, then its negatives
ROW = 8  # errors for each near word: one for each target, and padding
END = -1  # of a sentence
# Fetching negatives takes longer than learning from them. So USES windows, which stand too far
# APART to share a word, take the same ones. That ends when the rate has fallen to SETTLING.
APART, USES, SETTLING = 128, 4, 0.0125


class Embedding(NamedTuple):
    """What all threads share."""

    inputs: Table  # the word vectors
    outputs: Table
    keep: np.ndarray  # the chance, in 2^31, that a token of each word is trained on
    noise: Noise


class Window(NamedTuple):
    """One thread's scratch space."""

    tokens: np.ndarray  # those kept, each with its negatives
    near: np.ndarray  # the words of one window
    copies: Table  # of their vectors
    errors: np.ndarray  # for each of those words, a row of ROW with a place for each target


def window_for(dim: int, tokens: int) -> Window:
    """For texts of up to so many tokens."""
    return Window(
        np.zeros((tokens + 1, TARGETS), np.int32),
        aligned_zeros((2 * WINDOW,), np.int32),
        Table(2 * WINDOW, 1, dim),
        aligned_zeros((2 * WINDOW * ROW,)),
    )


@inline
def _step(
    model: Embedding, own: Window, middle: int, first: int, count: int, rate: float32
) -> None:
    """`count` words from `first` on learn to predict the middle one, and not its negatives."""
    (inputs, outputs, _, _), (tokens, near, copies, errors) = model, own
    for at in range(count):
        near[at] = word = tokens[first + at + (first + at >= middle), 0]
        x = load(inputs, word, 0)
        store(copies, at, 0, x)
        products = (
            x * load(outputs, tokens[middle, 0], 0),
            x * load(outputs, tokens[middle, 1], 0),
            x * load(outputs, tokens[middle, 2], 0),
            x * load(outputs, tokens[middle, 3], 0),
            x * load(outputs, tokens[middle, 4], 0),
            x * load(outputs, tokens[middle, 5], 0),
        )
        store_totals(errors, at * ROW, products)
    for place in range((count + 1) // 2 * 2 * ROW):  # whole registers, padding and all
        is_middle = float32(np.int32(place) & ROW - 1 == 0)
        errors[place] = rate * (is_middle - sigmoid(errors[place]))
    for at in range(count):
        x = load(inputs, near[at], 0)
        for k in range(TARGETS):
            x = x + errors[at * ROW + k] * load(outputs, tokens[middle, k], 0)
        store(inputs, near[at], 0, x)
    for k in range(TARGETS):
        y = load(outputs, tokens[middle, k], 0)
        for at in range(count):
            y = y + errors[at * ROW + k] * load(copies, at, 0)
        store(outputs, tokens[middle, k], 0, y)


@Kernel
def train_contexts(model: Embedding, own: Window, text: np.ndarray, key: int, rate: float) -> None:
    """Train on a piece of text: word numbers, with END after each sentence."""
    tokens, count, repeats = own.tokens, 0, (USES - 1) * (rate > SETTLING)
    for at in range(len(text)):
        word = tokens[count, 0] = text[at]
        count += (word == END) | (coin(random_bits(key, at)) < model.keep[max(word, 0)])
    tokens[count, 0] = END
    for at in range(count + 1):
        for k in range(1, TARGETS):
            if at // APART & repeats:
                tokens[at, k] = tokens[at - APART, k]
            else:
                tokens[at, k] = draw(model.noise, 0, random_bits(key, -at * TARGETS - k))
    start = stop = 0  # of the sentence
    for middle in range(count):
        ahead = min(middle + 4, count)
        for k in range(1 if ahead // APART & repeats else TARGETS):
            prefetch(model.outputs, max(tokens[ahead, k], 0), 0)
        prefetch(model.inputs, max(tokens[min(middle + WINDOW + 4, count), 0], 0), 0)
        while stop < middle or tokens[stop, 0] != END:
            stop += 1
        if middle == stop:
            start = middle + 1
            continue
        reach = 1 + below(WINDOW, random_bits(key, int64(1 << 40) + middle))
        first, last = max(start, middle - reach), min(middle + reach, stop - 1)
        _step(model, own, middle, first, last - first, float32(rate))
