"""Expressions marked in the user's own text."""

import contextlib
import functools
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastajl.api.expression_lists import chosen_among, one_model
from fastajl.api.queries import Models, texts_of
from fastajl.io import outputs
from fastajl.io.files import STDIN
from fastajl.io.inputs import Source, files_among, name_of, open_source, sources_of, text_source
from fastajl.io.lists import read_phrases
from fastajl.io.options import TEXT_FORMATS, Reading
from fastajl.io.outputs import Location
from fastajl.io.uses import is_uses_table, read_uses
from fastajl.models.expression_model import SentenceModel
from fastajl.models.verdicts import CLASSES
from fastajl.support.errors import FastajlError, SettingError, check_choice
from fastajl.support.machine import thread_count
from fastajl.tagging import copies, cupt, records
from fastajl.tagging.listed import ListTagger
from fastajl.tagging.stream import Batch, MakeTagger, tagged
from fastajl.tagging.tagger import MARKED, Tagger

if TYPE_CHECKING:
    from fastajl.tagging.supervised import Learned

log = logging.getLogger(__name__)

FORMATS = ("auto", "conllu", "enju", *TEXT_FORMATS)
_OUTPUTS = {
    ".cupt": "cupt file",
    ".jsonl": "JSON file of marks",
    ".json": "JSON file of marks",
    ".csv": "table of marks",
    ".html": "marked page",
}


def chosen_classes(given: str | Iterable[str] | None) -> list[str]:
    return chosen_among("class", given, CLASSES)


def _sources(inputs: Any, text: str | Iterable[str] | None) -> list[Source]:
    if (inputs is None) == (text is None) or not isinstance(text, Iterable | None):
        raise SettingError("give either inputs (paths, Docs or a table) or text= (strings)")
    if text is not None:
        return [text_source(text)]
    if isinstance(inputs, str) and len(inputs.split()) > 2 and not os.path.exists(inputs):
        raise FastajlError(f"{inputs[:60]}: no such file; to tag these words, pass them as text=")
    return sources_of(inputs)


def _learned(
    source: Location, model: SentenceModel, reading: Reading, threads: int, make: MakeTagger
) -> "Learned":
    from fastajl.tagging import supervised  # scikit-learn is slow to import

    name, encoding = os.fspath(source), reading.encoding
    if not Path(source).is_file():
        raise FastajlError(f"{name}: no such file; give --learn a table of uses or a .cupt file")
    if is_uses_table(source, encoding):
        return supervised.from_uses(model, read_uses(source, encoding), name)
    reading = Reading(encoding=encoding, skip_bad_rows=reading.skip_bad_rows)
    if open_source(source, reading).format != "conllu":
        raise FastajlError(
            f"{name} is neither a .cupt file nor a table with the columns phrase, sentence and "
            "use; give --learn one of those"
        )
    return supervised.from_marked(tagged([source], model, reading, threads, make), name)


def _chosen(batches: Iterable[Batch], literal: bool, counts: Counter[str]) -> Iterator[Batch]:
    for batch in batches:
        marks = batch.marks if literal else batch.marks[~batch.marks.literal]
        counts["sentences"] += len(batch.sentences.lengths)
        counts["expressions"] += len(marks)
        counts["literal"] += int(batch.marks.literal.sum())
        yield batch._replace(marks=marks)


