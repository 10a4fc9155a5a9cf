"""Ratings files and phrase lists: which columns count, and phrases of every length and kind."""

import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastajl import FastajlError
from fastajl.io.lists import read_phrases
from fastajl.io.ratings import read_ratings
from fastajl.io.tables import safe_csv, unguarded
from fastajl.lang.kinds import KINDS
from tests.conftest import ROOT, SHARED, write

FAULTS = ROOT / "tests" / "faults"
CLEAN, SPREAD, TOTAL = (
    (FAULTS / f"ratings-{name}.csv").read_text() for name in ("clean", "with-spread", "with-total")
)
LONG = [
    "red tape",
    "rule of thumb",
    "easy come, easy go",
    "a cold day in late july",
    "x " * 11 + "y",
]


def rated(text):
    ratings = read_ratings(write("ratings", text))
    phrases = (" / ".join(item).replace("\t", " ") for item in ratings.items)
    return dict(zip(phrases, ratings.gold().tolist(), strict=True))


def listed(text):
    return [phrase.replace("\t", " ") for phrase in read_phrases(write("list", text))]


@pytest.mark.parametrize(
    "names",
    [
        "rating,rating_sd,rating_count",
        "Mean rating,Rating (s.d.),Number of ratings",
        "ratingMean,ratingStd,nRatings",
        "score,scorevar,scoren",
        "value,spread,votes",
        "rating,len1,len2",
        "rating,score,similarity",
        "literalness,ci95,freq",
    ],
)
def test_statistics_of_ratings_are_not_raters(names):
    assert rated(SPREAD.replace("rating,rating_sd,rating_count", names)) == rated(CLEAN)


@pytest.mark.parametrize("names", ["score,literalness,sd", "this,that,other"])
def test_columns_of_different_measures_are_not_averaged(names):
    with pytest.raises(FastajlError, match="name the right one rating"):
        rated(SPREAD.replace("rating,rating_sd,rating_count", names))


@pytest.mark.parametrize(
    "text",
    [
        TOTAL,
        TOTAL.replace("Total", "Grand Total") + "Mean:,3.6\n",
        TOTAL.replace("phrase,rating", ""),
    ],
)
def test_a_total_is_left_out_with_a_note(text, caplog):
    assert rated(text) == rated(CLEAN) and listed(text) == list(rated(CLEAN))
    assert "left out line 8" in caplog.text


@pytest.mark.parametrize(
    ("header", "rater"),
    [
        ("subject1 verb1 object1 subject2 verb2 object2 score", ""),
        ("annotator subject1 verb1 object1 subject2 verb2 object2 score", "{} "),
        ("S1 V1 O1 S2 V2 O2 sim", ""),
        ("first triple and then the other", ""),
        ("", "worker{} "),
    ],
)
@pytest.mark.parametrize("separator", " ,\t")
def test_ks13_with_any_header(header, rater, separator):
    rows = "".join(f"{rater.format(n % 2)}a b c d e f{n // 2} {n}\n" for n in range(6))
    text = f"{header}\n{rows}".replace(" ", separator)
    assert rated(text) == {f"a b c / d e f{n}": 2 * n + 0.5 for n in range(3)}
    assert listed(text) == ["b c", "e f0", "e f1", "e f2"]


@pytest.mark.shared
@pytest.mark.parametrize("name", ["ML2010data.txt", "GS2011data.txt"])
@pytest.mark.parametrize("header", ["", "who what group w1 w2 w3 w4 input"])
def test_published_files_without_their_header(name, header):
    text = (SHARED / "ratings" / name).read_text()
    assert rated(header + text[text.index("\n") :]) == rated(text)


def test_a_short_row_of_ks13_is_no_phrase():
    with pytest.raises(FastajlError, match="line 2: expected six words"):
        rated("a b c d e f 1\na b c d e 2\na b c d e g 3\na b c d e h 4\n")


def test_ml10_without_a_header():
    rows = "".join(f"p1 verbobjects 1 car{n} buy fruit bear {n}\n" for n in range(3))
    assert rated(rows) == {f"buy car{n} / bear fruit": n for n in range(3)}


@pytest.mark.parametrize("header", ["", "phrase{}rating\n"])
@pytest.mark.parametrize("separator", "\t; ")
def test_long_phrases_are_rated(header, separator):
    text = header.format(separator) + "".join(f"{p}{separator}{n}\n" for n, p in enumerate(LONG))
    assert rated(text) == {phrase: n for n, phrase in enumerate(LONG)}
    assert listed(text) == LONG


