"""The ways in, merging, and listing occurrences."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
from xopen import xopen

import fastajl
from fastajl.support.errors import FastajlError
from tests.conftest import CASES, write
from tests.planted_parses import planted_parse
from tests.trees import described, parse

OPTIONS = {"phrase_threshold": 1, "threads": 1}
CLAUSE = "she/PRP/2/nsubj give/VBD/0/root hope/NN/2/obj up/RP/2/compound:prt"


def rows(seed):
    drawn = np.random.default_rng(seed).integers(6, size=(150, 3))
    return [(f"s{a}", f"v{b}", f"o{c + seed}") for a, b, c in drawn]


def parsed(seed):
    clause = "{}/NN/2/nsubj {}/VBD/0/root red/JJ/4/amod {}/NN/2/obj"
    return "".join(parse(clause.format(*row)) + "\n" for row in rows(seed))


@pytest.fixture
def parts():
    only_phrases = parse("red/JJ/2/amod tape/NN/0/root") + "\n" + parse("a/NN/1/nsubj")
    spacy = (CASES / "spacy.conllu").read_text("utf-8") + "\n"
    texts = parsed(0), spacy + parsed(1), only_phrases, parsed(2)
    return [write(f"part{at}", text) for at, text in enumerate(texts)]


def contents(path):
    """Every stored array, and the summary without the inputs' names."""
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        found = {n: file[n][()].tobytes() for n in names if isinstance(file[n], h5py.Dataset)}
    found["summary"] = json.loads(found["summary"])
    del found["summary"]["preprocessing"]["inputs"]
    return found


def test_merged_corpora_and_shards_equal_reading_together(parts, monkeypatch):
    options = OPTIONS | {"skip_bad_rows": True}
    fastajl.preprocess(parts, "whole.h5", **options)
    whole = contents("whole.h5")
    assert whole["summary"]["kinds"]["adjective-noun"] and "sentences/words" in whole
    fastajl.preprocess(parts[:1], "a.h5", **options)
    fastajl.preprocess(parts[1:], "b.h5", **options | {"phrase_threshold": 50})
    for inputs, more in [
        (["a.h5", "b.h5"], {}),
        (["a.h5", *parts[1:]], {"threads": 2}),
        ([parts[0], "b.h5"], {}),
        (parts, {"shards": 4, "cluster": "local", "jobs": 1}),
    ]:
        fastajl.preprocess(inputs, **options | more)
        assert contents("corpus.h5") == whole
    for name, size in ("FIRST_BLOCK", 500), ("BLOCK", 500):
        monkeypatch.setattr(f"fastajl.io.files.{name}", size)
    monkeypatch.setattr("fastajl.corpus.stored_sentences.BLOCK", 300)
    fastajl.preprocess(parts, **options | {"threads": 3})
    assert contents("corpus.h5") == whole
    assert described("corpus.h5") == described(*parts, skip_bad_rows=True)


def test_corpora_made_by_other_rules_are_not_merged(cli, parts):
    fastajl.preprocess(parts[0], "a.h5", particles="join")
    assert "a.h5 was made with particles join" in cli("preprocess", "a.h5", parts[1]).err


def test_no_sentences(cli, parts, caplog):
    full = cli("preprocess", parts[0], "-o", "full.h5", "--json").json
    bare = cli("preprocess", parts[0], "-o", "bare.h5", "--no-sentences", "--json").json
    assert bare["fingerprint"] == full["fingerprint"] and full["sentences"] == 150
    assert not any(name.startswith(("sentences", "lexicon")) for name in contents("bare.h5"))
    assert "holds tuples and no sentences" in cli("extract", "bare.h5", "--occurrences").err
    for inputs in (["bare.h5", "full.h5"], ["full.h5", "bare.h5"]):
        caplog.clear()
        assert cli("preprocess", *inputs, "--json").json["svo_tuples"] == 300
        assert "bare.h5 holds no sentences" in caplog.text


@pytest.mark.parametrize(
    "made",
    [
        list,
        iter,
        lambda rows: pd.DataFrame(rows, columns=["subject", "verb", "object"]),
        lambda rows: pl.DataFrame(rows, ["subject", "verb", "object"], orient="row"),
    ],
    ids=["list", "iterator", "pandas", "polars"],
)
def test_tuples_in_memory_equal_their_file(made):
    write("table", "".join(" ".join(row) + "\n" for row in rows(0)))
    assert fastajl.extract(made(rows(0)), "ours") == fastajl.extract("table", "its")
    assert Path("ours").read_text() == Path("its").read_text()
    ours, its = fastajl.preprocess(made(rows(0))), fastajl.preprocess("table")
    assert ours["fingerprint"] == its["fingerprint"]


