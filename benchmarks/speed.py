"""Time fastajl beside the peer (--peer PATH), or beside the NumPy twin, on the news tuples.

The two take turns, an epoch of the peer at a time, so that both meet the same machine.
With --release PATH it takes turns with an unpacked earlier release instead.
"""

import json
import time
from pathlib import Path
from statistics import median

import numpy as np

import fastajl
from benchmarks import common, peer, release
from fastajl.corpus.corpus import DEVELOPMENT, load_corpus
from fastajl.report.charts import curves
from fastajl.training.settings import choose
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask
from tests.twin import Twin

CORPUS, MODEL = common.WORK / "speed-corpus.h5", common.WORK / "speed-model.h5"


def train(*options):
    return common.timed("train", CORPUS, "-o", MODEL, "--json", *options)


def twin_speed():
    task = TupleTask(load_corpus(CORPUS), choose("paper"), Threads(1))
    twin, drawn = Twin(task), np.random.default_rng(0).permutation(task.held_out(DEVELOPMENT))
    batches, began = np.array_split(drawn[:3000], 30), time.perf_counter()
    for batch in batches:
        twin.step(batch)
    return sum(map(len, batches)) / (time.perf_counter() - began)


def one_round(files):
    return {
        "preprocess": common.timed("preprocess", *files, "-o", CORPUS).seconds,
        **{n: train("--threads", n, "--epochs", 1).json["tuples_per_second"] for n in (1, 2)},
    }


def time_to_quality(target, files, plot, theirs):
    train("--no-early-stop", "--epochs", 10)
    ours = [epoch["dev_accuracy"] for epoch in fastajl.info(MODEL)["history"]]
    needed = next((at for at, accuracy in enumerate(ours, 1) if accuracy >= target), None)

    def whole_job(epochs, *options):
        preprocess = common.timed("preprocess", *files, "-o", CORPUS).seconds
        return preprocess + train("--no-early-stop", "--epochs", epochs, *options).seconds

    if plot:
        points = [(whole_job(n), ours[n - 1]) for n in (1, 2, 3, 4, 6, 8)]
        series = {"fastajl": points, "the peer": [(e.judged, e.accuracy) for e in theirs]}
        series = {name: tuple(zip(*points, strict=True)) for name, points in series.items()}
        plot.write_text(
            curves(series, "seconds from the tuple files", "development accuracy", True)
        )
    return needed, needed and median(whole_job(needed) for _ in range(3))


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--peer", type=Path, help="its executable")
    parser.add_argument("--epochs", type=int, default=10, help="of the peer")
    parser.add_argument("--plot", type=Path, help="an SVG of accuracy against time")
    parser.add_argument("--release", type=Path, help="the folder that holds its fastajl package")
    parser.add_argument(
        "--also",
        type=json.loads,
        action="append",
        default=[],
        help='with --release, other settings to time, such as {"bunch": 8}',
    )
    parser.add_argument("--tuples", type=Path, nargs="+", help="files to use in place of the news")
    arguments = parser.parse_args()
    files = arguments.tuples or common.tuple_files("news")
    if arguments.release:
        release.compare(arguments.release, files, arguments.also)
        return
    one_round(files)  # fills the compile cache
    size = fastajl.info(MODEL)["tuples_per_second"] * fastajl.info(MODEL)["history"][0]["seconds"]
    theirs, rounds = [], []
    for epoch in peer.epochs(arguments.peer, files, arguments.epochs) if arguments.peer else ():
        theirs.append(epoch)
        rounds.append(one_round(files) | {"other": size / (epoch.trained - epoch.started)})
    rounds = rounds or [one_round(files) | {"other": twin_speed()} for _ in range(3)]
    typical = {name: median(one[name] for one in rounds) for name in rounds[0]}
    typical["paper"] = train("--preset=paper", "--threads=1", "--epochs=1").json[
        "tuples_per_second"
    ]
    names = {1: "one thread", 2: "two threads", "paper": "--preset paper, one thread"}
    names["other"] = "the peer" if theirs else "the NumPy twin"
    rows = (
        [name, typical[key], f"{typical[key] / typical['other']:.1f}"]
        for key, name in names.items()
    )
    common.table([common.machine(), "tuples a second", "ratio"], rows)
    if theirs:
        target, end = theirs[-1].accuracy, theirs[-1].judged
        needed, seconds = time_to_quality(target, files, arguments.plot, theirs)
        rows = [["before the first epoch", theirs[0].started, typical["preprocess"]]]
        rows += [[f"to accuracy {target:.3f} (fastajl: {needed} epochs)", end, seconds]] * bool(
            needed
        )
        common.table(["seconds", "the peer", "fastajl", "ratio"], [[*r, r[1] / r[2]] for r in rows])


if __name__ == "__main__":
    main()
