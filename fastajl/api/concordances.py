"""Every use of one phrase in the user's own text."""

import contextlib
import logging
from collections.abc import Iterable
from typing import Any

from fastajl.api.marking import FORMATS, search_for, sources_to_mark
from fastajl.api.queries import Models
from fastajl.io.options import Reading
from fastajl.support.errors import SettingError, check_choice
from fastajl.support.machine import thread_count
from fastajl.tagging.dictionary import Dictionaries
from fastajl.tagging.records import objects_of
from fastajl.tagging.search import THRESHOLD
from fastajl.tagging.stream import tagged

log = logging.getLogger(__name__)


def concordance(
    phrase: str,
    inputs: Any = None,
    model: Models | None = None,
    *,
    text: str | Iterable[str] | None = None,
    dictionary: Dictionaries = None,
    threshold: float = THRESHOLD,
    format: str = "auto",
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
    spacy_model: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """Find every use of a phrase, in any wording, as `tag` does for a list of phrases.

    Each use has its sentence's `text`, its own `spans` in that, its `source`, its `score`, whether
    it is `literal`, and the `id` of its record if there is one.

    Args:
        phrase: As a dictionary would write it: "pull someone's leg".
        inputs: As for `tag`, like all that follow.
        model: One model, which judges each use.
        text: A string to search, or many, in place of `inputs`.
        dictionary: Says how often the phrase is meant literally.
        threshold: A use of an idiom that scores above this is literal.
        format: Of the inputs.
        encoding: Of the text files.
        skip_bad_rows: Count a parse's bad sentences, and go on.
        spacy_model: The pipeline that parses raw text.
        text_column: Holds the texts in CSV, JSON or a table.
        id_column: Holds their ids.
        threads: By default, the CPUs that this job may use.
    """
    if not isinstance(phrase, str):
        raise SettingError("give one phrase, as a string; for several, use tag(phrases=…)")
    check_choice("format", format, FORMATS)
    columns: dict[str, Any] = {"text_column": text_column, "id_column": id_column}
    reading = Reading(format, None, encoding, skip_bad_rows, spacy_model=spacy_model, **columns)
    sources = sources_to_mark(inputs, text)
    search = search_for(model, [phrase], dictionary, None, threshold, encoding)
    with contextlib.closing(tagged(sources, search, reading, thread_count(threads))) as batches:
        marked = (one._replace(marks=one.marks.shown()) for one in batches if len(one.marks))
        uses = [
            _use(sentence, use)
            for some in objects_of(marked, False)
            for sentence in some
            for use in sentence["expressions"]
        ]
    log.info(f"found {len(uses):,} use(s), {sum(one['literal'] for one in uses):,} judged literal")
    return uses


def _use(sentence: dict[str, Any], use: dict[str, Any]) -> dict[str, Any]:
    both = sentence | use
    return {x: both[x] for x in ("text", "spans", "source", "score", "literal", "id") if x in both}
