"""Training speed beside an earlier release. The two take turns, so both meet the same machine."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from statistics import mean, median

from benchmarks import common

ROUNDS = 3
GOOD_ENOUGH = 0.576  # the development accuracy of the peer's tenth epoch
RUNS = {
    "one thread": {"threads": 1, "epochs": 2},
    "two threads": {"threads": 2},
    "--dim 100": {"threads": 2, "epochs": 1, "dim": 100},
}

# Each copy of the code stays loaded in a process of its own, and uses only the public functions.
TRAINER = """
import json, logging, sys, fastajl
logging.disable()
fastajl.preprocess(sys.argv[1:], "corpus.h5")
with open("tiny.txt", "w") as tiny:
    tiny.writelines(f"s{k % 97} v{k % 7} o{k % 11}\\n" for k in range(5000))
fastajl.preprocess("tiny.txt", "tiny.h5")
for dim in (25, 100):
    fastajl.train("tiny.h5", "model.h5", epochs=1, threads=1, dim=dim)
print(flush=True)
for line in sys.stdin:
    fastajl.train("corpus.h5", "model.h5", **json.loads(line))
    print(json.dumps(fastajl.info("model.h5")["history"]), flush=True)
"""


def _start(stack, code, files):
    folder = stack.enter_context(tempfile.TemporaryDirectory(dir=common.WORK))
    process = subprocess.Popen(
        [sys.executable, "-c", TRAINER, *(file.resolve() for file in files)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(code.resolve())},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    return stack.enter_context(process)


def _answer(process):
    return process.stdout.readline() or sys.exit("a trainer ended early")


def _seconds_to(target, history):
    reached = [at for at, epoch in enumerate(history, 1) if epoch["dev_accuracy"] >= target]
    return sum(e["seconds"] for e in history[: reached[0]]) if reached else float("inf")


def _measures(histories):
    """Seconds, unless the name says otherwise. They are those of the epochs alone."""
    rows = {
        f"an epoch, {run}": median(epoch["seconds"] for one in some for epoch in one)
        for run, some in histories.items()
    }
    whole = histories["two threads"]
    return rows | {
        f"to accuracy {GOOD_ENOUGH}": median(_seconds_to(GOOD_ENOUGH, one) for one in whole),
        "until it stops": median(sum(epoch["seconds"] for epoch in one) for one in whole),
        "best accuracy": mean(max(epoch["dev_accuracy"] for epoch in one) for one in whole),
        "--dim 100 over the default": rows["an epoch, --dim 100"] / rows["an epoch, two threads"],
    }


def compare(release, files, variants):
    """Print a table for this code, and one for each variant: a dictionary of its settings."""
    if not (release / "fastajl" / "__init__.py").is_file():
        sys.exit(f"{release} does not hold a folder named fastajl")
    with ExitStack() as stack:
        theirs, ours = (_start(stack, code, files) for code in (release, common.ROOT))
        entrants = [(theirs, {}), *((ours, variant) for variant in ({}, *variants))]
        histories = [defaultdict(list) for _ in entrants]
        for process in (theirs, ours):  # until both have compiled
            _answer(process)
        for seed in range(1, ROUNDS + 1):
            for run, settings in RUNS.items():
                if "dim" in settings and seed == ROUNDS:  # the slowest, so one round fewer
                    continue
                for (process, variant), found in zip(entrants, histories, strict=True):
                    request = settings | variant | {"seed": seed}
                    print(json.dumps(request), file=process.stdin, flush=True)
                    found[run].append(json.loads(_answer(process)))
    before, *others = map(_measures, histories)
    for (_, variant), after in zip(entrants[1:], others, strict=True):
        rows = [[name, before[name], after[name], before[name] / after[name]] for name in before]
        common.table([common.machine(), "the release", str(variant or "this code"), "ratio"], rows)
