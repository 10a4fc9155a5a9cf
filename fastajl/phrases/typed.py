"""The one place that finds the lemmas behind a phrase as people type it: "Spilled the beans".

Queries, ratings files and phrase lists all come here. Words that a phrase does not need, such as
articles, are dropped. Each other word may be replaced by a lemma that it is a form of. A reading
that the corpus has often, as typed, stays; otherwise the commonest wins, the typed one counting
tenfold. `Resolver` does that for phrases of any kind, and `Speller` for the words of a model that
has two or three fixed places.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from fastajl.kernels.reading import grammar as g
from fastajl.phrases import kinds
from fastajl.phrases.inflection import dictionary_forms
from fastajl.phrases.vocabulary import CONTENT, Vocabulary
from fastajl.reading.table import ABSENT
from fastajl.support.errors import FastajlError
from fastajl.support.textfiles import normal

FILLERS = frozenset(
    "a an the my your his her its our their one's someone's somebody's one’s someone’s".split()
)
OFTEN = 10
PLACEHOLDERS = frozenset("someone somebody something oneself sb sth sb's 's ’s".split())
MAX_WORDS = 12
MAX_CHOSEN, MAX_SKIPPED = 5, 2  # of the typed words: those in a phrase, and content words left out
Forms = Callable[[str, str], list[str]]  # from a word and "verb" or "noun" to its possible lemmas


class Typed(str):
    """A phrase with what else is known of it. Tabs between words leave no doubt where each ends."""

    kind: str | None
    is_lemmas: bool

    def __new__(cls, text: str, kind: str | None = None, is_lemmas: bool = False) -> "Typed":
        typed = super().__new__(cls, text)
        typed.kind, typed.is_lemmas = kind, is_lemmas
        return typed


def kind_of(phrase: str) -> str | None:
    return phrase.kind if isinstance(phrase, Typed) else None


def _is_lemmas(phrase: str) -> bool:
    return isinstance(phrase, Typed) and phrase.is_lemmas


def own_forms(vocabulary: Vocabulary) -> Forms:
    """A corpus's own lemmas for a word. The English rules serve for a form that it never has."""

    def forms(word: str, word_class: str = "verb") -> list[str]:
        head, space, rest = word.partition(" ")
        if own := vocabulary.lemmas_of(head):
            return list(
                dict.fromkeys([word, *(vocabulary.lemmas[at] + space + rest for at in own)])
            )
        guesses = dictionary_forms(word, word_class) + dictionary_forms(word, "noun")
        return [word, *(one for one in dict.fromkeys(guesses[1:]) if one in vocabulary.numbers)]

    return forms


def typed_words(phrase: str) -> list[str]:
    return re.findall(
        r"(?:one|someone|somebody)['’]s\b|['’]s\b|[^ \t_]+?(?=['’]s\b|[ \t_]|$)", normal(phrase)
    )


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


def _cuts(phrase: str, parts: int) -> Iterator[tuple[str, ...]]:
    """Every way to read the phrase as `parts` words, since a word may hold a space."""
    text = normal(phrase)
    if text.count("\t") == parts - 1:
        yield tuple(map(str.strip, text.split("\t")))
        return
    typed = [word for word in text.replace("\t", " ").split(" ") if word]
    if len(typed) > MAX_WORDS:
        return
    bare = [word for word in typed[:-1] if word not in FILLERS] + typed[-1:]
    loose = [word for word in text.replace("_", " ").split() if word not in FILLERS]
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
        forms: Forms = dictionary_forms,
    ) -> None:
        self.first, self.second, self.count = first, second, count
        self.first_classes, self.forms = first_classes, forms

    @classmethod
    def for_pairs(
        cls,
        verbs: list[str],
        nouns: list[str],
        count: Callable[[int, int], int],
        forms: Forms = dictionary_forms,
    ) -> "Speller":
        return cls(index_of(verbs), _LazyIndex(nouns), count, forms=forms)

    def _spelled(self, words: tuple[str, ...], changed: bool = False) -> Spelling:
        indexes = (self.second, self.first, self.second)[-len(words) :]
        ids = tuple(index.get(word, ABSENT) for index, word in zip(indexes, words, strict=True))
        return Spelling(words, ids, changed)

    def _merit(self, spelling: Spelling) -> tuple[int, int]:
        count = self.count(*spelling.ids[-2:])
        return count if spelling.changed else OFTEN * count, -len(spelling.unknown)

    def readings(self, phrase: str, parts: int = 2) -> list[Spelling]:
        """Every way to read the phrase, those as typed first."""
        typed = [self._spelled(words) for words in _cuts(phrase, parts)]
        often = (not one.unknown and self.count(*one.ids[-2:]) > OFTEN for one in typed)
        if _is_lemmas(phrase) or any(often):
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


class Resolved(NamedTuple):
    words: tuple[str, ...]
    kind: str | None  # None if the words' classes fit no kind
    occurrences: int  # 0 if the corpus does not have it
    changed: bool
    unknown: list[str]
    dropped: list[str]  # the typed words that are not among `words`


