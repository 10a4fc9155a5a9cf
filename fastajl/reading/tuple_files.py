"""Reads plain tables and the paper's counts, a block at a time."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from fastajl.reading.codebook import Codebook, cut
from fastajl.reading.layout import Layout, Roles
from fastajl.reading.tally import Tally
from fastajl.reading.tuple_rows import TupleRows, converted, count_in
from fastajl.support import delimited
from fastajl.support.textfiles import Block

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
            found = delimited.records([lines[at] for at in places], separator, self.layout.shapes)
            self.rows.add_odd((block.first_line + places[at], row) for at, row in found)

    def _quoted_rows(self, data: bytes) -> np.ndarray:
        """Every row, if a quoted cell may run over several."""
        text = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(text == 10)
        quotes = np.bincount(ends.searchsorted(np.flatnonzero(text == _QUOTE)), minlength=len(ends))
        return (quotes > 0) | (self.layout.separator != delimited.SPACE and (quotes % 2).any())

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
            for line in reversed(data.rsplit(b"\n", delimited.MAX_CELL_LINES)[1:-1]):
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
            filled = sum(any(delimited.cells(line, layout.separator)) for line in above)
            tally.skipped += {"title lines": filled - bool(layout.header)}
            block = Block(1 + layout.first_row, rest.encode())
        yield block


def read_rows(text: Iterable[Block], layout: Layout, tally: Tally) -> None:
    reader = _Reader(layout, tally)
    for block in _with_quotes_closed(_below_header(text, layout, tally)):
        if block.data:
            reader.read(block)
