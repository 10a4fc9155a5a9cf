"""Marks as data: JSON with an object for each sentence, and CSV with a row for each expression."""

import functools
import json
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring as quoted
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.io.tables import safe_csv
from fastajl.tagging import judge
from fastajl.tagging.search import Expression
from fastajl.tagging.stream import Batch, runs_of

COLUMNS = ("phrase", "kind", "class", "score", "literal", "found", "text", "spans", "source")
NAMING = ("expression", "meaning", "origin")
# JSON allows these in a string, but many readers of JSON Lines would end the line there.
_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}
_BLANK = {"score": 0, "literal": 0}  # all that differs between the uses of one expression
_dumped = json.JSONEncoder(ensure_ascii=False).encode


def _columns(batch: Batch) -> dict[str, list[Any]]:
    """All that is said of each sentence, but for its expressions."""
    sentences, text, lexicon = batch.sentences, batch.written.text, batch.tagger.lexicon
    starts, sources = sentences.starts, sentences.sources.tolist()
    firsts, lasts = batch.written.spans[starts[:-1], 0], batch.written.spans[starts[1:] - 1, 1]
    names = {source: lexicon.place(source, 0) for source in set(sources)}
    places = zip(map(names.__getitem__, sources), sentences.lines.tolist(), strict=True)
    columns: dict[str, list[Any]] = {
        "text": [text[a:b] for a, b in zip(firsts.tolist(), lasts.tolist(), strict=True)],
        "source": [f"{name}:{line}" if line else name for name, line in places],
    }
    if batch.written.offsets is not None:
        columns["offset"] = batch.written.offsets.tolist()
    if ids := {source: id for source in names if (id := lexicon.identifier(source)) is not None}:
        columns["id"] = [*map(ids.get, sources)]
    return columns


def _spans(batch: Batch) -> tuple[list[int], np.ndarray]:
    """Each run of words: its mark, and its characters within its sentence."""
    runs, firsts = runs_of(batch.marks.tokens, batch.written.spans), batch.sentences.starts[:-1]
    before = batch.written.spans[firsts[batch.marks.sentences[runs.marks]], :1]
    return runs.marks.tolist(), runs.spans - before


def _uses(batch: Batch) -> list[dict[str, Any]]:
    marks = batch.marks
    found: list[dict[str, Any]] = marks.as_json()
    for own in found:
        own["spans"] = []
    if batch.tagger.search.explains:
        classes = [own["class"] for own in found]
        parts = judge.parts_of(marks.evidence, classes, batch.tagger.search.weights)
        for own, its_parts, values in zip(found, parts, marks.evidence, strict=True):
            own |= judge.explained(its_parts, values) if own["score"] is not None else {}
    owners, spans = _spans(batch)
    for at, span in zip(owners, spans.tolist(), strict=True):
        found[at]["spans"].append(span)
    return found


def sentences_of(batch: Batch) -> list[dict[str, Any]]:
    columns = _columns(batch)
    found: list[dict[str, Any]] = [{"text": one, "expressions": []} for one in columns.pop("text")]
    for name, column in columns.items():
        for one, value in zip(found, column, strict=True):
            one[name] = value
    for at, own in zip(batch.marks.sentences.tolist(), _uses(batch), strict=True):
        found[at]["expressions"].append(own)
    return found


def objects_of(batches: Iterable[Batch], supervised: bool) -> Iterator[list[dict[str, Any]]]:
    for batch in batches:
        if some := sentences_of(batch):
            yield [one | {"supervised": True} for one in some] if supervised else some


class _Dumper:
    """The JSON of `sentences_of`, in half the time that dumping those objects takes."""

    def __init__(self, supervised: bool) -> None:
        self.ending = ', "supervised": true}' if supervised else "}"
        self.constants: dict[tuple[int, int, int], tuple[str, str, Expression]] = {}

    def __call__(self, batch: Batch, between: str) -> str:
        columns = _columns(batch)
        texts, rests = map(quoted, columns.pop("text")), map(quoted, columns.pop("source"))
        for name, column in columns.items():
            values = map(functools.cache(_dumped) if name == "id" else str, column)
            rests = map(f'{{}}, "{name}": {{}}'.format, rests, values)
        size, ending = len(batch.sentences.lengths), self.ending
        listed = _joined(batch.marks.sentences.tolist(), self._uses(batch), size)
        lines = [
            f'{{"text": {text}, "expressions": [{own}], "source": {rest}{ending}'
            for text, own, rest in zip(texts, listed, rests, strict=True)
        ]
        text = between.join(lines)
        for character, escape in _BREAKS.items():
            text = text.replace(character, escape)
        return text

    def _uses(self, batch: Batch) -> Iterable[str]:
        if batch.tagger.search.explains:
            return map(_dumped, _uses(batch))
        marks, constants = batch.marks, self.constants
        columns = map(id, marks.expressions), marks.kinds.tolist(), marks.classes.tolist()
        keys = list(zip(*columns, strict=True))
        new = {key: at for at, key in enumerate(keys) if key not in constants}
        firsts = marks[np.fromiter(new.values(), int)]
        for key, own, kept in zip(new, firsts.as_json(), firsts.expressions, strict=True):
            opening, _, closing = _dumped(own | _BLANK)[:-1].partition(_dumped(_BLANK)[1:-1])
            constants[key] = opening, closing, kept  # which must live, to keep its id
        owners, spans = _spans(batch)
        listed = _joined(owners, map("[{}, {}]".format, *spans.T.tolist()), len(marks))
        scores = marks.scores.astype(float).round(4).tolist()
        return [
            f'{opening}"score": {score if score == score else "null"}, '
            f'"literal": {"true" if literal else "false"}{closing}, "spans": [{own}]}}'
            for (opening, closing, _), score, literal, own in zip(
                map(constants.__getitem__, keys),
                scores,
                marks.literal.tolist(),
                listed,
                strict=True,
            )
        ]


def _joined(owners: list[int], items: Iterable[str], count: int) -> list[str]:
    """Each owner's items, with commas between them."""
    joined = [""] * count
    for owner, item in zip(owners, items, strict=True):
        joined[owner] = f"{joined[owner]}, {item}" if joined[owner] else item
    return joined


def _pieces(batches: Iterable[Batch], supervised: bool, between: str) -> Iterator[str]:
    dumper = _Dumper(supervised)
    return filter(None, (dumper(one, between) for one in batches))


def as_dicts(batches: Iterable[Batch], supervised: bool) -> list[dict[str, Any]]:
    return [one for some in objects_of(batches, supervised) for one in some]


def as_json_lines(batches: Iterable[Batch], supervised: bool) -> Iterator[str]:
    for piece in _pieces(batches, supervised, "\n"):
        yield from (piece, "\n")


def as_json(batches: Iterable[Batch], supervised: bool) -> Iterator[str]:
    before = "["
    for piece in _pieces(batches, supervised, ",\n"):
        yield from (before, piece)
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
    found = " … ".join([" ".join(text[start:end].split()) for start, end in spans])
    return {**sentence, **expression, "found": found, "spans": str(spans)}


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
