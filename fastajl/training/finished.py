"""Tells a training that is already done from one that would replace another's model."""

import logging
from pathlib import Path
from typing import Any

from fastajl.support import hdf5
from fastajl.support.errors import FastajlError
from fastajl.support.outputs import Location
from fastajl.training.checkpoint import differences
from fastajl.training.settings import Settings

log = logging.getLogger(__name__)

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
