"""The text itself with its expressions marked: in brackets, highlighted, or as a web page."""

import html
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from fastajl.io.text import Written
from fastajl.tagging.search import ALL_CLASSES
from fastajl.tagging.spans import runs_of, with_text
from fastajl.tagging.stream import Batch
from fastajl.tagging.tagger import KIND_NAMES

PAGE = Path(__file__).with_name("marked.html")
PAGE_START = (
    '<!doctype html>\n<meta charset="utf-8">\n<meta name="generator" content="fastajl tag">'
)


def _stretches(batch: Batch, written: Written) -> Iterator[tuple[str, list[int]]]:
    """The whole text, cut wherever the marks that cover it change."""
    runs = runs_of(batch.marks.tokens, written.spans)
    edges = zip(runs.spans.ravel().tolist(), itertools.cycle([True, False]), runs.marks.repeat(2))
    done, covering = 0, list[int]()
    for at, opens, mark in sorted(edges, key=lambda edge: (edge[0], not edge[1])):
        if at > done:
            yield written.text[done:at], covering.copy()
        (covering.append if opens else covering.remove)(mark)
        done = at
    yield written.text[done:], []


def as_text(batches: Iterable[Batch], highlight: Callable[[str], str] | None) -> Iterator[str]:
    """[[An expression]] and {{a literal use}}. `highlight` replaces the square brackets."""
    for batch, written in with_text(batches):
        literal, pieces = batch.marks.literal, []
        stretches = (
            (text, all(literal[at] for at in marks) if marks else None)
            for text, marks in _stretches(batch, written)
        )
        for is_literal, some in itertools.groupby(stretches, lambda one: one[1]):
            text = "".join(text for text, _ in some)
            if is_literal is not None:
                shown = highlight(text) if highlight else text
                text = f"{{{{{shown}}}}}" if is_literal else shown if highlight else f"[[{text}]]"
            pieces.append(text)
        yield "".join(pieces)


def as_page(
    batches: Iterable[Batch], names: Sequence[str], classes: Sequence[str], note: str
) -> Iterator[str]:
    """`names` are the inputs', `classes` go in the legend, and `note` says what marked them."""
    legend = "".join(f'<span class="{_style(name)}">{name}</span>' for name in classes)
    title = html.escape(", ".join(names[:3]) + ", …" * (len(names) > 3))
    head = PAGE.read_text("utf-8")
    yield f"{PAGE_START}\n<title>Expressions in {title}</title>\n{head}"
    yield f"<header><nav>{legend}</nav><p>{html.escape(note)}</p></header>\n<main>\n"
    for number, own in itertools.groupby(with_text(batches), lambda one: one[0].input):
        yield f'<h1>{html.escape(names[number])}</h1>\n<div class="text" dir="auto">'
        for batch, written in own:
            yield "".join(_element(batch, *one) for one in _stretches(batch, written))
        yield "</div>\n"
    yield "</main>\n"


def _style(name: str) -> str:
    return name.replace(" ", "-")


def _element(batch: Batch, text: str, covering: list[int]) -> str:
    text, marks = html.escape(text, quote=False), batch.marks
    if not covering:
        return text
    title = "\n".join(
        f"{marks.expressions[at].expression} ({ALL_CLASSES[marks.classes[at]]}, "
        f"{KIND_NAMES[marks.kinds[at]]}): {marks.scores[at]:.2f}"
        + ", literal"
        * int(marks.literal[at])
        for at in covering
    )
    shown = min(covering, key=lambda at: marks.literal[at])
    style = "literal" if marks.literal[shown] else _style(ALL_CLASSES[marks.classes[shown]])
    return f'<mark class="{style}" title="{html.escape(title)}">{text}</mark>'
