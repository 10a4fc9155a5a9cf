"""The spaCy component. spaCy imports this for every pipeline, so the rest loads on first use."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import minibatch

from fastajl.io.outputs import Location
from fastajl.models import ready
from fastajl.support.errors import FastajlError

if TYPE_CHECKING:
    from fastajl.tagging.tagger import Tagger

MODEL, PHRASES = "model.h5", "phrases"  # in the component's folder of a saved pipeline


@Language.factory(
    "fastajl",
    default_config={
        "model": ready.ENGLISH,
        "phrases": None,
        "dictionary": None,
        "classes": None,
        "all": False,
        "spans_key": "fastajl",
    },
    requires=["token.dep", "token.head", "token.lemma", "token.pos"],
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    phrases: str | list[str] | None,
    dictionary: str | list[str] | None,
    classes: list[str] | None,
    all: bool,
    spans_key: str,
) -> "Component":
    """Fill `doc.spans[spans_key]` with a span for each expression, from its first word to its last.

    A span's `label_` is its class and its `id_` its phrase. `span._.fastajl` is a dict as `tag`
    gives it, with `tokens`, the places in the Doc of just its own words. `doc._.fastajl` lists
    those dicts. Files are read on first use, and are saved with the pipeline.

    Args:
        nlp: A pipeline that tags, lemmatises and parses before this component runs.
        name: The component's name there.
        model: A model's path, or "en" for the ready English model.
        phrases: Mark every use of just these: a file of them, or a list.
        dictionary: As for `fastajl.tag`.
        classes: As `class_` is for `fastajl.tag`.
        all: Add the uses that are judged to be literal.
        spans_key: Where in `doc.spans` they go.
    """
    return Component(nlp, name, model, phrases, dictionary, classes, all, spans_key)


def _listed(doc: Doc) -> Iterator[dict[str, Any]]:
    return (one for group in doc.spans.values() for one in group.attrs.get("expressions", ()))


def _details(span: Span) -> dict[str, Any] | None:
    """A DocBin keeps only a group's `attrs`; `from_docs` and `to_json` keep only `user_data`."""
    own = span.id_, span.start, span.end - 1
    for one in _listed(span.doc):
        if (one["phrase"], one["tokens"][0], one["tokens"][-1]) == own:
            return one
    key: Any = "._.", "fastajl", span.start_char, span.end_char
    if not (kept := span.doc.user_data.get(key)):
        return None
    shift = span.start - kept["tokens"][0]  # where Docs were joined
    return kept | {"tokens": [token + shift for token in kept["tokens"]]}


def _all_details(doc: Doc) -> list[dict[str, Any]]:
    groups = doc.spans.values()
    return [one for group in groups for span in group if (one := _details(span))]


Span.set_extension("fastajl", getter=_details, force=True)
Doc.set_extension("fastajl", getter=_all_details, force=True)


@dataclass(eq=False)
class Component:
    """See `make_component`."""

    nlp: Language
    name: str
    model: str
    phrases: str | list[str] | None
    dictionary: str | list[str] | None
    classes: list[str] | None
    all: bool
    key: str

    def __post_init__(self) -> None:
        from fastajl.tagging.dictionary_files import own_files

        named = {MODEL: ready.path_of(self.model)}
        named |= {PHRASES: self.phrases} if isinstance(self.phrases, str) else {}
        self.dictionaries = {
            one: f"dictionary{at}" for at, one in enumerate(own_files(self.dictionary), 1)
        }
        named |= {name: one for one, name in self.dictionaries.items()}
        self.files: dict[str, Path | bytes] = {
            name: Path(one).absolute() for name, one in named.items()
        }

    @cached_property
    def tagger(self) -> "Tagger":
        from fastajl.api.marking import search_for
        from fastajl.io.files import as_list
        from fastajl.io.sentences import Lexicon
        from fastajl.tagging.tagger import Tagger

        paths = {name: one for name, one in self.files.items() if isinstance(one, Path)}
        if not paths:
            self.to_disk(folder := tempfile.mkdtemp())
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            paths = {name: Path(folder, name) for name in self.files}
        own = {one: paths[name] for one, name in self.dictionaries.items()}
        names = [own.get(one, one) for one in as_list(self.dictionary)] if self.dictionary else None
        search = search_for(paths[MODEL], paths.get(PHRASES, self.phrases), names, self.classes)
        return Tagger(replace(search, is_model_named=self.model != ready.ENGLISH), Lexicon())

    def __call__(self, doc: Doc) -> Doc:
        self._mark([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for some in minibatch(docs, batch_size):
            self._mark(some)
            yield from some

    def _found_in(self, docs: list[Doc]) -> list[list[dict[str, Any]]]:
        from fastajl.io.pipelines import language_code, parser_labels
        from fastajl.io.spacy_docs import columns_of
        from fastajl.lang.schemes import scheme_of

        if not all(doc.has_annotation("DEP") and doc.has_annotation("LEMMA") for doc in docs):
            raise FastajlError(
                "the fastajl component needs lemmas and a parse; add it after a lemmatizer and a "
                "parser, as at the end of en_core_web_sm"
            )
        columns, lexicon = columns_of(docs), self.tagger.lexicon
        source = lexicon.sources.add([f"{language_code(docs[0].lang_) or ''}\tthe Doc"])[0]
        scheme = scheme_of(parser_labels(self.nlp) or columns.label_names)
        nowhere = np.zeros(len(columns.lengths))
        marks = self.tagger(columns.sentences(lexicon, scheme, source, nowhere, nowhere)).shown()
        marks = marks if self.all or self.phrases is not None else marks[~marks.literal]
        found: list[list[dict[str, Any]]] = [[] for _ in docs]
        for own, tokens in zip(marks.as_json(), marks.tokens, strict=True):
            places = columns.indices[tokens[tokens >= 0]].tolist()
            found[columns.docs[tokens[0]]].append(own | {"tokens": places})
        return found

    def _mark(self, docs: list[Doc]) -> None:
        for doc, own in zip(docs, self._found_in(docs), strict=True):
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

    def _use(self, files: dict[str, Path | bytes]) -> "Component":
        self.files = files
        vars(self).pop("tagger", None)
        return self

    def _contents(self) -> dict[str, bytes]:
        return {
            name: one if isinstance(one, bytes) else one.read_bytes()
            for name, one in self.files.items()
        }

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """A model alone is its own bytes."""
        contents = self._contents()
        return srsly.msgpack_dumps(contents) if len(contents) > 1 else contents[MODEL]

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        return self._use(srsly.msgpack_loads(data) if len(self.files) > 1 else {MODEL: data})

    def to_disk(self, path: Location, *, exclude: Iterable[str] = ()) -> None:
        os.makedirs(path, exist_ok=True)
        for name, one in self.files.items():
            copy = Path(path, name)
            if isinstance(one, bytes):
                copy.write_bytes(one)
            elif not (copy.exists() and copy.samefile(one)):
                shutil.copyfile(one, copy)

    def from_disk(self, path: Location, *, exclude: Iterable[str] = ()) -> "Component":
        return self._use({name: Path(path, name).absolute() for name in self.files})
