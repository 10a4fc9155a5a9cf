"""Rank correlation, its bootstrap, agreement between raters, and classification."""

import itertools
from collections.abc import Iterator

import numpy as np

RESAMPLES = 1000


def _correlations(gold: np.ndarray, *systems: np.ndarray) -> list[float]:
    """Each system's ρ; none at all if anything is constant."""
    from scipy.stats import rankdata  # spearmanr would also work out p-values, in every resample

    values = np.array([gold, *systems], float)
    if not len(gold) or not np.ptp(values, axis=1).all():
        return []
    ranks = rankdata(values, axis=1) - (len(gold) + 1) / 2
    squares = (ranks * ranks).sum(axis=1)
    return ((ranks[1:] * ranks[0]).sum(axis=1) / np.sqrt(squares[1:] * squares[0])).tolist()


def spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    """None where either side is constant."""
    return next(iter(_correlations(first, second)), None)


def auc(scores: np.ndarray, actual: np.ndarray) -> float | None:
    """The area under the ROC curve; None unless both classes occur.

    Args:
        scores: One for each case.
        actual: True for the cases that should score higher. Ties count for half.
    """
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(actual, scores)) if np.any(actual) and not np.all(actual) else None


def _resampled(gold: np.ndarray, items: np.ndarray, *systems: np.ndarray) -> Iterator[list[float]]:
    """Each system's ρ on the same resamples. Whole items are drawn, with all their rows."""
    random, count = np.random.default_rng(0), items.max() + 1
    for _ in range(RESAMPLES):
        drawn = np.bincount(random.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(len(items)), drawn[items])
        if found := _correlations(gold[rows], *(system[rows] for system in systems)):
            yield found


def interval(scores: np.ndarray, gold: np.ndarray, items: np.ndarray) -> list[float]:
    return np.percentile(list(_resampled(gold, items, scores)), [2.5, 97.5]).tolist()


def paired_test(
    first: np.ndarray, second: np.ndarray, gold: np.ndarray, items: np.ndarray
) -> tuple[list[float], float]:
    """The 95% interval of the difference in ρ, and its two-sided p-value."""
    gains = np.array([one - other for one, other in _resampled(gold, items, first, second)])
    against = min((gains <= 0).sum(), (gains >= 0).sum())
    return np.percentile(gains, [2.5, 97.5]).tolist(), min(
        1.0, 2 * (against + 1) / (len(gains) + 1)
    )


def mean_spearman(ratings: np.ndarray) -> float | None:
    """Over the pairs of raters (columns) with at least three items in common; NaN is missing."""
    found = []
    for first, second in itertools.combinations(ratings.T, 2):
        both = ~np.isnan(first + second)
        if both.sum() >= 3 and (rho := spearman(first[both], second[both])) is not None:
            found.append(rho)
    return float(np.mean(found)) if found else None


def krippendorff(ratings: np.ndarray) -> float | None:
    """Krippendorff's α for interval data, over the items with two ratings or more."""
    pairable = ratings[(~np.isnan(ratings)).sum(axis=1) > 1]
    values = pairable[~np.isnan(pairable)]
    if not len(values) or values.min() == values.max():
        return None
    counts = (~np.isnan(pairable)).sum(axis=1)
    within = (counts * np.nanvar(pairable, axis=1, ddof=1)).sum() / len(values)
    return float(1 - within / values.var(ddof=1))


def classification(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    hits, called, real = (int(mask.sum()) for mask in (predicted & actual, predicted, actual))
    return {
        "precision": hits / max(called, 1),
        "recall": hits / max(real, 1),
        "accuracy": float((predicted == actual).mean()),
        "f1": 2 * hits / max(called + real, 1),
    }


def best_threshold(scores: np.ndarray, actual: np.ndarray) -> float:
    """The score at or below which to call a phrase non-compositional, for the best F1."""
    values, codes = np.unique(scores, return_inverse=True)
    hits, called = np.cumsum(np.bincount(codes, actual)), np.cumsum(np.bincount(codes))
    best = int(np.argmax(hits / (called + actual.sum())))
    return float(values[best : best + 2].mean())
