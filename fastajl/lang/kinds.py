"""The kinds of phrase. Stored files refer to a kind by its place in NAMES."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastajl.lang import grammar as g

# A phrase's key: its kind, then the lemma of each slot or -1.
KEY_KIND, HEAD, PARTICLE, MARKER, DEPENDENT = range(5)


class Kind(NamedTuple):
    """Two words that a link joins, with the preposition or conjunction that marks the link."""

    name: str
    slots: tuple[int, ...]  # in the order in which the phrase is cited; a particle may be absent
    relations: int
    heads: int  # the word classes that each slot allows
    dependents: int
    markers: int = g.ANY
    noun: int = DEPENDENT  # the slot whose article, number and modifiers are the phrase's wording

    @property
    def is_verbal(self) -> bool:
        return self.slots[0] == HEAD and self.heads == g.VERB

    @property
    def has_noun(self) -> bool:
        return self.classes(self.noun) & ~g.NOMINAL == 0

    def classes(self, slot: int) -> int:
        return (0, self.heads, _PARTICLES, self.markers, self.dependents)[slot]


_NOUNS = g.NOUN | g.NAME
_PARTICLES = g.ADPOSITION | g.ADVERB
_PLAIN = g.NOUN | g.VERB | g.ADJECTIVE | g.ADVERB | g.ADPOSITION
_MARKED = g.PREPOSITIONAL | g.CASE_MARKED
# fmt: off
TABLE = (
    Kind("verb-object", (HEAD, PARTICLE, DEPENDENT), g.OBJECT_OF | g.COMPLETES, g.VERB, _NOUNS | g.PERSONAL),  # noqa: E501
    Kind("subject-verb", (DEPENDENT, HEAD, PARTICLE), g.SUBJECT_OF, g.VERB, g.NOUN),
    Kind("verb-particle", (HEAD, DEPENDENT), g.PARTICLE_OF, g.VERB, g.ANY ^ g.PUNCTUATION),
    Kind("verb-preposition-noun", (HEAD, PARTICLE, MARKER, DEPENDENT), g.PREPOSITIONAL, g.VERB, g.NOUN, g.ADPOSITION),  # noqa: E501
    Kind("verb-adjective", (HEAD, DEPENDENT), g.PREDICATE_OF | g.OBJECT_OF, g.VERB, g.ADJECTIVE),
    Kind("preposition-noun", (MARKER, DEPENDENT), _MARKED, g.ANY, g.NOUN, g.ADPOSITION),
    Kind("adjective-noun", (DEPENDENT, HEAD), g.ADJECTIVE_OF, _NOUNS, g.ADJECTIVE, noun=HEAD),
    Kind("noun-noun", (DEPENDENT, HEAD), g.COMPOUND_OF, _NOUNS, _NOUNS, noun=HEAD),
    Kind("noun-preposition-noun", (HEAD, MARKER, DEPENDENT), g.PREPOSITIONAL, g.NOUN, g.NOUN, g.ADPOSITION),  # noqa: E501
    Kind("binomial", (HEAD, MARKER, DEPENDENT), g.JOINED_TO, _PLAIN, _PLAIN, g.COORDINATOR),
)
# fmt: on
OTHER = "other"  # an expression that fits none of them
EXTRACTED = tuple(kind.name for kind in TABLE)
NAMES = (*EXTRACTED, OTHER)
VERB_OBJECT = NAMES[0]
COMPOUNDS = tuple(kind.name for kind in TABLE if kind.noun == HEAD)
PAIR = "pair"  # two words of unknown kind
KINDS = tuple(dict.fromkeys([VERB_OBJECT, "subject-verb", *COMPOUNDS, PAIR, *NAMES]))  # as in LSA


def words_of(key: Sequence[int]) -> tuple[int, ...]:
    return tuple(key[slot] for slot in TABLE[key[KEY_KIND]].slots if key[slot] >= 0)


def keys_for(words: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Every key whose phrase would be these lemmas."""
    for number, kind in enumerate(TABLE):
        bare = tuple(slot for slot in kind.slots if slot != PARTICLE)
        for slots in dict.fromkeys((bare, kind.slots)):
            if len(slots) == len(words):
                filled = dict(zip(slots, words, strict=True))
                yield number, *(filled.get(slot, -1) for slot in range(HEAD, DEPENDENT + 1))
