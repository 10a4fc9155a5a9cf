"""PARSEME's format, as its shared task's scripts read it."""

import re
from pathlib import Path

import pytest

import fastajl
from tests.conftest import write

GAVE_UP = ["We we PRON PRP _ 2 nsubj", "gave give VERB VBD _ 0 ROOT", "up up ADP RP _ 2 prt"]
RED_TAPE = ["Red red ADJ JJ _ 2 amod", "tape tape NOUN NN _ 3 nsubj", "won win VERB VBD _ 0 ROOT"]
HEADER = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n"


def sentence(rows, marks="* * *"):
    cells = zip(rows, marks.split(), strict=True)
    lines = (f"{at} {row} _ _ {mark}\n" for at, (row, mark) in enumerate(cells, 1))
    return "".join(lines).replace(" ", "\t") + "\n"


def marks_in(name):
    return re.findall(r"(?m)^\d.*\t(.*)$", Path(name).read_text("utf-8"))


def test_only_annotated_verbal_expressions_are_judged(caplog):
    sentences = [sentence(GAVE_UP, marks) for marks in ("* 1:VPC.full 1", "* 1:NotMWE 1", "_ _ _")]
    fused = sentence(GAVE_UP).replace("2\tgave", "2-3\tgaveup" + "\t_" * 8 + "\t1:VID\n2\tgave")
    write("a.cupt", "".join([HEADER, *sentences, fused, sentence(RED_TAPE, "1:NID 1 *")]))
    (result,) = fastajl.evaluate("a.cupt", "en")
    assert (result["items"], result["found"], result["recall"]) == (2, 3, 1)
    assert "left out 1 sentence(s)" in caplog.text
    with pytest.raises(fastajl.FastajlError, match="no marked verbal"):
        fastajl.evaluate(write("blind.cupt", HEADER + sentences[2]), "en")


def test_evaluation_uses_the_dictionary_that_is_named():
    rows = ["We we PRON PRP _ 2 nsubj", "zorked zork VERB VBD _ 0 ROOT", "up up ADP RP _ 2 prt"]
    write("a.cupt", HEADER + sentence(rows, "* 1:VPC.full 1"))
    own = write("own.csv", "expression,class,literal\nzork up,phrasal verb,never\n")
    found = [fastajl.evaluate("a.cupt", "en", dictionary=one)[0]["found"] for one in ("none", own)]
    assert found == [0, 1]


def test_what_has_no_category_is_left_out_and_counted(caplog):
    write("a.cupt", HEADER + "# sent_id = s1\n" + sentence(GAVE_UP) + sentence(RED_TAPE))
    fastajl.tag("a.cupt", "en", "b.cupt", phrases=["give up", "red tape"], all=True)
    assert marks_in("b.cupt") == ["*", "1:VPC.full", "1", "*", "*", "*"]
    assert "left out 1 " in caplog.text
    assert re.findall("# (?:source_sent_id|text) = (.*)", Path("b.cupt").read_text()) == [
        *(". a.cupt s1", "We gave up", ". . 2", "Red tape won")
    ]


def test_a_corpus_is_written_with_parsemes_labels(parsed_corpus, parsed_model):
    summary = fastajl.tag(parsed_corpus, parsed_model, "a.cupt", all=True)
    text = Path("a.cupt").read_text("utf-8")
    assert set(re.findall(r"(?m)\t0\t(\w+)\t", text)) == {"root"}
    found = re.findall(r":([\w.]+)", " ".join(marks_in("a.cupt")))
    assert "VID" in found and set(found) <= {"VID", "LVC.full", "VPC.full"}
    assert len(found) <= summary["expressions"] - summary["literal"]
    ids = re.findall(r"(?m)^# source_sent_id = \S+ \S+ \S+$", text)
    assert len(set(ids)) == summary["sentences"]


def test_a_verb_that_serves_as_a_preposition_has_no_category():
    rows = ["According accord VERB VBG _ 5 prep", "to to ADP IN _ 1 prep"]
    rows += ["Zoë Zoë PROPN NNP _ 2 pobj", "we we PRON PRP _ 5 nsubj", "won win VERB VBD _ 0 ROOT"]
    write("a.cupt", HEADER + sentence(rows, "* * * * *"))
    assert fastajl.tag("a.cupt", "en", "b.cupt")["expressions"] == 1
    assert set(marks_in("b.cupt")) == {"*"}
