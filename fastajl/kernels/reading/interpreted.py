"""Runs a kernel as plain Python, which for a short text is over before a compiler has started."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from fastajl.kernels.jit import Kernel


@functools.cache
def _plain(function: Any) -> Callable[..., Any]:
    """A copy that calls the plain versions of its stages."""
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if hasattr(names.get(name), "py_func"):
            names[name] = _plain(names[name].py_func)
    return FunctionType(function.__code__, names)


def _viewed(value: Any) -> Any:
    """A memory view gives Python's own integers, which never overflow, and checks every index."""
    if isinstance(value, np.ndarray):
        return memoryview(value) if value.size else ()  # type: ignore[arg-type]
    return type(value)(*map(_viewed, value)) if isinstance(value, tuple) else value


def interpreted(kernel: Kernel) -> Callable[..., Any]:
    return lambda *arguments: _plain(kernel.function)(*map(_viewed, arguments))
