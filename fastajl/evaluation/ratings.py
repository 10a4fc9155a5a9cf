"""A scorer's agreement with one ratings file, as it is or with weights fitted to half of it."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastajl.evaluation import metrics
from fastajl.evaluation.metrics import spearman
from fastajl.io.ratings import Ratings
from fastajl.lang.kinds import VERB_OBJECT
from fastajl.models.lsa import FITTED, LINEAR_TERMS, UNFITTED, LatentSpace, similarity
from fastajl.models.scorer import Scorer
from fastajl.models.tuple_model import Model
from fastajl.phrases.typed import Typed
from fastajl.support.errors import FastajlError

DISAGREEMENTS = 5


class Predictions(NamedTuple):
    values: np.ndarray  # for each item, with the scorer's fallback where it knows too little
    covered: np.ndarray
    unknown: list[str]
    changed: int
    kinds: list[str | None]


def predict(scorer: Scorer, ratings: Ratings) -> Predictions:
    sides = list(zip(*ratings.items, strict=True))
    if ratings.task == "compositionality":
        scores = scorer.score([*map(Typed, sides[0], ratings.kinds)])
        return Predictions(
            np.array([score.score for score in scores]),
            np.array([score.covered for score in scores]),
            sorted({word for score in scores for word in score.unknown}),
            sum(score.changed for score in scores),
            [kind or score.kind for kind, score in zip(ratings.kinds, scores, strict=True)],
        )
    left, right = map(scorer.embed, sides)
    unknown = [one + other for one, other in zip(left.unknown, right.unknown, strict=True)]
    return Predictions(
        scorer.similarity(*sides),
        np.array([not words for words in unknown]),
        sorted(set(itertools.chain(*unknown))),
        sum(any(scorer.spell(p) != tuple(p.split()) for p in item) for item in ratings.items),
        ratings.kinds,
    )


def correlation(values: np.ndarray, gold: np.ndarray, name: str, dataset: str) -> float:
    if (rho := metrics.spearman(values, gold)) is not None:
        return rho
    if np.ptp(gold) == 0:
        raise FastajlError(f"{dataset}: every rating is the same, so there is no correlation")
    raise FastajlError(
        f"{name} gives every item of {dataset} the same score, so there is no correlation; "
        "it may know none of these phrases, or its α may be fixed (train with --alpha learned)"
    )


def difference(
    values: np.ndarray,
    other: np.ndarray,
    gold: np.ndarray,
    items: np.ndarray,
    name: str,
    dataset: str,
) -> dict[str, Any]:
    """How much better `values` agree with people than `other`, which are the scorer `name`'s."""
    ours, theirs = (correlation(one, gold, name, dataset) for one in (values, other))
    bounds, p = metrics.paired_test(values, other, gold, items)
    return {"model": name, "difference": ours - theirs, "interval": bounds, "p": p}


def by_kind(kinds: list[str | None], rows: np.ndarray) -> dict[str, np.ndarray]:
    """Those of `rows` that have each kind, if there are several."""
    labels = np.array([kind or "" for kind in kinds])[rows]
    groups = {kind: rows[labels == kind] for kind in sorted(set(labels.tolist()) - {""})}
    return groups if len(groups) > 1 else {}


def evaluate(
    scorer: Scorer, ratings: Ratings, aggregate: str = "mean", against: Scorer | None = None
) -> dict[str, Any]:
    predicted, averaged = predict(scorer, ratings), ratings.gold(aggregate)
    # KS'13 and ML'10 have a rating a row, and count each. GS'11 is reported averaged.
    per_row = ratings.dataset in ("KS'13", "ML'10") or (
        ratings.task == "similarity" and not ratings.raters_known
    )
    everything = np.arange(len(averaged))
    items, gold = (ratings.row_items, ratings.row_ratings) if per_row else (everything, averaged)
    values = predicted.values[items]
    rho = correlation(values, gold, scorer.name, ratings.dataset)
    result: dict[str, Any] = {
        "dataset": ratings.dataset,
        "task": ratings.task,
        "spearman": rho,
        "interval": metrics.interval(values, gold, items),
        "items": len(items),
        "covered": int(predicted.covered[items].sum()),
        "averaged": metrics.spearman(predicted.values, averaged),
        "per_rating": metrics.spearman(predicted.values[ratings.row_items], ratings.row_ratings),
        "unknown_words": predicted.unknown,
        "changed": predicted.changed,
        "supervised": bool(scorer.summary.get("supervised")),
        "test_accuracy": scorer.summary.get("test_accuracy"),
        "raters": {
            "spearman": metrics.mean_spearman(ratings.table) if ratings.raters_known else None,
            "krippendorff": metrics.krippendorff(ratings.table),
        },
        "auc": metrics.auc(values, gold == gold.max()) if len(set(gold)) == 2 else None,
        "by_kind": {
            kind: metrics.spearman(predicted.values[rows], averaged[rows])
            for kind, rows in by_kind(predicted.kinds, everything).items()
        },
    }
    if ratings.task == "similarity":  # the paper's own measure
        plain = scorer.cosines(*zip(*ratings.items, strict=True))
        result["cosine"] = {
            "averaged": metrics.spearman(plain, averaged),
            "per_rating": metrics.spearman(plain[ratings.row_items], ratings.row_ratings),
        }
    models = scorer.tuple_models
    verbal = predicted.kinds.count(VERB_OBJECT) > len(predicted.kinds) / 2
    if models and verbal and ratings.task == "compositionality":
        baselines = baseline_scores(models, [phrase for (phrase,) in ratings.items])
        result["baselines"] = {name: metrics.spearman(v, gold) for name, v in baselines.items()}
    if len(scorer.members) > 1:
        result["ensemble"] = _members(scorer.members, ratings, items, gold)
    if against:
        other = predict(against, ratings).values[items]
        result["against"] = difference(values, other, gold, items, against.name, ratings.dataset)
    return result


