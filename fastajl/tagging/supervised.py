"""The judge's weights, moved from the shipped ones toward people's labels."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedKFold

from fastajl.io.marked import Use, annotation_of
from fastajl.models.stored import sigmoid
from fastajl.support.errors import FastajlError
from fastajl.tagging import judge
from fastajl.tagging.cupt import categories_of
from fastajl.tagging.judge import PIECES
from fastajl.tagging.scoring_uses import judged
from fastajl.tagging.search import ALL_CLASSES, Search
from fastajl.tagging.stream import Batch
from fastajl.tagging.tagger import KIND_NAMES, Marks

log = logging.getLogger(__name__)

FOLDS = 5  # and the fewest examples of each sort
PULL = 10  # toward the shipped weights; a few labels move them little, and many move them far
FREE, OWN = 0.1, 1  # the pull on the bias, which a few labels settle, and on a phrase's own


@dataclass
class Learned:
    report: dict[str, Any]
    weights: judge.Weights | None = None  # from uses
    verbal: np.ndarray | None = None  # from marked sentences: what to add for each feature

    def judged(self, batch: Batch) -> Batch:
        """Marked sentences teach only of verbal expressions; the others keep their scores."""
        if self.verbal is None:
            return batch
        marks, verbal = batch.marks, _is_verbal(batch)
        scores = _predicted(self.verbal, _features(marks))
        scores, literal = np.where(verbal, [scores, scores > 0.5], [marks.scores, marks.literal])
        return batch._replace(marks=replace(marks, scores=scores, literal=literal > 0))


def regression(
    table: np.ndarray,
    literal: np.ndarray,
    start: np.ndarray,
    pull: np.ndarray,
    counts: np.ndarray | float = 1,
) -> np.ndarray:
    """Logistic, with each weight pulled toward its start. `counts` weigh the rows."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = table @ weights, weights - start
        value = (counts * (np.logaddexp(0, logits) - literal * logits)).sum() + pull @ away**2 / 2
        return value, table.T @ (counts * (sigmoid(logits) - literal)) + pull * away

    return minimize(loss, start, jac=True, method="L-BFGS-B").x


def corrections(
    table: np.ndarray, literal: np.ndarray, phrases: np.ndarray | None = None
) -> np.ndarray:
    """`table` has the shipped logit, the features, and ones. Only the first starts at 1.

    Each of the rows' `phrases` gets a bias of its own while fitting. That one phrase is mostly
    literal then teaches nothing false about others that are as long or as common.
    """
    size = table.shape[1]
    pull = np.append(np.full(size - 1, PULL), FREE)
    if phrases is not None:
        table = sparse.hstack([table, sparse.eye(phrases.max() + 1, format="csr")[phrases]], "csr")
        pull = np.append(pull, np.full(table.shape[1] - size, OWN))
    return regression(table, literal, np.eye(1, len(pull))[0], pull)[:size]


def _for_f1(table: np.ndarray, literal: np.ndarray, missed: float) -> np.ndarray:
    """With the bias at which a score under a half gives the best F1.

    `missed` is the number of marked expressions that are no candidates, for each one that is.
    """
    weights = corrections(table, literal)
    levels, which = np.unique((table @ weights).round(6), return_inverse=True)
    right, chosen = np.bincount(which, ~literal).cumsum(), np.bincount(which).cumsum()
    best = np.argmax(right / (chosen + right[-1] * (1 + missed)))
    weights[-1] -= np.append(levels, levels[-1] + 1)[best : best + 2].mean()
    return weights


