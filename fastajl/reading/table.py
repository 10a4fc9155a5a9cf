"""The table of counted tuples that every reader's work ends in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fastajl.support.delimited import quoted_for_tabs

SLOTS = ("subject", "verb", "object", "preposition", "noun")
SUBJECT, VERB, OBJECT, PREPOSITION, NOUN = range(5)
ABSENT = -1
HEADER = "\t".join((*SLOTS, "count"))
SORT_ORDER = (VERB, OBJECT, SUBJECT, PREPOSITION, NOUN)
MAX_OCCURRENCES = 2**32 - 1


@dataclass(frozen=True)
class TupleTable:
    """Distinct tuples in `SORT_ORDER`, with words numbered from the most frequent.

    This form depends on the tuples and their counts alone, never on how they were read.
    """

    nouns: list[str]
    verbs: list[str]
    prepositions: list[str]
    rows: np.ndarray  # int32, a column for each slot
    counts: np.ndarray  # uint32

    @property
    def vocabularies(self) -> tuple[list[str], ...]:
        """The words of each slot."""
        return self.nouns, self.verbs, self.nouns, self.prepositions, self.nouns

    def lines(self) -> Iterator[str]:
        """The table as tab-separated text in alphabetical order, some lines at a time."""
        ranks, words = [], []
        for column, vocabulary in zip(self.rows.T, self.vocabularies, strict=True):
            spelled = np.array([*vocabulary, ""], object)  # ABSENT picks the last
            ranks.append(np.argsort(np.argsort(spelled)).astype(np.int32)[column])
            words.append(np.array([quoted_for_tabs(word) for word in spelled], object))
        order, _ = sort_rows(ranks)
        yield HEADER + "\n"
        for start in range(0, len(order), 100_000):
            some = order[start : start + 100_000]
            cells = [words[slot][self.rows[some, slot]] for slot in range(len(SLOTS))]
            rows = zip(*cells, map(str, self.counts[some].tolist()), strict=True)
            yield "\n".join(map("\t".join, rows)) + "\n"


def sort_rows(columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts rows by these columns, and which sorted rows differ from the last.

    Columns are packed into one integer. When the next will not fit, the key so far is replaced by
    its rank, which leaves the last sort almost nothing to do.
    """
    key, span, order = np.zeros(len(columns[0]), np.int64), 1, None
    for column in columns:
        width = int(column.max(initial=0)) + 2
        if span * width >= 2**63:
            order, differs = _refine(key, order)
            np.cumsum(differs, out=key)
            span = len(key) + 1
        key *= width
        key += column if order is None else column[order]
        span *= width
    return _refine(key, order)


def _refine(key: np.ndarray, order: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    step = np.argsort(key, kind=None if order is None else "stable").astype(np.uint32)
    ranked = key[step]
    differs = np.ones(len(key), bool)
    np.not_equal(ranked[1:], ranked[:-1], out=differs[1:])
    return step if order is None else order[step], differs


def merge_rows(columns: list[np.ndarray], counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, sorted, and their summed counts. Empties `columns`, to save memory."""
    order, differs = sort_rows([columns[slot] for slot in SORT_ORDER])
    counts = counts.take(order)
    if not differs.all():
        counts = np.add.reduceat(counts, np.flatnonzero(differs), dtype=counts.dtype)
        order = order[differs]
    rows = np.column_stack(columns)  # so that moving a row misses the cache once
    columns.clear()
    return rows.take(order, axis=0), counts


def renumber(column: np.ndarray, numbers: np.ndarray) -> None:
    """In place, and in slices that stay in the cache. ABSENT picks the last number."""
    for start in range(0, len(column), 1 << 15):
        some = column[start : start + (1 << 15)]
        numbers.take(some, out=some, mode="wrap")


def word_counts(column: np.ndarray, counts: np.ndarray, words: int) -> np.ndarray:
    """Occurrences of each word in a column."""
    totals = np.zeros(words + 1, counts.dtype)  # ABSENT picks the last
    np.add.at(totals, column, counts)
    return totals[:-1].astype(np.int64)