def tag(
    inputs: Any = None,
    model: Models | None = None,
    output: Location | None = None,
    *,
    text: str | Iterable[str] | None = None,
    phrases: Location | Iterable[str] | None = None,
    class_: str | Iterable[str] | None = None,
    all: bool = False,
    learn: Location | None = None,
    as_json: bool = False,
    highlight: Callable[[str], str] | None = None,
    format: str = "auto",
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
    spacy_model: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    threads: int | None = None,
) -> Any:
    """Mark the expressions in some text, judging each use in its sentence.

    With no `output` it returns a dict for each sentence, with its `text`, `expressions` and
    `source`. Otherwise it returns the numbers of `sentences`, of `expressions` that were written
    and of `literal` uses that were met, and what `learn` measured, as `supervised`.

    Args:
        inputs: Files, folders or "-" with text, documents, records, a parse or a corpus; spaCy
            Docs or a DocBin; a pandas or Polars table; or many texts.
        model: As for `load`, but only one.
        output: A .cupt, .jsonl, .json, .csv or .html file, or "-" to print a marked copy.
        text: A string to tag, or many, in place of `inputs`.
        phrases: Mark every use of just these phrases: a file of them, or a list.
        class_: Only this class or these classes. By default "idiom", "light verb" and "phrasal
            verb"; there are also "collocation" and "free".
        all: Add the uses that are judged to be literal.
        learn: Supervised: weigh the evidence by this table of labelled uses or this .cupt file.
        as_json: With the `output` "-", print JSON.
        highlight: With the `output` "-", a function that dresses marked words, in place of [[ ]].
        format: "auto", "conllu", "enju", or one of text's formats, as for `preprocess`.
        encoding: Of the text files. Output is always UTF-8.
        skip_bad_rows: Count a parse's bad sentences, and go on.
        spacy_model: The pipeline that parses raw text. By default an installed one of spaCy's own,
            for the text's language.
        text_column: Holds the texts in CSV, JSON or a table. By default, "text".
        id_column: Holds their ids. By default "id", if there is one.
        threads: By default, the CPUs that this job may use.
    """
    check_choice("format", format, FORMATS)
    is_file = output is not None and output != STDIN
    suffix = outputs.format_of(output or "")
    if is_file and suffix not in _OUTPUTS:
        raise SettingError(
            f"cannot tell a format from the name {output}; end it with {', '.join(_OUTPUTS)}, or "
            "leave out -o for a marked copy of the text"
        )
    classes = chosen_classes(class_) or (MARKED if phrases is None else CLASSES)
    reading = Reading(
        format,
        None,
        encoding,
        skip_bad_rows,
        spacy_model=spacy_model,
        text_column=text_column,
        id_column=id_column,
    )
    sources, threads, own = _sources(inputs, text), thread_count(threads), one_model(model)
    files = [*files_among(sources), *filter(None, [learn])]
    make: Callable[..., Tagger] = functools.partial(Tagger, classes=classes)
    if isinstance(phrases, str | os.PathLike):
        make = functools.partial(
            ListTagger, phrases=read_phrases(phrases, encoding), classes=classes
        )
        files.append(phrases)
    elif phrases is not None:
        listed: dict[str, str | None] = dict.fromkeys(texts_of("a phrase", phrases))
        make = functools.partial(ListTagger, phrases=listed, classes=classes)
    if files.count(STDIN) > 1:
        raise SettingError("standard input can be read only once; save one of these to a file")

    with contextlib.ExitStack() as stack:
        if output is not None and is_file:
            file = stack.enter_context(outputs.write(output, _OUTPUTS[suffix], files))
        learned = _learned(learn, own, reading, threads, Tagger) if learn else None
        make = functools.partial(make, weights=learned.weights if learned else None)
        stream = stack.enter_context(
            contextlib.closing(tagged(sources, own, reading, threads, make))
        )
        counts, supervised = Counter(sentences=0, expressions=0, literal=0), bool(learned)
        with_literal = all or phrases is not None
        batches = _chosen(map(learned.judged, stream) if learned else stream, with_literal, counts)
        if output is None:
            return records.as_dicts(batches, supervised)
        pieces: Iterator[str]
        if suffix == ".cupt":
            file.writelines(cupt.as_cupt(batches, supervised, phrases is not None))
            pieces = iter(())
        elif suffix == ".html":
            legend = [*classes, *["literal"] * with_literal]
            pieces = copies.as_page(batches, [*map(name_of, sources)], legend, _note(own, learn))
        elif is_file or as_json:
            write = {".csv": records.as_csv, ".jsonl": records.as_json_lines}
            pieces = write.get(suffix, records.as_json)(batches, supervised)
        else:
            pieces = copies.as_text(batches, highlight)
        for piece in pieces:
            file.write(piece.encode(errors="replace")) if is_file else sys.stdout.write(piece)
    return dict(counts) | ({"supervised": learned.report} if learned else {})


def _note(model: SentenceModel, learn: Location | None) -> str:
    how = f"supervised by {Path(learn).name}" if learn else "with no labels"
    return (
        f"Marked by the model {Path(model.name).name}, {how}. Point at a mark for its score, from "
        "0 (idiomatic) to 1 (literal)."
    )
