"""A corpus, and its HDF5 form."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastajl.corpus.candidates import Candidates
from fastajl.corpus.pairs import Pairs
from fastajl.io import hdf5
from fastajl.io.outputs import Location
from fastajl.io.tuples.table import ABSENT, MAX_OCCURRENCES, NOUN, PREPOSITION, VERB, TupleTable
from fastajl.support.errors import FastajlError
from fastajl.support.parallel import in_order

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
