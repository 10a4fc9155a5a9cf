"""32 workers in lock step on one core: which cache lines they write at once, and what they learn.

In each round every worker computes its batch from the same weights, and then all apply theirs.
"""

import numpy as np

from benchmarks import common
from fastajl.corpus.corpus import load_corpus
from fastajl.kernels.jit import Kernel
from fastajl.kernels.simd.processor import LINE
from fastajl.kernels.tuples.adagrad import apply_held, update_gate, update_matrix, update_vectors
from fastajl.kernels.tuples.batch import MATRICES, VECTORS, gather
from fastajl.kernels.tuples.corruption import corrupt
from fastajl.kernels.tuples.gate import gate_backward, gate_forward
from fastajl.kernels.tuples.objective import logistic_loss, score, score_backward
from fastajl.kernels.tuples.ordering import fetch, locate
from fastajl.kernels.tuples.planning import add_gates, plan
from fastajl.kernels.tuples.products import compose, compose_backward
from fastajl.training.loop import epoch_key
from fastajl.training.settings import choose
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask, step_of

WORKERS = 32


@Kernel
def _compute(
    weights, gating, lexicon, stream, source, sharing, batch, held, places, drawn, key, start, stop
):
    """The part of `training_step` that writes no shared weight."""
    used, nodes, vectors, products, gates, terms = batch
    count = stop - start
    locate(stream, places, start, stop, key)
    fetch(stream, places, drawn, count)
    corrupt(source, sharing, drawn, count, key, start, places)
    plan(weights.vectors, batch, lexicon.verbs, drawn, count)
    add_gates(batch, gating, lexicon)
    gather(weights.vectors, nodes, vectors.row_of, used[VECTORS])
    compose(weights.matrices, nodes, products, used)
    gate_forward(weights.gate, gating, nodes, gates, used)
    score(nodes, terms, used)
    logistic_loss(terms, 4 * count)
    score_backward(nodes, terms, used)
    gate_backward(weights.gate, gating, nodes, gates, used)


@Kernel
def _apply(weights, batch, held, step):
    used, nodes, vectors, products, gates, _ = batch
    for group in range(used[MATRICES]):
        compose_backward(weights.matrices, nodes, products, group)
        update_matrix(weights, batch, group, held, step)
    update_vectors(weights.vectors, nodes, vectors.row_of, used[VECTORS], held, step)
    update_gate(weights.gate, gates, used, held, step)
    if held is not None:
        apply_held(weights, held, step, 1)


class LockStep:
    def __init__(self, task, holding=True):
        self.task, self.step = task, step_of(task.settings)
        self.workers = [*map(task.worker, task.holdings(WORKERS) if holding else [None] * WORKERS)]
        bound = self.workers[0].args
        self.compute = _compute.compiled_for(*bound, 0, 0, 0)
        self.apply = _apply.compiled_for(task.weights, *bound[-4:-2], self.step)

    def round(self, key, first, after_each=lambda: None):
        size = self.task.settings.batch_size
        busy = list(zip(self.workers, range(first, self.task.size, size), strict=False))
        for worker, start in busy:
            self.compute(*worker.args, key, start, min(start + size, self.task.size))
        for worker, _ in busy:
            self.apply(self.task.weights, *worker.args[-4:-2], self.step)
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
