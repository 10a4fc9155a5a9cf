import itertools
import json
import lzma
import re
from pathlib import Path

import pytest

import fastajl
from fastajl.lang.identify import language_name, language_of
from fastajl.lang.language import language_for
from fastajl.phrases.matcher import Matcher
from fastajl.phrases.pattern import pattern_of
from tests.conftest import ROOT, SHARED, write
from tests.trees import parse, sentences_in, tuples_in

CASES = ROOT / "tests" / "cases" / "languages"

SAMPLES = [
    ("de", "Die Firma stellt die Produktion ein. Die Firma hat die Produktion eingestellt."),
    ("de", "der Firma stellen der Produktion ein der Firma haben der Produktion einstellen"),
    ("nl", "Het bedrijf heeft de productie stilgelegd, omdat er geen vraag meer naar was."),
    ("nl", "de man bellen zijn moeder op en zij geven de hoop niet op voor het kind"),
    ("hu", "A cég leállította a termelést, mert már nem volt rá kereslet, és az árak is estek."),
    ("en", "The firm has stopped production, as there was no more demand for it."),
    (None, "Læreren ber eleven lærer be elev"),
    (None, "make use work"),
    (None, "dog chase cat goat eat grass farmer grow wheat"),
    (None, "1 2 3 4 5 6 7 8 9"),
    (None, ""),
]


@pytest.mark.parametrize(("code", "text"), SAMPLES)
def test_a_language_is_named_only_when_sure(code, text):
    assert language_of(re.findall(r"\w+", text.lower())) == code


@pytest.mark.shared
@pytest.mark.parametrize("column", [1, 2], ids=["forms", "lemmas"])
@pytest.mark.parametrize("code", ["de", "en", "es", "fa", "hr", "it"])
def test_treebanks(code, column):
    (path,) = (SHARED / "marked").glob(f"parseme-{code}-*")
    with lzma.open(path, "rt", encoding="utf-8") as file:
        words = (line.split("\t")[column].lower() for line in file if line[0].isdigit())
        assert language_of(itertools.islice(words, 2000)) == code


def test_names():
    assert [language_name(code) for code in ("de", "zu", "xx")] == ["German", "Zulu", "xx"]


def phrases_of(source):
    return {(row["phrase"], row["kind"]) for row in fastajl.extract(source, occurrences=True)}


@pytest.mark.parametrize(
    ("name", "kind", "phrases"),
    [
        ("spanish-compound", "verb-object", {"tener lugar", "llevar plan"}),
        ("spanish-compound", "verb-preposition-noun", {"llevar a cabo"}),
        ("bare-oblique", "verb-object", {"ottaa kulu", "ottaa huomio", "махнуть рука"}),
        ("possessor", "noun-noun", {"lion's share", "ders kitap"}),
        ("fixed", "preposition-noun", {"sin embargo", "of course"}),
        ("reflexive", "verb-object", {"se rendre compte", "se rendre", "rendre compte"}),
    ],
)
def test_candidates(name, kind, phrases):
    assert {one for one, its in phrases_of(CASES / f"{name}.conllu") if its == kind} == phrases


def test_lemmas_as_spacy_writes_them_in_spanish():
    """A clitic that is written on is a second lemma, and any preposition's noun may be `obj`."""
    text = parse(
        "para/ADP/2/mark darse/VERB/0/ROOT/Reflex=Yes cuenta/NOUN/2/compound y/CCONJ/6/cc "
        "no/ADV/6/advmod contar/VERB/2/conj con/ADP/9/case el/DET/9/det apoyo/NOUN/6/obj "
        "de/ADP/13/case los/DET/13/det que/PRON/13/det pueblo/NOUN/9/nmod"
    ).replace("darse\tdarse", "darse\tdar él")
    found = {phrase for phrase, _ in phrases_of(write("input", text))}
    assert {"darse cuenta", "contar con apoyo"} <= found and "contar apoyo" not in found


def test_a_german_reflexive_is_one_word_in_every_person():
    sentence = "wir/PPER/2/sb setzen/VVFIN/0/ROOT {}/PRF/2/oa für/APPR/2/op frieden/NN/4/nk "
    sentence += "ein/PTKVZ/2/svp"
    ours, theirs = (phrases_of(write("in", parse(sentence.format(x)))) for x in ("uns", "sich"))
    assert ours == theirs and ("sich einsetzen", "verb-object") in ours
    assert ("sich für frieden einsetzen", "verb-preposition-noun") in ours


