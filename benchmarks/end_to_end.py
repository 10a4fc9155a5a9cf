"""One table from the user's file to the answer, with each step beside its peer and its limit.

    python -m benchmarks.end_to_end WIKI --release PATH --peer PATH

WIKI is the folder that `parsed/unpack` writes. Every figure is in seconds for the same work, with
kernels already compiled. A slow peer does a slice of the work, and its time is scaled up. A peer
has as many threads as fastajl unless its name says otherwise. A kernel's limit is that of one core
divided by the threads. The first row alone leaves out the start of Python on our side.

The authors' trainer reads only tuple files, so its two rows are on the news tuples.
"""

import itertools
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc
from spacy.training.converters import conllu_to_docs

import fastajl
from benchmarks import common, contexts, extraction, gensim_peer, limits, peer, release, tagging
from benchmarks.wiki_slices import wiki_slice
from fastajl.corpus.corpus import load_corpus
from fastajl.corpus.parsed import ParsedInputs
from fastajl.io.options import Reading
from fastajl.kernels.skipgram import END, TARGETS, WINDOW
from fastajl.support.machine import thread_count
from fastajl.training.expressions import word_vectors
from fastajl.training.expressions.observing import observe
from fastajl.training.threads import Threads

CORPUS, TUPLES, MODEL, VECTORS, TAGGED = (
    common.WORK / f"end-to-end{ending}"
    for ending in (".h5", "-tuples.h5", "-model.h5", ".vectors", ".jsonl")
)
OPENING = 100_000  # tokens, enough to compile every kernel
REPEATS = 3  # of a step that takes about a second
MATCHED = 10_000  # expressions that spaCy looks for
GENSIM_QUERY = """
import sys
from gensim.models import KeyedVectors
vectors = KeyedVectors.load(sys.argv[1], mmap="r")
print(vectors.similarity(*vectors.index_to_key[:2]))
"""
BARE_TUPLES = """
import sys, polars
for file in sys.argv[1:]:
    polars.read_csv(file, separator=" ", has_header=False, quote_char=None, infer_schema=False)
"""
BARE_QUERY = "import sys, h5py; h5py.File(sys.argv[1])"


class Beside(NamedTuple):
    name: str
    seconds: float


class Step(NamedTuple):
    name: str
    size: int
    unit: str
    seconds: float
    peer: Beside
    limit: Beside

    def cells(self):
        rate = f"{self.size / self.seconds / 1e6:.2f}M" if self.size > 1 else None
        ours = self.name, f"{self.size:,} {self.unit}", f"{self.seconds:.2f}", rate
        sides = (
            (self.peer, self.peer.seconds / self.seconds),
            (self.limit, self.seconds / self.limit.seconds),
        )
        others = ((one.name, f"{one.seconds:.2f}", f"{ratio:.1f}") for one, ratio in sides)
        return [*ours, *itertools.chain(*others)]


def clocked(function, *arguments):
    began = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - began, result


def python_seconds(program, files):
    def run():
        subprocess.run([sys.executable, "-c", program, *files], check=True, capture_output=True)

    return median(clocked(run)[0] for _ in range(REPEATS))


def count_tokens(files, threads):
    stream = ParsedInputs(Reading(), threads).all_sentences(files)
    return sum(len(sentences.words) for sentences in stream)


def warm_up(opening, threads):
    common.timed("preprocess", opening, "-o", CORPUS, "--threads", threads)
    common.timed("train", CORPUS, "-o", MODEL, "--threads", threads)
    common.timed("tag", opening, "-m", MODEL, "-o", TAGGED, "--threads", threads)
    count_tokens([opening], threads)


