"""`train --from`."""

import dataclasses
import inspect
import shutil
from pathlib import Path

import numpy as np
import pytest

import fastajl
from fastajl.models import ready
from fastajl.models.scorer import unit
from fastajl.training.loop import Limits
from fastajl.training.settings import LsaSettings, Settings
from tests.conftest import write
from tests.planted_parses import IDIOMS, LITERAL, MUSIC, NEW_IDIOMS, TOPICS, planted_parse
from tests.test_contexts import arrays_of
from tools.make_ready_model import make

# The sea's people with a new verb and new things, a new topic, one old idiom and one new one.
SEA = TOPICS["sea"]._replace(verbs="anchor haul tow", things="boat net dinghy buoy")
OWN_TOPICS = {"sea": SEA, "farm": TOPICS["farm"], "office": TOPICS["office"]} | MUSIC
OWN_IDIOMS = NEW_IDIOMS | {"pave the way": IDIOMS["pave the way"]}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    parse = write(folder / "own.conllu", planted_parse(80, 10, OWN_TOPICS, OWN_IDIOMS, seed=5))
    fastajl.preprocess(parse, folder / "corpus.h5", phrase_threshold=5)
    fastajl.preprocess(parse, folder / "tuples.h5", phrase_threshold=5, sentences=False)
    return folder / "corpus.h5"


@pytest.fixture(scope="module")
def continued(own, parsed_model):
    fastajl.train(own, own.with_name("model.h5"), from_model=parsed_model, threads=1)
    return own.with_name("model.h5")


def rows_of(model, corpus=None):
    scores = fastajl.load(model, corpus=corpus).candidates(explain=True)
    return {(one.kind, one.phrase): one for one in scores}


def test_it_keeps_the_base_and_adds_the_corpus(parsed_model, parsed_corpus, continued):
    before, after = rows_of(parsed_model), rows_of(continued, parsed_corpus)
    assert before.keys() < after.keys()
    assert len(after) - len(before) == fastajl.info(continued)["new_expressions"]
    for name, one in before.items():
        assert after[name].count >= one.count
        if after[name].count == one.count:
            assert after[name].score == pytest.approx(one.score)
            assert after[name].details["examples"] == one.details["examples"]
    idioms = fastajl.score([*IDIOMS, *NEW_IDIOMS], continued)
    literal = fastajl.score([*LITERAL, "tow the dinghy"], continued)
    assert {one["basis"] for one in idioms + literal} == {"phrase"}
    assert max(one["score"] for one in idioms) < min(one["score"] for one in literal)


def test_counts_are_summed_and_examples_are_the_users(own, parsed_model, continued):
    text = own.with_name("own.conllu").read_text()
    for phrase, wording in (("pave way", "paved the way"), ("block rope", "blocked the rope")):
        old, new = (fastajl.score(phrase, m, explain=True)[0] for m in (parsed_model, continued))
        assert new["count"] == old["count"] + text.count(wording) > old["count"]
        assert len(new["examples"]) == 3
        for example in new["examples"]:
            assert "own.conllu" in example["source"] and example["text"] in text
            assert " ".join(example["text"][a:b] for a, b in example["spans"]) == wording


def test_old_words_stay_and_new_ones_join_their_topic(parsed_model, continued):
    old, new = fastajl.load(parsed_model), fastajl.load(continued)
    size = len(old.expressions.words.vectors)
    assert (new.expressions.words.vectors[:size] == old.expressions.words.vectors).all()
    nearest = {one["phrase"] for one in fastajl.neighbors("tow", new, top=3)}
    assert nearest <= set(" ".join(SEA + TOPICS["sea"]).split())
    assert fastajl.score("towed the buoys", new)[0]["phrase"] == "tow buoy"
    pairs = [one.words for one in old.candidates(kind="verb-object") if len(one.words) == 2]
    assert (unit(old.vector(pairs)) * unit(new.vector(pairs))).sum(axis=1).min() > 0.95
    assert np.abs(old.alpha(pairs) - new.alpha(pairs)).max() < 0.05
    assert new.plausibility("sailor tow dinghy") > new.plausibility("clerk tow dinghy")


def test_the_ready_model_is_a_base_and_its_credit_is_kept(
    own, parsed_model, cli, monkeypatch, caplog
):
    caplog.set_level("INFO")
    make(parsed_model, Path("ready.h5"))
    monkeypatch.setattr(ready, "ENGLISH_FILE", Path("ready.h5"))
    outcome = cli("train", own, "--from", "en", "--threads", 1, "--json")
    assert outcome.json["new_words"] >= 3 and "rest mostly on en" in caplog.text
    assert "near chance" not in caplog.text
    fastajl.train(own, "again.h5", from_model="model.h5", threads=1, epochs=1)
    assert "CC BY-SA" in fastajl.info("again.h5")["credit"]
    assert fastajl.info("again.h5")["new_expressions"] == 0
    assert "adds 0 expression(s); for its rarer ones" in caplog.text


