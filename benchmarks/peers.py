"""fastajl beside other programs that do the same work.

    python -m benchmarks.peers WIKI [--slice N] [--peer PATH]

First `preprocess` and `train` run on all of WIKI. gensim's `Phrases` and `Word2Vec` are handed the
lemmas of a slice as text, and their time is scaled up. That favours gensim, since a slice has fewer
words to keep vectors for.

Then our kernel and gensim's skip-gram learn from the slice's content words, with the same settings
and threads. The loss is on the sentences that follow, and lower is better.

PATH is Hashimoto and Tsuruoka's C++ trainer, which is timed on the news tuples.
"""

import time
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from gensim.models.word2vec import LineSentence

import fastajl
from benchmarks import common, peer
from benchmarks.limits import content_words, text_of
from fastajl.corpus.stored_sentences import StoredSentences
from fastajl.io.sentences import Lexicon
from fastajl.kernels.skipgram import CERTAIN, END, NEGATIVES, WINDOW
from fastajl.lang import grammar as g
from fastajl.support.machine import thread_count
from fastajl.support.parallel import Threads
from fastajl.training.expressions import word_vectors as ours

CORPUS, MODEL, TEXT = (common.WORK / f"peers{end}" for end in (".h5", "-model.h5", ".txt"))
PAIRS = 200_000  # on which the loss is measured


def skip_gram(file, min_count):
    """gensim's model, and the seconds of its epochs. From a file is its fastest way."""
    model = Word2Vec(
        sg=1,
        vector_size=ours.DIM,
        window=WINDOW,
        negative=NEGATIVES,
        epochs=ours.EPOCHS,
        sample=ours.SAMPLE,
        alpha=ours.RATE,
        min_alpha=ours.RATE / 1000,
        min_count=min_count,
        workers=thread_count(),
    )
    model.build_vocab(corpus_file=str(file))
    began = time.perf_counter()
    model.train(corpus_file=str(file), total_words=model.corpus_total_words, epochs=model.epochs)
    return model, time.perf_counter() - began


def whole_runs(files, size):
    seconds = common.timed("preprocess", *files, "-o", CORPUS).seconds
    seconds += common.timed("train", CORPUS, "-o", MODEL).seconds
    stored = StoredSentences(CORPUS, lexicon := Lexicon())
    starts = stored.starts[stored.starts <= size]
    lemmas = lexicon.traits[stored.words(slice(0, len(starts) - 1)), g.LEMMA]
    spelled = np.insert(np.array(lexicon.lemmas.strings.tolist(), object)[lemmas], starts[1:], "\n")
    TEXT.write_text(" ".join(spelled), "utf-8")
    began, joined = time.perf_counter(), TEXT.with_suffix(".phrases")
    phrases = Phrases(LineSentence(TEXT), connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    with open(joined, "w", encoding="utf-8") as file:
        file.writelines(" ".join(phrases[sentence]) + "\n" for sentence in LineSentence(TEXT))
    skip_gram(joined, 5)
    theirs = (time.perf_counter() - began) * stored.starts[-1] / starts[-1]
    name = f"`Phrases` and `Word2Vec`, scaled from {starts[-1]:,} tokens"
    return f"`preprocess` and `train`, {stored.starts[-1]:,} tokens", seconds, name, theirs


def held_out_pairs(words, counts, keep):
    """Rows of a word, a near one and its negatives, drawn as training draws them."""
    random = np.random.default_rng(0)
    is_kept = (random.integers(CERTAIN, size=len(words)) < keep[words]) & (counts[words] >= 5)
    words = words[(words == END) | is_kept]
    sentences, first = np.cumsum(words == END), random.integers(len(words) - WINDOW, size=PAIRS)
    second = first + random.integers(1, random.integers(1, WINDOW + 1, PAIRS) + 1)
    inside = (sentences[first] == sentences[second]) & (words[first] != END)
    noise = counts**0.75
    negatives = random.choice(len(noise), (inside.sum(), NEGATIVES), p=noise / noise.sum())
    return np.column_stack([words[first[inside]], words[second[inside]], negatives])


def loss(inputs, outputs, pairs):
    scores = np.einsum("ij,ikj->ik", inputs[pairs[:, 0]], outputs[pairs[:, 1:]])
    return np.logaddexp(0, scores * ([-1] + [1] * NEGATIVES)).sum(axis=1).mean()


def kernels(size):
    whole = content_words(CORPUS)
    cut = min(size // 2, len(whole) * 9 // 10)  # about half of all tokens are content words
    text = text_of(whole[:cut], whole.max() + 1)
    TEXT.write_text(" ".join(map(str, text.words.tolist())).replace(str(END), "\n"))
    with Threads(thread_count()) as pool:
        ours.ContextTraining(text_of(whole[:100], whole.max() + 1), 1, pool, 1).advance(bool)
        training, began = ours.ContextTraining(text, 1, pool, ours.EPOCHS), time.perf_counter()
        training.advance(bool)
        seconds = time.perf_counter() - began
    model, theirs = skip_gram(TEXT, 1)
    tables = np.zeros((2, len(text.counts), ours.DIM), np.float32)
    tables[:, [*map(int, model.wv.index_to_key)]] = model.wv.vectors, model.syn1neg
    pairs = held_out_pairs(whole[cut:], text.counts, training.embedding.chances[:, 0])
    own = loss(*training.arrays().values(), pairs)
    name = f"word vectors from {text.counts.sum():,} words, loss {own:.3f}"
    return name, seconds, f"gensim's skip-gram, loss {loss(*tables, pairs):.3f}", theirs


def tuple_epochs(program):
    (epoch,) = peer.epochs(program, common.tuple_files("news"), 1)
    common.timed("train", common.corpus("news"), "-o", MODEL)
    seconds = np.mean([one["seconds"] for one in fastajl.info(MODEL)["history"]])
    return (
        "an epoch of tuples",
        seconds,
        "the C++ trainer, one thread",
        epoch.trained - epoch.started,
    )


def main():
    parser = common.parser(__doc__)
    common.add_wiki(parser)
    parser.add_argument("--slice", type=int, default=2_000_000, help="tokens that gensim gets")
    parser.add_argument("--peer", type=Path, metavar="PATH")
    given = parser.parse_args()
    common.warm_up(files := common.wiki_files(given))
    runs = [whole_runs(files, given.slice), kernels(given.slice)]
    runs += [tuple_epochs(given.peer)] if given.peer else []
    rows = ([a, f"{own:.2f}", b, f"{other:.1f}", f"{other / own:.1f}"] for a, own, b, other in runs)
    common.table([common.machine(), "seconds", "peer", "seconds", "times as fast"], rows)


if __name__ == "__main__":
    main()
