import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

import fastajl
from fastajl.evaluation import metrics
from fastajl.io.lists import read_phrases
from fastajl.io.ratings import read_ratings
from tests.conftest import SHARED, write
from tests.planted import IDIOMS

TABLE = "bear fruit\t1\t2\nbuy car\t6\t5.5\ntake toll\t2\t1\n"
RATED = {"bear fruit": 1.5, "buy car": 5.75, "take toll": 1.5}
LITERAL = [f"verb{topic}b thing{topic}b" for topic in range(6)]


def spaced(phrase):
    return " ".join(phrase.split())


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace("\t", " "),
        TABLE.replace("\t", ",").upper().replace("\n", "\r\n\r\n"),
        TABLE.replace("\t", ";").replace(".", ",").replace(" ", ";"),
        "\ufeffMy ratings, 2024;;\n;;\nPhrase;Ann;Bo\n" + TABLE.replace("\t", ";"),
        "My ratings\n\n" + TABLE,
        TABLE.replace(" ", "\xa0"),
        "phrase rater1 rater2\n" + TABLE.replace("\t", " "),
        "id,object,verb,count,rating\n1,fruit,bear,9,1.5\n2,car,buy,8,5.75\n3,toll,take,7,1.5\n",
        'phrase,r1,r2,r3,notes\nbear fruit,1,2,,\nbuy car,NA,6,5.5,"a, b"\ntake toll,2,,1,x\n',
        "rater,phrase,score\n1,bear fruit,1\n1,buy car,6\n1,take toll,2\n"
        "2,bear fruit,2\n2,buy car,5.5\n2,take toll,1\n",
        "#word\tWord1_mean Word1_std Word2_mean Word2_std Cpd_mean Cpd_std mean1*mean2\n"
        + "".join(f"{p.replace(' ', '-n ')}-n\t9 9 9 9 {r} 9 9\n" for p, r in RATED.items()),
    ],
    ids=lambda text: repr(text[:24]),
)
def test_ratings_as_people_save_them(text):
    ratings = read_ratings(write("ratings", text))
    assert dict(zip((spaced(p) for (p,) in ratings.items), ratings.gold(), strict=True)) == RATED
    assert list(map(spaced, read_phrases("ratings"))) == list(RATED)


@pytest.mark.parametrize(
    "text",
    [
        "bear fruit\nBuy car\n\ntake toll",
        "# my list\nbear\tfruit\nbuy\tcar\ntake\ttoll\n",
        "Phrase\nbear fruit\nbuy car\ntake toll\n",
        "object;verb\nfruit;bear\ncar;buy\ntoll;take\n",
        '"bear fruit",\n"buy car",\n"take toll",\n',
    ],
)
def test_phrase_lists(text):
    assert list(map(spaced, read_phrases(write("list", text)))) == list(RATED)


def test_ratings_added_to_some_rows_of_a_ranking(cli, model, caplog):
    header, *rows = cli("rank", "-m", model, "--csv", "--top", 5).out.splitlines()
    rated = [f"{row},{rating}" for row, rating in zip(rows, (1, "", 3, 2, ""), strict=True)]
    ratings = read_ratings(write("rated.csv", "\n".join([header + ",rating", *rated])))
    assert ratings.gold().tolist() == [1, 3, 2] and "2 row(s) with no rating" in caplog.text


def test_pairs_of_phrases_keep_their_word_order():
    rows = "".join(f"p1 verbobjects 1 car{n} buy fruit bear {n}\n" for n in range(3))
    header = "participant type ver s1lemma1 s1lemma2 s2lemma1 s2lemma2 rating\n"
    ratings = read_ratings(write("ml", header + rows + "p1 compoundnouns 1 a b c d 1\n"))
    assert ratings.items == [(f"buy\tcar{n}", "bear\tfruit") for n in range(3)]
    ratings = read_ratings(write("ks", "".join(f"a b c d e f{n // 2} {n}\n" for n in range(6))))
    assert (ratings.items[0], ratings.gold()[0]) == (("a\tb\tc", "d\te\tf0"), 0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no ratings"),
        ("farmer grow wheat\nshe buy car\n", "line 1"),
        ("1 eat cat fish\n2 eat dog meat\n3 a b c\n", "line 1"),
        (TABLE + "make noise\thigh\t2\n", "line 4: the rating 'high'"),
        (TABLE + "make noise\n", "line 4"),
        (TABLE.replace("\t", ",").replace(".", ","), "line 2: the columns are unclear"),
        ("Cpd_mean Cpd_std word\n1 2 a-n b-n\n", "line 2: expected two words"),
        ("a b,1\nc d,2\n", "three or more"),
        ("a b,1\nc d,1\ne f,1\n", "every rating is the same"),
        (TABLE, "the same score"),
    ],
)
def test_a_wrong_ratings_file_gets_a_message(cli, model, text, message):
    outcome = cli("evaluate", write("ratings", text), "-m", model)
    assert outcome.status == 1 and message in outcome.err


