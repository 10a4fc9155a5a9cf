"""The matcher's rules: when the words of a pattern, found in a sentence, belong together.

They do if they stand in order, with room for slots and modifiers, or if the tree connects them in
the roles that the pattern's order gives them. How far a use departs from its pattern is counted
from the written words alone, so it is the same with a parse and without.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.plain import PlainKernel
from fastajl.lang import grammar as g
from fastajl.phrases.pattern import AFTER_OWNER, AFTER_PAUSE, AFTER_SLOT, IS_FILLER, IS_PREFIX

# A token's columns. The first four are also a word type's. FORM and LEMMA are the matcher's own
# numbers for strings, or 0. HEAD counts from 0, and the root is its own head.
FORM, LEMMA, SORT, CLASS, ROLE, HEAD, BELOW = range(7)
ARTICLE, POSSESSIVE, JOINER, PAUSE = 1, 2, 4, 8  # sorts of form; a joiner is a hyphen or a quote
# A term is the strings that a word accepts: from FIRST as typed, and from LOOSE its lemmas.
FIRST, LOOSE, END = range(3)
TERM, ITS_ARTICLE, MARKS = range(3)  # the columns of a word
IS_CONTENT, IS_NOUN = 16, 32  # more marks of a word
START, SIZE, PATTERN, ANCHOR, NEEDS = range(5)  # the columns of a wording
# What it needs. A SHORT one has one content word, and opens with another word: "at sea".
PARTICLE, OBJECT, VERB_FIRST, SHORT, AS_WRITTEN, CLOSED = (1 << n for n in range(6))
# The columns of a use. From MODIFIERS on they say how it departs from its wording: words before
# a content word, words before any other, changed articles, changed nouns, and a changed order.
WORDING, SENTENCE, AT, WORDS, COST, MODIFIERS, GAP, REWORDED, INFLECTED, MOVED, LACKS = range(11)

REACH = 30  # tokens from the rarest word
NEAR = 4  # tokens between a determiner and its noun, or between two words where no verb joins them
LONGEST_FILLER = 8
_MODIFYING = g.AS_DETERMINER | g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_ADVERB | g.AS_NUMBER
_MOVABLE = g.AS_PASSIVE_SUBJECT | g.AS_OBJECT | g.AS_PREPOSITION | g.AS_OBLIQUE | g.AS_PARTICLE
_VERBAL = g.VERB | g.AUXILIARY
_HEAVY = g.NOUN | g.NAME | g.VERB | g.ADPOSITION | g.COORDINATOR


class Index(NamedTuple):
    strings: np.ndarray  # those of all terms
    terms: np.ndarray
    words: np.ndarray
    wordings: np.ndarray
    term_starts: np.ndarray  # for each string, where its terms start in `terms_of`
    terms_of: np.ndarray
    anchor_starts: np.ndarray  # for each term, where the wordings whose rarest word it is start
    anchored: np.ndarray  # each such wording, and its next rarest term
    fixed_order: int
    width: int  # tokens of a use


class Text(NamedTuple):
    starts: np.ndarray
    words: np.ndarray
    heads: np.ndarray
    roles: np.ndarray
    types: np.ndarray


class Scratch(NamedTuple):
    tokens: np.ndarray  # of one sentence
    chosen: np.ndarray  # a token for each word of one wording
    present: np.ndarray  # for each term, the last sentence that had it, plus one


class Found(NamedTuple):
    uses: np.ndarray
    tokens: np.ndarray  # `width` for each use, in the text's order, then -1
    count: np.ndarray


def _among(index: Index, start: int, stop: int, form: int, lemma: int) -> bool:
    while start < stop and index.strings[start] != form and index.strings[start] != lemma:
        start += 1
    return start < stop


def _fits(index: Index, tokens: np.ndarray, at: int, term: int) -> bool:
    start, stop = index.terms[term, FIRST], index.terms[term, END]
    return _among(index, start, stop, tokens[at, FORM], tokens[at, LEMMA])


def _place(chosen: np.ndarray, size: int, token: int) -> int:
    """Which word has this token, or -1."""
    place = size - 1
    while place >= 0 and chosen[place] != token:
        place -= 1
    return place


def _in_order(index: Index, scratch: Scratch, length: int, wording: int, at: int) -> bool:
    """From the rarest word at `at`, choose the nearest token for each word after it and before."""
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    anchor = index.wordings[wording, ANCHOR]
    scratch.chosen[anchor] = at
    for step in range(-1, 2, 2):
        word, token = anchor + step, at + step
        while 0 <= word < size:
            if not 0 <= token < length or abs(token - scratch.chosen[word - step]) > LONGEST_FILLER:
                return False
            if _fits(index, scratch.tokens, token, index.words[start + word, TERM]):
                scratch.chosen[word] = token
                word += step
            token += step
    return True


def _is_light(tokens: np.ndarray, at: int) -> bool:
    """Clitics, adverbs and auxiliaries, among which parsers often hang a word wrongly."""
    return not tokens[at, CLASS] & _HEAVY or tokens[at, ROLE] == g.AS_AUXILIARY


def _gaps_hold(index: Index, scratch: Scratch, wording: int) -> bool:
    """Whether all that stands between words that are in order may stand there."""
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    first, last = chosen[0], chosen[size - 1]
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
                holds = (gap == 1 or first <= head <= last) and not word_class & _VERBAL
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
    while at > verb and not tokens[at, CLASS] & _VERBAL:
        at -= 1
    ends = tokens[min(word + 1, len(tokens) - 1), CLASS] & (g.PUNCTUATION | g.COORDINATOR)
    return at == verb and ends > 0


def _same_verbs(index: Index, scratch: Scratch, length: int, wording: int) -> bool:
    """A prefix that stands apart makes another verb: "stellt … ein" is no form of "stellen"."""
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    for word in range(size):
        at, has_own, has_other = chosen[word], False, False
        if index.words[start + word, MARKS] & IS_PREFIX and _governs(tokens, at):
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
    if tokens[high, CLASS] & _VERBAL:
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


def _in_tree(
    index: Index, scratch: Scratch, length: int, wording: int, at: int, has_tree: int
) -> int:
    """Choose tokens that are linked to those chosen, the best placed first. Returns how many.

    With no tree, any token counts as linked.
    """
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    for word in range(size):
        chosen[word] = -1
    chosen[index.wordings[wording, ANCHOR]] = at
    for count in range(1, size):
        least, best_word, best_token = 4 * REACH, -1, -1
        for word in range(size):
            term = index.words[start + word, TERM]
            for token in range(max(at - REACH, 0), min(at + REACH, length) * (chosen[word] < 0)):
                if not _fits(index, tokens, token, term) or _place(chosen, size, token) >= 0:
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


def _governs(tokens: np.ndarray, at: int) -> bool:
    """Whether a word is a preposition with a noun or a clause, in any parser's labels."""
    below = (
        g.AS_ITS_NOUN | g.AS_ADVERBIAL | g.AS_PREPOSITION * (tokens[at, ROLE] == g.AS_PREPOSITION)
    )
    return tokens[at, ROLE] == g.AS_CASE or tokens[at, BELOW] & below > 0


