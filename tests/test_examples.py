"""A model holds no sentence and no path, and finds its examples in its corpus."""

import shutil
from pathlib import Path

import h5py
import pytest

import fastajl
from tests.conftest import ROOT, write
from tests.planted_parses import planted_parse

STORED = ROOT / "tests" / "stored"
QUERIES = [
    ("score", "kick the bucket", "--explain"),
    ("idioms", "--word", "bucket", "--examples"),
    ("rank", "--object", "bucket"),
]


def everything_in(model):
    found = {}
    with h5py.File(model) as root:
        root.visititems(
            lambda name, data: found.update(
                {name: data[()]} if isinstance(data, h5py.Dataset) else {}
            )
        )
    return found


def text_in(model):
    return b" ".join(one.tobytes() for one in everything_in(model).values() if one.dtype == "u1")


def examples_of(phrase, model="model.h5", **options):
    return fastajl.score(phrase, model, explain=True, **options)[0]["examples"]


def test_a_model_holds_no_sentence_and_no_path(parsed_model):
    assert {name for name in everything_in(parsed_model) if "example" in name} == {
        "examples/sentences",
        "examples/marked",
    }
    for private in ("planted", parsed_model.parent.name):
        assert private.encode() not in text_in(parsed_model)


def test_old_corpora_and_bases_leak_nothing_into_a_new_model():
    shutil.copy(STORED / "corpus-1.h5", "corpus.h5")
    fastajl.train(epochs=1, threads=1)
    assert b"The plan that" not in text_in("model.h5") and b"conllu" not in text_in("model.h5")
    assert examples_of("bear fruit") == examples_of("bear fruit", STORED / "model-1.h5")

    shutil.copy(STORED / "corpus-2.h5", "corpus.h5")
    fastajl.train(epochs=1, threads=1, from_model=STORED / "model-2.h5")
    assert "examples/tokens" not in everything_in("model.h5")
    assert b"planted" not in text_in("model.h5")
    assert "spilled the beans" in examples_of("spill the beans")[0]["text"]


@pytest.mark.parametrize("query", QUERIES)
def test_without_the_corpus_the_remedy_is_named(cli, caplog, parsed_model, parsed_corpus, query):
    sentence = examples_of("kick the bucket", parsed_model)[0]["text"]
    shutil.copy(parsed_model, "model.h5")
    alone = cli(*query)
    assert (
        not alone.status and sentence not in alone.out and caplog.text.count("--corpus FILE") == 1
    )
    assert sentence in cli(*query, "--corpus", parsed_corpus).out


def test_the_corpus_is_known_by_its_sentences(caplog, parsed_model):
    expected = examples_of("kick the bucket", parsed_model)
    Path("models").mkdir()
    model = shutil.copy(parsed_model, "models")
    fastajl.preprocess(write("planted.conllu", planted_parse()), phrase_threshold=3)
    found = examples_of("kick the bucket", model)
    assert [(x["text"], x["spans"]) for x in found] == [(x["text"], x["spans"]) for x in expected]

    # The tokens keep their numbers, and only the lexicon differs.
    fastajl.preprocess(write("planted.conllu", planted_parse().replace("bucket", "pail")))
    assert examples_of("kick the bucket", model) == [] and "other sentences" in caplog.text
    with pytest.raises(fastajl.FastajlError, match="other sentences"):
        fastajl.load(model, corpus="corpus.h5")


@pytest.mark.parametrize("old", [None, "model-1.h5", "model-2.h5"])
def test_export_writes_sentences_only_when_asked(parsed_model, old):
    model = STORED / old if old else parsed_model
    phrase = "bear fruit" if old == "model-1.h5" else "spill the beans"
    sentence = examples_of(phrase, model)[0]["text"]
    for examples in (False, True):
        fastajl.export(f"{examples}.csv", model, examples=examples)
        assert (sentence in Path(f"{examples}.csv").read_text()) == examples
