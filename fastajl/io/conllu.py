"""The one reader of parses: CoNLL-U and its relatives, as `Sentences`."""

import dataclasses
import functools
import itertools
import logging
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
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
from fastajl.support.parallel import Growing, held_back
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


Step = Callable[[], Iterator[Parse]]  # its work has begun; steps must be taken in order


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

    def __init__(self, scratch: threading.local, *numberings: Numbering) -> None:
        self.numberings, self._threads = numberings, scratch

    def of_piece(self, piece: Piece) -> _Scan:
        (_, text), dialect = piece
        data = np.concatenate([np.frombuffer(one, np.uint8) for one in (text, _PADDING)])
        return self._scanned(data, len(text), dialect)

    def of_range(
        self, path: Location, dialect: Dialect, after: int, span: int, offset: int
    ) -> _Scan | None:
        """None if the bytes need the opener: to mend them, or to say what is wrong with them."""
        with open(path, "rb") as file:
            start = _sentence_start(file, offset) if offset > after else after
            stop = _sentence_start(file, offset + span)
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


class _File:
    """What one file's scans need of those before them. It is given them in order."""

    def __init__(self, lexicon: Lexicon, name: str, dialect: Dialect, reject: Reject) -> None:
        self.lexicon, self.name, self.dialect, self.reject = lexicon, name, dialect, reject
        self.labels = _Prefixed(lexicon.add_labels, dialect.scheme, "_")
        self.sources = _Prefixed(lexicon.sources.add, dialect.language or "", name)
        self.line, self.opens_document, self.is_plain = 1, 1, True
        self.meter = Meter(f"reading {name}")

    def parses(self, scanned: Callable[[], _Scan], line: int) -> Iterator[Parse]:
        for row in (scan := scanned()).faults:
            self.reject(line + row[scanning.LINE], _problem(row, scan.dialect), "sentences")
        some, (words, labels, sources) = scan.sentences, scan.found
        words.numbers[words.places] = self.lexicon.add_types(words.missed)
        some.new_documents[0] |= self.opens_document
        self.line, self.opens_document = line + scan.lines, some.new_documents[-1]
        some = dataclasses.replace(
            some,
            words=words.numbers,
            labels=self.labels.completed(labels).astype(np.int16),
            sources=self.sources.completed(sources)[scan.kept],
            lines=np.minimum(some.lines + scan.unnamed * line, 2**32 - 1).astype(np.uint32),
            new_documents=some.new_documents[:-1],
        )
        self.meter.update(self.line, f"{self.line - 1:,} lines")
        yield Parse(some, line, scan.data, scan.token_lines, scan.dialect)

    def of_range(self, scanned: Callable[[], _Scan | None]) -> Iterator[Parse]:
        """Nothing, from the first range on that is not plain."""
        if self.is_plain and (scan := scanned()):
            yield from self.parses(lambda: scan, self.line)
        else:
            self.is_plain = False

    def check_labels(self) -> Iterator[Parse]:
        scheme = self.dialect.scheme
        if foreign := foreign_labels(scheme, (label or "_" for label in self.labels.own.strings)):
            log.warning(
                f"{self.name} was read by the labels of {scheme}, so {', '.join(foreign[:5])} made "
                "no phrases; give each parser's output as a file of its own"
            )
        return iter(())


class ParseReader:
    """Reads any number of files into one lexicon. Numbers never depend on the threads."""

    def __init__(self, lexicon: Lexicon, threads: int, largest: int = 1) -> None:
        """In a long file, a thread may take the `largest` number of ranges at once."""
        self.lexicon, self.threads, self.largest = lexicon, threads, largest
        self._pool, self._scratch = ThreadPoolExecutor(threads), threading.local()

    def read(
        self, text: Iterable[Block], name: str, reject: Reject, file: Location | None = None
    ) -> Iterator[Parse]:
        """`file` is where the text comes from, if that is a regular file in UTF-8."""
        return self._taken(self.steps(text, name, reject, file))

    def steps(
        self, text: Iterable[Block], name: str, reject: Reject, file: Location | None = None
    ) -> Iterator[Step]:
        """The same, for a caller that keeps the threads busy from one file to the next.

        As long as a file is plain, each thread reads its own bytes.
        """
        pieces = _by_dialect(text, name)
        if not (first := next(pieces, None)):
            return
        own, opening = _File(self.lexicon, name, first[1], reject), first[0].data
        scanner = _Scanner(self._scratch, self.lexicon.types, own.labels.own, own.sources.own)

        def streamed(some: Iterable[Piece]) -> Iterator[Step]:
            for piece in some:
                scanned = self._begun(scanner.of_piece, piece)
                yield functools.partial(own.parses, scanned, piece[0].first_line)

        yield from streamed([first])
        if file and _starts_with(file, opening) and (size := os.path.getsize(file)) > RANGE:
            span = RANGE * min(max(size // (4 * self.threads * RANGE), 1), self.largest)
            of_range = functools.partial(scanner.of_range, file, own.dialect, len(opening), span)
            for offset in itertools.takewhile(
                lambda _: own.is_plain, range(len(opening), size, span)
            ):
                yield functools.partial(own.of_range, self._begun(of_range, offset))
            yield lambda: self._taken(
                () if own.is_plain else streamed(_from_line(pieces, own.line))
            )
        else:
            yield from streamed(pieces)
        yield own.check_labels

    def _begun(self, work: Callable[[Any], Any], item: Any) -> Callable[[], Any]:
        """What waits for the result."""
        return self._pool.submit(work, item).result if self.threads > 1 else lambda: work(item)

    def _taken(self, steps: Iterable[Step]) -> Iterator[Parse]:
        for step in held_back(steps, lambda _: 2 * (self.threads - 1)):
            yield from step()


def _starts_with(path: Location, opening: bytes) -> bool:
    with open(path, "rb") as file:
        return file.read(len(opening)) == opening


def _problem(row: list[int], dialect: Dialect) -> str:
    if row[scanning.FAULT] == scanning.WRONG_WIDTH:
        cells = row[scanning.CELLS]
        return f"{cells} tab-separated columns, not {len(dialect.columns)}; mend the row"
    return f"in this sentence, {_FAULTS[row[scanning.FAULT]]}; mend it or parse it again"
