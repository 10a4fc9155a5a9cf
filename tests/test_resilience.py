"""Stops, kills, full disks and jobs that meet."""

import contextlib
import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import fastajl
from fastajl.kernels.jit import Kernel
from fastajl.training.loop import Limits
from tests.conftest import spawn, write
from tests.test_training import parameters

LONG = "--threads", 1, "--no-early-stop", "--epochs", 1000
CHECKPOINT, SAVING = Path("model.h5.checkpoint"), Path(".model.h5.checkpoint.partial")


def files():
    return sorted(path.name for path in Path().iterdir())


def wait_for(condition, process=None, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.001)


def training(corpus, *options):
    process = spawn("train", corpus, *LONG, *options)
    assert any("epoch 1:" in line or "resuming" in line for line in process.stderr)
    return process


@contextlib.contextmanager
def forked(function, *arguments, **options):
    """A call in a process that, unlike a new one, has the libraries and kernels loaded."""
    context = multiprocessing.get_context("fork")
    process = context.Process(target=function, args=arguments, kwargs=options)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def stopped(corpus, **settings):
    stop = threading.Event()
    stop.set()
    with pytest.raises(fastajl.Stopped):
        fastajl.train(corpus, stop=stop, threads=1, **settings)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_stopped_run_resumes_to_the_same_bits(corpus, monkeypatch, preset):
    settings = {"threads": 1, "preset": preset, "epochs": 6, "early_stop": False}
    fastajl.train(corpus, "unbroken", **settings)
    monkeypatch.setattr("fastajl.training.loop.CHUNK", 1)
    monkeypatch.setattr("fastajl.support.parallel.WATCH_EVERY", 0.0001)
    positions = []
    while "model.h5" not in files():
        polls = iter(range(12, -99, -1))
        monkeypatch.setattr(Limits, "must_stop", lambda _, polls=polls: next(polls, 0) <= 0)
        try:
            fastajl.train(corpus, resume=True, **settings)
        except fastajl.Stopped:
            positions.append(fastajl.info(CHECKPOINT)["position"])
    assert any(positions), "no stop fell inside an epoch"
    assert parameters("model.h5") == parameters("unbroken")
    assert files() == ["model.h5", "unbroken"]


def test_resuming_names_what_differs(cli, corpus):
    stopped(corpus)
    error = cli("train", corpus, "--resume", "--seed", 2, "--l2", 0).err
    assert "seed was 1, now 2" in error and "l2 was 1e-06, now 0.0" in error
    fastajl.preprocess(corpus.with_name("tuples.txt"), phrase_threshold=70)
    assert "the corpus differs" in cli("train", "--resume").err
    assert (
        cli("train", corpus, "--resume", "--epochs", 2, "--threads", 2, "--json").json["epochs"]
        == 2
    )


def test_a_plain_rerun_resumes_its_own_checkpoint_and_refuses_another(cli, corpus, caplog):
    stopped(corpus, epochs=2, seed=5)
    saved = CHECKPOINT.read_bytes()
    for options, remedy in (((), "add --resume"), (("--seed", 6), "restore that")):
        refused = cli("train", corpus, *options)
        assert refused.status == 1 and remedy in refused.err and "remove it" in refused.err
    assert files() == [CHECKPOINT.name] and CHECKPOINT.read_bytes() == saved
    caplog.set_level("INFO")
    for options in (("--epochs", 2, "--seed", 5), ("--resume",)):
        caplog.clear()
        write(CHECKPOINT, saved)
        assert cli("train", corpus, *options).status == 0 and "resuming" in caplog.text
        assert files() == ["model.h5"] and fastajl.info("model.h5")["settings"]["seed"] == 5


def test_a_child_waits_for_its_parent_on_another_pipe_than_standard_input():
    code = (
        "import os; from fastajl.support.stopping import parents_pipe;"
        "pipe = parents_pipe(); print(os.read(0, 9), pipe.read())"
    )
    result = subprocess.run([sys.executable, "-c", code], input=b"job", capture_output=True)
    assert result.stdout.strip() == b"b'' b'job'"


def test_the_library_leaves_signals_alone(corpus):
    before = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    stopped(corpus)
    assert before == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 75), ("SIGUSR1", 75), ("SIGINT", 130)])
def test_a_signal_saves_and_exits(corpus, name, status):
    process = training(corpus)
    process.send_signal(getattr(signal, name))
    assert "to go on" in process.communicate()[1] and process.returncode == status
    assert files() == [CHECKPOINT.name] and fastajl.info(CHECKPOINT)["history"]


def test_ctrl_c_while_reading_leaves_nothing():
    process = spawn("preprocess", "-", stdin=-1)
    wait_for(files, process)
    time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130 and "Traceback" not in process.stderr.read() and not files()


def test_max_time(cli, corpus):
    assert cli("train", corpus, *LONG, "--max-time", "0.2s").status == 75
    assert files() == [CHECKPOINT.name]


