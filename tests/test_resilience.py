"""Stops, kills, full disks and jobs that meet."""

import os
import random
import resource
import signal
import threading
import time
from pathlib import Path

import pytest

import fastajl
from fastajl.training.loop import Limits
from tests.conftest import command, spawn, write
from tests.test_training import parameters

LONG = "--threads", 1, "--no-early-stop", "--epochs", 1000
CHECKPOINT, SAVING = Path("model.h5.checkpoint"), Path(".model.h5.checkpoint.partial")


def files():
    return sorted(path.name for path in Path().iterdir())


def wait_for(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.0005)


def training(corpus, *options):
    process = spawn("train", corpus, *LONG, *options)
    assert any("epoch 1:" in line or "resuming" in line for line in process.stderr)
    return process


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
    monkeypatch.setattr("fastajl.training.threads.WATCH_EVERY", 0.0001)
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


def test_the_library_leaves_signals_alone(corpus):
    before = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    stopped(corpus)
    assert before == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 75), ("SIGUSR1", 75), ("SIGINT", 130)])
def test_a_signal_saves_and_exits(corpus, name, status):
    process = training(corpus)
    process.send_signal(getattr(signal, name))
    assert "--resume" in process.communicate()[1] and process.returncode == status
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
    for kill in range(50):
        process = (
            training(corpus, "--resume", "--checkpoint-every", 0.001)
            if kill
            else spawn("train", corpus, *LONG, "--checkpoint-every", 0.001)
        )
        wait_for(CHECKPOINT.exists, process)
        time.sleep(moments.uniform(0, 0.06))
        if kill % 2:
            wait_for(SAVING.exists, process)
        process.kill()
        process.communicate()
        mid_save += SAVING.exists()
        assert fastajl.info(CHECKPOINT)["kind"] == "checkpoint" and fastajl.rank(top=1)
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


@pytest.mark.parametrize("options", [("--epochs", 1), ("--resume", "--max-time", 0)])
def test_a_full_disk_keeps_the_last_good_file(corpus, options):
    fastajl.train(corpus, epochs=1)
    stopped(corpus)
    before = {name: Path(name).read_bytes() for name in files()}

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    outcome = command("train", corpus, *options, preexec_fn=little_room)
    assert (
        outcome.status == 1 and "free some space" in outcome.err and "Traceback" not in outcome.err
    )
    assert before == {name: Path(name).read_bytes() for name in files()}


def test_an_unwritable_folder_is_found_first(cli):
    for output in ("absent/model.h5", write("file", "") + "/model.h5"):
        assert "cannot write" in cli("train", "no-such-corpus", "-o", output).err


def test_of_two_jobs_with_one_output_the_second_refuses(cli, corpus):
    process = training(corpus)
    process.send_signal(signal.SIGSTOP)
    assert "another job is writing" in cli("train", corpus).err
    process.kill()
    process.communicate()
    assert cli("train", corpus, "--resume", "--epochs", 1).status == 0


def test_eight_jobs_share_a_corpus_and_a_cold_cache(corpus):
    environment = os.environ | {"FASTAJL_CACHE": os.path.abspath("cache")}

    def job(name, dim):
        return spawn(
            "train", corpus, "-o", name, "--threads=1", "--epochs=1", "--dim", dim, env=environment
        )

    jobs = [job(f"cold{n}", (25, 9)[n % 2]) for n in range(8)]
    logs = [process.communicate()[1] for process in jobs]
    assert [process.returncode for process in jobs] == [0] * 8 and "compiling" in "".join(logs)
    for first, dim in enumerate((25, 9)):
        assert "compiling" not in job("warm", dim).communicate()[1]
        assert all(parameters(f"cold{n}") == parameters("warm") for n in range(first, 8, 2))
