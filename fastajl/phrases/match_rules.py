"""The matcher's rules: when the words of a pattern, found in a sentence, belong together.

They do if they stand in order, with room for slots and modifiers, or if the tree connects them in
the roles that the pattern's order gives them.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.plain import lowest_bit
from fastajl.lang import grammar as g
from fastajl.phrases.pattern import AFTER_OWNER, AFTER_PAUSE, AFTER_SLOT, IS_PREFIX

# A token's columns. The first four are also a word type's. FORM and LEMMA are the matcher's own
# numbers for strings, or 0. HEAD counts from 0, and the root is its own head.
FORM, LEMMA, SORT, CLASS, ROLE, HEAD, BELOW = range(7)
ARTICLE, POSSESSIVE, JOINER, PAUSE = 1, 2, 4, 8  # sorts of form; a joiner is a hyphen or a quote
# A term is the strings that a word accepts: from FIRST as typed, and from LOOSE its lemmas.
FIRST, LOOSE, END = range(3)
TERM, ITS_ARTICLE, MARKS = range(3)  # the columns of a word
IS_CONTENT, IS_NOUN = 16, 32  # more marks of a word
START, SIZE, PATTERN, ANCHOR, NEEDS = range(5)  # the columns of a wording
# The columns of `anchored`: a wording, its next two rarest terms, and -1 if neither need be near.
CANDIDATE, SECOND, THIRD, ANYWHERE = range(4)
# Where a wording's second rarest word may be from its rarest, as the low bits of `seconds`: in
# order before or after it, either of those or LINKED in the tree, or in ANY_PLACE.
BEFORE, AFTER, LINKED, ANY_PLACE, PLACES = 0, 1, 2, 4, 8
# What a wording needs. A SHORT one has one content word, and opens with another word: "at sea".
# FILLED is for its slots: "walked through" is no "walk someone through".
PARTICLE, OBJECT, VERB_FIRST, SHORT, AS_WRITTEN, CLOSED, FILLED = (1 << n for n in range(7))
CITED = 1 << 7  # by a dictionary, whose wording is a surer guide than a parser's tree

REACH = 30  # tokens from the rarest word
NEAR = 4  # tokens between a determiner and its noun, or between two words where no verb joins them
LONGEST_FILLER = 8
BITS = 32
_ALL = (1 << BITS) - 1
USUAL = 3  # terms that accept one string; `terms_of` ends in as many to spare
_MODIFYING = g.AS_DETERMINER | g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_ADVERB | g.AS_NUMBER
_MOVABLE = g.AS_PASSIVE_SUBJECT | g.AS_OBJECT | g.AS_PREPOSITION | g.AS_OBLIQUE | g.AS_PARTICLE
_QUALIFYING = g.ADJECTIVE | g.ADVERB
VERBAL = g.VERB | g.AUXILIARY
_HEAVY = g.NOUN | g.NAME | g.VERB | g.ADPOSITION | g.COORDINATOR


class Index(NamedTuple):
    strings: np.ndarray  # those of all terms
    terms: np.ndarray
    words: np.ndarray
    wordings: np.ndarray
    term_starts: np.ndarray  # for each string, where its terms start in `terms_of`
    terms_of: np.ndarray
    anchor_starts: np.ndarray  # for each term, where the wordings whose rarest word it is start
    anchored: np.ndarray  # each such wording, with what rules most of them out at a glance
    seconds: np.ndarray  # for each of those, that term and its place, in far less memory
    fixed_order: int
    width: int  # tokens of a use
    apart: int  # the wordings from this one on are no rivals of those before it


class Scratch(NamedTuple):
    tokens: np.ndarray  # of one sentence
    chosen: np.ndarray  # a token for each word of one wording
    # Sets of the sentence's tokens, with a bit for each. Tokens that are BITS apart share one.
    present: np.ndarray  # for each term, those that it accepts
    links: np.ndarray  # for each token, all that the tree could join it to
    places: np.ndarray  # for each token, those in each of the PLACES from it
    near: np.ndarray  # for each bit, those in any place from its tokens
    accepted: np.ndarray  # rows of a token and a term that accepts it
    latest: np.ndarray  # for each term, the last token that it accepted, counted from 1
    seconds: np.ndarray  # a token, and in the low half a row of `seconds` that fits there
    likely: np.ndarray  # rows of a token and a wording that may be used there


def _is_among(index: Index, start: int, stop: int, form: int, lemma: int) -> bool:
    while start < stop and index.strings[start] != form and index.strings[start] != lemma:
        start += 1
    return start < stop


def fits(index: Index, tokens: np.ndarray, at: int, term: int) -> bool:
    start, stop = index.terms[term, FIRST], index.terms[term, END]
    return _is_among(index, start, stop, tokens[at, FORM], tokens[at, LEMMA])


def is_typed(index: Index, tokens: np.ndarray, at: int, term: int) -> bool:
    start, stop = index.terms[term, FIRST], index.terms[term, LOOSE]
    return _is_among(index, start, stop, tokens[at, FORM], tokens[at, FORM])


def link_tokens(index: Index, scratch: Scratch, length: int) -> None:
    """Note every pair of tokens for which `_depends` may hold, so that most are never tried."""
    tokens, links = scratch.tokens, scratch.links
    for at in range(length):
        links[at] = 0 if index.fixed_order else -1
    for at in range(length * index.fixed_order):
        head = tokens[at, HEAD]
        for other in (head, tokens[head, HEAD] if tokens[at, ROLE] == g.AS_CONJUNCT else head):
            links[at] |= 1 << (other & BITS - 1)
            links[other] |= 1 << (at & BITS - 1)
        for other in range(length * (tokens[at, ROLE] == g.AS_MAIN_VERB)):
            links[at] |= 1 << (other & BITS - 1)
            links[other] |= 1 << (at & BITS - 1)


def note_places(index: Index, scratch: Scratch, length: int) -> None:
    """All tokens that each could be joined to, with no slot or pause between."""
    tokens, places = scratch.tokens, scratch.places
    for side in (BEFORE, AFTER):
        found = index.fixed_order - 1
        for step in range(length):
            at = length - 1 - step if side == AFTER else step
            places[at, side], places[at, side + LINKED] = found, found | scratch.links[at]
            may_stand = (tokens[at, SORT] & ~PAUSE) | (tokens[at, ROLE] & _MODIFYING)
            may_stand |= (tokens[at, CLASS] == g.ADVERB) | 1 - index.fixed_order
            found = found * (may_stand > 0) | 1 << (at & BITS - 1)
    for bit in range(BITS):
        scratch.near[bit] = 0
    for at in range(length):
        scratch.near[at & BITS - 1] |= places[at, BEFORE + LINKED] | places[at, AFTER]


def are_joined(scratch: Scratch, near: int, second: int, third: int) -> bool:
    """Whether a token of one set is `near`, and one of the other is too, or is near the first."""
    joined = False
    for one, other in ((second & near, third), (third & near, second)):
        further = scratch.near[lowest_bit(one) & BITS - 1] | -(one & one - 1 > 0)
        joined |= (one > 0) & (other & (near | further) > 0)
    return joined


def _place(chosen: np.ndarray, size: int, token: int) -> int:
    """Which word has this token, or -1."""
    place = size - 1
    while place >= 0 and chosen[place] != token:
        place -= 1
    return place


def in_order(index: Index, scratch: Scratch, length: int, wording: int, at: int) -> bool:
    """From the rarest word at `at`, choose the nearest token for each word after it and before."""
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    anchor = index.wordings[wording, ANCHOR]
    scratch.chosen[anchor] = at
    for step in range(-1, 2, 2):
        word, token = anchor + step, at + step
        while 0 <= word < size:
            if not 0 <= token < length or abs(token - scratch.chosen[word - step]) > LONGEST_FILLER:
                return False
            term = index.words[start + word, TERM]
            has_bit = scratch.present[term] >> (token & BITS - 1) & 1
            if has_bit and (length <= BITS or fits(index, scratch.tokens, token, term)):
                scratch.chosen[word] = token
                word += step
            token += step
    return True


def _is_light(tokens: np.ndarray, at: int) -> bool:
    """Clitics, adverbs and auxiliaries, among which parsers often hang a word wrongly."""
    return not tokens[at, CLASS] & _HEAVY or tokens[at, ROLE] == g.AS_AUXILIARY


def gaps_hold(index: Index, scratch: Scratch, wording: int) -> bool:
    """Whether all that stands between words that are in order may stand there."""
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    first, last, needs = chosen[0], chosen[size - 1], index.wordings[wording, NEEDS]
    for word in range(1, size):
        marks, gap = index.words[start + word, MARKS], chosen[word] - chosen[word - 1] - 1
        opens_noun = marks & (IS_CONTENT | AFTER_OWNER) or index.words[start + word, ITS_ARTICLE]
        for at in range(chosen[word - 1] + 1, chosen[word]):
            sort, head, word_class = tokens[at, SORT], tokens[at, HEAD], tokens[at, CLASS]
            is_light = not index.fixed_order and gap <= 2 and _is_light(tokens, at)
            if sort & PAUSE:
                holds = marks & AFTER_PAUSE > 0 or (size > 3 and gap == 1)
            elif is_light or sort & JOINER or (sort & (ARTICLE | POSSESSIVE) and opens_noun):
                holds = True
            elif marks & AFTER_SLOT:
                holds = (gap == 1 or first <= head <= last) and not word_class & VERBAL
            elif needs & AS_WRITTEN and not (marks & AFTER_OWNER or word_class & _QUALIFYING):
                holds = (
                    False  # "in this case" is no "in case", but "in deep trouble" is "in trouble"
                )
            elif opens_noun and tokens[at, ROLE] & _MODIFYING:
                holds = at < head <= last or (word_class == g.ADVERB and size > 2)
            else:
                holds = word_class == g.ADVERB and size > 2 and first <= head <= last
            if not holds:
                return False
    return True


def _hangs_on(tokens: np.ndarray, low: int, high: int) -> bool:
    """Where the order is free: whether `low` belongs to `high`, in any role."""
    if tokens[low, HEAD] == high or _closes_clause(tokens, low, high):
        return True
    if tokens[low, ROLE] & (g.AS_CASE | g.AS_MARKER) and not tokens[high, CLASS] & g.NOMINAL:
        low = tokens[low, HEAD]  # "denke an dich": UD hangs a preposition on its noun
    head = tokens[low, HEAD]
    if tokens[low, ROLE] == g.AS_CONJUNCT and tokens[head, ROLE] == g.AS_COORDINATOR:
        head = tokens[head, HEAD]
    if tokens[low, ROLE] == g.AS_CONJUNCT and tokens[low, CLASS] & tokens[head, CLASS] & g.NOMINAL:
        head = tokens[head, HEAD]
    if head != high and tokens[high, ROLE] & (g.AS_MAIN_VERB | g.AS_CONTROLLED):
        return head == tokens[high, HEAD]  # "se puede ver": the pronoun went to the first verb
    return head == high


def _closes_clause(tokens: np.ndarray, word: int, verb: int) -> bool:
    """A particle at the end of a clause belongs to the last verb, wherever the parser hung it."""
    if word < verb or not tokens[word, CLASS] & (g.ADPOSITION | g.ADVERB):
        return False
    at = word - 1
    while at > verb and not tokens[at, CLASS] & VERBAL:
        at -= 1
    ends = tokens[min(word + 1, len(tokens) - 1), CLASS] & (g.PUNCTUATION | g.COORDINATOR)
    return at == verb and ends > 0


def same_verbs(index: Index, scratch: Scratch, length: int, wording: int) -> bool:
    """A prefix that stands apart makes another verb: "stellt … ein" is no form of "stellen"."""
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    for word in range(size):
        at, has_own, has_other = chosen[word], False, False
        if index.words[start + word, MARKS] & IS_PREFIX and governs(tokens, at):
            return False
        for other in range(at + 1, length * (tokens[at, BELOW] & g.AS_PARTICLE > 0)):
            if tokens[other, HEAD] == at and tokens[other, ROLE] == g.AS_PARTICLE:
                is_chosen = _place(chosen, size, other) >= 0
                has_own, has_other = has_own or is_chosen, has_other or not is_chosen
        if has_other and not has_own:
            return False
    return True


def _depends(index: Index, tokens: np.ndarray, low: int, high: int, own: int, other: int) -> bool:
    """Whether token `low`, for word `own`, hangs on token `high`, for word `other`, as it may."""
    if not index.fixed_order:
        return _hangs_on(tokens, low, high)
    role, head = tokens[low, ROLE], tokens[low, HEAD]
    if role == g.AS_CONJUNCT and tokens[low, CLASS] & tokens[head, CLASS] & g.NOMINAL:
        role, head = tokens[head, ROLE], tokens[head, HEAD]  # "spilled the milk and the beans"
    if tokens[high, ROLE] == g.AS_MAIN_VERB and tokens[high, HEAD] == head:
        head = high  # both hang on the auxiliary
    if head != high:
        return False
    as_written, marks = (low < high) == (own < other), index.words[max(own, other), MARKS]
    if tokens[high, CLASS] & VERBAL:
        if index.words[other, ITS_ARTICLE]:  # "on the take" has no verb
            return False
        if own < other:  # a subject, or a negation
            if not index.words[own, MARKS] & IS_CONTENT:
                return tokens[low, CLASS] != g.ADPOSITION and abs(low - high) <= NEAR
            return as_written and role & (g.AS_SUBJECT | g.AS_PASSIVE_SUBJECT | g.AS_ADVERB) > 0
        return role & _MOVABLE > 0 or (as_written and not role & (g.AS_CONJUNCT | g.AS_ADVERBIAL))
    if tokens[low, CLASS] == g.VERB and own < other and low > high:  # "the beans that she spilled"
        return role & (g.AS_RELATIVE | g.AS_PARTICIPLE) > 0 and not _has_object_after(tokens, low)
    room = LONGEST_FILLER if marks & AFTER_SLOT else NEAR if marks & IS_CONTENT else 0
    return as_written and abs(low - high) <= room + 1


def _has_object_after(tokens: np.ndarray, verb: int) -> bool:
    for at in range(verb + 1, min(verb + LONGEST_FILLER, len(tokens))):
        if tokens[at, HEAD] == verb and tokens[at, ROLE] == g.AS_OBJECT:
            return True
    return False


def _unfolded(tokens: int, first: int, end: int) -> int:
    """A set of tokens, with a bit of its own for each from `first` to `end`."""
    turned = (tokens & _ALL | (tokens & _ALL >> 1) << BITS) >> (first & BITS - 1) & _ALL
    return (turned | (turned & _ALL >> 1) << BITS) & (1 << end - first) - 1


def in_tree(
    index: Index, scratch: Scratch, length: int, wording: int, at: int, has_tree: int
) -> int:
    """Choose tokens that are linked to those chosen, the best placed first. Returns how many.

    With no tree, any token counts as linked.
    """
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    for word in range(size):
        chosen[word] = -1
    chosen[index.wordings[wording, ANCHOR]], linked, best_token = at, 0, at
    first = max(at - REACH, 0)
    for count in range(1, size):
        beside = 1 << (best_token - 1 & BITS - 1) | 1 << (best_token + 1 & BITS - 1)
        linked |= scratch.links[best_token] | beside * (size > 2)
        least, best_word, best_token = 4 * REACH, -1, -1
        for word in range(size):
            term = index.words[start + word, TERM]
            among = scratch.present[term] & linked if has_tree else -1
            among = _unfolded(among * (chosen[word] < 0), first, min(at + REACH, length))
            while among:
                token, among = first + lowest_bit(among), among & among - 1
                if not fits(index, tokens, token, term) or _place(chosen, size, token) >= 0:
                    continue
                for other in range(size):
                    near, step = chosen[other], word - other
                    away = abs(token - near - step) + 3 * ((token - near) * step < 0)
                    if near >= 0 and away < least:
                        own, its = start + word, start + other
                        if (
                            not has_tree
                            or (size > 2 and token - near == step and abs(step) == 1)
                            or _depends(index, tokens, token, near, own, its)
                            or _depends(index, tokens, near, token, its, own)
                        ):
                            least, best_word, best_token = away, word, token
        if best_word < 0:
            return count
        chosen[best_word] = best_token
    return size


def _is_acted_on(tokens: np.ndarray, noun: int, verb: int) -> bool:
    """Not so in "a face which showed" and "the room in which he worked"."""
    for at in range(noun + 1, verb):
        is_subject = tokens[at, HEAD] == verb and tokens[at, ROLE] == g.AS_SUBJECT
        is_relative = tokens[at, CLASS] & (g.PRONOUN | g.DETERMINER) > 0
        if is_relative and (is_subject or tokens[at - 1, CLASS] == g.ADPOSITION):
            return False
    return True


def meet_by_chance(index: Index, scratch: Scratch, wording: int) -> bool:
    """Whether words that only the tree joins are something else: "see if it fits", "see fit"."""
    tokens, chosen, start = scratch.tokens, scratch.chosen, index.wordings[wording, START]
    first, has_one_word = chosen[0], index.wordings[wording, NEEDS] & FILLED > 0
    for word in range(1, index.wordings[wording, SIZE]):
        at, before, marks = chosen[word], chosen[word - 1], index.words[start + word, MARKS]
        own, is_apart = tokens[at, CLASS], at != before + 1 and not marks & AFTER_SLOT
        if is_apart and own == g.COORDINATOR:  # "wait an hour and see"
            return True
        if is_apart and own == g.VERB:
            is_subject = tokens[before, ROLE] & (g.AS_SUBJECT | g.AS_PASSIVE_SUBJECT) > 0
            if tokens[before, CLASS] == g.VERB or (marks & IS_NOUN > 0 and not is_subject):
                return True
        if has_one_word and at < before and own & (g.PERSONAL | g.PRONOUN):  # "you are blessed"
            return True
        if at < first and tokens[first, HEAD] == at and not _is_acted_on(tokens, at, first):
            return True
    return False


def governs(tokens: np.ndarray, at: int) -> bool:
    """Whether a word is a preposition with a noun or a clause, in any parser's labels."""
    below = (
        g.AS_ITS_NOUN | g.AS_ADVERBIAL | g.AS_PREPOSITION * (tokens[at, ROLE] == g.AS_PREPOSITION)
    )
    return tokens[at, ROLE] == g.AS_CASE or tokens[at, BELOW] & below > 0


