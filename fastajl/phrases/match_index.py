"""Patterns as the arrays that the matcher's loops read.

A *term* is the set of strings that one word of a pattern accepts. Each wording is indexed by its
rarest term. Python sees each distinct word once, and arrays do the rest.
"""

import contextlib
import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastajl.io.strings import SPACE, Numbering, Strings
from fastajl.lang import grammar as g
from fastajl.lang.kinds import NAMES
from fastajl.lang.language import Language, plain
from fastajl.phrases import match_rules as m
from fastajl.phrases.pattern import (
    AFTER_PAUSE,
    AFTER_SLOT,
    IS_FILLER,
    BadPattern,
    Pattern,
    Word,
    is_bare,
    pattern_of,
)
from fastajl.phrases.vocabulary import Vocabulary

JOINERS, PAUSES = "- ‐ ‑ \" ' “ ” „ « »".split(), ", ; : . ! ? ( ) [ ] — – -- ... /".split()
COMMON = 4000  # the rank of a word
LONG = 5  # words, from which a wording is itself in any form: "her heart was not in it"
# How a word stands: first in its wording, as a dictionary cites it, or in the one form that counts.
_OPENS, _CITED, _FROZEN = 1, 2, 4
_NEEDS = {"verb-particle": m.PARTICLE | m.VERB_FIRST, "verb-preposition": m.VERB_FIRST}
_UNSEEN = 1 << 30  # the rank of a word that the vocabulary lacks
_NO_STRING = "\t"  # which no word is
_BLANKS = [f"ᚠ{at}ᚠ" for at in range(50)]  # bare words of no language
# A word's strings as typed, their lemmas, the rank of the commonest, and its marks.
_Term = tuple[list[str], list[str], int, int]


