import io
import textwrap
from pathlib import Path

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastajl
from fastajl import FastajlError
from fastajl.io import pipelines, text
from fastajl.io.files import blocks
from fastajl.io.passages import passages
from fastajl.io.spacy_docs import docbin_as_conllu, documents_as_conllu, is_docbin
from tests.conftest import ROOT, SHARED, write

MODEL = "en_core_web_sm"
FAULTS = ROOT / "tests" / "faults"
WORDS = {"well", "known", "committee", "some", "thing", "something", "ing", "gentrify", "command"}
PARAGRAPH = (
    "The council met Mr. Smith and Anna Jones in London on Monday, and sold the park to the "
    "Bank of England. Nobody in the Labour Party had asked for that. The tenants of Green Street "
    "paid their rent in March, and I paid mine in April."
)


def cut(raw):
    return [passage.text for passage in passages(io.StringIO(raw, newline=""), WORDS)]


def sentences(stream):
    return conllu.parse("".join(block.text for block in stream))


def parsed(path):
    return sentences(text.parsed(blocks(path), Path(path).name, MODEL, 1))


@pytest.mark.parametrize(
    "lines",
    [
        ["Tenants pay rent", "The landlord fixed the boiler", "The council sold the park"],
        ["Tenants pay rent", "The landlord fixed the boiler", "Who sold the park?"],
        ["Tenants pay their rent", "iPhone sales beat hopes", "U.S. court ends the case"],
        ["tenants pay rent", "the landlord fixed the boiler", "the council sold the park"],
        ["Tenants pay rent.", "The landlord fixed it.", "and so on."],
        ["A heading", PARAGRAPH, "Another heading", PARAGRAPH],
        ["Buy these:", "- red tape", "- an ivory tower"],
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", " \n\n"])
def test_a_line_that_is_no_wrap_stands_alone(lines, end):
    assert cut(end.join(lines)) == lines


@pytest.mark.parametrize("width", range(24, 130, 7))
def test_a_hard_wrapped_paragraph_is_one_passage(width):
    wrapped = textwrap.fill(PARAGRAPH, width, initial_indent="  ")
    assert cut(f"{wrapped}\n\n{wrapped}\n") == [PARAGRAPH] * 2
    assert cut(wrapped.lower()) == [PARAGRAPH.lower()]


def test_a_heading_is_parted_from_the_wrapped_text_below_it():
    assert cut(f"Local news\n{textwrap.fill(PARAGRAPH, 60)}") == ["Local news", PARAGRAPH]


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("com-\nmittee", "committee"),
        ("COM-\nMITTEE", "COMMITTEE"),
        ("some-\nthing", "something"),
        ("un-\nheardish", "unheardish"),
        ("gentrify-\ning", "gentrifying"),
        ("comm-\nand", "command"),
        ("com\xad\nmit\xadtee", "committee"),
        ("well-\nknown", "well-known"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("1990-\n1995", "1990-1995"),
        ("17th-\ncentury", "17th-century"),
        ("pro-\nEU", "pro-EU"),
        ("state-of-\nthe-art", "state-of-the-art"),
        ("co-op and a co-\nop", "co-op and a co-op"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("dash -\nthen", "dash - then"),
    ],
)
def test_hyphens_at_the_end_of_a_line(broken, whole):
    assert cut(f"We saw the {broken} there.") == [f"We saw the {whole} there."]


def test_a_broken_word_maps_back_to_both_its_parts():
    raw = "\ufeffNews\r\n\r\n  The  com-\r\n  mittee\tmet.\r\n"
    _, passage = passages(io.StringIO(raw, newline=""))
    assert passage.text == "The committee met."
    assert raw[slice(*passage.original(4, 13))] == "com-\r\n  mittee"
    assert (passage.line(), passage.line(14)) == (3, 4)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"aB1-.,\n\n  \t\xad\ufeff\u2028é😀", "\r\n", "word"])).map("".join)
)
def test_every_character_maps_back_and_none_is_lost(raw):
    places = []
    for passage in passages(io.StringIO(raw, newline="")):
        assert passage.text == " ".join(passage.text.split())
        for at, character in enumerate(passage.text):
            if character != " ":
                start, end = passage.original(at, at + 1)
                assert raw[start:end] == character
                assert passage.line(at) == raw.count("\n", 0, start) + 1
                places.append(start)
    assert places == sorted(set(places))
    left_out = "".join(character for at, character in enumerate(raw) if at not in places)
    assert not "".join(left_out.split()).strip("-\xad\ufeff")