def _verb_holds(index: Index, scratch: Scratch, wording: int) -> bool:
    """The checks on a verb with only particles and prepositions: "give up", "put up with"."""
    tokens, size = scratch.tokens, index.wordings[wording, SIZE]
    verb, second, needs = scratch.chosen[0], scratch.chosen[1], index.wordings[wording, NEEDS]
    if needs & VERB_FIRST and not tokens[verb, CLASS] & VERBAL:
        return False
    if needs & VERB_FIRST and second == verb + 2 and tokens[verb + 1, SORT] == JOINER:
        return False  # "a call-in show"
    head = tokens[second, HEAD]
    if tokens[second, ROLE] == g.AS_CASE:
        head = tokens[head, HEAD]
    if needs & PARTICLE and size == 2:
        is_free = tokens[second, CLASS] & (g.ADPOSITION | g.ADVERB) > 0
        is_free &= not governs(tokens, second)
        is_free &= second > verb or not index.fixed_order  # "in general, we play"
        is_free &= tokens[head, CLASS] != g.NUMERAL  # "has over 600 stars"
        is_near = head == verb or second == verb + 1
        return is_near and (tokens[second, ROLE] == g.AS_PARTICLE or is_free)
    return size > 2 or head == verb


def _is_clause(index: Index, tokens: np.ndarray, noun: int, verb: int, word: int) -> bool:
    """An entry that is a clause has an inflected word, so "houses called" is no "house call"."""
    first, term, terms = index.words[word - 1, TERM], index.words[word, TERM], index.terms
    is_bare = terms[first, LOOSE] == terms[first, END] and terms[term, LOOSE] == terms[term, END]
    is_joined = tokens[verb, HEAD] == noun or tokens[noun, ROLE] == g.AS_SUBJECT
    is_joined &= tokens[noun, CLASS] == g.NOUN and tokens[verb, CLASS] == g.VERB and noun < verb
    return is_bare and is_joined and not is_typed(index, tokens, verb, term)


