"""`tag`: what it marks, and that each output gives the user's text back."""

import csv
import gzip
import html
import io
import json
import math
import re
from pathlib import Path

import conllu
import pytest

import fastajl
from fastajl.support.remembering import remembered
from fastajl.tagging import search
from tests.conftest import CASES, command, write

needs_spacy = pytest.mark.spacy

PARSE = """\
# sent_id = 1
# text = It didn't take place.
1 It it PRON PRP _ 4 nsubj _ _
2-3 didn't _ _ _ _ _ _ _ _
2 did do AUX VBD _ 4 aux _ _
3 n't not PART RB _ 4 advmod _ _
4 take take VERB VB _ 0 root _ _
4.1 take take VERB VB _ _ _ 4:conj _
5 place place NOUN NN _ 4 obj _ SpaceAfter=No
6 . . PUNCT . _ 4 punct _ _

# a note
1 Zoë Zoë PROPN NNP _ 2 nsubj _ _
2 slept sleep VERB VBD _ 0 root _ _

1 We we PRON PRP _ 2 nsubj _ _
2 gave give VERB VBD _ 0 root _ _
3 it it PRON PRP _ 2 obj _ _
4 up up ADP RP _ 2 compound:prt _ _

"""
PARSE = re.sub(r"(?m)^\d.*", lambda row: row[0].replace(" ", "\t"), PARSE)
MARKS = "* * * * 1:VID * 1 * * * * 1:VPC.full * 1".split()
UNTIDY = (
    "\ufeff  The\ttreaty of the two king-\r\ndoms  paved the\r\nway for peace & <b>quiet</b>.\r\n"
    "\r\n\r\n=1+1 is what 😀 we gave up.\rThe talks took place in May.  "
)


@pytest.fixture(scope="module")
def english():
    return fastajl.load("en")


def found(sentence):
    text = sentence["text"]
    return [[text[a:b] for a, b in one["spans"]] for one in sentence["expressions"]]


def last_cells(name):
    lines = Path(name).read_text("utf-8").split("\n")
    return [line.split("\t")[-1].replace("LVC.full", "VID") for line in lines if "\t" in line]


def test_a_parse_is_spelled_out_with_spans(cli, english):
    sentences = cli("tag", write("a.conllu", PARSE), "-m", "en", "--json").json
    assert [one["text"] for one in sentences] == [
        "It didn't take place.",
        "Zoë slept",
        "We gave it up",
    ]
    assert [*map(found, sentences)] == [[["take place"]], [], [["gave", "up"]]]
    assert [one["source"] for one in sentences] == ["a.conllu:3", "a.conllu:13", "a.conllu:16"]
    last = sentences[2]["expressions"][0]
    assert (last["phrase"], last["kind"], last["class"], last["literal"]) == (
        ("give up", "verb-particle", "phrasal verb", False)
    )
    assert fastajl.tag("a.conllu", english) == sentences
    printed = cli("tag", "a.conllu", "-m", "en").out
    assert printed == "It didn't [[take place]].\nZoë slept\nWe [[gave]] it [[up]]\n"


def test_the_threshold_moves_only_idioms_and_reasons_are_given_in_words(cli):
    tag = "tag", write("a.conllu", PARSE), "-m", "en"
    assert (
        cli(*tag, "--threshold", 0).out
        == "It didn't take place.\nZoë slept\nWe [[gave]] it [[up]]\n"
    )
    assert cli(*tag, "--threshold", 2).status == 2
    use = cli(*tag, "--explain", "--json").json[0]["expressions"][0]
    assert 1 / (1 + math.exp(-sum(use["parts"].values()))) == pytest.approx(use["score"], abs=1e-3)
    explained = cli(*tag, "--explain").out
    assert "means: happen" in explained and use["evidence"][0]["says"] in explained


def test_a_corpus_gives_what_its_parse_gives(parsed_corpus, parsed_model):
    stored = fastajl.tag(parsed_corpus, parsed_model, threads=1)
    parsed = fastajl.tag(parsed_corpus.with_name("planted.conllu"), parsed_model)
    assert stored == parsed
    assert any(["spilled the beans"] in found(one) for one in parsed)
    fastajl.tag(parsed_corpus, parsed_model, "out.cupt")
    again = fastajl.tag("out.cupt", parsed_model)
    assert [*map(found, again)] == [*map(found, parsed)]


@pytest.mark.parametrize("saved", [PARSE, PARSE.rstrip(), PARSE.replace("\n", "\r\n")])
def test_cupt_adds_one_column_and_the_comments_that_it_needs(english, saved):
    fastajl.tag(write("a.conllu", saved), english, "a.cupt")
    header, _, rest = Path("a.cupt").read_text("utf-8").partition("\n")
    assert header.endswith("DEPS MISC PARSEME:MWE") and last_cells("a.cupt") == MARKS
    kept = re.sub(r"(?m)\t[^\t\n]*$", "", rest).split("\n")
    added = [line for line in kept if line not in PARSE.split("\n")]
    assert "\n".join(line for line in kept if line not in added) == PARSE
    assert added[-2:] == ["# source_sent_id = . . 3", "# text = We gave it up"]


