"""Marks as data: JSON with an object for each sentence, and CSV with a row for each expression."""

import functools
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.io.strings import Numbering, Strings, joined, spliced
from fastajl.io.tables import safe_csv
from fastajl.kernels.plain import WIDE
from fastajl.tagging import judge
from fastajl.tagging.search import Expression
from fastajl.tagging.stream import Batch, Runs

COLUMNS = ("phrase", "kind", "class", "score", "literal", "found", "text", "spans", "source")
NAMING = ("expression", "meaning", "origin")
# JSON allows these in a string, but many readers of JSON Lines would end the line there.
_BREAKS = "\x85\u2028\u2029"
_ESCAPED = np.array([*range(32), *b'"\\', *map(ord, _BREAKS)])
_BLANK = {"score": 0, "literal": 0}  # all that differs between the uses of one expression
_STEPS = 10_000  # of a score, which has four places
_encoded = json.JSONEncoder(ensure_ascii=False).encode
_BLANKS = _encoded(_BLANK)[1:-1]


def _places(batch: Batch) -> tuple[list[str], list[Any], np.ndarray]:
    """The name and the id of each source, and which of them each sentence has."""
    sources, which = np.unique(batch.sentences.sources, return_inverse=True)
    lexicon = batch.tagger.lexicon
    return [lexicon.place(one, 0) for one in sources], [*map(lexicon.identifier, sources)], which


def _spans(batch: Batch) -> Runs:
    """Each run of words, with its characters counted within its sentence."""
    marks, spans = batch.text.runs(batch.marks.tokens)
    return Runs(marks, spans - batch.text.sentence_spans[batch.marks.sentences[marks], :1])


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
    for at, span in zip(owners.tolist(), spans.tolist(), strict=True):
        found[at]["spans"].append(span)
    return found


def sentences_of(batch: Batch, only_marked: bool = False) -> list[dict[str, Any]]:
    text, (names, ids, which) = batch.text, _places(batch)
    rows = np.unique(batch.marks.sentences) if only_marked else np.arange(len(which))
    sources, whole = which[rows].tolist(), text.whole
    found: list[dict[str, Any]] = [
        {
            "text": whole[start:end],
            "expressions": [],
            "source": f"{names[source]}:{line}" if line else names[source],
        }
        for (start, end), source, line in zip(
            text.sentence_spans[rows].tolist(),
            sources,
            batch.sentences.lines[rows].tolist(),
            strict=True,
        )
    ]
    if text.offsets is not None:
        for one, offset in zip(found, text.offsets[rows].tolist(), strict=True):
            one["offset"] = offset
    if any(one is not None for one in ids):
        for one, source in zip(found, sources, strict=True):
            one["id"] = ids[source]
    for at, own in zip(rows.searchsorted(batch.marks.sentences), _uses(batch), strict=True):
        found[at]["expressions"].append(own)
    return found


def objects_of(
    batches: Iterable[Batch], supervised: bool, only_marked: bool = False
) -> Iterator[list[dict[str, Any]]]:
    for batch in batches:
        if some := sentences_of(batch, only_marked):
            yield [one | {"supervised": True} for one in some] if supervised else some


def _dumped(value: Any) -> str:
    """A lone surrogate, as from a file's name in another encoding, becomes a question mark."""
    text = re.sub(f"[{_BREAKS}]", lambda found: json.dumps(found[0])[1:-1], _encoded(value))
    return text.encode(errors="replace").decode()


_ESCAPES = Strings.of(_dumped(chr(one))[1:-1] for one in _ESCAPED)
_LITERAL = Strings.of([', "literal": false', ', "literal": true'])


@functools.cache
def _scores() -> Strings:
    return Strings.of([*(str(step / _STEPS) for step in range(_STEPS + 1)), "null"])


def _escaped(texts: Strings) -> Strings:
    """As they stand between JSON's quotes."""
    data = texts.text[:-WIDE]
    at = np.flatnonzero((data < 32) | (data == 34) | (data == 92) | (data | 32 == 0xE2))
    first, second, third = (texts.text[at + step].astype(int) for step in range(3))
    sizes = 1 + (first >= 0xC0) + (first >= 0xE0)
    wide = (first & 15) << 12 | (second & 63) << 6 | third & 63
    codes = np.choose(sizes - 1, [first, second, wide])
    at, sizes, codes = (one[np.isin(codes, _ESCAPED)] for one in (at, sizes, codes))
    escapes = _ESCAPES[_ESCAPED.searchsorted(codes)]
    growth = np.cumsum(np.append(0, escapes.sizes - sizes))
    starts, ends = (one + growth[at.searchsorted(one)] for one in (texts.starts, texts.stops - 1))
    return Strings(spliced(texts.text, at, at + sizes, escapes), starts, ends + 1)


