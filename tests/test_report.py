import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest

import fastajl
from fastajl.io.lists import read_phrases
from fastajl.io.tables import safe_csv
from fastajl.models.expression_model import SentenceModel
from fastajl.models.ranking import nearest_rows
from fastajl.reporting import charts, entries
from tests.browsers import PHONE, cut_off, downloaded_by, expect
from tests.conftest import ROOT, write
from tests.planted import IDIOMS

in_browser = pytest.mark.browser
STORED = ROOT / "tests" / "stored"
# A word is form/lemma/class/head/label. Its sentence is seen as often as the number says.
SENTENCES = {
    "🙂/🙂/SYM/3/dep We/we/PRON/3/nsubj made/make/VERB/0/root a/a/DET/5/det "
    "decision/decision/NOUN/3/obj ,/,/PUNCT/3/punct <b>/<b>/SYM/3/dep": 40,
    "They/they/PRON/2/nsubj shook/shake/VERB/0/root hands/hand/NOUN/2/obj": 35,
    "She/she/PRON/2/nsubj turned/turn/VERB/0/root the/the/DET/4/det handle/handle/NOUN/2/obj": 30,
    "He/he/PRON/2/nsubj wrote/write/VERB/0/root by/by/ADP/4/case hand/hand/NOUN/2/obl": 25,
    "We/we/PRON/2/nsubj cut/cut/VERB/0/root red/red/ADJ/4/amod tape/tape/NOUN/2/obj": 20,
    "They/they/PRON/2/nsubj gave/give/VERB/0/root it/it/PRON/2/obj up/up/ADP/2/compound:prt": 15,
    "He/he/PRON/2/nsubj wound/wind/VERB/0/root clocks/clock/NOUN/2/obj": 14,
    "She/she/PRON/2/nsubj dressed/dress/VERB/0/root wounds/wound/NOUN/2/obj": 13,
} | {
    f"We/we/PRON/2/nsubj saw/see/VERB/0/root bird{letter}/bird{letter}/NOUN/2/obj": 12
    for letter in "abcdefghijkl"
}


def conllu(sentence):
    words, lines = [word.split("/") for word in sentence.split()], []
    for at, (form, lemma, word_class, head, label) in enumerate(words, 1):
        misc = "SpaceAfter=No" if at < len(words) and words[at][0] == "," else "_"
        lines.append(f"{at}\t{form}\t{lemma}\t{word_class}\t_\t_\t{head}\t{label}\t_\t{misc}\n")
    return "".join(lines) + "\n"


@pytest.fixture(scope="module")
def novel_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    text = "".join(conllu(sentence) * times for sentence, times in SENTENCES.items())
    fastajl.preprocess(write(folder / "novel.conllu", text), folder / "corpus.h5")
    fastajl.train(folder / "corpus.h5", folder / "novel.h5", epochs=3, threads=1)
    return folder / "novel.h5"


@pytest.fixture(scope="module")
def novel_page(novel_model):
    fastajl.report(novel_model, page := novel_model.with_suffix(".html"))
    return page


