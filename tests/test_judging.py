"""`score --uses`, and `evaluate` on uses and on marked sentences."""

import pytest
from sklearn.metrics import roc_auc_score

import fastajl
from tests.conftest import write
from tests.planted_parses import IDIOMS, planted_parse

USES = [
    ("spill the beans", "The sailor spilled the beans near the harbour.", "idiomatic"),
    ("kick the bucket", "The farmer kicked a muddy bucket near the cow in the barn.", "literal"),
    ("spill the beans", "The cook spilled a hot bean in the kitchen pot.", "literal"),
    ("kick the bucket", "The lawyer kicked the bucket in the office.", "idiomatic"),
]


def table(rows):
    return write("uses.tsv", "phrase\tsentence\tuse\n" + "".join("\t".join(r) + "\n" for r in rows))


def test_each_row_is_scored_in_its_sentence_and_in_order(cli, parsed_model):
    rows = cli("score", "--uses", table(USES + USES[:1]), "-m", parsed_model, "--json").json
    assert [(row["phrase"], row["sentence"]) for row in rows] == [u[:2] for u in USES + USES[:1]]
    scores = [row["score"] for row in rows]
    assert 0 < max(scores[0], scores[3]) < min(scores[1], scores[2]) < 1
    for model in (parsed_model, [parsed_model] * 2):
        backward = fastajl.score(model=model, uses=table(USES[::-1]))
        assert [row["score"] for row in backward] == pytest.approx(scores[3::-1], abs=1e-5)
    assert USES[0][1] in cli("score", "--uses", "uses.tsv", "-m", parsed_model).out


def test_unknown_and_absent_phrases_keep_their_rows(parsed_model, caplog):
    odd = [("x y", "The cook x y.", ""), ("x y", "Nothing.", ""), ("red tape", "A red cow.", "")]
    unknown, absent, part, last = fastajl.score(
        model=parsed_model, uses=table(odd + USES[:1]), explain=True
    )
    assert [row["found"] for row in (unknown, absent, part, last)] == [True, False, False, True]
    assert absent["score"] == 0.5 and not any(absent["parts"].values())
    assert 0 < unknown["score"] < 1 and "2 sentence(s) lack a word" in caplog.text
    (alone,) = fastajl.score(model=parsed_model, uses=table(USES[:1]))
    assert last["score"] == pytest.approx(alone["score"], abs=1e-5)


def test_uses_need_a_model_of_sentences_and_no_other_phrases(cli, model, parsed_model):
    assert "not trained on sentences" in cli("score", "--uses", table(USES), "-m", model).err
    assert "not both" in cli("score", "a b", "--uses", "uses.tsv", "-m", parsed_model).err
    assert "both literal and idiomatic" in cli("evaluate", table(USES[:1]), "-m", parsed_model).err


def test_a_table_of_uses_is_evaluated_by_the_area_under_the_curve(cli, parsed_model):
    wrong = ("pave the way", "The cook paved the way in the kitchen.", "literal")
    uses = [*USES, wrong, (*USES[1][:2], "idiomatic")]
    scores = [row["score"] for row in fastajl.score(model=parsed_model, uses=table(uses))]
    (result,) = fastajl.evaluate(table([*uses, (*wrong[:2], "")]), parsed_model)
    assert result["auc"] == pytest.approx(roc_auc_score([u[2] == "literal" for u in uses], scores))
    assert (result["items"], result["unmarked"]) == (6, 1) and result["auc"] < 1
    outcome = cli("evaluate", "uses.tsv", "-m", parsed_model, "--against", parsed_model)
    assert f"AUC {result['auc']:.3f}" in outcome.out and "difference 0" in outcome.out


def test_marking_is_right_only_for_exactly_the_marked_words(cli, parsed_model):
    text = planted_parse(10, idioms={"give up": IDIOMS["give up"]})
    sentences = [one for one in text.split("\n\n") if "gave up" in one][:4]
    marks = [{3: "1:VPC.full", 4: "1"}] * 2 + [{2: "1:VID", 3: "1", 4: "1"}, {}]
    lines = ["# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE"]
    for sentence, own in zip(sentences, marks, strict=True):
        tokens = [line for line in sentence.splitlines() if line[0] != "#"]
        lines += [f"{line}\t{own.get(at, '*')}" for at, line in enumerate(tokens, 1)] + [""]
    (result,) = fastajl.evaluate(write("gold.cupt", "\n".join([*lines, ""])), parsed_model)
    assert (result["precision"], result["recall"], result["f1"]) == (2 / 4, 2 / 3, 4 / 7)
    assert result["recall_by_category"] == {"VPC.full": 1, "VID": 0}
    assert "F1 0.571" in cli("evaluate", "gold.cupt", "-m", parsed_model).out
    assert "give a .cupt file" in cli("evaluate", write("plain", text), "-m", parsed_model).err
