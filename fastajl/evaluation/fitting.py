"""The supervised part of the paper: weights and a threshold from a ratings file's odd rows."""

import dataclasses
from typing import Any

import numpy as np

from fastajl.evaluation.metrics import spearman
from fastajl.evaluation.ratings import by_kind, classify, halves, predict
from fastajl.io.ratings import Ratings
from fastajl.models.lsa import FITTED, LINEAR_TERMS, UNFITTED, LatentSpace, similarity
from fastajl.models.scorer import Scorer
from fastajl.support.errors import FastajlError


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
