"""The matcher's kernels: they try each wording where its rarest word stands, and write the uses.

How far a use departs from its pattern is counted from the written words alone, so it is the same
with a parse and without.
"""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.plain import PlainKernel, prefetch_row
from fastajl.lang import grammar as g
from fastajl.phrases.match_rules import (
    AFTER,
    ANCHOR,
    ANYWHERE,
    ARTICLE,
    AS_WRITTEN,
    BEFORE,
    BELOW,
    BITS,
    CANDIDATE,
    CITED,
    CLASS,
    CLOSED,
    FORM,
    HEAD,
    IS_CONTENT,
    IS_NOUN,
    ITS_ARTICLE,
    JOINER,
    LEMMA,
    LINKED,
    LONGEST_FILLER,
    MARKS,
    NEAR,
    NEEDS,
    OBJECT,
    PATTERN,
    PAUSE,
    PLACES,
    POSSESSIVE,
    REACH,
    ROLE,
    SECOND,
    SHORT,
    SIZE,
    SORT,
    START,
    TERM,
    THIRD,
    USUAL,
    VERBAL,
    Index,
    Scratch,
    are_joined,
    fits,
    gaps_hold,
    governs,
    in_order,
    in_tree,
    is_phrase,
    is_typed,
    link_tokens,
    meet_by_chance,
    note_places,
    same_verbs,
)
from fastajl.phrases.pattern import AFTER_OWNER, AFTER_SLOT, IS_FILLER

# The columns of a use. From MODIFIERS on they say how it departs from its wording: words before
# a content word, words before any other, changed articles, changed nouns, and a changed order.
WORDING, SENTENCE, AT, WORDS, COST, MODIFIERS, GAP, REWORDED, INFLECTED, MOVED, LACKS = range(11)
LIKELY = 128  # wordings that are gathered before they are tried


class Text(NamedTuple):
    starts: np.ndarray
    words: np.ndarray
    heads: np.ndarray
    roles: np.ndarray
    types: np.ndarray


class Found(NamedTuple):
    uses: np.ndarray
    tokens: np.ndarray  # `width` for each use, in the text's order, then -1
    filled: np.ndarray  # one number: how many uses


def _add(index: Index, scratch: Scratch, wording: int, before: int, found: Found) -> None:
    """Write the chosen tokens as the next use, with its articles and how it departs."""
    tokens, chosen, uses, use = scratch.tokens, scratch.chosen, found.uses, found.filled[0]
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
            is_open &= previous >= 0 or article > 0 or marks & AFTER_OWNER > 0 or token == at - 1
            if is_open and article and at - token <= NEAR and fits(index, tokens, token, article):
                own = token
            elif is_open and sort & (ARTICLE | POSSESSIVE) and at - token <= NEAR:
                owner, other_article = sort & POSSESSIVE, sort & ARTICLE
            else:
                extra += not sort & (JOINER | PAUSE) and not (owner and marks & AFTER_OWNER)
        if marks & AFTER_OWNER:
            uses[use, REWORDED] += own < 0 and not owner
        elif article:
            uses[use, REWORDED] += own < 0
        elif marks & IS_CONTENT and not marks & AFTER_SLOT and word > 0:
            uses[use, REWORDED] += owner | other_article > 0
        if previous >= 0 and not marks & AFTER_SLOT:
            is_modified = word > 0 and previous == chosen[word - 1] and marks & IS_CONTENT
            uses[use, MODIFIERS if is_modified else GAP] += extra
        is_same = is_typed(index, tokens, at, index.words[start + word, TERM])
        uses[use, INFLECTED] += (marks & IS_NOUN > 0 or article > 0) and not is_same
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
    for one in range(first, found.filled[0]):
        own, other = uses[one, WORDING], one - 1
        while other >= first and uses[one, AT] - uses[other, AT] <= 2 * REACH:
            its = uses[other, WORDING]
            lead = uses[other, COST] - uses[one, COST]
            is_rival = (own < index.apart) == (its < index.apart)
            if index.wordings[own, PATTERN] == index.wordings[its, PATTERN]:
                lead += 100 * (index.wordings[own, SIZE] - index.wordings[its, SIZE])
                if uses[other, SENTENCE] >= 0 and _share_a_token(index, found, one, other):
                    uses[other if lead > 0 else one, SENTENCE] = -1
            elif lead and is_rival and uses[one, WORDS] == uses[other, WORDS]:
                uses[other if lead > 0 else one, SENTENCE] = -1
            other -= 1
    for one in range(first, found.filled[0]):
        if uses[one, SENTENCE] >= 0:
            for column in range((LACKS + 1) * (kept < one)):
                uses[kept, column] = uses[one, column]
            for place in range(index.width * (kept < one)):
                found.tokens[kept * index.width + place] = found.tokens[one * index.width + place]
            kept += 1
    found.filled[0] = kept


