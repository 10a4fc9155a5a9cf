"""Runs pieces of work through submitit, and names those that fail."""

import logging
import shutil
import subprocess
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
        submit = _on_slurm if placement.cluster == "slurm" else _in_processes
        for piece, job in zip(pending, submit(pending, placement, logs), strict=True):
            if not piece.is_done():
                answered = job.paths.result_pickle.exists() and not job.exception()
                cause = job.result() if answered else "it was killed or crashed"
                failures.append(f"{piece.name} failed: {cause} (log: {job.paths.stderr})")
    if failures:
        raise FastajlError("\n".join([*failures, "the same command redoes only what failed"]))


def _on_slurm(pieces: list[Piece], placement: Placement, logs: Path) -> list[Any]:
    submitit = import_extra("submitit", "cluster")
    if not shutil.which("sbatch"):
        raise FastajlError("there is no sbatch here; run on a login node, or use --cluster local")
    given = dict(option.lstrip("-").split("=", 1) for option in placement.slurm)
    defaults = {"time": "240"} | (
        {} if any(name.startswith("mem") for name in given) else {"mem": "8G"}
    )
    executor = submitit.SlurmExecutor(logs, max_num_timeout=MAX_TIMEOUTS)
    executor.update_parameters(
        job_name="fastajl",
        cpus_per_task=placement.threads or 1,
        array_parallelism=placement.jobs or MAX_PIECES,
        additional_parameters=defaults | given,
    )
    try:
        jobs = executor.submit_array([_Job(piece, None) for piece in pieces])
    except submitit.core.utils.FailedJobError as error:
        raise FastajlError(f"Slurm refused the jobs; check --slurm: {error}") from None
    array, meter, pause = jobs[0].job_id.split("_")[0], Meter("pieces", len(jobs)), 0.5
    log.info(f"submitted {len(jobs)} piece(s) as Slurm job {array}")
    # submitit asks sacct, which never reports a killed job on a cluster without accounting.
    while True:
        time.sleep(pause := min(pause * 1.1, 30))
        queue = subprocess.run(["squeue", "-hrj", array], capture_output=True, text=True)
        if not queue.stdout and (not queue.returncode or "Invalid job id" in queue.stderr):
            return jobs
        meter.update(len(jobs) - queue.stdout.count("\n"), f"of {len(jobs)} done")


def _in_processes(pieces: list[Piece], placement: Placement, logs: Path) -> list[Any]:
    at_once = placement.jobs or max(1, thread_count() // (placement.threads or 1))
    threads = placement.threads or max(1, thread_count() // at_once)
    executor = import_extra("submitit", "cluster").LocalExecutor(logs)
    executor.update_parameters(timeout_min=365 * 24 * 60)
    meter, jobs, running = Meter("pieces", len(pieces)), list[Any](), list[Any]()
    while running or len(jobs) < len(pieces):
        while len(running) < at_once and len(jobs) < len(pieces):
            jobs.append(executor.submit(_Job(pieces[len(jobs)], threads)))
            running.append(jobs[-1])
        time.sleep(0.2)
        running = [job for job in running if not job.done()]
        meter.update(len(jobs) - len(running), f"of {len(pieces)} done")
    return jobs
