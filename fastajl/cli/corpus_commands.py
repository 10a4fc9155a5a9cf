"""extract and preprocess."""

import os
from typing import Annotated, Any

from typer import Argument, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Json, Threads, output, placement, with_options
from fastajl.io.files import STDIN
from fastajl.io.options import Reading
from fastajl.support.errors import FastajlError


def existing(names: list[str] | None) -> list[str] | None:
    """On the command line a string names a file, though in Python it may be a text."""
    for name in names or ():
        if name != STDIN and not os.path.exists(name):
            remedy = "to read these words, pipe them in and name - as the input"
            is_text = len(name.split()) > 2
            raise FastajlError(
                f"{name[:200]}: no such file or folder; {remedy if is_text else 'check the name'}"
            )
    return names


Inputs = Annotated[
    list[str],
    Argument(help="Files or folders, compressed or not; - is standard input.", callback=existing),
]
TextColumn = Annotated[str | None, Option(help="Holds the texts in CSV or JSON.  [default: text]")]
IdColumn = Annotated[str | None, Option(help="Holds their ids.  [default: id, if there is one]")]


def _running(
    save_parse: Annotated[
        str | None, Option(metavar="PATH", help="Keep raw text's parse, as CoNLL-U.")
    ] = None,
    threads: Threads = None,
    shards: Annotated[int | None, Option(help="Read the files as this many jobs.")] = None,
) -> None:
    """What both commands take, beside how input is read."""


@with_options(Reading, _running, placement)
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


@with_options(Reading, _running, placement)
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
