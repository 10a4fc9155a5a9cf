"""The entry point: runs a command on a second thread, while the first only answers signals.

So Ctrl-C works at once even during a long sort or a compile, which Python cannot interrupt.
"""

import contextlib
import errno
import gc
import io
import logging
import os
import signal
import sys
import threading
from types import FrameType
from typing import NoReturn

from fastajl.cli.commands import app
from fastajl.cli.console import console, prepare_streams, printable, stop
from fastajl.io.outputs import noting_redirection
from fastajl.support.errors import FastajlError, SettingError, Stopped
from fastajl.support.stopping import exit_at_once, training_under_way

FAILED, BAD_USAGE, RESUMABLE, INTERRUPTED = 1, 2, 75, 130
SIGNALS = ("SIGINT", "SIGTERM", "SIGUSR1")  # Windows lacks the last


def _fail(message: str, status: int) -> int:
    console.clear()
    print(printable(message), file=sys.stderr, flush=True)
    return status


def run(arguments: list[str]) -> int:
    try:
        try:
            app(arguments, prog_name="fastajl")
        finally:
            console.clear()
            sys.stdout.flush()
    except SystemExit as end:
        return int(end.code or 0)
    except Stopped as error:
        return _fail(str(error), RESUMABLE)
    except FastajlError as error:
        return _fail(f"error: {error}", BAD_USAGE if isinstance(error, SettingError) else FAILED)
    except MemoryError:
        return _fail("error: out of memory; ask for more, or use a smaller input", FAILED)
    except OSError as error:
        sys.stdout = io.StringIO()  # or its unwritten text would fail again at exit
        if error.errno == errno.EBADF:
            return _fail("error: standard output is closed; send it to a file instead", FAILED)
        return FAILED if isinstance(error, BrokenPipeError) else _fail(f"error: {error}", FAILED)
    return 0


def _abandon(status: int) -> NoReturn:
    with contextlib.suppress(Exception):
        _fail("interrupted", status)
        sys.stderr = io.StringIO()
    exit_at_once(status)


def main() -> NoReturn:
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")  # `lsa` raises this for its SVD
    prepare_streams()
    gc.set_threshold(100_000)  # importing and compiling make many objects, and little garbage
    sys.setswitchinterval(2e-4)  # or a thread that is back from a kernel would wait for 5 ms
    logger = logging.getLogger("fastajl")
    logger.addHandler(console)
    logger.setLevel(logging.INFO)
    received: list[int] = []

    def on_signal(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        stop.set()
        if received.count(signal.SIGINT) > 1:
            _abandon(INTERRUPTED)
        if not training_under_way.is_set() and len(received) == 1:
            # A training that has not begun loses nothing, and the same line resumes it.
            resumable = number != signal.SIGINT and sys.argv[1:2] in (["train"], ["sweep"])
            _abandon(RESUMABLE if resumable else 128 + number)

    for name in SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), on_signal)
    statuses: list[int] = []
    thread = threading.Thread(target=lambda: statuses.append(run(sys.argv[1:])), daemon=True)
    with noting_redirection():
        thread.start()
        while thread.is_alive():
            thread.join(0.1)
    gc.freeze()  # or Python would spend its last tenth of a second sweeping up
    status = statuses[0] if statuses else FAILED
    sys.exit(INTERRUPTED if status == RESUMABLE and signal.SIGINT in received else status)
