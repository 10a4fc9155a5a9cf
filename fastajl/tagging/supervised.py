"""The evidence for a use, weighed by people's labels and not by the ready weights."""

import functools
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedKFold

from fastajl.io.cupt import annotation_of
from fastajl.io.uses import Use
from fastajl.lang import kinds
from fastajl.lang.grammar import VERB
from fastajl.models.expression_model import SentenceModel
from fastajl.models.stored import sigmoid
from fastajl.models.verdicts import CLASSES
from fastajl.support.errors import FastajlError
from fastajl.tagging import use_evidence
from fastajl.tagging.marks import Marks
from fastajl.tagging.scoring_uses import evidence_of
from fastajl.tagging.stream import Batch
from fastajl.tagging.use_evidence import PIECES, Weights

log = logging.getLogger(__name__)

FOLDS = 5  # and the fewest examples of each sort
FREEDOM = 0.1  # the inverse of the penalty on a weight
TRUST = 10  # scales the ready weights' sum, which shrinks the penalty on it
_IS_VERBAL = np.array([*(kind.heads == VERB for kind in kinds.TABLE), False])


@dataclass
class Learned:
    report: dict[str, Any]
    weights: Weights | None = None  # from uses, for the tagger
    verbal: np.ndarray | None = None  # from marked sentences: for each feature, then the bias

    def judged(self, batch: Batch) -> Batch:
        """Marked sentences teach only of verbal expressions; the others keep their scores."""
        if self.verbal is None:
            return batch
        marks, verbal = batch.marks, _IS_VERBAL[batch.marks.kinds]
        scores = _predicted(self.verbal, _features(marks, batch.tagger.model))
        scores, literal = np.where(verbal, [scores, scores >= 0.5], [marks.scores, marks.literal])
        return batch._replace(marks=replace(marks, scores=scores, literal=literal > 0))


def _fitted(features: np.ndarray, literal: np.ndarray) -> np.ndarray:
    """A weight for each feature, of which the evidence comes first, and then the bias.

    The ready weights' sum is one more feature, barely held back, so that a few labels lean on it.
    """
    if literal.all() or not literal.any():  # a fold may be so
        return np.append(np.zeros(features.shape[1]), 3 if literal.any() else -3)
    ready, default = np.zeros(features.shape[1]), use_evidence.default_weights()
    ready[: len(PIECES)] = [TRUST * default[name] for name in PIECES]
    fit = LogisticRegression(C=FREEDOM, class_weight="balanced", max_iter=1000)
    fit.fit(np.column_stack([features, features @ ready]), literal)
    return np.append(fit.coef_[0, :-1] + fit.coef_[0, -1] * ready, fit.intercept_)


def _fitted_for_f1(features: np.ndarray, literal: np.ndarray, missed: float) -> np.ndarray:
    """With the bias at which a score under a half gives the best F1.

    `missed` is the number of marked expressions that are no candidates, for each one that is.
    """
    weights = _fitted(features, literal)
    logits = features @ weights[:-1] + weights[-1]
    levels, which = np.unique(logits.round(6), return_inverse=True)
    right, chosen = np.bincount(which, ~literal).cumsum(), np.bincount(which).cumsum()
    best = np.argmax(right / (chosen + right[-1] * (1 + missed)))
    weights[-1] -= np.append(levels, levels[-1] + 1)[best : best + 2].mean()
    return weights


