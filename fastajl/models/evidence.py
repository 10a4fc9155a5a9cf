"""The pieces of evidence that a phrase is an idiom. To add one, add a function, and fit again.

A piece gives a number for each phrase, or NaN where it cannot tell. Its two sentences say what a
low and a high number mean. Numbers are compared within a kind, in standard deviations.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang.kinds import TABLE
from fastajl.models.words import Words
from fastajl.phrases import wording as w

LIMIT = 4  # standard deviations
DOUBT = 3  # observations at which a measure counts for half
COMMON_VERB = 0.003  # of all tokens
ADVERBIAL = 0.1  # of a prepositional phrase's uses that go with one head
ENOUGH = 20  # phrases of a kind, from which it has a mean and a spread of its own


@dataclass
class Facts:
    """What is known of some phrases. A phrase that the corpus lacks has only its words."""

    words: Words
    kinds: np.ndarray
    heads: np.ndarray  # lemmas, or -1 for a word that is unknown or no content word
    dependents: np.ndarray
    measured: dict[str, np.ndarray] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.measured.get(name, np.full(len(self.kinds), np.nan))

    def or_else(self, name: str, usual: np.ndarray) -> np.ndarray:
        """What was measured, or what is usual for the words where nothing was."""
        return np.where(np.isnan(self[name]), usual, self[name])

    def of_both(self, values: np.ndarray) -> np.ndarray:
        """The mean for the two words, from a value for each lemma."""
        return mean_of(*(self.words.pick(values, one) for one in (self.heads, self.dependents)))


def mean_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.where(
        np.isnan(first), second, np.where(np.isnan(second), first, (first + second) / 2)
    )


class Piece(NamedTuple):
    measure: Callable[[Facts], np.ndarray]
    low: str
    high: str
    rests_on: str | None  # the count behind it; a small one pulls it toward the kind's mean
    is_relative: bool


PIECES: dict[str, Piece] = {}
Measure = Callable[[Facts], np.ndarray]


def piece(
    low: str, high: str, rests_on: str | None = None, is_relative: bool = True
) -> Callable[[Measure], Measure]:
    def register(measure: Measure) -> Measure:
        PIECES[measure.__name__] = Piece(measure, low, high, rests_on, is_relative)
        return measure

    return register


@piece("its contexts do not suit its words", "its contexts suit its words", "contexts")
def context_fit(facts: Facts) -> np.ndarray:
    return facts["fit"]


@piece(
    "it keeps other company than its words do elsewhere",
    "it keeps the company that its words keep elsewhere",
    "contexts",
)
def company(facts: Facts) -> np.ndarray:
    return facts["company"]


@piece("it turns up under any topic", "it keeps to one topic, as a term does", "contexts")
def topic(facts: Facts) -> np.ndarray:
    return facts["cohesion"]


@piece(
    "the sentences around it seldom use its words on their own",
    "the sentences around it often use its words on their own",
)
def recurrence(facts: Facts) -> np.ndarray:
    return facts.or_else("recurrence", facts.of_both(facts.words.recurrence))


@piece(
    "its head word comes up again nearby hardly more than by chance",
    "its head word comes up again nearby far more than by chance",
)
def burstiness(facts: Facts) -> np.ndarray:
    return facts.or_else("burstiness", facts.words.pick(facts.words.burstiness, facts.heads))


@piece(
    "its noun has its usual article and number", "its noun keeps an odd article or number", "count"
)
def odd_wording(facts: Facts) -> np.ndarray:
    return np.log(0.05 + facts["divergence"])


@piece("its noun takes no modifiers", "its noun takes modifiers freely", "count")
def modifiers(facts: Facts) -> np.ndarray:
    return np.log(0.03 + facts["modified"])


@piece("its words stay together", "other words often come between its own", "count")
def gaps(facts: Facts) -> np.ndarray:
    return facts["gapped"]


@piece("it seldom leads on to a preposition", "it usually leads on to a preposition", "count")
def preposition(facts: Facts) -> np.ndarray:
    return facts["followed"]


@piece("similar words cannot stand in for its own", "similar words often stand in for its own")
def stand_ins(facts: Facts) -> np.ndarray:
    return facts["stand_ins"]


@piece("its last part is mostly used without it", "much of its last part's use is in this phrase")
def attraction(facts: Facts) -> np.ndarray:
    return facts["attraction"]


@piece("the gate gives it a meaning of its own", "the gate builds its meaning from its words")
def gate(facts: Facts) -> np.ndarray:
    return facts["gate"]


@piece(
    "its subjects and objects are unusual for its words",
    "its subjects and objects are usual for its words",
)
def arguments(facts: Facts) -> np.ndarray:
    return facts["cues"]


@piece("its words are short", "its words are long")
def word_length(facts: Facts) -> np.ndarray:
    return facts.of_both(facts.words.lengths)


@piece("its words belong to the everyday vocabulary", "its words belong to the learned vocabulary")
def register(facts: Facts) -> np.ndarray:
    return facts.of_both(facts.words.learnedness)


@piece("its words are far apart in meaning", "its words are close in meaning")
def word_similarity(facts: Facts) -> np.ndarray:
    first, second = (facts.words.vectors_of(one) for one in (facts.heads, facts.dependents))
    cosines = np.einsum("ij,ij->i", first, second)
    return np.where(cosines != 0, cosines, np.nan)


@piece("its head word has little meaning of its own", "its head word has a definite meaning")
def head_meaning(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.usual_fit, facts.heads)


@piece("its other word is rare", "its other word is common")
def word_frequency(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.log_shares, facts.dependents)


@piece("its noun names a thing", "its noun names an action or event")
def action_noun(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.eventive, facts.dependents)


@piece("its verb keeps its meaning in other phrases", "its verb loses its meaning in many phrases")
def light_verb(facts: Facts) -> np.ndarray:
    is_verb = np.array([kind.heads == g.VERB for kind in TABLE])[facts.kinds]
    return np.where(is_verb, facts.words.pick(facts.words.lightness, facts.heads), np.nan)


@piece("its other word has a vague meaning", "its other word has a definite meaning")
def word_meaning(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.usual_fit, facts.dependents)


@piece(
    "its verb chooses its nouns",
    "its verb is so common that it goes with any noun",
    is_relative=False,
)
def common_verb(facts: Facts) -> np.ndarray:
    is_verb = np.array([kind.heads == g.VERB for kind in TABLE])[facts.kinds]
    shares = facts.words.pick(facts.words.log_shares, facts.heads)
    return is_verb * np.clip(shares - np.log(COMMON_VERB), 0, 1)


@piece(
    "its prepositional phrase belongs with its first word",
    "its prepositional phrase goes with any word, as an adverbial does",
    is_relative=False,
)
def adverbial(facts: Facts) -> np.ndarray:
    has_one = np.array([kind.relations == g.PREPOSITIONAL for kind in TABLE])[facts.kinds]
    return has_one * np.clip(np.log(ADVERBIAL) - facts["attraction"], 0, 2)


@piece("it holds no pronoun", "its object is a pronoun", is_relative=False)
def pronoun(facts: Facts) -> np.ndarray:
    classes = facts.words.pick(facts.words.vocabulary.main_class, facts.dependents)
    return LIMIT / 2 * np.isin(classes, (g.PERSONAL, g.PRONOUN))


@piece("its noun makes few other fixed phrases", "its noun makes many other fixed phrases")
def noun_habit(facts: Facts) -> np.ndarray:
    return facts.or_else("habit", facts.words.pick(facts.words.habit, facts.dependents))


@piece(
    "it is written as ordinary words",
    "it is written as a name or title, or holds a symbol",
    is_relative=False,
)
def name(facts: Facts) -> np.ndarray:
    return LIMIT * facts["named"] ** 2


@piece("many documents hold it", "few documents hold it", is_relative=False)
def thin_evidence(facts: Facts) -> np.ndarray:
    return LIMIT / np.sqrt(facts["documents"])


def measure(facts: Facts, pieces: Iterable[str] = PIECES) -> np.ndarray:
    """[phrase, piece]. A stored model names the pieces that it was made with."""
    return np.column_stack([PIECES[name].measure(facts) for name in pieces]).astype(np.float32)


def scales_of(values: np.ndarray, kinds: np.ndarray, typical: np.ndarray, size: int) -> np.ndarray:
    """[mean or spread, kind, piece], over the `typical` phrases."""
    scales = np.zeros((2, size, values.shape[1]), np.float32)
    scales[1] = 1
    groups = [typical & (kinds == kind) for kind in range(size)]
    for column, one in enumerate(PIECES.values()):
        known = np.isfinite(own := values[:, column].copy())
        for kind, rows in enumerate(groups if one.is_relative and known.any() else ()):
            options = (own[rows & known], own[typical & known], own[known])
            some = next((some for some in options if len(some) >= ENOUGH), options[-1])
            scales[:, kind, column] = some.mean(), max(some.std(), 1e-3)
    return scales


def standardised(
    values: np.ndarray, facts: Facts, scales: np.ndarray, pieces: Iterable[str] = PIECES
) -> np.ndarray:
    """0 is the kind's mean, and stands for anything unknown."""
    means, spreads = scales[:, facts.kinds]
    evidence = np.clip(np.nan_to_num((values - means) / spreads), -LIMIT, LIMIT)
    for column, one in enumerate(PIECES[name] for name in pieces):
        if one.rests_on:
            evidence[:, column] *= np.nan_to_num(
                facts[one.rests_on] / (facts[one.rests_on] + DOUBT)
            )
    return evidence


# The columns of `Expressions.fixedness`: shares of the occurrences. The frames come first.
MODIFIED, PASSIVE, GAPPED, FOLLOWED = range(w.FRAMES, w.FRAMES + 4)
