"""How alike a phrase's contexts are to those of its verb's other uses."""

import math

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.tuples.examples import NOUN, OBJECT, PREPOSITION, SUBJECT, VERB

OF_VERB, OF_PHRASE, RARITY = range(3)


@Kernel
def context_overlap(
    tuples: np.ndarray,
    counts: np.ndarray,
    nouns: int,
    seen: np.ndarray,
    touched: np.ndarray,
    starts: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """Write the cosine for each phrase, given the sorted rows at which the phrases start.

    `tuples` holds whole verbs. A context is the subject of an SVO tuple, or the preposition or
    noun of an SVOPN one. `seen` has a row for each: two counts, left at zero, and 1/probability.
    """
    end = phrase = 0
    while phrase < len(starts):
        verb = tuples[starts[phrase], VERB]
        while tuples[end, VERB] != verb:
            end += 1
        end, used, total = _gather(tuples, counts, end, VERB, nouns, seen, OF_VERB, touched, 0)
        verb_norm = 0.0
        for k in range(used):
            verb_norm += _weight(seen, touched[k], seen[touched[k], OF_VERB], total) ** 2
        while phrase < len(starts) and starts[phrase] < end:
            _, last, own = _gather(
                tuples, counts, starts[phrase], OBJECT, nouns, seen, OF_PHRASE, touched, used
            )
            dot, norm, others_norm = 0.0, 0.0, verb_norm
            for k in range(used, last):
                at = touched[k]
                mine = _weight(seen, at, seen[at, OF_PHRASE], own)
                others = _weight(seen, at, seen[at, OF_VERB] - seen[at, OF_PHRASE], total)
                others_norm += others**2 - _weight(seen, at, seen[at, OF_VERB], total) ** 2
                dot, norm = dot + mine * others, norm + mine**2
                seen[at, OF_PHRASE] = 0
            cosines[phrase] = dot / math.sqrt(norm * max(others_norm, 0.0) + 1e-6)
            phrase += 1
        for k in range(used):
            seen[touched[k], OF_VERB] = 0


@inline
def _weight(seen: np.ndarray, context: int, count: float, total: float) -> float:
    """Like positive PMI, but smooth."""
    return math.log(1 + count / (total + 1) * seen[context, RARITY])


@stage
def _gather(
    tuples: np.ndarray,
    counts: np.ndarray,
    first: int,
    slot: int,
    nouns: int,
    seen: np.ndarray,
    column: int,
    touched: np.ndarray,
    used: int,
) -> tuple[int, int, int]:
    """Count the contexts of the rows that have `first`'s verb and its word in `slot`."""
    row, total = first, 0
    while (
        row < len(tuples)
        and tuples[row, VERB] == tuples[first, VERB]
        and tuples[row, slot] == tuples[first, slot]
    ):
        is_svo = tuples[row, PREPOSITION] < 0
        at = tuples[row, SUBJECT] if is_svo else nouns + tuples[row, NOUN]
        for _ in range((2 - is_svo) * (at >= 0)):
            touched[used] = at
            used += seen[at, column] == 0
            seen[at, column] += counts[row]
            total += counts[row]
            at = 2 * nouns + tuples[row, PREPOSITION]
        row += 1
    return row, used, total