def _verb_holds(index: Index, scratch: Scratch, wording: int) -> bool:
    """The checks on a verb with only particles and prepositions: "give up", "put up with"."""
    tokens, size = scratch.tokens, index.wordings[wording, SIZE]
    verb, second, needs = scratch.chosen[0], scratch.chosen[1], index.wordings[wording, NEEDS]
    if needs & VERB_FIRST and not tokens[verb, CLASS] & _VERBAL:
        return False
    head = tokens[second, HEAD]
    if tokens[second, ROLE] == g.AS_CASE:
        head = tokens[head, HEAD]
    if needs & PARTICLE and size == 2:
        is_free = tokens[second, CLASS] & (g.ADPOSITION | g.ADVERB) and not _governs(tokens, second)
        is_near = head == verb or second == verb + 1
        return is_near and (tokens[second, ROLE] == g.AS_PARTICLE or is_free > 0)
    return size > 2 or head == verb


def _holds(index: Index, scratch: Scratch, wording: int) -> bool:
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
    if not marks & IS_CONTENT and _governs(tokens, last):  # "went to Paris on Monday" is no "go on"
        for at in range(before + 1, last):
            is_own = size > 2 or marks & AFTER_SLOT or tokens[at, CLASS] == g.ADVERB
            if tokens[at, CLASS] == g.ADPOSITION or not is_own:
                return False
        return last > before
    head = tokens[last, HEAD]
    is_attribute = tokens[last, ROLE] & (g.AS_COMPOUND | g.AS_ADJECTIVE | g.AS_DETERMINER) > 0
    if (
        is_attribute and size == 2 and head > last and not tokens[last - 1, SORT] & JOINER
    ):  # "on the spot rate"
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


