"""Measuring a model against what people judged."""

import os
from collections.abc import Iterable
from typing import Any

from fastajl.api.queries import Models, load
from fastajl.evaluation import marking
from fastajl.evaluation import ratings as evaluation
from fastajl.evaluation.ratings import fit_and_report
from fastajl.io import hdf5
from fastajl.io.conll_dialects import looks_like_conllu
from fastajl.io.files import STDIN, as_list
from fastajl.io.inputs import peek
from fastajl.io.marked import is_uses_table
from fastajl.io.outputs import Location
from fastajl.io.ratings import read_ratings
from fastajl.models.lsa import LatentSpace
from fastajl.support.errors import FastajlError, SettingError, check_choice
from fastajl.tagging.dictionary_files import Dictionaries


def evaluate(
    ratings: Location | Iterable[Location],
    model: Models | None = None,
    *,
    against: Models | None = None,
    aggregate: str = "mean",
    fit: bool = False,
    cutoff: float | None = None,
    save: Location | None = None,
    dictionary: Dictionaries = None,
    composition: str | None = None,
    encoding: str = "utf-8",
) -> list[dict[str, Any]]:
    """Agreement with human judgements, one result for each file.

    Args:
        ratings: Files of ratings, of uses (phrase, sentence, use), or of marked sentences (.cupt).
        model: As for `load`.
        against: Another model, to test the difference from by a paired bootstrap.
        aggregate: Of several raters: "mean" or "median".
        fit: Supervised: fit on the odd rows, and report on the even ones.
        cutoff: With `fit`, the highest rating that is not literal; by default the midpoint.
        save: With `fit`, a file for the fitted LSA scorer.
        dictionary: As for `tag`. It serves uses and marked sentences, and never ratings.
        composition: As for `load`.
        encoding: Of the files.
    """
    check_choice("aggregate", aggregate, ("mean", "median"))
    sources = as_list(ratings)
    if ((save or cutoff is not None) and not fit) or (save and len(sources) > 1):
        raise SettingError("--save and --cutoff go with --fit, and --save with one ratings file")
    tasks = [_task_of(source, encoding) for source in sources]
    if fit and set(tasks) != {"ratings"}:
        raise SettingError("--fit is for ratings; to fit to marked sentences, use `tag --learn`")
    if against and "marking" in tasks:
        raise SettingError(
            "--against is for ratings and uses; evaluate a .cupt file with each model"
        )
    files = [
        read_ratings(source, encoding) if task == "ratings" else None
        for source, task in zip(sources, tasks, strict=True)
    ]
    scorer, rival = load(model, composition=composition), load(against) if against else None
    if save and not isinstance(scorer, LatentSpace):
        raise FastajlError("only an LSA space has weights to fit and save; leave out --save")
    results = []
    for source, task, file in zip(sources, tasks, files, strict=True):
        if file is None:
            results.append(
                marking.judge_uses(scorer, source, encoding, rival, dictionary)
                if task == "uses"
                else marking.judge_marking(scorer, source, encoding, dictionary, model is not None)
            )
            continue
        results.append(evaluation.evaluate(scorer, file, aggregate, rival))
        if fit:
            results[-1]["fit"], fitted = fit_and_report(scorer, file, aggregate, cutoff)
            if save and isinstance(fitted, LatentSpace):
                with hdf5.claim(save, "lsa", [*sources, scorer.name]) as out:
                    fitted.save(out)
    return results


def _task_of(source: Location, encoding: str) -> str:
    if source == STDIN or not os.path.isfile(source):  # which can be read only once, or not at all
        return "ratings"
    if looks_like_conllu(peek(source, encoding)[0]):
        return "marking"
    return "uses" if is_uses_table(source, encoding) else "ratings"