def _members(
    members: list[Scorer], ratings: Ratings, items: np.ndarray, gold: np.ndarray
) -> dict[str, Any]:
    values = np.array([predict(member, ratings).values for member in members])
    widest = np.argsort(-np.ptp(values, axis=0), kind="stable")[:DISAGREEMENTS]
    return {
        "members": [
            {"model": member.name, "spearman": metrics.spearman(row[items], gold)}
            for member, row in zip(members, values, strict=True)
        ],
        "correlation": metrics.mean_spearman(values.T),
        "disagreements": [
            {
                "item": " / ".join(ratings.items[at]).replace("\t", " "),
                "scores": values[:, at].tolist(),
            }
            for at in widest
        ],
    }


def halves(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The odd rows, counting from 1, and the even ones."""
    return np.arange(0, count, 2), np.arange(1, count, 2)


def classify(
    values: np.ndarray, gold: np.ndarray, groups: dict[str, np.ndarray], cutoff: float
) -> tuple[float, dict[str, Any]]:
    """Ratings up to `cutoff` are non-compositional. The odd rows set the threshold."""
    odd, actual = halves(len(gold))[0], gold <= cutoff
    if actual[odd].all() or not actual[odd].any():
        raise FastajlError(f"the odd rows' ratings are all on one side of {cutoff:g}; set --cutoff")
    threshold = metrics.best_threshold(values[odd], actual[odd])
    return threshold, {
        kind: metrics.classification(values[rows] <= threshold, actual[rows])
        for kind, rows in groups.items()
    }


def baseline_scores(models: Sequence[Model], phrases: Sequence[str]) -> dict[str, np.ndarray]:
    """Frequency, PMI and the verb's frequency, negated so that higher means more literal.

    Several models' values are averaged.
    """
    tables = []
    for model in models:
        pairs = np.array([model.speller.pair(phrase).ids for phrase in phrases])
        verbs = np.zeros(len(model.contents.verbs) + 1)  # the last is for an unknown verb
        verbs[: len(model.pairs.totals[0])] = model.pairs.totals[0]
        tables.append([*model.pairs.raw_features(pairs).T, np.log1p(verbs[pairs[:, 0]])])
    return dict(zip(("frequency", "pmi", "verb_rarity"), -np.mean(tables, axis=0), strict=True))


def fit(space: LatentSpace, phrases: list[str], gold: np.ndarray) -> LatentSpace:
    rows = space.rows([space.speller.pair(phrase) for phrase in phrases])
    if np.count_nonzero(rows >= 0) <= len(LINEAR_TERMS):
        raise FastajlError(
            f"{space.name} scores under five phrases of the odd rows, too few to fit; "
            "build it with --phrases and this file, or rate more phrases"
        )
    vectors, gold = space.triples(rows[rows >= 0]), gold[rows >= 0]
    share = max(
        np.linspace(0, 1, 101).tolist(),
        key=lambda one: spearman(similarity("weighted", *vectors, {"weighted": one}), gold) or 0,
    )
    terms = [np.ones(len(gold)), *(similarity(term, *vectors, {}) for term in LINEAR_TERMS)]
    linear = np.linalg.lstsq(np.transpose(terms), gold, rcond=None)[0].tolist()
    summary = space.summary | {"weights": {"weighted": share, "linear": linear}}
    return dataclasses.replace(space, summary=summary).composing("linear")


def fit_and_report(
    scorer: Scorer, ratings: Ratings, aggregate: str, cutoff: float | None
) -> tuple[dict[str, Any], Scorer]:
    """The paper's two tables on the even rows. Other scorers have only a threshold to fit."""
    if ratings.task != "compositionality":
        raise FastajlError(f"--fit needs ratings of single phrases; {ratings.dataset} rates pairs")
    gold = ratings.gold(aggregate)
    odd, even = halves(len(gold))
    models = {scorer.name: scorer}
    if isinstance(scorer, LatentSpace):
        scorer = fitted = fit(scorer, [ratings.items[at][0] for at in odd], gold[odd])
        models = {name: fitted.composing(name) for name in (*UNFITTED, *FITTED)}
    if cutoff is None:  # scales have whole ends, which averaged ratings may not reach
        low, high = np.floor(ratings.row_ratings.min()), np.ceil(ratings.row_ratings.max())
        cutoff = float(low + high) / 2
    predicted = predict(scorer, ratings)
    groups = {"all": even} | by_kind(predicted.kinds, even)
    values = {name: predict(model, ratings).values for name, model in models.items()}
    threshold, classes = classify(predicted.values, gold, groups, cutoff)
    return {
        "supervised": True,
        "spearman": {
            name: {kind: spearman(scores[rows], gold[rows]) for kind, rows in groups.items()}
            for name, scores in values.items()
        },
        "classification": classes,
        "cutoff": cutoff,
        "threshold": threshold,
        "weights": scorer.summary.get("weights"),
    }, scorer
