"""One corpus against another."""

import logging
import os
from collections.abc import Iterable
from typing import Any

from fastajl.api.expression_lists import chosen_among, one_model
from fastajl.api.queries import Models, load
from fastajl.corpus.corpus import load_corpus
from fastajl.io import hdf5
from fastajl.io.inputs import is_stored, sources_of
from fastajl.io.options import Reading
from fastajl.lang.kinds import KINDS
from fastajl.models import ready
from fastajl.models.scorer import Scorer
from fastajl.models.verdicts import CLASSES
from fastajl.phrases.typed import language_of
from fastajl.support.errors import FastajlError, check_range
from fastajl.support.machine import thread_count
from fastajl.tagging import inventory
from fastajl.tagging.dictionary_files import NONE, Dictionaries, load_dictionary
from fastajl.tagging.inventory import Inventory
from fastajl.tagging.known import dictionary_for, origin
from fastajl.tagging.search import Search
from fastajl.tagging.stream import tagged

log = logging.getLogger(__name__)


def _opened(side: Any) -> Any:
    """A model, the counts of a corpus of tuples alone, or else the input as it is."""
    if isinstance(side, str | os.PathLike) and is_stored(path := ready.path_of(side)):
        summary = hdf5.summary(path)
        if summary["kind"] not in ("corpus", "model"):
            raise FastajlError(f"{side} is neither a corpus nor a model; give one, or a text")
        if summary["kind"] == "model":
            return load(side)
        if not summary.get("sentences"):
            corpus = load_corpus(path)
            return inventory.side_of_pairs(corpus.table.verbs, corpus.table.nouns, corpus.pairs)
    return side


def compare(
    a: Any,
    b: Any,
    model: Models | None = None,
    *,
    kind: str | Iterable[str] | None = None,
    class_: str | Iterable[str] | None = None,
    min_count: int = 5,
    top: int | None = None,
    new: bool = False,
    dictionary: Dictionaries = None,
    text_column: str | None = None,
    spacy_model: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """The expressions that are typical of one corpus against another, the surest first.

    Args:
        a, b: Each a model, a corpus file, or any input that `tag` takes.
        model: Says what is an expression in a side that is no model. By default the other side,
            if that is a model, and else as for `load`.
        kind: Only this kind or these kinds.
        class_: Only this class or these classes; by default, all but "free".
        min_count: Only phrases that one side has this often. Scores are compared where both do.
        top: Only this many.
        new: Leave out what the dictionary has, in any wording.
        dictionary: As for `score`. Its entries are counted too if neither side is a model.
        text_column: As for `tag`.
        spacy_model: Parses raw text; by default, the one for the model's language.
        encoding: Of text files.
        threads: By default, the CPUs that this job may use.
    """
    check_range("top", 1 if top is None else top, 1, 2**31)
    check_range("min-count", min_count, 1, 2**31)
    kinds, classes = chosen_among("kind", kind, KINDS), chosen_among("class", class_, CLASSES)
    given, reading = (
        [_opened(a), _opened(b)],
        Reading(encoding=encoding, spacy_model=spacy_model, text_column=text_column),
    )
    models = [one for one in given if isinstance(one, Scorer)]
    own = next((x for one in models for x in one.sentence_models if model is None), None)
    sides = []
    for one in given:
        if isinstance(one, inventory.Side | Scorer):
            sides.append(inventory.side_of_model(one) if isinstance(one, Scorer) else one)
            continue
        # Every class is counted, since the other side may class a phrase otherwise. A model or a
        # corpus of tuples has counted no entries, so a text beside one counts none either.
        is_counted = any(isinstance(x, inventory.Side | Scorer) for x in given)
        is_named, own = model is not None or own in models, own or one_model(model)
        names = NONE if is_counted else dictionary
        search = Search(own, None, names, CLASSES, is_model_named=is_named, encoding=encoding)
        batches = tagged(sources_of(one), search, reading, thread_count(threads))
        sides.append(inventory.side_of_text(Inventory(batches, with_examples=False), own))
    if reader := own or next(iter(models), None):
        entries = dictionary_for(reader, dictionary, encoding)
    else:
        entries = load_dictionary(dictionary, language_of(None), None, encoding)
    rows = [
        row
        for row in inventory.compared(sides, min_count)
        if row["kind"] in (kinds or KINDS)
        and row["class"] in (classes or (*CLASSES[:-1], None))
        and not (new and (row["origin"] != "corpus" or entries.has(row["expression"])))
    ][:top]
    if not rows:
        log.warning("no expression is left; loosen the filters, or give more text")
    for row in rows:
        row |= origin(entries.find(row["expression"])) if row["origin"] == "corpus" else {}
    return rows
