"""Lists of phrases: one a line, a table with a phrase column, or a ratings file."""

import logging

from fastajl.evaluation.ratings import (
    is_header,
    is_published,
    kind_named,
    phrase_columns,
    ratings_in,
)
from fastajl.evaluation.small_tables import number, read_sheet
from fastajl.model.scorer import VERB_OBJECT, exact
from fastajl.support.delimited import SPACE
from fastajl.support.errors import bad_line
from fastajl.support.outputs import Location
from fastajl.support.textfiles import blocks, normal, numbered_lines

log = logging.getLogger(__name__)


def read_phrases(source: Location, encoding: str = "utf-8") -> dict[str, str | None]:
    """Each phrase, with its kind where the file gives one."""
    sheet = read_sheet(source, encoding, is_header)
    columns = [] if is_published(sheet.header) else phrase_columns(sheet.header)
    rated = sum(number(row.cells[-1]) is not None and len(row.cells) > 1 for row in sheet.rows)
    if (sheet.header and not columns) or (not sheet.header and rated > max(2, len(sheet.rows) / 2)):
        ratings = ratings_in(sheet)
        return {
            exact(phrase.split("\t")[-2:]): kind
            for item, kind in zip(ratings.items, ratings.kinds, strict=True)
            for phrase in item
        }
    kinds = [at for at, name in enumerate(sheet.header) if name in ("kind", "type")]
    phrases: dict[str, str | None] = {}
    for line, cells in sheet.rows:
        if cells[0].startswith(("# ", "sep=")):
            continue
        kind = VERB_OBJECT if columns and sheet.header[columns[0]] == "verb" else None
        if sheet.separator == SPACE and len(columns) < 2:  # the phrase's own space cut it up
            start = columns[0] if columns else 0
            phrase = " ".join(cells[start : start + len(cells) - len(sheet.header[1:])])
        elif columns:
            cells = cells + [""] * len(sheet.header)
            phrase = exact([cells[at] for at in columns])
            kind = next((kind_named(cells[at]) for at in kinds), kind)
        else:
            phrase = cells[0] if " " in cells[0] else exact(cells[:2])
            kind = kind_named(cells[-1]) if len(cells) > 1 + (" " not in cells[0]) else None
        if not 1 < len(phrase.replace("_", " ").split()) <= 12:
            raise bad_line(sheet.name, line, "expected a phrase of two words, such as: bear fruit")
        phrases[normal(phrase)] = kind
    return phrases


def read_lines(source: Location, encoding: str = "utf-8") -> list[str]:
    """A phrase a line, repeats included, so that answers line up with questions."""
    return [line.strip() for _, line in numbered_lines(blocks(source, encoding)) if line.strip()]
