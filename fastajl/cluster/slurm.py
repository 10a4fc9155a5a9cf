"""Pieces of work as a Slurm array, submitted through submitit."""

import logging
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fastajl.cluster.worker import STOPPED, Piece, attend
from fastajl.support.errors import FastajlError, SettingError, Stopped, import_extra
from fastajl.support.progress import Meter
from fastajl.support.stopping import exit_at_once, training_under_way

log = logging.getLogger(__name__)

MAX_TIMEOUTS = 100  # requeues of one piece after its time ran out
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30  # seconds between looks at the queue
# Options that would replace the array's tasks, or the answer from which its number is read.
_RESERVED = ("array", "wrap", "parsable", "quiet", "test-only")
# What a site or user sets for every job, as against what a running job leaves to its children.
_KEPT_VARIABLES = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT", "SBATCH_")

Options = dict[str, str | bool]


def sbatch_options(texts: Sequence[str]) -> Options:
    """`texts`, each NAME=VALUE or NAME, by their names as sbatch spells them."""
    options: Options = {}
    for text in texts:
        match = re.fullmatch(r"-*([A-Za-z][\w-]*)(?:=(.*))?", text)
        if not match or not text.isprintable():
            raise SettingError(
                f"--slurm takes NAME=VALUE or NAME on one line, such as mem=16G, not {text!r}"
            )
        if (name := match[1].replace("_", "-")) in _RESERVED:
            raise SettingError(
                f"--slurm {name} would change how pieces are submitted; leave it out"
            )
        options[name] = True if match[2] is None else match[2]
    return options


class _Job:
    """What submitit pickles and calls.

    Before a time-out it calls `checkpoint` from its SIGUSR2 handler, and then requeues. SIGTERM,
    which it would ignore, comes when Slurm cancels the job or requeues it by itself.
    """

    def __init__(self, piece: Piece, threads: int | None) -> None:
        self.piece, self.threads = piece, threads

    def __call__(self) -> str | None:
        stop = self.stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        try:
            return attend(self.piece, self.threads, stop)
        except Stopped as error:
            log.info(error)
            time.sleep(1)  # some clusters follow SIGTERM with SIGUSR2, to have the job requeued
            exit_at_once(STOPPED)

    def checkpoint(self) -> Any:
        if hasattr(self, "stop"):
            self.stop.set()
            while training_under_way.is_set():
                time.sleep(0.05)
        helpers = import_extra("submitit.helpers", "cluster")
        return helpers.DelayedSubmission(_Job(self.piece, self.threads))


def run_on_slurm(
    pieces: Sequence[Piece],
    at_once: int,
    threads: int | None,
    options: Options,
    logs: Path,
    stop: threading.Event,
) -> list[tuple[str | None, Path]]:
    """Run `pieces` as an array with the sbatch `options`, `at_once` at a time on `threads` each.

    Setting `stop` cancels it. Returns each piece's error message, if any, and its log in `logs`.
    """
    jobs = _submit(pieces, at_once, threads, options, logs)
    array = jobs[0].job_id.split("_")[0]
    log.info(f"submitted {len(jobs)} piece(s) as Slurm job {array}")
    where = [f"--clusters={options[name]}" for name in ("clusters", "cluster") if name in options]
    _wait(array, len(jobs), where, stop)
    answered = [job.paths.result_pickle.exists() and not job.exception() for job in jobs]
    return [
        (job.result() if has_result else None, job.paths.stderr)
        for job, has_result in zip(jobs, answered, strict=True)
    ]


def _submit(
    pieces: Sequence[Piece], at_once: int, threads: int | None, options: Options, logs: Path
) -> list[Any]:
    folder = str(logs.absolute())
    if re.search(r"[%\\]", folder) or not folder.isprintable():
        raise SettingError(
            f"Slurm cannot keep logs in {folder!r}, as it gives %, \\ and line breaks a meaning; "
            "choose a path without them with -o"
        )
    submitit = import_extra("submitit", "cluster")
    if not shutil.which("sbatch"):
        raise FastajlError("there is no sbatch here; run on a login node, or use --cluster local")
    defaults: Options = {"job-name": "fastajl", "time": "240", "cpus-per-task": str(threads or 1)}
    if not {"mem", "mem-per-cpu", "mem-per-gpu"} & set(options):
        defaults["mem"] = "8G"
    options = defaults | options
    executor = submitit.SlurmExecutor(logs, max_num_timeout=MAX_TIMEOUTS)
    executor.update_parameters(
        array_parallelism=at_once,
        # Spelled as submitit's own defaults are, so that they replace those.
        additional_parameters={
            name if name == "open-mode" else name.replace("-", "_"): value
            for name, value in options.items()
        },
        srun_args=[f"--cpus-per-task={options['cpus-per-task']}"],  # which srun does not inherit
    )
    kept = {name: value for name, value in os.environ.items() if name.startswith(_KEPT_VARIABLES)}
    try:
        with submitit.helpers.clean_env():
            os.environ.update(kept)
            return executor.submit_array([_Job(piece, threads) for piece in pieces])
    except (submitit.core.utils.FailedJobError, submitit.core.utils.FailedSubmissionError) as error:
        raise FastajlError(f"Slurm refused the jobs; check --slurm: {error}") from None


def _wait(array: str, size: int, where: list[str], stop: threading.Event) -> None:
    """submitit asks sacct, which never reports a killed job on a cluster without accounting."""
    meter, pause, cancelled, complaint = Meter("pieces", size), FIRST_PAUSE, False, ""
    while True:
        if cancelled:
            time.sleep(pause)
        elif stop.wait(pause):
            if (answer := _ask("scancel", *where, array)).returncode:
                raise FastajlError(f"cannot cancel Slurm job {array}: {answer.stderr.strip()}")
            cancelled, pause = True, FIRST_PAUSE
        pause = min(pause * 1.1, LONGEST_PAUSE)
        queue = _ask("squeue", *where, "--all", "--noheader", "--array", "-o", "%F", "-j", array)
        left = queue.stdout.split().count(array)  # each cluster also gets a heading
        if left:
            meter.update(size - left, f"of {size} done")
        elif not queue.returncode or "Invalid job id" in queue.stderr:
            return
        elif queue.stderr != complaint:
            complaint = queue.stderr
            log.warning(f"squeue failed, and will be asked again: {complaint.strip()}")


def _ask(*command: str) -> "subprocess.CompletedProcess[str]":
    filters = ("SQUEUE_", "SCANCEL_")  # a user's defaults, which could hide the array
    environment = {name: text for name, text in os.environ.items() if not name.startswith(filters)}
    return subprocess.run(command, capture_output=True, text=True, env=environment)
