"""A small table as people save it: its header, if it has one, and its rows."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fastajl.support import delimited
from fastajl.support.errors import FastajlError, bad_line
from fastajl.support.outputs import Location
from fastajl.support.textfiles import blocks, display_name, expand

log = logging.getLogger(__name__)

MAX_ROWS = 2_000_000
HEADER_WITHIN = 30  # lines
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.IGNORECASE)
_NO_BREAK_SPACE = re.compile("[\u00a0\u2007\u202f]")
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|sum|mean|average|avg|median|count|sd|overall)(:.*)?", re.IGNORECASE
)

# Takes a row's column names, and whether the row could as well be one phrase, cut at its spaces.
HeaderTest = Callable[[list[str], bool], bool]


class Row(NamedTuple):
    line: int
    cells: list[str]


class SmallTable(NamedTuple):
    name: str
    separator: str
    titles: list[str]  # the header as it is written
    rows: list[Row]

    @property
    def header(self) -> list[str]:
        return column_names(self.titles)


def number(cell: str) -> float | None:
    cell = cell.replace("−", "-")
    return float(cell.replace(",", ".")) if len(cell) < 30 and _NUMBER.fullmatch(cell) else None


def column_names(cells: list[str]) -> list[str]:
    """In lower case, letters and digits only."""
    return [re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).lower()) for cell in cells]


def find_columns(lines: list[str], is_header: HeaderTest) -> tuple[str, int | None]:
    """The separator, and the header's place among the lines."""
    likeliest = delimited.likeliest_separator(lines[:200], 2)
    first = [line.split() for line in lines[:200] if line.strip()]
    with_numbers = sum(any(number(word) is not None for word in words) for words in first)
    for at, line in enumerate(lines[:HEADER_WITHIN]):
        below = [other for other in lines[at + 1 : at + 200] if other.strip()]
        # Cells of prose hold more commas and semicolons than the header does.
        used = [m for m in ",;\t|" if m in line and 2 * sum(m in one for one in below) > len(below)]
        for separator in (*used, likeliest):
            row = delimited.trimmed(delimited.cells(line, separator))
            only_words = separator == delimited.SPACE and 2 * with_numbers < len(first)
            if is_header(column_names(row), only_words):
                return separator, at
    return likeliest, None


def _rows(name: str, lines: list[str], start: int, separator: str, width: int) -> Iterator[Row]:
    widths = [width] if width > 2 or separator == delimited.TAB else []
    for at, written in delimited.records(lines[start:], separator, widths):
        if written is None:
            raise bad_line(name, start + at + 1, delimited.UNCLOSED_QUOTE)
        if cells := delimited.trimmed(written):
            yield Row(start + at + 1, [*map(delimited.unguarded, cells)])


def _is_total(cells: list[str]) -> bool:
    label, *others = filter(None, cells)
    return bool(others and _TOTAL.fullmatch(label)) and None not in map(number, others)


def read_table(source: Location, encoding: str, is_header: HeaderTest) -> SmallTable:
    name, lines = display_name(source), list[str]()
    if expand(source) != [source]:
        raise FastajlError(f"{name} is a folder; name a file")
    for block in blocks(source, encoding):
        lines += _NO_BREAK_SPACE.sub(" ", block.text).split("\n")[:-1]
        if len(lines) > MAX_ROWS:
            raise FastajlError(f"{name} has over {MAX_ROWS:,} lines; is it the right file?")
    separator, at = find_columns(lines, is_header)
    widths = Counter(len(delimited.cells(line, separator)) for line in lines[at:][:200] if line)
    usual = (
        next(iter(widths), 0) if at is not None else max(widths, key=widths.__getitem__, default=0)
    )
    rows, titles = list(_rows(name, lines, at or 0, separator, usual)), []
    if at is not None and rows:
        titles = rows[0].cells
        rows = [row for row in rows if row.cells != titles]  # joined files repeat it
        if above := sum(any(delimited.cells(line, separator)) for line in lines[:at]):
            log.info(f"{name}: skipped {above} line(s) above the header")
    while rows and _is_total(rows[-1].cells):
        line, cells = rows.pop()
        log.warning(f"{name}: left out line {line}, a summary row ({next(filter(None, cells))})")
    return SmallTable(name, separator, titles, rows)