def _add(index: Index, scratch: Scratch, wording: int, before: int, found: Found) -> None:
    """Write the chosen tokens as the next use, with its articles and how it departs."""
    tokens, chosen, uses, use = scratch.tokens, scratch.chosen, found.uses, found.count[0]
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    for column in range(WORDS, LACKS + 1):
        uses[use, column] = 0
    uses[use, WORDING], row, count, moved = wording, use * index.width, 0, 0
    for word in range(size):
        at, marks = chosen[word], index.words[start + word, MARKS]
        if at < 0:
            uses[use, LACKS] += 1
            continue
        uses[use, WORDS] += (at + 1) * (at + 7919) & 0xFFFFF
        moved |= word > 0 and at < chosen[word - 1]
        previous = -1
        for other in range(size):
            previous = max(previous, chosen[other] if chosen[other] < at else -1)
        article, own, owner, other_article = index.words[start + word, ITS_ARTICLE], -1, 0, 0
        extra = 0
        for token in range(at - 1, previous if previous >= 0 else max(at - NEAR, 0) - 1, -1):
            sort, is_open = tokens[token, SORT], own < 0 and not owner | other_article
            if is_open and article and at - token <= NEAR and _fits(index, tokens, token, article):
                own = token
            elif is_open and sort & (ARTICLE | POSSESSIVE) and at - token <= NEAR:
                owner, other_article = sort & POSSESSIVE, sort & ARTICLE
            else:
                extra += not sort & (JOINER | PAUSE) and not (owner and marks & AFTER_OWNER)
        if marks & AFTER_OWNER:
            uses[use, REWORDED] += own < 0 and not owner
        elif article:
            uses[use, REWORDED] += own < 0
        elif previous >= 0 and marks & IS_CONTENT and not marks & AFTER_SLOT and word > 0:
            uses[use, REWORDED] += owner | other_article > 0
        if previous >= 0 and not marks & AFTER_SLOT:
            is_modified = word > 0 and previous == chosen[word - 1] and marks & IS_CONTENT
            uses[use, MODIFIERS if is_modified else GAP] += extra
        term, form = index.words[start + word, TERM], tokens[at, FORM]
        is_typed = _among(index, index.terms[term, FIRST], index.terms[term, LOOSE], form, form)
        uses[use, INFLECTED] += (marks & IS_NOUN > 0 or article > 0) and not is_typed
        if own >= 0:
            count = _insert(found.tokens, row, count, before + own)
        if not marks & IS_FILLER:
            count = _insert(found.tokens, row, count, before + at)
    for place in range(count, index.width):
        found.tokens[row + place] = -1
    uses[use, MOVED] = moved
    uses[use, COST] = (
        2 * (uses[use, MODIFIERS] + uses[use, INFLECTED] + moved)
        + min(uses[use, GAP], LONGEST_FILLER)
        + 5 * uses[use, REWORDED]
        + 100 * uses[use, LACKS]
    )


