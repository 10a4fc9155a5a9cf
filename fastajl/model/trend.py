"""A cosine between counted vectors rises with the counts behind it, whatever the meaning."""

from collections.abc import Callable

import numpy as np

ENOUGH = 50  # phrases to draw a trend through


def count_trend(values: np.ndarray, counts: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """How far above the mean a value lies for its count alone: a parabola in the log count."""
    logs = np.log1p(counts)
    if len(values) < ENOUGH or len(np.unique(logs)) < 3:
        return lambda other: np.zeros(len(other))
    # Frequent phrases are few, and would otherwise hardly bend the curve.
    curve = np.polynomial.Polynomial.fit(logs, values - values.mean(), 2, w=(counts + 1) ** 0.25)
    return lambda other: curve(np.clip(np.log1p(other), logs.min(), logs.max()))
