"""Expressions that are known beforehand: a dictionary's entries, found by any wording."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from fastajl.lang.language import Language, plain
from fastajl.phrases.pattern import (
    AFTER_OWNER,
    IS_FILLER,
    BadPattern,
    Pattern,
    Wording,
    pattern_of,
)
from fastajl.phrases.vocabulary import Vocabulary

LITERAL = ("never", "sometimes", "often")  # how often an entry's words are meant literally
# The usual score of an entry, by its class and then by LITERAL.
_SCORES = {
    "idiom": (0.1, 0.25, 0.45),
    "phrasal verb": (0.2, 0.35, 0.5),
    "light verb": (0.4, 0.45, 0.5),
}
_OWNED = "<owner>"  # stands for any possessive


class Entry(NamedTuple):
    text: str  # its pattern
    verdict: str = "idiom"  # its class
    literal: str = "sometimes"
    meaning: str | None = None
    scene: str = ""  # words that a literal use tends to have nearby

    @property
    def score(self) -> float:
        """One that suits it, where a corpus has no evidence."""
        return _SCORES.get(self.verdict, (0.7, 0.8, 0.9))[LITERAL.index(self.literal)]


class Dictionary:
    """Entries, found by any of their wordings. Of two with the same words, the later one wins.

    Args:
        entries: In order.
        language: Theirs.
        vocabulary: A corpus's words, which say what a word is a form of.
    """

    def __init__(
        self, entries: Iterable[Entry], language: Language, vocabulary: Vocabulary | None = None
    ) -> None:
        self.entries, self.language, self.vocabulary = list(entries), language, vocabulary
        self.pattern = functools.cache(self._pattern)
        self.like = functools.lru_cache(1 << 14)(self._like)
        self._holding = functools.cache(self._holding_of)
        self._forms = functools.cache(self._forms_of)
        cut = itertools.chain(language.clitics.values(), *language.contractions.values())
        fillers = language.articles | language.possessives | language.reflexives
        self._unindexed = fillers.union(language.slots, language.contractions, cut)
        self._particles = language.grammatical - self._unindexed  # found in just one form
        self._lemmas, self._keys = functools.cache(self._lemmas_of), functools.cache(self._keys_of)

    def _pattern(self, entry: Entry) -> Pattern:
        pattern = pattern_of(entry.text, self.language)._replace(is_cited=True)
        first = pattern.wordings[0]
        if first[0].choices[0] in self.language.grammatical and any(x.article for x in first):
            # "In my book" is no "in his book".
            wordings = (
                tuple(
                    x._replace(marks=x.marks & ~AFTER_OWNER)
                    if x.article in self.language.possessives
                    else x
                    for x in one
                )
                for one in pattern.wordings
            )
            pattern = pattern._replace(wordings=tuple(wordings))
        if entry.verdict != "phrasal verb" or not self.language.fixed_order:
            return pattern
        is_particle = len(pattern.wordings[0]) == 2 and not pattern.ends_in_slot
        if entry.literal == LITERAL[0] and pattern.words[-1] in self.language.directions:
            is_particle = False  # parsers take it for a preposition in "hunt down the killer"
        return pattern._replace(kind="verb-particle" if is_particle else "verb-preposition")

    def _lemmas_of(self, word: str) -> frozenset[str]:
        """The word in each spelling, and what it may be a form of."""
        language, vocabulary = self.language, self.vocabulary
        found = {*language.spellings(word), *language.stand_ins.get(word, ())}
        if word in language.grammatical:
            return frozenset(found)
        if vocabulary and (own := vocabulary.lemmas_of(word)):
            return frozenset(found | {vocabulary.lemmas[at] for at in own})
        guesses = {one for x in ("verb", "noun") for one in language.dictionary_forms(word, x)}
        return frozenset(found | guesses - language.grammatical)

    @functools.cached_property
    def _holders(self) -> dict[str, list[int]]:
        """For each run of letters, the entries that have it."""
        holders, texts = defaultdict(list), "\0".join(entry.text for entry in self.entries)
        for at, text in enumerate(re.sub(r"[^\w\s\0]|_", " ", plain(texts)).split("\0")):
            for word in text.split():
                holders[word].append(at)
        return holders

    def _keys_of(self, pattern: Pattern) -> list[list[tuple[frozenset[str], str]]]:
        """For each wording: what each word may be, and its determiner; no last preposition."""
        keys, grammatical = [], self.language.grammatical
        for wording in pattern.wordings:
            is_content = [grammatical.isdisjoint(word.choices) for word in wording]
            closes = len(wording) > 2 and is_content[-2:] == [True, False]
            closes &= self.language.directions.isdisjoint(wording[-1].choices)
            keys.append(
                [
                    (
                        frozenset(word.choices).union(*map(self._lemmas, word.choices)),
                        f"{_OWNED}/{word.article}".rstrip("/")
                        if word.marks & AFTER_OWNER
                        else word.article,
                    )
                    for word in wording[: len(wording) - (closes and sum(is_content) > 1)]
                ]
            )
        return keys

    def _like(self, phrase: str | Pattern) -> list[tuple[int, Entry, Wording]]:
        """Each wording with the phrase's words, in any form, after the determiners that differ.

        The closest comes first. A difference counts 1 if the phrase merely lacks a determiner or
        has another article, and 10 if it may make another expression: "take (one's) place".
        """
        if isinstance(phrase, str) and not self._may_have(phrase):
            return []
        try:
            pattern = pattern_of(phrase, self.language) if isinstance(phrase, str) else phrase
        except BadPattern:
            return []
        found, own = [], self._keys_of(pattern)
        words = [
            choices
            for word in pattern.wordings[-1][: len(own[-1])]
            if not word.marks & IS_FILLER
            for choices in zip(*(one.split("-") for one in word.choices), strict=False)
        ]
        holders = [
            (functools.reduce(frozenset.union, map(self._holding, choices)), choices)
            for choices in words
            if all(map(str.isalpha, choices))
        ]
        fewest = min((some for some, _ in holders), key=len, default=frozenset[int]())
        sure = (some for some, choices in holders if self._particles.issuperset(choices))
        for at in fewest.intersection(*sure):
            theirs = self.pattern(entry := self.entries[at])
            pairs = itertools.product(own, zip(self._keys(theirs), theirs.wordings, strict=True))
            for key, (other, wording) in pairs:
                if len(key) == len(other) and all(
                    a & b for (a, _), (b, _) in zip(key, other, strict=True)
                ):
                    reworded = pattern.words != tuple(word.choices[0] for word in wording)
                    order = reworded, theirs.ends_in_slot != pattern.ends_in_slot, -at
                    found.append((self._differences(key, other, wording), order, entry, wording))
        return [(one[0], *one[2:]) for one in sorted(found, key=lambda one: one[:2])]

    def _may_have(self, phrase: str) -> bool:
        """A quick test for long lists: whether one entry has all the plainly written words."""
        words = [] if "/" in phrase or "(" in phrase or "[" in phrase else plain(phrase).split()
        while words and (words[-1] in self.language.grammatical or words[-1] in self._unindexed):
            words.pop()  # an entry may lack a last preposition
        holders = [self._holding(x) for x in words if x.isalpha() and x not in self._unindexed]
        return not holders or bool(frozenset.intersection(*holders))

    def _holding_of(self, word: str) -> frozenset[int]:
        holders, language, forms = self._holders, self.language, set[str]()
        for lemma in self._lemmas(word):
            regular = self._forms(lemma[:1] * language.fixed_order).get(lemma, ())
            forms.update([lemma], regular, language.irregular_forms.get(lemma, ()))
        return frozenset(at for form in forms for at in holders.get(form, ()))

    def _forms_of(self, start: str) -> dict[str, list[str]]:
        """The entries' words that start so, by what they may be forms of."""
        forms, words = defaultdict(list), [one for one in self._holders if one.startswith(start)]
        for word, kind in itertools.product(words, ("verb", "noun")):
            if not self.language.fixed_order:
                lemmas: Iterable[str] = self._lemmas(word)
            else:  # the rules are quicker than the corpus, and guess enough
                lemmas = self.language.dictionary_forms(word, kind)[1:]
            for lemma in lemmas:
                forms[lemma].append(word)
        return forms

    def _differences(
        self, key: list[tuple[Any, str]], other: list[tuple[Any, str]], wording: Wording
    ) -> int:
        grammatical, total = self.language.grammatical, 0
        is_content = [grammatical.isdisjoint(word.choices) for word in wording]
        is_short = sum(is_content) < 2 and not is_content[0]  # "in a way" is no "in the way"
        for at, ((forms, own), (_, its)) in enumerate(zip(key, other, strict=True)):
            if sum(is_content) < 2 and forms.isdisjoint(wording[at].choices):
                total += 10  # "hand off" is no "hands off"
            articles = {x for one in its.split("/") for x in self._lemmas(one)}
            if own != its and articles.isdisjoint(own.split("/")):
                is_slight = not own or not at or (bool(its) and _OWNED not in own + its)
                total += 1 if is_slight and not is_short else 10
        return total

    def has(self, phrase: str) -> bool:
        """Whether it is an entry, a part of one ("brass tacks") or a longer wording of one."""
        if self.like(phrase):
            return True
        words = plain(phrase).split()
        rest = words[1:]  # "go out on a limb"
        if len(rest) > 2 and self.like(" ".join(rest[rest[0] in self.language.slots :])):
            return True
        try:
            own = pattern_of(phrase, self.language).wordings[0]
        except BadPattern:
            return False
        holders = [self._holding(word.choices[0]) for word in self._content(own)]
        return any(
            self._overlap(own, wording, is_long=len(words) > 2)
            for at in frozenset[int]().union(*(a & b for a, b in itertools.pairwise(holders)))
            for wording in self.pattern(self.entries[at]).wordings
        )

    def _content(self, wording: Wording) -> Wording:
        return tuple(x for x in wording if self.language.grammatical.isdisjoint(x.choices))

    def _overlap(self, own: Wording, theirs: Wording, is_long: bool) -> bool:
        """Whether one is the other with a word of content added at an end, or with small words."""
        mine, its = self._content(own), self._content(theirs)
        if min(len(mine), len(its)) < 2 or abs(len(mine) - len(its)) > 1:
            return False
        if len(mine) == len(its) and is_long:
            own, theirs = mine, its
        short, long = sorted((own, theirs), key=len)
        return any(
            all(
                not self._lemmas(a.choices[0]).isdisjoint(b.choices)
                or not self._lemmas(b.choices[0]).isdisjoint(a.choices)
                for a, b in zip(short, long[start:], strict=False)
            )
            for start in range(len(long) - len(short) + 1)
        )

    def find(self, phrase: str | Pattern) -> Entry | None:
        """The entry for a phrase: "spilled the beans" finds "spill the beans"."""
        return next((entry for apart, entry, _ in self.like(phrase) if apart < 10), None)
