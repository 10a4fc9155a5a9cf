"""A corpus, the phrases of it that will be scored, and their HDF5 form."""

import hashlib
import itertools
import json
import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastajl.corpus.pairs import Pairs
from fastajl.io import hdf5
from fastajl.io.hdf5 import Stored
from fastajl.io.outputs import Location
from fastajl.io.sentences import Lexicon
from fastajl.io.tuples.table import ABSENT, MAX_OCCURRENCES, NOUN, PREPOSITION, VERB, TupleTable
from fastajl.lang import kinds
from fastajl.lang.language import language_for
from fastajl.phrases.resolving import Resolver
from fastajl.phrases.typed import Typed
from fastajl.phrases.vocabulary import vocabulary_of
from fastajl.support.errors import FastajlError
from fastajl.support.parallel import in_order

if TYPE_CHECKING:
    from fastajl.phrases.phrase_counts import PhraseCounts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Candidates:
    lemmas: list[str]
    keys: np.ndarray  # from the most frequent
    counts: np.ndarray
    listed: list[str]  # the user's phrases that are no pair of the extractor's

    def by_kind(self) -> dict[str, int]:
        sizes = np.bincount(self.keys[:, kinds.KEY_KIND], minlength=len(kinds.TABLE))
        return dict(zip(kinds.EXTRACTED, sizes.tolist(), strict=True))

    def contents(self) -> dict[str, Any]:
        contents = {f"candidates/{name}": getattr(self, name) for name in self.__dataclass_fields__}
        return contents | {"candidates/kinds": kinds.EXTRACTED}

    @classmethod
    def load(cls, stored: Stored) -> "Candidates":
        lemmas = stored.words("candidates/lemmas")
        keys = stored.ids("candidates/keys", (0, len(kinds.TABLE)), *[(-1, len(lemmas))] * 4)
        listed = stored.words("candidates/listed") if "candidates/listed" in stored else []
        return cls(lemmas, keys, stored.array("candidates/counts", np.int32, len(keys)), listed)


def choose_candidates(
    lexicon: Lexicon,
    type_counts: np.ndarray,
    counts: "PhraseCounts",
    threshold: int,
    listed: list[str],
    threads: int,
) -> tuple[Candidates, list[str]]:
    """The candidates, and those of the listed phrases that are a verb and its object."""
    (keys, seen), pairs, others = counts.above(threshold, threads), list[str](), list[str]()
    if listed:
        named, pairs, others = _listed_keys(lexicon, type_counts, counts, listed)
        keys = np.unique(np.vstack([keys, named]), axis=0)
        seen = counts.of(keys)
    numbers = np.full(len(lexicon.lemmas) + 1, -1, np.int32)
    numbers[keys[:, kinds.HEAD :]] = 0
    used = np.flatnonzero(numbers[:-1] == 0)
    used = used[lexicon.lemmas.strings[used].alphabetical()]
    numbers[used], numbers[-1] = np.arange(len(used)), -1
    keys[:, kinds.HEAD :] = numbers[keys[:, kinds.HEAD :]]
    order, lemmas = np.lexsort([*keys.T, -seen]), lexicon.lemmas.strings[used].tolist()
    return Candidates(lemmas, keys[order], seen[order], others), pairs


def _listed_keys(
    lexicon: Lexicon, type_counts: np.ndarray, counts: "PhraseCounts", listed: list[str]
) -> tuple[np.ndarray, list[str], list[str]]:
    """Their keys; those that are a verb and its object; and those that have no key."""
    numbers = dict(zip(lexicon.lemmas.strings, itertools.count()))

    def seen_keys(words: tuple[str, ...]) -> dict[tuple[int, ...], int]:
        known = all(word in numbers for word in words)
        keys = list(kinds.keys_for([numbers[word] for word in words])) if known else []
        found = counts.of(np.array(keys, np.int32)).tolist() if keys else []
        return {key: count for key, count in zip(keys, found, strict=True) if count}

    def by_kind(words: tuple[str, ...]) -> dict[str, int]:
        return {kinds.NAMES[key[kinds.KEY_KIND]]: count for key, count in seen_keys(words).items()}

    vocabulary = vocabulary_of(lexicon, type_counts, 1, np.arange(len(numbers)))
    code = next(filter(None, map(lexicon.language, range(len(lexicon.sources)))), None)
    resolver = Resolver(vocabulary, by_kind, language_for(code) if code else None)
    keys, pairs, others, unseen = [], list[str](), list[str](), []
    for phrase in listed:
        found, text = resolver.resolve(phrase), " ".join(phrase.split())
        words, kind = found.words, found.kind
        if not found.unknown and (found.dropped or not found.occurrences):
            others.append(text)
        if not found.occurrences:
            unseen += [text] * bool(found.unknown or kind)
            continue
        keys += [key for key in seen_keys(words) if kinds.NAMES[key[kinds.KEY_KIND]] == kind]
        if kind == kinds.VERB_OBJECT:
            pairs.append(Typed(f"{' '.join(words[:-1])}\t{words[-1]}", kind, True))
    if unseen:
        log.warning(
            f"{len(unseen):,} of {len(listed):,} listed phrase(s) never occur, and will be scored "
            f"by their words alone: {', '.join(unseen[:5])}"
        )
    return np.array(keys, np.int32).reshape(-1, 5), pairs, others


