"""The one extractor: from sentences to the occurrences of every kind of phrase, and to tuples."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.plain import PlainKernel
from fastajl.lang import grammar as g
from fastajl.phrases.links import FROM, MARKER, MORE, RELATION, TO, find_links
from fastajl.phrases.trees import (
    BELOW,
    CLASS,
    FLAGS,
    HEAD,
    LEMMA,
    ROLE,
    child,
    connect,
    is_passive,
    reflexive,
)

# The columns of the table of kinds: a link's relations and word classes, whether the phrase's noun
# is the link's head, and whether its head, particle, marker and dependent are words of the phrase.
RELATIONS, HEADS, DEPENDENTS, MARKERS, NOUN_IS_HEAD, TAKES_HEAD, TAKES_PARTICLE = range(7)
# The columns of a tuple: tokens, or -1, then MORE as in an occurrence.
SUBJECT, VERB, OBJECT, PREPOSITION, NOUN, PARTICLE, PREPOSITION_MORE, IN_SENTENCE = range(8)
# The places of `Found.counts`.
OCCURRENCES, TUPLES, TOO_MANY, WITH_PARTICLE, DITRANSITIVE, WITHOUT_NOUN = range(6)
MODIFIER_ROLES = g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_NUMBER


class Parsed(NamedTuple):
    starts: np.ndarray
    traits: np.ndarray  # for each token
    heads: np.ndarray
    roles: np.ndarray


class Rules(NamedTuple):
    kinds: np.ndarray
    arguments: int  # the classes that a tuple's nouns may have; 0 for no tuples
    skip_particles: bool
    skip_ditransitives: bool
    objects: int  # the relations that count as objects


class Scratch(NamedTuple):
    tree: np.ndarray
    stack: np.ndarray
    links: np.ndarray


class Found(NamedTuple):
    occurrences: np.ndarray
    keys: np.ndarray  # for each occurrence: its kind and four lemmas
    tuples: np.ndarray
    counts: np.ndarray


def _next_phrase(tree: np.ndarray, size: int, last: int, head: int) -> tuple[int, int]:
    """A preposition that follows the word `last` and belongs to it or to `head`, and its noun."""
    word = last + 1
    if word > size or tree[word, CLASS] != g.ADPOSITION:
        return 0, 0
    noun, owner = child(tree, word, g.AS_ITS_NOUN, 0), tree[word, HEAD]
    if tree[word, ROLE] == g.AS_FIXED and tree[last, ROLE] == g.AS_FIXED:  # "in spite of"
        return word, 0
    if tree[word, ROLE] == g.AS_CASE:
        noun, owner = owner, tree[owner, HEAD]
    return (word, noun) if owner in (last, head) else (0, 0)


def _add_occurrences(
    scratch: Scratch, size: int, links: int, kinds: np.ndarray, before: int, found: Found
) -> None:
    """`before` is the token before the sentence's first."""
    tree, rows, at = scratch.tree, found.occurrences, found.counts[OCCURRENCES]
    end = at + g.MAX_FOUND
    for link in range(links):
        head, word = scratch.links[link, FROM], scratch.links[link, TO]
        marker = scratch.links[link, MARKER]
        for kind in range(len(kinds)):
            if not (
                kinds[kind, RELATIONS] & scratch.links[link, RELATION]
                and kinds[kind, HEADS] & tree[head, CLASS]
                and kinds[kind, DEPENDENTS] & tree[word, CLASS]
                and kinds[kind, MARKERS] & tree[marker, CLASS]
                and (head != word or scratch.links[link, RELATION] == g.CASE_MARKED)
                and at < end
            ):
                continue
            noun = head if kinds[kind, NOUN_IS_HEAD] else word
            particle = child(tree, head, g.AS_PARTICLE * kinds[kind, TAKES_PARTICLE], 0)
            modifier, other = 0, child(tree, noun, MODIFIER_ROLES, 0)
            while other:
                if other != word and (not modifier or abs(other - noun) < abs(modifier - noun)):
                    modifier = other
                other = child(tree, noun, MODIFIER_ROLES, other)
            following, its_noun = _next_phrase(tree, size, max(word, noun, particle), head)
            article = child(tree, noun, g.AS_DETERMINER, 0)
            if article == word:  # a possessor
                article = child(tree, word, g.AS_DETERMINER, 0)
            words = head, particle, marker, word, article, modifier, following, its_noun
            for column in range(len(words)):
                rows[at, g.HEAD + column] = before + words[column] if words[column] else -1
            for slot in range(4):
                is_own = (words[slot] > 0) & (kinds[kind, TAKES_HEAD + slot] > 0)
                found.keys[at, 1 + slot] = tree[words[slot], LEMMA] if is_own else -1
            rows[at, g.KIND] = found.keys[at, 0] = kind
            rows[at, g.MORE] = scratch.links[link, MORE]
            rows[at, g.PASSIVE] = tree[head, CLASS] == g.VERB and is_passive(tree, head)
            own = reflexive(tree, head)
            rows[at, g.REFLEXIVE_TOKEN] = before + own if own else -1
            at += 1
    found.counts[OCCURRENCES] = at


