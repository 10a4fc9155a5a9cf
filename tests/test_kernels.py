import os
import subprocess
import sys
import threading
from collections import Counter, defaultdict

import numpy as np
import pytest

import fastajl
from fastajl.corpus.corpus import DEVELOPMENT, TRAINING, load_corpus
from fastajl.kernels.jit import Kernel
from fastajl.kernels.sampling import noise_tables
from fastajl.kernels.simd.instructions import LANES
from fastajl.kernels.simd.vectors import Table, add_to, load, store
from fastajl.kernels.tuples.adagrad import hot_rows, new_held
from fastajl.kernels.tuples.batch import PRODUCTS
from fastajl.kernels.tuples.products import add_transposed_products, multiply, sum_outer_products
from fastajl.support.parallel import Threads
from fastajl.training.outcome import overlap
from fastajl.training.settings import UNBUNCHED, choose
from fastajl.training.tuple_task import HOLD_FROM, TupleTask, step_of
from tests.conftest import ROOT, write
from tests.planted_parses import planted_parse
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
    return loss, worker.args[-1][: stop - start].copy()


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
        {"dim": 43, "batch_size": 30},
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
    return vectors, held.matrices.unpadded[:, :dim], held.gate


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
    task = new_task(corpus, batch_size=24, agreement=agreement)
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
    worker, table = task.workers(HOLD_FROM)[0], task.corpus.table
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


def test_bunches_share_products(corpus):
    def products(**settings):
        task = new_task(corpus, **settings)
        (worker,) = task.workers(1)
        train_batch(task, worker, 0)
        return worker.args[-4].used[PRODUCTS]

    assert products() < 0.8 * products(**UNBUNCHED)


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


@Kernel
def access(how, flat, nodes, pairs, matrices, first, second):
    if how == 0:
        flat[0, 0] = flat[first, second]
    elif how == 1:
        flat[first, second] = 0
    elif how == 2:
        store(nodes, 0, 0, load(nodes, first, second))
    elif how == 3:
        store(nodes, first, second, load(nodes, 0, 0))
    elif how == 4:
        add_to(nodes, first, second, load(nodes, 0, 0))
    elif how == 5:
        multiply(nodes, pairs, 0, first, matrices, (second, 0))
    elif how == 6:
        sum_outer_products(nodes, pairs, 0, first, matrices, (second,))
    else:
        add_transposed_products(nodes, pairs, 0, first, matrices, (second,))


def assert_bounds_are_checked():
    flat, nodes, matrices = np.zeros((3, 2)), Table(3, 2, 3), Table(2, 3, 3)
    pairs = np.array([[0, 1], [0, 2]], np.uint32)
    for how in range(8):
        access(how, flat, nodes, pairs, matrices, 2, 1)
        for place in ((3, 1), (2, 2), (2, -1)):
            with pytest.raises(IndexError):
                access(how, flat, nodes, pairs, matrices, *place)
    for how in range(5, 8):
        for outside in ([[0, 1], [3, 2]], [[0, 1], [0, 3]]):
            with pytest.raises(IndexError):
                access(how, flat, nodes, np.array(outside, np.uint32), matrices, 2, 1)


def rerun(selection, before="", after="", **environment):
    """Run some of these tests in a process that compiles in another way."""
    script = f"""{before}
import pytest
assert pytest.main(["-q", {__file__!r}, "-k", {selection!r}]) == 0
from tests.test_kernels import *
{after}"""
    result = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def run_every_other_kernel(folder):
    """Those that read a parse, count its phrases and learn from its contexts."""
    os.chdir(folder)
    fastajl.preprocess(write("planted.conllu", planted_parse()))
    fastajl.train(epochs=1, threads=1, preset="paper")
    assert fastajl.idioms("model.h5")


def test_no_kernel_indexes_outside_an_array(tmp_path):
    selection = "visits or unobserved or summed or cosine or alias"
    after = f"assert_bounds_are_checked(); run_every_other_kernel({str(tmp_path)!r})"
    rerun(selection, after=after, NUMBA_BOUNDSCHECK="1", NUMBA_OPT="0")  # which compiles sooner


def test_plain_numba_and_the_other_register_width_are_right_too():
    """LLVM fits vectors of either width to any CPU."""
    other_width = f"""
import numba, fastajl.kernels.simd.flat
own, numba.config.CPU_FEATURES = numba.config.CPU_FEATURES, {"+avx512f" * (LANES == 8)!r}
from fastajl.kernels.simd.instructions import LANES
numba.config.CPU_FEATURES = own
assert LANES != {LANES}"""
    rerun(
        "twin and 43",
        other_width,
        "from fastajl.kernels.internals import USED; assert not USED",
        FASTAJL_PLAIN_NUMBA="1",
    )


def test_a_checkpoint_supplies_the_settings_that_were_not_given(corpus):
    stop = threading.Event()
    stop.set()
    with pytest.raises(fastajl.Stopped):
        fastajl.train(corpus, stop=stop, threads=1, batch_size=50, epochs=2)
    with pytest.raises(fastajl.FastajlError, match="batch-size was 50, now"):
        fastajl.train(corpus, resume=True, batch_size=choose().batch_size)
    assert fastajl.train(corpus, resume=True, threads=1)["epochs"] == 2
    assert fastajl.info("model.h5")["settings"]["batch_size"] == 50
