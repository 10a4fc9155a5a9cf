"""The second half of `train`, for a corpus that holds sentences."""

import contextlib
import functools
import logging
import threading
from collections.abc import Iterator

import numpy as np

from fastajl.io.outputs import Location
from fastajl.io.sentences import Lexicon
from fastajl.kernels import runs
from fastajl.kernels.background import compile_ahead
from fastajl.kernels.skipgram import train_contexts
from fastajl.lang.language import Language
from fastajl.models.expression_table import Expressions
from fastajl.models.tuple_model import Model
from fastajl.phrases.matcher import Matcher
from fastajl.support.parallel import behind
from fastajl.support.progress import begin_phase
from fastajl.training.base_model import placed_by_contexts
from fastajl.training.expressions.assembling import assemble, counted_rows
from fastajl.training.expressions.contexts import word_contexts
from fastajl.training.expressions.observing import MIN_COUNT, observe
from fastajl.training.expressions.word_vectors import (
    ContentText,
    ContextTraining,
    content_text,
    embedding_for,
    new_window,
)
from fastajl.training.loop import Run

log = logging.getLogger(__name__)

WHERE = "after the tuples"


def start_compiling(learns_vectors: bool) -> None:
    """The kernels that are slowest to compile, in the background, while the tuples train."""
    words, bytes_ = np.zeros(0, np.int32), np.zeros(0, np.uint8)
    search = runs.Text(words, bytes_, words, bytes_), words, 0, runs.Scratch.sized(0, 0)
    learning = embedding_for(np.ones(1, np.int64), 0), new_window(), words, 0, 0.0, 0
    compile_ahead(
        Matcher([], Language(), Lexicon()).example_call(),
        (runs.find_runs, (*search, np.zeros((0, runs.COLUMNS), np.int32), 0)),
        *[(train_contexts, learning)] * learns_vectors,
    )


def learn_expressions(
    source: Location, tuples: Model, run: Run, base: Expressions | None
) -> Expressions:
    """`tuples` is the model that `run` has trained. The run still saves and stops when due."""
    threads, pause = run.task.threads, functools.partial(run.pause_if_due, WHERE)
    observed = observe(source, run.task.corpus, threads.count, base)
    listed = run.task.corpus.candidates.listed if run.task.corpus.candidates else []
    threshold = tuples.summary["preprocessing"]["phrase_threshold"]
    if base is None:
        training = _resumed(text := content_text(observed, threads=threads.count), run)
        meanwhile: contextlib.AbstractContextManager[None] = _learning(training, run)
        rows, counted = counted_rows(observed, threshold, listed, threads.count, None, meanwhile)
        vectors = training.vectors()
    else:
        lemmas = np.arange(max(len(observed.vocabulary.lemmas), 1))
        text = content_text(observed, len(lemmas), threads.count)
        usual = word_contexts(vectors := base.words.vectors_of(lemmas), text, threads)
        vectors = placed_by_contexts(vectors, usual.means, usual.counts >= MIN_COUNT)
        meanwhile = contextlib.nullcontext()
        rows, counted = counted_rows(observed, threshold, listed, threads.count, base, meanwhile)
    pause()
    return assemble(observed, rows, counted, text, vectors, tuples, threads, pause, base)


def _resumed(text: ContentText, run: Run) -> ContextTraining:
    """From what a checkpoint holds of the word vectors, if anything."""
    training, state = ContextTraining(text, run.settings.seed, run.task.threads), run.state.contexts
    checksum, arrays = int(run.task.corpus.summary["sentences_checksum"], 16), training.arrays()
    if state and state["place"][1] == checksum and state["inputs"].shape == arrays["inputs"].shape:
        training.position = int(np.clip(state["place"][0], 0, training.size))
        for name, array in arrays.items():
            array[...] = state[name]
    state.update(arrays, place=np.array([training.position, checksum]))
    run.pause_if_due(WHERE)
    return training


@contextlib.contextmanager
def _learning(training: ContextTraining, run: Run) -> Iterator[None]:
    """While the block's Python keeps one thread busy, the others learn. All then finish."""
    counts, ended = training.text.counts, threading.Event()
    log.info(
        f"learning vectors for {np.count_nonzero(counts):,} words from "
        f"{counts.sum():,} content words, {training.epochs} times over"
    )
    with behind(training.threads.count) as do:
        if training.threads.count > 1:
            do(training.advance, lambda: ended.is_set() or run.limits.must_pause(), 1)
        try:
            yield
        finally:
            ended.set()
    begin_phase("word vectors")
    while True:
        run.state.contexts["place"][0] = training.position
        run.pause_if_due(WHERE)
        if training.position == training.size:
            return
        training.advance(run.limits.must_pause)


def sizes_of(table: Expressions, base: Expressions | None) -> dict[str, int]:
    sizes = {"expressions": len(table)}
    if base is not None:
        now, before = (int(one.words.vectors.any(axis=1).sum()) for one in (table, base))
        sizes |= {"new_expressions": len(table) - len(base), "new_words": now - before}
    return sizes
