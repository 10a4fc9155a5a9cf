"""idioms."""

from typing import Annotated

from typer import Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Json
from fastajl.cli.query_commands import Models

Several = list[str] | None


def idioms(
    model: Models = None,
    kind: Annotated[Several, Option(help="Only these kinds, such as noun-noun.")] = None,
    class_: Annotated[
        Several, Option("--class", help="idiom, light-verb, phrasal-verb, collocation or free.")
    ] = None,
    word: Annotated[Several, Option(help="Only expressions with this word.")] = None,
    min_count: Annotated[int, Option(help="Only those seen this often.")] = 0,
    top: Annotated[int | None, Option(help="Only this many.")] = None,
    examples: Annotated[bool, Option("--examples", help="Add example sentences.")] = False,
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
) -> None:
    """List the expressions of every kind, surest first."""
    from fastajl.model.export import as_csv as to_csv

    rows = fastajl.idioms(
        model, kind=kind, class_=class_, word=word, min_count=min_count, top=top, examples=examples
    )
    if as_csv and not as_json:
        print(to_csv(rows), end="")
    else:
        printing.show(rows, as_json, printing.expressions)
