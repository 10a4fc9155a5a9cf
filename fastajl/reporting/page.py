"""One self-contained HTML page about a model."""

import base64
import hashlib
import logging
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.evaluation.evaluate import evaluate, predict
from fastajl.evaluation.ratings import Ratings
from fastajl.model import browsing
from fastajl.model.ensemble import members_of
from fastajl.model.model import Model
from fastajl.model.scorer import Score, Scorer, exact
from fastajl.reporting import figures
from fastajl.support.errors import FastajlError, import_extra

log = logging.getLogger(__name__)

PAGE_START = rb'<!doctype html>\s*<html lang="en">\s*<meta name="generator" content="fastajl">'
MAX_PHRASES = 200_000  # the most frequent go on the page
NEIGHBOURS, AMONG = 5, 20_000  # neighbours are sought among this many frequent phrases
FOLLOWED = (
    "buy car",
    "own land",
    "make noise",
    "catch eye",
    "take toll",
    "shed light",
    "bear fruit",
)
_FACTS = ("svo_tuples", "svopn_tuples", "tokens", "nouns", "verbs", "dev_accuracy", "test_accuracy")


def alpha_curves(model: Model, phrases: list[str]) -> str | None:
    """The paper's Figure 2. With no phrases named: the paper's own, or frequent ones."""
    pairs = np.array([model.speller.pair(phrase).ids for phrase in phrases or FOLLOWED])
    rows = model.pairs.phrase_of(pairs)
    if phrases and rows.min() < 0:
        raise FastajlError(
            f"{phrases[rows.argmin()]!r} is not a candidate phrase; see `fastajl rank`"
        )
    alphas, names = model.contents.alpha_by_epoch, model.listed()
    if not phrases and np.count_nonzero(rows >= 0) < 4:
        order = np.argsort(alphas[-1, :100])
        rows = order[:: 1 + len(order) // 7]
    start = 0.5 if model.fixed_alpha is None else model.fixed_alpha
    series = {
        " ".join(names[row]): (range(len(alphas) + 1), [start, *alphas[:, row]])
        for row in sorted(rows[rows >= 0], key=lambda row: -alphas[-1, row])
    }
    return figures.curves(series, "epoch", "α") if series else None


def _training(models: list[Model]) -> list[str]:
    def series(measure: str) -> dict[str, Any]:
        histories = {Path(model.name).name: model.summary["history"] for model in models}
        return {
            name: (range(1, len(history) + 1), [epoch[measure] for epoch in history])
            for name, history in histories.items()
        }

    labels = {"loss": "loss", "dev_accuracy": "development accuracy"} if models else {}
    return [figures.curves(series(measure), "epoch", label) for measure, label in labels.items()]


def _table(scorer: Scorer, scores: list[Score]) -> list[list[Any]]:
    vectors = scorer.embed([exact(one.words) for one in scores]).vectors
    near = browsing.nearest_rows(vectors, AMONG, NEIGHBOURS).tolist()
    return [
        [
            one.phrase,
            round(one.score, 3),
            one.count,
            ", ".join(one.details.get("subjects", ())) or one.details.get("keeps", ""),
            neighbours,
            one.details.get("form", ""),
            [[example["text"], example["source"]] for example in one.details.get("examples", ())],
        ]
        for one, neighbours in zip(scores, near, strict=True)
    ]


def render(scorer: Scorer, files: list[Ratings], followed: list[str]) -> str:
    jinja2, folder = import_extra("jinja2", "report"), Path(__file__).parent
    models = [member for member in members_of(scorer) if isinstance(member, Model)]
    training, alphas = _training(models), alpha_curves(models[0], followed) if models else None
    rated = []
    for file in files:
        label = "score" if file.task == "compositionality" else "similarity"
        figure = figures.scatter(file.gold(), predict(scorer, file).values, label)
        rated.append(evaluate(scorer, file) | {"figure": figure})
    scores = sorted(scorer.candidates(explain=True), key=lambda one: -one.count)
    if len(scores) > MAX_PHRASES:
        log.warning(f"the page lists the {MAX_PHRASES:,} most frequent of {len(scores):,} phrases")
    facts = {name: scorer.summary[name] for name in _FACTS if name in scorer.summary}
    script = (folder / "table.js").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.from_string((folder / "page.html").read_text(encoding="utf-8")).render(
        title=" + ".join(Path(member.name).name for member in members_of(scorer)),
        facts={"phrases": len(scores)} | facts,
        supervised=scorer.summary.get("supervised"),
        trained=bool(models),
        training=training,
        alphas=alphas,
        rated=rated,
        verbs=browsing.by_verb(scores),
        rows=_table(scorer, scores[:MAX_PHRASES]),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
