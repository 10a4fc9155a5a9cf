"""extract and preprocess."""

from typing import Annotated, Any

from typer import Argument, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Encoding, Json, Threads, output, placement, with_options

Inputs = Annotated[
    list[str], Argument(help="Files or folders, compressed or not; - is standard input.")
]


def _reading(
    format: Annotated[str, Option(help="auto, counts, table, enju, conllu or text.")] = "auto",
    columns: Annotated[
        str | None, Option(help="A table's columns, such as verb,subject,_,object,count.")
    ] = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Count bad rows and go on.")
    ] = False,
    keep_subjectless: Annotated[
        bool, Option("--keep-subjectless", help="Keep verb-object pairs that have no subject.")
    ] = False,
    pronouns: Annotated[bool, Option(help="In a parse, take personal pronouns.")] = True,
    proper_nouns: Annotated[bool, Option(help="In a parse, take proper nouns.")] = True,
    particles: Annotated[
        str, Option(help='"give up hope": ignore (give), join (give up) or skip.')
    ] = "ignore",
    ditransitives: Annotated[
        str, Option(help='"give her a book": direct (book), both (book, she) or skip.')
    ] = "direct",
    spacy_model: Annotated[
        str | None, Option(help="Parses raw text, such as en_core_web_sm.")
    ] = None,
    save_parse: Annotated[
        str | None, Option(metavar="PATH", help="Keep that parse, as CoNLL-U.")
    ] = None,
    threads: Threads = None,
    shards: Annotated[int | None, Option(help="Read the files as this many jobs.")] = None,
) -> None:
    """How input is read."""


@with_options(_reading, placement)
def extract(
    inputs: Inputs,
    output: Annotated[str | None, output("Default: standard output.")] = None,
    occurrences: Annotated[
        bool, Option("--occurrences", help="List every phrase, of every kind, where it occurs.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write any input's tuples as one sorted table, or list its phrases."""
    output = output or ("-" if occurrences else None)
    fastajl.extract(inputs, output, occurrences=occurrences, as_json=as_json, **options)


@with_options(_reading, placement)
def preprocess(
    inputs: Inputs,
    output: Annotated[str, output("The corpus file.")] = "corpus.h5",
    phrase_threshold: Annotated[
        int, Option(help="A phrase seen more often than this is scored.")
    ] = 10,
    phrases: Annotated[
        list[str] | None, Option(metavar="FILE", help="More phrases to score.")
    ] = None,
    min_count: Annotated[int, Option(help="Drop tuples with a word rarer than this.")] = 1,
    sentences: Annotated[
        bool, Option(help="Keep a parse's sentences, which all kinds but verb-object need.")
    ] = True,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Turn any input into a corpus to train on."""
    options |= {"phrase_threshold": phrase_threshold, "phrases": phrases, "min_count": min_count}
    printing.show(
        fastajl.preprocess(inputs, output, sentences=sentences, **options), as_json, printing.sizes
    )