def _load(index: Index, text: Text, sentence: int, scratch: Scratch) -> int:
    tokens, start = scratch.tokens, text.starts[sentence]
    length = text.starts[sentence + 1] - start
    for at in range(length):
        word, head = text.words[start + at], text.heads[start + at]
        prefetch_row(text.types, text.words[min(start + at + 16, len(text.words) - 1)])
        for column in range(ROLE):
            tokens[at, column] = text.types[word, column]
        tokens[at, ROLE], tokens[at, BELOW] = text.roles[start + at], 0
        tokens[at, HEAD] = head - 1 if head else at
    for at in range(length):
        tokens[tokens[at, HEAD], BELOW] |= tokens[at, ROLE]
    for at in range(length, min(length + LONGEST_FILLER, len(tokens))):
        tokens[at, ROLE], tokens[at, CLASS] = 0, g.PUNCTUATION
    return length


def _note_terms(index: Index, scratch: Scratch, length: int) -> int:
    """Fill `present` and `accepted` for a sentence. Returns the rows of the latter."""
    accepted, count, distinct = scratch.accepted, 0, 0
    for at in range(length):
        form, lemma = scratch.tokens[at, FORM], scratch.tokens[at, LEMMA]
        for string in (lemma, form * (form != lemma)):
            first = index.term_starts[string]
            size = index.term_starts[string + 1] - first
            for k in range(USUAL):  # too many cost less than a branch
                accepted[count + k, 0], accepted[count + k, 1] = at, index.terms_of[first + k]
            for k in range(USUAL, size):
                accepted[count + k, 0], accepted[count + k, 1] = at, index.terms_of[first + k]
            count += size
    for row in range(count):
        at, term = accepted[row, 0], accepted[row, 1]
        accepted[distinct, 0], accepted[distinct, 1] = at, term
        distinct += scratch.latest[term] != at + 1
        scratch.latest[term] = at + 1
        scratch.present[term] |= 1 << (at & BITS - 1)
        prefetch_row(index.seconds, index.anchor_starts[term])
        prefetch_row(index.seconds, index.anchor_starts[term + 1])
        for line in range(index.anchor_starts[term] + 16, index.anchor_starts[term + 1], 16):
            prefetch_row(index.seconds, line)
        prefetch_row(index.terms, term)
    return distinct


def _add_likely(index: Index, scratch: Scratch, term: int, at: int, count: int) -> int:
    """Most wordings end here, so there is no branch for the processor to guess."""
    for row in range(index.anchor_starts[term], index.anchor_starts[term + 1]):
        second, scratch.seconds[count] = index.seconds[row], at << 32 | row
        count += scratch.present[second >> 3] & scratch.places[at, second & PLACES - 1] > 0
    return count


def _try(
    index: Index, scratch: Scratch, length: int, wording: int, at: int, before: int, found: Found
) -> bool:
    """Whether the wording is used with its rarest word at `at`. If so, the use is written."""
    tokens, chosen = scratch.tokens, scratch.chosen
    start, size = index.wordings[wording, START], index.wordings[wording, SIZE]
    needs = index.wordings[wording, NEEDS]
    holds = in_order(index, scratch, length, wording, at) and gaps_hold(index, scratch, wording)
    if not (holds and is_phrase(index, scratch, wording)):
        holds = not needs & SHORT and in_tree(index, scratch, length, wording, at, 1) == size
        if not (holds and is_phrase(index, scratch, wording)):
            return False
        if needs & CITED and meet_by_chance(index, scratch, wording):
            return False
    uses, use, last = found.uses, found.filled[0], chosen[size - 1]
    if needs & CLOSED and last + 1 < length and not tokens[last + 1, SORT] & PAUSE:
        return False
    if not index.fixed_order and not same_verbs(index, scratch, length, wording):
        return False
    for word in range(1, size * index.fixed_order):  # "have to go" is no "have a go"
        is_noun = (
            index.words[start + word, ITS_ARTICLE] or index.words[start + word, MARKS] & AFTER_OWNER
        )
        is_verb = is_noun and tokens[chosen[word], CLASS] & VERBAL
        if is_verb and not tokens[max(chosen[word] - 1, 0), SORT] & (ARTICLE | POSSESSIVE):
            return False
    _add(index, scratch, wording, before, found)
    if not index.words[start + size - 1, MARKS] & IS_CONTENT:
        uses[use, COST] += governs(tokens, last) != (needs & OBJECT > 0)
    changes = uses[use, REWORDED] + uses[use, INFLECTED]
    if (
        size * index.fixed_order == 2
        and uses[use, REWORDED]
        and index.words[start + 1, MARKS] & AFTER_OWNER
    ):
        return False  # "get the way" is no "get one's way"
    return not (needs & AS_WRITTEN and changes) and not (needs & SHORT and changes > 1)


