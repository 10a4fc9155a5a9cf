"""The best label-free scores, and what each part adds."""

import dataclasses

import numpy as np

import fastajl
from benchmarks import common
from fastajl.evaluation.ratings import evaluate

CORPORA = ("news", "wiki")


def phrase_lists():
    """The corpora's candidates, and the phrases (never the ratings) of the rated files."""
    rated = [common.RATINGS[name] for name in ("VJ'05", "Reddy", "ML'10")]
    return [*map(common.corpus, CORPORA), *rated]


def space():
    if not (path := common.WORK / "lsa.h5").exists():
        fastajl.lsa(common.LEMMAS, path, phrases=phrase_lists(), min_count=1)
    return path


def members(seed):
    return [common.trained(common.corpus(name), "default", seed) for name in CORPORA]


def variant(model, *cues):
    """The same trained model with a cue switched off."""
    zeroed = {name: 0 * getattr(model.contents, name) for name in cues}
    return fastajl.Model(dataclasses.replace(model.contents, **zeroed), model.name)


def rows_for(seed, lsa):
    """Each row's scorer, for one seed."""
    news, wiki = models = [*map(fastajl.load, members(seed))]
    rows = {}
    for name, model in zip(CORPORA, models, strict=True):
        rows[f"{name}: the gate's α"] = variant(model, "overlap", "directness")
        rows[f"{name}: with overlap"] = variant(model, "directness")
        rows[f"{name}: with both cues (default)"] = model
    rows["LSA: cosine with the verb"] = lsa.composing("first")
    rows["LSA: less its trend with the count (default)"] = lsa
    rows["news + wiki"] = [news, wiki]
    rows["news + wiki + LSA"] = [news, wiki, lsa]
    return rows


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(1, parser.parse_args().seeds + 1)
    lsa = fastajl.load(space())
    files = {name: common.ratings(name) for name in ("VJ'05", "GS'11", "KS'13", "ML'10")}
    by_seed = [rows_for(seed, lsa) for seed in seeds]
    rows = [
        [name, *np.mean([common.by_half(one[name], files["VJ'05"]) for one in by_seed], axis=0)]
        for name in by_seed[0]
    ]
    common.table(["VJ'05", "odd lines", "even lines", "all"], rows)

    news, wiki = zip(*(members(seed) for seed in seeds), strict=True)
    choices = {"news": news, "wiki": wiki, "news + wiki": [*map(members, seeds)]}
    choices |= {"wiki, all seeds together": [list(wiki)], "LSA": [lsa]}
    rows = []
    for name, scorers in choices.items():
        scorers = [*map(fastajl.load, scorers)]
        halves = np.mean([common.by_half(scorer, files["GS'11"]) for scorer in scorers], axis=0)
        results = [[evaluate(one, file) for file in list(files.values())[1:]] for one in scorers]
        figures = np.mean(
            [[[r["averaged"], r["cosine"]["averaged"]] for r in one] for one in results], 0
        )
        rows.append([name, *halves[:2], *(f"{ours:.3f} ({plain:.3f})" for ours, plain in figures)])
    header = "GS'11, chosen half", "other half", "all (cosine)", "KS'13 (cosine)", "ML'10 (cosine)"
    common.table(["averaged ratings", *header], rows)
    accuracies = [[fastajl.info(path)["dev_accuracy"] for path in paths] for paths in (news, wiki)]
    common.table(["development accuracy", *CORPORA], [["mean", *np.mean(accuracies, axis=1)]])


if __name__ == "__main__":
    main()
