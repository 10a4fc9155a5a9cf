"""Raw text as parsed sentences. It is cut into pieces, each of which any process can parse."""

import contextlib
import hashlib
import json
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastajl.io import pipelines
from fastajl.io.files import Fragment
from fastajl.io.passages import STOP, passages
from fastajl.io.sentences import Lexicon, Sentences, source_name
from fastajl.io.spacy_docs import DocColumns, columns_of
from fastajl.lang.schemes import scheme_of

BATCH = 50_000  # characters that one process parses at a time
SLACK = 20_000  # more, within which a piece ends at the first of the best places to cut

_LINE_END = re.compile(r"\r\n?|\n")
_CUTS = [
    re.compile(cut)
    for cut in (
        r"(?:\n[^\S\n]*+\n|\r\r)\s*",
        rf"[^\W\dA-Z]{{5}}{STOP}\s++(?=\W?[^\W\da-z])|。",
        r"\n",
        r"\s+",
    )
]


class Written(NamedTuple):
    """The text of some sentences. Those of one input, end to end, are the whole of it."""

    text: str
    spans: np.ndarray  # for each token, its characters in `text`
    offsets: np.ndarray | None  # for each sentence, the characters before it in its file or record


class Parsed(NamedTuple):
    """What a parser made of one piece."""

    columns: DocColumns
    spans: np.ndarray  # as `Written` has them
    scheme: str
    language: str | None  # the parser's
    conllu: list[str]  # each sentence, where the parse is to be saved


def pieces(fragments: Iterable[Fragment]) -> Iterator[list[Fragment]]:
    """The same text, cut between paragraphs or sentences, however long its lines are."""
    held, size = list[Fragment](), 0
    for fragment in fragments:
        held.append(fragment)
        size += len(fragment.text)
        while size >= BATCH + SLACK:
            text = "".join(one.text for one in held)[: BATCH + SLACK]
            found = next(filter(None, (cut.search(text, BATCH) for cut in _CUTS)), None)
            end = found.end() if found else len(text)
            end -= text[end - 1] == "\r" and end == len(text)  # which may be half of a CRLF
            piece, held = _cut(held, end)
            size -= end
            yield piece
    if size:
        yield held


def _cut(fragments: list[Fragment], end: int) -> tuple[list[Fragment], list[Fragment]]:
    at = 0
    while end > len(fragments[at].text):
        end, at = end - len(fragments[at].text), at + 1
    own = fragments[at]
    rest = own._replace(
        text=own.text[end:],
        line=own.line and own.line + len(_LINE_END.findall(own.text, 0, end)),
        offset=None if own.offset is None else own.offset + end,
    )
    return [*fragments[:at], own._replace(text=own.text[:end])], [rest, *fragments[at + 1 :]]


def parse_piece(text: str, model: str, kept: Path | None = None) -> Parsed:
    """`text`, as the spaCy pipeline `model` parses it. The folder `kept` saves doing that twice."""
    if not kept:
        return _parsed(text, model)
    key = repr((version("fastajl"), model, pipelines.edition(model), text))
    path = kept / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
    try:
        with path.open("rb") as file, np.load(file) as stored:
            types, labels, scheme, language = json.loads(stored["arr_0"].tobytes())
            spans, *arrays = (stored[f"arr_{at}"] for at in range(1, len(stored)))
        parsed = Parsed(DocColumns(types, labels, *arrays), spans, scheme, language, [])
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):  # or a kill cut it short
        parsed = _parsed(text, model)
        names = json.dumps([*parsed.columns[:2], parsed.scheme, parsed.language]).encode()
        arrays = [np.frombuffer(names, np.uint8), parsed.spans, *parsed.columns[2:]]
        with contextlib.suppress(OSError):  # a full disk is reported for the parse itself
            os.makedirs(kept, 0o700, exist_ok=True)
            np.savez_compressed(path, *arrays)
    return parsed._replace(conllu=parsed.columns.as_conllu())


def _parsed(text: str, model: str) -> Parsed:
    nlp, cut = pipelines.pipeline(model), list(passages(text, pipelines.spelling(model)))
    columns = columns_of(list(pipelines.parse((passage.text for passage in cut), model)))
    places = np.concatenate([np.zeros((0, 2), int), *(passage.places for passage in cut)])
    before = np.cumsum([0, *(len(passage.text) for passage in cut)])[columns.docs]
    starts, ends = columns.spans.T + before
    spans = np.column_stack([places[starts, 0], places[ends - 1, 1]])
    scheme = scheme_of(pipelines.parser_labels(nlp) or columns.label_names)
    return Parsed(columns, spans, scheme, pipelines.language_code(nlp.lang), [])


class Placer:
    """Gives the sentences of one input's pieces their sources, in order."""

    def __init__(self, name: str, language: str | None, lexicon: Lexicon) -> None:
        self.name, self.language, self.lexicon, self.document = name, language, lexicon, -1

    def __call__(self, piece: list[Fragment], parsed: Parsed) -> tuple[Sentences, Written]:
        text, starts = "".join(one.text for one in piece), parsed.spans[parsed.columns.firsts, 0]
        edges = np.cumsum([0, *(len(one.text) for one in piece)])
        which = edges.searchsorted(starts, "right") - 1
        own = [piece[at] for at in which.tolist()]
        language = self.language or parsed.language
        sources = self.lexicon.sources.add(
            [source_name(language, self.name + f", {x.place}" * bool(x.place), x.id) for x in own]
        )
        breaks = np.array([found.end() for found in _LINE_END.finditer(text)], int)
        lines = np.array([one.line for one in own], int)
        lines += (lines > 0) * np.subtract(*breaks.searchsorted([starts, edges[which]], "right"))
        documents = [self.document, *(one.document for one in own)]
        self.document, opens = documents[-1], np.diff(documents) != 0
        offsets = starts - edges[which] + np.array([one.offset or 0 for one in own], int)
        return (
            parsed.columns.sentences(self.lexicon, parsed.scheme, sources, lines, opens),
            Written(text, parsed.spans, None if piece[0].offset is None else offsets),
        )