def _insert(tokens: np.ndarray, row: int, count: int, token: int) -> int:
    at = row + count
    while at > row and tokens[at - 1] > token:
        tokens[at] = tokens[at - 1]
        at -= 1
    tokens[at] = token
    return count + 1


def _share_a_token(index: Index, found: Found, one: int, other: int) -> bool:
    for a in range(one * index.width, (one + 1) * index.width):
        for b in range(other * index.width, (other + 1) * index.width * (found.tokens[a] >= 0)):
            if found.tokens[a] == found.tokens[b]:
                return True
    return False


def _keep_closest(index: Index, found: Found, first: int) -> None:
    """Of the uses from `first` on, drop any that has a better rival.

    Rivals are two patterns on the same words, or two uses of one pattern that share a word.
    """
    uses, kept = found.uses, first
    for one in range(first, found.count[0]):
        own, other = uses[one, WORDING], one - 1
        while other >= first and uses[one, AT] - uses[other, AT] <= 2 * REACH:
            its = uses[other, WORDING]
            lead = uses[other, COST] - uses[one, COST]
            if index.wordings[own, PATTERN] == index.wordings[its, PATTERN]:
                lead += 100 * (index.wordings[own, SIZE] - index.wordings[its, SIZE])
                if uses[other, SENTENCE] >= 0 and _share_a_token(index, found, one, other):
                    uses[other if lead > 0 else one, SENTENCE] = -1
            elif lead and uses[one, WORDS] == uses[other, WORDS]:
                uses[other if lead > 0 else one, SENTENCE] = -1
            other -= 1
    for one in range(first, found.count[0]):
        if uses[one, SENTENCE] >= 0:
            for column in range((LACKS + 1) * (kept < one)):
                uses[kept, column] = uses[one, column]
            for place in range(index.width * (kept < one)):
                found.tokens[kept * index.width + place] = found.tokens[one * index.width + place]
            kept += 1
    found.count[0] = kept


def _load(index: Index, text: Text, sentence: int, scratch: Scratch) -> int:
    tokens, start = scratch.tokens, text.starts[sentence]
    length = text.starts[sentence + 1] - start
    for at in range(length):
        word, head = text.words[start + at], text.heads[start + at]
        for column in range(ROLE):
            tokens[at, column] = text.types[word, column]
        tokens[at, ROLE], tokens[at, BELOW] = text.roles[start + at], 0
        tokens[at, HEAD] = head - 1 if head else at
        for column in range(SORT):
            string = tokens[at, column]
            for k in range(index.term_starts[string], index.term_starts[string + 1]):
                scratch.present[index.terms_of[k]] = sentence + 1
    for at in range(length):
        tokens[tokens[at, HEAD], BELOW] |= tokens[at, ROLE]
    for at in range(length, min(length + LONGEST_FILLER, len(tokens))):
        tokens[at, ROLE], tokens[at, CLASS] = 0, g.PUNCTUATION
    return length


