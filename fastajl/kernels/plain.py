"""Kernels in plain Python, for work that is often over before a compiler has started.

Such a kernel and the functions that it calls carry no decorator of Numba's. So a short text is
done without importing Numba, and a long one runs the same code compiled.
"""

import functools
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

LITTLE = 3000  # tokens, below which plain Python is done before compiled code has loaded
SHORT = 200  # tokens in a sentence; some rules take the square of its length
MANY = 60_000  # items, which plain Python is through with before Numba has started
WIDE = 64  # bytes that a kernel may take at once, and so the padding that a text needs at its end

Function = Callable[..., Any]


class PlainKernel:
    """Marks the function that Python calls. Each job on sentences takes a `runner`."""

    def __init__(self, function: Function) -> None:
        self.function, self._items = function, 0
        self._loaded: Function | None = None
        self._is_built: bool | None = None

    def __call__(self, items: int, *arguments: Any) -> Any:
        """For a small loop over so many items. Every call must pass the same types."""
        self._items += items
        if self._is_built is None and self._items > LITTLE and "numba" in sys.modules:
            self._is_built = self.compiled.is_built_for(*arguments)
        if not self._loaded and self._items > (LITTLE if self._is_built else MANY):
            self._loaded = self.compiled.compiled_for(*arguments)
        return (self._loaded or self.interpreted)(*arguments)

    @functools.cached_property
    def compiled(self) -> Any:
        from fastajl.kernels.jit import Kernel

        return Kernel(_with_stages(self.function))

    def interpreted(self, *arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # a hash wraps around
            return self.function(*map(_viewed, arguments))

    def runner(self, patience: int = 0) -> "Runner":
        return Runner(self, patience)


class Runner:
    """Interprets a job's first tokens, and up to `patience` rather than wait for a first build."""

    def __init__(self, kernel: PlainKernel, patience: int) -> None:
        self.kernel, self.patience, self.tokens = kernel, patience, 0
        self._compiled: Function | None = None

    def for_text(self, starts: np.ndarray, *arguments: Any) -> Function:
        """How to run the kernel, with such arguments, on the sentences that begin at `starts`."""
        if self._compiled:
            return self._compiled
        self.tokens += int(starts[-1])
        longest = np.diff(starts).max(initial=0)
        if self.tokens < LITTLE and longest <= SHORT:
            return self.kernel.interpreted
        is_bearable = self.tokens < self.patience and longest <= 5 * SHORT
        if is_bearable and not self.kernel.compiled.is_built_for(*arguments):
            return self.kernel.interpreted
        self._compiled = compiled = self.kernel.compiled.compiled_for(*arguments)
        return compiled


# These stand for the instructions of the same names in `simd.flat`.


def load_eight(text: np.ndarray, at: int) -> np.uint64:
    return np.uint64(int.from_bytes(text[at : at + 8], "little"))


def copy_wide(source: np.ndarray, start: int, target: np.ndarray, at: int) -> None:
    target[at : at + WIDE] = source[start : start + WIDE]


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def prefetch_row(array: np.ndarray, row: int) -> None:
    """Compiled, it starts to fetch a row from memory. The row need not exist."""


def _with_stages(function: Any) -> Function:
    """A copy that calls compiled versions of the functions that it names."""
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(names.get(name), FunctionType):
            names[name] = _staged(names[name])
    return FunctionType(function.__code__, names)


@functools.cache
def _staged(function: Function) -> Function:
    from fastajl.kernels.jit import stage
    from fastajl.kernels.simd import flat

    if function.__module__ == __name__:
        return getattr(flat, function.__name__)
    return stage(_with_stages(function))


def _viewed(value: Any) -> Any:
    """A memory view gives Python's own integers, which never overflow, and checks every index."""
    if isinstance(value, np.ndarray):
        return memoryview(value) if value.size else ()  # type: ignore[arg-type]
    return type(value)(*map(_viewed, value)) if isinstance(value, tuple) else value
