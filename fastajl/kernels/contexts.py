"""The contexts of words and phrases: their sums, their counts, and words that recur in them."""

import numpy as np
from numpy import float32

from fastajl.kernels.jit import Kernel, stage
from fastajl.kernels.simd.flat import columns, prefetch_row
from fastajl.kernels.simd.vectors import Table, add_to, load, prefetch, total, zeros

OWNER, START, STOP, FIRST_WORD, SECOND_WORD, THIRD_WORD = range(6)  # the columns of a mention


@Kernel
def add_contexts(
    vectors: Table, text: np.ndarray, mentions: np.ndarray, sums: Table, counts: np.ndarray
) -> None:
    """A context is the direction of the sum of text[START:STOP], less the mention's own words."""
    for m in range(len(mentions)):
        ahead = min(m + 4, len(mentions) - 1)
        prefetch(sums, mentions[ahead, OWNER], 0)
        for at in range(
            max(mentions[ahead, START], mentions[max(ahead - 1, 0), STOP]), mentions[ahead, STOP]
        ):
            prefetch(vectors, text[at], 0)
        context = zeros(vectors)
        for at in range(mentions[m, START], mentions[m, STOP]):
            word = text[at]
            own = (word == mentions[m, FIRST_WORD]) | (word == mentions[m, SECOND_WORD])
            if not own | (word == mentions[m, THIRD_WORD]):
                context = context + load(vectors, word, 0)
        length = total(context * context)
        if length > 1e-6:
            add_to(sums, mentions[m, OWNER], 0, float32(1) / np.sqrt(length) * context)
            counts[mentions[m, OWNER]] += 1


# The columns of a search. The mention's own sentence is text[START:STOP], as above.
FROM, TO, WORD, PARTNER = 0, 3, 4, 5
BESIDE = 2  # content words, within which a word and its partner count as their phrase again


@stage
def _stands_alone(text: np.ndarray, start: int, stop: int, word: int, partner: int) -> bool:
    anywhere = False
    for at in range(start, stop):  # with no branch, this runs on whole registers
        anywhere |= text[at] == word
    for at in range(start, stop if anywhere else start):
        if text[at] == word:
            together = False
            for other in range(max(at - BESIDE, start), min(at + BESIDE + 1, stop)):
                together |= text[other] == partner
            if not together:
                return True
    return False


@Kernel
def find_recurrences(text: np.ndarray, searches: np.ndarray, found: np.ndarray) -> None:
    """Look in text[FROM:START] and text[STOP:TO] for WORD with no PARTNER beside it."""
    for k in range(len(searches)):
        word, partner = searches[k, WORD], searches[k, PARTNER]
        found[k] = _stands_alone(
            text, searches[k, FROM], searches[k, START], word, partner
        ) or _stands_alone(text, searches[k, STOP], searches[k, TO], word, partner)


NO_CONTEXT, BOUNDARY = -1, -2


@Kernel
def group_positions(tokens: np.ndarray, cursors: np.ndarray, positions: np.ndarray) -> None:
    """A counting sort. cursors[word] is where its positions go, or -1 if they are not wanted."""
    for position in range(len(tokens)):
        word = tokens[position]
        if word >= 0 and cursors[word] >= 0:
            positions[cursors[word]] = position
            cursors[word] += 1


@Kernel
def count_windows(
    contexts: np.ndarray, spans: np.ndarray, ends: np.ndarray, window: int, counts: np.ndarray
) -> None:
    """Fill rows of `counts`, flattened, from the spans between ends[row] and ends[row + 1].

    `contexts` is the text as context numbers, with a BOUNDARY on both sides of each sentence.
    A span is a word's position, or a phrase's two in order. A word near both counts once.
    """
    width = len(counts) // (len(ends) - 1)
    for row in range(len(ends) - 1):
        for span in range(ends[row], ends[row + 1]):
            prefetch_row(contexts, spans[min(span + 8, len(spans) - 1), 0])
            first, last = spans[span, 0], spans[span, columns(spans) - 1]
            start = first
            while start > first - window and contexts[start - 1] != BOUNDARY:
                start -= 1
            for at in range(start, last + window + 1):
                if contexts[at] == BOUNDARY:
                    break
                near = at <= first + window or at >= last - window
                if near and at != first and at != last and contexts[at] >= 0:
                    counts[row * width + contexts[at]] += 1
