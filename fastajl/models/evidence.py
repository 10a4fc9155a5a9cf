"""The pieces of evidence that a phrase is an idiom. To add one, add a function, and fit again.

A piece gives a number for each phrase, or NaN where it cannot tell. Its two sentences say what a
low and a high number mean. Numbers are compared within a kind, in standard deviations.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang.kinds import NAMES, TABLE, Kind
from fastajl.models.words import Words
from fastajl.phrases.vocabulary import Vocabulary
from fastajl.support.parallel import in_order

LIMIT = 4  # standard deviations
DOUBT = 3  # observations at which a measure counts for half
ENOUGH = 20  # phrases of a kind, from which it has a mean and a spread of its own


@dataclass
class Facts:
    """What is known of some phrases. A phrase that the corpus lacks has only its words."""

    words: Words
    kinds: np.ndarray
    heads: np.ndarray  # lemmas, or -1 for a word that is unknown or no content word
    dependents: np.ndarray
    measured: dict[str, np.ndarray] = field(default_factory=dict)
    others: np.ndarray | None = None  # the rarest of any further content words

    def __getitem__(self, name: str) -> np.ndarray:
        return self.measured[name] if name in self.measured else np.full(len(self.kinds), np.nan)

    def of(self, rows: slice) -> "Facts":
        """Those of some of the phrases."""
        measured = {name: values[rows] for name, values in self.measured.items()}
        others = None if self.others is None else self.others[rows]
        return Facts(
            self.words, self.kinds[rows], self.heads[rows], self.dependents[rows], measured, others
        )

    def or_else(self, name: str, usual: np.ndarray) -> np.ndarray:
        """What was measured, or what is usual for the words where nothing was."""
        return np.where(np.isnan(self[name]), usual, self[name])

    def of_both(self, values: np.ndarray) -> np.ndarray:
        """The mean for its content words, from a value for each lemma."""
        return mean_of(*self.of_each(values))

    def of_each(self, values: np.ndarray) -> list[np.ndarray]:
        own = self.heads, self.dependents, self.others
        return [self.words.pick(values, one) for one in own if one is not None]


def mean_of(*values: np.ndarray) -> np.ndarray:
    """Of those that are known."""
    known = np.isfinite(values).sum(axis=0)
    return np.where(known, np.nansum(values, axis=0) / np.maximum(known, 1), np.nan)


def is_among(kinds: np.ndarray, holds: Callable[[Kind], bool]) -> np.ndarray:
    """Which phrases are of a kind of the table for which this holds."""
    return np.array([*map(holds, TABLE), False])[kinds]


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


@piece(
    "its contexts suit its words less than their other contexts do",
    "its contexts suit its words as well as their other contexts do",
    "contexts",
)
def word_fit(facts: Facts) -> np.ndarray:
    return facts["fit"] - facts.of_both(facts.words.usual_fit) / 10


@piece(
    "it keeps other company than its words do elsewhere",
    "it keeps the company that its words keep elsewhere",
    "contexts",
)
def company(facts: Facts) -> np.ndarray:
    return facts["company"]


@piece("its contexts are abstract", "its contexts are concrete", "contexts")
def setting(facts: Facts) -> np.ndarray:
    return facts["setting"]


@piece(
    "its contexts are more abstract than its words' other contexts",
    "its contexts are as concrete as its words' other contexts",
    "contexts",
)
def abstraction(facts: Facts) -> np.ndarray:
    return facts["setting"] - facts["usual_setting"]


@piece(
    "it is no concrete thing in a concrete scene",
    "it names a concrete thing in a concrete scene",
)
def scene(facts: Facts) -> np.ndarray:
    return np.minimum(
        1.3 * facts["setting"], np.fmax.reduce(facts.of_each(facts.words.concrete))
    ).clip(0)


@piece("its contexts are in everyday words", "its contexts are in learned words", "contexts")
def tone(facts: Facts) -> np.ndarray:
    return facts["tone"]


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


@piece("its wording varies", "its wording is fixed", "count")
def fixedness(facts: Facts) -> np.ndarray:
    return facts["as_cited"]


@piece("its noun seldom has the commonest article", "its noun keeps the commonest article")
def definite(facts: Facts) -> np.ndarray:
    return facts["definite"]


@piece("it has no possessive", "its noun is somebody's", is_relative=False)
def possessive(facts: Facts) -> np.ndarray:
    return 2 * facts["owned"]


@piece("its noun takes no modifiers", "its noun takes modifiers freely", "count")
def modifiers(facts: Facts) -> np.ndarray:
    return np.log(0.03 + facts["modified"])


@piece("its words stay together", "other words often come between its own", "count")
def gaps(facts: Facts) -> np.ndarray:
    return facts["gapped"]


@piece("it seldom leads on to a preposition", "it usually leads on to a preposition", "count")
def preposition(facts: Facts) -> np.ndarray:
    return facts["followed"]


@piece("its sentence usually goes on after it", "it often ends a clause", "count")
def ending(facts: Facts) -> np.ndarray:
    return facts["closes"]


@piece("it stands by itself", "it often belongs to a word beside it", "count")
def leaning(facts: Facts) -> np.ndarray:
    return facts["leans"]


@piece("it is a commoner phrase with a word added", "it is no extension of a commoner phrase")
def wholeness(facts: Facts) -> np.ndarray:
    return facts["of_core"]


@piece("it has few words", "it has many words")
def length(facts: Facts) -> np.ndarray:
    return facts["length"]


@piece("it is rare", "it is frequent")
def frequency(facts: Facts) -> np.ndarray:
    return np.log(facts["count"])


@piece("a text that has it repeats it, as with a term", "a text has it once", "count")
def spread(facts: Facts) -> np.ndarray:
    return np.log(facts["documents"] / facts["count"])


@piece("it keeps to one part of the corpus", "it occurs all through the corpus")
def evenness(facts: Facts) -> np.ndarray:
    return facts["evenness"]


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


@piece(
    "it is no gesture",
    "its verb suits the concrete thing that somebody has, as in a gesture",
    is_relative=False,
)
def gesture(facts: Facts) -> np.ndarray:
    thing = facts.words.pick(facts.words.concrete, facts.dependents).clip(0, 1)
    suits = facts["setting"].clip(0) / 0.6 + word_similarity(facts) / 0.3 - 0.3
    return facts["owned_object"] * thing * suits.clip(0, 2)


@piece(
    "it is no metaphor",
    "it keeps a concrete noun in fixed words and abstract contexts, as a metaphor does",
    "contexts",
    is_relative=False,
)
def metaphor(facts: Facts) -> np.ndarray:
    thing = np.fmax(*facts.of_each(facts.words.concrete)[:2]).clip(0, 1.5)
    away = (-abstraction(facts) - 0.2).clip(0, 1.5) * (1 - np.nan_to_num(gesture(facts))).clip(0)
    return 2 * thing * away * facts["as_cited"] ** 2


@piece("its words are abstract", "its words are concrete")
def concreteness(facts: Facts) -> np.ndarray:
    return facts.of_both(facts.words.concrete)


@piece("its words are rare", "its words are common")
def common_words(facts: Facts) -> np.ndarray:
    return facts.of_both(facts.words.log_shares)


@piece("its noun names a thing", "its noun names an action or event")
def action_noun(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.eventive, facts.dependents)


@piece("its verb keeps its meaning in other phrases", "its verb loses its meaning in many phrases")
def light_verb(facts: Facts) -> np.ndarray:
    is_verb = is_among(facts.kinds, lambda kind: kind.heads == g.VERB)
    return np.where(is_verb, facts.words.pick(facts.words.lightness, facts.heads), np.nan)


@piece("it holds no pronoun", "it holds a pronoun or an auxiliary", is_relative=False)
def pronoun(facts: Facts) -> np.ndarray:
    classes = facts.words.pick(facts.words.vocabulary.main_class, facts.dependents)
    return LIMIT / 2 * facts.or_else("pronouns", np.isin(classes, (g.PERSONAL, g.PRONOUN)))


@piece(
    "it is no verb that needs its reflexive pronoun",
    "its verb often has a reflexive pronoun",
    is_relative=False,
)
def pronominal(facts: Facts) -> np.ndarray:
    return LIMIT * facts["pronominal"]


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


CURRENT = list(PIECES)

# A model of format 2 weighs these as well. No newer one measures them.


@piece("its contexts do not suit its words", "its contexts suit its words", "contexts")
def context_fit(facts: Facts) -> np.ndarray:
    return facts["fit"]


@piece("it turns up under any topic", "it keeps to one topic, as a term does", "contexts")
def topic(facts: Facts) -> np.ndarray:
    return facts["cohesion"]


@piece("its head word has little meaning of its own", "its head word has a definite meaning")
def head_meaning(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.usual_fit, facts.heads)


@piece("its other word is rare", "its other word is common")
def word_frequency(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.log_shares, facts.dependents)


@piece("its other word has a vague meaning", "its other word has a definite meaning")
def word_meaning(facts: Facts) -> np.ndarray:
    return facts.words.pick(facts.words.usual_fit, facts.dependents)


@piece(
    "its verb chooses its nouns",
    "its verb is so common that it goes with any noun",
    is_relative=False,
)
def common_verb(facts: Facts) -> np.ndarray:
    is_verb = is_among(facts.kinds, lambda kind: kind.heads == g.VERB)
    shares = facts.words.pick(facts.words.log_shares, facts.heads)
    return is_verb * np.clip(shares - np.log(0.003), 0, 1)


@piece(
    "its prepositional phrase belongs with its first word",
    "its prepositional phrase goes with any word, as an adverbial does",
    is_relative=False,
)
def adverbial(facts: Facts) -> np.ndarray:
    has_one = is_among(facts.kinds, lambda kind: kind.relations == g.PREPOSITIONAL)
    return has_one * np.clip(np.log(0.1) - facts["attraction"], 0, 2)


def measure(facts: Facts, pieces: Iterable[str]) -> np.ndarray:
    """[phrase, piece]. A stored model names the pieces that it was made with."""
    return np.array([PIECES[name].measure(facts).astype(np.float32) for name in pieces]).T


def scales_of(
    values: np.ndarray,
    kinds: np.ndarray,
    typical: np.ndarray,
    pieces: Iterable[str],
    threads: int = 1,
) -> np.ndarray:
    """[mean or spread, kind, piece], over the `typical` phrases."""
    scales = np.zeros((2, len(NAMES), values.shape[1]), np.float32)
    scales[1] = 1
    groups = [np.flatnonzero(typical & (kinds == kind)) for kind in range(len(NAMES))]

    def fill(column: int) -> None:
        known = np.isfinite(own := values[:, column])
        for kind, rows in enumerate(groups if known.any() else ()):
            if len(some := own[rows[known[rows]]]) < ENOUGH:
                some = own[
                    typical & known if np.count_nonzero(typical & known) >= ENOUGH else known
                ]
            scales[:, kind, column] = some.mean(), max(some.std(), 1e-3)

    list(
        in_order(fill, [at for at, name in enumerate(pieces) if PIECES[name].is_relative], threads)
    )
    return scales


def standardised(
    values: np.ndarray, facts: Facts, scales: np.ndarray, pieces: Iterable[str]
) -> np.ndarray:
    """0 is the kind's mean, and stands for anything unknown."""
    evidence = np.empty(values.shape[::-1], np.float32)  # a piece at a time, to spare memory
    for column, one in enumerate(PIECES[name] for name in pieces):
        means, spreads = scales[:, :, column].take(facts.kinds, axis=1)
        evidence[column] = np.nan_to_num((values[:, column] - means) / spreads).clip(-LIMIT, LIMIT)
        if one.rests_on:
            evidence[column] *= np.nan_to_num(facts[one.rests_on] / (facts[one.rests_on] + DOUBT))
    return np.ascontiguousarray(evidence.T)


# A noun's frame is twice its article, plus one for a plural. FIRST and SECOND are the language's
# two commonest articles.
BARE, OWNED, FIRST, SECOND, OTHER_ARTICLE = range(5)
FRAMES = 10
# The columns of `Expressions.fixedness`: shares of the uses. The frames come first.
MODIFIED, PASSIVE, GAPPED, FOLLOWED = range(FRAMES, FRAMES + 4)


def commonest_articles(vocabulary: Vocabulary) -> np.ndarray:
    return np.flatnonzero(vocabulary.main_class == g.DETERMINER)[:2]
