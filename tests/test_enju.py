"""The relations are written after the examples in Enju's manual; they are not its own output."""

import random
from collections import Counter

import conllu
import pytest

from fastajl.io.enju import as_conllu
from fastajl.io.files import Block
from tests.conftest import CASES, write
from tests.test_tables import EXPECTED, rows_of

ENJU = (CASES / "enju.txt").read_text("utf-8")


def relations(sentence, predicates):
    """Words as form[/base]/TAG; predicates as "position type ARG1 ARG2…", with - for none."""
    words = {"-": ["UNKNOWN"] * 4 + ["-1"]}
    for at, word in enumerate(sentence.split()):
        *forms, tag = word.split("/")
        words[str(at)] = [forms[0], forms[-1], tag, tag, str(at)]
    return "".join(
        "\t".join([*words[at], f"{kind}_arg{'1234'[: len(arguments)]}", f"ARG{n}", *words[one]])
        + "\n"
        for at, kind, *arguments in map(str.split, predicates.split(";"))
        for n, one in enumerate(arguments, 1)
    )


def converted(text):
    blocks = as_conllu([Block(1, text.encode())], "in", None, Counter())
    return conllu.parse("".join(block.text for block in blocks))


GIVE_TO = "she/PRP give/VBD ink/NN to/TO ann/NNP"


@pytest.mark.parametrize(
    ("sentence", "predicates", "expected"),
    [
        ("she/PRP give/VBD tom/NNP pen/NN", "1 verb 0 2 3", "she give pen"),
        ("she/PRP give/VBD tom/NNP this/DT", "1 verb 0 2 3", None),
        (GIVE_TO, "1 verb 0 4 2; 3 dtv - 4", "she give ink; she give ink to ann"),
        (GIVE_TO, "1 verb 0 3 2; 3 dtv - 4", "she give ink; she give ink to ann"),
        (GIVE_TO, "1 verb 0 2 4; 3 dtv - 4", "she give ink; she give ink to ann"),
        ("mary/NNP consider/VBZ john/NNP fool/NN", "1 verb 0 2 3", "mary consider john"),
        ("we/PRP paint/VBD door/NN colour/NN", "1 verb 0 2 3; 3 noun 2", "we paint door"),
        ("we/PRP find/VBD door/NN open/JJ", "1 verb 0 2 3; 3 adj 2", "we find door"),
        (
            "he/PRP be/VBD elect/VBN mayor/NN by/IN town/NN",
            "1 aux 0 2; 2 verb 5 0 3; 4 lgs - 5",
            "town elect he",
        ),
        (
            "he/PRP be/VBD give/VBN book/NN by/IN town/NN",
            "1 aux 0 2; 2 verb 4 0 3; 4 lgs - 5",
            "town give book",
        ),
        (
            "i/PRP ask/VBD him/PRP to/TO buy/VB car/NN",
            "1 verb 0 2 3; 3 comp 4; 4 verb 2 5",
            "he buy car; i ask he",
        ),
        (
            "i/PRP put/VBD it/PRP on/IN desk/NN",
            "1 verb 0 2 3; 3 prep 2 4",
            "i put it; i put it on desk",
        ),
        (
            "she/PRP write/VBD and/CC direct/VBD film/NN and/CC play/NN",
            "1 verb 0 5; 2 coord 1 3; 3 verb 0 5; 5 coord 4 6",
            "she direct film; she direct play; she write film; she write play",
        ),
        (
            "she/PRP come/VBD and/CC see/VBD film/NN",
            "1 verb 0; 2 coord 1 3; 3 verb 0 4",
            "she see film",
        ),
        ("them/PRP see/VBD her/PRP", "1 verb 0 2", "they see she"),
        (
            "U.S./u-PERIOD-s-PERIOD-/NNP buy/VBD F-16s/f--NUMBER-/NNS",
            "1 verb 0 2",
            "u.s. buy f-16",
        ),
        ("we/PRP use/VBP f-LRB-x-RRB-/f-lrb-x-rrb-/NN", "1 verb 0 2", "we use f(x)"),
    ],
)
def test_logical_arguments(cli, sentence, predicates, expected):
    outcome = cli("extract", write("input", relations(sentence, predicates)))
    if expected:
        assert "; ".join(" ".join(filter(None, row[:5])) for row in rows_of(outcome)) == expected
    else:
        assert "no tuples" in outcome.err


def test_the_tree_has_the_labels_that_other_kinds_of_phrase_need():
    sentence = "he/PRP give/VBD up/RP the/DT old/JJ rule/NN of/IN thumb/NN and/CC ivory/NN tower/NN"
    predicates = "1 verb 0 8; 2 adj 1; 3 det 5; 4 adj 5; 6 prep 5 7; 8 coord 5 10; 9 noun 10"
    (tree,) = converted("\n" + relations(sentence, predicates))
    assert " ".join(f"{word['deprel']}/{word['head']}" for word in tree) == (
        "nsubj/2 root/0 compound:prt/2 det/6 amod/6 obj/2 case/8 nmod/6 cc/11 compound/11 conj/6"
    )
    assert tree.metadata["source"] == "in:2"


def test_a_shared_argument_is_copied_with_no_form():
    (tree,) = (one for one in converted(ENJU) if "bore" in one.metadata["text"])
    assert tree.metadata["text"] == "The plan that bore fruit surprised critics"
    copy = [tree[-1][column] for column in ("form", "lemma", "upos", "xpos", "head", "deprel")]
    assert copy == ["", "plan", "NOUN", "NN", 6, "nsubj"]


def test_any_graph_gives_a_tree():
    chance = random.Random(1)
    tags = "NN NNP PRP VB VBN IN TO RP JJ DT CC".split()
    types = "verb verb prep coord aux comp lgs dtv adj noun det poss conj app".split()
    for _ in range(300):
        sentence = " ".join(f"w/{tag}" for tag in chance.choices(tags, k=6))
        predicates = ";".join(
            f"{at} {chance.choice(types)} {' '.join(chance.choices('012345-', k=3))}"
            for at in range(6)
        )
        (tree,) = converted(relations(sentence, predicates))
        reached = [tree.to_tree()]
        for node in reached:
            reached += node.children
        assert sorted(node.token["id"] for node in reached) == list(range(1, len(tree) + 1))


def test_fragments_and_small_blocks(cli, monkeypatch):
    monkeypatch.setattr("fastajl.io.files.FIRST_BLOCK", 200)
    monkeypatch.setattr("fastajl.io.files.BLOCK", 200)
    fragment = "\nROOT\tROOT\tROOT\tROOT\t-1\tROOT\tROOT\tx\tx\tNN\tNN\t20\nThe\t"
    assert cli("extract", write("input", ENJU.replace("\nThe\t", fragment))).out == EXPECTED


CROWD = relations(
    "and/CC " + "eat/VB fish/NN " * 60,
    ";".join(f"{at} verb - 0; 0 coord {at + 1}" for at in range(1, 120, 2)),
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENJU.replace("\tARG2\tpayment", "", 1), "line 4: not an Enju relation"),
        ('<sentence id="s0" parse_status="success"><cons id="c0">', "without -xml"),
        ('0\t9\tsentence id="s0" parse_status="success"\n', "or -so"),
        (CROWD, "line 1: a sentence of over 1,000 words"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_output_is_named(cli, text, message):
    outcome = cli("extract", write("input", text))
    assert outcome.status == 1 and "input, line " in outcome.err and message in outcome.err
