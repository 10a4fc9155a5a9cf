"""Rebuild Tables 1 to 5 and Figure 2 of Hashimoto and Tsuruoka (2016) from two corpora.

It uses the paper's measures alone: the gate's α, and the cosine of v(SVO).
"""

import itertools
import zlib
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import fastajl
from benchmarks import common
from fastajl.evaluation.metrics import mean_spearman, spearman
from fastajl.evaluation.ratings import baseline_scores
from fastajl.io.ratings import read_ratings
from fastajl.models import ranking
from fastajl.models.scorer import Score, cosines
from fastajl.reporting.charts import alpha_curves

LARGE, SMALL, BOTH = "large", "small", "both"
GROUPS = {name: [name] for name in (LARGE, SMALL, BOTH)}
GROUPS |= {"ensemble A": [LARGE, SMALL], "ensemble B": [LARGE, SMALL, BOTH]}
# The paper's figures, in the order of GROUPS: its Wikipedia, BNC, and BNC-Wikipedia.
TABLE_1 = {"VJ'05": (0.514, 0.507, 0.527, 0.552), "MC'07": (0.508, 0.507, 0.518, 0.550)}
TABLE_2 = {  # rating, BNC, Wikipedia
    "buy car": (6, 0.78, 0.71),
    "own land": (6, 0.79, 0.73),
    "take toll": (1.5, 0.14, 0.11),
    "shed light": (1, 0.21, 0.07),
    "bear fruit": (1, 0.15, 0.19),
    "make noise": (6, 0.37, 0.33),
    "have reason": (5, 0.26, 0.39),
    "smoke cigarette": (6, 0.56, 0.90),
    "catch eye": (1, 0.48, 0.14),
}
TABLE_3 = (
    "approve reject discuss visit want describe involve own attend reflect".split(),
    "bear play have make break take raise reach gain draw".split(),
)
TABLE_4 = {
    "learned": ((0.598, 0.461), (0.595, 0.463), (0.623, 0.483), (0.661, 0.511), (0.680, 0.524)),
    0.5: ((0.491, 0.386), (0.599, 0.462), (0.610, 0.477), (0.612, 0.474), (0.638, 0.495)),
    1: ((0.576, None), (0.574, None)),
}
TABLE_5 = {
    "take toll": "put strain, place strain, cause strain",
    "catch eye": "catch attention, grab attention, make impression",
    "bear fruit": "accentuate effect, enhance beauty, enhance atmosphere",
    "make noise": "attack intruder, attack trespasser, avoid predator",
    "buy car": "buy bike, buy machine, buy motorcycle",
}


def spread(values):
    return f"{np.mean(values):.3f} ± {np.std(values):.3f}"


def train_all(arguments):
    """For each α and corpus, a model for each seed."""
    inputs = {
        LARGE: arguments.large or common.tuple_files("wiki"),
        SMALL: arguments.small or common.tuple_files("news"),
    }
    inputs[BOTH], corpora = inputs[LARGE] + inputs[SMALL], {}
    for (name, files), threshold in zip(inputs.items(), arguments.k, strict=True):
        stem = {LARGE: "wiki", SMALL: "news", BOTH: BOTH}[name]  # shared with other benchmarks
        if arguments.large or arguments.small or threshold != 10:
            stem = f"{name}-{zlib.crc32(repr((files, threshold)).encode()):x}"
        corpora[name] = common.WORK / f"{stem}.h5"
        if not corpora[name].exists():
            fastajl.preprocess(files, corpora[name], phrase_threshold=threshold)
    jobs, l2s = {}, dict(zip(inputs, arguments.l2, strict=True))
    for alpha, name, seed in itertools.product(TABLE_4, corpora, range(1, arguments.seeds + 1)):
        if alpha != 1 or name != BOTH:  # which the paper lacks too
            settings = {"preset": arguments.preset, "alpha": alpha, "l2": l2s[name]}
            label = "_".join(str(v) for v in settings.values() if v not in ("learned", 1e-6))
            jobs[alpha, name, seed] = delayed(common.trained)(
                corpora[name], label, seed, **settings
            )
    models = {}
    for (alpha, name, _), path in zip(jobs, Parallel(-1)(jobs.values()), strict=True):
        models.setdefault((alpha, name), []).append(fastajl.load(path))
    return models


def compositionality(models, name, file):
    phrases, gold = [phrase for (phrase,) in file.items], file.gold()
    alphas = {
        c: np.array([m.alpha(phrases) for m in models["learned", c]]) for c in GROUPS["ensemble B"]
    }
    rows = [
        [
            group,
            spread([spearman(a, gold) for a in np.mean([alphas[c] for c in GROUPS[group]], 0)]),
            theirs,
        ]
        for group, theirs in zip(GROUPS, TABLE_1[name], strict=False)
    ]
    baselines = baseline_scores([models["learned", BOTH][0]], phrases)
    rows += [
        [label.replace("_", " "), spearman(values, gold), None]
        for label, values in baselines.items()
    ]
    rows.append(["the raters", mean_spearman(file.table), {"VJ'05": 0.716, "MC'07": 0.702}[name]])
    between = [spearman(*pair) for pair in zip(alphas[LARGE], alphas[SMALL], strict=True)]
    rows.append(["large against small", spread(between), 0.674 if name == "VJ'05" else None])
    print(f"## Table 1: α against {name}")
    common.table(["corpus", "ours", "the paper"], rows)


