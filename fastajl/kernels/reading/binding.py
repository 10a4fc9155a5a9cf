"""Spares a kernel that is called for every block the working out of its arguments' types."""

from collections.abc import Callable
from typing import Any

from fastajl.kernels.jit import Kernel


def bound(kernel: Kernel) -> Callable[..., Any]:
    """Every call must pass the types and the numbers of columns that the first one did."""
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or kernel.compiled_for(*arguments)
        return compiled(*arguments)

    return call
