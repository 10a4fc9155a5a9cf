"""idioms and compare."""

from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Encoding, Json, Threads, with_options
from fastajl.cli.corpus_commands import IdColumn, TextColumn, existing
from fastajl.cli.query_commands import Corpus, Dictionaries, Models
from fastajl.io.outputs import print_csv
from fastajl.support.errors import check_range

Several = list[str] | None
AsCsv = Annotated[bool, Option("--csv", help="Print CSV.")]


def _listing(
    model: Models = None,
    kind: Annotated[Several, Option(help="Only these kinds, such as noun-noun.")] = None,
    class_: Annotated[
        Several, Option("--class", help="idiom, light-verb, phrasal-verb, collocation or free.")
    ] = None,
    new: Annotated[bool, Option("--new", help="Leave out what the dictionary has.")] = False,
    dictionary: Dictionaries = None,
    text_column: TextColumn = None,
    spacy_model: Annotated[
        str | None, Option(help="Parses raw text.  [default: one for its language]")
    ] = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
) -> None:
    """What both commands take."""


@with_options(_listing)
def idioms(
    in_: Annotated[
        Several,
        Option("--in", metavar="INPUT", callback=existing, help="Make a glossary of this text."),
    ] = None,
    word: Annotated[Several, Option(help="Only expressions with this word.")] = None,
    min_count: Annotated[int, Option(help="Only those seen this often.")] = 0,
    top: Annotated[int | None, Option(help="Only this many.")] = None,
    exclude: Annotated[
        Several, Option(metavar="FILE", help="Leave out what a list, a CSV or saved marks have.")
    ] = None,
    examples: Annotated[bool, Option("--examples", help="Add example sentences.")] = False,
    corpus: Corpus = None,
    id_column: IdColumn = None,
    as_json: Json = False,
    as_csv: AsCsv = False,
    anki: Annotated[bool, Option("--anki", help="Print a CSV of flash cards for Anki.")] = False,
    **options: Any,
) -> None:
    """List the expressions of a model, surest first, or those of a text."""
    from fastajl.models import export

    if anki and (as_json or as_csv):
        raise BadParameter("--anki prints a CSV of its own; leave out --json and --csv")
    rows = fastajl.idioms(
        word=word,
        min_count=min_count,
        top=top,
        exclude=exclude,
        examples=examples,
        corpus=corpus,
        in_=in_ or None,
        id_column=id_column,
        **options,
    )
    if anki or (as_csv and not as_json):
        print_csv(export.as_cards(rows) if anki else export.as_csv(rows))
    else:
        printing.show(rows, as_json, printing.glossary if in_ else printing.expressions)


@with_options(_listing)
def compare(
    a: Annotated[str, Argument(help="A model, a corpus, a parse, a text or a folder of them.")],
    b: Annotated[str, Argument(help="Another.")],
    min_count: Annotated[int, Option(help="Only those that one side has this often.")] = 5,
    top: Annotated[int | None, Option(help="Only this many.  [default: 15 of each list]")] = None,
    as_json: Json = False,
    as_csv: AsCsv = False,
    **options: Any,
) -> None:
    """List the expressions typical of A against B, and those whose literalness differs."""
    from fastajl.io.tables import safe_csv

    check_range("top", 1 if top is None else top, 1, 2**31)
    existing([side for side in (a, b) if side != "en"])
    rows = fastajl.compare(
        a, b, min_count=min_count, top=top if as_json or as_csv else None, **options
    )
    if as_csv and not as_json:
        columns = ["phrase", "kind", "class", "expression", "count_a", "count_b", "log_ratio"]
        columns += ["log_likelihood", "score_a", "score_b", "meaning", "origin"]
        print_csv(safe_csv(map(printing.by_side, rows), columns))
    else:
        printing.show(rows, as_json, lambda rows: printing.comparison(rows, (a, b), top or 15))
