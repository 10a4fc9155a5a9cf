"""The second half of `train`, for a corpus that holds sentences."""

import logging
from collections.abc import Callable

import numpy as np

from fastajl.corpus.corpus import Corpus
from fastajl.support.outputs import Location
from fastajl.training.expressions.observing import Observed, observe
from fastajl.training.expressions.word_vectors import ContentText, ContextTraining, content_text
from fastajl.training.threads import Threads

log = logging.getLogger(__name__)


def learn_contexts(
    source: Location,
    corpus: Corpus,
    seed: int,
    threads: Threads,
    state: dict[str, np.ndarray],
    must_pause: Callable[[], bool],
    pause: Callable[[], None],
) -> tuple[Observed, ContentText, np.ndarray]:
    """The corpus's phrases and its word vectors.

    `state` is what a checkpoint holds of this phase: it is resumed from, and kept up to date.
    """
    observed = observe(source, corpus, threads.count)
    text = content_text(observed)
    training = ContextTraining(text, seed, threads)
    checksum = int(corpus.summary["sentences_checksum"], 16)
    arrays = training.arrays()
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
        pause()
        if training.position == training.size:
            return observed, text, training.vectors()
        training.advance(must_pause)
