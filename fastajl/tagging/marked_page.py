"""A text as a web page to read: each mark explains itself, and a glossary follows."""

import base64
import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path, PureWindowsPath

from fastajl.models.scorer import UNKNOWN
from fastajl.models.verdicts import EXPLAINED
from fastajl.tagging.copies import stretches
from fastajl.tagging.search import ALL_CLASSES
from fastajl.tagging.stream import Batch

LINKS = 10  # from an entry of the glossary to its first uses
_EXPLAINED = EXPLAINED | {
    UNKNOWN: "Neither the dictionary nor the model knows its class.",
    "literal": "The words of an expression, here meant just as they stand.",
}
# A long line that breaks off in mid-sentence was wrapped, and must flow again on a narrow screen.
_WRAPPED = re.compile(r"(?m)^(.{50,100}[^.!?:\"”\s])(\r?\n)(?=\S)")
_NOTHING = "\ufdd0"  # a noncharacter, which keeps a carriage return's place
_HEAD = """\
<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="generator" content="fastajl tag">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>Expressions in {title}</title>
{style_and_script}<header lang="en">
<p>Click, tap or tab to a mark to see what it means. A <a href="#glossary">glossary</a> follows
the text.</p>
<details><summary>Colours: {colours}</summary><dl>{explained}</dl></details>
</header>
<main>
"""
_FOOT = """\
</main>
<section id="glossary" lang="en"><h2>Glossary</h2>
{glossary}
</section>
<footer lang="en">{note}</footer>
<aside id="card" lang="en" hidden><button aria-label="Close" tabindex="-1">✕</button>
<div aria-live="polite"></div></aside>
</html>
"""


@dataclass
class _Entry:
    """An expression in the glossary."""

    number: int
    language: str
    uses: int = 0
    literal_uses: int = 0
    first_marks: list[int] = field(default_factory=list)


_Entries = dict[tuple[str, str, str], _Entry]  # by expression, class and meaning


def as_page(
    batches: Iterable[Batch], names: Sequence[str], classes: Sequence[str], note: str
) -> Iterator[str]:
    """`names` are the inputs', `classes` go in the legend, and `note` says what marked them."""
    titles = [escape(PureWindowsPath(name).name) for name in names]  # which knows both slashes
    entries: _Entries = {}
    numbers, is_started = itertools.count(), False
    for at, own in itertools.groupby(batches, lambda one: one.input):
        first = next(own)
        language = _language_of(first)
        if not is_started:
            yield _head(language, titles, classes)
        is_started = True
        yield f'<h1>{titles[at]}</h1>\n<div class="text" lang="{language}" dir="auto">'
        for batch in itertools.chain([first], own):
            yield "".join(_marked(batch, entries, numbers))
        yield "</div>\n"
    if not is_started:
        yield _head("en", titles, classes)
    yield _FOOT.format(glossary=_glossary(entries), note=escape(note))


def _language_of(batch: Batch) -> str:
    """A text that is too short to tell was read in the model's language."""
    model, sources = batch.tagger.search.model, batch.sentences.sources
    code = batch.tagger.lexicon.language(sources[0]) if len(sources) else None
    return escape(code or (model and model.summary.get("language")) or "und")


def _head(language: str, titles: list[str], classes: Sequence[str]) -> str:
    assets = Path(__file__).with_name("marked.html").read_text("utf-8")
    (script,) = re.findall(r"(?s)<script.*?>(.*)</script>", assets)
    return _HEAD.format(
        language=language,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        title=", ".join(titles[:3]) + ", …" * (len(titles) > 3),
        style_and_script=assets,
        colours=" ".join(map(_label, classes)),
        explained="".join(f"<dt>{_label(x)}</dt><dd>{_EXPLAINED[x]}</dd>" for x in classes),
    )


def _style(name: str) -> str:
    return name.replace(" ", "-")


def _label(name: str) -> str:
    return f'<span class="class {_style(name)}" title="{_EXPLAINED[name]}">{name}</span>'


def _marked(batch: Batch, entries: _Entries, numbers: Iterator[int]) -> Iterator[str]:
    """A use may have several marks. The first has an id, and is the one that Tab stops at."""
    marks, language, described = batch.marks, _language_of(batch), dict[int, str]()
    literal, scores = marks.literal.tolist(), marks.scores.tolist()
    classes = [ALL_CLASSES[at] for at in marks.classes.tolist()]
    whole = batch.text.whole
    if not batch.text.is_spelled:
        whole = _WRAPPED.sub(lambda line: line[1] + " ".rjust(len(line[2]), _NOTHING), whole)
    for start, end, covering in stretches(batch):
        text = escape(whole[start:end].replace(_NOTHING, ""), quote=False)
        if not covering:
            yield text
            continue
        opening = [(at, next(numbers)) for at in covering if at not in described]
        for at, number in opening:
            one = marks.expressions[at]
            key = one.expression, classes[at], one.meaning or ""
            entry = entries.setdefault(key, _Entry(len(entries), language))
            entry.uses += 1
            entry.literal_uses += literal[at]
            entry.first_marks += [opening[0][1]] * (entry.uses <= LINKS)
            described[at] = f"{number} {entry.number} {literal[at]:d} {scores[at]:.2f}"
        shown = min(covering, key=literal.__getitem__)
        style = "literal" if literal[shown] else _style(classes[shown])
        stop = f' id="use-{opening[0][1]}" tabindex="0" role="button"' if opening else ""
        uses = ",".join(described[at] for at in covering)
        yield f'<mark class="{style}" data-uses="{uses}"{stop}>{text}</mark>'


def _glossary(entries: _Entries) -> str:
    lines = []
    for key in sorted(entries, key=lambda key: re.sub(r"^\W+", "", key[0].casefold())):
        (expression, class_, meaning), entry = key, entries[key]
        counted = f"{entry.uses:,} use{'s' * (entry.uses > 1)}"
        counted += f", {entry.literal_uses:,} literal" * bool(entry.literal_uses)
        labels = ["see it"] if entry.uses == 1 else range(1, LINKS + 1)
        links = map('<a href="#use-{}">{}</a>'.format, entry.first_marks, labels)
        lines.append(
            f'<div id="entry-{entry.number}"><dt><dfn lang="{entry.language}">{escape(expression)}'
            f"</dfn> {_label(class_)}</dt>"
            + f'<dd class="meaning" dir="auto">{escape(meaning)}</dd>' * bool(meaning)
            + f'<dd class="uses">{counted}: {" ".join(links)}</dd></div>\n'
        )
    return f"<dl>\n{''.join(lines)}</dl>" if lines else "<p>No expression was found.</p>"