@pytest.mark.parametrize("header", ["", "phrase\n"])
@pytest.mark.parametrize(
    "phrases",
    [
        LONG,
        ["word of mouth", "phrase book", "a word in your ear", "landmark case", "catch 22"],
        ["easy come, easy go", "first come, first served", "well, well, old chap", "red tape"],
    ],
)
def test_a_phrase_a_line(header, phrases):
    assert listed(header + "\n".join(phrases)) == phrases


@pytest.mark.parametrize("header", ["", "Phrase,Kind,Rating\n"])
def test_every_kind_by_its_name(header):
    names = [*KINDS, "VO", "sv", "an", "nn"]
    kinds = [*KINDS, "verb-object", "subject-verb", "adjective-noun", "noun-noun"]
    write("input", header + "".join(f"a b{n},{name},{n}\n" for n, name in enumerate(names)))
    assert read_ratings("input").kinds == kinds
    assert read_phrases("input") == {f"a b{n}": kind for n, kind in enumerate(kinds)}


@pytest.mark.parametrize("header", ["", "verb\tpreposition\tnoun\n"])
def test_a_word_in_each_of_three_cells(header):
    assert listed(header + "take\tinto\taccount\nbear\tin\tmind\n") == [
        "take into account",
        "bear in mind",
    ]


def test_a_few_unfit_entries_are_counted_but_many_are_refused(caplog):
    good, unfit = [f"a b{n}" for n in range(20)], ["single", "x " * 41]
    assert listed("\n".join(good + unfit)) == good
    assert "left out 2 line(s)" in caplog.text and "line 21" in caplog.text
    with pytest.raises(FastajlError, match="line 4: expected a phrase of 2 to 40 words"):
        listed("\n".join(good[:3] + unfit))


def test_no_break_spaces_and_unknown_kinds(caplog):
    write("list", "phrase,kind\nred\xa0tape,ＡＮ\nby and large,adverb\n")
    assert read_phrases("list") == {"red tape": "adjective-noun", "by and large": None}
    assert "unknown kind(s), such as 'adverb'" in caplog.text


def test_an_empty_list_is_noted(caplog):
    assert listed("phrase,kind\n") == [] and "list holds no phrases" in caplog.text


def test_marks_serve_as_ratings_and_as_a_list(caplog):
    caplog.set_level("INFO")
    marks = {"pave the way": 0, "buy a car": 1, "easy come, easy go": 0, "=a;=b c": 0}
    rows = [
        {"phrase": phrase, "kind": KINDS[0], "class": "idiom", "form": phrase, "score": 0.25}
        | {"count": 9, "mark": ("accepted", "rejected")[rating], "rating": rating}
        for phrase, rating in marks.items()
    ]
    text = safe_csv(rows, list(rows[0]))
    assert rated(text) == marks
    assert listed(text) == [phrase for phrase, rating in marks.items() if not rating]
    assert "left out 1 phrase(s) marked as rejected" in caplog.text
    with pytest.raises(FastajlError, match="no column of numbers"):  # our score is no rating
        rated(safe_csv(rows, list(rows[0])[:-1]))


@pytest.mark.shared
def test_the_published_lists():
    assert len(read_ratings(SHARED / "lists" / "farahmand.tsv").items) == 1042
    assert len(read_phrases(SHARED / "lists" / "farahmand.tsv")) == 1042
    idioms = SHARED / "lists" / "wiktionary-idioms.txt"
    lines = idioms.read_text("utf-8").splitlines()[1:]
    assert list(read_phrases(idioms)) == lines


def test_csv_cells():
    rows = [{"a": "a;=1+1", "b": -0.12345678}, {"a": ["x", "y"], "b": None, "c": "unused"}]
    assert safe_csv(rows, ["a", "b"]) == 'a,b\n"a;\'=1+1",-0.123457\n"x, y",\n'


@given(st.lists(st.text("a=+-@;,\t\n\r\"' ", max_size=8), min_size=1, max_size=20))
def test_no_separator_lays_a_formula_bare(words):
    text = safe_csv([{"a": word, "b": word} for word in words], ["a", "b"])
    assert not re.search(r'[;,\t\r\n][ "]*[-=+@]', text)
    rows = list(csv.reader(text.splitlines(keepends=True)))[1:]
    assert [unguarded(row[1]) for row in rows] == words
