"""Each kind of phrase, its wording, and each parser's labels."""

import pytest

from fastajl.io.options import Reading
from fastajl.lang import grammar as g
from fastajl.lang import kinds
from fastajl.phrases.extractor import Extractor
from tests.conftest import write
from tests.trees import parse, phrases_in, sentences_in, tuples_in

# A kind, its phrases, and a sentence with UD's labels and with spaCy's.
CASES = [
    (
        "verb-object",
        "give up hope",
        "they/PRP/2/nsubj give/VBD/0/root all/DT/4/det hope/NN/2/obj up/RP/2/compound:prt",
        "they/PRP/2/nsubj give/VBD/0/ROOT all/DT/4/det hope/NN/2/dobj up/RP/2/prt",
    ),
    (
        "verb-object",
        "pave path; pave way",
        "way/NN/5/nsubj:pass and/CC/3/cc path/NN/1/conj be/MD/5/aux:pass pave/VBN/0/root",
        "way/NN/5/nsubjpass and/CC/1/cc path/NN/1/conj be/MD/5/auxpass pave/VBN/0/ROOT",
    ),
    (
        "verb-object",
        "spill bean",
        "bean/NNS/0/root that/WDT/4/obj he/PRP/4/nsubj spill/VBD/1/acl:relcl",
        "bean/NNS/0/ROOT that/WDT/4/dobj he/PRP/4/nsubj spill/VBD/1/relcl",
    ),
    (
        "subject-verb",
        "tide go out; tide turn",
        "tide/NN/0/root that/WDT/3/nsubj turn/VBD/1/acl:relcl and/CC/5/cc go/VBD/3/conj "
        "out/RP/5/compound:prt",
        "tide/NN/0/ROOT that/WDT/3/nsubj turn/VBD/1/relcl and/CC/3/cc go/VBD/3/conj out/RP/5/prt",
    ),
    (
        "subject-verb",
        "",
        "tide/NN/3/nsubj:pass be/MD/3/aux:pass turn/VBN/0/root",
        "tide/NN/3/nsubjpass be/MD/3/auxpass turn/VBN/0/ROOT",
    ),
    (
        "verb-particle",
        "carry out; go back",
        "carry/VB/0/root it/PRP/1/obj out/RP/1/compound:prt go/VB/1/conj back/RB/4/advmod",
        "carry/VB/0/ROOT it/PRP/1/dobj out/RP/1/prt go/VB/1/conj back/RB/4/advmod",
    ),
    (
        "verb-preposition-noun",
        "take into account",
        "take/VBD/0/root the/DT/3/det cost/NN/1/obj into/IN/5/case account/NN/1/obl",
        "take/VBD/0/ROOT the/DT/3/det cost/NN/1/dobj into/IN/1/prep account/NN/4/pobj",
    ),
    (
        "verb-preposition-noun",
        "put at risk",
        "it/PRP/2/nsubj:pass put/VBN/0/root at/IN/4/case risk/NN/2/obl by/IN/6/case war/NN/2/obl",
        "it/PRP/2/nsubjpass put/VBN/0/ROOT at/IN/2/prep risk/NN/3/pobj by/IN/2/agent war/NN/5/pobj",
    ),
    (
        "verb-adjective",
        "fall short",
        "it/PRP/2/nsubj fall/VBD/0/root far/RB/4/advmod short/JJ/2/xcomp",
        "it/PRP/2/nsubj fall/VBD/0/ROOT far/RB/4/advmod short/JJ/2/acomp",
    ),
    (
        "preposition-noun",
        "out of hand; out of mind",
        "be/MD/4/cop out/IN/4/case of/IN/2/fixed hand/NN/5/obl go/VB/0/root or/CC/7/cc "
        "mind/NN/4/conj",
        "be/VB/0/ROOT out/IN/1/prep of/IN/2/prep hand/NN/3/pobj or/CC/4/cc mind/NN/4/conj",
    ),
    (
        "preposition-noun",
        "in trouble",
        "he/PRP/4/nsubj be/MD/4/cop in/IN/4/case trouble/NN/0/root",
        "he/PRP/2/nsubj be/MD/0/ROOT in/IN/2/prep trouble/NN/3/pobj",
    ),
    (
        "adjective-noun",
        "red tape; sticky tape",
        "red/JJ/3/amod sticky/JJ/3/amod tape/NN/0/root",
        "red/JJ/3/amod sticky/JJ/3/amod tape/NN/0/ROOT",
    ),
    (
        "noun-noun",
        "ivory tower",
        "ivory/NN/2/compound tower/NN/0/root today/NN/2/nmod:tmod",
        "ivory/NN/2/compound tower/NN/0/ROOT today/NN/2/npadvmod",
    ),
    (
        "noun-preposition-noun",
        "rule of thumb",
        "rule/NN/0/root of/IN/3/case thumb/NN/1/nmod",
        "rule/NN/0/ROOT of/IN/1/prep thumb/NN/2/pobj",
    ),
    (
        "binomial",
        "back and forth",
        "go/VB/0/root back/RB/1/advmod and/CC/4/cc forth/RB/2/conj",
        "go/VB/0/ROOT back/RB/1/advmod and/CC/2/cc forth/RB/2/conj",
    ),
    (
        "binomial",
        "",
        "salt/NN/0/root and/CC/4/cc black/JJ/4/amod pepper/NN/1/conj",
        "salt/NN/0/ROOT and/CC/1/cc black/JJ/4/amod pepper/NN/1/conj",
    ),
]


def test_every_kind_has_a_case():
    assert {kind for kind, phrases, *_ in CASES if phrases} == set(kinds.EXTRACTED)


