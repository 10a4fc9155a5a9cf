"""Occurrences in words, for people and programs to read."""

from collections.abc import Iterable, Iterator
from typing import Any

from fastajl.kernels.reading import grammar as g
from fastajl.phrases import kinds
from fastajl.phrases.extractor import Extracted
from fastajl.reading.sentences import Lexicon

COLUMNS = ("phrase", "kind", "sentence", "positions", "source")


def occurrence_rows(stream: Iterable[Extracted], lexicon: Lexicon) -> Iterator[dict[str, Any]]:
    """Sentences count from 1 across all inputs, and positions from 1 in each, as CoNLL-U's do."""
    before = 0
    for found in stream:
        sentences, spelled = found.sentences, lexicon.lemmas.strings
        starts, numbers = sentences.starts.tolist(), found.occurrences[:, g.SENTENCE].tolist()
        places = [*map(lexicon.place, sentences.sources.tolist(), sentences.lines.tolist())]
        for row, (key, sentence) in enumerate(zip(found.keys.tolist(), numbers, strict=True)):
            words = [spelled[lemma] for lemma in kinds.words_of(key)]
            yield {
                "phrase": " ".join(words),
                "words": words,
                "kind": kinds.NAMES[key[kinds.KEY_KIND]],
                "sentence": before + sentence + 1,
                "positions": [token - starts[sentence] + 1 for token in found.positions(row)],
                "source": places[sentence],
            }
        before += len(places)
