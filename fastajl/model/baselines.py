"""Scores from counts alone, which a model has to beat."""

from collections.abc import Sequence

import numpy as np

from fastajl.model.model import Model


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
