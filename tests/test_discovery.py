"""Which expressions a corpus proposes, how they are cited, and how they are counted."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastajl
from fastajl.corpus.stored_sentences import StoredSentences
from fastajl.io import hdf5
from fastajl.io.sentences import Lexicon
from fastajl.kernels import counters, runs
from fastajl.lang import kinds
from fastajl.models import evidence, expression_table, verdicts
from fastajl.models.expression_table import in_half_bytes
from fastajl.phrases.matcher import Matcher
from fastajl.phrases.pattern import pattern_of
from tests.conftest import write
from tests.planted_parses import IDIOMS, planted_parse

VERB = "{Verb}/{verb}/VBD/0/root"
SHAPES = {
    "face to face": f"{VERB} face/face/NN/1/obl to/to/IN/4/case face/face/NN/2/nmod",
    "face-to-face": f"{VERB} face/face/JJ/1/advmod -/-/./2/punct to/to/IN/6/case -/-/./2/punct "
    "face/face/JJ/2/dep",
    "beck and call": f"{VERB} at/at/IN/4/case his/his/PRP$/4/nmod:poss beck/beck/NN/1/obl "
    "and/and/CC/6/cc call/call/NN/4/conj",
    "melting urn": f"{VERB} a/a/DT/4/det melting/melt/VBG/4/amod urn/urn/NN/1/obj",
    "come what may": f"{VERB} come/come/VBD/1/advcl what/what/DT/4/nsubj may/may/VBD/2/ccomp",
    "nay, nay": f"{VERB} nay/nay/JJ/1/advmod ,/,/./2/punct nay/nay/JJ/2/conj",
    "look after": "looked/look/VBD/0/root after/after/IN/4/case the/the/DT/4/det "
    "{thing}/{thing}/NN/1/obl",
    "give him the slip": "gave/give/VBD/0/root him/he/PRP/1/iobj the/the/DT/4/det "
    "slip/slip/NN/1/obj",
    "give them the slip": "gave/give/VBD/0/root them/they/PRP/1/iobj the/the/DT/4/det "
    "slip/slip/NN/1/obj",
    "max the dial": "maxed/maxe/VBD/0/root the/the/DT/3/det dial/dial/NN/1/obj",
    "to the max": f"{VERB} to/to/IN/4/case the/the/DT/4/det max/max/NN/1/obl",
}
RARE = {
    "whole nine yards": f"{VERB} the/the/DT/5/det whole/whole/JJ/5/amod nine/nine/JJ/5/amod "
    "yards/yard/NNS/1/obj"
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    text = planted_parse(500, idioms=IDIOMS | SHAPES)
    for seed in range(6):
        rare = planted_parse(20, 1, idioms=RARE, seed=seed + 1).split("\n\n")
        text += next(one for one in rare if "yards" in one) + "\n\n" + planted_parse(10, idioms={})
    for tag, word_class in {"PRP$": "PRON", "PRP": "PRON", "VBG": "VERB", "CC": "CCONJ"}.items():
        text = text.replace(f"\tADP\t{tag}\t", f"\t{word_class}\t{tag}\t")
    listed = write(folder / "listed.txt", re.findall("# text = The (.*)\\.", text)[-1])
    fastajl.preprocess(write(folder / "parse.conllu", text), folder / "corpus.h5", phrases=listed)
    fastajl.train(folder / "corpus.h5", folder / "model.h5", threads=2, epochs=1)
    return folder


@pytest.fixture(scope="module")
def listed(folder):
    rows = fastajl.idioms(folder / "model.h5", dictionary="none")
    return {row["expression"]: row for row in rows}


@pytest.mark.parametrize(
    ("headword", "kind"),
    [
        ("at one's beck and call", kinds.OTHER),
        ("come what may", kinds.OTHER),
        ("look after", kinds.OTHER),
        ("give someone the slip", "verb-object"),
        ("melting urn", "noun-noun"),
        ("take something into account", "verb-preposition-noun"),
        ("maxed the dial", "verb-object"),
    ],
)
def test_an_expression_of_any_shape_is_cited_as_a_dictionary_would(listed, headword, kind):
    assert listed[headword]["kind"] == kind


def test_what_is_cut_short_is_not_listed(listed):
    assert not listed.keys() & {"at one's beck", "beck and call", "give the slip", "what may"}


def test_a_word_that_is_said_twice_is_no_expression(listed):
    assert not [text for text in listed if re.fullmatch(r"nay\W+nay", text)]


def test_neither_a_hyphen_nor_a_part_of_speech_makes_a_second_row(folder, listed):
    (row,) = (row for text, row in listed.items() if re.fullmatch("face\\W+to\\W+face", text))
    assert row["count"] == folder.joinpath("parse.conllu").read_text().count("\tface\tface") / 2


def test_a_phrase_of_rare_words_needs_fewer_uses(listed):
    assert listed["whole nine yards"]["count"] == 6


def test_a_listed_phrase_of_any_length_gets_a_row(folder):
    table = fastajl.load(folder / "model.h5").expressions
    assert folder.joinpath("listed.txt").read_text() in map(table.expression, range(len(table)))


def test_a_count_is_the_number_of_uses_that_the_matcher_finds(folder):
    model, lexicon = fastajl.load(folder / "model.h5"), Lexicon()
    table, text = model.expressions, StoredSentences(folder / "corpus.h5", lexicon)
    patterns = [
        pattern_of(table.expression(row), model.language, kinds.NAMES[kind])
        for row, kind in enumerate(table.kinds)
    ]
    matcher = Matcher(patterns, model.language, lexicon, model.vocabulary)
    found = np.concatenate([matcher(text.sentences(rows)).patterns for rows in text.blocks])
    assert np.bincount(found).tolist() == table.counts.tolist()


def test_the_threads_change_no_candidate_and_no_count(folder, monkeypatch):
    monkeypatch.setattr("fastajl.support.machine.cpu_limit", lambda: 32)
    monkeypatch.setattr("fastajl.support.parallel.NEIGHBOURS", 2)
    found = []
    for threads in 1, 13:
        fastajl.train(folder / "corpus.h5", threads=threads, epochs=1)
        table = fastajl.load("model.h5").expressions
        found.append([list(table.forms), table.counts.tolist(), table.examples.table.tolist()])
    assert found[0] == found[1]


def test_every_piece_that_is_measured_has_a_weight_or_decides_a_class():
    weights = [own for table in verdicts.fitted_weights().values() for own in table.values()]
    assert set().union(*weights) - {"bias"} == set(evidence.CURRENT) - {"odd_wording", "pronominal"}


def test_a_direction_survives_in_half_bytes(parsed_model):
    table = fastajl.load(parsed_model).expressions
    vectors = np.random.default_rng(0).normal(size=(len(table), 96)).astype(np.float32)
    table.contexts[:] = in_half_bytes(vectors)
    cosines = (table.contexts_of(np.arange(len(table))) * vectors).sum(axis=1)
    assert (cosines > 0.98 * np.linalg.norm(vectors, axis=1)).all()


def plain_runs(sentences, least):
    """Every repeated run that no one neighbour nearly always continues, with its count."""
    around = {}
    for sentence in sentences:
        words = [None, *sentence, None]
        for start in range(1, len(words) - 1):
            for stop in range(start + 2, min(start + runs.LONGEST + 1, len(words))):
                sides = around.setdefault(tuple(words[start:stop]), [])
                sides.append((words[start - 1], words[stop]))

    def runs_on(neighbours):
        counts = Counter(word for word in neighbours if word is not None)
        return max(counts.values(), default=0) >= runs.RUNS_ON * len(neighbours)

    return {
        run: len(sides)
        for run, sides in around.items()
        if len(sides) >= least and not any(map(runs_on, zip(*sides, strict=True)))
    }


@pytest.mark.parametrize("seed", range(4))
def test_the_search_for_runs_agrees_with_its_twin(seed):
    random = np.random.default_rng(seed)
    sentences = [random.integers(5, size=random.integers(1, 14)).tolist() for _ in range(300)]
    sentences += [[0, 1, 2, 3, 4, 3, 2, 1, 0]] * 5
    words = np.concatenate(sentences).astype(np.int32)
    shapes = np.full(len(words), runs.ROOT_DISTANCE - 1 << 2, np.uint8)  # each hangs on the last
    shapes[np.cumsum([*map(len, sentences)]) - 1] |= runs.LAST
    text = runs.Text(words, shapes, np.arange(5, dtype=np.int32), np.zeros(5, np.uint8))
    found, end = np.zeros((9000, runs.COLUMNS), np.int32), 0
    for anchor in range(5):
        places = np.flatnonzero(words == anchor).astype(np.int32)
        end = runs.find_runs(text, places, 3, runs.Scratch.sized(len(places), 5), found, end)
    spelled = [tuple(row[row >= 0].tolist()) for row in found[:end, runs.SYMBOLS : runs.FIRSTS]]
    expected = plain_runs(sentences, 3)
    assert len(spelled) == len(expected) > 100
    assert dict(zip(spelled, found[:end, runs.COUNT].tolist(), strict=True)) == expected
    for run, first, last in zip(spelled, *found[:end, [runs.FIRSTS, runs.LASTS]].T, strict=True):
        assert tuple(words[first : last + 1]) == run


@given(st.lists(st.integers(1, 6), min_size=1, max_size=60), st.integers(1, 4))
def test_a_vote_keeps_every_choice_with_its_share(choices, ways):
    ballots = np.array([[0, choice, 10 * choice, 0] for choice in choices], np.int32)
    counters.vote(cells := np.zeros((ways, 5), np.int32), ballots, ways)
    kept = cells[cells[:, counters.LEAD] > 0]
    frequent = {one for one, count in Counter(choices).items() if count > len(choices) / (ways + 1)}
    assert cells[0, counters.BALLOTS] == len(choices) and frequent <= {*kept[:, counters.CHOICE]}
    assert (kept[:, counters.DESCRIPTION] == 10 * kept[:, counters.CHOICE]).all()


@given(st.lists(st.tuples(st.integers(0, 2), st.frozensets(st.integers(0, 5), min_size=1))))
def test_holders_are_the_uses_with_all_of_anothers_tokens(uses):
    uses = sorted(uses, key=lambda use: use[0])
    spans = [(min(own), sum(1 << token - min(own) for token in own)) for _, own in uses]
    found = np.zeros((len(uses) ** 2, 2), np.int32)
    sentences = np.array([sentence for sentence, _ in uses], np.int32)
    count = counters.find_holders(sentences, np.array(spans, np.int32).reshape(-1, 2), found)
    assert found[:count].tolist() == [
        [one, other]
        for one, (sentence, own) in enumerate(uses)
        for other, (its, theirs) in enumerate(uses)
        if one != other and sentence == its and own <= theirs
    ]


def test_a_query_reads_the_texts_and_the_rows_that_a_whole_reading_does():
    texts = ['a "b", ', "\\", '\\"', "", "é\n", *["plain"] * 200]
    with hdf5.claim("file", "model") as file:
        hdf5.write(file, "model", {"texts": texts})
    with hdf5.read("file") as stored:
        found = expression_table._Texts(stored, "texts")
    assert [found[at] for at in range(len(found))] == texts == list(found)
    values = np.arange(3 * hdf5.CHUNK, dtype=np.int16).reshape(-1, 6)
    rows = np.array([len(values) - 1, 0, 7, len(values) // 2])
    for tightly in False, True:
        with hdf5.claim("file", "model") as file:
            hdf5.write(file, "model", {"values": values[:: 1 + 9 * tightly]}, tightly)
        with hdf5.read("file") as stored:
            some = stored.array("values", np.int16, None, 6, rows=rows // (1 + 9 * tightly))
        assert some.tolist() == values[rows - rows % (1 + 9 * tightly)].tolist()
