"""Expressions in the user's own text: all of them marked, or every use of one."""

import contextlib
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastajl.api.expression_lists import chosen_among, one_model
from fastajl.api.queries import Models, texts_of
from fastajl.io import outputs
from fastajl.io.files import STDIN, display_name
from fastajl.io.inputs import Source, files_among, name_of, open_source, sources_of, text_source
from fastajl.io.lists import Listed, read_listed
from fastajl.io.marked import is_uses_table, read_uses
from fastajl.io.options import TEXT_FORMATS, Reading
from fastajl.io.outputs import Location
from fastajl.support.errors import FastajlError, SettingError, check_choice, check_range
from fastajl.support.machine import thread_count
from fastajl.tagging import copies, cupt, marked_page, records
from fastajl.tagging.dictionary_files import Dictionaries, own_files
from fastajl.tagging.records import objects_of
from fastajl.tagging.search import ALL_CLASSES, MARKED, THRESHOLD, Search
from fastajl.tagging.stream import Batch, tagged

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
_MERGED_OUTPUTS = {".txt": "merged text", ".csv": "merged text"}


def sources_to_mark(inputs: Any, text: str | Iterable[str] | None) -> list[Source]:
    if (inputs is None) == (text is None) or not isinstance(text, Iterable | None):
        raise SettingError("give either inputs (paths, Docs or a table) or text= (strings)")
    if text is not None:
        return [text_source(text)]
    if isinstance(inputs, str) and len(inputs.split()) > 2 and not os.path.exists(inputs):
        raise FastajlError(f"{inputs[:60]}: no such file; to tag these words, pass them as text=")
    return sources_of(inputs)


def search_for(
    model: Models | None,
    phrases: Location | Iterable[str] | None = None,
    dictionary: Dictionaries = None,
    class_: str | Iterable[str] | None = None,
    threshold: float = THRESHOLD,
    encoding: str = "utf-8",
) -> Search:
    """What to look for, from the arguments that `tag` documents."""
    check_range("threshold", threshold, 0, 1)
    classes = chosen_among("class", class_, ALL_CLASSES)
    search = Search(
        one_model(model), None, dictionary, classes or MARKED, threshold, encoding=encoding
    )
    search = replace(search, is_model_named=model is not None)
    if phrases is None:
        return search
    if isinstance(phrases, str | os.PathLike):
        listed, name = read_listed(phrases, encoding), display_name(phrases)
    else:
        listed, name = [Listed(0, one) for one in texts_of("a phrase", phrases)], search.list_name
    return replace(search, phrases=listed, classes=classes or ALL_CLASSES, list_name=name)


def _learned(source: Location, search: Search, reading: Reading, threads: int) -> "Learned":
    from fastajl.tagging import supervised  # scikit-learn is slow to import

    name, encoding = os.fspath(source), reading.encoding
    if not Path(source).is_file():
        raise FastajlError(f"{name}: no such file; give --learn a table of uses or a .cupt file")
    if is_uses_table(source, encoding):
        return supervised.from_uses(search, read_uses(source, encoding), name)
    reading = Reading(encoding=encoding, skip_bad_rows=reading.skip_bad_rows)
    if open_source(source, reading).format != "conllu":
        raise FastajlError(
            f"{name} is neither a .cupt file nor a table with the columns phrase, sentence and "
            "use; give --learn one of those"
        )
    return supervised.from_marked(tagged([source], search, reading, threads), name)


def _chosen(
    batches: Iterable[Batch], literal: bool, inner: bool, counts: Counter[str]
) -> Iterator[Batch]:
    for batch in batches:
        marks = batch.marks if inner else batch.marks.shown()
        counts["literal"] += int(marks.literal.sum())
        marks = marks if literal else marks[~marks.literal]
        counts["sentences"] += len(batch.sentences.lengths)
        counts["expressions"] += len(marks)
        yield batch._replace(marks=marks)


