import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fastajl.corpus.corpus import load_corpus
from fastajl.kernels.cache import CacheEntry, _sources
from fastajl.kernels.jit import signature_of
from fastajl.support.parallel import Threads
from fastajl.training import precompile
from fastajl.training.outcome import overlap
from fastajl.training.settings import choose
from fastajl.training.tuple_task import TupleTask
from tests.conftest import ROOT, write

PROBE = """
import logging, numpy as np
logging.basicConfig(level=logging.INFO)
from fastajl.kernels.sampling import noise_tables
print(noise_tables([(np.arange(2), np.array([1, 16]))]).entries[0, 0])
"""


def probe(**environment):
    """A kernel's answer from the copy of the package in this folder, and what was said."""
    environment = (
        os.environ | {"FASTAJL_CACHE": "cache", "PYTHONDONTWRITEBYTECODE": "1"} | environment
    )
    result = subprocess.run(
        [sys.executable, "-c", PROBE], env=environment, capture_output=True, text=True
    )
    return int(result.stdout), result.stderr


def test_the_cache_follows_source_and_cpu_and_never_writes_to_the_install():
    shutil.copytree(
        ROOT / "fastajl", "fastajl", ignore=shutil.ignore_patterns("__pycache__", "data")
    )
    installed = set(Path("fastajl").rglob("*"))
    answer, said = probe()
    assert "compiling" in said and probe() == (answer, "")
    assert "compiling" in probe(NUMBA_CPU_NAME="generic")[1]
    assert "set FASTAJL_CACHE" in probe(FASTAJL_CACHE=write("file", ""))[1]
    for edited, recompiles in (("tuples/objective.py", False), ("simd/flat.py", True)):
        source = Path("fastajl/kernels", edited)
        source.write_text(source.read_text("utf-8") + "\n", "utf-8")
        assert ("compiling" in probe()[1]) == recompiles
    assert set(Path("fastajl").rglob("*")) == installed


def test_a_damaged_cache_is_rebuilt():
    answer, _ = probe()
    (folder,) = Path("cache").glob("*/*")
    code = max(folder.rglob("*.nbc"))
    code.write_bytes(zeroed(code.read_bytes(), 1024))  # its machine code, which still unpickles
    rebuilt, said = probe()
    assert rebuilt == answer and "compiling" in said and probe() == (answer, "")

    entry = CacheEntry(zeroed, ())
    entry.folder, entry.checksum_file = folder, folder / "checksum"
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert len(files) == 3
    for file in files:
        whole = file.read_bytes()
        for damaged in [whole[:-1], *(zeroed(whole, at) for at in range(0, len(whole), 4096))]:
            file.write_bytes(damaged)
            assert not entry.is_sound()
        file.write_bytes(whole)
    assert entry.is_sound()


def zeroed(data, at):
    return data[:at] + bytes(len(data[at : at + 4096])) + data[at + 4096 :]


def test_the_cache_follows_what_a_kernel_imports():
    names = {path.name for path in _sources(ROOT / "fastajl" / "phrases" / "rules.py")}
    assert {"links.py", "trees.py", "grammar.py", "jit.py"} <= names and "step.py" not in names


AHEAD = """
import sys, numpy as np
from fastajl.kernels.background import compile_ahead
from fastajl.kernels.sampling import _fill_alias as kernel
arguments = np.zeros(0), np.zeros((0, 3), np.int32)
print(compile_ahead((kernel, arguments)).pid, flush=True)
sys.stdin.readline()
kernel(*arguments)
(dispatcher,) = kernel.dispatchers.values()
assert dispatcher.stats.cache_hits and compile_ahead((kernel, arguments)) is None
"""


def compiling_ahead():
    environment = os.environ | {"FASTAJL_CACHE": "cache", "PYTHONPATH": str(ROOT)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", AHEAD], env=environment, **pipes)


def test_a_kernel_waits_for_the_process_that_compiles_it():
    with compiling_ahead() as parent:
        parent.communicate(b"\n")
    assert parent.returncode == 0


def test_that_process_ends_with_its_parent():
    with compiling_ahead() as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        while not any(Path("cache").glob("*/*/*")):  # until it has begun to compile
            assert child.is_running()
            time.sleep(0.01)
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
    assert not any(Path("cache").rglob("checksum")), "it went on to the end"


@pytest.mark.parametrize(("preset", "threads"), [("default", 2), ("default", 8), ("paper", 8)])
def test_what_is_compiled_ahead_is_what_training_calls(corpus, monkeypatch, preset, threads):
    ahead, called, settings = [], set(), choose(preset)
    monkeypatch.setattr(precompile, "compile_ahead", lambda *calls: ahead.extend(calls))
    precompile.start(settings, threads)
    task = TupleTask(load_corpus(corpus), settings, Threads(1))

    def note(kernel, signature):
        called.add((kernel, signature))
        return lambda *_: 0

    monkeypatch.setattr("fastajl.kernels.jit.Kernel.compiled", note)
    task.workers(threads)
    task.accuracy()
    overlap(task.corpus, task.slot_counts, task.cuts, task.threads)
    assert called == {(kernel, signature_of(arguments)) for kernel, arguments in ahead}
