import sys
from pathlib import Path

import pytest

import fastajl
from tests.conftest import CASES, SHARED, write
from tests.test_tables import EXPECTED, rows_of

UD = (CASES / "ud.conllu").read_text("utf-8")
CLASSES = {"NN": "NOUN", "NNP": "PROPN", "PRP": "PRON", "WDT": "PRON", "IN": "ADP", "RP": "ADP"}
CLASSES |= {"CC": "CCONJ", "MD": "AUX", "TO": "PART", "DT": "DET", "WRB": "ADV", "CD": "NUM"}


def parse(sentence):
    """CoNLL-U from words written as lemma/tag/head/label."""
    words = (word.split("/") for word in sentence.split())
    return "".join(
        f"{at}\t{lemma}\t{lemma}\t{CLASSES.get(tag, 'VERB')}\t{tag}\t_\t{head}\t{label}\t_\t_\n"
        for at, (lemma, tag, head, label) in enumerate(words, 1)
    )


GIVE = "she/PRP/2/nsubj give/VBD/0/root tom/NNP/2/iobj book/NN/2/obj up/RP/2/compound:prt"


@pytest.mark.parametrize(
    ("sentence", "options", "expected"),
    [
        (GIVE, "", "she give book"),
        (GIVE, "--particles join", "she give up book"),
        (GIVE, "--particles skip", ""),
        (GIVE, "--ditransitives both", "she give book; she give tom"),
        (GIVE, "--ditransitives both --no-proper-nouns", "she give book"),
        (GIVE, "--ditransitives skip", ""),
        (GIVE, "--no-pronouns", ""),
        (GIVE, "--no-pronouns --keep-subjectless", "give book"),
        ("book/NN/0/root she/PRP/3/nsubj read/VBD/1/acl:relcl", "", "she read book"),
        ("day/NN/0/root she/PRP/3/nsubj win/VBD/1/acl:relcl", "", ""),
        ("town/NN/0/ROOT where/WRB/4/advmod she/PRP/4/nsubj win/VBD/1/relcl", "", ""),
        ("book/NN/0/ROOT that/WDT/4/dobj she/PRP/4/nsubj read/VBD/1/relcl", "", "she read book"),
        ("she/PRP/2/nsubj tell/VBD/0/root he/PRP/2/iobj", "--ditransitives skip", "she tell he"),
        (
            "gas/NN/2/nsubj:pass cut/VBN/0/root by/IN/5/case 9/CD/5/nummod ton/NN/2/obl",
            "",
            "cut gas by ton",
        ),
        ("man/NN/0/root sell/VBG/1/acl car/NN/2/obj", "", "man sell car"),
        ("plan/NN/0/ROOT to/TO/3/aux sell/VB/1/acl car/NN/3/dobj", "", ""),
        ("car/NN/0/ROOT sell/VBN/1/acl by/IN/2/agent man/NN/3/pobj", "", "man sell car"),
        (
            "i/PRP/2/nsubj ask/VBD/0/root he/PRP/2/obj to/TO/5/mark buy/VB/2/xcomp car/NN/5/obj",
            "",
            "he buy car; i ask he",
        ),
        (
            "she/PRP/2/nsubj write/VBD/0/root and/CC/4/cc direct/VBD/2/conj film/NN/2/obj",
            "",
            "she direct film; she write film",
        ),
        (
            "she/PRP/3/nsubjpass be/MD/3/auxpass give/VBN/0/ROOT book/NN/3/dobj by/IN/3/agent "
            "tom/NNP/5/pobj",
            "",
            "tom give book",
        ),
        (
            "he/PRP/2/nsubj take/VBD/0/ROOT it/PRP/2/dobj out/IN/2/prep of/IN/4/prep box/NN/5/pobj",
            "",
            "he take it; he take it out of box",
        ),
    ],
)
def test_extraction_rules(cli, sentence, options, expected):
    outcome = cli("extract", write("input", parse(sentence)), *options.split())
    if expected:
        assert "; ".join(" ".join(filter(None, row[:5])) for row in rows_of(outcome)) == expected
    else:
        assert "no tuples" in outcome.err


def reordered(line):
    cells = line.split("\t")
    return "\t".join([cells[at] for at in (0, 7, 6, 3, 2, 1, 4)] + ["*"]) if cells[1:] else line


