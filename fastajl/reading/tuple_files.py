"""Reads plain tables and the paper's counts, a block at a time."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from fastajl.reading.codebook import Codebook, cut
from fastajl.reading.layout import Layout, Roles
from fastajl.reading.table import ABSENT, SLOTS
from fastajl.reading.tally import Tally
from fastajl.support import delimited
from fastajl.support.textfiles import Block, normal, numbered_lines

MAX_COUNT = 1_000_000_000
MAX_WORD = 1000  # characters
BROKEN = -2  # in place of a word's id or a count

_BAD_COUNT = (
    f"the count {{}} is not a whole number from 1 to {MAX_COUNT:,}; "
    "write it in plain digits, with no thousands separator"
)
_BAD_JOIN = (
    "{} is not three words, verb,subject,object; if a word holds a comma, use a tab-separated table"
)
_BAD_WORD = (
    f"a word holds a tab or line break, or is over {MAX_WORD} characters; "
    "check the row's quotes and separators"
)


Spans = dict[str, tuple[np.ndarray, np.ndarray]]  # each role's cells: their starts and ends


def _count(cell: str) -> int:
    # A spreadsheet may write 2.0 or 2,00, and R writes 1e+05. But 1.000 is one in some countries
    # and a thousand in others.
    if not re.fullmatch(r"\+?[0-9]{1,10}([.,]00?|([.,][0-9]+)?[eE]\+?0?[0-9])?", cell.strip()):
        return BROKEN
    count = float(cell.replace(",", "."))
    return int(count) if count.is_integer() and 0 < count <= MAX_COUNT else BROKEN


def _counts(cells: list[str]) -> np.ndarray:
    return np.array([*map(_count, cells)], np.int32)


class _Rows:
    """One block, cut into cells."""

    def __init__(self, block: Block, layout: Layout) -> None:
        self.layout, self.problems = layout, dict[int, str]()
        separator, self.data = layout.separator.encode(), block.data
        if b'"' in self.data:  # unquote row by row, and join with bytes that UTF-8 never has
            lines, rows = zip(
                *delimited.records(numbered_lines([block]), layout.separator), strict=True
            )
            self.data = b"".join(b"\xfe".join(map(str.encode, row)) + b"\xff" for row in rows)
            self.cells, self.lines = cut(self.data, b"\xfe", b"\xff"), np.array(lines)
        else:
            if separator != b" " and (b" " + separator in self.data or b" \n" in self.data):
                self.data = re.sub(rb"(?<! ) +(?=[\n%b])" % separator, b"", self.data)
            self.cells = cut(self.data, separator)
            self.lines = np.arange(len(self.cells.sizes)) + block.first_line
        starts, ends, firsts, sizes = self.cells
        self.widths = sizes  # without the empty cells that end a row
        if np.count_nonzero(ends == starts) > 1:
            last = np.maximum.reduceat(np.arange(1, len(ends) + 1) * (ends > starts), firsts)
            self.widths = np.clip(last - firsts, 0, sizes)
            # A row whose last cells are there, but empty, has all that it needs.
            least = min(layout.shapes)
            self.widths[(self.widths > 0) & (self.widths < least) & (sizes >= least)] = least

    def text(self, cell: int) -> str:
        return self.data[self.cells.starts[cell] : self.cells.ends[cell]].decode().strip()

    def drop_headers(self) -> int:
        """Joined files repeat their header."""
        header, dropped = self.layout.header, 0
        if header and (name := max(header, key=len).encode()) in self.data:
            places = [match.start() for match in re.finditer(re.escape(name), self.data)]
            rows = np.searchsorted(
                self.cells.starts[self.cells.firsts[self.widths > 0]], places, "right"
            )
            for row in np.flatnonzero(self.widths)[np.unique(rows) - 1]:
                first = self.cells.firsts[row]
                if tuple(map(self.text, range(first, first + self.widths[row]))) == header:
                    self.widths[row], dropped = 0, dropped + 1
        return dropped

    def by_shape(self) -> Iterator[tuple[np.ndarray, Spans]]:
        shapes, (starts, ends, firsts, _) = self.layout.shapes, self.cells
        groups: dict[Roles, list[int]] = {}
        for width in np.flatnonzero(np.bincount(self.widths)).tolist():
            if width in shapes:
                groups.setdefault(shapes[width], []).append(width)
            elif width:
                problem = f"{width} cell(s) do not fit {self.layout.describe()}; "
                problem += "mend the row, or name the columns with --columns"
                self.problems |= dict.fromkeys(
                    np.flatnonzero(self.widths == width).tolist(), problem
                )
        for roles, widths in groups.items():
            rows, spans = np.flatnonzero(np.isin(self.widths, widths, kind="sort")), {}
            for at, role in enumerate(roles):
                if role:
                    cells = firsts[rows] + at
                    if at >= widths[0]:
                        cells[self.widths[rows] <= at] = -1
                    spans[role] = starts.take(cells), ends.take(cells)
            yield rows, spans


def _unjoin(data: bytes, spans: Spans) -> tuple[Spans, np.ndarray]:
    """Spread out the rows whose subject is `verb,subject,object`, and mark the unclear ones."""
    text, (start, end) = np.frombuffer(data, np.uint8), spans["subject"]
    commas = np.append(np.flatnonzero(text == ord(",")), [len(data)] * 3)
    at = np.searchsorted(commas, start)
    first, second, third = (commas.take(at + step) for step in range(3))
    joined, unclear = second < end, third < end
    # Two parts are a number such as 1,000, or a joined field that has lost a word. Three parts
    # that start with digits may be a number too.
    for row in np.flatnonzero((first < end) & (~joined | (text.take(start) - ord("0") < 10))):
        field = data[start[row] : end[row]]
        number = re.match(rb"\d+,\d{3}\b", field) if joined[row] else re.search(rb"\d,\d", field)
        unclear[row] |= bool(number) == joined[row]
    spread = {"verb": (start, first), "subject": (first + 1, second), "object": (second + 1, end)}
    spread |= {"preposition": spans["verb"], "noun": spans["object"]}
    if not joined.all():
        for role, (starts, ends) in spread.items():
            own_starts, own_ends = spans.get(role, (start, start))
            spread[role] = np.where(joined, starts, own_starts), np.where(joined, ends, own_ends)
    return spread, unclear


class _Reader:
    def __init__(self, layout: Layout, tally: Tally) -> None:
        self.layout, self.tally = layout, tally
        self.words, self.counts = Codebook(self._ids), Codebook(_counts)

    def _ids(self, cells: list[str]) -> np.ndarray:
        cells = [cell.strip() for cell in cells]
        ids = self.tally.ids(["" if cell == "NULL" else normal(cell) for cell in cells])
        ids[[len(cell) > MAX_WORD or "\n" in cell or "\t" in cell for cell in cells]] = BROKEN
        return ids

    def read(self, block: Block) -> None:
        rows = _Rows(block, self.layout)
        self.tally.skipped += {"repeated header lines": rows.drop_headers()}
        pieces = [self._tuples(rows, *shape) for shape in rows.by_shape()]
        for row, problem in sorted(rows.problems.items()):
            self.tally.reject(rows.lines[row], problem)
        for columns, counts in pieces:
            self.tally.add_columns(columns, counts)

    def _tuples(
        self, rows: _Rows, chosen: np.ndarray, written: Spans
    ) -> tuple[list[np.ndarray], np.ndarray]:
        data, spans, bad = rows.data, written, np.zeros(len(chosen), bool)

        def refuse(where: np.ndarray, role: str, problem: str) -> None:
            for at in np.flatnonzero(where & ~bad).tolist():
                cell = data[written[role][0][at] : written[role][1][at]].decode()
                rows.problems[int(chosen[at])] = problem.format(repr(cell[:40]))
            bad[where] = True

        counts = np.ones(len(chosen), np.int32)
        if "count" in spans:
            counts = self.counts(data, *spans["count"])
            refuse(counts == BROKEN, "count", _BAD_COUNT)
        if self.layout.is_counts and b"," in data:
            spans, unclear = _unjoin(data, spans)
            refuse(unclear, "subject", _BAD_JOIN)
        absent = np.full(len(chosen), ABSENT, np.int32)
        columns = [self.words(data, *spans[slot]) if slot in spans else absent for slot in SLOTS]
        refuse(np.min(columns, axis=0) == BROKEN, "verb", _BAD_WORD)
        if bad.any():
            return [column[~bad] for column in columns], counts[~bad]
        return columns, counts


def read_rows(text: Iterable[Block], layout: Layout, tally: Tally) -> None:
    reader = _Reader(layout, tally)
    for block in text:
        if block.first_line == 1 and layout.first_row:
            *above, rest = block.text.split("\n", layout.first_row)
            filled = sum(any(delimited.cells(line, layout.separator)) for line in above)
            tally.skipped += {"title lines": filled - bool(layout.header)}
            block = Block(1 + layout.first_row, rest.encode())
        if block.data:
            reader.read(block)
