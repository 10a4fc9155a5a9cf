"""From pairs of words to whole expressions: "on hand" is three, one of them "on the other hand"."""

from typing import NamedTuple

import numpy as np

from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.phrases import wording as w
from fastajl.phrases.keys import KeyIndex
from fastajl.training.expressions.observing import Observed

MOSTLY = 0.55  # of a pair's occurrences that no longer expression has taken
SOMETIMES, BOUND = 0.2, 0.5  # or this share, if the added word seldom meets the noun elsewhere
OFTEN_ENOUGH, ODD = 0.15, 0.2  # an article's share in a pair that it splits, and at most elsewhere
UNUSUAL = 0.5  # and at most elsewhere, if the pair nearly always lacks an article
FRAGMENT, COMPOUND_FRAGMENT = 0.6, 0.8  # of its occurrences inside one longer expression


class Grown(NamedTuple):
    conditions: np.ndarray  # for each expression, from the most frequent; see `wording.conditions`
    rows: np.ndarray  # for each occurrence, its expression or -1
    usual_frames: np.ndarray  # for each lemma, the shares of its frames as a noun


def nouns_of(keys: np.ndarray) -> np.ndarray:
    slots = np.array([kind.noun for kind in kinds.TABLE])[keys[:, kinds.KEY_KIND]]
    return keys[np.arange(len(keys)), slots]


def histogram(rows: np.ndarray, values: np.ndarray, size: int, width: int) -> np.ndarray:
    return np.bincount(rows * np.int64(width) + values, minlength=size * width).reshape(size, width)


def _usual_frames(observed: Observed) -> np.ndarray:
    """Each phrase counts by the root of its frequency, so that no idiom sets its noun's habits."""
    frames = histogram(observed.pairs, observed.wording[:, w.FRAME], len(observed.keys), w.FRAMES)
    usual = np.zeros((len(observed.vocabulary.lemmas), w.FRAMES))
    np.add.at(
        usual, nouns_of(observed.keys), frames / np.sqrt(frames.sum(axis=1, keepdims=True) + 1)
    )
    usual += 2 * (usual.sum(axis=0) + 1) / (usual.sum() + w.FRAMES)
    return usual / usual.sum(axis=1, keepdims=True)