def test_fifty_kills_damage_nothing(corpus):
    moments, mid_save = random.Random(0), 0
    fastajl.train(corpus, epochs=1)
    model = Path("model.h5").read_bytes()
    endless = {"threads": 1, "early_stop": False, "epochs": 1000}
    stopped(corpus, early_stop=False)
    for kill in range(50):
        last = CHECKPOINT.stat().st_mtime_ns
        with forked(fastajl.train, corpus, resume=True, checkpoint_every=0.001, **endless):
            wait_for(lambda last=last: CHECKPOINT.stat().st_mtime_ns != last)
            time.sleep(moments.uniform(0, 0.02))
            if kill % 2:
                wait_for(SAVING.exists)
        mid_save += SAVING.exists()
        assert fastajl.info(CHECKPOINT)["kind"] == "checkpoint"
        assert Path("model.h5").read_bytes() == model
        assert set(files()) <= {"model.h5", ".model.h5.partial", CHECKPOINT.name, SAVING.name}
    assert mid_save >= 5
    settings = {
        "threads": 1,
        "early_stop": False,
        "epochs": len(fastajl.info(CHECKPOINT)["history"]) + 2,
    }
    fastajl.train(corpus, resume=True, **settings)
    assert files() == ["model.h5"]
    fastajl.train(corpus, "unbroken", **settings)
    assert parameters("model.h5") == parameters("unbroken")


@pytest.mark.parametrize("options", [("--resume", "--epochs", 1), ("--resume", "--max-time", 0)])
def test_a_full_disk_keeps_the_last_good_file(cli, corpus, options):
    fastajl.train(corpus, epochs=1)
    stopped(corpus)
    before = {name: Path(name).read_bytes() for name in files()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        outcome = cli("train", corpus, *options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.status == 1 and "free some space" in outcome.err
    assert before == {name: Path(name).read_bytes() for name in files()}


def test_an_unwritable_folder_is_found_first(cli):
    for output in ("absent/model.h5", write("file", "") + "/model.h5"):
        assert "cannot write" in cli("train", "no-such-corpus", "-o", output).err


def test_of_two_jobs_with_one_output_the_second_refuses(cli, corpus):
    endless = {"threads": 1, "early_stop": False, "epochs": 1000}
    with forked(fastajl.train, corpus, checkpoint_every=0.001, **endless) as process:
        wait_for(CHECKPOINT.exists)
        os.kill(process.pid, signal.SIGSTOP)
        assert "another job is writing" in cli("train", corpus).err
    assert cli("train", corpus, "--resume", "--epochs", 1).status == 0


def side_by_side(function, calls):
    with contextlib.ExitStack() as stack:
        jobs = [stack.enter_context(forked(function, *arguments)) for arguments in calls]
        for job in jobs:
            job.join(120)
        assert [job.exitcode for job in jobs] == [0] * len(calls)


def test_eight_jobs_share_a_corpus(corpus):
    def job(name):
        fastajl.train(corpus, name, threads=1, epochs=1)

    job("alone")
    side_by_side(job, [(f"model{n}",) for n in range(8)])
    assert all(parameters(f"model{n}") == parameters("alone") for n in range(8))


def _last(values):
    return values[len(values) - 1]


def test_eight_jobs_fill_a_cold_cache(monkeypatch):
    def job(dtype):
        assert Kernel(_last)(np.arange(4, dtype=dtype)) == 3

    def compiled():
        return {path: path.stat().st_mtime_ns for path in Path("cache").rglob("*.nbc")}

    monkeypatch.setenv("FASTAJL_CACHE", os.path.abspath("warm-up"))
    job(np.int8)  # the compiler's own start-up, once for all the jobs
    monkeypatch.setenv("FASTAJL_CACHE", os.path.abspath("cache"))
    side_by_side(job, [(np.float32,), (np.int64,)] * 4)
    before = compiled()
    side_by_side(job, [(np.int64,), (np.float32,)])
    assert len(before) == 2 and compiled() == before


def test_resuming_keeps_a_finished_model_and_refuses_another(cli, corpus):
    line = "train", corpus, "--resume", "--epochs", 1, "--json"
    first = cli(*line).json
    model = Path("model.h5").read_bytes()
    assert cli(*line).json == first
    refused = cli(*line, "--seed", 2)
    assert refused.status == 1 and "seed was 1, now 2" in refused.err
    fastajl.preprocess(corpus.with_name("tuples.txt"), phrase_threshold=70)
    assert "the corpus differs" in cli("train", "--resume", "--epochs", 1).err
    assert Path("model.h5").read_bytes() == model


def test_a_replaced_file_keeps_its_permissions_and_a_read_only_one_stays(cli, corpus):
    line = "train", corpus, "--epochs", 1
    cli(*line)
    path = Path("model.h5")
    path.chmod(0o640)
    before = path.stat()
    assert cli(*line).status == 0
    after = path.stat()
    assert after.st_ino != before.st_ino and after.st_mtime_ns > before.st_mtime_ns
    assert after.st_mode == before.st_mode
    path.chmod(0o444)
    assert "is read-only" in cli(*line).err and path.stat().st_ino == after.st_ino
