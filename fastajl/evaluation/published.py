"""Published ratings files whose layout needs knowledge that their headers do not give."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fastajl.evaluation.small_tables import Row, SmallTable, number
from fastajl.model.scorer import VERB_OBJECT, exact
from fastajl.support.errors import FastajlError, bad_line
from fastajl.support.textfiles import normal

log = logging.getLogger(__name__)

# Only their names tell these from a user's file.
_FILES = {"SVAJ2005": "VJ'05", "emnlp2007": "MC'07", "KS2013": "KS'13"}
_ML10_TYPES = ("verbobjects", "adjectivenouns", "compoundnouns")
_ML10 = "participant type group s1lemma1 s1lemma2 s2lemma1 s2lemma2 rating"
_GS11 = "participant verb subject object landmark input hilo"
_KS13 = "participant subject1 verb1 object1 subject2 verb2 object2 rating"


class Judgement(NamedTuple):
    item: tuple[str, ...]  # a phrase, or two to compare
    kind: str | None
    rater: str | None  # None where the file does not say
    rating: float


def rating_in(table: SmallTable, row: Row, cell: str) -> float:
    if (value := number(cell)) is None:
        raise bad_line(table.name, row.line, f"the rating {cell[:30]!r} is not a number; mend it")
    return value


def dataset_named(table: SmallTable) -> str | None:
    file = Path(table.name).name
    return next((name for start, name in _FILES.items() if file.startswith(start)), None)


def _header_for(cells: list[str]) -> str | None:
    numbers = [number(cell) is not None for cell in cells]
    if len(cells) == 8 and cells[1].lower() in _ML10_TYPES:
        return _ML10
    if len(cells) == 7 and numbers[5] and cells[6].lower() in ("high", "low"):
        return _GS11
    if numbers[1:] == [False] * 6 + [True] and re.fullmatch(r"[^\W\d]*\d+", cells[0]):
        return _KS13
    return None


def with_header_restored(table: SmallTable) -> SmallTable:
    """ML'10, GS'11 and KS'13 can be told by their rows, under no header or an unknown one."""
    found = [] if table.titles else [_header_for(row.cells) for row in table.rows[:50]]
    header = next(filter(None, found), None)
    if header is None or 2 * found.count(header) <= len(found):
        return table
    rows = table.rows
    start = next(at for at, row in enumerate(rows) if any(map(_is_number, row.cells[1:])))
    if start:
        log.info(f"{table.name}: skipped {start} line(s) above the first rating")
    return table._replace(titles=header.split(), rows=rows[start:])


def _is_number(cell: str) -> bool:
    return number(cell) is not None


def _named_rows(table: SmallTable, columns: str) -> Iterator[tuple[Row, list[str]]]:
    header = table.header
    if missing := [column for column in columns.split() if column not in header]:
        raise FastajlError(f"{table.name} has no {missing[0]} column; restore its header")
    places = [header.index(column) for column in columns.split()]
    for row in table.rows:
        if not max(places) < len(row.cells) <= len(header):
            problem = f"{len(row.cells)} cells under a header of {len(header)}; mend the row"
            raise bad_line(table.name, row.line, problem)
        yield row, [normal(row.cells[place]) for place in places]


def _gs11(table: SmallTable) -> Iterator[Judgement]:
    columns = "participant subject verb object landmark input"
    for row, (rater, subject, verb, noun, landmark, rating) in _named_rows(table, columns):
        item = exact((subject, verb, noun)), exact((subject, landmark, noun))
        yield Judgement(item, None, rater, rating_in(table, row, rating))


def _ml10(table: SmallTable) -> Iterator[Judgement]:
    columns, others = "participant type s1lemma1 s1lemma2 s2lemma1 s2lemma2 rating", 0
    for row, (rater, kind, noun, verb, noun2, verb2, rating) in _named_rows(table, columns):
        if kind == "verbobjects":  # whose noun comes first
            item = exact((verb, noun)), exact((verb2, noun2))
            yield Judgement(item, VERB_OBJECT, rater, rating_in(table, row, rating))
        else:
            others += 1
    log.info(f"{table.name}: using the verb-object rows, not the {others:,} others")


def _reddy(table: SmallTable) -> Iterator[Judgement]:
    """Its published form mixes tabs and spaces, and marks word classes with -n and -j."""
    before = "".join(table.header).partition("cpdmean")[0]
    place = 2 + before.count("mean") + before.count("std")
    rows = [Row(line, " ".join(cells).split()) for line, cells in table.rows]
    for row in rows:
        starts_with_words = [*map(_is_number, row.cells[:3])] == [False, False, True]
        if not starts_with_words or not place < len(row.cells) == len(rows[-1].cells):
            raise bad_line(table.name, row.line, "expected two words and then their ratings")
        words = [re.sub(r"-[nj]$", "", normal(word)) for word in row.cells[:2]]
        yield Judgement((exact(words),), "noun-noun", None, rating_in(table, row, row.cells[place]))


def published_judgements(table: SmallTable) -> tuple[str, list[Judgement]] | None:
    """The data set's name and its ratings, if the header is that of a published file."""
    if "landmark" in table.header:
        return "GS'11", list(_gs11(table))
    if "s1lemma1" in table.header:
        return "ML'10", list(_ml10(table))
    if "cpdmean" in "".join(table.header):
        return "Reddy'11", list(_reddy(table))
    return None
