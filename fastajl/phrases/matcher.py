"""The one matcher: finds patterns in sentences, and returns token numbers.

Each wording is indexed by its rarest word. A word matches a token by form or by lemma, whatever its
part of speech. `match_rules` says when such tokens belong together.
"""

import copy
import functools
import itertools
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastajl.io.sentences import DESCRIBED, Lexicon, Sentences
from fastajl.io.strings import Numbering
from fastajl.lang import grammar as g
from fastajl.lang.language import Language, plain
from fastajl.phrases import match_loops as loops
from fastajl.phrases import match_rules as m
from fastajl.phrases.pattern import AFTER_PAUSE, AFTER_SLOT, IS_FILLER, MAX_WORDS, Pattern, Word
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.parallel import Growing, in_order

PATIENCE = 100_000  # tokens, which Python matches in less time than a first compiling takes
JOINERS, PAUSES = "- ‐ ‑ \" ' “ ” „ « »".split(), ", ; : . ! ? ( ) [ ] — – -- ... /".split()
COMMON = 4000  # the rank of a word
# How a word stands: first in its wording, as a dictionary cites it, or in the one form that counts.
_OPENS, _CITED, _FROZEN = 1, 2, 4
_NEEDS = {"verb-particle": m.PARTICLE | m.VERB_FIRST, "verb-preposition": m.VERB_FIRST}
_UNSEEN = 1 << 30  # the rank of a word that the vocabulary lacks
_NO_STRING = "\t"  # which no word is
# A word's strings as typed, their lemmas, the rank of the commonest, and its marks.
_Term = tuple[list[str], list[str], int, int]


@dataclass(frozen=True)
class Uses:
    """A row for each use of a pattern. Tokens count from the start of the `Sentences`."""

    patterns: np.ndarray
    sentences: np.ndarray
    tokens: np.ndarray  # its own words and articles in order, padded with -1; never a slot's filler
    modifiers: np.ndarray  # how many words were put before its content words,
    gaps: np.ndarray  # and how many anywhere else inside it, except in slots
    reworded: np.ndarray  # articles and possessives that were added, dropped or changed
    inflected: np.ndarray  # nouns in another form than the pattern's
    moved: np.ndarray  # whether its words are in another order
    lacking: np.ndarray  # words that were not found, which only `locate` allows

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, rows: np.ndarray) -> "Uses":
        return Uses(*(column[rows] for column in vars(self).values()))


class Indexed(NamedTuple):
    """All that a matcher keeps of its patterns."""

    strings: Numbering
    arrays: m.Index


