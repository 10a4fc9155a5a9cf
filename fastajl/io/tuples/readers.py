"""Reads plain tables and the paper's counts, a block at a time."""

import functools
import itertools
import numbers
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from fastajl.io import tables
from fastajl.io.files import Block, normal
from fastajl.io.tables import UNCLOSED_QUOTE, trimmed
from fastajl.io.tuples.codebook import Codebook, cut
from fastajl.io.tuples.layout import Layout, Roles, layout_in_memory
from fastajl.io.tuples.table import ABSENT, NOUN, PREPOSITION, SLOTS, VERB, Tally

# The paper's SVOPN row, once it is cut at its commas too.
_JOINED: Roles = ("count", "preposition", "verb", "subject", "object", "noun")
_COMMA, _QUOTE, _ZERO = b',"0'


class _Reader:
    def __init__(self, layout: Layout, tally: Tally) -> None:
        self.layout, self.rows = layout, TupleRows(layout, tally, in_memory=False)
        self.words = Codebook(partial(converted, self.rows.word_id))
        self.counts = Codebook(partial(converted, count_in))
        self.has_joins = layout.is_counts and layout.separator != ","
        self.shapes = {4: layout.widest, 6: _JOINED} if self.has_joins else layout.shapes

    def read(self, block: Block) -> None:
        data, separator = block.data, self.layout.separator
        marks = separator.encode() + (b"," if self.has_joins and b"," in data else b"")
        cells = cut(data, marks)
        odd = self._quoted_rows(data) if _QUOTE in data else np.zeros(len(cells.sizes), bool)
        for size in np.flatnonzero(np.bincount(cells.sizes)).tolist():
            rows = np.flatnonzero(cells.sizes == size)
            if size in self.shapes:
                odd[rows] = self._read_plain(data, *cells.columns(rows, size), odd[rows])
            else:
                odd[rows] = True
        if odd.any():
            lines, places = block.lines(), np.flatnonzero(odd).tolist()
            found = tables.records([lines[at] for at in places], separator, self.layout.shapes)
            self.rows.add_odd((block.first_line + places[at], row) for at, row in found)

    def _quoted_rows(self, data: bytes) -> np.ndarray:
        """Every row, if a quoted cell may run over several."""
        text = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(text == 10)
        quotes = np.bincount(ends.searchsorted(np.flatnonzero(text == _QUOTE)), minlength=len(ends))
        return (quotes > 0) | (self.layout.separator != tables.SPACE and (quotes % 2).any())

    def _read_plain(
        self, data: bytes, starts: np.ndarray, ends: np.ndarray, odd: np.ndarray
    ) -> np.ndarray:
        """Takes rows of one size, as `Cells.columns` gives them. Returns which were not read."""
        if odd.all():
            return odd
        text, roles = np.frombuffer(data, np.uint8), self.shapes[len(starts)]
        if len(starts) < len(roles):  # a row may stop before its last columns
            roles = roles[: len(starts)]
            odd = odd | ("count" in self.layout.widest[len(starts) :])
        numbers = {
            role: (self._counts if role == "count" else self.words)(data, starts[at], ends[at])
            for at, role in enumerate(roles)
            if role
        }
        if self.has_joins and (roles is _JOINED or _COMMA in data):
            commas = np.isin(range(len(roles)), (2, 3) if roles is _JOINED else ())
            odd = odd | ((text.take(ends) == _COMMA) != commas[:, None]).any(axis=0)
            odd |= (text.take(starts[2]) - _ZERO < 10) & (roles is _JOINED)  # 1,000,000
        if header := self.layout.header:  # joined files repeat it
            at = self.layout.widest.index("verb")
            odd = odd | (numbers["verb"] == self.rows.word_id("".join(header[at : at + 1])))
        return self.rows.add_plain(numbers, odd)

    def _counts(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Most counts are one digit, which needs no looking up."""
        counts = np.frombuffer(data, np.uint8).take(starts).astype(np.int32) - _ZERO
        others = np.flatnonzero((ends - starts != 1) | (counts < 1) | (counts > 9))
        counts[others] = self.counts(data, starts[others], ends[others])
        return counts


def _with_quotes_closed(text: Iterable[Block]) -> Iterator[Block]:
    """Where a block may end inside a quoted cell, that row is handed on to the next."""
    held = Block(1, b"")
    for block in text:
        first_line, data = (held.first_line, held.data + block.data) if held.data else block
        end = len(data)
        if _QUOTE in data and data.count(_QUOTE) % 2:
            for line in reversed(data.rsplit(b"\n", tables.MAX_CELL_LINES)[1:-1]):
                end -= len(line) + 1
                if line.count(_QUOTE) % 2:
                    break
        held = (
            Block(first_line + data.count(b"\n", 0, end), data[end:])
            if data[end:]
            else Block(1, b"")
        )
        yield Block(first_line, data[:end])
    yield held


def _below_header(text: Iterable[Block], layout: Layout, tally: Tally) -> Iterator[Block]:
    for block in text:
        if block.first_line == 1 and layout.first_row:
            *above, rest = block.text.split("\n", layout.first_row)
            filled = sum(any(tables.cells(line, layout.separator)) for line in above)
            tally.skipped += {"title lines": filled - bool(layout.header)}
            block = Block(1 + layout.first_row, rest.encode())
        yield block


def read_rows(text: Iterable[Block], layout: Layout, tally: Tally) -> None:
    reader = _Reader(layout, tally)
    for block in _with_quotes_closed(_below_header(text, layout, tally)):
        if block.data:
            reader.read(block)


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


CHUNK = 100_000  # rows
_NOT_TEXT = "\0"  # which no word or count may hold


def _is_instance(value: object, library: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def is_frame(value: object) -> bool:
    """Whether this is a pandas or Polars table."""
    kinds = (("pandas", "DataFrame"), ("polars", "DataFrame"), ("polars", "LazyFrame"))
    return any(_is_instance(value, *kind) for kind in kinds)


def _text(value: Any) -> str:
    """The cell that a file would hold. A column with a gap has floats where it had integers."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return str(value) if isinstance(value, numbers.Number) else _NOT_TEXT


def _texts(values: Iterable[Any]) -> list[str]:
    return [value if type(value) is str else _text(value) for value in values]


def read_frame(frame: Any, tally: Tally) -> None:
    """Count the tuples of a table.

    Args:
        frame: A pandas or Polars table. Its columns are those that the reading's `columns` lists,
            or else go by their names, as in a file's header, or else by position. A null is a
            missing word.
        tally: Takes the tuples, and says what to do with a bad row.
    """
    if _is_instance(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    is_polars = _is_instance(frame, "polars", "DataFrame")
    layout = layout_in_memory([*map(str, frame.columns)], tally.name or "the table", tally.reading)
    rows, roles = TupleRows(layout, tally, in_memory=True), layout.shapes[frame.shape[1]]
    for start in range(0, len(frame), CHUNK):
        part = (frame if is_polars else frame.iloc)[start : start + CHUNK]
        cells = {
            role: _texts((part.to_series(at) if is_polars else part.iloc[:, at]).to_list())
            for at, role in enumerate(roles)
            if role
        }
        found = {
            role: converted(count_in if role == "count" else rows.word_id, column)
            for role, column in cells.items()
        }
        odd = np.zeros(len(part), bool)
        if layout.is_counts:
            odd[:] = ["," in subject for subject in cells["subject"]]
        rows.add_odd(
            (start + at, [cells[role][at].strip() if role else "" for role in roles])
            for at in np.flatnonzero(rows.add_plain(found, odd)).tolist()
        )


def read_tuples(rows: Iterable[Sequence[Any]], tally: Tally) -> None:
    """Count tuples that are given as Python values.

    Args:
        rows: Each is subject, verb, object, [preposition, noun], [count], unless the reading's
            `columns` says otherwise. None is a missing word.
        tally: Takes the tuples, and says what to do with a bad row.
    """
    reader = TupleRows(layout_in_memory(None, tally.name, tally.reading), tally, in_memory=True)
    numbered = enumerate(rows)
    while chunk := list(itertools.islice(numbered, CHUNK)):
        reader.add_odd((at, _cells(row)) for at, row in chunk)


def _cells(row: Any) -> list[str]:
    """Anything but a row is one cell, so that "dog" is refused and not read as three words."""
    is_row = isinstance(row, tuple | list) or (isinstance(row, np.ndarray) and row.ndim == 1)
    return [*map(_text, row)] if is_row else [_NOT_TEXT]
