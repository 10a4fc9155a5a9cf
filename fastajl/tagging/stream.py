"""Any input, raw text too, as batches of sentences with their marks."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, NamedTuple

from fastajl.corpus.parsed import ParsedInputs, Part
from fastajl.io.inputs import Source
from fastajl.io.options import Reading
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.io.text import Written
from fastajl.models.expression_model import SentenceModel
from fastajl.phrases.extractor import OVERFULL
from fastajl.support.parallel import in_order
from fastajl.tagging.marks import Marks
from fastajl.tagging.tagger import Tagger

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse

log = logging.getLogger(__name__)

PATIENCE = 100_000  # tokens, which Python extracts from in less time than compiling takes
MakeTagger = Callable[[SentenceModel, Lexicon], Tagger]


class Batch(NamedTuple):
    """Some sentences of one input; perhaps none, where it has only white space or comments."""

    tagger: Tagger  # the same for all batches, as is its lexicon
    input: int  # its place among the sources
    sentences: Sentences
    marks: Marks  # every use, the literal ones too
    parse: "Parse | None"  # for CoNLL-U and its relatives
    written: Written | None  # for raw text and Docs


def tagged(
    sources: Iterable[Source],
    model: SentenceModel,
    reading: Reading,
    threads: int,
    make_tagger: MakeTagger = Tagger,
) -> Generator[Batch, None, None]:
    """Reads only as fast as the batches are used. Whatever is not a parse is taken for text."""
    parsed = ParsedInputs(reading, threads, language=model.summary.get("language"))
    tagger = make_tagger(model, parsed.lexicon)

    def mark(part: Part) -> Batch:
        number, sentences, parse, written = part
        return Batch(tagger, number, sentences, tagger(sentences), parse, written)

    tagger.extractor.kernel.patience = PATIENCE
    yield from in_order(mark, parsed.parts(list(sources)), threads)
    for reason, count in (parsed.skipped + Counter({OVERFULL: tagger.overfull})).most_common():
        log.info(f"skipped {count:,} {reason}")
