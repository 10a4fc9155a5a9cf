"""How a process that is asked to stop ends: with a checkpoint, or at once."""

import contextlib
import os
import threading
from pathlib import Path
from typing import BinaryIO, NoReturn

# Set while a request to stop will be answered with a checkpoint, and is worth waiting for.
training_under_way = threading.Event()
unfinished: set[Path] = set()  # files that are being written


def parents_pipe() -> BinaryIO:
    """Standard input under another number, so that a thread can wait for its end.

    On Windows, loading NumPy inspects standard input, and hangs while a thread is reading it:
    https://github.com/numpy/numpy/issues/24290
    """
    pipe = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def exit_at_once(status: int) -> NoReturn:
    """End this process and its children with `status`, and leave no unfinished file."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    for partial in list(unfinished):
        with contextlib.suppress(OSError):
            partial.unlink()
    os._exit(status)