def _predicted(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    return sigmoid(features @ weights[:-1] + weights[-1])


def _held_out(
    fit: Callable[..., np.ndarray],
    features: np.ndarray,
    literal: np.ndarray,
    groups: np.ndarray | None,
) -> np.ndarray:
    """Each example's score from a fit to the other folds."""
    folds = StratifiedKFold(FOLDS) if groups is None else GroupKFold(FOLDS)
    scores = np.zeros(len(literal))
    for train, test in folds.split(features, literal, groups):
        scores[test] = _predicted(fit(features[train], literal[train]), features[test])
    return scores


def _require_both(literal: np.ndarray, name: str, sorts: tuple[str, str]) -> None:
    if min(count := int(literal.sum()), len(literal) - count) < FOLDS:
        raise FastajlError(
            f"{name} has {len(literal) - count:,} {sorts[0]} and {count:,} {sorts[1]}; "
            f"--learn needs at least {FOLDS} of each"
        )


def _reported(name: str, count: int, measure: str, by: str, *figures: float) -> dict[str, Any]:
    fitted, unfitted = figures
    log.info(
        f"supervised by {count:,} uses in {name}: {measure} {fitted:.3f}, cross-validated in "
        f"{FOLDS} folds by {by}; {unfitted:.3f} with no labels"
    )
    if fitted < unfitted:
        log.warning("these labels did not help; mark more sentences, or leave out --learn")
    report = {"file": name, "uses": count, "measure": measure, "folds_by": by}
    return report | {"cross_validated": float(fitted), "unfitted": float(unfitted)}


def from_uses(model: SentenceModel, uses: list[Use], name: str) -> Learned:
    """Folds keep a phrase's uses together, if there are phrases enough."""
    labelled = [use for use in uses if use.literal is not None]
    if len(labelled) < len(uses):
        log.info(f"{name}: left out {len(uses) - len(labelled):,} use(s) with no label")
    literal = np.array([use.literal for use in labelled], bool)
    _require_both(literal, name, ("idiomatic uses", "literal ones in its column `use`"))
    evidence, _ = evidence_of(model, labelled, name)
    phrases, groups = np.unique([use.phrase for use in labelled], return_inverse=True)
    by = "phrase" if len(phrases) >= FOLDS else "sentence"
    held_out = _held_out(_fitted, evidence, literal, groups if by == "phrase" else None)
    unfitted = use_evidence.literalness(evidence, use_evidence.default_weights())
    figures = (roc_auc_score(literal, scores) for scores in (held_out, unfitted))
    weights = dict(zip([*PIECES, "bias"], _fitted(evidence, literal).tolist(), strict=True))
    return Learned(_reported(name, len(labelled), "AUC", by, *figures), weights)


def _features(marks: Marks, model: SentenceModel) -> np.ndarray:
    confidence = np.zeros(len(marks))
    confidence[marks.rows >= 0] = model.expressions.verdicts.confidences[
        marks.rows[marks.rows >= 0]
    ]
    classes, shapes = np.eye(len(CLASSES))[marks.classes], np.eye(len(_IS_VERBAL))[marks.kinds]
    return np.column_stack(
        [marks.evidence, marks.literal, classes, shapes, classes * confidence[:, None]]
    )


def from_marked(batches: Iterable[Batch], name: str) -> Learned:
    """Learns which verbal candidates are marked. F1 counts the expressions that none matches."""
    features, total, before = [], 0, 0
    is_marked, unfitted, groups = list[bool](), list[bool](), list[int]()
    for batch in batches:
        if not batch.parse:
            continue
        gold, is_annotated = annotation_of(batch.parse, name)
        marks = batch.marks[_IS_VERBAL[batch.marks.kinds] & is_annotated[batch.marks.sentences]]
        total += len(gold)
        for row in marks.fixed:
            is_marked.append(gold.pop(tuple(row[row >= 0].tolist()), None) is not None)
        features.append(_features(marks, batch.tagger.model))
        unfitted += (~marks.literal).tolist()
        groups += (marks.sentences + before).tolist()
        before += len(batch.sentences.lengths)
    literal = ~np.array(is_marked, bool)
    _require_both(literal, name, ("of the model's verbal expressions marked", "unmarked"))
    table, apart = np.vstack(features), len(set(groups)) >= FOLDS
    fit = functools.partial(_fitted_for_f1, missed=total / sum(is_marked) - 1)
    held_out = _held_out(fit, table, literal, np.array(groups) if apart else None)
    figures = (
        2 * (chosen & ~literal).sum() / (chosen.sum() + total)
        for chosen in (held_out < 0.5, np.array(unfitted))
    )
    report = _reported(name, len(literal), "F1", "sentence" if apart else "use", *figures)
    return Learned(report, verbal=fit(table, literal))
