"""How far the two training kernels are from this machine's limits.

    python -m benchmarks.limits WIKI [--tokens N]

A limit is the least time that one core could take for the kernel's arithmetic, or for its scattered
updates of memory, whichever is longer, divided by the threads. The tuple kernel runs on the news
tuples, and the skip-gram kernel on the content words of WIKI.
"""

import itertools
import time
from functools import partial
from types import SimpleNamespace

import numpy as np

from benchmarks import common
from fastajl.corpus.corpus import load_corpus
from fastajl.corpus.stored_sentences import StoredSentences
from fastajl.io.sentences import Lexicon
from fastajl.kernels.jit import Kernel
from fastajl.kernels.simd.instructions import LANES
from fastajl.kernels.simd.vectors import Table, add_to, load, padded, prefetch, spread, store
from fastajl.kernels.skipgram import CERTAIN, DRAWN, END, WINDOW
from fastajl.kernels.tuples.batch import MATRICES, PRODUCTS, VECTORS
from fastajl.lang import grammar as g
from fastajl.phrases.vocabulary import CONTENT
from fastajl.support.machine import thread_count
from fastajl.support.parallel import Threads
from fastajl.training.expressions.word_vectors import DIM, EPOCHS, SETTLING, ContextTraining
from fastajl.training.loop import CHUNK
from fastajl.training.settings import choose
from fastajl.training.tuple_task import TupleTask, step_of


@Kernel
def multiply_add(table, turns):
    """Ten independent sums, which is enough to keep two multipliers busy."""
    a, b, c = load(table, 0, 0), load(table, 1, 0), load(table, 2, 0)
    d, e, x = load(table, 3, 0), load(table, 4, 0), spread(table, 0.5)
    for _ in range(turns):
        a, b, c, d, e = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x
    store(table, 0, 0, a + b + c + d + e)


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


def flops():
    return 2 * 10 * LANES * 10**7 / seconds(multiply_add, Table(5, 1, 2 * LANES), 10**7)


def tuple_kernel(threads):
    """The seconds of an epoch, and its two limits on one core."""
    with Threads(threads) as pool:
        task = TupleTask(load_corpus(common.corpus("news")), settings := choose(), pool)
        workers, step, size = task.workers(threads), step_of(settings), settings.batch_size
        keys, used = itertools.count(), []

        def epoch():
            key = next(keys)
            pool.share(
                lambda thread, at: workers[thread](step, key, at, min(at + CHUNK, task.size)),
                range(0, task.size, CHUNK),
            )

        measured = seconds(epoch)
    for start in range(0, 100 * size, size):
        workers[0](step, 0, start, start + size)
        used.append(workers[0].args[-4].used * task.size / size)
    products, matrices, vectors = np.mean(used, axis=0)[[PRODUCTS, MATRICES, VECTORS]]
    dim, lanes = settings.dim, padded(settings.dim)
    lines = (task.weights.vectors.array.nbytes + task.weights.matrices.array.nbytes // 2) // 128
    rows = np.random.default_rng(0).integers(lines, size=10**6)
    bandwidth = 128 * len(rows) / seconds(rewrite, Table(lines, 1, 32), rows)
    # A product is used three times: forward, transposed, and as an outer product.
    operations = 2 * (3 * products + 2 * matrices) * dim * lanes
    touched = 4 * lanes * (2 * vectors + (dim + 1) * matrices)
    return measured, {"arithmetic": operations / flops(), "scattered updates": touched / bandwidth}


def content_words(corpus):
    """Content lemmas seen five times, numbered from the commonest, with END after a sentence."""
    stored = StoredSentences(corpus, lexicon := Lexicon())
    lemmas, is_content = lexicon.traits[:, g.LEMMA], lexicon.traits[:, g.CLASS] & CONTENT > 0
    counts = np.bincount(lemmas, stored.hold_words(1)[1] * is_content)
    ranks = np.argsort(np.argsort(-counts, kind="stable")).astype(np.int32)
    numbers = np.where(is_content & (counts[lemmas] >= 5), ranks[lemmas], END - 1)
    words = np.insert(numbers[stored.words(slice(0, len(stored.lengths)))], stored.starts[1:], END)
    return words[words >= END]


def text_of(words, size):
    """What `ContextTraining` reads of a text."""
    return SimpleNamespace(words=words, counts=np.bincount(words[words != END], minlength=size))


def skip_gram_kernel(text, threads):
    """The seconds of an epoch, and its two limits on one core.

    A word that learns takes three products for each near word and negative. It updates its two
    vectors and one negative's, and the rest are then in the cache.
    """
    with Threads(threads) as pool:
        ContextTraining(text_of(text.words[:100], len(text.counts)), 1, pool, 1).advance(bool)
        training, began = ContextTraining(text, 1, pool, EPOCHS), time.perf_counter()
        training.advance(bool)
        measured = (time.perf_counter() - began) / EPOCHS
    words, chances, random = text.words, training.embedding.chances, np.random.default_rng(0)
    kept = words[(words == END) | (random.integers(CERTAIN, size=len(words)) < chances[words, 0])]
    sentences, kept = np.cumsum(kept == END)[kept != END], kept[kept != END]
    pairs = sum(
        2 * np.count_nonzero(sentences[gap:] == sentences[:-gap]) * (WINDOW + 1 - gap) / WINDOW
        for gap in range(1, WINDOW + 1)
    )
    learners = text.counts @ chances @ [SETTLING, 1 - SETTLING] / CERTAIN
    some, size, noise = kept[: 10**6], len(text.counts), text.counts**0.75
    negatives = random.choice(size, len(some), p=noise / noise.sum())
    rows = np.column_stack([some, some + size, negatives + size]).ravel()
    return measured, {
        "arithmetic": learners * (pairs / len(kept) + DRAWN) * 3 * 2 * DIM / flops(),
        "scattered updates": learners / len(some) * seconds(rewrite, Table(2 * size, 1, DIM), rows),
    }


def main():
    parser = common.parser(__doc__)
    common.add_wiki(parser)
    files, corpus = common.wiki_files(parser.parse_args()), common.WORK / "limits.h5"
    common.timed("preprocess", *files, "-o", corpus)
    words, rows = content_words(corpus), []
    kernels = {"tuples": tuple_kernel, "word vectors": partial(skip_gram_kernel, text_of(words, 1))}
    for (name, kernel), threads in itertools.product(kernels.items(), sorted({1, thread_count()})):
        measured, limits = kernel(threads)
        least = [one / threads for one in limits.values()]
        rows.append([name, threads, measured, *least, f"{measured / max(least):.1f}"])
    header = "threads", "seconds an epoch", *limits, "times the longer"
    common.table([common.machine(), *header], rows)


if __name__ == "__main__":
    main()
