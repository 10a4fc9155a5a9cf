import csv
from pathlib import Path

import h5py
import numpy as np
import pytest
from gensim.models import KeyedVectors

import fastajl
from fastajl.api.queries import opened
from fastajl.corpus.corpus import load_corpus
from fastajl.support.parallel import Threads
from fastajl.training.settings import choose
from fastajl.training.tuple_task import TupleTask
from tests.conftest import command, write
from tests.planted import IDIOMS, ODD
from tests.twin import Twin, sigmoid


@pytest.mark.parametrize("settings", [{}, {"agreement": True}, {"alpha": 0.5}], ids=str)
def test_the_model_computes_what_was_trained(corpus, settings):
    fastajl.train(corpus, epochs=5, threads=1, **settings)
    model, data = fastajl.load(), load_corpus(corpus)
    task = TupleTask(data, choose(**settings), Threads(1))
    for name, live in list(vars(task.parameters(task.live())).items()):
        live[...] = getattr(model.parameters, name)
    assert task.accuracy() == fastajl.info("model.h5")["dev_accuracy"]
    rows, twin = data.table.rows[::50].tolist(), Twin(task)
    vocabularies = [[*words, ""] for words in data.table.vocabularies]
    spelled = [
        tuple(words[at] for words, at in zip(vocabularies, row, strict=True)) for row in rows
    ]
    found = model.plausibility([words if words[3] else words[:3] for words in spelled])
    np.testing.assert_allclose(found, [sigmoid(twin.score(*row)) for row in rows], atol=1e-5)


def test_vectors_follow_equations_12_and_16(model):
    model, phrase = fastajl.load(model), IDIOMS[0]
    alpha = model.alpha(phrase)
    composed, whole = (model.vector(phrase, form) for form in ("composed", "noncompositional"))
    np.testing.assert_allclose(
        model.vector(phrase), alpha * composed + (1 - alpha) * whole, atol=1e-6
    )
    noun, pair, clause = model.vector(["agent0a", phrase, f"agent0a {phrase}"])
    np.testing.assert_allclose(clause, noun * pair, atol=1e-6)
    assert model.alpha(IDIOMS).shape == (len(IDIOMS),) and model.alpha([]).shape == (0,)
    unseen = ("verb0a", "thing3c")
    np.testing.assert_array_equal(model.vector(unseen), model.vector(unseen, "composed"))
    for call in (
        lambda: model.vector("verb0a zzz"),
        lambda: model.vector(unseen, "noncompositional"),
    ):
        with pytest.raises(fastajl.FastajlError):
            call()


def test_a_score_says_what_it_rests_on(cli, model, caplog):
    phrases = IDIOMS[0], "verb0a thing3c", "verb0a thing0zz", "x y"
    rows = cli("score", *phrases, "-m", model, "--explain", "--json").json
    assert [row["basis"] for row in rows] == ["phrase", "words", "words", "none"]
    assert [row["class"] for row in rows[1:]] == ["unknown"] * 3 and rows[3]["score"] is None
    for row in rows[:3]:
        assert row["score"] == pytest.approx(sigmoid(sum(row["parts"].values())), abs=1e-3)
    assert "unknown word 'thing0zz'; nearest known: verb0a thing0" in caplog.text
    assert rows[0]["subjects"][0].startswith("agent3")
    piped = command("score", "-", "-m", model, "--json", stdin="\n".join(phrases) + "\n\n").json
    assert [row["score"] for row in piped] == [row["score"] for row in rows]
    assert "two words" in cli("score", "word", "-m", model).err


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("Bore  fruits", ["bear", "fruit"]),
        ("kicked the bucket", ["kick", "bucket"]),
        ("kick_bucket", ["kick", "bucket"]),
        ("getting hold", ["get", "hold"]),
        ("gave up hope", ["give up", "hope"]),
        ("told them", ["tell", "they"]),
        ("found firm", ["found", "firm"]),
        ("saw New York", ["see", "new york"]),
        *((f"see {word}", ["see", word]) for word in ODD),
    ],
)
def test_typed_forms_find_their_phrase(odd_model, typed, words):
    (row,) = fastajl.score(typed, odd_model)
    assert (row["words"], row["basis"]) == (words, "phrase")


def test_an_answer_does_not_depend_on_how_many_came_before(model):
    loaded = fastajl.load(model)
    phrases = [" ".join(loaded.listed()[-1]), f"{loaded.listed()[0][0]} nosuchword"]
    first, *later = (fastajl.score(phrases, loaded) for _ in range(20))
    assert [row["basis"] for row in first] == ["phrase", "words"]
    assert all(rows == first for rows in later)