def is_phrase(index: Index, scratch: Scratch, wording: int) -> bool:
    """Whether tokens that belong together are this phrase, and no part of another."""
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    if size == 1:
        return True
    last, before, marks = chosen[size - 1], chosen[size - 2], index.words[start + size - 1, MARKS]
    needs = index.wordings[wording, NEEDS]
    if needs & (VERB_FIRST | PARTICLE) and not _verb_holds(index, scratch, wording):
        return False
    if not index.fixed_order:
        return True
    for word in range(1, size * (needs & FILLED > 0)):
        if index.words[start + word, MARKS] & AFTER_SLOT and chosen[word] <= chosen[word - 1] + 1:
            return False
    if not marks & IS_CONTENT and governs(tokens, last):  # "went to Paris on Monday" is no "go on"
        for at in range(before + 1, last):
            is_adverb = tokens[at, CLASS] == g.ADVERB and not needs & FILLED
            is_own = marks & AFTER_SLOT or is_adverb or (size > 2 and not governs(tokens, before))
            if tokens[at, CLASS] == g.ADPOSITION or not is_own:
                return False
        return last > before
    if size == 2 and tokens[before, ROLE] == g.AS_AUXILIARY and tokens[before, HEAD] == last:
        return is_typed(index, tokens, last, index.words[start + 1, TERM])  # "had meant"
    if needs & CITED and size == 2 and _is_clause(index, tokens, before, last, start + 1):
        return False
    head = tokens[last, HEAD]
    is_attribute = tokens[last, ROLE] & (g.AS_COMPOUND | g.AS_ADJECTIVE | g.AS_DETERMINER) > 0
    is_attribute |= tokens[last, CLASS] == g.DETERMINER  # "after all the talk"
    is_attribute &= size == 2 and head > last and not tokens[last - 1, SORT] & JOINER
    if is_attribute:  # "on the spot rate"
        if _place(chosen, size, tokens[head, HEAD]) >= 0 and tokens[head, ROLE] & (
            g.AS_ITS_NOUN | g.AS_OBJECT
        ):
            return False
        if tokens[before, HEAD] == head and tokens[before, ROLE] == g.AS_CASE:
            return False
    for at in range(max(last - NEAR, 0), last * (tokens[last, ROLE] == g.AS_OBLIQUE)):
        is_marker = tokens[at, HEAD] == last and tokens[at, ROLE] == g.AS_CASE
        if is_marker and at > chosen[0] and _place(chosen, size, at) < 0:  # "take it to a place"
            return False
    return True
