"""Runs pieces of work through submitit, and names those that fail."""

import logging
import shutil
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from fastajl.support.errors import (
    FastajlError,
    SettingError,
    Stopped,
    check_choice,
    check_range,
    import_extra,
)
from fastajl.support.machine import thread_count
from fastajl.support.progress import Meter
from fastajl.support.stopping import training_under_way

log = logging.getLogger(__name__)

MAX_PIECES = 1000  # Slurm's default limit on an array is 1001
SLURM_DEFAULTS = {"time": "240", "mem": "8G"}
MAX_TIMEOUTS = 100  # requeues of one piece after its time ran out


class Piece(Protocol):
    """Work that leaves a file, and so is never done twice."""

    @property
    def name(self) -> str: ...

    def is_done(self) -> bool: ...

    def run(self, threads: int, stop: threading.Event) -> None: ...


@dataclass(frozen=True)
class Placement:
    cluster: str | None = None  # "slurm" or "local"
    jobs: int | None = None  # pieces at once
    threads: int | None = None  # for each piece
    slurm: Sequence[str] = field(default_factory=tuple)  # sbatch options, as NAME=VALUE

    def __post_init__(self) -> None:
        check_choice("cluster", self.cluster or "local", ("local", "slurm"))
        check_range("jobs", 1 if self.jobs is None else self.jobs, 1, MAX_PIECES)
        check_range("threads", 1 if self.threads is None else self.threads, 1, 1024)
        if any("=" not in option for option in self.slurm) or (
            self.slurm and self.cluster != "slurm"
        ):
            raise SettingError("--slurm takes NAME=VALUE, such as mem=16G, with --cluster slurm")

    @property
    def is_here(self) -> bool:
        return not (self.cluster or self.jobs)


class _Job:
    """What submitit pickles and calls.

    Before a pre-emption or time-out it calls `checkpoint` from its SIGUSR2 handler, on the main
    thread, and then requeues. So the work runs on another thread, which can be asked to save.
    """

    def __init__(self, piece: Piece, threads: int | None) -> None:
        self.piece, self.threads = piece, threads

    def __call__(self) -> str | None:
        """The error message, if there is one."""
        logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
        logging.getLogger("fastajl.progress").setLevel(logging.WARNING)
        if self.piece.is_done():
            return None
        self.stop, self.ended, failures = threading.Event(), False, []

        def work() -> None:
            try:
                self.piece.run(thread_count(self.threads), self.stop)
            except BaseException as error:
                failures.append(error)
            self.ended = True

        threading.Thread(target=work, daemon=True).start()
        while not self.ended:  # with no lock held, since the handler interrupts this loop
            time.sleep(0.05)
        if failures and not isinstance(failures[0], FastajlError):
            raise failures[0]
        return str(failures[0]) if failures else None

    def checkpoint(self) -> Any:
        if hasattr(self, "stop"):
            self.stop.set()
            while training_under_way.is_set():
                time.sleep(0.05)
        helpers = import_extra("submitit.helpers", "cluster")
        return helpers.DelayedSubmission(_Job(self.piece, self.threads))


def run_pieces(
    pieces: Sequence[Piece], placement: Placement, logs: Path, stop: threading.Event | None = None
) -> None:
    if len(pieces) > MAX_PIECES:
        raise SettingError(f"{len(pieces):,} pieces are too many; the limit is {MAX_PIECES:,}")
    pending = [piece for piece in pieces if not piece.is_done()]
    if len(pending) < len(pieces):
        log.info(f"{len(pieces) - len(pending)} of {len(pieces)} pieces are already done")
    failures = []
    if placement.is_here:
        threads = thread_count(placement.threads)
        for piece in pending:
            log.info(f"starting {piece.name}")
            try:
                piece.run(threads, stop or threading.Event())
            except Stopped:
                raise Stopped(f"stopped in {piece.name}; run the same command to go on") from None
            except FastajlError as error:
                failures.append(f"{piece.name} failed: {error}")
    elif pending:
        for piece, job in _submitted(pending, placement, logs):
            if not piece.is_done():
                cause = "it was killed or crashed" if job.exception() else job.result()
                failures.append(f"{piece.name} failed: {cause} (log: {job.paths.stderr})")
    if failures:
        raise FastajlError("\n".join([*failures, "the same command redoes only what failed"]))


def _submitted(pieces: list[Piece], placement: Placement, logs: Path) -> list[tuple[Piece, Any]]:
    """Each piece with its job, once all have ended."""
    submitit = import_extra("submitit", "cluster")
    at_once, threads = placement.jobs or MAX_PIECES, placement.threads or 1
    if placement.cluster == "slurm":
        if not shutil.which("sbatch"):
            raise FastajlError(
                "there is no sbatch here; run on a login node, or use --cluster local"
            )
        options = SLURM_DEFAULTS | dict(
            option.lstrip("-").split("=", 1) for option in placement.slurm
        )
        executor = submitit.SlurmExecutor(logs, max_num_timeout=MAX_TIMEOUTS)
        executor.update_parameters(
            job_name="fastajl",
            cpus_per_task=threads,
            array_parallelism=at_once,
            additional_parameters=options,
        )
        try:
            jobs = executor.submit_array([_Job(piece, None) for piece in pieces])
        except submitit.core.utils.FailedJobError as error:
            raise FastajlError(f"Slurm refused the jobs; check --slurm: {error}") from None
        log.info(f"submitted {len(jobs)} piece(s) as Slurm job {jobs[0].job_id.split('_')[0]}")
    else:
        at_once = placement.jobs or max(1, thread_count() // threads)
        threads = placement.threads or max(1, thread_count() // at_once)
        executor, jobs = submitit.LocalExecutor(logs), []
        executor.update_parameters(timeout_min=365 * 24 * 60)
    meter, running = Meter("pieces", len(pieces)), list(jobs)
    while running or len(jobs) < len(pieces):
        while len(running) < at_once and len(jobs) < len(pieces):
            jobs.append(executor.submit(_Job(pieces[len(jobs)], threads)))
            running.append(jobs[-1])
        time.sleep(0.2)
        running = [job for job in running if not job.done()]
        meter.update(len(jobs) - len(running), f"of {len(pieces)} done")
    return list(zip(pieces, jobs, strict=True))