def _listed(owners: np.ndarray, count: int, *columns: Strings | str) -> Strings:
    """Each owner's rows, with commas between them."""
    commas = Strings.of(["", ", "])[(np.diff(owners, prepend=-1) == 0).astype(int)]
    return joined(commas, *columns).grouped(owners.searchsorted(np.arange(count + 1)))


class _Dumper:
    """The JSON of `sentences_of`, in a fifth of the time that making and dumping those takes."""

    def __init__(self, supervised: bool) -> None:
        self.ending = ', "supervised": true}' if supervised else "}"
        self.numbers: dict[int, int] = {}  # by an expression's id, its kind and its class
        self.kept = list[Expression]()  # which must live, to keep their ids
        self.halves = Numbering()  # for each number, its JSON before the blanks and after

    def __call__(self, batch: Batch, between: str) -> bytes:
        """`between` follows each sentence."""
        (names, ids, which), lines = _places(batch), batch.sentences.lines
        columns: list[Strings | str] = [
            '{"text": "',
            _escaped(batch.text.sentences),
            '", "expressions": [',
            _listed(batch.marks.sentences, len(which), *self._uses(batch)),
            Strings.of(f'], "source": {_dumped(name)[:-1]}' for name in names)[which],
            joined(":", Strings.numerals(lines)).only(lines > 0),
            '"',
        ]
        if batch.text.offsets is not None:
            columns += ', "offset": ', Strings.numerals(batch.text.offsets)
        if any(one is not None for one in ids):
            columns += ', "id": ', Strings.of(map(_dumped, ids))[which]
        return joined(*columns, self.ending + between).text[:-WIDE].tobytes()

    def _uses(self, batch: Batch) -> list[Strings | str]:
        if batch.tagger.search.explains:
            return [Strings.of(map(_dumped, _uses(batch)))]
        marks, (owners, spans) = batch.marks, _spans(batch)
        keys = np.fromiter(map(id, marks.expressions), np.int64) << 8 | marks.kinds << 4
        keys, firsts, which = np.unique(keys | marks.classes, True, True)
        new = [at for at, key in enumerate(keys.tolist()) if key not in self.numbers]
        self.numbers.update(zip(keys[new].tolist(), itertools.count(len(self.numbers))))
        self.kept += marks.expressions[firsts[new]].tolist()
        blanked = (_dumped(own | _BLANK)[:-1] for own in marks[firsts[new]].as_json())
        self.halves.add_new(Strings.of(x for one in blanked for x in one.split(_BLANKS)))
        halves = 2 * np.fromiter(map(self.numbers.get, keys.tolist()), int)[which]
        steps = np.nan_to_num(np.rint(marks.scores.astype(float) * _STEPS), nan=-1)
        starts, ends = map(Strings.numerals, spans.T)
        return [
            self.halves.strings[halves],
            '"score": ',
            _scores()[steps.astype(int)],
            _LITERAL[marks.literal.astype(int)],
            self.halves.strings[halves + 1],
            ', "spans": [',
            _listed(owners, len(marks), "[", starts, ", ", ends, "]"),
            "]}",
        ]


def _pieces(batches: Iterable[Batch], supervised: bool, between: str) -> Iterator[bytes]:
    dumper = _Dumper(supervised)
    return (dumper(one, between) for one in batches if len(one.sentences.lengths))


def as_dicts(batches: Iterable[Batch], supervised: bool) -> list[dict[str, Any]]:
    return [one for some in objects_of(batches, supervised) for one in some]


def as_json_lines(batches: Iterable[Batch], supervised: bool) -> Iterator[bytes]:
    return _pieces(batches, supervised, "\n")


def as_json(batches: Iterable[Batch], supervised: bool) -> Iterator[bytes]:
    before = b"["
    for piece in _pieces(batches, supervised, ",\n"):
        yield from (before, piece.removesuffix(b",\n"))
        before = b",\n"
    yield b"[]\n" if before == b"[" else b"]\n"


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
    for some in objects_of(batches, supervised, only_marked=True):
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
    for sentence in (one for some in objects_of(batches, False, only_marked=True) for one in some):
        for one in sentence["expressions"]:
            score = "no score" if one["score"] is None else f"score {one['score']:.2f}"
            lines = [
                f"{one['expression']}: {score}, {'literal' if one['literal'] else one['class']}",
                f"  > {' '.join(sentence['text'].split())} [{sentence['source']}]",
                *[f"  means: {one['meaning']}"] * bool(one["meaning"]),
                *(f"  {x['score']:+.2f}  {x['says']}" for x in one.get("evidence", ())),
            ]
            yield "\n".join([*lines, "", ""])