def test_stops_resume_to_the_same_bits(own, parsed_model, continued, monkeypatch):
    places = []
    while not Path("model.h5").exists():
        polls = iter(range(2 if len(places) < 30 and "after" not in str(places) else 99, -999, -1))
        monkeypatch.setattr(Limits, "must_stop", lambda _, polls=polls: next(polls) <= 0)
        try:
            fastajl.train(own, from_model=parsed_model, threads=1, resume=True)
        except fastajl.Stopped as stop:
            places.append(str(stop))
    assert "in epoch" in places[0]
    assert arrays_of("model.h5") == arrays_of(continued)


def test_resuming_notices_another_base_or_none(own, parsed_model, continued, cli):
    line = "train", own, "--threads", 1, "--resume"
    assert cli(*line, "--from", parsed_model, "--max-time", 0).status == 75
    for _ in ("a checkpoint", "a finished model"):
        assert "another model was given to --from" in cli(*line, "--from", continued).err
        assert "it was begun with --from" in cli(*line).err
        assert cli(*line, "--from", shutil.copy(parsed_model, "moved.h5")).status == 0
    assert cli(*line, "-o", "plain.h5", "--max-time", 0).status == 75
    assert "begun without --from" in cli(*line, "-o", "plain.h5", "--from", parsed_model).err


def test_tuples_alone_on_either_side(own, parsed_model, cli, caplog):
    tuples, line = own.with_name("tuples.h5"), ("--threads", 1, "--epochs", 2)
    outcome = cli("train", tuples, "--from", parsed_model, "-o", "gate.h5", *line)
    assert outcome.status == 0 and "only verb-object phrases" in caplog.text
    assert {"spill bean", "tow dinghy"} <= {row["phrase"] for row in fastajl.rank("gate.h5")}
    outcome = cli("train", own, "--from", "gate.h5", *line)
    assert outcome.status == 0 and "trained on tuples alone" in caplog.text
    old, new = (fastajl.score(["spill bean", "tune harp"], m) for m in ("gate.h5", "model.h5"))
    assert new[0]["score"] == pytest.approx(old[0]["score"], abs=0.02)
    assert new[1]["basis"] == "phrase" and new[1]["count"] == 2 * old[1]["count"]


def test_the_bases_dimension_is_kept(own, cli):
    fastajl.train(own.with_name("tuples.h5"), "base.h5", dim=9, epochs=1, threads=1)
    line = "train", own.with_name("tuples.h5"), "--from", "base.h5", "--threads", 1, "--epochs", 1
    assert cli(*line).status == cli(*line, "--dim", 9).status == cli(*line, "--resume").status == 0
    assert fastajl.info("model.h5")["settings"]["dim"] == 9
    refused = cli(*line, "--dim", 25)
    assert refused.status == 2 and "trained with dim 9" in refused.err


def test_a_wrong_base_gets_one_clear_error(own, parsed_model, corpus, cli):
    base = shutil.copy(parsed_model, "base.h5")
    for arguments, words in (
        ((own, "--from", "absent.h5"), "no such file"),
        ((own, "--from", own), "is a corpus file, not a model"),
        ((corpus, "--from", base), "knows the verb of only 0%"),
        ((own, "--from", base, "-o", base), "input"),
    ):
        outcome = cli("train", *arguments)
        assert outcome.status == 1 and words in outcome.err, outcome.err
    assert Path(base).read_bytes() == parsed_model.read_bytes() and not Path("model.h5").exists()


@pytest.mark.parametrize(
    ("function", "options"),
    [(fastajl.train, Settings), (fastajl.sweep, Settings), (fastajl.lsa, LsaSettings)],
)
def test_every_setting_is_a_documented_parameter(function, options):
    parameters = inspect.signature(function).parameters
    assert all(f"  {name}: " in function.__doc__ for name in parameters)
    for field in dataclasses.fields(options):
        assert parameters[field.name].default in (None, field.default)


@pytest.mark.parametrize(
    "setting",
    "run=0 share=-1 bunch=0 patience=0 gate_rate=-1 initial_sums=0 initial_scale=-1 cue_weight=-1 "
    "min_gain=2 epochs=2.5 dim=8.5".split(),
)
def test_a_setting_out_of_range_is_refused(setting, corpus):
    name, value = setting.split("=")
    for function in (fastajl.train, fastajl.sweep):
        with pytest.raises(fastajl.FastajlError, match=name.replace("_", ".")):
            function(corpus, **{name: float(value) if "." in value else int(value)})
