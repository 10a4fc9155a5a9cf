"""32 workers in lock step on one core: which cache lines they write at once, and what they learn.

In each round every worker computes its batch from the same weights, and then all apply theirs.
"""

import numpy as np

from benchmarks import common
from fastajl.corpus.corpus import load_corpus
from fastajl.kernels.jit import Kernel
from fastajl.kernels.simd.instructions import LINE
from fastajl.kernels.tuples.adagrad import apply_held, hot_rows, new_held, update
from fastajl.kernels.tuples.batch import clear
from fastajl.kernels.tuples.passes import backward, forward
from fastajl.kernels.tuples.planning import plan
from fastajl.kernels.tuples.step import draw_batch
from fastajl.kernels.tuples.stream import locate
from fastajl.training.loop import epoch_key, step_of
from fastajl.training.settings import choose
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask

WORKERS = 32


@Kernel
def _compute(weights, gating, batch, held, stream, source, words, drawing, key, start, stop):
    locate(stream, drawing.places, start, stop, key, drawing.run)
    draw_batch(stream, source, drawing, start, stop, key)
    clear(batch)
    plan(weights.vectors, batch, gating, words, drawing.drawn, stop - start)
    forward(weights, gating, batch)
    backward(weights, gating, batch)


@Kernel
def _apply(weights, batch, held, step):
    update(weights, batch, held, step)
    apply_held(weights, held, step, 1)


class LockStep:
    def __init__(self, task, holding=True):
        self.task, self.step = task, step_of(task.settings)
        nothing = [hot_rows(np.zeros(len(array), bool)) for array in task.live()]
        unheld = [new_held(task.settings.dim, 1, 0, *nothing) for _ in range(WORKERS)]
        self.workers = [*map(task.worker, task.holdings(WORKERS) if holding else unheld)]
        bound = self.workers[0].args
        self.compute = _compute.compiled_for(*bound, 0, 0, 0)
        self.apply = _apply.compiled_for(bound[0], *bound[2:4], self.step)

    def round(self, key, first, after_each=lambda: None):
        size = self.task.settings.batch_size
        busy = list(zip(self.workers, range(first, self.task.size, size), strict=False))
        for worker, start in busy:
            self.compute(*worker.args, key, start, min(start + size, self.task.size))
        for worker, _ in busy:
            self.apply(worker.args[0], *worker.args[2:4], self.step)
            after_each()

    def epoch(self, number):
        key = epoch_key(self.task.settings.seed, number)
        for first in range(0, self.task.size, WORKERS * self.task.settings.batch_size):
            self.round(key, first)
        for worker in self.workers:
            worker(self.step, key, 0, 0)


def writers_by_line(steps, first):
    """How many workers change each cache line of the shared weights in one round."""
    vectors, matrices, gate = steps.task.weights
    live = [array.reshape(-1).view(np.uint64) for array in (vectors.array, matrices.array, gate)]
    before, changed = [array.copy() for array in live], []

    def compare():
        for kind, (now, then) in enumerate(zip(live, before, strict=True)):
            places = np.flatnonzero(now != then)
            then[places] = now[places]
            changed.append(np.unique(places // (LINE // 8)) * 3 + kind)

    steps.round(1, first, compare)
    return np.unique(np.concatenate(changed), return_counts=True)[1]


def main():
    common.parser(__doc__).parse_args()
    corpus, rows = load_corpus(common.corpus("news")), []
    for holding in (False, True):
        steps = LockStep(TupleTask(corpus, choose(), Threads(1)), holding)
        steps.epoch(1)
        stride = WORKERS * steps.task.settings.batch_size
        for number in range(WORKERS):  # until every worker holds a full period's gradients
            steps.round(1, number * stride)
        rounds = [writers_by_line(steps, (WORKERS + number) * stride) for number in range(4)]
        counts = [round(np.mean([sum(w >= least) for w in rounds])) for least in (1, 2, 4, 8, 16)]
        rows.append(["held" if holding else "written at once", *counts, max(map(max, rounds))])
    header = "lines written in a round", "by 2 or more", "4", "8", "16", "most writers"
    common.table(["hot weights", *header], rows)


if __name__ == "__main__":
    main()