TRAINING, DEVELOPMENT, TEST = range(3)
VOCABULARIES = ("nouns", "verbs", "prepositions")


@dataclass(frozen=True)
class Corpus:
    table: TupleTable
    split: np.ndarray  # uint8, for each tuple
    pairs: Pairs
    evidence: list[dict[str, Any] | None]  # format 1: each candidate pair's form and examples
    summary: dict[str, Any]  # sizes, fingerprint, and how it was made
    candidates: Candidates | None = None  # of every kind, if it holds sentences

    def contents(self) -> dict[str, Any]:
        contents = table_contents(self.table) | {"tuples/split": self.split}
        contents |= self.candidates.contents() if self.candidates else {}
        return {"summary": self.summary, **contents, **self.pairs.contents()}


def table_contents(table: TupleTable) -> dict[str, Any]:
    words = {name: getattr(table, name) for name in VOCABULARIES}
    return words | {"tuples/words": table.rows, "tuples/counts": table.counts}


def load_table(stored: hdf5.Stored) -> TupleTable:
    nouns, verbs, prepositions = map(stored.words, VOCABULARIES)
    noun, optional_noun = (0, len(nouns)), (ABSENT, len(nouns))
    ranges = optional_noun, (0, len(verbs)), noun, (ABSENT, len(prepositions)), optional_noun
    rows = stored.ids("tuples/words", *ranges)
    for start in range(0, len(rows), 1 << 16):  # in pieces that stay in the cache
        some = rows[start : start + (1 << 16) + 1]
        paired = (some[:, PREPOSITION] ^ some[:, NOUN]).min() >= 0
        stored.require(paired and np.diff(some[:, VERB]).min(initial=0) >= 0, "tuples/words")
    counts = stored.array("tuples/counts", np.uint32, len(rows))
    stored.require(counts.all() and counts.sum() <= MAX_OCCURRENCES, "tuples/counts")
    return TupleTable(nouns, verbs, prepositions, rows, counts)


def load_corpus(location: Location) -> Corpus:
    with hdf5.read(location, "corpus") as stored:
        summary = stored.json("summary")
        if summary.get("shard"):
            raise FastajlError(f"{location} is only a shard; merge it with `fastajl preprocess`")
        table = load_table(stored)
        split = stored.array("tuples/split", np.uint8, len(table.rows))
        stored.require(split.max() <= TEST and (split == TRAINING).any(), "tuples/split")
        stored.require((split == DEVELOPMENT).any(), "tuples/split")
        stored.require("fingerprint" in summary, "summary")
        return Corpus(
            table,
            split,
            Pairs.load(stored, len(table.verbs), len(table.nouns)),
            stored.json("phrases/evidence") if "phrases/evidence" in stored else [],
            summary,
            Candidates.load(stored) if "candidates" in stored else None,
        )


def fingerprint(table: TupleTable, phrases: np.ndarray) -> str:
    """Covers all that training depends on."""
    digest = hashlib.sha256(json.dumps([table.nouns, table.verbs, table.prepositions]).encode())
    for array in (table.rows, table.counts, phrases):
        digest.update(np.ascontiguousarray(array).reshape(-1).data)
    return digest.hexdigest()[:32]


def split_of(table: TupleTable, threads: int = 1) -> np.ndarray:
    """0.8/0.1/0.1 by a hash of each tuple's words, so a tuple is in one part in every corpus."""

    def hashed(words: list[str]) -> np.ndarray:
        digests = (hashlib.blake2b(word.encode(), digest_size=8).digest() for word in [*words, ""])
        return np.frombuffer(b"".join(digests), "<u8")

    nouns, verbs, prepositions = map(hashed, (table.nouns, table.verbs, table.prepositions))
    part = np.array([TRAINING] * 8 + [DEVELOPMENT, TEST], np.uint8)

    def parts(start: int) -> np.ndarray:
        rows = table.rows[start : start + (1 << 16)]
        mixed = np.zeros(len(rows), np.uint64)
        for column, hashes in zip(rows.T, (nouns, verbs, nouns, prepositions, nouns), strict=True):
            mixed = (mixed ^ hashes.take(column)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        return part[(mixed >> np.uint64(32)) * np.uint64(10) >> np.uint64(32)]

    return np.concatenate([*in_order(parts, range(0, len(table.rows) + 1, 1 << 16), threads)])
