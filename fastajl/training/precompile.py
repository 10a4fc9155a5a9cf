"""Starts compiling the tuple model's largest kernels before there is a corpus to give them."""

import numpy as np

from fastajl.corpus.pairs import FEATURES
from fastajl.kernels.background import compile_ahead
from fastajl.kernels.sampling import noise_tables
from fastajl.kernels.tuples.adagrad import hot_rows, new_held
from fastajl.kernels.tuples.batch import Gating, new_batch, new_lexicon
from fastajl.kernels.tuples.examples import COLUMNS, OTHER, Source, Stream
from fastajl.kernels.tuples.overlap import context_overlap
from fastajl.kernels.tuples.step import count_correct, train_tuples
from fastajl.training.settings import Settings
from fastajl.training.tuple_task import holding_period, sharing_of, step_of, zero_weights


def start(settings: Settings, threads: int) -> None:
    """Compile in the background what training with these settings and threads will need.

    It does nothing if they are compiled or under way, or if the job is to keep to one thread.
    """
    if threads == 1:
        return

    def empty(dtype: type, *columns: int) -> np.ndarray:
        return np.zeros((0, *columns), dtype)

    weights, tuples = zero_weights(settings.dim, 1, 1, 1), empty(np.int32, OTHER)
    gating = Gating(empty(np.uint32, 3), empty(np.float32, len(FEATURES)), 0, 0.0, False)
    model = weights, gating, new_lexicon(0, empty(np.int32, 2))
    source = Source(tuples, empty(np.int64), noise_tables([]), empty(np.uint8))
    examples = Stream(empty(np.int32, 4), 0, 0, 0), source, sharing_of(settings)
    hot, holds = hot_rows(empty(bool)), holding_period(settings, threads) > 1
    held = new_held(settings.dim, 1, 0, hot, hot, hot) if holds else None
    batch, drawn = new_batch(weights, 1), empty(np.int32, COLUMNS)
    scratch = batch, held, empty(np.uint32), drawn
    counted = tuples, empty(np.uint32), 0, empty(float, 3), empty(np.int32)
    compile_ahead(
        (train_tuples, (*model, *examples, *scratch, step_of(settings), 0, 0, 0)),
        (count_correct, (*model, batch, drawn)),
        (context_overlap, (*counted, empty(np.int64), empty(float))),
    )
