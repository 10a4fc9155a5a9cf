"""What each input is, judged by its content, and the one way to open it."""

import codecs
import contextlib
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from fastajl.io import documents, enju, files, records, spacy_docs
from fastajl.io.conll_dialects import looks_like_conllu
from fastajl.io.files import STDIN, Block, Fragment, display_name, expand
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.outputs import format_of as suffix_of
from fastajl.io.tuples import layout, readers
from fastajl.lang import schemes
from fastajl.support.errors import FastajlError
from fastajl.support.progress import Meter

SAMPLE_LINES, SAMPLE_WIDTH = 200, 2000
# The formats that hold sentences, with what a message calls them. TEXTS need a parser.
TEXTS = {"text": "text", "html": "HTML", "xml": "XML", "markdown": "Markdown", "pdf": "PDF"}
TEXTS |= {"subtitles": "subtitles", "vertical": "a vertical corpus", "zip": "a document"}
TEXTS |= dict.fromkeys(("csv", "json", "records", "objects"), "records")
PARSED = {"conllu": "CoNLL-U", "enju": "Enju relations", "docs": "spaCy Docs"}

_SUFFIXES = {
    f".{suffix}": format
    for format, suffixes in {
        "html": "html htm xhtml",
        "xml": "xml tei",
        "markdown": "md markdown rmd qmd",
        "json": "json jsonl ndjson",
        "vertical": "vrt vert",
    }.items()
    for suffix in suffixes.split()
}
_TABLES = (".csv", ".tsv")
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "is encrypted, or is in an old format of Word or Excel",
    b"{\\rtf": "is in Rich Text Format",
}
_DECLARED = re.compile(
    rb"""(?is)\s*(?:<\?xml[^>]*encoding|<.{,4000}?\bcharset)\s*=\s*["']?(?!utf)([\w-]+)"""
)
_FILE_NAME = re.compile(r"\S*|.*(\.[A-Za-z]\w{,6}|[/\\])")
_READERS = {
    "html": documents.html_text,
    "xml": documents.xml_text,
    "markdown": documents.markdown_text,
    "subtitles": documents.subtitle_text,
    "vertical": documents.vertical_text,
}


class InMemory(NamedTuple):
    name: str
    format: str  # "docs", "frame", "tuples", "text" for a string, or "objects" for many
    content: Any


Source = Location | InMemory


class Opened(NamedTuple):
    """Its `content` and its `written` read on in one stream, so only one of them can be used."""

    name: str
    format: str  # of TEXTS or PARSED, or "counts", "table", "tagged", "corpus", "frame" or "tuples"
    lines: list[str]  # the first ones of a text file
    content: Any  # blocks of whole lines, bytes, Docs, or what was passed in
    written: Iterable[Block] = ()  # a text file's characters, just as they stand


def sources_of(inputs: Any) -> list[Source]:
    """The files below any folders, and the objects that a program passed."""
    if isinstance(inputs, InMemory):
        return [inputs]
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
            f"cannot read a {type(inputs).__name__}; pass paths, texts, Docs, a table or tuples"
        )
    if isinstance(inputs, Mapping) and isinstance(next(iter(inputs), None), tuple):  # a Counter
        inputs = ((*words, count) for words, count in inputs.items())
    rest = iter(inputs)
    first = list(itertools.islice(rest, 1))
    if not first:
        return list(expand([]))
    if isinstance(first[0], str) or records.is_missing(first[0]):
        first += itertools.islice(rest, SAMPLE_LINES)
    items = itertools.chain(first, rest)
    if isinstance(first[0], Mapping) or _are_texts(first):
        return [text_source(items)]
    if hasattr(first[0], "has_annotation") and isinstance(inputs, list | tuple):
        docs = list(itertools.takewhile(lambda item: hasattr(item, "has_annotation"), inputs))
        others = inputs[len(docs) :]
        return [InMemory("the Docs", "docs", docs), *(sources_of(others) if others else ())]
    if hasattr(first[0], "has_annotation"):
        return [InMemory("the Docs", "docs", items)]
    if isinstance(first[0], tuple | list) and any(isinstance(word, str) for word in first[0]):
        return [InMemory("the tuples", "tuples", items)]
    return [source for item in items for source in sources_of(item)]


def _are_texts(items: list[Any]) -> bool:
    """Whether these strings are what to read, and not the names of files."""
    strings = [item for item in items if not records.is_missing(item)]
    if not all(isinstance(one, str) for one in strings):
        return False
    exist = sum(one == STDIN or os.path.exists(one) for one in strings)
    return 2 * exist < len(strings) and not all(map(_FILE_NAME.fullmatch, strings))


def text_source(text: str | Iterable[Any]) -> InMemory:
    """One string, or any number of strings or dicts, each of which is a record."""
    if isinstance(text, str):
        return InMemory("the text", "text", text)
    return InMemory("the texts", "objects", text)


