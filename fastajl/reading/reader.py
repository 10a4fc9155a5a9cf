"""Reads any mix of inputs, each in the format that its content shows."""

import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

from fastajl.reading import conllu, enju, layout, text
from fastajl.reading.options import Reading
from fastajl.reading.parses import read_parse
from fastajl.reading.tally import Tally
from fastajl.reading.tuple_files import read_rows
from fastajl.support.errors import FastajlError
from fastajl.support.outputs import Location
from fastajl.support.progress import Meter
from fastajl.support.textfiles import STDIN, Block, blocks, display_name

log = logging.getLogger(__name__)

SAMPLE_LINES = 200
WORTH_PROCESSES = 2_000_000  # bytes of parses, below which starting processes takes longer
PARSE_HEADER = f"# global.columns = {' '.join(conllu.STANDARD)}\n# generator = fastajl\n"


def format_of(lines: list[str], reading: Reading) -> str:
    if reading.format != "auto":
        return reading.format
    if reading.columns:
        return "table"
    if enju.looks_like_enju(lines):
        return "enju"
    if conllu.looks_like_conllu(lines):
        return "conllu"
    if text.looks_like_prose(lines) and not layout.find_header(lines):
        return "text"
    return "table"


def peek(source: Location, encoding: str) -> tuple[list[str], Iterator[Block]]:
    """The first lines, and the whole text."""
    rest = blocks(source, encoding)
    first = list(itertools.islice(rest, 1))
    lines = first[0].text.split("\n", SAMPLE_LINES)[:-1] if first else []
    return lines, itertools.chain(first, rest)


def metered(stream: Iterable[Block], name: str) -> Iterator[Block]:
    meter = Meter(f"reading {name}")
    for block in stream:
        meter.update(block.first_line, f"{block.first_line - 1:,} lines")
        yield block


def _saved(stream: Iterable[Block], file: BinaryIO | None) -> Iterator[Block]:
    meter, sentences = Meter("parsing"), 0
    for block in stream:
        if file:
            file.write(block.data)
        sentences += block.data.count(b"\n\n")
        meter.update(sentences, f"{sentences:,} sentences")
        yield block


def read_file(
    source: Location, reading: Reading, processes: int = 1, parse: BinaryIO | None = None
) -> tuple[Tally, str]:
    """The file's tuples, and how it was read."""
    name = display_name(source)
    tally = Tally(reading, name)
    lines, stream = peek(source, reading.encoding)
    kind = format_of(lines, reading)
    how = {"enju": "Enju relations", "conllu": "CoNLL-U"}.get(kind, "empty")
    if kind == "text":
        if not reading.spacy_model:
            raise FastajlError(
                f"{name} looks like raw text; name a parser, such as --spacy-model "
                "en_core_web_sm, or say what it is with --format"
            )
        stream = _saved(text.parsed(stream, name, reading.spacy_model, processes), parse)
        how = f"text, parsed with {reading.spacy_model}"
    else:
        stream = metered(stream, name)
    if kind == "enju":
        stream = enju.as_conllu(stream, name, tally.reject, tally.skipped)
    if kind in ("enju", "conllu", "text"):
        read_parse(stream, tally, processes if kind == "conllu" else 1)
    elif lines:
        found = layout.find_layout(lines, name, reading)
        read_rows(stream, found, tally)
        how = found.describe()
    tally.flush()
    return tally, how


def _read_all(
    sources: list[Location], reading: Reading, threads: int, parse: BinaryIO | None
) -> Iterator[tuple[Tally, str]]:
    """Tables share threads, parses get a process each, and a text gets all the processes."""
    groups: dict[str, list[Location]] = {"tables": [], "parses": [], "singly": []}
    for source in sources:
        group = "singly"
        if len(sources) > 1 and source != STDIN and Path(source).is_file():
            kind = format_of(peek(source, reading.encoding)[0], reading)
            group = {"enju": "parses", "conllu": "parses", "text": "singly"}.get(kind, "tables")
        groups[group].append(source)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(read_file, groups["tables"], itertools.repeat(reading))
    if len(parses := groups["parses"]) > 1 and sum(map(os.path.getsize, parses)) > WORTH_PROCESSES:
        from joblib import Parallel, delayed

        parallel = Parallel(min(threads, len(parses)), return_as="generator")
        yield from parallel(delayed(read_file)(source, reading) for source in parses)
    else:
        groups["singly"] += parses
    for source in groups["singly"]:
        yield read_file(source, reading, threads, parse)


def read(
    sources: list[Location], reading: Reading, threads: int, parse: BinaryIO | None = None
) -> Tally:
    """Count the tuples of all sources, saying how each was read. Parsed text goes to `parse`."""
    if parse:
        parse.write(PARSE_HEADER.encode())
    total = Tally(reading)
    for tally, how in _read_all(sources, reading, threads, parse):
        slots = zip(
            ("subject", "verb", "object", "preposition", "noun"), tally.sample or (), strict=False
        )
        sample = " ".join(f"{slot}={word}" for slot, word in slots if word)
        found = f"{tally.occurrences:,} tuples, such as {sample}" if sample else "no tuples"
        log.info(f"read {tally.name} as {how}: {found}")
        total.absorb(tally)
    return total


def report_skipped(tally: Tally) -> None:
    for reason, count in tally.skipped.most_common():
        log.info(f"skipped {count:,} {reason}")
