"""Which phrases get a vector, and where they occur."""

import contextlib
import dataclasses
import itertools
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastajl.io.sentences import Lexicon, Sentences
from fastajl.lang import grammar as g
from fastajl.lang.kinds import KINDS
from fastajl.lang.language import Language, language_for, plain
from fastajl.phrases.matcher import PATIENCE, Matcher
from fastajl.phrases.pattern import IS_FILLER, BadPattern, Pattern, Word, pattern_of
from fastajl.phrases.typed import Speller, index_of
from fastajl.support.parallel import in_order
from fastajl.training.lsa.tokens import END, Text
from fastajl.training.settings import LsaSettings

log = logging.getLogger(__name__)

PAIR = KINDS.index("pair")  # of unknown kind
# How far the second word may follow the first in lemma text. Between the words of a pair of
# unknown kind there may only be stop words.
REACH = {"verb-object": 4, "adjective-noun": 1, "noun-noun": 1}  # else 3
BATCH = 1 << 18  # words of lemma text that are matched at a time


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
    if text.parsed is None:
        first = np.flatnonzero(content[:-1] & content[1:])
        groups = {PAIR: _keys(tokens[first], tokens[first + 1])}
    else:
        links = text.parsed.links
        phrasal = links[:, 0] == KINDS.index("verb-particle")
        kinds, first, second = links[content[links[:, 1:]].all(axis=1) | phrasal].T
        keys = _keys(tokens[first], tokens[second])
        groups = {kind: keys[kinds == kind] for kind in np.unique(kinds).tolist()}
    found = []
    for kind, keys in groups.items():
        keys, counts = np.unique(keys, return_counts=True)
        top = np.argsort(-counts, kind="stable")[: options.top_phrases]
        found += [(-int(counts[at]), int(keys[at]), kind) for at in top]
    chosen = [one for one in sorted(found)[: options.top_phrases] if -one[0] >= options.min_count]
    return {key: kind for _, key, kind in reversed(chosen)}


def _pattern(text: Text, key: int, kind: int, typed: str | None, language: Language) -> Pattern:
    """A pair of lemmas, with any article or slot that the user `typed` between them."""
    lemmas = [plain(text.words[word]) for word in divmod(key, 1 << 32)]
    words: tuple[Word, ...] = (Word(()), Word(()))
    with contextlib.suppress(BadPattern):  # a lemma may be a bracket
        own = pattern_of(typed, language).wordings[0] if typed else ()
        words = own if [word.marks & IS_FILLER for word in own] == [0, 0] else words
    wording = (word._replace(choices=(one,)) for word, one in zip(words, lemmas, strict=True))
    return Pattern(" ".join(lemmas), (tuple(wording),), KINDS[kind] if text.parsed else None)


def _as_sentences(text: Text, lexicon: Lexicon) -> Iterator[tuple[Sentences, np.ndarray]]:
    """Lemma text has no tree, so any word may modify the next. REACH then limits the gaps."""
    types = lexicon.add_types([f"{word}\t{word}\tX\t_\t_" for word in text.words])
    label = lexicon.add_labels(["Universal Dependencies\tamod"])
    ends = np.flatnonzero(text.tokens == END)
    cuts = np.union1d(ends[ends.searchsorted(np.arange(0, ends[-1], BATCH))], ends[-1:])
    for start, stop in itertools.pairwise(cuts):
        places = start + np.flatnonzero(text.tokens[start:stop] != END)
        numbers = places - ends[ends.searchsorted(places) - 1] - 1
        numbers %= g.MAX_TOKENS  # a longer line is cut
        lengths = np.diff(np.append(np.flatnonzero(numbers == 0), len(places)))
        heads = np.where(np.roll(numbers, -1) == 0, 0, numbers + 2).astype(np.int16)
        labels, unused = label.astype(np.int16).repeat(len(places)), np.zeros(0)
        words = types[text.tokens[places]]
        yield Sentences(words, heads, labels, unused, lengths, unused, unused, unused), places


def _within_reach(text: Text, found: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    phrases, first, second = found.T
    holds = second - first <= np.array([REACH.get(kind, 3) for kind in KINDS])[kinds[phrases]]
    between = text.tokens[np.minimum(first[:, None] + [1, 2], second[:, None])]
    is_plain = text.is_stop[between] | (first[:, None] + [1, 2] >= second[:, None])
    return holds & (is_plain.all(axis=1) | (kinds[phrases] != PAIR))


def _occurrences(
    text: Text, wanted: dict[int, int], typed: dict[int, str], threads: int
) -> np.ndarray:
    """(phrase, first position, last position), for the keys and kinds that are `wanted`."""
    if text.parsed:
        lexicon, batches = text.parsed.lexicon, iter(text.parsed.batches)
        own, neutral = language_for(lexicon.language(0)), Language()
        # The patterns are lemmas, and must not be taken for forms of other words.
        language = dataclasses.replace(
            own, dictionary_forms=neutral.dictionary_forms, spellings=neutral.spellings
        )
    else:
        batches, language = _as_sentences(text, lexicon := Lexicon()), Language(fixed_order=True)
    patterns = [_pattern(text, *one, typed.get(one[0]), language) for one in wanted.items()]
    matcher = Matcher(patterns, language, lexicon, patience=PATIENCE)
    kinds = np.array(list(wanted.values()))

    def match(batch: tuple[Sentences, np.ndarray]) -> np.ndarray:
        uses, places = matcher(batch[0]), batch[1]
        edges = places[uses.tokens[:, 0]], places[uses.tokens.max(axis=1)]
        found = np.column_stack([uses.patterns, *edges]).astype(np.int32)
        return (
            found if text.parsed else found[_within_reach(text, found, kinds) & (uses.moved == 0)]
        )

    return np.concatenate(list(in_order(match, batches, threads)))


def find_phrases(
    text: Text, listed: dict[str, str | None], options: LsaSettings, threads: int = 1
) -> Phrases:
    index, seen = index_of(text.words), dict[int, int]()
    speller = Speller(index, index, lambda a, b: seen.get((a << 32) + b, 0), ("verb", "noun"))
    frequent, asked, typed = _frequent(text, options), {}, {}
    for phrase, kind in listed.items():  # count every reading, since the counts decide among them
        for first, second in (one.ids for one in speller.readings(phrase) if not one.unknown):
            key, named = (first << 32) + second, kind or options.kind
            asked[key] = KINDS.index(named) if named else frequent.get(key, PAIR)
            typed[key] = phrase
    wanted = dict(sorted((frequent | asked).items()))
    keys, kinds = np.array(list(wanted), np.int64), np.array(list(wanted.values()), np.int32)
    found = _occurrences(text, wanted, typed, threads) if wanted else np.zeros((0, 3), np.int32)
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
