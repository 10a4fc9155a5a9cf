"""Kernels that read off how a pair's occurrences, and an expression's uses, are worded."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.jit import Kernel, inline, stage
from fastajl.kernels.runs import LAST, ROOT_DISTANCE
from fastajl.kernels.simd.flat import prefetch_row
from fastajl.lang import grammar as g
from fastajl.phrases import match_loops as loops
from fastajl.phrases.match_rules import PATTERN, Index

# A word type's columns. FORM is twice its number, plus one if it shows a name. TRAITS has its
# class, from FRAME on twice its class as an article, and then some single bits.
FORM, LEMMA, TRAITS = range(3)
FRAME, PLURAL, IS_ARTICLE, IS_OWNER, IS_PERSON, IS_PARTICIPLE = g.CLASSES, *range(18, 23)
FRAMES = 10  # of a noun: five classes of article, in two numbers


class Text(NamedTuple):
    starts: np.ndarray
    words: np.ndarray
    heads: np.ndarray
    spaces: np.ndarray
    roles: np.ndarray
    types: np.ndarray  # with a last row for no word
    first_token: int  # in the corpus
    first_sentence: int


@inline
def _traits(text: Text, token: int) -> int:
    return text.types[text.words[token], TRAITS]


@inline
def _frame(article: int, noun: int) -> int:
    """From the traits of those two."""
    return (article >> FRAME & 15) + (noun >> PLURAL & 1)


@Kernel
def read_shapes(text: Text, shapes: np.ndarray, taken: np.ndarray) -> None:
    """Each token's place, as the kernel of runs reads it, and the signs of what object it has."""
    for sentence in range(len(text.starts) - 1):
        start, stop = text.starts[sentence], text.starts[sentence + 1]
        for token in range(start, stop):
            head = start + text.heads[token] - 1
            distance = min(max(head - token + ROOT_DISTANCE, 0), 63) * (head >= start)
            shapes[token] = distance << 2 | (text.spaces[token] > 0)
        shapes[stop - 1] |= LAST
        for token in range(start, stop):
            if text.roles[token] == g.AS_OBJECT and text.heads[token]:
                is_person = _traits(text, token) >> IS_PERSON & 1
                taken[start + text.heads[token] - 1] = 1 << WITH_OBJECT | is_person << WITH_PERSON


# The columns of a kind: whether its noun's article is part of its wording, whether it has a noun,
# whether that is its head, whether it is verbal, and whether its head's form counts.
TAKES_ARTICLE, HAS_NOUN, NOUN_IS_HEAD, IS_VERBAL, KEEPS_FORM = range(5)
# The columns of an occurrence's ballot. From TOKENS on they are its tokens in the corpus.
PAIR, PAIR_SIGNS, CELL, CHOICE, TOKENS = range(5)
PARTICIPLE, WITH_OBJECT, WITH_PERSON = range(3)  # the bits of those signs


@Kernel
def cast_ballots(
    text: Text, rows: np.ndarray, kinds: np.ndarray, taken: np.ndarray, ballots: np.ndarray
) -> None:
    """Each occurrence votes for its wording, within its frame. A verb's form does not count.

    A ballot comes with its pair, and with its occurrence's row in place of its signs.
    """
    types, nothing = text.types, len(text.types) - 1
    for at in range(len(ballots)):
        ahead = ballots[min(at + 8, len(ballots) - 1), PAIR_SIGNS]
        prefetch_row(types, text.words[max(rows[ahead, g.HEAD], 0)])
        prefetch_row(types, text.words[max(rows[ahead, g.DEPENDENT], 0)])
        row = ballots[at, PAIR_SIGNS]
        kind, head, dependent = rows[row, g.KIND], rows[row, g.HEAD], rows[row, g.DEPENDENT]
        unworded = kinds[kind, TAKES_ARTICLE] - 1
        article, modifier = rows[row, g.ARTICLE] | unworded, rows[row, g.MODIFIER] | unworded
        tokens = head, rows[row, g.PARTICLE], rows[row, g.MARKER], dependent, article, modifier
        owner = types[text.words[article] if article >= 0 else nothing, TRAITS]
        counted = kinds[kind, KEEPS_FORM], 1, 1, 1, ~owner >> IS_OWNER & 1, 1  # any owner will do
        choice = (head < dependent) * (1 - kinds[kind, IS_VERBAL]) + 2 * (article < dependent)
        for slot in range(len(tokens)):
            there = tokens[slot] >= 0
            form = types[text.words[max(tokens[slot], 0)], FORM] * there * counted[slot]
            choice = choice * 0x2545F491 + form & 0xFFFFFFFF
            ballots[at, TOKENS + slot] = tokens[slot] + text.first_token * there
        frame = _frame(owner, _traits(text, head if kinds[kind, NOUN_IS_HEAD] else dependent))
        cell = frame * kinds[kind, HAS_NOUN] if modifier < 0 else FRAMES
        signs = taken[head] | rows[row, g.PASSIVE] << WITH_OBJECT
        ballots[at, PAIR_SIGNS] = signs | (_traits(text, head) >> IS_PARTICIPLE & 1) << PARTICIPLE
        ballots[at, CELL], ballots[at, CHOICE] = ballots[at, PAIR] * (FRAMES + 1) + cell, choice


