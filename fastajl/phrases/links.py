"""A tree as links between words, from which both tuples and phrases are cut.

A function that finds links adds them at `count`, and returns the new count. Past MAX_FOUND the
count stays there, and the sentence is given up.
"""

import numpy as np

from fastajl.lang import grammar as g
from fastajl.phrases.trees import (
    BELOW,
    CLASS,
    FLAGS,
    HEAD,
    ROLE,
    arguments,
    child,
    children,
    is_passive,
    objects,
    surface_subjects,
)

RELATION, FROM, TO, MARKER, MORE = range(5)  # MORE as in an occurrence
PHRASE_ROLES = g.AS_OBLIQUE | g.AS_PREPOSITION | g.AS_AGENT | g.AS_INDIRECT
STACK = 8 * g.MAX_TOKENS


def _add(
    links: np.ndarray, count: int, relation: int, head: int, word: int, marker: int, more: int
) -> int:
    links[count, RELATION], links[count, FROM], links[count, TO] = relation, head, word
    links[count, MARKER], links[count, MORE] = marker, more
    return min(count + 1, g.MAX_FOUND)


def _marker(stack: np.ndarray, start: int, top: int) -> tuple[int, int]:
    """The first of these words, and the others as bits."""
    first, more = stack[start], 0
    for k in range(start, top):
        first = min(first, stack[k])
    for k in range(start, top):
        if 0 < stack[k] - first <= 30:
            more |= 1 << (stack[k] - first - 1)
    return first, more


def _case_marker(tree: np.ndarray, noun: int, stack: np.ndarray, top: int) -> tuple[int, int]:
    end = children(tree, noun, g.AS_CASE, stack, top)
    return _marker(stack, top, children(tree, stack[top], g.AS_FIXED, stack, end))


def _lone_preposition(tree: np.ndarray, word: int) -> bool:
    return tree[word, CLASS] == g.ADPOSITION and not tree[word, BELOW] & g.AS_ITS_NOUN


def _next_conjunct(tree: np.ndarray, first: int, word: int) -> int:
    """In "before, during and after", parsers hang each on the first or on the one before it."""
    found = child(tree, word, g.AS_CONJUNCT * (word == first or _lone_preposition(tree, word)), 0)
    while not found and word != first:
        found, word = child(tree, tree[word, HEAD], g.AS_CONJUNCT, word), tree[word, HEAD]
    return found


def _holder(tree: np.ndarray, word: int) -> int:
    """The preposition that has the noun, among this one and those conjoined with it; or 0."""
    other, after = _next_conjunct(tree, word, word), tree[word + 1, CLASS]
    if not (after == g.COORDINATOR or (after == g.PUNCTUATION and _lone_preposition(tree, other))):
        return word
    while other and _lone_preposition(tree, other):
        other = _next_conjunct(tree, word, other)
    return other


def _prepositional(
    tree: np.ndarray, head: int, passive: bool, stack: np.ndarray, links: np.ndarray, count: int
) -> int:
    """The phrases attached to a word: those with a preposition, agents and indirect objects."""
    at, top = 0, children(tree, head, PHRASE_ROLES, stack, 0)
    while at < top:
        word = origin = stack[at]
        while tree[origin, ROLE] == g.AS_CONJUNCT:
            origin = tree[origin, HEAD]
        role, other, at = tree[origin, ROLE], _next_conjunct(tree, word, word), at + 1
        while other:
            stack[top] = other
            top += tree[other, BELOW] & (g.AS_CASE | g.AS_ITS_NOUN) != 0
            other = _next_conjunct(tree, word, other)
        marker = more = 0
        if tree[word, BELOW] & g.AS_CASE:  # UD: the noun is the head
            marker, more = _case_marker(tree, word, stack, top)
        if marker or tree[word, CLASS] & g.NOMINAL:
            stack[top], end = word, top + 1
        else:  # spaCy: the preposition is, and may have a second word
            marker = last = word
            if not tree[word, BELOW] & g.AS_ITS_NOUN:
                second = child(tree, word, g.AS_PREPOSITION, 0)
                if second:
                    stack[top], stack[top + 1], last = word, second, second
                    marker, more = _marker(stack, top, top + 2)
                elif _lone_preposition(tree, word):
                    last = _holder(tree, word)  # "before and after concerts"
            end = children(tree, last, g.AS_ITS_NOUN, stack, top)
        end = arguments(tree, head, stack, top, end)
        relation = g.PREPOSITIONAL if marker else g.INDIRECT_OF * (role == g.AS_INDIRECT)
        if passive and role == g.AS_OBLIQUE and not more and tree[marker, FLAGS] & g.MARKS_AGENT:
            relation = g.AGENT_OF  # not every treebank has obl:agent
            for k in range(top, end):  # but "cut by 20 tons" names an amount
                if tree[stack[k] - 1, CLASS] == g.NUMERAL:
                    relation = g.PREPOSITIONAL
        relation = g.AGENT_OF if role == g.AS_AGENT else relation
        for k in range(top, end if relation else top):
            count = _add(links, count, relation, head, stack[k], marker, more)
            other = _next_conjunct(tree, marker, marker) if relation == g.PREPOSITIONAL else 0
            while other and marker:  # a conjoined preposition shares the noun
                if _lone_preposition(tree, other) and other < stack[k]:
                    count = _add(links, count, relation, head, stack[k], other, 0)
                other = _next_conjunct(tree, marker, other)
    return count


