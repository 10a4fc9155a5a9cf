"""Work shared among processes that end with their parent, and whose death is a plain error."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from typing import TypeVar

from fastajl.support.errors import FastajlError

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """`work` for each of `items`, in order: in `count` processes, or in this one if that is 1."""
    if count == 1:
        yield from map(work, items)
        return
    from joblib import Parallel, delayed

    follow = functools.partial(_end_with, os.getpid())
    parallel = Parallel(count, return_as="generator", batch_size=1, initializer=follow)
    try:
        yield from parallel(delayed(work)(item) for item in items)
    except BrokenExecutor:
        raise FastajlError(
            "a worker process was killed, most likely for lack of memory; "
            "use fewer --threads, or ask for more memory"
        ) from None


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