class Matcher:
    """Any number of threads may call one at once.

    Args:
        patterns: Where two fit the same words, a use goes to the one that it departs from least.
            Or what a matcher with the same language and vocabulary made of them.
        language: That of the patterns and the text.
        lexicon: The one that numbers the sentences' words.
        vocabulary: A corpus's words, which say what is rare, a noun, or a form of another word.
        patience: Tokens to match in plain Python, rather than wait for a first compiling.
        apart: The patterns from this one on compete only with each other.
    """

    def __init__(
        self,
        patterns: Sequence[Pattern] | Indexed,
        language: Language,
        lexicon: Lexicon,
        vocabulary: Vocabulary | None = None,
        patience: int = 0,
        apart: int = 0,
    ) -> None:
        self.language, self.vocabulary, self.patience = language, vocabulary, patience
        sorts = dict.fromkeys(PAUSES, m.PAUSE) | dict.fromkeys(JOINERS, m.JOINER)
        for words, sort in ((language.articles, m.ARTICLE), (language.possessives, m.POSSESSIVE)):
            sorts |= {word: sorts.get(word, 0) | sort for word in sorted(words)}
        if isinstance(patterns, Indexed):
            self.strings, self.index = patterns
        else:
            self.strings = Numbering([_NO_STRING, *sorts])
            self.index = self._indexed(patterns, apart)
        starts = self.index.term_starts, self.index.anchor_starts
        self._most = [int(np.diff(one).max()) for one in starts]  # of one string, and of one term
        self._sorts = np.zeros(len(self.strings), np.int32)
        self._sorts[1 : len(sorts) + 1] = list(sorts.values())
        self._begin(lexicon)

    def _begin(self, lexicon: Lexicon) -> None:
        self.lexicon, self._runner = lexicon, loops.match.runner(self.patience)
        self._types, self._adding = Growing(m.ROLE), threading.Lock()

    def for_lexicon(self, lexicon: Lexicon) -> "Matcher":
        """A matcher of another text, which shares this one's index."""
        other = copy.copy(self)
        other._begin(lexicon)
        return other

    def __call__(self, sentences: Sentences) -> Uses:
        """Every use, by sentence. Uses of different patterns may share words."""
        types = self.learn_words()
        roles = self.lexicon.roles(sentences.labels, self.lexicon.traits.take(sentences.words, 0))
        text = loops.Text(sentences.starts, sentences.words, sentences.heads, roles, types)
        scratch = self._scratch(int(sentences.lengths.max(initial=0)))
        found, done = self._room(len(roles) // 4 + 64), 0
        kernel = self._runner.for_text(text.starts, self.index, text, done, scratch, found)
        while (done := kernel(self.index, text, done, scratch, found)) < len(sentences.lengths):
            uses, tokens = (np.concatenate([one, one]) for one in found[:2])
            found = loops.Found(uses, tokens, found.filled)
        return self._uses(found, found.filled[0])

    def locate(self, sentences: Sequence[Sequence[str]], patterns: Sequence[int]) -> Uses:
        """Where each pattern comes closest to standing in its sentence, which has no parse.

        Args:
            sentences: The tokens of each, as `plain` gives them; at most MAX_TOKENS.
            patterns: One for each sentence. It gets no use where its rarest word is lacking.
        """
        owners, numbers = self.index.wordings[:, m.PATTERN], np.array(patterns, np.int64)
        wordings = np.column_stack([owners.searchsorted(numbers, x) for x in ("left", "right")])
        own = {at: self._strings_of(*span) for at, span in zip(patterns, wordings, strict=True)}
        types: dict[tuple[int, int], int] = {}
        options = {one: (one, *self._lemmas_of(one)) for one in set(itertools.chain(*sentences))}
        found = iter(self._numbered(itertools.chain(*options.values())).tolist())
        known = {token: [*itertools.islice(found, len(its))] for token, its in options.items()}
        words = [  # of the lemmas that a token may have, the pattern's own is meant
            types.setdefault((one[0], next(filter(own[at].__contains__, one[1:]), 0)), len(types))
            for tokens, at in zip(sentences, patterns, strict=True)
            for one in map(known.__getitem__, tokens)
        ]
        table = np.zeros((len(types), m.ROLE), np.int32)
        table[:, : m.SORT] = np.reshape(list(types), (-1, 2))
        table[:, m.SORT] = self._sorts[table[:, m.FORM]]
        starts, nothing = np.cumsum([0, *map(len, sentences)]), np.zeros(len(words), np.int16)
        text = loops.Text(starts, np.array(words, np.int32), nothing, nothing, table)
        room = self._room(len(sentences))
        loops.locate.interpreted(self.index, text, wordings, self._scratch(), room)
        uses = self._uses(room, len(sentences))
        return uses[uses.sentences >= 0]

    def _strings_of(self, first: int, end: int) -> set[int]:
        index, last = self.index, self.index.wordings[end - 1]
        words = index.words[index.wordings[first, m.START] : last[m.START] + last[m.SIZE], m.TERM]
        spans = index.terms[words][:, [m.FIRST, m.END]].tolist()
        return {one for start, stop in spans for one in index.strings[start:stop].tolist()}

    def _scratch(self, longest: int = 0) -> m.Scratch:
        terms, wordings = self._most
        return m.Scratch(
            np.zeros((g.MAX_TOKENS, m.BELOW + 1), np.int32),
            np.zeros(MAX_WORDS, np.int32),
            np.zeros(len(self.index.terms), np.uint32),
            np.zeros(g.MAX_TOKENS, np.int64),
            np.empty((2 * longest * terms + 1, 2), np.int32),
            np.zeros(len(self.index.terms), np.int16),
            np.empty((loops.LIKELY + wordings, 2), np.int32),
        )

    def _room(self, uses: int) -> loops.Found:
        tokens = np.empty(uses * self.index.width, np.int32)
        return loops.Found(
            np.zeros((uses, loops.LACKS + 1), np.int32), tokens, np.zeros(1, np.int64)
        )

    def _uses(self, found: loops.Found, count: int) -> Uses:
        table, tokens = found.uses[:count], found.tokens.reshape(-1, self.index.width)[:count]
        width = max(1, np.count_nonzero(tokens.max(axis=0, initial=-1) >= 0))
        return Uses(
            self.index.wordings[table[:, loops.WORDING], m.PATTERN],
            table[:, loops.SENTENCE],
            tokens[:, :width],
            *table[:, loops.MODIFIERS :].T,
        )

    def learn_words(self, threads: int = 1) -> np.ndarray:
        """A row for each of the lexicon's word types. A call does this for any that are new."""
        with self._adding:
            known, size = len(self._types.array), len(self.lexicon.traits)
            pieces = [slice(at, min(at + DESCRIBED, size)) for at in range(known, size, DESCRIBED)]
            for rows in in_order(self._rows_of, pieces, threads):
                self._types.extend(rows)
            return self._types.array

    def _rows_of(self, types: slice) -> np.ndarray:
        traits, written = self.lexicon.traits[types], self.lexicon.forms(types).lowered(plain)
        forms = self._numbered(written)
        lemmas = self._numbered(self.lexicon.lemmas.strings[traits[:, g.LEMMA]].lowered(plain))
        lost = np.flatnonzero((traits[:, g.CLASS] == g.VERB) & (forms + lemmas == 0))
        guesses = [  # a lemmatiser makes "susse" of "sussed"
            (at, guess)
            for at, form in zip(lost.tolist(), written[lost], strict=True)
            for guess in self.language.dictionary_forms(form, "verb")[:0:-1]
        ]
        numbers = self._numbered(guess for _, guess in guesses)
        for (at, guess), number in zip(guesses, numbers.tolist(), strict=True):
            if number and self._rank(guess) > COMMON:  # the likeliest guess comes last
                lemmas[at] = number
        return np.column_stack([forms, lemmas, self._sorts[forms], traits[:, g.CLASS]])

    def _numbered(self, words: Iterable[str]) -> np.ndarray:
        return np.maximum(self.strings.find(words), 0)

    def _lemmas_of(self, word: str) -> list[str]:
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
        loose = [lemma for one in typed for lemma in self._lemmas_of(one) if lemma not in typed]
        marks, rank = m.IS_CONTENT * is_content, is_content * 1000 + max(map(len, choices))
        if vocabulary:
            rank = min(map(self._rank, typed + loose))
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
        if language.reflexive_citation and choices[0].endswith(tuple(language.clitics)):
            loose = []  # "darse" is not just any form of "dar"
        if loose and manner & _CITED and is_content:  # "drops" is "dropped", "done" is never "do"
            nouns = language.dictionary_forms(choices[0], "noun")
            loose = [one for one in loose if one in nouns]
        return typed, [] if manner & _FROZEN else loose, rank, marks

    def _rank(self, lemma: str) -> int:
        return self.vocabulary.numbers.get(lemma, _UNSEEN) if self.vocabulary else 0

    def _class_of(self, lemma: str) -> int:
        number = self.vocabulary.numbers.get(lemma) if self.vocabulary else None
        return 0 if number is None or not self.vocabulary else self.vocabulary.main_class[number]

    def _indexed(self, patterns: Sequence[Pattern], apart: int) -> m.Index:
        """Python sees each distinct word once, and arrays do the rest."""
        every = [wording for pattern in patterns for wording in pattern.wordings]
        own, sizes = (
            np.array([*map(len, x)], int) for x in ([p.wordings for p in patterns], every)
        )
        starts, owners = np.cumsum(sizes) - sizes, np.arange(len(every)).repeat(sizes)
        distinct, terms = dict[Word, int](), {(("\0",), 0): 0}
        which = np.array([distinct.setdefault(x, len(distinct)) for y in every for x in y], int)
        listed, grammatical = list(distinct), self.language.grammatical
        is_content = np.array([grammatical.isdisjoint(x.choices) for x in listed], bool)[which]
        content = np.bincount(owners, is_content, len(every))
        is_cited = np.repeat([pattern.is_cited for pattern in patterns], own).astype(bool)
        manners = (is_cited * np.where(content < 2, _FROZEN, _CITED))[owners]
        manners[starts] |= _OPENS * np.array([not x.article for x in listed], bool)[which[starts]]
        kinds, places = np.unique(which * 8 + manners, return_inverse=True)
        rows = [
            (
                terms.setdefault((choices, kind % 8), len(terms)),
                terms.setdefault((tuple(article.split("/")), _FROZEN), len(terms))
                if article
                else 0,
                marks,
            )
            for kind in kinds.tolist()
            for choices, article, marks in [listed[kind // 8]]
        ]
        spelled, bounds, facts = list[str](), [(0, 0, 0)], [(0, 0)]
        read = functools.cache(self._read)
        for choices, manner in list(terms)[1:]:
            typed, loose, rank, mark = self._term(choices, manner, read(choices))
            bounds.append(((at := len(spelled)), at + len(typed), at + len(typed) + len(loose)))
            spelled += typed + loose
            facts.append((rank, mark))
        strings = self.strings.add(spelled)
        words = np.array(rows, np.int32).reshape(-1, 3)[places]
        ranks, marks = np.array(facts)[words[:, m.TERM]].T
        words[:, m.MARKS] |= marks
        ranks[words[:, m.MARKS] & IS_FILLER > 0] = -1
        order = np.lexsort([-ranks, owners])
        rarest, second, third = (order[starts + np.minimum(sizes - 1, at)] for at in range(3))

        needs = np.repeat([*map(_needs, patterns)], own).astype(int)
        opens = is_content[starts]
        needs &= np.where(opens & (content == 1), ~0, ~m.VERB_FIRST)
        # "In a way" is no "in the way", and with one common word nothing else tells them apart.
        is_led = np.array([bool(one.article) for one in listed], bool)[which[starts]]
        is_short = (content < 2) & (~opens | is_led | (sizes == 1)) & self.language.fixed_order
        needs |= is_short * (m.SHORT | m.AS_WRITTEN * (ranks[rarest] < COMMON))
        needs |= m.FILLED * (is_cited & (content < 2))
        words[:, m.MARKS] |= m.IS_NOUN * (is_short[owners] & is_content)  # none of them inflects
        wordings = starts, sizes, np.arange(len(patterns)).repeat(own), rarest - starts, needs

        table = np.array(bounds, np.int32)
        holders = np.arange(len(table)).repeat(table[:, m.END] - table[:, m.FIRST])
        pairs = np.unique(np.array(strings, np.int64) << 32 | holders)
        anchors = words[rarest, m.TERM]
        is_open = np.bincount(owners, words[:, m.MARKS] & (AFTER_SLOT | AFTER_PAUSE), len(every))
        anywhere = -1 * ((is_open > 0) | (sizes == 1) | (sizes > 3))
        others = words[second, m.TERM], words[third, m.TERM]
        anchored = np.column_stack([np.arange(len(every)), *others, anywhere])
        arrays = (
            np.append(strings, 0),
            table,
            words,
            np.column_stack(wordings),
            (pairs >> 32).searchsorted(np.arange(len(self.strings) + 1)),
            pairs & 0xFFFFFFFF,
            np.sort(anchors).searchsorted(np.arange(len(table) + 1)),
            anchored[np.argsort(anchors, kind="stable")],
        )
        articles = np.bincount(owners, words[:, m.ITS_ARTICLE] > 0, len(every))
        return m.Index._make(
            [
                *(np.ascontiguousarray(one, np.int32) for one in arrays),
                int(self.language.fixed_order),
                int((sizes + articles).max(initial=1)),
                int(own[:apart].sum()),
            ]
        )


def _needs(pattern: Pattern) -> int:
    ending = m.OBJECT * pattern.ends_in_slot | m.CLOSED * pattern.ends_in_pause
    is_compound = pattern.is_cited and " " not in pattern.text  # "can-do" is no "could do"
    return _NEEDS.get(pattern.kind or "", 0) | ending | is_compound * (m.SHORT | m.AS_WRITTEN)
