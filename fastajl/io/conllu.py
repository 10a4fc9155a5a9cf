"""The one reader of parses: CoNLL-U and its relatives, as `Sentences`."""

import itertools
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastajl.io.conll_dialects import (
    DECLARATION,
    TRIAL_BYTES,
    Dialect,
    declared_columns,
    dialect_of,
)
from fastajl.io.files import Block
from fastajl.io.sentences import Growing, Lexicon, Sentences
from fastajl.kernels import scanning
from fastajl.kernels.interning import WIDE, Strings, intern, rehash
from fastajl.kernels.jit import bound
from fastajl.lang.grammar import MAX_TOKENS
from fastajl.lang.schemes import foreign_labels
from fastajl.support.errors import bad_line
from fastajl.support.parallel import in_order

log = logging.getLogger(__name__)

MAX_SENTENCE = 4_000_000  # bytes, comments included
Reject = Callable[[int, str, str], None]  # gets a line, its problem, and "sentences"
Add = Callable[[list[str]], np.ndarray]  # numbers some strings

_FIELDS = ("FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "ID", "HEAD", "DEPREL", "MISC")
_DECLARATION, _PADDING = DECLARATION.encode(), b"\n" + bytes(WIDE)
_KEYWORDS = np.array([list(word.ljust(16, b"\0")) for word in scanning.KEYWORDS], np.uint8)
_find_marks, _scan, _intern = map(bound, (scanning.find_marks, scanning.scan, intern))
_FAULTS = {
    scanning.TOO_LONG: f"there are over {MAX_TOKENS:,} words",
    scanning.MISNUMBERED: "the words are not numbered 1, 2, 3… (is a blank line missing?)",
    scanning.BAD_HEAD: "a HEAD is not the number of a word",
    scanning.CYCLE: "the heads form a cycle",
}


class Parse(NamedTuple):
    """Some sentences, and the lines that they were read from."""

    sentences: Sentences
    block: Block
    token_lines: np.ndarray  # within the block
    dialect: Dialect


class _Index:
    """Gives byte strings the numbers that `add` gives them the first time."""

    def __init__(self, add: Add) -> None:
        self.add, self.table, self.numbers = add, np.zeros((16, 2), np.int64), Growing()

    def __call__(self, strings: Strings, count: int) -> np.ndarray:
        known = len(self.numbers.array)
        if 3 * (known + count) > 2 * len(self.table):
            larger = np.zeros((2 << (known + count).bit_length(), 2), np.int64)
            rehash(self.table, larger)
            self.table = larger
        own, fresh = np.empty(count, np.int32), np.empty(strings.ends[count] + 1, np.uint8)
        if size := _intern(self.table, known, strings, own, fresh):
            self.numbers.extend(self.add(str(fresh[: size - 1].data, "utf-8").split("\n")))
        return self.numbers.array.take(own)


def _prefixing(add: Add, prefix: str, empty: str) -> Add:
    return lambda strings: add([f"{prefix}\t{string or empty}" for string in strings])


def _whole_sentences(text: Iterable[Block], name: str) -> Iterator[Block]:
    """Blocks that end at a blank line, but for the last."""
    rest, line, whole = b"", 1, b""
    for block in text:
        line, data = block.first_line - rest.count(b"\n"), block.data
        end = data.rfind(b"\n\n") + 2
        if end < 2:
            blanks = re.finditer(rb"\n[ \t]*\n", b"\n" + data)
            end = max((blank.end() - 1 for blank in blanks), default=0)
        whole = b"".join((rest, memoryview(data)[:end])) if end else b""
        rest = data[end:] if end else rest + data
        if whole:
            yield Block(line, whole)
        if len(rest) > MAX_SENTENCE:
            problem = (
                f"a sentence of over {MAX_TOKENS:,} words or {MAX_SENTENCE:,} bytes; "
                "put a blank line after each one"
            )
            raise bad_line(name, line + whole.count(b"\n"), problem)
    if rest:
        yield Block(line + whole.count(b"\n"), rest)


def _later_declarations(data: bytes) -> Iterator[int]:
    """Where one follows a blank line. NumPy searches, as `bytes.find` would stop other threads."""
    text = np.frombuffer(data, np.uint8)
    hashes = np.flatnonzero(text[1:-2] == _DECLARATION[0]) + 1
    for at in hashes[text[hashes + 2] == _DECLARATION[2]].tolist():
        if data.startswith(b"\n" + _DECLARATION, at - 1):
            yield from [at] * (not data[data.rfind(b"\n", 0, at - 1) + 1 : at].strip())


def _by_dialect(text: Iterable[Block], name: str) -> Iterator[tuple[Block, Dialect]]:
    """Files that were joined may declare other columns part way."""
    blocks, opening = _whole_sentences(text, name), []
    for block in blocks:
        opening.append(block)
        if sum(len(one.data) for one in opening) >= TRIAL_BYTES:
            break
    if not opening:
        return
    dialect = dialect_of(opening[0]._replace(data=b"".join(one.data for one in opening)), name)
    for line, data in itertools.chain(opening, blocks):
        for start, stop in itertools.pairwise([0, *_later_declarations(data), len(data)]):
            if data.startswith(_DECLARATION, start):
                written = data[start : data.index(b"\n", start)].decode()
                dialect = dialect._replace(columns=declared_columns(written, name, line))
            yield Block(line, data[start:stop]), dialect
            line += data.count(b"\n", start, stop) if stop < len(data) else 0


def _scanned(piece: tuple[Block, Dialect]) -> tuple[Block, Dialect, scanning.Scanned]:
    block, dialect = piece
    size = len(block.data) + 1
    data = np.concatenate([np.frombuffer(one, np.uint8) for one in (block.data, _PADDING)])
    marks = np.empty(size + WIDE, np.int32)
    lines = _find_marks(data, size, marks)

    def strings() -> Strings:
        text = np.empty(size + 5 * lines + WIDE, np.uint8)
        return Strings(text, np.zeros(lines + 1, np.int32), np.empty((lines, 2), np.int64))

    tables = np.empty((lines, 3), np.int32), np.empty((lines // 2 + 1, 6), np.int32)
    out = scanning.Scanned(strings(), strings(), strings(), *tables)
    places = [dialect.columns.index(one) if one in dialect.columns else -1 for one in _FIELDS]
    together = places[0] >= 0 and all(places[at] == places[0] + at for at in range(5))
    layout = scanning.Layout(np.array(places), len(dialect.columns), together, _KEYWORDS)
    count = _scan(data, marks, lines, layout, out, np.empty(MAX_TOKENS + 1, np.int32))
    return block, dialect, out._replace(sentences=out.sentences[:count])


class ParseReader:
    """Reads any number of files into one lexicon. Numbers never depend on the threads."""

    def __init__(self, lexicon: Lexicon, threads: int) -> None:
        self.lexicon, self.threads = lexicon, threads
        self.words: _Index = _Index(self._add_types)

    def _add_types(self, types: list[str]) -> np.ndarray:
        has_met_all = len(self.words.numbers.array) == len(self.lexicon.types)
        return self.lexicon.add_types(types, are_new=has_met_all)

    def read(self, text: Iterable[Block], name: str, reject: Reject) -> Iterator[Parse]:
        lexicon, labels, sources, opens_document = self.lexicon, None, None, True
        for block, dialect, out in in_order(_scanned, _by_dialect(text, name), self.threads):
            rows = out.sentences
            for row in rows[rows[:, scanning.FAULT] > 0].tolist():
                reject(block.first_line + row[scanning.LINE], _problem(row, dialect), "sentences")
            if labels is None or sources is None:
                labels = _Index(_prefixing(lexicon.add_labels, dialect.scheme, "_"))
                sources = _Index(_prefixing(lexicon.sources.add, dialect.language or "", name))
            count = int(rows[-1, scanning.END]) if len(rows) else 0
            lengths, tokens = np.diff(rows[:, scanning.END], prepend=0), out.tokens[:count]
            named = np.diff(out.sources.ends[: len(rows) + 1]) > 1
            own_lines = np.minimum(rows[:, scanning.LINE] + np.int64(block.first_line), 2**32 - 1)
            lines = np.where(named, rows[:, scanning.SOURCE_LINE], own_lines)
            kept = lengths > 0
            # A skipped sentence hands the start of its document on to the next one.
            documents = np.cumsum(np.append(rows[:, scanning.NEW_DOCUMENT], 0)) + opens_document
            is_new = np.diff(documents[np.append(kept, True)], prepend=0) > 0
            new_documents, opens_document = is_new[:-1].astype(np.uint8), is_new[-1]
            sentences = Sentences(
                self.words(out.words, count),
                tokens[:, scanning.ITS_HEAD].astype(np.int16),
                labels(out.labels, count).astype(np.int16),
                tokens[:, scanning.SPACE].astype(np.uint8),
                lengths[kept].astype(np.int16),
                sources(out.sources, len(rows))[kept],
                lines[kept].astype(np.uint32),
                new_documents,
            )
            yield Parse(sentences, block, tokens[:, scanning.ITS_LINE], dialect)
        if labels:
            own = (lexicon.labels.strings[at].partition("\t")[2] for at in labels.numbers.array)
            if foreign := foreign_labels(dialect.scheme, own):
                log.warning(
                    f"{name} was read by the labels of {dialect.scheme}, so "
                    f"{', '.join(foreign[:5])} made no phrases; give each parser's output as a "
                    "file of its own"
                )


def _problem(row: list[int], dialect: Dialect) -> str:
    if row[scanning.FAULT] == scanning.WRONG_WIDTH:
        cells = row[scanning.CELLS]
        return f"{cells} tab-separated columns, not {len(dialect.columns)}; mend the row"
    return f"in this sentence, {_FAULTS[row[scanning.FAULT]]}; mend it or parse it again"