class Resolver:
    """`counts` says how often some lemmas occur as a phrase of each kind."""

    def __init__(
        self, vocabulary: Vocabulary, counts: Callable[[tuple[str, ...]], dict[str, int]]
    ) -> None:
        self.vocabulary, self.counts, self.forms = vocabulary, counts, own_forms(vocabulary)

    def _class(self, word: str) -> int:
        """The commonest class of a word's commonest lemma; 0 if it is a mere placeholder."""
        if word in PLACEHOLDERS or (word in FILLERS and word not in self.vocabulary.numbers):
            return 0
        numbers = [at for at in self.vocabulary.numbered(self.forms(word, "verb")) if at >= 0]
        return int(self.vocabulary.main_class[min(numbers)]) if numbers else g.NOUN

    def words(self, phrase: str) -> list[tuple[str, int]]:
        """The typed words with their classes. An unknown word is cut at its hyphens."""
        words = []
        for word in phrase.split("\t") if _is_lemmas(phrase) else typed_words(phrase):
            word = word.strip(',;!?"“”') or word
            parts = [part for part in word.split("-") if part]
            known = self.vocabulary.lemmas_of
            words += parts if parts and not known(word) and all(map(known, parts)) else [word]
        return [(word, self._class(word)) for word in words]

    def resolve(self, phrase: str) -> Resolved:
        typed = self.words(phrase)
        if not typed or len(typed) > 2 * MAX_WORDS or not (len(typed) > 1 or self._is_one(typed)):
            raise FastajlError(
                f'{phrase[:60]!r} is not a phrase of two words or more, such as "bear fruit"'
            )
        return self._seen(phrase, typed) or self._unseen(phrase, typed)

    def _is_one(self, typed: list[tuple[str, int]]) -> bool:
        """Whether one typed word is a whole phrase, as a separable verb is."""
        return any(self.counts((lemma,)) for lemma in self.forms(typed[0][0], "verb"))

    def _seen(self, phrase: str, typed: list[tuple[str, int]]) -> Resolved | None:
        """The phrase of the corpus that covers most of the typed words, and both their ends."""
        weights = [
            4 if c & CONTENT else 2 if c & (g.ADPOSITION | g.COORDINATOR) else 1 for _, c in typed
        ]
        content = {at for at, weight in enumerate(weights) if weight == 4}
        needed = {*sorted(content)[:1], *sorted(content)[-1:]}
        needed |= (
            {0}
            if weights[0] == 2
            else {len(typed) - 1}
            if len(content) < 2 < weights[-1] + 1
            else set()
        )
        options = [
            [word] if _is_lemmas(phrase) else self.forms(word, "verb")[:4] for word, _ in typed
        ]
        best, merit = None, (False, 0, False, 0)
        for size in range(1, min(len(typed), MAX_CHOSEN) + 1 if len(typed) <= MAX_WORDS else 0):
            for chosen in itertools.combinations(range(len(typed)), size):
                if needed.difference(chosen) or len(content.difference(chosen)) > MAX_SKIPPED:
                    continue
                as_typed = tuple(typed[at][0] for at in chosen)
                for words in itertools.product(*(options[at] for at in chosen)):
                    for kind, count in self.counts(words).items():
                        kept = words == as_typed
                        covered = sum(weights[at] for at in chosen)
                        own = (
                            kind == kind_of(phrase),
                            covered,
                            kept and count > OFTEN,
                            count * (OFTEN if kept else 1) + 1,
                        )
                        if own > merit and _may_be(kind, kind_of(phrase)):
                            dropped = [
                                word for at, (word, _) in enumerate(typed) if at not in chosen
                            ]
                            best, merit = Resolved(words, kind, count, not kept, [], dropped), own
        return best

    def _unseen(self, phrase: str, typed: list[tuple[str, int]]) -> Resolved:
        """The kind that the words' classes fit best."""
        needed = CONTENT | g.ADPOSITION | g.COORDINATOR
        kept = [word for word, word_class in typed if word_class & needed]
        if len(kept) < 2:
            kept = [word for word, _ in typed if word not in FILLERS or len(typed) == 2]
        vocabulary, numbers = self.vocabulary, self.vocabulary.numbers
        options = [
            [word]
            if _is_lemmas(phrase)
            else [x for x in self.forms(word, "verb") if x in numbers][:3] or [word]
            for word in kept
        ]

        def fit(word: str, allowed: int) -> float:
            if word not in numbers:
                return 1.0 * bool(allowed & CONTENT)
            main, usual = vocabulary.main_class[numbers[word]], vocabulary.classes[numbers[word]]
            return (2.0 if main & allowed else 1.0 * bool(usual & allowed)) * (
                1 + 1 / (10 + numbers[word]) ** 0.1
            )

        words, kind, merit = (
            tuple(min(own, key=lambda x: numbers.get(x, 0)) for own in options),
            None,
            0.0,
        )
        for lemmas in itertools.product(*options) if len(kept) <= MAX_CHOSEN else ():
            for key in kinds.keys_for(range(len(lemmas))):
                row, own = kinds.TABLE[key[kinds.KEY_KIND]], 1.0
                for slot in (slot for slot in row.slots if key[slot] >= 0):
                    is_particle = row.relations == g.PARTICLE_OF and slot == kinds.DEPENDENT
                    own *= fit(
                        lemmas[key[slot]], row.classes(kinds.PARTICLE if is_particle else slot)
                    )
                own += 100 * (row.name == kind_of(phrase))
                if own > merit and _may_be(row.name, kind_of(phrase)):
                    words, kind, merit = lemmas, row.name, own
        unknown = [word for word in words if word not in numbers]
        dropped = [word for word, _ in typed if word not in kept]
        return Resolved(words, kind, 0, list(words) != kept, unknown, dropped)


def _may_be(kind: str, stated: str | None) -> bool:
    """Parsers and lists disagree on whether "gold" in "gold mine" is a noun or an adjective."""
    return stated not in kinds.NAMES or kind == stated or {kind, stated} == set(kinds.COMPOUNDS)