def test_english_rules_touch_no_other_language(cli):
    """Czech tags begin as Penn's do, and "by" is a word of Czech."""
    czech = (
        "to/PRON/3/nsubj je/AUX/3/cop kniha/NOUN/0/root kde/ADV/6/advmod autor/NOUN/6/nsubj "
        "psát/VERB/3/acl:relcl a/CCONJ/9/cc který/DET/9/det dům/NOUN/6/conj"
    )
    assert "psát kniha" not in {
        phrase
        for phrase, _ in phrases_of(write("in", parse(czech).replace("VERB\tVERB", "VERB\tVB-S-")))
    }
    english = "they/PRP/2/nsubj find/VBD/0/root themselves/PRP/2/obj/Reflex=Yes"
    assert tuples_in(cli, write("in", parse(english))) == "they find themselves"


@pytest.mark.parametrize(
    ("code", "verb", "rest", "plainly", "reflexively"),
    [
        ("de", "machen", "Sorgen", "Sorgen machen", "sich Sorgen machen"),
        ("es", "dar", "cuenta", "dar cuenta", "darse cuenta"),
        ("fr", "en aller", "", "en aller", "s'en aller"),
        ("it", "porre", "in salvo", "porre in salvo", "porsi in salvo"),
        ("hr", "držati", "po strani", "držati po strani", "držati se po strani"),
        ("fi", "ottaa", "huomioon", "ottaa huomioon", "ottaa huomioon"),
    ],
)
def test_citation(code, verb, rest, plainly, reflexively):
    language = language_for(code)
    assert (language.cite(verb, rest), language.cite(verb, rest, True)) == (plainly, reflexively)


def uses_in(source, code, *phrases):
    """The words of each use."""
    (batches, lexicon), language = sentences_in(source), language_for(code)
    matcher = Matcher([pattern_of(one, language) for one in phrases], language, lexicon)
    return [
        " ".join(lexicon.form(some.words[at]) for at in tokens if at >= 0)
        for some in batches
        for tokens in matcher(some).tokens
    ]


@pytest.mark.parametrize(
    ("code", "phrase", "sentence", "expected"),
    [
        (  # a separable verb is listed as one word
            "de",
            "eine Frage aufwerfen",
            "das/PPER/2/sb werfen/VVFIN/0/ROOT eine/ART/4/nk frage/NN/2/oa auf/PTKVZ/2/svp",
            ["werfen eine frage auf"],
        ),
        (  # its prefix is no preposition
            "de",
            "anfangen",
            "sie/PPER/2/sb fangen/VVFIN/0/ROOT an/APPR/2/mo der/ART/5/nk küste/NN/3/nk",
            [],
        ),
        (  # and makes another verb
            "de",
            "sich setzen",
            "wir/PPER/2/sb setzen/VVFIN/0/ROOT uns/PRF/2/oa ein/PTKVZ/2/svp",
            [],
        ),
        (
            "de",
            "sich Sorgen machen",
            "wir/PPER/2/sb machen/VVFIN/0/ROOT uns/PRF/2/da sorgen/NN/2/oa",
            ["machen uns sorgen"],
        ),
        (
            "de",
            "zur Verfügung stellen",
            "stellen/VVFIN/0/ROOT geld/NN/1/oa zu/APPR/1/cvc verfügung/NN/3/nk",
            ["stellen zu verfügung"],
        ),
        (  # the pronoun has climbed to the first verb
            "es",
            "darse cuenta",
            "nos/PRON/2/iobj querer/VERB/0/root dar/VERB/2/xcomp cuenta/NOUN/3/obj",
            ["nos dar cuenta"],
        ),
        (
            "es",
            "tomar el pelo a alguien",
            "le/PRON/2/iobj tomar/VERB/0/root pelo/NOUN/2/obj",
            ["tomar pelo"],
        ),
        ("es", "darse cuenta", "darnos/VERB/0/root cuenta/NOUN/1/obj", ["darnos cuenta"]),
        ("es", "darse cuenta", "dar/VERB/0/root cuenta/NOUN/1/obj", []),
        (  # UD hangs the preposition on its noun
            "hr",
            "pozvati na",
            "pozvati/VERB/0/root vlada/NOUN/1/obj na/ADP/4/case mir/NOUN/1/obl",
            ["pozvati na"],
        ),
    ],
)
def test_a_listed_phrase_in_any_order(code, phrase, sentence, expected):
    assert uses_in(write("input", parse(sentence)), code, phrase) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("german-order", ["bleiben auf der Strecke", "spielt eine Rolle"]),
        ("german-an", ["denke an", "fängt an"]),
    ],
)
def test_listed_cases(name, expected):
    phrases = (CASES / f"{name}.phrases").read_text("utf-8").splitlines()
    assert uses_in(CASES / f"{name}.conllu", "de", *phrases) == expected


