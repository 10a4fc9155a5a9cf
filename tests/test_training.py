import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import fastajl
from fastajl.corpus.corpus import load_corpus
from fastajl.support import machine
from fastajl.training.loop import has_converged
from fastajl.training.run import train_model
from fastajl.training.settings import choose
from tests.conftest import write
from tests.planted import IDIOMS, planted_rows


def parameters(path):
    with h5py.File(path) as file:
        return {name: data[()].tobytes() for name, data in file["parameters"].items()}


def test_features_follow_equations_18_and_19():
    rows = "".join(f"s{n} eat fish 2\ns{n} eat time 1\ns{n} take time 3\n" for n in range(20))
    summary = fastajl.preprocess(
        write("input", rows + "s eat time at home 99\n"), phrase_threshold=20
    )
    assert (summary["svo_tuples"], summary["svopn_tuples"], summary["phrases"]) == (120, 99, 2)
    pairs = load_corpus("corpus.h5").pairs
    raw = np.log([[60, 60 * 120 / (60 * 80)], [40, 40 * 120 / (60 * 40)]])
    np.testing.assert_allclose(pairs.features(pairs.phrases), raw / raw.max(axis=0), rtol=1e-6)


def test_min_count_drops_and_counts(corpus):
    inputs = [corpus.with_name("tuples.txt"), write("rare", "agent0a verb0a rarity 2\n")]
    summary = fastajl.preprocess(inputs, min_count=3)
    assert summary["fingerprint"] == fastajl.info(corpus)["fingerprint"]
    assert summary["skipped"] == {"tuples with a word under --min-count": 2}
    shares = np.array(list(summary["distinct_tuples"].values()))
    np.testing.assert_allclose(shares / shares.sum(), [0.8, 0.1, 0.1], atol=0.015)


def test_planted_idioms_come_first(model):
    ranked = [row["phrase"] for row in fastajl.rank(model)]
    places = sorted(map(ranked.index, IDIOMS))  # the last one or two vary by seed
    assert places[:4] == [0, 1, 2, 3] and places[-1] < len(ranked) / 8
    assert fastajl.info(model)["test_accuracy"] > 0.85


def test_the_gate_alone_finds_them(corpus):
    fastajl.train(corpus, preset="paper", epochs=30, early_stop=False, threads=1)
    assert {row["phrase"] for row in fastajl.rank(top=len(IDIOMS))} == set(IDIOMS)


def test_one_seed_gives_one_model(corpus):
    for name, seed in (("a", 3), ("b", 3), ("c", 4)):
        fastajl.train(corpus, name, threads=1, seed=seed, epochs=2)
    assert parameters("a") == parameters("b") != parameters("c")


def test_the_best_epoch_is_kept(corpus):
    options = {"threads": 1, "learning_rate": 0.5, "early_stop": False}
    result = fastajl.train(corpus, "long", epochs=25, **options)
    accuracies = [epoch["dev_accuracy"] for epoch in fastajl.info("long")["history"]]
    assert result["best_epoch"] == np.argmax(accuracies) + 1 < result["epochs"] == 25
    fastajl.train(corpus, "short", epochs=result["best_epoch"], **options)
    assert parameters("long") == parameters("short")


@pytest.mark.parametrize(
    ("preset", "accuracies", "stops"),
    [
        ("paper", [0.26, 0.25], False),
        ("paper", [0.25, 0.5, 0.49], True),
        ("default", [0.5, 0.49], False),
        ("default", [0.5, 0.49, 0.51], False),
        ("default", [0.5, 0.49, 0.5005], True),
    ],
)
def test_stopping(preset, accuracies, stops):
    assert has_converged(choose(preset), accuracies) == stops


def test_32_real_threads_learn_as_well(corpus, model):
    result = train_model(corpus, "model.h5", choose(epochs=40, early_stop=False), 32)
    assert result["dev_accuracy"] > fastajl.info(model)["dev_accuracy"] - 0.05


def test_a_thinned_noise_table_leaves_the_measures_alone(corpus, monkeypatch):
    options = {"epochs": 1, "threads": 1, "learning_rate": 1e-9}
    before = fastajl.train(corpus, **options)
    monkeypatch.setattr("fastajl.training.tuple_task.MAX_NOISE", 100)
    after = fastajl.train(corpus, **options)
    assert all(
        after[name] == pytest.approx(before[name], abs=2e-3)
        for name in ("dev_accuracy", "test_accuracy")
    )


