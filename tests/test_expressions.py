"""Questions to a model that was trained on sentences."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

import fastajl
from fastajl.lang import kinds
from tests.conftest import write
from tests.planted_parses import IDIOMS, LITERAL, planted_parse

# One phrase of each kind, as (typed, lemmas).
OF_EACH_KIND = {
    "verb-object": ("spilled the beans", "spill bean"),
    "subject-verb": ("the tide turned", "tide turn"),
    "verb-particle": ("gave up", "give up"),
    "verb-preposition-noun": ("took into account", "take into account"),
    "verb-adjective": ("fell short", "fall short"),
    "preposition-noun": ("on the other hand", "on other hand"),
    "adjective-noun": ("Red tape", "red tape"),
    "noun-noun": ("ivory towers", "ivory tower"),
    "noun-preposition-noun": ("a rule of thumb", "rule of thumb"),
    "binomial": ("back and forth", "back and forth"),
}
MORE_IDIOMS = {
    "tide turns": "{Verb}/{verb}/VBD/0/root the/the/DT/3/det tide/tide/NN/4/nsubj "
    "turned/turn/VBD/1/ccomp",
    "fall short": "fell/fall/VBD/0/root short/short/JJ/1/xcomp",
    "ivory tower": "{Verb}/{verb}/VBD/0/root ivory/ivory/NN/3/compound towers/tower/NNS/1/obj",
    "rule of thumb": "{Verb}/{verb}/VBD/0/root a/a/DT/3/det rule/rule/NN/1/obj of/of/IN/5/case "
    "thumb/thumb/NN/3/nmod",
    "back and forth": "{Verb}/{verb}/VBD/0/root back/back/RB/1/advmod and/and/CC/4/cc "
    "forth/forth/RB/2/conj",
    "make way": "made/make/VBD/0/root way/way/NN/1/obj",
    "make the way": "made/make/VBD/0/root the/the/DT/3/det way/way/NN/1/obj",
    "turn a blind eye to": "turned/turn/VBD/0/root a/a/DT/4/det blind/blind/JJ/4/amod "
    "eye/eye/NN/1/obj to/to/IN/7/case the/the/DT/7/det {thing}/{thing}/NN/1/obl",
}


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    text = planted_parse(idioms=IDIOMS | MORE_IDIOMS)
    text = text.replace("\tADP\tRB\t", "\tADV\tRB\t").replace("\tADP\tCC\t", "\tCCONJ\tCC\t")
    fastajl.preprocess(write(folder / "planted.conllu", text), folder / "corpus.h5")
    fastajl.train(folder / "corpus.h5", folder / "model.h5", threads=1, epochs=3)
    return fastajl.load(folder / "model.h5")


def test_planted_idioms_come_first_and_score_low(parsed_model):
    rows = fastajl.idioms(parsed_model)
    confidences = [row["confidence"] for row in rows]
    assert confidences == sorted(confidences, reverse=True)
    planted = {row["phrase"] for row in fastajl.score(IDIOMS, parsed_model)}
    assert planted <= {row["phrase"] for row in rows[: 2 * len(IDIOMS)]}
    idioms, literal = (fastajl.score(some, parsed_model) for some in ([*IDIOMS][:3], LITERAL))
    assert max(row["score"] for row in idioms) < min(row["score"] for row in literal)


def test_a_pair_grows_to_its_whole_expression(every_kind):
    rows = fastajl.score(
        ["turn eye", "turned a blind eye to", "on hand"], every_kind, dictionary="none"
    )
    assert [row["expression"] for row in rows] == [
        *["turn a blind eye to"] * 2,
        "on the other hand",
    ]


def test_two_expressions_of_one_pair_stay_two(every_kind):
    for model in (every_kind, [every_kind] * 2):
        typed = fastajl.score(["made way", "made the way"], model)
        assert [row["expression"] for row in typed] == ["make way", "make the way"]
        ranked = fastajl.rank(model, verb="make", object="way")
        assert {(row["phrase"], row["score"]) for row in ranked} == {
            (row["phrase"], row["score"]) for row in typed
        }


def test_a_rare_wording_is_not_taken_for_the_frozen_one():
    verb = "took/take/VBD/0/root"
    wordings = [f"{verb} barn/barn/NN/1/obj"] * 30 + [
        f"{verb} his/his/PRP$/3/nmod:poss barn/barn/NN/1/obj",
        f"{verb} the/the/DT/3/det barn/barn/NN/1/obj",
    ]
    idioms = {f"wording{number}": one for number, one in enumerate(wordings)}
    text = planted_parse(idioms=idioms).replace("\tADP\tPRP$\t", "\tPRON\tPRP$\t")
    fastajl.preprocess(write("parse.conllu", text))
    fastajl.train(threads=1, epochs=1)
    rows = fastajl.score(["took barn", "took her barn", "took the barn"], "model.h5")
    assert [row["form"].split()[1] for row in rows] == ["barn", "his", "the"]
    assert rows[0]["count"] > 15 * rows[1]["count"]


def test_examples_have_the_usual_wording():
    usual = "{Verb}/{verb}/VBD/0/root at/at/IN/4/case the/the/DT/4/det hands/hand/NNS/1/obl"
    other = "{Verb}/{verb}/VBD/0/root at/at/IN/4/case a/a/DT/4/det hand/hand/NN/1/obl"
    idioms = {"one": usual, "two": usual, "three": other}
    fastajl.preprocess(write("parse.conllu", planted_parse(60, idioms=idioms)))
    fastajl.train(threads=1, epochs=1)
    (row,) = fastajl.score("at the hands", "model.h5", explain=True)
    assert ["at the hands" in one["text"] for one in row["examples"]] == [True] * 3


def test_what_is_listed_can_be_typed_back(every_kind):
    rows = fastajl.idioms(every_kind, top=40)
    for column in ("phrase", "expression", "form"):
        again = fastajl.score([row[column] for row in rows], every_kind, dictionary="none")
        for row, one in zip(rows, again, strict=True):
            # A wording with its slot filled may be that of a longer row too.
            is_longer = column == "form" and one["form"] == row["form"]
            assert one["basis"] == "phrase" and (one["phrase"] == row["phrase"] or is_longer)


def test_a_fragment_is_no_row(every_kind):
    listed = {" ".join(row["words"]) for row in fastajl.idioms(every_kind)}
    assert {"take into account", "on other hand", "rule of thumb"} <= listed
    assert not listed & {"into account", "other hand", "on hand", "of thumb", "blind eye"}


def test_a_form_is_one_that_the_corpus_has(parsed_model):
    text = parsed_model.with_name("planted.conllu").read_text().lower()
    rows = fastajl.idioms(parsed_model, kind=["verb-object", "adjective-noun", "preposition-noun"])
    assert len(rows) > 50 and all(row["form"] in text for row in rows)
    (row,) = (row for row in rows if row["words"] == ["spill", "bean"])
    assert row["form"] == "spilled the beans"


@pytest.mark.parametrize("kind", kinds.EXTRACTED)
def test_each_kind_is_scored_ranked_and_has_neighbours(every_kind, kind):
    typed, lemmas = OF_EACH_KIND[kind]
    (row,) = fastajl.score(typed, every_kind)
    assert (row["kind"], row["words"], row["basis"]) == (kind, lemmas.split(), "phrase")
    assert ("alpha" in row) == (kind == "verb-object")
    (joint,) = fastajl.score(typed, [every_kind] * 2)
    assert joint == row | {"spread": 0, "members": [row["score"]] * 2}
    for model in (every_kind, [every_kind] * 2):
        ranked = fastajl.rank(model, kind=kind)
        assert {one["kind"] for one in ranked} == {kind}
        assert (row["words"], row["score"]) in [(one["words"], one["score"]) for one in ranked]
        near = fastajl.neighbors(typed, model, top=3)
        assert len(near) == 3 and lemmas not in [one["phrase"] for one in near]
        assert 1.001 > near[0]["similarity"] >= near[2]["similarity"] > 0


@pytest.mark.parametrize(
    ("typed", "lemmas"),
    [
        ("Spilled the beans.", "spill bean"),
        ("“spill the beans”", "spill bean"),
        ("(kicked the bucket)", "kick bucket"),
        ("kick_the_bucket", "kick bucket"),
        ("kicking buckets", "kick bucket"),
        ("take sth into account", "take into account"),
        ("took the letters into account", "take into account"),
        ("took it into account", "take into account"),
        ("red-tape", "red tape"),
        ("give something up", "give up"),
    ],
)
def test_typed_phrases_find_their_expression(parsed_model, typed, lemmas):
    (row,) = fastajl.score(typed, parsed_model)
    assert (row["words"], row["basis"], row["typed"]) == (lemmas.split(), "phrase", typed)


@pytest.mark.parametrize(
    ("typed", "kind", "basis"),
    [
        ("anchored the onions", "verb-object", "words"),
        ("salty goat", "adjective-noun", "words"),
        ("goat cabinet", "noun-noun", "words"),
        ("spilled into the bucket", "verb-preposition-noun", "words"),
        ("boiled up", "verb-particle", "words"),
        ("the the", "pair", "none"),
    ],
)
def test_an_unseen_phrase_is_of_the_kind_that_its_words_fit(every_kind, typed, kind, basis):
    (row,) = fastajl.score(typed, every_kind)
    assert (row["kind"], row["basis"], row["count"]) == (kind, basis, 0)
    assert (row["class"], row["score"] is None) == ("unknown", basis == "none")


@pytest.mark.parametrize("typed", ["at the end of the red tape", "kick the bucket into the net"])
def test_a_long_phrase_is_never_scored_by_two_of_its_words(parsed_model, typed):
    (row,) = fastajl.score(typed, parsed_model)
    assert (row["phrase"], row["kind"], row["class"], row["score"]) == (
        typed,
        "other",
        "unknown",
        None,
    )


def test_a_word_is_not_mixed_with_the_lemma_that_it_looks_like():
    def lemmas(word):
        rows = fastajl.idioms("en", word=word)
        assert rows
        return [set(row["words"]) for row in rows if word not in row["expression"].split()]

    for word in ("ring", "wound", "building"):
        assert all(word in own for own in lemmas(word))
    assert any("hand" in own for own in lemmas("hands"))


def test_a_word_that_is_left_out_is_named(parsed_model, caplog):
    rows = fastajl.score(["kicked the salty bucket", "took the letter into account"], parsed_model)
    assert [row.get("ignored") for row in rows] == [["salty"], ["letter"]]
    assert "kick bucket: scored without 'salty'" in caplog.text


def test_a_phrase_of_no_kind_is_said_to_have_no_score(parsed_model, caplog):
    (row,) = fastajl.score("salty spill the beans muddy goat", parsed_model)
    assert row["basis"] == "none" and "so it has no score" in caplog.text


def test_neighbours_of_a_pair_draw_on_both_models(parsed_model):
    model = fastajl.load(parsed_model)
    near = fastajl.neighbors("milk goat", model, top=1)[0]
    pair = ["milk goat", near["phrase"]]
    cosines = [np.prod(one.embed(pair).vectors, axis=0).sum() for one in (model, model.contexts)]
    assert near["similarity"] == pytest.approx(np.mean(cosines), abs=1e-4)


def test_unknown_words_are_named(cli, parsed_model, caplog):
    (row,) = cli("score", "x y", "-m", parsed_model, "--explain", "--json").json
    assert (row["score"], row["basis"], row["unknown"]) == (None, "none", ["x", "y"])
    assert "unknown word 'x', 'y'" in caplog.text
    assert "x y" in cli("score", "x y", "-m", parsed_model, "--explain").out
    assert "two words" in cli("score", "bean", "-m", parsed_model).err
    assert "does not know" in cli("neighbors", "x y", "-m", parsed_model).err


def test_a_model_of_verbs_and_objects_has_no_vote_on_a_compound(every_kind):
    rows = [f"s{n}\t{pair}\n" for n in range(30) for pair in ("spill\tbean", "kick\ttower")]
    fastajl.preprocess(write("tuples.tsv", "".join(rows)))
    fastajl.train(epochs=1, threads=1)
    compound, pair = fastajl.score(["ivory tower", "spill bean"], [every_kind, "model.h5"])
    assert compound["kind"] == "noun-noun" and compound["spread"] == 0
    assert compound["score"] == compound["members"][0]
    assert pair["score"] == pytest.approx(np.mean(pair["members"]))


def test_examples_reach_every_list(cli, parsed_model):
    lines = parsed_model.with_name("planted.conllu").read_text().splitlines()
    (row,) = fastajl.score("kick the bucket", parsed_model, explain=True)
    assert row["examples"] and row["fixedness"]["article"]["the"] > 0.75
    for example in row["examples"]:
        number = int(example["source"].rpartition(":")[2])
        assert "kicked" in example["text"] and "bucket" in example["text"]
        assert f"# text = {example['text']}" in lines[max(number - 3, 0) : number + 1]
    for command in (
        ("score", "kick the bucket", "--explain"),
        ("rank", "--verb", "kick"),
        ("rank", "--verb", "kick", "--csv"),
        ("idioms", "--word", "bucket", "--examples"),
    ):
        assert row["examples"][0]["text"] in cli(*command, "-m", parsed_model).out
    explained = cli("score", "kick the bucket", "--explain", "-m", parsed_model).out
    said = [one["says"] for one in row["evidence"] if one["score"]]
    assert said and all(sentence in explained for sentence in said)


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        (("--kind", "adjective-noun"), lambda row: row["kind"] == "adjective-noun"),
        (
            ("--kind", "Verb particle", "--kind", "binomial"),
            lambda row: row["kind"] == "verb-particle",
        ),
        (("--class", "phrasal-verb"), lambda row: row["class"] == "phrasal verb"),
        (("--word", "Beans"), lambda row: "bean" in row["words"]),
        (
            ("--word", "took", "--word", "account"),
            lambda row: {"take", "account"} <= {*row["words"]},
        ),
        (("--min-count", 100), lambda row: row["count"] >= 100),
    ],
)
def test_idioms_filters(cli, parsed_model, options, holds):
    every, rows = (cli("idioms", "-m", parsed_model, "--json", *o).json for o in ((), options))
    assert rows == list(filter(holds, every)) and 0 < len(rows) < len(every)
    assert cli("idioms", "-m", parsed_model, "--json", "--top", 1, *options).json == rows[:1]


def test_a_wrong_filter_gets_a_message(cli, parsed_model, caplog):
    for options in (("--kind", "verb"), ("--class", "proverb"), ("--top", 0)):
        outcome = cli("idioms", "-m", parsed_model, *options)
        assert outcome.status and f"{options[0]} must be" in outcome.err
    assert fastajl.idioms(parsed_model, word="zzz") == [] and "no expression" in caplog.text
    failed = cli("rank", "-m", parsed_model, "--kind", "adjective-noun", "--object", "sailor")
    assert "last word" in failed.err and "--phrase-threshold" in failed.err


def test_the_csv_holds_the_list_and_can_be_read_back(cli, parsed_model):
    text, rows = cli("idioms", "-m", parsed_model, "--csv").out, fastajl.idioms(parsed_model)
    for row, cells in zip(rows, csv.DictReader(io.StringIO(text)), strict=True):
        assert all(cells[name] == str(row[name]) for name in ("phrase", "form", "class", "count"))
        assert float(cells["confidence"]) == pytest.approx(row["confidence"], abs=1e-5)
    write("done.csv", text)
    for kind in ("verb-object", "verb-particle", "preposition-noun"):
        left = {row["phrase"] for row in fastajl.rank(parsed_model, kind=kind, exclude="done.csv")}
        assert not left & {row["phrase"] for row in rows}


def test_an_ensemble_lists_what_its_members_list(parsed_model):
    alone, joint = fastajl.idioms(parsed_model), fastajl.idioms([parsed_model] * 2, examples=True)
    one, other = (
        {row["phrase"]: (row["score"], row["confidence"], row["class"]) for row in rows}
        for rows in (alone, joint)
    )
    assert one == other and joint[0]["examples"]


def test_a_model_of_tuples_lists_its_pairs_and_says_what_it_lacks(cli, model, caplog):
    rows = cli("idioms", "-m", model, "--json").json
    assert len(rows) == fastajl.info(model)["phrases"] and "Trained on a parse" in caplog.text
    assert set(rows[0]) >= set("phrase words kind form class confidence score count".split())
    assert np.mean([row["score"] for row in rows[:10]]) < np.mean([row["score"] for row in rows])
    assert fastajl.score(rows[0]["phrase"], model)[0]["class"] == rows[0]["class"]
    assert "not trained on sentences" in cli("idioms", "-m", model, "--in", write("t", "Hi.")).err


@pytest.mark.parametrize("what", ["all", "phrases", "contexts"])
@pytest.mark.parametrize("members", [1, 2])
def test_exported_vectors_cover_every_kind(every_kind, what, members):
    count = fastajl.export("vectors.txt", [every_kind] * members, what=what)
    vectors = KeyedVectors.load_word2vec_format("vectors.txt")
    assert len(vectors) == count and np.isfinite(vectors.vectors).all()
    assert all(vectors[lemmas.replace(" ", "_")].any() for _, lemmas in OF_EACH_KIND.values())


def test_exported_scores_and_ratings_cover_every_kind(every_kind):
    fastajl.export("scores.csv", every_kind)
    rows = csv.DictReader(Path("scores.csv").read_text("utf-8-sig").splitlines())
    assert {row["kind"] for row in rows} == set(kinds.NAMES)
    scored = fastajl.score([typed for typed, _ in OF_EACH_KIND.values()], every_kind)
    ratings = "".join(f"{row['typed']},{5 * row['score']}\n" for row in scored)
    (result,) = fastajl.evaluate(write("ratings.csv", "phrase,rating\n" + ratings), every_kind)
    assert (result["spearman"], result["covered"]) == (pytest.approx(1), len(kinds.EXTRACTED))