def test_docs_equal_their_parse():
    spacy = pytest.importorskip("spacy")
    tree = {"heads": [1, 1, 3, 1], "deps": ["nsubj", "ROOT", "amod", "dobj"]}
    tree["pos"], vocab = ["NOUN", "VERB", "ADJ", "NOUN"], spacy.vocab.Vocab()
    words = ([subject, verb, "red", thing] for subject, verb, thing in rows(0))
    docs = [spacy.tokens.Doc(vocab, some, lemmas=some, **tree) for some in words]
    (stored := spacy.tokens.DocBin(docs=docs)).to_disk("docs.spacy")
    expected = fastajl.preprocess(write("parse", parsed(0)), **OPTIONS)
    for inputs in (docs, iter(docs), stored, "docs.spacy", [*docs[:9], docs[9:]]):
        summary = fastajl.preprocess(inputs, **OPTIONS)
        assert summary["documents"] == len(docs)
        assert all(summary[key] == expected[key] for key in ("fingerprint", "kinds", "tokens"))
    found = fastajl.extract([docs[0], "parse"], occurrences=True)
    assert [row["phrase"] for row in found[:3]] == [row["phrase"] for row in found[3:6]]
    with pytest.raises(FastajlError, match="not parsed"):
        fastajl.extract(spacy.tokens.Doc(vocab, ["word"]))


def test_occurrences_in_python_as_json_and_as_text(cli):
    write("input", parse("yes/RB/0/root") + "\n# source = novel.txt:7\n" + parse(CLAUSE))
    shared = {"sentence": 2, "source": "novel.txt:7"}
    expected = [
        {"phrase": "give up hope", "kind": "verb-object", "positions": [2, 4, 3]} | shared,
        {"phrase": "give up", "kind": "verb-particle", "positions": [2, 4]} | shared,
    ]
    expected = [row | {"words": row["phrase"].split()} for row in expected]
    assert fastajl.extract("input", occurrences=True) == expected
    assert cli("extract", "input", "--occurrences", "--json").json == expected
    for _ in range(2):  # its own output may be replaced
        assert fastajl.extract("input", "out.json", occurrences=True) == 2
    assert json.loads(Path("out.json").read_text()) == expected
    assert cli("extract", "input", "--occurrences").out == (
        "phrase\tkind\tsentence\tpositions\tsource\n"
        "give up hope\tverb-object\t2\t2 4 3\tnovel.txt:7\n"
        "give up\tverb-particle\t2\t2 4\tnovel.txt:7\n"
    )
    assert (
        cli("extract", write("none", parse("yes/RB/0/root")), "--occurrences", "--json").json == []
    )


def test_a_corpus_lists_the_occurrences_of_its_inputs(parts):
    fastajl.preprocess(parts[:2])
    found = fastajl.extract("corpus.h5", occurrences=True)
    assert found == fastajl.extract(parts[:2], occurrences=True) and found[-1]["sentence"] == 311


@pytest.mark.parametrize("name", ["x.cupt", "x.CONLLU", "x.cupt.gz", "x.h5"])
def test_a_table_is_not_written_under_another_formats_name(cli, name):
    outcome = cli("extract", write("input", parse(CLAUSE)), "-o", name)
    assert outcome.status and "extract writes a table" in outcome.err and not Path(name).exists()


def test_inputs_that_are_read_ahead_keep_their_order(caplog, monkeypatch):
    for name in "files.FIRST_BLOCK", "files.BLOCK", "conllu.TRIAL_BYTES", "conllu.RANGE":
        monkeypatch.setattr(f"fastajl.io.{name}", 3000)
    monkeypatch.setattr("fastajl.io.conllu.NEAR", 1500)
    monkeypatch.setattr("fastajl.corpus.parsed.UNPACKED", 3)
    names = ["a.conllu.gz", "b.conllu.xz", "c.conllu", "d.conllu", "e.conllu.gz", "f.conllu.gz"]
    for at, name in enumerate(names):
        with xopen(name, "wb") as file:
            file.write(planted_parse(3 + at).replace("\n", "\r\n" if at == 3 else "\n").encode())
    caplog.set_level("INFO", "fastajl")

    def read(threads):
        caplog.clear()
        fastajl.preprocess(names, threads=threads)
        return contents("corpus.h5"), [one for one in caplog.messages if one.startswith("read ")]

    assert read(4) == (alone := read(1)) and [one.split()[1] for one in alone[1]] == names
    write("c.conllu", planted_parse(5) + "\n1\tshort\n")
    Path(names[4]).write_bytes(Path(names[4]).read_bytes()[:-40])
    with pytest.raises(fastajl.FastajlError, match=r"c\.conllu, line"):
        fastajl.preprocess(names, threads=4)
    with pytest.raises(fastajl.FastajlError, match=r"e\.conllu\.gz is a truncated"):
        fastajl.preprocess(names, threads=4, skip_bad_rows=True)
