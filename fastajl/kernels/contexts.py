"""The contexts of words and phrases: their sums, their counts, and words that recur in them."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.plain import WIDE
from fastajl.kernels.simd.flat import add_atomically, columns, lowest_bit, matching, prefetch_row
from fastajl.kernels.simd.vectors import Table, add_to, load, prefetch, total, zeros
from fastajl.kernels.skipgram import END

OWNER, SENTENCE = range(2)  # the columns of a mention
ALWAYS = 2**32 - 1  # as a chance of being drawn


@Kernel
def keep_words(
    words: np.ndarray, starts: np.ndarray, numbers: np.ndarray, kept: np.ndarray, ends: np.ndarray
) -> None:
    """The words that have `numbers`, with END after each sentence, and where each sentence ends."""
    count = 0
    for sentence in range(len(ends)):
        for at in range(starts[sentence] - starts[0], starts[sentence + 1] - starts[0]):
            prefetch_row(numbers, words[min(at + 32, len(words) - 1)])
            kept[count] = number = numbers[words[at]]
            count += number >= 0
        kept[count] = END
        ends[sentence] = count = count + 1


@inline
def _is_drawn(place: int, chance: int) -> bool:
    return place * 0x9E3779B9 & ALWAYS < chance


@Kernel
def draw_mentions(
    text: np.ndarray, start: int, stop: int, first: int, chances: np.ndarray, mentions: np.ndarray
) -> int:
    """Of the words in text[start:stop], which opens with sentence `first`. Returns how many."""
    count = 0
    for at in range(start, stop):
        mentions[count, OWNER], mentions[count, SENTENCE] = text[at], first
        count += (text[at] != END) & _is_drawn(at, chances[max(text[at], 0)])
        first += text[at] == END
    return count


@Kernel
def add_contexts(
    vectors: Table,
    text: np.ndarray,
    starts: np.ndarray,
    mentions: np.ndarray,
    own: np.ndarray,
    sums: Table,
    counts: np.ndarray,
) -> None:
    """A context is the direction of its sentence's sum, less the owner's three `own` words."""
    fetched = -1
    for m in range(len(mentions)):
        ahead = min(m + 4, len(mentions) - 1)
        prefetch(sums, mentions[ahead, OWNER], 0)
        prefetch_row(own, mentions[ahead, OWNER])
        prefetch_row(counts, mentions[ahead, OWNER])
        if mentions[ahead, SENTENCE] != fetched:
            fetched = mentions[ahead, SENTENCE]
            for at in range(starts[fetched], starts[fetched + 1] - 1):
                prefetch(vectors, text[at], 0)
        owner, sentence, context = mentions[m, OWNER], mentions[m, SENTENCE], zeros(vectors)
        for at in range(starts[sentence], starts[sentence + 1] - 1):
            word = text[at]
            is_other = (word != own[owner, 0]) & (word != own[owner, 1]) & (word != own[owner, 2])
            context = context + float32(is_other) * load(vectors, word, 0)
        length = total(context * context)
        if length > 1e-6:
            add_to(sums, owner, 0, float32(1) / np.sqrt(length) * context)
            counts[owner] += 1


WORD, PARTNER, CHANCE = range(3)  # of an owner: what to look for, and how likely a search is
REACH = 300  # content words on each side of a sentence, within its document
BESIDE = 2  # content words, within which a word and its partner count as their phrase again
# An owner's tally is three sums in one number: from these bits on, its searches, those that found
# the word, and in steps of 1 / UNIT those that chance would have made find it.
SEARCHED, FOUND, UNIT = 50, 36, 1 << 22


class Documents(NamedTuple):
    words: np.ndarray  # at least WIDE
    starts: np.ndarray  # of each sentence
    numbers: np.ndarray  # each sentence's document
    opens: np.ndarray  # where each document starts
    shares: np.ndarray  # each word's, of all words


@stage
def _stands_alone(text: np.ndarray, start: int, stop: int, word: int, partner: int) -> bool:
    for piece in range(start, stop, WIDE):
        first = min(piece, len(text) - WIDE)
        places = matching(text, first, word) & -1 << piece - first
        while places:
            at, places = first + lowest_bit(places), places & places - 1
            together = at >= stop
            for other in range(max(at - BESIDE, start), min(at + BESIDE + 1, stop)):
                together |= text[other] == partner
            if not together:
                return True
    return False


@Kernel
def find_recurrences(
    text: Documents, mentions: np.ndarray, before: int, owners: np.ndarray, tallies: np.ndarray
) -> None:
    """Look around some mentions' sentences for WORD with no PARTNER beside it.

    So many mentions come `before` these. Threads may share the tallies.
    """
    for m in range(len(mentions)):
        ahead = mentions[min(m + 16, len(mentions) - 1), OWNER]
        prefetch_row(owners, ahead)
        prefetch_row(tallies, ahead)
        owner, sentence = mentions[m, OWNER], mentions[m, SENTENCE]
        if not _is_drawn(before + m, owners[owner, CHANCE] & ALWAYS):
            continue
        word, partner, document = (
            owners[owner, WORD],
            owners[owner, PARTNER],
            text.numbers[sentence],
        )
        start, stop = text.starts[sentence], text.starts[sentence + 1]
        first = max(start - REACH, text.opens[document])
        end = min(stop + REACH, text.opens[document + 1])
        chance = 1 - np.exp((first - start + stop - end) * text.shares[word])
        found = _stands_alone(text.words, first, start, word, partner)
        found = found or _stands_alone(text.words, stop, end, word, partner)
        add_atomically(tallies, owner, (1 << SEARCHED) + (found << FOUND) + int(chance * UNIT))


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
