"""Does the fast order of work cost quality? The default against the exact algorithm, on news."""

import math
import threading

import numpy as np
from joblib import Parallel, delayed

from benchmarks import common
from benchmarks.simulation import WORKERS, LockStep
from fastajl.corpus.corpus import load_corpus
from fastajl.evaluation.metrics import spearman
from fastajl.phrases.typed import Speller
from fastajl.training.loop import Limits, Run, has_converged
from fastajl.training.settings import EXACT, choose
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask

WAYS = ("exact, batches of 100", "default", "32 workers in lock step", "32 real threads")


def outcome(way, seed):
    """Development accuracy, and ρ of the gate's α on the odd lines of VJ'05, at the best epoch."""
    corpus, rated = load_corpus(common.corpus("news")), common.ratings("VJ'05")
    speller = Speller.for_pairs(corpus.table.verbs, corpus.table.nouns, corpus.pairs.count)
    pairs = np.array([speller.pair(phrase).ids for (phrase,) in rated.items[::2]])
    settings = choose(seed=seed, **EXACT if way == WAYS[0] else {})
    task = TupleTask(corpus, settings, Threads(WORKERS if way == WAYS[3] else 1))

    def judged():
        alphas = task.parameters(task.live()).alpha(corpus.pairs, pairs, None)
        return task.accuracy(), spearman(alphas, rated.gold()[::2])

    if way != WAYS[2]:
        run = Run(task, Limits(common.WORK, "", math.inf, math.inf, threading.Event()))
        task.copy(run.train().best, task.live())
        return judged()
    steps, history = LockStep(task), []
    while len(history) < settings.epochs and not has_converged(settings, [a for a, _ in history]):
        steps.epoch(len(history) + 1)
        history.append(judged())
    return max(history)


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="half as many for 32 workers")
    parser.add_argument("--only", default="", help="the rows whose name holds this")
    arguments, rows = parser.parse_args(), []
    common.corpus("news")
    for way in (way for way in reversed(WAYS) if arguments.only in way):
        count = max(2, arguments.seeds // 2) if "32" in way else arguments.seeds
        jobs = (delayed(outcome)(way, seed) for seed in range(1, count + 1))
        results = np.array(Parallel(1 if way == WAYS[3] else -1)(jobs))
        rows.insert(0, [way, count, *(f"{x.mean():.4f} ± {x.std(ddof=1):.4f}" for x in results.T)])
        print(*rows[0], flush=True)
    common.table(["order of work", "seeds", "development accuracy", "α on VJ'05, odd lines"], rows)


if __name__ == "__main__":
    main()
