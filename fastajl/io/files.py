"""The one opener and the one decoder: files, folders and standard input, compressed or not."""

import codecs
import io
import itertools
import logging
import mimetypes
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fastajl.io.outputs import Location, without_outputs
from fastajl.support.errors import FastajlError, SettingError, bad_line

log = logging.getLogger(__name__)

STDIN = "-"
MAX_LINE = 1_000_000  # characters
FIRST_BLOCK, BLOCK = 1 << 18, 1 << 20  # a small first block lets a wrong file fail at once
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # splitlines() would also cut inside a word
_NO_TEXT = re.compile("(image|audio|video|font)/|text/css|.*javascript")


class Block(NamedTuple):
    first_line: int
    data: bytes  # UTF-8

    @property
    def text(self) -> str:
        return self.data.decode()

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]


class Fragment(NamedTuple):
    """Running text that comes from one place. Those of an input, end to end, are all its text."""

    text: str
    line: int = 0  # on which it starts, in a file that has lines
    place: str = ""  # in any other, such as "page 3"
    document: int = 0  # changes where a text by another hand begins
    id: Any = None
    offset: int | None = None  # the characters before it in its plain file or its record


def normal(word: str) -> str:
    """The form in which words are stored and looked up."""
    return unicodedata.normalize("NFC", word.strip().lower())


def display_name(source: Location) -> str:
    return "standard input" if source == STDIN else os.fspath(source)


def as_list(sources: Location | Iterable[Location]) -> list[Location]:
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources)


def expand(sources: Location | Iterable[Location]) -> list[Location]:
    """Replace each folder by the files below it."""
    files: list[Location] = []
    for source in as_list(sources):
        if source != STDIN and Path(source).is_dir():
            files += _files_in(Path(source))
        elif source == STDIN or Path(source).exists():
            files.append(source)
        else:
            raise FastajlError(f"{source}: no such file or folder; check the name")
    if not files:
        raise SettingError("name at least one input")
    return files


def _files_in(folder: Path) -> list[Path]:
    """But for hidden files, Word's lock files, pictures and the like, and fastajl's outputs."""
    found = sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )
    types = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine
    media = {path for path in found if _NO_TEXT.match(types.guess_type(path.name)[0] or "")}
    if media:
        log.warning(
            f"{folder}: left out {len(media):,} picture, sound, style or script file(s), such as "
            f"{min(media).name}"
        )
    if len(media) == len(found):
        raise FastajlError(f"{folder} is a folder with no files to read; name another input")
    return without_outputs([path for path in found if path not in media], folder)


def chunks(source: Location) -> Iterator[bytes]:
    """A file's bytes, uncompressed. It is opened when the first are asked for."""
    from xopen import xopen

    name, size = display_name(source), FIRST_BLOCK
    try:
        file = sys.stdin.fileno() if source == STDIN else source
        with open(file, "rb", closefd=source != STDIN) as raw, xopen(raw, "rb", threads=0) as plain:
            while data := plain.read(size):
                yield data
                size = BLOCK
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        if isinstance(error, OSError) and error.errno:
            raise FastajlError(f"cannot read {name}: {error.strerror}") from None
        raise FastajlError(f"{name} is a truncated or damaged archive; copy it again") from None


def decoded(data: Iterable[bytes], name: str, encoding: str) -> Iterator[Block]:
    """The very same characters, in blocks that end with a line unless that is overlong."""
    try:
        io.TextIOWrapper(io.BytesIO(), codec := codecs.lookup(encoding).name)
    except LookupError:
        raise SettingError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None
    if codec != "utf-8":
        texts = codecs.iterdecode(data, encoding, "surrogateescape")
        data = (text.encode(errors="surrogatepass") for text in texts)
    line = 1
    try:
        for piece in _cut_at_lines(data):
            if (at := _first_bad_byte(piece)) >= 0:
                line += _line_ends(piece[:at])
                raise UnicodeError
            yield Block(line, piece)
            line += _line_ends(piece)
    except UnicodeError:
        problem = (
            f"this is not {encoding} text; name its encoding with --encoding (such as cp1252 or "
            "utf-16), or save it as UTF-8 text or CSV"
        )
        raise bad_line(name, line, problem) from None


def tidied(data: bytes) -> bytes:
    """With LF at the end of every line, and no byte-order mark."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\xef" in data:
        data = data.replace(codecs.BOM_UTF8, b"")
    return data if data.endswith(b"\n") else data + b"\n"


def whole_lines(text: Iterable[Block], name: str) -> Iterator[Block]:
    """Decoded text, tidied for the readers of tables and parses."""
    for line, written in text:
        if (at := _first_long_line(data := tidied(written))) >= 0:
            problem = f"longer than {MAX_LINE:,} characters; break it into lines"
            raise bad_line(name, line + data.count(b"\n", 0, at), problem)
        yield Block(line, data)


def blocks(source: Location, encoding: str = "utf-8") -> Iterator[Block]:
    name = display_name(source)
    return whole_lines(decoded(chunks(source), name, encoding), name)


def joined(text: Iterable[Block], most: int) -> Iterator[Block]:
    """The same text in larger blocks: one, then two, and so on up to `most` at a time."""
    rest, count = iter(text), 1
    while some := list(itertools.islice(rest, count)):
        yield Block(some[0].first_line, b"".join(block.data for block in some))
        count = min(count + 1, most)


def numbered_lines(text: Iterable[Block]) -> Iterator[tuple[int, str]]:
    for block in text:
        yield from enumerate(block.lines(), block.first_line)


def _cut_at_lines(data: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in data:
        end = piece.rfind(b"\n") + 1
        end = piece.rfind(b"\r", end, -1) + 1 or end  # a last CR may be half of a CRLF
        if not end:
            rest += piece
            if len(rest) <= 4 * MAX_LINE + 8:
                continue
            piece, rest = rest, b""  # which is cut before its last character
            end = len(piece) - next((k for k in (1, 2, 3) if piece[-k] >> 6 != 2), 4)
        yield b"".join((rest, memoryview(piece)[:end]))
        rest = piece[end:]
    if rest:
        yield rest


def _line_ends(data: bytes) -> int:
    import numpy as np

    count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))
    return count + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else count


def _first_bad_byte(data: bytes) -> int:
    """The first that is zero or no part of UTF-8, or -1.

    Runs of ASCII are cut short first, since `bytes.decode` alone takes seven times the CPU time on
    a parse of Wikipedia, and holds the interpreter's lock throughout.
    """
    import numpy as np

    eights = np.frombuffer(data, np.uint64, len(data) // 8)
    kept = eights & np.uint64(0x8080808080808080) != 0
    kept[1:] |= kept[:-1]
    try:
        (eights[kept].tobytes() + data[8 * len(eights) :]).decode()
    except UnicodeDecodeError:
        good = re.split("[\0\udc80-\udcff]", data.decode(errors="surrogateescape"), maxsplit=1)[0]
        return len(good.encode())
    return data.find(0)


def _first_long_line(data: bytes) -> int:
    start = 0
    while start < len(data):
        if (end := data.rfind(b"\n", start, start + MAX_LINE + 1)) < 0:
            end = data.index(b"\n", start)
            if len(data[start:end].decode(errors="replace")) > MAX_LINE:
                return start
        start = end + 1
    return -1