def _try(
    index: Index, scratch: Scratch, length: int, wording: int, at: int, before: int, found: Found
) -> bool:
    """Whether the wording is used with its rarest word at `at`. If so, the use is written."""
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    needs = index.wordings[wording, NEEDS]
    holds = _in_order(index, scratch, length, wording, at) and _gaps_hold(index, scratch, wording)
    if not (holds and _holds(index, scratch, wording)):
        holds = not needs & SHORT and _in_tree(index, scratch, length, wording, at, 1) == size
        if not (holds and _holds(index, scratch, wording)):
            return False
    uses, use, last = found.uses, found.count[0], chosen[size - 1]
    if needs & CLOSED and last + 1 < length and not tokens[last + 1, SORT] & (PAUSE | JOINER):
        return False
    if not index.fixed_order and not _same_verbs(index, scratch, length, wording):
        return False
    for word in range(1, size * index.fixed_order):  # "have to go" is no "have a go"
        is_noun = (
            index.words[start + word, ITS_ARTICLE] or index.words[start + word, MARKS] & AFTER_OWNER
        )
        is_verb = is_noun and tokens[chosen[word], CLASS] & _VERBAL
        if is_verb and not tokens[max(chosen[word] - 1, 0), SORT] & (ARTICLE | POSSESSIVE):
            return False
    _add(index, scratch, wording, before, found)
    if not index.words[start + size - 1, MARKS] & IS_CONTENT:
        uses[use, COST] += _governs(tokens, last) != (needs & OBJECT > 0)
    changes = uses[use, REWORDED] + uses[use, INFLECTED]
    if (
        size * index.fixed_order == 2
        and uses[use, REWORDED]
        and index.words[start + 1, MARKS] & AFTER_OWNER
    ):
        return False  # "get the way" is no "get one's way"
    return not (needs & AS_WRITTEN and changes) and not (needs & SHORT and changes > 1)


@PlainKernel
def match(index: Index, text: Text, first: int, scratch: Scratch, found: Found) -> int:
    """Work from sentence `first` until `found` is nearly full, and return the next sentence."""
    tokens, present = scratch.tokens, scratch.present
    for sentence in range(first, len(text.starts) - 1):
        begun = found.count[0]
        length = _load(index, text, sentence, scratch)
        for at in range(length):
            form = tokens[at, FORM]
            for column in range(1 + (tokens[at, LEMMA] != form)):
                string = tokens[at, column]
                for k in range(index.term_starts[string], index.term_starts[string + 1]):
                    term = index.terms_of[k]
                    start, stop = index.terms[term, FIRST], index.terms[term, END]
                    if column == LEMMA and _among(index, start, stop, form, form):
                        continue
                    for row in range(index.anchor_starts[term], index.anchor_starts[term + 1]):
                        if present[index.anchored[row, 1]] != sentence + 1:
                            continue
                        wording, use = index.anchored[row, 0], found.count[0]
                        word = index.wordings[wording, START]
                        end = word + index.wordings[wording, SIZE]
                        while word < end and present[index.words[word, TERM]] == sentence + 1:
                            word += 1
                        if use == len(found.uses):
                            found.count[0] = begun
                            return sentence
                        before = text.starts[sentence]
                        if word == end and _try(index, scratch, length, wording, at, before, found):
                            found.uses[use, SENTENCE], found.uses[use, AT] = sentence, at
                            found.count[0] += 1
        _keep_closest(index, found, begun)
    return len(text.starts) - 1


@PlainKernel
def locate(index: Index, text: Text, wordings: np.ndarray, scratch: Scratch, found: Found) -> int:
    """For sentences with no tree, each said to hold one pattern: the tokens that come closest.

    `wordings` has the first and the end of that pattern's wordings. Any word may be lacking.
    """
    uses = found.uses
    for sentence in range(len(wordings)):
        length, best, best_at, least = _load(index, text, sentence, scratch), -1, 0, 1 << 30
        found.count[0], before = sentence, text.starts[sentence]
        for wording in range(wordings[sentence, 0], wordings[sentence, 1]):
            anchor = index.wordings[wording, START] + index.wordings[wording, ANCHOR]
            for at in range(length):
                if _fits(index, scratch.tokens, at, index.words[anchor, TERM]):
                    _in_tree(index, scratch, length, wording, at, 0)
                    _add(index, scratch, wording, before, found)
                    cost = uses[sentence, COST] - 4 * index.wordings[wording, SIZE]
                    if cost < least:
                        best, best_at, least = wording, at, cost
        uses[sentence, SENTENCE] = -1
        if best >= 0:
            _in_tree(index, scratch, length, best, best_at, 0)
            _add(index, scratch, best, before, found)
            uses[sentence, SENTENCE] = sentence
    return len(wordings)
