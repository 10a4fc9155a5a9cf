"""The one reader of parses: CoNLL-U and its relatives, as `Sentences`."""

import dataclasses
import functools
import itertools
import logging
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from fastajl.io.conll_dialects import (
    DECLARATION,
    TRIAL_BYTES,
    Dialect,
    declared_columns,
    dialect_of,
)
from fastajl.io.files import MAX_LINE, Block
from fastajl.io.outputs import Location
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.strings import Numbering, Strings
from fastajl.kernels import scanning
from fastajl.kernels.jit import bound
from fastajl.kernels.plain import WIDE
from fastajl.lang.grammar import MAX_TOKENS
from fastajl.lang.schemes import foreign_labels
from fastajl.support.errors import bad_line
from fastajl.support.parallel import Growing, in_order
from fastajl.support.progress import Meter

log = logging.getLogger(__name__)

MAX_SENTENCE = 4_000_000  # bytes, comments included
RANGE, NEAR = 3_500_000, 250_000  # bytes that a thread reads, and may add to end a sentence
Piece = tuple[Block, Dialect]
Reject = Callable[[int, str, str], None]  # gets a line, its problem, and "sentences"
Add = Callable[[list[str]], np.ndarray]  # numbers some strings

_FIELDS = ("FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "ID", "HEAD", "DEPREL", "MISC")
_DECLARATION, _PADDING = DECLARATION.encode(), b"\n" + bytes(2 * WIDE)
_KEYWORDS = np.array([list(word.ljust(16, b"\0")) for word in scanning.KEYWORDS], np.uint8)
_is_plain, _find_marks, _scan = map(bound, (scanning.is_plain, scanning.find_marks, scanning.scan))
_LATER = np.zeros(0, np.int32)
_FAULTS = {
    scanning.TOO_LONG: f"there are over {MAX_TOKENS:,} words",
    scanning.MISNUMBERED: "the words are not numbered 1, 2, 3… (is a blank line missing?)",
    scanning.BAD_HEAD: "a HEAD is not the number of a word",
    scanning.CYCLE: "the heads form a cycle",
}


class Parse(NamedTuple):
    """Some sentences, and the lines that they were read from."""

    sentences: Sentences
    first_line: int
    data: np.ndarray
    token_lines: np.ndarray  # within the block
    dialect: Dialect

    @property
    def block(self) -> Block:
        return Block(self.first_line, self.data.tobytes())


class _Found(NamedTuple):
    numbers: np.ndarray
    places: np.ndarray  # of the strings that are still to be numbered
    missed: Strings


def _found(numbering: Numbering, cells: scanning.Cells, count: int, usual: int) -> _Found:
    """Any thread may find the known strings. One then numbers the rest, in the text's order."""
    (strings := Strings(cells.text, cells.ends[:count], cells.ends[1 : count + 1])).hashes(usual)
    places = np.flatnonzero((numbers := numbering.find(strings)) < 0)
    return _Found(numbers, places, strings[places].packed() if len(places) else strings[:0])


class _Prefixed:
    """One file's labels or sources, which a lexicon holds with a prefix."""

    def __init__(self, add: Add, prefix: str, empty: str) -> None:
        self.add, self.prefix, self.empty = add, prefix, empty
        self.own, self.numbers = Numbering(), Growing()

    def completed(self, found: _Found) -> np.ndarray:
        if len(found.places):
            found.numbers[found.places] = self.own.add(found.missed)
            new = self.own.strings[len(self.numbers.array) :]
            self.numbers.extend(self.add([f"{self.prefix}\t{one or self.empty}" for one in new]))
        return self.numbers.array.take(found.numbers)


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


def _by_dialect(text: Iterable[Block], name: str) -> Iterator[Piece]:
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


def _from_line(pieces: Iterable[Piece], line: int) -> Iterator[Piece]:
    for block, dialect in pieces:
        if block.first_line < line:
            block = Block(
                line, b"".join(block.data.split(b"\n", skip := line - block.first_line)[skip:])
            )
        if block.data:
            yield block, dialect


def _sentence_start(file: BinaryIO, offset: int) -> int | None:
    """The first that is well past `offset`, or the file's end; None if neither is near."""
    file.seek(offset)
    file.readline(NEAR)
    while file.tell() < offset + NEAR:
        if (line := file.readline(NEAR)) in (b"", b"\n"):
            return file.tell() if line else file.seek(0, os.SEEK_END)
    return None


class _Scan(NamedTuple):
    """All of a `Parse` that does not depend on the text before it."""

    data: np.ndarray
    dialect: Dialect
    lines: int
    found: list[_Found]  # words, labels and sources
    sentences: Sentences  # but for those three; a line counts from the block's start
    unnamed: np.ndarray  # the sentences that name no source, and so no line, of their own
    kept: np.ndarray
    faults: list[list[int]]
    token_lines: np.ndarray


class _Scanner:
    """Does all the work on a block that any thread can do."""

    def __init__(self, *numberings: Numbering) -> None:
        self.numberings, self._threads = numberings, threading.local()

    def of_piece(self, piece: Piece) -> _Scan:
        (_, text), dialect = piece
        data = np.concatenate([np.frombuffer(one, np.uint8) for one in (text, _PADDING)])
        return self._scanned(data, len(text), dialect)

    def of_range(self, path: Location, dialect: Dialect, after: int, offset: int) -> _Scan | None:
        """None if the bytes need the opener: to mend them, or to say what is wrong with them."""
        with open(path, "rb") as file:
            start = _sentence_start(file, offset) if offset > after else after
            stop = _sentence_start(file, offset + RANGE)
            if start is None or stop is None:
                return None
            data = np.empty(stop - start + 1 + len(_PADDING), np.uint8)
            file.seek(start)
            size = file.readinto(data[: stop - start].data)
        if size and data[size - 1] != 10:
            data[size], size = 10, size + 1
        data[size : size + len(_PADDING)] = memoryview(_PADDING)
        is_plain = _is_plain(data, size, _KEYWORDS, MAX_LINE)
        return self._scanned(data, size, dialect) if is_plain else None

    def _room(self, name: str, dtype: Any, rows: int, *columns: int) -> np.ndarray:
        """This thread's scratch space, since fresh memory would cost as much as the scan."""
        own = vars(self._threads)
        if len(own.get(name, ())) < rows:
            own[name] = np.zeros((rows + rows // 4, *columns), dtype)
        return own[name]

    def _scanned(self, data: np.ndarray, size: int, dialect: Dialect) -> _Scan:
        room, columns = self._room, dialect.columns
        marks = room("marks", np.int32, size + 2 * WIDE)
        lines = _find_marks(data, size + 1, marks)
        words, labels, sources = (
            scanning.Cells(
                room(f"{name} text", np.uint8, size + 5 * lines + 2 * WIDE),
                room(f"{name} ends", np.int64, lines + 1),
            )
            for name in ("words", "labels", "sources")
        )
        tokens, rows = room("tokens", np.int32, lines, 3), room("rows", np.int32, lines // 2 + 1, 6)
        places = [columns.index(one) if one in columns else -1 for one in _FIELDS]
        together = places[0] >= 0 and all(places[at] == places[0] + at for at in range(5))
        layout = scanning.Layout(np.array(places), len(columns), together, _KEYWORDS)
        out = scanning.Scanned(words, labels, sources, tokens, rows)
        rows = rows[
            : _scan(data, marks, lines, layout, out, room("tree", np.int32, MAX_TOKENS + 1))
        ]
        lengths = np.diff(rows[:, scanning.END], prepend=0)
        kept, tokens = lengths > 0, tokens[: lengths.sum()]
        unnamed = np.diff(sources.ends[: len(rows) + 1]) == 1
        # A skipped sentence hands the start of its document on to the next one.
        documents = np.cumsum(np.append(rows[:, scanning.NEW_DOCUMENT], 0))
        sentences = Sentences(
            _LATER,
            tokens[:, scanning.ITS_HEAD].astype(np.int16),
            _LATER,
            tokens[:, scanning.SPACE].astype(np.uint8),
            lengths[kept].astype(np.int16),
            _LATER,
            np.where(unnamed, rows[:, scanning.LINE], rows[:, scanning.SOURCE_LINE])[kept],
            (np.diff(documents[np.append(kept, True)], prepend=0) > 0).view(np.uint8),
        )
        counts = len(tokens), len(tokens), len(rows)
        return _Scan(
            data[:size],
            dialect,
            lines - 1,
            [*map(_found, self.numberings, (words, labels, sources), counts, (32, 8, 8))],
            sentences,
            unnamed[kept],
            kept,
            rows[rows[:, scanning.FAULT] > 0].tolist(),
            tokens[:, scanning.ITS_LINE].copy(),
        )


class ParseReader:
    """Reads any number of files into one lexicon. Numbers never depend on the threads."""

    def __init__(self, lexicon: Lexicon, threads: int) -> None:
        self.lexicon, self.threads = lexicon, threads

    def read(
        self, text: Iterable[Block], name: str, reject: Reject, file: Location | None = None
    ) -> Iterator[Parse]:
        """`file` is where the text comes from, if that is a regular file in UTF-8."""
        lexicon, pieces, opens_document = self.lexicon, _by_dialect(text, name), 1
        if not (first := next(pieces, None)):
            return
        dialect = first[1]
        labels = _Prefixed(lexicon.add_labels, dialect.scheme, "_")
        sources = _Prefixed(lexicon.sources.add, dialect.language or "", name)
        scanner = _Scanner(lexicon.types, labels.own, sources.own)
        for line, scan in self._scans(scanner, first, pieces, name, file):
            for row in scan.faults:
                reject(line + row[scanning.LINE], _problem(row, scan.dialect), "sentences")
            some, (words, its_labels, its_sources) = scan.sentences, scan.found
            words.numbers[words.places] = lexicon.add_types(words.missed)
            some.new_documents[0] |= opens_document
            opens_document = some.new_documents[-1]
            some = dataclasses.replace(
                some,
                words=words.numbers,
                labels=labels.completed(its_labels).astype(np.int16),
                sources=sources.completed(its_sources)[scan.kept],
                lines=np.minimum(some.lines + scan.unnamed * line, 2**32 - 1).astype(np.uint32),
                new_documents=some.new_documents[:-1],
            )
            yield Parse(some, line, scan.data, scan.token_lines, scan.dialect)
        own = (label or "_" for label in labels.own.strings)
        if foreign := foreign_labels(dialect.scheme, own):
            log.warning(
                f"{name} was read by the labels of {dialect.scheme}, so "
                f"{', '.join(foreign[:5])} made no phrases; give each parser's output as a "
                "file of its own"
            )

    def _scans(
        self,
        scanner: _Scanner,
        first: Piece,
        rest: Iterator[Piece],
        name: str,
        file: Location | None,
    ) -> Iterator[tuple[int, _Scan]]:
        """Each with its first line. As long as a file is plain, each thread reads its own bytes."""
        (line, opening), dialect = first
        yield line, (scan := scanner.of_piece(first))
        line += scan.lines
        if file and _starts_with(file, opening) and (size := os.path.getsize(file)) > RANGE:
            of_range = functools.partial(scanner.of_range, file, dialect, len(opening))
            meter = Meter(f"reading {name}")
            for ranged in in_order(of_range, range(len(opening), size, RANGE), self.threads):
                if not ranged:
                    break
                yield line, ranged
                line += ranged.lines
                meter.update(line, f"{line - 1:,} lines")
            else:
                return
            rest = _from_line(rest, line)
        yield from in_order(
            lambda piece: (piece[0].first_line, scanner.of_piece(piece)), rest, self.threads
        )


def _starts_with(path: Location, opening: bytes) -> bool:
    with open(path, "rb") as file:
        return file.read(len(opening)) == opening


def _problem(row: list[int], dialect: Dialect) -> str:
    if row[scanning.FAULT] == scanning.WRONG_WIDTH:
        cells = row[scanning.CELLS]
        return f"{cells} tab-separated columns, not {len(dialect.columns)}; mend the row"
    return f"in this sentence, {_FAULTS[row[scanning.FAULT]]}; mend it or parse it again"
