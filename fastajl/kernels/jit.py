"""The JIT options of every kernel, and the compile cache."""

import functools
import hashlib
import logging
import os
import pickle
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.registry import cpu_target

from fastajl.kernels.linking import KernelCompiler, StageCompiler
from fastajl.kernels.simd.flat import type_of

log = logging.getLogger(__name__)

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Without "nnan" and "ninf", which would compile the check for divergence away.
    "fastmath": {"contract", "arcp", "nsz", "reassoc"},
    # Kernels allocate nothing, and reference counts would be cache lines that all threads write.
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": StageCompiler}
_compiling = threading.Lock()

Function = Callable[..., Any]


def stage(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return numba.njit(**_INNER)(function)


def inline(function: Function) -> Function:
    """Compile a small function into its callers."""
    return numba.njit(**_INNER, forceinline=True)(function)


class Kernel:
    """A function that Python calls, compiled once for each set of argument types."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.dispatchers: dict[tuple[Any, ...], Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled_for(*arguments)(*arguments)

    def compiled_for(self, *arguments: Any) -> Function:
        """The machine code for such arguments. It checks no types, so it barely holds the GIL."""
        signature = tuple(type_of(argument) for argument in arguments)
        with _compiling:
            if signature not in self.dispatchers:
                self.dispatchers[signature] = self._compile(signature)
        return self.dispatchers[signature].get_overload(signature)

    def _compile(self, signature: tuple[Any, ...]) -> Any:
        dispatcher = numba.njit(**_OPTIONS, pipeline_class=KernelCompiler)(self.function)
        folder = cache_folder(self.function, signature)
        if not any(folder.glob("*/*.nbi")):
            _say_once("compiling kernels for this CPU; later runs reuse them")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            _cache_in(dispatcher, folder)
            dispatcher.compile(signature)
        except OSError as error:
            _say_once(f"cannot keep compiled kernels ({error.strerror}); set FASTAJL_CACHE")
            if signature not in dispatcher.overloads:
                dispatcher.compile(signature)
        except (EOFError, pickle.UnpicklingError):  # a node went down before its write was synced
            shutil.rmtree(folder, ignore_errors=True)
            dispatcher.compile(signature)
        return dispatcher


def cache_folder(function: Function, signature: tuple[Any, ...]) -> Path:
    """One folder for each source, compiler, CPU and signature.

    Numba's own key misses edits to a callee in another file. It also numbers a function's
    signatures in order of arrival, so jobs that compile at once could swap them.
    """
    root = Path(os.environ.get("FASTAJL_CACHE") or platformdirs.user_cache_dir("fastajl"))
    name = hashlib.sha256(f"{function.__qualname__}{signature}".encode()).hexdigest()[:16]
    return root / _build(Path(function.__code__.co_filename)) / name


def _sources(file: Path) -> list[Path]:
    """What a kernel in this file can call: its own group, and the toolkit that all groups share."""
    kernels = Path(__file__).parent
    if not file.is_relative_to(kernels):
        return [file, *sorted(kernels.rglob("*.py"))]
    folders = {kernels, kernels / "simd", file.parent}
    return sorted(source for folder in folders for source in folder.glob("*.py"))


@functools.cache
def _build(file: Path) -> str:
    cpu = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(
        repr((cpu, numba.__version__, sys.version, os.getenv("NUMBA_BOUNDSCHECK"))).encode()
    )
    for source in _sources(file):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _cache_in(dispatcher: Any, folder: Path) -> None:
    config: Any = numba.config
    before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = before


@functools.cache
def _say_once(message: str) -> None:
    log.info(message)
