"""What a finished run of the tuple model leaves in the model file."""

import dataclasses
from typing import Any

import numpy as np

from fastajl.model.stored import Contents
from fastajl.reading.table import SUBJECT
from fastajl.training.checkpoint import State
from fastajl.training.continuing import joined_tuples
from fastajl.training.continuing.base_model import Base
from fastajl.training.cues import weighted_cues
from fastajl.training.tuple_task import TupleTask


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
    task: TupleTask, state: State, frequent: tuple[np.ndarray, np.ndarray], base: Base | None
) -> Contents:
    """The best epoch's model. `frequent` is from `frequent_svo`."""
    corpus = task.corpus
    if base:
        cues = joined_tuples.cues_from(base.contents, corpus)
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
        corpus.evidence,
        _summary(task, state, base),
    )
    return joined_tuples.with_counts_of(base.contents, contents) if base else contents
