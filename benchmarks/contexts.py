"""Word vectors and the whole run, beside gensim.

    python -m benchmarks.contexts WIKI [--tokens N] [--threads N]

WIKI is the folder that `parsed/unpack` writes.

First `preprocess` and `train` run as a user would run them, and so do gensim's `Phrases` and
`Word2Vec` on all lemmas of the same parse, which it is handed as text. Below about 20M tokens
`train` makes more passes over the words than gensim is asked to.

Then the kernel and gensim's skip-gram learn from the same content lemmas, with the same dimension,
window, negatives, sampling, rate, epochs and threads. Neither's time includes counting or
compiling. Quality is the loss on the last sentences, which neither has seen, and ML'10 by the sum
of each phrase's vectors.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.wiki_slices import wiki_slice
from fastajl.corpus.corpus import load_corpus
from fastajl.evaluation.metrics import spearman
from fastajl.kernels.skipgram import END, NEGATIVES, WINDOW
from fastajl.models.scorer import unit
from fastajl.support.machine import thread_count
from fastajl.training.expressions import word_vectors as ours
from fastajl.training.expressions.observing import MIN_COUNT, observe
from fastajl.training.threads import Threads

HELD_OUT, PAIRS = 0.02, 200_000  # the share of sentences, and the pairs that are drawn from them


def gensim_settings(threads, epochs):
    settings = {"vector_size": ours.DIM, "window": WINDOW, "negative": NEGATIVES, "epochs": epochs}
    settings |= {"sample": ours.SAMPLE, "alpha": ours.RATE, "min_alpha": ours.RATE / 1000}
    return settings | {"min_count": MIN_COUNT, "workers": threads}


def whole_runs(parse, corpus, threads):
    """The benchmark is still small here, which matters: a child's peak is at least its parent's."""
    lemmas = common.WORK / "lemmas.txt"
    with open(parse, encoding="utf-8") as lines, open(lemmas, "w", encoding="utf-8") as out:
        for line in lines:
            out.write(
                line.split("\t")[2].lower() + " " if line[0].isdigit() else "\n" * (line == "\n")
            )
    steps = [
        common.timed("preprocess", parse, "-o", corpus, "--threads", threads),
        common.timed(
            "train", corpus, "-o", common.WORK / "contexts-model.h5", "--threads", threads
        ),
    ]
    settings, began = json.dumps(gensim_settings(threads, ours.EPOCHS)), time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "benchmarks.gensim_peer", lemmas, settings])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("gensim failed")
    theirs, seconds = time.perf_counter() - began, sum(step.seconds for step in steps)
    common.table(
        ["run", "seconds", "share of gensim's time", "peak GB"],
        [
            ["preprocess and train", seconds, seconds / theirs, max(s.gigabytes for s in steps)],
            ["Phrases and Word2Vec", theirs, 1.0, usage.ru_maxrss * 1024 / 1e9],
        ],
    )


def held_out_pairs(words, text, keep):
    """Rows of a word, a near one and its negatives, drawn as training draws them."""
    random = np.random.default_rng(0)
    words = words[(words == END) | (random.integers(2**31, size=len(words)) < keep[words])]
    words = words[(words == END) | (text.counts[words] >= MIN_COUNT)]
    sentences, first = np.cumsum(words == END), random.integers(len(words) - WINDOW, size=PAIRS)
    second = first + random.integers(1, random.integers(1, WINDOW + 1, PAIRS) + 1)
    inside = (sentences[first] == sentences[second]) & (words[first] != END)
    noise = text.counts**0.75
    negatives = random.choice(len(noise), (inside.sum(), NEGATIVES), p=noise / noise.sum())
    return np.column_stack([words[first[inside]], words[second[inside]], negatives])


def quality(inputs, outputs, pairs, numbers):
    scores = np.einsum("ij,ikj->ik", inputs[pairs[:, 0]], outputs[pairs[:, 1:]])
    loss = np.logaddexp(0, scores * ([-1] + [1] * NEGATIVES)).sum(axis=1).mean()
    vectors, ratings = np.vstack([unit(inputs), np.zeros(ours.DIM)]), common.ratings("ML'10")
    left, right = (
        unit(np.array([vectors[[numbers.get(w, -1) for w in p.split()]].sum(axis=0) for p in side]))
        for side in zip(*ratings.items, strict=True)
    )
    return float(loss), spearman((left * right).sum(axis=1)[ratings.row_items], ratings.row_ratings)


def kernels(corpus, threads):
    from benchmarks.gensim_peer import skip_gram

    observed = observe(corpus, load_corpus(corpus), threads)
    whole, lemmas = ours.content_text(observed), observed.vocabulary.lemmas
    starts = whole.starts[: int(len(whole.starts) * (1 - HELD_OUT))]
    words = whole.words[: starts[-1]]
    counts = np.bincount(words[words != END], minlength=len(whole.counts))
    text, file = ours.ContentText(words, starts, counts), common.WORK / "content.txt"
    with open(file, "w") as out:
        for start, stop in itertools.pairwise(starts.tolist()):
            out.write(" ".join(map(str, words[start : stop - 1].tolist())) + "\n")
    with Threads(threads) as pool:
        warming = text._replace(words=words[:100])
        ours.ContextTraining(warming, 1, pool, 1).advance(lambda: False)
        training, began = ours.ContextTraining(text, 1, pool, ours.EPOCHS), time.perf_counter()
        training.advance(lambda: False)
        seconds = time.perf_counter() - began
    model, theirs = skip_gram(file, gensim_settings(threads, ours.EPOCHS) | {"min_count": 1})
    tables = np.zeros((2, len(counts), ours.DIM), np.float32)
    tables[:, [*map(int, model.wv.index_to_key)]] = model.wv.vectors, model.syn1neg
    pairs = held_out_pairs(whole.words[starts[-1] :], text, training.embedding.keep)
    numbers = {lemmas[at]: at for at in np.flatnonzero(counts).tolist()}
    print(f"{counts.sum():,} content words, {ours.EPOCHS} epochs")
    common.table(
        ["skip-gram", "seconds", "times gensim's speed", "held-out loss", "ML'10"],
        [
            [
                "fastajl",
                seconds,
                theirs / seconds,
                *quality(*training.arrays().values(), pairs, numbers),
            ],
            ["gensim", theirs, 1.0, *quality(*tables, pairs, numbers)],
        ],
    )


def main():
    parser = common.parser(__doc__)
    parser.add_argument("wiki", type=Path)
    parser.add_argument("--tokens", type=int, default=40_000_000, help="the default is all")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    threads, corpus = thread_count(arguments.threads), common.WORK / "contexts-corpus.h5"
    parse = wiki_slice(arguments.wiki, arguments.tokens)
    print(f"{common.machine()}; {threads} thread(s), at most {arguments.tokens:,} tokens")
    # So that the timed run finds its kernels compiled.
    common.timed(
        "preprocess", wiki_slice(arguments.wiki, 100_000), "-o", corpus, "--threads", threads
    )
    common.timed("train", corpus, "-o", common.WORK / "contexts-model.h5", "--threads", threads)
    whole_runs(parse, corpus, threads)
    kernels(corpus, threads)


if __name__ == "__main__":
    main()
