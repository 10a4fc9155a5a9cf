"""Counts tuples as they stream in, in memory that grows with the distinct ones alone."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fastajl.reading.options import Reading
from fastajl.reading.table import (
    ABSENT,
    MAX_OCCURRENCES,
    NOUN,
    OBJECT,
    PREPOSITION,
    SLOTS,
    SUBJECT,
    VERB,
    TupleTable,
    merge_rows,
    renumber,
    word_counts,
)
from fastajl.support.errors import FastajlError, bad_line

Words = tuple[str, str, str, str, str]  # by slot, empty where absent
MERGE_AFTER = 4_000_000  # rows


class Tally:
    def __init__(self, reading: Reading, name: str = "") -> None:
        self.reading, self.name = reading, name
        self.words: dict[str, int] = {"be": 0}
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
        self, columns: list[np.ndarray], counts: np.ndarray, screened: bool = False
    ) -> None:
        """Keep the rows that make a tuple, and count the others by reason."""
        missing = [column == ABSENT for column in columns]
        bare = missing[SUBJECT] & missing[PREPOSITION] & (not self.reading.keep_subjectless)
        keep = np.ones(len(counts), bool)
        for reason, drop in (
            ("tuples with no verb", missing[VERB]),
            (
                "tuples with the verb be",
                columns[VERB] == (ABSENT if screened else self.words["be"]),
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
        columns, counts = self._take()
        words, classes = list(self.words), ((SUBJECT, OBJECT, NOUN), (VERB,), (PREPOSITION,))

        def frequency(slots: tuple[int, ...]) -> np.ndarray:
            return np.sum([word_counts(columns[at], counts, len(words)) for at in slots], axis=0)

        if min_count > 1:
            keep = np.ones(len(counts), bool)
            for slots in classes:
                frequent = np.append(frequency(slots) >= min_count, True)
                for slot in slots:
                    keep &= frequent[columns[slot]]
            self.skipped += {"tuples with a word under --min-count": int(counts[~keep].sum())}
            columns, counts = [column[keep] for column in columns], counts[keep]

        alphabetical = np.array(sorted(range(len(words)), key=words.__getitem__))

        def renumbered(slots: tuple[int, ...]) -> list[str]:
            seen = frequency(slots)[alphabetical]
            ranked = alphabetical[np.argsort(-seen, kind="stable")[: np.count_nonzero(seen)]]
            numbers = np.full(len(words) + 1, ABSENT, np.int32)
            numbers[ranked] = np.arange(len(ranked))
            for slot in slots:
                renumber(columns[slot], numbers)
            return [words[word] for word in ranked.tolist()]

        with ThreadPoolExecutor(2) as pool:
            nouns, verbs, prepositions = pool.map(renumbered, classes)
        return TupleTable(nouns, verbs, prepositions, *merge_rows(columns, counts))

    def _append(self, columns: list[np.ndarray], counts: np.ndarray) -> None:
        self.occurrences += int(counts.sum(dtype=np.int64))
        if self.occurrences > MAX_OCCURRENCES:
            raise FastajlError(
                f"{self.name or 'the input'} has over {MAX_OCCURRENCES:,} tuples, the most that a "
                "corpus holds; check its counts, or split it and train an ensemble"
            )
        # Merging only when the rows have tripled keeps its total cost linear.
        if len(self._counts) > 2 and self._rows > max(MERGE_AFTER, 3 * len(self._counts[0])):
            held, sums = merge_rows(*self._take())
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

        return [join(pieces) for pieces in self._columns], join(self._counts)
