"""Whether a word is used again in the sentences around one mention of it."""

import numpy as np

from fastajl.kernels.jit import Kernel, stage

# The columns of a search. The mention's own sentence is text[START:STOP].
FROM, START, STOP, TO, WORD, PARTNER = range(6)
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
