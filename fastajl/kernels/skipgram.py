"""Skip-gram with negative sampling (Mikolov and others 2013), lock-free.

A word learns to predict the words near it, and not some negatives. A group of words shares its
negatives (Ji and others 2016), and each negative counts for as many as it stands in for. So every
step has the same shape, with no branch to guess, and fetches few vectors from memory.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64, uint64

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.sampling import Noise, below, draw, entry, random_bits
from fastajl.kernels.simd.flat import prefetch_row
from fastajl.kernels.simd.vectors import (
    Table,
    add_to,
    aligned_zeros,
    load,
    prefetch,
    sigmoid,
    store,
    store_totals,
    zeros,
)

WINDOW, NEGATIVES = 5, 5  # the latter for each near word
NEAR, DRAWN, GROUP = 6, 8, 8  # near words of one word, negatives of a group, and its words
ROW = 16  # a word's errors: its near words', padding, and in the second half the negatives'
END = -1  # of a sentence
CERTAIN = 1 << 15  # as a chance


class Embedding(NamedTuple):
    """What all threads share."""

    inputs: Table  # the word vectors
    outputs: Table
    chances: np.ndarray  # for each word: that a token is kept, and that it learns in a quick pass
    rates: np.ndarray  # for each word, as a share of the learning rate
    noise: Noise


class Window(NamedTuple):
    """One thread's scratch space. A place is a kept token, or further on a negative."""

    words: np.ndarray  # for each place
    sentences: np.ndarray  # likewise
    rates: np.ndarray  # likewise
    learners: np.ndarray  # places
    near: np.ndarray  # the places near each word of a group
    copies: Table  # of the group's vectors
    weights: np.ndarray  # a ROW for each word of the group
    errors: np.ndarray  # likewise


def window_for(dim: int, tokens: int) -> Window:
    """For texts of up to so many tokens."""
    places = 2 * (tokens + WINDOW + 2 * GROUP)
    return Window(
        np.zeros(places, np.int32),
        np.zeros(places, np.int32),
        np.zeros(places, np.float32),
        np.zeros(tokens + GROUP + 1, np.int32),
        aligned_zeros((GROUP * NEAR,), np.int32),
        Table(GROUP, 1, dim),
        aligned_zeros((GROUP * ROW,)),
        aligned_zeros((GROUP * ROW,)),
    )