@pytest.mark.parametrize(("kind", "phrases", "ud", "spacy"), CASES, ids=[one[1] for one in CASES])
def test_a_kind_in_both_schemes(kind, phrases, ud, spacy):
    assert (phrases_in(parse(ud), kind), phrases_in(parse(spacy), kind)) == (phrases, phrases)


@pytest.mark.parametrize(
    ("kind", "wording", "ud", "spacy"),
    [
        (
            "verb-object",
            ("the", "long", 0),
            "pave/VBD/0/root the/DT/5/det hard/JJ/5/amod long/JJ/5/amod way/NN/1/obj "
            "for/IN/7/case peace/NN/1/obl",
            "pave/VBD/0/ROOT the/DT/5/det hard/JJ/5/amod long/JJ/5/amod way/NN/1/dobj "
            "for/IN/5/prep peace/NN/6/pobj",
        ),
        (
            "verb-object",
            ("her", "two", 1),
            "her/PRP$/3/nmod:poss two/CD/3/nummod leg/NNS/4/nsubj:pass pull/VBN/0/root",
            "her/PRP$/3/poss two/CD/3/nummod leg/NNS/4/nsubjpass pull/VBN/0/ROOT",
        ),
        (
            "adjective-noun",
            ("a", "", 0),
            "a/DT/3/det red/JJ/3/amod herring/NN/4/obj see/VB/0/root",
            "a/DT/3/det red/JJ/3/amod herring/NN/4/dobj see/VB/0/ROOT",
        ),
    ],
)
def test_wording(kind, wording, ud, spacy):
    for sentence in (ud, spacy):
        (sentences,), lexicon = sentences_in(write("input", parse(sentence)))
        rows = Extractor(lexicon, Reading(), with_wordings=True)(sentences).occurrences
        (row,) = rows[rows[:, g.KIND] == kinds.NAMES.index(kind)]
        forms = [*map(lexicon.form, sentences.words), ""]
        words = (forms[row[at]] for at in (g.ARTICLE, g.MODIFIER))
        assert (*words, row[g.PASSIVE]) == wording


SCHEMES = {
    "Stanford's agent": (
        "car/NN/3/nsubjpass be/VBD/3/auxpass sell/VBN/0/root by/IN/3/prep man/NN/4/pobj "
        "in/IN/3/prep town/NN/6/pobj",
        "man sell car; man sell car in town",
    ),
    "Stanford's, as CoreNLP writes them": (
        "toy/NN/2/nn car/NN/0/ROOT sell/VBN/2/vmod by/IN/3/prep man/NN/4/pobj",
        "man sell car",
    ),
    "TIGER's auxiliary": (
        "hund/NN/2/sb haben/VAFIN/0/ROOT katze/NN/6/oa in/APPR/6/mo hof/NN/4/nk jagen/VVPP/2/oc",
        "hund jagen katze; hund jagen katze in hof",
    ),
    "TIGER's passives": (
        "buch/NN/2/sb werden/VAFIN/0/ROOT von/APPR/5/sbp frau/NN/3/nk schreiben/VVPP/2/oc "
        "und/KON/5/cd lesen/VVPP/6/cj",
        "lesen buch; frau schreiben buch",
    ),
    "TIGER's conjuncts": (
        "hund/NN/2/sb jagen/VVFIN/0/ROOT katze/NN/2/oa und/KON/3/cd maus/NN/4/cj",
        "hund jagen katze; hund jagen maus",
    ),
    "TIGER's relative clause": (
        "buch/NN/0/ROOT der/PRELS/4/oa frau/NN/5/sb lesen/VVPP/5/oc haben/VAFIN/1/rc",
        "frau lesen buch",
    ),
    "TIGER's control": (
        "frau/NN/2/sb lassen/VVFIN/0/ROOT kind/NN/2/oa buch/NN/5/oa lesen/VVINF/2/oc",
        "frau lassen kind; kind lesen buch",
    ),
    "TIGER's separable verb": (
        "firma/NN/2/sb stellen/VVFIN/0/ROOT bau/NN/2/oa ein/PTKVZ/2/svp",
        "firma einstellen bau",
    ),
    "Tanl": (
        "cane/S/2/subj cacciare/V/0/ROOT gatto/S/2/obj in/E/2/comp casa/S/4/prep",
        "cane cacciare gatto; cane cacciare gatto in casa",
    ),
    "UD's reflexive verb": (
        "petr/NN/2/nsubj přijít/VERB/0/root se/PRON/4/expl:pv učit/VERB/2/conj báseň/NN/4/obj",
        "petr učit báseň",
    ),
    "UD's reflexive passive": (
        "se/PRON/2/expl:pass stavět/VERB/0/root dům/NN/2/nsubj",
        "stavět dům",
    ),
    "UD's causative": (
        "il/PRON/3/nsubj:caus faire/AUX/3/aux:caus lire/VERB/0/root livre/NN/3/obj "
        "à/IN/6/case enfant/NN/3/iobj:agent",
        "enfant lire livre",
    ),
}


@pytest.mark.parametrize(("sentence", "expected"), SCHEMES.values(), ids=SCHEMES)
def test_label_schemes(cli, sentence, expected):
    assert tuples_in(cli, write("input", parse(sentence)), "--keep-subjectless") == expected


def test_german_tags_say_more_than_uds_labels():
    prefix = "er/PPER/2/nsubj stellen/VVFIN/0/root fest/PTKVZ/2/advmod"
    assert phrases_in(parse(prefix), "verb-particle") == "stellen fest"
    for label in ("advmod", "mark"):
        adjective = f"es/PPER/2/nsubj gehen/VVFIN/0/root schief/ADJD/2/{label}"
        assert phrases_in(parse(adjective), "verb-adjective") == "gehen schief"
