"""Results for other people and tools: exported files, the report, and data frames."""

import importlib
from collections.abc import Iterable, Mapping
from typing import Any

from fastajl.api.queries import Files, Models, load
from fastajl.io import outputs
from fastajl.io.files import as_list
from fastajl.io.outputs import Location
from fastajl.io.ratings import read_ratings
from fastajl.models import export as formats
from fastajl.models import ranking
from fastajl.models.scorer import Scorer, Space
from fastajl.support.errors import FastajlError, SettingError, check_choice
from fastajl.tagging.dictionary_files import Dictionaries, own_files
from fastajl.tagging.known import dictionary_for


def export(
    output: Location,
    model: Models | None = None,
    *,
    format: str | None = None,
    what: str = "all",
    examples: bool = False,
    corpus: Files | None = None,
) -> int:
    """Write vectors as word2vec "text" or "binary", or scores as "csv"; return how many.

    Args:
        output: The file.
        model: As for `load`.
        format: By default it follows the name (.bin, .csv), which may end in .gz.
        what: The vectors of "all", "nouns" or "phrases", in the tuple model's space; or of
            "contexts", which are all words and phrases in the space of the word vectors.
        examples: Add sentences of the corpus to a CSV file.
        corpus: As for `load`.
    """
    format = format or {".bin": "binary", ".csv": "csv"}.get(outputs.format_of(output), "text")
    check_choice("format", format, ("text", "binary", "csv"))
    check_choice("what", what, ("all", "nouns", "phrases", "contexts"))
    if examples and format != "csv":
        raise SettingError("--examples goes with a table of scores; name a .csv file")
    scorer = load(model, corpus=corpus) if examples else load(model).with_corpora(None)
    if format == "csv":
        with outputs.write(output, "score table") as file:
            rows = [one.as_json() for one in ranking.ranked(scorer.candidates(explain=True))]
            file.write(formats.as_csv(rows).encode())
        return len(rows)
    with outputs.write(output, "vector file") as file:
        return formats.write_vectors(file, _spaces(scorer, what), format == "binary")


def _spaces(scorer: Scorer, what: str) -> list[Space]:
    contexts = scorer.contexts
    if what == "contexts":
        if not contexts:
            raise FastajlError(f"{scorer.name} has no word vectors; train it on a parse")
        return [contexts.space(1), contexts.space(2)]
    spaces = [
        scorer.space(length) for length in {"all": (1, 2), "nouns": (1,), "phrases": (2,)}[what]
    ]
    if contexts and what != "nouns":
        spaces.append(formats.projected(contexts.space(2), spaces[-1]))
    return spaces


def report(
    model: Models | None = None,
    output: Location = "report.html",
    *,
    ratings: Location | Iterable[Location] = (),
    phrases: Iterable[str] = (),
    dictionary: Dictionaries = None,
    corpus: Files | None = None,
    encoding: str = "utf-8",
) -> None:
    """Write one HTML page, which works offline, in which to search, read and mark expressions.

    It holds the 50,000 that the model is surest of, and says how many it leaves out.

    Args:
        model: As for `load`.
        output: The page.
        ratings: A file of human ratings, or several, to plot the model's scores against.
        phrases: The verb-object phrases whose scores are drawn epoch by epoch.
        dictionary: As for `score`. It gives the meanings, and says which rows are new.
        corpus: As for `load`.
        encoding: The encoding of the ratings and of your dictionaries.
    """
    from fastajl.evaluation.ratings import evaluate, predict
    from fastajl.reporting.charts import against_ratings
    from fastajl.reporting.page import render

    scorer = load(model, corpus=corpus)
    files = [read_ratings(source, encoding) for source in as_list(ratings)]
    known = dictionary_for(scorer, dictionary, encoding)
    with outputs.write(output, "report", [*as_list(ratings), *own_files(dictionary)]) as file:
        rated = [
            against_ratings(one, predict(scorer, one).values, evaluate(scorer, one))
            for one in files
        ]
        file.write(render(scorer, known, rated, list(phrases)).encode())


_OF_A_USE = ("phrase", "expression", "kind", "class", "score", "literal", "spans")


def to_frame(results: Iterable[Mapping[str, Any]], library: str = "pandas") -> Any:
    """A data frame of what a function returned. From `tag`, it has a row for each expression.

    Args:
        results: Rows from `tag`, `concordance`, `idioms`, `score`, `compare` or the like.
        library: "pandas" or "polars".
    """
    if library not in ("pandas", "polars"):
        raise SettingError(f'library must be "pandas" or "polars", not {library!r}')
    try:
        frame = importlib.import_module(library).DataFrame
    except ImportError:
        raise FastajlError(f"to_frame needs {library}; run: pip install {library}") from None
    given = [results] if isinstance(results, Mapping) else list(results)
    rows = [{**row, **use} for row in given for use in row.get("expressions", [{}])]
    keys = (key for row in rows or given for key in row)
    columns = dict.fromkeys(keys if rows else [*keys, *_OF_A_USE])
    table = {key: [row.get(key) for row in rows] for key in columns if key != "expressions"}
    return frame(table) if library == "pandas" else frame(table, strict=False)
