import re
import sys
from pathlib import Path

import pytest

import fastajl
from fastajl.io.sentences import spell
from fastajl.lang.language import Language
from tests.conftest import CASES, SHARED, write
from tests.test_tables import EXPECTED, rows_of
from tests.trees import described, parse, sentences_in

UD = (CASES / "ud.conllu").read_text("utf-8")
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
        "# a long licence\n" * 300 + UD,
    ],
    ids=["ranges", "subtypes", "cupt", "comments"],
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
        (parse("a/NN/2/k1 b/VB/0/main c/NN/2/k2"), "none of these schemes"),
        (parse("_/NN/2/nsubj _/VB/0/root"), "lemmatiser"),
        (parse("a/NN/_/_ b/VB/_/_"), "parser"),
        (UD.replace("\t", ";"), "saved as a spreadsheet"),
        (re.sub("([^\t\n]+)", r'"\1"', UD), "saved as a spreadsheet"),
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


@pytest.fixture(params=[(1, 1), (37, 3), (700, 2), (10**6, 2)], ids=str)
def threads(request, monkeypatch):
    """With blocks that end anywhere."""
    size, threads = request.param
    for name in ("FIRST_BLOCK", "BLOCK"):
        monkeypatch.setattr(f"fastajl.io.files.{name}", size)
    return threads


def test_blocks_may_end_anywhere(cli, threads):
    columns = "# global.columns = ID DEPREL HEAD UPOS LEMMA FORM XPOS PARSEME:MWE\n"
    text = f"\n{UD}\n \n{columns}" + "\n".join(map(reordered, UD.rstrip().split("\n")))
    outcome = cli("extract", write("input", text), "--format", "conllu", "--threads", threads)
    assert outcome.out == cli("extract", *[CASES / "ud.conllu"] * 2, "--format", "conllu").out
    firsts = [at for at, line in enumerate(text.split("\n"), 1) if line.startswith("1\t")]
    found = described("input", threads=threads, format="conllu")
    assert [place for _, place, *_ in found] == [f"input:{line}" for line in firsts]


def test_the_first_error_is_reported_whichever_thread_meets_it(cli, threads, monkeypatch):
    monkeypatch.setattr("fastajl.io.conllu.TRIAL_BYTES", 1000)
    monkeypatch.setattr("fastajl.io.conllu.MAX_SENTENCE", 2000)
    write("input", f"{UD}bad\n\n{UD[:300]}\n\n" + "#\n" * 2000)
    outcome = cli("extract", "input", "--format", "conllu", "--threads", threads)
    assert outcome.status == 1 and outcome.err.count("line") == 1
    assert f"input, line {UD.count(chr(10)) + 1}: 1 tab-separated columns" in outcome.err


def test_a_skipped_sentence_hands_on_the_start_of_its_document(threads):
    good, bad = parse(GIVE) + "\n", parse("a/NN/1/nsubj") + "\n"
    write("input", f"{bad}{good}{good}# newdoc id = 2\n{bad}{bad}{good}{good}# newdoc\n{good}")
    found = described("input", threads=threads, format="conllu", skip_bad_rows=True)
    assert [opens for _, _, opens, _ in found] == [True, False, True, False, True]


MULTIWORD = """1\tSale\tsalir\tVERB\t_\t_\t0\troot\t_\t_
2-3\tdel\t_\t_\t_\t_\t_\t_\t_\t_
2\tde\tde\tADP\t_\t_\t4\tcase\t_\t_
3\tel\tel\tDET\t_\t_\t4\tdet\t_\t_
3.1\tx\tx\tNOUN\t_\t_\t_\t_\t_\t_
4\tpaso\tpaso\tNOUN\t_\t_\t1\tobl\t_\tA=b|SpaceAfter=No
5\t.\t.\tPUNCT\t_\t_\t1\tpunct\t_\t_
"""


@pytest.mark.parametrize(
    "text", [MULTIWORD, "# text = Sale del paso.\n" + MULTIWORD.replace("SpaceAfter=No", "")]
)
def test_multiword_tokens_and_spacing(text):
    (sentences,), lexicon = sentences_in(write("input", text))
    spans = [[0, 4], [5, 8], [5, 8], [9, 13], [13, 14]]
    forms = map(lexicon.form, sentences.words)
    assert spell(forms, sentences.spaces.tolist()) == ("Sale del paso.", spans)
    found = fastajl.extract("input", occurrences=True)[0]
    assert (found["phrase"], found["positions"]) == ("salir de paso", [1, 2, 4])


PROSE = "The farmer grows wheat.\nThe talks were\nled by diplomats.\n"


@pytest.mark.spacy
def test_raw_text_is_parsed_across_processes_and_saved(cli, monkeypatch):
    monkeypatch.setattr("fastajl.io.text.BATCH", 400)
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
def test_a_language_that_drops_subjects(caplog, monkeypatch):
    treebank = SHARED / "parsed" / "hr_set-ud-dev+test.conllu.xz"
    with monkeypatch.context() as patch:
        patch.setattr("fastajl.corpus.gathering.language_for", lambda _: Language())
        strict = fastajl.preprocess(treebank)
    assert "--phrase-threshold 1 would give" in caplog.text
    loose = fastajl.preprocess(treebank, phrase_threshold=1)
    assert 0.2 < 1 - strict["svo_tuples"] / loose["svo_tuples"] < 0.5
    fastajl.train(epochs=3)
    assert any("č" in row["phrase"] for row in fastajl.rank())
