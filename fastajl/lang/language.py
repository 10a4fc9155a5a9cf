"""The language object. Each language is a module beside this one, named by its ISO 639-1 code."""

import functools
import importlib
import importlib.util
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

# What a slot stands for: any noun phrase, a possessive, or a reflexive pronoun.
FILLER, OWNER, SELF = 1, 2, 3
# What little is known of languages that have no module yet.
_SEPARATING = ("af", "hu", "nl")
_CONJUNCTIONS = "sv och eller; da og eller; no og eller; nb og eller; fi ja; hu és vagy; nl en of"


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def choices(text: str) -> dict[str, tuple[str, ...]]:
    """From "grey/gray; axe/ax", each word with the others of its group."""
    groups = [group.strip().split("/") for group in text.split(";")]
    return {word: tuple(x for x in group if x != word) for group in groups for word in group}


def table(text: str) -> dict[str, tuple[str, ...]]:
    """From "zum zu dem; im in dem", the first word of each group with the rest."""
    return {first: tuple(rest) for first, *rest in map(str.split, text.split(";"))}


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
    conjunctions: frozenset[str] = frozenset()  # that may follow a hyphen: "pre- and post-war"
    # What a text may have in place of a pattern's word, beside its inflections: "n't" for "not".
    stand_ins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # What may open a dictionary's longer entries in place of a word: "hardly lift a finger".
    other_openings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Written words that a parser may cut into several: whole ones, and endings with their word.
    # Before that word may stand what the stem keeps: "arse" is "ar se".
    contractions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    clitics: Mapping[str, str] = field(default_factory=dict)
    spellings: Callable[[str], list[str]] = lambda word: [word]
    # From a word and "verb" or "noun" to itself and the lemmas that it may be a form of.
    dictionary_forms: Callable[[str, str], list[str]] = lambda word, _: [word]
    # Forms of a verb that lemmatisers take for another word: "bit" for "bite".
    irregular_forms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    present_endings: tuple[str, ...] = ()  # of the forms of a verb that are no past participle
    # Wilder guesses at a verb's lemma, of which a corpus must attest one: "lässt" is "lassen".
    infinitives: Callable[[str], list[str]] = lambda form: []
    infinitive_markers: frozenset[str] = frozenset()  # which a headword leaves out: "zu"
    fixed_order: bool = False  # whether a word's place, and not its ending, shows its role
    drops_subjects: bool = False  # whether a finite verb may stand without one
    prefixes: Callable[[str], list[str]] | None = None  # those that a verb may be parted from
    separable_verbs: bool = False  # "stellt ein" is a form of "einstellen"
    # How a dictionary cites an expression: the order, each slot, and a verb with its reflexive.
    citation: str = "{verb} {rest}"
    cited_slots: Mapping[int, str] = field(default_factory=dict)
    someone: str = ""  # the slot for a person, where the cited FILLER is a thing
    speakers: frozenset[str] = frozenset()  # pronouns that make a phrase a formula: "thank you"
    dative_marker: str | None = None  # a preposition that is part of that slot: "a alguien"
    persons: frozenset[str] = frozenset()  # the object pronouns that it stands for
    reflexive_citation: Callable[[str, str], str] | None = None
    capital_nouns: bool = False  # whether a capital is no sign of a name
    # Lemmas that the extractor's rules single out.
    copulas: frozenset[str] = frozenset()  # verbs that make no phrase
    agent_markers: frozenset[str] = frozenset()  # prepositions, as in "eaten by wolves"
    oblique_markers: frozenset[str] = frozenset()  # prepositions that no direct object has
    passive_auxiliaries: frozenset[str] = frozenset()  # where the labels do not show a passive
    directions: frozenset[str] = frozenset()  # particles that parsers often call adverbs
    adverbial_nouns: frozenset[str] = frozenset()  # no object of their clause: "the way he won"
    subject_keepers: frozenset[str] = frozenset()  # "promise her to go": the subject goes
    # Seeds, between whose vectors the direction of concreteness runs.
    concrete: frozenset[str] = frozenset()
    abstract: frozenset[str] = frozenset()

    @functools.cached_property
    def grammatical(self) -> frozenset[str]:
        """Every word that is no content word."""
        return self.function_words | self.articles | self.possessives | self.reflexives

    @functools.cached_property
    def endings(self) -> tuple[str, ...]:
        """Those of the `clitics`."""
        return tuple(self.clitics)

    def cite(self, verb: str, rest: str, reflexive: bool = False) -> str:
        """A verbal expression in a dictionary's order.

        Args:
            verb: Its verb's lemma.
            rest: Its other words, as a text has them, but for the verb's reflexive pronoun.
            reflexive: Whether the verb has one, as in "darse cuenta".
        """
        if reflexive and self.reflexive_citation:
            return " ".join(self.reflexive_citation(verb, rest).split())
        return self.citation.format(verb=verb, rest=rest).strip()


@functools.cache
def language_for(code: str | None) -> Language:
    """The language with this code, or a neutral one if it has no module or is unknown."""
    module = f"{__package__}.{code}"
    if code and len(code) == 2 and code.isalpha() and importlib.util.find_spec(module):
        return importlib.import_module(module).LANGUAGE
    conjunctions = frozenset(table(_CONJUNCTIONS).get(code or "", ()))
    return Language(code, conjunctions=conjunctions, separable_verbs=code in _SEPARATING)