def test_text_without_stops_or_blank_lines_comes_in_bounded_passages():
    found = cut("And on" + " and on\n" * 20_000)
    assert len(found) > 1
    assert max(map(len, found)) < 21_000


@pytest.mark.spacy
def test_headlines_are_three_sentences():
    found = parsed(FAULTS / "headlines.txt")
    lines = (FAULTS / "headlines.txt").read_text().splitlines()
    assert [one.metadata["text"] for one in found] == lines
    assert [one.metadata["source"] for one in found] == [f"headlines.txt:{n}" for n in (1, 2, 3)]
    assert ["newdoc" in one.metadata for one in found] == [True, False, False]


@pytest.mark.spacy
def test_hyphenated_text_gives_its_tuples(cli):
    outcome = cli("extract", FAULTS / "hyphenated.txt", "--format", "text", "--spacy-model", MODEL)
    rows = {" ".join(line.split("\t")[:3]) for line in outcome.out.splitlines()[1:]}
    assert rows == {"researcher take blame", "committee sign agreement"}


@pytest.mark.spacy
def test_a_sentence_has_its_spacing_and_its_own_line():
    first, second = parsed(write("in", "\nThe firm paid, and then\nit left. We didn't\nsee it."))
    assert [word["form"] for word in first if word["misc"]] == ["paid", "left"]
    assert second[1]["misc"] == {"SpaceAfter": "No"}
    assert [one.metadata["source"] for one in (first, second)] == ["in:2", "in:3"]
    assert parsed(write("blank", " \n\n")) == []


@pytest.mark.spacy
def test_annotations_are_those_of_plain_spacy():
    import spacy

    texts = [PARAGRAPH, "There is a saw. I saw it, and it is  gonna go. Let's go; he ain't in."] * 2
    if SHARED.is_dir():
        texts += (SHARED / "text" / "wiki-raw.txt").read_text("utf-8").split("\n")[:20]
    columns = ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "HEAD", "DEP"]
    plain = spacy.load(MODEL, exclude=["ner"]).pipe(texts)
    for ours, theirs in zip(pipelines.parse(texts, MODEL), plain, strict=True):
        assert ours.to_array(columns).tolist() == theirs.to_array(columns).tolist()


@pytest.mark.spacy
def test_rules_that_look_beyond_a_word_are_not_remembered():
    import spacy

    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "go"}]], {"LEMMA": "plain"})
    ruler.add([[{"LOWER": "go", "IS_SENT_START": True}]], {"LEMMA": "first"})
    ruler.add([[{"LOWER": "let"}, {"LOWER": "go"}]], {"LEMMA": "after"}, index=1)
    nlp.to_disk("rules")
    model = str(Path("rules").resolve())
    lemmas = [word.lemma_ for word in pipelines.pipeline(model)("go go let go go")]
    assert lemmas == ["first", "plain", "", "after", "plain"]
    with pytest.raises(FastajlError, match="has no parser"):
        list(pipelines.parse(["go"], model))