def test_evaluation_keeps_unknown_rows_and_compares_models(cli, models):
    phrases, gold = [*IDIOMS, *LITERAL, "x y"], [1] * 6 + [5, 6] * 3 + [3]
    write("mine.csv", "".join(f"{p},{r},{r}\n" for p, r in zip(phrases, gold, strict=True)))
    arguments = "evaluate", "mine.csv", "-m", models[0], "-m", models[1], "--against", models[1]
    (result,) = cli(*arguments, "--json").json
    rho, rival = (
        spearmanr([row["score"] or 0.5 for row in fastajl.score(phrases, scorer)], gold)[0]
        for scorer in (models, models[1])
    )
    assert result["interval"][0] < result["spearman"] == pytest.approx(rho)
    assert (result["items"], result["covered"], result["unknown_words"]) == (13, 12, ["x", "y"])
    assert result["against"]["difference"] == pytest.approx(rho - rival)
    assert result["raters"] == pytest.approx({"spearman": 1, "krippendorff": 1})
    assert result["baselines"]["verb_rarity"] > 0.5  # idioms make their verbs more frequent
    assert "disagree most on" in cli(*arguments, "--fit").out


def test_gs11_is_averaged_with_the_single_ratings_beside_it(model):
    rows = [
        (f"p{rater} verb{t}b agent{t}a thing{t}b verb{(t + far) % 6}c", 6 - 4 * far + rater * t % 3)
        for t in range(6)
        for far in (0, 1)
        for rater in range(3)
    ]
    text = "".join(f"{words} {rating} X\n" for words, rating in rows)
    write("gs", "participant verb subject object landmark input hilo\n" + text)
    (result,), loaded = fastajl.evaluate("gs", model), fastajl.load(model)
    cosines = []
    for _, verb, subject, noun, landmark in (words.split() for words, _ in rows):
        x, y = loaded.vector([(subject, verb, noun), (subject, landmark, noun)])
        cosines.append(x @ y / np.sqrt((x @ x) * (y @ y)))
    gold = np.array([rating for _, rating in rows])
    assert result["cosine"] == pytest.approx(
        {
            "per_rating": spearmanr(cosines, gold)[0],
            "averaged": spearmanr(cosines[::3], gold.reshape(-1, 3).mean(axis=1))[0],
        }
    )
    assert result["items"] == 12 and result["spearman"] == result["averaged"] > 0.6


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_spearman_is_scipys(pairs):
    x, y = np.transpose(pairs)
    expected = pytest.approx(spearmanr(x, y)[0]) if np.ptp(x) and np.ptp(y) else None
    assert metrics.spearman(x, y) == expected


def test_the_bootstrap_has_the_textbook_width_and_tells_models_apart():
    gold, noise, more = np.random.default_rng(0).normal(size=(3, 900))
    items = np.arange(900)
    assert np.ptp(metrics.interval(noise, gold, items)) == pytest.approx(2 * 1.96 / 30, rel=0.15)
    assert metrics.paired_test(gold + noise, gold + 3 * more, gold, items)[1] < 0.01
    assert metrics.paired_test(gold + noise, gold + noise, gold, items) == ([0, 0], 1)


def test_auc_counts_ties_for_half():
    scores = np.array([0.1, 0.4, 0.4, 0.8])
    assert metrics.auc(scores, np.array([False, False, True, True])) == 3.5 / 4
    assert metrics.auc(scores, np.ones(4, bool)) is None


def test_krippendorffs_worked_example():
    """Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011)."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    table = np.array([[np.nan if c == "." else int(c) for c in row] for row in observers]).T
    assert metrics.krippendorff(table) == pytest.approx(0.849, abs=5e-4)


def test_the_threshold_has_the_best_f1():
    scores, actual = np.arange(6.0), np.array([1, 0, 1, 1, 0, 0], bool)
    assert metrics.best_threshold(scores, actual) == 3.5
    assert metrics.classification(scores <= 3.5, actual) == pytest.approx(
        {"precision": 3 / 4, "recall": 1, "accuracy": 5 / 6, "f1": 6 / 7}
    )


@pytest.mark.shared
def test_the_published_files():
    found = {r.dataset: r for r in map(read_ratings, (SHARED / "ratings").iterdir())}
    sizes = {name: (len(r.items), len(r.row_ratings)) for name, r in found.items()}
    assert sizes == {
        "VJ'05": (765, 1530),
        "GS'11": (199, 2500),
        "KS'13": (108, 1944),
        "ML'10": (108, 1944),
        "Reddy'11": (90, 90),
    }
    assert metrics.mean_spearman(found["VJ'05"].table) == pytest.approx(0.716, abs=1e-3)
