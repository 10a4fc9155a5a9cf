"""Files are written whole or not at all, by one job at a time, and never over a stranger's."""

import contextlib
import errno
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from fastajl.support.errors import FastajlError
from fastajl.support.stopping import unfinished

Location = str | os.PathLike[str]


def starts_with(pattern: bytes) -> Callable[[Path], bool]:
    """Recognises one of our text files by its first bytes."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(1024)) is not None

    return matches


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