@pytest.mark.spacy
@pytest.mark.parametrize(
    "test", ["Go", {"IN": ["Go"]}, {"NOT_IN": ["Go", "x"]}, {"REGEX": "^G"}, {"FUZZY1": "Goat"}]
)
@pytest.mark.parametrize("attribute", ["ORTH", "LOWER"])
def test_words_that_a_rule_tells_apart_are_remembered_apart(attribute, test):
    import spacy

    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{attribute: test}]], {"LEMMA": "matched"})
    ruler.add([[{"LOWER": "stop"}]], {"LEMMA": "halt"})
    nlp.to_disk("rules")
    text = "walk Go run go GO Goad x STOP moat"
    found = pipelines.pipeline(str(Path("rules").resolve()))(text)
    assert [word.lemma_ for word in found] == [word.lemma_ for word in nlp(text)]


@pytest.mark.spacy
def test_a_model_of_another_language_gets_a_hint(caplog):
    parsed(write("english", PARAGRAPH))
    assert not caplog.text
    parsed(write("german", "Die Firma hat die Produktion eingestellt, weil sie kein Geld hat."))
    assert "german looks like German, but en_core_web_sm parses English" in caplog.text


def document(words, heads=None, deps=None):
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    return Doc(Vocab(), words, [False] * len(words), heads=heads, deps=deps)


@pytest.mark.spacy
def test_white_space_is_no_word_and_hands_on_its_dependents():
    documents = [
        document(["a", "\n", "b\tc", "."], [0, 0, 1, 0], ["ROOT", "dep", "dobj", "punct"]),
        document([]),
        document([" "], [0], ["ROOT"]),
        document(["\t", "d", "e"], [0, 0, 0], ["ROOT", "dep", "dobj"]),
    ]
    found = sentences(documents_as_conllu(documents, "docs"))
    assert [[(word["form"], word["head"], word["deprel"]) for word in one] for one in found] == [
        [("a", 0, "ROOT"), ("b c", 1, "dobj"), (".", 1, "punct")],
        [("d", 0, "ROOT"), ("e", 1, "dobj")],
    ]
    assert [one.metadata for one in found] == [
        {"newdoc": None, "source": "docs:1", "text": "a b c."},
        {"newdoc": None, "source": "docs:4", "text": "de"},
    ]


@pytest.mark.spacy
def test_what_is_no_parsed_document_is_refused():
    with pytest.raises(FastajlError, match="document 1 is not parsed"):
        list(documents_as_conllu([document(["a", "b"])], "docs"))
    with pytest.raises(FastajlError, match="item 1 is a str"):
        list(documents_as_conllu(["a b"], "docs"))


@pytest.mark.spacy
def test_a_docbin_reads_as_its_documents():
    from spacy.tokens import DocBin

    documents = list(pipelines.parse([PARAGRAPH, "Dogs chase\n\ncats."], MODEL))
    DocBin(docs=documents).to_disk("docs.spacy")
    assert is_docbin("docs.spacy")
    assert not any(map(is_docbin, [write("text", "x y"), write("empty", ""), ".", "missing"]))
    assert list(docbin_as_conllu("docs.spacy")) == list(
        documents_as_conllu(documents, "docs.spacy")
    )
    write("cut.spacy", Path("docs.spacy").read_bytes()[:-50])
    assert is_docbin("cut.spacy")
    with pytest.raises(FastajlError, match="truncated or damaged"):
        docbin_as_conllu("cut.spacy")


@pytest.mark.spacy
def test_a_bad_file_does_not_cost_the_parse_before_it():
    inputs = [
        write("good.txt", PARAGRAPH),
        write("bad.tsv", "subject\tverb\tobject\na\tb\tc\td\te\tf\n"),
    ]
    with pytest.raises(FastajlError, match=r"bad.tsv.*so far is in kept.incomplete"):
        fastajl.extract(inputs, spacy_model=MODEL, save_parse="kept")
    fastajl.extract(inputs[0], "out.tsv", spacy_model=MODEL, save_parse="whole")
    assert Path("kept.incomplete").read_bytes() == Path("whole").read_bytes()
    assert not Path("kept").exists()
