"""The spaCy component, and Docs as an input of `tag`."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastajl
from fastajl.models.ready import ENGLISH_FILE
from tests.conftest import write

spacy = pytest.importorskip("spacy")
pytestmark = pytest.mark.spacy

TEXTS = ["  The talks \n took place. We gave the plan up.", "", "Zoë slept.", " ", "It took place."]
WORDS = [[["took", "place"], ["gave", "up"]], [], [], [], [["took", "place"]]]


def words(doc):
    return [[doc[at].text for at in span._.fastajl["tokens"]] for span in doc.spans["fastajl"]]


@pytest.fixture(scope="module")
def nlp(tmp_path_factory):
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    model = shutil.copy(ENGLISH_FILE, tmp_path_factory.mktemp("component"))
    nlp.add_pipe("fastajl", config={"model": str(model)})
    return nlp


def test_spans_cover_an_expression_and_name_its_own_words(nlp):
    docs = list(nlp.pipe(TEXTS))
    assert [*map(words, docs)] == [words(nlp(text)) for text in TEXTS] == WORDS
    span = docs[0].spans["fastajl"][1]
    assert (span.text, span.label_, span.id_) == ("gave the plan up", "phrasal verb", "give up")
    tagged = [one for sentence in fastajl.tag(docs, "en") for one in sentence["expressions"]]
    assert span._.fastajl["score"] == pytest.approx(tagged[1]["score"], abs=2e-4)
    assert docs[0][:2]._.fastajl is None


def test_marks_survive_two_processes_and_a_docbin(nlp):
    docs = list(nlp.pipe(TEXTS, n_process=2, batch_size=2))
    spacy.tokens.DocBin(docs=docs).to_disk("a.spacy")
    stored = list(spacy.tokens.DocBin().from_disk("a.spacy").get_docs(spacy.vocab.Vocab()))
    assert [*map(words, docs)] == [*map(words, stored)] == WORDS
    sentences = fastajl.tag("a.spacy", "en")
    assert [(one["text"], one["source"], one["offset"]) for one in sentences[1:]] == [
        ("We gave the plan up.", "a.spacy:1", 26),
        ("Zoë slept.", "a.spacy:3", 0),
        ("It took place.", "a.spacy:5", 0),
    ]


def test_marks_survive_joining_and_json(nlp):
    docs = list(nlp.pipe(TEXTS))
    joined = spacy.tokens.Doc.from_docs(docs)
    assert words(joined) == WORDS[0] + WORDS[-1]
    for doc in (*docs, joined):
        data = json.loads(json.dumps(doc.to_json(underscore=["fastajl"])))
        assert data["_"]["fastajl"] == [span._.fastajl for span in doc.spans["fastajl"]]
        assert words(spacy.tokens.Doc(nlp.vocab).from_json(data)) == words(doc)


def test_a_saved_pipeline_takes_its_model_along_and_needs_no_import(nlp):
    nlp.to_disk("saved")
    original = Path(nlp.get_pipe_config("fastajl")["model"])
    code = "import spacy; d = spacy.load('saved')('It took place.'); print(*d.spans['fastajl'])"
    moved = original.rename("elsewhere.h5")
    try:
        result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    finally:
        moved.rename(original)
    assert result.stdout == "took place\n", result.stderr


def test_it_can_be_pickled_and_sent_as_bytes(nlp):
    parsed, blank = nlp(TEXTS[0], disable=["fastajl"]), spacy.blank("en")
    component = blank.add_pipe(
        "fastajl", config={"model": "absent.h5", "classes": ["phrasal-verb"]}
    )
    component.from_bytes(nlp.get_pipe("fastajl").to_bytes())(parsed.copy())
    assert words(pickle.loads(pickle.dumps(component))(parsed)) == [["gave", "up"]]
    with pytest.raises(fastajl.FastajlError, match="needs lemmas and a parse"):
        blank("It took place.")


def test_a_list_and_a_dictionary_travel_with_the_pipeline(nlp):
    parsed = nlp("They fed the blue goat. It took place.", disable=["fastajl"])
    own = write("own.csv", "expression,meaning\nfeed the goat,to waste money\n")
    config = {"phrases": write("list.txt", "feed the goat\n"), "dictionary": ["en", own]}
    first, second = spacy.blank("en"), spacy.blank("en")
    first.add_pipe("fastajl", config=config)
    first.to_disk("saved")
    second.add_pipe("fastajl", config=config).from_bytes(first.get_pipe("fastajl").to_bytes())
    for name in ("own.csv", "list.txt"):
        Path(name).unlink()
    for pipeline in (spacy.load("saved"), second):
        doc = pipeline.get_pipe("fastajl")(parsed.copy())
        assert words(doc) == [["fed", "the", "goat"]]
        assert doc._.fastajl[0]["meaning"] == "to waste money"


def test_another_language_is_refused_unless_there_is_a_list():
    german = spacy.blank("de")
    doc = spacy.tokens.Doc(
        german.vocab,
        words=["Schwein", "gehabt"],
        heads=[1, 1],
        deps=["oa", "ROOT"],
        pos=["NOUN", "VERB"],
        lemmas=["Schwein", "haben"],
    )
    with pytest.raises(fastajl.FastajlError, match="German"):
        german.add_pipe("fastajl")(doc)
    listed = german.add_pipe("fastajl", "listed", config={"phrases": ["Schwein haben"]})
    assert words(listed(doc)) == [["Schwein", "gehabt"]]


def test_white_space_at_the_root_and_an_endless_sentence(nlp):
    doc = spacy.tokens.Doc(
        nlp.vocab,
        words=["\n", "gave", " ", "up", *["hm"] * 5000],
        heads=[0, 0, 1, 2, *[1] * 5000],
        deps=["ROOT", "dep", "dep", "prt", *["advmod"] * 5000],
        pos=["SPACE", "VERB", "SPACE", "ADP", *["ADV"] * 5000],
        lemmas=["\n", "give", " ", "up", *["hm"] * 5000],
    )
    first, second = fastajl.tag(doc, "en", all=True)  # such a context says nothing of the use
    assert [one["phrase"] for one in first["expressions"]] == ["give up"]
    assert second["text"] == "hm hm"
