"""Pieces of work as processes on this machine."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from fastajl.cluster.worker import STOPPED, Piece
from fastajl.support.outputs import make_folder
from fastajl.support.progress import Meter


def run_locally(
    pieces: Sequence[Piece], at_once: int, threads: int, logs: Path, stop: threading.Event
) -> list[tuple[str | None, Path]]:
    """Run `at_once` of the `pieces` at a time, each on `threads` threads, until `stop` is set.

    Returns, for each piece that began, its error message if it gave one, and its log in `logs`.
    """
    make_folder(logs)
    run = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    files = [logs.absolute() / f"{run}-{number}.log" for number in range(1, len(pieces) + 1)]
    meter = Meter("pieces", len(pieces))
    running: dict[int, subprocess.Popen[bytes]] = {}
    messages: list[str | None] = []
    try:
        while not stop.is_set() and (running or len(messages) < len(pieces)):
            while len(running) < at_once and (at := len(messages)) < len(pieces):
                running[at] = _start(pieces[at], threads, files[at])
                messages.append(None)
            time.sleep(0.05)
            for at in [at for at, process in running.items() if process.poll() is not None]:
                messages[at] = _answer(running.pop(at))
            meter.update(len(messages) - len(running), f"of {len(pieces)} done")
    finally:
        for process in running.values():
            _ask_to_stop(process)
        for at, process in running.items():
            messages[at] = _answer(process)
    return list(zip(messages, files, strict=False))


def _start(piece: Piece, threads: int, log: Path) -> "subprocess.Popen[bytes]":
    task = pickle.dumps((piece, threads))
    with log.open("ab") as errors:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fastajl.cluster.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    assert process.stdin
    with contextlib.suppress(BrokenPipeError):  # it died, and is reported with its log
        process.stdin.write(task)
        process.stdin.flush()
    return process


def _ask_to_stop(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    with contextlib.suppress(BrokenPipeError):
        process.stdin.close()


def _answer(process: "subprocess.Popen[bytes]") -> str | None:
    assert process.stdout
    _ask_to_stop(process)
    with process.stdout:
        message = process.stdout.read().decode(errors="replace")
    return "it was stopped" if process.wait() == STOPPED else message or None
