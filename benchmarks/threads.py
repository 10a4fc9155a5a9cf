"""The true curve of speed against threads on this machine, and the serial share of an epoch."""

import math
import threading
import time
from statistics import median

from benchmarks import common
from fastajl.corpus.corpus import load_corpus
from fastajl.support.machine import cpu_limit
from fastajl.training import checkpoint
from fastajl.training.loop import Limits, Run
from fastajl.training.settings import choose
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask

INTERVAL = 600  # seconds between checkpoints, by default


class Clocked(Threads):
    """Adds up the time in which work is shared out."""

    parallel = 0.0

    def share(self, *arguments):
        began = time.perf_counter()
        results = super().share(*arguments)
        self.parallel += time.perf_counter() - began
        return results


def measure(corpus, count, epochs):
    saved = common.WORK / "threads.checkpoint"
    with Clocked(count) as threads:
        task = TupleTask(corpus, choose(epochs=epochs, early_stop=False), threads)
        run = Run(task, Limits(saved, "", math.inf, math.inf, threading.Event()))
        task.accuracy()
        threads.parallel, began = 0.0, time.perf_counter()
        state = run.train()
        wall = time.perf_counter() - began
        serial, began = 1 - threads.parallel / wall, time.perf_counter()
        checkpoint.save(saved, task, state, "")
        saving = (time.perf_counter() - began) / INTERVAL
    saved.unlink()
    speed = task.size / median(epoch["seconds"] for epoch in state.history)
    return speed, f"{serial:.2%}", f"{saving:.2%}", state.history[-1]["dev_accuracy"]


def main():
    parser = common.parser(__doc__)
    parser.add_argument("corpus", nargs="?", help="default: the news tuples")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", help="default: 1, 2, 4… up to the CPUs")
    arguments = parser.parse_args()
    corpus = load_corpus(arguments.corpus or common.corpus("news"))
    counts = arguments.threads or sorted({min(2**n, cpu_limit()) for n in range(11)})
    rows = [[count, *measure(corpus, count, arguments.epochs)] for count in counts]
    header = "tuples a second", "serial share", "checkpoints", "accuracy", "speed-up"
    common.table(
        [f"threads ({common.machine()})", *header], [[*r, r[1] / rows[0][1]] for r in rows]
    )


if __name__ == "__main__":
    main()