@inline
def _choose_near(own: Window, member: int, middle: int, bits: uint64) -> None:
    """Three on each side. As in word2vec, one that is d away has a chance of (6 - d) / 5."""
    fifth, count = below(WINDOW, bits), 0
    distances = 1, 2 + (fifth > 3), 3 + (fifth > 1) + (fifth > 3)
    for at in range(NEAR):
        place = middle + distances[at // 2] * (at % 2 * 2 - 1)
        inside = own.sentences[place] == own.sentences[middle]
        own.near[member * NEAR + at], own.weights[member * ROW + at] = place, inside
        count += inside
    for at in range(ROW - DRAWN, ROW):
        own.weights[member * ROW + at] = float32(count) * float32(NEGATIVES / DRAWN)


@stage
def _step(model: Embedding, own: Window, first: int, gap: int, drawn: int, rate: float32) -> None:
    """The group is every `gap`-th learner from `first`, and its negatives start at place `drawn`.

    The next group's vectors are asked for a few at a time, so that the arithmetic never waits.
    """
    inputs, outputs = model.inputs, model.outputs
    words, _, rates, learners, near, copies, weights, errors = own
    for member in range(GROUP):
        prefetch(inputs, words[learners[first + member * gap + 1]], 0)
        x, at = load(inputs, words[learners[first + member * gap]], 0), member * NEAR
        store(copies, member, 0, x)
        with_near = (
            x * load(outputs, words[near[at]], 0),
            x * load(outputs, words[near[at + 1]], 0),
            x * load(outputs, words[near[at + 2]], 0),
            x * load(outputs, words[near[at + 3]], 0),
            x * load(outputs, words[near[at + 4]], 0),
            x * load(outputs, words[near[at + 5]], 0),
        )
        store_totals(errors, member * ROW, with_near)
        prefetch(outputs, words[drawn + DRAWN + member], 0)
        with_negatives = (
            x * load(outputs, words[drawn], 0),
            x * load(outputs, words[drawn + 1], 0),
            x * load(outputs, words[drawn + 2], 0),
            x * load(outputs, words[drawn + 3], 0),
            x * load(outputs, words[drawn + 4], 0),
            x * load(outputs, words[drawn + 5], 0),
            x * load(outputs, words[drawn + 6], 0),
            x * load(outputs, words[drawn + 7], 0),
        )
        store_totals(errors, (member + 1) * ROW - DRAWN, with_negatives)
    for at in range(GROUP * ROW):  # whole registers, padding and all
        is_near = float32(np.int32(at) & ROW - 1 < NEAR)
        errors[at] = rate * weights[at] * (is_near - sigmoid(errors[at]))
    for member in range(GROUP):
        middle, row = learners[first + member * gap], member * ROW
        prefetch(outputs, words[learners[first + member * gap + 1] + WINDOW], 0)
        x, step = load(copies, member, 0), zeros(copies)
        for k in range(DRAWN):
            step = step + errors[row + ROW - DRAWN + k] * load(outputs, words[drawn + k], 0)
        for k in range(NEAR):
            place = near[member * NEAR + k]
            y = load(outputs, words[place], 0)
            step = step + errors[row + k] * y
            store(outputs, words[place], 0, y + errors[row + k] * rates[place] * x)
        add_to(inputs, words[middle], 0, rates[middle] * step)
    for k in range(DRAWN):
        step = zeros(copies)
        for member in range(GROUP):
            step = step + errors[(member + 1) * ROW - DRAWN + k] * load(copies, member, 0)
        add_to(outputs, words[drawn + k], 0, rates[drawn + k] * step)


@Kernel
def train_contexts(
    model: Embedding, own: Window, text: np.ndarray, key: int, rate: float, quick: int
) -> None:
    """Train on a piece of text: word numbers, with END after each sentence.

    If `quick` is 1, some tokens of common words are only predicted, and do not predict.
    The words of a group stand far apart, or their negatives would learn from one topic alone.
    """
    words, sentences, learners = own.words, own.sentences, own.learners
    end, sentence, count = WINDOW, 1, 0
    for at in range(len(text)):
        prefetch_row(model.chances, text[min(at + 32, len(text) - 1)])
        is_word = text[at] != END
        word, toss = text[at] * is_word, below(CERTAIN, random_bits(key, at))
        words[end], sentences[end], learners[count] = word, sentence, end
        sentence += not is_word
        end += is_word & (toss < model.chances[word, 0])
        count += is_word & (toss < model.chances[word, quick])
    groups, drawn = -(-count // GROUP), end + 2 * WINDOW + 1
    for place in range(end, drawn):  # the last group is filled up with a word that stands alone
        words[place], sentences[place] = 0, -(place == end + WINDOW)
    for at in range(count, groups * GROUP + 1):
        learners[at] = end + WINDOW
    for at in range((groups + 1) * DRAWN):
        prefetch_row(model.noise.entries, entry(model.noise, 0, random_bits(key, -at - 33)))
        words[drawn + at] = draw(model.noise, 0, random_bits(key, -at - 1))
    for place in range(drawn + groups * DRAWN):
        own.rates[place] = model.rates[words[place]]
    for group in range(groups):
        for member in range(GROUP):
            middle = learners[group + member * groups]
            _choose_near(own, member, middle, random_bits(key, int64(1 << 40) + middle))
        _step(model, own, group, groups, drawn + group * DRAWN, float32(rate))
