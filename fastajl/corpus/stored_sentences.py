"""Sentences in a corpus file. They are written and read a piece at a time."""

import functools
import zlib
from collections.abc import Callable, Iterator

import numpy as np

from fastajl.io import hdf5
from fastajl.io.outputs import Location
from fastajl.io.sentences import SENTENCE_COLUMNS, TOKEN_COLUMNS, Lexicon, Sentences
from fastajl.kernels.plain import PlainKernel
from fastajl.lang.grammar import MAX_TOKENS

HELD = 1 << 20  # tokens that wait to be written
STRINGS_HELD = 50_000
READ = 1 << 16  # sentences that are read at a time
BATCH = 1 << 12  # and handed on at a time
_COLUMNS = TOKEN_COLUMNS | SENTENCE_COLUMNS
_STRINGS = ("types", "labels", "sources")


class SentenceWriter:
    def __init__(self, writer: hdf5.Writer) -> None:
        self.writer, self.held, self.waiting, self.checksum = writer, list[Sentences](), 0, 0
        self.written = dict.fromkeys(_STRINGS, 0)

    def add(self, sentences: Sentences) -> None:
        self.checksum = zlib.crc32(sentences.words.data, self.checksum)
        self.held.append(sentences)
        self.waiting += len(sentences.words)
        if self.waiting >= HELD:
            self._flush()

    def _flush(self) -> None:
        for name in _COLUMNS if self.held else ():
            column = np.concatenate([getattr(some, name) for some in self.held])
            self.writer.append(f"sentences/{name}", column)
        self.held, self.waiting = [], 0

    def finish(self, lexicon: Lexicon) -> None:
        self._flush()
        self.add_strings(lexicon, to_the_end=True)

    def add_strings(self, lexicon: Lexicon, to_the_end: bool = False) -> None:
        """Write the lexicon as it grows, so that little is left for the end."""
        for name, start in self.written.items():
            strings = getattr(lexicon, name).strings
            while len(strings) - start >= (1 if to_the_end else STRINGS_HELD):
                some = strings[start : start + STRINGS_HELD]
                text = "\0".join([*some, ""]).encode(errors="replace")
                self.writer.append(f"lexicon/{name}", np.frombuffer(text, np.uint8))
                self.written[name] = start = start + len(some)


def stored_sentences(location: Location, lexicon: Lexicon) -> Iterator[Sentences]:
    """A corpus file's sentences, if it has any, numbered by `lexicon`. Each tree is checked."""
    with hdf5.read(location, "corpus") as stored:
        if "sentences" not in stored:
            return
        adders: tuple[Callable[[list[str]], np.ndarray], ...] = (
            functools.partial(lexicon.add_types, are_new=not lexicon.types),
            lexicon.add_labels,
            lexicon.sources.add,
        )
        numbers = {
            column: add(
                stored.array(f"lexicon/{name}", np.uint8, None).tobytes().decode().split("\0")[:-1]
            )
            for column, name, add in zip(
                ("words", "labels", "sources"), _STRINGS, adders, strict=True
            )
        }
        count, token, checking = stored.json("summary")["sentences"], 0, _are_trees.runner()
        for first in range(0, count, READ):
            columns = {
                name: stored.part(f"sentences/{name}", dtype, first, min(first + READ, count))
                for name, dtype in SENTENCE_COLUMNS.items()
            }
            lengths = columns["lengths"]
            stored.require(0 < lengths.min() <= lengths.max() <= MAX_TOKENS, "sentences")
            starts = np.append(0, np.cumsum(lengths, dtype=np.int64))
            for name, dtype in TOKEN_COLUMNS.items():
                columns[name] = stored.part(f"sentences/{name}", dtype, token, token + starts[-1])
            token += starts[-1]
            for name, own in numbers.items():
                stored.require(0 <= columns[name].min() <= columns[name].max() < len(own), name)
                columns[name] = own.take(columns[name]).astype(_COLUMNS[name], copy=False)
            trees = columns["heads"], starts, np.empty(MAX_TOKENS + 1, np.int32)
            stored.require(checking.for_text(starts, *trees)(*trees), "sentences/heads")
            for start in range(0, len(lengths), BATCH):
                rows = slice(start, min(start + BATCH, len(lengths)))
                tokens = slice(starts[rows.start], starts[rows.stop])
                yield Sentences(
                    *(columns[name][tokens] for name in TOKEN_COLUMNS),
                    *(columns[name][rows] for name in SENTENCE_COLUMNS),
                )


@PlainKernel
def _are_trees(heads: np.ndarray, starts: np.ndarray, visits: np.ndarray) -> bool:
    """A kernel would leave its arrays for a head outside the sentence, and hang on a cycle."""
    for sentence in range(len(starts) - 1):
        before, size = starts[sentence] - 1, starts[sentence + 1] - starts[sentence]
        for word in range(1, size + 1):
            visits[word] = 0
        for first in range(1, size + 1):
            word = first
            while 0 < word <= size and not visits[word]:
                visits[word], word = first, heads[before + word]
            if not 0 <= word <= size or (word and visits[word] == first):
                return False
    return True
