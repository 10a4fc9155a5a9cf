import resource

import numpy as np
import pytest

import fastajl
from fastajl.lang.kinds import KINDS
from fastajl.models.lsa import LatentSpace, similarity
from fastajl.support.parallel import Threads
from fastajl.training.lsa.decomposition import Windows, weighting, word_spans
from fastajl.training.lsa.finding import find_phrases
from fastajl.training.lsa.tokens import read_text
from fastajl.training.settings import LsaSettings
from tests.conftest import CASES, SHARED, write
from tests.planted import IDIOMS
from tests.trees import parse

LITERAL = [f"first{topic} second{topic}" for topic in range(8)]
OPAQUE = [f"first{topic} second{(topic + 1) % 8}" for topic in range(8)]
HALF = "first0 second4"  # keeps the company of its second word


def planted_text(seed=0):
    random, lines = np.random.default_rng(seed), []
    uses = [(f"{word}{topic}", topic, 1200) for word in ("first", "second") for topic in range(8)]
    uses += [(phrase, topic, 40) for topic, phrase in enumerate(LITERAL)] + [(HALF, 4, 40)]
    uses += [(phrase, (topic + 4) % 8, 20) for topic, phrase in enumerate(OPAQUE)] + [
        ("first2 second7", 0, 2)
    ]
    for middle, topic, times in uses:
        for a, b, c, d in random.integers(12, size=(times, 4)):
            lines.append(
                f"w{topic}x{a} the w{topic}x{b} of {middle} and w{topic}x{c} the w{topic}x{d}\n"
            )
    return "".join(lines)


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lsa")
    listed = write(folder / "list", "first2 second7\nnever seen\n")
    fastajl.lsa(write(folder / "text", planted_text()), folder / "lsa.h5", phrases=listed, dim=20)
    return folder / "lsa.h5"


@pytest.mark.parametrize("window", [1, 5])
def test_kernel_counts_equal_a_naive_count(window):
    random = np.random.default_rng(0)
    lines = [list(random.choice([*"bcdefgh", "the"], random.integers(15))) for _ in range(300)]
    text = read_text([write("text", "\n".join(map("  ".join, lines)))], LsaSettings(), 1)
    kinds = {"b c": "verb-object", "c d": "noun-noun", "d e": None}
    phrases = find_phrases(text, kinds, LsaSettings(top_phrases=0))
    contexts = [word for word in text.words if word != "the"][:5]
    naive = {key: np.zeros(5) for key in [*text.words, *kinds]}
    uses = np.split(phrases.spans, np.cumsum(phrases.counts)[:-1])
    names = [f"{text.words[a]} {text.words[b]}" for a, b in phrases.words]
    found, start = {tuple(x): name for name, own in zip(names, uses, strict=True) for x in own}, 1
    for line in filter(None, lines):
        start += int(np.argmax(text.tokens[start:] >= 0))
        spans = [(word, at, at) for at, word in enumerate(line)]
        for a, b in zip(*np.triu_indices(len(line), 1), strict=True):
            key, between = f"{line[a]} {line[b]}", set(line[a + 1 : b])
            near = {"b c": b - a <= 4, "c d": b - a == 1, "d e": b - a <= 3 and between <= {"the"}}
            if found.pop((start + a, start + b), None):
                assert near[key]
                spans.append((key, a, b))
            else:  # a word serves one use of a phrase, the closest
                assert not near.get(key) or between & {line[a], line[b]}
        start += len(line)
        for key, a, b in spans:
            for at, word in enumerate(line):
                if word in contexts and 0 < min(abs(at - a), abs(at - b)) <= window:
                    naive[key][contexts.index(word)] += 1
    assert not found
    windows, words = Windows(text, 5, window, Threads(2)), np.arange(len(text.words))
    rows = windows.fill(np.empty((len(words), 5)), word_spans(text, words), text.counts)
    np.testing.assert_array_equal(rows, [naive[word] for word in text.words])
    rows = windows.fill(np.empty((3, 5)), phrases.spans, phrases.counts)
    expected = [naive[f"{text.words[a]} {text.words[b]}"] for a, b in phrases.words]
    np.testing.assert_array_equal(rows, expected)


def test_weightings():
    counts = np.array([[3, 1], [0, 1]], np.float32)
    np.testing.assert_allclose(
        weighting("ppmi", counts)(counts), np.log([[1.25, 1], [1, 2.5]]), 1e-6
    )
    shifted = weighting("shifted-ppmi", counts)(counts)
    np.testing.assert_allclose(shifted, np.log([[1, 1], [1, 1.25]]), 1e-6)
    entropy = weighting("log-entropy", counts)(counts)
    np.testing.assert_allclose(entropy, [[np.log(4), 0], [0, 0]], atol=1e-6)


