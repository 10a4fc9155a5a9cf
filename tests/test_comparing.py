"""`idioms --in` and `compare`."""

import copy
import csv
import io
import math

import pytest

import fastajl
from fastajl.models.verdicts import CLASSES
from fastajl.tagging.inventory import Counted, Side, compared
from tests.conftest import ROOT, write
from tests.planted_parses import IDIOMS, planted_parse

KICK = "kick the bucket"


def text_with(name, *idioms, seed=1):
    text = planted_parse(40, idioms={idiom: IDIOMS[idiom] for idiom in idioms}, seed=seed)
    return write(name, text), text


def tokens_in(text):
    return sum(line[:1].isdigit() for line in text.splitlines())


def by_phrase(rows):
    return {row["phrase"]: row for row in rows}


def side(tokens, floor=0, **counts):
    phrases = {(name, "verb-object"): Counted(count, name) for name, count in counts.items()}
    return Side(phrases, tokens, sum(counts.values()), floor)


def test_the_statistics_by_hand():
    rows = compared([side(1000, a=30, b=5, c=10, d=4), side(2000, a=10, b=10, e=8)], 5)
    assert {row["phrase"]: (row["log_ratio"], row["log_likelihood"]) for row in rows} == {
        "a": pytest.approx((2.5849625, 29.0392279)),  # 2 (30 ln 30/13.33 + 10 ln 10/26.67)
        "c": pytest.approx((5.3219281, 21.9722458)),  # a count of 0 is 0.5 in the ratio; 20 ln 3
        "e": pytest.approx((-3, 6.4874417)),  # 16 ln 1.5
        "b": pytest.approx((0, 0)),
    }
    assert [row["phrase"] for row in rows] == [*"aceb"]


def test_what_a_model_lacks_may_have_been_just_under_its_threshold():
    rows = by_phrase(compared([side(1000, a=8, b=40), side(1000, floor=10)], 5))
    assert (rows["a"]["log_ratio"], rows["a"]["log_likelihood"]) == (0, 0)
    assert (rows["b"]["counts"], rows["b"]["log_ratio"]) == ([40, 0], 2)


def test_a_fragment_on_one_side_keeps_its_count():
    first, second = side(1000, a=20, b=20), side(1000, a=20, b=20)
    for one, name in ((first, "a"), (first, "b"), (second, "b")):
        one.phrases[name, "verb-object"] = Counted(20, name, is_ordinary=False)
    assert [(row["phrase"], row["counts"]) for row in compared([first, second], 5)] == [
        ("a", [20, 20])
    ]


def test_two_models_are_not_told_apart_by_what_one_never_counted(parsed_model):
    def of(rows):
        phrases = {
            (name, kind): Counted(count, name, 0.5, class_, name, True, tuple(name.split()))
            for name, kind, class_, count in rows
        }
        return Side(phrases, 10_000, 0, 10, copy.copy(fastajl.load(parsed_model)))

    first = [("in there", "other", "collocation", 90), ("red tape", "adjective-noun", "idiom", 80)]
    first += [("depend on", "verb-particle", "phrasal verb", 30)]
    rows = compared([of(first), of([("depend on", "other", "collocation", 40)])], 5)
    assert {x["phrase"]: x["counts"] for x in rows} == {"red tape": [80, 0], "depend on": [30, 40]}


def test_a_pair_that_only_the_side_of_tuples_has_is_kept(parsed_model):
    model = side(1000, 10, **{"buy car": 20})
    model.named_by = fastajl.load(parsed_model)
    rows = compared([model, side(None, **{"buy car": 20, "milk goat": 50})], 5)
    assert by_phrase(rows)["milk goat"]["counts"] == [0, 50]


def test_a_text_gets_its_own_counts_and_examples(cli, parsed_model):
    name, text = text_with("own.conllu", KICK)
    rows = by_phrase(cli("idioms", "-m", parsed_model, "--in", name, "--json").json)
    row, (usual,) = rows["kick bucket"], fastajl.score(KICK, parsed_model)
    lines = [line for line in text.splitlines() if line.startswith("# text")]
    uses = [line for line in lines if " kicked " in line and "bucket" in line]
    assert row["count"] + row["literal_count"] == len(uses) and row["count"] > len(uses) / 2
    assert (row["form"], row["model_count"]) == ("kicked the bucket", usual["count"])
    assert "red tape" not in rows and "free" not in {one["class"] for one in rows.values()}
    for example in row["examples"]:
        assert f"# text = {example['text']}" in uses and example["source"].startswith(name)
        first, *_, last = (example["text"][a:b] for a, b in example["spans"])
        assert (first, last.removesuffix("s")) == ("kicked", "bucket")
    assert fastajl.idioms(parsed_model, in_=name, word="buckets", top=1) == [row]
    assert row["examples"][0]["text"] in cli("idioms", "-m", parsed_model, "--in", name).out