# A use's signs are bits: one of ten for its noun's frame, then the rest of a row of fixedness.
MODIFIED, PASSIVE, GAPPED, FOLLOWED, NAMED, AS_CITED, LEANS, CLOSES, USED, FRESH = range(10, 20)
SIGNS = DRAWN = 20  # the next bit says whether a use is in the sample
# The columns of a use. The first six make an offer of it as an example. MASK has a bit for each
# token from its PLACE in the sentence, which is FIRST in the corpus. CORE leaves out articles.
# SPACING has a bit for each space in its first LONGEST tokens, and above those its length.
OWNER, COST, PRINT, SENTENCE, PLACE, MASK, BITS, FIRST, WORDING, SPACING, CORE_FIRST, CORE = range(
    12
)
NOUN, LIMIT = range(2)  # of an expression: the lemma whose frame counts, and its chance to be drawn
REACH, NEAR = 30, 5  # tokens that a mask covers, and from a word to its determiner or auxiliary
READABLE, LONGEST = (8, 28), 10  # tokens of a good example, and at most of a wording


@inline
def _child(text: Text, start: int, token: int, roles: int) -> int:
    """The nearest token before this one that depends on it in one of these roles, or -1."""
    for at in range(token - 1, max(token - NEAR, start) - 1, -1):
        if text.roles[at] & roles and start + text.heads[at] - 1 == token:
            return at
    return -1


@inline
def _hangs_on(text: Text, start: int, token: int, first: int, last: int) -> bool:
    head = start + text.heads[token] - 1
    return (text.heads[token] > 0) & (first <= head) & (head <= last)


@stage
def _signs_around(text: Text, start: int, stop: int, first: int, last: int) -> int:
    """Those of the words beside a use, in the sentence from `start` to `stop`."""
    roles, opening, bits = text.roles, _traits(text, first), 0
    modifying = g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_NUMBER
    if first > start and roles[first - 1] & modifying:
        bits |= _hangs_on(text, start, first - 1, first, last) << MODIFIED
    if opening & g.ADPOSITION and first > start:  # it goes on from a noun, as "of worms" does
        head = start + text.heads[last if roles[first] == g.AS_CASE else first] - 1
        bits |= ((head == first - 1) & (_traits(text, first - 1) & g.NOUN > 0)) << LEANS
    if first > start + 1 and _traits(text, first - 1) & g.PUNCTUATION:  # "two-edged sword"
        is_joined = _hangs_on(text, start, first - 1, first, last)
        bits |= (is_joined and _hangs_on(text, start, first - 2, first, first)) << LEANS
    after = _traits(text, last + 1) if last + 1 < stop else g.PUNCTUATION
    bits |= (after & g.PUNCTUATION > 0) << CLOSES | (after & g.ADPOSITION > 0) << FOLLOWED
    # Its last word belongs to one further on.
    leans = roles[last] & (modifying | g.AS_DETERMINER | g.AS_AUXILIARY | g.AS_ADVERB) > 0
    leans &= (after & g.PUNCTUATION == 0) & _hangs_on(text, start, last, last + 1, stop)
    return bits | leans << LEANS


@inline
def _fingerprint(words: np.ndarray, start: int, stop: int) -> int:
    """30 bits that the copies of a sentence share."""
    total = 0
    for token in range(start, stop):
        total += words[token]
    return ((total & 0x7FFFFFFF) * 0x9E3779B1 & 0xFFFFFFFF) >> 2


@inline
def _departures(found: np.ndarray, use: int) -> int:
    gapped = found[use, loops.GAP] + found[use, loops.MOVED] > 0
    changes = found[use, loops.MODIFIERS] + found[use, loops.REWORDED] + found[use, loops.INFLECTED]
    modified = found[use, loops.MODIFIERS] > 0
    return modified << MODIFIED | gapped << GAPPED | (gapped + changes == 0) << AS_CITED


