"""Sums of the contexts in which a word or phrase is mentioned."""

import numpy as np
from numpy import float32

from fastajl.kernels.jit import Kernel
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
