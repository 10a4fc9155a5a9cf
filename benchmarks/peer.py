"""Runs Hashimoto and Tsuruoka's own trainer, built by hand outside this repository."""

import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Epoch(NamedTuple):
    started: float  # all in seconds from the program's start
    trained: float
    judged: float
    accuracy: float


def epochs(program: Path, files: list[Path], count: int) -> Iterator[Epoch]:
    """The peer is frozen between epochs, and that time is left out, so that the caller can time
    something else under the same conditions."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train_data").mkdir()
        for file, name in zip(files, ("svo.wiki", "svo_pn.wiki"), strict=True):
            Path(folder, "train_data", name).symlink_to(file.resolve())
        arguments = f"25 0.05 {count} ntf 1 wiki out.bin".split()
        origin = time.perf_counter()
        process = subprocess.Popen(
            ["stdbuf", "-o0", program.resolve(), *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        started = trained = 0.0
        for line in process.stdout:
            now = time.perf_counter() - origin
            if line.startswith("### NTF") and not started:
                started = now
            elif "100%" in line:
                trained = now
            elif match := re.search(r"Dev Acc: ([\d.]+)", line):
                process.send_signal(signal.SIGSTOP)
                yield Epoch(started, trained, now, float(match[1]) / 100)
                started, origin, count = now, time.perf_counter() - now, count - 1
                if not count:
                    break
                process.send_signal(signal.SIGCONT)
        process.kill()
        process.wait()
        if count:
            sys.exit(f"{program} ended with {count} epoch(s) to go: check its path and its build")
