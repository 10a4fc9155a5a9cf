from pathlib import Path

import numpy as np
import pytest

import fastajl
from fastajl.support.errors import FastajlError
from tests.conftest import write
from tests.planted_parses import IDIOMS, LITERAL
from tools import make_ready_model as tool


def test_a_shrunk_model_answers_as_the_full_one(parsed_model, monkeypatch):
    for name, size in {"WORDS": 30, "ROWS": 60, "SUREST": 20, "NOUNS": 45, "VERBS": 18}.items():
        monkeypatch.setattr(tool, name, size)
    tool.make(parsed_model, Path("small.h5"))
    full, small = fastajl.load(parsed_model), fastajl.load("small.h5")
    assert len(small.expressions) < len(full.expressions) / 2
    assert len(small.vocabulary.lemmas) < len(full.vocabulary.lemmas)
    assert (len(small.contents.nouns), len(small.contents.verbs)) == (45, 18)

    def rows(model):
        return {(row["kind"], row["phrase"], row["form"]): row for row in fastajl.idioms(model)}

    before, after = rows(full), rows(small)
    assert list(after)[:10] == list(before)[:10]
    for name, row in after.items():
        assert row["count"] == before[name]["count"]
        assert row["score"] == pytest.approx(before[name]["score"], abs=0.03)
    pairs = [
        (small.contents.verbs[verb], small.contents.nouns[noun])
        for verb, noun in small.pairs.phrases
    ]
    vectors = small.vector(pairs), full.vector(pairs)
    assert vectors[0].dtype == np.float32
    assert np.linalg.norm(vectors[0] - vectors[1]) < 0.1 * np.linalg.norm(vectors[1])


def test_it_is_credited_and_holds_no_sentence_or_path(parsed_model):
    tool.make(parsed_model, Path("small.h5"))
    summary = fastajl.info("small.h5")
    assert "CC BY-SA" in summary["credit"]
    assert "planted" not in str(summary)
    for model, has_examples in ((parsed_model, True), ("small.h5", False)):
        scores = fastajl.score([*IDIOMS, *LITERAL], model, explain=True)
        assert {bool(one["examples"]) for one in scores} == {has_examples}
    examples = fastajl.load("small.h5").expressions.examples
    assert not len(examples.table)


def test_it_refuses_lists_tuples_and_too_many_bytes(
    parsed_corpus, parsed_model, model, monkeypatch
):
    parse, listed = parsed_corpus.with_name("planted.conllu"), write("list.txt", "red tape\n")
    fastajl.preprocess(parse, phrases=listed)
    fastajl.train(epochs=1, threads=1)
    with pytest.raises(FastajlError, match="without --phrases"):
        tool.make(Path("model.h5"), Path("small.h5"))
    with pytest.raises(FastajlError, match="not trained on sentences"):
        tool.make(model, Path("small.h5"))
    monkeypatch.setattr(tool, "MAX_BYTES", 1000)
    with pytest.raises(FastajlError, match="over 1,000"):
        tool.make(parsed_model, Path("small.h5"))
    assert not Path("small.h5").exists()


def test_the_script_goes_from_parses_to_a_model(parsed_corpus, monkeypatch):
    parse = parsed_corpus.with_name("planted.conllu")
    monkeypatch.setattr("sys.argv", ["make_ready_model.py", str(parse), "-o", "small.h5"])
    tool.main()
    assert fastajl.score("paved the way", "small.h5")[0]["class"] == "idiom"
    assert [path.name for path in Path().iterdir()] == ["small.h5"]
