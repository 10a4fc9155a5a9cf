"""Files written by each format version. They must open, whole, in every later release."""

import shutil

import pytest

import fastajl
from tests.conftest import ROOT

STORED = ROOT / "tests" / "stored"


def test_corpus_1():
    assert fastajl.info(STORED / "corpus-1.h5")["svo_tuples"] == 2080
    assert fastajl.train(STORED / "corpus-1.h5", epochs=1)["epochs"] == 1
    assert fastajl.rank(verb="bear")[0]["form"] == "bore fruit"


def test_model_1():
    model = fastajl.load(STORED / "model-1.h5")
    (row,) = fastajl.score("bear fruit", model, explain=True)
    assert (row["score"], row["subjects"]) == (pytest.approx(0.130620, abs=1e-5), ["plan"])
    assert row["examples"][0]["text"] == "The plan that bore fruit surprised critics."
    assert model.plausibility("importer make payment in euro") == pytest.approx(0.842826, abs=1e-5)
    assert len(fastajl.info(STORED / "model-1.h5")["history"]) == 3


def test_checkpoint_1():
    shutil.copy(STORED / "checkpoint-1.h5", "model.h5.checkpoint")
    (first,) = fastajl.info("model.h5.checkpoint")["history"]
    fastajl.train(
        STORED / "corpus-1.h5", resume=True, threads=1, epochs=3, dim=9, learning_rate=0.3
    )
    assert fastajl.info("model.h5")["history"][0] == first
    paths = "model.h5", STORED / "model-1.h5"  # the second is from the same run, unbroken
    losses = [[epoch["loss"] for epoch in fastajl.info(path)["history"]] for path in paths]
    alphas = [fastajl.load(path).alpha("bear fruit") for path in paths]
    assert losses[0] == pytest.approx(losses[1], rel=1e-3) and alphas[0] == pytest.approx(alphas[1])


def test_lsa_1():
    (row,) = fastajl.score("grow wheat", STORED / "lsa-1.h5")
    assert (row["score"], row["kind"]) == (pytest.approx(0.999791, abs=1e-5), "verb-object")
