"""The commands that ask a model: idioms, compare, score, evaluate, export and the like."""

import logging
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import fastajl
from fastajl.cli import printing
from fastajl.cli.app import Encoding, Json, Threads, output, with_options
from fastajl.cli.corpus_commands import IdColumn, TextColumn, existing
from fastajl.io.files import STDIN
from fastajl.io.outputs import print_csv
from fastajl.support.errors import check_range

log = logging.getLogger(__name__)

Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        "-m",
        metavar="PATH",
        help="A model, an LSA space, or en; several are an ensemble.  [default: model.h5, else en]",
    ),
]
Dictionaries = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="Known expressions: a file, en, or none.  [default: the bundled]"),
]
Corpus = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="The model's corpus, for examples.  [default: found by its name]"),
]


def _scoring(
    model: Models = None,
    composition: Annotated[
        str | None,
        Option(help="For LSA: additive, multiplicative, dynamic, first, second, weighted, linear."),
    ] = None,
) -> None:
    """Who scores."""


def _evaluating(
    against: Annotated[
        list[str], Option(metavar="PATH", help="Test the difference from this model.")
    ] = [],  # noqa: B006
    aggregate: Annotated[str, Option(help="Of several raters: mean or median.")] = "mean",
    fit: Annotated[
        bool, Option("--fit", help="Supervised: fit on odd rows, report on even ones.")
    ] = False,
    cutoff: Annotated[
        float | None, Option(help="The highest non-compositional rating.  [default: midpoint]")
    ] = None,
    save: Annotated[str | None, Option(metavar="PATH", help="Store the fitted LSA scorer.")] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """How ratings are used."""


@with_options(_scoring, _evaluating)
def evaluate(
    ratings: Annotated[list[str], Argument(help="Ratings, tables of uses, or .cupt files.")],
    dictionary: Dictionaries = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure agreement with human judgements."""
    results = fastajl.evaluate(ratings, dictionary=dictionary or None, **options)
    printing.show(results, as_json, printing.evaluations)


@with_options(_scoring)
def score(
    phrases: Annotated[
        list[str] | None, Argument(help='Such as "bear fruit"; - reads standard input.')
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Show the evidence, and examples.")] = False,
    dictionary: Dictionaries = None,
    corpus: Corpus = None,
    uses: Annotated[
        str | None, Option(metavar="FILE", help="Score a table's phrases in their sentences.")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show how literal each phrase is, from 0 (an idiom) to 1."""
    from fastajl.io.lists import read_lines

    if not phrases and not uses:
        raise BadParameter("name a phrase, or a table with --uses")
    typed = [one for p in phrases or () for one in (read_lines(p, encoding) if p == STDIN else [p])]
    rows = fastajl.score(
        typed,
        explain=explain,
        dictionary=dictionary,
        corpus=corpus,
        uses=uses,
        encoding=encoding,
        **options,
    )
    printing.show(rows, as_json, printing.uses if uses else printing.scores)


def _filters(
    verb: Annotated[list[str] | None, Option(help="Only these verbs, or first words.")] = None,
    object: Annotated[list[str] | None, Option(help="Only these objects, or last words.")] = None,
    kind: Annotated[str | None, Option(help="Such as noun-noun.  [default: verb-object]")] = None,
    min_count: Annotated[int, Option(help="Only phrases seen this often.")] = 0,
    exclude: Annotated[list[str] | None, Option(metavar="FILE", help="Hide these phrases.")] = None,
    by: Annotated[str, Option(help="phrase, or verb for each verb's mean.")] = "phrase",
    min_phrases: Annotated[int | None, Option(help="That a verb needs.  [default: 31]")] = None,
    literal_first: Annotated[bool, Option("--literal-first", help="Reverse the order.")] = False,
    top: Annotated[int | None, Option(help="Only this many.")] = None,
    corpus: Corpus = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Which phrases are listed."""


@with_options(_scoring, _filters)
def rank(
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    **options: Any,
) -> None:
    """List the phrases from most idiomatic to most literal."""
    from fastajl.models.export import as_csv as to_csv

    rows = fastajl.rank(**options)
    if as_csv and not as_json:
        print_csv(to_csv(rows))
    else:
        printing.show(rows, as_json, printing.ranking)


def neighbors(
    phrase: Annotated[
        str, Argument(help="A word, a phrase of any kind, or subject, verb and object.")
    ],
    model: Models = None,
    top: Annotated[int, Option(help="How many.")] = 10,
    as_json: Json = False,
) -> None:
    """List the nearest phrases to a phrase, or words to a word."""
    printing.show(fastajl.neighbors(phrase, model, top=top), as_json, printing.neighbours)


def info(
    file: Annotated[str, Argument(help="A corpus, model, checkpoint or LSA space.")],
    as_json: Json = False,
) -> None:
    """Show what a file holds, and how it was made."""
    printing.show(fastajl.info(file), as_json, printing.facts)


def export(
    output: Annotated[str, output("Ending in .bin or .csv, it sets the format.")] = "vectors.txt",
    model: Models = None,
    format: Annotated[str | None, Option(help="text or binary (word2vec), or csv.")] = None,
    what: Annotated[str, Option(help="Vectors of: all, nouns, phrases or contexts.")] = "all",
    examples: Annotated[bool, Option("--examples", help="Add sentences to a CSV file.")] = False,
    corpus: Corpus = None,
) -> None:
    """Write vectors for other tools, or scores for a spreadsheet."""
    rows = fastajl.export(output, model, format=format, what=what, examples=examples, corpus=corpus)
    log.info(f"wrote {rows:,} rows to {output}")


def report(
    output: Annotated[str, output("The page.")] = "report.html",
    model: Models = None,
    ratings: Annotated[list[str], Option(metavar="FILE", help="Plot scores against these.")] = [],  # noqa: B006
    phrase: Annotated[list[str], Option(help="Follow this phrase's score by epoch.")] = [],  # noqa: B006
    dictionary: Dictionaries = None,
    corpus: Corpus = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write a workbench: one HTML page to search, read and mark expressions in."""
    fastajl.report(
        model,
        output,
        ratings=ratings,
        phrases=phrase,
        dictionary=dictionary or None,
        corpus=corpus,
        encoding=encoding,
    )
    log.info(f"wrote {output}")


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
