"""What a finished run of the tuple model leaves in the model file."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.corpus.corpus import Corpus
from fastajl.io.outputs import Location
from fastajl.io.tuples.table import NOUN, OBJECT, PREPOSITION, SUBJECT, VERB
from fastajl.kernels.tuples.overlap import RARITY, context_overlap
from fastajl.models.examples import sentences_hash
from fastajl.models.scorer import ENOUGH, count_trend
from fastajl.models.stored import Contents
from fastajl.support.errors import FastajlError
from fastajl.support.parallel import Threads
from fastajl.training import base_model
from fastajl.training.base_model import Base
from fastajl.training.checkpoint import State
from fastajl.training.tuple_task import TupleTask


def _origin(corpus: Corpus, source: Location, base: Base | None) -> dict[str, Any]:
    """People share models, so they name no file but the corpus, which has their examples."""
    made = dict(corpus.summary["preprocessing"])
    made.pop("inputs", None)
    if made.get("spacy_model"):
        made["spacy_model"] = Path(made["spacy_model"]).name
    if not (corpus.candidates or any(corpus.evidence)):
        return {"preprocessing": made}
    own = {"name": Path(source).name, "hash": sentences_hash(source)}
    theirs = base.contents.summary.get("corpora", []) if base else []
    return {"preprocessing": made, "corpora": [own, *theirs]}


def _summary(task: TupleTask, state: State, base: Base | None) -> dict[str, Any]:
    history = state.history
    return (task.corpus.summary | (base.facts() if base else {})) | {
        "settings": dataclasses.asdict(task.settings),
        "history": history,
        "threads": task.threads.count,
        "epochs": len(history),
        "best_epoch": state.best_epoch,
        "dev_accuracy": history[state.best_epoch - 1]["dev_accuracy"],
        "tuples_per_second": task.size * len(history) / sum(e["seconds"] for e in history),
    }


def contents_of(
    task: TupleTask,
    state: State,
    frequent: tuple[np.ndarray, np.ndarray],
    base: Base | None,
    source: Location,
) -> Contents:
    """The best epoch's model. `frequent` is from `frequent_svo`."""
    corpus = task.corpus
    if base:
        cues = base_model.cues_from(base.contents, corpus)
    else:
        cues = weighted_cues(task, state.alphas[state.best_epoch - 1])
    contents = Contents(
        corpus.table.nouns,
        corpus.table.verbs,
        corpus.table.prepositions,
        corpus.pairs,
        task.parameters(state.best),
        *cues,
        task.slot_counts[SUBJECT, 1 : task.nouns + 1],
        *frequent,
        np.array(state.alphas, np.float16),
        [one and {"form": one["form"]} for one in corpus.evidence],
        _summary(task, state, base) | _origin(corpus, source, base),
    )
    return base_model.with_counts_of(base.contents, contents) if base else contents


# Two signs of literalness in the counts, which a score adds to the gate's logit.
#
# Overlap: a literal phrase keeps the company that its verb keeps elsewhere.
# Directness: a noun that mostly follows prepositions (place, way, hand) makes idioms as an object.
# Both are standardised over the candidates and weigh the same; no rating enters. They are added
# after training, since a gate that sees them learns to cancel them.

LEAST_SPREAD = 0.5  # of directness, so that mere noise is not blown up into a signal
SMOOTHING = 5  # occurrences added to both sides of a noun's ratio


def weighted_cues(task: TupleTask, alphas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Overlap for each candidate and directness for each noun, on the scale of the gate's logit."""
    corpus, settings = task.corpus, task.settings
    if not settings.cue_weight or settings.fixed_alpha is not None or task.phrases < ENOUGH:
        return np.zeros(task.phrases, np.float32), np.zeros(task.nouns, np.float32)
    counts, phrases = corpus.pairs.count_of(corpus.pairs.phrases), corpus.pairs.phrases
    weights = np.sqrt(counts + 1)

    def centre_and_spread(values: np.ndarray) -> tuple[float, float]:
        mean = np.average(values, weights=weights)
        return mean, np.sqrt(np.average((values - mean) ** 2, weights=weights))

    def scaled(values: np.ndarray, of_phrases: np.ndarray, least: float) -> np.ndarray:
        mean, spread = centre_and_spread(of_phrases)
        return (np.clip((values - mean) / max(spread, least), -2, 2) * scale).astype(np.float32)

    alphas = alphas.astype(float).clip(1e-3, 1 - 1e-3)
    scale = settings.cue_weight * centre_and_spread(np.log(alphas / (1 - alphas)))[1]
    cosines = overlap(corpus, task.slot_counts, task.cuts, task.threads)
    cosines -= count_trend(cosines, counts)(counts)
    as_object, as_noun = task.slot_counts[[OBJECT, NOUN], 1 : task.nouns + 1] + SMOOTHING
    # The ratio says nothing where objects and the nouns of prepositions are different words.
    comparable = np.mean(as_noun[phrases[:, 1]] > SMOOTHING) > 0.5
    directness = np.log(as_object / as_noun) * comparable
    return scaled(cosines, cosines, 1e-6), scaled(
        directness, directness[phrases[:, 1]], LEAST_SPREAD
    )


def overlap(corpus: Corpus, slots: np.ndarray, cuts: np.ndarray, threads: Threads) -> np.ndarray:
    """For each candidate. `slots` counts words by slot, and `cuts` divides the rows by verbs."""
    table, pairs, nouns = corpus.table, corpus.pairs, len(corpus.table.nouns)
    sizes = {SUBJECT: nouns, NOUN: nouns, PREPOSITION: len(table.prepositions)}
    totals = np.concatenate([slots[slot, 1 : size + 1] for slot, size in sizes.items()]) + 1.0
    order = np.lexsort(pairs.phrases.T[::-1])
    verbs, objects = pairs.phrases[order].T
    cosines, scratch = np.zeros(len(order)), {}

    def work(thread: int, piece: tuple[int, int]) -> None:
        rows = table.rows[slice(*piece)]
        some = slice(*np.searchsorted(verbs, [rows[0, VERB], rows[-1, VERB] + 1]))
        if thread not in scratch:
            scratch[thread] = np.zeros((len(totals), 3)), np.zeros(2 * len(totals) + 1, np.int32)
            scratch[thread][0][:, RARITY] = totals.sum() / totals
        keys = (rows[:, VERB].astype(np.int64) << 32) + rows[:, OBJECT]
        starts = np.searchsorted(keys, (verbs[some].astype(np.int64) << 32) + objects[some])
        if not np.array_equal(
            rows[:, VERB : OBJECT + 1][starts % len(rows)], pairs.phrases[order[some]]
        ):
            raise FastajlError("the corpus is damaged: a phrase has no tuples; make it anew")
        context_overlap(
            rows, table.counts[slice(*piece)], nouns, *scratch[thread], starts, cosines[some]
        )

    threads.share(work, list(itertools.pairwise(cuts)))
    cosines[order] = cosines.copy()
    return cosines
