"""Files are written whole or not at all, by one job at a time, and never over anyone's work.

The formats have no room for a checksum. So the kind and the hash of each text file that is written
go in the user's state folder, as a receipt. Without a receipt that matches, a file may be edited.
"""

import codecs
import contextlib
import errno
import functools
import hashlib
import itertools
import logging
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from fastajl.support.errors import FastajlError
from fastajl.support.stopping import unfinished

log = logging.getLogger(__name__)

Location = str | os.PathLike[str]

COMPRESSED = (".gz", ".xz", ".bz2", ".zst")


def _header(pattern: str) -> bytes:
    """A spreadsheet may have saved it again with quotes, or with another separator."""
    return ('"?' + pattern.replace(",", '"?[,;\t]"?')).encode()


# How each kind of file starts, after any byte-order mark, in every release.
STARTS = {
    "cupt file": rb"# global\.columns .*\r?\n# generator = fastajl tag",
    "parse": rb"# global\.columns .*\r?\n# generator = fastajl\r?\n",
    "table of marks": _header(r"phrase,(\w+,)*score,literal,found,"),
    "table of reviewed rows": _header("expression,phrase,kind,class,confidence,"),
    "JSON file of marks": rb'\[\]\s*$|\[?\{("id": .*)?"text": ?"(?:[^"\\]|\\.)*+", ?"expressions"',
    "marked page": rb'(?s)<!doctype html>.{,200}<meta name="generator" content="fastajl tag">',
    "report": rb'(?s)<!doctype html>.{,200}<meta name="generator" content="fastajl">',
    "score table": _header("phrase,kind,score,basis,count"),
    "sweep table": _header("learning_rate,l2,seed,"),
    "vector file": rb"0\d+ \d+\n",
    "list of occurrences": rb'phrase\tkind\tsentence|\[\]\s*$|\[\{"phrase',
    "tuple table": rb"subject\tverb\tobject\tpreposition\tnoun\tcount",
    **{
        f"{kind} file": rb"(?s)\x89HDF.{,4096}?fastajl " + kind.encode()
        for kind in ("corpus", "model", "checkpoint", "lsa")
    },
}
PRINTED = "redirected output"
# Those that can be read again, with what is nearest to the original text first.
_READABLE = ("parse", "cupt file", PRINTED, "tuple table", "corpus file", "model file")
_HEAD = 1 << 16  # bytes


def format_of(location: Location) -> str:
    """The suffix that names a file's format: ".csv" for marks.CSV and for marks.csv.gz."""
    path = Path(os.fspath(location).lower())
    return Path(path.stem).suffix if path.suffix in COMPRESSED else path.suffix


@contextlib.contextmanager
def write(location: Location, kind: str, inputs: Iterable[Location] = ()) -> Iterator[BinaryIO]:
    """As `claim`, for a file that people may edit. One that may be edited gets another name.

    A name that ends in .gz or the like is compressed, and CSV gets the byte-order mark that Excel
    needs. A `kind` that is not in STARTS is known by its receipt alone.
    """
    from xopen import xopen

    path, packing = Path(location).resolve(), Path(location).suffix.lower()

    def is_kind(path: Path) -> bool:
        return _is_untouched(path, kind) or _starts_as(path, kind, _head(path))

    with claim(location, kind, is_kind, inputs) as raw:
        with (
            xopen(raw, "wb", threads=0, format=packing[1:])  # type: ignore[call-overload]
            if packing in COMPRESSED
            else contextlib.nullcontext(raw)
        ) as file:
            if format_of(location) == ".csv" or kind == "score table":
                file.write(codecs.BOM_UTF8)
            yield file
        raw.seek(0)
        digest = _digest(raw)
        os.fsync(raw.fileno())  # so that a full disk is met before the older file moves
        if path.is_file() and path.stat().st_size and not _is_untouched(path, kind):
            _set_aside(path, kind, digest)
    _give_receipt(path, kind, digest)


