"""What is said to Slurm, whose commands are stand-ins here, and workers that die."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from fastajl.cluster.jobs import Placement, run_pieces
from fastajl.support.errors import FastajlError, SettingError, Stopped
from fastajl.support.parallel import in_process
from tests.conftest import ROOT, write
from tests.test_cluster import have_ended
from tests.test_resilience import wait_for

STAND_INS = {
    "sbatch": 'cp "$1" script; env >environment; echo "Submitted batch job 7 on cluster far"',
    "squeue": 'echo "$@" >>queries; echo "CLUSTER: far"; [ "$(wc -l <queries)" -gt 2 ] || echo 7',
    "scancel": 'echo "$@" >cancelled',
    "srun": "",
}


class Doomed:
    name = "doomed"

    def is_done(self):
        return False

    def run(self, threads, stop):
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def submit(monkeypatch):
    for name, body in STAND_INS.items():
        Path(write(name, f"#!/bin/sh\n{body}\n")).chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.getcwd()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("fastajl.cluster.slurm.FIRST_PAUSE", 0.001)

    def call(*options, threads=None, logs="logs", stop=None):
        with pytest.raises(FastajlError) as caught:
            run_pieces([Doomed()] * 2, Placement("slurm", None, threads, options), Path(logs), stop)
        return caught.value

    return call


@pytest.mark.parametrize(
    ("options", "threads", "cpus"),
    [((), None, 1), ((), 3, 3), (("cpus-per-task=8",), None, 8), (("--cpus_per_task=8",), 3, 8)],
)
def test_sbatch_and_srun_get_one_cpu_count(submit, options, threads, cpus):
    submit(*options, threads=threads)
    script = Path("script").read_text()
    assert [word for word in script.split() if "cpus" in word and word.startswith("--")] == [
        f"--cpus-per-task={cpus}"
    ] * 2


def test_options_replace_defaults_and_need_no_value(submit):
    submit("exclusive", "job-name=mine", "mem-per-cpu=2G", "time=9", "comment=5%j")
    lines = [line[8:] for line in Path("script").read_text().split("\n") if "#SBATCH" in line]
    wanted = {"--exclusive", "--job-name=mine", "--mem-per-cpu=2G", "--time=9", "--comment=5%j"}
    names = [line.split("=")[0] for line in lines]
    assert wanted <= set(lines) and "--mem" not in names and len(set(names)) == len(names)


def test_another_cluster_is_asked_until_the_array_has_left_it(submit):
    assert "doomed failed" in str(submit("clusters=far"))
    queries = Path("queries").read_text().splitlines()
    assert len(queries) == 3 and all("--clusters=far" in query for query in queries)


def test_stop_cancels_the_array(submit):
    stop = threading.Event()
    stop.set()
    assert isinstance(submit("clusters=far", stop=stop), Stopped)
    assert Path("cancelled").read_text() == "--clusters=far 7\n"


def test_the_submitting_job_stays_out_and_the_site_settings_stay_in(submit, monkeypatch):
    outer, site = {"SLURM_NTASKS", "SRUN_CPUS_PER_TASK"}, {"SLURM_CONF", "SBATCH_ACCOUNT"}
    for name in outer | site:
        monkeypatch.setenv(name, "4")
    submit()
    passed = {line.split("=")[0] for line in Path("environment").read_text().splitlines()}
    assert passed & (outer | site) == site and outer <= set(os.environ)


@pytest.mark.parametrize("option", ["comment=a\nb", "comment=a\rb", "mem=1G\n", "a b=c", "wrap=ls"])
def test_an_option_cannot_change_the_script(submit, option):
    assert isinstance(submit(option), SettingError) and not Path("script").exists()


@pytest.mark.parametrize("folder", ["run%j", "100%", "a\nb", "a\\b"])
def test_a_folder_cannot_change_the_script(submit, folder):
    assert "choose a path" in str(submit(logs=f"{folder}/logs")) and not Path("script").exists()


def test_a_killed_piece_is_one_line_with_its_log():
    with pytest.raises(FastajlError, match=r"^doomed failed: it was killed") as caught:
        run_pieces([Doomed()], Placement(jobs=1), Path("run%j"))
    assert Path(str(caught.value).split("(log: ")[1].split(")")[0]).parent.name == "run%j"


def test_a_killed_pool_worker_is_a_plain_error():
    with pytest.raises(FastajlError, match="a worker process was killed"):
        in_process(lambda: os.kill(os.getpid(), signal.SIGKILL), 2)()


POOL = """
import os, time
from fastajl.support.parallel import in_process
print(*{wait() for wait in [in_process(os.getpid, 2) for _ in range(4)]}, flush=True)
time.sleep(300)
"""


def test_pool_workers_end_with_a_killed_parent():
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, "-c", POOL], stdout=-1, env=environment) as parent:
        workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.kill()
    assert workers
    wait_for(lambda: have_ended(workers), seconds=30)
