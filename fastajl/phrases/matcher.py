"""The one matcher: finds patterns in sentences, and returns token numbers.

A word matches a token by form or by lemma, whatever its
part of speech. `match_rules` says when such tokens belong together.
"""

import copy
import itertools
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastajl.io.sentences import DESCRIBED, Lexicon, Sentences
from fastajl.lang import grammar as g
from fastajl.lang.language import Language, plain
from fastajl.phrases import match_loops as loops
from fastajl.phrases import match_rules as m
from fastajl.phrases.match_index import COMMON, Indexed, Indexer, Patterns
from fastajl.phrases.pattern import MAX_WORDS, Pattern
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.parallel import Growing, in_order

PATIENCE = 100_000  # tokens, which Python matches in less time than a first compiling takes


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
        patterns: Sequence[Pattern] | Patterns | Indexed,
        language: Language,
        lexicon: Lexicon,
        vocabulary: Vocabulary | None = None,
        patience: int = 0,
        apart: int = 0,
    ) -> None:
        self.language, self.patience = language, patience
        self._indexer = Indexer(language, vocabulary)
        if not isinstance(patterns, Patterns | Indexed):
            patterns = Patterns.of(patterns)
        if isinstance(patterns, Patterns):
            patterns = self._indexer.indexed(patterns, apart)
        self.strings, self._sorts, self.index = self.indexed = patterns
        starts = self.index.term_starts, self.index.anchor_starts
        self._most = [int(np.diff(one).max()) for one in starts]  # of one string, and of one term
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
        found = self.found(sentences, self.lexicon.roles(sentences.labels, sentences.words))
        return self._uses(found)

    def found(self, sentences: Sentences, roles: np.ndarray) -> loops.Found:
        """The same, for another kernel to read. `roles` are the lexicon's for these tokens."""
        types = self.learn_words()
        text = loops.Text(sentences.starts, sentences.words, sentences.heads, roles, types)
        scratch = self._scratch(int(sentences.lengths.max(initial=0)))
        found, done = self._room(len(roles) // 3 + 64), 0
        kernel = self._runner.for_text(text.starts, self.index, text, done, scratch, found)
        while (done := kernel(self.index, text, done, scratch, found)) < len(sentences.lengths):
            uses, tokens = (np.concatenate([one, one]) for one in found[:2])
            found = loops.Found(uses, tokens, found.filled)
        count = found.filled[0]
        return loops.Found(
            found.uses[:count], found.tokens[: count * self.index.width], found.filled
        )

    def example_call(self) -> tuple[Any, tuple[Any, ...]]:
        """Its kernel, with arguments of the types that it is given, for compiling it ahead."""
        starts, words, heads = (np.zeros(0, dtype) for dtype in (np.int64, np.int32, np.int16))
        text = loops.Text(starts, words, heads, words, self._types.array)
        return loops.match.compiled, (self.index, text, 0, self._scratch(), self._room(0))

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
        options = {
            one: (one, *self._indexer.lemmas_of(one)) for one in set(itertools.chain(*sentences))
        }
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
        uses = self._uses(room)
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
            np.full((longest, m.PLACES), -1, np.int64),
            np.zeros(m.BITS, np.int64),
            np.empty((2 * longest * terms + m.USUAL, 2), np.int32),
            np.zeros(len(self.index.terms), np.int16),
            np.empty(loops.LIKELY + wordings, np.int64),
            np.empty((loops.LIKELY + wordings, 2), np.int32),
        )

    def _room(self, uses: int) -> loops.Found:
        tokens = np.empty(uses * self.index.width, np.int32)
        return loops.Found(
            np.zeros((uses, loops.LACKS + 1), np.int32), tokens, np.zeros(1, np.int64)
        )

    def _uses(self, found: loops.Found) -> Uses:
        table, tokens = found.uses, found.tokens.reshape(-1, self.index.width)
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
            if number and self._indexer.rank(guess) > COMMON:  # the likeliest guess comes last
                lemmas[at] = number
        return np.column_stack([forms, lemmas, self._sorts[forms], traits[:, g.CLASS]])

    def _numbered(self, words: Iterable[str]) -> np.ndarray:
        return np.maximum(self.strings.find(words), 0)
