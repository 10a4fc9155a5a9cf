"""What the columns of a user's ratings or phrase list hold, going by their names."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fastajl.io.files import normal
from fastajl.io.tables import Row, SmallTable, column_names, exact, number
from fastajl.lang.kinds import KINDS, VERB_OBJECT
from fastajl.support.errors import FastajlError, bad_line

log = logging.getLogger(__name__)

MAX_WORDS = 40  # in a phrase
RATER = ("participant", "rater", "annotator", "judge")
KIND = ("kind", "type")
_PHRASE = tuple(
    "phrase phrases expression mwe compound idiom pair word item pattern headword".split()
)
MEANING = ("meaning", "meanings", "definition", "gloss", "translation")
_WORDS = (
    "verb object",
    "verb preposition noun",
    "noun1 preposition noun2",
    "verb noun",
    "verb particle",
    "verb adjective",
    "subject verb",
    "adjective noun",
    "preposition noun",
    "noun1 noun2",
    "word1 word2 word3",
    "word1 word2",
    "modifier head",
)
# One side of a comparison; the columns' names end in 1 or 2.
_SIDES = ("subject verb object", "subj verb obj", "s v o", "verb object", "phrase", "sentence")
_RATING = ("rating", "score", "compositionality", "literalness", "literality", "similarity")
_AVERAGE = ("mean", "median", "average", "avg", "gold")
_NOT_RATINGS = re.compile(
    r"id|no|nr|row|index|line|rank|freq.*|pmi|kind|type|year|group|length|unnamed\d*|"
)
# What is said of ratings, but is not one.
_STATISTIC = re.compile(
    r"sd|std|stdev|stddev|dev|deviation|var|variance|spread|se|sem|stderr|error|ci|iqr|range|min|"
    r"max|minimum|maximum|lower|upper|n|num|number|count|counts|votes|raters|annotators|responses|"
    r"ratings?count|sum|total|rank|agreement|confidence|id|time|frequency|freq"
)
_NUMBERED_RATER = re.compile(rf"({'|'.join(RATER + _RATING)}|[rajps]|ann|subject|coder)\d+")
_OUR_SCORES = ("score", "alpha", "phrases", "keeps")  # in the CSV that this program prints
_ABBREVIATIONS = {
    "vo": VERB_OBJECT,
    "sv": "subject-verb",
    "an": "adjective-noun",
    "nn": "noun-noun",
}
_KINDS = _ABBREVIATIONS | {kind.replace("-", ""): kind for kind in KINDS}


def kind_named(cell: str) -> str | None:
    return _KINDS.get(column_names([cell])[0])


def is_phrase(text: str) -> bool:
    return 1 < len(text.replace("_", " ").split()) <= MAX_WORDS and "\n" not in text


def _places(header: list[str], names: list[str]) -> list[int]:
    return [header.index(name) for name in names] if set(names) <= set(header) else []


def phrase_columns(header: list[str]) -> list[int]:
    """Where a header puts the phrase, as one column or as a column for each word."""
    found = (_places(header, names.split()) for names in (*_PHRASE, *_WORDS))
    return next(filter(None, found), [])


def compared_columns(header: list[str]) -> list[list[int]]:
    """Where a header puts each of two phrases to compare."""
    for names in _SIDES:
        sides = [_places(header, [name + side for name in names.split()]) for side in "12"]
        if all(sides):
            return sides
    return []


def kinds_of(table: SmallTable, rows: list[Row], words: list[int]) -> list[str | None]:
    """Each row's kind: from its kind column, or from the names of its `words` columns."""
    header = table.header
    parts = [header[at].rstrip("12") for at in words]
    usual = kind_named("".join(parts)) if len(parts) > 1 else None
    usual = VERB_OBJECT if parts == ["verb", "noun"] else usual
    column = next((name for name in KIND if name in header), None)
    if column is None:
        return [usual] * len(rows)
    written = [cells[header.index(column)] for _, cells in rows]
    kinds = {cell: kind_named(cell) for cell in dict.fromkeys(written)}
    if column == "kind" and (unknown := [cell for cell in kinds if cell and not kinds[cell]]):
        log.warning(
            f"{table.name}: ignored {len(unknown):,} unknown kind(s), such as {unknown[0][:30]!r}; "
            f"the kinds are {', '.join(KINDS)}"
        )
    return [kinds[cell] or usual for cell in written]


def is_published(names: list[str]) -> bool:
    return "landmark" in names or "s1lemma1" in names or "cpdmean" in "".join(names)


def is_header(names: list[str], only_words: bool) -> bool:
    if any(number(name) is not None for name in names[1:]):
        return False
    if compared_columns(names) or (is_published(names) and not only_words):
        return True
    if not (places := phrase_columns(names)):
        return False
    others = [name for at, name in enumerate(names) if at not in places]
    if only_words:  # "word of mouth" and "phrase book" are phrases, not headers
        return all(name in (*KIND, *_RATING, "mark", "id", "") for name in others)
    rated = any(name.startswith(_RATING + RATER + _AVERAGE + KIND + MEANING) for name in others)
    return rated or not (len(names) == 2 and names[0] in _PHRASE[3:])


def _is_statistic(title: str) -> bool:
    """As in rating_sd, ratingSD, ratingsd, "Rating (s.d.)" or n_ratings."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title.replace(".", "")).lower()
    spaced = re.sub(f"({'|'.join(_RATING + _AVERAGE)})", r" \1 ", spaced)
    return any(_STATISTIC.fullmatch(word) for word in re.findall(r"[^\W\d_]+", spaced))


def rating_columns(table: SmallTable, taken: list[int]) -> list[int]:
    """One column of ratings, or one for each rater. The `taken` columns hold something else."""
    header = table.header
    is_ours = "basis" in header or {"class", "form"} <= set(header)
    numeric = [
        at
        for at, name in enumerate(header)
        if at not in taken
        and not (_NOT_RATINGS.fullmatch(name) or _is_statistic(table.titles[at]))
        and not (is_ours and name in _OUR_SCORES)
        and any(at < len(cells) and number(cells[at]) is not None for _, cells in table.rows)
    ]
    raters = [at for at in numeric if _NUMBERED_RATER.fullmatch(header[at])]
    if len(raters) > 1:
        return raters
    named = [at for at in numeric if any(word in header[at] for word in _RATING)]
    averages = [at for at in numeric if any(word in header[at] for word in _AVERAGE)]
    plain = [at for at in named if header[at] == "rating"]
    plain = plain or [at for at in named if header[at] in _RATING]
    chosen = plain or [at for at in named if at in averages][:1] or named or averages[:1] or numeric
    if not chosen:
        raise FastajlError(f"{table.name} has no column of numbers; add one named rating")
    measures = {next((word for word in _RATING if word in header[at]), "") for at in chosen}
    if len(chosen) > 1 and (len(measures) > 1 or _differ_in_scale(table, chosen)):
        raise FastajlError(
            f"{table.name}: the columns {', '.join(table.titles[at] for at in chosen[:6])} do not "
            "look like raters on one scale; name the right one rating, or name them rater1, rater2…"
        )
    return chosen


def _differ_in_scale(table: SmallTable, places: list[int]) -> bool:
    largest = [
        max(abs(number(cells[at]) or 0) for _, cells in table.rows if at < len(cells))
        for at in places
    ]
    return max(largest) > 10 and max(largest) > 4 * min(largest)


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
