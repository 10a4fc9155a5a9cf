"""spaCy's Docs and DocBin files, read from their arrays."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastajl.io.outputs import Location
from fastajl.io.pipelines import REMEMBERED, batches
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.lang.grammar import MAX_TOKENS
from fastajl.support.errors import FastajlError, import_extra

if TYPE_CHECKING:
    from spacy.tokens import Doc

DOC_BATCH = 20_000  # tokens
_TYPE = ("ORTH", "LEMMA", "POS", "TAG", "MORPH")
_ATTRIBUTES: list[int | str] = [*_TYPE, "DEP", "HEAD", "SENT_START", "IDX", "LENGTH"]
_DEP, _HEAD, _OPENS, _START, _LENGTH = range(len(_TYPE), len(_ATTRIBUTES))
_MIXERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, len(_TYPE) + 1, dtype=np.uint64)
_types: dict[int, str] = {}  # by spaCy's hashes, which are the same in every vocabulary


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


def _checked(doc: "Doc", name: str, number: int) -> "Doc":
    if not hasattr(doc, "has_annotation"):
        raise FastajlError(
            f"{name}: item {number} is a {type(doc).__name__}, not a spaCy Doc; pass only Docs"
        )
    if not doc.has_annotation("DEP"):
        raise FastajlError(
            f"{name}: document {number} is not parsed; make it with a spaCy pipeline that has a "
            "parser, and keep HEAD and DEP in a DocBin"
        )
    has_tags = doc.has_annotation("POS") or doc.has_annotation("TAG")
    if number == 1 and not (has_tags and doc.has_annotation("LEMMA")):
        raise FastajlError(
            f"{name}: its words have no {'lemmas' if has_tags else 'tags'}; make it with a spaCy "
            "pipeline that has a tagger and a lemmatizer, and keep their annotations in a DocBin"
        )
    return doc


def in_batches(docs: Iterable["Doc"], name: str) -> Iterator[list["Doc"]]:
    """Refuses any that is not parsed."""
    return batches((_checked(doc, name, at) for at, doc in enumerate(docs, 1)), len, DOC_BATCH)


class DocColumns(NamedTuple):
    """The words of some Docs, without their white space. It can be sent to another process."""

    types: list[str]
    label_names: list[str]
    words: np.ndarray  # places in `types`
    labels: np.ndarray  # places in `label_names`
    heads: np.ndarray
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
        parted = (self.spans[1:, 0] != self.spans[:-1, 1]) | (np.diff(self.docs) > 0)
        return np.append(parted, True)[: len(self.words)]

    def sentences(
        self,
        lexicon: Lexicon,
        scheme: str,
        sources: np.ndarray | int,
        lines: np.ndarray,
        opening: np.ndarray,
    ) -> Sentences:
        """The last three say for each sentence where it is, and if it starts a document."""
        labels = lexicon.add_labels([f"{scheme}\t{name}" for name in self.label_names])
        return Sentences(
            lexicon.add_types(self.types)[self.words],
            self.heads.astype(np.int16),
            labels[self.labels].astype(np.int16),
            self.spaces.astype(np.uint8),
            self.lengths.astype(np.int16),
            np.full(len(self.lengths), sources, np.int32),
            lines.astype(np.uint32),
            opening.astype(np.uint8),
        )

    def as_conllu(self) -> list[str]:
        """Each sentence's text and rows."""
        forms = [one.partition("\t")[0] for one in self.types]
        words, heads, labels = self.words.tolist(), self.heads.tolist(), self.labels.tolist()
        spaced, sentences = self.spaces.tolist(), []
        for first, length in zip(self.firsts.tolist(), self.lengths.tolist(), strict=True):
            own = range(first, first + length)
            text = "".join([forms[words[at]] + " " * spaced[at] for at in own]).strip()
            rows = [
                f"{at - first + 1}\t{self.types[words[at]]}\t{heads[at]}\t"
                f"{self.label_names[labels[at]]}\t_\t{'_' if spaced[at] else 'SpaceAfter=No'}\n"
                for at in own
            ]
            sentences.append(f"# text = {text}\n{''.join(rows)}\n")
        return sentences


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
    # Where white space was the root, its first dependent takes over, and the others attach to that.
    labels, sentences, tops = labels[kept], np.cumsum(opens) - 1, np.flatnonzero(heads == 0)
    roots = tops[np.diff(sentences[tops], prepend=-1) > 0]
    heads[tops] = (roots - np.flatnonzero(opens) + 1)[sentences[tops]]
    heads[roots] = 0
    if len(raised := roots[signed[kept[roots], _HEAD] != 0]):
        labels[raised], names = len(names), [*names, "ROOT"]
    (types, words), (names, labels) = _as_met(types, words[kept]), _as_met(names, labels)
    where = owners[kept], indices[kept], spans
    return DocColumns(types, names, words, labels, heads, lengths, *where)


def _as_met(strings: list[str], numbers: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Numbered in order of appearance, so that a text and its saved parse give the same corpus."""
    used, firsts, which = np.unique(numbers, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return [strings[at] for at in used[order].tolist()], np.argsort(order)[which]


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
