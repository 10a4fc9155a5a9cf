"""Ratings files: a user's own tables, and the published ones."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastajl.io import columns
from fastajl.io.columns import (
    Judgement,
    dataset_named,
    published_judgements,
    rating_in,
    with_header_restored,
)
from fastajl.io.files import normal
from fastajl.io.outputs import Location
from fastajl.io.tables import SPACE, Row, SmallTable, exact, number, read_table
from fastajl.lang.kinds import VERB_OBJECT
from fastajl.support.errors import FastajlError, bad_line

log = logging.getLogger(__name__)

MAX_CELLS = 20_000_000  # items times raters
_MISSING = ("", "na", "n/a", "nan", "-", "–", "?", ".", "#n/a", "null", "none")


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


def rows_under_header(table: SmallTable, phrase: list[int]) -> list[Row]:
    """Each row, at least as wide as the header. `phrase` is the phrase's column, or its words'."""
    rows, width = [], len(table.titles)
    for line, cells in table.rows:
        extra = len(cells) - width
        if extra > 0 and len(phrase) == 1 and (table.separator == SPACE or width == 1):
            # The phrase's own spaces, or its commas, cut it up.
            start, end, joint = phrase[0], phrase[0] + extra + 1, f"{table.separator} ".lstrip()
            cells = [*cells[:start], (joint or " ").join(cells[start:end]), *cells[end:]]
        rows.append(Row(line, cells + [""] * -extra))
    return rows


def _headed(table: SmallTable) -> Iterator[Judgement]:
    header = table.header
    sides = columns.compared_columns(header) or [columns.phrase_columns(header)]
    words = [at for side in sides for at in side]
    raters = [at for at, name in enumerate(header) if name.removesuffix("id") in columns.RATER]
    table = table._replace(rows=rows_under_header(table, words))
    chosen = columns.rating_columns(table, words + raters)
    log.info(f"{table.name}: ratings from {', '.join(header[at] for at in chosen)}")
    rated = [
        row for row in table.rows if any(row.cells[at].lower() not in _MISSING for at in chosen)
    ]
    if len(rated) < len(table.rows):
        log.warning(f"{table.name}: skipped {len(table.rows) - len(rated):,} row(s) with no rating")
    for row, kind in zip(rated, columns.kinds_of(table, rated, sides[0]), strict=True):
        if len(row.cells) > len(header):
            problem = "more cells than the header has; quote a cell that holds the separator"
            raise bad_line(table.name, row.line, problem)
        item = tuple(
            exact([normal(row.cells[at]) for at in side if row.cells[at]]) for side in sides
        )
        rater = row.cells[raters[0]] if raters else None
        ratings = [(header[at] if len(chosen) > 1 else rater, row.cells[at]) for at in chosen]
        yield from _judged(table, row, item, kind, ratings)


def _judged(
    table: SmallTable,
    row: Row,
    item: tuple[str, ...],
    kind: str | None,
    ratings: list[tuple[str | None, str]],
) -> Iterator[Judgement]:
    given = [(rater, cell) for rater, cell in ratings if cell.lower() not in _MISSING]
    if not given or not all(map(columns.is_phrase, item)):
        expected = f"a phrase of 2 to {columns.MAX_WORDS} words and its rating"
        raise bad_line(table.name, row.line, f"expected {expected}, such as: bear fruit,1")
    for rater, cell in given:
        yield Judgement(item, kind, rater, rating_in(table, row, cell))


def _leading_words(cells: list[str]) -> int:
    return next((at for at, cell in enumerate(cells) if number(cell) is not None), len(cells))


def _headless(table: SmallTable, usual_kind: str | None) -> Iterator[Judgement]:
    """Words, then ratings. Six words in every row are two SVO phrases, as in KS'13."""
    rows = table.rows
    titles = next(
        (at for at, row in enumerate(rows[:5]) if _leading_words(row.cells) < len(row.cells)), 0
    )
    if titles:
        log.info(f"{table.name}: skipped {titles} line(s) above the first rating")
    rows = rows[titles:]
    widths = Counter(_leading_words(row.cells) for row in rows)
    usual_width = widths.most_common(1)[0][0]
    raters = Counter(len(cells) - _leading_words(cells) for _, cells in rows).most_common(1)[0][0]
    sixes = sum(len(" ".join(cells[:-1]).split()) == 6 for _, cells in rows)
    # Between spaces, a phrase's length may vary from row to row. A table of tuples has one width.
    varies = table.separator == SPACE and len(widths) > 1 and raters > 0
    for row in rows:
        width = _leading_words(row.cells) if varies else usual_width
        cells = [normal(cell) for cell in row.cells[:width]]
        ratings: list[tuple[str | None, str]] = [
            *zip(map(str, range(len(row.cells))), row.cells[width:], strict=False)
        ]
        if raters == 1 and sixes > len(rows) / 2:
            if len(words := " ".join(row.cells[:-1]).split()) != 6:
                raise bad_line(
                    table.name, row.line, "expected six words and a rating; mend the row"
                )
            item = exact([*map(normal, words[:3])]), exact([*map(normal, words[3:])])
            yield Judgement(item, None, None, rating_in(table, row, row.cells[-1]))
            continue
        kind = columns.kind_named(cells[-1]) if columns.is_phrase(exact(cells[:-1])) else None
        cells = cells[:-1] if kind else cells
        cells = [" ".join(cells)] if varies and len(cells) > 2 else cells
        if len(cells) > 2 or (table.separator in (",", SPACE) and len(ratings) > raters):
            problem = "the columns are unclear; add a header such as: phrase,rating"
            raise bad_line(table.name, row.line, problem)
        is_pair = len(cells) == 2 and all(" " in cell for cell in cells)
        phrases = tuple(cells) if is_pair else (exact(cells),)
        yield from _judged(table, row, phrases, kind or usual_kind, ratings)


def _judgements(table: SmallTable) -> tuple[str, list[Judgement]]:
    table, known = with_header_restored(table), dataset_named(table)
    if published := published_judgements(table):
        return published
    judgements = _headed(table) if table.titles else _headless(table, known and VERB_OBJECT)
    return known or Path(table.name).name, list(judgements)


def ratings_in(table: SmallTable) -> Ratings:
    if not table.rows:
        raise FastajlError(f"{table.name} holds no ratings; expected rows such as: bear fruit,1")
    dataset, judgements = _judgements(table)
    items = {item: at for at, item in enumerate(dict.fromkeys(j.item for j in judgements))}
    if len(items) < 3 or len({len(item) for item in items}) > 1:
        raise FastajlError(
            f"{table.name}: a correlation needs three or more rated items of one shape"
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
            f"{table.name}: items times raters is over {MAX_CELLS:,}; split the file"
        )
    rows, rater_columns = np.transpose(places)
    by_rater = np.full((len(items), len(raters)), np.nan)
    by_rater[rows, rater_columns] = values = np.array(
        [judgement.rating for judgement in judgements]
    )
    kinds = list({judgement.item: judgement.kind for judgement in judgements}.values())
    return Ratings(
        dataset, list(items), kinds, by_rater, judgements[0].rater is not None, rows, values
    )


def read_ratings(source: Location, encoding: str = "utf-8") -> Ratings:
    """The rated phrases of a file, or its rated pairs of phrases.

    Args:
        source: A published data set, or a table of phrases and their ratings.
        encoding: The file's encoding.
    """
    return ratings_in(read_table(source, encoding, columns.is_header))
