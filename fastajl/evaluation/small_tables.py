"""A small table as people save it: its header, if it has one, and its rows."""

import re
from collections.abc import Callable
from typing import NamedTuple

from fastajl.support import delimited
from fastajl.support.errors import FastajlError
from fastajl.support.outputs import Location
from fastajl.support.textfiles import blocks, display_name, expand, numbered_lines

MAX_ROWS = 2_000_000
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    name: str
    separator: str
    header: list[str]  # in lower case, letters and digits only
    rows: list[Row]


def number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if len(cell) < 30 and _NUMBER.fullmatch(cell) else None


def column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]


def read_sheet(source: Location, encoding: str, is_header: Callable[[list[str]], bool]) -> Sheet:
    name, lines = display_name(source), []
    if expand(source) != [source]:
        raise FastajlError(f"{name} is a folder; name a file")
    for number_and_line in numbered_lines(blocks(source, encoding)):
        lines.append(number_and_line)
        if len(lines) > MAX_ROWS:
            raise FastajlError(f"{name} has over {MAX_ROWS:,} lines; is it the right file?")
    separator = delimited.likeliest_separator([line for _, line in lines[:200]], 2)
    rows = [
        Row(line, [delimited.from_text(cell) for cell in cells])
        for line, written in delimited.records(lines, separator)
        if (cells := delimited.trimmed(written))
    ]
    for at, row in enumerate(rows[:10]):
        if is_header(header := column_names(row.cells)):
            return Sheet(name, separator, header, [r for r in rows[at:] if r.cells != row.cells])
    return Sheet(name, separator, [], rows)
