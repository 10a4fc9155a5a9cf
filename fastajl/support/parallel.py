"""Work over threads: a stream of items, and turns at a list of short kernel calls."""

import contextlib
import itertools
import operator
import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np

from fastajl.support.errors import FastajlError

Item = TypeVar("Item")
Result = TypeVar("Result")
BACKLOG = 16  # items, enough to bridge a pause such as the growing of a table
PIECE = 1 << 14  # rows
NEIGHBOURS = 64  # owners that stay together, so that threads share few cache lines
PER_LANE = 6  # threads whose results one more can tally


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map` on threads. Unlike an executor's, it takes items only as fast as results are used.

    As on one thread, an error in `items` comes after the results of the items before it.
    """
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for future in _submitted(pool, work, items):
            pending.append(future)
            if len(pending) >= 2 * threads:  # so that one slow item leaves no thread idle
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def side_by_side(threads: int, *jobs: Callable[[], Any]) -> list[Any]:
    """The results of some unlike jobs. Name the longest first."""
    if threads == 1:
        return [job() for job in jobs]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(operator.call, jobs))


def _submitted(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed


def ahead(items: Iterable[Item], threads: int, depth: int = 1) -> Iterator[Item]:
    """The same items. From now on, a thread of its own makes up to `depth` before they are used."""
    if threads == 1:
        return iter(items)
    rest, pool = iter(items), ThreadPoolExecutor(1)
    coming = deque(pool.submit(list, itertools.islice(rest, 1)) for _ in range(depth))

    def made() -> Iterator[Item]:
        try:
            while some := coming.popleft().result():
                coming.append(pool.submit(list, itertools.islice(rest, 1)))
                yield some[0]
        finally:  # the garbage collector may run this while it holds a lock that the thread needs
            pool.shutdown(wait=False, cancel_futures=True)

    return made()


def held_back(items: Iterable[Item], room: Callable[[Item], int]) -> Iterator[Item]:
    """The same items, of which as many wait as the latest has `room` for, while more are made.

    As with none waiting, an error comes after all that stands before it.
    """
    waiting = deque[Item]()
    try:
        for item in items:
            waiting.append(item)
            while len(waiting) > room(item):
                yield waiting.popleft()
    except FastajlError:
        yield from waiting
        raise
    yield from waiting


@contextlib.contextmanager
def behind(threads: int) -> Iterator[Callable[..., None]]:
    """Gives do(work, *arguments), which returns at once. One other thread does it all in order."""
    pending: deque[Future[None]] = deque()

    def do(work: Callable[..., None], *arguments: object) -> None:
        if threads == 1:
            return work(*arguments)
        pending.append(pool.submit(work, *arguments))
        while pending and (len(pending) > BACKLOG or pending[0].done()):
            pending.popleft().result()

    pool = ThreadPoolExecutor(1)
    try:
        yield do
        for future in pending:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def slices_of(rows: int, size: int = PIECE) -> list[slice]:
    """For the threads. They also stay in the processor's cache. There is at least one."""
    return [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]


def in_pieces(rows: Any, size: int = PIECE) -> list[Any]:
    return [rows[some] for some in slices_of(len(rows), size)]


def dealt(table: np.ndarray, parts: int) -> list[np.ndarray]:
    """The rows, parted by their first column's owners. Each owner's keep their order."""
    if parts == 1:
        return [table]
    own = (table[:, 0] // NEIGHBOURS % parts).astype(np.int16)
    ends = np.cumsum(np.bincount(own, minlength=parts))
    return np.split(table.take(np.argsort(own, kind="stable"), axis=0), ends[:-1])


def tally_in_order(
    tally: Callable[[np.ndarray], None],
    work: Callable[[Item], np.ndarray],
    items: Iterable[Item],
    threads: int,
) -> Iterator[None]:
    """tally(work(item)) for each item, with a turn of the iterator for each.

    The rows are `dealt` among some threads that tally. So each owner's come in the items' order.
    """
    count = -(-threads // PER_LANE)
    with contextlib.ExitStack() as stack:
        lanes = [stack.enter_context(behind(threads)) for _ in range(count)]
        for parts in in_order(lambda item: dealt(work(item), count), items, threads):
            for do, rows in zip(lanes, parts, strict=True):
                do(tally, rows)
            yield


class Growing:
    """An array that one thread extends while others read it. An earlier view stays valid."""

    def __init__(self, *shape: int, dtype: Any = np.int32, spare: int = 0, room: int = 16) -> None:
        self.room, self._size, self._spare = np.zeros((room + spare, *shape), dtype), 0, spare

    @property
    def array(self) -> np.ndarray:
        size = self._size  # before the room, which another thread may be replacing
        return self.room[:size]

    def extend(self, rows: np.ndarray) -> None:
        end = self._size + len(rows)
        if end + self._spare > len(self.room):
            larger = np.zeros((2 * end + self._spare, *self.room.shape[1:]), self.room.dtype)
            larger[: self._size] = self.array
            self.room = larger
        self.room[self._size : end] = rows
        self._size = end


def in_process(work: Callable[[], Result], count: int) -> Callable[[], Result]:
    """Hand `work` to one of `count` processes, which stay for more. Gives what waits for it."""
    from joblib.externals.loky import get_reusable_executor

    # The pool replaces a process that has grown, as a parser does, and no work is lost by that.
    warnings.filterwarnings("ignore", "A worker stopped while", module=r"joblib\.")
    pool = get_reusable_executor(count, timeout=300, initializer=_end_with, initargs=(os.getpid(),))
    future = pool.submit(work)

    def result() -> Result:
        try:
            return future.result()
        except BrokenExecutor:
            raise FastajlError(
                "a worker process was killed, most likely for lack of memory; "
                "use fewer --threads, or ask for more memory"
            ) from None

    return result


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


WATCH_EVERY = 0.05  # seconds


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
