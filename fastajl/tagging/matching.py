"""Whether the words of a typed phrase, found in a parsed sentence, belong together there."""

import itertools
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from fastajl.io.files import normal
from fastajl.io.sentences import Lexicon
from fastajl.lang import grammar as g
from fastajl.phrases.extractor import Extracted
from fastajl.phrases.resolving import Word
from fastajl.phrases.typed import FILLERS
from fastajl.tagging.locating import ARTICLES, Located, Pattern, tokens_of

OWNER_REACH = 4  # tokens before its noun at which a possessive may stand
_POSSESSIVES = FILLERS - ARTICLES | {"'s", "'", "whose"}
_MODIFIERS = g.AS_DETERMINER | g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_ADVERB | g.AS_NUMBER
# What may stand on the other side of its verb: "the beans were spilled".
_MOVABLE = g.AS_PASSIVE_SUBJECT | g.AS_OBJECT | g.AS_PREPOSITION | g.AS_OBLIQUE | g.AS_PARTICLE


def plain(text: str) -> str:
    return normal(text).replace("’", "'")


@lru_cache(1 << 16)
def plain_form(word_type: str) -> str:
    return plain(word_type.partition("\t")[0])


class Sentence:
    """The tokens `own` of a batch, counted from its own start."""

    def __init__(self, found: Extracted, lexicon: Lexicon, number: int, own: slice) -> None:
        self.found, self.number, self.start = found, number, own.start
        sentences, traits = found.sentences, found.traits[own]
        types, lemmas = lexicon.types.strings, lexicon.lemmas.strings
        self.texts = [plain_form(types[word]) for word in sentences.words[own].tolist()]
        self.lemmas = [(lemmas[lemma],) for lemma in traits[:, g.LEMMA].tolist()]
        self.heads = (sentences.heads[own] - 1).tolist()
        self.roles = lexicon.roles(sentences.labels[own], traits).tolist()
        self.classes = traits[:, g.CLASS].tolist()

    @cached_property
    def links(self) -> list[list[int]]:
        """The words of each of the extractor's occurrences, in the order in which it is cited."""
        rows = np.flatnonzero(self.found.occurrences[:, g.SENTENCE] == self.number).tolist()
        return [[at - self.start for at in self.found.positions(row)] for row in rows]

    def matches(self, pattern: Pattern) -> Iterator[Located]:
        """No two share a word. Each takes in an opening article, and any "oneself"."""
        taken: set[int] = set()
        for found in pattern.locate(self.texts, self.lemmas):
            if not found.is_whole or taken.intersection(found.needed):
                continue
            first, more = found.tokens[0], list[int]()
            if "oneself" in pattern.texts and not (more := self._reflexive(found.needed)):
                continue
            if self._holds(pattern, found.needed):
                taken.update(found.needed)
                more += [first - 1] * (pattern.texts[0] in ARTICLES and self._led(pattern, first))
                yield found._replace(tokens=sorted({*found.tokens, *more}))

    def _reflexive(self, tokens: list[int]) -> list[int]:
        near = range(max(tokens[0] - 1, 0), min(tokens[-1] + 2, len(self.texts)))
        return [at for at in near if self.texts[at].endswith(("self", "selves"))][:1]

    def _led(self, pattern: Pattern, at: int) -> bool:
        return at > 0 and self.texts[at - 1] in pattern.allowed

    def _fits(self, at: int, word: Word, before: str) -> bool:
        """`before` is what was typed in front of it. "In the making" has no verb."""
        if self.texts[at] != word.text and self.lemmas[at][0] not in word.lemmas:
            return False
        nearby = self.texts[max(at - OWNER_REACH, 0) : at]
        if before in _POSSESSIVES - {"her"} and _POSSESSIVES.isdisjoint(nearby):
            return False
        is_verb = self.classes[at] & (g.VERB | g.AUXILIARY)
        return not (is_verb and before in FILLERS and FILLERS.isdisjoint(nearby[-1:]))

    def _holds(self, pattern: Pattern, free: list[int]) -> bool:
        tokens: list[int] = []  # in the phrase's order
        typed = itertools.pairwise(["", *pattern.texts])
        for word in pattern.words:
            before = next((before for before, text in typed if text == word.text), "")
            fitting = [at for at in free if at not in tokens and self._fits(at, word, before)]
            if not fitting:
                return False
            tokens.append(fitting[0])
        if len(tokens) == 1:  # "the works" is nothing without its article
            return pattern.texts[0] not in FILLERS or self._led(pattern, tokens[0])
        between = self.classes[tokens[-2] + 1 : tokens[-1]]
        if self.roles[tokens[-1]] == g.AS_PREPOSITION and g.ADPOSITION in between:
            return False  # "went to Paris on Monday" is no use of "go on"
        return self._are_adjacent(pattern, tokens) or self._are_joined(tokens)

    def _are_adjacent(self, pattern: Pattern, tokens: list[int]) -> bool:
        allowed = {*pattern.allowed, *FILLERS, *tokens_of(pattern.phrase), "-"}
        return tokens == sorted(tokens) and all(
            at in tokens
            or self.texts[at] in allowed
            or (self.roles[at] & _MODIFIERS and at < self.heads[at] <= tokens[-1])
            or (pattern.slots and self.classes[at] & g.PERSONAL)
            for at in range(tokens[0], tokens[-1])
        )

    def _are_joined(self, tokens: list[int]) -> bool:
        """By the tree or by links, in the roles that the phrase's own order gives its words."""
        ranks = {at: rank for rank, at in enumerate(tokens)}
        groups = [
            {at, head}
            for at in tokens
            if (head := self.heads[at]) in ranks
            and (
                (at < head) == (ranks[at] < ranks[head])
                or (self.roles[at] & _MOVABLE and self.classes[head] & g.VERB)
            )
        ]
        for link in self.links:
            own = [ranks[at] for at in link if at in ranks]
            if len(own) == len(link) and own[0] == min(own):
                groups.append(set(link))
        reached = {tokens[0]}
        for _ in tokens:
            reached = reached.union(*(group for group in groups if group & reached))
        return len(reached) == len(tokens)
