"""`tag --phrases` and `tag --learn`."""

import re
from pathlib import Path

import pytest

import fastajl
from tests.conftest import CASES, write
from tests.test_tag import PARSE, found, last_cells

LIST = """By and large
let the cat out of the bag
make up one's mind
spill the beans
take place
red tape
zorb the quiggle
in the making
come to oneself
on one's hands
go on
face-to-face
"""


@pytest.fixture(scope="module")
def english():
    return fastajl.load("en")


@pytest.mark.spacy
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("By and large, it works.", ["By and large"]),
        ("It was made by Tom and large dogs.", None),
        ("He lets the cat out of the bag.", ["lets the cat out of the bag"]),
        ("The cat was let out of the bag.", ["The cat", "let out of the bag"]),
        ("She made up her mind.", ["made up", "mind"]),
        ("They made their minds up.", ["made", "minds up"]),
        ("The beans were spilled.", ["The beans", "spilled"]),
        ("I know the beans that she spilled.", ["the beans", "spilled"]),
        ("She spilled the milk and ate the beans.", None),
        ("The place took my breath away.", None),
        ("The tape is red.", None),
        ("We zorb the quiggle.", ["zorb the quiggle"]),
        ("We gave up.", None),
        ("It was a star in the making.", ["in the making"]),
        ("It was made in the country.", None),
        ("She came to herself.", ["came to"]),
        ("She came to power.", None),
        ("The show went on.", ["went on"]),
        ("He went to Paris on Monday.", None),
        ("They met face to face.", ["face to face"]),
        ("He has time on his hands.", ["on", "hands"]),
        ("On the other hand, it works.", None),
    ],
)
def test_a_listed_phrase_is_found_where_its_words_belong_together(english, text, expected):
    (sentence,) = fastajl.tag(text=text, model=english, phrases=write("list.txt", LIST))
    assert found(sentence) == ([expected] if expected else [])


LISTED = {
    "spelling": [
        ["showed", "true colours"],
        ["curried favour"],
        ["grey area"],
        ["took center stage"],
    ],
    "contraction": [["n’t", "cup of tea"], ["It’s raining cats and dogs"]],
    "elision": [["coup d'état"], ["raison d'être"]],
    "variants": [
        ["added fuel to the flames"],
        ["added fuel to the fire"],
        ["had a whale of a time"],
    ],
    "slot-span": [["gave", "the cold shoulder"], ["pulling", "leg"]],
}


def case(name, english):
    text, phrases = (CASES / "listed" / f"{name}.{ending}" for ending in ("txt", "phrases"))
    return fastajl.tag(text, english, phrases=phrases)


@pytest.mark.spacy
@pytest.mark.parametrize("name", LISTED)
def test_lists_as_people_write_them(english, name):
    assert [*map(found, case(name, english))] == [[one] for one in LISTED[name]]


@pytest.mark.spacy
def test_literal_uses_are_told_from_idiomatic_ones(english):
    verdicts = [[x["literal"] for x in one["expressions"]] for one in case("literal", english)]
    assert verdicts in ([[True], [True], [True], [False]], [[True], [True], [], [False]])


@pytest.mark.spacy
def test_being_on_the_list_is_no_evidence(english):
    listed = ["eat a gherkin", "zorb the quiggle"]
    sentences = fastajl.tag(
        text="He ate a gherkin. We zorb the quiggle.", model=english, phrases=listed
    )
    (eat,), (zorb,) = (one["expressions"] for one in sentences)
    assert (eat["class"], eat["origin"], eat["meaning"]) == ("unknown", "list", None)
    assert eat["score"] > 0.5 and (zorb["class"], zorb["score"]) == ("unknown", None)


def test_a_line_that_can_never_match_gets_a_note(english, caplog):
    listed = write("list.txt", "give up\nkick (the bucket\n\ntake place\nbucket\n")
    assert (
        sum(map(len, map(found, fastajl.tag(write("a.conllu", PARSE), english, phrases=listed))))
        == 2
    )
    assert "list.txt, line 2 can never match" in caplog.text and "words: line 5" in caplog.text


