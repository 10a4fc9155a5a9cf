"""Any input, raw text too, as batches of sentences with their marks."""

import logging
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING, NamedTuple

from fastajl.corpus.parsed import ParsedInputs, Part
from fastajl.io.inputs import Source
from fastajl.io.options import Reading
from fastajl.io.sentences import Sentences
from fastajl.io.text import Written
from fastajl.support.parallel import in_order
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
    written: Written | None  # for raw text and Docs


def tagged(
    sources: Iterable[Source], search: Search, reading: Reading, threads: int
) -> Generator[Batch, None, None]:
    """Reads only as fast as the batches are used. Whatever is not a parse is taken for text."""
    language = search.model.summary.get("language") if search.model else None
    parsed = ParsedInputs(reading, threads, language=language)
    tagger = Tagger(search, parsed.lexicon)

    def mark(part: Part) -> Batch:
        number, sentences, parse, written = part
        return Batch(tagger, number, sentences, tagger(sentences), parse, written)

    yield from in_order(mark, parsed.parts(list(sources)), threads)
    for reason, count in parsed.skipped.most_common():
        log.info(f"skipped {count:,} {reason}")
