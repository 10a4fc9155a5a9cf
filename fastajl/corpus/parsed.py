"""Any parsed input, a stored corpus among them, as one stream of sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from fastajl.corpus.stored_sentences import stored_sentences
from fastajl.io import hdf5, inputs
from fastajl.io.conll_dialects import DECLARATION, STANDARD
from fastajl.io.files import Block, joined
from fastajl.io.inputs import Opened, Source
from fastajl.io.options import Reading
from fastajl.io.sentences import Lexicon, Sentences
from fastajl.support.errors import FastajlError, bad_line
from fastajl.support.parallel import ahead

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse, ParseReader

JOINED = 4  # blocks, so that each thread works for longer without the interpreter's lock
PARSE_HEADER = f"{DECLARATION} = {' '.join(STANDARD)}\n# generator = fastajl\n"


class ParsedInputs:
    """Numbers the words of all inputs alike. Raw text's parse is copied to `save_parse`."""

    def __init__(self, reading: Reading, threads: int, save_parse: BinaryIO | None = None) -> None:
        self.reading, self.threads, self.save_parse = reading, threads, save_parse
        self.lexicon, self.skipped = Lexicon(), Counter[str]()

    @cached_property
    def _reader(self) -> "ParseReader":
        from fastajl.io.conllu import ParseReader

        return ParseReader(self.lexicon, self.threads)

    def parses(self, opened: Opened) -> Iterator["Parse"]:
        def reject(line: int, problem: str, unit: str) -> None:
            if not self.reading.skip_bad_rows:
                raise bad_line(opened.name, line, f"{problem} (--skip-bad-rows goes on without it)")
            self.skipped[f"bad {unit}"] += 1

        text = inputs.as_conllu(opened, self.reading, self.threads, reject, self.skipped)
        if self.save_parse and opened.format == "text":
            text = _copied(text, self.save_parse)
        # A pipe that stalls would hold an error back, and a user's iterator stays on its thread.
        if opened.format == "conllu" and Path(opened.name).is_file():
            text = ahead(joined(text, JOINED), self.threads)
        return self._reader.read(text, opened.name, reject)

    def sentences(self, opened: Opened) -> Iterator[Sentences]:
        """Refuses an input that has none to give."""
        if opened.format in inputs.PARSED:
            return (parse.sentences for parse in self.parses(opened))
        if opened.format == "tagged":
            raise inputs.not_parsed(opened.name)
        if opened.format == "corpus" and hdf5.summary(opened.content, "corpus").get("sentences"):
            return stored_sentences(opened.content, self.lexicon)
        if opened.format == "table" and not any(map(str.strip, opened.lines)):
            return iter(())
        raise FastajlError(
            f"{opened.name} holds tuples and no sentences; give a parse, raw text with "
            "--spacy-model, or a corpus made from those"
        )

    def all_sentences(self, sources: list[Source]) -> Iterator[Sentences]:
        for source in sources:
            yield from self.sentences(inputs.open_source(source, self.reading))


def _copied(text: Iterable[Block], file: BinaryIO) -> Iterator[Block]:
    for block in text:
        file.write(block.data)
        yield block
