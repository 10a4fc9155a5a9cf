"""A marked text as a page to read, as a concordance, and with its expressions merged."""

import csv
import re
from pathlib import Path

import pytest
from rich.cells import cell_len

import fastajl
from fastajl.cli import printing
from fastajl.tagging.copies import merged, token_for
from tests.browsers import PHONE, cut_off, expect
from tests.conftest import write

pytestmark = pytest.mark.spacy
in_browser = pytest.mark.browser

WRAPPED = "It rained for the whole of that week, and all through the following\r\none as well."
TEXT = (
    "The minister spilled the beans about the <b>policy</b> & its cost.\n\n"
    f"{WRAPPED}\n\nHe was pulling my brother's leg. Later his critics spill the beans too.\n"
) + f"\n{'Lines of verse' * 4}.\nOne more.\n" * 8
MEANING = '<img src=x onerror="alert(1)"> tell a secret'


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    rows = f"phrase\tmeaning\nspill the beans\t{MEANING}\npull someone's leg\t\n"
    known = write(tmp_path_factory.mktemp("private-folder") / "known.tsv", rows)
    return {"model": fastajl.load("en"), "dictionary": known, "threshold": 1, "threads": 1}


@pytest.fixture(scope="module")
def story(options):
    return write(options["dictionary"].with_name("a&b <i>.txt"), TEXT)


@pytest.fixture(scope="module")
def story_page(story, options):
    phrases = ["spill the beans", "pull someone's leg"]
    fastajl.tag(story, output=story.with_name("a.html"), phrases=phrases, **options)
    return story.with_name("a.html")