def test_old_marks_are_replaced_with_a_note(english, caplog):
    fastajl.tag(write("a.conllu", PARSE), english, "a.cupt")
    ours = Path("a.cupt").read_text("utf-8")
    old = re.sub(r"(?m)\t(\*|1|1:\S+)$", "\t_", ours).replace(
        "root\t_\t_\t_\n\n", "root\t_\t_\t1:IRV\n\n"
    )
    fastajl.tag(write("old.cupt", old), english, "b.cupt")
    assert Path("b.cupt").read_text("utf-8") == ours and "had 1 marked" in caplog.text


def test_a_skipped_sentence_stays_unannotated(cli):
    write("a.conllu", PARSE.replace("2\tslept", "7\tslept"))
    assert "line 13" in cli("tag", "a.conllu", "-m", "en", "-o", "a.cupt").err
    assert not Path("a.cupt").exists()
    assert cli("tag", "a.conllu", "-m", "en", "-o", "a.cupt", "--skip-bad-rows").status == 0
    assert last_cells("a.cupt") == [*MARKS[:8], "_", "_", *MARKS[10:]]


@pytest.mark.parametrize("suffix", ["cupt", "jsonl", "json", "csv", "html"])
def test_only_its_own_output_is_replaced(english, suffix):
    write("a.conllu", PARSE)
    stranger = '{"text": "mine"}\n' if "json" in suffix else "# global.columns = ID FORM\n"
    with pytest.raises(fastajl.FastajlError, match="is not a fastajl"):
        fastajl.tag("a.conllu", english, write(f"theirs.{suffix}", stranger))
    assert Path(f"theirs.{suffix}").read_text() == stranger
    for source in (write("empty.txt", ""), "a.conllu"):
        summary = fastajl.tag(source, english, f"ours.{suffix}")
    assert summary == {"sentences": 3, "expressions": 2, "literal": 0}
    if suffix != "cupt":  # where that depends on the file system
        assert fastajl.tag("a.conllu", english, f"ours.{suffix}") == summary
    with pytest.raises(fastajl.FastajlError, match="also an input"):
        fastajl.tag(f"ours.{suffix}", english, f"ours.{suffix}")


def test_a_cupt_file_that_was_corrected_by_hand_is_kept(english):
    fastajl.tag(write("a.conllu", PARSE), english, "a.cupt")
    corrected = Path("a.cupt").read_bytes().replace(b"VPC.full", b"IAV")
    with pytest.raises(fastajl.FastajlError, match="is not a fastajl"):
        fastajl.tag("a.conllu", english, write("a.cupt", corrected))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.conllu", "-o", "a.xlsx"], "end it with .cupt"),
        (["a.conllu", "-m", "en"], "takes one model"),
        (["a.conllu", "--class", "proverb"], "must be one of"),
        (["a.conllu", "--learn", "a.conllu"], "no PARSEME:MWE column"),
        (["a.conllu", "--learn", "latin.txt"], "not utf-8"),
        (["latin.txt"], "latin.txt, line 2: this is not utf-8"),
    ],
)
def test_bad_requests_get_one_message(cli, arguments, message):
    write("a.conllu", PARSE), write("latin.txt", b"Tea.\nCaf\xe9.\n")
    outcome = cli("tag", "-m", "en", *arguments)
    assert outcome.status and message in outcome.err and not outcome.out


def test_a_parse_on_standard_input():
    assert "We [[gave]] it [[up]]\n" in command("tag", "-", "-m", "en", stdin=PARSE).out


def test_a_missing_parser_is_named(english, monkeypatch):
    monkeypatch.setitem(english.summary, "language", "lt")
    with pytest.raises(fastajl.FastajlError, match="spacy download lt_core_news_sm"):
        fastajl.tag(text="Labas rytas.", model=english)


@needs_spacy
@pytest.mark.parametrize("batch", [10, 50_000])
def test_raw_text_comes_back_as_it_was(english, capsys, monkeypatch, batch):
    monkeypatch.setattr("fastajl.io.text.BATCH", batch)
    fastajl.tag(write("a.txt.gz", gzip.compress(UNTIDY.encode())), english, "-", threads=1)
    printed = capsys.readouterr().out
    assert "[[paved the\r\nway" in printed and "[[took place]]" in printed
    assert re.sub(r"\[\[|\]\]", "", printed) == UNTIDY

    sentences = fastajl.tag(text=UNTIDY, model=english, threads=1)
    assert all(UNTIDY.startswith(one["text"], one["offset"]) for one in sentences)
    assert (found(sentences[-1]), sentences[-1]["source"]) == ([["took place"]], "the text:7")

    fastajl.tag(text=UNTIDY, model=english, output="a.html", threads=1)
    page = Path("a.html").read_bytes().decode()
    body = re.search(r'<div class="text"[^>]*>(.*?)</div>', page, re.DOTALL)[1]
    assert html.unescape(re.sub("</?mark[^>]*>", "", body)) == UNTIDY
    assert "<b>" not in page and ">took place</mark>" in page


