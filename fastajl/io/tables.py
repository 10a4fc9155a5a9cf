"""CSV and its relatives, as people and spreadsheets write them, and as it is safe to write them."""

import csv
import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fastajl.io.files import blocks, display_name, expand
from fastajl.io.outputs import Location
from fastajl.support.errors import FastajlError, bad_line

SPACE, TAB = " ", "\t"
SEPARATORS = {TAB: "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACE: "spaces"}
UNCLOSED_QUOTE = 'a quote opens here and is not closed in this row; delete it, or write it as ""'
MAX_CELL_LINES = 100

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SPACED = re.compile(r'"(?:[^"]|"")++"(?=[ \t]|$)|[^ \t]+')
# A spreadsheet splits rows at its own locale's separator, so a formula can start after any of them.
_BREAK = r"[;,\t\r\n]"
_FORMULA = r"""(?=[ "']{0,20}[-=+@\t\r])"""
_UNGUARDED = re.compile(_BREAK + _FORMULA)
_AS_THEY_ARE = frozenset([str, int, bool, float, type(None)])
_GUARDED = re.compile(f"(?:^|(?<={_BREAK}))'{_FORMULA}")


def _csv(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def cells(line: str, separator: str) -> list[str]:
    """Among tabs or spaces a quote is a character like any other, unless it wraps a whole cell."""
    row = _SPACED.findall(line) if separator == SPACE else line.split(separator)
    if '"' in line and separator in (SPACE, TAB):
        row = [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in row]
    elif '"' in line and len(line) < csv.field_size_limit():
        row = next(_csv([line], separator))
    return [cell.strip() for cell in row]


def _leaves_quote_open(line: str, separator: str) -> bool:
    if separator == SPACE or '"' not in line or len(line) >= csv.field_size_limit():
        return False
    return bool(next(_csv([line], separator))[-1].endswith("\n"))


def records(
    lines: Sequence[str], separator: str, widths: Container[int]
) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's first line, counted from 0, and its cells; None for CSV with an unclosed quote.

    A quoted cell may hold line breaks. But if its first line and most of the others have one of the
    `widths`, they are rows, and the quote is a stray one.
    """
    at = 0
    while at < len(lines):
        row: list[str] | None = cells(lines[at], separator)
        span = 1
        if _leaves_quote_open(lines[at], separator):
            row = row if separator == TAB else None
            reader = _csv(lines[at : at + MAX_CELL_LINES], separator, strict=True)
            try:
                joined = next(reader)
            except csv.Error:
                pass
            else:
                taken = filter(str.strip, lines[at : at + reader.line_num])
                first, *others = (line.count(separator) + 1 in widths for line in taken)
                if not first or 2 * sum(others) < len(others):
                    row, span = [cell.strip() for cell in joined], reader.line_num
        yield at, row
        at += span


def exact(words: Sequence[str]) -> str:
    """A phrase with tabs between its words, which leave no doubt where each ends."""
    return "\t".join(words)


def trimmed(row: Sequence[str]) -> list[str]:
    """Without the empty cells with which a spreadsheet pads a row."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return list(row[:end])


def likeliest_separator(lines: Sequence[str], least: int) -> str:
    """The first separator that cuts most lines into at least `least` cells.

    csv.Sniffer is often wrong where there is a title or a short row: see benchmarks/tables.py.
    """
    filled = [line for line in lines if line.strip("".join(SEPARATORS))]
    votes: Counter[str] = Counter()
    for line in filled:
        votes.update(mark for mark in SEPARATORS if len(cells(line, mark)) >= least)
    best = max(votes.values(), default=0)
    return next((mark for mark in SEPARATORS if votes[mark] > best / 2), SPACE)


def quoted_for_tabs(word: str) -> str:
    """Spreadsheets and `cells` both take a leading quote for a wrapper."""
    return '"' + word.replace('"', '""') + '"' if word.startswith('"') else word


def unguarded(cell: str) -> str:
    """Without the apostrophes that `safe_csv` puts before formulas."""
    return _GUARDED.sub("", cell) if "'" in cell else cell


def _written(value: object) -> object:
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    if isinstance(value, str):
        return _UNGUARDED.sub(lambda found: f"{found[0]}'", f",{value}")[1:]
    return round(value, 6) if isinstance(value, float) else value


def safe_csv(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> str:
    """A table in CSV that no spreadsheet will run as a formula.

    Args:
        rows: A missing key or None gives an empty cell, a list is joined with commas, and a float
            is rounded to six places. Keys that are not columns are left out.
        columns: The header, in order.
    """
    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    plain.writerow(map(_written, columns))
    for row in rows:
        values = [*map(row.get, columns)]
        strings = ",".join(["", *(one for one in values if isinstance(one, str))])
        if _UNGUARDED.search(strings) or not _AS_THEY_ARE.issuperset(map(type, values)):
            values = [*map(_written, values)]
            strings = "".join(one for one in values if isinstance(one, str))
        else:  # as most rows are
            values = [round(one, 6) if type(one) is float else one for one in values]
        has_separator = ";" in strings or "\t" in strings or "\r" in strings
        (quoting if has_separator else plain).writerow(values)
    return text.getvalue()


log = logging.getLogger(__name__)

MAX_ROWS = 2_000_000
HEADER_WITHIN, SAMPLE = 30, 200  # lines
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


def find_header(
    lines: Sequence[str], is_header: Callable[[int, str, list[str]], bool]
) -> tuple[int, str, list[str]] | None:
    """The place, separator and cells of the first line that `is_header`, given those three."""
    likeliest = likeliest_separator(lines[:SAMPLE], 2)
    for at, line in enumerate(lines[:HEADER_WITHIN]):
        below = [other for other in lines[at + 1 : at + SAMPLE] if other.strip()]
        # Cells of prose hold more commas and semicolons than the header does.
        marks = [mark for mark in ",;\t|" if mark in line]
        used = [mark for mark in marks if 2 * sum(mark in one for one in below) > len(below)]
        for separator in dict.fromkeys([*used, likeliest, *marks, *[SPACE] * (not marks)]):
            if is_header(at, separator, row := trimmed(cells(line, separator))):
                return at, separator, row
    return None


def find_columns(lines: list[str], is_header: HeaderTest) -> tuple[str, int | None]:
    """The separator, and the header's place among the lines."""
    first = [line.split() for line in lines[:SAMPLE] if line.strip()]
    with_numbers = sum(any(number(word) is not None for word in words) for words in first)
    wordy = 2 * with_numbers < len(first)
    found = find_header(lines, lambda _, m, row: is_header(column_names(row), wordy and m == SPACE))
    return (found[1], found[0]) if found else (likeliest_separator(lines[:SAMPLE], 2), None)


def _rows(name: str, lines: list[str], start: int, separator: str, width: int) -> Iterator[Row]:
    widths = [width] if width > 2 or separator == TAB else []
    for at, written in records(lines[start:], separator, widths):
        if written is None:
            raise bad_line(name, start + at + 1, UNCLOSED_QUOTE)
        if cells := trimmed(written):
            yield Row(start + at + 1, [*map(unguarded, cells)])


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
    widths = Counter(len(cells(line, separator)) for line in lines[at:][:SAMPLE] if line)
    usual = (
        next(iter(widths), 0) if at is not None else max(widths, key=widths.__getitem__, default=0)
    )
    rows, titles = list(_rows(name, lines, at or 0, separator, usual)), []
    if at is not None and rows:
        titles = rows[0].cells
        rows = [row for row in rows if row.cells != titles]  # joined files repeat it
        if above := sum(any(cells(line, separator)) for line in lines[:at]):
            log.info(f"{name}: skipped {above} line(s) above the header")
    while rows and _is_total(rows[-1].cells):
        line, summary = rows.pop()
        log.warning(f"{name}: left out line {line}, a summary row ({next(filter(None, summary))})")
    return SmallTable(name, separator, titles, rows)
