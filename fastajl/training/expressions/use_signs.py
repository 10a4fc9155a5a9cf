"""The kernel that reads off how each use of an expression is worded."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, inline
from fastajl.lang import grammar as g

# A word type's columns. ARTICLE is twice its class as one, and PLURAL adds to that to make a frame.
FORM, LEMMA, CLASS, ARTICLE, PLURAL, IS_NAME, IS_ARTICLE = range(7)
# A use's signs are bits: one of ten for its noun's frame, then the rest of a row of fixedness.
MODIFIED, PASSIVE, GAPPED, FOLLOWED, NAMED, AS_CITED, LEANS, CLOSES, USED, FRESH = range(10, 20)
SIGNS = 20
# The columns of a use. MASK has a bit for each token from FIRST, and CORE leaves out articles.
BITS, FIRST, MASK, CORE_FIRST, CORE, WORDING = range(6)
REACH, NEAR = 30, 5  # tokens that a mask covers, and from a word to its determiner or auxiliary


class Text(NamedTuple):
    starts: np.ndarray
    words: np.ndarray
    heads: np.ndarray
    roles: np.ndarray
    types: np.ndarray


class Matched(NamedTuple):
    """For each use."""

    sentences: np.ndarray
    tokens: np.ndarray  # flat, with as many for each
    nouns: np.ndarray  # the lemma whose frame counts
    bits: np.ndarray  # those that the matcher knows


@inline
def _child(text: Text, start: int, token: int, roles: int) -> int:
    """The nearest token before this one that depends on it in one of these roles, or -1."""
    for at in range(token - 1, max(token - NEAR, start) - 1, -1):
        if text.roles[at] & roles and start + text.heads[at] - 1 == token:
            return at
    return -1


@inline
def _hangs_on(text: Text, start: int, token: int, first: int, last: int) -> bool:
    return text.heads[token] > 0 and first <= start + text.heads[token] - 1 <= last


@Kernel
def read_signs(text: Text, matched: Matched, width: int, uses: np.ndarray) -> None:
    types, words, roles = text.types, text.words, text.roles
    for use in range(len(uses)):
        start, stop = text.starts[matched.sentences[use]], text.starts[matched.sentences[use] + 1]
        first = last = matched.tokens[use * width]
        bits, mask, core_first, core, frame = matched.bits[use] | 1 << USED, 0, -1, 0, 0
        for at in range(use * width, (use + 1) * width):
            token = matched.tokens[at]
            if token < 0:
                break
            word, last = words[token], token
            mask |= 1 << min(token - first, REACH)
            if not types[word, IS_ARTICLE]:
                core_first = token if core_first < 0 else core_first
                core |= 1 << min(token - core_first, REACH)
            if types[word, IS_NAME] and (token > start + 1 or types[word, CLASS] == g.NAME):
                bits |= 1 << NAMED
            if types[word, LEMMA] == matched.nouns[use]:
                article = _child(text, start, token, g.AS_DETERMINER)
                frame = types[word, PLURAL] + (
                    types[words[article], ARTICLE] if article >= 0 else 0
                )
            if types[word, CLASS] == g.VERB:
                signs = g.AS_PASSIVE_MARKER | g.AS_PASSIVE_SUBJECT
                bits |= (_child(text, start, token, signs) >= 0) << PASSIVE
        modifying = g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_NUMBER
        if first > start and roles[first - 1] & modifying:
            bits |= _hangs_on(text, start, first - 1, first, last) << MODIFIED
        if types[words[first], CLASS] == g.ADPOSITION:  # it goes on from a noun, as "of worms" does
            head = start + text.heads[last if roles[first] == g.AS_CASE else first] - 1
            bits |= (
                first > start and head == first - 1 and types[words[head], CLASS] == g.NOUN
            ) << LEANS
        if (
            first > start + 1 and types[words[first - 1], CLASS] == g.PUNCTUATION
        ):  # "two-edged sword"
            is_joined = _hangs_on(text, start, first - 1, first, last)
            bits |= (is_joined and _hangs_on(text, start, first - 2, first, first)) << LEANS
        after = types[words[last + 1], CLASS] if last + 1 < stop else g.PUNCTUATION
        bits |= (after == g.PUNCTUATION) << CLOSES | (after == g.ADPOSITION) << FOLLOWED
        if after != g.PUNCTUATION:  # its last word belongs to one further on
            leans = roles[last] & (modifying | g.AS_DETERMINER | g.AS_AUXILIARY | g.AS_ADVERB) > 0
            bits |= (leans and _hangs_on(text, start, last, last + 1, stop)) << LEANS
        wording = 0
        for token in range(first, min(last, first + REACH) + 1):
            wording = wording * 0x2545F491 + types[words[token], FORM] & 0x7FFFFFFF
        uses[use, BITS], uses[use, FIRST], uses[use, MASK] = bits | 1 << frame, first, mask
        uses[use, CORE_FIRST], uses[use, CORE], uses[use, WORDING] = core_first, core, wording