def test_spanish_keeps_tuples_with_no_subject(cli):
    assert "llevar plan" in tuples_in(cli, CASES / "spanish-compound.conllu").split("; ")


@pytest.mark.parametrize("option", ["--phrases", "--dictionary"])
def test_a_list_needs_no_model(cli, option):
    listed = write("list.txt", (CASES / "german-order.phrases").read_bytes())
    outcome = cli("tag", CASES / "german-order.conllu", option, listed, "--json")
    found = [one for row in json.loads(outcome.out) for one in row["expressions"]]
    assert [(one["expression"], one["score"]) for one in found] == [
        ("auf der Strecke bleiben", None),
        ("eine Rolle spielen", None),
    ]


def test_a_verb_with_its_reflexive_is_parsemes_irv():
    text = parse("wir/PPER/2/sb freuen/VVFIN/0/ROOT uns/PRF/2/oa")
    fastajl.tag(write("input", text), output="out.cupt", phrases=["sich freuen"])
    assert "\t1:IRV\n" in Path("out.cupt").read_text("utf-8")


@pytest.mark.parametrize(
    ("code", "form", "lemma"),
    [
        ("de", "lässt", "lassen"),
        ("de", "klopften", "klopfen"),
        ("de", "auszuschütten", "ausschütten"),
        ("es", "soñó", "soñar"),
        ("es", "duerme", "dormir"),
    ],
)
def test_guesses_at_an_infinitive(code, form, lemma):
    assert lemma in language_for(code).infinitives(form)


def test_a_separable_verb_is_kept_although_it_is_mostly_one_word():
    apart = "wir/PPER/2/sb setzen/VVFIN/0/ROOT der/ART/4/nk {}/NN/2/oa um/PTKVZ/2/svp ./,/2/punct"
    whole = "wir/PPER/2/sb wollen/VMFIN/0/ROOT der/ART/4/nk {}/NN/5/oa umsetzen/VVINF/2/oc"
    sentences = [one.format(f"plan{x}") for x in "abcdefghijkl" for one in [apart, *[whole] * 20]]
    fastajl.preprocess(write("input", "".join(parse(one) + "\n" for one in sentences)))
    fastajl.train(epochs=1)
    assert fastajl.score("umsetzen")[0]["count"] == len(sentences)


def test_a_german_model_cites_verbs_as_a_dictionary_does():
    sentences = [
        "wir/PPER/2/sb lehnen/VVFIN/0/ROOT der/ART/4/nk {}/NN/2/oa ab/PTKVZ/2/svp ./,/2/punct",
        "{}/NN/2/sb freuen/VVFIN/0/ROOT sich/PRF/2/oa ./,/2/punct",
        "{}/NN/2/sb spielen/VVFIN/0/ROOT eine/ART/4/nk rolle/NN/2/oa ./,/2/punct",
    ]
    nouns = [first + last for first in ("haus", "stadt", "geld") for last in "abcdefghijkl"]
    text = "".join(parse(one.format(noun)) + "\n" for noun in nouns for one in sentences)
    fastajl.preprocess(write("input", text))
    fastajl.train(epochs=1)
    typed = ["sich freuen", "eine Rolle spielen", "spielen eine Rolle", "ablehnen"]
    rows = {row["phrase"]: row for row in fastajl.score(typed)}
    assert {row["count"] for row in rows.values()} == {len(nouns)}
    assert rows["freuen sich"]["class"] == "phrasal verb"
    marked = fastajl.tag(write("new", parse(sentences[1].format("kind"))), threshold=0)
    assert [one["expression"] for one in marked[0]["expressions"]] == ["sich freuen"]
    table = fastajl.load("model.h5").expressions
    cited = {table.expression(row) for row in range(len(table))}
    assert {"ablehnen", "sich freuen", "eine rolle spielen"} <= cited
