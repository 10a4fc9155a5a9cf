"""A training run, from a corpus file to a model file; and a sweep of several."""

import csv
import dataclasses
import io
import logging
import math
import shutil
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastajl.corpus.corpus import TEST, Corpus, load_corpus
from fastajl.io import hdf5, outputs
from fastajl.io.outputs import Location
from fastajl.models.stored import frequent_svo
from fastajl.models.tuple_model import Model
from fastajl.support.machine import require_memory
from fastajl.support.parallel import Threads
from fastajl.support.progress import begin_phase
from fastajl.support.stopping import training_under_way
from fastajl.training import base_model, checkpoint, precompile
from fastajl.training.base_model import Base, open_base
from fastajl.training.checkpoint import finished_summary
from fastajl.training.expressions import context_phase
from fastajl.training.loop import ABOVE_CHANCE, Limits, Run
from fastajl.training.outcome import contents_of
from fastajl.training.settings import Settings
from fastajl.training.tuple_task import TupleTask

log = logging.getLogger(__name__)

RESULTS = ("epochs", "best_epoch", "dev_accuracy", "test_accuracy", "tuples_per_second", "seconds")
ADDITIONS = ("expressions", "new_expressions", "new_words")  # for sentences, and from a base
FEW_TUPLES = 1000  # in the development part; its accuracy is then uncertain by 0.03
FEW_NEW, LOW_THRESHOLD = 50, 2


def train_model(
    source: Location,
    output: Location,
    settings: Settings,
    threads: int,
    resume: bool = False,
    interval: float = 600,
    max_time: float = math.inf,
    stop: threading.Event | None = None,
    from_model: Location | None = None,
) -> dict[str, Any]:
    began, saved = time.monotonic(), checkpoint.checkpoint_path(Path(output))
    base = None if from_model is None else open_base(from_model)
    inputs = [source, base.path] if base else [source]
    mark = checkpoint.AND_BASE + base.checksum if base else ""
    settings = base.settings_for(settings) if base else settings
    resuming = saved.is_file() and saved.stat().st_size > 0
    if resume and not resuming and (done := finished_summary(source, output, settings, mark)):
        log.info(f"{output} is already trained; leave out --resume to train it again")
        return _results(done)
    with ExitStack() as last, hdf5.claim(output, "model", inputs) as file, Threads(threads) as pool:
        begin_phase("load and lay out the tuples")
        hdf5.clear_way(saved, "checkpoint", inputs)
        corpus, base = _corpus_and_base(source, base)
        fingerprint = corpus.summary["fingerprint"] + mark
        if resuming:
            settings = checkpoint.settings_to_resume(saved, settings, fingerprint, resume)
        if not len(corpus.pairs.phrases) and settings.fixed_alpha is None and not corpus.candidates:
            log.warning("no candidate phrases, so every score stays 0.5; lower --phrase-threshold")
        precompile.start(settings, threads)
        frequent = pool.submit(frequent_svo, corpus.table)
        task = TupleTask(corpus, settings, pool)
        run = Run(
            task, Limits(saved, fingerprint, interval, began + max_time, stop or threading.Event())
        )
        if resuming:
            checkpoint.restore(saved, task, run.state)
            log.info(f"resuming in epoch {len(run.state.history) + 1}, from {saved}")
        elif base:
            base_model.start_from(base.contents, task)
        training_under_way.set()  # until the model is saved
        last.callback(training_under_way.clear)
        log.info(f"training on {task.size:,} tuples an epoch, with {threads} thread(s)")
        rows = base.expressions if base else None
        if corpus.candidates and threads > 1:
            context_phase.start_compiling(learns_vectors=rows is None)
        begin_phase("tuple epochs")
        state = run.train()
        begin_phase("cues from the tuples")
        task.end_training()
        contents = contents_of(task, state, frequent.result(), base, source)
        contents.summary["fingerprint"] = fingerprint
        stored, summary = contents.contents(), contents.summary
        _note_accuracy(summary)
        del corpus
        task.forget_tuples()
        if task.corpus.candidates:
            begin_phase("read the lexicon")
            table = context_phase.learn_expressions(source, Model(contents, ""), run, rows)
            stored |= table.contents()
            summary |= context_phase.sizes_of(table, rows)
            _note_additions(summary)
        begin_phase("test and write")
        task.copy(state.best, task.live())  # only now, as no checkpoint can follow
        summary |= {"test_accuracy": task.accuracy(TEST), "seconds": time.monotonic() - began}
        hdf5.write(file, "model", stored, threads=threads)
    saved.unlink(missing_ok=True)
    return _results(summary)


