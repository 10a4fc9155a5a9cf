"""How one occurrence is worded, and which stored phrase it is an occurrence of."""

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.phrases.keys import KeyIndex
from fastajl.phrases.vocabulary import Vocabulary

# A noun's frame is its article and its number. FIRST and SECOND are the language's two commonest
# articles: "the" and "a".
BARE, POSSESSIVE, FIRST, SECOND, OTHER_ARTICLE = range(5)
FRAMES = 10  # 2 * article + plural
# The columns of a wording. The first three are lemmas or -1.
MODIFIER, NEXT, NEXT_NOUN, FRAME, PASSIVE, GAP, CAPITALISED = range(7)
NOUN_COLUMNS = np.array([g.HEAD + kind.noun - kinds.HEAD for kind in kinds.TABLE])
_SAME_ARTICLE = {"an": "a"}  # parsers keep these apart


def commonest_articles(vocabulary: Vocabulary) -> np.ndarray:
    return np.flatnonzero(vocabulary.main_class == g.DETERMINER)[:2]


def article_classes(vocabulary: Vocabulary) -> np.ndarray:
    """What each lemma is when it stands as an article, with a last entry for an unknown one."""
    classes = np.full(len(vocabulary.lemmas) + 1, OTHER_ARTICLE, np.int8)
    commonest = commonest_articles(vocabulary)
    classes[commonest] = (FIRST, SECOND)[: len(commonest)]
    for word, same in _SAME_ARTICLE.items():
        classes[vocabulary.numbers.get(word, -1)] = classes[vocabulary.numbers.get(same, -1)]
    classes[-1] = OTHER_ARTICLE
    return classes


def wording_of(
    occurrences: np.ndarray, lemmas: np.ndarray, traits: np.ndarray, articles: np.ndarray
) -> np.ndarray:
    """`lemmas` and `traits` are those of the tokens, and `articles` is from `article_classes`."""
    wording = np.empty((len(occurrences), 7), np.int32)
    beside = occurrences[:, g.MODIFIER : g.NEXT_NOUN + 1]
    wording[:, :FRAME] = np.where(beside < 0, -1, lemmas.take(beside))
    nouns = occurrences[np.arange(len(occurrences)), NOUN_COLUMNS[occurrences[:, g.KIND]]]
    flags, article = traits[:, g.FLAGS], occurrences[:, g.ARTICLE]
    owned = (
        flags[article] & g.POSSESSIVE | traits[article, g.CLASS] & (g.NOUN | g.NAME | g.PERSONAL)
    ) > 0
    classes = np.where(article < 0, BARE, np.where(owned, POSSESSIVE, articles[lemmas[article]]))
    wording[:, FRAME] = 2 * classes + (flags[nouns] & g.PLURAL > 0)
    wording[:, PASSIVE] = occurrences[:, g.PASSIVE]
    tokens = own_tokens(occurrences)
    first, last = np.where(tokens < 0, 2**31 - 1, tokens).min(axis=1), tokens.max(axis=1)
    inside = (tokens >= 0).sum(axis=1) + np.bitwise_count(occurrences[:, g.MORE])
    for column in (g.ARTICLE, g.MODIFIER):
        inside += (first < occurrences[:, column]) & (occurrences[:, column] < last)
    wording[:, GAP] = np.maximum(last - first + 1 - inside, 0)
    named = traits[tokens, g.CLASS] == g.NAME
    wording[:, CAPITALISED] = (flags[last] & g.CAPITALISED > 0) | (named & (tokens >= 0)).any(
        axis=1
    )
    return wording


_UNUSED = -np.array(
    [
        [slot not in kind.slots for slot in range(kinds.HEAD, kinds.DEPENDENT + 1)]
        for kind in kinds.TABLE
    ],
    np.int32,
)


def own_tokens(occurrences: np.ndarray) -> np.ndarray:
    """Head, particle, marker and dependent, with -1 for any that is no word of the phrase."""
    return occurrences[:, g.HEAD : g.DEPENDENT + 1] | _UNUSED[occurrences[:, g.KIND]]


LONGEST = 6  # lemmas of an expression
# What sets an expression apart from the others that share its pair of words.
PLAIN, WITH_MODIFIER, WITH_COMPLEMENT, WITH_ARTICLE = range(4)


def conditions(pairs: np.ndarray, wording: np.ndarray, condition: int) -> np.ndarray:
    """For each occurrence: its pair, the condition, and the two values that the condition tests."""
    rows = np.full((len(pairs), 4), -1, np.int32)
    rows[:, 0], rows[:, 1] = pairs, condition
    if condition == WITH_MODIFIER:
        rows[:, 2] = wording[:, MODIFIER]
    elif condition == WITH_COMPLEMENT:
        rows[:, 2:] = wording[:, NEXT : NEXT_NOUN + 1]
    elif condition == WITH_ARTICLE:
        rows[:, 2] = wording[:, FRAME]
    return rows


def lemmas_of(keys: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """Each expression's lemmas in order, padded with -1. `tests` are conditions less the pair."""
    modifiers = np.where(tests[:, 0] == WITH_MODIFIER, tests[:, 1], -1)
    complements = np.where(tests[:, :1] == WITH_COMPLEMENT, tests[:, 1:], -1)
    table, places = np.column_stack([keys, modifiers, complements, keys[:, 0] * 0 - 1]), []
    for kind in kinds.TABLE:
        at = 0 if kind.noun == kinds.HEAD else kind.slots.index(kind.noun)
        places.append([*kind.slots[:at], 5, *kind.slots[at:], 6, 7, 8, 8][: LONGEST + 1])
    table = np.take_along_axis(table, np.array(places)[keys[:, 0]], axis=1)
    lemmas, (rows, _) = np.full((len(keys), LONGEST), -1, np.int32), np.nonzero(table >= 0)
    lemmas[rows, (np.cumsum(table >= 0, axis=1) - 1)[table >= 0]] = table[table >= 0]
    return lemmas


def expression_of(index: KeyIndex, pairs: np.ndarray, wording: np.ndarray) -> np.ndarray:
    """The row of `index`, a table of `conditions`, that each occurrence belongs to; else -1."""
    rows = np.full(len(pairs), -1, np.int32)
    for condition in (WITH_MODIFIER, WITH_COMPLEMENT, WITH_ARTICLE, PLAIN):
        left = np.flatnonzero(rows < 0)
        rows[left] = index.find(conditions(pairs[left], wording[left], condition))
    return rows
