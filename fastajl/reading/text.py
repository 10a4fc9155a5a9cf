"""Raw text, parsed by spaCy into CoNLL-U, which is then read like any other."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from fastajl.reading.passages import Passage, passages
from fastajl.reading.pipelines import batches, known_words, parse, warn_of_other_language
from fastajl.reading.spacy_docs import NEW_DOCUMENT, as_blocks, as_conllu
from fastajl.support.processes import in_processes
from fastajl.support.textfiles import Block

BATCH = 50_000  # characters that one process parses at a time


def looks_like_prose(lines: list[str]) -> bool:
    """Cells hold a word or two. Prose has long stretches with no separator, or full stops."""
    filled = [line for line in lines if line.strip()]
    prose = sum(
        max(len(part.split()) for part in re.split(r"[\t;,|]", line)) > 6
        or (len(line.split()) > 2 and bool(re.search(r"\w\w[.!?][\"”]?\s*$", line)))
        for line in filled
    )
    return prose >= len(filled) / 2 > 0


def parsed(text: Iterable[Block], name: str, model: str, processes: int) -> Iterator[Block]:
    """The file `name`, whose content is `text`, as one CoNLL-U document.

    The spaCy pipeline `model` parses it in up to `processes` processes. Each sentence's source is
    the line on which it starts.
    """
    words = known_words(model)  # which reports a missing model before any process starts
    lines = (f"{line}\n" for block in text for line in block.lines())
    rest = batches(passages(lines, words), lambda passage: len(passage.text), BATCH)
    if not (first := list(itertools.islice(rest, 4))):
        return
    warn_of_other_language(" ".join(passage.text for passage in first[0]), name, model)
    work = functools.partial(_parse, name=name, model=model)
    parts = in_processes(work, itertools.chain(first, rest), processes if len(first) == 4 else 1)
    yield from as_blocks(itertools.chain([NEW_DOCUMENT + next(parts)], parts))


def _parse(batch: list[Passage], name: str, model: str) -> str:
    documents = list(parse((passage.text for passage in batch), model))
    return as_conllu(documents, lambda at, start: f"{name}:{batch[at].line(start)}")