def _corpus_and_base(source: Location, base: Base | None) -> tuple[Corpus, Base | None]:
    if Path(source).is_file():
        require_memory(Path(source).stat().st_size, "raise preprocess's --min-count")
    corpus = load_corpus(source)
    if not base:
        return corpus, None
    base = base.suited_to(corpus, source)
    if base.expressions is None:  # its phrases have no contexts to be weighed by
        summary = {name: value for name, value in corpus.summary.items() if name != "kinds"}
        corpus = dataclasses.replace(corpus, candidates=None, summary=summary)
    return base_model.joined_corpus(base.contents, corpus), base


def _note_accuracy(summary: dict[str, Any]) -> None:
    """Say what a low or a noisy development accuracy means for this kind of model."""
    size, is_low = summary["distinct_tuples"]["development"], summary["dev_accuracy"] < ABOVE_CHANCE
    if "base" in summary:
        if is_low or size < FEW_TUPLES:
            log.info(
                f"development accuracy is over {size:,} of this corpus's tuples, and says little "
                f"of the scores, which rest mostly on {summary['base']['name']}"
            )
    elif is_low and summary.get("sentences"):
        remedy = ", or use --from en" * (summary["language"] == "en")
        log.warning(
            "development accuracy is near chance (0.25), so the gate has learned little, and "
            f"scores rest on contexts and wording: add text{remedy}"
        )
    elif is_low:
        log.warning("development accuracy is near chance (0.25): add text, or train for longer")


def _note_additions(summary: dict[str, Any]) -> None:
    threshold = summary["preprocessing"]["phrase_threshold"]
    if summary.get("new_expressions", FEW_NEW) < FEW_NEW and threshold > LOW_THRESHOLD:
        log.warning(
            f"the corpus adds {summary['new_expressions']} expression(s); for its rarer ones, "
            f"preprocess it with --phrase-threshold {LOW_THRESHOLD}"
        )


def _results(summary: dict[str, Any]) -> dict[str, Any]:
    return {name: summary[name] for name in (*RESULTS, *ADDITIONS) if name in summary}


GRID = ("learning_rate", "l2", "seed")
COLUMNS = (*GRID, *RESULTS, "best", "model")


@dataclass(frozen=True)
class Trial:
    """One training, which does nothing once it is done and resumes if it was stopped."""

    corpus: Path
    output: Path
    settings: Settings
    interval: float

    @property
    def name(self) -> str:
        return self.output.stem

    def is_done(self) -> bool:
        problem = "is from another sweep: {}. Choose another folder"
        return (
            finished_summary(self.corpus, self.output, self.settings, problem=problem) is not None
        )

    def run(self, threads: int, stop: threading.Event) -> None:
        train_model(
            self.corpus, self.output, self.settings, threads, True, self.interval, stop=stop
        )


def conclude(trials: list[Trial], folder: Path) -> list[dict[str, Any]]:
    """Write the table and best.h5. Settings compete by their mean development accuracy."""
    rows: list[dict[str, Any]] = []
    for trial in trials:
        summary = hdf5.summary(trial.output, "model")
        row = {name: summary["settings"][name] for name in GRID}
        rows.append(row | {name: summary[name] for name in RESULTS} | {"model": str(trial.output)})

    def merit(row: dict[str, Any]) -> tuple[float, float]:
        peers = [other for other in rows if all(other[name] == row[name] for name in GRID[:2])]
        return sum(other["dev_accuracy"] for other in peers) / len(peers), row["dev_accuracy"]

    rows = [row | {"best": not at} for at, row in enumerate(sorted(rows, key=merit, reverse=True))]
    with hdf5.claim(folder / "best.h5", "model") as file, open(rows[0]["model"], "rb") as best:
        shutil.copyfileobj(best, file)
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"model": Path(row["model"]).name} for row in rows)
    with outputs.write(folder / "results.csv", "sweep table") as file:
        file.write(text.getvalue().encode())
    return rows
