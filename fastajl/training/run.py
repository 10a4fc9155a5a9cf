"""One training run, from a corpus file to a model file."""

import dataclasses
import logging
import math
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from fastajl.corpus.corpus import TEST, load_corpus
from fastajl.model.model import Model
from fastajl.model.stored import Contents, frequent_svo
from fastajl.reading.table import SUBJECT
from fastajl.support import hdf5
from fastajl.support.errors import Stopped
from fastajl.support.machine import require_memory
from fastajl.support.outputs import Location
from fastajl.support.stopping import training_under_way
from fastajl.training import checkpoint, precompile
from fastajl.training.cues import weighted_cues
from fastajl.training.finished import finished_summary
from fastajl.training.loop import Limits, Run
from fastajl.training.settings import Settings
from fastajl.training.threads import Threads
from fastajl.training.tuple_task import TupleTask

log = logging.getLogger(__name__)

RESULTS = ("epochs", "best_epoch", "dev_accuracy", "test_accuracy", "tuples_per_second", "seconds")


def train_model(
    source: Location,
    output: Location,
    settings: Settings,
    threads: int,
    resume: bool = False,
    interval: float = 600,
    max_time: float = math.inf,
    stop: threading.Event | None = None,
) -> dict[str, Any]:
    began, saved = time.monotonic(), checkpoint.checkpoint_path(Path(output))
    if resume and not saved.exists() and (done := finished_summary(source, output, settings)):
        log.info(f"{output} is already trained; leave out --resume to train it again")
        return {name: done[name] for name in RESULTS}
    with (
        ExitStack() as last,
        hdf5.claim(output, "model", [source]) as file,
        Threads(threads) as pool,
    ):
        hdf5.clear_way(saved, "checkpoint", [source])
        if Path(source).is_file():
            require_memory(Path(source).stat().st_size, "raise preprocess's --min-count")
        corpus = load_corpus(source)
        fingerprint, resuming = corpus.summary["fingerprint"], resume and saved.exists()
        if resuming:
            settings = checkpoint.settings_to_resume(saved, settings, fingerprint)
        elif saved.exists():
            log.warning(f"starting afresh; --resume would go on from {saved}")
        if not len(corpus.pairs.phrases) and settings.fixed_alpha is None and not corpus.candidates:
            log.warning("no candidate phrases, so every score stays 0.5; lower --phrase-threshold")
        precompile.start(settings, threads)
        frequent = pool.submit(frequent_svo, corpus.table)
        task = TupleTask(corpus, settings, pool)
        limits = Limits(saved, fingerprint, interval, began + max_time, stop or threading.Event())
        run = Run(task, limits)
        if resuming:
            checkpoint.restore(saved, task, run.state)
            log.info(f"resuming in epoch {len(run.state.history) + 1}, from {saved}")
        training_under_way.set()  # until the model is saved
        last.callback(training_under_way.clear)
        log.info(f"training on {task.size:,} tuples an epoch, with {threads} thread(s)")
        state = run.train()
        del run

        def pause() -> None:
            if limits.must_pause():
                checkpoint.save(saved, task, state, fingerprint)
                limits.next_save = time.monotonic() + interval
                if limits.must_stop():
                    raise Stopped(
                        f"stopped after the tuples and saved {saved}; "
                        "run the same command with --resume to go on"
                    )

        learned = None
        if corpus.candidates:
            from fastajl.training.expressions.context_phase import learn_contexts

            arguments = settings.seed, pool, state.contexts, limits.must_pause, pause
            learned = learn_contexts(source, corpus, *arguments)
        task.end_training()
        task.copy(state.best, task.live())
        history = state.history
        summary = corpus.summary | {
            "settings": dataclasses.asdict(settings),
            "history": history,
            "threads": threads,
            "epochs": len(history),
            "best_epoch": state.best_epoch,
            "dev_accuracy": history[state.best_epoch - 1]["dev_accuracy"],
            "test_accuracy": task.accuracy(TEST),
            "tuples_per_second": task.size * len(history) / sum(e["seconds"] for e in history),
        }
        contents = Contents(
            corpus.table.nouns,
            corpus.table.verbs,
            corpus.table.prepositions,
            corpus.pairs,
            task.parameters(state.best),
            *weighted_cues(task, state.alphas[state.best_epoch - 1]),
            task.slot_counts[SUBJECT, 1 : task.nouns + 1],
            *frequent.result(),
            np.array(state.alphas, np.float16),
            corpus.evidence,
            summary,
        )
        stored = contents.contents()
        if learned:
            from fastajl.training.expressions.assembling import assemble

            log.info(f"weighing the evidence for {len(learned[0].keys):,} phrases")
            table = assemble(*learned, Model(contents, "").gate_facts, summary, pool, pause)
            summary["expressions"], stored = len(table), stored | table.contents()
        summary["seconds"] = time.monotonic() - began
        hdf5.write(file, "model", stored)
    saved.unlink(missing_ok=True)
    return {name: summary[name] for name in RESULTS}
