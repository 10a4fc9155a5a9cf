"""The list of a model's expressions, and the glossary of a text."""

import itertools
import logging
from collections.abc import Iterable
from typing import Any

from fastajl.api.queries import Files, Models, load, opened, texts_of
from fastajl.io.files import as_list
from fastajl.io.options import Reading
from fastajl.lang.kinds import KINDS
from fastajl.models import ranking
from fastajl.models.expression_model import SentenceModel
from fastajl.models.scorer import Score, Scorer, Wanted
from fastajl.models.verdicts import CLASSES
from fastajl.support.errors import SettingError, check_choice, check_range
from fastajl.support.machine import thread_count
from fastajl.tagging.dictionary_files import Dictionaries
from fastajl.tagging.known import dictionary_for, origin, without_listed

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
    from fastajl.tagging.scoring_uses import sentence_models

    scorer = load(model)
    if len(scorer.members) > 1:
        raise SettingError("reading a text takes one model, not an ensemble; name just one")
    return sentence_models(scorer)[0]


def _glossary(
    inputs: Any,
    scorer: Scorer,
    is_named: bool,
    wanted: Wanted,
    dictionary: Dictionaries,
    reading: Reading,
    threads: int | None,
) -> list[Score]:
    from fastajl.io.inputs import sources_of  # a plain list need not wait for the readers of text
    from fastajl.tagging.inventory import Inventory
    from fastajl.tagging.search import Search
    from fastajl.tagging.stream import tagged

    model, classes = one_model(scorer), wanted.classes or CLASSES[:-1]
    search = Search(
        model, None, dictionary, classes, is_model_named=is_named, encoding=reading.encoding
    )
    inventory = Inventory(tagged(sources_of(inputs), search, reading, thread_count(threads)))
    return ranking.filtered(inventory.scores(model), wanted, model)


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
        in_: Any input that `tag` takes. The list is then that text's glossary, with its own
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
            reading = Reading(
                encoding=encoding,
                spacy_model=spacy_model,
                text_column=text_column,
                id_column=id_column,
            )
            scores = _glossary(in_, scorer, model is not None, wanted, dictionary, reading, threads)
        left = without_listed(scores, files, scorer, encoding, None if in_ is None else entries)
        scores = [
            *itertools.islice((x for x in left if not (new and entries.has(x.expression))), top)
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
