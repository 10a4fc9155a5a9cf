"""The one extractor: from sentences to the occurrences of every kind of phrase, and to tuples."""

from typing import NamedTuple

import numpy as np

from fastajl.kernels.plain import PlainKernel, lowest_bit, prefetch_row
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

# A kind is a bit. `Rules.kinds` says which allow each relation of a link, and each class of its
# head, its dependent and its marker.
RELATIONS, HEADS, DEPENDENTS, MARKERS = range(4)
# The columns of `Rules.shapes`: whether a kind's noun is the link's head, and whether its head,
# particle, marker and dependent are words of the phrase.
NOUN_IS_HEAD, TAKES_HEAD, TAKES_PARTICLE = range(3)
# The columns of a tuple: tokens, or -1, then MORE as in an occurrence.
SUBJECT, VERB, OBJECT, PREPOSITION, NOUN, PARTICLE, PREPOSITION_MORE, IN_SENTENCE = range(8)
# The places of `Found.counts`.
OCCURRENCES, TUPLES, TOO_MANY, WITH_PARTICLE, DITRANSITIVE, WITHOUT_NOUN = range(6)
MODIFIER_ROLES = g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_NUMBER


class Parsed(NamedTuple):
    starts: np.ndarray
    words: np.ndarray
    heads: np.ndarray
    labels: np.ndarray
    traits: np.ndarray  # for each word type
    roles: np.ndarray  # for each label and class
    languages: np.ndarray  # for each sentence: its first row of `flags`, and flags that it bars
    flags: np.ndarray  # a lemma and its flags in one language, at that lemma's last bits
    mask: int  # those bits


class Rules(NamedTuple):
    kinds: np.ndarray
    shapes: np.ndarray
    verbal: int  # the kinds that a copula cannot head
    wordings: int  # whether to find articles, modifiers and passives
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
    traits: np.ndarray  # for each token, with its language's flags and its role


def _load(parsed: Parsed, sentence: int, tree: np.ndarray, traits: np.ndarray) -> int:
    """Returns its number of words."""
    start, stop = parsed.starts[sentence], parsed.starts[sentence + 1]
    own, barred = parsed.languages[sentence, 0], parsed.languages[sentence, 1]
    for token in range(start, stop):
        prefetch_row(parsed.traits, parsed.words[min(token + 32, len(parsed.words) - 1)])
        word, at = parsed.words[token], token - start + 1
        lemma, flags = parsed.traits[word, g.LEMMA], parsed.traits[word, g.FLAGS]
        row = own + (lemma & parsed.mask)
        flags |= parsed.flags[row, 1] * (parsed.flags[row, 0] == lemma)
        role = parsed.roles[parsed.labels[token], parsed.traits[word, g.CLASS_NUMBER]]
        tree[at, HEAD] = parsed.heads[token]
        tree[at, LEMMA] = traits[token, g.LEMMA] = lemma
        tree[at, CLASS] = traits[token, g.CLASS] = parsed.traits[word, g.CLASS]
        tree[at, FLAGS] = traits[token, g.FLAGS] = flags & ~barred
        tree[at, ROLE] = traits[token, g.ROLE] = role
    tree[stop - start + 1, CLASS] = tree[stop - start + 1, BELOW] = 0
    return stop - start


def _wording(tree: np.ndarray, noun: int, dependent: int) -> tuple[int, int]:
    """The noun's article and its nearest modifier, other than the phrase's dependent."""
    modifier, other = 0, child(tree, noun, MODIFIER_ROLES, 0)
    while other:
        if other != dependent and (not modifier or abs(other - noun) < abs(modifier - noun)):
            modifier = other
        other = child(tree, noun, MODIFIER_ROLES, other)
    article = child(tree, noun, g.AS_DETERMINER, 0)
    if article == dependent:  # a possessor
        article = child(tree, dependent, g.AS_DETERMINER, 0)
    return article, modifier


def _add_occurrences(scratch: Scratch, links: int, rules: Rules, before: int, found: Found) -> None:
    """`before` is the token before the sentence's first."""
    tree, rows, at, shapes = (
        scratch.tree,
        found.occurrences,
        found.counts[OCCURRENCES],
        rules.shapes,
    )
    end = at + g.MAX_FOUND
    for link in range(links):
        head, word = scratch.links[link, FROM], scratch.links[link, TO]
        marker, relation = scratch.links[link, MARKER], scratch.links[link, RELATION]
        kinds = rules.kinds[lowest_bit(relation), RELATIONS]
        kinds &= rules.kinds[lowest_bit(tree[head, CLASS]), HEADS]
        kinds &= rules.kinds[lowest_bit(tree[word, CLASS]), DEPENDENTS]
        kinds &= rules.kinds[lowest_bit(tree[marker, CLASS]), MARKERS]
        kinds &= ~(rules.verbal * (tree[head, FLAGS] & g.COPULA > 0))
        kinds *= (head != word) | (relation == g.CASE_MARKED)
        while kinds and at < end:
            kind, kinds = lowest_bit(kinds), kinds & kinds - 1
            particle = child(tree, head, g.AS_PARTICLE * shapes[kind, TAKES_PARTICLE], 0)
            article = modifier = passive = 0
            if rules.wordings:
                article, modifier = _wording(
                    tree, head if shapes[kind, NOUN_IS_HEAD] else word, word
                )
                passive = tree[head, CLASS] == g.VERB and is_passive(tree, head)
            words = head, particle, marker, word, article, modifier
            for column in range(len(words)):
                rows[at, g.HEAD + column] = before + words[column] if words[column] else -1
            for slot in range(4):
                is_own = (words[slot] > 0) & (shapes[kind, TAKES_HEAD + slot] > 0)
                found.keys[at, 1 + slot] = tree[words[slot], LEMMA] | is_own - 1
            rows[at, g.KIND] = found.keys[at, 0] = kind
            rows[at, g.MORE], rows[at, g.PASSIVE] = scratch.links[link, MORE], passive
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
        size = _load(parsed, sentence, tree, found.traits)
        connect(tree, size)
        count = find_links(tree, size, scratch.stack, links)
        _add_occurrences(scratch, count, rules, before, found)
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