def test_rank_filters(cli, model):
    rows = cli("rank", "-m", model, "--json").json
    assert [row["score"] for row in rows] == sorted(row["score"] for row in rows)
    assert len(rows) == fastajl.info(model)["phrases"]
    assert fastajl.rank(model, verb="verb1a", min_count=70) == [
        row for row in rows if row["words"][0] == "verb1a" and row["count"] >= 70
    ]
    write("done.csv", cli("rank", "-m", model, "--csv", "--top", 4).out)
    assert fastajl.rank(model, exclude="done.csv") == rows[4:]
    first = fastajl.rank(model, by="verb")[0]
    own = [row["score"] for row in rows if row["words"][0] == first["phrase"]]
    assert (first["score"], first["phrases"]) == (pytest.approx(np.mean(own)), len(own))
    assert "no phrase has the verb" in cli("rank", "-m", model, "--verb", "zzz").err
    assert rows[0]["phrase"] in cli("rank", "-m", model).out.splitlines()[1]


def test_every_list_counts(cli, corpus, model, caplog):
    rows = fastajl.rank(model)
    first, second = (write(f"list-{at}", rows[at]["phrase"]) for at in range(2))
    outcome = cli("rank", "-m", model, "--exclude", first, "--exclude", second, "--json")
    assert outcome.json == rows[2:] and "takes one value" not in caplog.text
    lists = "--phrases", first, "--phrases", second, "--phrase-threshold", 10**6
    assert cli("preprocess", corpus, *lists, "--json").json["phrases"] == 2


def test_a_value_that_is_overridden_gets_a_note(cli, model, caplog):
    outcome = cli("rank", "-m", model, "--top", 1, "--json", "--top=3", "--json")
    assert len(outcome.json) == 3
    assert caplog.messages == ["--top takes one value, so only the last is used: 3"]


@pytest.mark.parametrize("phrase", ["place21", "verb2b thing2c", "agent2a verb2b thing2c"])
def test_neighbours_share_the_topic(cli, model, phrase):
    rows = cli("neighbors", phrase, "-m", model, "--top", 3, "--json").json
    assert len(rows) == 3 and phrase not in [row["phrase"] for row in rows]
    assert all(row["phrase"].split()[-1][:6] == phrase.split()[-1][:6] for row in rows)
    x, y = fastajl.load(model).vector([phrase, rows[0]["phrase"]])
    assert rows[0]["similarity"] == pytest.approx(x @ y / np.sqrt((x @ x) * (y @ y)), abs=1e-5)
    assert "does not know" in cli("neighbors", phrase + "zz", "-m", model).err


def test_an_ensemble_averages_alpha_and_cosines(cli, models):
    (row,), singles = fastajl.score(IDIOMS[0], models), [*map(fastajl.load, models)]
    alphas = [fastajl.score(IDIOMS[0], one)[0]["score"] for one in singles]
    assert (row["score"], row["spread"]) == pytest.approx((np.mean(alphas), np.std(alphas)))
    (near,) = fastajl.neighbors(IDIOMS[0], models, top=1)
    vectors = [one.vector([IDIOMS[0], near["phrase"]]) for one in singles]
    cosines = [x @ y / np.sqrt((x @ x) * (y @ y)) for x, y in vectors]
    assert near["similarity"] == pytest.approx(np.mean(cosines), abs=1e-5)
    fastajl.preprocess(write("other", "".join(f"s{n} piti kava\n" for n in range(99))))
    fastajl.train(epochs=1)
    assert "cannot be combined" in cli("rank", "-m", models[0], "-m", "model.h5").err


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_gensim_loads_the_vectors(odd_model, name, caplog):
    count, model = fastajl.export(name, odd_model), fastajl.load(odd_model)
    loaded = KeyedVectors.load_word2vec_format(name, binary=name.endswith("bin"))
    assert len(loaded) == count and "bear_fruit~2" in caplog.text
    named = {word.replace(" ", "_"): word for word in ODD}
    for key, phrase in (named | {"bear_fruit": "bear_fruit", "bear_fruit~2": "bear fruit"}).items():
        np.testing.assert_allclose(loaded[key], model.vector(phrase), rtol=1e-5)
    assert fastajl.export(name, odd_model, what="phrases") == fastajl.info(odd_model)["phrases"]


def test_scores_stay_text_in_a_spreadsheet(odd_model):
    fastajl.export("scores.csv", odd_model)
    with open("scores.csv", encoding="utf-8-sig", newline="") as file:
        phrases = {row["phrase"] for row in csv.DictReader(file)}
    assert {"'=cmd x", *(f"see {word}" for word in ODD)} <= phrases
    assert fastajl.rank(odd_model, exclude="scores.csv") == []


