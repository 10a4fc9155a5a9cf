"""spaCy's Docs and DocBin files, as CoNLL-U."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from fastajl.reading.pipelines import batches
from fastajl.support.errors import FastajlError, import_extra
from fastajl.support.outputs import Location
from fastajl.support.textfiles import BLOCK, Block

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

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
    sentences = check_parsed(doc, name, number).sents
    text = "".join(sentence_as_conllu(sentence, f"{name}:{number}") for sentence in sentences)
    return text and NEW_DOCUMENT + text


def sentence_as_conllu(sentence: "Span", source: str) -> str:
    """The lines for `sentence`, found at `source`; none if it is only white space.

    Tokens of white space are left out, and their dependents go to the nearest word above.
    """
    tokens = list(sentence)
    words = [token for token in tokens if not token.text.isspace()]
    if not words:
        return ""
    numbers = {word.i: number for number, word in enumerate(words, 1)}
    heads = [_head(word, numbers, len(tokens)) for word in words]
    root = heads.index(0) + 1 if 0 in heads else 0
    document, lines, text = sentence.doc, [], []
    for number, (word, head) in enumerate(zip(words, heads, strict=True), 1):
        label = word.dep_
        if number == root and word.head.i != word.i:
            label = "ROOT"
        elif number != root and not head:
            head = root
        spaced = word.whitespace_ or word.i + 1 == len(document) or word.nbor().text.isspace()
        form = _one_line(word.text)
        text.append(f"{form} " if spaced else form)
        lines.append(
            f"{number}\t{form}\t{_one_line(word.lemma_) or '_'}\t{word.pos_ or '_'}\t"
            f"{word.tag_ or '_'}\t{str(word.morph) or '_'}\t{head}\t{label or '_'}\t_\t"
            f"{'_' if spaced else 'SpaceAfter=No'}\n"
        )
    return f"# source = {_one_line(source)}\n# text = {''.join(text).strip()}\n{''.join(lines)}\n"


def _head(word: "Token", numbers: dict[int, int], steps: int) -> int:
    """The number of the nearest word above `word` in its sentence, or 0."""
    above = word
    for _ in range(steps):
        above = above.head
        if above.i in numbers:
            return 0 if above.i == word.i else numbers[above.i]
    return 0


def _one_line(text: str) -> str:
    return " ".join(text.split())