def card(page):
    expect(page.locator("#card")).to_be_visible()
    labels, values = (page.locator(f"#card {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(labels, values, strict=True))


@in_browser
def test_a_mark_explains_itself_and_words_stay_text(visit, story_page):
    page = visit(story_page)
    assert page.text_content(".text") == TEXT.replace("\r\n", " ")
    assert (page.get_attribute("html", "lang"), page.inner_text("h1")) == ("en", "a&b <i>.txt")
    assert "private-folder" not in page.content()
    page.click("mark >> text=spilled")
    said = card(page)
    assert list(said) == ["Expression", "Meaning", "Class", "How sure"]
    assert (said["Expression"], said["Meaning"]) == ("spill the beans", MEANING)
    assert said["Class"].startswith("idiom") and re.search(r"Score 0\.\d\d", said["How sure"])
    page.click("h1")
    expect(page.locator("#card")).to_be_hidden()


@in_browser
def test_tab_stops_once_at_each_use(visit, story_page):
    page, seen = visit(story_page), []
    page.focus("summary")
    for _ in range(3):
        page.keyboard.press("Tab")
        seen.append((card(page)["Expression"], page.locator("mark.open").all_inner_texts()))
    assert seen == [
        ("spill the beans", ["spilled the beans"]),
        ("pull someone's leg", ["pulling", "leg"]),
        ("spill the beans", ["spill the beans"]),
    ]
    page.keyboard.press("Escape")
    expect(page.locator("#card")).to_be_hidden()


@in_browser
def test_on_a_phone_the_glossary_leads_back_and_no_card_hides_its_mark(visit, story_page):
    page = visit(story_page, **PHONE)
    assert page.locator("#glossary dfn").all_inner_texts() == [
        "pull someone's leg",
        "spill the beans",
    ]
    for tapped, shown in (("mark >> nth=2", "leg"), (".uses a >> nth=2", "spill the beans")):
        page.tap(tapped)
        expect(page.locator("mark.open").last).to_have_text(shown)
        mark, box = (page.locator(one).last.bounding_box() for one in ("mark.open", "#card"))
        assert 0 < mark["y"] < box["y"] - mark["height"]
        assert cut_off(page) == []
        page.tap("#card button")
        expect(page.locator("#card")).to_be_hidden()


@pytest.mark.firefox
def test_the_page_works_in_firefox(firefox, story_page):
    firefox.navigate(story_page.as_uri())
    firefox.find_element("css selector", "mark").click()
    assert MEANING in firefox.find_element("id", "card").text
    firefox.find_element("css selector", "mark").send_keys("\ue004")  # Tab
    assert "pull someone's leg" in firefox.find_element("id", "card").text


@in_browser
def test_a_text_in_another_language_says_so_and_claims_no_score(visit):
    words = "Er gibt auf dem Weg mit ihr und den anderen nicht mehr Gas".split()
    rows = [
        f"{at}\t{word}\t{word}\tX\t_\t_\t{2 * (at != 2)}\t{'dep' if at != 2 else 'root'}\t_\t_\n"
        for at, word in enumerate(words, 1)
    ]
    parse = write("a.conllu", f"{''.join(rows)}\n" * 20)
    fastajl.tag(parse, output="a.html", phrases=["auf dem Weg"], threads=1)
    page = visit("a.html")
    page.click("mark")
    assert page.get_attribute("html", "lang") == "de"
    assert "no model to judge" in card(page)["How sure"]


@pytest.mark.parametrize("text", ["", "Hello."])
def test_a_page_with_no_marks_is_whole(options, text):
    fastajl.tag(text=text, output="a.html", **options)
    page = Path("a.html").read_text("utf-8")
    assert page.startswith("<!doctype html>") and "No expression was found" in page


def test_a_concordance_has_the_uses_that_tag_finds(story, options, cli):
    uses = fastajl.concordance("spill the beans", story, **options)
    assert [[one["text"][a:b] for a, b in one["spans"]] for one in uses] == [
        ["spilled the beans"],
        ["spill the beans"],
    ]
    assert uses == [
        {name: (sentence | use)[name] for name in ("text", "spans", "source", "score", "literal")}
        for sentence in fastajl.tag(story, phrases=["spill the beans"], **options)
        for use in sentence["expressions"]
    ]
    posts = write("posts.csv", "id,text\n7,Hello\n8,She pulled his leg.\n")
    assert [one["id"] for one in cli("concordance", "pull sb's leg", posts, "--json").json] == ["8"]
    assert cli("concordance", "red tape", posts)[:2] == (0, "")
    for phrase in ("", "a (b"):
        refused = cli("concordance", phrase, posts)
        assert refused.status and "Traceback" not in refused.err


def test_concordance_lines_are_aligned_in_any_script():
    uses = [
        {"text": f"{before}gave it up{after}", "spans": [[at, at + 4], [at + 8, at + 10]]}
        | {"source": "a.txt:1", "score": None, "literal": False}
        for before, after in (("", ""), ("日本語 " * 40, " so" * 90), ("a\nb\t\x1b ", "\r\n."))
        for at in [len(before)]
    ]
    lines = list(printing.concordance(uses))[1:]
    for mark in ("[[gave]] it [[up]]", "a.txt:1"):
        assert len({cell_len(line[: line.index(mark)]) for line in lines}) == 1
    assert all(map(str.isprintable, lines))


@pytest.mark.parametrize(
    "text, uses, expected",
    [
        ("We gave it up.", {"give up": ["gave", "up"]}, "We give_up it."),
        ("It took\nplace.", {"take place": ["took\nplace"]}, "It take_place\n."),
        ("I didn't care", {"not care": ["n't care"]}, "I did not_care"),
        (
            "ran out of hand",
            {"run out": ["ran out"], "out of hand": ["out of hand"]},
            "run_out out_of_hand",
        ),
    ],
)
def test_each_use_becomes_one_token(text, uses, expected):
    expressions = [
        {"expression": name, "spans": [re.search(run, text).span() for run in runs]}
        for name, runs in uses.items()
    ]
    assert merged({"text": text, "expressions": expressions}) == expected


def test_a_token_has_only_letters_and_underscores():
    cited = ["add fuel to the fire/flames", "in (good) time", "one’s day-to-day, life", "हाथ धोना"]
    tokens = ["add_fuel_to_the_fire", "in_time", "ones_day_to_day_life", "हाथ_धोना"]
    assert [*map(token_for, cited)] == tokens


def test_merging_keeps_the_rest_of_the_text_and_the_literal_uses(story, options, cli):
    options = options | {"phrases": ["spill the beans"], "merge": True}
    fastajl.tag(story, output="a.txt", **options)
    assert Path("a.txt").read_bytes().decode() == re.sub(
        r"spill\w* the beans", "spill_the_beans", TEXT
    )
    fastajl.tag(story, output="b.txt", **options | {"threshold": 0})
    assert Path("b.txt").read_bytes().decode() == TEXT

    posts = write("posts.csv", 'id,text\n7,"=1 is odd.\nHe spilled the beans."\n8,Hello\n')
    fastajl.tag(posts, output="a.csv", **options)
    rows = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines())
    texts = ["=1 is odd. He spill_the_beans.", "Hello"]
    assert [(row["id"], row["text"]) for row in rows] == [("7", f"'{texts[0]}"), ("8", "Hello")]
    assert [row["text"] for row in fastajl.tag(posts, **options)] == texts
    assert "end it with .txt, .csv" in cli("tag", posts, "--merge", "-o", "a.html").err
    assert "leave out" in cli("tag", posts, "--merge", "--json").err
