"""The JIT options of every kernel, and the three ways to mark a function for compiling."""

import functools
import gc
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba

from fastajl.kernels import internals
from fastajl.kernels.cache import CacheEntry
from fastajl.kernels.simd.flat import type_of

log = logging.getLogger(__name__)

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Without "nnan" and "ninf", which would compile the check for divergence away.
    "fastmath": {"contract", "arcp", "nsz", "reassoc"},
}
_njit: Any = numba.njit  # its stubs take no options from a dictionary
_compiling = threading.Lock()

Function = Callable[..., Any]
Signature = tuple[Any, ...]


def stage(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return internals.with_one_integer(_njit(**_OPTIONS | internals.stage_options())(function))


def inline(function: Function) -> Function:
    """Compile a small function into its callers."""
    options = _OPTIONS | internals.stage_options() | {"forceinline": True}
    return internals.with_one_integer(_njit(**options)(function))


class Kernel:
    """A function that Python calls, compiled once for each set of argument types."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.dispatchers: dict[Signature, Any] = {}
        self.under_way: dict[Signature, Callable[[], object]] = {}  # waits for another process

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled_for(*arguments)(*arguments)

    def compiled_for(self, *arguments: Any) -> Function:
        """The machine code for such arguments. It checks no types, so it barely holds the GIL."""
        return self.compiled(signature_of(arguments))

    def is_built_for(self, *arguments: Any) -> bool:
        """Whether the cache holds that code."""
        return CacheEntry(self.function, signature_of(arguments)).is_sound()

    def compiled(self, signature: Signature) -> Function:
        with _compiling:
            if signature not in self.dispatchers:
                if wait := self.under_way.pop(signature, None):
                    wait()
                self.dispatchers[signature] = self._compile(signature)
        return self.dispatchers[signature].get_overload(signature)

    def _compile(self, signature: Signature) -> Any:
        njit = functools.partial(_njit, self.function, **_OPTIONS, **internals.kernel_options())
        entry, dispatcher = CacheEntry(self.function, signature), None
        try:
            if not entry.is_sound():
                say_compiling()
                entry.clear()
            with entry.in_use():
                dispatcher = internals.loading_quickly(njit(cache=True))
            with no_garbage_collection():
                dispatcher.compile(signature)
            if dispatcher.stats.cache_misses:
                entry.seal()
        except OSError as error:
            _say_once(f"cannot keep compiled kernels ({error.strerror}); set FASTAJL_CACHE")
            if dispatcher is None or not dispatcher.signatures:
                dispatcher = njit()
                dispatcher.compile(signature)
        return dispatcher


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For work that makes millions of objects that live on, since each sweep would visit all."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def signature_of(arguments: tuple[Any, ...]) -> Signature:
    return tuple(type_of(argument) for argument in arguments)


def say_compiling() -> None:
    _say_once("compiling kernels for this CPU; later runs reuse them")


@functools.cache
def _say_once(message: str) -> None:
    log.info(message)


def bound(kernel: Kernel) -> Callable[..., Any]:
    """Every call must pass the types and the numbers of columns that the first one did."""
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or kernel.compiled_for(*arguments)
        return compiled(*arguments)

    return call
