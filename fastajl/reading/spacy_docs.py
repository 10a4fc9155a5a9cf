"""spaCy's Docs and DocBin files, as CoNLL-U."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fastajl.reading.doc_columns import columns_of
from fastajl.reading.pipelines import batches
from fastajl.support.errors import FastajlError, import_extra
from fastajl.support.outputs import Location
from fastajl.support.textfiles import BLOCK, Block

if TYPE_CHECKING:
    from spacy.tokens import Doc

NEW_DOCUMENT = "# newdoc\n"


def documents_as_conllu(docs: Iterable["Doc"], name: str) -> Iterator[Block]:
    """Each of the parsed `docs` as a CoNLL-U document, whose source is `name` and its number."""
    texts = (_document(doc, name, number) for number, doc in enumerate(docs, 1))
    return as_blocks("".join(batch) for batch in batches(filter(None, texts), len, BLOCK))


def is_docbin(path: Location) -> bool:
    """Whether `path` is a file that starts as a DocBin does. A pipe is left unread."""
    try:
        if not Path(path).is_file():
            return False
        with open(path, "rb") as file:
            start = zlib.decompressobj().decompress(file.read(1024), 16)
    except (OSError, zlib.error):
        return False
    return re.match(rb"[\x80-\x8f]\xa7version", start) is not None  # a MessagePack map


def docbin_as_conllu(path: Location) -> Iterator[Block]:
    return documents_as_conllu(docs_in(path), os.fspath(path))


def docs_in(path: Location) -> Iterator["Doc"]:
    """The Docs in the DocBin file `path`, which is held in memory."""
    spacy = import_extra("spacy", "text")
    try:
        stored = spacy.tokens.DocBin().from_disk(path)
    except OSError as error:
        raise FastajlError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError):
        raise FastajlError(f"{path} is a truncated or damaged DocBin; copy it again") from None
    return stored.get_docs(spacy.vocab.Vocab())


def as_blocks(texts: Iterable[str]) -> Iterator[Block]:
    """`texts`, each of whole lines, numbered as the parts of one file."""
    line = 1
    for text in texts:
        yield Block(line, text.encode(errors="replace"))
        line += text.count("\n")


def check_parsed(doc: "Doc", name: str, number: int) -> "Doc":
    if not hasattr(doc, "has_annotation"):
        raise FastajlError(
            f"{name}: item {number} is a {type(doc).__name__}, not a spaCy Doc; pass only Docs"
        )
    if not doc.has_annotation("DEP"):
        raise FastajlError(
            f"{name}: document {number} is not parsed; make it with a spaCy pipeline that has a "
            "parser, and keep HEAD and DEP in a DocBin"
        )
    return doc


def _document(doc: "Doc", name: str, number: int) -> str:
    text = as_conllu([check_parsed(doc, name, number)], lambda *_: f"{name}:{number}")
    return text and NEW_DOCUMENT + text


def as_conllu(docs: Sequence["Doc"], source: Callable[[int, int], str]) -> str:
    """`source` names a sentence, from its Doc's place in `docs` and its first character there."""
    columns = columns_of(docs)
    firsts, heads, labels = columns.firsts, columns.heads, columns.labels
    # Where white space was the root, its first dependent takes over, and the others attach to that.
    sentences, tops = np.repeat(np.arange(len(firsts)), columns.lengths), np.flatnonzero(heads == 0)
    roots = tops[np.diff(sentences[tops], prepend=-1) > 0]
    heads[tops] = (roots - firsts + 1)[sentences[tops]]
    heads[roots] = 0
    names = [*columns.label_names, "ROOT"]
    labels[roots[~columns.is_root[roots]]] = -1
    spaced = np.append((np.diff(columns.docs) > 0) | columns.spaces[:-1], True).tolist()
    forms = [one.partition("\t")[0] for one in columns.types]
    words, heads, labels = columns.words.tolist(), heads.tolist(), labels.tolist()
    lines = []
    for first, length in zip(firsts.tolist(), columns.lengths.tolist(), strict=True):
        own = range(first, first + length)
        place = source(int(columns.docs[first]), int(columns.spans[first, 0]))
        text = "".join([forms[words[at]] + " " * spaced[at] for at in own]).strip()
        lines.append(f"# source = {' '.join(place.split())}\n# text = {text}\n")
        lines += [
            f"{at - first + 1}\t{columns.types[words[at]]}\t{heads[at]}\t{names[labels[at]]}\t_\t"
            f"{'_' if spaced[at] else 'SpaceAfter=No'}\n"
            for at in own
        ]
        lines.append("\n")
    return "".join(lines)