def _predicted(weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    return sigmoid(table @ weights)


def with_logits(scores: np.ndarray, *features: np.ndarray) -> np.ndarray:
    """The table that `corrections` takes."""
    scores = np.nan_to_num(scores, nan=0.5).clip(1e-6, 1 - 1e-6)
    return np.column_stack([np.log(scores / (1 - scores)), *features, np.ones(len(scores))])


def _held_out(
    fit: Callable[[np.ndarray], np.ndarray],
    table: np.ndarray,
    literal: np.ndarray,
    groups: np.ndarray | None,
) -> np.ndarray:
    """Each example's score from a fit to the rows of the other folds."""
    folds = StratifiedKFold(FOLDS) if groups is None else GroupKFold(FOLDS)
    scores = np.zeros(len(literal))
    for train, test in folds.split(table, literal, groups):
        scores[test] = _predicted(fit(train), table[test])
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


def from_uses(search: Search, uses: list[Use], name: str) -> Learned:
    """Folds keep a phrase's uses together, if there are phrases enough.

    Only the classes that the labels show are moved, so that idioms teach nothing of phrasal verbs.
    """
    labelled = [use for use in uses if use.literal is not None]
    if len(labelled) < len(uses):
        log.info(f"{name}: left out {len(uses) - len(labelled):,} use(s) with no label")
    literal = np.array([use.literal for use in labelled], bool)
    _require_both(literal, name, ("idiomatic uses", "literal ones in its column `use`"))
    found = judged(search, labelled, name)
    table = with_logits(found.scores, found.evidence)
    phrases, groups = np.unique([use.phrase for use in labelled], return_inverse=True)
    by = "phrase" if len(phrases) >= FOLDS else "sentence"

    def fit(rows: np.ndarray | slice) -> np.ndarray:
        return corrections(table[rows], literal[rows], groups[rows])

    held_out = _held_out(fit, table, literal, groups if by == "phrase" else None)
    figures = (roc_auc_score(literal, scores) for scores in (held_out, table[:, 0]))
    scale, *more = fit(slice(None)).tolist()
    taught = {x.verdict if x.verdict in search.weights else "idiom" for x in found.expressions}
    weights = search.weights | {
        verdict: {
            piece: scale * search.weights[verdict].get(piece, 0) + added
            for piece, added in zip([*PIECES, "bias"], more, strict=True)
        }
        for verdict in taught
    }
    return Learned(_reported(name, len(labelled), "AUC", by, *figures), weights)


def _is_verbal(batch: Batch) -> np.ndarray:
    return categories_of(batch.marks, batch.sentences, batch.tagger.lexicon) != ""


def _features(marks: Marks) -> np.ndarray:
    """Annotators may leave a whole class or kind unmarked, so those features move freely."""
    classes, kinds = np.eye(len(ALL_CLASSES))[marks.classes], np.eye(len(KIND_NAMES))[marks.kinds]
    return with_logits(marks.scores, marks.evidence, 3 * classes, 3 * kinds)


def from_marked(batches: Iterable[Batch], name: str) -> Learned:
    """Learns which verbal uses are marked. F1 counts the expressions that none matches."""
    features, total = [], 0
    is_marked, unfitted, phrases = list[bool](), list[bool](), list[str]()
    for batch in batches:
        assert batch.parse
        gold, is_annotated = annotation_of(batch.parse, name)
        batch = batch._replace(marks=batch.marks.shown())
        marks = batch.marks[_is_verbal(batch) & is_annotated[batch.marks.sentences]]
        total += len(gold)
        for row in marks.fixed:
            is_marked.append(gold.pop(tuple(row[row >= 0].tolist()), None) is not None)
        features.append(_features(marks))
        unfitted += (~marks.literal).tolist()
        phrases += [one.expression for one in marks.expressions]
    literal = ~np.array(is_marked, bool)
    _require_both(literal, name, ("of the known verbal expressions marked", "unmarked"))
    table, apart = np.vstack(features), len(set(phrases)) >= FOLDS

    def fit(rows: np.ndarray | slice) -> np.ndarray:
        return _for_f1(table[rows], literal[rows], total / sum(is_marked) - 1)

    held_out = _held_out(fit, table, literal, np.array(phrases) if apart else None)
    figures = (
        2 * (chosen & ~literal).sum() / (chosen.sum() + total)
        for chosen in (held_out < 0.5, np.array(unfitted))
    )
    report = _reported(name, len(literal), "F1", "phrase" if apart else "use", *figures)
    return Learned(report, verbal=fit(slice(None)))
