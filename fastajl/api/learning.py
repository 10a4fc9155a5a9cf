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
from fastajl.models.lsa import Options
from fastajl.support.errors import check_range
from fastajl.support.machine import thread_count
from fastajl.training.run import train_model
from fastajl.training.settings import Settings, choose
from fastajl.training.sweep import Trial, conclude

PAPER_RATES = (0.01, 0.02, 0.03, 0.04, 0.05)
PAPER_L2 = (1e-3, 1e-4, 1e-5, 1e-6, 0.0)
YEAR = 365 * 24 * 3600


def _fields_of(options: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that are fields of this dataclass, and are not None."""
    names = (field.name for field in dataclasses.fields(options))
    return {name: arguments[name] for name in names if arguments[name] is not None}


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
    preset: str = "default",
    epochs: int | None = None,
    early_stop: bool | None = None,
    seed: int | None = None,
    dim: int | None = None,
    learning_rate: float | None = None,
    l2: float | None = None,
    batch_size: int | None = None,
    alpha: float | str | None = None,
    agreement: bool | None = None,
    cue_weight: float | None = None,
    gate_rate: float | None = None,
    initial_scale: float | None = None,
    initial_sums: float | None = None,
    row_sums: bool | None = None,
    run: int | None = None,
    share: int | None = None,
    bunch: int | None = None,
    noun_share: int | None = None,
    patience: int | None = None,
    min_gain: float | None = None,
) -> dict[str, Any]:
    """Train a model, and return its epochs, accuracy and speed.

    Args:
        corpus: From `preprocess`.
        output: The model file.
        from_model: A model to continue from, or "en" for the ready English one. The new model has
            its words and expressions, and the corpus's. It keeps its dim, alpha and agreement.
        threads: By default the CPUs that this job may use.
        resume: Go on from a checkpoint, if there is one.
        checkpoint_every: Seconds between checkpoints.
        max_time: After this many seconds a checkpoint is saved, and `Stopped` is raised.
        stop: Setting it does the same.
        preset: "default", or "paper" for the exact method. It supplies each setting below that
            is None.
        epochs: At most this many.
        early_stop: Stop when development accuracy no longer rises.
        seed: With one thread, it fixes every bit.
        dim: Dimensions of the tuple model, up to 256.
        learning_rate: AdaGrad's.
        l2: The penalty on the gate's weights.
        batch_size: Tuples in an AdaGrad step.
        alpha: "learned", or a fixed number from 0 to 1.
        agreement: Give the gate cos(c, n) as a learned feature (Eq. 6).
        cue_weight: Each cue's spread in a score, against that of the gate's logit.
        gate_rate: The gate's share of the learning rate.
        initial_scale: Of the first vectors, against the paper's.
        initial_sums: AdaGrad's first sums.
        row_sums: Keep one AdaGrad sum for each row of a matrix.
        run: Occurrences of one verb that the shuffle keeps together.
        share: Tuples with one corrupt verb; 0 draws every corruption afresh.
        bunch: How many of those have one object too.
        noun_share: Tuples with one corrupt noun.
        patience: Epochs over which development accuracy must rise by `min_gain`.
        min_gain: The least such rise that keeps training going.
    """
    chosen = choose(**_fields_of(Settings, locals()))
    check_range("checkpoint-every", checkpoint_every, 0.001, YEAR)
    check_range("max-time", max_time or 0, 0, YEAR)
    limit = math.inf if max_time is None else max_time
    count = thread_count(threads)
    return train_model(
        corpus, output, chosen, count, resume, checkpoint_every, limit, stop, from_model
    )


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
    preset: str = "default",
    epochs: int | None = None,
    early_stop: bool | None = None,
    seed: int | None = None,
    dim: int | None = None,
    learning_rate: float | None = None,
    l2: float | None = None,
    batch_size: int | None = None,
    alpha: float | str | None = None,
    agreement: bool | None = None,
    cue_weight: float | None = None,
    gate_rate: float | None = None,
    initial_scale: float | None = None,
    initial_sums: float | None = None,
    row_sums: bool | None = None,
    run: int | None = None,
    share: int | None = None,
    bunch: int | None = None,
    noun_share: int | None = None,
    patience: int | None = None,
    min_gain: float | None = None,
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
        preset: "default", or "paper" for the exact method. It supplies each setting below that
            is None.
        epochs: At most this many.
        early_stop: Stop when development accuracy no longer rises.
        seed: With one thread, it fixes every bit.
        dim: Dimensions of the tuple model, up to 256.
        learning_rate: AdaGrad's.
        l2: The penalty on the gate's weights.
        batch_size: Tuples in an AdaGrad step.
        alpha: "learned", or a fixed number from 0 to 1.
        agreement: Give the gate cos(c, n) as a learned feature (Eq. 6).
        cue_weight: Each cue's spread in a score, against that of the gate's logit.
        gate_rate: The gate's share of the learning rate.
        initial_scale: Of the first vectors, against the paper's.
        initial_sums: AdaGrad's first sums.
        row_sums: Keep one AdaGrad sum for each row of a matrix.
        run: Occurrences of one verb that the shuffle keeps together.
        share: Tuples with one corrupt verb; 0 draws every corruption afresh.
        bunch: How many of those have one object too.
        noun_share: Tuples with one corrupt noun.
        patience: Epochs over which development accuracy must rise by `min_gain`.
        min_gain: The least such rise that keeps training going.
    """
    base = choose(**_fields_of(Settings, locals()))
    placement = Placement(cluster, jobs, threads, slurm)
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
    kind: str | None = None,
    top_phrases: int = 10_000,
    min_count: int = 3,
    max_words: int = 20_000,
    contexts: int = 10_000,
    window: int = 5,
    weighting: str = "shifted-ppmi",
    dim: int = 300,
    power: float = 0.5,
    language: str = "en",
    stop_words: Location | None = None,
    format: str = "auto",
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """Build an LSA space, and return its sizes.

    Args:
        inputs: Lemma text with a sentence on each line, or CoNLL-U.
        output: The space's file.
        phrases: More phrases to find: lists, ratings, corpora or models.
        threads: By default the CPUs that this job may use.
        kind: Of listed phrases whose file does not say.
        top_phrases: How many of the most frequent phrases to find.
        min_count: Rarer words and phrases get no vector.
        max_words: Words with a vector, beside the phrases' own.
        contexts: How many of the most frequent words are contexts.
        window: Words on each side.
        weighting: "shifted-ppmi", "ppmi", "log-entropy" or "none".
        dim: Dimensions that the SVD keeps.
        power: Of the singular values, as weights.
        language: Of lemma text, for its stop words: "en", "hr"…
        stop_words: A file with your own list.
        format: "auto", "lemmas" or "conllu".
        encoding: Of the text files.
    """
    options = Options(**_fields_of(Options, locals()))
    from fastajl.training.lsa.decomposition import build_space

    return build_space(inputs, output, phrases, options, thread_count(threads))
