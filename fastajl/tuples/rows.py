"""Reads plain tables and the paper's counts, a block at a time.

Polars cuts a block into cells and numbers the distinct ones. Python then looks at each distinct
cell once, and NumPy does whatever is done for every row.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from fastajl.support import sheets
from fastajl.support.textfiles import Block, normal, numbered_lines
from fastajl.tuples.codebook import Codebook
from fastajl.tuples.layout import Layout, Roles
from fastajl.tuples.table import ABSENT, SLOTS
from fastajl.tuples.tally import Tally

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


class Grid(NamedTuple):
    cells: pl.DataFrame  # null where empty; one column more than the layout has
    lines: np.ndarray
    written: Callable[[int], list[str]]  # a row's cells, empty ones included


def _counts(cells: list[str]) -> np.ndarray:
    # A spreadsheet may write 2.0 or 2,00. But 1.000 is one in some countries and a thousand in
    # others.
    matches = (re.fullmatch(r"\+?([0-9]{1,10})([.,]00?)?", cell.strip()) for cell in cells)
    counts = (int(match[1]) if match else 0 for match in matches)
    return np.array([count if 0 < count <= MAX_COUNT else BROKEN for count in counts], np.int32)


def _cut(data: bytes, separator: str, names: list[str]) -> pl.DataFrame | None:
    """None where a row is too wide, or where runs of spaces would pass for empty cells."""
    try:
        header = (separator.join(names) + "\n").encode()
        cells = pl.read_csv(header + data, separator=separator, quote_char=None, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    neighbours = itertools.pairwise(cells) if separator == sheets.SPACE else ()
    gaps = any((a.is_null() & b.is_not_null()).any() for a, b in neighbours if a.has_nulls())
    return None if gaps else cells


def _grid(block: Block, layout: Layout) -> Grid:
    separator, width = layout.separator, max(layout.shapes) + 1
    names = [str(column) for column in range(width)]
    if b'"' not in block.data:
        spaced = separator == sheets.SPACE
        data = block.data.replace(b"\t", b" ") if spaced else block.data
        cells = _cut(data, separator, names)
        if cells is None and spaced:
            cells = _cut(re.sub(rb"(?m)^ +| +(?= |$)", b"", data), separator, names)
        if cells is not None:
            lines = functools.cache(block.lines)
            numbers = np.arange(len(cells)) + block.first_line
            return Grid(cells, numbers, lambda row: sheets.cells(lines()[row], separator))
    starts, rows = zip(*sheets.records(numbered_lines([block]), separator), strict=True)
    last = width - 1
    padded = [[*row[:last], *[""] * (last - len(row)), "".join(row[last:])] for row in rows]
    cells = pl.DataFrame(padded, dict.fromkeys(names, pl.String), orient="row")
    return Grid(cells.select(pl.all().replace("", None)), np.array(starts), rows.__getitem__)


class _Reader:
    def __init__(self, layout: Layout, tally: Tally) -> None:
        self.layout, self.tally = layout, tally
        self.words, self.counts = Codebook(self._ids, ABSENT), Codebook(_counts, BROKEN)
        self.problems: dict[int, str] = {}

    def _ids(self, cells: list[str]) -> np.ndarray:
        cells = [cell.strip() for cell in cells]
        ids = self.tally.ids(["" if cell == "NULL" else normal(cell) for cell in cells])
        ids[[len(cell) > MAX_WORD or "\n" in cell or "\t" in cell for cell in cells]] = BROKEN
        return ids

    def read(self, block: Block) -> None:
        grid, self.problems = _grid(block, self.layout), {}
        pieces = [self._tuples(grid, rows, roles) for rows, roles in self._by_shape(grid)]
        for row, problem in sorted(self.problems.items()):
            self.tally.reject(grid.lines[row], problem)
        for columns, counts in pieces:
            self.tally.add_columns(columns, counts)

    def _by_shape(self, grid: Grid) -> Iterator[tuple[np.ndarray, Roles]]:
        shapes, cells = self.layout.shapes, grid.cells
        widths = np.zeros(len(cells), np.int16)
        for at, column in enumerate(cells):
            if column.null_count() < len(column):
                blank = column.is_null()
                if self.layout.separator != sheets.SPACE:
                    blank |= column.str.strip_chars() == ""
                widths[~blank.to_numpy()] = at + 1
        if header := self.layout.header:  # repeated where files were joined
            for row in cells["0"].str.contains(header[0], literal=True).arg_true():
                if tuple(sheets.trimmed(grid.written(row))) == header:
                    widths[row] = 0
                    self.tally.skipped["repeated header lines"] += 1
        span = np.arange(cells.width + 1)
        for row in np.flatnonzero(~np.isin(span, [0, *shapes])[widths]).tolist():
            if widths[row] < min(shapes) <= len(grid.written(row)):
                widths[row] = min(shapes)  # its last cells are there, but empty
            else:
                found = max(widths[row], len(sheets.trimmed(grid.written(row))))
                self.problems[row] = (
                    f"{found} cell(s) do not fit {self.layout.describe()}; "
                    "mend the row, or name the columns with --columns"
                )
        for roles in dict.fromkeys(shapes.values()):
            fitting = np.isin(span, [width for width in shapes if shapes[width] == roles])[widths]
            if fitting.any():
                yield np.flatnonzero(fitting), roles

    def _tuples(
        self, grid: Grid, rows: np.ndarray, roles: Roles
    ) -> tuple[list[np.ndarray], np.ndarray]:
        cells = grid.cells if len(rows) == len(grid.cells) else grid.cells[rows]
        cells = cells.select(pl.nth(at).alias(role) for at, role in enumerate(roles) if role)
        bad = np.zeros(len(rows), bool)

        def refuse(where: np.ndarray, role: str, problem: str) -> None:
            for at in np.flatnonzero(where & ~bad).tolist():
                cell = cells[role][at] or ""
                self.problems[int(rows[at])] = problem.format(repr(cell[:40]))
            bad[where] = True

        counts = np.ones(len(rows), np.int32)
        if "count" in roles:
            (counts,) = self.counts(cells.select("count"))
            refuse(counts == BROKEN, "count", _BAD_COUNT)
        words = cells.drop("count", strict=False)
        if self.layout.is_counts and cells["subject"].str.contains(",", literal=True).any():
            words, unclear = _unjoin(words)
            refuse(unclear, "subject", _BAD_JOIN)
        found = dict(zip(words.columns, self.words(words), strict=True))
        columns = [found.get(slot, np.full(len(rows), ABSENT, np.int32)) for slot in SLOTS]
        for column in found.values():
            refuse(column == BROKEN, "verb", _BAD_WORD)
        if bad.any():
            return [column[~bad] for column in columns], counts[~bad]
        return columns, counts


def _unjoin(cells: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """Spread out the rows whose subject column holds `verb,subject,object`."""
    parts = cells["subject"].str.splitn(",", 4).struct.rename_fields(["v", "s", "o", "more"])
    cells = cells.hstack(parts.struct.unnest())
    joined = pl.col("o").is_not_null()
    words = cells.select(
        subject=pl.when(joined).then("s").otherwise("subject"),
        verb=pl.when(joined).then("v").otherwise("verb"),
        object=pl.when(joined).then("o").otherwise("object"),
        preposition=pl.when(joined).then("verb"),
        noun=pl.when(joined).then("object"),
    )
    # Two parts are a number such as 1,000, or a joined field that has lost a word. Three parts
    # that start with digits may be a number too.
    unclear, short = cells["more"].is_not_null(), cells["o"].is_null() & cells["s"].is_not_null()
    if short.any():
        unclear |= short & ~cells["subject"].str.contains(r"\d,\d")
    if (cells["v"].min() or "") < ":":  # type: ignore[operator]
        unclear |= cells["subject"].str.contains(r"^\d+,\d{3}\b.*,")
    return words, unclear.fill_null(False).to_numpy()


def read_rows(text: Iterable[Block], layout: Layout, tally: Tally) -> None:
    reader = _Reader(layout, tally)
    for block in text:
        if block.first_line == 1 and layout.first_row:
            *above, rest = block.text.split("\n", layout.first_row)
            filled = sum(any(sheets.cells(line, layout.separator)) for line in above)
            tally.skipped += {"title lines": filled - bool(layout.header)}
            block = Block(1 + layout.first_row, rest.encode())
        if block.data:
            reader.read(block)
