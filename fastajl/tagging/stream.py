"""Any input, raw text too, as batches of sentences with their marks, and where those stand."""

import logging
from collections.abc import Generator, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastajl.corpus.parsed import ParsedInputs, Part
from fastajl.io.inputs import Source
from fastajl.io.options import Reading
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.strings import SPACE, Strings
from fastajl.io.text import Written
from fastajl.kernels.plain import WIDE
from fastajl.kernels.strings import JOINED
from fastajl.support.parallel import in_order
from fastajl.tagging.search import Search
from fastajl.tagging.tagger import Marks, Tagger

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse

log = logging.getLogger(__name__)


class Runs(NamedTuple):
    """Stretches of adjacent words. An expression with a gap has several."""

    marks: np.ndarray  # in order
    spans: np.ndarray  # of characters in the whole text


class Text:
    """That of some sentences. Those of one input, end to end, are the whole of it.

    A parse has no text of its own, so it is spelled out, a sentence a line. The text is kept in
    UTF-8, from which any thread can copy it without Python's lock.
    """

    def __init__(self, sentences: Sentences, lexicon: Lexicon, written: Written | None) -> None:
        self.is_spelled, self.offsets = not written, written.offsets if written else None
        self._starts = sentences.starts
        if written:
            self.whole = written.text
            data = np.frombuffer(written.text.encode(errors="replace") + bytes(WIDE), np.uint8)
            starts, ends = np.flatnonzero(~_continues(data))[written.spans.T]
            self._words = Strings(data, starts, ends + 1)
            return
        endings = np.where(sentences.spaces, np.int8(SPACE), np.int8(JOINED))
        endings[self._starts[1:] - 1] = ord("\n")
        self._words = lexicon.forms(sentences.words).packed(endings)
        if not (sizes := self._words.sizes).all():  # the words of a multiword token share its span
            self._words = self._words[np.maximum.accumulate(np.arange(len(sizes)) * (sizes > 0))]

    @cached_property
    def whole(self) -> str:
        return str(self._words.text[:-WIDE].data, "utf-8", "surrogatepass")

    @cached_property
    def sentences(self) -> Strings:
        words, starts = self._words, self._starts
        return Strings(words.text, words.starts[starts[:-1]], words.stops[starts[1:] - 1])

    @cached_property
    def sentence_spans(self) -> np.ndarray:
        return self._spans(self._starts[:-1], self._starts[1:] - 1)

    def runs(self, tokens: np.ndarray) -> Runs:
        """From each mark's padded tokens."""
        marks, columns = np.nonzero(tokens >= 0)
        flat = tokens[marks, columns]
        opens = (columns == 0) | (np.diff(flat, prepend=0) > 1)
        return Runs(marks[opens], self._spans(flat[opens], flat[np.roll(opens, -1)]))

    def _spans(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """The characters from some tokens to some others."""
        places = np.column_stack([self._words.starts[firsts], self._words.stops[lasts] - 1])
        return places - self._later_bytes.searchsorted(places)

    @cached_property
    def _later_bytes(self) -> np.ndarray:
        return np.flatnonzero(_continues(self._words.text))


def _continues(data: np.ndarray) -> np.ndarray:
    """Which bytes are not the first of their character."""
    return data.view(np.int8) < -64


class Batch(NamedTuple):
    """Some sentences of one input; perhaps none, where it has only white space or comments."""

    tagger: Tagger  # the same for all batches, as is its lexicon
    input: int  # its place among the sources
    sentences: Sentences
    marks: Marks  # every use: the literal ones too, and those inside longer ones
    parse: "Parse | None"  # for CoNLL-U and its relatives
    text: Text


def tagged(
    sources: Iterable[Source], search: Search, reading: Reading, threads: int
) -> Generator[Batch, None, None]:
    """Reads only as fast as the batches are used. Whatever is not a parse is taken for text."""
    language = search.model.summary.get("language") if search.model else None
    parsed = ParsedInputs(reading, threads, language=language, largest=2)
    tagger = Tagger(search, parsed.lexicon)

    def mark(part: Part) -> Batch:
        number, sentences, parse, written = part
        text = Text(sentences, parsed.lexicon, written)
        return Batch(tagger, number, sentences, tagger(sentences), parse, text)

    yield from in_order(mark, parsed.parts(list(sources)), threads)
    for reason, count in parsed.skipped.most_common():
        log.info(f"skipped {count:,} {reason}")
