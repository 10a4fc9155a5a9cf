"""Text in: files, folders and standard input, compressed or not, in blocks of whole lines."""

import codecs
import contextlib
import io
import itertools
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from fastajl.io.outputs import Location
from fastajl.support.errors import FastajlError, SettingError, bad_line

STDIN = "-"
MAX_LINE = 1_000_000  # characters
FIRST_BLOCK, BLOCK = 1 << 18, 1 << 20  # a small first block lets a wrong file fail at once


class Block(NamedTuple):
    first_line: int
    data: bytes  # UTF-8, ending with a newline

    @property
    def text(self) -> str:
        return self.data.decode()

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]  # splitlines() would also cut inside a word


def normal(word: str) -> str:
    """The form in which words are stored and looked up."""
    return unicodedata.normalize("NFC", word.strip().lower())


def display_name(source: Location) -> str:
    return "standard input" if source == STDIN else os.fspath(source)


def as_list(sources: Location | Iterable[Location]) -> list[Location]:
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources)


def expand(sources: Location | Iterable[Location]) -> list[Location]:
    """Replace each folder by the files below it, hidden ones apart."""
    files: list[Location] = []
    for source in as_list(sources):
        if source != STDIN and Path(source).is_dir():
            found = sorted(
                path
                for path in Path(source).rglob("*")
                if not path.is_dir()
                and not any(part.startswith(".") for part in path.relative_to(source).parts)
            )
            if not found:
                raise FastajlError(f"{source} is a folder with no files; name another input")
            files += found
        elif source == STDIN or Path(source).exists():
            files.append(source)
        else:
            raise FastajlError(f"{source}: no such file or folder; check the name")
    if not files:
        raise SettingError("name at least one input")
    return files


@contextlib.contextmanager
def uncompressed(source: Location) -> Iterator[BinaryIO]:
    from xopen import xopen

    file = sys.stdin.fileno() if source == STDIN else source
    with open(file, "rb", closefd=source != STDIN) as raw, xopen(raw, "rb", threads=0) as plain:
        yield plain


def blocks(source: Location, encoding: str = "utf-8") -> Iterator[Block]:
    import numpy as np

    name, line = display_name(source), 1
    try:
        io.TextIOWrapper(io.BytesIO(), codec := codecs.lookup(encoding).name)
    except LookupError:
        raise SettingError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None
    undecodable = (
        f"this is not {encoding} text; name its encoding with --encoding (such as cp1252 or "
        "utf-16), or save it as UTF-8 text or CSV"
    )
    try:
        with uncompressed(source) as file:
            for data in _whole_lines(file.read if codec == "utf-8" else _as_utf8(file, encoding)):
                if (at := data.find(0)) >= 0:
                    raise bad_line(name, line + data.count(b"\n", 0, at), undecodable)
                if (at := _first_long_line(data)) >= 0:
                    problem = f"longer than {MAX_LINE:,} characters; break it into lines"
                    raise bad_line(name, line + data.count(b"\n", 0, at), problem)
                try:
                    if "\ufeff" in _beyond_ascii(data).decode():
                        data = data.replace(codecs.BOM_UTF8, b"")
                except UnicodeDecodeError:
                    line += _first_undecodable_line(data)
                    raise
                yield Block(line, data)
                line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))
    except UnicodeError:
        raise bad_line(name, line, undecodable) from None
    except Exception as error:  # each decompressor has errors of its own
        if isinstance(error, FastajlError | MemoryError):
            raise
        if isinstance(error, OSError) and error.errno:
            raise FastajlError(f"cannot read {name}: {error.strerror}") from None
        raise FastajlError(f"{name} is a truncated or damaged archive; copy it again") from None


def joined(text: Iterable[Block], most: int) -> Iterator[Block]:
    """The same text in larger blocks: one, then two, and so on up to `most` at a time."""
    rest, count = iter(text), 1
    while some := list(itertools.islice(rest, count)):
        yield Block(some[0].first_line, b"".join(block.data for block in some))
        count = min(count + 1, most)


def numbered_lines(text: Iterable[Block]) -> Iterator[tuple[int, str]]:
    for block in text:
        yield from enumerate(block.lines(), block.first_line)


def _as_utf8(file: BinaryIO, encoding: str) -> Callable[[int], bytes]:
    text = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
    return lambda size: text.read(size).encode(errors="surrogatepass")


def _whole_lines(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """Pieces that end with a line, with LF for CR and CRLF. Only an overlong line is cut."""
    rest, size = b"", FIRST_BLOCK
    while (piece := read(size)) or rest:
        end = piece.rfind(b"\n") + 1
        end = piece.rfind(b"\r", end, -1) + 1 or end  # a last CR may be half of a CRLF
        if piece and not end and len(rest) <= 4 * MAX_LINE + 4:
            rest += piece
            continue
        data, rest, size = b"".join((rest, memoryview(piece)[:end])), piece[end:], BLOCK
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield data if data.endswith(b"\n") else data + b"\n"


def _beyond_ascii(data: bytes) -> bytes:
    """`data` with its long runs of ASCII cut short, which is valid UTF-8 just when `data` is."""
    import numpy as np

    eights = np.frombuffer(data, np.uint64, len(data) // 8)
    kept = eights & np.uint64(0x8080808080808080) != 0
    kept[1:] |= kept[:-1]
    return eights[kept].tobytes() + data[8 * len(eights) :]


def _first_undecodable_line(data: bytes) -> int:
    try:
        return data.decode().count("\n")
    except UnicodeDecodeError as error:
        return data.count(b"\n", 0, error.start)


def _first_long_line(data: bytes) -> int:
    start = 0
    while start < len(data):
        if (end := data.rfind(b"\n", start, start + MAX_LINE + 1)) < 0:
            end = data.index(b"\n", start)
            if len(data[start:end].decode(errors="replace")) > MAX_LINE:
                return start
        start = end + 1
    return -1
