"""Sentences in a corpus file. They are written and read a piece at a time."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
from isal import isal_zlib

from fastajl.io import hdf5
from fastajl.io.long_columns import Column, ColumnWriter
from fastajl.io.outputs import Location
from fastajl.io.sentences import SENTENCE_COLUMNS, TOKEN_COLUMNS, Lexicon, Sentences
from fastajl.io.strings import Strings
from fastajl.kernels.plain import PlainKernel
from fastajl.lang.grammar import MAX_TOKENS
from fastajl.support.parallel import in_order

BLOCK = 1 << 18  # tokens that are read at a time
_COLUMNS = TOKEN_COLUMNS | SENTENCE_COLUMNS
_STRINGS = ("types", "labels", "sources")


class SentenceWriter:
    def __init__(self, writer: hdf5.Writer, threads: int) -> None:
        self.columns, self.checksum = ColumnWriter(writer, threads), 0

    def add(self, sentences: Sentences) -> None:
        self.checksum = isal_zlib.crc32(sentences.words.data, self.checksum)
        for name in _COLUMNS:
            self.columns.append(f"sentences/{name}", getattr(sentences, name))

    def finish(self, lexicon: Lexicon) -> None:
        for name in _STRINGS:
            text = getattr(lexicon, name).strings.gathered()
            if name == "sources":  # a file's name need not be Unicode
                mended = str(text.data, "utf-8", "surrogatepass").encode(errors="replace")
                text = np.frombuffer(mended, np.uint8)
            self.columns.append(f"lexicon/{name}", text)
        self.columns.finish()


class StoredSentences:
    """A corpus file's sentences, numbered by `lexicon`. The trees stay on disk.

    They are read in blocks, which depend on the corpus alone and never on the threads.
    """

    def __init__(self, location: Location, lexicon: Lexicon, threads: int = 1) -> None:
        self.location, self.lexicon = location, lexicon
        with hdf5.read(location, "corpus") as stored:
            types, labels, sources = (
                Strings.parted(Column(stored, f"lexicon/{name}", np.uint8)[:]) for name in _STRINGS
            )
            self._numbers = {
                "words": lexicon.add_types(types, not lexicon.types, threads),
                "labels": lexicon.add_labels(labels.tolist()).astype(np.int16),
                "sources": lexicon.sources.add(sources),
            }
            self._columns = {
                name: Column(stored, f"sentences/{name}", dtype) for name, dtype in _COLUMNS.items()
            }
            self.lengths, self.sources, self.lines, self.new_documents = (
                self._read(name, slice(None)) for name in SENTENCE_COLUMNS
            )
            stored.require(0 < self.lengths.min() <= self.lengths.max() <= MAX_TOKENS, "sentences")
            self.starts = np.append(0, np.cumsum(self.lengths, dtype=np.int64))
            for name, column in self._columns.items():
                size = self.starts[-1] if name in TOKEN_COLUMNS else len(self.lengths)
                stored.require(column.size == size, f"sentences/{name}")
        cuts = np.searchsorted(self.starts, np.arange(0, self.starts[-1], BLOCK))
        self.blocks = [
            slice(*pair) for pair in itertools.pairwise(sorted({*cuts.tolist(), len(self.lengths)}))
        ]
        self.held: np.ndarray | None = None
        self._checking, self._checked = _are_trees.runner(), np.zeros(len(self.lengths), bool)

    def sentences(self, rows: slice) -> Sentences:
        """Some sentences, on any thread."""
        tokens = slice(self.starts[rows.start], self.starts[rows.stop])
        some = Sentences(
            self.words(rows),
            *(self._read(name, tokens) for name in list(TOKEN_COLUMNS)[1:]),
            *(getattr(self, name)[rows] for name in SENTENCE_COLUMNS),
        )
        if not self._checked[rows].all():
            starts = some.starts
            arguments = some.heads, starts, np.empty(MAX_TOKENS + 1, np.int32)
            if not self._checking.for_text(starts, *arguments)(*arguments):
                raise hdf5.damage(self.location, "sentences/heads holds what is no tree")
            self._checked[rows] = True
        return some

    def words(self, rows: slice) -> np.ndarray:
        """Only the word types of some sentences, which is quicker."""
        tokens = slice(self.starts[rows.start], self.starts[rows.stop])
        return self._read("words", tokens) if self.held is None else self.held[tokens]

    def hold_words(self, threads: int) -> tuple[np.ndarray, np.ndarray]:
        """Read each token's word type, for as long as `held` is kept. Also each type's count."""
        from fastajl.phrases.phrase_counts import ValueCounts

        words, counts = np.empty(self.starts[-1], np.int32), ValueCounts(len(self.lexicon.types))

        def read(rows: slice) -> None:
            words[self.starts[rows.start] : self.starts[rows.stop]] = some = self.words(rows)
            counts.add(some)

        list(in_order(read, self.blocks, threads))
        self.held = words
        return words, counts.first(len(self.lexicon.types))

    def _read(self, name: str, rows: slice) -> np.ndarray:
        values = self._columns[name][rows]
        if name not in self._numbers or not len(values):
            return values
        numbers = self._numbers[name]
        if not 0 <= values.min() <= values.max() < len(numbers):
            raise hdf5.damage(self.location, f"sentences/{name} is out of range")
        return values if name in self._unchanged else numbers.take(values)

    @functools.cached_property
    def _unchanged(self) -> set[str]:
        """The columns whose numbers in the file are the lexicon's too."""
        return {name for name, own in self._numbers.items() if (own == np.arange(len(own))).all()}


def stored_sentences(location: Location, lexicon: Lexicon) -> Iterator[Sentences]:
    """A corpus file's sentences in order, if it has any."""
    if hdf5.summary(location, "corpus").get("sentences"):
        text = StoredSentences(location, lexicon)
        yield from map(text.sentences, text.blocks)


@PlainKernel
def _are_trees(heads: np.ndarray, starts: np.ndarray, above: np.ndarray) -> bool:
    """A kernel would leave its arrays for a head outside the sentence, and hang on a cycle.

    Each round takes every word at least four times as far up, with no branch to guess wrongly.
    """
    above[0] = 0
    for sentence in range(len(starts) - 1):
        before, size = starts[sentence] - 1, starts[sentence + 1] - starts[sentence]
        for word in range(1, size + 1):
            above[word] = heads[before + word]
            if not 0 <= above[word] <= size:
                return False
        reach, astray = 1, 1
        while astray and reach <= size:
            reach, astray = 4 * reach, 0
            for word in range(1, size + 1):
                above[word] = above[above[above[above[word]]]]
                astray |= above[word]
        if astray:
            return False
    return True
