"""The table of counted tuples that every reader's work ends in."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fastajl.io.options import Reading
from fastajl.io.strings import Strings
from fastajl.io.tables import quoted_for_tabs
from fastajl.lang import en
from fastajl.support.errors import FastajlError, bad_line
from fastajl.support.parallel import in_order, in_pieces

SLOTS = ("subject", "verb", "object", "preposition", "noun")
SUBJECT, VERB, OBJECT, PREPOSITION, NOUN = range(5)
ABSENT = -1
HEADER = "\t".join((*SLOTS, "count"))
SORT_ORDER = (VERB, OBJECT, SUBJECT, PREPOSITION, NOUN)
MAX_OCCURRENCES = 2**32 - 1
PILES = 64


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


def merge_rows(
    columns: list[np.ndarray], counts: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, sorted, and their summed counts. Empties `columns`, to save memory.

    The rows are dealt into piles of whole verbs, which are then sorted side by side.
    """
    ends = np.cumsum(np.bincount(columns[VERB], minlength=1))
    pile_of = (ends * (PILES - 1) // max(len(counts), 1)).astype(np.uint8)
    dealt = np.argsort(pile_of.take(columns[VERB]), kind="stable").astype(np.uint32)

    def merged(pile: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = [column.take(pile) for column in columns]
        order, differs = sort_rows([own[slot] for slot in SORT_ORDER])
        sums = np.add.reduceat(counts[pile[order]], np.flatnonzero(differs), dtype=counts.dtype)
        return np.column_stack(own).take(order[differs], axis=0), sums

    piles = np.split(dealt, np.unique(ends[np.flatnonzero(np.diff(pile_of))]))
    rows, sums = zip(*in_order(merged, piles, threads), strict=True)
    columns.clear()
    return np.vstack(rows), np.concatenate(sums)


def renumber(column: np.ndarray, numbers: np.ndarray) -> None:
    """In place, and in slices that stay in the cache. ABSENT picks the last number."""
    for start in range(0, len(column), 1 << 15):
        some = column[start : start + (1 << 15)]
        numbers.take(some, out=some, mode="wrap")


def word_counts(column: np.ndarray, counts: np.ndarray, words: int) -> np.ndarray:
    """Occurrences of each word in a column."""
    pieces = zip(
        *(in_pieces(one, max(4 * words, 1 << 16)) for one in (column, counts)), strict=True
    )
    totals = sum(np.bincount(own + 1, times, words + 1) for own, times in pieces)  # ABSENT is first
    return np.asarray(totals, np.int64)[1:]


Words = tuple[str, str, str, str, str]  # by slot, empty where absent
MERGE_AFTER = 4_000_000  # rows


class Tally:
    def __init__(self, reading: Reading, name: str = "", threads: int = 1) -> None:
        self.reading, self.name, self.threads = reading, name, threads
        self.words: dict[str, int] = {en.COPULA: 0}
        self.skipped: Counter[str] = Counter()
        self.sample: Words | None = None
        self.occurrences = self._rows = 0
        self._columns: list[list[np.ndarray]] = [[np.zeros(0, np.int32)] for _ in SLOTS]
        self._counts = [np.zeros(0, np.uint32)]

    def ids(self, words: Iterable[str]) -> np.ndarray:
        known = self.words
        return np.array(
            [known.setdefault(word, len(known)) if word else ABSENT for word in words], np.int32
        )

    def reject(self, line: int, problem: str, unit: str = "rows") -> None:
        if not self.reading.skip_bad_rows:
            raise bad_line(self.name, line, f"{problem} (--skip-bad-rows goes on without it)")
        self.skipped[f"bad {unit}"] += 1

    def reject_row(self, row: int, problem: str) -> None:
        """`reject` for rows in memory, which have no lines."""
        if not self.reading.skip_bad_rows:
            raise FastajlError(
                f"{self.name or 'the input'}, row {row} (counting from 0): {problem} "
                "(skip_bad_rows=True goes on without it)"
            )
        self.skipped["bad rows"] += 1

    def add_columns(
        self,
        columns: list[np.ndarray],
        counts: np.ndarray,
        screened: bool = False,
        subjectless: bool = False,
    ) -> None:
        """Keep the rows that make a tuple, and count the others by reason.

        Rows that are `screened` come from the extractor, which knows their language's copula. With
        `subjectless`, that language may drop its subjects.
        """
        subjectless = subjectless or self.reading.keep_subjectless
        missing = [column == ABSENT for column in columns]
        bare = missing[SUBJECT] & missing[PREPOSITION] & (not subjectless)
        keep = np.ones(len(counts), bool)
        for reason, drop in (
            ("tuples with no verb", missing[VERB]),
            (
                "tuples with the verb be",
                columns[VERB] == (ABSENT if screened else self.words[en.COPULA]),
            ),
            ("tuples with no object", missing[OBJECT]),
            ("tuples with half a prepositional phrase", missing[PREPOSITION] != missing[NOUN]),
            ("tuples with no subject (see --keep-subjectless)", bare),
        ):
            if (drop := drop & keep).any():
                self.skipped[reason] += int(counts[drop].sum())
                keep &= ~drop
        if not keep.all():
            columns, counts = [column[keep] for column in columns], counts[keep]
        if self.sample is None and len(counts):
            spelled = [*self.words, ""]
            s, v, o, p, n = (spelled[column[0]] for column in columns)
            self.sample = s, v, o, p, n
        self._append(columns, counts)

    def absorb(self, other: "Tally") -> None:
        """Take over another tally's contents, leaving it empty."""
        numbers = self.ids([*other.words, ""])
        columns, counts = other._take()
        for column in columns:
            renumber(column, numbers)
        self._append(columns, counts)
        self.skipped += other.skipped

    def finish(self, min_count: int = 1) -> TupleTable:
        """The table, without the tuples of any word that is seen fewer than `min_count` times."""
        (columns, counts), threads = self._take(), self.threads
        words, classes = list(self.words), ((SUBJECT, OBJECT, NOUN), (VERB,), (PREPOSITION,))

        def frequency(slots: tuple[int, ...]) -> np.ndarray:
            each = in_order(lambda at: word_counts(columns[at], counts, len(words)), slots, threads)
            return np.sum(list(each), axis=0)

        if min_count > 1:
            keep = np.ones(len(counts), bool)
            for slots in classes:
                frequent = np.append(frequency(slots) >= min_count, True)
                for slot in slots:
                    keep &= frequent[columns[slot]]
            self.skipped += {"tuples with a word under --min-count": int(counts[~keep].sum())}
            columns, counts = [column[keep] for column in columns], counts[keep]

        alphabetical = Strings.of(words).alphabetical()

        def renumbered(slots: tuple[int, ...]) -> list[str]:
            seen = frequency(slots)[alphabetical]
            ranked = alphabetical[np.argsort(-seen, kind="stable")[: np.count_nonzero(seen)]]
            numbers = np.full(len(words) + 1, ABSENT, np.int32)
            numbers[ranked] = np.arange(len(ranked))
            list(in_order(lambda slot: renumber(columns[slot], numbers), slots, threads))
            return [*map(words.__getitem__, ranked.tolist())]

        nouns, verbs, prepositions = in_order(renumbered, classes, threads)
        return TupleTable(nouns, verbs, prepositions, *merge_rows(columns, counts, threads))

    def _append(self, columns: list[np.ndarray], counts: np.ndarray) -> None:
        self.occurrences += int(counts.sum(dtype=np.int64))
        if self.occurrences > MAX_OCCURRENCES:
            raise FastajlError(
                f"{self.name or 'the input'} has over {MAX_OCCURRENCES:,} tuples, the most that a "
                "corpus holds; check its counts, or split it and train an ensemble"
            )
        # Merging only when the rows have tripled keeps its total cost linear.
        if len(self._counts) > 2 and self._rows > max(MERGE_AFTER, 3 * len(self._counts[0])):
            held, sums = merge_rows(*self._take(), self.threads)
            self._columns, self._counts, self._rows = [[one] for one in held.T], [sums], len(sums)
        self._rows += len(counts)
        for pieces, column in zip(self._columns, columns, strict=True):
            pieces.append(column)
        self._counts.append(counts.astype(np.uint32, copy=False))

    def _take(self) -> tuple[list[np.ndarray], np.ndarray]:
        def join(pieces: list[np.ndarray]) -> np.ndarray:
            joined = np.concatenate(pieces)
            pieces[:] = [np.zeros(0, joined.dtype)]
            return joined

        *columns, counts = in_order(join, [*self._columns, self._counts], self.threads)
        return columns, counts