def print_csv(text: str) -> None:
    """A pipe or a terminal gets no byte-order mark, and a new file does."""
    sys.stdout.write("\ufeff" * _prints_to_new_file() + text)


def _prints_to_new_file() -> bool:
    try:
        status = os.fstat(sys.stdout.fileno())
    except (OSError, ValueError):
        return False
    return stat.S_ISREG(status.st_mode) and not status.st_size


@contextlib.contextmanager
def noting_redirection() -> Iterator[None]:
    """Give a receipt to the file that `> FILE` fills, on a system that tells its name."""
    path = Path("/dev/stdout").resolve() if _prints_to_new_file() else None
    yield
    if path and path.is_file():
        with contextlib.suppress(OSError), path.open("rb") as file:
            _give_receipt(path, PRINTED, _digest(file))


def without_outputs(files: Sequence[Path], folder: Location) -> list[Path]:
    """The files of a folder, but for those that fastajl wrote, which are counted in a note.

    A folder that holds nothing else was named for them, and gives those of one kind.
    """
    kinds = [kind_of(path) for path in files]
    wanted = next((kind for kind in (None, *_READABLE) if kind in kinds), None)
    if left := [path for path, kind in zip(files, kinds, strict=True) if kind != wanted]:
        if len(left) == len(files):
            raise FastajlError(f"{folder} holds only fastajl's own outputs; name another input")
        log.warning(
            f"{folder}: left out {len(left):,} file(s) that fastajl wrote, such as {left[0].name}; "
            "to read one, name it"
        )
    return [path for path, kind in zip(files, kinds, strict=True) if kind == wanted]


def kind_of(path: Path) -> str | None:
    """Which of fastajl's outputs this is, edited or not; None for anyone else's file."""
    if not path.is_file():
        return None
    with contextlib.suppress(OSError, ValueError):
        if os.path.samestat(os.fstat(sys.stdout.fileno()), path.stat()):
            return PRINTED
    head, noted = _head(path), _receipt(path)[0]
    for kind in STARTS:  # people give their own tuples the header that ours have
        if _starts_as(path, kind, head) and (kind != "tuple table" or kind == noted):
            return kind
    return noted if noted and _is_untouched(path, noted) else None


def _head(path: Path) -> bytes:
    from xopen import xopen

    openers: list[Callable[..., Any]] = [functools.partial(xopen, threads=0), open]
    for opener in openers:  # a name may only claim to be .gz
        # Each decompressor has errors of its own, and a reader of the file will report them.
        with contextlib.suppress(Exception), opener(path, "rb") as file:
            return file.read(_HEAD).removeprefix(codecs.BOM_UTF8)
    return b""


def _starts_as(path: Path, kind: str, head: bytes) -> bool:
    if kind == "cupt file":  # version 0.1 signed its copy of a parse in this way
        with contextlib.suppress(OSError, AttributeError):
            signature = f"{path.stat().st_size} {path.stat().st_mtime_ns}".encode()
            if os.getxattr(path, "user.fastajl.tag") == signature:
                return True
    return kind in STARTS and re.match(STARTS[kind], head) is not None


def _digest(file: BinaryIO) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def _receipt_path(path: Path) -> Path:
    from platformdirs import user_state_path

    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    return user_state_path("fastajl") / "receipts" / name


def _receipt(path: Path) -> tuple[str, str]:
    try:
        kind, _, digest = _receipt_path(path).read_text("ascii").partition("\n")
    except (OSError, ValueError):
        return "", ""
    return kind, digest


def _give_receipt(path: Path, kind: str, digest: str) -> None:
    with contextlib.suppress(OSError):  # without one, the next run keeps this file
        (receipt := _receipt_path(path)).parent.mkdir(0o700, parents=True, exist_ok=True)
        receipt.write_text(f"{kind}\n{digest}", "ascii")


def _is_untouched(path: Path, kind: str) -> bool:
    noted, digest = _receipt(path)
    if noted != kind:
        return False
    with path.open("rb") as file:
        return _digest(file) == digest


