"""Rows of cells, as people and spreadsheets write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

SPACE = " "
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACE: "spaces"}

_QUOTED = r'"(?:[^"]|"")+"'
_CELLS = {
    SPACE: re.compile(rf"{_QUOTED}(?=[ \t]|$)|[^ \t]+"),
    "\t": re.compile(r"(?:^|\t)([^\t]*)"),
}
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) or cell == '""' else cell


def cells(line: str, separator: str) -> list[str]:
    """Among tabs or spaces a quote is a character like any other, unless it wraps a whole cell."""
    if separator in _CELLS:
        found = map(_unquoted, _CELLS[separator].findall(line))
        return [cell.strip() for cell in found]
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        row = line.split(separator)
    return [cell.strip() for cell in row]


def records(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line's number. In CSV a quoted cell may hold line breaks."""
    opens = re.compile(rf'(?:^|{re.escape(separator)}) *"(?:[^"]|"")*$')
    pending: list[tuple[int, str]] = []
    for number, line in lines:
        pending.append((number, line))
        joined = "\n".join(text for _, text in pending)
        unclosed = separator not in _CELLS and joined.count('"') % 2 and opens.search(joined)
        if not unclosed or len(pending) > 100:
            yield pending[0][0], cells(joined, separator)
            pending = []
    if pending:
        yield pending[0][0], cells("\n".join(text for _, text in pending) + "\n.", separator)


def trimmed(row: Sequence[str]) -> list[str]:
    """Without the empty cells with which a spreadsheet pads a row."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return list(row[:end])


def likeliest_separator(lines: Sequence[str], least: int) -> str:
    """The first separator that cuts most lines into at least `least` cells."""
    filled = [line for line in lines if line.strip("".join(SEPARATORS))]
    votes: Counter[str] = Counter()
    for line in filled:
        votes.update(mark for mark in SEPARATORS if len(cells(line, mark)) >= least)
    best = max(votes.values(), default=0)
    return next((mark for mark in SEPARATORS if votes[mark] > best / 2), SPACE)


def quoted_for_tabs(word: str) -> str:
    """Spreadsheets and `cells` both take a leading quote for a wrapper."""
    return '"' + word.replace('"', '""') + '"' if word.startswith('"') else word


def as_text(cell: object) -> object:
    """Stop a spreadsheet from running a word as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell
