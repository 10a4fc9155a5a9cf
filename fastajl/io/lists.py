"""Lists of phrases: one a line, a table with a phrase column, or a ratings file."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from fastajl.io import columns
from fastajl.io.columns import with_header_restored
from fastajl.io.files import blocks, normal, numbered_lines
from fastajl.io.outputs import Location
from fastajl.io.ratings import ratings_in, rows_under_header
from fastajl.io.tables import SPACE, SmallTable, exact, number, read_table
from fastajl.support.errors import bad_line

log = logging.getLogger(__name__)

NAMED = 20  # lines in one note
MAX_UNFIT = 0.1  # the share of entries that may be single words, or too long


class Listed(NamedTuple):
    line: int  # 0 in a file of ratings
    phrase: str  # as it is written
    kind: str | None = None
    cells: Mapping[str, str] = {}  # the whole row, by column; a note with no header is a meaning


def _headed(table: SmallTable, with_rejected: bool) -> Iterator[Listed]:
    words = columns.phrase_columns(header := table.header)
    rows = rows_under_header(table, words)
    if "mark" in header and not with_rejected:
        mark = header.index("mark")
        rows = [row for row in rows if row.cells[mark].lower() != "rejected"]
        if rejected := len(table.rows) - len(rows):
            log.info(f"{table.name}: left out {rejected:,} phrase(s) marked as rejected")
    for (line, cells), kind in zip(rows, columns.kinds_of(table, rows, words), strict=True):
        named = dict(zip(header, cells, strict=False))
        phrase = named.get("expression") or exact([cells[at] for at in words if cells[at]])
        yield Listed(line, phrase, kind, named)


def _headless(table: SmallTable) -> Iterator[Listed]:
    # Where some lines have no comma, commas do not separate cells: "easy come, easy go".
    one_column = any(len(cells) == 1 and " " in cells[0] for _, cells in table.rows[1:])
    for line, cells in table.rows:
        kind = columns.kind_named(cells[-1]) if columns.is_phrase(exact(cells[:-1])) else None
        if table.separator == SPACE:
            yield Listed(line, " ".join(cells), None)
            continue
        cells = [cell for cell in cells[: -1 if kind else None] if cell and number(cell) is None]
        if table.separator == "," and one_column and any(" " in cell for cell in cells):
            yield Listed(line, ", ".join(cells), kind)
        else:  # a phrase and notes on it, or a word in each cell
            words = next((at for at, cell in enumerate(cells) if " " in cell), len(cells))
            end = words if words > 1 else words + 1
            yield Listed(line, exact(cells[:end]), kind, {"meaning": "; ".join(cells[end:])})


def _holds_ratings(table: SmallTable) -> bool:
    if header := table.header:
        return columns.is_published(header) or bool(columns.compared_columns(header))
    rated = sum(number(cells[-1]) is not None and len(cells) > 1 for _, cells in table.rows)
    return rated > max(2, len(table.rows) / 2)


def read_listed(
    source: Location, encoding: str = "utf-8", with_rejected: bool = False
) -> list[Listed]:
    """Each phrase of a file, with its line. One that is no phrase gets a note.

    Args:
        source: A phrase a line, a table, or ratings.
        encoding: The file's encoding.
        with_rejected: Keep the rows whose `mark` is rejected.
    """
    table = read_table(source, encoding, columns.is_header)
    rows = [row for row in table.rows if not f"{row.cells[0]} ".startswith(("# ", "sep="))]
    table = with_header_restored(table._replace(rows=rows))
    if _holds_ratings(table):
        ratings = ratings_in(table)
        return [
            Listed(0, exact(phrase.split("\t")[-2:]) if len(item) > 1 else phrase, kind)
            for item, kind in zip(ratings.items, ratings.kinds, strict=True)  # SVO gives VO
            for phrase in item
        ]
    entries = list(_headed(table, with_rejected) if table.titles else _headless(table))
    if not entries:
        log.warning(f"{table.name} holds no phrases")
    fits = [columns.is_phrase(re.sub("[-'’]", " ", one.phrase)) for one in entries]
    if unfit := [one.line for one, fit in zip(entries, fits, strict=True) if not fit]:
        expected = f"2 to {columns.MAX_WORDS} words"
        if len(unfit) > max(MAX_UNFIT * len(entries), len(entries) > 2):
            problem = f"expected a phrase of {expected}, such as: bear fruit"
            raise bad_line(table.name, unfit[0], problem)
        log.warning(
            f"{table.name}: left out {len(unfit):,} line(s) with no phrase of {expected}: "
            + some_lines(unfit)
        )
    return list(itertools.compress(entries, fits))


def some_lines(lines: list[int]) -> str:
    return ", ".join(f"line {line}" for line in lines[:NAMED]) + ", …" * (len(lines) > NAMED)


def read_phrases(source: Location, encoding: str = "utf-8") -> dict[str, str | None]:
    """Each phrase of `read_listed` in lower case, with its kind where the file gives one."""
    return {  # "day-to-day" is one word only to a reader that cuts at spaces
        normal(one.phrase if columns.is_phrase(one.phrase) else one.phrase.replace("-", " ")): (
            one.kind
        )
        for one in read_listed(source, encoding)
    }


def read_lists(sources: Iterable[Location], encoding: str) -> dict[str, str | None]:
    """The phrases of several files. A kind that one of them gives is kept."""
    listed: dict[str, str | None] = {}
    for source in sources:
        for phrase, kind in read_phrases(source, encoding).items():
            listed[phrase] = kind or listed.get(phrase)
    return listed


def read_lines(source: Location, encoding: str = "utf-8") -> list[str]:
    """A phrase a line, repeats included, so that answers line up with questions."""
    return [line.strip() for _, line in numbered_lines(blocks(source, encoding)) if line.strip()]
