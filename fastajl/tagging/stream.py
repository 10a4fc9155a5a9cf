"""Any input, raw text too, as batches of sentences with their marks."""

import io
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fastajl.corpus.parsed import ParsedInputs
from fastajl.io import inputs, spacy_docs
from fastajl.io import text as verbatim
from fastajl.io.files import BLOCK, STDIN
from fastajl.io.inputs import InMemory, Opened, Source
from fastajl.io.options import Reading
from fastajl.io.pipelines import batches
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
_Read = tuple[Sentences, "Parse | None", Written | None]


class Batch(NamedTuple):
    """Some sentences of one input; perhaps none, where it has only white space or comments."""

    tagger: Tagger  # the same for all batches, as is its lexicon
    input: int  # its place among the sources
    sentences: Sentences
    marks: Marks  # every use, the literal ones too
    parse: "Parse | None"  # for CoNLL-U and its relatives
    written: Written | None  # for raw text and Docs


def string_source(text: str) -> InMemory:
    return InMemory("the text", "string", text)


def tagged(
    sources: Iterable[Source],
    model: SentenceModel,
    reading: Reading,
    threads: int,
    make_tagger: MakeTagger = Tagger,
) -> Generator[Batch, None, None]:
    """Reads only as fast as the batches are used. Whatever is not a parse is taken for text."""
    parsed = ParsedInputs(reading, threads)
    tagger = make_tagger(model, parsed.lexicon)

    def mark(item: tuple[int, _Read]) -> Batch:
        number, (sentences, parse, written) = item
        return Batch(tagger, number, sentences, tagger(sentences), parse, written)

    tagger.extractor.kernel.patience = PATIENCE
    language = model.summary.get("language")
    items = (
        (number, read)
        for number, source in enumerate(sources)
        for read in _read(_opened(source, reading), parsed, language)
    )
    yield from in_order(mark, items, threads)
    for reason, count in (parsed.skipped + Counter({OVERFULL: tagger.overfull})).most_common():
        log.info(f"skipped {count:,} {reason}")


def _opened(source: Source, reading: Reading) -> Opened:
    """The content of "text" is its exact lines, and that of "docs" the Docs themselves."""
    name = inputs.name_of(source)
    if isinstance(source, InMemory):
        if source.format != "string":
            return Opened(name, source.format, [], source.content)
        text = io.StringIO(source.content, newline="")
        return Opened(name, "text", [], verbatim.checked_lines(text, name, "Unicode"))
    if source != STDIN and spacy_docs.is_docbin(source):
        return Opened(name, "docs", [], spacy_docs.docs_in(source))
    lines = verbatim.exact_lines(source, reading.encoding)
    if source != STDIN and Path(source).is_file():
        opened = inputs.open_source(source, reading)
    else:  # a pipe can be read only once
        first = list(itertools.islice(lines, inputs.SAMPLE_LINES))
        lines, sample = itertools.chain(first, lines), [*map(_plain, first)]
        texts = ("\n".join([*map(_plain, some), ""]) for some in batches(lines, len, BLOCK))
        blocks = inputs.metered(spacy_docs.as_blocks(texts), name)
        opened = Opened(name, inputs.format_of(sample, reading), sample, blocks)
    is_parse = opened.format in ("conllu", "enju", "corpus")
    return opened if is_parse else Opened(name, "text", [], lines)


def _plain(line: str) -> str:
    return line.rstrip("\r\n").replace("\ufeff", "")


def _read(opened: Opened, parsed: ParsedInputs, language: str | None) -> Iterator[_Read]:
    name, format, _, content = opened
    if format == "text":
        parser = parsed.reading.spacy_model, language, parsed.threads
        texts = verbatim.text_sentences(content, name, parsed.lexicon, *parser)
    elif format == "docs":
        texts = verbatim.doc_sentences(content, name, parsed.lexicon)
    elif format in inputs.PARSED:
        return ((parse.sentences, parse, None) for parse in parsed.parses(opened))
    else:
        return ((sentences, None, None) for sentences in parsed.sentences(opened))
    return ((sentences, None, written) for sentences, written in texts)
