"""Train the gate on lemma text, and report it beside LSA and gensim's skip-gram."""

import logging
import math
import threading
import time

import fastajl
from benchmarks import common, recipe
from benchmarks.text_gate import kernels
from benchmarks.text_gate.task import WINDOW, WORDS, TextTask
from fastajl.latent.decomposition import listed_phrases
from fastajl.latent.finding import find_phrases
from fastajl.latent.lsa_options import Options
from fastajl.latent.tokens import read_text
from fastajl.model.ensemble import Ensemble
from fastajl.training import checkpoint
from fastajl.training.loop import Limits, Run
from fastajl.training.settings import choose
from fastajl.training.threads import Threads


def gensim_speed(text, dim, threads):
    """Pairs of a word and a context per second, on the first two million words."""
    from gensim.models import Word2Vec

    words = [*text.words, "\n"]
    lines = " ".join(words[at] for at in text.tokens[:2_000_000]).split("\n")
    sentences = [line.split() for line in lines]
    options = {"sg": 1, "negative": 3, "sample": 0, "shrink_windows": False, "workers": threads}
    model = Word2Vec(vector_size=dim, window=WINDOW, max_final_vocab=WORDS, epochs=1, **options)
    model.build_vocab(sentences)
    lengths = [sum(word in model.wv for word in sentence) for sentence in sentences]
    pairs = sum(2 * max(0, length - step) for length in lengths for step in range(1, WINDOW + 1))
    began = time.perf_counter()
    model.train(sentences, total_examples=len(sentences), epochs=1)
    return pairs / (time.perf_counter() - began)


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--dim", type=int, default=64)
    parser.add_argument("--threads", type=int, default=1)
    arguments, options = parser.parse_args(), Options(min_count=5)
    logging.basicConfig()
    text = read_text(common.LEMMAS, options, arguments.threads)
    phrases = find_phrases(text, listed_phrases(recipe.phrase_lists(), "utf-8"), options)
    settings = choose(dim=arguments.dim, epochs=arguments.epochs, batch_size=64)
    scorers, speeds = {"LSA": fastajl.load(recipe.space())}, {}
    for name in ("additive", "matrix"):
        task = TextTask(text, phrases, name == "matrix", settings, Threads(arguments.threads))
        saved = common.WORK / f"text-{name}.checkpoint"
        run = Run(task, Limits(saved, name, 600, math.inf, threading.Event()))
        if saved.exists():
            checkpoint.check_resumable(saved, settings, name)
            checkpoint.restore(saved, task, run.state)
        state = run.train()
        checkpoint.save(saved, task, state, name)
        task.copy(state.best, task.live())
        scorers[f"gate, {name}"] = task.scorer()
        contexts = run.workers[0].args[-1][:, kernels.TARGETS :: 4]
        speeds[name] = (contexts >= 0).sum(1).mean() * task.size / state.history[-1]["seconds"]
    files = [common.ratings(name) for name in ("VJ'05", "Reddy", "ML'10")]
    members = [*map(fastajl.load, recipe.members(1)), scorers["LSA"]]
    rows = []
    for name, scorer in scorers.items():
        vj, reddy, ml = (common.by_half(scorer, file) for file in files)
        joined = Ensemble(members + [scorer] * (name != "LSA"))
        rows.append([name, *vj, reddy[2], ml[2], common.by_half(joined, files[0])[0]])
    header = "VJ'05 odd", "even", "all", "Reddy", "ML'10 averaged", "in the ensemble, VJ'05 odd"
    common.table(["model", *header], rows)
    speeds["gensim"] = gensim_speed(text, arguments.dim, arguments.threads)
    rows = ([name, speed, speed / speeds["gensim"]] for name, speed in speeds.items())
    common.table([common.machine(), "contexts a second", "times gensim"], rows)


main()