def _set_aside(path: Path, kind: str, new_digest: str) -> None:
    """marks.csv becomes marks.old.csv, or marks.old2.csv, unless the new file is the same."""
    with path.open("rb") as file:
        if (digest := _digest(file)) == new_digest:
            return
    ending = "".join(path.suffixes[-2 if path.suffix.lower() in COMPRESSED else -1 :])
    stem, numbers = path.name.removesuffix(ending), itertools.chain([""], itertools.count(2))
    names = (path.with_name(f"{stem}.old{number}{ending}") for number in numbers)
    kept = next(name for name in names if not os.path.lexists(name))
    noted, written = _receipt(path)
    path.rename(kept)
    _give_receipt(kept, kind, "")
    state = "has been" if noted == kind and written != digest else "may have been"
    log.warning(f"{path.name} {state} edited, so it is kept as {kept}")


@contextlib.contextmanager
def claim(
    location: Location, kind: str, is_kind: Callable[[Path], bool], inputs: Iterable[Location] = ()
) -> Iterator[BinaryIO]:
    """Open a file that takes the name `location` when the block ends without an error.

    The temporary file has a fixed name and is itself the lock. So a second job is refused, the
    system frees a killed job's claim, and the next job reuses what that one left.
    """
    path = Path(location).resolve()
    partial = path.with_name(f".{path.name}.partial")
    try:
        _check_replaceable(path, kind, is_kind, inputs)
        file = _lock(partial, path)
    except OSError as error:
        raise FastajlError(
            f"cannot write {location}: {error.strerror}; choose a writable folder with -o"
        ) from None
    unfinished.add(partial)
    try:
        _inherit_access(path, partial)
        yield file
        file.flush()
        os.fsync(file.fileno())
        if sys.platform == "win32":  # which cannot rename an open file
            file.close()
        partial.replace(path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise FastajlError(
                f"cannot write {location}: {error.strerror}. Any older file is unchanged; "
                "free some space, or choose another folder with -o"
            ) from None
        raise
    finally:
        unfinished.discard(partial)
        with contextlib.suppress(OSError):
            file.close()


def _check_replaceable(
    path: Path, kind: str, is_kind: Callable[[Path], bool], inputs: Iterable[Location]
) -> None:
    if not path.exists():
        return
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise FastajlError(f"{path} is also an input; choose another output name")
    if not path.is_file() or (path.stat().st_size and not is_kind(path)):
        raise FastajlError(
            f"{path} exists and is not a fastajl {kind}; remove it or choose another output name"
        )
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):  # root may access anything
        raise FastajlError(f"{path} is read-only; make it writable, or choose another output name")


def _inherit_access(path: Path, partial: Path) -> None:
    """Before a byte is written, so that a private file's successor is never open to others."""
    if not path.exists():
        return
    old = path.stat()
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with contextlib.suppress(OSError, AttributeError):  # not ours to give away, or Windows
            os.chown(partial, owner, group)
    with contextlib.suppress(OSError):  # a file system without permissions
        shutil.copystat(path, partial)  # the mode, and any access control list
        os.utime(partial)


def _lock(partial: Path, path: Path) -> BinaryIO:
    from filelock import lock_descriptor

    flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
    while True:
        file = os.fdopen(os.open(partial, flags, 0o666), "r+b")
        with contextlib.suppress(OSError):  # a network file system mounted without locks
            if not lock_descriptor(file.fileno(), blocking=False):
                file.close()
                raise FastajlError(
                    f"another job is writing {path}; wait for it, or choose another output name"
                )
        # The job that held the lock may have renamed this file in the meantime.
        if partial.exists() and os.path.samestat(os.fstat(file.fileno()), partial.stat()):
            file.truncate(0)
            return file
        file.close()


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FastajlError(
            f"cannot make the folder {folder}: {error.strerror}; choose another"
        ) from None
