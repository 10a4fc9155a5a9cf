"""Where sentences and their marks stand in a text, in characters."""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastajl.io.sentences import Growing, Lexicon, Sentences
from fastajl.io.text import Written
from fastajl.tagging.stream import Batch

_WIDE = f"utf-32-{sys.byteorder[0]}e", "surrogatepass"  # a character is an int32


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


def with_text(batches: Iterable[Batch]) -> Iterator[tuple[Batch, Written]]:
    """A parse has no text of its own, and is spelled out a sentence a line."""
    forms = _Forms()
    for batch in batches:
        yield batch, batch.written or forms.written(batch.sentences, batch.tagger.lexicon)


class _Forms:
    """Every word type's characters, each with a space after it."""

    def __init__(self) -> None:
        self.characters, self.places = Growing(), Growing(2)  # a form's start and its size

    def _add(self, forms: list[str]) -> None:
        sizes = np.fromiter(map(len, forms), np.int32, len(forms))
        starts = len(self.characters.array) + np.cumsum(sizes + 1) - sizes - 1
        self.places.extend(np.column_stack([starts, sizes]))
        self.characters.extend(np.frombuffer(" ".join([*forms, ""]).encode(*_WIDE), np.int32))

    def written(self, sentences: Sentences, lexicon: Lexicon) -> Written:
        self._add(lexicon.forms(len(self.places.array)))
        starts, sizes = self.places.array.take(sentences.words, axis=0).T
        spaced, lasts = sentences.spaces > 0, sentences.starts[1:] - 1
        spaced[lasts] = True
        ends = np.cumsum(taken := sizes + spaced)
        places = np.repeat(starts - ends + taken, taken)
        characters = self.characters.array.take(places + np.arange(len(places)))
        characters[ends[lasts] - 1] = ord("\n")
        spans = np.column_stack([ends - taken, ends - spaced])
        if not sizes.all():  # the later words of a multiword token share its span
            spans = spans[np.maximum.accumulate(np.arange(len(sizes)) * (sizes > 0))]
        return Written(str(characters.data, *_WIDE), spans, None)