def read(files, size, threads):
    for file in files:  # into the page cache
        file.read_bytes()
    seconds, tokens = clocked(count_tokens, files, threads)
    scaled, some = extraction.conllu_package(files, tokens, size // 100)
    theirs = Beside(f"`conllu`, 1 thread, from {some:,} tokens", scaled)
    bare = Beside("Polars cuts the columns", extraction.bare_polars(files, threads)[0])
    return Step("read a parse", tokens, "tokens", seconds, theirs, bare)


def extract(files, opening, part, checkout, reading, threads):
    """The release's start-up, which is found from a shorter run, is not scaled."""
    variables = release.environment(checkout)
    _, short, long = (
        extraction.preprocess([file], "end-to-end-release.h5", threads, **variables).seconds
        for file in (opening, opening, part)
    )
    few, some = (count_tokens([file], threads) for file in (opening, part))
    scaled = long + (long - short) * (reading.size - some) / (some - few)
    seconds = extraction.preprocess(files, CORPUS.name, threads).seconds
    theirs = Beside(f"the release (tuples alone), from {some:,} tokens", scaled)
    return reading._replace(name="read and extract: `preprocess`", seconds=seconds, peer=theirs)


def tuples(files, program, threads):
    """Two steps: reading tuple files, and an epoch."""
    made = [extraction.preprocess(files, TUPLES.name, threads) for _ in range(REPEATS)]
    size = made[0].json["svo_tuples"] + made[0].json["svopn_tuples"]
    (epoch,) = peer.epochs(program, files, 1)
    theirs = Beside("the authors' C++ until its first epoch, 1 thread", epoch.started)
    bare = Beside("Polars cuts the columns", python_seconds(BARE_TUPLES, files))
    seconds = median(run.seconds for run in made)
    yield Step("read tuple files: `preprocess`", size, "tuples", seconds, theirs, bare)

    model = common.WORK / "end-to-end-tuple-model.h5"
    run = fastajl.train(TUPLES, model, threads=threads, epochs=REPEATS, early_stop=False)
    size = round(visits(model) / REPEATS)
    limit = max(limits.tuple_limits(TUPLES)[1], key=lambda one: one.seconds)
    theirs = Beside("the authors' C++, 1 thread", epoch.trained - epoch.started)
    bare = Beside(limit.name, size * limit.seconds / threads)
    seconds = size / run["tuples_per_second"]
    yield Step("train the tuple model, an epoch", size, "tuples", seconds, theirs, bare)


def visits(model):
    """Training tuples, over all epochs."""
    facts = fastajl.info(model)
    return facts["tuples_per_second"] * sum(epoch["seconds"] for epoch in facts["history"])


def skip_gram_operations(words, keep):
    """Of an epoch: three products for each target of each pair of near words that are kept."""
    drawn = np.random.default_rng(0).integers(2**31, size=len(words))
    kept = words[(words == END) | (drawn < keep[words])]
    sentences = np.cumsum(kept == END)[kept != END]
    pairs = sum(
        2 * np.count_nonzero(sentences[gap:] == sentences[:-gap]) * (WINDOW + 1 - gap) / WINDOW
        for gap in range(1, WINDOW + 1)
    )
    return pairs * TARGETS * 3 * 2 * word_vectors.DIM


def vectors(size, threads):
    """An epoch over a slice, and how many words `train` visits in the whole corpus."""
    whole = word_vectors.content_text(observe(CORPUS, load_corpus(CORPUS), threads))
    starts = whole.starts[: np.searchsorted(whole.starts, size) + 1]
    words, file = whole.words[: starts[-1]], common.WORK / "end-to-end-words.txt"
    counts = np.bincount(words[words != END], minlength=len(whole.counts))
    file.write_text(" ".join(map(str, words.tolist())).replace(str(END), "\n"))
    with Threads(threads) as pool:
        visited = int(whole.counts.sum()) * word_vectors.ContextTraining(whole, 1, pool).epochs
        for _ in range(2):  # the first loads the kernel
            text = word_vectors.ContentText(words, starts, counts)
            training = word_vectors.ContextTraining(text, 1, pool, 1)
            seconds, _ = clocked(training.advance, lambda: False)
    settings = contexts.gensim_settings(threads, 1) | {"min_count": 1}
    model, took = gensim_peer.skip_gram(file, settings)
    model.wv.save(str(VECTORS))
    operations = skip_gram_operations(words, training.embedding.keep)
    sides = Beside("gensim", took), Beside("arithmetic", operations / limits.flops() / threads)
    name = "train word vectors, an epoch"
    return Step(name, int(counts.sum()), "content words", seconds, *sides), visited


def train(tokens, of_tuples, of_words, words, threads):
    """The whole command, which also weighs every expression. The other two sides do not."""
    seconds = common.timed("train", CORPUS, "-o", MODEL, "--threads", threads).seconds
    times = visits(MODEL) / of_tuples.size, words / of_words.size
    theirs = np.dot(times, [of_tuples.peer.seconds, of_words.peer.seconds])
    bare = np.dot(times, [of_tuples.limit.seconds, of_words.limit.seconds])
    sides = Beside("as many epochs, at the two rates above", theirs), Beside("likewise", bare)
    return Step("all of `train`", tokens, "tokens", seconds, *sides)


def score():
    runs = (common.timed("score", "pave the way", "-m", MODEL) for _ in range(REPEATS))
    theirs = Beside("gensim loads vectors for one cosine", python_seconds(GENSIM_QUERY, [VECTORS]))
    bare = Beside("Python and h5py open the model", python_seconds(BARE_QUERY, [MODEL]))
    return Step("`score`", 1, "phrase", median(run.seconds for run in runs), theirs, bare)


def spacy_matching(part):
    """Seconds and tokens to read a parse and find the first expressions as adjacent lemmas."""
    text = part.read_text("utf-8")
    reading, docs = clocked(list, conllu_to_docs(text, no_print=True))
    matcher = PhraseMatcher(vocab := docs[0].vocab, attr="LEMMA")
    listed = (row["words"] for row in fastajl.idioms(MODEL, top=MATCHED))
    matcher.add("listed", [Doc(vocab, words, lemmas=words) for words in listed])
    return reading + clocked(list, map(matcher, docs))[0], sum(map(len, docs))


def tag(files, opening, reading, threads):
    run = tagging.fastest(1, "tag", *files, "-m", MODEL, "-o", TAGGED, "--threads", threads)
    TAGGED.unlink()
    took, some = spacy_matching(opening)
    name = f"spaCy's converter and `PhraseMatcher`, 1 thread, from {some:,} tokens"
    theirs = Beside(name, took * reading.size / some)
    return reading._replace(name="`tag` to .jsonl", seconds=run.seconds, peer=theirs)


def steps(wiki, checkout, program, tuple_files, size, threads):
    opening, part = wiki_slice(wiki, OPENING), wiki_slice(wiki, size)
    files = sorted(wiki.glob("*.conllu"))
    warm_up(opening, threads)
    yield (reading := read(files, size, threads))
    yield extract(files, opening, part, checkout, reading, threads)
    of_files, of_tuples = tuples(tuple_files, program, threads)
    of_words, words = vectors(size, threads)
    yield from (of_files, of_tuples, of_words)
    yield train(reading.size, of_tuples, of_words, words, threads)
    yield score()
    yield tag(files, opening, reading, threads)


def main():
    parser = common.parser(__doc__)
    parser.add_argument("wiki", type=Path)
    parser.add_argument("--release", type=Path, required=True, help="a checkout of the release")
    parser.add_argument("--peer", type=Path, required=True, help="the authors' executable")
    parser.add_argument("--tuples", type=Path, nargs=2, help="SVO and SVOPN, in place of the news")
    parser.add_argument("--slice", type=int, default=2_000_000, help="for the release and gensim")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    if given.slice < 2 * OPENING:
        parser.error(f"--slice must be at least {2 * OPENING:,} tokens")
    threads, files = thread_count(given.threads), given.tuples or common.tuple_files("news")
    print(f"{common.machine()}; {threads} thread(s)")
    found = steps(given.wiki, given.release, given.peer, files, given.slice, threads)
    header = "step", "work", "seconds", "a second", "peer", "seconds", "times as fast", "limit"
    common.table([*header, "seconds", "times the limit"], map(Step.cells, found))


if __name__ == "__main__":
    main()
