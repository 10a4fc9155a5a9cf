"""What a row of a tuple table means, whether it comes from a file or from memory."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from fastajl.reading.layout import Layout
from fastajl.reading.table import ABSENT, NOUN, PREPOSITION, SLOTS, VERB
from fastajl.reading.tally import Tally
from fastajl.support.delimited import UNCLOSED_QUOTE, trimmed
from fastajl.support.textfiles import normal

MAX_COUNT = 1_000_000_000
MAX_WORD = 1000  # characters
BROKEN = -2  # in place of a word's id or a count

# A spreadsheet may write 2.0 or 2,00, and R writes 1e+05. But 1.000 is one in some countries and a
# thousand in others.
_COUNT = re.compile(r"\+?[0-9]{1,10}([.,]00?|([.,][0-9]+)?[eE]\+?0?[0-9])?")
_NOT_IN_WORDS = re.compile("[\0\t\n\r\ud800-\udfff]")


class BadRow(Exception):
    """Says what is wrong, and how to mend it."""


@functools.lru_cache(maxsize=4096)
def count_in(cell: str) -> int:
    if not _COUNT.fullmatch(cell.strip()):
        return BROKEN
    count = float(cell.replace(",", "."))
    return int(count) if count.is_integer() and 0 < count <= MAX_COUNT else BROKEN


def _unjoined(row: dict[str, str]) -> dict[str, str]:
    """The paper writes an SVOPN tuple as `count preposition verb,subject,object noun`."""
    field = row["subject"]
    parts = field.split(",")
    if len(parts) == 1 or (len(parts) == 2 and re.search(r"\d,\d", field)):  # such as 1,000
        return row
    if len(parts) != 3 or re.match(r"\d+,\d{3}\b", field):
        raise BadRow(
            f"{field[:40]!r} is not three words, verb,subject,object; "
            "if a word holds a comma, use a tab-separated table"
        )
    spread = dict(zip(("verb", "subject", "object"), parts, strict=True))
    return row | spread | {"preposition": row["verb"], "noun": row["object"]}


def _word_id(known: dict[str, int], cell: str) -> int:
    word = cell.strip()
    if len(word) > MAX_WORD or (not word.isprintable() and _NOT_IN_WORDS.search(word)):
        return BROKEN
    return ABSENT if word in ("", "NULL") else known.setdefault(normal(word), len(known))


def converted(convert: Callable[[str], int], cells: list[str]) -> np.ndarray:
    return np.fromiter(map(convert, cells), np.int32, len(cells))


class TupleRows:
    """Adds plain rows to a tally a column at a time, and takes a careful look at each odd one."""

    def __init__(self, layout: Layout, tally: Tally, in_memory: bool) -> None:
        self.layout, self.tally, self.in_memory = layout, tally, in_memory
        self.least = min(layout.shapes)
        self.word_id = functools.cache(functools.partial(_word_id, tally.words))

    def add_plain(self, numbers: Mapping[str, np.ndarray], odd: np.ndarray) -> np.ndarray:
        """Take each role's ids or counts. Returns which rows are left: `odd`, and any in doubt."""
        absent = np.full(len(odd), ABSENT, np.int32)
        columns = [numbers.get(slot, absent) for slot in SLOTS]
        counts = numbers["count"] if "count" in numbers else np.ones(len(odd), np.int32)
        odd = odd | (columns[VERB] == ABSENT) | ((columns[PREPOSITION] ^ columns[NOUN]) < 0)
        for column in numbers.values():
            odd |= column == BROKEN
        if odd.any():
            columns, counts = [column[~odd] for column in columns], counts[~odd]
        self.tally.add_columns(columns, counts)
        return odd

    def add_odd(self, rows: Iterable[tuple[int, list[str] | None]]) -> None:
        """Take each row's number and its cells, or None if it has an unclosed quote."""
        found = []
        for number, row in rows:
            try:
                if row is None:
                    raise BadRow(UNCLOSED_QUOTE)
                if self.layout.header and tuple(trimmed(row)) == self.layout.header:
                    self.tally.skipped["repeated header lines"] += 1
                elif any(row):
                    found.append(self._numbers(row))
            except BadRow as problem:
                if self.in_memory:
                    self.tally.reject_row(number, str(problem))
                else:  # two stray quotes can make one row of many lines
                    for _ in range(1 + "".join(row or ()).count("\n")):
                        self.tally.reject(number, str(problem))
        if found:
            *columns, counts = np.array(found, np.int32).T
            self.tally.add_columns(columns, counts)

    def _numbers(self, cells: list[str]) -> list[int]:
        """The ids by slot, and then the count."""
        width = max(len(trimmed(cells)), min(len(cells), self.least))
        if width not in self.layout.shapes:
            raise BadRow(
                f"{width} cell(s) do not fit the columns {self.layout.columns}; "
                "mend the row, or name the columns with --columns"
            )
        roles = self.layout.shapes[width]
        row = dict(zip(roles, cells + [""] * len(roles), strict=False))
        if (count := count_in(row.get("count", "1"))) == BROKEN:
            raise BadRow(
                f"the count {row['count'][:40]!r} is not a whole number from 1 to {MAX_COUNT:,}; "
                "write it in plain digits, with no thousands separator"
            )
        if self.layout.is_counts:
            row = _unjoined(row)
        ids = [self.word_id(row.get(slot, "")) for slot in SLOTS]
        if BROKEN in ids:
            raise BadRow(
                f"the {SLOTS[ids.index(BROKEN)]} is not plain text, holds a tab or line break, or "
                f"is over {MAX_WORD} characters; check the row's quotes and separators"
            )
        return [*ids, count]
