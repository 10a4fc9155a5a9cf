"""The extractor against its plain twin, and at the limits of a sentence."""

import gzip
import random
import tracemalloc
from collections import Counter
from dataclasses import replace

import pytest

import fastajl
from fastajl.io.options import Reading
from fastajl.lang import de, kinds
from fastajl.lang import grammar as g
from fastajl.lang.language import language_for
from fastajl.phrases.extractor import Extractor
from fastajl.support.errors import FastajlError
from tests import plain_rules
from tests.conftest import write
from tests.trees import parse, sentences_in

NOUNS, VERBS = "NN NN NN NNP PRP WDT", "VBD VBD VBN VBG VB"
SHARED = {"nsubj": NOUNS, "conj": "", "cc": "CC", "xcomp": f"{VERBS} JJ", "advcl": VERBS}
SHARED |= {"acl": VERBS, "amod": "JJ", "det": "DT", "aux": "MD", "advmod": "RB WRB", "mark": "TO"}
SHARED |= {"compound": "NN", "csubj": VERBS, "ccomp": VERBS, "punct": ", CD"}
# The tags that each label is mostly given to. A conjunct mostly has its head's.
LABELS = {
    "ud": SHARED
    | {"obj": NOUNS, "iobj": NOUNS, "obl": NOUNS, "nmod": NOUNS, "obl:agent": NOUNS, "case": "IN"}
    | {
        "fixed": "IN IN NN JJ",
        "nmod:poss": "NN",
        "nsubj:pass": NOUNS,
        "acl:relcl": VERBS,
        "compound:prt": "RP",
    },
    "spacy": SHARED
    | {"dobj": NOUNS, "dative": NOUNS, "prep": "IN", "pobj": NOUNS, "agent": "IN", "prt": "RP"}
    | {"nsubjpass": NOUNS, "relcl": VERBS, "acomp": "JJ", "pcomp": "VBG"},
    "tiger": {"sb": "NN PRELS", "oa": "NN PPER PRF", "da": "NN", "oc": "VVPP VVINF", "cj": ""}
    | {"cd": "KON", "mo": "APPR ADJD PTKVZ", "nk": "NN ART ADJA", "rc": "VVFIN VAFIN"}
    | {"sbp": "APPR", "ag": "NN", "mnr": "APPR"},
}
COMMON = "nsubj obj dobj conj obl case prep pobj cc sb oa oc cj nk".split()
LEMMAS = {"IN": "by in of", "RB": "up far", "NN": "way a b c d e", "VBD": "promise f g"}
LEMMAS |= {"VAFIN": "werden haben", "VVINF": "werden h"}


def random_tree(labels, rng):
    names = [*labels, *[name for name in labels if name in COMMON] * 2]
    every = " ".join(labels.values()).split()
    words = [{"tag": rng.choice([tag for tag in every if tag[0] == "V"]), "label": "ROOT"}]
    for _ in range(rng.randrange(1, 14)):
        head, label = rng.choice(words + words[-1:] * 2), rng.choice(names)
        tags = every if rng.random() < 0.1 else labels[label].split() or [head["tag"]]
        word = {"tag": rng.choice(tags), "label": label, "head": head}
        at = next(at for at, other in enumerate(words) if other is head)
        words.insert(max(0, at + rng.choice([-1, 0, 1, 1, 2, 20])), word)
    places = {id(word): at for at, word in enumerate(words, 1)}
    return " ".join(
        f"{rng.choice(LEMMAS.get(word['tag'], 'x y z').split())}/{word['tag']}/"
        f"{places.get(id(word.get('head')), 0)}/{word['label']}/"
        + rng.choices(["Voice=Pass", "Case=Dat", "_"], [1, 3, 16])[0]
        for word in words
    )


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize(("interpreted", "count"), [(0, 2000), (10**9, 300)])
def test_random_trees_give_what_the_plain_rules_give(labels, interpreted, count, monkeypatch):
    monkeypatch.setattr("fastajl.kernels.plain.LITTLE", interpreted)
    unjoined = replace(de.LANGUAGE, separable_verbs=False)
    monkeypatch.setattr(
        "fastajl.phrases.extractor.language_for",
        lambda code: unjoined if code == "de" else language_for(code),
    )
    rng = random.Random(count)
    text = "".join(parse(random_tree(LABELS[labels], rng)) + "\n" for _ in range(count))
    (batches, lexicon), seen = sentences_in(write("input", text)), Counter()
    for found in map(Extractor(lexicon, Reading(), with_tuples=True), batches):
        some, spelled, starts = (
            found.sentences,
            [*lexicon.lemmas.strings, ""],
            found.sentences.starts,
        )
        lemmas, classes, flags, roles = found.traits.T.tolist()
        assert roles == lexicon.roles(some.labels, some.words).tolist()
        lemmas = [spelled[lemma] for lemma in lemmas]
        rows = list(zip(lemmas, classes, flags, roles, some.heads.tolist(), strict=True))
        phrases, tuples = Counter(), Counter()
        for at in range(len(some.lengths)):
            for word in plain_rules.tree(rows[starts[at] : starts[at + 1]]):
                phrases.update((at, *one) for one in plain_rules.occurrences(word))
                tuples.update(plain_rules.tuples(word))
        assert phrases == Counter(
            (at, kinds.NAMES[kind], tuple(one - starts[at] + 1 for one in found.positions(row)))
            for row, (kind, at) in enumerate(found.occurrences[:, [g.KIND, g.SENTENCE]].tolist())
        )
        assert tuples == Counter(tuple(spelled[at] for at in row) for row in found.tuples.tolist())
        seen.update([kind for _, kind, _ in phrases] + ["tuple"] * len(tuples))
    assert seen["tuple"] > 20 and len(seen) >= (10 if count > 1000 else 7)


