"""tag."""

import sys
from typing import Annotated

from typer import Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Encoding, Json, Threads, output
from fastajl.cli.console import can_highlight, highlighted
from fastajl.cli.corpus_commands import IdColumn, Inputs, TextColumn
from fastajl.cli.query_commands import Dictionaries
from fastajl.io.options import TEXT_FORMATS
from fastajl.support import progress


def tag(
    inputs: Inputs,
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", metavar="PATH", help="One model.  [default: model.h5, else en]"),
    ] = None,
    output: Annotated[str, output("A .cupt, .jsonl, .json, .csv or .html file.")] = "-",
    phrases: Annotated[
        str | None, Option(metavar="FILE", help="Mark every use of just these phrases.")
    ] = None,
    dictionary: Dictionaries = None,
    class_: Annotated[
        list[str] | None,
        Option("--class", help="idiom, light-verb, phrasal-verb (the default); collocation, free."),
    ] = None,
    all: Annotated[bool, Option("--all", help="Add the uses that are judged literal.")] = False,
    threshold: Annotated[
        float, Option(help="A use of an idiom that scores above this is literal.")
    ] = 0.5,
    explain: Annotated[
        bool, Option("--explain", help="Give the reasons for each verdict.")
    ] = False,
    learn: Annotated[
        str | None, Option(metavar="FILE", help="Supervised: fit to labelled uses or a .cupt file.")
    ] = None,
    spacy_model: Annotated[
        str | None, Option(help="Parses raw text.  [default: one for its language]")
    ] = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    format: Annotated[str, Option(help=f"auto, conllu, enju, {', '.join(TEXT_FORMATS)}.")] = "auto",
    encoding: Encoding = "utf-8",
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Count bad sentences and go on.")
    ] = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Mark the expressions in raw text or a parse.

    With no -o it prints the text, with each expression highlighted on a terminal and in [[double
    brackets]] anywhere else. A literal use, if it is asked for, is in {{double braces}}.
    """
    progress.log.disabled = output == "-" and sys.stdout.isatty()  # a bar would cut into the text
    summary = fastajl.tag(
        inputs,
        model,
        output,
        phrases=phrases,
        class_=class_,
        dictionary=dictionary or None,
        all=all,
        threshold=threshold,
        explain=explain,
        learn=learn,
        as_json=as_json,
        highlight=highlighted if can_highlight() else None,
        format=format,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        text_column=text_column,
        id_column=id_column,
        spacy_model=spacy_model,
        threads=threads,
    )
    if output != "-":
        printing.show(summary, as_json, printing.facts)
