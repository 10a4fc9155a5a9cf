"""Raw text, parsed by spaCy into CoNLL-U, which is then read like any other."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from fastajl.support.errors import FastajlError, import_extra
from fastajl.support.textfiles import MAX_LINE, Block, numbered_lines

BATCH = 50_000  # characters that one process parses at a time
_SENTENCE_END = re.compile(r"""[.!?…:]["'”’»)\]]*\s*$""")

Passage = tuple[int, str]  # first line, text


def looks_like_prose(lines: list[str]) -> bool:
    """Cells hold a word or two. Prose has long stretches with no separator, or full stops."""
    filled = [line for line in lines if line.strip()]
    prose = sum(
        max(len(part.split()) for part in re.split(r"[\t;,|]", line)) > 6
        or (len(line.split()) > 2 and bool(re.search(r"\w\w[.!?][\"”]?\s*$", line)))
        for line in filled
    )
    return prose >= len(filled) / 2 > 0


@functools.cache
def pipeline(model: str) -> Any:
    spacy = import_extra("spacy", "text")
    try:
        nlp = spacy.load(model, exclude=["ner"])
    except (OSError, ValueError):
        raise FastajlError(
            f"the spaCy model {model} is not installed; run: python -m spacy download {model}"
        ) from None
    nlp.max_length = MAX_LINE + BATCH
    return nlp


def _passages(text: Iterable[Block]) -> Iterator[Passage]:
    """Lines, joined where a hard wrap has cut a sentence."""
    first, lines, size = 0, [], 0
    for number, line in numbered_lines(text):
        if line.strip():
            first, size = first or number, size + len(line)
            lines.append(line)
        if lines and (not line.strip() or _SENTENCE_END.search(line[-20:]) or size > BATCH / 10):
            yield first, " ".join(" ".join(lines).split())
            first, lines, size = 0, [], 0
    if lines:
        yield first, " ".join(" ".join(lines).split())


def _batches(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    batch, size = [], 0
    for passage in passages:
        batch.append(passage)
        size += len(passage[1])
        if size >= BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse(model: str, name: str, batch: list[Passage]) -> str:
    lines = []
    documents = pipeline(model).pipe(text for _, text in batch)
    for (number, _), document in zip(batch, documents, strict=True):
        if not document.has_annotation("DEP"):
            raise FastajlError(f"the spaCy model {model} has no parser; name one that has")
        for sentence in document.sents:
            lines += [f"# source = {name}:{number}", f"# text = {sentence.text}"]
            for at, word in enumerate(sentence, 1):
                head = 0 if word.head == word else word.head.i - sentence.start + 1
                cells = (at, word.text, word.lemma_, word.pos_, word.tag_, word.morph, head)
                lines.append("\t".join(str(cell) or "_" for cell in (*cells, word.dep_, "", "")))
            lines.append("")
    return "\n".join(lines) + "\n"


def parsed(text: Iterable[Block], name: str, model: str, processes: int) -> Iterator[Block]:
    from joblib import Parallel, delayed

    pipeline(model)  # so that a missing model is reported before any process starts
    batches = _batches(_passages(text))
    first = list(itertools.islice(batches, 4))
    parallel = Parallel(processes if len(first) == 4 else 1, return_as="generator", batch_size=1)
    line = 1
    jobs = (delayed(_parse)(model, name, batch) for batch in itertools.chain(first, batches))
    for conllu in parallel(jobs):
        yield Block(line, conllu.encode())
        line += conllu.count("\n")
