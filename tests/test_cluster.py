import csv
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import fastajl
from tests.conftest import CASES, ROOT, spawn, write
from tests.planted import planted_rows
from tests.test_resilience import wait_for
from tests.test_training import parameters

SLURM = "--cluster", "slurm", "--slurm", "mem=1G"
PLACES = [
    pytest.param(("--jobs", 2), id="local"),
    pytest.param(SLURM, id="slurm", marks=pytest.mark.slurm),
]


@pytest.mark.parametrize("place", [pytest.param((), id="here"), *PLACES])
def test_a_sweep_keeps_the_best_and_redoes_nothing(cli, corpus, place):
    grid = "sweep", corpus, "--epochs", 3, "--threads", 1, *place, "--json", "--learning-rate"
    failed = cli(*grid, "0.001,1000")
    assert failed.status == 1 and "rate1000-l2_1e-06-seed1 failed: training diverged" in failed.err
    assert not place or Path(failed.err.split("(log: ")[1].split(")")[0]).exists()
    (done,) = Path("sweep").glob("model-*.h5")
    written, rows = done.stat().st_mtime_ns, cli(*grid, "0.001,0.1").json
    assert done.stat().st_mtime_ns == written
    assert [(row["learning_rate"], row["best"]) for row in rows] == [(0.1, True), (0.001, False)]
    fastajl.train(corpus, epochs=3, threads=1, learning_rate=0.1)
    assert parameters("sweep/best.h5") == parameters("model.h5")
    with open("sweep/results.csv") as file:
        assert [float(r["dev_accuracy"]) for r in csv.DictReader(file)] == [
            r["dev_accuracy"] for r in rows
        ]
    assert "another sweep" in cli(*grid, "0.1", "--batch-size", 9).err


def test_the_default_grid_is_the_papers_and_seeds_make_members(corpus):
    rows = fastajl.sweep(corpus, epochs=1)
    assert len({(row["learning_rate"], row["l2"]) for row in rows}) == 25
    assert {row["seed"] for row in fastajl.sweep(corpus, "members", seeds=3, epochs=1)} == {1, 2, 3}


@pytest.mark.parametrize("place", PLACES)
def test_shards_merge_into_the_corpus_of_one_run(cli, place):
    rows = planted_rows(900)
    inputs = [write(f"part{n}", "".join(rows[n::3])) for n in range(3)]
    inputs += [CASES / "ud.conllu", CASES / "enju.txt", "--phrase-threshold", 1, "--json"]
    write("part1", "".join(rows[1::3]) + "broken\n")
    assert "part1, line 301" in cli("preprocess", *inputs, "--shards", 3, *place).err
    done = {path: path.stat().st_mtime_ns for path in Path("corpus.h5.shards").glob("*.h5")}
    write("part1", "".join(rows[1::3]) + "a b c\n\n")
    assert (
        cli("preprocess", *inputs, "--shards", 3, *place).json
        == cli("preprocess", *inputs, "-o", "one").json
    )
    assert len(done) == 2 and all(path.stat().st_mtime_ns == at for path, at in done.items())


ENDLESS = "--seeds", 2, "--jobs", 2, "--threads", 1, "--no-early-stop", "--epochs", 1000


def logs():
    return [path.read_text() for path in Path("sweep/logs").glob("*log*")]


def wait_for_epochs(pieces, process=None):
    wait_for(lambda: sum("epoch 1:" in log for log in logs()) == pieces, process)


def checkpoints():
    return list(Path("sweep").glob("*.checkpoint"))


def have_ended(processes):
    try:
        return all(not one.is_running() or one.status() == "zombie" for one in processes)
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 75), ("SIGKILL", -9)])
def test_workers_save_and_end_with_their_parent(corpus, name, status):
    sweep = spawn("sweep", corpus, *ENDLESS)
    wait_for_epochs(2, sweep)
    workers = psutil.Process(sweep.pid).children()
    sweep.send_signal(getattr(signal, name))
    assert sweep.wait(60) == status and len(workers) == 2
    assert name == "SIGKILL" or len(checkpoints()) == 2
    wait_for(lambda: have_ended(workers))
    assert len(checkpoints()) == 2 and not list(Path("sweep").glob(".*.partial"))


