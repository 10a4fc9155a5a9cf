"""The experiment in benchmarks/, which also covers the kernels' sums."""

import numpy as np
import pytest

from benchmarks.text_gate.task import TextTask
from fastajl.latent.finding import find_phrases
from fastajl.latent.lsa_options import Options
from fastajl.latent.tokens import read_text
from fastajl.training.loop import step_of
from fastajl.training.settings import choose
from fastajl.training.threads import Threads
from tests.conftest import write
from tests.test_kernels import assert_slopes, held_gradients, holding_everything
from tests.test_latent import planted_text
from tests.twin import sigmoid


@pytest.mark.parametrize("by_matrix", [False, True])
def test_gradients_agree_with_finite_differences(by_matrix):
    text = read_text([write("text", planted_text())], Options(), 1)
    phrases = find_phrases(text, {}, Options())
    task = TextTask(text, phrases, by_matrix, choose(batch_size=400), Threads(1))
    for array in task.live():
        array[...] = np.random.default_rng(0).normal(0, 0.2, array.shape)
    vectors, matrices, gate = weights = [array.astype(float) for array in task.live()]
    held, gating = holding_everything(task), task.gating
    worker = task.worker(held)
    worker(step_of(task.settings), 7, 0, 400)

    def loss():
        total = 0
        for first, second, phrase, *targets in worker.args[-1].tolist():
            v = vectors[first]
            if phrase >= 0:
                x, y = vectors[first], vectors[second]
                composed = x @ matrices[0] + y @ matrices[1] if by_matrix else x + y
                logit = gate[gating.indicators[phrase]].sum() + gate[:2] @ gating.features[phrase]
                v = sigmoid(logit) * composed + sigmoid(-logit) * vectors[gating.first_row + phrase]
            for four in np.reshape(targets, (-1, 4)):
                scores = vectors[task.source.first_context + four] @ v * [1, -1, -1, -1]
                total -= np.log(sigmoid(scores)).sum() * (four[0] >= 0)
        return total

    gradients = held_gradients(held, task.settings.dim)
    for kind in (0, 1, 2) if by_matrix else (0, 2):
        assert_slopes(weights[kind], gradients[kind], loss)
