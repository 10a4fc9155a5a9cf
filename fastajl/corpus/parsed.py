"""The one road from any input, raw text and stored corpora among them, to sentences."""

import contextlib
import functools
import itertools
import logging
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from fastajl.corpus.stored_sentences import stored_sentences
from fastajl.io import enju, hdf5, inputs, outputs, pipelines, spacy_docs, text
from fastajl.io.conll_dialects import DECLARATION, STANDARD
from fastajl.io.files import STDIN, Block, joined
from fastajl.io.inputs import Opened, Source
from fastajl.io.options import Reading
from fastajl.io.outputs import Location
from fastajl.io.sentences import Lexicon, Sentences, source_name
from fastajl.io.text import Written
from fastajl.lang.identify import language_name
from fastajl.lang.schemes import LANGUAGES, SCHEMES, roles_of, scheme_of
from fastajl.support.errors import FastajlError, bad_line
from fastajl.support.parallel import ahead, held_back, in_process
from fastajl.support.progress import Meter

if TYPE_CHECKING:
    from fastajl.io.conllu import Parse, ParseReader, Reject, Step

log = logging.getLogger(__name__)

JOINED = 4  # blocks, so that each thread works for longer without the interpreter's lock
UNPACKED = 128  # blocks of a compressed parse that may wait for its turn
_PACKED = ".gz", ".xz", ".bz2", ".zst"
PARSE_HEADER = f"{DECLARATION} = {' '.join(STANDARD)}\n# generator = fastajl\n"


class Part(NamedTuple):
    """Some sentences of one input; perhaps none, where it has only white space or comments."""

    input: int  # its place among the sources
    sentences: Sentences
    parse: "Parse | None" = None  # for CoNLL-U and its relatives
    written: Written | None = None  # for raw text and Docs


class SavedParse(NamedTuple):
    file: BinaryIO  # gets the sentences of raw text, as CoNLL-U
    pieces: Path  # a folder that keeps each piece of the parser's work for the next run


@contextlib.contextmanager
def saving_parse(location: Location, sources: list[Source]) -> Iterator[SavedParse]:
    """The parse takes its name if the block ends well. Until then, its pieces outlive any kill."""
    path = Path(location).resolve()
    pieces = path.with_name(f".{path.name}.pieces")
    try:
        with outputs.write(location, "parse", inputs.files_among(sources)) as file:
            if pieces.is_dir():
                log.info(
                    f"going on with {location}: what an earlier run parsed is not parsed again"
                )
            file.write(PARSE_HEADER.encode())
            empty = file.tell()
            yield SavedParse(file, pieces)
            if file.tell() == empty:
                raise _NothingParsed
    except _NothingParsed:
        log.warning(f"no input is raw text, so nothing is saved in {location}")
    except FastajlError as error:
        if pieces.is_dir():
            error.args = (f"{error}. What was parsed is kept, and the next run goes on from there",)
        raise
    else:
        shutil.rmtree(pieces, ignore_errors=True)


class _NothingParsed(Exception):
    pass


# An input's number, the input, and what waits for one piece of it, if it is raw text or a parse.
_Step = tuple[int, Opened, Callable[[], Iterable[Part]] | None]


def _parts_of(number: int, step: "Step") -> Iterator[Part]:
    return (Part(number, parse.sentences, parse) for parse in step())