def test_a_sweep_in_processes_heeds_stop(corpus):
    stop = threading.Event()
    threading.Thread(target=lambda: (wait_for_epochs(1), stop.set()), daemon=True).start()
    with pytest.raises(fastajl.Stopped, match="2 piece"):
        fastajl.sweep(corpus, seeds=2, jobs=1, threads=1, epochs=1000, early_stop=False, stop=stop)
    assert len(checkpoints()) == 1


def slurm(*arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(
        list(map(str, arguments)), text=True, env=os.environ | {"PATH": path}
    ).strip()


def finished(corpus, model, epochs):
    fastajl.train(corpus, "unbroken", threads=1, epochs=epochs, early_stop=False)
    return parameters(model) == parameters("unbroken")


def start_now(job):
    """Slurm may hold a requeued job for minutes, but kills one that starts in the same second."""
    wait_for(lambda: slurm("squeue", "-h", "-j", job, "-o", "%T") == "PENDING")
    slurm("scontrol", "update", f"jobid={job}", "starttime=now+3")


LONG = "--no-early-stop", "--epochs", 400, "--checkpoint-every", 1
ONE_CPU = "--parsable", "--cpus-per-task=1", "--mem=1G"


@pytest.mark.slurm
@pytest.mark.parametrize(
    "cause", [("scancel", "--batch", "--signal=USR1"), ("scontrol", "requeue")]
)
def test_the_example_script_survives_a_requeue(corpus, cause):
    job = slurm("sbatch", *ONE_CPU, ROOT / "tools" / "train.sbatch", corpus, *LONG)
    wait_for(Path("model.h5.checkpoint").exists)
    slurm(*cause, job)
    start_now(job)
    wait_for(Path("model.h5").exists)
    log = Path(f"slurm-{job}.out").read_text()
    assert "stopped in epoch" in log and "resuming in epoch" in log
    assert finished(corpus, "model.h5", 400)


@pytest.mark.slurm
def test_the_preprocessing_script(corpus):
    script, tuples = ROOT / "tools" / "preprocess.sbatch", corpus.with_name("tuples.txt")
    slurm("sbatch", "--wait", *ONE_CPU, script, tuples)
    assert fastajl.info("corpus.h5")["fingerprint"] == fastajl.info(corpus)["fingerprint"]


@pytest.mark.slurm
@pytest.mark.parametrize("cause", [("scancel", "--signal=USR2"), ("scontrol", "requeue")])
def test_a_preempted_piece_requeues_from_its_checkpoint(corpus, cause):
    sweep = spawn("sweep", corpus, "--seeds", 1, "--no-early-stop", "--epochs", 400, *SLURM)
    job = next(line for line in sweep.stderr if "Slurm job" in line).split()[-1]
    wait_for_epochs(1, sweep)
    slurm(*cause, job)
    start_now(job)
    assert sweep.wait(300) == 0
    assert "resuming in epoch" in "".join(logs())
    assert finished(corpus, "sweep/best.h5", 400)


@pytest.mark.slurm
def test_a_killed_piece_is_named_with_its_log(corpus):
    sweep = spawn("sweep", corpus, "--seeds", 1, *LONG, *SLURM)
    job = next(line for line in sweep.stderr if "Slurm job" in line).split()[-1]
    slurm("scancel", "--signal=KILL", "--full", job)
    assert (
        sweep.wait(300) == 1
        and "seed1 failed: it was killed or crashed (log: " in sweep.stderr.read()
    )


@pytest.mark.slurm
def test_stopping_a_sweep_cancels_its_array_and_saves(corpus):
    sweep = spawn("sweep", corpus, *ENDLESS, *SLURM, "--jobs", 1)
    wait_for_epochs(1, sweep)
    sweep.terminate()
    assert sweep.wait(120) == 75 and len(checkpoints()) == 1
    assert not slurm("squeue", "-h")


@pytest.mark.slurm
def test_options_reach_the_piece_and_an_outer_job_does_not(corpus, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "1")  # which srun refuses beside --mem
    options = ["mem=1G", "cpus-per-task=2", "exclusive", "comment=it's 5%j"]
    (row,) = fastajl.sweep(corpus, "a b", seeds=1, epochs=1, cluster="slurm", slurm=options)
    assert fastajl.info(row["model"])["threads"] == 2
