"""From a corpus to a model."""

import dataclasses
import itertools
import math
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fastajl.cluster.jobs import MAX_PIECES, Placement, run_pieces
from fastajl.support import hdf5, outputs
from fastajl.support.errors import check_range
from fastajl.support.machine import thread_count
from fastajl.support.outputs import Location
from fastajl.training.run import train_model
from fastajl.training.settings import choose
from fastajl.training.sweep import Trial, conclude

PAPER_RATES = (0.01, 0.02, 0.03, 0.04, 0.05)
PAPER_L2 = (1e-3, 1e-4, 1e-5, 1e-6, 0.0)
YEAR = 365 * 24 * 3600


def train(
    corpus: Location = "corpus.h5",
    output: Location = "model.h5",
    *,
    threads: int | None = None,
    resume: bool = False,
    checkpoint_every: float = 600,
    max_time: float | None = None,
    stop: threading.Event | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train a model, and return its epochs, accuracy and speed.

    `settings` are preset, epochs, early_stop, seed, dim, learning_rate, l2, batch_size, alpha and
    agreement. Times are in seconds. Once `stop` is set or `max_time` has passed, a checkpoint is
    saved and `Stopped` is raised.
    """
    chosen = choose(**settings)
    check_range("checkpoint-every", checkpoint_every, 0.001, YEAR)
    check_range("max-time", max_time or 0, 0, YEAR)
    limit = math.inf if max_time is None else max_time
    count = thread_count(threads)
    return train_model(corpus, output, chosen, count, resume, checkpoint_every, limit, stop)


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
    **settings: Any,
) -> list[dict[str, Any]]:
    """Train every combination into the folder `output`, and return the results, best first.

    With no values at all it runs the paper's grid. Otherwise a setting that is not listed keeps
    its default, so `seeds` alone trains the members of an ensemble. Finished models are kept.
    """
    base, placement = choose(**settings), Placement(cluster, jobs, threads, slurm)
    check_range("seeds", 1 if seeds is None else seeds, 1, MAX_PIECES)
    check_range("checkpoint-every", checkpoint_every, 0.001, YEAR)
    if not (learning_rates or l2s or seeds):
        learning_rates, l2s = PAPER_RATES, PAPER_L2
    grid = itertools.product(
        dict.fromkeys(learning_rates or [base.learning_rate]),
        dict.fromkeys(l2s or [base.l2]),
        range(base.seed, base.seed + (seeds or 1)),
    )
    folder = Path(output)
    trials = [
        Trial(
            Path(corpus).resolve(),
            folder.resolve() / f"model-rate{rate:.10g}-l2_{l2:.10g}-seed{seed}.h5",
            dataclasses.replace(base, learning_rate=rate, l2=l2, seed=seed),
            checkpoint_every,
        )
        for rate, l2, seed in grid
    ]
    hdf5.summary(corpus, "corpus")
    outputs.make_folder(folder)
    run_pieces(trials, placement, folder / "logs", stop)
    return conclude(trials, folder)


def lsa(
    inputs: Location | Iterable[Location],
    output: Location = "lsa.h5",
    *,
    phrases: Location | Iterable[Location] = (),
    threads: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Build an LSA space from lemma text or CoNLL-U. The options are those of the command."""
    from fastajl.latent.decomposition import build_space  # scikit-learn loads slowly
    from fastajl.latent.lsa_options import Options

    return build_space(inputs, output, phrases, Options(**options), thread_count(threads))
