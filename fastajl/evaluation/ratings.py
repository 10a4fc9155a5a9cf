"""Ratings files: the published ones, and a user's own tables."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastajl.evaluation.small_tables import Row, Sheet, column_names, number, read_sheet
from fastajl.model.scorer import KINDS, VERB_OBJECT, exact
from fastajl.support.delimited import SPACE
from fastajl.support.errors import FastajlError, bad_line
from fastajl.support.outputs import Location
from fastajl.support.textfiles import normal

log = logging.getLogger(__name__)

MAX_CELLS = 20_000_000  # items times raters
_PHRASE = ("phrase", "phrases", "expression", "mwe", "compound", "idiom", "pair", "word", "item")
_WORDS = (("verb", "object"), ("verb", "noun"), ("word1", "word2"), ("modifier", "head"))
_RATER = ("participant", "rater", "annotator", "judge")
_RATING = ("rating", "score", "compositionality", "literalness", "literality", "similarity")
_AVERAGE = ("mean", "median", "average", "avg", "gold")
_NOT_RATINGS = re.compile(r"id|no|nr|n|row|index|line|count|freq.*|pmi|sd|std.*|year|group|")
_MISSING = ("", "na", "n/a", "nan", "-", "–", "?", ".", "#n/a", "null")
_KIND_NAMES = dict(zip(("vo", "sv", "an", "nn", "pair"), KINDS, strict=True))
_KIND_NAMES |= dict(zip(column_names(list(KINDS)), KINDS, strict=True))


class Judgement(NamedTuple):
    item: tuple[str, ...]  # a phrase, or two to compare
    kind: str | None
    rater: str | None  # None where the file does not say
    rating: float


@dataclass(frozen=True)
class Ratings:
    dataset: str
    items: list[tuple[str, ...]]
    kinds: list[str | None]
    table: np.ndarray  # [item, rater]; NaN where missing
    raters_known: bool
    row_items: np.ndarray  # every single rating's item
    row_ratings: np.ndarray

    @property
    def task(self) -> str:
        return "compositionality" if len(self.items[0]) == 1 else "similarity"

    def gold(self, aggregate: str = "mean") -> np.ndarray:
        order = np.argsort(self.row_items, kind="stable")
        groups = np.split(self.row_ratings[order], np.cumsum(np.bincount(self.row_items))[:-1])
        return np.array([getattr(np, aggregate)(group) for group in groups])


def phrase_columns(header: list[str]) -> list[int]:
    """Where a header puts the phrase, as one column or two."""
    for names in (*((name,) for name in _PHRASE), *_WORDS):
        if set(names) <= set(header):
            return [header.index(name) for name in names]
    return []


def is_published(names: list[str]) -> bool:
    return "landmark" in names or "s1lemma1" in names or "cpdmean" in "".join(names)


def is_header(names: list[str]) -> bool:
    if any(number(name) is not None for name in names[1:]):
        return False
    # "word order" and "compound interest" are phrases, not headers.
    could_be_phrase = len(names) == 2 and names[0] in _PHRASE[3:]
    rated = any(name.startswith(_RATING + _RATER + _AVERAGE) for name in names)
    named = bool(phrase_columns(names)) or "phrase1" in names
    return is_published(names) or (named and (rated or not could_be_phrase))


def kind_named(cell: str) -> str | None:
    return _KIND_NAMES.get(column_names([cell])[0])


def _rating(sheet: Sheet, row: Row, cell: str) -> float:
    if (value := number(cell)) is None:
        raise bad_line(sheet.name, row.line, f"the rating {cell[:30]!r} is not a number; mend it")
    return value


def _named_rows(sheet: Sheet, *columns: str) -> Iterator[tuple[Row, list[str]]]:
    if missing := [column for column in columns if column not in sheet.header]:
        raise FastajlError(f"{sheet.name} has no {missing[0]} column; restore its header")
    places = [sheet.header.index(column) for column in columns]
    for row in sheet.rows:
        if not max(places) < len(row.cells) <= len(sheet.header):
            problem = f"{len(row.cells)} cells under a header of {len(sheet.header)}; mend the row"
            raise bad_line(sheet.name, row.line, problem)
        yield row, [normal(row.cells[place]) for place in places]


def _gs11(sheet: Sheet) -> Iterator[Judgement]:
    columns = ("participant", "subject", "verb", "object", "landmark", "input")
    for row, (rater, subject, verb, noun, landmark, rating) in _named_rows(sheet, *columns):
        item = exact((subject, verb, noun)), exact((subject, landmark, noun))
        yield Judgement(item, None, rater, _rating(sheet, row, rating))


def _ml10(sheet: Sheet) -> Iterator[Judgement]:
    columns = ("participant", "type", "s1lemma1", "s1lemma2", "s2lemma1", "s2lemma2", "rating")
    others = 0
    for row, (rater, kind, noun, verb, noun2, verb2, rating) in _named_rows(sheet, *columns):
        if kind == "verbobjects":  # whose noun comes first
            item = exact((verb, noun)), exact((verb2, noun2))
            yield Judgement(item, VERB_OBJECT, rater, _rating(sheet, row, rating))
        else:
            others += 1
    log.info(f"{sheet.name}: using the verb-object rows, not the {others:,} others")


def _reddy(sheet: Sheet) -> Iterator[Judgement]:
    """Its published form mixes tabs and spaces, and marks word classes with -n and -j."""
    before = "".join(sheet.header).partition("cpdmean")[0]
    place = 2 + before.count("mean") + before.count("std")
    rows = [Row(line, " ".join(cells).split()) for line, cells in sheet.rows]
    for row in rows:
        if _leading_words(row.cells) != 2 or not place < len(row.cells) == len(rows[-1].cells):
            raise bad_line(sheet.name, row.line, "expected two words and then their ratings")
        words = [re.sub(r"-[nj]$", "", normal(word)) for word in row.cells[:2]]
        yield Judgement((exact(words),), "noun-noun", None, _rating(sheet, row, row.cells[place]))


def _headed(sheet: Sheet) -> Iterator[Judgement]:
    header = sheet.header
    compared = [at for at, name in enumerate(header) if name in ("phrase1", "phrase2")]
    words = compared or phrase_columns(header)
    labels = {name: header.index(name) for name in ("kind", "type", *_RATER) if name in header}
    rows = [Row(line, cells + [""] * (len(header) - len(cells))) for line, cells in sheet.rows]
    if sheet.separator == SPACE and len(words) == 1:  # the phrase's own space cut it in two
        for _, cells in rows:
            if len(cells) == len(header) + 1:
                cells[words[0]] += " " + cells.pop(words[0] + 1)
    numeric = [
        at
        for at, name in enumerate(header)
        if at not in (*words, *labels.values())
        and not _NOT_RATINGS.fullmatch(name)
        and not ("basis" in header and name in ("score", "spread"))  # our own, in rank's CSV
        and any(number(row.cells[at]) is not None for row in rows)
    ]
    raters = [at for at in numeric if re.fullmatch(r"\D+\d+", header[at])]
    named = [at for at in numeric if header[at].startswith(_RATING)]
    averages = [at for at in numeric if any(word in header[at] for word in _AVERAGE)]
    chosen = raters if len(raters) > 1 else named or averages[:1] or numeric
    if not chosen:
        raise FastajlError(f"{sheet.name} has no column of numbers; add one named rating")
    log.info(f"{sheet.name}: ratings from {', '.join(header[at] for at in chosen)}")
    rated = [row for row in rows if any(row.cells[at].lower() not in _MISSING for at in chosen)]
    if len(rated) < len(rows):
        log.warning(f"{sheet.name}: skipped {len(rows) - len(rated):,} row(s) with no rating")
    for row in rated:
        if len(row.cells) > len(header):
            problem = "more cells than the header has; quote a cell that holds the separator"
            raise bad_line(sheet.name, row.line, problem)
        cells = [normal(row.cells[at]) for at in words]
        label = {name: row.cells[at] for name, at in labels.items()}
        kind = kind_named(label.get("kind") or label.get("type", ""))
        kind = kind or (VERB_OBJECT if header[words[0]] == "verb" else None)
        rater = next((label[name] for name in _RATER if name in label), None)
        ratings = {rater or header[at]: row.cells[at] for at in chosen}
        yield from _judged(sheet, row, tuple(cells) if compared else (exact(cells),), kind, ratings)


def _judged(
    sheet: Sheet, row: Row, item: tuple[str, ...], kind: str | None, ratings: dict[str, str]
) -> Iterator[Judgement]:
    given = {rater: cell for rater, cell in ratings.items() if cell.lower() not in _MISSING}
    if not given or any(not 1 < len(re.split(r"[\s_]+", text.strip())) <= 12 for text in item):
        problem = "expected a phrase of two words and its rating, such as: bear fruit,1"
        raise bad_line(sheet.name, row.line, problem)
    for rater, cell in given.items():
        yield Judgement(item, kind, rater, _rating(sheet, row, cell))


def _leading_words(cells: list[str]) -> int:
    return next((at for at, cell in enumerate(cells) if number(cell) is not None), len(cells))


def _headless(sheet: Sheet, kind: str | None) -> Iterator[Judgement]:
    """Words, then ratings. Six words are two SVO phrases, as in KS'13."""
    rows = sheet.rows
    titles = next(
        (at for at, row in enumerate(rows[:5]) if _leading_words(row.cells) < len(row.cells)), 0
    )
    if titles:
        log.info(f"{sheet.name}: skipped {titles} line(s) above the first rating")
    width = Counter(_leading_words(row.cells) for row in rows).most_common(1)[0][0]
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows[titles:]:
        cells = [normal(cell) for cell in row.cells[:width]]
        words = " ".join(cells).split()
        ratings = {str(at): cell for at, cell in enumerate(row.cells[width:])}
        if len(words) == 6 and len(ratings) == 1:
            item = exact(words[:3]), exact(words[3:])
            yield Judgement(item, None, None, _rating(sheet, row, row.cells[width]))
        elif width > 2 or (sheet.separator in (",", SPACE) and len(row.cells) > usual):
            problem = "the columns are unclear; add a header such as: phrase,rating"
            raise bad_line(sheet.name, row.line, problem)
        elif width == 2 and all(" " in cell for cell in cells):
            yield from _judged(sheet, row, tuple(cells), kind, ratings)
        else:
            yield from _judged(sheet, row, (exact(cells),), kind, ratings)