@pytest.mark.parametrize(
    "text",
    [
        UD.replace("\n2\t", "\n2-3\tx" + "\t_" * 8 + "\n1.1\tx" + "\t_" * 8 + "\n2\t"),
        UD.replace("\tobl\t", "\tobl:arg\t").replace("obl:agent", "obl"),
        "# global.columns = ID DEPREL HEAD UPOS LEMMA FORM XPOS PARSEME:MWE\n"
        + "\n".join(map(reordered, UD.split("\n"))),
    ],
    ids=["ranges", "subtypes", "cupt"],
)
def test_dialects(cli, text):
    assert cli("extract", write("input", text)).out == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (parse("a/NN/2/conj b/VB/1/conj"), "cycle"),
        (parse("a/NN/1/nsubj"), "cycle"),
        (parse("a/NN/9/nsubj"), "HEAD"),
        (parse(GIVE) * 2, "blank line"),
        (parse("a/NN/0/root " * 5001), "5,000 words"),
        (parse("a/NN/2/sb b/VB/0/ROOT c/NN/2/oa"), "neither Universal"),
        (parse("_/NN/2/nsubj _/VB/0/root"), "lemmatiser"),
        (parse("a/NN/_/_ b/VB/_/_"), "parser"),
        (UD.replace("\tdet\t_\t_", "\tdet", 1), "line 2: 8 tab-separated"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_parses_are_named(cli, text, message):
    outcome = cli("extract", write("input", text))
    assert outcome.status == 1 and "input, line " in outcome.err and message in outcome.err


def test_a_bad_sentence_can_be_skipped(cli):
    text = UD + parse("a/NN/2/conj b/VB/1/conj")
    assert cli("extract", write("input", text), "--skip-bad-rows").out == EXPECTED


def test_files_read_in_processes_give_the_same_tuples(cli, monkeypatch):
    files = [CASES / name for name in ("ud.conllu", "enju.txt", "spacy.conllu")]
    expected = cli("extract", *files).out
    monkeypatch.setattr("fastajl.reading.reader.WORTH_PROCESSES", 0)
    assert cli("extract", *files).out == expected
    assert "line 1" in cli("extract", *files, write("bad", parse("a/NN/1/nsubj"))).err


def test_one_long_parse_is_shared_among_processes(cli, monkeypatch):
    columns = "# global.columns = ID DEPREL HEAD UPOS LEMMA FORM XPOS PARSEME:MWE\n"
    text = columns + "\n".join(map(reordered, UD.split("\n")))
    for name in ("support.textfiles.FIRST_BLOCK", "support.textfiles.BLOCK", "reading.parses.PART"):
        monkeypatch.setattr(f"fastajl.{name}", 700)
    assert cli("extract", write("input", text)).out == EXPECTED
    assert f"line {text.count(chr(10)) + 1}: " in cli("extract", write("input", text + "bad")).err


def test_evidence_reaches_rank(corpus):
    more = "".join(
        f"# text = Use {n}.\n{parse('x/NN/2/nsubj bear/VB/0/root fruit/NN/2/obj')}\n"
        for n in range(2)
    )
    inputs = [corpus.with_name("tuples.txt"), write("parse", UD * 3 + more)]
    fastajl.preprocess(inputs, phrases=write("list", "Bore fruit\nmake payment\n"))
    fastajl.train(epochs=1)
    (fruit,), (payment,) = fastajl.rank(verb="bear"), fastajl.rank(object="payments")
    assert (fruit["form"], payment["form"]) == ("bore fruit", "made a payment")
    texts = {example["text"] for example in fruit["examples"]}
    assert texts == {"The plan that bore fruit surprised critics.", "Use 0.", "Use 1."}
    assert payment["examples"] == [{"text": UD.split("\n")[0][9:], "source": "parse:2"}]


PROSE = "The farmer grows wheat.\nThe talks were\nled by diplomats.\n"


@pytest.mark.spacy
def test_raw_text_is_parsed_across_processes_and_saved(cli, monkeypatch):
    monkeypatch.setattr("fastajl.reading.text.BATCH", 400)
    options = "--spacy-model", "en_core_web_sm", "--save-parse", "saved.conllu"
    outcome = cli("extract", write("input", PROSE * 40), *options)
    assert rows_of(outcome) == [
        ["diplomat", "lead", "talk", "", "", "40"],
        ["farmer", "grow", "wheat", "", "", "40"],
    ]
    assert cli("extract", "saved.conllu").out == outcome.out
    assert "# source = input:2\n" in Path("saved.conllu").read_text()


def test_a_missing_model_or_extra_gets_its_command(cli, monkeypatch):
    arguments = "extract", write("input", PROSE), "--spacy-model", "xx_none"
    assert "python -m spacy download xx_none" in cli(*arguments).err
    monkeypatch.setitem(sys.modules, "spacy", None)
    assert 'pip install ".[text]"' in cli(*arguments).err


@pytest.mark.shared
def test_a_language_that_drops_subjects(caplog):
    treebank = SHARED / "parsed" / "hr_set-ud-dev+test.conllu.xz"
    strict = fastajl.preprocess(treebank)
    assert "--phrase-threshold 1 would give" in caplog.text
    loose = fastajl.preprocess(treebank, keep_subjectless=True, phrase_threshold=1)
    assert 0.2 < 1 - strict["svo_tuples"] / loose["svo_tuples"] < 0.5
    fastajl.train(epochs=3)
    assert any("č" in row["phrase"] for row in fastajl.rank())
