"""Finds the phrases of the user's own list, whatever their shape, and judges each use."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastajl.kernels.reading import grammar as g
from fastajl.model import verdicts
from fastajl.model.sentence_model import SentenceModel
from fastajl.phrases.extractor import Extracted
from fastajl.phrases.resolving import Word
from fastajl.phrases.typed import FILLERS, Typed
from fastajl.phrases.vocabulary import CONTENT
from fastajl.reading.sentences import Growing, Lexicon
from fastajl.support.textfiles import normal
from fastajl.tagging import use_evidence
from fastajl.tagging.locating import ARTICLES, Located, Pattern, tokens_of
from fastajl.tagging.marks import KIND_NAMES, WIDEST, Marks
from fastajl.tagging.tagger import LITERAL_FROM, Tagger
from fastajl.tagging.use_evidence import Uses, Weights

SPELLINGS, CHECKED = 4, 4  # of a typed word, and of a phrase's words, in the quick filter
_MODIFIERS = g.AS_DETERMINER | g.AS_ADJECTIVE | g.AS_COMPOUND | g.AS_ADVERB | g.AS_NUMBER
# What may stand on the other side of its verb: "the beans were spilled".
_MOVABLE = g.AS_PASSIVE_SUBJECT | g.AS_OBJECT | g.AS_PREPOSITION | g.AS_OBLIQUE | g.AS_PARTICLE


def _plain(text: str) -> str:
    return normal(text).replace("’", "'")


class _Sentence(NamedTuple):
    """Tokens count from its own start."""

    texts: list[str]
    lemmas: list[tuple[str]]
    heads: list[int]  # -1 for the root
    roles: list[int]
    classes: list[int]
    links: list[list[int]]  # the words of each occurrence, in the order in which it is cited

    def fits(self, at: int, word: Word) -> bool:
        return self.texts[at] == word.text or self.lemmas[at][0] in word.lemmas

    def holds(self, pattern: Pattern, found: Located) -> bool:
        """Whether the words that were found belong together."""
        free, ranks = list(found.needed), dict[int, int]()
        for rank, word in enumerate(pattern.words):
            if (at := next((at for at in free if self.fits(at, word)), None)) is None:
                return False
            ranks[at] = rank
            free.remove(at)
        if len(ranks) == 1:  # "the works" is nothing without its article
            return len(pattern.texts) == 1 or self._is_led_in(pattern, found.needed[0])
        return self._are_adjacent(pattern, list(ranks)) or self._are_joined(ranks)

    def _is_led_in(self, pattern: Pattern, at: int) -> bool:
        return at > 0 and self.texts[at - 1] in pattern.allowed

    def _are_adjacent(self, pattern: Pattern, tokens: list[int]) -> bool:
        allowed = {*pattern.allowed, *FILLERS, *tokens_of(pattern.phrase), "-"}
        return tokens == sorted(tokens) and all(
            at in tokens
            or self.texts[at] in allowed
            or (self.roles[at] & _MODIFIERS and at < self.heads[at] <= tokens[-1])
            or (pattern.slots and self.classes[at] & g.PERSONAL)
            for at in range(tokens[0], tokens[-1])
        )

    def _are_joined(self, ranks: dict[int, int]) -> bool:
        """By the tree or by links, in the roles that the phrase's own order gives its words."""
        groups = [
            {at, head}
            for at in ranks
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
        reached = {min(ranks)}
        for _ in ranks:
            reached = reached.union(*(group for group in groups if group & reached))
        return len(reached) == len(ranks)

    def matches(self, pattern: Pattern) -> Iterator[Located]:
        taken: set[int] = set()
        for found in pattern.locate(self.texts, self.lemmas):
            if found.is_whole and taken.isdisjoint(found.needed) and self.holds(pattern, found):
                taken.update(found.needed)
                first = found.tokens[0]
                led_in = pattern.texts[0] in ARTICLES and self._is_led_in(pattern, first)
                yield found._replace(tokens=[first - 1] * led_in + found.tokens)


class ListTagger(Tagger):
    """`phrases` have their kinds where the list gives them. The rest is as for `Tagger`."""

    def __init__(
        self,
        model: SentenceModel,
        lexicon: Lexicon,
        phrases: dict[str, str | None],
        classes: Sequence[str] = verdicts.CLASSES,
        weights: Weights | None = None,
    ) -> None:
        super().__init__(model, lexicon, classes, weights)
        patterns = (Pattern(Typed(_plain(text), kind), model) for text, kind in phrases.items())
        self.patterns = [one for one in patterns if self.wanted[self._class_of(one)]]
        self._strings: dict[str, int] = {}
        self._types, self._adding = Growing(2), threading.Lock()
        # For each phrase, the spellings of its rarest words, padded with repeats.
        self._needed = np.zeros((len(self.patterns), CHECKED, SPELLINGS), np.int64)
        for needed, pattern in zip(self._needed, self.patterns, strict=True):
            words = sorted(pattern.words, key=self._rank, reverse=True)
            for row, word in zip(needed, itertools.cycle(words), strict=False):
                spellings = itertools.islice(itertools.cycle([word.text, *word.lemmas]), SPELLINGS)
                row[:] = [self._strings.setdefault(one, len(self._strings)) for one in spellings]
        owners = np.arange(len(self.patterns)).repeat(SPELLINGS)
        self._by_rarest = np.unique([self._needed[:, 0].ravel(), owners], axis=1)

    def _rank(self, word: Word) -> int:
        numbers = self.model.vocabulary.numbers
        return min(numbers.get(one, len(numbers)) for one in (word.text, *word.lemmas))

    def _class_of(self, pattern: Pattern) -> int:
        """The list's word is taken for a phrase that the model has no verdict on."""
        if pattern.row >= 0:
            return int(self.table.verdicts.classes[pattern.row])
        return verdicts.PHRASAL_VERB if pattern.kind == "verb-particle" else verdicts.IDIOM

    def _spellings(self, words: np.ndarray) -> np.ndarray:
        """For each token, the list's numbers for its form and for its lemma, or -1."""
        with self._adding:
            lexicon, number = self.lexicon, self._strings.get
            lemmas = lexicon.traits[(known := len(self._types.array)) :, g.LEMMA].tolist()
            new = [
                (number(_plain(lexicon.form(word)), -1), number(lexicon.lemmas.strings[lemma], -1))
                for word, lemma in enumerate(lemmas, known)
            ]
            self._types.extend(np.array(new, np.int32).reshape(-1, 2))
        return self._types.array[words]

    def _likely(self, found: Extracted) -> list[tuple[int, int]]:
        """Each sentence and phrase such that the one has the other's rarest words."""
        spellings, size = self._spellings(found.sentences.words), len(self._strings) + 1
        tokens, columns = np.nonzero(spellings >= 0)
        sentences = found.sentences.starts.searchsorted(tokens, "right") - 1
        present = np.unique(sentences * size + spellings[tokens, columns])
        first, end = (self._by_rarest[0].searchsorted(present % size, s) for s in ("left", "right"))
        sentences = (present // size).repeat(end - first)
        places = np.arange(len(sentences)) + (end - np.cumsum(end - first)).repeat(end - first)
        phrases = self._by_rarest[1, places]
        for word in range(1, CHECKED):
            keys = sentences[:, None] * size + self._needed[phrases, word]
            has = (present.take(present.searchsorted(keys), mode="clip") == keys).any(axis=1)
            sentences, phrases = sentences[has], phrases[has]
        return sorted(set(zip(sentences.tolist(), phrases.tolist(), strict=True)))

    def _sentence(self, found: Extracted, number: int, own: slice) -> _Sentence:
        lexicon, traits = self.lexicon, found.traits[own]
        rows = np.flatnonzero(found.occurrences[:, g.SENTENCE] == number).tolist()
        return _Sentence(
            [_plain(lexicon.form(word)) for word in found.sentences.words[own].tolist()],
            [(lexicon.lemmas.strings[lemma],) for lemma in traits[:, g.LEMMA].tolist()],
            (found.sentences.heads[own] - 1).tolist(),
            lexicon.roles(found.sentences.labels[own], traits[:, g.CLASS]).tolist(),
            traits[:, g.CLASS].tolist(),
            [[at - own.start for at in found.positions(row)] for row in rows],
        )

    def mark(self, found: Extracted) -> Marks:
        starts, matches = found.sentences.starts, list[tuple[int, Pattern, Located]]()
        for number, pairs in itertools.groupby(self._likely(found), lambda pair: pair[0]):
            sentence = self._sentence(found, number, slice(*starts[number : number + 2].tolist()))
            for pattern in (self.patterns[phrase] for _, phrase in pairs):
                matches += [(number, pattern, one) for one in sentence.matches(pattern)]
        matches.sort(key=lambda match: (match[0], match[2].tokens))
        sentences = np.array([number for number, _, _ in matches], int)
        patterns, located = [match[1] for match in matches], [match[2] for match in matches]
        tokens = np.full((len(matches), WIDEST), -1, np.int32)
        for row, start, one in zip(tokens, starts[sentences], located, strict=True):
            row[: len(one.tokens)] = start + np.array(one.tokens[:WIDEST])

        lemmas = np.maximum(self.numbers(found.traits[:, g.LEMMA]), -1)
        bounds = np.column_stack([starts[sentences], starts[sentences + 1]])
        following = tokens.max(axis=1) + 1
        leads_on = (following < bounds[:, 1]) & (np.append(lemmas, -1)[following] == self.genitive)
        uses = Uses(
            self.meanings,
            np.where(found.traits[:, g.CLASS] & CONTENT, lemmas, -1),
            bounds,
            tokens,
            np.array([pattern.usual for pattern in patterns]),
            np.array([one.inserted for one in located]),
            np.array([one.reworded for one in located]),
            leads_on,
        )
        evidence = use_evidence.measure(uses)
        scores = use_evidence.literalness(evidence, self.weights)
        classes = np.array([*map(self._class_of, patterns)], int)
        owned = (tokens < 0) | (found.traits[tokens, g.FLAGS] & g.POSSESSIVE > 0)
        fixed = np.sort(np.where(owned, -1, tokens).astype(np.uint32), axis=1).view(np.int32)
        return Marks(
            sentences,
            tokens,
            np.where(fixed[:, :1] < 0, tokens, fixed),
            np.array([KIND_NAMES.index(pattern.kind) for pattern in patterns], int),
            classes,
            np.array([pattern.row for pattern in patterns], int),
            np.array([pattern.phrase for pattern in patterns], object),
            evidence,
            scores,
            scores >= LITERAL_FROM[classes],
        )
