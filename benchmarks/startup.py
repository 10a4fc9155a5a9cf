"""Start-up times, the cost of a larger --dim, and of an AVX2 build, on the news tuples."""

import subprocess
import sys
import tempfile
import time
from statistics import median

import fastajl
from benchmarks import common

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,-avx512f"}
PAIRS = 9


def until_training(model):
    command = (
        sys.executable,
        "-m",
        "fastajl",
        "train",
        common.corpus("news"),
        "-o",
        model,
        "--epochs=1",
    )
    began = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as job:
        next(line for line in job.stderr if "training on" in line)
        seconds = time.perf_counter() - began
        job.communicate()
    return seconds


def main():
    common.parser(__doc__).parse_args()
    model = common.WORK / "startup.h5"

    def train(*options, **environment):
        arguments = "train", common.corpus("news"), "-o", model, "--epochs=1", "--json", *options
        return common.timed(*arguments, **environment)

    def overhead(run):
        return run.seconds - size / run.json["tuples_per_second"]

    def speed(*options, **environment):
        return train(*options, **environment).json["tuples_per_second"]

    def cost(*options, **environment):
        """Each run is paired with a default one, since a machine's speed drifts."""
        return median(speed() / speed(*options, **environment) for _ in range(PAIRS))

    train()
    size = fastajl.info(model)["tuples_per_second"] * fastajl.info(model)["history"][0]["seconds"]
    with tempfile.TemporaryDirectory() as cache:
        cold = overhead(train(FASTAJL_CACHE=cache))
    wiki = common.trained(common.corpus("wiki"), "default", 1)
    rows = [
        ["train, all but the epoch: first run", cold],
        ["the same, later runs", median(overhead(train()) for _ in range(5))],
        ["of that, until training starts", median(until_training(model) for _ in range(5))],
        ["--help", median(common.timed("--help").seconds for _ in range(5))],
        [
            "score, news",
            median(common.timed("score", "buy car", "-m", model).seconds for _ in range(5)),
        ],
        [
            "score, Wikipedia",
            median(common.timed("score", "buy car", "-m", wiki).seconds for _ in range(5)),
        ],
    ]
    common.table([common.machine(), "seconds"], [[name, f"{value:.2f}"] for name, value in rows])
    costs = {"--threads 32": cost("--threads=32"), "an AVX2 build": cost(**AVX2)}
    costs |= {f"--dim {dim}": cost("--dim", dim) for dim in (50, 100)}
    common.table(["", "time against the default"], [[n, f"{c:.2f}"] for n, c in costs.items()])


if __name__ == "__main__":
    main()
