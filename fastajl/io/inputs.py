"""What each input is, judged by its content, and any parsed one as CoNLL-U."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from fastajl.io import enju, spacy_docs, text
from fastajl.io.conll_dialects import looks_like_conllu
from fastajl.io.files import STDIN, Block, blocks, display_name, expand
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.tuples import layout, readers
from fastajl.lang import tagsets
from fastajl.support.errors import FastajlError
from fastajl.support.progress import Meter

SAMPLE_LINES = 200
PARSED = {"conllu": "CoNLL-U", "enju": "Enju relations", "docs": "spaCy Docs", "text": "text"}


class InMemory(NamedTuple):
    name: str
    format: str  # "docs", "frame" or "tuples"
    content: Any


Source = Location | InMemory


class Opened(NamedTuple):
    name: str
    format: str  # one of PARSED, or "counts", "table", "tagged", "corpus", "frame" or "tuples"
    lines: list[str]  # the first ones of a text file
    content: Any  # blocks of text, or what was passed in


def sources_of(inputs: Any) -> list[Source]:
    """The files below any folders, and the objects that a program passed."""
    if isinstance(inputs, str | os.PathLike):
        return list(expand(inputs))
    if readers.is_frame(inputs):
        return [InMemory("the table", "frame", inputs)]
    if hasattr(inputs, "get_docs"):
        from spacy.vocab import Vocab

        return [InMemory("the DocBin", "docs", inputs.get_docs(Vocab()))]
    if hasattr(inputs, "has_annotation"):
        return [InMemory("the Doc", "docs", [inputs])]
    if not isinstance(inputs, Iterable) or isinstance(inputs, bytes):
        raise FastajlError(
            f"cannot read a {type(inputs).__name__}; pass paths, spaCy Docs, a table or tuples"
        )
    if isinstance(inputs, Mapping) and isinstance(next(iter(inputs), None), tuple):  # a Counter
        inputs = ((*words, count) for words, count in inputs.items())
    rest = iter(inputs)
    first = list(itertools.islice(rest, 1))
    items = itertools.chain(first, rest)
    if not first:
        return list(expand([]))
    if hasattr(first[0], "has_annotation") and isinstance(inputs, list | tuple):
        docs = list(itertools.takewhile(lambda item: hasattr(item, "has_annotation"), inputs))
        others = inputs[len(docs) :]
        return [InMemory("the Docs", "docs", docs), *(sources_of(others) if others else ())]
    if hasattr(first[0], "has_annotation"):
        return [InMemory("the Docs", "docs", items)]
    if isinstance(first[0], tuple | list) and any(isinstance(word, str) for word in first[0]):
        return [InMemory("the tuples", "tuples", items)]
    return [source for item in items for source in sources_of(item)]


def files_among(sources: list[Source]) -> list[Location]:
    return [source for source in sources if not isinstance(source, InMemory)]


def name_of(source: Source) -> str:
    return source.name if isinstance(source, InMemory) else display_name(source)


def looks_tagged(lines: list[str]) -> bool:
    """A word a line, then its tag and perhaps its lemma, as TreeTagger writes."""
    rows = [line.split("\t") for line in lines if line.strip() and not line.startswith("<")]
    fitting = sum(
        (len(row) == 2 and tagsets.is_tag(row[1].strip()))
        or (len(row) == 3 and _is_tagged_word(*row))
        for row in rows
    )
    return fitting > len(rows) / 2


def _is_tagged_word(form: str, tag: str, lemma: str) -> bool:
    same_word = form[:2].lower() == lemma[:2].lower() and tag[:1].isupper() and lemma.islower()
    return same_word or (tagsets.is_tag(tag) and len(tag) > 1)


def _is_all_comments(lines: list[str]) -> bool:
    """So many comments open a parse; as a table, they would be tuples with the subject "#"."""
    filled = [line for line in lines if line.strip()]
    comments = (line.startswith("#") and "\t" not in line for line in filled)
    return len(filled) >= SAMPLE_LINES // 2 and all(comments)


def _is_plainly_a_table(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    row = re.compile(r"[^\t]*(\t[^\t]*){2,}|\d+( \S+){3}|\S+( \S+){2,4} \d+|(\S*[,;|]){2,}\S*")
    return sum(bool(row.fullmatch(line.strip())) for line in filled) > 0.8 * len(filled)


def format_of(lines: list[str], reading: Reading) -> str:
    if reading.format != "auto":
        return reading.format
    if reading.columns:
        return "table"
    if enju.looks_like_enju(lines):
        return "enju"
    if looks_like_conllu(lines) or _is_all_comments(lines):
        return "conllu"
    if looks_tagged(lines):
        return "tagged"
    is_text = text.looks_like_prose(lines) or (
        reading.spacy_model and not _is_plainly_a_table(lines)
    )
    return "text" if is_text and not layout.find_header(lines) else "table"


def peek(source: Location, encoding: str) -> tuple[list[str], Iterator[Block]]:
    """The first lines, and the whole text."""
    rest = blocks(source, encoding)
    first = list(itertools.islice(rest, 1))
    lines = first[0].text.split("\n", SAMPLE_LINES)[:-1] if first else []
    return lines, itertools.chain(first, rest)


def is_stored(source: Source) -> bool:
    if isinstance(source, InMemory) or source == STDIN:
        return False
    return Path(source).is_file() and os.access(source, os.R_OK) and h5py.is_hdf5(source)


def open_source(source: Source, reading: Reading) -> Opened:
    name = name_of(source)
    if isinstance(source, InMemory):
        if source.format == "docs":
            return Opened(name, "docs", [], spacy_docs.documents_as_conllu(source.content, name))
        return Opened(name, source.format, [], source.content)
    if is_stored(source):
        return Opened(name, "corpus", [], source)
    if source != STDIN and spacy_docs.is_docbin(source):
        return Opened(name, "docs", [], spacy_docs.docbin_as_conllu(source))
    lines, stream = peek(source, reading.encoding)
    return Opened(name, format_of(lines, reading), lines, metered(stream, name))


def put_aside(source: Source, reading: Reading) -> Opened:
    """`open_source`, with a file closed until it is read, since thousands cannot all stay open."""
    opened = open_source(source, reading)
    if isinstance(source, InMemory) or source == STDIN or not Path(source).is_file():
        return opened
    again = metered(blocks(source, reading.encoding), opened.name)
    return opened._replace(content=again) if opened.lines else opened


def metered(stream: Iterable[Block], name: str) -> Iterator[Block]:
    meter = Meter(f"reading {name}")
    for block in stream:
        meter.update(block.first_line, f"{block.first_line - 1:,} lines")
        yield block


def not_parsed(name: str) -> FastajlError:
    return FastajlError(
        f"{name} is tagged but not parsed; run a dependency parser on its text, such as "
        "--spacy-model en_core_web_sm, or give it to `fastajl lsa`, which needs no parse"
    )


def as_conllu(
    opened: Opened,
    reading: Reading,
    processes: int,
    reject: Callable[[int, str, str], None],
    skipped: Counter[str],
) -> Iterable[Block]:
    """An input whose format is one of PARSED."""
    if opened.format == "enju":
        return enju.as_conllu(opened.content, opened.name, reject, skipped)
    if opened.format != "text":
        return opened.content
    if not reading.spacy_model:
        raise FastajlError(
            f"{opened.name} looks like raw text; name a parser, such as --spacy-model "
            "en_core_web_sm, or say what it is with --format"
        )
    return text.parsed(opened.content, opened.name, reading.spacy_model, processes)
