"""Raw text, parsed by spaCy into CoNLL-U, which is then read like any other."""

import contextlib
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastajl.io import pipelines
from fastajl.io.files import MAX_LINE, Block, display_name, uncompressed
from fastajl.io.outputs import Location
from fastajl.io.passages import Passage, passages
from fastajl.io.pipelines import batches, known_words, parse, warn_of_other_language
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.spacy_docs import (
    NEW_DOCUMENT,
    DocColumns,
    as_blocks,
    as_conllu,
    check_parsed,
    columns_of,
)
from fastajl.lang.identify import language_of
from fastajl.lang.schemes import scheme_of
from fastajl.support.errors import FastajlError, SettingError, bad_line
from fastajl.support.parallel import in_processes
from fastajl.support.progress import Meter

BATCH = 50_000  # characters that one process parses at a time


def looks_like_prose(lines: list[str]) -> bool:
    """Cells hold a word or two. Prose has long stretches with no separator, or full stops."""
    filled = [line for line in lines if line.strip()]
    prose = sum(
        max(len(part.split()) for part in re.split(r"[\t;,|]", line)) > 6
        or (len(line.split()) > 2 and bool(re.search(r"\w\w[.!?][\"”]?\s*$", line)))
        for line in filled
    )
    return prose >= len(filled) / 2 > 0


def parsed(text: Iterable[Block], name: str, model: str, processes: int) -> Iterator[Block]:
    """The file `name`, whose content is `text`, as one CoNLL-U document.

    The spaCy pipeline `model` parses it in up to `processes` processes. Each sentence's source is
    the line on which it starts.
    """
    words = known_words(model)  # which reports a missing model before any process starts
    lines = (f"{line}\n" for block in text for line in block.lines())
    rest = batches(passages(lines, words), lambda passage: len(passage.text), BATCH)
    if not (first := list(itertools.islice(rest, 4))):
        return
    warn_of_other_language(" ".join(passage.text for passage in first[0]), name, model)
    work = functools.partial(_parse, name=name, model=model)
    parts = in_processes(work, itertools.chain(first, rest), processes if len(first) == 4 else 1)
    yield from as_blocks(itertools.chain([NEW_DOCUMENT + next(parts)], parts))


def _parse(batch: list[Passage], name: str, model: str) -> str:
    documents = list(parse((passage.text for passage in batch), model))
    return as_conllu(documents, lambda at, start: f"{name}:{batch[at].line(start)}")


if TYPE_CHECKING:
    from spacy.tokens import Doc

DOC_BATCH = 20_000  # tokens
_UNDECODED = re.compile("[\0\ud800-\udfff]")


class Written(NamedTuple):
    """The text of some sentences. Those of one input, end to end, are the whole of it."""

    text: str
    spans: np.ndarray  # for each token, its characters in `text`
    offsets: np.ndarray | None  # for each sentence, the characters before it in its file or Doc


class _Piece(NamedTuple):
    passages: list[Passage]
    text: str
    offset: int


def exact_lines(source: Location, encoding: str) -> Iterator[str]:
    """A file's lines with their own ends and any byte order mark, which `blocks` would drop."""
    name = display_name(source)
    try:
        with uncompressed(source) as file:
            text = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
            yield from checked_lines(text, name, encoding)
    except LookupError:
        raise SettingError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None
    except Exception as error:  # each decompressor has errors of its own
        if isinstance(error, FastajlError | MemoryError):
            raise
        if isinstance(error, OSError) and error.errno:
            raise FastajlError(f"cannot read {name}: {error.strerror}") from None
        raise FastajlError(f"{name} is a truncated or damaged archive; copy it again") from None


def checked_lines(text: io.TextIOBase, name: str, encoding: str) -> Iterator[str]:
    number = 1
    with contextlib.suppress(UnicodeError):
        while not _UNDECODED.search(line := text.readline(MAX_LINE + 2)):
            if not line:
                return
            if len(line.rstrip("\r\n")) > MAX_LINE:
                problem = f"longer than {MAX_LINE:,} characters; break it into lines"
                raise bad_line(name, number, problem)
            yield line
            number += 1
    problem = f"this is not {encoding} text; name its encoding with --encoding, such as cp1252"
    raise bad_line(name, number, problem)