def ratings_in(sheet: Sheet) -> Ratings:
    dataset = Path(sheet.name).name
    if not sheet.rows:
        raise FastajlError(f"{sheet.name} holds no ratings; expected rows such as: bear fruit,1")
    if "landmark" in sheet.header:
        dataset, judgements = "GS'11", list(_gs11(sheet))
    elif "s1lemma1" in sheet.header:
        dataset, judgements = "ML'10", list(_ml10(sheet))
    elif "cpdmean" in "".join(sheet.header):
        dataset, judgements = "Reddy'11", list(_reddy(sheet))
    elif sheet.header:
        judgements = list(_headed(sheet))
    else:  # only their names tell these from a user's file
        published = {"SVAJ2005": "VJ'05", "emnlp2007": "MC'07", "KS2013": "KS'13"}
        known = next((name for start, name in published.items() if dataset.startswith(start)), None)
        dataset, judgements = known or dataset, list(_headless(sheet, known and VERB_OBJECT))
    items = {item: at for at, item in enumerate(dict.fromkeys(j.item for j in judgements))}
    if len(items) < 3 or len({len(item) for item in items}) > 1:
        raise FastajlError(
            f"{sheet.name}: a correlation needs three or more rated items of one shape"
        )
    # Where raters are not named, an item's ratings fill its columns in order.
    seen: Counter[int] = Counter()
    raters: dict[str | int, int] = {}
    places = []
    for judgement in judgements:
        seen[at := items[judgement.item]] += 1
        places.append((at, raters.setdefault(judgement.rater or seen[at], len(raters))))
    if len(items) * len(raters) > MAX_CELLS:
        raise FastajlError(
            f"{sheet.name}: items times raters is over {MAX_CELLS:,}; split the file"
        )
    rows, columns = np.transpose(places)
    table = np.full((len(items), len(raters)), np.nan)
    table[rows, columns] = values = np.array([judgement.rating for judgement in judgements])
    kinds = list({judgement.item: judgement.kind for judgement in judgements}.values())
    return Ratings(
        dataset, list(items), kinds, table, judgements[0].rater is not None, rows, values
    )


def read_ratings(source: Location, encoding: str = "utf-8") -> Ratings:
    return ratings_in(read_sheet(source, encoding, is_header))