def _frequent(table: np.ndarray, threshold: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct conditions that are met more often than `threshold`, from the commonest."""
    hashes = KeyIndex.hashes_of(table)
    distinct, counts = np.unique(hashes, return_counts=True)
    distinct, counts = distinct[counts > threshold], counts[counts > threshold]
    places = KeyIndex(distinct[:, None]).find(hashes[:, None])
    found, hit = np.zeros((len(distinct), 4), np.int32), np.flatnonzero(places >= 0)
    found[places[hit]] = table[hit]
    order = np.lexsort([*found.T, -counts])
    return found[order], counts[order]


def _meetings(observed: Observed, found: np.ndarray) -> np.ndarray:
    """How often each modifier meets its noun, in any phrase."""
    keys = np.full((len(found), 5), -1, np.int32)
    keys[:, kinds.HEAD], keys[:, kinds.DEPENDENT] = (
        nouns_of(observed.keys[found[:, 0]]),
        found[:, 2],
    )
    total = np.zeros(len(found))
    for name in kinds.COMPOUNDS:
        keys[:, kinds.KEY_KIND] = kinds.NAMES.index(name)
        total += observed.count_of(keys)
    return total


def grow(observed: Observed, threshold: int) -> Grown:
    keys, pairs, wording = observed.keys, observed.pairs, observed.wording
    classes = np.append(observed.vocabulary.main_class, 0)
    left, free = np.bincount(pairs, minlength=len(keys)), np.ones(len(pairs), bool)
    totals, usual, chosen = left.copy(), _usual_frames(observed), []
    has_noun = np.array([kind.has_noun for kind in kinds.TABLE])[keys[:, 0]]
    takes_article = (
        has_noun
        & np.array([k.slots[-1] == k.noun == kinds.DEPENDENT for k in kinds.TABLE])[keys[:, 0]]
    )
    for condition in (w.WITH_MODIFIER, w.WITH_COMPLEMENT, w.WITH_ARTICLE):
        if condition == w.WITH_ARTICLE:
            possible = takes_article[pairs] & np.isin(
                wording[:, w.FRAME], (2 * w.BARE, 2 * w.POSSESSIVE)
            )
        else:
            word = wording[:, w.MODIFIER if condition == w.WITH_MODIFIER else w.NEXT_NOUN]
            possible = has_noun[pairs] & (word >= 0)
        some = np.flatnonzero(possible & free)
        table = w.conditions(pairs[some], wording[some], condition)
        found, counts = _frequent(table, max(threshold, 2))
        owners, accepted = found[:, 0], np.zeros(len(found), bool)
        shares, special = counts / totals[owners], np.zeros(len(found), bool)
        if condition == w.WITH_MODIFIER:
            bound = (counts >= BOUND * _meetings(observed, found)) & (
                classes[found[:, 2]] != g.NUMERAL
            )
            special = bound & (shares >= SOMETIMES) & takes_article[owners]
        elif condition == w.WITH_ARTICLE:
            elsewhere, bare = usual[nouns_of(keys[owners]), found[:, 2]], found[:, 2] == 2 * w.BARE
            special = (elsewhere < ODD) & (shares >= OFTEN_ENOUGH)
            special |= bare & (elsewhere < UNUSUAL) & (shares >= 1 - OFTEN_ENOUGH)
            # Beside "take place", a far rarer "take one's place" is still another expression.
            special |= (elsewhere < ODD) & np.isin(owners, owners[special & bare])
        for at in np.flatnonzero(special | (shares > OFTEN_ENOUGH / 2)).tolist():
            owner, count = owners[at], counts[at]
            if condition == w.WITH_ARTICLE:
                accepted[at] = special[at] and left[owner] - count > threshold
            else:
                accepted[at] = special[at] or count >= MOSTLY * left[owner]
            left[owner] -= count * accepted[at]
        chosen.append(found[accepted])
        split = np.isin(np.arange(len(keys)), owners[accepted])[table[:, 0]]
        free[some[split][KeyIndex(found[accepted]).find(table[split]) >= 0]] = False
    plain = np.flatnonzero((left > threshold) | (left == totals))
    table = np.vstack([w.conditions(plain, wording[:0], w.PLAIN), *chosen])
    own = np.full(len(keys), -1, np.int32)
    own[plain] = np.arange(len(plain))
    rows, taken = own[pairs], np.flatnonzero(~free)
    rows[taken] = w.expression_of(KeyIndex(table), pairs[taken], wording[taken])
    order = np.argsort(-np.bincount(rows + 1, minlength=len(table) + 1)[1:], kind="stable")
    return Grown(table[order], np.append(np.argsort(order), -1).astype(np.int32)[rows], usual)


def fragments(lemmas: np.ndarray, kind_numbers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which expressions mostly occur inside one longer expression, as "into account" does."""
    holders, sizes = np.zeros(len(lemmas)), (lemmas >= 0).sum(axis=1)
    for size in range(2, w.LONGEST):
        longer, short = np.flatnonzero(sizes > size), np.flatnonzero(sizes == size)
        for start in range(w.LONGEST - size + 1):
            found = KeyIndex(lemmas[longer, start : start + size]).find(lemmas[short, :size])
            held = short[
                found >= 0
            ]  # rows run from the most frequent, so the first holder is the best
            holders[held] = np.maximum(holders[held], counts[longer[found[found >= 0]]])
    # A compound stays a word of its own in "below the poverty line".
    is_compound = np.array([kind.name in kinds.COMPOUNDS for kind in kinds.TABLE])[kind_numbers]
    return holders >= np.where(is_compound, COMPOUND_FRAGMENT, FRAGMENT) * counts
