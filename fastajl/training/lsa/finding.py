"""Which phrases get a vector, and where they occur."""

import logging
from typing import NamedTuple

import numpy as np

from fastajl.lang.kinds import KINDS
from fastajl.phrases.typed import Speller, index_of
from fastajl.training.lsa.tokens import END, Text
from fastajl.training.settings import LsaSettings

log = logging.getLogger(__name__)

PAIR = KINDS.index("pair")  # of unknown kind
# How far the second word may follow the first in lemma text. Between the words of a pair of
# unknown kind there may only be stop words.
REACH = {"verb-object": 4, "adjective-noun": 1, "noun-noun": 1}  # else 3


class Phrases(NamedTuple):
    words: np.ndarray  # (first, second), from the most frequent phrase
    kinds: np.ndarray
    counts: np.ndarray
    spans: np.ndarray  # each occurrence's two positions in order, phrase by phrase


def _keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first.astype(np.int64) << 32) + second


def _frequent(text: Text, options: LsaSettings) -> dict[int, int]:
    """Each frequent pair's commonest kind."""
    tokens, content = text.tokens, np.append(~text.is_stop, False)[text.tokens]
    if text.links is None:
        first = np.flatnonzero(content[:-1] & content[1:])
        groups = {PAIR: _keys(tokens[first], tokens[first + 1])}
    else:
        phrasal = text.links[:, 0] == KINDS.index("verb-particle")
        kinds, first, second = text.links[content[text.links[:, 1:]].all(axis=1) | phrasal].T
        keys = _keys(tokens[first], tokens[second])
        groups = {kind: keys[kinds == kind] for kind in np.unique(kinds).tolist()}
    found = []
    for kind, keys in groups.items():
        keys, counts = np.unique(keys, return_counts=True)
        top = np.argsort(-counts, kind="stable")[: options.top_phrases]
        found += [(-int(counts[at]), int(keys[at]), kind) for at in top]
    chosen = [one for one in sorted(found)[: options.top_phrases] if -one[0] >= options.min_count]
    return {key: kind for _, key, kind in reversed(chosen)}


def _occurrences(text: Text, keys: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """(phrase, position, position) for the sorted `keys`."""
    tokens, found = text.tokens, []

    def matches(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        wanted = _keys(tokens[first], tokens[second])
        phrases = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return phrases, keys[phrases] == wanted

    if text.links is not None:
        link_kinds, first, second = text.links.T
        phrases, hit = matches(first, second)
        hit &= (kinds[phrases] == link_kinds) | (kinds[phrases] == PAIR)
        return np.column_stack([phrases, np.sort(text.links[:, 1:], axis=1)])[hit]
    reach, is_stop = (
        np.array([REACH.get(kind, 3) for kind in KINDS])[kinds],
        np.append(text.is_stop, False),
    )
    starts, ends = np.zeros(len(is_stop), np.int8), np.zeros(len(is_stop), bool)
    np.maximum.at(starts, keys >> 32, reach)
    ends[keys & 0xFFFFFFFF] = True
    for offset in range(0, len(tokens), 1 << 22):
        first = offset + np.flatnonzero(starts[tokens[offset : offset + (1 << 22)]])
        plain = np.ones(len(first), bool)
        for step in range(1, reach.max() + 1):
            ending = np.flatnonzero(ends[tokens[first + step]])
            phrases, hit = matches(first[ending], first[ending] + step)
            hit &= (step <= reach[phrases]) & (plain[ending] | (kinds[phrases] != PAIR))
            at = first[ending[hit]]
            found.append(np.column_stack([phrases[hit], at, at + step]).astype(np.int32))
            between = tokens[first + step]
            going = (between != END) & (starts[tokens[first]] > step)
            first, plain = first[going], (plain & is_stop[between])[going]
    return np.concatenate(found)


def find_phrases(text: Text, listed: dict[str, str | None], options: LsaSettings) -> Phrases:
    index, seen = index_of(text.words), dict[int, int]()
    speller = Speller(index, index, lambda a, b: seen.get((a << 32) + b, 0), ("verb", "noun"))
    frequent, asked = _frequent(text, options), {}
    for phrase, kind in listed.items():  # count every reading, since the counts decide among them
        for first, second in (one.ids for one in speller.readings(phrase) if not one.unknown):
            key, named = (first << 32) + second, kind or options.kind
            asked[key] = KINDS.index(named) if named else frequent.get(key, PAIR)
    wanted = dict(sorted((frequent | asked).items()))
    keys, kinds = np.array(list(wanted), np.int64), np.array(list(wanted.values()), np.int32)
    found = _occurrences(text, keys, kinds) if wanted else np.zeros((0, 3), np.int32)
    counts = np.bincount(found[:, 0], minlength=len(keys))
    seen.update(zip(wanted, counts.tolist(), strict=True))
    meant = {phrase: speller.pair(phrase).ids for phrase in listed}
    rare = [p for p, (a, b) in meant.items() if seen.get((a << 32) + b, 0) < options.min_count]
    if rare:
        often = f"seen under {options.min_count} times" if options.min_count > 1 else "never seen"
        log.warning(
            f"{len(rare):,} of {len(listed):,} listed phrases are {often} and get no score of "
            f"their own, such as {' '.join(rare[0].split())}"
        )
    kept = np.isin(keys, [*frequent, *((a << 32) + b for a, b in meant.values())]) & (counts > 0)
    order = np.flatnonzero(kept)[np.argsort(-counts[kept], kind="stable")]
    ranks = np.zeros(len(keys), np.int32)
    ranks[order] = np.arange(len(order))
    found = found[kept[found[:, 0]]]
    spans = found[np.argsort(ranks[found[:, 0]], kind="stable"), 1:].astype(np.int32)
    words = np.column_stack([keys[order] >> 32, keys[order] & 0xFFFFFFFF]).astype(np.int32)
    return Phrases(words, kinds[order], counts[order], np.ascontiguousarray(spans))