def test_two_texts(cli, parsed_model):
    (a, first), (b, second) = text_with("a", "red tape"), text_with("b", "give up", seed=2)
    rows = cli("compare", a, b, "-m", parsed_model, "--json").json
    count, sizes = second.count("gave up in") + second.count("gave up near"), [first, second]
    sizes = [*map(tokens_in, sizes)]
    assert {row["phrase"] for row in rows[:2]} == {"red tape", "give up"}
    row = by_phrase(rows)["give up"]
    assert row["counts"] == [0, count]
    assert row["log_ratio"] == pytest.approx(math.log2(0.5 / sizes[0] / (count / sizes[1])))
    assert row["log_likelihood"] == pytest.approx(2 * count * math.log(sum(sizes) / sizes[1]))
    assert [-one["log_ratio"] for one in fastajl.compare(b, a, parsed_model)] == pytest.approx(
        [one["log_ratio"] for one in rows]
    )
    of_a, of_b, _ = cli("compare", a, b, "-m", parsed_model).out.split("\n\n")
    assert "red tape" in of_a and "give up" in of_b and "give up" not in of_a
    table = cli("compare", a, b, "-m", parsed_model, "--kind", "verb-particle", "--csv").out
    assert [(one["phrase"], one["count_b"]) for one in csv.DictReader(io.StringIO(table))] == [
        ("give up", str(count))
    ]


@pytest.mark.parametrize("name", ["planted.conllu", "corpus.h5", "model.h5"])
def test_a_model_does_not_differ_from_its_own_text(parsed_model, name):
    rows = fastajl.compare(parsed_model, parsed_model.with_name(name), class_=CLASSES)
    assert {row["phrase"] for row in fastajl.score(IDIOMS, parsed_model)} <= set(by_phrase(rows))
    assert [(row["phrase"], row["counts"]) for row in rows if len(set(row["counts"])) > 1] == []
    assert max(abs(row["log_ratio"]) + abs(row["score_difference"] or 0) for row in rows) == 0


def test_two_texts_are_compared_by_the_dictionary_too(parsed_model):
    sack = "hit/hit/VBD/0/root the/the/DT/3/det sack/sack/NN/1/obj"
    a, b = write("a", text := planted_parse(40, idioms={"": sack})), text_with("b", KICK)[0]
    (row,) = (row for row in fastajl.compare(a, b, parsed_model) if "sack" in row["phrase"])
    assert (row["counts"], row["origin"]) == ([text.count("hit the sack"), 0], "dictionary")
    assert "bed" in row["meaning"]
    for options in ({"new": True}, {"dictionary": "none"}):
        assert "sack" not in str(fastajl.compare(a, b, parsed_model, **options))


def test_a_glossary_has_meanings_counts_and_sentences(cli, parsed_model):
    sack = "hit/hit/VBD/0/root the/the/DT/3/det sack/sack/NN/1/obj"
    name = write("a", text := planted_parse(40, idioms={"": sack, KICK: IDIOMS[KICK]}))
    options = "-m", parsed_model, "--in", name, "--word", "sacks"
    (row,) = cli("idioms", *options, "--json").json
    assert row["count"] + row["literal_count"] == text.count("hit the sack")
    for output in ((), ("--csv",), ("--anki",)):
        out = cli("idioms", *options, *output).out.replace("<b>", "").replace("</b>", "")
        assert row["meaning"] in out and row["examples"][0]["text"] in out
    assert not cli(
        "idioms", *options, "--json", "--exclude", write("seen", "hitting the sack")
    ).json


def test_a_model_of_tuples_does_not_differ_from_its_corpus(corpus, model):
    rows = fastajl.compare(corpus, model)
    assert len(rows) > 100 and {row["log_ratio"] for row in rows} == {0}


def test_an_expression_is_compared_with_the_pair_that_it_grew_from():
    grown = "turned/turn/VBD/0/root a/a/DT/4/det blind/blind/JJ/4/amod eye/eye/NN/1/obj"
    text = planted_parse(40, idioms={"turn a blind eye": grown})
    fastajl.preprocess(write("parse", text))
    fastajl.train(threads=1, epochs=1)
    others = "".join(f"he see cat{number}\n" for number in range(50))
    fastajl.preprocess(write("tuples", "he turn eye\n" * 7 + others), "tuples.h5")
    (row,) = (row for row in fastajl.compare("model.h5", "tuples.h5") if "eye" in row["phrase"])
    assert (row["expression"], row["counts"]) == ("turn a blind eye", [text.count("blind eye"), 7])


def test_what_cannot_be_compared_gets_a_message(cli, parsed_model):
    for arguments, message in (
        ((ROOT / "tests" / "stored" / "lsa-1.h5",), "neither a corpus nor a model"),
        (("missing",), "no such file"),
        ((parsed_model, "--top", -1), "--top must be"),
        ((parsed_model, "--min-count", 0), "--min-count must be"),
    ):
        outcome = cli("compare", parsed_model, *arguments)
        assert outcome.status and message in outcome.err
    with pytest.raises(fastajl.FastajlError, match="B holds nothing"):
        compared([side(10, a=5), side(0)], 1)


def test_a_phrase_that_the_ready_model_lacks_is_not_counted_as_absent(parsed_model, caplog):
    rows = fastajl.compare(parsed_model, "en", class_=CLASSES, min_count=1)
    assert rows and all(row["counts"][1] for row in rows)
    assert "are left out: B rests on the ready model" in caplog.text


def test_a_continued_model_is_measured_by_all_that_it_has_read(parsed_model, parsed_corpus):
    fastajl.train(parsed_corpus, "twice.h5", from_model=parsed_model, epochs=1, threads=1)
    rows = fastajl.compare("twice.h5", parsed_model)
    assert rows and max(abs(row["log_ratio"]) for row in rows) < 0.1
