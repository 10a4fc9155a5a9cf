"""Lists of expressions."""

import itertools
import logging
import os
from collections.abc import Iterable
from typing import Any

from fastajl.api.queries import Files, Models, load, opened, texts_of
from fastajl.corpus.corpus import load_corpus
from fastajl.io import hdf5
from fastajl.io.files import as_list
from fastajl.io.inputs import is_stored, sources_of
from fastajl.io.options import Reading
from fastajl.lang.kinds import KINDS
from fastajl.models import idiom_list, ready
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Scorer, Wanted
from fastajl.models.verdicts import CLASSES
from fastajl.phrases.typed import language_of
from fastajl.support.errors import FastajlError, SettingError, check_choice, check_range
from fastajl.support.machine import thread_count
from fastajl.tagging import comparing
from fastajl.tagging.dictionary import Dictionaries, load_dictionary
from fastajl.tagging.inventory import Inventory
from fastajl.tagging.known import dictionary_for, origin, without_listed
from fastajl.tagging.scoring_uses import sentence_models
from fastajl.tagging.search import Search
from fastajl.tagging.stream import tagged

log = logging.getLogger(__name__)


def chosen_among(
    name: str, given: str | Iterable[str] | None, choices: tuple[str, ...]
) -> list[str]:
    spelled = {choice.replace("-", " "): choice for choice in choices}
    chosen = [
        spelled.get(one.lower().replace("-", " ").replace("_", " "), one)
        for one in texts_of(name, given)
    ]
    for one in chosen:
        check_choice(name, one, choices)
    return chosen


def one_model(model: Models | None) -> SentenceModel:
    scorer = load(model)
    if len(scorer.members) > 1:
        raise SettingError("reading a text takes one model, not an ensemble; name just one")
    return sentence_models(scorer)[0]


def _inventory(
    inputs: Any, search: Search, reading: Reading, threads: int | None, examples: bool = True
) -> Inventory:
    return Inventory(tagged(sources_of(inputs), search, reading, thread_count(threads)), examples)


def idioms(
    model: Models | None = None,
    *,
    kind: str | Iterable[str] | None = None,
    class_: str | Iterable[str] | None = None,
    word: str | Iterable[str] | None = None,
    min_count: int = 0,
    top: int | None = None,
    new: bool = False,
    exclude: Files | None = None,
    dictionary: Dictionaries = None,
    examples: bool = False,
    corpus: Files | None = None,
    in_: Any = None,
    text_column: str | None = None,
    id_column: str | None = None,
    spacy_model: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """The model's expressions of all kinds, from the one that it is surest of.

    Args:
        model: As for `load`.
        kind: Only this kind or these kinds, such as "noun-noun".
        class_: Only "idiom", "light verb", "phrasal verb", "collocation" or "free", or several.
        word: Only expressions with this word, or with all of these, in any form.
        min_count: Only those seen this often.
        top: Only this many.
        new: Leave out what the dictionary has, in any wording.
        exclude: Leave out what this file has, or these files: a list of phrases, an earlier CSV,
            or the marks that were saved from a report, accepted and rejected alike.
        dictionary: As for `score`. It gives the meanings, and has no say in the order.
        examples: Add example sentences, the evidence, and how fixed each expression is.
        corpus: As for `load`.
        in_: Any input that `tag` takes. The list is then of that text's expressions, with its own
            counts, wordings and examples, and the mean score of their uses.
        text_column, id_column: As for `tag`.
        spacy_model: Parses that text if it is raw; by default, the one for the model's language.
        encoding: Of that text, and of the other files.
        threads: For reading it. By default, the CPUs that this job may use.
    """
    check_range("top", 1 if top is None else top, 1, 2**31)
    filters = (
        chosen_among("kind", kind, KINDS),
        chosen_among("class", class_, CLASSES),
        texts_of("word", word),
    )
    wanted = Wanted(*filters, min_count)
    with opened(model, corpus=corpus) as scorer:
        entries, files = dictionary_for(scorer, dictionary, encoding), as_list(exclude or ())
        is_sifted = new or bool(files)  # slow examples then come after the cut
        if in_ is None:
            scores = scorer.surest(wanted, None if is_sifted else top, examples and not is_sifted)
        else:
            own = one_model(scorer)
            reading = Reading(
                encoding=encoding,
                spacy_model=spacy_model,
                text_column=text_column,
                id_column=id_column,
            )
            classes = wanted.classes or CLASSES[:-1]
            search = Search(
                own, None, dictionary, classes, is_model_named=model is not None, encoding=encoding
            )
            found = _inventory(in_, search, reading, threads).scores(own)
            scores = idiom_list.filtered(found, wanted, own)
        left = without_listed(scores, files, scorer, encoding)
        scores = [
            *itertools.islice((x for x in left if not (new and entries.like(x.expression))), top)
        ]
        if examples and is_sifted and in_ is None:
            scores = scorer.explained(scores)
        for one in scores if in_ is None else ():
            one.details |= origin(entries.find(one.expression))
    if not scores:
        remedy = "lower --phrase-threshold" if in_ is None else "give more text"
        log.warning(f"no expression is left; loosen the filters, or {remedy}")
    elif examples and not any(one.details.get("examples") for one in scores):
        log.warning(f"{scorer.name} gives no example sentences; --in FILE shows those of a text")
    return [one.as_json() for one in scores]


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
            return comparing.side_of_pairs(corpus.table.verbs, corpus.table.nouns, corpus.pairs)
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
        dictionary: As for `score`.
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
        if isinstance(one, comparing.Side | Scorer):
            sides.append(comparing.side_of_model(one) if isinstance(one, Scorer) else one)
        else:
            own = own or one_model(model)
            # Every class is counted, since the other side may class a phrase otherwise.
            sides.append(
                comparing.side_of_text(
                    _inventory(one, Search(own, None, "none", CLASSES), reading, threads, False),
                    own,
                )
            )
    if reader := own or next(iter(models), None):
        entries = dictionary_for(reader, dictionary, encoding)
    else:
        entries = load_dictionary(dictionary, language_of(None), None, encoding)
    rows = [
        row
        for row in comparing.compared(sides, min_count)
        if row["kind"] in (kinds or KINDS)
        and row["class"] in (classes or (*CLASSES[:-1], None))
        and not (new and entries.like(row["expression"]))
    ][:top]
    if not rows:
        log.warning("no expression is left; loosen the filters, or give more text")
    return [row | origin(entries.find(row["expression"])) for row in rows]
