"""The bundled dictionary, and the user's own."""

import json
from collections import Counter

import pytest

import fastajl
from fastajl.corpus.parsed import ParsedInputs
from fastajl.io.inputs import text_source
from fastajl.io.options import Reading
from fastajl.lang.language import language_for
from fastajl.phrases.matcher import Matcher
from fastajl.tagging.dictionary import LITERAL, Entry
from fastajl.tagging.dictionary_files import BUNDLED, load_dictionary
from fastajl.tagging.search import MARKED
from tests.conftest import write
from tests.test_tag import PARSE

ENGLISH = language_for("en")


@pytest.fixture(scope="module")
def english():
    return fastajl.load("en")


def test_the_bundled_table_is_whole_and_says_who_wrote_it():
    entries = load_dictionary(None, ENGLISH).entries
    assert len(entries) >= 4000 and max(Counter(one.text for one in entries).values()) == 1
    assert all(x.verdict in MARKED and x.literal in LITERAL and x.meaning for x in entries)
    assert load_dictionary(BUNDLED["en"], ENGLISH).entries == entries
    assert "model-written" in BUNDLED["en"].read_text("utf-8").partition("\n")[0]


@pytest.mark.spacy
def test_every_entry_matches_its_example(english):
    rows = [line.split("\t") for line in BUNDLED["en"].read_text("utf-8").splitlines()]
    header, *rows = (row for row in rows if not row[0].startswith("#"))
    examples = "\n\n".join(row[header.index("example")] for row in rows)
    dictionary = load_dictionary(None, ENGLISH, english.vocabulary)
    parsed = ParsedInputs(Reading(spacy_model="en_core_web_sm"), 1)
    patterns = [*map(dictionary.pattern, dictionary.entries)]
    matcher, found = Matcher(patterns, ENGLISH, parsed.lexicon, english.vocabulary), set()
    for part in parsed.parts([text_source(examples)]):
        uses = matcher(part.sentences)
        found.update(uses.patterns[part.sentences.lines[uses.sentences] // 2 == uses.patterns])
    assert [row[0] for at, row in enumerate(rows) if at not in found] == []


def test_an_entry_is_found_in_any_wording():
    texts = ["spill the beans", "take place", "in a way", "pave the way", "curry favour"]
    others = ["hands off", "go someone's way"]
    find = load_dictionary(write("own.txt", "\n".join(texts + others)), ENGLISH).find
    typed = ["Spilled the beans", "takes place", "in a way", "paved the way for", "curry favor"]
    assert [find(one).text for one in typed] == texts
    assert not any(map(find, ["take one's place", "in the way", "hand off", "go way back", "?"]))


def marks(english, dictionary):
    sentences = fastajl.tag(write("a.conllu", PARSE), english, dictionary=dictionary, all=True)
    return {x["expression"]: x for sentence in sentences for x in sentence["expressions"]}


def test_it_is_on_by_default_and_later_entries_win(english):
    assert marks(english, None)["take place"]["meaning"] == "happen"
    assert marks(english, None)["take place"]["origin"] == "both"
    assert {(x["origin"], x["meaning"]) for x in marks(english, "none").values()} == {
        ("corpus", None)
    }
    write("own.csv", "pattern,meaning\ntake place,stattfinden\nZoë sleeps,all is quiet\n")
    both = marks(english, ["en", "own.csv"])
    assert [both[one]["meaning"] for one in ("take place", "Zoë sleeps")] == (
        ["stattfinden", "all is quiet"]
    )
    assert both["Zoë sleeps"]["origin"] == "dictionary" and both["give up"]["meaning"]
    assert marks(english, ["own.csv", "en"])["take place"]["meaning"] == "happen"


@pytest.mark.parametrize(
    "text",
    [
        "pattern\tclass\tliteral\tmeaning\ngive up\tphrasal verb\tnever\tstop, for good\n",
        "My words;;;\r\n\r\nMeaning;Expression;Class;Literal\r\n"
        "stop, for good;give up;Phrasal-verb;NEVER\r\n;;;\r\n",
    ],
)
def test_a_table_as_people_save_it(text):
    (entry,) = load_dictionary(write("own", text), ENGLISH).entries
    assert entry == Entry("give up", "phrasal verb", "never", "stop, for good")


def test_a_wiktextract_dump_gives_its_idioms(caplog):
    def item(word, *senses, **more):
        return json.dumps({"word": word, "lang_code": "en", "senses": senses} | more) + "\n"

    die = {"glosses": ["To die."], "tags": ["idiomatic"]}
    dump = item("kick the bucket", die, {"glosses": ["To kick a pail."], "tags": ["literally"]})
    dump += item("give up", {"glosses": ["To stop."], "categories": ["English phrasal verbs"]})
    dump += item("bucket", die) + item("oak tree", {"glosses": ["A tree."]}, pos="noun")
    dump += item("kicked the bucket", die | {"form_of": [{"word": "kick the bucket"}]})
    dump += item("ins Gras beißen", die, lang_code="de") + '{"title": "x", "redirect": "y"}\n'
    caplog.set_level("INFO")
    assert load_dictionary(write("dump.jsonl", dump), ENGLISH).entries == [
        Entry("kick the bucket", "idiom", "often", "To die"),
        Entry("give up", "phrasal verb", "sometimes", "To stop"),
    ]
    assert "left out 4 entries that" in caplog.text and "1 entries in other" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pattern,class,meaning\nred tape,idiom,x\ngive up,verb,y\n", "line 3: its class is"),
        ("pattern,literal,meaning\nred tape,rarely,x\n", "line 2: its literal is"),
        ("red tape\n\nkick (the bucket\n", "line 3: .* unpaired bracket"),
        ('{"word": "red tape", "senses": []}\n{"word": \n', "line 2: not a Wiktextract entry"),
    ],
)
def test_a_bad_row_is_named_by_its_line(text, message):
    with pytest.raises(fastajl.FastajlError, match=message):
        load_dictionary(write("own", text), ENGLISH)


def test_the_bundled_one_is_only_for_its_own_language():
    assert not any(load_dictionary(x, language_for("de")).entries for x in (None, "en"))


USED = {
    "She has got a screw loose.": "have a screw loose",
    "He hardly lifted a finger.": "not lift/raise a finger",
    "Nobody batted an eyelid.": "not bat an eye/eyelid/eyelash",
    "His heart wasn't in it.": "someone's heart is not in it",
    "Finally the penny has dropped.": "the penny drops",
    "We cannot ignore the strings that she pulled.": "pull the strings",
}
BY_CHANCE = {
    "We will test them to see if they fit.": "see/think fit",
    "I went there at least once.": "at once",
    "I will sign them right away.": "sign away",
    "They live in small houses called huts.": "house call",
    "They took up the floor.": "take the floor",
    "I touch my hat and go away.": "touch and go",
    "He opened the door of the room in which he was working.": "work the room",
    "It is the only state that lies entirely in the mountains.": "lie in state",
    "Trigge's library held over 350 books, and his was not the largest.": "hold over",
    "After all the talk we went home.": "after all",
    "The family had contacted them.": "have contact",
}


@pytest.mark.spacy
@pytest.mark.parametrize(("text", "expression"), (USED | BY_CHANCE).items())
def test_an_entry_is_marked_where_it_is_reworded_and_not_where_its_words_only_meet(
    english, text, expression
):
    (sentence,) = fastajl.tag(text=text, model=english)
    marked = [one["expression"] for one in sentence["expressions"] if not one["literal"]]
    assert (expression in marked) == (text in USED)