def longest(opening, word):
    """A sentence of the greatest length. `word` is written for each position after the opening."""
    rest = range(len(opening.split()) + 1, g.MAX_TOKENS + 1)
    return parse(" ".join([opening, *map(word, rest)])) + "\n"


CLAUSE = "dog/NN/2/nsubj chase/VBD/0/root cat/NN/2/obj"
CROWDED = "sentences with over 10,000 tuples or phrases"


@pytest.mark.parametrize(
    ("word", "verb_objects"),
    [
        (lambda at: f"n{at}/NN/3/conj", 4998),
        (lambda at: f"n{at}/NN/{at - 1}/conj", 4998),
        (lambda at: f"v{at}/VBN/{at - 1 if at > 4 else 2}/conj", 1),
        (lambda at: f"v{at}/VB/{at - 1}/xcomp", 1),
        (lambda at: f"p{at}/IN/3/case", 1),
        (
            lambda at: (
                f"n{at}/NN/{at - 2}/nmod" if at % 2 else f"of/IN/{at + 1 if at < 5000 else 1}/case"
            ),
            1,
        ),
        (lambda at: f"p{at}/IN/{at - 1}/prep", 1),
        (lambda at: f"n{at}/NN/1/conj" if at % 2 else f"v{at}/VBD/2/conj", 0),
        (lambda at: f"n{at}/NN/3/compound", 1),
    ],
)
def test_the_deepest_and_widest_trees(word, verb_objects):
    text = longest(CLAUSE, word) + parse("goat/NN/2/nsubj eat/VBD/0/root hay/NN/2/obj")
    batches, lexicon = sentences_in(write("input", text))
    found = list(map(Extractor(lexicon, Reading(), with_tuples=True), batches))
    assert sum((some.keys[:, kinds.KEY_KIND] == 0).sum() for some in found) == verb_objects + 1
    assert sum(some.skipped[CROWDED] for some in found) == (not verb_objects)


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_conjuncts_cannot_multiply_into_millions_of_tuples(cli, caplog):
    caplog.set_level("INFO")
    text = longest(CLAUSE, lambda at: f"n{at}/NN/{1 + at % 2 * 2}/conj") + parse(CLAUSE)
    outcome = cli("extract", write("input", text))
    assert outcome.out.count("\n") == 2 and f"skipped 1 {CROWDED}" in caplog.text
    assert peak_bytes(lambda: fastajl.extract("input", "out.tsv", threads=1)) < 30e6


@pytest.mark.parametrize("opening", ["", parse(CLAUSE), parse(CLAUSE) + "\n"], ids=len)
def test_endless_comments_are_refused_after_a_few_megabytes(opening):
    write("input.gz", gzip.compress(opening.encode()) + gzip.compress(b"#\n" * 10**6) * 1000)

    def refuse():
        with pytest.raises(FastajlError, match=r"line \d: a sentence of over .* 4,000,000 bytes"):
            fastajl.extract("input.gz")

    assert peak_bytes(refuse) < 60e6