def test_the_papers_compositions():
    phrase, x, y = np.array([[[0.6, 0.8, 0]], [[0.8, 0, 0.6]], [[0.6, 0.8, 0]]])
    weights = {"weighted": 0.25, "linear": [1, 0, 0, 2, 3]}
    composed = {"multiplicative": x * y, "additive": x + y, "first": x, "second": y}
    for name, z in (composed | {"weighted": x + 3 * y, "dynamic": 0.48 * x + y}).items():
        expected = phrase[0] @ z[0] / np.linalg.norm(z)
        assert similarity(name, phrase, x, y, weights) == pytest.approx([expected])
    assert similarity("linear", phrase, x, y, weights) == pytest.approx([1 + 2 * 0.48 + 3])


def test_planted_idioms_score_low_and_say_which_word_holds(space):
    literal, opaque = (fastajl.score(phrases, space) for phrases in (LITERAL, OPAQUE))
    assert min(row["score"] for row in literal) > max(row["score"] for row in opaque) + 0.2
    keeps = [fastajl.score(phrase, space)[0]["keeps"] for phrase in (LITERAL[1], HALF, OPAQUE[1])]
    assert keeps == ["both", "second", "neither"]


def test_rare_and_unseen_phrases_say_so(space, caplog):
    rows = fastajl.score(["first2 second7", "first3 second1", "never seen"], space)
    assert [(row["basis"], row["count"]) for row in rows] == [("none", 2), ("none", 0), ("none", 0)]
    assert rows[2]["kind"] == "pair"
    assert "too rare (seen 2×)" in caplog.text and "unknown word 'never'" in caplog.text


def test_a_space_answers_every_query(cli, space):
    near = [row["phrase"] for row in fastajl.neighbors("w3x0", space, top=5)]
    assert all(word.startswith(("w3x", "first3", "second3")) for word in near)
    assert len(fastajl.rank(space, kind="pair")) == fastajl.info(space)["phrases"]
    assert fastajl.export("vectors.txt", space) == sum(
        map(fastajl.info(space).get, ("words", "phrases"))
    )
    assert cli("report", "-m", space).status == 0
    assert "no fitted weights" in cli("rank", "-m", space, "--composition", "linear").err


def test_fitting_sees_only_the_odd_rows_and_is_marked(cli, space):
    def fitted(even_shift):
        rated = [(p, 5, "an") for p in LITERAL] + [(p, 1, "an") for p in OPAQUE]
        rows = (
            f"{p},{r + at % 2 * even_shift * (3 - r)},{('an', 'vo')[at // 2 % 2]}\n"
            for at, (p, r, _) in enumerate(rated)
        )
        write("ratings", "phrase,rating,kind\n" + "".join(rows))
        arguments = "evaluate", "ratings", "-m", space, "--fit", "--save", "fitted.h5", "--json"
        return cli(*arguments).json[0]["fit"]

    backwards, fit = fitted(2), fitted(0)
    assert (fit["weights"], fit["threshold"]) == (backwards["weights"], backwards["threshold"])
    assert fit["spearman"]["linear"]["all"] > 0.8 > 0 > backwards["spearman"]["linear"]["all"]
    assert fit["cutoff"] == 3 and fit["classification"]["verb-object"]["f1"] == 1
    (row,) = fastajl.score(LITERAL[1], "fitted.h5")
    assert row["supervised"] and row["score"] > fit["threshold"]


def test_a_space_joins_an_ensemble_by_rank(corpus, model):
    fastajl.lsa(corpus.with_name("tuples.txt"), phrases=model, dim=12)
    rows = fastajl.score([*IDIOMS, "verb0b thing0b"], [model, "lsa.h5"])
    assert all(row["score"] == pytest.approx(np.mean(row["members"])) for row in rows)
    own = [row["score"] for row in fastajl.rank(model)]
    assert rows[0]["members"][0] == own.index(fastajl.score(IDIOMS[0], model)[0]["score"]) / len(
        own
    )