def _of_verb(tree: np.ndarray, verb: int, stack: np.ndarray, links: np.ndarray, count: int) -> int:
    passive = is_passive(tree, verb)
    for k in range(objects(tree, verb, passive, stack, 0)):
        count = _add(links, count, g.OBJECT_OF, verb, stack[k], 0, 0)
    if not passive or tree[verb, BELOW] & g.AS_OBJECT:  # as in "she was given a book"
        relation = g.INDIRECT_OF if passive else g.SUBJECT_OF
        for k in range(surface_subjects(tree, verb, stack, 0)):
            count = _add(links, count, relation, verb, stack[k], 0, 0)
    return _prepositional(tree, verb, passive, stack, links, count)


def _completes(tree: np.ndarray, word: int) -> bool:
    """A verb's reflexive, or a noun whose case does a preposition's work: "ottaa huomioon"."""
    role, flags = tree[word, ROLE], tree[word, FLAGS]
    if role == g.AS_INDIRECT:  # which counts as the object where there is no other
        role = g.AS_OBLIQUE if tree[tree[word, HEAD], BELOW] & g.AS_OBJECT else 0
    bare = (
        role == g.AS_OBLIQUE and tree[word, CLASS] == g.NOUN and not tree[word, BELOW] & g.AS_CASE
    )
    return role == g.AS_REFLEXIVE or (bare and flags & (g.OBLIQUE_CASE | g.UNNUMBERED) != 0)


def _ends_fixed_phrase(tree: np.ndarray, word: int) -> bool:
    """UD hangs all words of "sin embargo" and "a lo largo de" on the preposition."""
    head, found = tree[word, HEAD], 0
    other = child(tree, head, g.AS_FIXED * (tree[head, CLASS] == g.ADPOSITION), 0)
    while other:
        found = other if tree[other, CLASS] & (g.NOMINAL | g.ADJECTIVE | g.ADVERB) else found
        other = child(tree, head, g.AS_FIXED, other)
    return found == word > head


def _to_its_head(
    tree: np.ndarray, word: int, stack: np.ndarray, links: np.ndarray, count: int
) -> int:
    """The links that one label shows."""
    head, role, below = tree[word, HEAD], tree[word, ROLE], tree[word, BELOW]
    relation, dependent, marker = 0, word, 0
    directed = role == g.AS_ADVERB and tree[word, FLAGS] & g.DIRECTION and word > head
    if role == g.AS_MARKER and word > head:  # not a clause's, but German's "steht leer"
        relation = g.PREDICATE_OF
    elif role == g.AS_PARTICLE or directed:
        relation = g.PARTICLE_OF
    elif role & (g.AS_COMPLEMENT | g.AS_CONTROLLED | g.AS_ADVERB):
        relation = 0 if below & g.AS_AUXILIARY else g.PREDICATE_OF
    elif role == g.AS_ADJECTIVE:
        relation = g.ADJECTIVE_OF
    elif tree[head, CLASS] == g.VERB and _completes(tree, word):
        relation = g.COMPLETES
    elif role == g.AS_DETERMINER and tree[word, CLASS] == g.NOUN:  # "the lion's share"
        relation, marker = g.PREPOSITIONAL, child(tree, word, g.AS_CASE, 0)
        if not 0 < marker < word:
            relation, head, dependent = g.COMPOUND_OF, max(head, word), min(head, word)
    elif role == g.AS_FIXED and _ends_fixed_phrase(tree, word):
        relation, head, marker = g.CASE_MARKED, word, head
        tree[word, CLASS] = g.NOUN
    elif role == g.AS_COMPOUND or (role == g.AS_OBLIQUE and not below & g.AS_CASE):
        relation = g.COMPOUND_OF  # or a bare genitive, as in "proces privatizacije"
        head, dependent = max(head, word), min(head, word)
    elif role == g.AS_CONJUNCT and 2 <= word - head <= 3:
        alike = tree[word, CLASS] == tree[head, CLASS]
        bare = word - head == 2 or tree[word - 1, ROLE] == g.AS_DETERMINER
        if alike and bare and tree[head + 1, ROLE] == g.AS_COORDINATOR:
            relation, marker = g.JOINED_TO, head + 1
    if relation:
        count = _add(links, count, relation, head, dependent, marker, 0)
    if below & g.AS_CASE and not role & (PHRASE_ROLES | g.AS_CONJUNCT | g.AS_DETERMINER):
        marker, more = _case_marker(tree, word, stack, 0)  # UD's "was in trouble"
        count = _add(links, count, g.CASE_MARKED, word, word, marker, more)
    return count


def find_links(tree: np.ndarray, size: int, stack: np.ndarray, links: np.ndarray) -> int:
    """A verb's links to its arguments stand together, its objects first."""
    count = 0
    for word in range(1, size + 1):
        if tree[word, CLASS] == g.VERB:
            count = _of_verb(tree, word, stack, links, count)
        elif tree[word, BELOW] & PHRASE_ROLES and tree[word, CLASS] != g.ADPOSITION:
            count = _prepositional(tree, word, False, stack, links, count)
        if count == g.MAX_FOUND:
            return count
    for word in range(1, size + 1):
        count = _to_its_head(tree, word, stack, links, count)
    return count
