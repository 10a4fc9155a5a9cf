"""This machine's arithmetic and memory limits, and how close the kernel comes to them."""

import time
from typing import NamedTuple

import numpy as np

from benchmarks import common
from fastajl.corpus.corpus import load_corpus
from fastajl.kernels.jit import Kernel
from fastajl.kernels.simd.vectors import Table, add_to, load, padded, prefetch, spread, store
from fastajl.kernels.tuples.batch import MATRICES, PRODUCTS, VECTORS
from fastajl.training.settings import choose
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask, step_of


@Kernel
def multiply_add(table, turns):
    a, b, c, factor = load(table, 0, 0), load(table, 0, 1), load(table, 0, 2), spread(table, 0.5)
    for _ in range(turns):
        a, b, c = a * factor + factor, b * factor + factor, c * factor + factor
    store(table, 0, 0, a + b + c)


@Kernel
def rewrite(table, rows):
    for k in range(len(rows) - 16):
        prefetch(table, rows[k + 16], 0)
        add_to(table, rows[k], 0, spread(table, 1.0))


def seconds(function, *arguments):
    times = []
    for _ in range(6):
        began = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - began)
    return float(np.median(times[1:]))


class Limit(NamedTuple):
    """Of one core."""

    name: str
    unit: str
    supply: float  # in a second
    need: float  # of one tuple

    @property
    def seconds(self):
        return self.need / self.supply


def flops():
    return 2 * 3 * 32 * 10**7 / seconds(multiply_add, Table(1, 3, 32), 10**7)


def tuple_limits(corpus):
    """The seconds that the kernel takes for a tuple on one core, and its two limits."""
    task = TupleTask(load_corpus(corpus), settings := choose(), Threads(1))
    (worker,), dim, lanes = task.workers(1), settings.dim, padded(settings.dim)
    tuples, size, used = min(500_000, task.size), settings.batch_size, []
    measured = seconds(worker, step_of(settings), 1, 0, tuples) / tuples
    for start in range(0, min(100, task.size // size) * size, size):
        worker(step_of(settings), 2, start, start + size)
        used.append(worker.args[-4].used / size)
    products, matrices, vectors = np.mean(used, axis=0)[[PRODUCTS, MATRICES, VECTORS]]
    lines = (task.weights.vectors.array.nbytes + task.weights.matrices.array.nbytes // 2) // 128
    rows = np.random.default_rng(0).integers(lines, size=10**6)
    bandwidth = 128 * len(rows) / seconds(rewrite, Table(lines, 1, 32), rows)
    # A product is used three times: forward, transposed, and as an outer product.
    operations = 2 * (3 * products + 2 * matrices) * dim * lanes
    touched = 4 * lanes * (2 * vectors + (dim + 1) * matrices)
    return measured, [
        Limit("arithmetic", "FLOP", flops(), operations),
        Limit("scattered updates", "B", bandwidth, touched),
    ]


def main():
    common.parser(__doc__).parse_args()
    measured, limits = tuple_limits(common.corpus("news"))
    rows = [
        [
            one.name,
            f"{one.supply / 1e9:.1f} G{one.unit}/s",
            f"{one.need:,.0f} {one.unit}",
            round(one.seconds * 1e9),
            f"{one.seconds / measured:.0%}",
        ]
        for one in limits
    ]
    rows.append(["the kernel", None, None, round(measured * 1e9), "100%"])
    common.table(
        [common.machine(), "one core's limit", "a tuple needs", "ns a tuple", "share"], rows
    )


if __name__ == "__main__":
    main()
