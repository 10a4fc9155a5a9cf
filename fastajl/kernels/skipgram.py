"""Skip-gram with negative sampling (Mikolov and others 2013), lock-free.

All the words of a window share one set of negatives (Ji and others 2016). A step is then three
small matrix products over vectors that are fetched from memory once.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64

from fastajl.kernels.jit import Kernel, stage
from fastajl.kernels.sampling import Noise, below, coin, draw, random_bits
from fastajl.kernels.simd.logistic import sigmoid
from fastajl.kernels.simd.vectors import Table, add_to, load, prefetch, store, total, zeros

WINDOW, NEGATIVES = 5, 5
TARGETS = 1 + NEGATIVES  # the word in the middle, then its negatives
END = -1  # of a sentence


class Embedding(NamedTuple):
    """What all threads share."""

    inputs: Table  # the word vectors
    outputs: Table
    keep: np.ndarray  # the chance, in 2^31, that a token of each word is trained on
    noise: Noise


class Window(NamedTuple):
    """One thread's scratch space."""

    tokens: np.ndarray  # those kept, each with its negatives
    copies: Table  # of the targets' vectors
    errors: np.ndarray  # for each word of the window and each target, flattened


@stage
def _step(model: Embedding, own: Window, middle: int, first: int, last: int, rate: float32) -> None:
    """Each word from `first` to `last` learns to predict the middle one, and not its negatives."""
    inputs, tokens, copies, errors = model.inputs, own.tokens, own.copies, own.errors
    for k in range(TARGETS):
        store(copies, k, 0, load(model.outputs, tokens[middle, k], 0))
    for at in range(last - first):
        word = tokens[first + at + (first + at >= middle), 0]
        for k in range(TARGETS):
            errors[at * TARGETS + k] = total(load(inputs, word, 0) * load(copies, k, 0))
    for place in range(len(errors)):  # all of them, so that the loop is whole vectors
        errors[place] = -rate * sigmoid(errors[place])
    for at in range(last - first):
        errors[at * TARGETS] += rate
    for k in range(TARGETS):
        change = zeros(copies)
        for at in range(last - first):
            word = tokens[first + at + (first + at >= middle), 0]
            change = change + errors[at * TARGETS + k] * load(inputs, word, 0)
        add_to(model.outputs, tokens[middle, k], 0, change)
    for at in range(last - first):
        word = tokens[first + at + (first + at >= middle), 0]
        vector = load(inputs, word, 0)
        for k in range(TARGETS):
            vector = vector + errors[at * TARGETS + k] * load(copies, k, 0)
        store(inputs, word, 0, vector)


@Kernel
def train_contexts(model: Embedding, own: Window, text: np.ndarray, key: int, rate: float) -> None:
    """Train on a piece of text: word numbers, with END after each sentence."""
    tokens, count = own.tokens, 0
    for at in range(len(text)):
        word = tokens[count, 0] = text[at]
        count += word == END or coin(random_bits(key, at)) < model.keep[max(word, 0)]
    tokens[count, 0] = END
    for at in range(count + 1):
        for k in range(1, TARGETS):
            tokens[at, k] = draw(model.noise, 0, random_bits(key, -at * TARGETS - k))
    start = 0
    for middle in range(count):
        ahead = min(middle + 2, count)
        for k in range(TARGETS):
            prefetch(model.outputs, max(tokens[ahead, k], 0), 0)
        prefetch(model.inputs, max(tokens[min(middle + WINDOW + 2, count), 0], 0), 0)
        if tokens[middle, 0] == END:
            start = middle + 1
            continue
        reach, last = 1 + below(WINDOW, random_bits(key, int64(1 << 40) + middle)), middle
        while last < middle + reach and tokens[last + 1, 0] != END:
            last += 1
        _step(model, own, middle, max(start, middle - reach), last, float32(rate))
