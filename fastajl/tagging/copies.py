"""The text itself with its expressions in brackets, highlighted, or merged into one token each."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastajl.io.tables import safe_csv
from fastajl.tagging.records import sentences_of
from fastajl.tagging.stream import Batch


def _cut(runs: Iterable[tuple[list[int], int]], size: int) -> Iterator[tuple[int, int, list[int]]]:
    """Cuts a text wherever the marks that cover it change. A run is a span and its mark."""
    edges = ((span[closes], closes, mark) for span, mark in runs for closes in (0, 1))
    done, covering = 0, list[int]()
    for at, closes, mark in sorted(edges):
        if at > done:
            yield done, at, covering.copy()
        (covering.remove if closes else covering.append)(mark)
        done = at
    yield done, size, []


def stretches(batch: Batch) -> Iterator[tuple[int, int, list[int]]]:
    """The whole text in pieces: where each starts and ends, and the marks that cover it."""
    runs = batch.text.runs(batch.marks.tokens)
    return _cut(zip(runs.spans.tolist(), runs.marks.tolist(), strict=True), len(batch.text.whole))


def as_text(batches: Iterable[Batch], highlight: Callable[[str], str] | None) -> Iterator[str]:
    """[[An expression]] and {{a literal use}}. `highlight` replaces the square brackets."""
    for batch in batches:
        literal, pieces = batch.marks.literal, []
        judged = (
            (batch.text.whole[start:end], all(literal[at] for at in marks) if marks else None)
            for start, end, marks in stretches(batch)
        )
        for is_literal, some in itertools.groupby(judged, lambda one: one[1]):
            text = "".join(text for text, _ in some)
            if is_literal is not None:
                shown = highlight(text) if highlight else text
                text = f"{{{{{shown}}}}}" if is_literal else shown if highlight else f"[[{text}]]"
            pieces.append(text)
        yield "".join(pieces)


def token_for(expression: str) -> str:
    """With its first choices, no optional word, and nothing at which a tokenizer would cut."""
    plain = re.sub(r"\(.*?\)|(?<=\D)/\S+|['’]", "", expression)
    letters = (x if unicodedata.category(x)[0] in "LMN" else " " for x in plain)
    return "_".join("".join(letters).split())


def merged(sentence: dict[str, Any]) -> str:
    """Each expression's token stands for its first word, and its other words are taken out."""
    text, uses, result = sentence["text"], sentence["expressions"], ""
    runs = [(span, at) for at, use in enumerate(uses) for span in use["spans"]]
    tokens = {at: token_for(use["expression"]) for at, use in enumerate(uses)}
    for start, end, covering in _cut(runs, len(text)):
        piece = text[start:end]
        if covering:
            breaks = "".join(re.findall("[\r\n]", piece))  # so that the text keeps its lines
            piece = " ".join(tokens.pop(at) for at in covering if at in tokens) + breaks
        if not piece[:1].strip() and covering:
            result = result.rstrip(" \t")
        elif re.fullmatch(r"\w\w", result[-1:] + piece[:1]):  # the mark cut a word: did|n't
            result += " "
        result += piece
    return result


def as_merged_text(batches: Iterable[Batch]) -> Iterator[str]:
    for batch in batches:
        firsts = batch.text.sentence_spans[:, 0].tolist()
        done, pieces = 0, list[str]()
        for first, sentence in zip(firsts, sentences_of(batch), strict=True):
            if sentence["expressions"]:
                pieces += batch.text.whole[done:first], merged(sentence)
                done = first + len(sentence["text"])
        yield "".join([*pieces, batch.text.whole[done:]])


def as_merged_rows(batches: Iterable[Batch]) -> Iterator[dict[str, Any]]:
    """A row for each record or file, or for each page or chapter of a document."""
    sentences = (
        ((batch.input, source), sentence)
        for batch in batches
        for source, sentence in zip(
            batch.sentences.sources.tolist(), sentences_of(batch), strict=True
        )
    )
    for _, some in itertools.groupby(sentences, lambda one: one[0]):
        own = [sentence for _, sentence in some]
        first = {name: value for name, value in own[0].items() if name in ("source", "id")}
        yield {"text": " ".join(" ".join(map(merged, own)).split()), **first}


def as_merged_table(batches: Iterable[Batch]) -> Iterator[str]:
    columns = ("text", "source", "id")
    yield safe_csv([], columns)
    for row in as_merged_rows(batches):
        yield safe_csv([row], columns).partition("\n")[2]
