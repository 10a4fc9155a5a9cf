"""The two result tables of Almić and Šnajder (2014), on English, and the time to build."""

import time

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from xopen import xopen

import fastajl
from benchmarks import common
from fastajl.models.lsa import UNFITTED
from fastajl.training.lsa.decomposition import POWER_ITERATIONS, SHIFTS
from fastajl.training.settings import LsaSettings

NAMES = ("VJ'05", "Reddy")
CROATIAN = {  # all kinds, adjective-noun, and subject-verb with verb-object
    "multiplicative": (-0.19, -0.20, -0.18),
    "additive": (0.45, 0.54, 0.35),
    "weighted": (0.46, 0.56, 0.28),
    "dynamic": (0.46, 0.57, 0.26),
    "first": (0.41, 0.50, 0.19),
    "second": (0.28, 0.31, 0.31),
    "linear": (0.48, 0.56, 0.34),
    "precision": (0.58, 0.74, 0.43),
    "recall": (0.73, 0.65, 0.77),
    "accuracy": (0.65, 0.72, 0.54),
    "f1": (0.65, 0.69, 0.56),
}


def sentences():
    for path in common.LEMMAS:
        with xopen(path) as file:
            yield from file


def with_scikit_learn(space):
    """The same rows, contexts, weighting and SVD. It is told the words and phrases, and takes
    only adjacent pairs, which both save it time."""
    options, phrases = LsaSettings(), set(space.listed())
    began = time.perf_counter()
    documents = {target: [] for target in [*space.words, *phrases]}
    for line in sentences():
        words = line.split()
        for at, word in enumerate(words):
            start = max(0, at - options.window)
            for target, end in ((word, at + 1), (tuple(words[at : at + 2]), at + 2)):
                if target in documents:
                    documents[target].append(
                        " ".join(words[start:at] + words[end : end + options.window])
                    )
    contexts = [word for word in space.words if word not in ENGLISH_STOP_WORDS][: options.contexts]
    vectoriser = CountVectorizer(analyzer=str.split, vocabulary=contexts, dtype=np.float32)
    counts = vectoriser.transform(map(" ".join, documents.values()))
    rows, columns = np.asarray(counts.sum(axis=1)) + 1, np.asarray(counts.sum(axis=0)) + 1
    shift = SHIFTS[options.weighting]
    weighted = counts.multiply(columns.sum() / shift / rows).multiply(1 / columns).tocsr()
    weighted.data = np.log(np.maximum(weighted.data, 1))
    weighted.eliminate_zeros()
    svd = TruncatedSVD(options.dim, n_iter=POWER_ITERATIONS).fit(weighted[: options.max_words])
    svd.transform(weighted)
    return time.perf_counter() - began


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--no-rival", action="store_true", help="skip scikit-learn's slow build")
    arguments, path = parser.parse_args(), common.WORK / "lsa-rated.h5"
    files = [common.RATINGS[name] for name in NAMES]
    lists = [f"--phrases={file}" for file in files]
    built = common.timed("lsa", *common.LEMMAS, *lists, "--min-count=1", "-o", path)
    space = fastajl.load(path)
    fits = [result["fit"] for result in fastajl.evaluate(files, space, fit=True)]
    rows = []
    for name in [*fits[0]["spearman"], "auto"]:
        unfitted = name in (*UNFITTED, "auto")
        whole = fastajl.evaluate(files, space, composition=name) if unfitted else [{}] * len(files)
        even = [fit["spearman"].get(name, {}).get("all") for fit in fits]
        label = name if unfitted else f"{name} (supervised)"
        theirs = [f"{value:.2f}" for value in CROATIAN.get(name, ())] or [None] * 3
        rows.append([label, *(result.get("spearman") for result in whole), *even, *theirs])
    croatian = "Croatian: all", "AN", "SV+VO"
    common.table(
        ["ρ", *(f"{n}, {part} rows" for part in ("all", "even") for n in NAMES), *croatian], rows
    )
    rows = (
        [
            name,
            *(fit["classification"]["all"][name] for fit in fits),
            *(f"{x:.2f}" for x in CROATIAN[name]),
        ]
        for name in fits[0]["classification"]["all"]
    )
    common.table(["classification (supervised), even rows", *NAMES, *croatian], rows)
    rival = None if arguments.no_rival else with_scikit_learn(space)
    row = (
        f"{built.seconds:.0f}",
        f"{built.gigabytes:.1f}",
        rival and f"{rival:.0f}",
        rival and rival / built.seconds,
    )
    common.table(
        [common.machine(), "seconds", "GB", "scikit-learn's seconds", "ratio"], [["build", *row]]
    )


if __name__ == "__main__":
    main()
