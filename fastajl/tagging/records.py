"""Marks as data: JSON with an object for each sentence, and CSV with a row for each expression."""

import json
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring as quoted
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.io.tables import safe_csv
from fastajl.io.text import Written
from fastajl.models.verdicts import CLASSES
from fastajl.tagging.marks import KIND_NAMES
from fastajl.tagging.spans import runs_of, with_text
from fastajl.tagging.stream import Batch

COLUMNS = ("phrase", "kind", "class", "score", "literal", "found", "text", "spans", "source")
_Name = tuple[int, str | None, int, int]  # a mark's row, phrase, kind and class
# JSON allows these in a string, but many readers of JSON Lines would end the line there.
_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


class _Objects:
    """Writes JSON by hand, at a fifth of the cost of building dictionaries to dump."""

    def __init__(self, supervised: bool) -> None:
        self.ending = ', "supervised": true}' if supervised else "}"
        self.openings: dict[_Name, str] = {}

    def __call__(self, batch: Batch, written: Written) -> list[str]:
        sentences, text, starts = batch.sentences, written.text, batch.sentences.starts
        firsts, lasts = written.spans[starts[:-1], 0], written.spans[starts[1:] - 1, 1]
        sources, place = sentences.sources.tolist(), batch.tagger.lexicon.place
        names = {source: quoted(place(source, 0))[:-1] for source in set(sources)}
        places = [
            f'{names[source]}:{line}"' if line else f'{names[source]}"'
            for source, line in zip(sources, sentences.lines.tolist(), strict=True)
        ]
        if written.offsets is not None:
            offsets = zip(places, written.offsets.tolist(), strict=True)
            places = [f'{place}, "offset": {offset}' for place, offset in offsets]
        listed, ending = self._expressions(batch, written, firsts), self.ending
        return [
            f'{{"text": {quoted(text[a:b])}, "expressions": [{own}], "source": {place}{ending}'
            for a, b, own, place in zip(
                firsts.tolist(), lasts.tolist(), listed, places, strict=True
            )
        ]

    def _expressions(self, batch: Batch, written: Written, firsts: np.ndarray) -> list[str]:
        marks = batch.marks
        runs = runs_of(marks.tokens, written.spans)
        starts, ends = (runs.spans - firsts[marks.sentences[runs.marks], None]).T.tolist()
        spans = _joined(runs.marks.tolist(), map("[{}, {}]".format, starts, ends), len(marks))
        columns = marks.rows, marks.phrases, marks.kinds, marks.classes
        openings = [
            self.openings.get(name) or self._opening(name, batch, at)
            for at, name in enumerate(zip(*(column.tolist() for column in columns), strict=True))
        ]
        literal = np.where(marks.literal, "true", "false").tolist()
        objects = map(
            '{}, "score": {:.4f}, "literal": {}, "spans": [{}]}}'.format,
            *(openings, marks.scores.tolist(), literal, spans),
        )
        return _joined(marks.sentences.tolist(), objects, len(firsts))

    def _opening(self, name: _Name, batch: Batch, at: int) -> str:
        phrase = batch.tagger.phrase(batch.marks, at)
        named = {"phrase": phrase, "kind": KIND_NAMES[name[2]], "class": CLASSES[name[3]]}
        return self.openings.setdefault(name, json.dumps(named, ensure_ascii=False)[:-1])


def _joined(owners: list[int], items: Iterable[str], count: int) -> list[str]:
    """Each owner's items, with commas between them."""
    joined = [""] * count
    for owner, item in zip(owners, items, strict=True):
        joined[owner] = f"{joined[owner]}, {item}" if joined[owner] else item
    return joined


def _objects(batches: Iterable[Batch], supervised: bool) -> Iterator[list[str]]:
    objects = _Objects(supervised)
    return filter(None, (objects(*one) for one in with_text(batches)))


def as_dicts(batches: Iterable[Batch], supervised: bool) -> list[dict[str, Any]]:
    return [json.loads(one) for some in _objects(batches, supervised) for one in some]


def as_json_lines(batches: Iterable[Batch], supervised: bool) -> Iterator[str]:
    for some in _objects(batches, supervised):
        text = "\n".join([*some, ""])
        for character, escape in _BREAKS.items():
            text = text.replace(character, escape)
        yield text


def as_json(batches: Iterable[Batch], supervised: bool) -> Iterator[str]:
    before = "["
    for some in _objects(batches, supervised):
        yield before + ",\n".join(some)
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
    columns = (*COLUMNS, "offset", *["supervised"] * supervised)
    header = safe_csv([], columns)
    for some in _objects(batches, supervised):
        marked = (json.loads(one) for one in some if '"expressions": [{' in one)
        rows = [_row(sentence, one) for sentence in marked for one in sentence["expressions"]]
        yield header + safe_csv(rows, columns).partition("\n")[2]
        header = ""
    yield header


def _row(sentence: dict[str, Any], expression: dict[str, Any]) -> dict[str, Any]:
    text, spans = sentence["text"], expression["spans"]
    found = " … ".join(" ".join(text[start:end].split()) for start, end in spans)
    return sentence | expression | {"found": found, "spans": json.dumps(spans)}
