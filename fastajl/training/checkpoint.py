"""Where a run stands, and its stored form.

The generators are counters keyed by seed, epoch and position, so those three are their state.
"""

import dataclasses
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.io import hdf5
from fastajl.io.outputs import Location
from fastajl.kernels.tuples.batch import SUMS, VALUE
from fastajl.support.errors import FastajlError
from fastajl.training.settings import UNBUNCHED, Settings
from fastajl.training.tuple_task import Arrays, TupleTask

log = logging.getLogger(__name__)

MAY_CHANGE = ("epochs",)
AND_BASE = "+"  # a run's fingerprint is its corpus's, then this and the checksum of any base


@dataclass
class State:
    best: Arrays
    position: int = 0  # in the epoch after those of `history`
    loss: float = 0.0  # of that epoch so far
    seconds: float = 0.0
    best_epoch: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    alphas: list[np.ndarray] = field(default_factory=list)
    contexts: dict[str, np.ndarray] = field(default_factory=dict)  # once the word vectors begin


_PLAIN = ("position", "loss", "seconds", "best_epoch", "history")


def checkpoint_path(model: Path) -> Path:
    return model.with_name(model.name + ".checkpoint")


def _arrays(task: TupleTask, state: State) -> dict[str, np.ndarray]:
    groups = {"weights": task.live(VALUE), "sums": task.live(SUMS), "best": state.best}
    return {
        f"{group}/{name}": array
        for group, arrays in groups.items()
        for name, array in arrays._asdict().items()
    }


def save(path: Path, task: TupleTask, state: State, fingerprint: str) -> None:
    summary = {"settings": dataclasses.asdict(task.settings), "fingerprint": fingerprint}
    summary |= {name: getattr(state, name) for name in _PLAIN}
    alphas = np.array(state.alphas, np.float16).reshape(len(state.alphas), task.phrases)
    contents = {"summary": summary, "alphas": alphas} | _arrays(task, state)
    contents |= {f"contexts/{name}": array for name, array in state.contexts.items()}
    with hdf5.claim(path, "checkpoint") as file:
        hdf5.write(file, "checkpoint", contents)


def differences(summary: dict[str, Any], settings: Settings, fingerprint: str) -> list[str]:
    """What sets a stored run apart from the one that is asked for."""
    before = UNBUNCHED | summary["settings"]
    found = [
        f"{name.replace('_', '-')} was {before.get(name)}, now {value}"
        for name, value in dataclasses.asdict(settings).items()
        if before.get(name) != value
    ]
    old_corpus, _, old_base = summary["fingerprint"].partition(AND_BASE)
    corpus, _, base = fingerprint.partition(AND_BASE)
    if base and old_base and base != old_base:
        found.append("another model was given to --from")
    elif base != old_base:
        found.append(f"it was begun {'with' if old_base else 'without'} --from")
    return found + ["the corpus differs"] * (corpus != old_corpus)


def settings_to_resume(path: Path, asked: Settings, fingerprint: str, adopt: bool) -> Settings:
    """Those of the stored run, if they are what is asked for.

    To `adopt` it, the user need not repeat its settings, and may change those in MAY_CHANGE.
    """
    summary, adopted = hdf5.summary(path, "checkpoint"), asked
    if asked.given is not None:
        before = UNBUNCHED | summary["settings"]
        rest = dataclasses.asdict(asked).keys() - asked.given
        adopted = dataclasses.replace(asked, **{name: before[name] for name in rest})
    conflicts = [
        one for one in differences(summary, adopted, fingerprint) if not one.startswith(MAY_CHANGE)
    ]
    if found := conflicts if adopt else differences(summary, asked, fingerprint):
        remedy = "restore that" if conflicts else "add --resume"
        raise FastajlError(
            f"{path} holds an unfinished training that differs from this one: {'; '.join(found)}. "
            f"To go on with it, {remedy}; to start afresh, remove it or name another output with -o"
        )
    return adopted if adopt else asked


def restore(path: Path, task: TupleTask, state: State) -> None:
    with hdf5.read(path, "checkpoint") as stored:
        summary = stored.json("summary")
        for name in _PLAIN:
            stored.require(type(summary[name]) is type(getattr(state, name)), name)
            setattr(state, name, summary[name])
        stored.require(0 <= state.position <= task.size, "position")
        stored.require(0 <= state.best_epoch <= len(state.history), "best_epoch")
        state.alphas = list(stored.array("alphas", np.float16, len(state.history), task.phrases))
        for name, array in _arrays(task, state).items():
            array[...] = stored.array(name, np.float32, *array.shape)
        if "contexts" in stored:
            inputs = stored.array("contexts/inputs", np.float32, None, None)
            outputs = stored.array("contexts/outputs", np.float32, *inputs.shape)
            place = stored.array("contexts/place", np.int64, 2)
            state.contexts = {"inputs": inputs, "outputs": outputs, "place": place}


ANOTHER_RUN = (
    "is a finished model of another run, with no checkpoint to resume: {}. "
    "Choose another output name, or leave out --resume to replace it"
)


def finished_summary(
    corpus: Location,
    model: Location,
    settings: Settings,
    base: str = "",
    problem: str = ANOTHER_RUN,
) -> dict[str, Any] | None:
    """The summary of `model` if it was trained on `corpus` with `settings`, from this `base`.

    `base` is what a base adds to a fingerprint.

    None if there is no model, or a damaged one. Any other model is an error, whose text is
    `problem` with the differences filled in.
    """
    if not Path(model).is_file() or not Path(model).stat().st_size:
        return None
    if hdf5.is_damaged(model, "model"):
        log.warning(f"{model} is damaged, and will be trained anew")
        return None
    summary = hdf5.summary(model, "model")
    source = hdf5.summary(corpus, "corpus")
    found = differences(summary, settings, source["fingerprint"] + base)
    if summary.get("sentences_checksum") != source.get("sentences_checksum"):
        found.append("the sentences differ")
    if found:
        raise FastajlError(f"{model} {problem.format('; '.join(found))}")
    return summary