def _language(text: str) -> str | None:
    return language_of(re.findall(r"\w+", text[:20_000].lower()))


def _pieces(lines: Iterable[str], words: frozenset[str]) -> Iterator[_Piece]:
    held, offset = list[str](), 0

    def noted() -> Iterator[str]:
        for line in lines:
            held.append(line)
            yield line

    for some in pipelines.batches(passages(noted(), words), lambda one: len(one.text), BATCH):
        text, size = "".join(held), some[-1].original(0, len(some[-1].text))[1] - offset
        held[:] = [text[size:]]
        yield _Piece(some, text[:size], offset)
        offset += size
    if rest := "".join(held):
        yield _Piece([], rest, offset)


def _parsed(piece: _Piece, model: str) -> tuple[DocColumns, Written, np.ndarray]:
    """Also each sentence's line."""
    texts = [passage.text for passage in piece.passages]
    columns = columns_of(list(pipelines.parse(texts, model)))
    before = np.cumsum([0, *map(len, texts)])
    stretches = [
        (start + here, there, line)
        for passage, start in zip(piece.passages, before.tolist(), strict=False)
        for here, there, line in passage.stretches
    ]
    heres, theres, lines = np.array(stretches, int).reshape(-1, 3).T
    spans = columns.spans + before[columns.docs, None]
    which = heres.searchsorted(spans - [0, 1], "right") - 1
    spans += (theres - heres)[which]
    written = Written(piece.text, spans - piece.offset, spans[columns.firsts, 0])
    return columns, written, lines[which[columns.firsts, 0]]


def text_sentences(
    lines: Iterable[str],
    name: str,
    lexicon: Lexicon,
    spacy_model: str | None,
    language: str | None,
    processes: int,
) -> Iterator[tuple[Sentences, Written]]:
    """Parses with `spacy_model`, or else with an installed one for `language`."""
    rest = iter(lines)
    opening = next(pipelines.batches(rest, len, BATCH), [])
    if not (sample := "".join(opening)):
        return
    found = _language(sample)
    if spacy_model:
        pipelines.warn_of_other_language(sample, name, spacy_model)
    model = spacy_model or pipelines.installed_for(language or found, name)
    nlp, meter = pipelines.pipeline(model), Meter(f"parsing {name}")
    source = lexicon.sources.add([f"{found or pipelines.language_code(nlp.lang) or ''}\t{name}"])[0]
    pieces = _pieces(itertools.chain(opening, rest), pipelines.known_words(model))
    first = list(itertools.islice(pieces, 5))
    work, labels = functools.partial(_parsed, model=model), pipelines.parser_labels(nlp)
    parts = in_processes(work, itertools.chain(first, pieces), processes if len(first) == 5 else 1)
    for number, (columns, written, places) in enumerate(parts):
        scheme, opens = scheme_of(labels or columns.label_names), np.arange(len(places)) == 0
        yield columns.sentences(lexicon, scheme, source, places, opens * (number == 0)), written
        meter.update(line := int(places.max(initial=0)), f"{line:,} lines")


def doc_sentences(
    docs: Iterable["Doc"], name: str, lexicon: Lexicon
) -> Iterator[tuple[Sentences, Written]]:
    """In the text, a line break follows each Doc. A sentence's line is the number of its Doc."""
    done, source = 0, None
    parsed = (check_parsed(doc, name, number) for number, doc in enumerate(docs, 1))
    for some in pipelines.batches(parsed, len, DOC_BATCH):
        columns, texts = columns_of(some), [f"{doc.text}\n" for doc in some]
        text, owners = "".join(texts), columns.docs[columns.firsts]
        if source is None:
            language = _language(text) or pipelines.language_code(some[0].lang_)
            source = lexicon.sources.add([f"{language or ''}\t{name}"])[0]
        scheme, opens = scheme_of(columns.label_names), np.diff(owners, prepend=-1) > 0
        spans = columns.spans + np.cumsum([0, *map(len, texts)])[columns.docs, None]
        sentences = columns.sentences(lexicon, scheme, source, done + owners + 1, opens)
        yield sentences, Written(text, spans, columns.spans[columns.firsts, 0])
        done += len(some)
