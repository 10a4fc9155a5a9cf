"""Word vectors, and training on sentences as a whole."""

import itertools

import h5py
import numpy as np
import pytest

import fastajl
from fastajl.kernels import contexts, runs, skipgram
from fastajl.kernels.jit import signature_of
from fastajl.kernels.skipgram import CERTAIN, DRAWN, END, GROUP, NEGATIVES, WINDOW
from fastajl.phrases import match_loops
from fastajl.support.parallel import Threads
from fastajl.training.expressions import context_phase, measuring, word_vectors
from fastajl.training.expressions import contexts as sums_of
from fastajl.training.expressions.word_vectors import ContentText, embedding_for, new_window
from fastajl.training.loop import Limits
from tests.conftest import SHARED, write
from tests.planted_parses import IDIOMS, LITERAL, TOPICS, planted_parse


def arrays_of(model):
    """All that a model file holds but its summary, which has times in it."""
    found = {}
    with h5py.File(model) as file:
        file.visititems(lambda name, data: found.update({name: data}))
        kept = (name for name, data in found.items() if isinstance(data, h5py.Dataset))
        return {name: found[name][()].tobytes() for name in kept if name != "summary"}


def random_bits(key, counter):
    x = (key + counter * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def plain_skip_gram(model, inputs, outputs, text, negatives, key, rate, quick):
    """Returns the words that were kept, and how often a near word was at each distance."""
    tosses = [(random_bits(key, at) >> 32) * CERTAIN >> 32 for at in range(len(text))]
    is_kept, learns = ((text != END) & (tosses < model.chances[text, at]) for at in (0, quick))
    words, sentences = text[is_kept], np.cumsum(text == END)[is_kept]
    learners, distances = np.flatnonzero(learns[is_kept]), np.zeros(WINDOW + 1)
    groups = -(-len(learners) // GROUP)
    for group, drawn in zip(range(groups), negatives, strict=False):
        lessons = []
        for middle in learners[group::groups].tolist():
            fifth = (random_bits(key, 2**40 + WINDOW + middle) >> 32) * 5 >> 32
            aways = 1, [2, 2, 2, 2, 3][fifth], [3, 3, 4, 4, 5][fifth]
            places = [middle + away * side for away in aways for side in (-1, 1)]
            near = [x for x in places if 0 <= x < len(words) and sentences[x] == sentences[middle]]
            np.add.at(distances, [abs(at - middle) for at in near], 1)
            x, targets = inputs[words[middle]].copy(), [*words[near], *drawn]
            is_near = np.arange(len(targets)) < len(near)
            errors = is_near - 1 / (1 + np.exp(-outputs[targets] @ x))
            errors *= rate * np.where(is_near, 1, NEGATIVES * len(near) / len(drawn))
            lessons.append((words[middle], x, words[near], *np.split(errors, [len(near)])))
        for word, x, near, own, others in lessons:
            step = others @ outputs[drawn]
            for target, error in zip(near, own, strict=True):
                step += error * outputs[target]
                outputs[target] += error * model.rates[target] * x
            inputs[word] += model.rates[word] * step
        for _, x, _, _, others in lessons:
            np.add.at(outputs, drawn, np.outer(others * model.rates[drawn], x))
    return words, distances


@pytest.mark.parametrize("quick", [0, 1])
def test_the_skip_gram_kernel_agrees_with_its_twin(quick):
    random = np.random.default_rng(0)
    text = np.where(random.random(900) < 0.02, END, random.integers(30, size=900)).astype(np.int32)
    model, window = embedding_for(np.arange(30) ** 2, 1), new_window()
    model.chances[:] = np.sort(random.uniform(0.4, 1, (30, 2)))[:, ::-1] * CERTAIN
    model.rates[:] = random.uniform(0.3, 1, 30)
    tables = model.inputs.unpadded[:, 0], model.outputs.unpadded[:, 0]
    for table in tables:
        table[:] = random.normal(0, 0.1, table.shape)
    twins, before = [table.astype(float) for table in tables], tables[0].copy()
    skipgram.train_contexts(model, window, text, 77, 0.03, quick)
    alone = window.sentences.argmin()  # the word that fills the last group up
    negatives = window.words[alone + WINDOW + 1 :][: 100 * DRAWN].reshape(-1, DRAWN)
    kept, distances = plain_skip_gram(model, *twins, text, negatives, 77, 0.03, quick)
    assert 600 < len(kept) < 800 and window.words[WINDOW : alone - WINDOW].tolist() == kept.tolist()
    assert np.abs(tables[0] - before).max() > 0.1
    np.testing.assert_allclose(tables, twins, atol=1e-4)
    assert distances[1:] / distances[1] == pytest.approx([1, 0.8, 0.6, 0.4, 0.2], abs=0.08)
    # Negatives come by count^0.75, which here is a word's number^1.5.
    assert negatives[:50].min() > 0
    assert negatives[:50].mean() == pytest.approx(
        np.average(range(30), weights=np.arange(30) ** 1.5), abs=0.9
    )


@pytest.mark.parametrize("threads", [1, 3])
def test_sums_of_contexts_agree_with_their_twin(threads, monkeypatch):
    random = np.random.default_rng(1)
    vectors = random.normal(size=(60, word_vectors.DIM)).astype(np.float32)
    sentences = [random.integers(60, size=random.integers(8)) for _ in range(90)]
    words = np.concatenate([[*one, END] for one in sentences]).astype(np.int32)
    starts = np.cumsum([0] + [len(one) + 1 for one in sentences])
    text = ContentText(words, starts, np.bincount(words[words >= 0], minlength=60))

    def check(found, mentions):
        sums, counts = np.zeros_like(vectors), np.zeros(60)
        for owner, sentence, own in mentions:
            if others := [word for word in sentence if word not in own]:
                context = vectors[others].sum(axis=0)
                sums[owner] += context / np.linalg.norm(context)
                counts[owner] += 1
        np.testing.assert_allclose(found.means * counts[:, None], sums, atol=1e-5)
        assert found.counts.tolist() == counts.tolist()

    owners, own = random.integers(60, size=90), random.integers(-1, 60, (60, 3))
    monkeypatch.setattr("fastajl.support.parallel.NEIGHBOURS", 4)
    monkeypatch.setattr(sums_of, "_SENTENCES", 7)
    with Threads(threads) as pool:
        pieces = np.array_split(np.column_stack([owners, range(90)]).astype(np.int32), 40)
        found = sums_of.contexts_of(pieces, own, vectors, text, pool)
        check(found, zip(owners, sentences, own[owners], strict=True))
        found = sums_of.word_contexts(vectors, text, pool)
        check(found, [(word, one, [word]) for one in sentences for word in one])


def test_the_search_for_recurrences_agrees_with_its_twin():
    random = np.random.default_rng(3)
    words, starts = random.integers(END, 200, 3000).astype(np.int32), np.arange(0, 3001, 10)
    numbers = np.repeat(np.int32([0, 1, 2, 3]), [3, 200, 20, 77])
    opens, shares = starts[[0, 3, 203, 223, 300]], np.full(200, 0.005, np.float32)
    owners = np.column_stack([random.integers(200, size=(50, 2)), [-1, -1, -1, -1, 0] * 10])
    owners[:20, 1] = words[[words.tolist().index(word) + 1 for word in owners[:20, 0]]]
    mentions, expected = random.integers([50, 300], size=(900, 2)), np.zeros((50, 3))

    def stands_alone(stretch, word, partner):
        places = np.flatnonzero(stretch == word)
        return any(partner not in stretch[max(at - 2, 0) : at + 3] for at in places)

    for owner, sentence in mentions.tolist():
        (*pair, is_drawn), (start, stop) = owners[owner], starts[sentence : sentence + 2]
        first, end = opens[numbers[sentence] :][:2].clip(start - 300, stop + 300)
        sides = words[first:start], words[stop:end]
        found, chance = (
            any(stands_alone(x, *pair) for x in sides),
            1 - 0.995 ** sum(map(len, sides)),
        )
        expected[owner] += np.array([1, found, chance]) * bool(is_drawn)
    text, tallies = (
        contexts.Documents(words, starts, numbers, opens, shares),
        np.zeros(50, np.int64),
    )
    contexts.find_recurrences(text, mentions.astype(np.int32), 0, owners.astype(np.int32), tallies)
    seen, rest = np.divmod(tallies, 1 << contexts.SEARCHED)
    found, chances = np.divmod(rest, 1 << contexts.FOUND)
    assert np.column_stack([seen, found]).tolist() == expected[:, :2].tolist()
    assert 100 < found.sum() < seen.sum() - 100
    np.testing.assert_allclose(chances / contexts.UNIT, expected[:, 2], rtol=0.005)


def test_a_literal_phrases_words_recur_unless_the_sentences_are_shuffled(parsed_model):
    def recurrence(model):
        table, phrases = model.expressions, ["red tape", "kick bucket", "milk goat", "sign letter"]
        rows = [model.find(phrase)[1] for phrase in phrases]
        assert min(rows) >= 0
        return table.evidence[rows, table.pieces.index("recurrence")]

    ordered = recurrence(fastajl.load(parsed_model))
    assert ordered[:2].max() < 0 < ordered[2:].min()
    sentences = parsed_model.with_name("planted.conllu").read_text().split("\n\n")
    shuffled = np.random.default_rng(0).permutation(sentences)
    fastajl.preprocess(write("shuffled.conllu", "\n\n".join(shuffled)))
    fastajl.train(threads=1, epochs=1)
    assert not recurrence(fastajl.load("model.h5")).any()


def test_the_nearest_words_are_those_of_a_full_sort():
    vectors = np.random.default_rng(2).normal(0, 0.1, (400, 16)).astype(np.float32)
    asked, among = np.arange(400), np.arange(0, 300, 2)
    with Threads(2) as pool:
        found = measuring._nearest(vectors, asked, among, pool)
    for word, nearest in zip(asked, found, strict=True):
        ranked = among[np.argsort(-vectors[among] @ vectors[word])]
        assert set(nearest) == set(ranked[ranked != word][: measuring.NEIGHBOURS])


def test_training_finds_what_was_planted(parsed_model):
    idioms, literal = (fastajl.score(some, parsed_model) for some in (IDIOMS, LITERAL))
    assert max(one["score"] for one in idioms) < min(one["score"] for one in literal)
    nearest = {one["phrase"] for one in fastajl.neighbors("salty", parsed_model, top=3)}
    assert nearest <= set(" ".join(TOPICS["sea"]).split())


def test_a_seed_and_one_thread_fix_every_bit(parsed_corpus, parsed_model):
    for seed in (1, 2):
        fastajl.train(parsed_corpus, f"seed{seed}.h5", threads=1, seed=seed)
    assert arrays_of("seed1.h5") == arrays_of(parsed_model)
    assert arrays_of("seed2.h5")["words/vectors"] != arrays_of(parsed_model)["words/vectors"]


def test_stops_among_the_word_vectors_resume_to_the_same_bits(
    parsed_corpus, parsed_model, monkeypatch
):
    def in_short_turns(pool, work, items, watch=None, spare=0):
        return share(pool, work, items[:15] if watch and due else items, watch, spare)

    def advance(training, must_pause):
        due.append(True)
        advancing(training, must_pause)
        places.append(training.position / training.size)

    share, advancing, due, places = Threads.share, word_vectors.ContextTraining.advance, [], []
    monkeypatch.setattr(Threads, "share", in_short_turns)
    monkeypatch.setattr(word_vectors.ContextTraining, "advance", advance)
    monkeypatch.setattr(Limits, "must_stop", lambda _: bool(due))
    for _ in range(50):
        due.clear()
        try:
            fastajl.train(parsed_corpus, threads=1, resume=True)
            break
        except fastajl.Stopped as stop:
            assert "after the tuples" in str(stop)
    assert 0 < places[0] < 1 and places == sorted(set(places))
    assert arrays_of("model.h5") == arrays_of(parsed_model)


def test_the_kernels_that_compile_ahead_are_those_that_run(parsed_model, monkeypatch):
    calls = []
    monkeypatch.setattr(context_phase, "compile_ahead", lambda *some: calls.extend(some))
    context_phase.start_compiling(learns_vectors=True)
    kernels = match_loops.match.compiled, runs.find_runs, skipgram.train_contexts
    assert tuple(kernel for kernel, _ in calls) == kernels
    for kernel, arguments in calls:
        assert list(kernel.dispatchers) == [signature_of(arguments)]


def without_repeats():
    """No word is seen twice, so none has a vector."""
    names = map("".join, itertools.product("bcdfghjklm", repeat=3))
    roles = "NOUN\tNN\t_\t2\tnsubj", "VERB\tVB\t_\t0\troot", "NOUN\tNN\t_\t2\tobj"
    return "\n".join(
        "".join(
            f"{at}\t{word}\t{word}\t{role}\t_\t_\n"
            for at, (role, word) in enumerate(zip(roles, names, strict=False), 1)
        )
        for _ in range(100)
    )


DEGENERATE = {
    "no candidates": (lambda: planted_parse(20), 1000, False),
    "no vectors and no candidates": (without_repeats, 10, False),
    "no vectors": (without_repeats, 0, True),
    "one document": (lambda: planted_parse(1, 400), 10, True),
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_a_degenerate_parse_trains_lists_and_scores(name, cli):
    parse, threshold, has_rows = DEGENERATE[name]
    fastajl.preprocess(write("parse.conllu", parse()), phrase_threshold=threshold)
    assert (
        bool(cli("train", "--threads", 1, "--epochs", 2, "--json").json["expressions"]) == has_rows
    )
    assert cli("train", "--from", "model.h5", "-o", "more.h5", "--threads", 1).status == 0
    for model in ("model.h5", "more.h5"):
        rows = cli("idioms", "-m", model, "--json").json
        assert bool(rows) == has_rows
        typed = ["spill the beans", "bbc bbd", *(row["phrase"] for row in rows[:3])]
        scores = cli("score", *typed, "-m", model, "--explain", "--json").json
        assert len(scores) == len(typed) and all(
            one["basis"] == "none" or 0 < one["score"] < 1 for one in scores
        )


@pytest.mark.shared
def test_croatian(cli, parsed_model, caplog):
    fastajl.preprocess(SHARED / "parsed" / "hr_set-ud-dev+test.conllu.xz", phrase_threshold=3)
    caplog.clear()
    assert "is in Croatian" in cli("train", "--from", parsed_model).err
    fastajl.train(threads=1, epochs=1)
    assert "scores rest on contexts" in caplog.text and "--from en" not in caplog.text
    assert len({row["kind"] for row in fastajl.idioms("model.h5")}) >= 4
    (score,) = fastajl.score("na kraju", "model.h5")
    assert (score["phrase"], score["kind"], score["count"]) == ("na kraj", "preposition-noun", 11)
