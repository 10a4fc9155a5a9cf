"""Finds the phrases of the user's own list, whatever their shape, and judges each use."""

import itertools
import threading
from collections.abc import Sequence

import numpy as np

from fastajl.io.sentences import Growing, Lexicon
from fastajl.lang import grammar as g
from fastajl.models import verdicts
from fastajl.models.expression_model import SentenceModel
from fastajl.phrases.extractor import Extracted
from fastajl.phrases.resolving import Word
from fastajl.phrases.typed import Typed
from fastajl.phrases.vocabulary import CONTENT
from fastajl.tagging import use_evidence
from fastajl.tagging.locating import Located, Pattern
from fastajl.tagging.marks import KIND_NAMES, WIDEST, Marks
from fastajl.tagging.matching import Sentence, plain
from fastajl.tagging.tagger import LITERAL_FROM, Tagger
from fastajl.tagging.use_evidence import Uses, Weights

SPELLINGS, CHECKED = 4, 4  # of a typed word, and of a phrase's words, in the quick filter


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
        patterns = (Pattern(Typed(plain(text), kind), model) for text, kind in phrases.items())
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
                (number(plain(lexicon.form(word)), -1), number(lexicon.lemmas.strings[lemma], -1))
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

    def mark(self, found: Extracted) -> Marks:
        starts, matches = found.sentences.starts, list[tuple[int, Pattern, Located]]()
        for number, pairs in itertools.groupby(self._likely(found), lambda pair: pair[0]):
            own = slice(*starts[number : number + 2].tolist())
            sentence = Sentence(found, self.lexicon, number, own)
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
