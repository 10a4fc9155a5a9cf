"""Parses of other languages and parsers: each file in tests/faults, and others of its kind."""

import pytest

import fastajl
from tests.conftest import ROOT, write
from tests.trees import parse, phrases_in, tuples_in

FAULTS = ROOT / "tests" / "faults"
BEFORE_AND_AFTER = "guard check bag; guard check bag after concert; guard check bag before concert"


def text_of(name):
    return (FAULTS / name).read_text("utf-8")


# A file, its tuples, and replacements that must not change them.
@pytest.mark.parametrize(
    ("name", "expected", "replacements"),
    [
        ("german-separable.conllu", "firma einstellen produktion", {"ADP\t_": "ADV\tPTKVZ"}),
        ("german-spacy.conllu", "hund jagen katze", {"NOUN": "_", "VERB": "_", "DET": "_"}),
        ("czech-passive.conllu", "dělník postavený dům", {"nsubj:pass": "nsubj"}),
        ("norwegian-be.conllu", "lærer be elev", {"\tber\t": "\tba\t"}),
        ("persian-light-verb.conllu", "او گرفتن تصمیم", {"compound:lvc": "obj:lvc"}),
        ("spanish-conjoined-objects.conllu", "ana visitar madre; ana visitar tío", {"obj": "dobj"}),
        ("stanford.conll", "dog chase cat", {"NNS\tNNS": "N\tNNS", "VBP\tVBP": "VB\tVBP"}),
        ("corenlp.conll", "dog chase cat", {"\tO\t": "\t_\t", "obj": "dobj"}),
        ("vietnamese-spaces.conllu", "học sinh sử dụng máy tính", {"\tN\t": "\tNc\t"}),
        ("missing-lemmas.conllu", "goat eat grass; goat steal hay", {"--": "<unknown>"}),
        ("conjoined-prepositions.conllu", BEFORE_AND_AFTER, {"\t6\tcc": "\t4\tcc"}),
    ],
)
def test_a_file_and_a_variation(cli, name, expected, replacements):
    assert tuples_in(cli, FAULTS / name) == expected
    text = text_of(name)
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    assert tuples_in(cli, write("input", text)) == expected


def test_a_separable_verb_is_counted_with_its_whole_form(cli):
    assert cli("extract", FAULTS / "german-separable.conllu").out.endswith("\t2\n")
    found = phrases_in(text_of("german-separable.conllu"), "verb-object")
    assert found == "einstellen produktion; einstellen produktion"


def test_a_particle_makes_another_phrase():
    assert (
        phrases_in(text_of("english-particle.conllu"), "verb-object") == "give hope; give up hope"
    )


def test_conjoined_prepositions_in_spacys_labels(cli):
    text = parse(
        "guard/NN/2/nsubj check/VBD/0/ROOT bag/NN/2/dobj before/IN/2/prep and/CC/4/cc "
        "after/IN/4/conj concert/NN/6/pobj"
    )
    assert tuples_in(cli, write("input", text)) == BEFORE_AND_AFTER


def test_english_be_still_makes_no_tuple(cli, caplog):
    caplog.set_level("INFO")
    text = text_of("norwegian-be.conllu").replace("\tber\t", "\tis\t")
    assert "no tuples" in cli("extract", write("input", text)).err
    assert "skipped 1 tuples with the verb be" in caplog.text


@pytest.mark.parametrize("more", [0, 300])
def test_unparsed_sentences_at_the_start_can_be_skipped(cli, caplog, more):
    caplog.set_level("INFO")
    text = "1\tNotes\tnote\tNOUN\t_\t_\t_\t_\t_\t_\n\n" * more + text_of("unparsed-first.conllu")
    assert "input, line 1: in this sentence, a HEAD" in cli("extract", write("input", text)).err
    outcome = cli("extract", "input", "--skip-bad-rows")
    assert outcome.out.endswith("goat\teat\tthistle\t\t\t3\n")
    assert f"skipped {more + 1} bad sentences" in caplog.text


@pytest.mark.parametrize("columns", [2, 3])
def test_tagged_text_is_not_a_table(cli, columns):
    rows = (line.split("\t")[:columns] for line in text_of("treetagger.txt").splitlines())
    outcome = cli("preprocess", write("input", "".join("\t".join(row) + "\n" for row in rows)))
    assert outcome.status == 1 and "tagged but not parsed" in outcome.err


@pytest.mark.spacy
def test_naming_a_parser_means_text():
    def found(name):
        return fastajl.extract(FAULTS / name, occurrences=True, spacy_model="en_core_web_sm")

    places = {(row["sentence"], row["source"].rpartition(":")[2]) for row in found("headlines.txt")}
    assert places == {(1, "1"), (2, "2"), (3, "3")}
    expected = {"researcher take", "take blame", "committee sign", "sign agreement"}
    assert {row["phrase"] for row in found("hyphenated.txt")} >= expected


@pytest.mark.parametrize("above", [4, 6])
def test_three_conjoined_prepositions(cli, above):
    text = parse(
        "guard/NN/2/nsubj check/VBD/0/ROOT bag/NN/2/dobj before/IN/2/prep ,/,/4/punct "
        f"during/IN/4/conj and/CC/{above}/cc after/IN/{above}/conj concert/NN/8/pobj"
    )
    assert (
        tuples_in(cli, write("input", text))
        == f"{BEFORE_AND_AFTER}; guard check bag during concert"
    )


def test_the_labels_of_a_second_parser_are_read_or_named(cli, caplog):
    spacy = parse("dog/NN/2/nsubj chase/VBD/0/ROOT cat/NN/2/dobj in/IN/2/prep park/NN/4/pobj")
    opening = f"{spacy}\n" * 500
    assert "give up hope" in phrases_in(opening + text_of("english-particle.conllu"), "verb-object")
    assert "made no phrases" not in caplog.text
    cli("extract", write("joined", opening + text_of("german-spacy.conllu")))
    assert "labels of spaCy English, so sb, oa made no phrases" in caplog.text


def test_a_no_break_space_parts_two_words():
    text = "# text = they took\u00a0part\n" + parse(
        "they/PRP/2/nsubj took/VBD/0/root part/NN/2/obj"
    )
    assert fastajl.tag(write("input", text), "en")[0]["text"].split() == ["they", "took", "part"]
