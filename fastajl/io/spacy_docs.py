"""spaCy's Docs and DocBin files, as CoNLL-U."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastajl.io.files import BLOCK, Block
from fastajl.io.outputs import Location
from fastajl.io.pipelines import REMEMBERED, batches
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.lang.grammar import MAX_TOKENS
from fastajl.support.errors import FastajlError, import_extra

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


if TYPE_CHECKING:
    from spacy.tokens import Doc

_TYPE = ("ORTH", "LEMMA", "POS", "TAG", "MORPH")
_ATTRIBUTES: list[int | str] = [*_TYPE, "DEP", "HEAD", "SENT_START", "IDX", "LENGTH"]
_DEP, _HEAD, _OPENS, _START, _LENGTH = range(len(_TYPE), len(_ATTRIBUTES))
_MIXERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, len(_TYPE) + 1, dtype=np.uint64)
_types: dict[int, str] = {}  # by spaCy's hashes, which are the same in every vocabulary


class DocColumns(NamedTuple):
    """The words of some Docs, without their white space. It can be sent to another process."""

    types: list[str]
    label_names: list[str]
    words: np.ndarray  # places in `types`
    labels: np.ndarray  # places in `label_names`
    heads: np.ndarray
    is_root: np.ndarray  # in the Doc; a word below white space may have no head without being one
    lengths: np.ndarray  # for each sentence
    docs: np.ndarray  # for each word: its Doc,
    indices: np.ndarray  # its place there,
    spans: np.ndarray  # and its characters there

    @property
    def firsts(self) -> np.ndarray:
        """Each sentence's first word."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def spaces(self) -> np.ndarray:
        """Whether anything parts each word from the next."""
        return np.append(self.spans[1:, 0] != self.spans[:-1, 1], True)[: len(self.words)]

    def sentences(
        self, lexicon: Lexicon, scheme: str, source: int, lines: np.ndarray, opening: np.ndarray
    ) -> Sentences:
        """`lines` and `opening` say for each sentence where it is, and if it starts a document."""
        labels = lexicon.add_labels([f"{scheme}\t{name}" for name in self.label_names])
        return Sentences(
            lexicon.add_types(self.types)[self.words],
            self.heads.astype(np.int16),
            labels[self.labels].astype(np.int16),
            self.spaces.astype(np.uint8),
            self.lengths.astype(np.int16),
            np.full(len(self.lengths), source, np.int32),
            lines.astype(np.uint32),
            opening.astype(np.uint8),
        )


def columns_of(docs: Sequence["Doc"]) -> DocColumns:
    """A sentence of over MAX_TOKENS words is cut into several."""
    arrays = [doc.to_array(_ATTRIBUTES) for doc in docs]
    table = np.concatenate([np.zeros((0, len(_ATTRIBUTES)), np.uint64), *arrays])
    signed, places = table.view(np.int64), np.arange(len(table))
    sizes = np.array([*map(len, arrays)], int)
    owners = np.repeat(np.arange(len(docs)), sizes)
    indices = places - (np.cumsum(sizes) - sizes)[owners]

    mixed = (table[:, : len(_TYPE)] ^ table[:, : len(_TYPE)] >> np.uint64(31)) @ _MIXERS
    keys, examples, words = np.unique(mixed, return_index=True, return_inverse=True)
    if len(_types) > REMEMBERED:
        _types.clear()
    types = [
        _types.get(key) or _types.setdefault(key, _type_of(docs[owners[at]], int(indices[at])))
        for key, at in zip(keys.tolist(), examples.tolist(), strict=True)
    ]
    _, examples, labels = np.unique(table[:, _DEP], return_index=True, return_inverse=True)
    names = [docs[owners[at]][int(indices[at])].dep_ or "_" for at in examples.tolist()]

    is_word = np.array([not one.startswith("\t") for one in types], bool)[words]
    kept = np.flatnonzero(is_word)
    opens = np.diff(np.cumsum((signed[:, _OPENS] == 1) | (indices == 0))[kept], prepend=0) > 0
    numbers = np.arange(len(kept))
    opens |= (numbers - np.maximum.accumulate(numbers * opens)) % MAX_TOKENS == 0
    heads = _heads(places + signed[:, _HEAD], is_word, opens)
    lengths = np.diff(np.flatnonzero(opens), append=len(kept))
    spans = signed[kept, _START : _LENGTH + 1].cumsum(axis=1)
    tree = labels[kept], heads, signed[kept, _HEAD] == 0
    return DocColumns(types, names, words[kept], *tree, lengths, owners[kept], indices[kept], spans)


def _type_of(doc: "Doc", at: int) -> str:
    """White space has an empty form."""
    token = doc[at]
    cells = token.lemma_, token.pos_, token.tag_, str(token.morph)
    return "\t".join([" ".join(token.text.split()), *(" ".join(c.split()) or "_" for c in cells)])


def _heads(above: np.ndarray, is_word: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """For each word, the number in its sentence of the nearest word above it, or 0."""
    nearest = np.where(is_word, np.arange(len(above)), above.clip(0, len(above) - 1))
    above = _top(nearest)[above[is_word].clip(0, len(above) - 1)]
    own, sentences = np.arange(len(opens)), np.cumsum(opens) - 1
    heads = np.where(is_word[above], np.cumsum(is_word)[above] - 1, own)
    heads = np.where(sentences[heads] == sentences, heads, own)
    tops = _top(heads)
    heads[tops] = tops  # which opens any cycle in a Doc that was made by hand
    return np.where(heads == own, 0, heads - np.flatnonzero(opens)[sentences] + 1)


def _top(above: np.ndarray) -> np.ndarray:
    """Where each path upward ends, or some place on its cycle."""
    for _ in range(MAX_TOKENS.bit_length()):
        above = above[above]
    return above
