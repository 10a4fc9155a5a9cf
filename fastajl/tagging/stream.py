"""Any input, raw text too, as batches of sentences with their marks, and where those stand."""

import logging
import sys
import threading
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastajl.corpus.parsed import ParsedInputs, Part
from fastajl.io.inputs import Source
from fastajl.io.options import Reading
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.strings import Strings
from fastajl.io.text import Written
from fastajl.kernels.plain import PlainKernel
from fastajl.phrases.matcher import PATIENCE
from fastajl.support.parallel import Growing, in_order
from fastajl.tagging.search import Search
from fastajl.tagging.tagger import Marks, Tagger

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse

log = logging.getLogger(__name__)


class Batch(NamedTuple):
    """Some sentences of one input; perhaps none, where it has only white space or comments."""

    tagger: Tagger  # the same for all batches, as is its lexicon
    input: int  # its place among the sources
    sentences: Sentences
    marks: Marks  # every use: the literal ones too, and those inside longer ones
    parse: "Parse | None"  # for CoNLL-U and its relatives
    written: Written
    is_spelled: bool  # a sentence a line, since the input is a parse and has no text of its own


def tagged(
    sources: Iterable[Source], search: Search, reading: Reading, threads: int
) -> Generator[Batch, None, None]:
    """Reads only as fast as the batches are used. Whatever is not a parse is taken for text."""
    language = search.model.summary.get("language") if search.model else None
    parsed = ParsedInputs(reading, threads, language=language, largest=2)
    tagger, forms = Tagger(search, parsed.lexicon), _Forms()

    def mark(part: Part) -> Batch:
        number, sentences, parse, written = part
        text = written or forms.written(sentences, parsed.lexicon)
        return Batch(tagger, number, sentences, tagger(sentences), parse, text, not written)

    yield from in_order(mark, parsed.parts(list(sources)), threads)
    for reason, count in parsed.skipped.most_common():
        log.info(f"skipped {count:,} {reason}")


_WIDE = f"utf-32-{sys.byteorder[0]}e", "surrogatepass"  # a character is an int32
_NEWLINE, _SPACE = b"\n "


class Runs(NamedTuple):
    """Stretches of adjacent words. An expression with a gap has several."""

    marks: np.ndarray  # in order
    spans: np.ndarray


def runs_of(tokens: np.ndarray, spans: np.ndarray) -> Runs:
    """From each mark's padded tokens, and each token's span."""
    marks, columns = np.nonzero(tokens >= 0)
    flat = tokens[marks, columns]
    opens = (columns == 0) | (np.diff(flat, prepend=0) > 1)
    firsts, lasts = flat[opens], flat[np.roll(opens, -1)]
    return Runs(marks[opens], np.column_stack([spans[firsts, 0], spans[lasts, 1]]))


@PlainKernel
def _spell(
    starts: np.ndarray,
    places: np.ndarray,
    spaces: np.ndarray,
    characters: np.ndarray,
    text: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Fill `text` and `spans` from each token's place in `characters`. Returns the text's size."""
    end = 0
    for sentence in range(len(starts) - 1):
        last = starts[sentence + 1] - 1
        for token in range(starts[sentence], last + 1):
            first, size = places[token, 0], places[token, 1]
            if size or not token:
                spans[token, 0], spans[token, 1] = end, end + size
            else:  # the later words of a multiword token share its span
                spans[token, 0], spans[token, 1] = spans[token - 1, 0], spans[token - 1, 1]
            for at in range(size):
                text[end + at] = characters[first + at]
            text[end + size] = _NEWLINE if token == last else _SPACE
            end += size + (token == last or spaces[token] > 0)
    return end


class _Forms:
    """Every word type's characters; any thread may use them."""

    def __init__(self) -> None:
        self.characters, self.places = Growing(), Growing(2)  # a form's start and its size
        self.runner, self._adding = _spell.runner(PATIENCE), threading.Lock()

    def _add(self, forms: Strings) -> None:
        text = str(forms.gathered().data, "utf-8", "surrogatepass")
        characters = np.frombuffer(text.encode(*_WIDE), np.int32)
        sizes = np.diff(ends := np.flatnonzero(characters == 0), prepend=-1) - 1
        self.places.extend(np.column_stack([len(self.characters.array) + ends - sizes, sizes]))
        self.characters.extend(characters)

    def written(self, sentences: Sentences, lexicon: Lexicon) -> Written:
        with self._adding:
            self._add(lexicon.forms(slice(len(self.places.array), None)))
        starts, places = sentences.starts, self.places.array.take(sentences.words, axis=0)
        text = np.empty(places[:, 1].sum() + len(places), np.int32)
        spans = np.empty((len(places), 2), np.int64)
        arguments = starts, places, sentences.spaces, self.characters.array, text, spans
        size = self.runner.for_text(starts, *arguments)(*arguments)
        return Written(str(text[:size].data, *_WIDE), spans, None)