def _distinct(
    scratch: Scratch, first: int, last: int, relations: int, classes: int, top: int
) -> int:
    """The words of some of a verb's links, one for each lemma."""
    tree, stack, links, start = scratch.tree, scratch.stack, scratch.links, top
    for link in range(first, last):
        word = links[link, TO]
        if links[link, RELATION] & relations and tree[word, CLASS] & classes:
            stack[top], at = word, start
            while tree[stack[at], LEMMA] != tree[word, LEMMA]:
                at += 1
            top += at == top
    return top


def _add_clause(
    scratch: Scratch, first: int, last: int, rules: Rules, before: int, found: Found, end: int
) -> None:
    """The tuples of the verb whose links run from `first` to `last`. They stop at row `end`."""
    tree, stack, links, rows = scratch.tree, scratch.stack, scratch.links, found.tuples
    verb, at, indirect = links[first, FROM], found.counts[TUPLES], False
    particle = child(tree, verb, g.AS_PARTICLE, 0)
    for link in range(first, last):
        if links[link, RELATION] == g.INDIRECT_OF:
            same = first
            while links[same, TO] != links[link, TO]:
                same += 1
            indirect |= links[same, RELATION] != g.OBJECT_OF
    objects = _distinct(scratch, first, last, rules.objects, rules.arguments, 0)
    subjects = _distinct(scratch, first, last, g.SUBJECT_OF | g.AGENT_OF, rules.arguments, objects)
    if particle and rules.skip_particles:
        found.counts[WITH_PARTICLE] += 1
    elif indirect and rules.skip_ditransitives:
        found.counts[DITRANSITIVE] += 1
    elif not objects:
        found.counts[WITHOUT_NOUN] += 1
    else:
        stack[subjects] = 0
        for link in range(first, last):  # the first, an object's, stands for no preposition
            marker, noun = links[link, MARKER], links[link, TO] * (link > first)
            attached = links[link, RELATION] == g.PREPOSITIONAL
            if link > first and not (attached and tree[noun, CLASS] & rules.arguments):
                continue
            for k in range(min(objects * max(subjects - objects, 1), end - at)):
                subject, thing = stack[objects + k // objects], stack[k % objects]
                words = subject, verb, thing, marker, noun, particle
                for column in range(len(words)):
                    rows[at, column] = before + words[column] if words[column] else -1
                rows[at, PREPOSITION_MORE] = links[link, MORE]
                at += 1
        found.counts[TUPLES] = at


@PlainKernel
def extract(parsed: Parsed, first: int, rules: Rules, scratch: Scratch, found: Found) -> int:
    """Work from sentence `first` until `found` is nearly full, and return the next sentence."""
    tree, links, counts = scratch.tree, scratch.links, found.counts
    tree[0, CLASS] = g.OTHER
    for sentence in range(first, len(parsed.starts) - 1):
        occurrences, tuples = counts[OCCURRENCES], counts[TUPLES]
        if max(occurrences, tuples) + g.MAX_FOUND > len(found.tuples):
            return sentence
        before = parsed.starts[sentence] - 1
        size = parsed.starts[sentence + 1] - before - 1
        for word in range(1, size + 1):
            token = before + word
            tree[word, HEAD], tree[word, ROLE] = parsed.heads[token], parsed.roles[token]
            tree[word, CLASS] = parsed.traits[token, g.CLASS]
            tree[word, FLAGS] = parsed.traits[token, g.FLAGS]
            tree[word, LEMMA] = parsed.traits[token, g.LEMMA]
        tree[size + 1, CLASS] = tree[size + 1, BELOW] = 0
        connect(tree, size)
        count = find_links(tree, size, scratch.stack, links)
        _add_occurrences(scratch, size, count, rules.kinds, before, found)
        start = 0
        while rules.arguments and start < count < g.MAX_FOUND:
            end = start + 1
            if links[start, RELATION] == g.OBJECT_OF:
                while end < count and links[end, FROM] == links[start, FROM]:
                    if links[end, RELATION] > g.PREPOSITIONAL:
                        break
                    end += 1
                _add_clause(scratch, start, end, rules, before, found, tuples + g.MAX_FOUND)
            start = end
        if max(count, counts[OCCURRENCES] - occurrences, counts[TUPLES] - tuples) >= g.MAX_FOUND:
            counts[OCCURRENCES], counts[TUPLES] = occurrences, tuples
            counts[TOO_MANY] += 1
        for row in range(occurrences, counts[OCCURRENCES]):
            found.occurrences[row, g.SENTENCE] = sentence
        for row in range(tuples, counts[TUPLES]):
            found.tuples[row, IN_SENTENCE] = sentence
    return len(parsed.starts) - 1