def _ranges(sizes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The items of the chosen groups, where groups of these sizes stand end to end."""
    own = sizes[chosen]
    return np.arange(own.sum()) + (np.cumsum(sizes)[chosen] - np.cumsum(own)).repeat(own)


class Patterns(NamedTuple):
    """Many patterns, with all their wordings and all their words end to end."""

    choices: list[tuple[str, ...]]  # those of any word or article, after a first one for none
    words: np.ndarray  # a word's choices, its article's, and its marks
    sizes: np.ndarray  # of each wording
    wordings: np.ndarray  # how many each pattern has
    needs: np.ndarray  # for each pattern
    is_cited: np.ndarray

    @classmethod
    def of(cls, patterns: Sequence[Pattern]) -> "Patterns":
        every = [wording for pattern in patterns for wording in pattern.wordings]
        distinct, numbers = dict[Word, int](), dict[tuple[str, ...], int]({("",): 0})
        which = [distinct.setdefault(word, len(distinct)) for own in every for word in own]
        words = [
            (
                numbers.setdefault(choices, len(numbers)),
                numbers.setdefault(tuple(article.split("/")), len(numbers)),
                marks,
            )
            for choices, article, marks in distinct
        ]
        return cls(
            list(numbers),
            np.array(words, np.int32).reshape(-1, 3)[which],
            np.array([*map(len, every)], int),
            np.array([len(pattern.wordings) for pattern in patterns], int),
            np.array([*map(_needs, patterns)], int),
            np.array([pattern.is_cited for pattern in patterns], bool),
        )

    @classmethod
    def read(
        cls, texts: Sequence[str], kinds: np.ndarray, language: Language
    ) -> tuple["Patterns", np.ndarray]:
        """What `pattern_of` makes of a corpus's headwords, and the rows of those with two words.

        Thousands differ only in their bare words. So those are left blank, `pattern_of` reads each
        distinct frame once, and arrays fill the words in.
        """
        words, owners = Strings.of(texts).lowered(plain).words()
        which, firsts = (distinct := Numbering()).add(words), owners.searchsorted(range(len(texts)))
        spelled, places = distinct.strings.tolist(), np.arange(len(words)) - firsts[owners]
        is_blank = np.array([is_bare(word, language) for word in spelled], bool)[which]
        is_choice = np.array(["/" in word for word in spelled], bool)[which]
        is_blank &= (places < len(_BLANKS)) & (np.bincount(owners, is_choice)[owners] == 0)
        pieces = np.where(is_blank, distinct.add(_BLANKS).take(places, mode="clip"), which)
        pieces = np.insert(pieces, firsts, distinct.add(NAMES)[kinds])
        endings = np.full(len(pieces), SPACE)
        endings[firsts + np.arange(len(texts)) - 1] = 0
        framed = (frames := Numbering()).add(
            Strings.parted(distinct.strings[pieces].gathered(endings))
        )
        readable, numbers = list[Pattern](), np.full(len(frames), -1)
        for at, (kind, _, text) in enumerate(one.partition(" ") for one in frames.strings):
            with contextlib.suppress(BadPattern):
                pattern = pattern_of(text, language, kind)
                if len(pattern.wordings[-1 if language.prefixes else 0]) > 1:  # "ablehnen" is two
                    numbers[at] = len(readable)
                    readable.append(pattern)
        rows, blank = np.flatnonzero(numbers[framed] >= 0), cls.of(readable)
        chosen = numbers[framed[rows]]
        wordings = _ranges(blank.wordings, chosen)
        filled, sizes = blank.words[_ranges(blank.sizes, wordings)], blank.sizes[wordings]
        blanks = dict(zip(_BLANKS, itertools.count()))
        holes = np.array([blanks.get(one[0], -1) for one in blank.choices])[filled[:, m.TERM]]
        holders = firsts[rows].repeat(blank.wordings[chosen]).repeat(sizes)
        choices = dict(zip(blank.choices, itertools.count()))
        own = np.array([choices.setdefault((word,), len(choices)) for word in spelled], int)
        filled[holes >= 0, m.TERM] = own[which[(holders + holes)[holes >= 0]]]
        return cls(list(choices), filled, sizes, *(one[chosen] for one in blank[3:])), rows


def _needs(pattern: Pattern) -> int:
    ending = m.OBJECT * pattern.ends_in_slot | m.CLOSED * pattern.ends_in_pause
    is_compound = pattern.is_cited and " " not in pattern.text  # "can-do" is no "could do"
    return _NEEDS.get(pattern.kind or "", 0) | ending | is_compound * (m.SHORT | m.AS_WRITTEN)


class Indexed(NamedTuple):
    """All that a matcher keeps of its patterns."""

    strings: Numbering
    sorts: np.ndarray  # of each string
    arrays: m.Index


@dataclass
class Indexer:
    """A `vocabulary` says what is rare, a noun, or a form of another word."""

    language: Language
    vocabulary: Vocabulary | None

    def lemmas_of(self, word: str) -> list[str]:
        """Those that a word is a form of: by the corpus, or else by the language's rules."""
        grammatical = self.language.grammatical
        if self.vocabulary and (own := self.vocabulary.lemmas_of(word)):
            lemmas = [self.vocabulary.lemmas[at] for at in own]  # some are a parser's slips
            return [x for x in lemmas if word in grammatical or x not in grammatical]
        forms = self.language.dictionary_forms
        guesses = forms(word, "verb")[1:] + forms(word, "noun")[1:]
        return [one for one in guesses if one not in grammatical]

    def _read(self, choices: tuple[str, ...]) -> _Term:
        language, vocabulary = self.language, self.vocabulary
        typed = [one for choice in choices for one in language.spellings(choice)]
        is_content = language.grammatical.isdisjoint(choices) and not choices[0].startswith("'")
        loose = [lemma for one in typed for lemma in self.lemmas_of(one) if lemma not in typed]
        marks, rank = m.IS_CONTENT * is_content, is_content * 1000 + max(map(len, choices))
        if vocabulary:
            rank = min(map(self.rank, typed + loose))
            if not is_content:  # "her" is no form of "she" here, but "is" is one of "be"
                loose = [x for x in loose if self._class_of(x) & (g.VERB | g.AUXILIARY)]
            elif self._class_of(next(iter(loose), choices[0])) & (g.NOUN | g.NAME):
                marks |= m.IS_NOUN
        typed += [one for choice in choices for one in language.stand_ins.get(choice, ())]
        return typed, loose, rank, marks

    def _term(self, choices: tuple[str, ...], manner: int, read: _Term) -> _Term:
        typed, loose, rank, marks = read
        language, is_content = self.language, marks & m.IS_CONTENT
        if manner & _OPENS and is_content:  # it may be a verb, as in "face the music"
            typed = typed + [x for one in choices for x in language.irregular_forms.get(one, ())]
            marks &= ~m.IS_NOUN
        if manner & _OPENS and manner & _CITED:
            typed = typed + [x for one in choices for x in language.other_openings.get(one, ())]
        if language.reflexive_citation and choices[0].endswith(language.endings):
            loose = []  # "darse" is not just any form of "dar"
        if loose and manner & _CITED and is_content:  # "drops" is "dropped", "done" is never "do"
            nouns = language.dictionary_forms(choices[0], "noun")
            loose = [one for one in loose if one in nouns]
        return typed, [] if manner & _FROZEN else loose, rank, marks

    def rank(self, lemma: str) -> int:
        return self.vocabulary.numbers.get(lemma, _UNSEEN) if self.vocabulary else 0

    def _class_of(self, lemma: str) -> int:
        number = self.vocabulary.numbers.get(lemma) if self.vocabulary else None
        return 0 if number is None or not self.vocabulary else self.vocabulary.main_class[number]

    def _terms(
        self, choices: list[tuple[str, ...]], keys: np.ndarray, strings: Numbering
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The terms, their strings, and for each key of choices and manner: a term, rank and marks.

        The commonest terms come first, so that they share the processor's cache.
        """
        read, numbers = functools.lru_cache(1)(self._read), {((), ()): 0}
        found = [self._term(x := choices[key // 8], key % 8, read(x)) for key in keys[1:].tolist()]
        facts = np.array([(0, -1, 0), *((0, rank, marks) for _, _, rank, marks in found)])
        order = np.argsort(facts[1:, 1], kind="stable")
        facts[order + 1, 0] = [
            numbers.setdefault((tuple(found[at][0]), tuple(found[at][1])), len(numbers))
            for at in order.tolist()
        ]
        parts = [*itertools.chain(*numbers)]
        bounds = np.cumsum([0, *map(len, parts)])
        table = np.column_stack([bounds[:-1:2], bounds[1::2], bounds[2::2]])
        return table, strings.add(itertools.chain(*parts)), facts

    def indexed(self, patterns: Patterns, apart: int) -> Indexed:
        """The patterns from `apart` on compete only with each other."""
        language, (choices, words, sizes, own, needs, is_cited) = self.language, patterns
        sorts = dict.fromkeys(PAUSES, m.PAUSE) | dict.fromkeys(JOINERS, m.JOINER)
        for some, sort in ((language.articles, m.ARTICLE), (language.possessives, m.POSSESSIVE)):
            sorts |= {word: sorts.get(word, 0) | sort for word in sorted(some)}
        strings, words = Numbering([_NO_STRING, *sorts]), words.copy()
        starts, owners = np.cumsum(sizes) - sizes, np.arange(len(sizes)).repeat(sizes)
        is_content = np.array([*map(language.grammatical.isdisjoint, choices)])[words[:, m.TERM]]
        content, is_led = (
            np.bincount(owners, is_content, len(sizes)),
            words[starts, m.ITS_ARTICLE] > 0,
        )
        needs, is_cited = needs.repeat(own), is_cited.repeat(own)
        manners = (is_cited * np.where((content < 2) & (sizes < LONG), _FROZEN, _CITED))[owners]
        manners[starts] |= _OPENS * ~is_led
        keys = words[:, : m.MARKS] * 8 + np.column_stack(
            [manners, _FROZEN * (words[:, m.ITS_ARTICLE] > 0)]
        )
        is_used = np.bincount(np.append(keys, 0)) > 0
        table, accepted, facts = self._terms(choices, np.flatnonzero(is_used), strings)
        keys = (np.cumsum(is_used) - 1)[keys]
        words[:, : m.MARKS], (_, ranks, marks) = facts[keys, 0], facts[keys[:, m.TERM]].T
        words[:, m.MARKS] |= marks
        ranks[words[:, m.MARKS] & IS_FILLER > 0] = -1
        order = np.argsort(owners << 32 | 2 * _UNSEEN - ranks, kind="stable")
        rarest, second, third = (order[starts + np.minimum(sizes - 1, at)] for at in range(3))

        opens = is_content[starts]
        needs &= np.where(opens & (content == 1), ~0, ~m.VERB_FIRST)
        # "In a way" is no "in the way", and with one common word nothing else tells them apart.
        is_short = (content < 2) & (~opens | is_led | (sizes == 1)) & language.fixed_order
        needs |= is_short * (m.SHORT | m.AS_WRITTEN * (ranks[rarest] < COMMON))
        needs |= m.FILLED * (is_cited & (content < 2)) | m.CITED * is_cited * language.fixed_order
        words[:, m.MARKS] |= m.IS_NOUN * (is_short[owners] & is_content)  # none of them inflects
        wordings = starts, sizes, np.arange(len(own)).repeat(own), rarest - starts, needs

        holders = np.arange(len(table)).repeat(table[:, m.END] - table[:, m.FIRST])
        pairs = np.unique(accepted.astype(np.int64) << 32 | holders)
        anchors = words[rarest, m.TERM]
        is_open = np.bincount(owners, words[:, m.MARKS] & (AFTER_SLOT | AFTER_PAUSE), len(sizes))
        anywhere = -1 * ((is_open > 0) | (sizes == 1) | (sizes > 3))
        others = words[second, m.TERM], words[third, m.TERM]
        anchored = np.column_stack([np.arange(len(sizes)), *others, anywhere])
        places = (second > rarest) * m.AFTER + (needs & m.SHORT == 0) * m.LINKED
        places[(anywhere < 0) | (sizes > 2)] = m.ANY_PLACE
        order = np.argsort(anchors, kind="stable")
        arrays = (
            np.append(accepted, 0),
            table,
            words,
            np.column_stack(wordings),
            (pairs >> 32).searchsorted(np.arange(len(strings) + 1)),
            np.pad(pairs & 0xFFFFFFFF, (0, m.USUAL)),
            np.append(0, np.cumsum(np.bincount(anchors, minlength=len(table)))),
            anchored[order],
            (others[0] * m.PLACES + places)[order],
        )
        articles = np.bincount(owners, words[:, m.ITS_ARTICLE] > 0, len(sizes))
        index = m.Index._make(
            [
                *(np.ascontiguousarray(one, np.int32) for one in arrays),
                int(language.fixed_order),
                int((sizes + articles).max(initial=1)),
                int(own[:apart].sum()),
            ]
        )
        of_strings = np.pad(
            np.array([*sorts.values()], np.int32), (1, len(strings) - len(sorts) - 1)
        )
        return Indexed(strings, of_strings, index)