class ParsedInputs:
    """Numbers the words of all inputs alike.

    Raw text is parsed by the reading's pipeline, or else by one for the text's own language.
    `language` is taken for that where a text is too short to tell. Parts of a long parse may
    be the `largest` number of times their usual size.
    """

    def __init__(
        self,
        reading: Reading,
        threads: int,
        save_parse: SavedParse | None = None,
        language: str | None = None,
        largest: int = 1,
    ) -> None:
        self.largest = largest
        self.reading, self.threads, self.save_parse = reading, threads, save_parse
        self.lexicon, self.skipped, self.language = Lexicon(), Counter[str](), language
        self.parsers: dict[str, str] = {}  # by the name of each raw text
        self._amount = 0  # of text, in characters: a little is not worth starting processes for

    def parts(self, sources: list[Source]) -> Iterator[Part]:
        """Whatever is no parse is taken for text. Reads only a little ahead of what is used."""
        for _, parts in self.each(sources, tuples=False):
            yield from parts

    def all_sentences(self, sources: list[Source]) -> Iterator[Sentences]:
        """Refuses a table of tuples."""
        return (part.sentences for _, parts in self.each(sources) for part in parts)

    def sentences(self, opened: Opened) -> Iterator[Sentences]:
        return (part.sentences for _, parts in self._each([opened]) for part in parts)

    def each(
        self, sources: list[Source], tuples: bool = True
    ) -> Iterator[tuple[Opened, Iterator[Part]]]:
        """Each input, and its parts. Those of a table of tuples are an error, if they are used."""
        named = (one for one in inputs.files_among(sources) if one != STDIN)
        self._amount += sum(map(os.path.getsize, filter(os.path.isfile, named)))
        return self._each(inputs.open_source(one, self.reading, tuples) for one in sources)

    def _each(self, opened: Iterable[Opened]) -> Iterator[tuple[Opened, Iterator[Part]]]:
        for number, steps in itertools.groupby(self._steps(opened), lambda step: step[0]):
            _, own, _ = next(steps)
            waited = (part for _, _, wait in steps if wait for part in wait())  # noqa: B031
            is_begun = own.format in inputs.TEXTS | inputs.PARSED and own.format != "docs"
            yield own, waited if is_begun else self._parts(number, own)

    def _steps(self, opened: Iterable[Opened]) -> Iterator[_Step]:
        """Pieces are handed out ahead, across files too, so that no thread or process waits."""

        def is_packed(own: Opened) -> bool:
            return own.format == "conllu" and own.name.endswith(_PACKED) and self.threads > 1

        def unpacking(own: Opened) -> Opened:
            return own._replace(content=ahead(own.content, self.threads, UNPACKED))

        def steps() -> Iterator[_Step]:
            # The first has no turn to wait for.
            begun = (unpacking(x) if at and is_packed(x) else x for at, x in enumerate(opened))
            for number, own in enumerate(
                held_back(begun, lambda x: is_packed(x) * (self.threads - 1))
            ):
                yield number, own, None
                if own.format in inputs.TEXTS:
                    yield from ((number, own, wait) for wait in self._parsing(number, own))
                elif own.format in inputs.PARSED and own.format != "docs":
                    for step in self._reader.steps(*self._parse_of(own)):
                        yield number, own, functools.partial(_parts_of, number, step)

        def room(step: _Step) -> int:
            if step[1].format in inputs.TEXTS:
                return 4 * self.threads
            return 2 * (self.threads - 1) * (step[1].format in inputs.PARSED)

        return held_back(steps(), room)

    def _parsing(self, number: int, opened: Opened) -> Iterator[Callable[[], list[Part]]]:
        name, save = opened.name, self.save_parse
        placer, meter = text.Placer(name, None, self.lexicon), Meter(f"parsing {name}")
        tokens = 0

        def part(piece: list[text.Fragment], wait: Callable[[], text.Parsed]) -> list[Part]:
            nonlocal tokens
            parsed = wait()
            found, own = placer.language, parsed.language
            if not tokens and found and own and found != own and pipelines.can_be_told(own):
                log.warning(
                    f"{name} looks like {language_name(found)}, but {model} parses "
                    f"{language_name(own)}; if so, name a model for {language_name(found)} with "
                    "--spacy-model"
                )
            sentences, written = placer(piece, parsed)
            if save:
                save.file.write(self._as_conllu(sentences, parsed.conllu))
            meter.update(tokens := tokens + len(sentences.words), f"{tokens:,} words")
            return [Part(number, sentences, None, written)]

        fragments = inputs.text_of(opened, self.reading, self._rejecting(name), self.skipped)
        for at, piece in enumerate(text.pieces(fragments)):
            whole = "".join(one.text for one in piece)
            if at == 0:
                placer.language = pipelines.language_in(whole)
                model = self.parsers[name] = self.reading.spacy_model or pipelines.installed_for(
                    placer.language or pipelines.likeliest_language(whole, self.language), name
                )
            self._amount += len(whole)
            work = functools.partial(text.parse_piece, whole, model, save and save.pieces)
            is_much = self.threads > 1 and self._amount > 2 * text.BATCH
            yield functools.partial(
                part, piece, in_process(work, self.threads) if is_much else work
            )

    def _as_conllu(self, sentences: Sentences, rows: list[str]) -> bytes:
        columns = sentences.new_documents, sentences.sources, sentences.lines
        lines = list[str]()
        for opens, source, line, own in zip(*(x.tolist() for x in columns), rows, strict=True):
            name = self.lexicon.sources.strings[source].partition("\t")[2].replace("\n", " ")
            lines += "# newdoc\n" * opens, f"# source = {name}", f":{line}" * bool(line), "\n", own
        return "".join(lines).encode(errors="replace")

    def _parts(self, number: int, opened: Opened) -> Iterator[Part]:
        """Of an input that needs neither parser nor scanner. One with no sentences is refused."""
        if opened.format == "docs":
            yield from self._doc_parts(number, opened)
        elif opened.format == "corpus" and hdf5.summary(opened.content, "corpus").get("sentences"):
            yield from (Part(number, own) for own in stored_sentences(opened.content, self.lexicon))
        elif opened.format == "tagged":
            raise FastajlError(
                f"{opened.name} is tagged but not parsed; name a parser for its words, such as "
                "--spacy-model en_core_web_sm, or give it to `fastajl lsa`, which needs no parse"
            )
        elif opened.format != "table" or any(map(str.strip, opened.lines)):
            raise FastajlError(
                f"{opened.name} holds tuples and no sentences; give a parse, raw text with "
                "--spacy-model, or a corpus made from those"
            )

    def _doc_parts(self, number: int, opened: Opened) -> Iterator[Part]:
        """In the text, a line break follows each Doc. A sentence's line is its Doc's number."""
        done, name = 0, opened.name
        for docs in spacy_docs.in_batches(opened.content, name):
            columns, texts = spacy_docs.columns_of(docs), [f"{doc.text}\n" for doc in docs]
            whole, owners = "".join(texts), columns.docs[columns.firsts]
            if not done:
                scheme = scheme_of(columns.label_names)
                is_known = np.array([bool(roles_of(scheme, one)) for one in columns.label_names])
                if 4 * is_known[columns.labels].sum() < 3 * len(columns.labels):
                    raise FastajlError(
                        f"{name}: its labels are of none of these schemes: {', '.join(SCHEMES)}; "
                        "use one of spaCy's own pipelines, or a UD parser"
                    )
                language = pipelines.language_in(whole) or pipelines.language_code(docs[0].lang_)
                named = source_name(language or LANGUAGES.get(scheme), name)
                source = int(self.lexicon.sources.add([named])[0])
            opens = np.diff(owners, prepend=-1) > 0
            sentences = columns.sentences(self.lexicon, scheme, source, done + owners + 1, opens)
            spans = columns.spans + np.cumsum([0, *map(len, texts)])[columns.docs, None]
            yield Part(
                number, sentences, None, Written(whole, spans, columns.spans[columns.firsts, 0])
            )
            done += len(docs)

    @functools.cached_property
    def _reader(self) -> "ParseReader":
        from fastajl.io.conllu import ParseReader

        return ParseReader(self.lexicon, self.threads, self.largest)

    def parses(self, opened: Opened) -> Iterator["Parse"]:
        """Of CoNLL-U and its relatives, or of Enju's output."""
        return self._reader.read(*self._parse_of(opened))

    def _parse_of(self, opened: Opened) -> tuple[Iterable[Block], str, "Reject", str | None]:
        reject, blocks, file = self._rejecting(opened.name), opened.content, None
        if opened.format == "enju":
            blocks = enju.as_conllu(blocks, opened.name, reject, self.skipped)
        elif Path(opened.name).is_file():  # a pipe that stalls would hold an error back
            blocks = ahead(joined(blocks, JOINED), self.threads)
            file = opened.name if self.reading.encoding == "utf-8" else None
        return blocks, opened.name, reject, file

    def _rejecting(self, name: str) -> Callable[[int, str, str], None]:
        def reject(line: int, problem: str, unit: str) -> None:
            if not self.reading.skip_bad_rows:
                raise bad_line(name, line, f"{problem} (--skip-bad-rows goes on without it)")
            self.skipped[f"bad {unit}"] += 1

        return reject