def test_more_threads_than_cpus_get_a_note(cli, corpus, caplog):
    result = cli("train", corpus, "--threads", 1000, "--epochs", 1, "--json").json
    assert {"epochs", "best_epoch", "dev_accuracy", "tuples_per_second", "seconds"} <= set(result)
    assert "1000 threads asked for" in caplog.text


@pytest.mark.parametrize(
    ("rows", "preset"),
    [
        ([f"s{a} see o{b}\n" for a in range(9) for b in range(9)], "paper"),
        ([f"s{a} see o{b}\n" for a in range(9) for b in range(9)], "default"),
        ([f"NULL v{a} o in n{b}\n" for a in range(9) for b in range(9)], "default"),
        (planted_rows(60), "default"),
    ],
)
def test_degenerate_corpora_train_and_explain(cli, caplog, rows, preset):
    fastajl.preprocess(write("input", "".join(rows)))
    assert cli("train", "--preset", preset, "--epochs", 2).status == 0
    assert "no candidate phrases" in caplog.text
    assert cli("score", "see o1", "--json").json[0]["score"] is None
    assert cli("rank", "--json").json == []
    assert cli("report").status == cli("export").status == 0


@pytest.mark.parametrize(
    "option",
    "--dim=0 --dim=257 --epochs=0 --learning-rate=nan --learning-rate=0 --l2=-1 --batch-size=0 "
    "--alpha=2 --alpha=x --preset=x --threads=0 --seed=-1 --max-time=soon".split(),
)
def test_a_setting_out_of_range_is_bad_usage(cli, corpus, option):
    outcome = cli("train", corpus, option)
    assert outcome.status == 2 and option.split("=")[0] in outcome.err
    assert not list(Path().iterdir())


def test_failed_runs_leave_nothing(cli, corpus, model, monkeypatch):
    assert "diverged" in cli("train", corpus, "--learning-rate", 1000).err
    assert "is a model file, not a corpus" in cli("train", model).err
    assert "no such file" in cli("train").err
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "10")
    assert "more memory" in cli("train", corpus).err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        *(("tuples/words", (70, slot), value) for slot in range(5) for value in (-2, 10**6)),
        ("tuples/words", (-1, 1), 0),
        ("tuples/words", (-1, 0), 10**6),
        ("tuples/counts", 0, 0),
        ("tuples/split", 0, 9),
        ("phrases/words", (0, 1), 10**6),
        ("pairs/words", (0, 0), -1),
    ],
)
def test_arrays_are_checked_before_a_kernel_sees_them(cli, corpus, name, place, value):
    with h5py.File(shutil.copy(corpus, "corpus.h5"), "r+") as file:
        file[name][place] = value
    assert "damaged" in cli("train").err


def test_truncated_and_newer_files(cli, corpus, model):
    write("corpus.h5", corpus.read_bytes()[:-999])
    assert "truncated" in cli("train").err
    with h5py.File(shutil.copy(model, "model.h5"), "r+") as file:
        file.attrs["version"] = 99
    assert "upgrade fastajl" in cli("score", "a b").err


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}),
        (
            "3:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "300", "cpu,cpuacct/cpu.cfs_period_us": "100"},
        ),
    ],
)
def test_default_threads_honour_affinity_quota_and_slurm(monkeypatch, membership, files):
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    monkeypatch.setattr(machine, "MEMBERSHIP", Path(write("membership", membership)))
    monkeypatch.setattr(machine, "CGROUPS", Path())
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    assert machine.thread_count() == 8
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write(name, text)
    assert machine.thread_count() == 3
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "2")
    assert (machine.thread_count(), machine.thread_count(32)) == (2, 3)


def test_training_needs_no_linux_calls(corpus, monkeypatch):
    monkeypatch.delattr("os.sched_getaffinity", raising=False)
    monkeypatch.setitem(sys.modules, "fcntl", None)
    monkeypatch.setattr(machine, "MEMBERSHIP", Path("absent"))
    assert fastajl.train(corpus, epochs=1)["epochs"] == 1
