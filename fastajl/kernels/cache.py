"""Where compiled kernels are kept between runs, and whether they can be trusted."""

import functools
import hashlib
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba

from fastajl.kernels import internals
from fastajl.kernels.simd import instructions
from fastajl.support.remembering import cache_folder

_config: Any = numba.config
_IMPORT = re.compile(r"(?m)^from (fastajl[\w.]*) import (\([^)]*\)|.*)")
_COMPILING = ("jit.py", "internals.py", "simd/flat.py")  # which shape every kernel


class CacheEntry:
    """One folder for each source, compiler, CPU and signature, sealed with a checksum.

    Numba's own key misses edits to a callee in another file. It numbers a function's signatures
    in order of arrival, so jobs that compile at once could swap them. And it runs whatever it
    finds, so damaged machine code would crash every later run.
    """

    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...]) -> None:
        name = hashlib.sha256(f"{function.__qualname__}{signature}".encode()).hexdigest()[:16]
        self.folder = cache_folder() / _build(Path(function.__code__.co_filename)) / name
        self.checksum_file = self.folder / "checksum"

    def is_sound(self) -> bool:
        try:
            return self.checksum_file.read_bytes() == self._checksum()
        except OSError:
            return False

    def seal(self) -> None:
        self.checksum_file.write_bytes(self._checksum())

    def clear(self) -> None:
        for file in self._files():
            file.unlink(missing_ok=True)

    def create(self) -> None:
        """Raises OSError if it is not writable, where Numba would write beside the source."""
        self.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.folder).close()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """A function that is given to `njit` meanwhile keeps its code here."""
        self.create()
        before, _config.CACHE_DIR = _config.CACHE_DIR, str(self.folder)
        try:
            yield
        finally:
            _config.CACHE_DIR = before

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("*/*.nb[ic]"))

    def _checksum(self) -> bytes:
        digest = hashlib.sha256()
        for file in self._files():
            with suppress(FileNotFoundError):  # another job is rebuilding it
                digest.update(file.read_bytes())
        return digest.hexdigest().encode()


def _sources(file: Path) -> list[Path]:
    """What a kernel in this file can call or read: the package's modules that it imports."""
    root, found = Path(__file__).parent.parent, [file]
    for source in found:
        for module, names in _IMPORT.findall(source.read_text("utf-8")):
            home = root.joinpath(*module.split(".")[1:])
            for one in (home, *(home / name for name in re.findall(r"\w+", names))):
                if (path := one.with_suffix(".py")) not in found and path.is_file():
                    found.append(path)
    return sorted({*found, *map((root / "kernels").joinpath, _COMPILING)})


@functools.cache
def _build(file: Path) -> str:
    compiler = numba.__version__, sys.version, internals.USED, _config.BOUNDSCHECK
    cpu = instructions.NAME, instructions.FEATURES, instructions.LANES
    digest = hashlib.sha256(repr((compiler, cpu, str(file))).encode())
    for source in _sources(file):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