def files_among(sources: list[Source]) -> list[Location]:
    return [source for source in sources if not isinstance(source, InMemory)]


def name_of(source: Source) -> str:
    return source.name if isinstance(source, InMemory) else display_name(source)


def looks_tagged(lines: list[str]) -> bool:
    """A word a line, then its tag and perhaps its lemma, as TreeTagger writes."""
    rows = [line.split("\t") for line in lines if line.strip() and not line.startswith("<")]
    fitting = sum(
        (len(row) == 2 and schemes.is_tag(row[1].strip()))
        or (len(row) == 3 and _is_tagged_word(*row))
        for row in rows
    )
    return fitting > len(rows) / 2


def _is_tagged_word(form: str, tag: str, lemma: str) -> bool:
    same_word = form[:2].lower() == lemma[:2].lower() and tag[:1].isupper() and lemma.islower()
    return same_word or (schemes.is_tag(tag) and len(tag) > 1)


def _is_all_comments(lines: list[str]) -> bool:
    """So many comments open a parse; as a table, they would be tuples with the subject "#"."""
    filled = [line for line in lines if line.strip()]
    comments = (line.startswith("#") and "\t" not in line for line in filled)
    return len(filled) >= SAMPLE_LINES // 2 and all(comments)


def _is_plainly_a_table(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    row = re.compile(r"(.*?\t){2}.*|\d+( \S+){3}|\S+( \S+){2,4} \d+|(?=([^,;|]*[,;|]){2})\S+")
    return sum(bool(row.fullmatch(line.strip())) for line in filled) > 0.8 * len(filled)


def _looks_like_prose(lines: list[str]) -> bool:
    """Cells hold a word or two. Prose has long stretches with no separator, or full stops."""
    filled = [line for line in lines if line.strip()]
    prose = sum(
        max(len(part.split()) for part in re.split(r"[\t;,|]", line))
        > (3 if "\t" not in line and len(line.split()) > 10 else 6)
        or (len(line.split()) > 2 and bool(re.search(r"\w\w[.!?][\"”]?\s*$", line)))
        for line in filled
    )
    return prose >= len(filled) / 2 > 0


def _looks_vertical(lines: list[str], tagged: bool) -> bool:
    filled = [line.strip() for line in lines if line.strip()]
    words = [line for line in filled if not documents.STRUCTURE.fullmatch(line)]
    alone = sum(bool(re.match(r"[^\s<]+(\t|$)", line)) for line in words)
    return len(words) < len(filled) and (tagged or alone > 0.9 * len(words) > 1)


def _document_format(lines: list[str], suffix: str, reading: Reading) -> str | None:
    start = "\n".join(lines[:30]).lstrip()
    is_csv = records.find_header(lines, reading, suffix in _TABLES or bool(reading.text_column))
    if sum(map(bool, map(documents.TIMING.match, lines[:3]))) or start.startswith("WEBVTT"):
        return "subtitles"
    if _SUFFIXES.get(suffix) in ("html", "markdown"):
        return _SUFFIXES[suffix]
    if _looks_vertical(lines, looks_tagged(lines)):
        return "vertical"
    if re.match(r"(?is)(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+<(!doctype html|html)\b", start):
        return "html"
    if re.match(r"<(\?xml|TEI|teiCorpus)\b", start):
        return "xml"
    if re.match(r"""(\[\s*)?\{\s*"[^"\n]*"\s*:""", start):
        return "json"
    if suffix in (".srt", ".vtt") and any(map(documents.TIMING.match, lines)):
        return "subtitles"
    if suffix not in _SUFFIXES and is_csv and not layout.find_header(lines):
        return "csv"
    return _SUFFIXES.get(suffix)


def format_of(lines: list[str], suffix: str, reading: Reading, tuples: bool) -> str:
    """Without `tuples`, whatever is no parse and no document is plain text."""
    if reading.format != "auto":
        return reading.format
    if reading.columns:
        return "table"
    lines = [line[:SAMPLE_WIDTH] for line in lines]
    if enju.looks_like_enju(lines):
        return "enju"
    if looks_like_conllu(lines):
        return "conllu"
    if found := _document_format(lines, suffix, reading):
        return found
    if _is_all_comments(lines):
        return "conllu"
    if looks_tagged(lines):
        return "vertical" if reading.spacy_model or not tuples else "tagged"
    is_text = _looks_like_prose(lines) or (reading.spacy_model and not _is_plainly_a_table(lines))
    if tuples and not reading.text_column and (not is_text or layout.find_header(lines)):
        return "table"
    return "csv" if suffix in _TABLES else "text"


def peek(source: Location, encoding: str) -> tuple[list[str], Iterator[Block]]:
    """The first lines of a table or a parse, and its blocks."""
    opened = open_source(source, Reading("table", encoding=encoding))
    return opened.lines, opened.content


def is_stored(source: Source) -> bool:
    if isinstance(source, InMemory) or source == STDIN:
        return False
    return Path(source).is_file() and os.access(source, os.R_OK) and h5py.is_hdf5(source)


def open_source(source: Source, reading: Reading, tuples: bool = True) -> Opened:
    """`tuples` says whether the caller has any use for a table of them."""
    name = name_of(source)
    if isinstance(source, InMemory):
        return _from_memory(source, reading, tuples)
    if is_stored(source):
        return Opened(name, "corpus", [], source)
    if source != STDIN and spacy_docs.is_docbin(source):
        return Opened(name, "docs", [], spacy_docs.docs_in(source))
    rest = files.chunks(source)
    data = itertools.chain([start := next(rest, b"")], rest)
    if start.startswith(b"PK\3\4"):
        return Opened(name, "zip", [], data)
    if re.match(rb"\s*%PDF-\d", start):
        return Opened(name, "pdf", [], data)
    if problem := next((own for magic, own in _UNREAD.items() if start.startswith(magic)), None):
        raise FastajlError(f"{name} {problem}; save it as .docx, CSV or text, with no password")
    if (suffix := suffix_of(source)) in (".pdf", ".docx", ".epub") and reading.format == "auto":
        raise FastajlError(f"{name} is damaged, or is no {suffix} file; copy it again")
    text = files.decoded(data, name, _encoding_of(start, reading.encoding))
    first = list(itertools.islice(text, 1))
    lines = files.tidied(first[0].data).decode().split("\n", SAMPLE_LINES)[:-1] if first else []
    written = itertools.chain(first, text)
    whole = metered(files.whole_lines(written, name), name)
    return Opened(name, format_of(lines, suffix, reading, tuples), lines, whole, written)


def _encoding_of(start: bytes, given: str) -> str:
    """HTML and XML name their own, which counts unless they have since been saved as UTF-8."""
    if given == "utf-8" and (declared := _DECLARED.match(start)):
        seen = start.decode(errors="ignore")
        with contextlib.suppress(LookupError):
            own = codecs.lookup(declared[1].decode()).name
            if seen.isascii() or len(seen.encode()) < len(start) - 3:
                return "cp1252" if own in ("iso8859-1", "ascii") else own  # as browsers do
    return given


def _from_memory(source: InMemory, reading: Reading, tuples: bool) -> Opened:
    name, format, content = source
    if format == "text":
        data = content.encode(errors="surrogatepass")
        parts = (data[at : at + files.BLOCK] for at in range(0, len(data), files.BLOCK))
        return Opened(name, format, [], None, files.decoded(parts, name, "utf-8"))
    if format == "frame" and not reading.columns:
        titles = content.collect_schema() if hasattr(content, "collect_schema") else content.columns
        has = [records.column_at([*map(str, titles)], one) is not None for one in ("text", "verb")]
        format = "records" if reading.text_column or not tuples or has == [True, False] else format
    return Opened(name, format, [], content)


def put_aside(source: Source, reading: Reading) -> Opened:
    """`open_source`, with a file closed until it is read, since thousands cannot all stay open."""
    opened = open_source(source, reading)
    if isinstance(source, InMemory) or source == STDIN or not Path(source).is_file():
        return opened

    def again(field: str) -> Iterator[Any]:
        yield from getattr(open_source(source, reading), field)

    is_open = opened.format not in ("corpus", "docs")
    return (
        opened._replace(content=again("content"), written=again("written")) if is_open else opened
    )


def metered(stream: Iterable[Block], name: str) -> Iterator[Block]:
    meter = Meter(f"reading {name}")
    for block in stream:
        meter.update(block.first_line, f"{block.first_line - 1:,} lines")
        yield block


def text_of(
    opened: Opened, reading: Reading, reject: records.Reject, skipped: Counter[str]
) -> Iterator[Fragment]:
    """The running text of an input whose format is one of TEXTS."""
    name, format, lines, content, written = opened
    if format == "text":
        return documents.plain_text(written)
    if format in _READERS:
        return _READERS[format](written, name, skipped)
    if format in ("pdf", "zip"):
        read = documents.pdf_text if format == "pdf" else documents.archive_text
        return read(content, name, skipped)
    if format == "csv":
        rows = records.csv_records(written, lines, name, reading, reject)
    elif format == "json":
        rows = records.json_records(written, name, reading, reject)
    elif format == "records":
        rows = records.frame_records(content, name, reading)
    else:
        rows = records.object_records(enumerate(content, 1), name, reading)
    return records.record_text(rows, name, skipped)
