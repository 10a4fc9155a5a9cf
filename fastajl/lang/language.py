"""The language object. Each language is a module beside this one, named by its ISO 639-1 code."""

import functools
import importlib
import importlib.util
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

# What a slot stands for: any noun phrase, a possessive, or a reflexive pronoun.
FILLER, OWNER, SELF = 1, 2, 3


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def choices(text: str) -> dict[str, tuple[str, ...]]:
    """From "grey/gray; axe/ax", each word with the others of its group."""
    groups = [group.strip().split("/") for group in text.split(";")]
    return {word: tuple(x for x in group if x != word) for group in groups for word in group}


def plain(text: str) -> str:
    """The form in which words are matched: in lower case, with no ligature or curly apostrophe."""
    if text.isascii():
        return text.lower()
    straight = text.replace("’", "'").replace("‘", "'").replace("ʼ", "'").replace("´", "'")
    return unicodedata.normalize("NFKC", straight).lower()


@dataclass(frozen=True, eq=False)
class Language:
    """All that fastajl knows of one language. The defaults are neutral, and name no word.

    Every word here is written as `plain` gives it.
    """

    code: str | None = None
    articles: frozenset[str] = frozenset()
    possessives: frozenset[str] = frozenset()  # with any clitic that makes one: "'s"
    reflexives: frozenset[str] = frozenset()
    slots: Mapping[str, int] = field(default_factory=dict)  # as dictionaries write them
    function_words: frozenset[str] = frozenset()  # beside the three sets above
    # What a text may have in place of a pattern's word, beside its inflections: "n't" for "not".
    stand_ins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Written words that a parser may cut into several: whole ones, and endings with their word.
    contractions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    clitics: Mapping[str, str] = field(default_factory=dict)
    spellings: Callable[[str], list[str]] = lambda word: [word]
    # From a word and "verb" or "noun" to itself and the lemmas that it may be a form of.
    dictionary_forms: Callable[[str, str], list[str]] = lambda word, _: [word]
    fixed_order: bool = False  # whether a word's place, and not its ending, shows its role
    # Seeds, between whose vectors the direction of concreteness runs.
    concrete: frozenset[str] = frozenset()
    abstract: frozenset[str] = frozenset()

    @functools.cached_property
    def grammatical(self) -> frozenset[str]:
        """Every word that is no content word."""
        return self.function_words | self.articles | self.possessives | self.reflexives


@functools.cache
def language_for(code: str | None) -> Language:
    """The language with this code, or a neutral one if it has no module or is unknown."""
    module = f"{__package__}.{code}"
    if code and len(code) == 2 and code.isalpha() and importlib.util.find_spec(module):
        return importlib.import_module(module).LANGUAGE
    return Language(code)
