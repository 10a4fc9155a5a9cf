"""The dictionary and lists of what was seen, in `score`, `idioms` and `compare`."""

import csv
import io

import pytest

import fastajl
from fastajl.lang.language import language_for
from fastajl.tagging.dictionary import Dictionary, Entry
from tests.conftest import write

OWN = "pattern\tclass\tliteral\tmeaning\nkick the bucket\tidiom\tnever\tdie\n"
OWN += (
    "milk the clock\tidiom\tnever\twaste time\ngive up on someone\tphrasal verb\tnever\tdespair\n"
)


@pytest.fixture(scope="module")
def ready():
    return fastajl.load("en")


def expressions(rows):
    return [row["expression"] for row in rows]


def test_the_dictionary_speaks_only_where_the_corpus_has_no_evidence(parsed_model):
    phrases = ["kicked the bucket", "milked the clock", "red tape", "boil the goat", "gave up on"]
    rows = fastajl.score(phrases, parsed_model, dictionary=write("own.tsv", OWN))
    bare = fastajl.score(phrases, parsed_model, dictionary="none")
    assert [(row["basis"], row["origin"], row["meaning"]) for row in rows] == [
        ("phrase", "both", "die"),
        ("dictionary", "dictionary", "waste time"),
        ("phrase", "corpus", None),
        ("words", None, None),
        ("dictionary", "dictionary", "despair"),
    ]
    assert rows[0]["score"] == bare[0]["score"] and rows[1]["score"] < 0.5
    assert [rows[1]["class"], rows[3]["class"], bare[1]["class"]] == ["idiom", "unknown", "unknown"]


def test_a_long_idiom_is_found_whole_by_any_model(cli, model, parsed_model):
    for own in (model, parsed_model, "en"):
        (row,) = cli("score", "at the end of the day", "-m", own, "--json").json
        assert row["expression"] == "at the end of the day"
        assert row["basis"] == "phrase" if own == "en" else row["class"] == "idiom"
        assert row["meaning"] in cli("score", "at the end of the day", "-m", own, "--explain").out


def test_ratings_are_measured_without_it(parsed_model):
    write("ratings.csv", "phrase,rating\nred tape,1\nmilk goat,5\nhit the sack,0\nboil onion,4\n")
    assert fastajl.evaluate("ratings.csv", parsed_model)[0]["covered"] == 3


def test_it_has_no_say_in_the_order_and_new_leaves_its_entries_out(cli, parsed_model):
    rows, bare = (fastajl.idioms(parsed_model, dictionary=name) for name in (None, "none"))
    assert expressions(rows) == expressions(bare) and {row["origin"] for row in bare} == {"corpus"}
    known = {row["expression"] for row in rows if row["origin"] == "both"}
    new = cli("idioms", "-m", parsed_model, "--new", "--json").json
    assert "spill the beans" in known and known.isdisjoint(expressions(new))
    assert new == [row for row in rows if row["expression"] in expressions(new)]
    (first,) = fastajl.idioms(parsed_model, new=True, top=1, examples=True)
    assert first["expression"] == new[0]["expression"] and first["examples"]
    own = fastajl.idioms(parsed_model, new=True, dictionary=write("own", "kicked a bucket\n"))
    hidden = set(expressions(rows)) - set(expressions(own))  # with a word before it, too
    assert "kick the bucket" in hidden and all(" bucket" in one for one in hidden)


@pytest.mark.parametrize(
    "text",
    [
        "Took place\nthe way was paved\nflurb the wug\n",
        "phrase,kind,score\ntake place,verb-object,0.1\npave way,verb-object,0.2\n",
        "\ufeffexpression,phrase,kind,mark,rating\ntake place,take place,verb-object,rejected,1\n"
        "pave the way for,pave way,verb-object,accepted,0\n",
    ],
)
def test_exclude_hides_what_was_seen_and_not_its_twin(ready, text):
    every, left = (
        expressions(fastajl.idioms(ready, word=word, kind="verb-object", exclude=files))
        for files in (None, write("seen.csv", text))
        for word in ["place"]
    )
    assert "take one's place" in left and left == [one for one in every if one != "take place"]
    assert not fastajl.idioms(ready, word=["pave", "way"], kind="verb-object", exclude="seen.csv")


def test_a_second_sitting_starts_where_the_first_ended(cli, parsed_model):
    write("done.csv", cli("idioms", "-m", parsed_model, "--top", 7, "--csv").out)
    left = cli("idioms", "-m", parsed_model, "--exclude", "done.csv", "--json").json
    assert left == fastajl.idioms(parsed_model)[7:]


def test_compare_takes_the_dictionary(parsed_model):
    rows, new = (fastajl.compare(parsed_model, parsed_model, new=new) for new in (False, True))
    assert any(row["meaning"] for row in rows) and 0 < len(new) < len(rows)
    assert {row["origin"] for row in new} == {"corpus"}


def test_cards_keep_words_as_text(cli, parsed_model, caplog):
    own = write("own.tsv", "pattern\tmeaning\nkick the bucket\t=die, <b>informal</b>\n")
    out = cli("idioms", "-m", parsed_model, "--dictionary", own, "--anki", "--examples").out
    ((front, back, tag),) = csv.reader(x for x in io.StringIO(out) if not x.startswith("#"))
    assert front.startswith("kick the bucket<br><br>") and "<b>kicked</b>" in front
    assert (back, tag) == ("'=die, &lt;b&gt;informal&lt;/b&gt;", "idiom")
    assert "get no card" in caplog.text


def test_results_turn_into_a_frame(parsed_model):
    for rows in (
        fastajl.score(["x y", "red tape", "hit the sack", "boil goat"], parsed_model, explain=True),
        fastajl.idioms(parsed_model, examples=True),
        fastajl.rank(parsed_model),
        fastajl.compare(parsed_model, parsed_model),
        fastajl.neighbors("red tape", parsed_model),
    ):
        shape = len(rows), len(set().union(*rows))
        assert {fastajl.to_frame(rows, name).shape for name in ("pandas", "polars")} == {shape}


@pytest.mark.parametrize(
    ("phrase", "is_known"),
    [
        ("brass tacks", True),
        ("pull the wool over", True),
        ("go down the rabbit hole", True),
        ("hunky-dory", True),
        ("pull the wool", True),
        ("pull the tacks", False),
        ("wool over", False),
        ("hole rabbit", False),
        ("dig a deep rabbit hole", False),
    ],
)
def test_a_part_of_an_entry_or_a_longer_wording_is_not_new(phrase, is_known):
    texts = "get down to brass tacks", "pull the wool over sb's eyes", "rabbit hole", "hunky-dory"
    assert Dictionary(map(Entry, texts), language_for("en")).has(phrase) == is_known


@pytest.mark.parametrize("phrase", ["well-to-do", "catch-22", "over my dead body", "on its knees"])
def test_an_entry_with_a_hyphen_or_a_possessive_is_found_as_written(phrase):
    assert fastajl.score([phrase], "en")[0]["meaning"]
