"""A model's results as files for other people and tools."""

from collections.abc import Iterable
from pathlib import Path

from fastajl.api.queries import Models, load, rank
from fastajl.evaluation.ratings import read_ratings
from fastajl.model import export as formats
from fastajl.support import outputs
from fastajl.support.errors import check_choice
from fastajl.support.outputs import Location
from fastajl.support.textfiles import as_list


def export(
    output: Location, model: Models = "model.h5", *, format: str | None = None, what: str = "all"
) -> int:
    """Write vectors as word2vec "text" or "binary", or scores as "csv"; return how many.

    The format follows the name (.bin, .csv) unless given. `what` is "all", "nouns" or "phrases".
    """
    format = format or {".bin": "binary", ".csv": "csv"}.get(Path(output).suffix.lower(), "text")
    check_choice("format", format, ("text", "binary", "csv"))
    check_choice("what", what, ("all", "nouns", "phrases"))
    scorer = load(model)
    if format == "csv":
        with outputs.claim(
            output, "score table", outputs.starts_with(formats.SCORES_START)
        ) as file:
            rows = rank(scorer)
            file.write(formats.as_csv(rows).encode("utf-8-sig"))  # Excel needs the mark
        return len(rows)
    with outputs.claim(output, "vector file", outputs.starts_with(formats.VECTORS_START)) as file:
        lengths = {"all": (1, 2), "nouns": (1,), "phrases": (2,)}[what]
        return formats.write_vectors(file, [*map(scorer.space, lengths)], format == "binary")


def report(
    model: Models = "model.h5",
    output: Location = "report.html",
    *,
    ratings: Location | Iterable[Location] = (),
    phrases: Iterable[str] = (),
    encoding: str = "utf-8",
) -> None:
    """Write one self-contained HTML page. `phrases` are those whose α is followed by epoch."""
    from fastajl.reporting.page import PAGE_START, render

    scorer, files = load(model), [read_ratings(source, encoding) for source in as_list(ratings)]
    with outputs.claim(output, "report", outputs.starts_with(PAGE_START)) as file:
        file.write(render(scorer, files, list(phrases)).encode())
