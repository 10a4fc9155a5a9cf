"""Where sentences and their marks stand in a text, in characters."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastajl.reading.sentences import Lexicon, Sentences
from fastajl.reading.verbatim import Written
from fastajl.tagging.stream import Batch

_AFTER = np.array(["", " ", "\n"], object)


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
    def __init__(self) -> None:
        self.forms, self.sizes, self.known = np.empty(0, object), np.empty(0, np.int32), 0

    def _add(self, types: list[str]) -> None:
        forms, end = [one.partition("\t")[0] for one in types], self.known + len(types)
        if end > len(self.forms):
            self.forms = np.append(self.forms, np.empty(end, object))
            self.sizes = np.append(self.sizes, np.empty(end, np.int32))
        self.forms[self.known : end], self.sizes[self.known : end] = forms, [*map(len, forms)]
        self.known = end

    def written(self, sentences: Sentences, lexicon: Lexicon) -> Written:
        self._add(lexicon.types.strings[self.known :])
        words, after = sentences.words, sentences.spaces.clip(0, 1)
        after[sentences.starts[1:] - 1] = 2
        pieces = [""] * (2 * len(words))
        pieces[::2], pieces[1::2] = self.forms.take(words).tolist(), _AFTER.take(after).tolist()
        sizes, spans = self.sizes.take(words), np.empty((len(words), 2), np.int64)
        spans[:, 1] = np.cumsum(sizes + (after > 0)) - (after > 0)
        spans[:, 0] = spans[:, 1] - sizes
        if not sizes.all():  # the later words of a multiword token share its span
            spans = spans[np.maximum.accumulate(np.arange(len(words)) * (sizes > 0))]
        return Written("".join(pieces), spans, None)