def _try_likely(
    index: Index, scratch: Scratch, length: int, count: int, before: int, found: Found
) -> None:
    """Write the uses, as long as there is room. The first loops let cache misses overlap."""
    anchored, present, likely, kept = index.anchored, scratch.present, scratch.likely, 0
    for row in range(count):
        prefetch_row(anchored, scratch.seconds[row] & 0xFFFFFFFF)
    for row in range(count):
        at, own = scratch.seconds[row] >> 32, scratch.seconds[row] & 0xFFFFFFFF
        second, third = present[anchored[own, SECOND]], present[anchored[own, THIRD]]
        near = scratch.places[at, BEFORE + LINKED] | scratch.places[at, AFTER]
        likely[kept, 0], likely[kept, 1] = at, anchored[own, CANDIDATE]
        kept += are_joined(scratch, near | anchored[own, ANYWHERE], second, third)
    count = kept
    for row in range(count):
        prefetch_row(index.wordings, likely[row, 1])
    for row in range(count):
        prefetch_row(index.words, index.wordings[likely[row, 1], START])
        prefetch_row(index.words, index.wordings[likely[row, 1], START] + 2)
    for row in range(count):
        at, wording = likely[row, 0], likely[row, 1]
        word = index.wordings[wording, START]
        end = word + index.wordings[wording, SIZE] * (index.wordings[wording, SIZE] > 3)
        while word < end and scratch.present[index.words[word, TERM]]:
            word += 1
        has_room = found.filled[0] < len(found.uses)
        if word == end and has_room and _try(index, scratch, length, wording, at, before, found):
            found.uses[found.filled[0], AT] = at
            found.filled[0] += 1


@PlainKernel
def match(index: Index, text: Text, first: int, scratch: Scratch, found: Found) -> int:
    """Work from sentence `first` until `found` is full, and return the next sentence."""
    for sentence in range(first, len(text.starts) - 1):
        begun, length = found.filled[0], _load(index, text, sentence, scratch)
        before, count = text.starts[sentence], 0
        accepted = _note_terms(index, scratch, length)
        link_tokens(index, scratch, length)
        note_places(index, scratch, length)
        for row in range(accepted):
            at, term = scratch.accepted[row, 0], scratch.accepted[row, 1]
            count = _add_likely(index, scratch, term, at, count)
            if count >= LIKELY or row == accepted - 1:
                _try_likely(index, scratch, length, count, before, found)
                count = 0
        for row in range(accepted):
            scratch.present[scratch.accepted[row, 1]] = scratch.latest[scratch.accepted[row, 1]] = 0
        if found.filled[0] == len(found.uses):
            found.filled[0] = begun
            return sentence
        for use in range(begun, found.filled[0]):
            found.uses[use, SENTENCE] = sentence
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
        found.filled[0], before = sentence, text.starts[sentence]
        for wording in range(wordings[sentence, 0], wordings[sentence, 1]):
            anchor = index.wordings[wording, START] + index.wordings[wording, ANCHOR]
            for at in range(length):
                if fits(index, scratch.tokens, at, index.words[anchor, TERM]):
                    in_tree(index, scratch, length, wording, at, 0)
                    _add(index, scratch, wording, before, found)
                    cost = uses[sentence, COST] - 4 * index.wordings[wording, SIZE]
                    if cost < least:
                        best, best_at, least = wording, at, cost
        uses[sentence, SENTENCE] = -1
        if best >= 0:
            in_tree(index, scratch, length, best, best_at, 0)
            _add(index, scratch, best, before, found)
            uses[sentence, SENTENCE] = sentence
    return len(wordings)
