"""Kernels in plain Python, for work that is often over before a compiler has started.

Such a kernel and the functions that it calls carry no decorator of Numba's. So a short text is
done without importing Numba, and a long one runs the same code compiled.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

LITTLE = 3000  # tokens, below which plain Python is done before compiled code has loaded
SHORT = 200  # tokens in a sentence; some rules take the square of its length

Function = Callable[..., Any]


class PlainKernel:
    """Marks the function that Python calls. Each job takes a `runner` of its own."""

    def __init__(self, function: Function) -> None:
        self.function = function

    @functools.cached_property
    def compiled(self) -> Any:
        from fastajl.kernels.jit import Kernel

        return Kernel(_with_stages(self.function))

    def interpreted(self, *arguments: Any) -> Any:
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

    return flat.prefetch_row if function is prefetch_row else stage(_with_stages(function))


def _viewed(value: Any) -> Any:
    """A memory view gives Python's own integers, which never overflow, and checks every index."""
    if isinstance(value, np.ndarray):
        return memoryview(value) if value.size else ()  # type: ignore[arg-type]
    return type(value)(*map(_viewed, value)) if isinstance(value, tuple) else value