def examples(models):
    def mean(name, phrase):
        return f"{np.mean([model.alpha(phrase) for model in models['learned', name]]):.2f}"

    rows = (
        [p, str(rating), mean(SMALL, p), f"{bnc:.2f}", mean(LARGE, p), f"{wiki:.2f}", mean(BOTH, p)]
        for p, (rating, bnc, wiki) in TABLE_2.items()
    )
    print("## Table 2: α of some phrases")
    common.table(["phrase", "rating", SMALL, "the paper", LARGE, "the paper", BOTH], rows)


def verbs(models):
    phrases = (seeds := models["learned", SMALL])[0].listed()
    alphas = np.mean([model.alpha(phrases) for model in seeds], axis=0)
    scores = (Score(words, "", alpha, "", 0) for words, alpha in zip(phrases, alphas, strict=True))
    ranked = [f"{verb.phrase} {verb.score:.2f}" for verb in ranking.by_verb(scores)]
    print("## Table 3: verbs by mean α, small corpus")
    rows = zip(ranked[::-1], TABLE_3[0], ranked, TABLE_3[1], strict=False)
    common.table(["highest", "the paper", "lowest", "the paper"], rows)


def disambiguation(models):
    file, rows = common.ratings("GS'11"), []
    sides = list(zip(*file.items, strict=True))
    found = {key: [cosines(model, *sides) for model in seeds] for key, seeds in models.items()}
    for alpha, published in TABLE_4.items():
        for (group, names), theirs in zip(GROUPS.items(), published, strict=False):
            seeds = np.mean([found[alpha, name] for name in names], axis=0)
            averaged = [spearman(values, file.gold()) for values in seeds]
            single = [spearman(values[file.row_items], file.row_ratings) for values in seeds]
            rows.append([str(alpha), group, spread(averaged), theirs[0], spread(single), theirs[1]])
    print("## Table 4: the cosine against GS'11")
    common.table(["α", "corpus", "averaged", "the paper", "per rating", "the paper"], rows)


def neighbours(models):
    def near(alpha, phrase):
        found = fastajl.neighbors(phrase, models[alpha, LARGE][0], top=3)
        return ", ".join(row["phrase"] for row in found)

    rows = (
        [p, near("learned", p), theirs, near(1, p), near(0.5, p)] for p, theirs in TABLE_5.items()
    )
    print("## Table 5: nearest phrases, large corpus, first seed")
    common.table(["phrase", "α learned", "the paper", "α = 1", "α = 0.5"], rows)


def stability(models):
    rows = []
    for name in (LARGE, SMALL):
        seeds, row = models["learned", name], [name]
        phrases = seeds[0].listed()
        for values in (
            [m.alpha(phrases) for m in seeds],
            [[s.score for s in m.candidates()] for m in seeds],
        ):
            tops = [set(np.argsort(one)[:200]) for one in values]
            row.append(", ".join(str(len(a & b)) for a, b in itertools.combinations(tops, 2)))
        rows.append(row)
    print("## The 200 most idiomatic phrases: how many each two seeds share")
    common.table(["corpus", "by α", "by score"], rows)


def main():
    parser = common.parser(__doc__)
    each = {"nargs": 3, "metavar": ("LARGE", "SMALL", "BOTH")}
    parser.add_argument("--large", nargs="+", help="tuple files; default: Wikipedia")
    parser.add_argument("--small", nargs="+", help="tuple files; default: news")
    parser.add_argument("--k", type=int, default=[10] * 3, help="the paper: 100 10 100", **each)
    parser.add_argument("--l2", type=float, default=[1e-6] * 3, help="1e-3 1e-6 1e-5", **each)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--mc07", help="the ratings of McCarthy and others (2007)")
    parser.add_argument("--figure", type=Path, default=common.WORK / "figure-2.svg")
    arguments = parser.parse_args()
    files = {"VJ'05": common.ratings("VJ'05")}
    files |= {"MC'07": read_ratings(arguments.mc07)} if arguments.mc07 else {}
    models = train_all(arguments)
    for name, file in files.items():
        compositionality(models, name, file)
    for section in (examples, verbs, disambiguation, neighbours, stability):
        section(models)
    arguments.figure.write_text(alpha_curves(models["learned", SMALL][0], []), encoding="utf-8")


if __name__ == "__main__":
    main()