@Kernel
def read_uses(
    text: Text, index: Index, found: loops.Found, expressions: np.ndarray, uses: np.ndarray
) -> None:
    """An example should be readable and in the usual wording, and no copy of another."""
    types, words, sentence, fingerprint = text.types, text.words, -1, 0
    for use in range(len(uses)):
        uses[use, OWNER] = index.wordings[found.uses[use, loops.WORDING], PATTERN]
    for use in range(len(uses)):
        ahead = min(use + 8, len(uses) - 1)
        prefetch_row(expressions, uses[ahead, OWNER])
        for near in range(-1, 4):
            prefetch_row(
                types, words[min(max(found.tokens[ahead * index.width] + near, 0), len(words) - 1)]
            )
        is_next, sentence = (
            sentence != found.uses[use, loops.SENTENCE],
            found.uses[use, loops.SENTENCE],
        )
        start, stop, owner = text.starts[sentence], text.starts[sentence + 1], uses[use, OWNER]
        if is_next:
            fingerprint = _fingerprint(words, start, stop)
        first = last = found.tokens[use * index.width]
        bits, mask, core_first, core, frame = _departures(found.uses, use) | 1 << USED, 0, -1, 0, 0
        for at in range(use * index.width, (use + 1) * index.width):
            token = found.tokens[at]
            if token < 0:
                break
            word, traits, last = words[token], _traits(text, token), token
            mask |= 1 << min(token - first, REACH)
            if not traits >> IS_ARTICLE & 1:
                core_first = token if core_first < 0 else core_first
                core |= 1 << min(token - core_first, REACH)
            bits |= (types[word, FORM] & ((token > start + 1) | (traits & g.NAME > 0))) << NAMED
            if types[word, LEMMA] == expressions[owner, NOUN]:
                article = _child(text, start, token, g.AS_DETERMINER)
                frame = _frame(_traits(text, article) if article >= 0 else 0, traits)
            if traits & g.VERB:
                signs = g.AS_PASSIVE_MARKER | g.AS_PASSIVE_SUBJECT
                bits |= (_child(text, start, token, signs) >= 0) << PASSIVE
        bits |= _signs_around(text, start, stop, first, last) | 1 << frame
        draw = ((use + text.first_sentence & 0x7FFFFFFF) * 0x9E3779B9 & 0xFFFFFFFF) >> 1
        wording = spacing = 0
        for token in range(first, min(last, first + REACH) + 1):
            wording = wording * 0x2545F491 + types[words[token], FORM] & 0x7FFFFFFF
            spacing |= (text.spaces[token] > 0) << token - first
        awkward = max(READABLE[0] - (stop - start), 0) + max(stop - start - READABLE[1], 0)
        awkward += 30 * (~bits >> AS_CITED & 1) + 20 * (bits >> NAMED & 1)
        uses[use, COST], uses[use, PRINT] = (
            min(awkward, 1000) << 20 | fingerprint >> 10,
            fingerprint,
        )
        uses[use, SENTENCE], uses[use, PLACE] = text.first_sentence + sentence, first - start
        uses[use, MASK], uses[use, BITS] = mask, bits | (draw <= expressions[owner, LIMIT]) << DRAWN
        uses[use, FIRST], uses[use, WORDING] = text.first_token + first, wording
        uses[use, SPACING] = spacing & (1 << LONGEST) - 1 | last - first + 1 << LONGEST
        uses[use, CORE_FIRST], uses[use, CORE] = core_first, core


class Sample(NamedTuple):
    """What the drawn uses give."""

    offers: np.ndarray
    ballots: np.ndarray  # an owner, a wording, its first token and its spacing
    mentions: np.ndarray  # an owner and a sentence, one at most from a document
    sizes: np.ndarray  # of those three


@Kernel
def tally_uses(uses: np.ndarray, documents: np.ndarray, signs: np.ndarray, out: Sample) -> None:
    """`signs` has a last column for the latest document of each owner."""
    offers = ballots = mentions = 0
    for use in range(len(uses)):
        ahead = uses[min(use + 16, len(uses) - 1), OWNER]
        prefetch_row(signs, ahead)
        prefetch_row(signs, ahead + 1)
        owner, bits, document = uses[use, OWNER], uses[use, BITS], documents[uses[use, SENTENCE]]
        is_fresh, signs[owner, SIGNS] = signs[owner, SIGNS] != document + 1, document + 1
        is_drawn, spacing = bits >> DRAWN & 1, uses[use, SPACING]
        is_plain = bits & (1 << GAPPED | 1 << MODIFIED) == 0
        for sign in range(SIGNS):
            signs[owner, sign] += np.int32(bits | is_fresh << FRESH) >> np.int32(sign) & np.int32(1)
        for column in range(MASK + 1):
            out.offers[offers, column] = uses[use, column]
        out.offers[offers, COST] += 10 * (1 - is_fresh) << 20
        for column, value in enumerate((owner, uses[use, WORDING], uses[use, FIRST], spacing)):
            out.ballots[ballots, column] = value
        out.mentions[mentions, 0], out.mentions[mentions, 1] = owner, uses[use, SENTENCE]
        offers += is_drawn
        ballots += is_drawn & (spacing >> LONGEST <= LONGEST) & is_plain
        mentions += is_drawn & is_fresh
    out.sizes[0], out.sizes[1], out.sizes[2] = offers, ballots, mentions