def tag(
    inputs: Any = None,
    model: Models | None = None,
    output: Location | None = None,
    *,
    text: str | Iterable[str] | None = None,
    phrases: Location | Iterable[str] | None = None,
    dictionary: Dictionaries = None,
    class_: str | Iterable[str] | None = None,
    all: bool = False,
    threshold: float = THRESHOLD,
    explain: bool = False,
    merge: bool = False,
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
        dictionary: The expressions that are known beforehand: a file, "en", "none", or several of
            these. By default the bundled one for the text's language.
        class_: Only this class or these classes. By default "idiom", "light verb" and "phrasal
            verb"; there are also "collocation" and "free".
        all: Add the uses that are judged to be literal, and listed phrases inside longer ones.
        threshold: A use of an idiom that scores above this is literal.
        explain: Add the evidence for each use. With the `output` "-", print that, not the text.
        merge: Give the text with each expression as one token: printed, as a .txt or .csv file, or
            with no `output` as a dict for each record or file. Literal uses stay as they are.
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
    endings = _MERGED_OUTPUTS if merge else _OUTPUTS
    if merge and (all or explain or (as_json and output == STDIN)):
        raise SettingError("--merge gives only text; leave out --all, --explain and --json")
    if is_file and suffix not in endings:
        raise SettingError(
            f"cannot tell a format from the name {output}; end it with {', '.join(endings)}, or "
            "leave out -o for a marked copy of the text"
        )
    reading = Reading(
        format,
        None,
        encoding,
        skip_bad_rows,
        spacy_model=spacy_model,
        text_column=text_column,
        id_column=id_column,
    )
    sources, threads = sources_to_mark(inputs, text), thread_count(threads)
    files = [*files_among(sources), *filter(None, [learn]), *own_files(dictionary)]
    files += [phrases] if isinstance(phrases, str | os.PathLike) else []
    if files.count(STDIN) > 1:
        raise SettingError("standard input can be read only once; save one of these to a file")
    search = search_for(model, phrases, dictionary, class_, threshold, encoding)

    with contextlib.ExitStack() as stack:
        if output is not None and is_file:
            file = stack.enter_context(outputs.write(output, endings[suffix], files))
        learned = _learned(learn, search, reading, threads) if learn else None
        weights = (learned and learned.weights) or search.weights
        search = replace(search, weights=weights, explains=explain)
        stream = stack.enter_context(contextlib.closing(tagged(sources, search, reading, threads)))
        counts, supervised = Counter(sentences=0, expressions=0, literal=0), bool(learned)
        with_literal, inner = all or phrases is not None, all and phrases is not None
        judged = map(learned.judged, stream) if learned else stream
        batches = _chosen(judged, with_literal and not merge, inner, counts)
        if output is None and merge:
            return list(copies.as_merged_rows(batches))
        if output is None:
            return records.as_dicts(batches, supervised)
        pieces: Iterator[str] | Iterator[bytes]
        if merge:
            pieces = (copies.as_merged_table if suffix == ".csv" else copies.as_merged_text)(
                batches
            )
        elif suffix == ".cupt":
            pieces = cupt.as_cupt(batches, supervised, phrases is not None)
        elif suffix == ".html":
            legend = [*search.classes, *["literal"] * with_literal]
            names = [*map(name_of, sources)]
            pieces = marked_page.as_page(batches, names, legend, _note(search, learn))
        elif suffix == ".csv":
            pieces = records.as_csv(batches, supervised)
        elif is_file or as_json:
            write = records.as_json_lines if suffix == ".jsonl" else records.as_json
            pieces = write(batches, supervised)
        elif explain:
            pieces = records.as_reasons(batches)
        else:
            pieces = copies.as_text(batches, highlight)
        for piece in pieces:
            if is_file:
                file.write(piece.encode(errors="replace") if isinstance(piece, str) else piece)
            else:
                sys.stdout.write(piece if isinstance(piece, str) else piece.decode())
    return dict(counts) | ({"supervised": learned.report} if learned else {})


def _note(search: Search, learn: Location | None) -> str:
    name = Path(search.model.name).name if search.model else ""
    how = f", supervised by {Path(learn).name}" if learn else ""
    return f"Marked by fastajl with the model {name}{how}. Some marks will be wrong or missing."


def concordance(
    phrase: str,
    inputs: Any = None,
    model: Models | None = None,
    *,
    text: str | Iterable[str] | None = None,
    dictionary: Dictionaries = None,
    threshold: float = THRESHOLD,
    format: str = "auto",
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
    spacy_model: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """Find every use of a phrase, in any wording, as `tag` does for a list of phrases.

    Each use has its sentence's `text`, its own `spans` in that, its `source`, its `score`, whether
    it is `literal`, and the `id` of its record if there is one.

    Args:
        phrase: As a dictionary would write it: "pull someone's leg".
        inputs: As for `tag`, like all that follow.
        model: One model, which judges each use.
        text: A string to search, or many, in place of `inputs`.
        dictionary: Says how often the phrase is meant literally.
        threshold: A use of an idiom that scores above this is literal.
        format: Of the inputs.
        encoding: Of the text files.
        skip_bad_rows: Count a parse's bad sentences, and go on.
        spacy_model: The pipeline that parses raw text.
        text_column: Holds the texts in CSV, JSON or a table.
        id_column: Holds their ids.
        threads: By default, the CPUs that this job may use.
    """
    if not isinstance(phrase, str):
        raise SettingError("give one phrase, as a string; for several, use tag(phrases=…)")
    check_choice("format", format, FORMATS)
    columns: dict[str, Any] = {"text_column": text_column, "id_column": id_column}
    reading = Reading(format, None, encoding, skip_bad_rows, spacy_model=spacy_model, **columns)
    sources = sources_to_mark(inputs, text)
    search = search_for(model, [phrase], dictionary, None, threshold, encoding)
    with contextlib.closing(tagged(sources, search, reading, thread_count(threads))) as batches:
        marked = (one._replace(marks=one.marks.shown()) for one in batches)
        uses = [
            _use(sentence, use)
            for some in objects_of(marked, False, only_marked=True)
            for sentence in some
            for use in sentence["expressions"]
        ]
    log.info(f"found {len(uses):,} use(s), {sum(one['literal'] for one in uses):,} judged literal")
    return uses


def _use(sentence: dict[str, Any], use: dict[str, Any]) -> dict[str, Any]:
    both = sentence | use
    return {x: both[x] for x in ("text", "spans", "source", "score", "literal", "id") if x in both}
