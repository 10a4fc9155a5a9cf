"""Runs pieces of work here, in local processes or on Slurm, and names those that fail."""

import contextlib
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fastajl.cluster.slurm import run_on_slurm, sbatch_options
from fastajl.cluster.worker import STOPPED, Piece
from fastajl.io.outputs import make_folder
from fastajl.support.errors import FastajlError, SettingError, Stopped, check_choice, check_range
from fastajl.support.machine import MAX_THREADS, thread_count
from fastajl.support.progress import Meter
from fastajl.support.stopping import training_under_way

log = logging.getLogger(__name__)

MAX_PIECES = 1000  # Slurm's default limit on an array is 1001


@dataclass(frozen=True)
class Placement:
    cluster: str | None = None  # "slurm" or "local"
    jobs: int | None = None  # pieces at once
    threads: int | None = None  # for each piece
    slurm: Sequence[str] = field(default_factory=tuple)  # sbatch options, as NAME=VALUE or NAME

    def __post_init__(self) -> None:
        check_choice("cluster", self.cluster or "local", ("local", "slurm"))
        check_range("jobs", 1 if self.jobs is None else self.jobs, 1, MAX_PIECES)
        check_range("threads", 1 if self.threads is None else self.threads, 1, MAX_THREADS)
        if sbatch_options(self.slurm) and self.cluster != "slurm":
            raise SettingError("--slurm takes NAME=VALUE, such as mem=16G, with --cluster slurm")

    @property
    def is_here(self) -> bool:
        return not (self.cluster or self.jobs)


def run_pieces(
    pieces: Sequence[Piece], placement: Placement, logs: Path, stop: threading.Event | None = None
) -> None:
    """Run those `pieces` that are not done where `placement` says, with any logs in `logs`.

    Once `stop` is set, running pieces save what they can, and `Stopped` is raised.
    """
    if len(pieces) > MAX_PIECES:
        raise SettingError(f"{len(pieces):,} pieces are too many; the limit is {MAX_PIECES:,}")
    pending = [piece for piece in pieces if not piece.is_done()]
    if len(pending) < len(pieces):
        log.info(f"{len(pieces) - len(pending)} of {len(pieces)} pieces are already done")
    if not pending:
        return
    if placement.is_here:
        failures = _run_here(pending, thread_count(placement.threads), stop or threading.Event())
    else:
        with contextlib.ExitStack() as stack:
            if stop:  # so that a signal waits for the pieces' checkpoints
                training_under_way.set()
                stack.callback(training_under_way.clear)
            failures = _run_elsewhere(pending, placement, logs, stop or threading.Event())
    if failures:
        raise FastajlError("\n".join([*failures, "the same command redoes only what failed"]))


def _run_here(pieces: list[Piece], threads: int, stop: threading.Event) -> list[str]:
    failures = []
    for piece in pieces:
        log.info(f"starting {piece.name}")
        try:
            piece.run(threads, stop)
        except Stopped:
            raise Stopped(f"stopped in {piece.name}; run the same command to go on") from None
        except FastajlError as error:
            failures.append(f"{piece.name} failed: {error}")
    return failures


def _run_elsewhere(
    pieces: list[Piece], placement: Placement, logs: Path, stop: threading.Event
) -> list[str]:
    if placement.cluster == "slurm":
        at_once, options = placement.jobs or MAX_PIECES, sbatch_options(placement.slurm)
        ends = run_on_slurm(pieces, at_once, placement.threads, options, logs, stop)
    else:
        at_once = placement.jobs or max(1, thread_count() // (placement.threads or 1))
        threads = placement.threads or max(1, thread_count() // at_once)
        ends = run_locally(pieces, at_once, threads, logs, stop)
    done = [piece.is_done() for piece in pieces]
    if stop.is_set() and not all(done):
        raise Stopped(
            f"stopped with {done.count(False)} piece(s) left; run the same command to go on"
        )
    return [
        f"{piece.name} failed: {message or 'it was killed or crashed'} (log: {file})"
        for piece, is_done, (message, file) in zip(pieces, done, ends, strict=True)
        if not is_done
    ]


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
