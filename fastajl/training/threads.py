"""Python threads that take turns at a list of short kernel calls, while the caller watches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

WATCH_EVERY = 0.05  # seconds

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads(ThreadPoolExecutor):
    def __init__(self, count: int) -> None:
        super().__init__(count, "fastajl")
        self.count = count

    def share(
        self,
        work: Callable[[int, Item], Result],
        items: Sequence[Item],
        watch: Callable[[list[Result]], bool] | None = None,
        spare: int = 0,
    ) -> list[Result]:
        """Call work(thread, item) for the items in order, until `watch` answers True.

        An item that was begun is finished, so the work done is always a prefix of the items.
        So many threads as are `spare` take no part.
        """
        pending, results, halt = iter(items), [], threading.Event()
        lock = threading.Lock()

        def take_turns(thread: int) -> None:
            while not halt.is_set():
                with lock:
                    item = next(pending, halt)
                if isinstance(item, threading.Event):
                    return
                results.append(work(thread, item))

        futures = [self.submit(take_turns, thread) for thread in range(self.count - spare)]
        try:
            while wait(futures, WATCH_EVERY, FIRST_EXCEPTION).not_done:
                failed = any(future.done() and future.exception() for future in futures)
                if failed or (watch and watch(results)):
                    break
        finally:
            halt.set()
            wait(futures)
        for future in futures:
            future.result()
        return results

    def slices(self, work: Callable[[slice], Result], array: np.ndarray) -> list[Result]:
        """Call `work` on slices of about a megabyte that cover the array."""
        step = max(1, (1 << 20) // max(1, array[:1].nbytes))
        pieces = [slice(start, start + step) for start in range(0, len(array), step)]
        return self.share(lambda _, piece: work(piece), pieces)
