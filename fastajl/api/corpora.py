"""From a user's files to tuples, and to a corpus."""

import contextlib
import dataclasses
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fastajl.cluster.jobs import MAX_PIECES, Placement
from fastajl.cluster.shards import read_sharded
from fastajl.corpus.build import build_corpus
from fastajl.evaluation.lists import read_phrases
from fastajl.reading.options import Reading
from fastajl.reading.reader import PARSE_HEADER, read, report_skipped
from fastajl.reading.table import HEADER, TupleTable
from fastajl.reading.tally import Tally
from fastajl.support import hdf5, outputs
from fastajl.support.errors import FastajlError, SettingError, check_range
from fastajl.support.machine import thread_count
from fastajl.support.outputs import Location
from fastajl.support.textfiles import display_name, expand


def _counted(
    sources: list[Location],
    output: Location | None,
    min_count: int,
    *,
    threads: int | None = None,
    save_parse: Location | None = None,
    shards: int | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    slurm: Sequence[str] = (),
    **options: Any,
) -> tuple[Tally, TupleTable]:
    reading, placement = Reading(**options), Placement(cluster, jobs, threads, slurm)
    check_range("shards", 1 if shards is None else shards, 1, MAX_PIECES)
    if save_parse and not reading.spacy_model:
        raise SettingError("--save-parse keeps spaCy's parse of raw text; add --spacy-model")
    is_parse = outputs.starts_with(re.escape(PARSE_HEADER.encode()))
    with contextlib.ExitStack() as stack:
        parse = None
        if save_parse:
            parse = stack.enter_context(outputs.claim(save_parse, "parse", is_parse, sources))
        if shards or not placement.is_here:
            folder = Path(f"{output or 'tuples'}.shards")
            placement = dataclasses.replace(placement, cluster=cluster or "local")
            tally = read_sharded(sources, reading, shards or MAX_PIECES, placement, folder, parse)
        else:
            tally = read(sources, reading, thread_count(threads), parse)
    table = tally.finish(min_count)
    report_skipped(tally)
    if not len(table.rows):
        names = ", ".join(map(display_name, sources[:3]))
        raise FastajlError(f"found no tuples in {names}; give it rows such as: farmer grow wheat")
    return tally, table


def extract(
    inputs: Location | Iterable[Location], output: Location | None = None, **options: Any
) -> int:
    """Write the inputs' tuples as a sorted table, to standard output if no file is named.

    Returns the number of distinct tuples. The options are those of the command.
    """
    sources = expand(inputs)
    with contextlib.ExitStack() as stack:
        file = None
        if output is not None and output != "-":
            is_table = outputs.starts_with(HEADER.encode())
            file = stack.enter_context(outputs.claim(output, "tuple table", is_table, sources))
        _, table = _counted(sources, output, 1, **options)
        for text in table.lines():
            file.write(text.encode()) if file else sys.stdout.write(text)
    return len(table.rows)


def preprocess(
    inputs: Location | Iterable[Location],
    output: Location = "corpus.h5",
    *,
    phrase_threshold: int = 10,
    phrases: Location | None = None,
    min_count: int = 1,
    **options: Any,
) -> dict[str, Any]:
    """Turn any input into a corpus file, and return what `info` would say of it.

    The other options are those of `extract`.
    """
    check_range("phrase-threshold", phrase_threshold, 0, 2**32)
    check_range("min-count", min_count, 1, 2**32)
    sources = expand(inputs)
    listed = list(read_phrases(phrases, options.get("encoding", "utf-8"))) if phrases else []
    with hdf5.claim(output, "corpus", [*sources, *filter(None, [phrases])]) as file:
        tally, table = _counted(sources, output, min_count, **options)
        made = {"phrase_threshold": phrase_threshold, "min_count": min_count}
        made |= {"listed_phrases": len(listed), **dataclasses.asdict(tally.reading)}
        names = {"inputs": [Path(display_name(source)).name for source in sources]}
        corpus = build_corpus(tally, table, phrase_threshold, listed, names | made)
        corpus.save(file)
    return corpus.summary