@needs_spacy
@pytest.mark.parametrize("text", ["", " \n\n", "Hello", "cats\tdogs\tmice\n", "a,b,c\r\n1,2,3"])
def test_a_text_with_no_expression_is_copied(cli, text):
    assert cli("tag", write("a.txt", text), "-m", "en")[:2] == (0, text)


@needs_spacy
def test_tables_and_cupt_from_raw_text(english):
    for suffix in ("csv", "jsonl", "cupt"):
        fastajl.tag(text=UNTIDY, model=english, output=f"a.{suffix}")
    lines = Path("a.jsonl").read_text("utf-8").splitlines()
    assert [*map(json.loads, lines)] == fastajl.tag(text=UNTIDY, model=english)
    rows = list(csv.DictReader(io.StringIO(Path("a.csv").read_text("utf-8-sig"))))
    assert [row["phrase"] for row in rows] == [
        "pave way",
        "peace and quiet",
        "give up",
        "take place",
    ]
    assert rows[2]["text"].startswith("'=1+1") and rows[3]["spans"] == "[[10, 20]]"
    first = conllu.parse(Path("a.cupt").read_text("utf-8"))[0]
    assert first.metadata["text"].startswith("The treaty of the two kingdoms paved")
    marked = [token["form"] for token in first if token["parseme:mwe"] != "*"]
    assert (marked[0], marked[-1]) == ("paved", "way")


@needs_spacy
def test_a_terminal_gets_highlights_for_brackets(english, capsys):
    fastajl.tag(text="It took place.", model=english, output="-", highlight=str.upper)
    assert capsys.readouterr().out == "It TOOK PLACE."


@needs_spacy
def test_a_short_text_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTAJL_CACHE", str(tmp_path / "cache"))
    outcome = command("tag", "-", "-m", "en", stdin="The talks took place in May.\n\n" * 500)
    assert outcome.out == "The talks [[took place]] in May.\n\n" * 500
    assert [one.name for one in (tmp_path / "cache").iterdir()] == ["remembered"]


def test_a_remembered_result_serves_only_its_own_inputs_and_only_undamaged(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTAJL_CACHE", str(tmp_path / "cache"))
    assert [remembered(one.lower, [b"same"]) for one in "AB"] == ["a", "a"]
    (path,) = (tmp_path / "cache").glob("*/*")
    path.write_bytes(path.read_bytes()[:-1])
    assert remembered(lambda: "c", [b"same"]) == "c"
    assert all(remembered(n.__int__, [bytes(n)]) == n for n in range(40))
    monkeypatch.setenv("FASTAJL_CACHE", str(path))  # which is no folder
    assert remembered(lambda: "d", [b"same"]) == "d"


def test_a_remembered_index_gives_the_same_marks(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTAJL_CACHE", str(tmp_path / "cache"))
    first, second = (fastajl.tag(CASES / "spacy.conllu", "en") for _ in range(2))
    assert first == second and {"both", "dictionary"} & {
        one["origin"] for sentence in first for one in sentence["expressions"]
    }


def test_a_long_text_gets_the_marks_of_a_short_one_from_remembered_descriptions(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("FASTAJL_CACHE", str(tmp_path / "cache"))
    expected = fastajl.tag(CASES / "spacy.conllu", "en", all=True)
    monkeypatch.setattr(search, "MANY", 0)
    for _ in "made", "remembered":
        search._usual.cache_clear()
        assert fastajl.tag(CASES / "spacy.conllu", "en", all=True) == expected


def test_json_holds_every_character_and_keeps_a_sentence_on_one_line():
    odd = '"\\\x01\x1f\x7f\x85\u2028\u2029€…é😀'
    parse = write("a.conllu", PARSE.replace("1\tIt\t", f"1\tI{odd}t\t"))
    fastajl.tag(parse, "en", output="a.jsonl")
    written = [*map(json.loads, Path("a.jsonl").read_text("utf-8").splitlines())]
    assert written == fastajl.tag(parse, "en") and odd in written[0]["text"]


def test_the_english_model_never_marks_another_language_unasked(cli, caplog):
    german = CASES / "languages" / "german-order.conllu"
    refused = cli("tag", german)
    assert refused.status == 1 and "seems to be in German" in refused.err and not refused.out
    caplog.clear()
    assert cli("tag", german, "-m", "en").status == 0 and "model of English" in caplog.text
    for option in ("--phrases", "--dictionary"):
        sentences = cli("tag", german, option, german.with_suffix(".phrases"), "--json").json
        assert [x["score"] for one in sentences for x in one["expressions"]] == [None, None]
