"""Phrases as people type them, "Spilled the beans", for models whose words have fixed places.

Articles are dropped. Each other word may be replaced by a lemma that it is a form of. A reading
that the corpus has often, as typed, stays; otherwise the commonest wins, the typed one counting
tenfold. `resolving` does the like for phrases of any shape.
"""

import itertools
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from fastajl.io.files import normal
from fastajl.io.tuples.table import ABSENT
from fastajl.lang.language import OWNER, Language, language_for, plain
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.errors import FastajlError

OFTEN = 10
MAX_WORDS = 12
Forms = Callable[[str, str], list[str]]  # from a word and "verb" or "noun" to its possible lemmas


class Typed(str):
    """A phrase with what else is known of it. Tabs between words leave no doubt where each ends."""

    kind: str | None
    is_lemmas: bool
    name: str  # tells apart expressions of the same lemmas

    def __new__(
        cls, text: str, kind: str | None = None, is_lemmas: bool = False, name: str = ""
    ) -> "Typed":
        typed = super().__new__(cls, text)
        typed.kind, typed.is_lemmas, typed.name = kind, is_lemmas, name
        return typed


def language_of(code: str | None) -> Language:
    """Tuples do not say what language they are in, and are taken for English."""
    return language_for(code or "en")


def kind_of(phrase: str) -> str | None:
    return phrase.kind if isinstance(phrase, Typed) else None


def is_lemmas(phrase: str) -> bool:
    return isinstance(phrase, Typed) and phrase.is_lemmas


def own_forms(vocabulary: Vocabulary, language: Language) -> Forms:
    """A corpus's own lemmas for a word. The language's rules serve for a form it never has."""

    def forms(word: str, word_class: str = "verb") -> list[str]:
        head, space, rest = word.partition(" ")
        if own := vocabulary.lemmas_of(head):
            return list(
                dict.fromkeys([word, *(vocabulary.lemmas[at] + space + rest for at in own)])
            )
        guesses = [x for one in (word_class, "noun") for x in language.dictionary_forms(word, one)]
        return [word, *(one for one in dict.fromkeys(guesses[1:]) if one in vocabulary.numbers)]

    return forms


def lemma_options(word: str, forms: Forms) -> list[str]:
    """What one typed word may stand for, itself first."""
    return list(dict.fromkeys(forms(normal(word), "verb") + forms(normal(word), "noun")))


class Spelling(NamedTuple):
    words: tuple[str, ...]
    ids: tuple[int, ...]  # -1 for an unknown word
    changed: bool = False

    @property
    def unknown(self) -> list[str]:
        return [word for word, at in zip(self.words, self.ids, strict=True) if at == ABSENT]


def index_of(words: list[str]) -> dict[str, int]:
    return dict(zip(words, range(len(words)), strict=True))


class _LazyIndex(Mapping[str, int]):
    """Hashing half a million nouns takes far longer than finding a few, commonest first."""

    def __init__(self, words: list[str]) -> None:
        self.words, self.searches_left = words, 10

    @cached_property
    def _index(self) -> dict[str, int]:
        return index_of(self.words)

    def __getitem__(self, word: str) -> int:
        if self.searches_left <= 0:
            return self._index[word]
        self.searches_left -= 1
        try:
            return self.words.index(word)
        except ValueError:
            raise KeyError(word) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)


def _cuts(phrase: str, parts: int, fillers: Container[str]) -> Iterator[tuple[str, ...]]:
    """Every way to read the phrase as `parts` words, since a word may hold a space."""
    text = normal(phrase)
    if text.count("\t") == parts - 1:
        yield tuple(map(str.strip, text.split("\t")))
        return
    typed = [word for word in text.replace("\t", " ").split(" ") if word]
    if len(typed) > MAX_WORDS:
        return
    bare = [word for word in typed[:-1] if plain(word) not in fillers] + typed[-1:]
    loose = [word for word in text.replace("_", " ").split() if plain(word) not in fillers]
    for words in dict.fromkeys(map(tuple, (bare, typed, loose[:MAX_WORDS]))):
        for inner in itertools.combinations(range(1, len(words)), parts - 1):
            ends = (0, *inner, len(words))
            yield tuple(" ".join(words[start:end]) for start, end in itertools.pairwise(ends))


class Speller:
    def __init__(
        self,
        first: Mapping[str, int],
        second: Mapping[str, int],
        count: Callable[[int, int], int],
        first_classes: tuple[str, ...] = ("verb",),
        language: Language | None = None,
        forms: Forms | None = None,
    ) -> None:
        self.first, self.second, self.count = first, second, count
        language = language or language_of(None)
        self.first_classes, self.forms = first_classes, forms or language.dictionary_forms
        owners = {word for word, slot in language.slots.items() if slot == OWNER}
        self.fillers = language.articles | language.possessives | owners

    @classmethod
    def for_pairs(
        cls,
        verbs: list[str],
        nouns: list[str],
        count: Callable[[int, int], int],
        language: Language | None = None,
        forms: Forms | None = None,
    ) -> "Speller":
        return cls(index_of(verbs), _LazyIndex(nouns), count, language=language, forms=forms)

    def _spelled(self, words: tuple[str, ...], changed: bool = False) -> Spelling:
        indexes = (self.second, self.first, self.second)[-len(words) :]
        ids = tuple(index.get(word, ABSENT) for index, word in zip(indexes, words, strict=True))
        return Spelling(words, ids, changed)

    def exactly(self, words: tuple[str, ...]) -> Spelling:
        return self._spelled(words)

    def _merit(self, spelling: Spelling) -> tuple[int, int]:
        count = self.count(*spelling.ids[-2:])
        return count if spelling.changed else OFTEN * count, -len(spelling.unknown)

    def readings(self, phrase: str, parts: int = 2) -> list[Spelling]:
        """Every way to read the phrase, those as typed first."""
        typed = [self._spelled(words) for words in _cuts(phrase, parts, self.fillers)]
        often = (not one.unknown and self.count(*one.ids[-2:]) > OFTEN for one in typed)
        if is_lemmas(phrase) or any(often):
            return typed
        classes, guessed = (("noun",), self.first_classes, ("noun",))[-parts:], []
        for reading in typed:
            forms = (
                dict.fromkeys(form for one in own for form in self.forms(word, one))
                for word, own in zip(reading.words, classes, strict=True)
            )
            guessed += [self._spelled(words, True) for words in itertools.product(*forms)][1:]
        return typed + guessed

    def _best(self, phrase: str, parts: int) -> Spelling | None:
        readings = self.readings(phrase, parts)
        return readings[0] if len(readings) == 1 else max(readings, key=self._merit, default=None)

    def pair(self, phrase: str) -> Spelling:
        if (best := self._best(phrase, 2)) is None:
            raise FastajlError(
                f'{phrase[:60]!r} is not a phrase of two words, such as "bear fruit"'
            )
        return best

    def any(self, phrase: str) -> Spelling:
        """A noun, a pair, or a subject and a pair: the shortest reading whose words are known."""
        word = normal(phrase)
        if word in self.second:
            return self._spelled((word,))
        pair = self._best(phrase, 2)
        if pair is None:
            return max(
                (self._spelled((form,), form != word) for form in self.forms(word, "noun")),
                key=lambda spelling: -len(spelling.unknown),
            )
        spaced = any(" " in word for word in pair.unknown)
        return (self._best(phrase, 3) or pair) if spaced else pair
