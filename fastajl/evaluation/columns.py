"""What the columns of a user's ratings or phrase list hold, going by their names."""

import logging
import re

from fastajl.evaluation.small_tables import Row, SmallTable, column_names, number
from fastajl.model.scorer import KINDS, VERB_OBJECT
from fastajl.support.errors import FastajlError

log = logging.getLogger(__name__)

MAX_WORDS = 12  # in a phrase
RATER = ("participant", "rater", "annotator", "judge")
KIND = ("kind", "type")
_PHRASE = ("phrase", "phrases", "expression", "mwe", "compound", "idiom", "pair", "word", "item")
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
    rated = any(name.startswith(_RATING + RATER + _AVERAGE + KIND) for name in others)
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