def test_no_output_replaces_an_input_or_a_strangers_file(cli, corpus, model):
    tuples = corpus.with_name("tuples.txt")
    commands = [("extract", tuples), ("preprocess", tuples), ("train", corpus), ("lsa", tuples)]
    for arguments in [*commands, ("export", "-m", model), ("report", "-m", model)]:
        assert "is not a fastajl" in cli(*arguments, "-o", write("mine", "2 1\na 1\nb 2\n")).err
        assert Path("mine").read_text() == "2 1\na 1\nb 2\n"
    assert (
        cli("extract", tuples, "-o", "ours").status
        == cli("extract", tuples, "-o", "ours").status
        == 0
    )
    assert "also an input" in cli("extract", "ours", "-o", "ours").err
    assert "is not a fastajl corpus" in cli("preprocess", tuples, "-o", model).err


def test_an_ensemble_lemmatises_once(odd_model):
    phrases, both = ["founded firms", "found firm", "finds a firm"], [odd_model, odd_model]
    for rows in (fastajl.score(phrases, both), fastajl.score(phrases, odd_model)):
        assert [row["phrase"] for row in rows] == ["found firm", "found firm", "find firm"]
    alone, joint = (
        {row["phrase"]: row["score"] for row in fastajl.rank(one)} for one in (odd_model, both)
    )
    assert joint == pytest.approx(alone) and alone["found firm"] != alone["find firm"]


@pytest.mark.parametrize("phrase", ["ivory tower", "get into trouble", "kicked off"])
def test_a_model_of_tuples_does_not_score_other_kinds(odd_model, phrase):
    (row,) = fastajl.score(phrase, odd_model, dictionary="none")
    assert (row["kind"], row["score"], row["basis"]) == ("pair", None, "none")


def test_rank_takes_several_words_and_names_the_threshold(cli, odd_model):
    rows = cli("rank", "-m", odd_model, "--verb", "bore", "--verb", "kick", "--json").json
    assert {row["phrase"] for row in rows} == {"bear fruit", "kick bucket"}
    assert fastajl.rank(odd_model, verb=["bear", "kicked"]) == rows
    assert "--phrase-threshold" in cli("rank", "-m", odd_model, "--object", "agent0a").err
    assert "spelling" in cli("rank", "-m", odd_model, "--object", "agent0zz").err


@pytest.mark.parametrize(
    "call",
    [
        lambda model: fastajl.score(float("nan"), model),
        lambda model: fastajl.score([IDIOMS[0], float("nan")], model),
        lambda model: fastajl.neighbors(float("nan"), model),
        lambda model: fastajl.rank(model, verb=[None]),
        lambda model: fastajl.idioms(model, word=3),
        lambda model: fastajl.load(model).alpha([float("nan")]),
    ],
)
def test_what_is_not_text_gets_a_message(model, call):
    with pytest.raises(fastajl.FastajlError, match="text"):
        call(model)


@pytest.mark.parametrize("setting", [{"run": 0}, {"share": -1}, {"run": 1.5}], ids=str)
def test_settings_without_a_flag_are_checked_too(corpus, setting):
    with pytest.raises(fastajl.FastajlError, match=f"{next(iter(setting))} must be"):
        fastajl.train(corpus, **setting)


def test_a_query_reads_and_checks_only_what_it_needs(cli, parsed_model):
    data = bytearray(parsed_model.read_bytes())
    with h5py.File(parsed_model) as root:
        chunk = root["parameters/verb_matrices"].id.get_chunk_info(0)
    data[chunk.byte_offset + chunk.size // 2] ^= 1
    write("model.h5", bytes(data))
    for query in (("score", "kick the bucket", "red tape"), ("idioms", "--top", 9)):
        assert cli(*query, "--json").json == cli(*query, "--json", "-m", parsed_model).json
    with opened("model.h5") as model, pytest.raises(fastajl.FastajlError, match="damaged"):
        model.vector("kick bucket")
    with pytest.raises(fastajl.FastajlError, match="damaged"):
        fastajl.load()


def test_large_arrays_of_weights_take_half_the_room(corpus, monkeypatch):
    fastajl.train(corpus, "exact.h5", epochs=2, threads=1)
    monkeypatch.setattr("fastajl.models.stored.MAX_EXACT", 1000)
    fastajl.train(corpus, "half.h5", epochs=2, threads=1)
    exact, half = (fastajl.load(name).vector(IDIOMS) for name in ("exact.h5", "half.h5"))
    assert half.dtype == np.float32 and 0 < np.abs(exact - half).max() < 2e-3 * np.abs(exact).max()