@pytest.mark.spacy
def test_a_use_gets_one_score_from_every_command(english):
    uses = {
        "break the ice": "The ship broke the thick ice on the frozen lake.",
        "spill the beans": "Her lawyer didn't spill the beans about the merger.",
        "take into account": "The judge took the cost into account.",
    }
    table = "phrase\tsentence\n" + "".join(f"{one}\t{text}\n" for one, text in uses.items())
    scores = [row["score"] for row in fastajl.score(model=english, uses=write("uses.tsv", table))]
    listed = fastajl.tag(text="\n\n".join(uses.values()), model=english, phrases=list(uses))
    assert [one["expressions"][0]["score"] for one in listed] == pytest.approx(scores, abs=1e-3)
    assert scores[0] > 0.5 > max(scores[1:])


def test_listed_phrases_that_overlap_share_a_cell(english):
    own = write("own.csv", "pattern,literal\ngive it up,never\n")  # a literal use would hide none
    listed = ["give up", "give it up"]
    shown = fastajl.tag(write("a.conllu", PARSE), english, phrases=listed, dictionary=own)
    assert found(shown[-1]) == [["gave it up"]]
    fastajl.tag("a.conllu", english, "a.cupt", phrases=listed, dictionary=own, all=True)
    assert [re.sub(r":[^;]+", "", cell) for cell in last_cells("a.cupt")[-3:]] in (
        ["1;2", "1", "1;2"],
        ["1;2", "2", "1;2"],
    )
    assert set(last_cells("a.cupt")[:-3]) == {"*"}
    for nothing in ([], ["bear fruit"]):
        assert not any(map(found, fastajl.tag("a.conllu", english, phrases=nothing)))


def test_labelled_uses_reweigh_the_evidence(english, caplog):
    """The labels are the reverse of the truth, so only a fit can agree with them."""
    rows = ["phrase\tsentence\tuse"]
    for phrase in ("take place", "bear fruit", "lose face", "take part", "give way"):
        verb, noun = phrase.split()
        rows += [f"{phrase}\tThey {phrase}.\tliteral"] * 4
        rows += [f"{phrase}\tThey {verb} a very big old {noun} of wood.\tidiomatic"] * 4
    write("uses.tsv", "\n".join(rows)), write("a.conllu", PARSE)
    caplog.set_level("INFO")
    report = fastajl.tag("a.conllu", english, "a.html", learn="uses.tsv")["supervised"]
    assert report["cross_validated"] > 0.9 and report["unfitted"] < 0.3
    assert (report["measure"], report["folds_by"]) == ("AUC", "phrase")
    assert "supervised" in caplog.text and "supervised" in Path("a.html").read_text("utf-8")
    first = fastajl.tag("a.conllu", english, learn="uses.tsv", all=True)[0]
    assert first["supervised"] and first["expressions"][0]["literal"]
    with pytest.raises(fastajl.FastajlError, match="at least 5 of each"):
        fastajl.tag("a.conllu", english, learn=write("few.tsv", "\n".join(rows[:9])))


def test_marked_sentences_teach_what_to_mark(cli, english):
    """Their annotator marks no phrasal verb."""
    fastajl.tag(write("a.conllu", PARSE * 10), english, "all.cupt")
    marked = re.sub(r"(?m)^(\d\t(gave|up)\t.*\t).*", r"\1*", Path("all.cupt").read_text("utf-8"))
    learning = "tag", "a.conllu", "-m", "en", "--learn", write("gold.cupt", marked)
    report = cli(*learning, "-o", "a.cupt", "--json").json["supervised"]
    assert (report["cross_validated"], report["unfitted"]) == (1, pytest.approx(2 / 3))
    assert last_cells("a.cupt") == last_cells("gold.cupt")
    assert "supervised" in Path("a.cupt").read_text("utf-8")
    assert cli(*learning, "--all").out.endswith("We {{gave}} it {{up}}\n")
    assert cli(*learning, "--all", "-o", "b.cupt").status == 0
    assert last_cells("b.cupt")[-3:] == ["*", "*", "*"]
