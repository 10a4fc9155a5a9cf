import os
import subprocess
import sys
from collections import Counter, defaultdict

import numpy as np
import pytest

from fastajl.corpus.corpus import DEVELOPMENT, TRAINING, load_corpus
from fastajl.kernels.sampling import noise_tables
from fastajl.kernels.tuples import planning
from fastajl.kernels.tuples.adagrad import hot_rows, new_held
from fastajl.training.cues import overlap
from fastajl.training.loop import step_of
from fastajl.training.settings import choose
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask
from tests.conftest import ROOT
from tests.twin import Twin

KEY = 7


def new_task(corpus, **settings):
    """With weights large enough that every term of the gradient matters."""
    task, random = (
        TupleTask(load_corpus(corpus), choose(**settings), Threads(1)),
        np.random.default_rng(0),
    )
    vectors, matrices, gate = task.live()
    for array, spread in ((vectors[1:], 0.5), (matrices, 1 / task.settings.dim), (gate, 0.5)):
        array[...] = random.normal(0, spread, array.shape)
    return task


def train_batch(task, worker, number):
    """The kernel's loss, and the tuples that it drew."""
    size = task.settings.batch_size
    start, stop = number * size, min(task.size, (number + 1) * size)
    loss = worker(step_of(task.settings), KEY, start, stop)
    return loss, worker.args[-1].drawn[: stop - start].copy()


def assert_same_weights(task, twin):
    vectors, matrices, gate = task.live()
    ours = {"vectors": vectors, "matrices": matrices.transpose(0, 2, 1), "gate": gate}
    for name, array in ours.items():
        np.testing.assert_allclose(array, twin.weights[name], atol=3e-5, err_msg=name)


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "paper", "l2": 0.1},
        {"preset": "paper", "alpha": 0.5},
        {"preset": "paper", "alpha": 1},
        {},
        {"agreement": True, "batch_size": 13},
        {"dim": 40, "batch_size": 30},
    ],
    ids=str,
)
def test_batches_agree_with_the_twin(corpus, settings):
    task = new_task(corpus, **settings)
    twin, (worker,) = Twin(task), task.workers(1)
    for number in range(5):
        loss, drawn = train_batch(task, worker, number)
        assert loss == pytest.approx(twin.step(drawn), rel=1e-4)
    assert_same_weights(task, twin)
    assert not task.weights.vectors.array[:, 0, task.settings.dim :].any()


def holding_everything(task):
    hot = [hot_rows(np.ones(len(array), bool)) for array in task.live()]
    hot[0] = hot_rows(np.arange(len(hot[0].row_of)) > 0)
    return new_held(task.settings.dim, 10**6, 0, *hot)


def held_gradients(held, dim):
    vectors = np.vstack([np.zeros(dim), held.vectors.unpadded[:, 0]])
    return vectors, held.matrices.unpadded[:-1, :dim], held.gate


def assert_slopes(weights, gradient, loss):
    places = np.argwhere(gradient)
    assert len(places) > 5
    for place in map(tuple, [*places[:3], *np.random.default_rng(1).permutation(places)[:15]]):
        losses = []
        for change in (1e-5, -2e-5, 1e-5):
            weights[place] += change
            losses.append(loss())
        slope = (losses[0] - losses[1]) / 2e-5
        assert gradient[place] == pytest.approx(slope, rel=2e-3, abs=2e-6), place


@pytest.mark.parametrize("agreement", [False, True])
def test_gradients_agree_with_finite_differences(corpus, agreement):
    task = new_task(corpus, preset="paper", batch_size=12, agreement=agreement)
    twin, held, dim = Twin(task), holding_everything(task), task.settings.dim
    _, drawn = train_batch(task, task.worker(held), 0)
    vectors, matrices, gate = held_gradients(held, dim)
    gradients = vectors, matrices.transpose(0, 2, 1), gate
    for weights, gradient in zip(twin.weights.values(), gradients, strict=True):
        assert_slopes(weights, gradient, lambda: twin.loss(drawn))


def test_held_gradients_are_summed_and_applied_once(corpus):
    task = new_task(corpus)
    twin, worker, summed = Twin(task), task.worker(holding_everything(task)), defaultdict(float)
    for number in range(3):
        twin.loss(train_batch(task, worker, number)[1])
        for place, gradient in twin.gradients.items():
            summed[place] += gradient
    assert_same_weights(task, twin)
    worker(step_of(task.settings), KEY, 0, 0)
    twin.apply(summed)
    assert_same_weights(task, twin)


