"""tag."""

import sys
from typing import Annotated

from typer import Argument, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Encoding, Json, Threads, output
from fastajl.cli.console import can_highlight, highlighted
from fastajl.cli.corpus_commands import IdColumn, Inputs, TextColumn, existing
from fastajl.cli.query_commands import Corpus, Models
from fastajl.io.options import TEXT_FORMATS
from fastajl.io.outputs import print_csv
from fastajl.support import progress
from fastajl.support.errors import check_range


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
    class_: Annotated[
        list[str] | None,
        Option("--class", help="idiom, light-verb, phrasal-verb (the default); collocation, free."),
    ] = None,
    all: Annotated[bool, Option("--all", help="Add the uses that are judged literal.")] = False,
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
        all=all,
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


Several = list[str] | None
Kinds = Annotated[Several, Option("--kind", help="Only these kinds, such as noun-noun.")]
Classes = Annotated[
    Several, Option("--class", help="idiom, light-verb, phrasal-verb, collocation or free.")
]
Parser = Annotated[str | None, Option(help="Parses raw text.  [default: by the model's language]")]
AsCsv = Annotated[bool, Option("--csv", help="Print CSV.")]


def idioms(
    model: Models = None,
    kind: Kinds = None,
    class_: Classes = None,
    word: Annotated[Several, Option(help="Only expressions with this word.")] = None,
    min_count: Annotated[int, Option(help="Only those seen this often.")] = 0,
    top: Annotated[int | None, Option(help="Only this many.")] = None,
    examples: Annotated[bool, Option("--examples", help="Add example sentences.")] = False,
    corpus: Corpus = None,
    in_: Annotated[
        Several,
        Option(
            "--in",
            metavar="INPUT",
            callback=existing,
            help="List this text's own, with its counts and examples.",
        ),
    ] = None,
    spacy_model: Parser = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    as_json: Json = False,
    as_csv: AsCsv = False,
) -> None:
    """List the expressions of every kind, surest first."""
    from fastajl.models.export import as_csv as to_csv

    rows = fastajl.idioms(
        model,
        kind=kind,
        class_=class_,
        word=word,
        min_count=min_count,
        top=top,
        examples=examples,
        corpus=corpus,
        in_=in_ or None,
        spacy_model=spacy_model,
        encoding=encoding,
        threads=threads,
    )
    if as_csv and not as_json:
        print_csv(to_csv(rows))
    else:
        printing.show(rows, as_json, printing.expressions)


def compare(
    a: Annotated[str, Argument(help="A model, a corpus, a parse, a text or a folder of them.")],
    b: Annotated[str, Argument(help="Another.")],
    model: Models = None,
    kind: Kinds = None,
    class_: Classes = None,
    min_count: Annotated[int, Option(help="Only those that one side has this often.")] = 5,
    top: Annotated[int | None, Option(help="Only this many.  [default: 15 of each list]")] = None,
    spacy_model: Parser = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    as_json: Json = False,
    as_csv: AsCsv = False,
) -> None:
    """List the expressions typical of A against B, and those whose literalness differs."""
    from fastajl.io.tables import safe_csv

    check_range("top", 1 if top is None else top, 1, 2**31)
    rows = fastajl.compare(
        a,
        b,
        model,
        kind=kind,
        class_=class_,
        min_count=min_count,
        top=top if as_json or as_csv else None,
        spacy_model=spacy_model,
        encoding=encoding,
        threads=threads,
    )
    if as_csv and not as_json:
        columns = ["phrase", "kind", "class", "expression", "count_a", "count_b", "log_ratio"]
        columns += ["log_likelihood", "score_a", "score_b"]
        print_csv(safe_csv(map(printing.by_side, rows), columns))
    else:
        printing.show(rows, as_json, lambda rows: printing.comparison(rows, (a, b), top or 15))
