"""tag and concordance."""

import sys
from typing import Annotated

from typer import Argument, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Encoding, Json, Threads, output
from fastajl.cli.console import can_highlight, highlighted
from fastajl.cli.corpus_commands import IdColumn, Inputs, TextColumn
from fastajl.cli.query_commands import Dictionaries
from fastajl.io.options import TEXT_FORMATS
from fastajl.support import progress

OneModel = Annotated[
    list[str] | None,
    Option("--model", "-m", metavar="PATH", help="One model.  [default: model.h5, else en]"),
]
Threshold = Annotated[float, Option(help="A use of an idiom that scores above this is literal.")]
Parser = Annotated[str | None, Option(help="Parses raw text.  [default: one for its language]")]
Format = Annotated[str, Option(help=f"auto, conllu, enju, {', '.join(TEXT_FORMATS)}.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Count bad sentences and go on.")]


def tag(
    inputs: Inputs,
    model: OneModel = None,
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
    threshold: Threshold = 0.5,
    explain: Annotated[
        bool, Option("--explain", help="Give the reasons for each verdict.")
    ] = False,
    merge: Annotated[
        bool, Option("--merge", help="Make each expression one token; -o takes .txt or .csv.")
    ] = False,
    learn: Annotated[
        str | None, Option(metavar="FILE", help="Supervised: fit to labelled uses or a .cupt file.")
    ] = None,
    spacy_model: Parser = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    format: Format = "auto",
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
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
        merge=merge,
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


def concordance(
    phrase: Annotated[str, Argument(help='In quotes: "spill the beans".')],
    inputs: Inputs,
    model: OneModel = None,
    dictionary: Dictionaries = None,
    threshold: Threshold = 0.5,
    spacy_model: Parser = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    format: Format = "auto",
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Show every use of a phrase, in any wording, with the words around it."""
    uses = fastajl.concordance(
        phrase,
        inputs,
        model,
        dictionary=dictionary or None,
        threshold=threshold,
        format=format,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        spacy_model=spacy_model,
        text_column=text_column,
        id_column=id_column,
        threads=threads,
    )
    printing.show(uses, as_json, printing.concordance)