@pytest.mark.parametrize("settings", [{"preset": "paper"}, {}, {"batch_size": 37}], ids=str)
def test_an_epoch_visits_every_training_occurrence_once(corpus, settings):
    task = new_task(corpus, **settings)
    (worker,), table = task.workers(1), task.corpus.table
    batches = range(-(-task.size // task.settings.batch_size))
    drawn = np.vstack([train_batch(task, worker, number)[1] for number in batches])
    chosen = task.corpus.split == TRAINING
    expected = dict(zip(map(tuple, table.rows[chosen].tolist()), table.counts[chosen], strict=True))
    assert Counter(map(tuple, drawn[:, :5].tolist())) == expected
    assert abs(np.corrcoef(np.arange(len(drawn)), drawn[:, 1])[0, 1]) < 0.1
    plain = drawn[:, 3] < 0
    for slot, rows in ((0, plain), (2, plain), (4, ~plain)):
        wanted = task.slot_counts[slot, 1:] ** 0.75
        found = np.bincount(drawn[rows, 5 + slot], minlength=len(wanted))
        assert np.abs(found / found.sum() - wanted / wanted.sum()).sum() < 0.25


def test_development_accuracy_is_the_twins_on_unobserved_corruptions(corpus):
    task = new_task(corpus)
    twin, drawn = Twin(task), task.held_out(DEVELOPMENT).tolist()
    observed = set(map(tuple, task.corpus.table.rows.tolist()))
    fours = [twin.four(row, drawn) for row in drawn]
    assert all([one in observed for one in four] == [True, False, False, False] for four in fours)
    wins = [np.argmax([twin.score(*one) for one in four]) == 0 for four in fours]
    assert task.accuracy() == pytest.approx(np.mean(wins), abs=1.5 / len(wins))
    assert new_task(corpus, seed=9).held_out(DEVELOPMENT).tolist() == drawn


@pytest.mark.parametrize("seed", range(5))
def test_alias_tables_hold_exactly_the_right_shares(seed):
    counts = np.random.default_rng(seed).zipf(1.3, 10**seed).clip(max=10**9)
    entries, _ = noise_tables([(np.arange(len(counts)), counts)])
    low = entries[:, 0] / 2**31
    shares = np.bincount(entries[:, 1], low) + np.bincount(entries[:, 2], 1 - low, len(counts))
    np.testing.assert_allclose(shares / len(counts), counts**0.75 / sum(counts**0.75), rtol=1e-2)


def test_overlap_is_the_cosine_of_context_counts(corpus):
    task = new_task(corpus)
    cosines = overlap(task.corpus, task.slot_counts, task.cuts, task.threads)
    table, nouns = task.corpus.table, task.nouns

    def contexts(chosen):
        counts = np.zeros(2 * nouns + len(table.prepositions))
        for (s, _, _, p, n), count in zip(table.rows[chosen], table.counts[chosen], strict=True):
            counts[[s] if p < 0 else [nouns + n, 2 * nouns + p]] += count
        return counts

    everywhere = contexts(slice(None)) + 1
    for (verb, noun), found in list(zip(task.corpus.pairs.phrases, cosines, strict=True))[::9]:
        of_verb = table.rows[:, 1] == verb
        whole, own = contexts(of_verb), contexts(of_verb & (table.rows[:, 2] == noun))
        x = np.log1p(own / (own.sum() + 1) * everywhere.sum() / everywhere)
        y = np.log1p((whole - own) / (whole.sum() + 1) * everywhere.sum() / everywhere)
        assert found == pytest.approx(x @ y / np.linalg.norm(x) / np.linalg.norm(y), abs=1e-5)


def test_kernels_use_vector_registers(corpus):
    """Compiled without the cache, whose code cannot be inspected."""
    import numba

    from fastajl.kernels import jit
    from fastajl.kernels.simd import flat
    from fastajl.kernels.tuples import products

    task = new_task(corpus)
    kinds = (
        flat.type_of(task.weights.matrices),
        flat.type_of(planning.tuple_batch(task.weights, 1)),
    )
    compose = numba.njit(**jit._OPTIONS)(products.compose.py_func)
    compose.compile(kinds)
    assert "fmul contract <" in compose.inspect_llvm(kinds) or "fmuladd" in compose.inspect_llvm(
        kinds
    )
    if os.environ.get("NUMBA_CPU_NAME") == "haswell":
        assert "ymm" in compose.inspect_asm(kinds) and "zmm" not in compose.inspect_asm(kinds)


def rerun(selection, **environment):
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", __file__, "-k", selection],
        env=os.environ | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout


def test_an_avx2_build_is_right_too():
    from llvmlite.binding import get_host_cpu_features

    if not get_host_cpu_features().get("avx2"):
        pytest.skip("this CPU cannot run AVX2")
    features = "+avx,+avx2,+fma,+bmi,+bmi2,-avx512f"
    rerun("(twin and paper) or registers", NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=features)


def test_no_kernel_indexes_outside_an_array():
    rerun("visits or unobserved or summed or cosine or alias", NUMBA_BOUNDSCHECK="1")
