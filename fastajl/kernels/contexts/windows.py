"""Counting the words around each occurrence of a word or phrase."""

import numpy as np

from fastajl.kernels.jit import Kernel
from fastajl.kernels.simd.flat import columns, prefetch_row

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
