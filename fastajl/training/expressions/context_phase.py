"""The second half of `train`, for a corpus that holds sentences."""

import functools
import logging

import numpy as np

from fastajl.io.outputs import Location
from fastajl.kernels.background import compile_ahead
from fastajl.kernels.contexts import add_contexts, find_recurrences
from fastajl.kernels.skipgram import train_contexts
from fastajl.models.expression_table import Expressions
from fastajl.models.tuple_model import Model
from fastajl.training.continuing.joined_words import placed_by_contexts
from fastajl.training.expressions.assembling import assemble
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
    """In the background, while the tuples train."""
    embedding, words = embedding_for(np.ones(1, np.int64), 0), np.zeros(0, np.int32)
    table, mentions = embedding.inputs, np.zeros((0, 6), np.int32)
    learning = [(train_contexts, (embedding, new_window(), words, 0, 0.0))] * learns_vectors
    compile_ahead(
        *learning,
        (add_contexts, (table, words, mentions, table, words)),
        (find_recurrences, (words, mentions, np.zeros(0, np.uint8))),
    )


def learn_expressions(
    source: Location, tuples: Model, run: Run, base: Expressions | None
) -> Expressions:
    """`tuples` is the model that `run` has trained. The run still saves and stops when due."""
    threads, pause = run.task.threads, functools.partial(run.pause_if_due, WHERE)
    observed = observe(source, run.task.corpus, threads.count, base)
    if base is None:
        text = content_text(observed, threads=threads.count)
        vectors = _learned_vectors(text, run)
    else:
        lemmas = np.arange(max(len(observed.vocabulary.lemmas), 1))
        text = content_text(observed, len(lemmas), threads.count)
        usual = word_contexts(vectors := base.words.vectors_of(lemmas), text, threads)
        vectors = placed_by_contexts(vectors, usual.means, usual.counts >= MIN_COUNT)
    listed = run.task.corpus.candidates.listed if run.task.corpus.candidates else []
    return assemble(observed, text, vectors, tuples, listed, threads, pause, base)


def _learned_vectors(text: ContentText, run: Run) -> np.ndarray:
    """What a checkpoint holds of this phase is resumed from, and kept up to date."""
    training, state = ContextTraining(text, run.settings.seed, run.task.threads), run.state.contexts
    checksum, arrays = int(run.task.corpus.summary["sentences_checksum"], 16), training.arrays()
    if state and state["place"][1] == checksum and state["inputs"].shape == arrays["inputs"].shape:
        training.position = int(np.clip(state["place"][0], 0, training.size))
        for name, array in arrays.items():
            array[...] = state[name]
    log.info(
        f"learning vectors for {np.count_nonzero(text.counts):,} words from "
        f"{text.counts.sum():,} content words, {training.epochs} times over"
    )
    while True:
        state.update(arrays, place=np.array([training.position, checksum]))
        run.pause_if_due(WHERE)
        if training.position == training.size:
            return training.vectors()
        training.advance(run.limits.must_pause)


def sizes_of(table: Expressions, base: Expressions | None) -> dict[str, int]:
    sizes = {"expressions": len(table)}
    if base is not None:
        now, before = (int(one.words.vectors.any(axis=1).sum()) for one in (table, base))
        sizes |= {"new_expressions": len(table) - len(base), "new_words": now - before}
    return sizes
