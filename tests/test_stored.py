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


# Format 2: all four are from one small parse of tests/planted_parses.py.


def test_corpus_2():
    summary = fastajl.info(STORED / "corpus-2.h5")
    assert (summary["format"], summary["svo_tuples"], summary["sentences"]) == (2, 158, 168)
    fastajl.train(STORED / "corpus-2.h5", epochs=1, threads=1)
    (row,) = fastajl.score("spill bean", explain=True, corpus=STORED / "corpus-2.h5")
    assert (row["count"], row["form"]) == (13, "spilled the beans")
    assert "spilled the beans" in row["examples"][0]["text"]
    assert row["examples"][0]["source"].startswith("planted.conllu:")


def test_model_2():
    model = fastajl.load(STORED / "model-2.h5")
    (row,) = fastajl.score("spilled the beans", model, explain=True)
    assert (row["score"], row["confidence"]) == pytest.approx((0.396549, 0.171443), abs=1e-4)
    assert (row["expression"], row["alpha"]) == ("spill the beans", pytest.approx(0.4999852))
    assert (row["fixedness"]["plural"], row["subjects"][0]) == (1, "sailor")
    assert row["examples"][0]["text"] == "The sailor spilled the beans in the lagoon."
    first = fastajl.idioms(model)[0]
    assert (first["phrase"], first["class"], first["count"]) == ("give up", "phrasal verb", 10)
    (near,) = fastajl.neighbors("gave up", model, top=1)
    assert (near["phrase"], near["similarity"]) == (
        "near harbour",
        pytest.approx(0.46573, abs=1e-4),
    )
    assert len(fastajl.info(STORED / "model-2.h5")["history"]) == 2


def test_checkpoint_2():
    """It was saved after both epochs and the word vectors, so a resumed run keeps all it holds."""
    shutil.copy(STORED / "checkpoint-2.h5", "model.h5.checkpoint")
    history = fastajl.info("model.h5.checkpoint")["history"]
    fastajl.train(STORED / "corpus-2.h5", resume=True, threads=1)
    assert fastajl.info("model.h5")["history"] == history
    resumed, unbroken = fastajl.load("model.h5"), fastajl.load(STORED / "model-2.h5")
    assert resumed.vector("spill bean") == pytest.approx(unbroken.vector("spill bean"), rel=1e-4)
    words = ["boat", "letter", "spill"]
    assert resumed.contexts.embed(words).vectors == pytest.approx(
        unbroken.contexts.embed(words).vectors, abs=0.02
    )


def test_lsa_2():
    (row,) = fastajl.score("spilled the beans", STORED / "lsa-2.h5")
    assert (row["score"], row["count"]) == (pytest.approx(0.688623, abs=1e-5), 13)
    assert fastajl.neighbors("spill bean", STORED / "lsa-2.h5", top=1)[0]["phrase"] == "give up"


def test_model_3():
    """It was trained on corpus-2.h5, which lies beside it and so gives its examples."""
    model = fastajl.load(STORED / "model-3.h5")
    assert fastajl.info(STORED / "model-3.h5")["format"] == 3
    (row,) = fastajl.score("spilled the beans", model, explain=True)
    assert (row["score"], row["confidence"]) == pytest.approx((0.558514, 0.052584), abs=1e-4)
    assert (row["expression"], row["count"], row["subjects"][0]) == (
        "spill the beans",
        13,
        "sailor",
    )
    assert row["examples"][0]["text"] == "The sailor spilled the beans in the lagoon."
    first = fastajl.idioms(model)[0]
    assert (first["phrase"], first["class"], first["count"]) == ("give up", "phrasal verb", 10)
    (near,) = fastajl.neighbors("gave up", model, top=1)
    assert near == {"phrase": "near harbour", "similarity": pytest.approx(0.37424, abs=1e-4)}
