"""One piece of work in a process of its own, which saves and ends when asked to stop.

Run as a module, it takes a pickled piece from standard input. The end of that input is the
request to stop, so a parent that is killed makes it too.
"""

import logging
import os
import pickle
import signal
import threading
import time
from typing import Protocol

from fastajl.support.errors import FastajlError, Stopped
from fastajl.support.machine import thread_count
from fastajl.support.stopping import exit_at_once, parents_pipe, training_under_way

STOPPED = 75  # the exit status


class Piece(Protocol):
    """Work that leaves a file, and so is never done twice."""

    @property
    def name(self) -> str: ...

    def is_done(self) -> bool: ...

    def run(self, threads: int, stop: threading.Event) -> None: ...


def attend(piece: Piece, threads: int | None, stop: threading.Event) -> str | None:
    """Run `piece` on `threads` threads, and return its error message if it has one.

    Once `stop` is set, this waits for any checkpoint and raises `Stopped`. The work runs on another
    thread, so that this one is free for signals.
    """
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    logging.getLogger("fastajl.progress").setLevel(logging.WARNING)
    outcome: list[BaseException | None] = []

    def work() -> None:
        try:
            if not piece.is_done():
                piece.run(thread_count(threads), stop)
            outcome.append(None)
        except BaseException as error:
            outcome.append(error)

    threading.Thread(target=work, daemon=True).start()
    while not outcome:  # with no lock held, since signal handlers interrupt this loop
        abandoned = stop.is_set() and not training_under_way.is_set()
        time.sleep(0.05)
        if abandoned and not outcome and not training_under_way.is_set():
            raise Stopped("stopped with nothing to save")
    error = outcome[0]
    if isinstance(error, MemoryError):
        return "out of memory"
    if error and (isinstance(error, Stopped) or not isinstance(error, FastajlError)):
        raise error
    return str(error) if error else None


def main() -> None:
    stop = threading.Event()
    for name in ("SIGINT", "SIGTERM", "SIGUSR1"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stop.set())
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    pipe = parents_pipe()
    piece, threads = pickle.load(pipe)

    def await_parent() -> None:
        os.read(pipe.fileno(), 1)
        stop.set()

    threading.Thread(target=await_parent, daemon=True).start()
    try:
        message = attend(piece, threads, stop)
    except Stopped as error:
        logging.info(error)
        exit_at_once(STOPPED)
    with answer:  # short enough for a pipe that is read only once this process has ended
        answer.write((message or "").encode(errors="replace")[:4000])


if __name__ == "__main__":
    main()
