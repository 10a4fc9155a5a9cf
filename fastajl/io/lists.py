"""Lists of phrases: one a line, a table with a phrase column, or a ratings file."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fastajl.io import columns
from fastajl.io.columns import with_header_restored
from fastajl.io.files import blocks, normal, numbered_lines
from fastajl.io.outputs import Location
from fastajl.io.ratings import ratings_in, rows_under_header
from fastajl.io.tables import SPACE, SmallTable, exact, number, read_table
from fastajl.support.errors import bad_line

log = logging.getLogger(__name__)

MAX_UNFIT = 0.1  # the share of entries that may be single words, or too long


class _Entry(NamedTuple):
    line: int
    phrase: str
    kind: str | None


def _headed(table: SmallTable) -> Iterator[_Entry]:
    words = columns.phrase_columns(table.header)
    rows = rows_under_header(table, words)
    if "mark" in table.header:
        mark = table.header.index("mark")
        rows = [row for row in rows if row.cells[mark].lower() != "rejected"]
        if rejected := len(table.rows) - len(rows):
            log.info(f"{table.name}: left out {rejected:,} phrase(s) marked as rejected")
    for (line, cells), kind in zip(rows, columns.kinds_of(table, rows, words), strict=True):
        yield _Entry(line, exact([cells[at] for at in words if cells[at]]), kind)


def _headless(table: SmallTable) -> Iterator[_Entry]:
    # Where some lines have no comma, commas do not separate cells: "easy come, easy go".
    one_column = any(len(cells) == 1 and " " in cells[0] for _, cells in table.rows[1:])
    for line, cells in table.rows:
        kind = columns.kind_named(cells[-1]) if columns.is_phrase(exact(cells[:-1])) else None
        if table.separator == SPACE:
            yield _Entry(line, " ".join(cells), None)
            continue
        cells = [cell for cell in cells[: -1 if kind else None] if cell and number(cell) is None]
        if table.separator == "," and one_column and any(" " in cell for cell in cells):
            yield _Entry(line, ", ".join(cells), kind)
        else:  # a phrase and notes on it, or a word in each cell
            words = next((at for at, cell in enumerate(cells) if " " in cell), len(cells))
            yield _Entry(line, exact(cells[: words if words > 1 else words + 1]), kind)


def _holds_ratings(table: SmallTable) -> bool:
    if header := table.header:
        return columns.is_published(header) or bool(columns.compared_columns(header))
    rated = sum(number(cells[-1]) is not None and len(cells) > 1 for _, cells in table.rows)
    return rated > max(2, len(table.rows) / 2)


def read_phrases(source: Location, encoding: str = "utf-8") -> dict[str, str | None]:
    """Each phrase, with its kind where the file gives one.

    Args:
        source: A phrase a line, or a table. Rows whose `mark` is rejected are left out.
        encoding: The file's encoding.
    """
    table = read_table(source, encoding, columns.is_header)
    rows = [row for row in table.rows if not f"{row.cells[0]} ".startswith(("# ", "sep="))]
    table = with_header_restored(table._replace(rows=rows))
    if _holds_ratings(table):
        ratings = ratings_in(table)
        return {
            exact(phrase.split("\t")[-2:]) if len(item) > 1 else phrase: kind  # SVO gives VO
            for item, kind in zip(ratings.items, ratings.kinds, strict=True)
            for phrase in item
        }
    entries = list(_headed(table) if table.titles else _headless(table))
    entries = [  # "day-to-day" is one word only to a reader that cuts at spaces
        one if columns.is_phrase(one.phrase) else one._replace(phrase=one.phrase.replace("-", " "))
        for one in entries
    ]
    if not entries:
        log.warning(f"{table.name} holds no phrases")
    if unfit := [entry for entry in entries if not columns.is_phrase(entry.phrase)]:
        expected = f"2 to {columns.MAX_WORDS} words"
        if len(unfit) > MAX_UNFIT * len(entries):
            problem = f"expected a phrase of {expected}, such as: bear fruit"
            raise bad_line(table.name, unfit[0].line, problem)
        log.warning(
            f"{table.name}: left out {len(unfit):,} line(s) with no phrase of {expected}, "
            f"such as line {unfit[0].line}"
        )
    return {normal(phrase): kind for _, phrase, kind in entries if columns.is_phrase(phrase)}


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
