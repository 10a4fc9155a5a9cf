"""The spaCy component. spaCy imports this for every pipeline, so the rest loads on first use."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import minibatch

from fastajl.io.outputs import Location
from fastajl.models import ready

if TYPE_CHECKING:
    from fastajl.tagging.tagger import Tagger

STORED = "model.h5"  # in the component's folder of a saved pipeline


@Language.factory(
    "fastajl",
    default_config={"model": ready.ENGLISH, "classes": None, "all": False, "spans_key": "fastajl"},
    requires=["token.dep", "token.head", "token.lemma", "token.pos"],
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language, name: str, model: str, classes: list[str] | None, all: bool, spans_key: str
) -> "Component":
    """Fill `doc.spans[spans_key]` with a span for each expression, from its first word to its last.

    A span's `label_` is its class and its `id_` its phrase. `span._.fastajl` is a dict of `phrase`,
    `kind`, `class`, `score`, `literal` and `tokens`, the places in the Doc of just its own words.
    `doc._.fastajl` lists those dicts.

    Args:
        nlp: A pipeline that tags, lemmatises and parses before this component runs.
        name: The component's name there.
        model: A model's path, or "en" for the ready English model. It is read on first use.
        classes: As `class_` is for `fastajl.tag`.
        all: Add the uses that are judged to be literal.
        spans_key: Where in `doc.spans` they go.
    """
    return Component(nlp, name, model, classes, all, spans_key)


def _listed(doc: Doc) -> Iterator[dict[str, Any]]:
    return (one for group in doc.spans.values() for one in group.attrs.get("expressions", ()))


def _details(span: Span) -> dict[str, Any] | None:
    """A DocBin keeps only a group's `attrs`; `from_docs` and `to_json` keep only `user_data`."""
    own = span.id_, span.start, span.end - 1
    for one in _listed(span.doc):
        if (one["phrase"], one["tokens"][0], one["tokens"][-1]) == own:
            return one
    if not (kept := span.doc.user_data.get(("._.", "fastajl", span.start_char, span.end_char))):
        return None
    shift = span.start - kept["tokens"][0]  # where Docs were joined
    return kept | {"tokens": [token + shift for token in kept["tokens"]]}


def _all_details(doc: Doc) -> list[dict[str, Any]]:
    groups = doc.spans.values()
    return [one for group in groups for span in group if (one := _details(span))]


Span.set_extension("fastajl", getter=_details, force=True)
Doc.set_extension("fastajl", getter=_all_details, force=True)


class Component:
    """See `make_component`."""

    def __init__(
        self, nlp: Language, name: str, model: str, classes: list[str] | None, all: bool, key: str
    ) -> None:
        self.nlp, self.name, self.classes, self.all, self.key = nlp, name, classes, all, key
        self.stored: Path | bytes = Path(ready.path_of(model)).absolute()

    @cached_property
    def tagger(self) -> "Tagger":
        from fastajl.api.expression_lists import one_model
        from fastajl.api.marking import search_for
        from fastajl.io.sentences import Lexicon
        from fastajl.tagging.tagger import Tagger

        if isinstance(self.stored, bytes):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, STORED).write_bytes(self.stored)
                model = one_model(Path(folder, STORED))
        else:
            model = one_model(self.stored)
        return Tagger(search_for(model, class_=self.classes), Lexicon())

    def __call__(self, doc: Doc) -> Doc:
        self._mark([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for some in minibatch(docs, batch_size):
            self._mark(some)
            yield from some

    def _mark(self, docs: list[Doc]) -> None:
        from fastajl.io.pipelines import parser_labels
        from fastajl.tagging.in_docs import expressions_in

        found = expressions_in(docs, self.tagger, parser_labels(self.nlp), self.all)
        for doc, own in zip(docs, found, strict=True):
            spans = [
                Span(doc, x["tokens"][0], x["tokens"][-1] + 1, x["class"], span_id=x["phrase"])
                for x in own
            ]
            for span, details in zip(spans, own, strict=True):
                span._.fastajl = details
            attrs = {"expressions": own}
            doc.spans[self.key] = SpanGroup(doc, name=self.key, attrs=attrs, spans=spans)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tagger"}

    def _use(self, stored: Path | bytes) -> "Component":
        self.stored = stored
        vars(self).pop("tagger", None)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self.stored if isinstance(self.stored, bytes) else self.stored.read_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        return self._use(data)

    def to_disk(self, path: Location, *, exclude: Iterable[str] = ()) -> None:
        os.makedirs(path, exist_ok=True)
        copy = Path(path, STORED)
        if isinstance(self.stored, bytes):
            copy.write_bytes(self.stored)
        elif not (copy.exists() and copy.samefile(self.stored)):
            shutil.copyfile(self.stored, copy)

    def from_disk(self, path: Location, *, exclude: Iterable[str] = ()) -> "Component":
        return self._use(Path(path, STORED).absolute())