def test_phrases_in_a_parse_are_found_by_dependency():
    options = LsaSettings(min_count=1)
    text = read_text([CASES / "ud.conllu"], options, 1)
    found = find_phrases(text, {}, options)
    kinds = {
        f"{text.words[a]} {text.words[b]}": KINDS[kind]
        for (a, b), kind in zip(found.words, found.kinds, strict=True)
    }
    assert (kinds["lead talk"], kinds["plan bear"]) == ("verb-object", "subject-verb")


def test_a_corpus_file_gives_the_space_of_its_parse_with_a_count_for_a_particle():
    clause = "s{}/NN/2/nsubj carry/VBD/0/root the/DT/4/det o{}/NN/2/obj out/RP/2/compound:prt"
    write("parse", "".join(parse(clause.format(at % 11, at % 13)) + "\n" for at in range(213)))
    fastajl.preprocess("parse")
    rows = []
    for source in ("parse", "corpus.h5"):
        fastajl.lsa(source, dim=5, threads=1)
        rows += fastajl.score("carry out", "lsa.h5", dictionary="none")
    assert rows[0] == rows[1] and (rows[0]["count"], rows[0]["kind"]) == (213, "verb-particle")


def test_tagged_text_is_read_as_its_lemmas(monkeypatch):
    tagged = (CASES.parent / "faults" / "treetagger.txt").read_text()
    tagged = f"<s>\n{tagged}</s>\nZork\tNP\t<unknown>\nran\tVVD\trun\n" * 40
    for name in ("FIRST_BLOCK", "BLOCK"):
        monkeypatch.setattr(f"fastajl.io.files.{name}", 100)
    lemmas = "the dog chase a cat\n" + "zork run the dog chase a cat\n" * 39 + "zork run\n"
    ours, its = (read_text([write("text", text)], LsaSettings(), 1) for text in (tagged, lemmas))
    assert ours.words == its.words
    np.testing.assert_array_equal(ours.tokens, its.tokens)


def test_files_are_not_all_open_at_once():
    files = [write(f"text{at}", "red tape\n") for at in range(300)]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        assert read_text(files, LsaSettings(), 2).counts.tolist() == [300, 300]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_raw_prose_is_not_taken_for_lemmas(cli):
    write("text", "The dogs, it seems, chased cats. Nobody minded them.\n" * 50)
    outcome = cli("lsa", "text")
    assert outcome.status == 1 and "looks like raw text" in outcome.err
    assert "raw text" not in cli("lsa", "text", "--format", "lemmas").err


@pytest.mark.parametrize(("text", "message"), [("", "too few words"), ("the of\n" * 9, "too few")])
def test_too_little_text(cli, text, message):
    assert message in cli("lsa", write("text", text)).err


@pytest.mark.shared
def test_croatian_end_to_end(cli):
    """The paper's nine examples test the format; the treebank is too small to score them."""
    examples = "maslinovo ulje;5|telefonska linije;4|pružiti pomoć;4|kućni ljubimac;3,5|"
    examples += "crno tržište;3|voditi brigu;3|ostaviti dojam;2,5|zeleno svjetlo;1|hladni rat;1"
    treebank = SHARED / "parsed" / "hr_set-ud-dev+test.conllu.xz"
    examples += "|ljudski pravo;4|europski unija;5|imati pravo;2"  # made up, so that ρ exists
    write("ratings.csv", ("MWE;Score|" + examples).replace("|", "\r\n"))
    summary = fastajl.lsa(treebank, phrases="ratings.csv", min_count=1, dim=50, max_words=3000)
    assert set(summary["kinds"]) >= set(KINDS[:4])
    (result,) = cli(
        "evaluate", "ratings.csv", "-m", "lsa.h5", "--aggregate", "median", "--json"
    ).json
    assert result["items"] == 12 > result["covered"] >= 3
    assert fastajl.score("Ljudski pravo", "lsa.h5")[0]["kind"] == "adjective-noun"
    assert fastajl.rank("lsa.h5", object="država", kind="adjective-noun")


def test_an_unseen_phrase_is_scored_like_the_rarest():
    """Sixty frequent phrases lie along their words, and fifty rare ones at an angle to them."""
    table = np.array([[at, at, KINDS.index("pair"), 200 - at] for at in range(110)], np.int32)
    phrases = np.array([[1, 0]] * 60 + [[0.6, 0.8]] * 50, np.float32)
    words = [f"w{at}" for at in range(110)]
    space = LatentSpace(words, np.tile(phrases[0], (110, 1)), table, phrases, {"supervised": False})
    (unseen,) = space.score(["w1 w2"])
    assert (unseen.basis, unseen.score) == ("none", pytest.approx(0.6))
