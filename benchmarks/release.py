"""This code beside an earlier release. The two take turns, so both meet the same machine.

quality  VJ'05, GS'11 and development accuracy with each one's defaults, over some seeds
demo     `fastajl demo` with nothing compiled, and then again

Training speed is printed by `python -m benchmarks.speed --release PATH`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from benchmarks import common

ROUNDS = 3
RATED = ("VJ'05", "GS'11")
DEMOS = ("the first run", "the second")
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


def environment(code):
    """The variables that make `python -m fastajl` run the package in this folder."""
    if not (code / "fastajl" / "__init__.py").is_file():
        sys.exit(f"{code} does not hold a folder named fastajl")
    common.as_installed(code)
    return {"PYTHONPATH": str(code.resolve()), "PYTHONSAFEPATH": "1"}


def _start(stack, code, files):
    folder = stack.enter_context(tempfile.TemporaryDirectory(dir=common.WORK))
    process = subprocess.Popen(
        [sys.executable, "-c", TRAINER, *(file.resolve() for file in files)],
        cwd=folder,
        env=os.environ | environment(code),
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


def _figures(code, files, seeds):
    """A row for each seed. Each copy of the code judges its own models."""
    rated, variables = [common.RATINGS[name] for name in RATED], environment(code)
    with tempfile.TemporaryDirectory(dir=common.WORK) as folder:
        corpus, model = Path(folder, "corpus.h5"), Path(folder, "model.h5")
        common.timed("preprocess", *files, "-o", corpus, **variables)
        for seed in range(1, seeds + 1):
            run = common.timed("train", corpus, "-o", model, "--seed", seed, "--json", **variables)
            judged = common.timed("evaluate", *rated, "-m", model, "--json", **variables).json
            yield *(one["spearman"] for one in judged), run.json["dev_accuracy"]


def quality(codes, files, seeds):
    rows = []
    for name, code in codes.items():
        columns = zip(*_figures(code, files, seeds), strict=True)
        rows.append([name, *(f"{mean(x):.3f} ({min(x):.3f} to {max(x):.3f})" for x in columns)])
    common.table([f"mean (range) of {seeds} seed(s)", *RATED, "development accuracy"], rows)


def demo(codes, rounds):
    times = defaultdict(list)
    for _ in range(rounds):
        for name, code in codes.items():
            with tempfile.TemporaryDirectory(dir=common.WORK) as cache:
                variables = environment(code) | {"FASTAJL_CACHE": cache}
                for run in DEMOS:
                    times[run, name].append(common.timed("demo", **variables).seconds)
    rows = [[run, *(median(times[run, name]) for name in codes)] for run in DEMOS]
    header = f"`demo`, seconds ({common.machine()})", *codes, "ratio"
    common.table(header, [[*row, row[1] / row[2]] for row in rows])


def main():
    parser = common.parser(__doc__)
    parser.add_argument("measure", choices=("quality", "demo"))
    parser.add_argument("release", type=Path, help="the folder that holds its fastajl package")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="seeds, or runs of the demo")
    parser.add_argument("--tuples", type=Path, nargs="+", help="files to use in place of the news")
    arguments = parser.parse_args()
    codes = {"the release": arguments.release, "this code": common.ROOT}
    if arguments.measure == "demo":
        demo(codes, arguments.rounds)
    else:
        quality(codes, arguments.tuples or common.tuple_files("news"), arguments.rounds)


if __name__ == "__main__":
    main()
