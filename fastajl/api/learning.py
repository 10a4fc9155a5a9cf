"""From a corpus to a model."""

import dataclasses
import itertools
import math
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fastajl.cluster.jobs import MAX_PIECES, Placement, run_pieces
from fastajl.io import hdf5, outputs
from fastajl.io.outputs import Location
from fastajl.support.declaring import takes
from fastajl.support.errors import check_range
from fastajl.support.machine import thread_count
from fastajl.training.run import Trial, conclude, train_model
from fastajl.training.settings import LsaSettings, Settings, choose

PAPER_RATES = (0.01, 0.02, 0.03, 0.04, 0.05)
PAPER_L2 = (1e-3, 1e-4, 1e-5, 1e-6, 0.0)
YEAR = 365 * 24 * 3600


@takes(Settings, choose)
def train(
    corpus: Location = "corpus.h5",
    output: Location = "model.h5",
    *,
    from_model: Location | None = None,
    threads: int | None = None,
    resume: bool = False,
    checkpoint_every: float = 600,
    max_time: float | None = None,
    stop: threading.Event | None = None,
    settings: Settings,
) -> dict[str, Any]:
    """Train a model, and return its epochs, accuracy and speed.

    It goes on from a checkpoint of this corpus and these settings, and refuses any other.

    Args:
        corpus: From `preprocess`.
        output: The model file.
        from_model: A model to continue from, or "en" for the ready English one. The new model has
            its words and expressions, and the corpus's. It keeps its dim, alpha and agreement.
        threads: By default the CPUs that this job may use.
        resume: Let a checkpoint supply the settings that are not given, and keep a finished model.
        checkpoint_every: Seconds between checkpoints.
        max_time: After this many seconds a checkpoint is saved, and `Stopped` is raised.
        stop: Setting it does the same.
    """
    check_range("checkpoint-every", checkpoint_every, 0.001, YEAR)
    check_range("max-time", max_time or 0, 0, YEAR)
    limit = math.inf if max_time is None else max_time
    count = thread_count(threads)
    return train_model(
        corpus, output, settings, count, resume, checkpoint_every, limit, stop, from_model
    )


@takes(Settings, choose)
def sweep(
    corpus: Location = "corpus.h5",
    output: Location = "sweep",
    *,
    learning_rates: Sequence[float] | None = None,
    l2s: Sequence[float] | None = None,
    seeds: int | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    slurm: Sequence[str] = (),
    checkpoint_every: float = 600,
    stop: threading.Event | None = None,
    settings: Settings,
) -> list[dict[str, Any]]:
    """Train every combination into the folder `output`, and return the results, best first.

    With no values at all it runs the paper's grid. Otherwise a setting that is not listed keeps
    its default, so `seeds` alone trains the members of an ensemble. Finished models are kept.

    Args:
        corpus: From `preprocess`.
        output: The folder for the models and their table.
        learning_rates: Those to try.
        l2s: Those to try.
        seeds: How many of each setting, counting from `seed`.
        threads: Of each training.
        cluster: Run the trainings as jobs: "slurm" or "local".
        jobs: Trainings at once.
        slurm: Options for sbatch, such as "mem=16G".
        checkpoint_every: Seconds between checkpoints.
        stop: Once it is set, checkpoints are saved and `Stopped` is raised.
    """
    placement = Placement(cluster, jobs, threads, slurm)
    check_range("seeds", 1 if seeds is None else seeds, 1, MAX_PIECES)
    check_range("checkpoint-every", checkpoint_every, 0.001, YEAR)
    if not (learning_rates or l2s or seeds):
        learning_rates, l2s = PAPER_RATES, PAPER_L2
    grid = itertools.product(
        dict.fromkeys(learning_rates or [settings.learning_rate]),
        dict.fromkeys(l2s or [settings.l2]),
        range(settings.seed, settings.seed + (seeds or 1)),
    )
    folder = Path(output)
    trials = [
        Trial(
            Path(corpus).resolve(),
            folder.resolve() / f"model-rate{rate:.10g}-l2_{l2:.10g}-seed{seed}.h5",
            dataclasses.replace(settings, learning_rate=rate, l2=l2, seed=seed),
            checkpoint_every,
        )
        for rate, l2, seed in grid
    ]
    hdf5.summary(corpus, "corpus")
    outputs.make_folder(folder)
    run_pieces(trials, placement, folder / "logs", stop)
    return conclude(trials, folder)


@takes(LsaSettings)
def lsa(
    inputs: Location | Iterable[Location],
    output: Location = "lsa.h5",
    *,
    phrases: Location | Iterable[Location] = (),
    threads: int | None = None,
    settings: LsaSettings,
) -> dict[str, Any]:
    """Build an LSA space, and return its sizes.

    Args:
        inputs: Lemma text with a sentence on each line, or CoNLL-U.
        output: The space's file.
        phrases: More phrases to find: lists, ratings, corpora or models.
        threads: By default the CPUs that this job may use.
    """
    from fastajl.training.lsa.decomposition import build_space

    return build_space(inputs, output, phrases, settings, thread_count(threads))
