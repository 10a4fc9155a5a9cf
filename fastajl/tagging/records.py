"""Marks as data: JSON with an object for each sentence, and CSV with a row for each expression."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.io.tables import safe_csv
from fastajl.io.text import Written
from fastajl.tagging import judge
from fastajl.tagging.spans import runs_of, with_text
from fastajl.tagging.stream import Batch

COLUMNS = ("phrase", "kind", "class", "score", "literal", "found", "text", "spans", "source")
NAMING = ("expression", "meaning", "origin")
# JSON allows these in a string, but many readers of JSON Lines would end the line there.
_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def sentences_of(batch: Batch, written: Written) -> list[dict[str, Any]]:
    sentences, text, lexicon = batch.sentences, written.text, batch.tagger.lexicon
    starts, sources = sentences.starts, sentences.sources.tolist()
    firsts, lasts = written.spans[starts[:-1], 0], written.spans[starts[1:] - 1, 1]
    names = {source: lexicon.place(source, 0) for source in set(sources)}
    found: list[dict[str, Any]] = [
        {
            "text": text[first:last],
            "expressions": [],
            "source": f"{names[source]}:{line}" if line else names[source],
        }
        for first, last, source, line in zip(
            firsts.tolist(), lasts.tolist(), sources, sentences.lines.tolist(), strict=True
        )
    ]
    for at, own in zip(batch.marks.sentences.tolist(), _uses(batch, written, firsts), strict=True):
        found[at]["expressions"].append(own)
    for at, offset in enumerate(() if written.offsets is None else written.offsets.tolist()):
        found[at]["offset"] = offset
    ids = {source: id for source in names if (id := lexicon.identifier(source)) is not None}
    for at, source in enumerate(sources if ids else ()):
        found[at]["id"] = ids.get(source)
    return found


def _uses(batch: Batch, written: Written, firsts: np.ndarray) -> list[dict[str, Any]]:
    marks = batch.marks
    found: list[dict[str, Any]] = marks.as_json()
    for own in found:
        own["spans"] = []
    if batch.tagger.search.explains:
        classes = [own["class"] for own in found]
        parts = judge.parts_of(marks.evidence, classes, batch.tagger.search.weights)
        for own, its_parts, values in zip(found, parts, marks.evidence, strict=True):
            own |= judge.explained(its_parts, values) if own["score"] is not None else {}
    runs = runs_of(marks.tokens, written.spans)
    spans = runs.spans - firsts[marks.sentences[runs.marks], None]
    for at, span in zip(runs.marks.tolist(), spans.tolist(), strict=True):
        found[at]["spans"].append(span)
    return found


def objects_of(batches: Iterable[Batch], supervised: bool) -> Iterator[list[dict[str, Any]]]:
    for batch, written in with_text(batches):
        if some := sentences_of(batch, written):
            yield [one | {"supervised": True} for one in some] if supervised else some


def _dumped(objects: list[dict[str, Any]], between: str) -> str:
    """In one call, which is the quicker. A string's own quotes are escaped, so none is cut."""
    text = json.dumps(objects, ensure_ascii=False, check_circular=False)[1:-1]
    text = text.replace(', {"text": ', between + '{"text": ')
    for character, escape in _BREAKS.items():
        text = text.replace(character, escape)
    return text


def as_dicts(batches: Iterable[Batch], supervised: bool) -> list[dict[str, Any]]:
    return [one for some in objects_of(batches, supervised) for one in some]


def as_json_lines(batches: Iterable[Batch], supervised: bool) -> Iterator[str]:
    return (_dumped(some, "\n") + "\n" for some in objects_of(batches, supervised))


def as_json(batches: Iterable[Batch], supervised: bool) -> Iterator[str]:
    before = "["
    for some in objects_of(batches, supervised):
        yield before + _dumped(some, ",\n")
        before = ",\n"
    yield "[]\n" if before == "[" else "]\n"


def is_our_json(path: Path) -> bool:
    with path.open("rb") as file:
        line = file.readline(1 << 24).strip()
    try:
        first = json.loads(line.removeprefix(b"[").rstrip(b",]"))
    except (ValueError, RecursionError):
        return line == b"[]"
    return isinstance(first, dict) and list(first)[:3] == ["text", "expressions", "source"]


def as_csv(batches: Iterable[Batch], supervised: bool) -> Iterator[str]:
    """`found` is the words as they stand, and `spans` their characters in `text`."""
    columns = (*COLUMNS, "offset", *["supervised"] * supervised, "id", *NAMING)
    header = safe_csv([], columns)
    for some in objects_of(batches, supervised):
        rows = [_row(sentence, one) for sentence in some for one in sentence["expressions"]]
        yield header + safe_csv(rows, columns).partition("\n")[2]
        header = ""
    yield header


def _row(sentence: dict[str, Any], expression: dict[str, Any]) -> dict[str, Any]:
    text, spans = sentence["text"], expression["spans"]
    found = " … ".join(" ".join(text[start:end].split()) for start, end in spans)
    return sentence | expression | {"found": found, "spans": json.dumps(spans)}


def as_reasons(batches: Iterable[Batch]) -> Iterator[str]:
    """Each use with its sentence, its meaning, and the evidence in words."""
    for sentence in (one for some in objects_of(batches, False) for one in some):
        for one in sentence["expressions"]:
            score = "no score" if one["score"] is None else f"score {one['score']:.2f}"
            lines = [
                f"{one['expression']}: {score}, {'literal' if one['literal'] else one['class']}",
                f"  > {' '.join(sentence['text'].split())} [{sentence['source']}]",
                *[f"  means: {one['meaning']}"] * bool(one["meaning"]),
                *(f"  {x['score']:+.2f}  {x['says']}" for x in one.get("evidence", ())),
            ]
            yield "\n".join([*lines, "", ""])