@pytest.fixture(scope="module")
def odd_page(odd_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    ratings = write(folder / "<b>mine", "".join(f"{p},{at}\n" for at, p in enumerate(IDIOMS)))
    page = folder / "odd.html"
    fastajl.report(odd_model, page, ratings=ratings, phrases=["see <script>", IDIOMS[0]])
    return page


def listed(page):
    return page.locator("td.expression a").all_text_contents()


def found(page, text):
    page.fill("[name=q]", text)
    return set(listed(page))


def marked(page):
    """Each marked row's place in the whole list, and its mark."""
    pairs = "all => all.map(one => [+one.closest('tr').dataset.at, one.dataset.mark])"
    return dict(page.locator("#rows [aria-pressed=true]").evaluate_all(pairs))


def loaded(page, content):
    page.evaluate("document.getElementById('news').textContent = ''")
    page.set_input_files("#file", write("chosen.csv", content))
    return page.locator("#news:visible").inner_text()


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("marks.csv")
    return list(csv.DictReader(io.StringIO(Path("marks.csv").read_text("utf-8-sig"))))


def test_nearest_rows_leave_out_the_row_itself():
    vectors = np.random.default_rng(0).normal(size=(600, 8))
    similarities = vectors @ vectors[:400].T
    np.fill_diagonal(similarities, -np.inf)
    np.testing.assert_array_equal(nearest_rows(vectors, 400, 3), np.argsort(-similarities)[:, :3])


def test_a_phrase_that_cannot_be_followed_is_named(cli, model):
    assert "'a b' is not a candidate" in cli("report", "-m", model, "--phrase", "a b").err
    assert not list(Path().iterdir())


def test_a_curve_moves_with_the_gate_and_ends_at_the_score(model, parsed_model):
    for path, phrase in ((model, IDIOMS[0]), (parsed_model, "kick bucket")):
        loaded = fastajl.load(path)
        (curve,) = charts.scores_by_epoch(loaded, [phrase]).values()
        assert curve[-1] == pytest.approx(loaded.score([phrase])[0].score, abs=1e-6)
        assert np.sign(curve[-1] - curve[0]) == np.sign(loaded.alpha(phrase) - 0.5) != 0


@pytest.mark.parametrize("place", ["/home/me/a.txt:3", r"C:\Users\me\a.txt:3", "../a.txt:3"])
def test_a_source_loses_its_folders(place):
    assert entries.without_folders(place) == "a.txt:3"


@in_browser
def test_search_matches_whole_words_in_any_form(visit, novel_page):
    page = visit(novel_page)
    assert found(page, "hand") == found(page, "HANDS") == {"shake hands", "write by hand"}
    for text in ("made a decision", "make decision", "making the decisions.", " Made  my decision"):
        assert found(page, text) == {"make a decision"}
    assert found(page, "gave them up") == found(page, "to give up") == {"give it up"}
    assert (found(page, "shook the tap"), page.inner_text("#hints")) == (set(), "")
    for text in ("has made a decision", "They would have made a very hard decision by then"):
        assert found(page, text) == {"make a decision"}
    assert found(page, "wound the clock") == {"wind clocks"}
    assert found(page, "wound") == {"dress wounds"}
    page.click("#hints a:text-is('wind')")
    assert listed(page) == ["wind clocks"]
    assert found(page, "han") == set()
    page.click("#hints a:text-is('handle')")
    expect(page.locator("td.expression")).to_have_text(["turn the handle"])


@in_browser
def test_a_model_of_pairs_is_searched_by_the_english_rules(visit, odd_page, odd_model):
    page = visit(odd_page)
    assert found(page, "kicked the buckets") == {"kick bucket"}
    for word in ("bore", "found", "getting", "hopes", "them", "Cafe\u0301"):
        expected = {row["phrase"] for row in fastajl.idioms(odd_model, word=word)}
        assert found(page, word) == expected != set()


@in_browser
def test_filters_are_in_the_address_and_agree_with_the_list_after_back(
    visit, novel_page, novel_model
):
    page, verdict = visit(novel_page), fastajl.idioms(novel_model, word="shake")[0]["class"]

    def seen():
        values = page.locator("#filters [name]").evaluate_all("all => all.map(one => one.value)")
        return page.url, values, listed(page)

    steps, filters = [seen()], {}
    for name, argument, value in (
        ("count", "min_count", 26),
        ("kind", "kind", "verb-object"),
        ("class", "class_", verdict),
        ("word", "word", "hands"),
    ):
        field, filters[argument] = page.locator(f"[name={name}]"), value
        (field.select_option if name in ("kind", "class") else field.press_sequentially)(str(value))
        assert listed(page) == [row["expression"] for row in fastajl.idioms(novel_model, **filters)]
        assert f"{name}=" in page.url
        steps.append(seen())
    page.reload()
    assert seen() == steps.pop()
    while steps:
        page.go_back()
        assert seen() == steps.pop()


@in_browser
def test_a_mangled_address_gives_the_plain_list(visit, novel_page):
    mangled = visit(novel_page, "kind=x&sort=constructor&page=99&count=many&open=%E0&mark=1")
    assert listed(mangled) == listed(visit(novel_page)) != []


@in_browser
def test_a_word_sketch_groups_expressions_by_kind(visit, novel_page):
    page = visit(novel_page, "open=verb-object:shake+hand")
    page.click("#entry .words a:text-is('hand')")
    expect(page.locator("#sketch section")).to_have_count(2)
    cards = page.locator("#sketch section").all()
    assert {card.locator("h3").inner_text(): listed(card) for card in cards} == {
        "verb-object": ["shake hands"],
        "verb-preposition-noun": ["write by hand"],
    }
    page.fill("[name=word]", "saw")
    page.click("text=All 12 of this kind")
    expect(page.locator("#rows tr")).to_have_count(12)


@in_browser
def test_an_entry_has_concordance_lines_and_neighbours(visit, novel_page):
    page = visit(novel_page)
    page.click("td.expression >> text=make a decision")
    line = page.locator(".concordance li").first
    assert line.locator(".sentence").text_content() == "🙂 We made a decision, <b>"
    assert line.locator("mark").all_text_contents() == ["made a decision"]
    assert re.fullmatch(r"novel\.conllu:\d+", line.locator("cite").inner_text())
    assert page.title() == "Expressions of novel.h5"
    assert "private-folder" not in page.content()
    name = (neighbour := page.locator(".neighbours a").first).inner_text()
    neighbour.click()
    expect(page.locator("#entry h2")).to_have_text(name)
    page.go_back()
    expect(page.locator("#entry h2")).to_have_text("make a decision")


@in_browser
def test_marks_survive_a_reload_and_the_readers_take_them(visit, novel_page, novel_model):
    page, rows = visit(novel_page), fastajl.idioms(novel_model)
    for key in ("ArrowDown", "a", "r", "a", "a", "k", "u", "j", "r"):
        page.keyboard.press(key)
    page.locator("#rows .accepted").last.click()
    page.locator("[name=q]").press_sequentially("jar")  # typing marks nothing
    page.fill("[name=q]", "")
    page.reload()
    assert page.inner_text("#tally") == "3 accepted, 2 rejected"
    assert page.locator("#rows [aria-pressed=true]").count() == 5
    ratings = {rows[at]["phrase"]: int(at in (1, 4)) for at in (0, 1, 2, 4, -1)}
    saved = downloaded(page)
    assert {(row["expression"], row["kind"], float(row["confidence"])) for row in saved} == {
        (row["expression"], row["kind"], round(row["confidence"], 2))
        for row in rows
        if row["phrase"] in ratings
    }
    assert {row["phrase"]: (row["mark"], int(row["rating"])) for row in saved} == {
        phrase: (("accepted", "rejected")[rating], rating) for phrase, rating in ratings.items()
    }
    accepted = {rows[at]["expression"]: rows[at]["kind"] for at in (0, 2, -1)}
    assert read_phrases("marks.csv") == accepted
    left = fastajl.idioms(novel_model, exclude="marks.csv")
    assert left == [row for row in rows if row["phrase"] not in ratings]
    (result,) = fastajl.evaluate("marks.csv", novel_model)
    assert (result["items"], result["covered"]) == (5, 5)


@in_browser
def test_saved_marks_load_in_another_browser_even_after_a_spreadsheet(visit, odd_page):
    page, other = visit(odd_page), visit(odd_page, fresh=True)
    for key in "jara":
        page.keyboard.press(key)
    found(page, "Café")
    page.click("#rows .rejected")
    rows, tally = downloaded(page), page.inner_text("#tally")
    for separator, encoding in ((",", "utf-8"), (";", "cp1252"), ("\t", "utf-16")):
        table = csv.writer(text := io.StringIO(), delimiter=separator)
        table.writerows(
            [["Note", *map(str.title, rows[0])], *(["a\nb", *r.values()] for r in rows)]
        )
        news = loaded(other, f"sep={separator}\r\n{text.getvalue()}".encode(encoding))
        assert (news, other.inner_text("#tally")) == ("Loaded 4 marks from chosen.csv.", tally)
        assert downloaded(other) == rows
        other.click("#undo")
        assert marked(other) == {}


@in_browser
def test_loading_says_what_it_replaced_kept_aside_skipped_or_refused(visit, novel_page):
    page = visit(novel_page, "q=hands+shook")
    page.click("#rows .accepted")
    lines = "shake hand,verb-object,rejected\nred herring,adjective-noun,accepted\nsee it,,maybe\n"
    assert loaded(page, f"phrase,kind,mark\n{lines}") == (
        "Loaded 2 marks from chosen.csv; 1 replaced a different mark; 1 not on this page, but "
        "kept; 1 skipped, being neither accepted nor rejected."
    )
    for content in ("", "shake hands\n", b"PK\x03\x04\xff\x00"):
        assert "has no columns named" in loaded(page, content)
    page.reload()
    assert [(row["phrase"], row["mark"]) for row in downloaded(page)] == [
        ("red herring", "accepted"),
        ("shake hand", "rejected"),
    ]


@in_browser
def test_marks_that_a_browser_keeps_by_their_lemmas_find_their_rows(visit, novel_page):
    page = visit(novel_page, "q=shake")
    page.evaluate(
        """localStorage[`fastajl ${document.body.dataset.corpus} verb-object:shake hand`] =
            JSON.stringify({phrase: "shake hand", kind: "verb-object", mark: "accepted"})"""
    )
    page.reload()
    assert list(marked(page).values()) == ["accepted"]
    assert [row["expression"] for row in downloaded(page)] == ["shake hands"]


@in_browser
@pytest.mark.parametrize("address", ["", "mark=unmarked"])
def test_a_double_click_a_double_tap_or_a_held_key_marks_one_row(visit, novel_page, address):
    page = visit(novel_page, address, **PHONE)
    box = page.locator("#rows .accepted").first.bounding_box()
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', {value: 0})")  # no delay
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
    assert page.inner_text("#tally") == "1 accepted, 0 rejected"
    page.locator("#rows .rejected").nth(2).dblclick()
    assert page.inner_text("#tally") == "1 accepted, 1 rejected"
    page.locator("td.expression a").nth(4).focus()
    for _ in range(3):
        page.keyboard.down("a")
    assert page.inner_text("#tally") == "2 accepted, 1 rejected"


@in_browser
def test_the_keys_reach_the_rows_at_once_and_act_on_the_focused_one(visit, novel_page):
    page = visit(novel_page)
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#entry h2")).to_have_text(listed(page)[0])
    for key in ["Tab"] * 3:
        page.keyboard.press(key)
    assert page.locator("#entry :focus, #entry:focus").count() == 1
    page.locator("td.expression a").nth(3).focus()
    page.keyboard.press("r")
    page.locator("#rows .rejected").nth(7).focus()
    page.keyboard.press("a")
    page.keyboard.press("Escape")
    assert marked(page) == {3: "rejected", 7: "accepted"}
    expect(page.locator("td.expression a").nth(8)).to_be_focused()


@in_browser
def test_marks_are_undone_and_cleared_after_a_question(visit, novel_page):
    page, answers = visit(novel_page, asks=True), ["accept", "dismiss"]
    page.on("dialog", lambda question: getattr(question, answers.pop())())
    for key in ("j", "a", "a", "k", "r", "z"):
        page.keyboard.press(key)
    both = {0: "accepted", 1: "accepted"}
    for button, expected in (("clear-marks", both), ("clear-marks", {}), ("undo", both)):
        page.click(f"#{button}")
        assert marked(page) == expected
    page.keyboard.press("Control+z")
    page.reload()
    assert marked(page) == {0: "accepted"}


@in_browser
def test_a_search_names_the_filters_that_hide_its_rows(visit, novel_page):
    page = visit(novel_page, "kind=verb-object&count=2")
    assert found(page, "hand") == {"shake hands"}
    assert "hides 1 matching expression (Kind: verb-object)" in page.inner_text("#hints")
    page.fill("[name=word]", "tape")
    assert "(Word sketch: tape; Kind: verb-object)" in page.inner_text("#hints")
    page.click("#hints a")
    assert set(listed(page)) == {"shake hands", "write by hand"}
    assert page.input_value("[name=count]") == "2"


@in_browser
def test_the_list_comes_back_at_the_same_place(visit, odd_page):
    page = visit(odd_page, "page=2")
    page.evaluate("scrollTo(0, 600)")

    def click(selector):  # as a person does, without scrolling to it first
        return lambda: page.locator(selector).first.dispatch_event("click")

    def search(text):
        return lambda: page.keyboard.press("/") or page.keyboard.press(text)

    for steps in (
        [click("#to-about"), click("#to-list")],
        [click("#to-about"), page.go_back],
        [click("#next"), click("#previous")],
        [click("[data-sort=count]"), page.go_back],
        [click("#rows tr:nth-child(25) a"), click("#entry .words a"), page.go_back],
        [click("#entry .close"), page.reload],
        [search("x"), click("#clear")],
        [
            lambda: page.evaluate("document.activeElement.blur()"),
            search("x"),
            lambda: page.keyboard.press("Backspace"),
        ],
    ):
        for step in steps:
            step()
        expect(page.locator("#status")).to_contain_text("51 to 100")
        assert page.evaluate("scrollY") == 600


@in_browser
def test_the_page_explains_its_classes_and_the_gate(visit, novel_page):
    page = visit(novel_page)
    page.click("summary")
    terms = dict(map(str.splitlines, page.locator("#help div").all_inner_texts()))
    assert {*page.locator("#rows .tag").all_inner_texts(), "Gate", "Score", "Kind"} < set(terms)


@in_browser
def test_rows_have_the_dictionarys_meanings_or_are_new(visit, novel_model, cli):
    write("mine.csv", "phrase,meaning\nshake hands,=<b>greet</b>\nturn the handle,\n")
    assert cli("report", "-m", novel_model, "--dictionary", "mine.csv").status == 0
    page = visit("report.html", "dictionary=known")
    assert set(listed(page)) == {"shake hands", "turn the handle"}
    assert page.locator(".meaning, #rows .new").all_inner_texts() == ["=<b>greet</b>"]
    page.click("text=shake hands")
    page.click("#entry .accepted")
    assert page.inner_text("#entry .sense") == "=<b>greet</b>"
    assert downloaded(page)[0]["meaning"] == "'=<b>greet</b>"
    page.select_option("[name=dictionary]", "new")
    assert page.locator("#rows .new").count() == len(fastajl.idioms(novel_model)) - 2
    fastajl.report(novel_model, dictionary="none")
    assert visit("report.html").locator(".new, [name=dictionary]").count() == 0


@pytest.mark.firefox
def test_the_page_works_in_firefox(firefox, novel_page):
    firefox.navigate(novel_page.as_uri())
    firefox.find_element("css selector", "[name=q]").send_keys("has shaken hands\ue007")
    assert firefox.find_element("css selector", "#entry mark").text == "shook hands"
    firefox.find_element("css selector", "td.expression a").send_keys("a")
    firefox.find_element("id", "download").click()
    saved = downloaded_by(firefox, "marks.csv")
    assert '"shake hands","shake hand","verb-object"' in saved.read_text("utf-8")
    firefox.find_element("id", "undo").click()
    assert firefox.find_element("id", "tally").text == "0 accepted, 0 rejected"
    firefox.find_element("id", "file").send_keys(str(saved))
    firefox.find_element("css selector", "#rows .accepted[aria-pressed=true]")
    firefox.refresh()
    assert firefox.find_element("id", "tally").text == "1 accepted, 0 rejected"


@in_browser
def test_marking_works_through_the_unmarked_and_across_pages_and_tabs(visit, odd_page, odd_model):
    names = [row["phrase"] for row in fastajl.idioms(odd_model)]
    other, page = visit(odd_page), visit(odd_page, "mark=unmarked&page=2")
    for key in "jkaa":
        page.keyboard.press(key)
    expect(page.locator("#entry h2")).to_have_text(names[51])
    assert listed(page) == [*names[:49], names[51]]
    expect(other.locator("#tally")).to_have_text("2 accepted, 0 rejected")


@in_browser
def test_marks_are_guarded_against_formulas_even_where_they_cannot_be_kept(visit, odd_page):
    page = visit(odd_page, before="Storage.prototype.setItem = () => { throw Error('full'); }")
    phrases = ["=cmd x", 'see "q"', "see 1,000", "see =1+1"]
    for phrase in phrases:
        assert found(page, phrase) == {phrase}
        page.click("#rows .accepted")
    assert "not keeping your marks" in page.locator("#unsaved:visible").inner_text()
    guarded = csv.DictReader(io.StringIO(safe_csv([{"phrase": p} for p in phrases], ["phrase"])))
    assert [row["phrase"] for row in downloaded(page)] == [row["phrase"] for row in guarded]
    assert list(read_phrases("marks.csv")) == phrases
    other = visit(odd_page, "mark=accepted", fresh=True)
    loaded(other, Path("marks.csv").read_bytes())
    assert sorted(listed(other)) == phrases


@in_browser
def test_the_list_is_surest_first_and_counts_sort_commonest_first(visit, odd_page, odd_model):
    page, rows = visit(odd_page), fastajl.idioms(odd_model)
    assert listed(page) == [row["phrase"] for row in rows[:50]]
    page.click("#next")
    assert page.inner_text("#status") == f"51 to 100 of {len(rows)} expressions"
    counts = sorted(row["count"] for row in rows)
    for expected in (counts[::-1], counts):
        page.click("[data-sort=count]")
        assert page.locator("td.count").all_inner_texts() == [f"{n:,}" for n in expected[:50]]


@in_browser
def test_figures_have_captions_and_the_score_of_the_list_and_words_stay_text(visit, odd_page):
    page = visit(odd_page)
    assert found(page, "<SCRIPT>") == {"see <script>"}
    score = page.inner_text("td.score")
    assert found(page, "x") == {"=cmd x", "</script><script>alert(1) x"}
    page.click("#to-about")
    expect(page.locator("figure:has(svg) figcaption:visible")).to_have_count(4)
    assert {f"see <script> {score}", charts.SCORE} < {*page.locator("svg text").all_text_contents()}
    assert page.locator("figcaption").last.inner_text().startswith("<b>mine: ρ")
    assert page.locator("script").count() == 3


@in_browser
def test_nothing_is_cut_off_on_a_phone(visit, novel_page, odd_page):
    for path, address, awaited in (
        (novel_page, "open=verb-object:make+decision", "mark"),
        (novel_page, "word=hand", "#sketch h3"),
        (odd_page, "q=x", "#rows tr"),
        (odd_page, "view=model", "svg"),
    ):
        page = visit(path, address, **PHONE)
        page.wait_for_selector(awaited)
        page.evaluate("document.getElementById('help').open = true")
        assert cut_off(page) == []


@in_browser
def test_the_page_says_what_it_leaves_out(visit, caplog, novel_model, monkeypatch):
    monkeypatch.setattr(entries, "MAX_PHRASES", 5)
    monkeypatch.setattr(entries, "BLOCK", 2)
    rows = fastajl.idioms(novel_model, examples=True)
    fastajl.report(novel_model)
    assert f"the 5 surest of {len(rows)}" in caplog.text
    page = visit("report.html")
    assert listed(page) == [row["expression"] for row in rows[:5]]
    assert f"leaves out {len(rows) - 5} " in page.inner_text("#left-out")
    page.locator("#rows tr").last.click()
    assert page.locator(".sentence").first.text_content() == rows[4]["examples"][0]["text"]


@in_browser
def test_twin_rows_are_passed_and_marked_one_by_one(visit, novel_model):
    full = fastajl.load(novel_model)
    twice = full.expressions.selected(np.array([0, 0, 0]))
    fastajl.report(SentenceModel(full.contents, twice, "twice"))
    page = visit("report.html")
    for key in "jjj":
        page.keyboard.press(key)
    assert page.locator("#rows tr").nth(2).get_attribute("aria-current") == "true"
    page.keyboard.press("k")
    page.keyboard.press("a")
    assert marked(page) == {1: "accepted"}


@in_browser
def test_a_model_without_examples_says_so(visit, novel_model):
    full = fastajl.load(novel_model)
    bare = full.expressions.selected(np.arange(len(full.expressions)))
    fastajl.report(SentenceModel(full.contents, bare, "bare"))
    page = visit("report.html", "open=verb-object:shake+hand")
    expect(page.locator("#entry")).to_contain_text("no example")


@in_browser
@pytest.mark.parametrize(
    "names", [["model-1"], ["lsa-1"], ["model-1", "lsa-1"], ["novel", "novel"]], ids="+".join
)
def test_every_kind_of_scorer_gets_a_page(visit, names, novel_model):
    paths = [novel_model if name == "novel" else STORED / f"{name}.h5" for name in names]
    fastajl.report(paths)
    page, row = visit("report.html"), fastajl.idioms(paths, top=1)[0]
    page.keyboard.press("j")
    expect(page.locator("#entry h2")).to_have_text(row.get("expression", row["phrase"]))
    assert page.locator("td.score").first.inner_text() == f"{row['score']:.3f}"
    if names == ["model-1"]:  # its examples have no spans
        marked = page.locator(".concordance li").first.locator("mark").all_text_contents()
        assert marked == [row["phrase"]]
