"""What the page's figures show, and their captions."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastajl.io.ratings import Ratings
from fastajl.lang import kinds
from fastajl.lang.kinds import VERB_OBJECT
from fastajl.models import evidence, verdicts
from fastajl.models.scorer import as_lemmas
from fastajl.models.stored import sigmoid
from fastajl.models.tuple_model import Model
from fastajl.reporting.entries import without_folders
from fastajl.support.errors import FastajlError, import_extra

FOLLOWED = (
    "buy car",
    "own land",
    "make noise",
    "catch eye",
    "take toll",
    "shed light",
    "bear fruit",
)
EPOCH, SCORE = "epoch (passes over the corpus)", "score (0 idiomatic, 1 literal)"
GATE = (
    "The gate is one piece of evidence about a verb and its object. In training, it learns how far "
    "to build the phrase’s meaning from its two words, and how far to give it a meaning of its own."
)
_MEASURES = {
    "loss": (
        "loss (lower is better)",
        "How badly the model tells the corpus’s clauses from made-up ones, after each epoch. "
        "0 would be perfect; the curve should fall and level off.",
    ),
    "dev_accuracy": (
        "accuracy (0 none right, 1 all)",
        "The share of held-out clauses that the model prefers to three made-up ones, after each "
        "epoch. Guessing gives 0.25.",
    ),
}


class Chart(NamedTuple):
    svg: str
    caption: str


def _alphas(model: Model, phrases: Sequence[str]) -> dict[tuple[str, str], np.ndarray]:
    """α from epoch 0 on. With no phrases named: the paper's own, or frequent ones."""
    pairs = np.array([model.speller.pair(phrase).ids for phrase in phrases or FOLLOWED])
    rows, contents = model.pairs.phrase_of(pairs), model.contents
    if phrases and rows.min() < 0:
        raise FastajlError(
            f"{phrases[int(rows.argmin())]!r} is not a candidate phrase; see `fastajl rank`"
        )
    start = 0.5 if model.fixed_alpha is None else model.fixed_alpha
    alphas = np.pad(contents.alpha_by_epoch.astype(float), ((1, 0), (0, 0)), constant_values=start)
    if not phrases and np.count_nonzero(rows >= 0) < 4:
        order = np.argsort(alphas[-1, :100])
        rows = order[:: 1 + len(order) // 7]
    rows = rows[rows >= 0]
    rows = rows[np.argsort(-alphas[-1, rows], kind="stable")]
    return {
        (contents.verbs[verb], contents.nouns[noun]): alphas[:, row]
        for row, (verb, noun) in zip(rows, model.pairs.phrases[rows].tolist(), strict=True)
    }


def alpha_curves(model: Model, phrases: Sequence[str]) -> str | None:
    """The paper's Figure 2."""
    series = {
        " ".join(words): (range(len(own)), own.tolist())
        for words, own in _alphas(model, phrases).items()
    }
    return curves(series, "epoch", "α") if series else None


def _logit(shares: np.ndarray | float) -> np.ndarray:
    shares = np.clip(shares, 1e-6, 1 - 1e-6)
    return np.log(shares / (1 - shares))


def _gate_part(model: Model, alphas: np.ndarray) -> np.ndarray:
    """What the gate adds to the logit of a verb-object phrase's score."""
    if not model.sentence_models:
        return _logit(alphas)
    table, kind = model.sentence_models[0].expressions, kinds.NAMES.index(VERB_OBJECT)
    piece = table.pieces.index("gate")
    mean, spread = table.scales[:, kind, piece]
    weight = verdicts.matrix_of(table.weights["score"], table.pieces)[kind, piece]
    standard = np.nan_to_num((_logit(alphas) - mean) / spread)
    return weight * standard.clip(-evidence.LIMIT, evidence.LIMIT)


def scores_by_epoch(model: Model, phrases: Sequence[str]) -> dict[str, list[float]]:
    """Up to the epoch that the model kept, with all evidence but the gate as it is at the end."""
    alphas, series = _alphas(model, phrases), {}
    scores = model.score([as_lemmas(words, VERB_OBJECT) for words in alphas]) if alphas else []
    for one, own in sorted(zip(scores, alphas.values(), strict=True), key=lambda x: -x[0].score):
        parts = _gate_part(model, own[: model.summary["best_epoch"] + 1])
        name = one.details.get("expression", one.phrase)
        series[name] = sigmoid(_logit(one.score) + parts - parts[-1]).tolist()
    return series


def following(model: Model, phrases: Sequence[str], is_alone: bool) -> list[Chart]:
    """An ensemble's scores have no epochs, so its first model's are drawn only when asked for."""
    series = {
        f"{name} {own[-1]:.3f}": (range(len(own)), own)
        for name, own in (scores_by_epoch(model, phrases) if is_alone or phrases else {}).items()
    }
    caption = (
        f"{GATE} Here is the score of some phrases as it learns, from 0 (idiomatic) to 1 "
        "(literal), with the other evidence at its final value. "
    ) + (
        "Each line ends at the score in the list."
        if is_alone
        else f"These are the scores of {without_folders(model.name)} alone, which the list "
        "combines with the other models’."
    )
    if not series:
        return []
    return [Chart(curves(series, EPOCH, SCORE, always_named=True), caption)]


def training(models: list[Model]) -> list[Chart]:
    histories = {
        f"{at}: {without_folders(model.name)}": model.summary["history"]
        for at, model in enumerate(models, 1)
        if model.summary["history"]
    }
    charts = []
    for measure, (label, caption) in _MEASURES.items() if histories else ():
        series = {
            name: (range(1, len(history) + 1), [epoch[measure] for epoch in history])
            for name, history in histories.items()
        }
        charts.append(Chart(curves(series, EPOCH, label), caption))
    return charts


def against_ratings(file: Ratings, scores: np.ndarray, result: dict[str, Any]) -> Chart:
    """`scores` are the model's for the file's items, and `result` is their evaluation."""
    label = SCORE if file.task == "compositionality" else "similarity (1 is the same meaning)"
    caption = (
        "{name}: ρ {spearman:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f}), with "
        "{covered} of {items} items covered. A dot is a rated item, moved a little sideways. "
        "ρ is 1 if the model orders the items as the raters do, and 0 if it is no better "
        "than chance."
    ).format(name=without_folders(result["dataset"]), **result)
    if (rarity := result.get("baselines", {}).get("verb_rarity")) is not None:
        caption += f" The verb’s rarity alone gives {rarity:.3f}."
    return Chart(scatter(file.gold(), scores, label), caption)


COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c6d31")
_STYLE = {
    "svg.fonttype": "none",  # the browser sets the words, in any script
    "svg.hashsalt": "fastajl",
    "text.parse_math": False,  # a word may hold dollar signs
    "font.family": "sans-serif",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _svg(draw: Callable[[Any], None], x_label: str, y_label: str, height: float = 3.2) -> str:
    matplotlib = import_extra("matplotlib", "report")
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((4.6, height), layout="constrained")
        draw(figure.subplots(subplot_kw={"xlabel": x_label, "ylabel": y_label}))
        figure.savefig(
            text := io.StringIO(),
            format="svg",
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    return text.getvalue()[text.getvalue().index("<svg") :]


def curves(
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]],
    x_label: str,
    y_label: str,
    log_x: bool = False,
    always_named: bool = False,
) -> str:
    """The legend is below, so that the figure can be read on a narrow screen."""
    named = list(series) if always_named or len(series) > 1 else []
    labels = [name if len(name) <= 44 else f"{name[:25]}…{name[-18:]}" for name in named]
    columns = 1 if any(len(label) > 22 for label in labels) else 2

    def draw(axes: Any) -> None:
        lines = [
            axes.plot(x, y, marker="o", markersize=3, color=COLOURS[at % len(COLOURS)])[0]
            for at, (x, y) in enumerate(series.values())
        ]
        if log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
        else:
            axes.xaxis.get_major_locator().set_params(integer=True)
        if labels:
            where = "outside lower center"
            axes.figure.legend(lines, labels, frameon=False, loc=where, ncols=columns)

    return _svg(draw, x_label, y_label, 3.2 + 0.22 * math.ceil(len(labels) / columns))


def scatter(ratings: np.ndarray, scores: np.ndarray, y_label: str) -> str:
    def draw(axes: Any) -> None:
        # Ratings come in steps, so the points are spread a little sideways.
        jitter = np.random.default_rng(0).uniform(-1, 1, len(ratings)) * np.ptp(ratings) / 50
        some = slice(None, None, 1 + len(ratings) // 3000)
        axes.scatter(
            (ratings + jitter)[some], scores[some], 8, COLOURS[0], alpha=0.45, linewidths=0
        )

    return _svg(draw, "human rating (on the file’s own scale)", y_label)
