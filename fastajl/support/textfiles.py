"""Text in: files, folders and standard input, compressed or not, in blocks of whole lines."""

import codecs
import io
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fastajl.support.errors import FastajlError, SettingError, bad_line
from fastajl.support.outputs import Location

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


def blocks(source: Location, encoding: str = "utf-8") -> Iterator[Block]:
    import numpy as np
    from xopen import xopen

    name, line, size = display_name(source), 1, FIRST_BLOCK
    try:
        io.TextIOWrapper(io.BytesIO(), codec := codecs.lookup(encoding).name)
    except LookupError:
        raise SettingError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None
    undecodable = (
        f"this is not {encoding} text; name its encoding with --encoding (such as cp1252 or "
        "utf-16), or save it as UTF-8 text or CSV"
    )
    # Latin-1 hands UTF-8 bytes through as they are, which spares encoding them again.
    source_codec, target_codec = ("latin-1",) * 2 if codec == "utf-8" else (encoding, "utf-8")
    try:
        with (
            open(
                sys.stdin.fileno() if source == STDIN else source, "rb", closefd=source != STDIN
            ) as raw,
            xopen(raw, "rt", threads=0, encoding=source_codec, errors="surrogateescape") as file,
        ):
            while text := file.read(size):
                text += file.readline(4 * MAX_LINE + 4)
                data = (text if text.endswith("\n") else text + "\n").encode(
                    target_codec, "surrogatepass"
                )
                try:
                    text = data.decode()
                except UnicodeDecodeError as error:
                    line += data.count(b"\n", 0, error.start)
                    raise
                if "\ufeff" in text:
                    data = data.replace(codecs.BOM_UTF8, b"")
                if (at := data.find(0)) >= 0:
                    raise bad_line(name, line + data.count(b"\n", 0, at), undecodable)
                if (at := _first_long_line(text)) >= 0:
                    problem = f"longer than {MAX_LINE:,} characters; break it into lines"
                    raise bad_line(name, line + text.count("\n", 0, at), problem)
                yield Block(line, data)
                line, size = (
                    line + int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10)),
                    BLOCK,
                )
    except UnicodeError:
        raise bad_line(name, line, undecodable) from None
    except Exception as error:  # each decompressor has errors of its own
        if isinstance(error, FastajlError | MemoryError):
            raise
        if isinstance(error, OSError) and error.errno:
            raise FastajlError(f"cannot read {name}: {error.strerror}") from None
        raise FastajlError(f"{name} is a truncated or damaged archive; copy it again") from None


def numbered_lines(text: Iterable[Block]) -> Iterator[tuple[int, str]]:
    for block in text:
        yield from enumerate(block.lines(), block.first_line)


def _first_long_line(text: str) -> int:
    start = 0
    while start < len(text):
        if (end := text.rfind("\n", start, start + MAX_LINE + 1)) < 0:
            return start
        start = end + 1
    return -1
